/* ADD */
#ifndef AUGPITN_ADD_H
#define AUGPITN_ADD_H

#include "augpitn_rescale.h"

typedef struct {
    int32_t zero;
    augpitn_factor factor; /* to the scale that both inputs share */
} augpitn_addend;

typedef struct {
    int32_t size, headroom;
    augpitn_addend first, second;
    augpitn_factor factor;
    augpitn_range range;
    /* Where the generator has found one rounding that equals the three for every pair of inputs:
     * (first * a + second * b + c) >> shift. Otherwise the shift is 0. */
    struct {
        int32_t a, b, c, shift;
    } line;
} augpitn_add_layer;

AUGPITN_INLINE int32_t augpitn_to_shared_scale(int32_t value, const augpitn_addend *addend,
                                               int headroom)
{
    /* The input with the larger scale has a factor of exactly a half. */
    if (addend->factor.multiplier == 1u << 31 && addend->factor.shift == -1) {
        return (value - addend->zero) * (1 << (headroom - 1));
    }
    return augpitn_rescale((value - addend->zero) * (1 << headroom), addend->factor);
}

AUGPITN_INLINE void augpitn_add(const augpitn_add_layer *layer, const augpitn_int *first,
                                const augpitn_int *second, augpitn_int *output)
{
    AUGPITN_ROLLED
    for (int32_t i = layer->size - 1; i >= 0; i--) {
        if (layer->line.shift != 0) {
            const int32_t sum =
                first[i] * layer->line.a + second[i] * layer->line.b + layer->line.c;
            output[i] = augpitn_halve(sum >> (layer->line.shift - 1), false, &layer->range);
            continue;
        }
        const int32_t sum = augpitn_to_shared_scale(first[i], &layer->first, layer->headroom) +
                            augpitn_to_shared_scale(second[i], &layer->second, layer->headroom);
        output[i] = augpitn_activate(sum, layer->factor, &layer->range);
    }
}

#endif
