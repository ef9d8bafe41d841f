/* The port to the flash that keeps loaded models and their calibration.
 *
 * It is NOR flash that is mapped into memory, so a model is read in place and there is no `read`.
 * Erasing sets every bit of a block. Writing only clears bits, and each unit is written at most
 * once between erases. A cut in the power may leave either half done.
 */
#ifndef AUGPITN_FLASH_H
#define AUGPITN_FLASH_H

#include <stdint.h>

typedef struct {
    void *context; /* handed to both functions */

    /* Each returns 0 once the flash holds the result, or a negative number. Offsets count from
     * `base`. An erase's offset is a multiple of `block_bytes`. A write's offset and count are
     * multiples of `write_bytes`, and its data is aligned to four bytes and lies in RAM. */
    int (*erase)(void *context, uint32_t offset);
    int (*write)(void *context, uint32_t offset, const void *data, uint32_t count);

    const uint8_t *base;  /* aligned to a block */
    uint32_t bytes;       /* two slots of equal size, each a whole number of blocks */
    uint32_t block_bytes; /* what one erase clears */
    uint32_t write_bytes; /* the smallest write */
} augpitn_flash;

#endif
