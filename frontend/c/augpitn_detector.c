/* Finds each beat's upstroke, and cuts the pulse from one foot to the next. */
#include <stddef.h>
#include <string.h>

#include "augpitn_detector_bandpass.h"
#include "augpitn_flags.h"

/* Durations, from the length of a second. */
#define REFRACTORY(second) ((second) / 4)       /* 240 bpm */
#define LONGEST_BEAT(second) ((second) * 9 / 4) /* 27 bpm */
#define LONGEST_RISE(second) ((second) / 4)     /* from the foot to the steepest point */
/* The age of the oldest time whose neighbours are still in the history. */
#define OLDEST ((AUGPITN_HISTORY - 4) * AUGPITN_TICK)

static bool between(int32_t value, int32_t least, int32_t most)
{
    return value >= least && value <= most;
}

/* The other fields are only compared, or go through arithmetic that holds any int32: the filter
 * checks its range at every step, and the counts of samples are unsigned. */
bool augpitn_detector_check(const augpitn_detector_config *config)
{
    return between(config->decimation, 1, AUGPITN_MOST_DECIMATION) &&
           between(config->shift, 0, 31) && between(config->dicrotic_drop, 0, 16) &&
           between(config->window, 1, AUGPITN_LONGEST_WINDOW) &&
           between(config->second, AUGPITN_SLOWEST_TICK_HZ * AUGPITN_TICK,
                   AUGPITN_FASTEST_TICK_HZ * AUGPITN_TICK);
}

void augpitn_detector_reset(augpitn_detector *detector)
{
    memset(detector, 0, sizeof *detector);
}

static uint32_t now(const augpitn_detector *detector)
{
    return detector->ticks * AUGPITN_TICK;
}

/* Notes whether any of these samples, of the tick under way, differs from the one before them. */
AUGPITN_COLD void watch_for_movement(augpitn_detector *detector, const int32_t *sample,
                                     const int32_t *end)
{
    do {
        if (*sample != detector->previous) {
            detector->previous = *sample;
            detector->moved_in = detector->ticks + 1;
        }
    } while (++sample != end);
}

/* A smooth peak slows before it stands still. A signal that stops dead is clipped or stuck.
 * This runs only if the tick's last sample has not already shown that the signal moves. */
AUGPITN_COLD void watch_for_clipping(const augpitn_detector_config *config,
                                     augpitn_detector *detector)
{
    uint32_t tick = detector->ticks + 1;
    if (detector->moved_in == tick) {
        return;
    }
    if (detector->flat_until != detector->ticks) {
        detector->flat_ticks = 0;
        detector->slope_before_flat = detector->bandpass.slopes[1];
    }
    detector->flat_until = tick;
    if (detector->flat_ticks < config->flat_ticks) {
        detector->flat_ticks++;
    } else if (augpitn_abs(detector->slope_before_flat) > config->flat_slope) {
        detector->clipped_at = tick * AUGPITN_TICK | 1;
    }
}

/* The usual slope is the second steepest of the last four upstrokes, which neither one artefact
 * nor a dicrotic wave between every two beats can shift. */
static void remember_strength(augpitn_detector *detector, bool is_clean)
{
    int32_t newest = detector->next.strength, steepest = newest, usual = 0, carried = newest;
    for (int i = 0; i < 3; i++) {
        int32_t older = detector->strengths[i];
        detector->strengths[i] = carried;
        carried = older;
        usual = augpitn_max(usual, augpitn_min(steepest, older));
        steepest = augpitn_max(steepest, older);
    }
    if (is_clean) {
        detector->clean_strength = detector->last.strength;
    }
    /* A run of artefacts must not hide the beats that follow it. */
    bool is_known = detector->quality.patience && detector->clean_strength;
    int32_t ceiling = is_known ? augpitn_min(newest, detector->clean_strength) : newest;
    detector->due_strength = usual ? augpitn_min(usual, ceiling) : ceiling;
    detector->early_strength = detector->quality.patience ? augpitn_max(usual, newest) : newest;
}

/* Assuming a slow heart until a rhythm is known keeps dicrotic waves from becoming one. */
static int32_t expected_period(const augpitn_detector_config *config,
                               const augpitn_quality *quality)
{
    return quality->patience ? quality->period : 2 * config->second;
}

/* The slope that an upstroke must have, `elapsed` after the last one. Early on it may be a dicrotic
 * wave, so it must be nearly as steep as the beats before. Once it is due, a weak one will do. */
static int32_t threshold(const augpitn_detector_config *config, const augpitn_detector *detector,
                         int32_t elapsed)
{
    /* For each eighth of the expected period. */
    static const uint8_t sixteenths[] = {14, 14, 14, 13, 12, 9, 6, 5, 4, 4, 4, 4, 3};
    int32_t eighths = 8 * elapsed / expected_period(config, &detector->quality);
    int32_t strength = eighths < 5 ? detector->early_strength : detector->due_strength;
    return strength * sixteenths[augpitn_min(eighths, (int32_t)sizeof sixteenths - 1)] / 16;
}

