/* A beat's waveform at 31.25 Hz, and the three features of Sel et al. (2023), Figure 2. */
#include "augpitn_detector_parts.h"

/* The line from one foot to the next, which takes out what the filter leaves of breathing. */
typedef struct {
    uint32_t foot;
    int32_t level, rise_per_tick; /* the rise has four more bits */
} baseline;

uint32_t augpitn_vertex(uint32_t tick, int32_t before, int32_t at, int32_t after)
{
    int32_t curvature = 2 * at - before - after;
    bool is_peak = at >= before && at >= after && curvature > 0;
    int32_t offset = is_peak ? (after - before) * (AUGPITN_TICK / 2) / curvature : 0;
    return tick * AUGPITN_TICK + (uint32_t)offset;
}

/* Catmull-Rom. A straight line would blunt each beat by an amount that depends on its phase. */
AUGPITN_HOT int32_t interpolate(const int16_t *pulse, uint32_t time)
{
    const int16_t *around = augpitn_pulse_at(pulse, time / AUGPITN_TICK + 2) - 3;
    int32_t fraction = (int32_t)(time % AUGPITN_TICK);
    int32_t a = around[0], b = around[1], c = around[2], d = around[3];
    int32_t sum = (3 * (b - c) + d - a) * fraction / AUGPITN_TICK;
    sum = (sum + 2 * a - 5 * b + 4 * c - d) * fraction / AUGPITN_TICK;
    return b + (sum + c - a) * fraction / (2 * AUGPITN_TICK);
}

AUGPITN_HOT int32_t height(const int16_t *pulse, const baseline *line, uint32_t elapsed)
{
    int32_t drift = line->rise_per_tick * (int32_t)(elapsed / 16) / AUGPITN_TICK;
    return interpolate(pulse, line->foot + elapsed) - line->level - drift;
}

/* The same, for the few points outside the waveform's loop. */
AUGPITN_COLD int32_t one_height(const int16_t *pulse, const baseline *line, uint32_t elapsed)
{
    return height(pulse, line, elapsed);
}

/* How much the slope at a tick stands above the slope `span` ticks to either side. */
AUGPITN_HOT int32_t bump(const int16_t *pulse, uint32_t tick, uint32_t span)
{
    const int16_t *after = augpitn_pulse_at(pulse, tick + span + 1);
    const int16_t *at = after - span, *before = at - span;
    return at[0] - at[-2] - augpitn_max(before[0] - before[-2], after[0] - after[-2]);
}

/* The shoulder, where the reflected wave rises fastest, looked for between two times. It need
 * not be a peak of the pulse, but it always is a bump in its slope. */
static uint32_t shoulder(const int16_t *pulse, uint32_t from, uint32_t to, uint32_t span)
{
    uint32_t tick = from / AUGPITN_TICK + 1, best = tick;
    int32_t most = INT32_MIN;
    do {
        int32_t size = bump(pulse, tick, span);
        if (size > most) {
            most = size;
            best = tick;
        }
    } while ((int32_t)(to - ++tick * AUGPITN_TICK) > 0);
    return augpitn_vertex(best, bump(pulse, best - 1, span), most, bump(pulse, best + 1, span));
}

uint32_t augpitn_crest(const int16_t *pulse, uint32_t from, uint32_t to)
{
    while ((int32_t)(to - from) > 0 && augpitn_slope_at(pulse, from / AUGPITN_TICK) > 0) {
        from += AUGPITN_TICK;
    }
    return from;
}

void augpitn_measure(const augpitn_detector_config *config, const int16_t *pulse,
                     const augpitn_upstroke *upstroke, int32_t length, int32_t *values,
                     int32_t *written)
{
    baseline line = {upstroke->foot, 0, 0};
    line.level = one_height(pulse, &line, 0);
    int32_t rise = one_height(pulse, &line, (uint32_t)length);
    line.rise_per_tick = rise * 16 * AUGPITN_TICK / length;

    /* The whole beat is kept for the quality check, even if the model's window is shorter. */
    int32_t *waveform = values + AUGPITN_FEATURES;
    /* The time between two of its samples, with six more bits. */
    uint32_t step = (uint32_t)config->second * 4 * 64 / AUGPITN_WAVEFORM_SAMPLES_IN_4_S;
    int32_t count =
        augpitn_min((int32_t)(((uint32_t)length * 64 - 1) / step) + 1, AUGPITN_LONGEST_WINDOW);
    waveform[0] = 0;
    for (int32_t i = 1; i < count; i++) {
        waveform[i] = height(pulse, &line, (uint32_t)i * step / 64);
    }
    /* What the beat before left there. */
    for (int32_t i = count; i < *written; i++) {
        waveform[i] = 0;
    }
    *written = count;

    const int32_t *top = waveform + 1;
    const int32_t *last = waveform + augpitn_min(count, AUGPITN_LONGEST_WINDOW - 1);
    for (const int32_t *sample = top; sample < last; sample++) {
        top = *sample > *top ? sample : top;
    }
    uint32_t peak = augpitn_vertex((uint32_t)(top - waveform), top[-1], top[0], top[1]);
    uint32_t steepest = upstroke->steepest, latest = steepest + (uint32_t)length * 5 / 8;
    uint32_t earliest = augpitn_crest(pulse, steepest + AUGPITN_TICK, latest);
    uint32_t span = (uint32_t)(config->second / 32 + length / 16 + AUGPITN_TICK / 2) / AUGPITN_TICK;
    int32_t reflection = (int32_t)(shoulder(pulse, earliest, latest, span) - steepest);
    values[AUGPITN_AMPLITUDE] = one_height(pulse, &line, peak * (step / 64) / AUGPITN_TICK);
    values[AUGPITN_REFLECTION] = config->second * AUGPITN_COUNTS_PER_HZ / reflection;
    values[AUGPITN_HEART_RATE] = config->second * 60 * AUGPITN_COUNTS_PER_BPM / length;
}
