/* The inner product of a loadable network on a core without SMLAD.
 *
 * A block has one layout, which is that of augpitn_dot_dsp.h: a channel's four weights of a step
 * lie in the order 1, 0, 3, 2. With int8 activations, weights 1 and 3 are stored 128 too high, and
 * the bias expects values 0 and 2 to be 128 too low. */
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

AUGPITN_INLINE void augpitn_step(const augpitn_tile *tile, const uint8_t **patch,
                                 const uint8_t **weights, augpitn_registers registers)
{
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
            int32_t weight = (*weights)[c * AUGPITN_STEP + (i ^ 1)];
            AUGPITN_PIN_UNSIGNED(weight);
            weight = tile->offset && i % 2 != 0 ? weight : (int8_t)weight;
            AUGPITN_UNROLLED
            for (int p = 0; p < tile->pixels; p++) {
                augpitn_accumulate(&registers[p][c], (uint32_t)(x[p] * weight), true);
            }
        }
    }
    *patch += (size_t)tile->pixels * sizeof(augpitn_patch);
    *weights += tile->channels * AUGPITN_STEP;
}

#endif
