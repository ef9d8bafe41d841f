/* The reset and trap handlers of a RISC-V core that starts at the beginning of its flash. */
#include "chip.h"

/* Interrupts stay masked, and only end a WFI, so every trap is a fault. */
__attribute__((naked, used, aligned(4))) static void fault(void)
{
    __asm__("csrr a0, mepc\n\ttail report_fault");
}

__attribute__((naked, section(".vectors"))) void reset(void)
{
    __asm__("la sp, stack_top\n\tla t0, fault\n\tcsrw mtvec, t0\n\ttail start_program");
}
