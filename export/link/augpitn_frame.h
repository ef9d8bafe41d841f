/* Frames on the wire: a header and words, then a CRC-32, in COBS, ended by a zero. */
#ifndef AUGPITN_FRAME_H
#define AUGPITN_FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "augpitn_protocol.h"

/* Laid out so that the bytes from `kind` on are the frame's own, on a little-endian core. */
typedef struct {
    uint8_t count; /* of words */
    uint8_t code;  /* the first byte of the COBS encoding */
    uint8_t kind, tag;
    uint16_t position, acknowledged;
    uint32_t words[AUGPITN_FRAME_WORDS + 2]; /* with room for the CRC and the delimiter */
} augpitn_frame;

/* The encoded bytes live in the frame's own storage, starting here. */
static inline uint8_t *augpitn_frame_bytes(augpitn_frame *frame)
{
    return (uint8_t *)frame + offsetof(augpitn_frame, code);
}

/* Encode in place. Returns the length, with the delimiter. */
size_t augpitn_frame_encode(augpitn_frame *frame);

/* Decode `length` bytes in place, without the delimiter. Returns whether they are a sound frame. */
bool augpitn_frame_decode(augpitn_frame *frame, size_t length);

#endif
