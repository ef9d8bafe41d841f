/* SOFTMAX for int8, in TFLite Micro's fixed point. A Qn number has n integer bits of its 31. */
#ifndef AUGPITN_SOFTMAX_H
#define AUGPITN_SOFTMAX_H

#include "augpitn_rescale.h"

typedef struct {
    int32_t rows, depth;
    /* In Q0, by how far a value lies below the largest of its row. Those further down are 0. */
    int32_t count;
    const int32_t *exponentials;
} augpitn_softmax_layer;

/* a * b / 2^31, rounded. Neither is ever -2^31 here. */
static inline int32_t augpitn_fixed_multiply(int32_t a, int32_t b)
{
    return (int32_t)(((int64_t)a * b + (1 << 30)) >> 31);
}

/* 1 / (1 + x) for x in [0, 1), both in Q0, by three rounds of Newton's method in Q2. */
static inline int32_t augpitn_reciprocal(uint32_t x)
{
    const int32_t half_denominator = (int32_t)((x + 0x80000000u) >> 1);
    /* The first guess is 48/17 - 32/17 d. */
    int32_t guess = 1515870810 + augpitn_fixed_multiply(half_denominator, -1010580540);
    for (int i = 0; i < 3; i++) {
        const int32_t error = (1 << 29) - augpitn_fixed_multiply(half_denominator, guess);
        guess += 4 * augpitn_fixed_multiply(guess, error);
    }
    return guess >= 1 << 30 ? INT32_MAX : 2 * guess;
}

AUGPITN_INLINE int32_t augpitn_exponential(const augpitn_softmax_layer *layer, int32_t below)
{
    return below < layer->count ? layer->exponentials[below] : 0;
}

AUGPITN_INLINE void augpitn_softmax(const augpitn_softmax_layer *layer, const int8_t *input,
                                    int8_t *output)
{
    AUGPITN_ROLLED
    for (int32_t row = 0; row < layer->rows; row++, input += layer->depth, output += layer->depth) {
        int32_t largest = INT8_MIN, shift = 12 + 31 - 8;
        uint32_t sum = 0; /* in Q12 */
        AUGPITN_ROLLED
        for (int32_t i = 0; i < layer->depth; i++) {
            largest = input[i] > largest ? input[i] : largest;
        }
        AUGPITN_ROLLED
        for (int32_t i = 0; i < layer->depth; i++) {
            sum += ((uint32_t)augpitn_exponential(layer, largest - input[i]) + (1 << 11)) >> 12;
        }
        /* The largest value alone adds 1, so the sum is never 0. */
        for (; sum < 0x80000000u; sum <<= 1) {
            shift--;
        }
        const int32_t reciprocal = augpitn_reciprocal(sum - 0x80000000u);
        AUGPITN_ROLLED
        for (int32_t i = 0; i < layer->depth; i++) {
            const int32_t share =
                augpitn_fixed_multiply(reciprocal, augpitn_exponential(layer, largest - input[i]));
            const int32_t steps = shift > 31 ? 0 : ((share >> (shift - 1)) + 1) >> 1;
            output[i] = (int8_t)(steps > UINT8_MAX ? INT8_MAX : steps + INT8_MIN);
        }
    }
}

#endif
