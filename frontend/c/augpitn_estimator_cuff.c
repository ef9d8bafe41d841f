/* From the network's pressures to the estimate: the offset that cuff readings have set, and the
 * 90% interval. Pressures in here are coarse, in units of 1 / AUGPITN_COARSE_PER_MMHG of a mmHg. */
#include "augpitn_estimator_parts.h"

#define COARSE AUGPITN_COARSE_PER_MMHG
#define FINE (AUGPITN_PER_MMHG / COARSE)
#define LOWEST (10 * AUGPITN_PER_MMHG)
#define HIGHEST (400 * AUGPITN_PER_MMHG)
#define WIDEST (150 * COARSE)
/* The mean of the network's recent pressures gives a new beat the weight 2 ** -RECENT_SHIFT. */
#define RECENT_SHIFT 4
#define FEWEST_BEATS 3
#define CUFF_ERROR (5 * COARSE / 2)

enum { SBP, DBP, MAP };

static int32_t magnitude(int32_t value)
{
    return value < 0 ? -value : value;
}

/* Three independent errors: what the pulse never tells, what an unlike pulse hides, and a share
 * of the change since calibration. A fresh reading narrows the interval, and a step or overflow
 * widens it. */
static int32_t half_width(const augpitn_estimator_config *config, augpitn_assessment assessment,
                          int target, int32_t change)
{
    const uint32_t base = config->base_width[target], novel = config->novel_width[target];
    const uint32_t moved = (uint32_t)magnitude(change) * config->change_share / AUGPITN_PER_SHARE;
    const uint32_t far =
        assessment.distance < AUGPITN_STRANGE ? assessment.distance : AUGPITN_STRANGE;
    const uint32_t stale = base * base + novel * novel * far / AUGPITN_FAMILIAR;
    const uint32_t saved = AUGPITN_FRESH_SAVING * assessment.freshness / UINT16_MAX;
    const uint32_t square = stale - stale * saved / AUGPITN_PER_SHARE + moved * moved;
    const bool is_wider = assessment.flags & (AUGPITN_FLAG_STEPPED | AUGPITN_FLAG_SATURATED);
    const uint32_t factor = is_wider ? AUGPITN_WIDER_IF_FLAGGED : AUGPITN_PER_SHARE;
    const uint32_t width = augpitn_square_root(square) * factor / AUGPITN_PER_SHARE;
    return augpitn_within((int32_t)width, COARSE, WIDEST);
}

void augpitn_estimator_finish(const augpitn_estimator_config *config,
                              augpitn_estimator_state *state,
                              const augpitn_calibration *calibration, augpitn_assessment assessment,
                              const int32_t *outputs, augpitn_estimate *estimate)
{
    *estimate = (augpitn_estimate){.flags = assessment.flags};
    if (assessment.flags & AUGPITN_POOR_QUALITY) {
        return;
    }
    for (int i = 0; i < AUGPITN_PRESSURES; i++) {
        if (!config->usual[i]) {
            continue;
        }
        const int32_t output = augpitn_within(outputs[i], LOWEST, HIGHEST);
        const int32_t recent = augpitn_within(state->recent[i], LOWEST, HIGHEST);
        const int32_t beats = augpitn_within(assessment.beats, 1, 1 << RECENT_SHIFT);
        state->recent[i] = recent + (output - recent) / beats;

        const int32_t pressure =
            augpitn_within(output + calibration->offset[i] * FINE, LOWEST, HIGHEST);
        const int32_t anchor = calibration->reading[i] ? calibration->reading[i] : config->usual[i];
        const int32_t width = half_width(config, assessment, i, pressure / FINE - anchor) * FINE;
        estimate->pressure[i] = pressure;
        estimate->low[i] = pressure - width > LOWEST ? pressure - width : LOWEST;
        estimate->high[i] = pressure + width;
    }
}

static bool is_plausible(const int32_t *cuff)
{
    static const uint8_t rising[] = {DBP, MAP, SBP};
    int32_t below = AUGPITN_LOWEST_CUFF_MMHG * AUGPITN_PER_MMHG - 1;
    for (int i = 0; i < AUGPITN_PRESSURES; i++) {
        const int32_t pressure = cuff[rising[i]];
        if (pressure && pressure <= below) {
            return false;
        }
        below = pressure ? pressure : below;
    }
    return below <= AUGPITN_HIGHEST_CUFF_MMHG * AUGPITN_PER_MMHG;
}

/* The pulse's size alone cannot tell gain from pressure. The reading can: in training, the pulse
 * had a known size at that pressure, and what it lacks of that size now is the gain's doing. */
