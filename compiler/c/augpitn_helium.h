/* Requantizing four accumulators at a time with Helium, the vector extension of the Cortex-M55. */
#ifndef AUGPITN_HELIUM_H
#define AUGPITN_HELIUM_H

#include <arm_mve.h>

#include "augpitn_rescale.h"

/* TFLite's own multipliers, and its shifts, which are positive to the left. */
typedef struct {
    int32x4_t multipliers, shifts;
} augpitn_factors;

AUGPITN_INLINE augpitn_factors augpitn_broadcast(augpitn_factor factor)
{
    return (augpitn_factors){vdupq_n_s32((int32_t)(factor.multiplier >> 1)),
                             vdupq_n_s32(~factor.shift)};
}

/* VRSHL rounds ties up and TFLite rounds them away from zero, so a negative product is first made
 * one less. Behind a ReLU it does not matter how those round. */
AUGPITN_INLINE int32x4_t augpitn_rescale_four(int32x4_t sums, augpitn_factors factors, bool shrinks,
                                              bool relu)
{
    int32x4_t right = factors.shifts;
    if (!shrinks) {
        sums = vshlq_s32(sums, vmaxq_s32(factors.shifts, vdupq_n_s32(0)));
        right = vminq_s32(factors.shifts, vdupq_n_s32(0));
    }
    int32x4_t products = vqrdmulhq_s32(sums, factors.multipliers);
    if (!relu) {
        const int32x4_t rounded = shrinks ? products : vandq_s32(products, right);
        products = vqaddq_s32(products, vshrq_n_s32(rounded, 31));
    }
    return vrshlq_s32(products, right);
}

/* Clamp four values, and store the first `count` of them. */
AUGPITN_INLINE void augpitn_store_four(int8_t *output, int32x4_t values, int count,
                                       const augpitn_range *range)
{
    values = vminq_s32(vmaxq_s32(values, vdupq_n_s32(range->low)), vdupq_n_s32(range->high));
    if (count >= 4) {
        vstrbq_s32(output, values);
    } else {
        vstrbq_p_s32(output, values, vctp32q((uint32_t)count));
    }
}

AUGPITN_INLINE void augpitn_activate_four(int8_t *output, int32x4_t sums, augpitn_factors factors,
                                          int count, const augpitn_range *range)
{
    const int32x4_t values = augpitn_rescale_four(sums, factors, range->shrinks, range->relu);
    augpitn_store_four(output, vqaddq_n_s32(values, range->zero), count, range);
}

/* Add the zero point to eight values, clamp them, and store the first `count`. */
AUGPITN_INLINE void augpitn_store_eight(int8_t *output, int32x4_t even, int32x4_t odd, int count,
                                        const augpitn_range *range)
{
    int16x8_t values = vqmovntq_s32(vqmovnbq_s32(vreinterpretq_s16_s32(even), even), odd);
    values = vqaddq_n_s16(values, (int16_t)range->zero);
    if (range->low == INT8_MIN && range->high == INT8_MAX) {
        values = vreinterpretq_s16_s8(vqmovnbq_s16(vreinterpretq_s8_s16(values), values));
    } else {
        values = vmaxq_s16(values, vdupq_n_s16((int16_t)range->low));
        values = vminq_s16(values, vdupq_n_s16((int16_t)range->high));
    }
    if (count >= 8) {
        vstrbq_s16(output, values);
    } else {
        vstrbq_p_s16(output, values, vctp16q((uint32_t)count));
    }
}

#endif
