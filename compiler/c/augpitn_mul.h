/* MUL */
#ifndef AUGPITN_MUL_H
#define AUGPITN_MUL_H

#include "augpitn_operands.h"
#include "augpitn_rescale.h"
#if AUGPITN_HELIUM
#include "augpitn_helium.h"
#endif

typedef struct {
    int32_t size, first_zero, second_zero;
    augpitn_row row;
    augpitn_factor factor;
    augpitn_range range;
} augpitn_mul_layer;

/* One element, or up to four with Helium. */
AUGPITN_INLINE void augpitn_mul_some(const augpitn_mul_layer *layer, int count, augpitn_operands at)
{
#if AUGPITN_HELIUM
    const int32x4_t products = vmulq_s32(vsubq_n_s32(vldrbq_s32(at.first), layer->first_zero),
                                         vsubq_n_s32(vldrbq_s32(at.second), layer->second_zero));
    augpitn_activate_four(at.output, products, augpitn_broadcast(layer->factor), count,
                          &layer->range);
#else
    (void)count;
    const int32_t product = (*at.first - layer->first_zero) * (*at.second - layer->second_zero);
    *at.output = augpitn_activate(product, layer->factor, &layer->range);
#endif
}

AUGPITN_INLINE void augpitn_mul(const augpitn_mul_layer *layer, const augpitn_int *first,
                                const augpitn_int *second, augpitn_int *output)
{
    const int pass = AUGPITN_HELIUM ? 4 : 1;
    const int32_t length = augpitn_row_length(&layer->row, layer->size);
    const int32_t whole = length / pass * pass;
    augpitn_operands at = {first, second, output};

    AUGPITN_ROLLED
    for (int32_t rows = layer->size / length; rows != 0; rows--) {
        AUGPITN_ROLLED
        for (int32_t i = whole - pass; i >= 0; i -= pass) {
            augpitn_mul_some(layer, pass, augpitn_skip(at, i));
        }
        if (whole != length) {
            augpitn_mul_some(layer, length - whole, augpitn_skip(at, whole));
        }
        at = augpitn_next_row(&layer->row, at);
    }
}

#endif
