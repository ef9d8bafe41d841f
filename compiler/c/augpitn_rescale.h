/* Requantizing an accumulator to an activation, rounded exactly as TFLite Micro rounds.
 *
 * Signed right shifts are taken to be arithmetic, as they are in every Arm and RISC-V compiler. */
#ifndef AUGPITN_RESCALE_H
#define AUGPITN_RESCALE_H

#include "augpitn_core.h"
#if AUGPITN_DSP
#include "augpitn_dsp.h"
#endif

/* A factor of multiplier / 2^33 / 2^shift. The multiplier is 0, or has its top bit set.
 * These are twice TFLite's multiplier and one less than its right shift. */
typedef struct {
    uint32_t multiplier;
    int32_t shift;
} augpitn_factor;

typedef struct {
    int32_t zero, low, high; /* the zero point, and the limits of the activation function */
    bool relu;               /* low is at least the zero point */
    bool shrinks;            /* no factor of the layer is zero or has a negative shift */
    augpitn_factor shared;   /* of every channel of a convolution, or with a multiplier of 0 */
} augpitn_range;

/* value * multiplier / 2^32, rounded. */
AUGPITN_INLINE int32_t augpitn_multiply_high(int32_t value, uint32_t multiplier)
{
#if AUGPITN_DSP
    /* Read as signed, the multiplier is 2^32 too small, which adding the value makes good. */
    return augpitn_smmlar(value, multiplier, value);
#elif (defined(__thumb__) || AUGPITN_KERNELS == AUGPITN_KERNELS_M0) && !defined(__thumb2__)
    /* From 16-bit halves, since a Cortex-M0 has no long multiply. */
    const uint32_t low = (uint16_t)value, by_low = (uint16_t)multiplier, by_high = multiplier >> 16;
    const int32_t high = value >> 16;
    const uint32_t carry = low * by_high + (low * by_low >> 16) + 0x8000;
    const int32_t middle = high * (int32_t)by_low + (uint16_t)carry;
    return (int32_t)((uint32_t)high * by_high + (uint32_t)(middle >> 16) + (carry >> 16));
#else
    const int64_t product = (int64_t)value * multiplier;
    return augpitn_wrapping_add((int32_t)(product >> 32), (int32_t)((uint32_t)product >> 31));
#endif
}

/* Any factor with a shift from -32 to 30. Ties of the final shift round away from zero. */
AUGPITN_RARELY_RUN int32_t augpitn_rescale(int32_t value, augpitn_factor factor)
{
    if (factor.multiplier == 0) {
        return 0;
    }
    if (factor.shift < 0) {
        return augpitn_multiply_high((int32_t)((uint32_t)value << ~factor.shift),
                                     factor.multiplier);
    }
    const int32_t product = augpitn_multiply_high(value, factor.multiplier);
    return augpitn_wrapping_add(augpitn_wrapping_add(product, value >> 31) >> factor.shift, 1) >> 1;
}

AUGPITN_INLINE augpitn_int augpitn_clamp(int32_t value, int32_t low, int32_t high)
{
    return (augpitn_int)(value < low ? low : value > high ? high : value);
}

/* A test that needs no constant in a register. */
AUGPITN_INLINE bool augpitn_fits_a_byte(int32_t value)
{
    int32_t narrowed = (int8_t)value;
    AUGPITN_PIN(narrowed);
    return narrowed == value;
}

/* Drop the last bit, and clamp to the range. With `never_low`, only the top needs a test. */
AUGPITN_INLINE augpitn_int augpitn_halve(int32_t twice, bool never_low, const augpitn_range *range)
{
#if AUGPITN_DSP
    const int32_t value = augpitn_ssat_half(twice);
    const bool low = range->low > AUGPITN_INT_MIN, high = range->high < AUGPITN_INT_MAX;
#else
    const int32_t value = twice >> 1;
    const bool low = true, high = true;
    /* One test passes nearly every value, unless a ReLU clamps half of them. */
    const uint32_t width = (uint32_t)(range->high - range->low);
    const bool by_byte = AUGPITN_REPACKS && range->low == INT8_MIN && range->high == INT8_MAX;
    if (!range->relu && AUGPITN_LIKELY(by_byte ? augpitn_fits_a_byte(value)
                                               : (uint32_t)(value - range->low) <= width)) {
        return (augpitn_int)value;
    }
#endif
    if (low && !never_low && value < range->low) {
        return (augpitn_int)range->low;
    }
    return (augpitn_int)(high && value > range->high ? range->high : value);
}

/* Rescale, add the zero point and apply the activation function. */
AUGPITN_INLINE augpitn_int augpitn_activate(int32_t sum, augpitn_factor factor,
                                            const augpitn_range *range)
{
    if (!range->shrinks) {
        const int32_t value = augpitn_rescale(sum, factor);
        return (augpitn_int)(value < range->low - range->zero    ? range->low
                             : value > range->high - range->zero ? range->high
                                                                 : value + range->zero);
    }
    /* Behind a ReLU it does not matter how negative sums round. Where the multiply takes several
     * instructions, they skip it. */
    const bool skips = !AUGPITN_DSP && range->relu && range->low == range->zero;
    if (skips && sum <= 0) {
        return (augpitn_int)range->low;
    }
    const int32_t product = augpitn_wrapping_add(augpitn_multiply_high(sum, factor.multiplier),
                                                 range->relu ? 0 : sum >> 31);
    return augpitn_halve(augpitn_wrapping_add(product >> factor.shift, 1 + 2 * range->zero), skips,
                         range);
}

/* The 64-bit sums of int16 layers take a 16-bit multiplier and are rounded once. */
AUGPITN_INLINE augpitn_int augpitn_activate_wide(int64_t sum, augpitn_factor factor,
                                                 const augpitn_range *range)
{
    const uint32_t reduced =
        factor.multiplier < 0xfffe0000 ? (factor.multiplier + 0x10000) >> 17 : 0x7fff;
    const int64_t twice = (int64_t)((uint64_t)sum * reduced) >> (15 + factor.shift);
    return augpitn_clamp((int32_t)((twice + 1) >> 1), range->low, range->high);
}

#endif