/* How long an upstroke waits for a steeper one. A weak one may be the filter's recovery. */
static int32_t waiting_time(const augpitn_detector_config *config, const augpitn_detector *detector)
{
    bool is_weak = 8 * detector->next.strength < 5 * detector->due_strength;
    int32_t longer = is_weak ? expected_period(config, &detector->quality) * 3 / 8 : 0;
    return augpitn_max(REFRACTORY(config->second), longer);
}

/* Where the tangent at the steepest point meets the level at which the upstroke began. Noise moves
 * this far less than it moves the lowest point. */
static uint32_t foot_before(const int16_t *pulse, uint32_t steepest, int32_t reach)
{
    int32_t strength = augpitn_slope_at(pulse, steepest), rise = strength / 2;
    /* What is slower than an eighth of the upstroke is the filter's recovery from the last. */
    for (uint32_t tick = steepest - 1; reach > 0; tick--, reach -= AUGPITN_TICK) {
        int32_t slope = augpitn_slope_at(pulse, tick);
        if (8 * slope <= strength) {
            break;
        }
        rise += augpitn_min(augpitn_min(slope, strength), 2 * slope - strength / 4);
    }
    return steepest * AUGPITN_TICK - (uint32_t)(rise * AUGPITN_TICK / strength);
}

/* Whether the slope peaked two ticks ago, and more steeply than any upstroke that is waiting. */
AUGPITN_HOT bool has_peaked(const augpitn_detector *detector, const int16_t *newest)
{
    int32_t slope = newest[-1] - newest[-3];
    return slope > detector->next.strength && slope > newest[0] - newest[-2] &&
           slope >= newest[-2] - newest[-4];
}

/* That peak may be the next upstroke, unless a steeper one follows. Returns whether it may. */
static bool consider_upstroke(const augpitn_detector_config *config, augpitn_detector *detector)
{
    uint32_t tick = detector->ticks - 2;
    int32_t strength = augpitn_slope_at(detector->pulse, tick);
    int32_t elapsed = (int32_t)(tick * AUGPITN_TICK - detector->last.steepest);
    if (detector->last.strength && strength < threshold(config, detector, elapsed)) {
        return false;
    }
    int32_t before = augpitn_slope_at(detector->pulse, tick - 1);
    int32_t after = augpitn_slope_at(detector->pulse, tick + 1);
    detector->next.strength = strength;
    detector->next.steepest = augpitn_vertex(tick, before, strength, after);
    detector->next.foot = foot_before(detector->pulse, tick, LONGEST_RISE(config->second));
    return true;
}

/* Whether an event touches the beat that begins at `foot`. An earlier one is forgotten. */
static bool touches(uint32_t *happened_at, uint32_t foot)
{
    if ((int32_t)(*happened_at - foot) < 0) {
        *happened_at = 0;
    }
    return *happened_at != 0;
}

static const augpitn_beat *cut_beat(const augpitn_detector_config *config,
                                    augpitn_detector *detector, int32_t length)
{
    augpitn_beat *beat = &detector->beat;
    uint32_t foot = detector->last.foot;
    uint32_t age = (now(detector) - foot) * (uint32_t)config->decimation / AUGPITN_TICK;
    age += (uint32_t)config->delay;
    uint32_t samples = detector->ticks * (uint32_t)config->decimation;
    if (age >= samples) { /* The beat began before the signal did. */
        return NULL;
    }
    beat->foot = samples - age;

    uint16_t flags = touches(&detector->clipped_at, foot) ? AUGPITN_FLAG_CLIPPED : 0;
    flags |= touches(&detector->overloaded_at, foot) ? AUGPITN_FLAG_MOTION : 0;
    int32_t opening = detector->last.strength, closing = detector->next.strength;
    flags |= 5 * opening < 2 * closing || 5 * closing < 2 * opening ? AUGPITN_FLAG_MOTION : 0;
    augpitn_measure(config, detector->pulse, &detector->last, length, beat->values,
                    &detector->written);
    beat->flags = augpitn_judge(config, &detector->quality, beat->values, length, flags);
    return beat;
}

AUGPITN_COLD int32_t crest_level(const augpitn_detector *detector, uint32_t steepest)
{
    uint32_t crest = augpitn_crest(detector->pulse, steepest, now(detector) - 2 * AUGPITN_TICK);
    return *augpitn_pulse_at(detector->pulse, crest / AUGPITN_TICK);
}

/* A dicrotic wave that rises from a deep notch can be as steep as the beat, but is not as high. */
static bool is_dicrotic(const augpitn_detector_config *config, const augpitn_detector *detector)
{
    const augpitn_upstroke *last = &detector->last, *next = &detector->next;
    if (!last->strength || (int32_t)(next->steepest - last->steepest) >= config->dicrotic_time) {
        return false;
    }
    int32_t top = crest_level(detector, last->steepest);
    int32_t amplitude = top - *augpitn_pulse_at(detector->pulse, last->foot / AUGPITN_TICK);
    return 16 * (top - crest_level(detector, next->steepest)) > config->dicrotic_drop * amplitude;
}

