/* MAX_POOL_2D, AVERAGE_POOL_2D, and MEAN as a window over the axes that it reduces. */
#ifndef AUGPITN_POOL_H
#define AUGPITN_POOL_H

#include "augpitn_rescale.h"
#include "augpitn_window.h"

#define AUGPITN_POOL_LANES 4
#define AUGPITN_MOST_COLUMNS_UNROLLED 5

typedef enum { AUGPITN_POOL_MAX, AUGPITN_POOL_AVERAGE, AUGPITN_POOL_MEAN } augpitn_pool_kind;

typedef struct {
    augpitn_pool_kind kind;
    augpitn_window window;
    augpitn_range range;
    /* Only for MEAN: where its sum starts, and TFLite's multiplier and right shift. */
    int32_t start, multiplier, shift;
} augpitn_pool_layer;

/* With the DSP extension, the maxima of four int8 channels share a register. */
AUGPITN_INLINE bool augpitn_pool_packs(const augpitn_pool_layer *layer)
{
    return AUGPITN_DSP && AUGPITN_BITS == 8 && layer->kind == AUGPITN_POOL_MAX &&
           layer->range.high == AUGPITN_INT_MAX;
}

AUGPITN_INLINE void augpitn_pool_tap(const augpitn_pool_layer *layer, const augpitn_int *values,
                                     int lanes, int32_t *pooled)
{
#if AUGPITN_DSP
    if (augpitn_pool_packs(layer) && lanes == 4) {
        pooled[0] = (int32_t)augpitn_max_bytes((uint32_t)pooled[0], augpitn_word(values));
        return;
    }
#endif
    AUGPITN_UNROLLED
    for (int c = 0; c < lanes; c++) {
        if (layer->kind != AUGPITN_POOL_MAX) {
            pooled[c] += values[c];
        } else if (values[c] > pooled[c]) {
            pooled[c] = values[c];
        }
    }
}

/* A multiplier of MEAN may lack the top bit that augpitn_rescale relies on. */
AUGPITN_INLINE int32_t augpitn_mean(const augpitn_pool_layer *layer, int32_t sum)
{
    const int32_t left = layer->shift < 0 ? -layer->shift : 0, right = layer->shift + left;
    const int64_t product = (int64_t)(int32_t)((uint32_t)sum << left) * layer->multiplier;
    const int32_t high = (int32_t)((product + (1 << 30)) >> 31);
    return right == 0 ? high : (((high + (high >> 31)) >> (right - 1)) + 1) >> 1;
}

AUGPITN_INLINE augpitn_int augpitn_pool_output(const augpitn_pool_layer *layer, int32_t pooled,
                                               int32_t taps)
{
    const augpitn_range *range = &layer->range;
    if (layer->kind == AUGPITN_POOL_MAX) {
        const bool clamps = range->high < AUGPITN_INT_MAX && pooled > range->high;
        return (augpitn_int)(clamps ? range->high : pooled);
    }
    const int32_t value = layer->kind == AUGPITN_POOL_MEAN
                              ? augpitn_mean(layer, pooled) + range->zero
                              : (pooled + (pooled > 0 ? taps / 2 : -(taps / 2))) / taps;
    return augpitn_clamp(value, range->low, range->high);
}

/* Pool `lanes` neighbouring channels of output (y, x). */
AUGPITN_INLINE void augpitn_pool_lanes(const augpitn_pool_layer *layer, const augpitn_int *input,
                                       int32_t y, int32_t x, int lanes, augpitn_int *output)
{
    const augpitn_window *window = &layer->window;
    const augpitn_axis *rows = &window->rows, *columns = &window->columns;
    const bool packed = augpitn_pool_packs(layer) && lanes == 4;
    const int32_t start = layer->kind != AUGPITN_POOL_MAX ? layer->start
                          : packed ? (int32_t)((uint8_t)layer->range.low * 0x01010101u)
                                   : layer->range.low;
    int32_t pooled[AUGPITN_POOL_LANES] = {start, start, start, start}, taps = 0;

    for (int32_t row = 0; row < rows->kernel; row++) {
        if (!augpitn_within(rows, augpitn_position(rows, y, row))) {
            continue;
        }
        if (columns->kernel <= AUGPITN_MOST_COLUMNS_UNROLLED) {
            AUGPITN_UNROLLED
            for (int32_t tap = 0; tap < columns->kernel; tap++) {
                if (augpitn_inside(columns, x, tap)) {
                    augpitn_pool_tap(layer, input + augpitn_offset(window, y, x, row, tap), lanes,
                                     pooled);
                    taps++;
                }
            }
            continue;
        }
        AUGPITN_ROLLED
        for (int32_t tap = 0; tap < columns->kernel; tap++) {
            if (augpitn_within(columns, augpitn_position(columns, x, tap))) {
                augpitn_pool_tap(layer, input + augpitn_offset(window, y, x, row, tap), lanes,
                                 pooled);
                taps++;
            }
        }
    }
    if (packed) {
        augpitn_copy(output, pooled, sizeof *pooled);
        return;
    }
    if (!augpitn_padded(rows) && !augpitn_padded(columns)) {
        taps = rows->kernel * columns->kernel; /* A constant needs no division. */
    }
    AUGPITN_UNROLLED
    for (int c = 0; c < lanes; c++) {
        output[c] = augpitn_pool_output(layer, pooled[c], taps);
    }
}

AUGPITN_INLINE void augpitn_pool(const augpitn_pool_layer *layer, const augpitn_int *input,
                                 augpitn_int *output)
{
    const augpitn_window *window = &layer->window;
    const bool one_by_one = layer->kind == AUGPITN_POOL_MAX && !augpitn_pool_packs(layer);
    const int lanes = one_by_one ? 1 : AUGPITN_POOL_LANES;
    const int32_t whole = window->depth / lanes * lanes;

    AUGPITN_ROLLED
    for (int32_t y = 0; y < window->rows.outputs; y++) {
        AUGPITN_ROLLED
        for (int32_t x = 0; x < window->columns.outputs; x++) {
            int32_t c = 0;
            AUGPITN_ROLLED
            for (; c < whole; c += lanes, output += lanes) {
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
