/* The inner product in plain C, shaped for a Cortex-M0. A tile has one pixel, and a step takes one
 * element.
 *
 * That core has short loads only for unsigned values, so int8 layers store weights and patches
 * 128 too high. A word then holds the weights of four channels, and three multiplies serve them
 * all: by the word as it lies, by its upper half, and by the word with each half's bytes swapped.
 * Modulo 2^32, their sums are
 *
 *     whole   = s0 + 2^8 s1 + 2^16 s2 + 2^24 s3
 *     upper   = s2 + 2^8 s3
 *     swapped = s1 + 2^8 s0 + 2^16 s3 + 2^24 s2
 *
 * and that fixes the four channels' own sums s0 to s3, as long as each is below 2^24. */
#ifndef AUGPITN_DOT_PORTABLE_H
#define AUGPITN_DOT_PORTABLE_H

#include "augpitn_tile.h"

#define AUGPITN_STEP 1

#if AUGPITN_BITS == 8
typedef uint8_t augpitn_patch;
#else
typedef uint16_t AUGPITN_ALIASED augpitn_patch;
#endif

/* Append one value to a patch, and to its total. */
AUGPITN_INLINE void augpitn_widen(const augpitn_tile *tile, const augpitn_int *value,
                                  augpitn_patch **lane, int32_t *total)
{
    const int32_t lifted = AUGPITN_BITS == 8 ? (uint8_t)*value ^ 0x80 : *value;
    *(*lane)++ = (augpitn_patch)lifted;
    if (AUGPITN_BITS == 8) {
        *total += lifted;
        AUGPITN_PIN(*total);
    }
    (void)tile;
}

/* Thumb-1 has eight low registers, too few for a tile. Of the high ones, which clang shuns,
 * it can do little more than add to them, and that is all that a sum needs. */
AUGPITN_INLINE void augpitn_accumulate(int32_t *sum, uint32_t term, bool high_register)
{
#if defined(__clang__) && defined(__thumb__) && !defined(__thumb2__)
    if (high_register) {
        __asm__ volatile("add %0, %1" : "+h"(*sum) : "l"(term));
        return;
    }
#endif
    (void)high_register;
    *sum = (int32_t)((uint32_t)*sum + term);
    AUGPITN_PIN(*sum);
}

AUGPITN_INLINE uint32_t augpitn_swap_in_halves(uint32_t word)
{
#if defined(__GNUC__) && defined(__thumb__) && __ARM_ARCH >= 6
    __asm__ volatile("rev16 %0, %1" : "=l"(word) : "l"(word));
    return word;
#else
    return (word >> 8 & 0x00ff00ff) | (word << 8 & 0xff00ff00);
#endif
}

AUGPITN_INLINE void augpitn_step(const augpitn_tile *tile, const uint8_t **patch,
                                 const uint8_t **weights, augpitn_registers registers)
{
    uint32_t x = (uint32_t)*(const augpitn_patch *)*patch;
    *patch += sizeof(augpitn_patch);
    AUGPITN_PIN(x);
    if (AUGPITN_BITS == 16) {
        x = (uint32_t)(int16_t)x;
    }
    if (augpitn_quad(tile)) {
        const uint32_t word = *(const augpitn_u32 *)*weights;
        *weights += sizeof word;
        augpitn_accumulate(&registers[0][2], augpitn_swap_in_halves(word) * x, true);
        augpitn_accumulate(&registers[0][1], (word >> 16) * x, false);
        augpitn_accumulate(&registers[0][0], word * x, false);
        return;
    }
    AUGPITN_UNROLLED
    for (int c = 0; c < tile->channels; c++) {
        const uint8_t weight = *(*weights)++;
        const uint32_t product = (AUGPITN_BITS == 8 ? weight : (uint32_t)(int8_t)weight) * x;
        augpitn_accumulate(&registers[0][c], product, c >= 2);
    }
}

/* Two sums below 2^24, from `pair` = first + 2^8 second and the lower half of the second. */
AUGPITN_INLINE void augpitn_split(uint32_t pair, uint32_t second, int32_t *sums)
{
    const uint32_t first = (pair - (second << 8)) << 8 >> 8;
    sums[0] = (int32_t)first;
    sums[1] = (int32_t)((pair - first) >> 8);
}

/* Turn the registers into one sum for each channel. */
AUGPITN_INLINE void augpitn_separate(const augpitn_tile *tile, augpitn_registers registers)
{
    if (augpitn_quad(tile)) {
        int32_t *quad = registers[0];
        const uint32_t upper = (uint32_t)quad[1], lower = (uint32_t)quad[0] - (upper << 16);
        /* s1 + 2^16 (s3 - s1) */
        const uint32_t odd = (uint32_t)quad[2] - (lower << 8) - (upper << 24);
        augpitn_split(lower, odd, quad);
        const uint32_t s1 = (uint32_t)quad[1];
        augpitn_split(upper, ((odd - s1) >> 16) + s1, quad + 2);
    }
}

#endif
