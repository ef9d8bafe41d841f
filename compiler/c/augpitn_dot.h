/* The loops around a core's inner product: filling a patch, and running a tile along it. */
#ifndef AUGPITN_DOT_H
#define AUGPITN_DOT_H

#include "augpitn_core.h"
#if AUGPITN_DSP
#include "augpitn_dot_dsp.h"
#else
#include "augpitn_dot_portable.h"
#endif

/* Each core stores some int8 weights this much too high. A lane's total is the sum of the values
 * that meet them. */
#define AUGPITN_WEIGHT_OFFSET 128u

AUGPITN_INLINE int32_t augpitn_steps(int32_t elements)
{
    return (elements + AUGPITN_STEP - 1) / AUGPITN_STEP;
}

AUGPITN_INLINE void augpitn_widen_steps(const augpitn_tile *tile, const augpitn_int **values,
                                        int count, augpitn_patch **lane, int32_t *total)
{
    AUGPITN_PIN(*values);
    AUGPITN_PIN(*lane);
    AUGPITN_UNROLLED
    for (int i = 0; i < count; i++) {
        augpitn_widen(tile, *values, lane, total);
        *values += AUGPITN_STEP;
    }
}

/* A last step that is not full reads past the values, and meets weights of zero. */
AUGPITN_INLINE void augpitn_widen_run(const augpitn_tile *tile, const augpitn_int *values,
                                      int32_t count, augpitn_patch **lane, int32_t *total)
{
    const int32_t steps = augpitn_steps(count), unroll = 8;
    AUGPITN_ROLLED
    for (int32_t passes = steps / unroll; passes != 0; passes--) {
        augpitn_widen_steps(tile, &values, unroll, lane, total);
    }
    if (steps % unroll != 0) {
        augpitn_widen_steps(tile, &values, steps % unroll, lane, total);
    }
}

AUGPITN_INLINE void augpitn_pass(const augpitn_tile *tile, int32_t steps, const uint8_t **patch,
                                 const uint8_t **weights, augpitn_registers registers)
{
    AUGPITN_UNROLLED
    for (int i = 0; i < steps; i++) {
        /* The short loads of a Cortex-M0 reach only 32 bytes, or 32 words, past their pointer. */
        if (i * (augpitn_quad(tile) ? 1 : tile->channels) % 32 == 0) {
            AUGPITN_PIN(*patch);
            AUGPITN_PIN(*weights);
        }
        augpitn_step(tile, patch, weights, registers);
    }
}

/* The offsets in an int8 sum may wrap it for a while. */
AUGPITN_INLINE augpitn_sum augpitn_plus(augpitn_sum a, augpitn_sum b)
{
    return AUGPITN_BITS == 8 ? (int32_t)((uint32_t)a + (uint32_t)b) : a + b;
}

/* Empty the registers into the sums. */
AUGPITN_INLINE void augpitn_drain(const augpitn_tile *tile, augpitn_registers registers,
                                  augpitn_sums sums)
{
    augpitn_separate(tile, registers);
    AUGPITN_UNROLLED
    for (int c = 0; c < tile->channels; c++) {
        AUGPITN_UNROLLED
        for (int p = 0; p < tile->pixels; p++) {
            sums[p][c] = augpitn_plus(sums[p][c], registers[p][c]);
            registers[p][c] = 0;
        }
    }
}

/* Add a tile's inner products to its sums, and step past its weights. */
AUGPITN_INLINE void augpitn_dot(const augpitn_tile *tile, const void *patch, const int32_t *totals,
                                const uint8_t **weights, augpitn_sums sums)
{
    const int32_t steps = augpitn_steps(tile->elements);
    const uint8_t *cursor = patch;
    augpitn_registers registers;

    AUGPITN_UNROLLED
    for (int c = 0; c < tile->channels; c++) {
        AUGPITN_UNROLLED
        for (int p = 0; p < tile->pixels; p++) {
            const augpitn_sum start = augpitn_plus(
                sums[p][c], (int32_t)(0 - (uint32_t)totals[p] * AUGPITN_WEIGHT_OFFSET));
            const bool fits = AUGPITN_BITS == 8 && !augpitn_quad(tile);
            registers[p][c] = fits ? (int32_t)start : 0;
            sums[p][c] = fits ? 0 : start;
        }
    }
    AUGPITN_ROLLED
    for (int32_t passes = steps / tile->unroll; passes != 0; passes--) {
        augpitn_pass(tile, tile->unroll, &cursor, weights, registers);
        /* The last stretch is one pass short, which leaves room for the steps left over. */
        if (tile->stretch != 0 && passes % tile->stretch == 0) {
            augpitn_drain(tile, registers, sums);
        }
    }
    augpitn_pass(tile, steps % tile->unroll, &cursor, weights, registers);
    augpitn_drain(tile, registers, sums);
}

#endif
