/* The inner product with no tricks: the one to check the others against, and the start for a new
 * core. A tile has one pixel, a step takes one element, and weights lie channel after channel. */
#ifndef AUGPITN_DOT_PLAIN_H
#define AUGPITN_DOT_PLAIN_H

#include "augpitn_tile.h"

/* What one step reads for one pixel. */
typedef augpitn_int augpitn_patch;

/* Put one step's values into a pixel's lane of a patch, and move on to its next place. */
AUGPITN_INLINE void augpitn_widen(const augpitn_tile *tile, const augpitn_int *value,
                                  augpitn_patch **lane, int32_t *total)
{
    (void)tile, (void)total;
    *(*lane)++ = *value;
}

/* Add one step's products to the registers, and move past its values and weights. */
AUGPITN_INLINE void augpitn_step(const augpitn_tile *tile, const uint8_t **patch,
                                 const uint8_t **weights, augpitn_registers registers)
{
    const int32_t x = *(const augpitn_patch *)*patch;
    *patch += sizeof(augpitn_patch);
    for (int c = 0; c < tile->channels; c++) {
        const int32_t weight = (int8_t)(*weights)[c];
        registers[0][c] = augpitn_wrapping_add(registers[0][c], x * weight);
    }
    *weights += tile->channels;
}

#endif
