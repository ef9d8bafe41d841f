/* The firmware's link on the host, between standard input and standard output, with a flash in
 * memory and a sensor that does anything that its port allows. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "augpitn_bp.h"
#include "augpitn_link.h"

#define BLOCK_BYTES 4096

static uint32_t slots[6 * BLOCK_BYTES / 4];

static void write_bytes(const uint8_t *bytes, size_t count)
{
    if (count > AUGPITN_FRAME_BYTES) {
        abort();
    }
    fwrite(bytes, 1, count, stdout);
}

static int erase(void *context, uint32_t offset)
{
    memset((char *)context + offset, 0xff, BLOCK_BYTES);
    return 0;
}

static int program(void *context, uint32_t offset, const void *data, uint32_t count)
{
    memcpy((char *)context + offset, data, count);
    return 0;
}

static int stop(void *context)
{
    (void)context;
    return AUGPITN_SENSOR_OK;
}

static int start(void *context, uint32_t *rate_millihz)
{
    *rate_millihz = 250000;
    return stop(context);
}

static int take(void *context, int32_t *samples, uint32_t capacity, augpitn_sensor_block *block)
{
    block->count = (uint32_t)rand() % (capacity + 1);
    block->lost = rand() % 9 == 0 ? (uint32_t)rand() % 1000 : 0;
    block->lead_off = rand() % 9 == 0;
    for (uint32_t i = 0; i < block->count; i++) {
        samples[i] = rand();
    }
    return rand() % 50 == 0 ? AUGPITN_SENSOR_FAULT : stop(context);
}

int main(void)
{
    static const augpitn_port port = {.read = getchar, .write = write_bytes};
    static const augpitn_sensor sensor = {NULL, start, stop, take};
    static const augpitn_flash flash = {
        slots, erase, program, (const uint8_t *)slots, sizeof slots, BLOCK_BYTES, 4,
    };
    static augpitn_store store;
    static augpitn_link link = {.sensor = &sensor, .store = &store, .load = augpitn_link_load};

    augpitn_store_open(&store, &flash, &augpitn_bp_model);
    augpitn_link_poll(&link, &port, &augpitn_bp_model);
    fputs(augpitn_link_connected(&link) ? "connected" : "", stderr);
    return 0;
}
