/* ADD */
#ifndef AUGPITN_ADD_H
#define AUGPITN_ADD_H

#include "augpitn_operands.h"
#include "augpitn_rescale.h"
#if AUGPITN_HELIUM
#include "augpitn_helium.h"
#endif

typedef struct {
    int32_t zero;
    augpitn_factor factor; /* to the scale that both inputs share */
} augpitn_addend;

typedef struct {
    int32_t size, headroom;
    augpitn_row row;
    augpitn_addend first, second;
    augpitn_factor factor;
    augpitn_range range;
    /* Where the generator has found one rounding that equals the three for every pair of inputs:
     * (first * a + second * b + c) >> shift. Otherwise the shift is 0. */
    struct {
        int32_t a, b, c, shift;
    } line;
} augpitn_add_layer;

/* The input with the larger scale has a factor of exactly a half. */
AUGPITN_INLINE bool augpitn_is_halved(const augpitn_addend *addend)
{
    return !AUGPITN_LOADABLE && addend->factor.multiplier == 1u << 31 && addend->factor.shift == -1;
}

#if AUGPITN_HELIUM
AUGPITN_INLINE int32x4_t augpitn_to_shared_scale(int32x4_t values, const augpitn_addend *addend,
                                                 int headroom)
{
    values = vsubq_n_s32(values, addend->zero);
    if (augpitn_is_halved(addend)) {
        return vmulq_n_s32(values, 1 << (headroom - 1));
    }
    return augpitn_rescale_four(vmulq_n_s32(values, 1 << headroom),
                                augpitn_broadcast(addend->factor), addend->factor.shift >= 0,
                                false);
}

/* Up to four elements. */
AUGPITN_INLINE void augpitn_add_some(const augpitn_add_layer *layer, bool by_line, int count,
                                     augpitn_operands at)
{
    const int32x4_t x = vldrbq_s32(at.first), y = vldrbq_s32(at.second);
    if (by_line) {
        const int32x4_t sums = vmlaq_n_s32(vmulq_n_s32(x, layer->line.a), y, layer->line.b);
        augpitn_store_four(at.output, vaddq_n_s32(sums, layer->line.c) >> layer->line.shift, count,
                           &layer->range);
        return;
    }
    const int32x4_t sums = vaddq_s32(augpitn_to_shared_scale(x, &layer->first, layer->headroom),
                                     augpitn_to_shared_scale(y, &layer->second, layer->headroom));
    augpitn_activate_four(at.output, sums, augpitn_broadcast(layer->factor), count, &layer->range);
}
#else
AUGPITN_INLINE int32_t augpitn_to_shared_scale(int32_t value, const augpitn_addend *addend,
                                               int headroom)
{
    if (augpitn_is_halved(addend)) {
        return (value - addend->zero) * (1 << (headroom - 1));
    }
    return augpitn_rescale((value - addend->zero) * (1 << headroom), addend->factor);
}

AUGPITN_INLINE void augpitn_add_some(const augpitn_add_layer *layer, bool by_line, int count,
                                     augpitn_operands at)
{
    AUGPITN_UNROLLED
    for (int i = 0; i < count; i++) {
        if (by_line) {
            uint32_t sum =
                (uint32_t)at.first[i] * (uint32_t)layer->line.a + (uint32_t)layer->line.c;
            AUGPITN_PIN(sum);
            sum += (uint32_t)at.second[i] * (uint32_t)layer->line.b;
            at.output[i] =
                augpitn_halve((int32_t)sum >> (layer->line.shift - 1), false, &layer->range);
        } else {
            const int32_t x = augpitn_to_shared_scale(at.first[i], &layer->first, layer->headroom);
            const int32_t y =
                augpitn_to_shared_scale(at.second[i], &layer->second, layer->headroom);
            at.output[i] =
                augpitn_activate(augpitn_wrapping_add(x, y), layer->factor, &layer->range);
        }
    }
}
#endif

AUGPITN_INLINE void augpitn_add_all(const augpitn_add_layer *layer, bool by_line,
                                    augpitn_operands at)
{
    /* Without the DSP kernels, a loadable firmware has little flash to spare. */
    const bool unrolls = AUGPITN_DSP || !AUGPITN_LOADABLE || (AUGPITN_REPACKS && layer->size >= 64);
    const int pass = AUGPITN_HELIUM || (by_line && unrolls) ? 4 : 1;
    const int32_t length = augpitn_row_length(&layer->row, layer->size);
    const int32_t whole = length / pass * pass;

    AUGPITN_ROLLED
    for (int32_t rows = layer->size / length; rows != 0; rows--) {
        AUGPITN_ROLLED
        for (int32_t i = 0; i != whole; i += pass) {
            augpitn_add_some(layer, by_line, pass, augpitn_skip(at, i));
        }
        if (whole != length) {
            augpitn_add_some(layer, by_line, length - whole, augpitn_skip(at, whole));
        }
        at = augpitn_next_row(&layer->row, at);
    }
}

AUGPITN_INLINE void augpitn_add(const augpitn_add_layer *layer, const augpitn_int *first,
                                const augpitn_int *second, augpitn_int *output)
{
    const augpitn_operands operands = {first, second, output};
    if (layer->line.shift != 0) {
        augpitn_add_all(layer, true, operands);
    } else {
        augpitn_add_all(layer, false, operands);
    }
}

#endif
