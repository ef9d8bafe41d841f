/* MAX_POOL_2D */
#ifndef AUGPITN_MAX_POOL_H
#define AUGPITN_MAX_POOL_H

#include "augpitn_rescale.h"
#include "augpitn_window.h"

/* The SIMD path takes four int8 channels at a time. */
#define AUGPITN_POOL_LANES (AUGPITN_DSP && AUGPITN_BITS == 8 ? 4 : 1)

typedef struct {
    augpitn_window window;
    augpitn_range range;
} augpitn_max_pool_layer;

AUGPITN_INLINE int32_t augpitn_larger(int32_t largest, const augpitn_int *values, int lanes)
{
#if AUGPITN_DSP
    if (lanes == 4) {
        return (int32_t)augpitn_max_bytes((uint32_t)largest, augpitn_word(values));
    }
#endif
    (void)lanes;
    return *values > largest ? *values : largest;
}

/* Pool `lanes` neighbouring channels of output (y, x). */
AUGPITN_INLINE void augpitn_pool_lanes(const augpitn_max_pool_layer *layer,
                                       const augpitn_int *input, int32_t y, int32_t x, int lanes,
                                       augpitn_int *output)
{
    const augpitn_window *window = &layer->window;
    const augpitn_range *range = &layer->range;
    int32_t largest = lanes == 4 ? (int32_t)((uint8_t)range->low * 0x01010101u) : range->low;

    for (int32_t row = 0; row < window->rows.kernel; row++) {
        if (augpitn_padded(&window->rows) && !augpitn_inside(&window->rows, y, row)) {
            continue;
        }
        AUGPITN_UNROLLED
        for (int32_t column = 0; column < window->columns.kernel; column++) {
            if (augpitn_inside(&window->columns, x, column)) {
                largest = augpitn_larger(largest, input + augpitn_offset(window, y, x, row, column),
                                         lanes);
            }
        }
    }
    if (lanes == 4) {
        augpitn_copy(output, &largest, sizeof largest);
    } else {
        *output = (augpitn_int)(range->high < AUGPITN_INT_MAX && largest > range->high ? range->high
                                                                                       : largest);
    }
}

AUGPITN_INLINE void augpitn_max_pool(const augpitn_max_pool_layer *layer, const augpitn_int *input,
                                     augpitn_int *output)
{
    const augpitn_window *window = &layer->window;
    const int lanes = layer->range.high == AUGPITN_INT_MAX ? AUGPITN_POOL_LANES : 1;

    AUGPITN_ROLLED
    for (int32_t y = 0; y < window->rows.outputs; y++) {
        AUGPITN_ROLLED
        for (int32_t x = 0; x < window->columns.outputs; x++) {
            int32_t c = 0;
            AUGPITN_ROLLED
            for (; c + lanes <= window->depth; c += lanes, output += lanes) {
                augpitn_pool_lanes(layer, input + c, y, x, lanes, output);
            }
            AUGPITN_ROLLED
            for (; c < window->depth; c++, output++) {
                augpitn_pool_lanes(layer, input + c, y, x, 1, output);
            }
        }
    }
}

#endif
