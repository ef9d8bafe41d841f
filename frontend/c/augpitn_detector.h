/* From ADC samples to heartbeats: streaming, causal and in integers only.
 *
 *   augpitn_detector_bandpass.h   samples to a pulse without baseline or hum
 *   augpitn_detector.c            the pulse to beats, foot to foot
 *   augpitn_detector_measure.c    a beat to its features and waveform
 *   augpitn_detector_quality.c    a beat to its flags
 *
 * The filter takes several samples to one tick, so that everything after it runs at 32 to 68 Hz
 * whatever the sensor's rate. A time is a number of ticks, in units of 1 / AUGPITN_TICK.
 */
#ifndef AUGPITN_DETECTOR_H
#define AUGPITN_DETECTOR_H

#include <stdbool.h>
#include <stdint.h>

#include "augpitn_detector_constants.h"

#define AUGPITN_HISTORY 256 /* ticks */
#define AUGPITN_OVERLAP 32  /* of which the last are repeated before the first */

/* Designed from the training recording. */
typedef struct {
    int32_t decimation;    /* samples in a tick */
    int32_t integrate;     /* 1 if the sensor gives dZ/dt, and 0 if it gives Z */
    int32_t shift;         /* right shift, then */
    int32_t gain;          /* a signed factor: they make the pulse point up and fill its range */
    int32_t high_pass[3];  /* b0, a1 and a2 of a second-order section */
    int32_t low_pass[3];   /* the same */
    int32_t delay;         /* samples by which the filter delays a foot */
    int32_t second;        /* one second, as a time */
    int32_t window;        /* waveform samples in a beat */
    int32_t flat_ticks;    /* a signal that stands still for longer than this, */
    int32_t flat_slope;    /* straight after a slope steeper than this, is clipped */
    int32_t min_amplitude; /* a pulse is no smaller than this */
    int32_t max_amplitude; /* and no larger than this */
    int32_t dicrotic_time; /* a wave that follows an upstroke sooner than this is no beat */
    int32_t dicrotic_drop; /* if it is lower by this many sixteenths of that beat's amplitude */
    int32_t tolerance;     /* 1 if a lone beat of another shape leaves the next one clean */
} augpitn_detector_config;

typedef struct {
    uint32_t foot;  /* the sample at which the beat begins, counted from the last reset */
    uint16_t flags; /* zero, or the AUGPITN_FLAG_ values that say why it is not to be trusted */
    /* Amplitude, 1 / reflection time and heart rate, then the zero-padded waveform. */
    int32_t values[AUGPITN_FEATURES + AUGPITN_LONGEST_WINDOW];
} augpitn_beat;

/* The rest is private to the detector. It is here so that the caller can own the memory. */

typedef struct {
    uint64_t sums[3], combs[3];
    uint32_t surely_in_range;
    int32_t filled, slopes[2], passed[2], pulse[2];
} augpitn_bandpass;

typedef struct {
    uint32_t foot, steepest; /* times */
    int32_t strength;        /* the steepest slope; zero if there is no upstroke */
} augpitn_upstroke;

typedef struct {
    int32_t amplitude, length;
    union {
        int8_t levels[AUGPITN_LONGEST_WINDOW];
        uint32_t words[AUGPITN_LONGEST_WINDOW / 4];
    } shape;
} augpitn_template;

typedef struct {
    augpitn_template recent;  /* follows whatever repeats */
    augpitn_template trusted; /* follows clean beats only */
    int32_t confidence;
    int32_t period, patience; /* the rhythm, and the bad beats for which it still holds */
} augpitn_quality;

typedef struct {
    augpitn_bandpass bandpass;
    uint32_t ticks, wake_at; /* ticks */
    int32_t phase, previous;
    uint32_t moved_in, flat_until; /* ticks */
    int32_t flat_ticks, slope_before_flat;
    uint32_t clipped_at, overloaded_at; /* times; zero once they no longer matter */
    augpitn_upstroke last, next;
    int32_t strengths[3], clean_strength, early_strength, due_strength, lead;
    augpitn_quality quality;
    int32_t written;
    augpitn_beat beat;
    int16_t pulse[AUGPITN_HISTORY + AUGPITN_OVERLAP];
} augpitn_detector;

/* Whether a config from an untrusted source is safe to run, on any samples. */
bool augpitn_detector_check(const augpitn_detector_config *config);

/* Call at start-up, with a new config, and after a gap in the signal. A state of all zeros is also
 * reset. */
void augpitn_detector_reset(augpitn_detector *detector);

/* Take samples from `*samples` up to `end`, and move `*samples` past those taken. Returns NULL once
 * all are taken. Stops early to return a beat that has just been confirmed by the upstroke after
 * it, some 0.4 s after its end. The beat is valid until the next call. */
const augpitn_beat *augpitn_detector_push_block(const augpitn_detector_config *config,
                                                augpitn_detector *detector, const int32_t **samples,
                                                const int32_t *end);

/* The same for one sample. */
const augpitn_beat *augpitn_detector_push(const augpitn_detector_config *config,
                                          augpitn_detector *detector, int32_t sample);

#endif
