/* The inner product for cores with nothing but a 32-bit multiply: the Cortex-M0 and rv32imc.
 * A step takes one element.
 *
 * In int8 layers weights are stored 128 too high, so that a word holds those of four channels, a
 * quad, as unsigned bytes. Three multiplies then serve all four: by the word as it lies, by its
 * upper half, and by its odd bytes. Modulo 2^32, their sums are
 *
 *     whole = s0 + 2^8 s1 + 2^16 s2 + 2^24 s3
 *     upper = s2 + 2^8 s3
 *     odd   = s1 + 2^16 s3
 *
 * and that fixes the channels' own sums s0 to s3, as long as each fits 24 bits. A wide tile has
 * all three factors ready, made from the signed weights, and so needs no offset.
 *
 * A Cortex-M0 gets the third more cheaply by swapping the bytes of each half, and its short loads
 * are unsigned, so its patches are 128 too high as well. */
#ifndef AUGPITN_DOT_QUAD_H
#define AUGPITN_DOT_QUAD_H

#include "augpitn_tile.h"

#define AUGPITN_QUADS
#define AUGPITN_M0 (AUGPITN_KERNELS == AUGPITN_KERNELS_M0)
#define AUGPITN_LIFT (AUGPITN_M0 && AUGPITN_BITS == 8 ? 0x80 : 0)

#if !AUGPITN_M0
typedef augpitn_int augpitn_patch;
#elif AUGPITN_BITS == 8
typedef uint8_t augpitn_patch;
#else
typedef uint16_t AUGPITN_ALIASED augpitn_patch;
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

AUGPITN_INLINE uint32_t augpitn_third_factor(uint32_t word)
{
    const uint32_t odd = word >> 8 & 0x00ff00ff;
#if AUGPITN_M0 && defined(__GNUC__) && defined(__thumb__) && __ARM_ARCH >= 6
    (void)odd;
    __asm__ volatile("rev16 %0, %1" : "=l"(word) : "l"(word));
    return word;
#else
    return AUGPITN_M0 ? odd | (word << 8 & 0xff00ff00) : odd;
#endif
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
                augpitn_accumulate(&registers[p][c + 2], third * x[p], true);
                augpitn_accumulate(&registers[p][c + 1], upper * x[p], false);
                augpitn_accumulate(&registers[p][c], whole * x[p], false);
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

/* The upper 24 bits of a word. Sums of lifted values are unsigned. */
AUGPITN_INLINE int32_t augpitn_top_24(uint32_t word)
{
    return AUGPITN_LIFT ? (int32_t)(word >> 8) : (int32_t)word >> 8;
}

/* Two sums of 24 bits, from `pair` = first + 2^8 second and the lower half of the second. */
AUGPITN_INLINE void augpitn_split(uint32_t pair, uint32_t second, int32_t *sums)
{
    sums[0] = augpitn_top_24((pair - (second << 8)) << 8);
    sums[1] = augpitn_top_24(pair - (uint32_t)sums[0]);
}

/* Turn a quad's three registers into one sum for each channel. */
AUGPITN_INLINE void augpitn_separate(int32_t *quad)
{
    const uint32_t upper = (uint32_t)quad[1], lower = (uint32_t)quad[0] - (upper << 16);
    /* On a Cortex-M0 this comes to s1 + 2^16 (s3 - s1). */
    const uint32_t odd = (uint32_t)quad[2] - (AUGPITN_M0 ? (lower << 8) + (upper << 24) : 0);
    augpitn_split(lower, odd, quad);
    const uint32_t s1 = (uint32_t)quad[1];
    augpitn_split(upper, ((odd - s1) >> 16) + (AUGPITN_M0 ? s1 : 0), quad + 2);
}

#endif
