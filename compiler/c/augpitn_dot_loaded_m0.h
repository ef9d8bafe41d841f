/* The inner product of a loadable int8 network on a Cortex-M0.
 *
 * A small convolution uses each weight many times, so it first repacks its constants into scratch
 * as quads. Its patch is bytes in one lane, which leaves the room for that. Other layers read their
 * weights where they lie. */
#ifndef AUGPITN_DOT_LOADED_M0_H
#define AUGPITN_DOT_LOADED_M0_H

#include "augpitn_loaded.h"
#include "augpitn_m0.h"
#include "augpitn_quad.h"

typedef struct AUGPITN_ALIASED {
    uint8_t values[AUGPITN_STEP];
} augpitn_patch;

AUGPITN_INLINE bool augpitn_in_quads(const augpitn_tile *tile)
{
    return tile->repacked != 0;
}

AUGPITN_INLINE augpitn_tile augpitn_repacked_tile(const augpitn_tile *wide)
{
    return (augpitn_tile){.pixels = 1,
                          .channels = 4,
                          .steps = wide->steps,
                          .offset = true,
                          .repacked = wide->repacked};
}

/* The sum of the two halves of a word. */
AUGPITN_INLINE uint32_t augpitn_both_halves(uint32_t word)
{
    return (word >> 16) + (uint16_t)word;
}

/* Make a wide tile of two channels into the lower or the upper `half` of a quad's tile. */
AUGPITN_SHARED void augpitn_repack_pair(const augpitn_u32 *pair, uint32_t steps, uint32_t half,
                                        augpitn_u32 *quad)
{
    const uint32_t length = AUGPITN_STEP * steps, offsets = AUGPITN_WEIGHT_OFFSET * 0x10001;
    const augpitn_u32 *from = pair + 2, *const factors = from + length;
    augpitn_u16 *to = (augpitn_u16 *)(quad + 4) + half;
    uint32_t sums[2] = {0, 0};

    /* The biases have to cancel the lift of the patch as well. */
    quad += 2 * half;
    quad[0] = pair[0] + AUGPITN_LIFT * AUGPITN_WEIGHT_OFFSET * length;
    quad[1] = pair[1] + AUGPITN_LIFT * AUGPITN_WEIGHT_OFFSET * length;
    quad[4 + length] = factors[0];
    quad[5 + length] = factors[1];
    to[2 * (length + 4)] = (uint16_t)factors[2];
    AUGPITN_ROLLED
    do {
        /* A channel's first word has elements 1 and 3, and its second has 0 and 2. */
        AUGPITN_UNROLLED
        for (int word = 0; word < 2; word++) {
            uint32_t both = 0;
            AUGPITN_UNROLLED
            for (int c = 0; c < 2; c++) {
                const uint32_t weights = (from[2 * c + word] ^ offsets) & AUGPITN_EVEN_BYTES;
                sums[c] += weights;
                AUGPITN_PIN(sums[c]);
                both |= weights << 8 * c;
            }
            to[2 * (1 - word)] = (uint16_t)both;
            to[2 * (3 - word)] = (uint16_t)(both >> 16);
        }
        from += AUGPITN_STEP;
        to += 2 * AUGPITN_STEP;
        AUGPITN_PIN(from);
        AUGPITN_PIN(to);
    } while (from != factors);
    quad[0] -= AUGPITN_LIFT * augpitn_both_halves(sums[0]);
    quad[1] -= AUGPITN_LIFT * augpitn_both_halves(sums[1]);
}

/* See augpitn_channels.h for the streams. A pair has as many words of weights as a quad. */
AUGPITN_INLINE void augpitn_repack(const augpitn_u32 *pairs, uint32_t channels, uint32_t steps,
                                   augpitn_u32 *quads)
{
    const uint32_t length = AUGPITN_STEP * steps;
    AUGPITN_ROLLED
    for (uint32_t i = 0; i != channels / 2; i++) {
        augpitn_repack_pair(pairs + i * (2 + length + 2 + 1), steps, i % 2,
                            quads + i / 2 * (4 + length + 4 + 1));
    }
}

/* A repacked layer's pixels are whole words, and each half of its total sums two of their bytes.
 * In other layers, a lowered value would take nine bits, so the patch has its complement. */
AUGPITN_INLINE void augpitn_widen(const augpitn_tile *tile, const augpitn_int *values,
                                  augpitn_patch **lane, int32_t *total)
{
    if (augpitn_in_quads(tile)) {
        const uint32_t word = *(const augpitn_u32 *)values ^ AUGPITN_LIFT * 0x01010101u;
        *(augpitn_u32 *)(*lane)++ = word;
        *total = (int32_t)((uint32_t)*total + (word & AUGPITN_EVEN_BYTES) +
                           (word >> 8 & AUGPITN_EVEN_BYTES));
        AUGPITN_PIN(*total);
        return;
    }
    AUGPITN_UNROLLED
    for (int i = 0; i < AUGPITN_STEP; i++) {
        const bool lowered = augpitn_is_lowered(tile, i);
        (*lane)->values[i] = (uint8_t)(lowered ? ~(values[i] - AUGPITN_WEIGHT_OFFSET) : values[i]);
        *total += tile->offset && !lowered ? values[i] : 0;
    }
    *lane += tile->pixels;
}

AUGPITN_INLINE void augpitn_step(const augpitn_tile *tile, const uint8_t **patch,
                                 const uint8_t **weights, augpitn_registers registers)
{
    const int channel_bytes = tile->wide ? 2 * AUGPITN_STEP : AUGPITN_STEP;
    AUGPITN_UNROLLED
    for (int i = 0; i < AUGPITN_STEP; i++) {
        int32_t x[AUGPITN_TILE_PIXELS];
        AUGPITN_UNROLLED
        for (int p = 0; p < tile->pixels; p++) {
            x[p] = ((const augpitn_patch *)*patch)[p].values[i];
            AUGPITN_PIN(x[p]);
        }
        if (augpitn_in_quads(tile)) {
            const uint32_t whole = ((const augpitn_u32 *)*weights)[i];
            augpitn_accumulate_quad(registers[0], (uint32_t)x[0], whole, whole >> 16,
                                    augpitn_third_factor(whole));
            continue;
        }
        AUGPITN_UNROLLED
        for (int c = 0; c < tile->channels; c++) {
            const int32_t weight = augpitn_weight(tile, *weights + c * channel_bytes, i);
            AUGPITN_UNROLLED
            for (int p = 0; p < tile->pixels; p++) {
                const int32_t value = augpitn_is_lowered(tile, i) ? ~x[p] : (int8_t)x[p];
                augpitn_accumulate(&registers[p][c], (uint32_t)(value * weight), true);
            }
        }
    }
    *patch += (size_t)tile->pixels * sizeof(augpitn_patch);
    *weights += tile->channels * channel_bytes;
}

#endif
