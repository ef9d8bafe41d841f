/* What comes from outside the firmware, a model.bin or a saved calibration, is checked here. */
#include <string.h>

#include "augpitn_crc.h"
#include "augpitn_file.h"

#define WORD 4u
#define HEADER_WORDS (AUGPITN_FIELD_END + 1u)
/* augpitn_rescale is safe for any value with a shift between these. */
#define LOWEST_SHIFT (-32)
#define HIGHEST_SHIFT 30

uint32_t augpitn_file_checksum(const uint32_t *file)
{
    const uint32_t first = AUGPITN_FIELD_CHECKSUM + 1;
    return augpitn_crc32(0, file + first, file[AUGPITN_FIELD_BYTES] - WORD * first);
}

static uint32_t section_bytes(const uint32_t *file, enum augpitn_field section)
{
    return WORD * (file[section + 1] - file[section]);
}

/* Whether the sections follow one another from the header to the end, at the shape's sizes. */
static bool sections_fit(const uint32_t *file, const augpitn_network *network)
{
    for (int section = AUGPITN_FIELD_DETECTOR; section < AUGPITN_FIELD_END; section++) {
        if (file[section] > file[section + 1]) {
            return false;
        }
    }
    return file[AUGPITN_FIELD_DETECTOR] == HEADER_WORDS &&
           file[AUGPITN_FIELD_END] == file[AUGPITN_FIELD_BYTES] / WORD &&
           section_bytes(file, AUGPITN_FIELD_DETECTOR) == sizeof(augpitn_detector_config) &&
           section_bytes(file, AUGPITN_FIELD_INPUTS) ==
               network->input_count * sizeof(augpitn_conversion) &&
           section_bytes(file, AUGPITN_FIELD_OUTPUTS) == 3 * sizeof(augpitn_conversion) &&
           section_bytes(file, AUGPITN_FIELD_RAILS) >= network->step_count &&
           section_bytes(file, AUGPITN_FIELD_NETWORK) == network->constant_bytes;
}

static bool conversions_are_safe(const uint32_t *file, const augpitn_network *network)
{
    /* The outputs' follow the inputs'. */
    const augpitn_conversion *conversion = augpitn_section(file, AUGPITN_FIELD_INPUTS);
    const uint32_t outputs = augpitn_output(network, 0)->bytes >> (network->bits == 16);

    for (unsigned i = 0; i < network->input_count + 3u; i++, conversion++) {
        if (conversion->shift < LOWEST_SHIFT || conversion->shift > HIGHEST_SHIFT ||
            conversion->element >= outputs) {
            return false;
        }
    }
    return true;
}

static bool front_end_is_safe(const augpitn_model *model, const uint32_t *file)
{
    const augpitn_network *network = model->network;
    const uint32_t values = file[AUGPITN_FIELD_VALUES], rate = file[AUGPITN_FIELD_RATE_MILLIHZ];
    const uint32_t window = rate != 0 ? AUGPITN_LONGEST_WINDOW : AUGPITN_MOST_SAMPLES;
    uint32_t inputs = 0;

    for (unsigned i = 0; i < network->input_count; i++) {
        inputs += network->tensors[i].bytes >> (network->bits == 16);
    }
    if (rate != 0 && (rate < AUGPITN_SLOWEST_MILLIHZ ||
                      !augpitn_detector_check(augpitn_section(file, AUGPITN_FIELD_DETECTOR)))) {
        return false;
    }
    return values <= AUGPITN_FEATURES + window &&
           augpitn_estimator_check(augpitn_section(file, AUGPITN_FIELD_ESTIMATOR),
                                   section_bytes(file, AUGPITN_FIELD_ESTIMATOR) / WORD, values,
                                   inputs, model->estimator_words);
}

