/* The port to a sensor: any analogue front end that collects samples in a FIFO. */
#ifndef AUGPITN_SENSOR_H
#define AUGPITN_SENSOR_H

#include <stdbool.h>
#include <stdint.h>

#include "augpitn_sensor_status.h"

/* What one `take` found. */
typedef struct {
    uint32_t count; /* samples taken, which follow one another without a gap */
    uint32_t lost;  /* samples that were lost just before the first of them */
    bool lead_off;  /* an electrode is off, so these samples do not measure the wearer */
} augpitn_sensor_block;

/* Each function returns AUGPITN_SENSOR_OK, which is 0, or another of that family. After an
 * error the sensor has stopped, and so has any current that it drives. */
typedef struct {
    void *context; /* handed to each function */

    /* Start afresh, with an empty FIFO. `*rate_millihz` asks for a sampling rate, or with 0 for
     * the sensor's own, and is replaced by the nearest rate that the sensor has. */
    int (*start)(void *context, uint32_t *rate_millihz);
    /* This is safe at any time, also before `start`. */
    int (*stop)(void *context);
    /* Take up to `capacity` of the oldest samples, without waiting. The rest stay in the FIFO. */
    int (*take)(void *context, int32_t *samples, uint32_t capacity, augpitn_sensor_block *block);
} augpitn_sensor;

#endif
