/* Four channels from three multiplies.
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
#ifndef AUGPITN_QUAD_H
#define AUGPITN_QUAD_H

#include "augpitn_tile.h"

#define AUGPITN_QUADS
#define AUGPITN_EVEN_BYTES 0x00ff00ff
#define AUGPITN_M0 (AUGPITN_KERNELS == AUGPITN_KERNELS_M0)
#define AUGPITN_LIFT (AUGPITN_M0 && AUGPITN_BITS == 8 ? 0x80 : 0)

AUGPITN_INLINE uint32_t augpitn_third_factor(uint32_t word)
{
    const uint32_t odd = word >> 8 & AUGPITN_EVEN_BYTES;
#if AUGPITN_M0 && defined(__GNUC__) && defined(__thumb__) && __ARM_ARCH >= 6
    (void)odd;
    __asm__ volatile("rev16 %0, %1" : "=l"(word) : "l"(word));
    return word;
#else
    return AUGPITN_M0 ? odd | (word << 8 & 0xff00ff00) : odd;
#endif
}

/* Add one value's products to a quad's three registers. */
AUGPITN_INLINE void augpitn_accumulate_quad(int32_t *quad, uint32_t x, uint32_t whole,
                                            uint32_t upper, uint32_t third)
{
    augpitn_accumulate(&quad[2], third * x, true);
    augpitn_accumulate(&quad[1], upper * x, false);
    augpitn_accumulate(&quad[0], whole * x, false);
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
