/* QUANTIZE from float and DEQUANTIZE to it. They are exact in IEEE single precision, so a build
 * with -ffast-math may differ from TFLite Micro by a step. */
#ifndef AUGPITN_FLOAT_H
#define AUGPITN_FLOAT_H

#include "augpitn_rescale.h"

typedef float AUGPITN_ALIASED augpitn_real;

typedef struct {
    int32_t size, zero;
    float scale;
    augpitn_factor per_scale; /* 1 / scale */
} augpitn_quantize_layer, augpitn_dequantize_layer;

/* value / scale. Ties round away from zero, infinities saturate, and NaN is the lowest value. */
AUGPITN_INLINE int32_t augpitn_divide(const augpitn_quantize_layer *layer, float value)
{
    const float limit = 1 << AUGPITN_BITS, steps = value / layer->scale;
    const int32_t halves = (int32_t)(2 * (steps > limit ? limit : steps > -limit ? steps : -limit));
    return (halves + (halves < 0 ? -1 : 1)) / 2;
}

/* Without an FPU that takes hundreds of instructions. The same quotient in fixed point decides all
 * but the values that lie next to a tie, or far out of range. */
AUGPITN_INLINE int32_t augpitn_steps_of(const augpitn_quantize_layer *layer,
                                        const augpitn_real *value)
{
#if !defined(__ARM_FP) && !defined(__riscv_flen)
    const int32_t fraction_bits = 20 - AUGPITN_BITS, half = 1 << (fraction_bits - 1);
    const uint32_t bits = *(const augpitn_u32 *)value, exponent = bits << 1 >> 24;
    /* The significand is taken as 31 bits, and the exponent's bias is 127. */
    const int32_t shift = 127 + 30 + 1 + layer->per_scale.shift - fraction_bits - (int32_t)exponent;
    if (shift > 31) {
        return 0;
    }
    if (shift > 9 && exponent != 0 && exponent != 255) {
        const int32_t significand = (int32_t)((bits << 8 | 1u << 31) >> 1);
        const int32_t fixed =
            (augpitn_multiply_high(significand, layer->per_scale.multiplier) >> shift) + half;
        if (((fixed + 1) & (2 * half - 1)) > 1) {
            return bits >> 31 ? -(fixed >> fraction_bits) : fixed >> fraction_bits;
        }
    }
#endif
    return augpitn_divide(layer, *value);
}

AUGPITN_INLINE void augpitn_quantize(const augpitn_quantize_layer *layer, const augpitn_real *input,
                                     augpitn_int *output)
{
    AUGPITN_ROLLED
    for (int32_t i = 0; i < layer->size; i++) {
        const int32_t value = augpitn_steps_of(layer, &input[i]) + layer->zero;
        output[i] = augpitn_clamp(value, AUGPITN_INT_MIN, AUGPITN_INT_MAX);
    }
}

AUGPITN_INLINE void augpitn_dequantize(const augpitn_dequantize_layer *layer,
                                       const augpitn_int *input, augpitn_real *output)
{
    AUGPITN_ROLLED
    for (int32_t i = 0; i < layer->size; i++) {
        output[i] = layer->scale * (float)(input[i] - layer->zero);
    }
}

#endif
