/* MAX_POOL_2D, AVERAGE_POOL_2D, and MEAN as a window over the axes that it reduces. */
#ifndef AUGPITN_POOL_H
#define AUGPITN_POOL_H

#include "augpitn_rescale.h"
#include "augpitn_window.h"
#if AUGPITN_HELIUM
#include "augpitn_helium.h"
#endif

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

/* What the channels that are pooled together have come to. Maxima may be packed as bytes. */
typedef union {
    int32_t lanes[AUGPITN_POOL_LANES];
#if AUGPITN_HELIUM
    int32x4_t sums;
    int8x16_t maxima;
#endif
} augpitn_pooled;

/* Whether the maxima of several int8 channels share a register. */
AUGPITN_INLINE bool augpitn_pool_packs(const augpitn_pool_layer *layer, int lanes)
{
    return AUGPITN_DSP && AUGPITN_BITS == 8 && layer->kind == AUGPITN_POOL_MAX &&
           layer->range.high == AUGPITN_INT_MAX && lanes > 1;
}

AUGPITN_INLINE void augpitn_pool_tap(const augpitn_pool_layer *layer, const augpitn_int *values,
                                     int lanes, augpitn_pooled *pooled)
{
#if AUGPITN_HELIUM
    if (lanes > AUGPITN_POOL_LANES) {
        pooled->maxima = vmaxq_s8(pooled->maxima, vldrbq_s8(values));
        return;
    }
    if (lanes == AUGPITN_POOL_LANES && layer->kind != AUGPITN_POOL_MAX) {
        pooled->sums = vaddq_s32(pooled->sums, vldrbq_s32(values));
        return;
    }
#endif
#if AUGPITN_DSP
    if (augpitn_pool_packs(layer, lanes)) {
        pooled->lanes[0] =
            (int32_t)augpitn_max_bytes((uint32_t)pooled->lanes[0], augpitn_word(values));
        return;
    }
#endif
    AUGPITN_UNROLLED
    for (int c = 0; c < lanes; c++) {
        if (layer->kind != AUGPITN_POOL_MAX) {
            pooled->lanes[c] += values[c];
        } else if (values[c] > pooled->lanes[c]) {
            pooled->lanes[c] = values[c];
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
    const bool packed = augpitn_pool_packs(layer, lanes);
    const int32_t start = layer->kind != AUGPITN_POOL_MAX ? layer->start
                          : packed ? (int32_t)((uint8_t)layer->range.low * 0x01010101u)
                                   : layer->range.low;
    augpitn_pooled pooled = {{start, start, start, start}};
    int32_t taps = 0;

    for (int32_t row = 0; row < rows->kernel; row++) {
        if (!augpitn_within(rows, augpitn_position(rows, y, row))) {
            continue;
        }
        if (columns->kernel <= AUGPITN_MOST_COLUMNS_UNROLLED) {
            AUGPITN_UNROLLED
            for (int32_t tap = 0; tap < columns->kernel; tap++) {
                if (augpitn_inside(columns, x, tap)) {
                    augpitn_pool_tap(layer, input + augpitn_offset(window, y, x, row, tap), lanes,
                                     &pooled);
                    taps++;
                }
            }
            continue;
        }
        AUGPITN_ROLLED
        for (int32_t tap = 0; tap < columns->kernel; tap++) {
            if (augpitn_within(columns, augpitn_position(columns, x, tap))) {
                augpitn_pool_tap(layer, input + augpitn_offset(window, y, x, row, tap), lanes,
                                 &pooled);
                taps++;
            }
        }
    }
#if AUGPITN_HELIUM
    if (lanes > AUGPITN_POOL_LANES) {
        vstrbq_p_s8(output, pooled.maxima, vctp8q((uint32_t)lanes));
        return;
    }
#endif
    if (packed) {
        augpitn_copy(output, pooled.lanes, sizeof *pooled.lanes);
        return;
    }
    if (!augpitn_padded(rows) && !augpitn_padded(columns)) {
        taps = rows->kernel * columns->kernel; /* A constant needs no division. */
    }
#if AUGPITN_HELIUM
    /* With so few taps, multiplying by a reciprocal that is rounded up divides exactly. */
    const int32_t area = rows->kernel * columns->kernel;
    if (lanes == 4 && layer->kind == AUGPITN_POOL_AVERAGE && taps == area && area > 1 &&
        area <= 4096) {
        const uint32x4_t sizes =
            vreinterpretq_u32_s32(vaddq_n_s32(vabsq_s32(pooled.sums), area / 2));
        const int32x4_t means =
            vreinterpretq_s32_u32(vmulhq_u32(sizes, vdupq_n_u32(UINT32_MAX / (uint32_t)area + 1)));
        augpitn_store_four(output, vnegq_m_s32(means, means, vcmpltq_n_s32(pooled.sums, 0)), 4,
                           &layer->range);
        return;
    }
#endif
    AUGPITN_UNROLLED
    for (int c = 0; c < lanes; c++) {
        output[c] = augpitn_pool_output(layer, pooled.lanes[c], taps);
    }
}

AUGPITN_INLINE void augpitn_pool(const augpitn_pool_layer *layer, const augpitn_int *input,
                                 augpitn_int *output)
{
    const augpitn_window *window = &layer->window;
    const bool packs = augpitn_pool_packs(layer, AUGPITN_POOL_LANES);
    int lanes = layer->kind == AUGPITN_POOL_MAX && !packs ? 1 : AUGPITN_POOL_LANES;
    if (AUGPITN_HELIUM && packs && window->depth > AUGPITN_POOL_LANES) {
        lanes = window->depth <= 16 ? window->depth : window->depth % 16 == 0 ? 16 : 8;
    }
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
