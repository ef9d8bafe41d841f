/* The clock, and the last half minute of beats, from which a reading is made. Private to the
 * library: firmware calls augpitn_reading. */
#ifndef AUGPITN_RECENT_H
#define AUGPITN_RECENT_H

#include <stdint.h>

#include "augpitn_constants.h"

/* Starts as all zeros. */
typedef struct {
    uint32_t now_s, beat_at_s;
    /* What has passed of the next second: by samples, in thousandths of one, and otherwise. */
    uint32_t fraction, milliseconds;
    uint8_t pulse_left_s; /* until the latest beat is too old to show that there is a pulse */
    uint8_t clean_left_s; /* until the latest clean beat is too old to vouch for a reading */
    /* A running average of the clean beats' half-widths. */
    int32_t half_width[3];
    /* A ring, indexed by the time. A word has a second's first clean beat, in whole mmHg, and the
     * count of them. So the memory that is needed does not grow with the heart rate. */
    uint32_t seconds[AUGPITN_READING_SECONDS];
} augpitn_recent;

struct augpitn_result;

void augpitn_recent_next_second(augpitn_recent *recent);

/* Move the clock on by these samples. A second is `rate_millihz` thousandths of a sample. */
static inline void augpitn_recent_count(augpitn_recent *recent, uint32_t samples,
                                        uint32_t rate_millihz)
{
    uint64_t fraction = (uint64_t)samples * 1000 + recent->fraction;
    for (; fraction >= rate_millihz; fraction -= rate_millihz) {
        augpitn_recent_next_second(recent);
    }
    recent->fraction = (uint32_t)fraction;
}

void augpitn_recent_add(augpitn_recent *recent, const struct augpitn_result *result);
/* Forget the pressures. The clock, and that there is a pulse, are kept. */
void augpitn_recent_clear(augpitn_recent *recent);

#endif
