/* Any function from one byte to another, as a table: LOGISTIC, TANH, and QUANTIZE between int8 and
 * uint8. The generator fills it with TFLite Micro's own results. */
#ifndef AUGPITN_LOOKUP_H
#define AUGPITN_LOOKUP_H

#include "augpitn_core.h"

typedef struct {
    int32_t size;
    const uint8_t *table;
} augpitn_lookup_layer;

AUGPITN_INLINE void augpitn_lookup(const augpitn_lookup_layer *layer, const uint8_t *input,
                                   uint8_t *output)
{
    for (int32_t i = 0; i < layer->size; i++) {
        output[i] = layer->table[input[i]];
    }
}

#endif
