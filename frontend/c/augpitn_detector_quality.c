/* Decides whether a beat can be trusted. A heart repeats itself, and noise and motion do not. */
#include <string.h>

#include "augpitn_detector_parts.h"
#include "augpitn_flags.h"

#define SHAPE_PEAK 64 /* a beat's amplitude, in a template's shape */
#define PATIENCE 32   /* bad beats after which the rhythm counts as unknown */
#define FASTEST_BPM 225

/* Confidence rises by one for each beat that is like those before it. */
enum {
    SETTLED = 3,   /* from here on, beats are clean */
    CONFIDENT = 5, /* the most that is kept */
    PENALTY = 4,   /* so one bad beat costs one more, and two start the count again */
    CONVINCED = 24 /* what it takes to trust a pulse of another size and shape than before */
};

/* How far a beat may be from a template, either way, as a ratio in sixteenths. */
enum { AMPLITUDE_RATIO = 28, TRUSTED_AMPLITUDE_RATIO = 24, LENGTH_RATIO = 22 };

static bool within(int32_t value, int32_t usual, int32_t sixteenths)
{
    return 16 * value <= sixteenths * usual && 16 * usual <= sixteenths * value;
}

/* The slopes are compared, since any two slow swings look alike in their levels.
 * The limit is a correlation of 6/7. */
static bool same_shape(const augpitn_template *a, const augpitn_template *b, int32_t count)
{
    int32_t difference = 0, energy = 0, span = augpitn_max(count / 6, 2);
    for (int32_t i = span; i < count; i++) {
        int32_t slope_a = a->shape.levels[i] - a->shape.levels[i - span];
        int32_t slope_b = b->shape.levels[i] - b->shape.levels[i - span];
        difference += (slope_a - slope_b) * (slope_a - slope_b);
        energy += slope_a * slope_a + slope_b * slope_b;
    }
    return 7 * difference < energy;
}

/* A word at a time, where a small firmware's memcpy would take a byte. */
AUGPITN_COLD void copy(augpitn_template *to, const augpitn_template *from)
{
    to->amplitude = from->amplitude;
    to->length = from->length;
    for (int32_t i = 0; i < AUGPITN_LONGEST_WINDOW / 4; i++) {
        to->shape.words[i] = from->shape.words[i];
    }
}

/* Move a template a quarter of the way to a beat. */
static void follow(augpitn_template *usual, const augpitn_template *beat, int32_t count)
{
    usual->amplitude += (beat->amplitude - usual->amplitude) / 4;
    usual->length += (beat->length - usual->length) / 2;
    for (int32_t i = 0; i < count; i++) {
        usual->shape.levels[i] =
            (int8_t)((3 * usual->shape.levels[i] + beat->shape.levels[i] + 2) >> 2);
    }
}

uint16_t augpitn_judge(const augpitn_detector_config *config, augpitn_quality *quality,
                       const int32_t *values, int32_t length, uint16_t flags)
{
    augpitn_template beat;
    beat.amplitude = augpitn_max(values[AUGPITN_AMPLITUDE], 1);
    beat.length = length;
    int32_t samples = length * AUGPITN_WAVEFORM_SAMPLES_IN_4_S / (4 * config->second);
    int32_t count = augpitn_min(samples + 1, AUGPITN_LONGEST_WINDOW);
    int32_t scale = SHAPE_PEAK * 4096 / augpitn_max(beat.amplitude, SHAPE_PEAK);
    for (int32_t i = 0; i < count; i++) {
        int32_t level = values[AUGPITN_FEATURES + i] * scale >> 12;
        beat.shape.levels[i] = (int8_t)augpitn_min(augpitn_max(level, INT8_MIN), INT8_MAX);
    }

    augpitn_template *recent = &quality->recent, *trusted = &quality->trusted;
    if (beat.amplitude < config->min_amplitude) {
        flags |= AUGPITN_FLAG_NOISY;
    } else if (beat.amplitude > config->max_amplitude) {
        flags |= AUGPITN_FLAG_MOTION;
    }
    if (length < config->second * 60 / FASTEST_BPM) {
        flags |= AUGPITN_FLAG_IRREGULAR;
    }
    if (recent->length == 0) {
        flags |= AUGPITN_FLAG_SETTLING;
    } else {
        flags |=
            within(beat.amplitude, recent->amplitude, AMPLITUDE_RATIO) ? 0 : AUGPITN_FLAG_MOTION;
        flags |= within(length, recent->length, LENGTH_RATIO) ? 0 : AUGPITN_FLAG_IRREGULAR;
        flags |= same_shape(&beat, recent, count) ? 0 : AUGPITN_FLAG_NOISY;
    }
    if (flags) {
        quality->patience = augpitn_max(quality->patience - 1, 0);
        int32_t penalty = PENALTY - (config->tolerance && flags == AUGPITN_FLAG_NOISY);
        quality->confidence = augpitn_max(augpitn_min(quality->confidence, CONFIDENT) - penalty, 0);
        if (quality->confidence == 0) {
            memset(beat.shape.levels + count, 0, (size_t)(AUGPITN_LONGEST_WINDOW - count));
            copy(recent, &beat);
        }
        return flags;
    }

    follow(recent, &beat, count);
    quality->period = recent->length;
    quality->patience = PATIENCE;
    /* Walking repeats itself too, but not at the size or in the shape of the pulse. */
    bool is_known = trusted->length == 0 ||
                    within(beat.amplitude, trusted->amplitude, TRUSTED_AMPLITUDE_RATIO) ||
                    same_shape(&beat, trusted, count);
    if (++quality->confidence < (is_known ? SETTLED : CONVINCED)) {
        return AUGPITN_FLAG_SETTLING;
    }
    quality->confidence = augpitn_min(quality->confidence, CONFIDENT);
    copy(trusted, recent);
    return 0;
}
