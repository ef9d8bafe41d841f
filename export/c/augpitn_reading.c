/* From single beats to a number that is steady enough to display. */
#include <string.h>

#include "augpitn.h"

#define SECONDS AUGPITN_READING_SECONDS
/* A second's word has three pressures, which the estimator keeps under 512 mmHg, then the count. */
#define PRESSURE_BITS 9
#define COUNT_SHIFT (3 * PRESSURE_BITS)
#define MOST_COUNTED 31
#define WIDTH_BEATS 16 /* over which half-widths are averaged */
/* The slowest beat takes 2.25 s, and is confirmed 0.4 s later. One second is partly over. */
#define PULSE_HOLDS_S 4
#define CLEAN_HOLDS_S 10
#define FEWEST_SECONDS 3

void augpitn_recent_next_second(augpitn_recent *recent)
{
    recent->seconds[++recent->now_s % SECONDS] = 0;
    recent->pulse_left_s -= recent->pulse_left_s != 0;
    recent->clean_left_s -= recent->clean_left_s != 0;
}

void augpitn_elapse(const augpitn_model *model, uint32_t milliseconds)
{
    augpitn_recent *recent = &model->state->recent;

    recent->milliseconds += milliseconds % 1000;
    uint32_t seconds = milliseconds / 1000 + recent->milliseconds / 1000;
    recent->milliseconds %= 1000;
    /* Once every beat is forgotten, the rest of the time can pass at once. */
    for (int i = 0; i < SECONDS && seconds != 0; i++, seconds--) {
        augpitn_recent_next_second(recent);
    }
    recent->now_s += seconds;
}

void augpitn_recent_clear(augpitn_recent *recent)
{
    memset(recent->seconds, 0, sizeof recent->seconds);
    recent->clean_left_s = 0;
}

void augpitn_recent_add(augpitn_recent *recent, const augpitn_result *result)
{
    uint32_t *second = &recent->seconds[recent->now_s % SECONDS], pressures = 0;

    recent->beat_at_s = recent->now_s;
    /* Noise gives beats too, but not of a pulse's shape. */
    if (!(result->flags & AUGPITN_FLAG_NOISY)) {
        recent->pulse_left_s = PULSE_HOLDS_S;
    }
    if (result->flags != 0) {
        return;
    }
    for (int i = 0; i < 3; i++) {
        const int32_t change = result->high[i] - result->pressure[i] - recent->half_width[i];
        const uint32_t mmhg =
            ((uint32_t)result->pressure[i] + AUGPITN_PER_MMHG / 2) / AUGPITN_PER_MMHG;
        recent->half_width[i] += recent->clean_left_s != 0 ? change / WIDTH_BEATS : change;
        pressures |= mmhg << i * PRESSURE_BITS;
    }
    recent->clean_left_s = CLEAN_HOLDS_S;
    if (*second >> COUNT_SHIFT != MOST_COUNTED) {
        *second = (*second != 0 ? *second : pressures) + (1u << COUNT_SHIFT);
    }
}

/* Over the seconds that have a clean beat, of which there is at least one. */
static int32_t median(const augpitn_recent *recent, int target)
{
    uint16_t sorted[SECONDS];
    int count = 0;

    for (int i = 0; i < SECONDS; i++) {
        if (recent->seconds[i] == 0) {
            continue;
        }
        const uint16_t mmhg =
            recent->seconds[i] >> target * PRESSURE_BITS & ((1u << PRESSURE_BITS) - 1);
        int place = count++;
        for (; place > 0 && sorted[place - 1] > mmhg; place--) {
            sorted[place] = sorted[place - 1];
        }
        sorted[place] = mmhg;
    }
    return (sorted[(count - 1) / 2] + sorted[count / 2]) * (AUGPITN_PER_MMHG / 2);
}

augpitn_showing augpitn_reading(const augpitn_model *model, augpitn_display *display)
{
    const augpitn_calibrated *calibrated = &model->state->calibrated;
    const augpitn_recent *recent = &model->state->recent;
    int seconds = 0;

    memset(display, 0, sizeof *display);
    display->calibration_age_s = calibrated->is_timed ? (int32_t)(recent->now_s - calibrated->at_s)
                                 : calibrated->is_set ? AUGPITN_AGE_UNKNOWN
                                                      : AUGPITN_AGE_NEVER;
    for (int i = 0; i < SECONDS; i++) {
        display->clean_beats += (int32_t)(recent->seconds[i] >> COUNT_SHIFT);
        seconds += recent->seconds[i] != 0;
    }
    if (augpitn_file(model) == NULL) {
        return AUGPITN_SHOWING_NOBODY;
    }
    if (recent->pulse_left_s == 0) {
        return AUGPITN_SHOWING_NO_PULSE;
    }
    if (recent->clean_left_s == 0 || seconds < FEWEST_SECONDS) {
        return AUGPITN_SHOWING_TOO_FEW_BEATS;
    }
    for (int i = 0; i < 3; i++) {
        const int32_t pressure = median(recent, i), half_width = recent->half_width[i];
        display->pressure[i] = pressure;
        display->low[i] = pressure > half_width ? pressure - half_width : 0;
        display->high[i] = pressure + half_width;
    }
    return AUGPITN_SHOWING_PRESSURE;
}
