/* The inner product of a loadable network on a core without SMLAD. */
#ifndef AUGPITN_DOT_LOADED_H
#define AUGPITN_DOT_LOADED_H

#include "augpitn_loaded.h"

typedef struct AUGPITN_ALIASED {
    uint16_t values[AUGPITN_STEP];
} augpitn_patch;

AUGPITN_INLINE void augpitn_widen(const augpitn_tile *tile, const augpitn_int *values,
                                  augpitn_patch **lane, int32_t *total)
{
    AUGPITN_UNROLLED
    for (int i = 0; i < AUGPITN_STEP; i++) {
        const bool lowered = augpitn_is_lowered(tile, i);
        const int32_t value = values[i] - (lowered ? AUGPITN_WEIGHT_OFFSET : 0);
        (*lane)->values[i] = (uint16_t)value;
        *total += tile->offset && !lowered ? value : 0;
    }
    *lane += tile->pixels;
}

AUGPITN_INLINE void augpitn_step(const augpitn_tile *tile, const uint8_t **patch,
                                 const uint8_t **weights, augpitn_registers registers)
{
    const int channel_bytes = tile->wide ? 2 * AUGPITN_STEP : AUGPITN_STEP;
    AUGPITN_UNROLLED
    for (int i = 0; i < AUGPITN_STEP; i++) {
        int32_t x[AUGPITN_TILE_PIXELS];
        AUGPITN_UNROLLED
        for (int p = 0; p < tile->pixels; p++) {
            x[p] = ((const augpitn_patch *)*patch)[p].values[i];
            AUGPITN_PIN_UNSIGNED(x[p]);
            x[p] = (int16_t)x[p];
        }
        AUGPITN_UNROLLED
        for (int c = 0; c < tile->channels; c++) {
            const int32_t weight = augpitn_weight(tile, *weights + c * channel_bytes, i);
            AUGPITN_UNROLLED
            for (int p = 0; p < tile->pixels; p++) {
                augpitn_accumulate(&registers[p][c], (uint32_t)(x[p] * weight), true);
            }
        }
    }
    *patch += (size_t)tile->pixels * sizeof(augpitn_patch);
    *weights += tile->channels * channel_bytes;
}

#endif
