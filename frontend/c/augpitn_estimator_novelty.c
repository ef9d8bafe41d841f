/* Two reasons to doubt a clean beat. Neither reads the network, so every engine agrees on them. */
#include "augpitn_estimator_parts.h"

#define LARGEST_SCORE 4095
/* With fewer beats than this, the slow averages are still noisy. */
#define SETTLED_BEATS 8

uint32_t augpitn_square_root(uint32_t value)
{
    uint32_t root = 0;
    for (uint32_t bit = 1u << 15; bit; bit >>= 1) {
        root |= (root | bit) * (root | bit) <= value ? bit : 0;
    }
    return root;
}

/* A Mahalanobis distance, for a covariance of a few strong directions above an even floor. */
static uint32_t distance(const augpitn_estimator_config *config,
                         const augpitn_estimator_state *state)
{
    int16_t scores[AUGPITN_TERMS];
    uint32_t square = 0;
    for (int i = 0; i < AUGPITN_TERMS; i++) {
        const int32_t input = state->averages[i][AUGPITN_SLOW] >> (AUGPITN_AVERAGE_BITS + 2);
        const int32_t score = augpitn_times(input, config->rarity[i]) >> (AUGPITN_RARITY_BITS - 2);
        scores[i] = (int16_t)augpitn_within(score, -LARGEST_SCORE - 1, LARGEST_SCORE);
        square += (uint32_t)(scores[i] * scores[i]);
    }
    for (int k = 0; k < AUGPITN_DIRECTIONS; k++) {
        const int16_t *direction = config->directions[k];
        uint32_t sum = 1u << (AUGPITN_TERM_BITS - 1);
        for (int i = 0; i < AUGPITN_TERMS; i += 2) {
            sum += (uint32_t)(scores[i] * direction[i] + scores[i + 1] * direction[i + 1]);
        }
        const uint32_t along = (uint32_t)((int32_t)sum >> AUGPITN_TERM_BITS);
        square -= along * along < square ? along * along : square;
    }
    return augpitn_square_root(square);
}

/* A wearer's own pulse drifts far in an hour, but it drifts there from nearby. So after a gap the
 * pulse must come close to that of training, and from then on it may wander. */
void augpitn_judge_novelty(const augpitn_estimator_config *config, augpitn_estimator_state *state,
                           augpitn_assessment *assessment)
{
    const bool is_settled = state->beats >= SETTLED_BEATS;
    uint32_t far = distance(config, state);
    if (!is_settled) {
        far = far * (state->beats + SETTLED_BEATS) / (2 * SETTLED_BEATS);
    }
    const bool is_familiar = far <= (state->is_familiar ? AUGPITN_STRANGE : AUGPITN_FAMILIAR);
    state->is_familiar = is_familiar && is_settled;
    assessment->distance = (uint16_t)far;
    assessment->flags |= is_familiar ? 0 : AUGPITN_FLAG_UNFAMILIAR;
}

/* The mean of some heights. Their distances from it are added to the scatter. */
static int32_t plateau(const int16_t *heights, int32_t count, int32_t *scatter)
{
    int32_t sum = 0;
    for (int32_t i = 0; i < count; i++) {
        sum += heights[i];
    }
    const int32_t mean = sum / count;
    for (int32_t i = 0; i < count; i++) {
        *scatter += heights[i] < mean ? mean - heights[i] : heights[i] - mean;
    }
    return mean;
}

/* Blood vessels take several beats to change a pulse's size, and an electrode that moves takes
 * none. A step counts only as far as the two beats at its edge show it too. */
static uint32_t step_clarity(const int16_t *before)
{
    const int16_t *after = before + AUGPITN_BEFORE_STEP;
    int32_t scatter = AUGPITN_HEIGHTS * AUGPITN_LEAST_SCATTER;
    int32_t step = plateau(after, AUGPITN_HEIGHTS - AUGPITN_BEFORE_STEP, &scatter);
    step -= plateau(before, AUGPITN_BEFORE_STEP, &scatter);
    int32_t edge = after[0] - after[-1];
    if (step < 0) {
        step = -step;
        edge = -edge;
    }
    step = edge < step ? edge : step;
    const int32_t clarity = step * AUGPITN_HEIGHTS * AUGPITN_PER_SCORE / scatter;
    return step < AUGPITN_SMALLEST_STEP ? 0 : (uint32_t)augpitn_within(clarity, 0, INT16_MAX);
}

void augpitn_watch_size(const augpitn_estimator_config *config, augpitn_estimator_state *state,
                        int32_t height, augpitn_assessment *assessment)
{
    for (int i = 1; i < AUGPITN_HEIGHTS; i++) {
        state->heights[i - 1] = state->heights[i];
    }
    state->heights[AUGPITN_HEIGHTS - 1] = (int16_t)(height / AUGPITN_COARSE_TERM);
    state->heights_held += state->heights_held < AUGPITN_HEIGHTS;
    if (state->heights_held >= AUGPITN_HEIGHTS) {
        assessment->step_clarity = (uint16_t)step_clarity(state->heights);
    }
    state->has_stepped |= assessment->step_clarity > config->clearest_step;
    assessment->flags |= state->has_stepped ? AUGPITN_FLAG_STEPPED : 0;
}
