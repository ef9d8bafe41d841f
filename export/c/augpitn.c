/* From samples to a result: the detector, the estimator, and the network in its middle. */
#include <string.h>

#include "augpitn_file.h"
#include "augpitn_rescale.h"

typedef int16_t AUGPITN_ALIASED half;

/* A function that is not inlined has the registers to itself, and its stack only while it runs. */
#ifdef __GNUC__
#define APART static __attribute__((noinline))
#else
#define APART static
#endif

/* The sum wraps, since a loaded model's zero points may be anything. */
APART int32_t convert(int32_t value, const augpitn_conversion *conversion)
{
    const augpitn_factor factor = {conversion->multiplier, conversion->shift};
    const int32_t scaled = augpitn_rescale(value - conversion->from_zero, factor);
    return augpitn_wrapping_add(scaled, conversion->to_zero);
}

/* The usual int8 input: `convert`, with its rounding and its zero point folded into one addend.
 * Stops at the first value that is out of range, and returns how many it has done. */
APART uint32_t quantize_quickly(const int16_t *fine, const augpitn_conversion *conversion,
                                uint8_t *data, uint32_t count)
{
    const uint32_t multiplier = conversion->multiplier, shift = (uint32_t)conversion->shift;
    const uint32_t zero = (uint32_t)conversion->to_zero - INT8_MIN;
    if (multiplier >> 31 == 0 || shift > 15 || zero > UINT8_MAX || conversion->from_zero != 0) {
        return 0;
    }
    const int32_t addend = (int32_t)((2 * zero + 1) << shift);
    uint32_t i = 0;
    for (; i != count; i++) {
        const int32_t product = augpitn_multiply_high(fine[i], multiplier) + (fine[i] >> 31);
        const uint32_t above_lowest = (uint32_t)((product + addend) >> (shift + 1));
        if (above_lowest > UINT8_MAX) {
            break;
        }
        data[i] = (uint8_t)(above_lowest + INT8_MIN);
    }
    return i;
}

/* Returns whether a value was out of range by more than rounding explains. */
static bool quantize(const int16_t *fine, const augpitn_conversion *conversion, int bits,
                     const augpitn_tensor *tensor)
{
    const int32_t high = (1 << (bits - 1)) - 1, low = -high - 1;
    const uint32_t count = tensor->bytes >> (bits == 16);
    bool saturated = false;

    for (uint32_t i = 0; i != count; i++) {
        if (bits == 8) {
            i += quantize_quickly(fine + i, conversion, (uint8_t *)tensor->data + i, count - i);
            if (i == count) {
                break;
            }
        }
        const int32_t value = convert(fine[i], conversion);
        const int32_t held = value < low ? low : value > high ? high : value;
        saturated |= value < low - 1 || value > high + 1;
        if (bits == 8) {
            ((int8_t *)tensor->data)[i] = (int8_t)held;
        } else {
            ((half *)tensor->data)[i] = (int16_t)held;
        }
    }
    return saturated;
}

/* Clears the sign bit of each lane that is on a rail. In the highest and the lowest integer, only
 * the sign differs from the bit below it. Negative lanes pass if they are among the `excused`. */
AUGPITN_INLINE uint32_t off_the_rails(uint32_t lanes, uint32_t signs, uint32_t excused)
{
    const uint32_t other_changes = ((lanes ^ lanes >> 1) & ~signs) ^ signs >> 1;
    return (other_changes + ~signs) | (lanes & excused);
}

/* Whether a tensor holds the lowest or the highest integer, searched a word at a time. */
APART bool touches_rail(const augpitn_tensor *tensor, int bits, uint32_t rails)
{
    const uint32_t signs = bits == 8 ? 0x80808080 : 0x80008000, rest = tensor->bytes % 4;
    const uint32_t excused = rails == AUGPITN_RAILS_BOTH ? 0 : signs;
    const augpitn_u32 *word = tensor->data, *end = word + tensor->bytes / 4;
    uint32_t clear = signs;

    while (word != end) {
        clear &= off_the_rails(*word++, signs, excused);
    }
    if (rest != 0) {
        clear &= off_the_rails(*word & ((1u << 8 * rest) - 1), signs, excused);
    }
    return clear != signs;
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
        saturated |= quantize(fine, &conversion[i], network->bits, tensor);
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
        pressures[i] = convert(value, conversion);
    }
    return saturated;
}

/* From the estimator's inputs to the result. */
APART void finish(const augpitn_model *model, const uint32_t *file, augpitn_assessment *assessment,
                  augpitn_result *result)
{
    int32_t outputs[3];
    augpitn_estimate estimate;

    if (!(assessment->flags & AUGPITN_POOR_QUALITY) && infer(model, file, outputs)) {
        assessment->flags |= AUGPITN_FLAG_SATURATED;
    }
    augpitn_estimator_finish(augpitn_section(file, AUGPITN_FIELD_ESTIMATOR), model->estimator,
                             &model->state->calibrated.calibration, *assessment, outputs,
                             &estimate);
    for (int i = 0; i < 3; i++) {
        result->pressure[i] = estimate.pressure[i];
        result->low[i] = estimate.low[i];
        result->high[i] = estimate.high[i];
    }
    result->flags = (uint16_t)estimate.flags;
    result->beat = NULL;
    augpitn_recent_add(&model->state->recent, result);
}

void augpitn_push_beat(const augpitn_model *model, const int32_t *values, uint16_t flags,
                       augpitn_result *result)
{
    const uint32_t *file = augpitn_file(model);
    if (file == NULL) {
        *result = (augpitn_result){.flags = flags | AUGPITN_FLAG_SETTLING};
        return;
    }
    augpitn_assessment assessment = augpitn_estimator_begin(
        augpitn_section(file, AUGPITN_FIELD_ESTIMATOR), model->estimator,
        &model->state->calibrated.calibration, values, flags, model->fine_inputs);
    finish(model, file, &assessment, result);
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
    augpitn_recent *recent = &model->state->recent;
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
        augpitn_recent_clear(recent); /* Those pressures are from the old calibration. */
    }
    return outcome;
}

void augpitn_gap(const augpitn_model *model)
{
    augpitn_detector_reset(&model->state->input.detector);
    augpitn_estimator_gap(model->estimator);
    augpitn_recent_clear(&model->state->recent);
    model->state->recent.pulse_left_s = 0;
}

void augpitn_restart(const augpitn_model *model)
{
    augpitn_gap(model);
    memset(model->estimator, 0, model->estimator_words * sizeof(int32_t));
    memset(&model->state->calibrated, 0, sizeof model->state->calibrated);
}
