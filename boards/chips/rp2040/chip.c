/* Raspberry Pi RP2040, at 125 MHz from a 12 MHz crystal. */
#include "chip.h"

#define CLK_REF_CTRL REGISTER(0x40008030)
#define CLK_REF_SELECTED REGISTER(0x40008038)
#define CLK_SYS_CTRL REGISTER(0x4000803c)
#define CLK_SYS_SELECTED REGISTER(0x40008044)
#define CLK_PERI_CTRL REGISTER(0x40008048)
#define RESETS REGISTER(0x4000c000)
#define RESETS_DONE REGISTER(0x4000c008)
#define GPIO_CTRL(pin) REGISTER(0x40014004 + 8 * (pin))
#define PAD(pin) REGISTER(0x4001c004 + 4 * (pin))
#define XOSC_CTRL REGISTER(0x40024000)
#define XOSC_STATUS REGISTER(0x40024004)
#define XOSC_STARTUP REGISTER(0x4002400c)
#define PLL_CS REGISTER(0x40028000)
#define PLL_PWR REGISTER(0x40028004)
#define PLL_FBDIV REGISTER(0x40028008)
#define PLL_PRIM REGISTER(0x4002800c)
#define TIMER_RAW_LOW REGISTER(0x40054028)
#define WATCHDOG_TICK REGISTER(0x4005802c)

#define UART(offset) REGISTER(0x40034000 + 0x4000 * BOARD_UART + (offset))
#define UART_DR UART(0x00)
#define UART_FR UART(0x18)
#define UART_IBRD UART(0x24)
#define UART_FBRD UART(0x28)
#define UART_LCR_H UART(0x2c)
#define UART_CR UART(0x30)
#define UART_IMSC UART(0x38)

#define SPI(offset) REGISTER(0x4003c000 + 0x4000 * BOARD_SPI + (offset))
#define SPI_CR0 SPI(0x00)
#define SPI_CR1 SPI(0x04)
#define SPI_DR SPI(0x08)
#define SPI_SR SPI(0x0c)
#define SPI_CPSR SPI(0x10)
#define SIO_OUT_SET REGISTER(0xd0000014)
#define SIO_OUT_CLEAR REGISTER(0xd0000018)
#define SIO_OE_SET REGISTER(0xd0000024)

enum { IO_BANK = 1 << 5, PADS_BANK = 1 << 8, PLL_SYS = 1 << 12, TIMER = 1 << 21, UART0 = 1 << 22 };
enum { XOSC_1_TO_15_MHZ = 0xaa0, XOSC_ENABLE = 0xfab << 12, XOSC_STARTUP_6_MS = 282 };
enum { PLL_OFF = 1, PLL_DIVIDERS_OFF = 1 << 3, PLL_VCO_OFF = 1 << 5 };
enum { REF_FROM_XOSC = 2, SYS_FROM_REF = 0, SYS_FROM_PLL = 1, PERI_ENABLE = 1 << 11 };
enum { TICK_ENABLE = 1 << 9, FUNCTION_UART = 2, PAD_PULL_DOWN = 1 << 2, PAD_PULL_UP = 1 << 3 };
enum { RX_EMPTY = 1 << 4, TX_FULL = 1 << 5, FIFOS = 1 << 4, EIGHT_BITS = 3 << 5 };
enum { UART_ENABLE = 1, TX_ENABLE = 1 << 8, RX_ENABLE = 1 << 9 };
enum { RX_INTERRUPT = 1 << 4, RX_TIMEOUT_INTERRUPT = 1 << 6 };
enum { SPI0 = 1 << 16, SPI_8_BITS = 7, SPI_ENABLE = 2, SPI_RECEIVED = 4 };
enum { FUNCTION_SPI = 1, FUNCTION_SIO = 5 };
#define READY 0x80000000
#define CRYSTAL_MHZ 12
#define CORE_HZ 125000000

static void wait_for(volatile uint32_t *status, uint32_t bits)
{
    while ((*status & bits) != bits) {
    }
}

static void restart(uint32_t blocks)
{
    RESETS |= blocks;
    RESETS &= ~blocks;
    wait_for(&RESETS_DONE, blocks);
}

