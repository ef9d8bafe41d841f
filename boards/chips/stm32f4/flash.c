/* The STM32F4's flash controller. It works 32 bits at a time, which needs a supply of 2.7 V. */
#include "chip.h"

#define FLASH_ACR REGISTER(0x40023c00)
#define FLASH_KEYR REGISTER(0x40023c04)
#define FLASH_SR REGISTER(0x40023c0c)
#define FLASH_CR REGISTER(0x40023c10)

enum { DATA_CACHE = 1 << 10, DATA_CACHE_RESET = 1 << 12 };
enum { ERRORS = 0x1f2, BUSY = 1 << 16 };
enum { PROGRAM = 1, SECTOR_ERASE = 2, SECTOR_SHIFT = 3, BY_WORDS = 2 << 8, START = 1 << 16 };
#define LOCK 0x80000000

static void wait(void)
{
    __asm__ volatile("dsb" ::: "memory");
    while (FLASH_SR & BUSY) {
    }
}

static void begin(uint32_t operation)
{
    wait();
    /* Keys that are written to an unlocked controller lock it until the next reset. */
    if (FLASH_CR & LOCK) {
        FLASH_KEYR = 0x45670123;
        FLASH_KEYR = 0xcdef89ab;
    }
    FLASH_SR = ERRORS;
    FLASH_CR = operation | BY_WORDS;
}

/* The data cache may still hold what was erased, and it can be reset only while it is off. */
static void end(void)
{
    const uint32_t access = FLASH_ACR, uncached = access & ~(uint32_t)DATA_CACHE;
    FLASH_CR = LOCK;
    FLASH_ACR = uncached;
    FLASH_ACR = uncached | DATA_CACHE_RESET;
    FLASH_ACR = uncached;
    FLASH_ACR = access;
}

void chip_flash_erase(uint32_t address)
{
    /* Four sectors of 16 KB, one of 64 KB, and the rest of 128 KB. */
    const uint32_t kb = (address - 0x08000000) / 1024, sector = kb < 64 ? kb / 16 : 4 + kb / 128;
    begin(SECTOR_ERASE | sector << SECTOR_SHIFT);
    FLASH_CR |= START;
    wait();
    end();
}

void chip_flash_program(uint32_t address, const uint32_t *words, uint32_t count)
{
    begin(PROGRAM);
    for (uint32_t i = 0; i < count; i++) {
        REGISTER(address + 4 * i) = words[i];
        wait();
    }
    end();
}
