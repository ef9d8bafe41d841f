/* Reads a config and then samples from standard input. Runs ROUNDS damaged copies of that config on
 * parts of the samples, in blocks and one at a time. Prints how many were accepted, and their
 * beats. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "augpitn_detector.h"

#define MOST_SAMPLES 100000
#define WORDS (sizeof(augpitn_detector_config) / sizeof(int32_t))

static uint32_t random_bits(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 32);
}

static int32_t damaged(int32_t word)
{
    const int32_t edges[] = {INT32_MIN,
                             INT32_MAX,
                             -1,
                             0,
                             1,
                             31,
                             32,
                             64,
                             65,
                             AUGPITN_SLOWEST_TICK_HZ * AUGPITN_TICK,
                             AUGPITN_FASTEST_TICK_HZ * AUGPITN_TICK};
    switch (random_bits() % 3) {
    case 0:
        return edges[random_bits() % (sizeof edges / sizeof *edges)];
    case 1:
        return (int32_t)((uint32_t)word ^ 1u << random_bits() % 32);
    default:
        return (int32_t)random_bits() >> random_bits() % 32;
    }
}

static long run(const augpitn_detector_config *config, const int32_t *next, const int32_t *end)
{
    augpitn_detector blocks, singly;
    augpitn_detector_reset(&blocks);
    /* Half of the runs begin shortly before the times wrap. */
    blocks.ticks = random_bits() % 2 ? 0 : (1u << (23 + random_bits() % 9)) - random_bits() % 1000;
    singly = blocks;
    long beats = 0;
    while (next != end) {
        const int32_t *sample = next;
        long size = random_bits() % 70;
        const augpitn_beat *beat = augpitn_detector_push_block(
            config, &blocks, &next, end - next < size ? end : next + size);
        while (sample != next) {
            bool has_beat = augpitn_detector_push(config, &singly, *sample++) != NULL;
            assert(has_beat == (beat && sample == next));
        }
        assert(!beat || memcmp(beat, &singly.beat, sizeof *beat) == 0);
        beats += beat != NULL;
    }
    return beats;
}

int main(int argc, char **argv)
{
    static int32_t original[WORDS], samples[MOST_SAMPLES];
    if (argc != 2 || fread(original, sizeof original, 1, stdin) != 1) {
        return 1;
    }
    size_t count = fread(samples, sizeof *samples, MOST_SAMPLES, stdin);
    long accepted = 0, beats = 0;
    for (long rounds = atol(argv[1]); rounds > 0; rounds--) {
        int32_t words[WORDS];
        memcpy(words, original, sizeof words);
        for (uint32_t changes = random_bits() % 6; changes > 0; changes--) {
            int32_t *word = words + random_bits() % WORDS;
            *word = damaged(*word);
        }
        augpitn_detector_config config;
        memcpy(&config, words, sizeof config);
        if (augpitn_detector_check(&config)) {
            const int32_t *start = samples + random_bits() % (count - count / 4);
            beats += run(&config, start, start + count / 4);
            accepted++;
        }
    }
    printf("%ld %ld\n", accepted, beats);
    return 0;
}
