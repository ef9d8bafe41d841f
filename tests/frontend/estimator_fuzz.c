/* Runs the estimator on cases from standard input, in buffers of the exact size. A case is four
 * sizes, a config, a state and a calibration, and then beats. Prints how many configs it took. */
#include <stdio.h>
#include <stdlib.h>

#include "augpitn_estimator.h"

#define BEATS 40

static void *take(size_t bytes)
{
    void *memory = malloc(bytes);
    if (fread(memory, 1, bytes, stdin) != bytes) {
        exit(2);
    }
    return memory;
}

int main(void)
{
    uint32_t sizes[4];
    int accepted = 0;
    while (fread(sizes, sizeof sizes, 1, stdin) == 1) {
        augpitn_estimator_config *config = take(4 * sizes[0]);
        augpitn_estimator_state *state = take(4 * sizes[3]);
        augpitn_calibration *calibration = take(sizeof *calibration);
        int16_t *inputs = calloc(sizes[2], sizeof *inputs);
        const bool is_safe =
            augpitn_estimator_check(config, sizes[0], sizes[1], sizes[2], sizes[3]);
        for (int i = 0; i < BEATS; i++) {
            int32_t *values = take(4 * sizes[1]), *outputs = take(12), *cuff = take(12);
            if (is_safe) {
                augpitn_estimate estimate;
                const augpitn_assessment assessment = augpitn_estimator_begin(
                    config, state, calibration, values, i % 13 == 5, inputs);
                augpitn_estimator_finish(config, state, calibration, assessment, outputs,
                                         &estimate);
                if (augpitn_estimator_begin_cuff(config, state, calibration, cuff, inputs) ==
                    AUGPITN_CUFF_ACCEPTED) {
                    augpitn_estimator_finish_cuff(config, state, calibration, cuff, outputs);
                }
            }
            free(values), free(outputs), free(cuff);
        }
        accepted += is_safe;
        free(config), free(state), free(calibration), free(inputs);
    }
    printf("%d\n", accepted);
    return 0;
}
