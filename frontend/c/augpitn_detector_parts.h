/* What the detector's files share. Firmware needs only augpitn_detector.h. */
#ifndef AUGPITN_DETECTOR_PARTS_H
#define AUGPITN_DETECTOR_PARTS_H

#include "augpitn_detector.h"

/* What runs for every sample or tick is inlined even in a build for size. What runs a few times a
 * beat is kept out of line, so that the rest does not pay for its registers. */
#ifdef __GNUC__
#define AUGPITN_HOT static inline __attribute__((always_inline))
#define AUGPITN_COLD static __attribute__((noinline))
#else
#define AUGPITN_HOT static inline
#define AUGPITN_COLD static
#endif

enum augpitn_feature { AUGPITN_AMPLITUDE, AUGPITN_REFLECTION, AUGPITN_HEART_RATE };

static inline int32_t augpitn_abs(int32_t value)
{
    return value < 0 ? -value : value;
}
static inline int32_t augpitn_min(int32_t a, int32_t b)
{
    return a < b ? a : b;
}
static inline int32_t augpitn_max(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

/* The pulse at a tick. The AUGPITN_OVERLAP values before it can be read without wrapping.
 * Ticks wrap with the times that they come from, and the history's length divides their range. */
AUGPITN_HOT const int16_t *augpitn_pulse_at(const int16_t *pulse, uint32_t tick)
{
    return pulse + AUGPITN_OVERLAP + tick % AUGPITN_HISTORY;
}

static inline int32_t augpitn_slope_at(const int16_t *pulse, uint32_t tick)
{
    const int16_t *after = augpitn_pulse_at(pulse, tick + 1);
    return after[0] - after[-2];
}

/* The time of the top of the parabola through the values before, at and after a tick. */
uint32_t augpitn_vertex(uint32_t tick, int32_t before, int32_t at, int32_t after);

/* The first time from `from` on at which the pulse has stopped rising, or else about `to`. */
uint32_t augpitn_crest(const int16_t *pulse, uint32_t from, uint32_t to);

/* Fill in the values of the beat that begins with `upstroke` and lasts for `length`. `written`
 * counts the samples of the waveform, after which it is zero. */
void augpitn_measure(const augpitn_detector_config *config, const int16_t *pulse,
                     const augpitn_upstroke *upstroke, int32_t length, int32_t *values,
                     int32_t *written);

/* Compare a beat with those before it, and add to the flags that it already has. */
uint16_t augpitn_judge(const augpitn_detector_config *config, augpitn_quality *quality,
                       const int32_t *values, int32_t length, uint16_t flags);

#endif
