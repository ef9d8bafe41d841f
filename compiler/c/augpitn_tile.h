/* The unit of work of a convolution: a few pixels by a few channels, summed in registers. */
#ifndef AUGPITN_TILE_H
#define AUGPITN_TILE_H

#include "augpitn_core.h"

typedef struct {
    int32_t pixels, channels;
    int32_t steps;  /* of the inner product: over a whole window, or one part of a long input */
    int32_t unroll; /* steps in one pass of its loop */
    int32_t drain;  /* passes after which the registers must be emptied, or 0 for never */
    bool wide;      /* the weights are stored unpacked, which trades flash for instructions */
    /* Weights are stored AUGPITN_WEIGHT_OFFSET too high. To cancel that, each pixel has a total
     * of the values that meet them. */
    bool offset;
    /* Bytes of scratch into which a Cortex-M0 repacks a loaded layer's constants, or 0. */
    int32_t repacked;
} augpitn_tile;

/* A tile's sums, as the core's inner product keeps them and as they really are. */
typedef int32_t augpitn_registers[AUGPITN_TILE_PIXELS][AUGPITN_TILE_CHANNELS];
typedef augpitn_sum augpitn_sums[AUGPITN_TILE_PIXELS][AUGPITN_TILE_CHANNELS];

/* Add to a register of a tile. Thumb-1 has eight low registers, which are too few. Clang shuns
 * the high ones, since little but adding works on them, and that is all that a sum needs. */
AUGPITN_INLINE void augpitn_accumulate(int32_t *sum, uint32_t term, bool high_register)
{
#if defined(__clang__) && defined(__thumb__) && !defined(__thumb2__)
    if (high_register) {
        __asm__ volatile("add %0, %1" : "+h"(*sum) : "l"(term));
        return;
    }
#endif
    (void)high_register;
    *sum = augpitn_wrapping_add(*sum, (int32_t)term);
    AUGPITN_PIN(*sum);
}

#endif
