/* A beat as terms: the logarithms of its three features and of its height, then the beat divided
 * by that height: its first sample, its slopes at fixed times, and its slopes at fixed phases.
 * A change of gain moves only the first feature's term and the height's. */
#include "augpitn_estimator_parts.h"

#define ONE (1 << AUGPITN_TERM_BITS)
/* The sum or difference of two values within this bound fits in 32 bits. */
#define LARGEST 0x3fffffff

static int32_t bounded(int32_t value)
{
    return augpitn_within(value, -LARGEST, LARGEST);
}

/* The base-2 logarithm, within 0.001, by a cubic through the ends of each octave. */
static int32_t logarithm(int32_t value)
{
    int32_t octave = 30;
    for (value = value < 1 ? 1 : value; value < 1 << 30; value *= 2) {
        octave--;
    }
    const int32_t fraction = (value >> (30 - AUGPITN_TERM_BITS)) - ONE;
    const int32_t bulge = ONE * 423 / 1000 - fraction * 163 / 1024;
    return octave * ONE + fraction + fraction * (ONE - fraction) / ONE * bulge / ONE;
}

typedef struct {
    const int32_t *samples;
    uint32_t last;  /* the last sample before the padding */
    int32_t shift;  /* takes the height down to no more than ONE */
    int32_t factor; /* and then up to ONE * ONE */
} waveform;

static int32_t level_at(const waveform *beat, uint32_t sample)
{
    const int32_t value = beat->samples[sample < beat->last ? sample : beat->last];
    return (bounded(value) - bounded(beat->samples[0])) >> beat->shift;
}

/* The rise to each of some points, `stride` apart. The beat's end is held. */
static void sample_slopes(const waveform *beat, uint32_t points, uint32_t stride, int32_t *slopes)
{
    int32_t before = 0;
    for (uint32_t point = 1; point <= points; point++) {
        const uint32_t sample = point * stride / AUGPITN_PER_SAMPLE;
        const int32_t part = (int32_t)(point * stride % AUGPITN_PER_SAMPLE);
        int32_t level = level_at(beat, sample) * beat->factor / ONE;
        if (part) {
            const int32_t next = level_at(beat, sample + 1) * beat->factor / ONE;
            level += (next - level) * part / AUGPITN_PER_SAMPLE;
        }
        *slopes++ = level - before;
        before = level;
    }
}

void augpitn_describe(const augpitn_estimator_config *config, const int32_t *values, int32_t *terms)
{
    waveform beat = {values + AUGPITN_FEATURE_COUNT, (uint32_t)config->window - 1, 0, 0};
    while (beat.last && beat.samples[beat.last] == 0) {
        beat.last--;
    }
    int32_t low = beat.samples[0], high = low;
    for (uint32_t i = beat.last; i; i--) {
        low = beat.samples[i] < low ? beat.samples[i] : low;
        high = beat.samples[i] > high ? beat.samples[i] : high;
    }
    const int32_t height = bounded(high) - bounded(low);
    while (height >> beat.shift > ONE) {
        beat.shift++;
    }
    beat.factor = height ? ONE * ONE / (height >> beat.shift) : 0;

    for (int i = 0; i < AUGPITN_FEATURE_COUNT; i++) {
        terms[i] = logarithm(bounded(values[i]) + bounded(config->lift[i]));
    }
    terms[AUGPITN_TERM_HEIGHT] = logarithm(height);

    /* The heart rate gives the beat's length to a fraction of a sample. */
    const int32_t rate = values[AUGPITN_TERM_HEART_RATE] >> (config->pace_shift & 31);
    const uint32_t timed = (uint32_t)config->pace / (uint32_t)(rate < 1 ? 1 : rate);
    const uint32_t counted = (beat.last + 1) * AUGPITN_PER_SAMPLE;
    const uint32_t length = timed < counted ? timed : counted;
    int32_t *by_time = terms + AUGPITN_SCALARS;
    const int32_t start = augpitn_within(beat.samples[0] >> beat.shift, -2 * (height >> beat.shift),
                                         2 * (height >> beat.shift));
    by_time[0] = start * beat.factor / ONE;
    sample_slopes(&beat, AUGPITN_POINTS - 1, (uint32_t)config->stride, by_time + 1);
    sample_slopes(&beat, AUGPITN_POINTS, length / (AUGPITN_POINTS + 1), by_time + AUGPITN_POINTS);
}
