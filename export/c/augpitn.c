/* From samples to a result: the detector, the estimator, and the network in its middle. */
#include <string.h>

#include "augpitn_file.h"
#include "augpitn_rescale.h"

typedef int16_t AUGPITN_ALIASED half;

/* The sum wraps, since a loaded model's zero points may be anything. */
AUGPITN_INLINE int32_t convert(int32_t value, augpitn_conversion conversion)
{
    const augpitn_factor factor = {conversion.multiplier, conversion.shift};
    const int32_t scaled = augpitn_rescale(value - conversion.from_zero, factor);
    return (int32_t)((uint32_t)scaled + (uint32_t)conversion.to_zero);
}

/* Returns whether a value was out of range by more than rounding explains. */
AUGPITN_INLINE bool quantize(const int16_t *fine, augpitn_conversion conversion, int bits,
                             const augpitn_tensor *tensor)
{
    const int32_t high = (1 << (bits - 1)) - 1, low = -high - 1;
    const uint32_t count = tensor->bytes >> (bits == 16);
    void *const data = tensor->data;
    bool saturated = false;

    conversion.from_zero = 0;
    for (uint32_t i = 0; i != count; i++) {
        int32_t value = convert(fine[i], conversion);
        if (value < low || value > high) {
            saturated |= value < low - 1 || value > high + 1;
            value = value < low ? low : high;
        }
        if (bits == 8) {
            ((int8_t *)data)[i] = (int8_t)value;
        } else {
            ((half *)data)[i] = (int16_t)value;
        }
    }
    return saturated;
}

/* Whether a tensor holds the lowest or the highest integer, searched a word at a time. */
static bool touches_rail(const augpitn_tensor *tensor, int bits, uint32_t rails)
{
    const uint32_t ones = bits == 8 ? 0x01010101 : 0x00010001, signs = ones << (bits - 1);
    /* Where the lowest is no rail, the highest is searched for twice. */
    const uint32_t highest = ~signs, lowest = rails == AUGPITN_RAILS_BOTH ? signs : highest;
    const augpitn_u32 *word = tensor->data;
    uint32_t found = 0;

    for (int32_t left = (int32_t)tensor->bytes; left > 0; left -= 4) {
        const uint32_t values = left >= 4 ? *word++ : *word & ((1u << 8 * left) - 1);
        const uint32_t above = values ^ highest, below = values ^ lowest;
        /* Only a lane that is zero gains its sign bit when one is taken from it. */
        found |= ((above - ones) & ~above) | ((below - ones) & ~below);
    }
    return (found & signs) != 0;
}

/* From the estimator's inputs to the network's pressures. Returns whether anything saturated. */
static bool infer(const augpitn_model *model, const uint32_t *file, int32_t *pressures)
{
    const augpitn_network *network = model->network;
    const augpitn_conversion *conversion = augpitn_section(file, AUGPITN_FIELD_INPUTS);
    const uint8_t *rails = augpitn_section(file, AUGPITN_FIELD_RAILS);
    const augpitn_tensor *tensor = network->tensors;
    const int16_t *fine = model->fine_inputs;
    bool saturated = false;

    for (unsigned i = 0; i < network->input_count; i++, tensor++) {
        saturated |= network->bits == 8 ? quantize(fine, conversion[i], 8, tensor)
                                        : quantize(fine, conversion[i], 16, tensor);
        fine += tensor->bytes >> (network->bits == 16);
    }
    for (unsigned i = 0; i < network->step_count; i++, tensor++) {
        augpitn_run_step(network, i, augpitn_section(file, AUGPITN_FIELD_NETWORK));
        if (rails[i] != AUGPITN_RAILS_NONE) {
            saturated |= touches_rail(tensor, network->bits, rails[i]);
        }
    }
    conversion = augpitn_section(file, AUGPITN_FIELD_OUTPUTS);
    for (int i = 0; i < 3; i++, conversion++) {
        const int32_t value = network->bits == 8
                                  ? ((const int8_t *)tensor->data)[conversion->element]
                                  : ((const half *)tensor->data)[conversion->element];
        pressures[i] = convert(value, *conversion);
    }
    return saturated;
}

