/* The inner product for cores with nothing but a 32-bit multiply: the Cortex-M0 and rv32imc.
 * A step takes one element, and int8 layers take their channels in quads. */
#ifndef AUGPITN_DOT_QUAD_H
#define AUGPITN_DOT_QUAD_H

#include "augpitn_quad.h"

#if !AUGPITN_M0
typedef augpitn_int augpitn_patch;
#elif AUGPITN_BITS == 8
typedef uint8_t augpitn_patch;
#else
typedef augpitn_u16 augpitn_patch;
#endif

/* Fewer than three channels gain nothing from sharing. Three get an idle fourth. */
AUGPITN_INLINE bool augpitn_in_quads(const augpitn_tile *tile)
{
    return (tile->offset || tile->wide) && tile->channels > 2;
}

AUGPITN_INLINE void augpitn_widen(const augpitn_tile *tile, const augpitn_int *value,
                                  augpitn_patch **lane, int32_t *total)
{
    const int32_t lifted = AUGPITN_LIFT ? (uint8_t)*value ^ AUGPITN_LIFT : *value;
    **lane = (augpitn_patch)lifted;
    *lane += tile->pixels;
    if (tile->offset) {
        *total += lifted;
        AUGPITN_PIN_UNSIGNED(*total);
    }
}

AUGPITN_INLINE void augpitn_step(const augpitn_tile *tile, const uint8_t **patch,
                                 const uint8_t **weights, augpitn_registers registers)
{
    uint32_t x[AUGPITN_TILE_PIXELS];
    AUGPITN_UNROLLED
    for (int p = 0; p < tile->pixels; p++, *patch += sizeof(augpitn_patch)) {
        x[p] = (uint32_t)*(const augpitn_patch *)*patch;
        AUGPITN_PIN(x[p]);
        x[p] = AUGPITN_M0 && AUGPITN_BITS == 16 ? (uint32_t)(int16_t)x[p] : x[p];
    }
    if (augpitn_in_quads(tile)) {
        AUGPITN_UNROLLED
        for (int c = 0; c < tile->channels; c += 4) {
            const augpitn_u32 *words = (const augpitn_u32 *)*weights;
            const uint32_t whole = words[0], upper = tile->wide ? words[1] : whole >> 16;
            const uint32_t third = tile->wide ? words[2] : augpitn_third_factor(whole);
            *weights += (tile->wide ? 3 : 1) * sizeof *words;
            AUGPITN_UNROLLED
            for (int p = 0; p < tile->pixels; p++) {
                augpitn_accumulate_quad(&registers[p][c], x[p], whole, upper, third);
            }
        }
        return;
    }
    AUGPITN_UNROLLED
    for (int c = 0; c < tile->channels; c++) {
        const uint8_t stored = *(*weights)++;
        const uint32_t weight = tile->offset ? stored : (uint32_t)(int8_t)stored;
        AUGPITN_UNROLLED
        for (int p = 0; p < tile->pixels; p++) {
            augpitn_accumulate(&registers[p][c], weight * x[p], c >= 2);
        }
    }
}

#endif
