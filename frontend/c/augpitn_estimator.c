/* From a beat's terms to the network's inputs: each term, then its three running averages. */
#include "augpitn_context.h"
#include "augpitn_estimator_parts.h"

/* A term may be this far from its centre: four octaves. */
#define FURTHEST (4 << AUGPITN_TERM_BITS)
#define CONFIG_WORDS (sizeof(augpitn_estimator_config) / sizeof(int32_t))
#define STATE_WORDS (sizeof(augpitn_estimator_state) / sizeof(int32_t))

static const int32_t *context_config(const augpitn_estimator_config *config)
{
    return (const int32_t *)(config + 1);
}

bool augpitn_estimator_check(const augpitn_estimator_config *config, uint32_t words,
                             uint32_t values, uint32_t inputs, uint32_t state_words)
{
    if (words < CONFIG_WORDS || state_words < STATE_WORDS || config->window < 1 ||
        config->window > AUGPITN_MOST_SAMPLES ||
        AUGPITN_FEATURE_COUNT + (uint32_t)config->window > values) {
        return false;
    }
    if (!config->has_context) {
        return inputs == AUGPITN_TERMS * AUGPITN_TIMESCALES;
    }
    return augpitn_context_check(context_config(config), words - CONFIG_WORDS, config->window,
                                 inputs, state_words - STATE_WORDS);
}

void augpitn_estimator_gap(augpitn_estimator_state *state)
{
    state->beats = state->is_familiar = state->knows_gain = 0;
    state->freshness = 0;
}

/* At first a new beat weighs about as much as each of those before it. Then the weights of the
 * three averages settle at 1/2, 1/8 and 1/32. */
static void follow(const augpitn_estimator_config *config, augpitn_estimator_state *state,
                   const int32_t *terms, int16_t *inputs)
{
    const int32_t even = augpitn_even_shift(state->beats);
    const int32_t shifts[] = {even < 1 ? even : 1, even < 3 ? even : 3, even < 5 ? even : 5};

    for (int i = 0; i < AUGPITN_TERMS; i++) {
        const int32_t away = (int32_t)((uint32_t)terms[i] - (uint32_t)config->centre[i]);
        const int32_t term = augpitn_within(away, -FURTHEST, FURTHEST - 1);
        const int32_t level = term * (1 << AUGPITN_AVERAGE_BITS);
        int32_t *average = state->averages[i];
        for (int k = AUGPITN_FAST; k <= AUGPITN_SLOW; k++) {
            average[k] = average[k] - (average[k] >> shifts[k]) + (level >> shifts[k]);
        }
        if (inputs) {
            *inputs++ = augpitn_input_of(term, config->scale[i]);
            for (int k = AUGPITN_FAST; k <= AUGPITN_SLOW; k++) {
                *inputs++ = augpitn_input_of(average[k] >> AUGPITN_AVERAGE_BITS, config->scale[i]);
            }
        }
    }
}

augpitn_assessment augpitn_estimator_begin(const augpitn_estimator_config *config,
                                           augpitn_estimator_state *state,
                                           const augpitn_calibration *calibration,
                                           const int32_t *values, uint16_t flags, int16_t *inputs)
{
    state->freshness -= (state->freshness + AUGPITN_FRESH_BEATS - 1) / AUGPITN_FRESH_BEATS;
    augpitn_assessment assessment = {.flags = flags, .freshness = state->freshness};
    if (flags & AUGPITN_POOR_QUALITY) {
        state->poor_beats += state->poor_beats < UINT8_MAX;
        return assessment;
    }
    /* So long without a clean beat, the sensor may be on somebody else. */
    if (state->poor_beats > AUGPITN_LONGEST_ARTEFACT) {
        state->is_familiar = state->knows_gain = 0;
    }
    state->poor_beats = 0;

    int32_t terms[AUGPITN_TERMS];
    augpitn_describe(config, values, terms);
    augpitn_watch_size(config, state, terms[AUGPITN_TERM_HEIGHT], &assessment);
    terms[AUGPITN_TERM_AMPLITUDE] += calibration->gain * AUGPITN_COARSE_TERM;
    terms[AUGPITN_TERM_HEIGHT] += calibration->gain * AUGPITN_COARSE_TERM;
    follow(config, state, terms, config->has_context ? 0 : inputs);
    if (config->has_context) {
        int32_t *context = (int32_t *)(state + 1);
        if (state->beats == 0) {
            augpitn_context_reset(context);
        }
        assessment.flags |=
            augpitn_context_push(context_config(config), context, values, true, inputs);
    }
    state->beats += state->beats < UINT8_MAX;
    assessment.beats = state->beats;
    augpitn_judge_novelty(config, state, &assessment);
    return assessment;
}
