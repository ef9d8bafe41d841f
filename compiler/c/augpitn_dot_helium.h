/* The inner product for Helium. A step takes 16 elements, as they lie, and one VMLADAVA adds their
 * products with a channel's weights to a general register. */
#ifndef AUGPITN_DOT_HELIUM_H
#define AUGPITN_DOT_HELIUM_H

#include "augpitn_helium.h"
#include "augpitn_tile.h"

typedef struct {
    int8_t values[AUGPITN_STEP];
} augpitn_patch;

AUGPITN_INLINE void augpitn_widen(const augpitn_tile *tile, const augpitn_int *values,
                                  augpitn_patch **lane, int32_t *total)
{
    (void)total;
    vstrbq_s8((*lane)->values, vldrbq_s8(values));
    *lane += tile->pixels;
}

/* Load 16 bytes and move past them. As C, the loads would be hoisted and spilled. */
AUGPITN_INLINE int8x16_t augpitn_next_vector(const uint8_t **from)
{
    int8x16_t vector;
#ifdef __clang__
    /* An odd register, since the sums need all the even ones. */
    __asm__ volatile("vldrb.u8 %q0, [%1], #16" : "=w"(vector), "+To"(*from)::"memory");
#else
    __asm__ volatile("vldrb.u8 %q0, [%1], #16" : "=w"(vector), "+r"(*from)::"memory");
#endif
    return vector;
}

AUGPITN_INLINE void augpitn_step(const augpitn_tile *tile, const uint8_t **patch,
                                 const uint8_t **weights, augpitn_registers registers)
{
    int8x16_t x[AUGPITN_TILE_PIXELS];
    AUGPITN_UNROLLED
    for (int p = 0; p < tile->pixels; p++) {
        x[p] = augpitn_next_vector(patch);
    }
    AUGPITN_UNROLLED
    for (int c = 0; c < tile->channels; c++) {
        const int8x16_t w = augpitn_next_vector(weights);
        AUGPITN_UNROLLED
        for (int p = 0; p < tile->pixels; p++) {
            registers[p][c] = vmladavaq_s8(registers[p][c], x[p], w);
            __asm__ volatile("" : "+Te"(registers[p][c])); /* It must be an even register. */
        }
    }
}

#endif
