/* Nordic nRF51 and nRF52, which share this UART, timer and GPIO. */
#include "chip.h"
#include "gpio.h"

#define CLOCK_HFCLKSTART REGISTER(0x40000000)
#define CLOCK_HFCLKSTARTED REGISTER(0x40000100)

#define UART_STARTRX REGISTER(0x40002000)
#define UART_STARTTX REGISTER(0x40002008)
#define UART_RXDRDY REGISTER(0x40002108)
#define UART_TXDRDY REGISTER(0x4000211c)
#define UART_INTENSET REGISTER(0x40002304)
#define UART_ENABLE REGISTER(0x40002500)
#define UART_PSELTXD REGISTER(0x4000250c)
#define UART_PSELRXD REGISTER(0x40002514)
#define UART_RXD REGISTER(0x40002518)
#define UART_TXD REGISTER(0x4000251c)
#define UART_BAUDRATE REGISTER(0x40002524)

#define TIMER_START REGISTER(0x40008000)
#define TIMER_CAPTURE REGISTER(0x40008040)
#define TIMER_BITMODE REGISTER(0x40008508)
#define TIMER_PRESCALER REGISTER(0x40008510)
#define TIMER_CC REGISTER(0x40008540)
/* Its second channel gives the tick, because the nRF51 has no SysTick. */
#define TICK_COMPARED REGISTER(0x40008144)
#define TICK_INTENSET REGISTER(0x40008304)
#define TICK_CC REGISTER(0x40008544)

#define NVMC_READY REGISTER(0x4001e400)
#define NVMC_CONFIG REGISTER(0x4001e504)
#define NVMC_ERASEPAGE REGISTER(0x4001e508)

enum { UART_ENABLED = 4, UART_INT_RXDRDY = 1 << 2, TIMER_32_BITS = 3 };
enum { TICK_INTERRUPT = 1 << 17 };
enum { NVMC_READ_ONLY, NVMC_WRITE, NVMC_ERASE };
#define PERIPHERAL_HZ 16000000
#define TICK_PERIOD (PERIPHERAL_HZ / TICKS_PER_SECOND)
#define CRYSTAL_POLLS 100000

static void write_and_wait(volatile uint32_t *target, uint32_t value)
{
    *target = value;
    __asm__ volatile("dsb" ::: "memory");
    while (!NVMC_READY) {
    }
}

void chip_flash_erase(uint32_t address)
{
    write_and_wait(&NVMC_CONFIG, NVMC_ERASE);
    write_and_wait(&NVMC_ERASEPAGE, address);
    write_and_wait(&NVMC_CONFIG, NVMC_READ_ONLY);
}

void chip_flash_program(uint32_t address, const uint32_t *words, uint32_t count)
{
    write_and_wait(&NVMC_CONFIG, NVMC_WRITE);
    for (uint32_t i = 0; i < count; i++) {
        write_and_wait(&REGISTER(address) + i, words[i]);
    }
    write_and_wait(&NVMC_CONFIG, NVMC_READ_ONLY);
}

#ifdef BOARD_HARDENED_REVISION
#define FICR_REVISION REGISTER(0x10000134)
#define UICR_APPROTECT REGISTER(0x10001208)
#define APPROTECT_DISABLE REGISTER(0x40000558)
#define NVMC_ICACHECNF REGISTER(0x4001e540)
#define APPROTECT_OPEN 0x5a

/* Newer nRF52 revisions lock the debug port at every reset, unless both the UICR and the firmware
 * open it, and only a mass erase gets back in. An erased UICR, which on older ones means open, is
 * opened here for the next reset. A UICR that someone has set to lock the chip is obeyed. */
static void keep_debug_port_open(void)
{
    if (FICR_REVISION < BOARD_HARDENED_REVISION) {
        return;
    }
    if (UICR_APPROTECT == 0xffffffff) {
        const uint32_t open = APPROTECT_OPEN;
        chip_flash_program((uintptr_t)&UICR_APPROTECT, &open, 1);
    }
    APPROTECT_DISABLE = UICR_APPROTECT;
}
#endif

uint32_t chip_start(void)
{
#ifdef BOARD_SPI
    chip_spi_start();
    stop_sensor();
#endif
#ifdef BOARD_HARDENED_REVISION
    keep_debug_port_open();
    NVMC_ICACHECNF = 1;
#endif
    /* The RC oscillator, which keeps running if there is no crystal, is marginal for a UART. */
    CLOCK_HFCLKSTART = 1;
    for (uint32_t polls = 0; !CLOCK_HFCLKSTARTED && polls < CRYSTAL_POLLS; polls++) {
    }

    TIMER_BITMODE = TIMER_32_BITS;
    TIMER_PRESCALER = 0;
    TICK_CC = TICK_PERIOD;
    TICK_INTENSET = TICK_INTERRUPT;
    TIMER_START = 1;

    GPIO_OUTSET(BOARD_TX_PORT) = 1u << BOARD_TX_PIN;
    GPIO_PIN_CNF(BOARD_TX_PORT, BOARD_TX_PIN) = PIN_OUTPUT;
    GPIO_PIN_CNF(BOARD_RX_PORT, BOARD_RX_PIN) = PIN_INPUT_PULLED_UP;
    UART_PSELTXD = 32 * BOARD_TX_PORT + BOARD_TX_PIN;
    UART_PSELRXD = 32 * BOARD_RX_PORT + BOARD_RX_PIN;
    /* The baud rate as a fraction of the clock, in the register's top 20 bits. */
    UART_BAUDRATE = (uint32_t)((((uint64_t)BOARD_BAUD << 32) / PERIPHERAL_HZ + 0x800) & ~0xfffu);
    UART_ENABLE = UART_ENABLED;
    UART_INTENSET = UART_INT_RXDRDY;
    UART_STARTRX = 1;
    UART_STARTTX = 1;
    return PERIPHERAL_HZ;
}

uint32_t chip_ticks(void)
{
    TIMER_CAPTURE = 1;
    return TIMER_CC;
}

void chip_write(const uint8_t *bytes, size_t count)
{
    while (count-- != 0) {
        UART_TXDRDY = 0;
        UART_TXD = *bytes++;
        while (!UART_TXDRDY) {
        }
    }
}

void chip_timer_interrupt(void)
{
    TICK_COMPARED = 0;
    /* An erase stalls the core for several ticks, and the next must lie ahead of the counter. */
    while ((int32_t)(chip_ticks() - TICK_CC) >= 0) {
        TICK_CC += TICK_PERIOD;
        count_tick();
    }
}

void chip_uart_interrupt(void)
{
    /* The event is cleared first, because reading RXD raises it again for the next byte. */
    while (UART_RXDRDY) {
        UART_RXDRDY = 0;
        receive_byte((uint8_t)UART_RXD);
    }
}
