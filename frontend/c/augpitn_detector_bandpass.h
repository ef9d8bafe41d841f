/* Decimation and band-pass. It runs for every sample, so it is inlined into its one caller.
 *
 * A third-order CIC decimator costs three additions a sample, is exact for any int32 input, and
 * has its nulls where mains hum would alias onto the pulse. One more comb turns its output into a
 * slope, so the baseline is gone before anything is rounded. A sensor that gives dZ/dt skips it.
 */
#ifndef AUGPITN_DETECTOR_BANDPASS_H
#define AUGPITN_DETECTOR_BANDPASS_H

#include "augpitn_detector_parts.h"

#define FULL_SCALE (INT16_MAX * (1 << AUGPITN_GUARD_BITS))
#define HALF_SCALE (1u << (14 + AUGPITN_GUARD_BITS))
#define FILLING_TICKS 4

/* Add one sample or more to the integrators. The sums wrap, and the combs undo that.
 * The third is the caller's, who starts it from zero at each tick in place of the first comb. */
AUGPITN_HOT uint64_t integrate(augpitn_bandpass *filter, uint64_t third, const int32_t *sample,
                               const int32_t *end)
{
    uint64_t first = filter->sums[0], second = filter->sums[1];
    do {
        first += (uint64_t)(int64_t)*sample++;
        second += first;
        third += second;
    } while (sample != end);
    filter->sums[0] = first;
    filter->sums[1] = second;
    return third;
}

AUGPITN_HOT uint64_t comb(uint64_t *earlier, uint64_t value)
{
    uint64_t change = value - *earlier;
    *earlier = value;
    return change;
}

AUGPITN_HOT int64_t decimated_slope(uint64_t *combs, uint64_t sum, int32_t is_derivative)
{
    uint64_t level = comb(combs + 1, comb(combs, sum));
    return (int64_t)(is_derivative ? level : comb(combs + 2, level));
}

/* One step of a second-order section, given the sum that its zeros make of its inputs.
 * `outputs` holds its last output, and the one before with the opposite sign. */
AUGPITN_HOT int32_t section(const int32_t *coefficients, uint32_t zeros, int32_t *outputs)
{
    int64_t sum = (int64_t)coefficients[0] * (int32_t)zeros +
                  (int64_t)coefficients[1] * -outputs[0] + (int64_t)coefficients[2] * outputs[1];
    outputs[1] = -outputs[0];
    outputs[0] = (int32_t)(sum >> AUGPITN_COEFFICIENT_BITS);
    return outputs[0];
}

/* Zero if the value fits in 32 bits. */
AUGPITN_HOT uint32_t excess(int64_t value)
{
    return (uint32_t)(value >> 32) ^ (uint32_t)((int32_t)value >> 31);
}

/* Filter the tick that has just ended into `pulse[0]`. Returns false if a value may be large, and
 * `check_range` must then be called. Until it is, the sums may have wrapped. */
AUGPITN_HOT bool bandpass(const augpitn_detector_config *config, augpitn_bandpass *filter,
                          uint64_t sum)
{
    /* The mask tells the compiler that the shift stays within a word. */
    int64_t shifted =
        decimated_slope(filter->combs, sum, config->integrate) >> (config->shift & 31);
    int64_t scaled = (int64_t)(int32_t)shifted * config->gain;
    int32_t slope = excess(shifted) | excess(scaled) ? INT32_MAX : (int32_t)scaled;
    /* The last comb is one of the high-pass's two zeros. */
    uint32_t change = (uint32_t)slope - (uint32_t)filter->slopes[0];
    uint32_t older = (uint32_t)(filter->passed[0] * 2 - filter->passed[1]);
    filter->slopes[1] = filter->slopes[0];
    filter->slopes[0] = slope;
    int32_t passed = section(config->high_pass, change, filter->passed);
    int32_t pulse = section(config->low_pass, (uint32_t)passed + older, filter->pulse);
    return (((uint32_t)slope + HALF_SCALE) | ((uint32_t)passed + HALF_SCALE) |
            ((uint32_t)pulse + HALF_SCALE)) < filter->surely_in_range;
}

static bool in_range(int32_t value)
{
    return value >= -FULL_SCALE && value <= FULL_SCALE;
}

/* Returns whether the filter has overflowed. It then starts afresh, because forgetting a step is
 * quicker than letting it ring down. So it does while the combs fill, when the baseline is one. */
AUGPITN_COLD bool check_range(augpitn_bandpass *filter)
{
    bool is_filling = filter->filled < FILLING_TICKS;
    filter->surely_in_range = is_filling ? 0 : 2 * HALF_SCALE;
    if (!is_filling && in_range(filter->slopes[0]) && in_range(filter->passed[0]) &&
        in_range(filter->pulse[0])) {
        return false;
    }
    filter->filled += is_filling;
    filter->slopes[0] = filter->passed[0] = filter->passed[1] = filter->pulse[0] =
        filter->pulse[1] = 0;
    return !is_filling;
}

#endif
