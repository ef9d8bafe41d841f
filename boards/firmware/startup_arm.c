/* The vector table and the reset handler of any Cortex-M. */
#include "chip.h"

#define NVIC_ENABLE(irq) (REGISTER(0xe000e100 + (irq) / 32 * 4) = 1u << (irq) % 32)
#define CCR REGISTER(0xe000ed14)
#define CPACR REGISTER(0xe000ed88)

enum { LOOP_CACHE = 1 << 19, VECTOR_UNIT = 0xf << 20 };

extern uint8_t stack_top[];

void reset(void)
{
#ifdef __ARM_FEATURE_MVE
    CPACR |= VECTOR_UNIT;
    CCR |= LOOP_CACHE;
    __asm__ volatile("dsb\n\tisb" ::: "memory");
#endif
#ifdef BOARD_UART_IRQ
    NVIC_ENABLE(BOARD_UART_IRQ);
#endif
#ifdef BOARD_TIMER_IRQ
    NVIC_ENABLE(BOARD_TIMER_IRQ);
#endif
    start_program();
}

/* The core has stacked its registers, and the seventh is the address of the fault. */
__attribute__((naked)) static void fault(void)
{
    __asm__("ldr r0, [sp, #24]\n\tbl report_fault");
}

/* An empty vector is a fault when it is taken, and so it reaches the same handler. */
__attribute__((section(".vectors"), used)) static const union {
    void *stack;
    void (*handler)(void);
} vectors[] = {
    [0] = {.stack = stack_top},
    [1] = {.handler = reset},
    [2] = {.handler = fault},
    [3] = {.handler = fault},
#if __ARM_ARCH_ISA_THUMB == 2
    /* A Cortex-M0 has no such faults, and by that DAPLink tells a micro:bit v1's image from a
     * v2's. */
    [4] = {.handler = fault},
    [5] = {.handler = fault},
    [6] = {.handler = fault},
#endif
#ifdef BOARD_UART_IRQ
    [15] = {.handler = count_tick},
    [16 + BOARD_UART_IRQ] = {.handler = chip_uart_interrupt},
#endif
#ifdef BOARD_TIMER_IRQ
    [16 + BOARD_TIMER_IRQ] = {.handler = chip_timer_interrupt},
#endif
};
