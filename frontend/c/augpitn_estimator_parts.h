/* What the estimator's files share. Firmware needs only augpitn_estimator.h. */
#ifndef AUGPITN_ESTIMATOR_PARTS_H
#define AUGPITN_ESTIMATOR_PARTS_H

#include "augpitn_estimator.h"
#include "augpitn_flags.h"

/* The two slower averages are inputs before clipping, with extra bits to follow a small change. */
#define AUGPITN_AVERAGE_BITS 8
enum { AUGPITN_MIDDLE, AUGPITN_SLOW };

/* Keeps a function's locals off the stack while those after it run. */
#ifdef __GNUC__
#define AUGPITN_APART static __attribute__((noinline))
#else
#define AUGPITN_APART static
#endif

static inline int32_t augpitn_within(int32_t value, int32_t low, int32_t high)
{
    value = value < high ? value : high;
    return value > low ? value : low;
}

/* A product that wraps. Only a model that no training made can overflow it. */
static inline int32_t augpitn_times(int32_t a, int32_t b)
{
    return (int32_t)((uint32_t)a * (uint32_t)b);
}

static inline int16_t augpitn_clipped(int32_t input)
{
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
