/* What the kernels need to know about the compiler and the core. */
#ifndef AUGPITN_CORE_H
#define AUGPITN_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "augpitn_kernels.h"

/* The built-in is expanded in place even in a freestanding build. */
#ifdef __GNUC__
#define augpitn_copy __builtin_memcpy
#else
#include <string.h>
#define augpitn_copy memcpy
#endif

/* A model's source sets these before it includes a kernel: the width of its activations, and
 * whether it reads a loadable block. */
#ifndef AUGPITN_BITS
#define AUGPITN_BITS 8
#endif
#ifndef AUGPITN_LOADABLE
#define AUGPITN_LOADABLE 0
#endif

/* 1 allows the DSP extension of a Cortex-M4, M7, M33 or M55. */
#ifndef AUGPITN_DSP
#if defined(__ARM_FEATURE_DSP) && defined(__thumb2__) && defined(__GNUC__) &&                      \
    (!defined(AUGPITN_KERNELS) || AUGPITN_KERNELS == AUGPITN_KERNELS_DSP ||                        \
     AUGPITN_KERNELS == AUGPITN_KERNELS_HELIUM)
#define AUGPITN_DSP 1
#else
#define AUGPITN_DSP 0
#endif
#endif

/* The family of kernels. The plain one and those of the Cortex-M0 and RISC-V run on any core.
 * Helium needs optimisation: without it, clang 22 crashes on vectors under the soft-float ABI. */
#ifndef AUGPITN_KERNELS
#if AUGPITN_DSP && defined(__ARM_FEATURE_MVE) && defined(__OPTIMIZE__) && AUGPITN_BITS == 8 &&     \
    !AUGPITN_LOADABLE
#define AUGPITN_KERNELS AUGPITN_KERNELS_HELIUM
#elif AUGPITN_DSP
#define AUGPITN_KERNELS AUGPITN_KERNELS_DSP
#elif defined(__thumb__) && (!AUGPITN_LOADABLE || AUGPITN_BITS == 8)
#define AUGPITN_KERNELS AUGPITN_KERNELS_M0
#elif defined(__riscv) && !AUGPITN_LOADABLE
#define AUGPITN_KERNELS AUGPITN_KERNELS_RV32
#else
#define AUGPITN_KERNELS AUGPITN_KERNELS_PLAIN
#endif
#endif
#define AUGPITN_HELIUM (AUGPITN_KERNELS == AUGPITN_KERNELS_HELIUM)
#define AUGPITN_REPACKS                                                                            \
    (AUGPITN_LOADABLE && AUGPITN_KERNELS == AUGPITN_KERNELS_M0 && AUGPITN_BITS == 8)
#if AUGPITN_HELIUM && AUGPITN_LOADABLE
#error "A loadable network has no Helium kernels: leave AUGPITN_KERNELS undefined"
#endif

/* A kernel is inlined into each layer, whose constant shape then folds away every branch that
 * the layer does not take. Without optimisation nothing folds, and under a sanitizer little does,
 * so there one copy serves all layers. */
#if defined(__GNUC__) && defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__)
#define AUGPITN_SPECIALISES 1
#define AUGPITN_INLINE static inline __attribute__((always_inline, unused))
#else
#define AUGPITN_SPECIALISES 0
#define AUGPITN_INLINE static inline
#endif

/* For what is better called than copied. */
#ifdef __GNUC__
#define AUGPITN_SHARED static __attribute__((noinline, unused))
#else
#define AUGPITN_SHARED static inline
#endif

/* A loaded network on a Cortex-M0 spends its flash on its convolutions. */
#if AUGPITN_REPACKS
#define AUGPITN_RARELY_RUN AUGPITN_SHARED
#else
#define AUGPITN_RARELY_RUN AUGPITN_INLINE
#endif

/* GCC's -Og inlines the kernels but folds little, which makes a model twenty times as large, and no
 * macro tells it from -O2. So a file that has kernels is optimised for size, which is as fast. */
#if AUGPITN_SPECIALISES && !defined(__clang__) && !defined(__OPTIMIZE_SIZE__)
#pragma GCC optimize("Os")
#endif

#if AUGPITN_SPECIALISES && defined(__clang__)
/* A loop that some option keeps clang from unrolling is slower, and no less right. */
#pragma clang diagnostic ignored "-Wpass-failed"
#define AUGPITN_UNROLLED _Pragma("clang loop unroll(full)")
#define AUGPITN_ROLLED _Pragma("clang loop unroll(disable)")
#elif AUGPITN_SPECIALISES && __GNUC__ >= 8
#define AUGPITN_UNROLLED _Pragma("GCC unroll 32")
#define AUGPITN_ROLLED _Pragma("GCC unroll 1")
#else
#define AUGPITN_UNROLLED
#define AUGPITN_ROLLED
#endif

/* Hold a value in a register at this point. Left alone, a compiler reorders an unrolled inner
 * product until it no longer fits the registers. */
#if defined(__GNUC__) && (defined(__thumb2__) || defined(__riscv))
#define AUGPITN_PIN(value) __asm__ volatile("" : "+r"(value))
#elif defined(__GNUC__) && defined(__thumb__)
#define AUGPITN_PIN(value) __asm__ volatile("" : "+l"(value))
#else
#define AUGPITN_PIN(value) (void)(value)
#endif

/* The same, only for Thumb-1. It has no short signed load, so a value is best loaded unsigned, held
 * there, and then extended. */
#if defined(__thumb__) && !defined(__thumb2__)
#define AUGPITN_PIN_UNSIGNED AUGPITN_PIN
#else
#define AUGPITN_PIN_UNSIGNED(value) (void)(value)
#endif

#ifdef __GNUC__
#define AUGPITN_LIKELY(condition) __builtin_expect(condition, 1)
#else
#define AUGPITN_LIKELY(condition) (condition)
#endif

/* The arena holds values of every width in turn. */
#ifdef __GNUC__
#define AUGPITN_ALIASED __attribute__((may_alias))
#define AUGPITN_WORD_ALIGNED __attribute__((aligned(4)))
#else
#define AUGPITN_ALIASED
#define AUGPITN_WORD_ALIGNED
#endif
typedef uint16_t AUGPITN_ALIASED augpitn_u16;
typedef uint32_t AUGPITN_ALIASED augpitn_u32;

#if AUGPITN_BITS == 16
typedef int16_t AUGPITN_ALIASED augpitn_int;
typedef int64_t AUGPITN_ALIASED augpitn_sum;
#else
typedef int8_t augpitn_int;
typedef int32_t AUGPITN_ALIASED augpitn_sum;
#endif

#define AUGPITN_INT_MAX ((1 << (AUGPITN_BITS - 1)) - 1)
#define AUGPITN_INT_MIN (-AUGPITN_INT_MAX - 1)

/* Sums wrap rather than overflow, so that no weights or factors make a kernel undefined. */
AUGPITN_INLINE int32_t augpitn_wrapping_add(int32_t a, int32_t b)
{
    return (int32_t)((uint32_t)a + (uint32_t)b);
}

/* A word at any address. It is one instruction where the core allows unaligned access. */
AUGPITN_INLINE uint32_t augpitn_word(const void *bytes)
{
    uint32_t word;
    augpitn_copy(&word, bytes, sizeof word);
    return word;
}

#endif
