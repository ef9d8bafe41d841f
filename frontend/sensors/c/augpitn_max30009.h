/* A driver for Analog Devices' MAX30009 bioimpedance front end, over SPI.
 *
 * IT DRIVES CURRENT THROUGH A PERSON, AND HAS NEVER RUN ON HARDWARE. It expects the data sheet's
 * circuit for four electrodes, with its protection: current through EL1 and EL4, voltage between
 * EL2B and EL3B, and 47 nF between DRVXC and DRVSJ. Its samples are the in-phase component.
 */
#ifndef AUGPITN_MAX30009_H
#define AUGPITN_MAX30009_H

#include "augpitn_max30009_registers.h"
#include "augpitn_sensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    void *context; /* handed to both functions */
    /* Select the chip, send the bytes in SPI mode 0 and replace them with those received, then
     * release it. Returns 0, or anything else for an error. */
    int (*exchange)(void *context, uint8_t *bytes, uint32_t count);
    /* A clock that wraps at 2^32, and advances in steps of at most 10. */
    uint32_t (*milliseconds)(void *context);

    /* Unless `start` asks for another. */
    uint32_t rate_millihz;
    /* The stimulus gets the lowest frequency that suits the rate and is at least this. */
    uint32_t stimulus_hz;
    uint8_t current; /* RMS, such as AUGPITN_MAX30009_32_UA */
    uint8_t gain;    /* such as AUGPITN_MAX30009_GAIN_10 */
} augpitn_max30009_config;

/* Set `config`, and leave the rest as zeros. */
typedef struct {
    const augpitn_max30009_config *config;
    uint32_t rate_millihz; /* 0 while it is stopped */
    uint32_t taken_ms;
    uint16_t left;    /* in the FIFO at that time */
    uint16_t suspect; /* samples in the FIFO from while a lead was off */
    uint8_t status;   /* the first error of this call */
} augpitn_max30009;

/* The functions of an `augpitn_sensor` whose context is an `augpitn_max30009`. Starting takes a
 * quarter of a second. The chip outlasts a reset of the processor, so stop it after each one. */
int augpitn_max30009_start(void *context, uint32_t *rate_millihz);
int augpitn_max30009_stop(void *context);
int augpitn_max30009_take(void *context, int32_t *samples, uint32_t capacity,
                          augpitn_sensor_block *block);

#ifdef __cplusplus
}
#endif

#endif
