/* The two ends of a tile: starting its sums from the biases, and requantizing them.
 *
 * A layer's constants are one stream, so that one pointer serves them all. Each tile has its
 * biases, its weights, its multipliers, and its shifts as bytes, each filled up to whole words.
 * Where all channels share one factor, the stream has none.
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

#if AUGPITN_HELIUM
/* Read four channels' biases and factors, and move past them. */
AUGPITN_INLINE augpitn_factors augpitn_next_factors(const augpitn_range *range,
                                                    const uint8_t **stream, int32x4_t *biases)
{
    const int32_t *words = (const int32_t *)*stream;
    *biases = vldrwq_s32(words);
    if (range->shared.multiplier != 0) {
        *stream += 4 * sizeof *words;
        return augpitn_broadcast(range->shared);
    }
    *stream += 9 * sizeof *words;
    return (augpitn_factors){vldrwq_s32(words + 4), vldrbq_s32((const int8_t *)(words + 8))};
}

/* Write up to eight channels of one pixel, from the sums of the even and of the odd ones. */
AUGPITN_INLINE void augpitn_finish_eight(const augpitn_tile *tile, const augpitn_range *range,
                                         int32x4_t *sums, const uint8_t **stream, int8_t *output)
{
    AUGPITN_UNROLLED
    for (int half = 0; half < 2; half++) {
        int32x4_t biases;
        const augpitn_factors factors = augpitn_next_factors(range, stream, &biases);
        sums[half] = augpitn_rescale_four(vaddq_s32(sums[half], biases), factors, range->shrinks,
                                          range->relu);
    }
    augpitn_store_eight(output, sums[0], sums[1], tile->channels, range);
}

/* Four of a pixel's sums as a vector. Lanes past the tile's last channel repeat its first. */
AUGPITN_INLINE int32x4_t augpitn_four_sums(const augpitn_tile *tile, const int32_t *sums, int first,
                                           int apart)
{
    int32_t four[4];
    AUGPITN_UNROLLED
    for (int i = 0; i < 4; i++) {
        four[i] = sums[first + i * apart < tile->channels ? first + i * apart : 0];
    }
    return (int32x4_t){four[0], four[1], four[2], four[3]};
}
#endif

/* Write a tile's outputs. Those of its pixels lie `apart` elements from each other. */
AUGPITN_INLINE void augpitn_finish(const augpitn_tile *tile, const augpitn_range *range,
                                   augpitn_sums sums, const uint8_t **stream, augpitn_int *output,
                                   int32_t apart)
{
#if AUGPITN_HELIUM
    if (tile->channels > 4) {
        int32x4_t halves[2] = {augpitn_four_sums(tile, sums[0], 0, 2),
                               augpitn_four_sums(tile, sums[0], 1, 2)};
        augpitn_finish_eight(tile, range, halves, stream, output);
        return;
    }
    int32x4_t biases;
    const augpitn_factors factors = augpitn_next_factors(range, stream, &biases);
    AUGPITN_UNROLLED
    for (int p = 0; p < tile->pixels; p++) {
        const int32x4_t four = vaddq_s32(augpitn_four_sums(tile, sums[p], 0, 1), biases);
        augpitn_activate_four(output + p * apart, four, factors, tile->channels, range);
    }
#else
    const bool shared = range->shared.multiplier != 0;
    AUGPITN_PIN(*stream);
    const augpitn_u32 *multipliers = (const augpitn_u32 *)*stream;
    const uint8_t *shifts = (const uint8_t *)(multipliers + tile->channels);
    AUGPITN_UNROLLED
    for (int c = 0; c < tile->channels; c++) {
        const bool positive = range->shrinks && AUGPITN_BITS == 8;
        augpitn_factor factor = range->shared;
        if (!shared) {
            factor = (augpitn_factor){multipliers[c], positive ? shifts[c] : (int8_t)shifts[c]};
        }
        AUGPITN_UNROLLED
        for (int p = 0; p < tile->pixels; p++) {
            output[p * apart + c] = AUGPITN_BITS == 8
                                        ? augpitn_activate((int32_t)sums[p][c], factor, range)
                                        : augpitn_activate_wide(sums[p][c], factor, range);
        }
    }
    if (!shared) {
        *stream = shifts + (tile->channels + 3) / 4 * 4;
    }
#endif
}

#endif
