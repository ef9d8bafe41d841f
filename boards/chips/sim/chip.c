/* The virtual boards, whose peripherals move a whole buffer at once. */
#include "chip.h"
#include "virtual_chip.h"

#define SIM(name) REGISTER(AUGPITN_SIM_BASE + AUGPITN_REGISTER_##name)

static uint8_t received[WAITING_BYTES];
static uint32_t next, received_count;

static uint32_t transfer(volatile uint32_t *direction, const void *buffer, size_t bytes)
{
    SIM(BUFFER) = (uintptr_t)buffer;
    __asm__ volatile("" ::: "memory");
    *direction = bytes;
    __asm__ volatile("" ::: "memory");
    return SIM(MOVED);
}

uint32_t chip_start(void)
{
    SIM(INTERRUPT_ENABLE) =
        AUGPITN_INTERRUPT_UART | AUGPITN_INTERRUPT_TIMER | AUGPITN_INTERRUPT_SENSOR;
#ifdef BOARD_SENSOR_CURRENT
    stop_sensor();
#endif
    return 0;
}

/* An emulator's time says nothing of a chip's, so these boards do not time a beat. */
uint32_t chip_ticks(void)
{
    return 0;
}

uint32_t chip_milliseconds(void)
{
    return SIM(MILLISECONDS);
}

void chip_write(const uint8_t *bytes, size_t count)
{
    transfer(&SIM(TRANSMIT), bytes, count);
}

int chip_read(void)
{
    if (next == received_count) {
        next = 0;
        received_count = transfer(&SIM(RECEIVE), received, sizeof received);
    }
    return next < received_count ? received[next++] : -1;
}

void chip_sleep(uint32_t milliseconds)
{
    if (next == received_count) {
        SIM(ALARM) = milliseconds;
        __asm__ volatile("wfi" ::: "memory");
    }
}

int chip_spi_exchange(uint8_t *bytes, uint32_t count)
{
    return transfer(&SIM(SPI_EXCHANGE), bytes, count) != count;
}

uint32_t chip_played_milliseconds(void)
{
    return SIM(SENSOR_MILLISECONDS);
}

uint32_t chip_played_rate_millihz(void)
{
    return SIM(SENSOR_RATE_MILLIHZ);
}

void chip_flash_erase(uint32_t address)
{
    SIM(FLASH_ADDRESS) = address;
    SIM(FLASH_ERASE) = 1;
}

void chip_flash_program(uint32_t address, const uint32_t *words, uint32_t count)
{
    SIM(FLASH_ADDRESS) = address;
    transfer(&SIM(FLASH_PROGRAM), words, count * sizeof *words);
}
