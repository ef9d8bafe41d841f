/* MUL */
#ifndef AUGPITN_MUL_H
#define AUGPITN_MUL_H

#include "augpitn_rescale.h"

typedef struct {
    int32_t size, first_zero, second_zero;
    augpitn_factor factor;
    augpitn_range range;
} augpitn_mul_layer;

AUGPITN_INLINE void augpitn_mul(const augpitn_mul_layer *layer, const augpitn_int *first,
                                const augpitn_int *second, augpitn_int *output)
{
    AUGPITN_ROLLED
    for (int32_t i = layer->size - 1; i >= 0; i--) {
        const int32_t product = (first[i] - layer->first_zero) * (second[i] - layer->second_zero);
        output[i] = augpitn_activate(product, layer->factor, &layer->range);
    }
}

#endif
