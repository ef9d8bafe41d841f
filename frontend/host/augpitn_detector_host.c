/* The loop over samples, which Python would be too slow for. It is not part of the firmware. */
#include <stddef.h>
#include <string.h>

#include "augpitn_detector.h"

#ifdef _WIN32
__declspec(dllexport)
#endif
/* Write a row for each beat after a reset: foot, flags, then the values. Returns their number. */
size_t augpitn_detect(const augpitn_detector_config *config, const int32_t *samples, size_t count,
                      int32_t *rows, size_t capacity)
{
    size_t values = AUGPITN_FEATURES + (size_t)config->window, beats = 0;
    augpitn_detector detector;
    augpitn_detector_reset(&detector);
    const int32_t *end = samples + count;
    const augpitn_beat *beat;
    while (beats < capacity &&
           (beat = augpitn_detector_push_block(config, &detector, &samples, end))) {
        int32_t *row = rows + beats++ * (2 + values);
        row[0] = (int32_t)beat->foot;
        row[1] = beat->flags;
        memcpy(row + 2, beat->values, values * sizeof *row);
    }
    return beats;
}
