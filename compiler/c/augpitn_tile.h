/* The unit of work of a convolution: a few pixels by a few channels, summed in registers. */
#ifndef AUGPITN_TILE_H
#define AUGPITN_TILE_H

#include "augpitn_core.h"

#define AUGPITN_TILE_PIXELS 2
#define AUGPITN_TILE_CHANNELS 4

typedef struct {
    int32_t pixels, channels;
    int32_t elements; /* in a patch: all that a pixel reads, or one part of a long input */
    int32_t unroll;   /* steps of the inner product in one pass of its loop */
    int32_t stretch;  /* passes after which the registers must be emptied, or 0 for never */
    bool wide;        /* the weights are stored as int16, which trades flash for unpacking */
} augpitn_tile;

/* A tile's sums, as the core's inner product keeps them and as they really are. */
typedef int32_t augpitn_registers[AUGPITN_TILE_PIXELS][AUGPITN_TILE_CHANNELS];
typedef augpitn_sum augpitn_sums[AUGPITN_TILE_PIXELS][AUGPITN_TILE_CHANNELS];

/* A quad is a tile whose channels share their multiplies in the portable inner product. */
AUGPITN_INLINE bool augpitn_quad(const augpitn_tile *tile)
{
    return !AUGPITN_DSP && AUGPITN_BITS == 8 && tile->channels > 2;
}

#endif