static void start_clocks(void)
{
    XOSC_STARTUP = XOSC_STARTUP_6_MS;
    XOSC_CTRL = XOSC_ENABLE | XOSC_1_TO_15_MHZ;
    wait_for(&XOSC_STATUS, READY);
    CLK_REF_CTRL = REF_FROM_XOSC;
    wait_for(&CLK_REF_SELECTED, 1u << REF_FROM_XOSC);

    /* After a debugger's reset the core may still be running from the PLL. */
    CLK_SYS_CTRL &= ~(uint32_t)SYS_FROM_PLL;
    wait_for(&CLK_SYS_SELECTED, 1u << SYS_FROM_REF);
    CLK_SYS_CTRL = SYS_FROM_REF;
    restart(PLL_SYS);
    PLL_CS = 1;
    PLL_FBDIV = 125; /* 12 MHz * 125 / 6 / 2 */
    PLL_PWR &= ~(uint32_t)(PLL_OFF | PLL_VCO_OFF);
    wait_for(&PLL_CS, READY);
    PLL_PRIM = 6 << 16 | 2 << 12;
    PLL_PWR &= ~(uint32_t)PLL_DIVIDERS_OFF;
    CLK_SYS_CTRL = SYS_FROM_PLL;
    wait_for(&CLK_SYS_SELECTED, 1u << SYS_FROM_PLL);

    CLK_PERI_CTRL = PERI_ENABLE;
    WATCHDOG_TICK = TICK_ENABLE | CRYSTAL_MHZ;
}

#ifdef BOARD_SPI
/* Mode 0, at just under 1 MHz. The peripheral would release its own chip select between bytes. */
void chip_spi_start(void)
{
    restart(SPI0 << BOARD_SPI);
    SPI_CPSR = 126;
    SPI_CR0 = SPI_8_BITS;
    SPI_CR1 = SPI_ENABLE;
    SIO_OUT_SET = 1u << BOARD_CS_PIN;
    SIO_OE_SET = 1u << BOARD_CS_PIN;
    GPIO_CTRL(BOARD_CS_PIN) = FUNCTION_SIO;
    GPIO_CTRL(BOARD_SCK_PIN) = FUNCTION_SPI;
    GPIO_CTRL(BOARD_MOSI_PIN) = FUNCTION_SPI;
    GPIO_CTRL(BOARD_MISO_PIN) = FUNCTION_SPI;
}

int chip_spi_exchange(uint8_t *bytes, uint32_t count)
{
    SIO_OUT_CLEAR = 1u << BOARD_CS_PIN;
    for (uint32_t i = 0; i < count; i++) {
        SPI_DR = bytes[i];
        wait_for(&SPI_SR, SPI_RECEIVED);
        bytes[i] = (uint8_t)SPI_DR;
    }
    SIO_OUT_SET = 1u << BOARD_CS_PIN;
    return 0;
}
#endif

uint32_t chip_start(void)
{
    const uint32_t divisor_64ths = (4u * CORE_HZ + BOARD_BAUD / 2) / BOARD_BAUD;

    start_clocks();
    restart(IO_BANK | PADS_BANK | TIMER | UART0 << BOARD_UART);
    UART_IBRD = divisor_64ths / 64;
    UART_FBRD = divisor_64ths % 64;
    UART_LCR_H = EIGHT_BITS | FIFOS; /* This write also latches the divisor. */
    UART_IMSC = RX_INTERRUPT | RX_TIMEOUT_INTERRUPT;
    UART_CR = UART_ENABLE | TX_ENABLE | RX_ENABLE;
    PAD(BOARD_RX_PIN) = (PAD(BOARD_RX_PIN) & ~(uint32_t)PAD_PULL_DOWN) | PAD_PULL_UP;
    GPIO_CTRL(BOARD_TX_PIN) = FUNCTION_UART;
    GPIO_CTRL(BOARD_RX_PIN) = FUNCTION_UART;
#ifdef BOARD_SPI
    chip_spi_start();
    stop_sensor();
#endif
    start_systick(CORE_HZ);
    return 1000000;
}

uint32_t chip_ticks(void)
{
    return TIMER_RAW_LOW;
}

void chip_write(const uint8_t *bytes, size_t count)
{
    while (count-- != 0) {
        while (UART_FR & TX_FULL) {
        }
        UART_DR = *bytes++;
    }
}

void chip_uart_interrupt(void)
{
    while (!(UART_FR & RX_EMPTY)) {
        receive_byte((uint8_t)UART_DR);
    }
}
