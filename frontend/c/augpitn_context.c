#include "augpitn_context.h"

#include "augpitn_estimator_layout.h"
#include "augpitn_flags.h"

#define FEATURES AUGPITN_FEATURE_COUNT
#define FULL_SCALE 32768
/* Averages carry extra bits, so that a slow one still follows a small change. */
#define EXTRA_BITS 8
/* A value is familiar up to this power of two times its reach. */
#define FAMILIAR_SHIFT 1
#define MOST_AVERAGES 8
/* The difference of two values within this bound fits in 32 bits. */
#define LARGEST_VALUE 0x3fffffff

static int32_t bounded(int32_t value)
{
    return value > LARGEST_VALUE ? LARGEST_VALUE : value < -LARGEST_VALUE ? -LARGEST_VALUE : value;
}

static uint32_t distance(int32_t a, int32_t b)
{
    return a < b ? (uint32_t)b - (uint32_t)a : (uint32_t)a - (uint32_t)b;
}

/* Map centre - reach to centre + reach onto int16. The gain keeps the product within 31 bits. */
static int32_t scaled(const int32_t *scale, int32_t value)
{
    uint32_t reach = (uint32_t)scale[AUGPITN_COLUMN_REACH];
    uint32_t away = distance(value, scale[AUGPITN_COLUMN_CENTRE]);
    uint32_t steps = (away < reach ? away : reach) >> scale[AUGPITN_COLUMN_SHIFT];
    int32_t size = (int32_t)(steps * (uint32_t)scale[AUGPITN_COLUMN_GAIN] >> 16);
    return value < scale[AUGPITN_COLUMN_CENTRE] ? -size : size;
}

int32_t augpitn_even_shift(uint8_t beats_before)
{
    int32_t shift = 0;
    for (int32_t beats = beats_before + 1; beats > 1; beats >>= 1) {
        shift++;
    }
    return shift;
}

bool augpitn_context_check(const int32_t *config, uint32_t words, int32_t window, uint32_t inputs,
                           uint32_t state_words)
{
    if (words < AUGPITN_HEADER_WORDS) {
        return false;
    }
    const uint32_t samples = (uint32_t)config[AUGPITN_HEADER_SAMPLES];
    const uint32_t positions = (uint32_t)config[AUGPITN_HEADER_POSITIONS];
    const uint32_t averages = (uint32_t)config[AUGPITN_HEADER_AVERAGES];
    const uint32_t columns = FEATURES + samples;
    if (samples > (uint32_t)window || positions < samples || positions > inputs ||
        averages > MOST_AVERAGES || (FEATURES + positions) * (averages + 1) != inputs ||
        columns * averages >= state_words ||
        AUGPITN_HEADER_WORDS + averages + columns * AUGPITN_COLUMN_WORDS > words) {
        return false;
    }
    const int32_t *word = config + AUGPITN_HEADER_WORDS;
    bool is_safe = true;
    for (uint32_t i = 0; i < averages; i++) {
        is_safe &= *word++ >= 0;
    }
    for (uint32_t i = 0; i < columns; i++, word += AUGPITN_COLUMN_WORDS) {
        is_safe &= (uint32_t)word[AUGPITN_COLUMN_SHIFT] < 32;
    }
    return is_safe;
}

void augpitn_context_reset(int32_t *state)
{
    state[0] = 0;
}

uint16_t augpitn_context_push(const int32_t *config, int32_t *state, const int32_t *values,
                              bool keep, int16_t *input)
{
    const int32_t averages = config[AUGPITN_HEADER_AVERAGES];
    const int32_t *shifts = config + AUGPITN_HEADER_WORDS;
    const int32_t *scale = shifts + averages;
    const int32_t warm_up = augpitn_even_shift((uint8_t)state[0]);
    int32_t *average = state + 1;
    bool far = false;
    bool faint = true;

    for (int32_t column = 0; column < FEATURES + config[AUGPITN_HEADER_SAMPLES];
         column++, scale += AUGPITN_COLUMN_WORDS) {
        int32_t value = bounded(values[column]);
        faint &=
            column < FEATURES || distance(value, 0) < (uint32_t)config[AUGPITN_HEADER_FAINTEST];
        if (column > FEATURES && config[AUGPITN_HEADER_SLOPES]) {
            value -= bounded(values[column - 1]);
        }
        far |= distance(value, scale[AUGPITN_COLUMN_CENTRE]) >> FAMILIAR_SHIFT >
               (uint32_t)scale[AUGPITN_COLUMN_REACH];
        int32_t now = scaled(scale, value);
        *input++ = (int16_t)now;

        /* Averages are offset to be positive. */
        uint32_t level = (uint32_t)(now + FULL_SCALE) << EXTRA_BITS;
        for (int32_t i = 0; i < averages; i++, average++) {
            int32_t shift = shifts[i] < warm_up ? shifts[i] : warm_up;
            uint32_t next = (uint32_t)*average - ((uint32_t)*average >> shift) + (level >> shift);
            if (keep) {
                *average = (int32_t)next;
            }
            *input++ = (int16_t)((int32_t)(next >> EXTRA_BITS) - FULL_SCALE);
        }
    }
    for (int32_t i =
             (config[AUGPITN_HEADER_POSITIONS] - config[AUGPITN_HEADER_SAMPLES]) * (averages + 1);
         i > 0; i--) {
        *input++ = 0;
    }
    if (keep && state[0] < UINT8_MAX) {
        state[0]++;
    }
    return far || faint ? AUGPITN_FLAG_UNFAMILIAR : 0;
}
