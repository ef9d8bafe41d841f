/* What the estimator's files share. Firmware needs only augpitn_estimator.h. */
#ifndef AUGPITN_ESTIMATOR_PARTS_H
#define AUGPITN_ESTIMATOR_PARTS_H

#include "augpitn_estimator.h"
#include "augpitn_flags.h"

/* The running averages carry extra bits, so that a slow one still follows a small change. */
#define AUGPITN_AVERAGE_BITS 8
enum { AUGPITN_FAST, AUGPITN_MIDDLE, AUGPITN_SLOW };

static inline int32_t augpitn_within(int32_t value, int32_t low, int32_t high)
{
    return value < low ? low : value > high ? high : value;
}

/* A product that wraps. Only a model that no training made can overflow it. */
static inline int32_t augpitn_times(int32_t a, int32_t b)
{
    return (int32_t)((uint32_t)a * (uint32_t)b);
}

/* A term, less its centre, as the network's input. */
static inline int16_t augpitn_input_of(int32_t term, int32_t scale)
{
    const int32_t input = augpitn_times(term, scale) >> AUGPITN_SCALE_BITS;
    return (int16_t)augpitn_within(input, INT16_MIN, INT16_MAX);
}

uint32_t augpitn_square_root(uint32_t value);

/* Fill in the AUGPITN_TERMS terms of a beat. */
void augpitn_describe(const augpitn_estimator_config *config, const int32_t *values,
                      int32_t *terms);

/* How far the slow averages are from those of training. Sets the distance and the flag. */
void augpitn_judge_novelty(const augpitn_estimator_config *config, augpitn_estimator_state *state,
                           augpitn_assessment *assessment);

/* Take the next clean beat's height, as a term. Sets the step's clarity and the flag. */
void augpitn_watch_size(const augpitn_estimator_config *config, augpitn_estimator_state *state,
                        int32_t height, augpitn_assessment *assessment);

#endif
