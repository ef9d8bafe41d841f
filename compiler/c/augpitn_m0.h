/* The two busiest loops of augpitn_dot_loaded_m0.h, as that file's steps with the registers chosen
 * by hand. Clang moves sums out of the high registers at the end of every pass, and spills the
 * offsets that Thumb-1's signed loads need. Each loop leaves a low register for a frame pointer. */
#ifndef AUGPITN_M0_H
#define AUGPITN_M0_H

#include "augpitn_tile.h"

#if AUGPITN_SPECIALISES && defined(__clang__) && defined(__ARM_ARCH_6M__)
#define AUGPITN_M0_LOOPS

/* clang-format off */
/* Element `i` of a step, against the quad in the register `whole`. */
#define AUGPITN_QUAD(i, whole)                                                                     \
    "ldrb r2, [%[patch], #" #i "]\n"                                                               \
    "rev16 r3, " #whole "\n     muls r3, r2\n          add %[third], r3\n"                         \
    "lsrs r3, " #whole ", #16\n muls r3, r2\n          add %[upper], r3\n"                         \
    "                           muls r2, " #whole "\n  add %[whole], r2\n"

AUGPITN_INLINE void augpitn_quad_loop(const uint8_t *patch, const uint8_t *end,
                                      const uint8_t **weights, int32_t *quad)
{
    __asm__ volatile(
        "1: ldm %[weights]!, {r0, r1}\n" AUGPITN_QUAD(0, r0) AUGPITN_QUAD(1, r1)
        "ldm %[weights]!, {r0, r1}\n" AUGPITN_QUAD(2, r0) AUGPITN_QUAD(3, r1)
        "adds %[patch], #4\n cmp %[patch], %[end]\n bne 1b"
        : [patch] "+&l"(patch), [weights] "+&l"(*weights),
          [whole] "+&l"(quad[0]), [upper] "+&h"(quad[1]), [third] "+&h"(quad[2])
        : [end] "h"(end)
        : "r0", "r1", "r2", "r3", "cc", "memory");
}

/* The value in r0 times a weight in r1, for one channel. */
#define AUGPITN_PRODUCT(sum) "muls r1, r0\n add %[" #sum "], r1\n"

/* Four channels' weights for an even element, which are signed, then for the odd one after it. */
#define AUGPITN_PAIR(even, odd)                                                                    \
    "ldrb r0, [%[patch], #" #even "]\n mvns r0, r0\n"                                              \
    "ldrsb r1, [%[weights], %[one]]\n"                 AUGPITN_PRODUCT(a)                          \
    "ldrsb r1, [%[weights], %[five]]\n"                AUGPITN_PRODUCT(b)                          \
    "ldrsb r1, [%[weights], %[nine]]\n"                AUGPITN_PRODUCT(c)                          \
    "ldrb r1, [%[weights], #13]\n sxtb r1, r1\n"       AUGPITN_PRODUCT(d)                          \
    odd                                                                                            \
    "ldrb r1, [%[weights], #0]\n"                      AUGPITN_PRODUCT(a)                          \
    "ldrb r1, [%[weights], #4]\n"                      AUGPITN_PRODUCT(b)                          \
    "ldrb r1, [%[weights], #8]\n"                      AUGPITN_PRODUCT(c)                          \
    "ldrb r1, [%[weights], #12]\n"                     AUGPITN_PRODUCT(d)

AUGPITN_INLINE void augpitn_dense_loop(const uint8_t *patch, const uint8_t *end,
                                       const uint8_t **weights, int32_t *sums)
{
    __asm__ volatile(
        "1:" AUGPITN_PAIR(0, "ldrsb r0, [%[patch], %[one]]\n")
        "adds %[weights], #2\n"
        AUGPITN_PAIR(2, "ldrb r0, [%[patch], #3]\n sxtb r0, r0\n")
        "adds %[weights], #14\n adds %[patch], #4\n cmp %[patch], %[end]\n bne 1b"
        : [patch] "+&l"(patch), [weights] "+&l"(*weights),
          [a] "+&h"(sums[0]), [b] "+&h"(sums[1]), [c] "+&h"(sums[2]), [d] "+&h"(sums[3])
        : [end] "h"(end), [one] "l"(1), [five] "l"(5), [nine] "l"(9)
        : "r0", "r1", "cc", "memory");
}
/* clang-format on */

#endif
#endif
