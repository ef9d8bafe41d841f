/* The device's end of `augpitn validate`, `load`, `record` and `monitor`. Give it two functions
 * and poll it:
 *
 *     static const augpitn_port port = {.read = uart_read, .write = uart_write};
 *     static augpitn_link link;
 *     for (;;) augpitn_link_poll(&link, &port, &augpitn_bp_model);
 *
 * The link has no authentication. Whoever can reach the port can use all that it offers. */
#ifndef AUGPITN_LINK_H
#define AUGPITN_LINK_H

#include "augpitn.h"
#include "augpitn_sensor.h"
#include "augpitn_session.h"
#include "augpitn_store.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What the sensor has given, and the host has not yet been told. */
typedef struct {
    bool running, estimating, has_result;
    uint32_t rate_millihz;
    augpitn_sensor_block block;
    uint32_t sent; /* of the block's samples */
    int32_t samples[2 * AUGPITN_SAMPLES_PER_EVENT];
    augpitn_result result;
} augpitn_measurement;

/* Starts as all zeros. */
typedef struct {
    /* Optional: lets a host start this sensor, for `record` and `monitor`. */
    const augpitn_sensor *sensor;
    /* Optional: an open store, which keeps the cuff readings that `monitor` hands over. */
    augpitn_store *store;
    /* Optional: set this to augpitn_link_load, beside a store, and a host can replace the model.
     * A firmware that leaves it out does not hold that code. */
    int (*load)(augpitn_store *store, const augpitn_request *request, uint32_t word,
                uint32_t *reply);

    augpitn_session session;
    augpitn_measurement measurement;
    bool borrowed; /* The wearer's calibration is set aside, while the host runs its tests. */
    bool wearer_has_stepped;
    augpitn_calibrated wearers;
    int32_t cuff[3];
} augpitn_link;

/* Answer every frame that has arrived. */
void augpitn_link_poll(augpitn_link *link, const augpitn_port *port, const augpitn_model *model);

/* While a host is connected, the model and the sensor are the host's. They come back when it says
 * goodbye or falls silent: the model after a gap and with its calibration, and the sensor stopped
 * if the host had started it. */
static inline bool augpitn_link_connected(const augpitn_link *link)
{
    return link->session.connected;
}

int augpitn_link_load(augpitn_store *store, const augpitn_request *request, uint32_t word,
                      uint32_t *reply);

#ifdef __cplusplus
}
#endif

#endif
