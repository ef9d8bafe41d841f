/* TRANSPOSE, PAD and CONCATENATION, which only move values. Each input is one call. */
#ifndef AUGPITN_REARRANGE_H
#define AUGPITN_REARRANGE_H

#include "augpitn_core.h"

typedef struct {
    int32_t size[4];
    int32_t from[4], to[4]; /* the strides along each axis, in the input and in the output */
    int32_t offset;         /* of the first element in the output */
    int32_t filled, zero;   /* PAD first sets this many elements to the zero point */
} augpitn_rearrange_layer;

AUGPITN_INLINE void augpitn_rearrange(const augpitn_rearrange_layer *layer,
                                      const augpitn_int *input, augpitn_int *output)
{
    const int32_t *size = layer->size, *from = layer->from, *to = layer->to;

    for (int32_t i = 0; i < layer->filled; i++) {
        output[i] = (augpitn_int)layer->zero;
    }
    AUGPITN_ROLLED
    for (int32_t a = 0; a < size[0]; a++) {
        AUGPITN_ROLLED
        for (int32_t b = 0; b < size[1]; b++) {
            AUGPITN_ROLLED
            for (int32_t c = 0; c < size[2]; c++) {
                const augpitn_int *source = input + a * from[0] + b * from[1] + c * from[2];
                augpitn_int *target = output + layer->offset + a * to[0] + b * to[1] + c * to[2];
                for (int32_t d = 0; d < size[3]; d++) {
                    target[d * to[3]] = source[d * from[3]];
                }
            }
        }
    }
}

#endif
