/* The firmware: a model, or anyone's network, behind the link. It measures only for a host. */
#include "chip.h"

#ifdef BOARD_NETWORK
#include "augpitn_network_link.h"
#else
#include "augpitn_link.h"
#endif

#define LONGEST_SLEEP_MS 50

static augpitn_port port;

/* Repeats for ever, so that a host hears it whenever it listens, and a debugger finds the fault
 * as it happened. */
void report_fault(uint32_t address)
{
    if (chip_sensor != NULL) {
        chip_sensor->stop(chip_sensor->context);
    }
    for (;;) {
        augpitn_link_fault(&port, address);
        for (volatile uint32_t pause = 0; pause < 500000; pause++) {
        }
    }
}

#ifdef BOARD_NETWORK

extern const augpitn_network BOARD_NETWORK;

static void serve(void)
{
    static augpitn_session session;
    for (;;) {
        augpitn_network_poll(&session, &port, &BOARD_NETWORK);
        chip_sleep(LONGEST_SLEEP_MS);
    }
}

#else

extern const augpitn_model BOARD_MODEL;
static augpitn_store store;
static augpitn_link link;

static void serve(void)
{
    augpitn_store_open(&store, &chip_flash, &BOARD_MODEL);
    link.store = &store;
    link.sensor = chip_sensor;
#if BOARD_LOADING
    link.load = augpitn_link_load;
#endif
    for (uint32_t before = chip_milliseconds();;) {
        augpitn_link_poll(&link, &port, &BOARD_MODEL);
        chip_sleep(LONGEST_SLEEP_MS);
        /* While the sensor runs its samples keep the time. A calibration ages without them too. */
        const uint32_t now = chip_milliseconds();
        if (!link.measurement.running) {
            augpitn_elapse(&BOARD_MODEL, now - before);
        }
        before = now;
    }
}

#endif

int main(void)
{
    port.read = chip_read;
    port.write = chip_write;
    port.buffer_bytes = RECEIVE_BUFFER_BYTES;
    port.milliseconds = chip_milliseconds;
    port.ticks = chip_ticks;
    port.tick_hz = chip_start();
    serve();
    return 0;
}
