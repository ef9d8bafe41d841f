/* QUANTIZE from float and DEQUANTIZE to it. They are exact in IEEE single precision, so a build
 * with -ffast-math may differ from TFLite Micro by a step. */
#ifndef AUGPITN_FLOAT_H
#define AUGPITN_FLOAT_H

#include "augpitn_rescale.h"

typedef float AUGPITN_ALIASED augpitn_real;

typedef struct {
    int32_t size, zero;
    float scale;
} augpitn_quantize_layer, augpitn_dequantize_layer;

/* Ties round away from zero. Infinities saturate, and NaN becomes the lowest value. */
AUGPITN_INLINE void augpitn_quantize(const augpitn_quantize_layer *layer, const augpitn_real *input,
                                     augpitn_int *output)
{
    const float limit = 1 << AUGPITN_BITS;
    AUGPITN_ROLLED
    for (int32_t i = 0; i < layer->size; i++) {
        const float steps = input[i] / layer->scale;
        const int32_t halves = (int32_t)(2 * (steps > limit    ? limit
                                              : steps > -limit ? steps
                                                               : -limit));
        const int32_t rounded = (halves + (halves < 0 ? -1 : 1)) / 2;
        output[i] = augpitn_clamp(rounded + layer->zero, AUGPITN_INT_MIN, AUGPITN_INT_MAX);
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
