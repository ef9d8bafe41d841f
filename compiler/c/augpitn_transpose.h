/* TRANSPOSE */
#ifndef AUGPITN_TRANSPOSE_H
#define AUGPITN_TRANSPOSE_H

#include "augpitn_core.h"

typedef struct {
    int32_t size[4];   /* of the output */
    int32_t stride[4]; /* in the input, along each axis of the output */
} augpitn_transpose_layer;

AUGPITN_INLINE void augpitn_transpose(const augpitn_transpose_layer *layer,
                                      const augpitn_int *input, augpitn_int *output)
{
    const int32_t *size = layer->size, *stride = layer->stride;
    AUGPITN_ROLLED
    for (int32_t a = 0; a < size[0]; a++) {
        AUGPITN_ROLLED
        for (int32_t b = 0; b < size[1]; b++) {
            AUGPITN_ROLLED
            for (int32_t c = 0; c < size[2]; c++) {
                for (int32_t d = 0; d < size[3]; d++) {
                    *output++ =
                        input[a * stride[0] + b * stride[1] + c * stride[2] + d * stride[3]];
                }
            }
        }
    }
}

#endif
