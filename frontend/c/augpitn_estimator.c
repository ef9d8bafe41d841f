/* From a beat's terms to the network's inputs: each term, then its three running averages. */
#include "augpitn_context.h"
#include "augpitn_estimator_parts.h"

/* A term may be four octaves from its centre, and eight times as far as an input can show. */
#define FURTHEST_TERM (4 << AUGPITN_TERM_BITS)
#define FURTHEST_INPUT (8 << 15)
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

static int32_t moved(int32_t average, int32_t level, int32_t shift)
{
    return average - (average >> shift) + (level >> shift);
}

/* Scale the terms as inputs, and move the averages towards them. At first a new beat weighs about
 * as much as each of those before it. Then the weights of the three averages settle at 1/2, 1/8 and
 * 1/32. */
AUGPITN_APART void follow(const augpitn_estimator_config *config, augpitn_estimator_state *state,
                          int32_t *terms)
{
    const int32_t even = augpitn_even_shift(state->beats);
    const int32_t middle = even < 3 ? even : 3, slow = even < 5 ? even : 5;

    for (int i = 0; i < AUGPITN_TERMS; i++) {
        int32_t *average = state->averages[i];
        const int32_t away = (int32_t)((uint32_t)terms[i] - (uint32_t)config->centre[i]);
        const int32_t term = augpitn_within(away, -FURTHEST_TERM, FURTHEST_TERM - 1);
        terms[i] = augpitn_within(augpitn_times(term, config->scale[i]) >> AUGPITN_SCALE_BITS,
                                  -FURTHEST_INPUT, FURTHEST_INPUT - 1);
        const int32_t level = terms[i] * (1 << AUGPITN_AVERAGE_BITS);
        average[AUGPITN_MIDDLE] = moved(average[AUGPITN_MIDDLE], level, middle);
        average[AUGPITN_SLOW] = moved(average[AUGPITN_SLOW], level, slow);
    }
}

AUGPITN_APART void write_inputs(augpitn_estimator_state *state, const int32_t *own, int16_t *inputs)
{
    const int32_t shift = state->beats != 0;
    for (int i = 0; i < AUGPITN_TERMS; i++, inputs += AUGPITN_TIMESCALES) {
        const int16_t now = augpitn_clipped(own[i]), before = state->fast[i];
        inputs[0] = now;
        inputs[1] = state->fast[i] = (int16_t)(before + ((now - before) >> shift));
        inputs[2] = augpitn_clipped(state->averages[i][AUGPITN_MIDDLE] >> AUGPITN_AVERAGE_BITS);
        inputs[3] = augpitn_clipped(state->averages[i][AUGPITN_SLOW] >> AUGPITN_AVERAGE_BITS);
    }
}

/* Returns the term for the beat's height, as the sensor gave it. */
AUGPITN_APART int32_t take_terms(const augpitn_estimator_config *config,
                                 augpitn_estimator_state *state, int32_t gain,
                                 const int32_t *values, int16_t *inputs)
{
    int32_t terms[AUGPITN_TERMS];
    augpitn_describe(config, values, terms);
    const int32_t height = terms[AUGPITN_TERM_HEIGHT];
    terms[AUGPITN_TERM_AMPLITUDE] += gain * AUGPITN_COARSE_TERM;
    terms[AUGPITN_TERM_HEIGHT] += gain * AUGPITN_COARSE_TERM;
    follow(config, state, terms);
    if (!config->has_context) {
        write_inputs(state, terms, inputs);
    }
    return height;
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

    const int32_t height = take_terms(config, state, calibration->gain, values, inputs);
    augpitn_watch_size(config, state, height, &assessment);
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