/* Nothing steeper has come, so the next upstroke ends the beat before it. */
static const augpitn_beat *accept_upstroke(const augpitn_detector_config *config,
                                           augpitn_detector *detector)
{
    if (is_dicrotic(config, detector)) {
        detector->next.strength = 0;
        return NULL;
    }
    /* A smooth rise begins before its tangent does, by 0.6 of the tangent's run. That lead is
     * averaged over beats, so that it adds no jitter to their lengths. */
    int32_t lead = (int32_t)(detector->next.steepest - detector->next.foot) * 3 / 5;
    detector->lead += (lead - detector->lead) / (detector->quality.confidence ? 16 : 2);
    detector->next.foot -= (uint32_t)detector->lead;

    const augpitn_beat *beat = NULL;
    int32_t length = (int32_t)(detector->next.foot - detector->last.foot);
    if (detector->last.strength && length >= REFRACTORY(config->second) / 2 &&
        length <= LONGEST_BEAT(config->second)) {
        beat = cut_beat(config, detector, length);
    }
    remember_strength(detector, beat && !beat->flags);
    detector->last = detector->next;
    detector->next.strength = 0;
    return beat;
}

/* Times wrap after three days, so none may be kept for long while there are no beats. */
static void lose_pulse(augpitn_detector *detector)
{
    detector->last.strength = 0;
    detector->quality.confidence = 0;
    touches(&detector->clipped_at, now(detector) - OLDEST);
    touches(&detector->overloaded_at, now(detector) - OLDEST);
}

/* Runs when the slope has peaked or a wait is over, and sets the tick at which the next one is. */
AUGPITN_COLD const augpitn_beat *follow_pulse(const augpitn_detector_config *config,
                                              augpitn_detector *detector, bool is_peak)
{
    if (is_peak && !consider_upstroke(config, detector) && detector->ticks != detector->wake_at) {
        return NULL;
    }
    uint32_t since_foot = now(detector) - detector->last.foot;
    int32_t waited = (int32_t)(now(detector) - detector->last.steepest);
    int32_t left = since_foot > OLDEST ? -1 : LONGEST_BEAT(config->second) - waited;
    if (detector->next.strength) {
        int32_t age = (int32_t)(now(detector) - detector->next.steepest) - AUGPITN_TICK;
        left = waiting_time(config, detector) - age;
        if (left <= 0) {
            detector->wake_at = detector->ticks + (uint32_t)config->second / AUGPITN_TICK;
            return accept_upstroke(config, detector);
        }
    }
    if (since_foot > OLDEST || left < 0) {
        lose_pulse(detector);
        left = 0;
    } else {
        left = augpitn_min(left, (int32_t)(OLDEST - since_foot));
    }
    detector->wake_at = detector->ticks + (uint32_t)augpitn_max((left - 1) / AUGPITN_TICK + 1, 1);
    return NULL;
}

AUGPITN_HOT const augpitn_beat *tick(const augpitn_detector_config *config,
                                     augpitn_detector *detector, uint64_t sum)
{
    if (!bandpass(config, &detector->bandpass, sum) && check_range(&detector->bandpass)) {
        detector->overloaded_at = (now(detector) + AUGPITN_TICK) | 1;
    }
    int16_t *newest = detector->pulse + AUGPITN_OVERLAP + ++detector->ticks % AUGPITN_HISTORY;
    *newest = (int16_t)(detector->bandpass.pulse[0] >> AUGPITN_GUARD_BITS);
    /* This is the same place, but for the ticks that the overlap repeats. */
    detector->pulse[(detector->ticks + AUGPITN_OVERLAP) % AUGPITN_HISTORY] = *newest;
    bool is_peak = has_peaked(detector, newest);
    return is_peak || detector->ticks == detector->wake_at ? follow_pulse(config, detector, is_peak)
                                                           : NULL;
}

const augpitn_beat *augpitn_detector_push_block(const augpitn_detector_config *config,
                                                augpitn_detector *detector, const int32_t **samples,
                                                const int32_t *end)
{
    augpitn_bandpass *filter = &detector->bandpass;
    const int32_t *next = *samples;
    uint64_t sum = filter->sums[2];
    filter->sums[2] = 0;
    int32_t wanted = config->decimation - detector->phase;
    while (end - next >= wanted) {
        const int32_t *first = next;
        next += wanted;
        if (next[-1] == detector->previous) {
            watch_for_movement(detector, first, next);
            watch_for_clipping(config, detector);
        }
        detector->previous = next[-1];
        const augpitn_beat *beat = tick(config, detector, integrate(filter, sum, first, next));
        sum = 0;
        if (beat) {
            detector->phase = 0;
            *samples = next;
            return beat;
        }
        wanted = config->decimation;
    }
    detector->phase = config->decimation - wanted + (int32_t)(end - next);
    if (next != end) {
        watch_for_movement(detector, next, end);
        sum = integrate(filter, sum, next, end);
    }
    filter->sums[2] = sum;
    *samples = end;
    return NULL;
}

const augpitn_beat *augpitn_detector_push(const augpitn_detector_config *config,
                                          augpitn_detector *detector, int32_t sample)
{
    const int32_t *samples = &sample;
    return augpitn_detector_push_block(config, detector, &samples, &sample + 1);
}
