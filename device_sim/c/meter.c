/* Runs beside an image in QEMU's mps3-an547, and reads, writes and calls it for the host.
 * Requests and replies pass through semihosting, as QEMU's standard input and output. */
#include <stdint.h>

#include "meter.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define VTOR REGISTER(0xe000ed08)
#define CPACR REGISTER(0xe000ed88)
#define COUNTER REGISTER(0x59302018)

enum { SYS_OPEN = 1, SYS_WRITE = 5, SYS_READ = 6, SYS_EXIT = 0x18 };
enum { FOR_READING = 0, FOR_WRITING = 4, VECTOR_UNIT = 0xf << 20 };

extern uint8_t stack_top[];
static uint32_t input, output;

static uint32_t semihost(uint32_t operation, uint32_t first, uint32_t second, uint32_t third)
{
    const uint32_t block[] = {first, second, third};
    register uint32_t result __asm__("r0") = operation;
    register const uint32_t *arguments __asm__("r1") = block;
    __asm__ volatile("bkpt 0xab" : "+r"(result) : "r"(arguments) : "memory");
    return result;
}

/* Each call returns how many bytes are left. If none moved, the host has gone. */
static void move(uint32_t operation, uintptr_t address, uint32_t count)
{
    while (count != 0) {
        const uint32_t file = operation == SYS_READ ? input : output;
        const uint32_t left = semihost(operation, file, address, count);
        if (left >= count) {
            semihost(SYS_EXIT, 0, 0, 0);
        }
        address += count - left;
        count = left;
    }
}

__attribute__((naked, noinline)) static uint32_t call_on_stack(const uint32_t *arguments,
                                                               uint32_t function, uint32_t stack)
{
    __asm__("push {r4, lr}\n\tmov r4, sp\n\tmov sp, r2\n\tmov ip, r1\n\tldm r0, {r0-r3}\n\t"
            "blx ip\n\tmov sp, r4\n\tpop {r4, pc}");
}

static void reply(uint32_t faulted, uint32_t value, uint32_t ticks)
{
    const uint32_t words[] = {faulted, value, ticks};
    move(SYS_WRITE, (uintptr_t)words, sizeof words);
}

__attribute__((used)) static void report_fault(uint32_t address)
{
    reply(1, address, 0);
    semihost(SYS_EXIT, 0, 0, 0);
}

__attribute__((naked)) static void fault(void)
{
    __asm__("ldr r0, [sp, #24]\n\tbl report_fault");
}

void reset(void);

__attribute__((section(".vectors"), used)) static const union {
    void *stack;
    void (*handler)(void);
} vectors[] = {{.stack = stack_top}, {.handler = reset}, {.handler = fault}, {.handler = fault}};

void reset(void)
{
    VTOR = (uintptr_t)vectors;
    CPACR |= VECTOR_UNIT;
    __asm__ volatile("dsb\n\tisb" ::: "memory");
    input = semihost(SYS_OPEN, (uintptr_t)":tt", FOR_READING, 3);
    output = semihost(SYS_OPEN, (uintptr_t)":tt", FOR_WRITING, 3);
    for (;;) {
        struct {
            uint32_t kind, address, count_or_stack, arguments[4];
        } request;
        move(SYS_READ, (uintptr_t)&request, sizeof request);
        if (request.kind == AUGPITN_REQUEST_CALL) {
            const uint32_t before = COUNTER;
            const uint32_t result =
                call_on_stack(request.arguments, request.address, request.count_or_stack);
            reply(0, result, COUNTER - before);
        } else {
            move(request.kind == AUGPITN_REQUEST_READ ? SYS_WRITE : SYS_READ, request.address,
                 request.count_or_stack);
        }
    }
}
