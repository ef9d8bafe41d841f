/* The one checksum of frames, model files and saved calibrations. */
#ifndef AUGPITN_CRC_H
#define AUGPITN_CRC_H

#include <stddef.h>
#include <stdint.h>

/* Continue a CRC-32, the same as zlib's. Start from 0. */
uint32_t augpitn_crc32(uint32_t crc, const void *data, size_t bytes);

#endif
