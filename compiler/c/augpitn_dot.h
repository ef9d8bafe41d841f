/* The loop around a core's inner product, which runs a tile along a patch. */
#ifndef AUGPITN_DOT_H
#define AUGPITN_DOT_H

#include "augpitn_core.h"
#if AUGPITN_HELIUM
#include "augpitn_dot_helium.h"
#elif AUGPITN_KERNELS == AUGPITN_KERNELS_DSP
#include "augpitn_dot_dsp.h"
#elif AUGPITN_REPACKS
#include "augpitn_dot_loaded_m0.h"
#elif AUGPITN_LOADABLE
#include "augpitn_dot_loaded.h"
#elif AUGPITN_KERNELS == AUGPITN_KERNELS_PLAIN
#include "augpitn_dot_plain.h"
#else
#include "augpitn_dot_quad.h"
#endif

/* Whether several channels share each register until they are separated. */
AUGPITN_INLINE bool augpitn_shares_registers(const augpitn_tile *tile)
{
#ifdef AUGPITN_QUADS
    return augpitn_in_quads(tile);
#else
    return (void)tile, false;
#endif
}

/* The sum of a patch's values, from the total that its gathering left. */
AUGPITN_INLINE uint32_t augpitn_total(const augpitn_tile *tile, int32_t total)
{
#if AUGPITN_REPACKS
    return augpitn_in_quads(tile) ? augpitn_both_halves((uint32_t)total) : (uint32_t)total;
#else
    return (void)tile, (uint32_t)total;
#endif
}

AUGPITN_INLINE void augpitn_pass(const augpitn_tile *tile, int32_t steps, const uint8_t **patch,
                                 const uint8_t **weights, augpitn_registers registers)
{
    AUGPITN_UNROLLED
    for (int i = 0; i < steps; i++) {
        /* The short loads of a Cortex-M0 reach only 32 bytes, or 32 words, past their pointer. */
        if (i * (augpitn_shares_registers(tile) ? 1 : tile->channels) % 32 == 0) {
            AUGPITN_PIN(*patch);
            AUGPITN_PIN(*weights);
        }
        augpitn_step(tile, patch, weights, registers);
    }
}

/* One pass, or `several` as far as the `end` of the patch. */
AUGPITN_INLINE void augpitn_passes(const augpitn_tile *tile, int32_t steps, bool several,
                                   const uint8_t **patch, const uint8_t *end,
                                   const uint8_t **weights, augpitn_registers registers)
{
#ifdef AUGPITN_M0_LOOPS
    if (tile->offset && tile->pixels == 1 && tile->channels == 4) {
        if (augpitn_in_quads(tile)) {
            augpitn_quad_loop(*patch, end, weights, registers[0]);
        } else {
            augpitn_dense_loop(*patch, end, weights, registers[0]);
        }
        *patch = end;
        return;
    }
#endif
    AUGPITN_ROLLED
    do {
        augpitn_pass(tile, steps, patch, weights, registers);
    } while (several && *patch != end);
}

AUGPITN_INLINE augpitn_sum augpitn_plus(augpitn_sum a, augpitn_sum b)
{
    return AUGPITN_BITS == 8 ? augpitn_wrapping_add((int32_t)a, (int32_t)b)
                             : (augpitn_sum)((uint64_t)a + (uint64_t)b);
}

/* Empty the registers into the sums. */
AUGPITN_INLINE void augpitn_drain(const augpitn_tile *tile, augpitn_registers registers,
                                  augpitn_sums sums)
{
    AUGPITN_UNROLLED
    for (int p = 0; p < tile->pixels; p++) {
        AUGPITN_UNROLLED
        for (int c = 0; c < tile->channels; c++) {
#ifdef AUGPITN_QUADS
            if (augpitn_in_quads(tile) && c % 4 == 0) {
                augpitn_separate(&registers[p][c]);
            }
#endif
            sums[p][c] = augpitn_plus(sums[p][c], registers[p][c]);
        }
        AUGPITN_UNROLLED
        for (int c = 0; c < AUGPITN_TILE_CHANNELS; c++) {
            registers[p][c] = 0;
        }
    }
}

/* Add a tile's inner products to its sums, and move past its weights. */
AUGPITN_INLINE void augpitn_dot(const augpitn_tile *tile, const void *patch, const int32_t *totals,
                                const uint8_t **weights, augpitn_sums sums)
{
#ifdef AUGPITN_NEVER_UNROLLS
    const int32_t unroll = 1;
#else
    const int32_t unroll = tile->unroll;
#endif
    const bool starts_in_registers = AUGPITN_BITS == 8 && !augpitn_shares_registers(tile);
    const uint8_t *cursor = patch;
    augpitn_registers registers;

    AUGPITN_UNROLLED
    for (int p = 0; p < tile->pixels; p++) {
        const uint32_t excess =
            tile->offset ? augpitn_total(tile, totals[p]) * AUGPITN_WEIGHT_OFFSET : 0;
        AUGPITN_UNROLLED
        for (int c = 0; c < AUGPITN_TILE_CHANNELS; c++) {
            registers[p][c] = 0;
            if (c < tile->channels) {
                const augpitn_sum start = augpitn_plus(sums[p][c], (int32_t)(0 - excess));
                registers[p][c] = starts_in_registers ? (int32_t)start : 0;
                sums[p][c] = starts_in_registers ? 0 : start;
            }
        }
    }
    const int32_t passes = tile->steps / unroll, most = tile->drain != 0 ? tile->drain : passes;
    const size_t pass_bytes = (size_t)(unroll * tile->pixels) * sizeof(augpitn_patch);
    AUGPITN_ROLLED
    for (int32_t left = passes; left > 0; left -= most) {
        const uint8_t *const end = cursor + (size_t)(left < most ? left : most) * pass_bytes;
        augpitn_passes(tile, unroll, most > 1, &cursor, end, weights, registers);
        /* After a last round that is short, there is still room for the steps left over. */
        if (tile->drain != 0 && (left >= most || passes % most == 0)) {
            augpitn_drain(tile, registers, sums);
        }
    }
    augpitn_pass(tile, tile->steps % unroll, &cursor, weights, registers);
    augpitn_drain(tile, registers, sums);
}

#endif
