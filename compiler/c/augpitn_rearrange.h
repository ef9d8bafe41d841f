/* TRANSPOSE, PAD and CONCATENATION, which only move values. Each input is one call. */
#ifndef AUGPITN_REARRANGE_H
#define AUGPITN_REARRANGE_H

#include "augpitn_core.h"

#define AUGPITN_PER_WORD (32 / AUGPITN_BITS)

typedef struct {
    int32_t size[4];
    int32_t from[4], to[4]; /* the strides along each axis, in the input and in the output */
    int32_t offset;         /* of the first element in the output */
    int32_t filled, zero;   /* PAD first sets this many elements to the zero point */
} augpitn_rearrange_layer;

/* Whether the innermost axis is a run of whole, aligned words on both sides. */
AUGPITN_INLINE bool augpitn_moves_words(const augpitn_rearrange_layer *layer)
{
    const int32_t *from = layer->from, *to = layer->to;
    const int32_t all =
        layer->size[3] | layer->offset | from[0] | from[1] | from[2] | to[0] | to[1] | to[2];
    return from[3] == 1 && to[3] == 1 && all % AUGPITN_PER_WORD == 0;
}

AUGPITN_INLINE void augpitn_rearrange(const augpitn_rearrange_layer *layer,
                                      const augpitn_int *input, augpitn_int *output)
{
    const int32_t *size = layer->size, *from = layer->from, *to = layer->to;

    /* Every tensor starts on a word and owns the rest of its last one. */
    const uint32_t zeros = AUGPITN_BITS == 8 ? (uint8_t)layer->zero * 0x01010101u : 0;
    for (int32_t i = 0; i * AUGPITN_PER_WORD < layer->filled; i++) {
        ((augpitn_u32 *)output)[i] = zeros;
        AUGPITN_PIN(output); /* A small memset would take longer. */
    }
    AUGPITN_ROLLED
    for (int32_t a = 0; a < size[0]; a++) {
        AUGPITN_ROLLED
        for (int32_t b = 0; b < size[1]; b++) {
            AUGPITN_ROLLED
            for (int32_t c = 0; c < size[2]; c++) {
                const augpitn_int *source = input + a * from[0] + b * from[1] + c * from[2];
                augpitn_int *target = output + layer->offset + a * to[0] + b * to[1] + c * to[2];
                if (augpitn_moves_words(layer)) {
                    for (int32_t d = 0; d < size[3] / AUGPITN_PER_WORD; d++) {
                        uint32_t word = ((const augpitn_u32 *)source)[d];
                        AUGPITN_PIN(word);
                        ((augpitn_u32 *)target)[d] = word;
                    }
                    continue;
                }
                for (int32_t d = 0; d < size[3]; d++) {
                    target[d * to[3]] = source[d * from[3]];
                }
            }
        }
    }
}

#endif
