/* The inner product of a loadable network on a core without SMLAD.
 *
 * A block has one layout, which is that of augpitn_dot_dsp.h: a channel's four weights of a step
 * lie in the order 1, 0, 3, 2. With int8 activations, weights 1 and 3 are stored 128 too high, and
 * the bias expects values 0 and 2 to be 128 too low. A wide tile has plain int16 weights, in the
 * order 1, 3, 0, 2. */
#ifndef AUGPITN_DOT_LOADED_H
#define AUGPITN_DOT_LOADED_H

#include "augpitn_tile.h"

/* A step is long already, and the cores that come here have the least flash. */
#define AUGPITN_NEVER_UNROLLS

typedef struct AUGPITN_ALIASED {
    uint16_t values[AUGPITN_STEP];
} augpitn_patch;

AUGPITN_INLINE void augpitn_widen(const augpitn_tile *tile, const augpitn_int *values,
                                  augpitn_patch **lane, int32_t *total)
{
    AUGPITN_UNROLLED
    for (int i = 0; i < AUGPITN_STEP; i++) {
        const bool lowered = tile->offset && i % 2 == 0;
        const int32_t value = values[i] - (lowered ? AUGPITN_WEIGHT_OFFSET : 0);
        (*lane)->values[i] = (uint16_t)value;
        *total += tile->offset && !lowered ? value : 0;
    }
    *lane += tile->pixels;
}

/* A channel's weight for element `i` of a step, with its offset left in. */
AUGPITN_INLINE int32_t augpitn_weight(const augpitn_tile *tile, const uint8_t *weights, int i)
{
    /* The low byte of a wide weight is all of it. */
    int32_t byte = weights[tile->wide ? 2 * (i / 2 + (i % 2 == 0 ? 2 : 0)) : i ^ 1];
    AUGPITN_PIN_UNSIGNED(byte);
    return tile->offset && i % 2 != 0 ? byte : (int8_t)byte;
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
