/* STMicroelectronics STM32F4, at 84 MHz from its internal oscillator. */
#include "chip.h"

#define RCC_CR REGISTER(0x40023800)
#define RCC_PLLCFGR REGISTER(0x40023804)
#define RCC_CFGR REGISTER(0x40023808)
#define RCC_AHB1ENR REGISTER(0x40023830)
#define RCC_APB1ENR REGISTER(0x40023840)
#define RCC_APB2ENR REGISTER(0x40023844)
#define FLASH_ACR REGISTER(0x40023c00)

#define GPIO_MODER(port) REGISTER(0x40020000 + 0x400 * (port))
#define GPIO_PUPDR(port) REGISTER(0x4002000c + 0x400 * (port))
#define GPIO_AFR(port, pin) REGISTER(0x40020020 + 0x400 * (port) + (pin) / 8 * 4)

#define TIM2_CR1 REGISTER(0x40000000)
#define TIM2_CNT REGISTER(0x40000024)
#define TIM2_ARR REGISTER(0x4000002c)

#define USART (BOARD_UART == 1 ? 0x40011000 : BOARD_UART == 2 ? 0x40004400 : 0x40011400)
#define USART_SR REGISTER(USART + 0x0)
#define USART_DR REGISTER(USART + 0x4)
#define USART_BRR REGISTER(USART + 0x8)
#define USART_CR1 REGISTER(USART + 0xc)
#define USART_ALTERNATE_FUNCTION (BOARD_UART == 6 ? 8u : 7u)

enum { PLL_ON = 1 << 24, PLL_READY = 1 << 25, PLL_FIELDS = 0x0f437fff };
enum { PLL_84_MHZ = 8 | 168 << 6 | 1 << 16 | 7 << 24 }; /* 16 MHz / 8 * 168 / 4 */
enum { SWITCH_TO_PLL = 2, SWITCH_STATUS = 3 << 2, RUNNING_ON_PLL = 2 << 2, APB1_HALVED = 4 << 10 };
enum { TWO_WAIT_STATES = 2, PREFETCH_AND_CACHES = 7 << 8 };
enum { TIM2_CLOCK = 1, USART2_CLOCK = 1 << 17, USART1_CLOCK = 1 << 4, USART6_CLOCK = 1 << 5 };
enum { OVERRUN = 1 << 3, RX_NOT_EMPTY = 1 << 5, TX_EMPTY = 1 << 7 };
enum { RX_ENABLE = 1 << 2, TX_ENABLE = 1 << 3, RX_INTERRUPT = 1 << 5, USART_ENABLE = 1 << 13 };
enum { MODE_ALTERNATE = 2, PULL_UP = 1 };
#define PLL_HZ 84000000
#define PLL_POLLS 10000

/* Returns the core's rate. If the PLL does not lock, as in QEMU, that stays 16 MHz. */
static uint32_t start_clock(void)
{
    FLASH_ACR = TWO_WAIT_STATES | PREFETCH_AND_CACHES;
    RCC_CFGR = APB1_HALVED;
    RCC_PLLCFGR = (RCC_PLLCFGR & ~(uint32_t)PLL_FIELDS) | PLL_84_MHZ;
    RCC_CR |= PLL_ON;
    for (uint32_t polls = 0; !(RCC_CR & PLL_READY); polls++) {
        if (polls == PLL_POLLS) {
            return 16000000;
        }
    }
    RCC_CFGR = APB1_HALVED | SWITCH_TO_PLL;
    while ((RCC_CFGR & SWITCH_STATUS) != RUNNING_ON_PLL) {
    }
    return PLL_HZ;
}

static void give_pin_to_usart(uint32_t port, uint32_t pin)
{
    RCC_AHB1ENR |= 1u << port;
    (void)RCC_AHB1ENR; /* A peripheral answers only two cycles after its clock starts. */
    GPIO_AFR(port, pin) |= USART_ALTERNATE_FUNCTION << pin % 8 * 4;
    GPIO_PUPDR(port) |= (uint32_t)PULL_UP << pin * 2;
    GPIO_MODER(port) |= (uint32_t)MODE_ALTERNATE << pin * 2;
}

uint32_t chip_start(void)
{
    const uint32_t core_hz = start_clock();
    const uint32_t usart_hz = BOARD_UART == 2 ? core_hz / 2 : core_hz;

    RCC_APB1ENR |= TIM2_CLOCK | (BOARD_UART == 2 ? USART2_CLOCK : 0);
    RCC_APB2ENR |= BOARD_UART == 1 ? USART1_CLOCK : BOARD_UART == 6 ? USART6_CLOCK : 0;
    give_pin_to_usart(BOARD_TX_PORT, BOARD_TX_PIN);
    give_pin_to_usart(BOARD_RX_PORT, BOARD_RX_PIN);
    USART_BRR = (usart_hz + BOARD_BAUD / 2) / BOARD_BAUD;
    USART_CR1 = USART_ENABLE | TX_ENABLE | RX_ENABLE | RX_INTERRUPT;

    /* Timers on a divided bus run at twice its rate, which is the core's. */
    TIM2_ARR = 0xffffffff;
    TIM2_CR1 = 1;
    /* Without the PLL, timeouts are only longer. QEMU has none, and yet clocks the core faster. */
    start_systick(PLL_HZ);
    return core_hz;
}

uint32_t chip_ticks(void)
{
    return TIM2_CNT;
}

void chip_write(const uint8_t *bytes, size_t count)
{
    while (count-- != 0) {
        while (!(USART_SR & TX_EMPTY)) {
        }
        USART_DR = *bytes++;
    }
}

void chip_uart_interrupt(void)
{
    /* An overrun raises this interrupt too, and only reading the data clears it. */
    while (USART_SR & (RX_NOT_EMPTY | OVERRUN)) {
        receive_byte((uint8_t)USART_DR);
    }
}
