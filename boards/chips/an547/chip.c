/* Arm's AN547 design, in the secure state in which it starts. */
#include <string.h>

#include "chip.h"

#define UART_DATA REGISTER(0x59303000)
#define UART_STATE REGISTER(0x59303004)
#define UART_CTRL REGISTER(0x59303008)
#define UART_INTCLEAR REGISTER(0x5930300c)
#define UART_BAUDDIV REGISTER(0x59303010)

enum { TX_FULL = 1, RX_FULL = 2, RX_INTERRUPT = 2 };
enum { TX_ENABLE = 1, RX_ENABLE = 2, RX_INTERRUPT_ENABLE = 8 };
#define CORE_HZ 32000000
#define UART_HZ 25000000

uint32_t chip_start(void)
{
    UART_BAUDDIV = UART_HZ / BOARD_BAUD;
    UART_CTRL = TX_ENABLE | RX_ENABLE | RX_INTERRUPT_ENABLE;
    start_systick(CORE_HZ);
    return 0;
}

/* This board is only ever emulated, and an emulator's time says nothing of a chip's. */
uint32_t chip_ticks(void)
{
    return 0;
}

void chip_write(const uint8_t *bytes, size_t count)
{
    while (count-- != 0) {
        while (UART_STATE & TX_FULL) {
        }
        UART_DATA = *bytes++;
    }
}

void chip_uart_interrupt(void)
{
    UART_INTCLEAR = RX_INTERRUPT;
    while (UART_STATE & RX_FULL) {
        receive_byte((uint8_t)UART_DATA);
    }
}

void chip_flash_erase(uint32_t address)
{
    memset((void *)address, 0xff, BOARD_BLOCK_BYTES);
}

void chip_flash_program(uint32_t address, const uint32_t *words, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        REGISTER(address + 4 * i) &= words[i];
    }
}
