/* Blood pressure from bioimpedance: push samples in, and get a pressure for each heartbeat.
 *
 * A model is a shape, which is code and memory, and a person, which is a model.bin. The person is
 * compiled in and ready at start-up, or given to augpitn_load. Calls on one model must not overlap;
 * different models are independent. This is no medical device.
 *
 * Every array of three is indexed by AUGPITN_TARGET_SBP, _DBP and _MAP, in units of
 * 1 / AUGPITN_PER_MMHG of a mmHg, with 0 for a pressure that is not given. */
#ifndef AUGPITN_H
#define AUGPITN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "augpitn_constants.h"
#include "augpitn_detector.h"
#include "augpitn_estimator.h"
#include "augpitn_flags.h"
#include "augpitn_network.h"
#include "augpitn_recent.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum augpitn_status augpitn_status;
typedef enum augpitn_showing augpitn_showing;

/* One beat. It has no pressures if its flags have any of AUGPITN_POOR_QUALITY. */
typedef struct augpitn_result {
    int32_t pressure[3];
    /* AUGPITN_FLAG_* bits. Trust a pressure only when this is 0. */
    uint16_t flags;
    /* From samples: the beat's foot, features and waveform, until the next call. */
    const augpitn_beat *beat;
    /* Each pressure's 90% interval. */
    int32_t low[3], high[3];
} augpitn_result;

/* The last AUGPITN_READING_SECONDS. */
typedef struct {
    int32_t pressure[3], low[3], high[3]; /* the clean beats' median, and its 90% interval */
    int32_t clean_beats;
    /* Or AUGPITN_AGE_NEVER, or AUGPITN_AGE_UNKNOWN for one that was restored. */
    int32_t calibration_age_s;
} augpitn_display;

/* Plain bytes, to keep wherever firmware keeps things. */
typedef struct {
    uint32_t version, crc; /* the CRC-32 covers what follows it */
    uint32_t identity[2];
    augpitn_calibration calibration;
} augpitn_saved_calibration;

/* These two are private to the library. They are here so that generated code can own the memory. */

typedef struct {
    augpitn_calibration calibration;
    bool is_set, is_timed;
    uint32_t at_s;
} augpitn_calibrated;

typedef struct {
    const uint32_t *file; /* the loaded model.bin, or NULL */
    bool is_unloaded;     /* Not even the one that is compiled in is used. */
    augpitn_calibrated calibrated;
    augpitn_recent recent;
    /* The link assembles a host's beat here, and then resets the detector. */
    union {
        augpitn_detector detector;
        int32_t values[AUGPITN_FEATURES + AUGPITN_MOST_SAMPLES];
    } input;
} augpitn_state;

/* Generated for each shape. Applications only pass its address. */
typedef struct {
    uint32_t shape[2];
    const augpitn_network *network;
    const uint32_t *compiled_in; /* a model.bin, or NULL */
    augpitn_state *state;
    augpitn_estimator_state *estimator;
    uint32_t estimator_words;
    int16_t *fine_inputs; /* the network's inputs before they are quantized */
} augpitn_model;

/* Take one ADC sample, at the rate and in the units that the model's header states. Returns true
 * when a beat has ended, and then fills `result`. A model trained on a beat table never does. */
bool augpitn_push_sample(const augpitn_model *model, int32_t sample, augpitn_result *result);

/* The same for the samples from `*next` up to `end`, at a fraction of the cost. It stops after one
 * that ends a beat, and moves `*next` past those taken, so call it until it returns false. */
bool augpitn_push_samples(const augpitn_model *model, const int32_t **next, const int32_t *end,
                          augpitn_result *result);

/* Take a beat found elsewhere: three features, then the waveform, in the counts that the model's
 * header states. `flags` is the caller's own verdict on it, normally 0. */
void augpitn_push_beat(const augpitn_model *model, const int32_t *values, uint16_t flags,
                       augpitn_result *result);

/* Call this when samples or beats were lost. Only the calibration is carried across the gap. */
void augpitn_gap(const augpitn_model *model);

/* Samples keep the model's clock. Tell it of any other time that passes: while the sensor is off,
 * in a gap, and between the beats that you push yourself. */
void augpitn_elapse(const augpitn_model *model, uint32_t milliseconds);

/* Take a cuff reading that has just been made. It is compared with the beats before it, and
 * corrects those after it. Any answer but AUGPITN_CUFF_ACCEPTED means that nothing has changed. */
enum augpitn_cuff augpitn_calibrate(const augpitn_model *model, const int32_t cuff[3]);

/* Something to display. It has pressures only with AUGPITN_SHOWING_PRESSURE. */
augpitn_showing augpitn_reading(const augpitn_model *model, augpitn_display *display);

/* Return to power-on with the same person: no beats, and no calibration. */
void augpitn_restart(const augpitn_model *model);

/* Check a model.bin, and restart with that person. It is used in place, so it must stay where it
 * is, unchanged, and be aligned to four bytes. `bytes` may be more than its length. A file that is
 * refused changes nothing. augpitn_check gives the same answer and does not load. */
augpitn_status augpitn_load(const augpitn_model *model, const void *file, size_t bytes);
augpitn_status augpitn_check(const augpitn_model *model, const void *file, size_t bytes);

/* Hold nobody. Samples then give no beat, and a beat gives no pressure. */
void augpitn_unload(const augpitn_model *model);

/* A saved calibration is taken back only whole, and by the model that it was saved from. */
void augpitn_save_calibration(const augpitn_model *model, augpitn_saved_calibration *saved);
augpitn_status augpitn_restore_calibration(const augpitn_model *model,
                                           const augpitn_saved_calibration *saved);

/* The words of the person in use, by AUGPITN_FIELD_*, or NULL if the model holds nobody. */
static inline const uint32_t *augpitn_file(const augpitn_model *model)
{
    const augpitn_state *state = model->state;
    return state->file != NULL || state->is_unloaded ? state->file : model->compiled_in;
}

#ifdef __cplusplus
}
#endif

#endif
