/* The instructions of the Armv7E-M DSP extension that the kernels use.
 *
 * They are volatile so that they stay in the order written, which is what fits the registers. */
#ifndef AUGPITN_DSP_H
#define AUGPITN_DSP_H

#include "augpitn_core.h"

/* sum + a.low * b.low + a.high * b.high */
AUGPITN_INLINE int32_t augpitn_smlad(uint32_t a, uint32_t b, int32_t sum)
{
    __asm__ volatile("smlad %0, %1, %2, %3" : "=r"(sum) : "r"(a), "r"(b), "r"(sum));
    return sum;
}

/* sum + a.low * b.low, or sum + a.high * b.high */
AUGPITN_INLINE int32_t augpitn_smla(uint32_t a, uint32_t b, bool high, int32_t sum)
{
    if (high) {
        __asm__ volatile("smlatt %0, %1, %2, %3" : "=r"(sum) : "r"(a), "r"(b), "r"(sum));
    } else {
        __asm__ volatile("smlabb %0, %1, %2, %3" : "=r"(sum) : "r"(a), "r"(b), "r"(sum));
    }
    return sum;
}

/* Bytes 0 and 2, or bytes 1 and 3, sign-extended to two halfwords. */
AUGPITN_INLINE uint32_t augpitn_sxtb16(uint32_t bytes, bool odd)
{
    if (odd) {
        __asm__ volatile("sxtb16 %0, %1, ror #8" : "=r"(bytes) : "r"(bytes));
    } else {
        __asm__ volatile("sxtb16 %0, %1" : "=r"(bytes) : "r"(bytes));
    }
    return bytes;
}

/* sum + a * b / 2^32, rounded */
AUGPITN_INLINE int32_t augpitn_smmlar(int32_t a, uint32_t b, int32_t sum)
{
    __asm__("smmlar %0, %1, %2, %3" : "=r"(sum) : "r"(a), "r"(b), "r"(sum));
    return sum;
}

/* value / 2, rounded down and held within the range of an activation */
AUGPITN_INLINE int32_t augpitn_ssat_half(int32_t value)
{
    __asm__("ssat %0, %2, %1, asr #1" : "=r"(value) : "r"(value), "I"(AUGPITN_BITS) : "cc");
    return value;
}

/* The larger of each pair of signed bytes. */
AUGPITN_INLINE uint32_t augpitn_max_bytes(uint32_t a, uint32_t b)
{
    uint32_t larger;
    __asm__("ssub8 %0, %1, %2\n\tsel %0, %1, %2" : "=&r"(larger) : "r"(a), "r"(b) : "cc");
    return larger;
}

/* Load one, two or four aligned words, and step past them. */
AUGPITN_INLINE void augpitn_ldm(const uint8_t **from, uint32_t *words, int count)
{
    if (count == 4) {
        /* LDM fills its registers in rising order, so they cannot be left to the compiler. */
        register uint32_t a __asm__("r2"), b __asm__("r3"), c __asm__("r4"), d __asm__("r5");
        __asm__ volatile("ldmia %4!, {%0, %1, %2, %3}"
                         : "=&r"(a), "=&r"(b), "=&r"(c), "=&r"(d), "+r"(*from)::"memory");
        words[0] = a, words[1] = b, words[2] = c, words[3] = d;
    } else if (count == 2) {
        __asm__ volatile("ldrd %0, %1, [%2], #8"
                         : "=&r"(words[0]), "=&r"(words[1]), "+r"(*from)::"memory");
    } else {
        __asm__ volatile("ldr %0, [%1], #4" : "=&r"(words[0]), "+r"(*from)::"memory");
    }
}

/* Store two aligned words, and step past them or past four. */
AUGPITN_INLINE void *augpitn_store(void *to, uint32_t first, uint32_t second, bool four)
{
    if (four) {
        __asm__ volatile("strd %1, %2, [%0], #16" : "+&r"(to) : "r"(first), "r"(second) : "memory");
    } else {
        __asm__ volatile("strd %1, %2, [%0], #8" : "+&r"(to) : "r"(first), "r"(second) : "memory");
    }
    return to;
}

#endif