void augpitn_push_beat(const augpitn_model *model, const int32_t *values, uint16_t flags,
                       augpitn_result *result)
{
    const uint32_t *file = augpitn_file(model);
    if (file == NULL) {
        *result = (augpitn_result){.flags = flags | AUGPITN_FLAG_SETTLING};
        return;
    }
    const augpitn_estimator_config *config = augpitn_section(file, AUGPITN_FIELD_ESTIMATOR);
    const augpitn_calibration *calibration = &model->state->calibrated.calibration;
    int32_t outputs[3];
    augpitn_estimate estimate;

    augpitn_assessment assessment = augpitn_estimator_begin(config, model->estimator, calibration,
                                                            values, flags, model->fine_inputs);
    if (!(flags & AUGPITN_POOR_QUALITY) && infer(model, file, outputs)) {
        assessment.flags |= AUGPITN_FLAG_SATURATED;
    }
    augpitn_estimator_finish(config, model->estimator, calibration, assessment, outputs, &estimate);
    for (int i = 0; i < 3; i++) {
        result->pressure[i] = estimate.pressure[i];
        result->low[i] = estimate.low[i];
        result->high[i] = estimate.high[i];
    }
    result->flags = (uint16_t)estimate.flags;
    result->beat = NULL;
    augpitn_recent_add(&model->state->recent, result);
}

bool augpitn_push_samples(const augpitn_model *model, const int32_t **next, const int32_t *end,
                          augpitn_result *result)
{
    const uint32_t *file = augpitn_file(model);
    augpitn_state *state = model->state;
    const int32_t *first = *next;

    if (file == NULL || file[AUGPITN_FIELD_RATE_MILLIHZ] == 0) {
        *next = end;
        return false;
    }
    const augpitn_beat *beat = augpitn_detector_push_block(
        augpitn_section(file, AUGPITN_FIELD_DETECTOR), &state->input.detector, next, end);
    augpitn_recent_count(&state->recent, (uint32_t)(*next - first),
                         file[AUGPITN_FIELD_RATE_MILLIHZ]);
    if (beat == NULL) {
        return false;
    }
    augpitn_push_beat(model, beat->values, beat->flags, result);
    result->beat = beat;
    return true;
}

bool augpitn_push_sample(const augpitn_model *model, int32_t sample, augpitn_result *result)
{
    const int32_t *next = &sample;
    return augpitn_push_samples(model, &next, next + 1, result);
}

enum augpitn_cuff augpitn_calibrate(const augpitn_model *model, const int32_t cuff[3])
{
    const uint32_t *file = augpitn_file(model);
    const augpitn_recent *recent = &model->state->recent;
    augpitn_calibrated *calibrated = &model->state->calibrated;
    int32_t outputs[3];

    if (file == NULL || recent->now_s - recent->beat_at_s > AUGPITN_LONGEST_WAIT_S) {
        return AUGPITN_CUFF_NO_BEATS;
    }
    const augpitn_estimator_config *config = augpitn_section(file, AUGPITN_FIELD_ESTIMATOR);
    const enum augpitn_cuff outcome = augpitn_estimator_begin_cuff(
        config, model->estimator, &calibrated->calibration, cuff, model->fine_inputs);
    if (outcome == AUGPITN_CUFF_ACCEPTED) {
        infer(model, file, outputs);
        augpitn_estimator_finish_cuff(config, model->estimator, &calibrated->calibration, cuff,
                                      outputs);
        calibrated->is_set = calibrated->is_timed = true;
        calibrated->at_s = recent->now_s;
    }
    return outcome;
}

void augpitn_gap(const augpitn_model *model)
{
    augpitn_detector_reset(&model->state->input.detector);
    augpitn_estimator_gap(model->estimator);
    augpitn_recent_clear(&model->state->recent);
}

void augpitn_restart(const augpitn_model *model)
{
    augpitn_gap(model);
    memset(model->estimator, 0, model->estimator_words * sizeof(int32_t));
    memset(&model->state->calibrated, 0, sizeof model->state->calibrated);
}