augpitn_status augpitn_check(const augpitn_model *model, const void *content, size_t bytes)
{
    if ((uintptr_t)content % WORD != 0) {
        return AUGPITN_STATUS_MISALIGNED;
    }
    const uint32_t *file = content;
    if (file == NULL || bytes < WORD * AUGPITN_FIELD_BYTES) {
        return AUGPITN_STATUS_TRUNCATED;
    }
    if (file[AUGPITN_FIELD_MAGIC] != AUGPITN_FILE_MAGIC || file[AUGPITN_FIELD_VERSION] == 0) {
        return AUGPITN_STATUS_NOT_A_MODEL;
    }
    if (file[AUGPITN_FIELD_VERSION] > AUGPITN_FILE_VERSION) {
        return AUGPITN_STATUS_NEWER;
    }
    if (bytes < WORD * HEADER_WORDS || bytes < file[AUGPITN_FIELD_BYTES]) {
        return AUGPITN_STATUS_TRUNCATED;
    }
    if (file[AUGPITN_FIELD_BYTES] < WORD * HEADER_WORDS ||
        file[AUGPITN_FIELD_CHECKSUM] != augpitn_file_checksum(file)) {
        return AUGPITN_STATUS_CORRUPT;
    }
    if (file[AUGPITN_FIELD_SHAPE_HIGH] != model->shape[0] ||
        file[AUGPITN_FIELD_SHAPE_LOW] != model->shape[1]) {
        return AUGPITN_STATUS_WRONG_SHAPE;
    }
    const bool is_safe = sections_fit(file, model->network) &&
                         conversions_are_safe(file, model->network) &&
                         front_end_is_safe(model, file) &&
                         model->network->check(augpitn_section(file, AUGPITN_FIELD_NETWORK));
    return is_safe ? AUGPITN_STATUS_OK : AUGPITN_STATUS_UNSAFE;
}

augpitn_status augpitn_load(const augpitn_model *model, const void *file, size_t bytes)
{
    const augpitn_status status = augpitn_check(model, file, bytes);
    if (status == AUGPITN_STATUS_OK) {
        augpitn_unload(model);
        model->state->file = file;
    }
    return status;
}

void augpitn_unload(const augpitn_model *model)
{
    augpitn_restart(model);
    model->state->file = NULL;
    model->state->is_unloaded = true;
    model->state->recent.fraction = 0; /* It is in the last person's samples. */
}

static uint32_t calibration_crc(const augpitn_saved_calibration *saved)
{
    const size_t first = offsetof(augpitn_saved_calibration, identity);
    return augpitn_crc32(0, (const uint8_t *)saved + first, sizeof *saved - first);
}

void augpitn_save_calibration(const augpitn_model *model, augpitn_saved_calibration *saved)
{
    const uint32_t *file = augpitn_file(model);

    memset(saved, 0, sizeof *saved);
    saved->version = AUGPITN_CALIBRATION_VERSION;
    if (file != NULL) {
        memcpy(saved->identity, &file[AUGPITN_FIELD_IDENTITY_HIGH], sizeof saved->identity);
    }
    saved->calibration = model->state->calibrated.calibration;
    saved->crc = calibration_crc(saved);
}

augpitn_status augpitn_restore_calibration(const augpitn_model *model,
                                           const augpitn_saved_calibration *saved)
{
    const uint32_t *file = augpitn_file(model);
    const int16_t *reading = saved->calibration.reading;

    if (saved->version != AUGPITN_CALIBRATION_VERSION) {
        /* Erased flash reads as the highest version of all. */
        const bool is_newer = saved->version != 0 && saved->version != UINT32_MAX;
        return is_newer ? AUGPITN_STATUS_NEWER : AUGPITN_STATUS_CORRUPT;
    }
    if (saved->crc != calibration_crc(saved)) {
        return AUGPITN_STATUS_CORRUPT;
    }
    if (file == NULL || saved->identity[0] != file[AUGPITN_FIELD_IDENTITY_HIGH] ||
        saved->identity[1] != file[AUGPITN_FIELD_IDENTITY_LOW]) {
        return AUGPITN_STATUS_SOMEONE_ELSES;
    }
    augpitn_restart(model);
    model->state->calibrated.calibration = saved->calibration;
    model->state->calibrated.is_set = reading[0] != 0 || reading[1] != 0 || reading[2] != 0;
    return AUGPITN_STATUS_OK;
}