static void correct_gain(const augpitn_estimator_config *config, augpitn_estimator_state *state,
                         augpitn_calibration *calibration, int target, int32_t cuff)
{
    const int32_t change = cuff / FINE - config->usual[target];
    const int32_t expected = change * config->size_per_pressure[target] / AUGPITN_PER_SHARE;
    const int32_t input =
        state->averages[AUGPITN_TERM_HEIGHT][AUGPITN_MIDDLE] >> AUGPITN_AVERAGE_BITS;
    const int32_t scale = augpitn_within(config->scale[AUGPITN_TERM_HEIGHT], 1, INT16_MAX);
    const int32_t lack = expected - input * (1 << AUGPITN_SCALE_BITS) / scale / AUGPITN_COARSE_TERM;
    state->has_new_gain = state->has_stepped || magnitude(lack) > config->size_scatter;
    if (!state->has_new_gain) {
        return;
    }
    const int32_t gain = augpitn_within(calibration->gain + lack, -8191, 8191);
    const int32_t rise = (gain - calibration->gain) * AUGPITN_COARSE_TERM;
    calibration->gain = (int16_t)gain;
    for (int i = AUGPITN_TERM_AMPLITUDE; i <= AUGPITN_TERM_HEIGHT; i += AUGPITN_TERM_HEIGHT) {
        /* The slow average may still hold beats from before a step. */
        int32_t *average = state->averages[i];
        const int32_t moved = (average[AUGPITN_MIDDLE] >> AUGPITN_AVERAGE_BITS) +
                              (augpitn_times(rise, config->scale[i]) >> AUGPITN_SCALE_BITS);
        average[AUGPITN_MIDDLE] = average[AUGPITN_SLOW] =
            augpitn_times(moved, 1 << AUGPITN_AVERAGE_BITS);
        state->fast[i] = augpitn_clipped(moved);
    }
}

enum augpitn_cuff augpitn_estimator_begin_cuff(const augpitn_estimator_config *config,
                                               augpitn_estimator_state *state,
                                               augpitn_calibration *calibration,
                                               const int32_t *cuff, int16_t *inputs)
{
    int target = 0;
    while (target < AUGPITN_PRESSURES && !(cuff[target] && config->usual[target])) {
        target++;
    }
    if (!is_plausible(cuff)) {
        return AUGPITN_CUFF_IMPLAUSIBLE;
    }
    if (target == AUGPITN_PRESSURES) {
        return AUGPITN_CUFF_OTHER_PRESSURE;
    }
    if (state->beats < FEWEST_BEATS || state->poor_beats > AUGPITN_LONGEST_ARTEFACT) {
        return AUGPITN_CUFF_NO_BEATS;
    }
    state->has_new_gain = false;
    if (config->has_context) {
        return AUGPITN_CUFF_ACCEPTED;
    }
    if (state->has_stepped || !state->knows_gain) {
        correct_gain(config, state, calibration, target, cuff[target]);
    }
    for (int i = 0; i < AUGPITN_TERMS * AUGPITN_TIMESCALES; i++) {
        const int term = i / AUGPITN_TIMESCALES;
        const bool is_slow = i % AUGPITN_TIMESCALES == AUGPITN_TIMESCALES - 1;
        const int32_t average = state->averages[term][is_slow ? AUGPITN_SLOW : AUGPITN_MIDDLE];
        inputs[i] = augpitn_clipped(average >> AUGPITN_AVERAGE_BITS);
    }
    return AUGPITN_CUFF_ACCEPTED;
}

void augpitn_estimator_finish_cuff(const augpitn_estimator_config *config,
                                   augpitn_estimator_state *state, augpitn_calibration *calibration,
                                   const int32_t *cuff, const int32_t *outputs)
{
    /* A cuff errs too, so a quarter of a difference is put down to it, up to its usual error. A
     * reading that follows another at once is averaged with it. */
    const int32_t fresh = state->has_stepped || state->has_new_gain ? 0 : state->freshness;
    const int32_t doubt = 4 + 4 * (fresh + 1024) / UINT16_MAX;
    const int32_t most = CUFF_ERROR + 4 * CUFF_ERROR * fresh / UINT16_MAX;
    int32_t moves[AUGPITN_PRESSURES] = {0};
    for (int i = 0; i < AUGPITN_PRESSURES; i++) {
        /* The recent pressures were computed at the old gain. */
        const int32_t recent = state->has_new_gain ? outputs[i] : state->recent[i];
        state->recent[i] = augpitn_within(recent, LOWEST, HIGHEST);
        if (config->usual[i] && cuff[i]) {
            const int32_t error = (cuff[i] - state->recent[i]) / FINE - calibration->offset[i];
            moves[i] = error - augpitn_within(error * doubt / 16, -most, most);
        } else if (i == MAP && cuff[SBP] && cuff[DBP]) {
            /* Most cuffs show no mean, which moves a third of the way from diastolic to systolic.
             */
            moves[i] = (moves[SBP] + 2 * moves[DBP]) / 3;
        } else {
            continue;
        }
        const int32_t offset = augpitn_within(calibration->offset[i] + moves[i], -16000, 16000);
        calibration->offset[i] = (int16_t)offset;
        calibration->reading[i] = (int16_t)(state->recent[i] / FINE + offset);
    }
    state->has_stepped = state->heights_held = 0;
    state->knows_gain = true;
    state->freshness = UINT16_MAX;
}
