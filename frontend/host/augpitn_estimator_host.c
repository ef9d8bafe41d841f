/* The loops over beats, which Python would be too slow for. They are not part of the firmware. */
#include <stddef.h>

#include "augpitn_estimator_parts.h"

void augpitn_describe_beats(const augpitn_estimator_config *config, size_t beats,
                            const int32_t *values, int32_t (*terms)[AUGPITN_TERMS])
{
    for (size_t i = 0; i < beats; i++, values += AUGPITN_FEATURE_COUNT + config->window) {
        augpitn_describe(config, values, terms[i]);
    }
}

void augpitn_begin_beats(const augpitn_estimator_config *config, augpitn_estimator_state *state,
                         const augpitn_calibration *calibration, size_t beats, size_t width,
                         const int32_t *values, const uint16_t *flags, const bool *after_gap,
                         int16_t *inputs, augpitn_assessment *assessments)
{
    for (size_t i = 0; i < beats; i++, values += AUGPITN_FEATURE_COUNT + config->window) {
        if (after_gap[i]) {
            augpitn_estimator_gap(state);
        }
        assessments[i] = augpitn_estimator_begin(config, state, calibration, values, flags[i],
                                                 inputs + i * width);
    }
}

void augpitn_finish_beats(const augpitn_estimator_config *config, augpitn_estimator_state *state,
                          const augpitn_calibration *calibration, size_t beats,
                          const augpitn_assessment *assessments,
                          int32_t (*outputs)[AUGPITN_PRESSURES], augpitn_estimate *estimates)
{
    for (size_t i = 0; i < beats; i++) {
        augpitn_estimator_finish(config, state, calibration, assessments[i], outputs[i],
                                 &estimates[i]);
    }
}
