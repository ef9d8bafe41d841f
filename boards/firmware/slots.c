/* The flash port over any chip's controller. It keeps to the slots, and reads each result back. */
#include "chip.h"

#define SLOTS ((const volatile uint32_t *)BOARD_SLOTS_ADDRESS)
#define WORD_BYTES 4u

static int erase(void *context, uint32_t offset)
{
    (void)context;
    if (offset >= BOARD_SLOTS_BYTES || offset % BOARD_BLOCK_BYTES != 0) {
        return -1;
    }
    chip_flash_erase(BOARD_SLOTS_ADDRESS + offset);
    for (uint32_t i = 0; i < BOARD_BLOCK_BYTES / WORD_BYTES; i++) {
        if (SLOTS[offset / WORD_BYTES + i] != UINT32_MAX) {
            return -1;
        }
    }
    return 0;
}

static int write(void *context, uint32_t offset, const void *data, uint32_t count)
{
    const uint32_t *words = data;

    (void)context;
    if (offset > BOARD_SLOTS_BYTES || count > BOARD_SLOTS_BYTES - offset ||
        (offset | count) % WORD_BYTES != 0) {
        return -1;
    }
    chip_flash_program(BOARD_SLOTS_ADDRESS + offset, words, count / WORD_BYTES);
    for (uint32_t i = 0; i < count / WORD_BYTES; i++) {
        if (SLOTS[offset / WORD_BYTES + i] != words[i]) {
            return -1;
        }
    }
    return 0;
}

const augpitn_flash chip_flash = {
    .erase = erase,
    .write = write,
    .base = (const uint8_t *)BOARD_SLOTS_ADDRESS,
    .bytes = BOARD_SLOTS_BYTES,
    .block_bytes = BOARD_BLOCK_BYTES,
    .write_bytes = WORD_BYTES,
};
