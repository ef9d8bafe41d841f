#include "augpitn_frame.h"

#include "augpitn_crc.h"

enum { HEADER_BYTES = 6, OVERHEAD_BYTES = 1 + HEADER_BYTES + 4 };

static uint32_t frame_crc(augpitn_frame *frame)
{
    return augpitn_crc32(0, augpitn_frame_bytes(frame) + 1, HEADER_BYTES + 4u * frame->count);
}

/* A frame is under 254 bytes, so COBS only replaces each zero with the distance to the next. */
size_t augpitn_frame_encode(augpitn_frame *frame)
{
    uint8_t *bytes = augpitn_frame_bytes(frame);
    const size_t length = OVERHEAD_BYTES + 4u * frame->count;
    size_t zero = 0;

    frame->words[frame->count] = frame_crc(frame);
    bytes[length] = 0;
    for (size_t i = 1; i <= length; i++) {
        if (bytes[i] == 0) {
            bytes[zero] = (uint8_t)(i - zero);
            zero = i;
        }
    }
    return length + 1;
}

bool augpitn_frame_decode(augpitn_frame *frame, size_t length)
{
    uint8_t *bytes = augpitn_frame_bytes(frame);
    size_t zero = 0;

    if (length < OVERHEAD_BYTES || length >= AUGPITN_FRAME_BYTES || (length - OVERHEAD_BYTES) % 4) {
        return false;
    }
    while (zero < length && bytes[zero] != 0) {
        const size_t distance = bytes[zero];
        bytes[zero] = 0;
        zero += distance;
    }
    frame->count = (uint8_t)((length - OVERHEAD_BYTES) / 4);
    return zero == length && frame->words[frame->count] == frame_crc(frame);
}
