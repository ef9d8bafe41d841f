/* Runs the detector on standard input: its config, then samples. Writes the rows of beats. */
#include <stdio.h>

#include "augpitn_detector.h"

#define SAMPLES 1000000
#define BEATS 20000

size_t augpitn_detect(const augpitn_detector_config *config, const int32_t *samples, size_t count,
                      int32_t *rows, size_t capacity);

int main(void)
{
    static int32_t samples[SAMPLES], rows[BEATS * (2 + AUGPITN_FEATURES + AUGPITN_LONGEST_WINDOW)];
    augpitn_detector_config config;
    if (fread(&config, sizeof config, 1, stdin) != 1 || !augpitn_detector_check(&config)) {
        return 1;
    }
    size_t count = fread(samples, sizeof *samples, SAMPLES, stdin);
    size_t beats = augpitn_detect(&config, samples, count, rows, BEATS);
    fwrite(rows, sizeof *rows, beats * (size_t)(2 + AUGPITN_FEATURES + config.window), stdout);
    return 0;
}
