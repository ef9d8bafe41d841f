/* From a core that has a stack to main, on any architecture. */
#include <string.h>

#include "chip.h"

extern uint8_t data_image[], data_start[], data_end[], bss_start[], bss_end[];
int main(void);

void start_program(void)
{
    memcpy(data_start, data_image, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    main();
}
