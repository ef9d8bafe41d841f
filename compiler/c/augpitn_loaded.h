/* Reading a loadable network's weights on a core without SMLAD.
 *
 * A block has one layout, which is that of augpitn_dot_dsp.h: a channel's four weights of a step
 * lie in the order 1, 0, 3, 2. With int8 activations, weights 1 and 3 are stored 128 too high, and
 * the bias expects values 0 and 2 to be 128 too low. A wide tile has plain int16 weights, in the
 * order 1, 3, 0, 2. */
#ifndef AUGPITN_LOADED_H
#define AUGPITN_LOADED_H

#include "augpitn_tile.h"

/* A step is long already, and the cores that come here have the least flash. */
#define AUGPITN_NEVER_UNROLLS

/* Whether the bias expects element `i` of a step to be 128 too low. */
AUGPITN_INLINE bool augpitn_is_lowered(const augpitn_tile *tile, int i)
{
    return tile->offset && i % 2 == 0;
}

/* A channel's weight for element `i` of a step, with its offset left in. */
AUGPITN_INLINE int32_t augpitn_weight(const augpitn_tile *tile, const uint8_t *weights, int i)
{
    /* The low byte of a wide weight is all of it. */
    int32_t byte = weights[tile->wide ? 2 * (i / 2 + (i % 2 == 0 ? 2 : 0)) : i ^ 1];
    AUGPITN_PIN_UNSIGNED(byte);
    return tile->offset && i % 2 != 0 ? byte : (int8_t)byte;
}

#endif
