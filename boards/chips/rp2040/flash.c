/* Erasing and programming the serial flash that the RP2040 runs from.
 *
 * boot.c reads it with plain commands, so it is never in a continuous mode, and takes any other
 * command as it is. Meanwhile nothing can be fetched from it: that part runs with interrupts
 * masked, from a copy on the stack, so that it takes no RAM at other times. It refers to nothing
 * outside its own section. */
#include <string.h>

#include "chip.h"

#define XIP_FLUSH REGISTER(0x14000004)
#define SSI_CTRLR0 REGISTER(0x18000000)
#define SSI_ENABLE REGISTER(0x18000008)
#define SSI_SLAVE_ENABLE REGISTER(0x18000010)
#define SSI_STATUS REGISTER(0x18000028)
#define SSI_DATA REGISTER(0x18000060)
#define QSPI_SELECT_CTRL REGISTER(0x4001800c)

#define IN_RAM __attribute__((section(".ram_code"), noinline))

enum { SSI_BUSY = 1, SSI_RECEIVED = 1 << 3, FRAMES_OF_8_BITS = 7 << 16 };
enum { SELECT_BY_SSI = 0, SELECT_LOW = 2 << 8, SELECT_HIGH = 3 << 8 };
enum { PAGE_PROGRAM = 0x02, READ_STATUS = 0x05, WRITE_ENABLE = 0x06, SECTOR_ERASE = 0x20 };
enum { WRITE_IN_PROGRESS = 1 };

extern const uint8_t ram_code_start[], ram_code_end[];

/* Returns the last byte that came back. The SSI would end the command whenever its FIFO ran
 * empty, so the chip select is forced. */
IN_RAM static uint32_t send(const uint8_t *bytes, uint32_t count)
{
    uint32_t reply = 0;
    QSPI_SELECT_CTRL = SELECT_LOW;
    (void)QSPI_SELECT_CTRL;
    while (count-- != 0) {
        SSI_DATA = *bytes++;
        while (!(SSI_STATUS & SSI_RECEIVED)) {
        }
        reply = SSI_DATA;
    }
    QSPI_SELECT_CTRL = SELECT_HIGH;
    (void)QSPI_SELECT_CTRL;
    return reply;
}

/* Frames can be changed only while the SSI is off. */
IN_RAM static void set_frames(uint32_t frames)
{
    while (SSI_STATUS & SSI_BUSY) {
    }
    SSI_ENABLE = 0;
    SSI_CTRLR0 = frames;
    SSI_SLAVE_ENABLE = 1;
    SSI_ENABLE = 1;
}

IN_RAM static void modify(const uint8_t *command, uint32_t count)
{
    const uint32_t frames_for_reading = SSI_CTRLR0;
    uint32_t opcode = WRITE_ENABLE;

    __asm__ volatile("cpsid i" ::: "memory");
    set_frames(FRAMES_OF_8_BITS);
    send((const uint8_t *)&opcode, 1);
    send(command, count);
    opcode = READ_STATUS;
    while (send((const uint8_t *)&opcode, 2) & WRITE_IN_PROGRESS) {
    }
    QSPI_SELECT_CTRL = SELECT_BY_SSI;
    set_frames(frames_for_reading);
    XIP_FLUSH = 1;
    (void)XIP_FLUSH; /* This read waits for the flush. */
    __asm__ volatile("cpsie i" ::: "memory");
}

static void modify_from_ram(const uint32_t *command, uint32_t count)
{
    const uintptr_t start = (uintptr_t)ram_code_start, bytes = (uintptr_t)ram_code_end - start;
    uint32_t copy[bytes / sizeof(uint32_t) + 1];
    const uintptr_t entry = (uintptr_t)copy + ((uintptr_t)modify - start);

    memcpy(copy, ram_code_start, bytes);
    __asm__ volatile("dsb\n\tisb" : : "r"(copy) : "memory");
    ((void (*)(const uint8_t *, uint32_t))entry)((const uint8_t *)command, count);
}

/* The opcode, and then 24 bits of address with the most significant first. */
static uint32_t addressed(uint32_t opcode, uint32_t address)
{
    return __builtin_bswap32(opcode << 24 | (address & 0xffffff));
}

void chip_flash_erase(uint32_t address)
{
    const uint32_t command = addressed(SECTOR_ERASE, address);
    modify_from_ram(&command, sizeof command);
}

/* A word at a time never crosses a page, and lets the UART's interrupt in between. */
void chip_flash_program(uint32_t address, const uint32_t *words, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t command[] = {addressed(PAGE_PROGRAM, address + 4 * i), words[i]};
        modify_from_ram(command, sizeof command);
    }
}
