/* What a Cortex-M's interrupts leave for the main loop: the UART's bytes, and the time. */
#include "chip.h"

#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define SYSTICK_VALUE REGISTER(0xe000e018)

enum { SYSTICK_ENABLE = 1, SYSTICK_INTERRUPT = 2, SYSTICK_CORE_CLOCK = 4 };

static volatile uint8_t ring[WAITING_BYTES];
static volatile uint32_t written, read, now_ms;

/* A byte that does not fit is dropped. Its frame then fails its CRC, and is sent again. */
void receive_byte(uint8_t byte)
{
    if (written - read < WAITING_BYTES) {
        ring[written % WAITING_BYTES] = byte;
        written++;
    }
}

int chip_read(void)
{
    if (written == read) {
        return -1;
    }
    const uint8_t byte = ring[read % WAITING_BYTES];
    read++;
    return byte;
}

void start_systick(uint32_t core_hz)
{
    SYSTICK_RELOAD = core_hz / TICKS_PER_SECOND - 1;
    SYSTICK_VALUE = 0;
    SYSTICK_CONTROL = SYSTICK_ENABLE | SYSTICK_INTERRUPT | SYSTICK_CORE_CLOCK;
}

void count_tick(void)
{
    now_ms += 1000 / TICKS_PER_SECOND;
}

uint32_t chip_milliseconds(void)
{
    return now_ms;
}

void chip_sleep(uint32_t milliseconds)
{
    const uint32_t start = now_ms;
    while (written == read && now_ms - start < milliseconds) {
        /* A masked interrupt still ends WFI, so one that comes after this test is not slept
         * through. With a debugger attached, an STM32F4 can run wrong instructions on waking,
         * which ST's errata sheet cures with three NOPs. */
        __asm__ volatile("cpsid i" ::: "memory");
        if (written == read) {
            __asm__ volatile("wfi\n\tnop\n\tnop\n\tnop" ::: "memory");
        }
        __asm__ volatile("cpsie i\n\tisb" ::: "memory");
    }
}
