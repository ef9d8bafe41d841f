/* What the portable firmware needs from a chip. `board.h` is generated from the description. */
#ifndef CHIP_H
#define CHIP_H

#include <stddef.h>
#include <stdint.h>

#include "augpitn_flash.h"
#include "augpitn_sensor.h"
#include "board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

/* What a host may send ahead: the bytes that wait for chip_read, and the frame that the link is
 * answering meanwhile. */
#define WAITING_BYTES 128
#define RECEIVE_BUFFER_BYTES (WAITING_BYTES + AUGPITN_FRAME_BYTES)

/* Start the clock, the timer and the UART. Returns the rate of chip_ticks. */
uint32_t chip_start(void);
uint32_t chip_ticks(void);
void chip_write(const uint8_t *bytes, size_t count);

/* The next byte received, or -1 if none is waiting. */
int chip_read(void);

/* Time since the start, for timeouts. It wraps at 2^32. */
uint32_t chip_milliseconds(void);

/* Sleep until a byte is waiting, or for about this long at most. It may return sooner. */
void chip_sleep(uint32_t milliseconds);

/* The two slots. The core may stall during an erase or a write, and miss bytes that arrive. */
extern const augpitn_flash chip_flash;

/* The board's sensor, or NULL if its description has none. */
extern const augpitn_sensor *const chip_sensor;

/* What follows is between a chip's folder and the portable files, and is not for main.c. */

/* For slots.c, which checks the arguments before and the flash after. */
void chip_flash_erase(uint32_t address);
void chip_flash_program(uint32_t address, const uint32_t *words, uint32_t count);

/* For sensor.c, on a board that has one. An exchange returns 0 unless it failed. The sensor
 * outlasts a reset of the processor, so chip_start stops it as soon as it has started the bus. */
void chip_spi_start(void);
int chip_spi_exchange(uint8_t *bytes, uint32_t count);
void stop_sensor(void);

/* On a virtual board, the clock and the rate (or 0) of the recording that its sensor measures. */
uint32_t chip_played_milliseconds(void);
uint32_t chip_played_rate_millihz(void);

/* A chip with a UART interrupt hands each byte and each tick to events.c, which provides
 * chip_read, chip_milliseconds and chip_sleep. */
#define TICKS_PER_SECOND 100
void chip_uart_interrupt(void);
void chip_timer_interrupt(void);
void receive_byte(uint8_t byte);
void count_tick(void);
void start_systick(uint32_t core_hz);

/* For the start-up code of each architecture. */
void start_program(void);
void report_fault(uint32_t address);

#endif
