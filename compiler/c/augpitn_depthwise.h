/* A tile of DEPTHWISE_CONV_2D: a few channels of one pixel, each summed over the taps alone. */
#ifndef AUGPITN_DEPTHWISE_H
#define AUGPITN_DEPTHWISE_H

#include "augpitn_channels.h"

#if AUGPITN_HELIUM
/* Eight channels, with the sums of the even ones in one vector and of the odd ones in another. */
typedef int32x4_t augpitn_depthwise_sums[2];

AUGPITN_INLINE void augpitn_depthwise_tap(const augpitn_tile *tile, const uint8_t *values,
                                          const uint8_t **weights, augpitn_depthwise_sums sums)
{
    (void)tile;
    const int16x8_t x = vldrbq_s16((const int8_t *)values);
    int16x8_t w;
    __asm__ volatile("vldrb.s16 %q0, [%1], #8" : "=w"(w), "+l"(*weights)::"memory");
    sums[0] = vaddq_s32(sums[0], vmullbq_int_s16(x, w));
    sums[1] = vaddq_s32(sums[1], vmulltq_int_s16(x, w));
    __asm__ volatile("" : "+w"(sums[0]), "+w"(sums[1]));
}
#else
typedef int32_t augpitn_depthwise_sums[AUGPITN_TILE_CHANNELS];

AUGPITN_INLINE void augpitn_depthwise_tap(const augpitn_tile *tile, const uint8_t *values,
                                          const uint8_t **weights, augpitn_depthwise_sums sums)
{
#if AUGPITN_KERNELS == AUGPITN_KERNELS_DSP
    (void)tile;
    augpitn_depthwise_step((const augpitn_patch *)values, weights, sums);
#else
    AUGPITN_UNROLLED
    for (int c = 0; c < tile->channels; c++) {
        const augpitn_patch stored = ((const augpitn_patch *)values)[c];
        const int32_t x = AUGPITN_BITS == 16 ? (int16_t)stored : (int32_t)stored;
        int32_t weight = (*weights)[c];
        AUGPITN_PIN_UNSIGNED(weight);
        augpitn_accumulate(&sums[c], (uint32_t)(x * (int8_t)weight), c >= 1);
    }
    *weights += 4;
#endif
}
#endif

/* `values` are the tile's channels in the patch's first tap, and taps lie `apart` bytes apart. */
AUGPITN_INLINE void augpitn_depthwise_tile(const augpitn_tile *tile, const augpitn_range *range,
                                           const uint8_t *values, int32_t apart,
                                           const uint8_t **stream, augpitn_int *output)
{
#if AUGPITN_HELIUM
    augpitn_depthwise_sums registers = {vdupq_n_s32(0), vdupq_n_s32(0)};
#else
    augpitn_depthwise_sums registers = {0};
    augpitn_sums sums;
    augpitn_begin(tile, stream, sums);
    if (AUGPITN_BITS == 8) {
        AUGPITN_UNROLLED
        for (int c = 0; c < tile->channels; c++) {
            registers[c] = (int32_t)sums[0][c];
            sums[0][c] = 0;
        }
    }
#endif
    AUGPITN_ROLLED
    for (int32_t passes = tile->steps / tile->unroll; passes != 0; passes--) {
        AUGPITN_UNROLLED
        for (int i = 0; i < tile->unroll; i++, values += apart) {
            /* Keep the pointer near enough for the core's loads to reach from it. */
            if (i % (AUGPITN_LOAD_REACH / apart + 1) == 0) {
                AUGPITN_PIN(values);
            }
            augpitn_depthwise_tap(tile, values, stream, registers);
        }
    }
#if AUGPITN_HELIUM
    augpitn_finish_eight(tile, range, registers, stream, output);
#else
    AUGPITN_UNROLLED
    for (int c = 0; c < tile->channels; c++) {
        sums[0][c] = augpitn_plus(sums[0][c], registers[c]);
    }
    augpitn_finish(tile, range, sums, stream, output, 0);
#endif
}

#endif
