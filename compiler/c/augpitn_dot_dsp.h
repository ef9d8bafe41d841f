/* The inner product for cores with SMLAD. A step takes four elements: two words of each pixel's
 * patch, each against two halfwords of weights.
 *
 * Plainly, the words are the odd and the even elements, which is how SXTB16 splits four bytes.
 * With int8 on both sides, one SXTB16 for each word of weights is enough. Their halfwords are
 * multiplied as they lie, and the second word of the patch takes the excess back out:
 *
 *     x1 (256 w0 + w1 + 128) + (x0 - 256 x1 - 128) w0  =  x0 w0 + x1 w1 + 128 x1 - 128 w0
 *
 * The patch's total cancels 128 x1, and the bias 128 w0. A wide tile needs none of that: its
 * weights are stored as the halfwords that SMLAD takes. */
#ifndef AUGPITN_DOT_DSP_H
#define AUGPITN_DOT_DSP_H

#include "augpitn_dsp.h"
#include "augpitn_tile.h"

typedef struct AUGPITN_ALIASED {
    uint32_t odd, even;
} augpitn_patch;

AUGPITN_INLINE void augpitn_widen(const augpitn_tile *tile, const augpitn_int *values,
                                  augpitn_patch **lane, int32_t *total)
{
    const uint32_t word = augpitn_word(values);
    uint32_t odd, even;
    if (AUGPITN_BITS == 16) {
        const uint32_t next = augpitn_word(values + 2);
        odd = word >> 16 | (next & 0xffff0000);
        even = (word & 0xffff) | next << 16;
    } else if (tile->offset) {
        odd = augpitn_sxtb16(word, true);
        even = word ^ 0xff80ff80;
        *total = augpitn_smlad(odd, 0x00010001, *total);
    } else {
        odd = augpitn_sxtb16(word, true);
        even = augpitn_sxtb16(word, false);
    }
    *lane = augpitn_store(*lane, odd, even, tile->pixels == 2);
}

AUGPITN_INLINE void augpitn_step(const augpitn_tile *tile, const uint8_t **patch,
                                 const uint8_t **weights, augpitn_registers registers)
{
    uint32_t x[2 * AUGPITN_TILE_PIXELS], words[2] = {0, 0};

    augpitn_ldm(patch, x, 2 * tile->pixels);
    AUGPITN_UNROLLED
    for (int c = 0; c < tile->channels; c++) {
        if (tile->wide || c % 2 == 0) {
            augpitn_ldm(weights, words, tile->wide || c + 1 < tile->channels ? 2 : 1);
        }
        AUGPITN_UNROLLED
        for (int half = 0; half < 2; half++) {
            uint32_t w = words[tile->wide ? half : c % 2];
            if (!tile->wide && (half == 1 || !tile->offset)) {
                w = augpitn_sxtb16(w, half == 1);
            }
            AUGPITN_UNROLLED
            for (int p = 0; p < tile->pixels; p++) {
                registers[p][c] = augpitn_smlad(x[2 * p + half], w, registers[p][c]);
            }
        }
    }
}

/* One tap of a depthwise tile, whose four channels are one step. Its weights are wide. */
AUGPITN_INLINE void augpitn_depthwise_step(const augpitn_patch *values, const uint8_t **weights,
                                           int32_t *registers)
{
    const uint32_t x[2] = {values->odd, values->even};
    uint32_t w[2];

    augpitn_ldm(weights, w, 2);
    AUGPITN_UNROLLED
    for (int c = 0; c < AUGPITN_STEP; c++) {
        registers[c] = augpitn_smla(x[1 - c % 2], w[1 - c % 2], c >= 2, registers[c]);
    }
}

#endif
