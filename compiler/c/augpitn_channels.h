/* The two ends of a tile: starting its sums from the biases, and requantizing them.
 *
 * A layer's constants are one stream, so that one pointer serves them all. Each tile has its
 * biases, its weights, its multipliers, and its shifts as bytes, each filled up to whole words.
 * Helium adds the biases last, so there they lie with the factors, four channels at a time. */
#ifndef AUGPITN_CHANNELS_H
#define AUGPITN_CHANNELS_H

#include "augpitn_dot.h"
#include "augpitn_rescale.h"

AUGPITN_INLINE augpitn_sum augpitn_next_bias(const uint8_t **stream)
{
    if (AUGPITN_HELIUM) {
        return 0;
    }
    const augpitn_u32 *words = (const augpitn_u32 *)*stream;
    *stream += sizeof(augpitn_sum);
    return AUGPITN_BITS == 8 ? (int32_t)words[0]
                             : (augpitn_sum)(words[0] | (uint64_t)words[1] << 32);
}

AUGPITN_INLINE void augpitn_begin(const augpitn_tile *tile, const uint8_t **stream,
                                  augpitn_sums sums)
{
    AUGPITN_UNROLLED
    for (int c = 0; c < tile->channels; c++) {
        const augpitn_sum bias = augpitn_next_bias(stream);
        AUGPITN_UNROLLED
        for (int p = 0; p < tile->pixels; p++) {
            sums[p][c] = bias;
        }
    }
}

/* Where a step's weights are less than a word, move past the bytes that fill the last one. */
AUGPITN_INLINE void augpitn_align(const augpitn_tile *tile, const uint8_t **stream)
{
    if (!augpitn_shares_registers(tile)) {
        *stream += -(tile->steps * tile->channels * AUGPITN_STEP) & 3;
    }
}

/* Write a tile's outputs. Those of its pixels lie `apart` elements from each other. */
AUGPITN_INLINE void augpitn_finish(const augpitn_tile *tile, const augpitn_range *range,
                                   augpitn_sums sums, const uint8_t **stream, augpitn_int *output,
                                   int32_t apart)
{
#if AUGPITN_HELIUM
    AUGPITN_UNROLLED
    for (int c = 0; c < tile->channels; c += 4) {
        const int count = tile->channels - c;
        int32x4_t biases;
        const augpitn_factors factors = augpitn_next_factors(stream, &biases);
        AUGPITN_UNROLLED
        for (int p = 0; p < tile->pixels; p++) {
            const int32_t *own = &sums[p][c];
            const int32x4_t four = {own[0], own[count > 1], own[count > 2 ? 2 : 0],
                                    own[count > 3 ? 3 : 0]};
            augpitn_activate_four(output + p * apart + c, vaddq_s32(four, biases), factors, count,
                                  range);
        }
    }
#else
    AUGPITN_PIN(*stream);
    const augpitn_u32 *multipliers = (const augpitn_u32 *)*stream;
    const uint8_t *shifts = (const uint8_t *)(multipliers + tile->channels);
    AUGPITN_UNROLLED
    for (int c = 0; c < tile->channels; c++) {
        const bool positive = range->shrinks && AUGPITN_BITS == 8;
        const augpitn_factor factor = {multipliers[c], positive ? shifts[c] : (int8_t)shifts[c]};
        AUGPITN_UNROLLED
        for (int p = 0; p < tile->pixels; p++) {
            output[p * apart + c] = AUGPITN_BITS == 8
                                        ? augpitn_activate((int32_t)sums[p][c], factor, range)
                                        : augpitn_activate_wide(sums[p][c], factor, range);
        }
    }
    *stream = shifts + (tile->channels + 3) / 4 * 4;
#endif
}

#endif
