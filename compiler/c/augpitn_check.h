/* Checking a loadable block.
 *
 * Every address and loop count belongs to the shape, and all sums wrap. So the only values in a
 * block that could make a kernel undefined are its shifts. */
#ifndef AUGPITN_CHECK_H
#define AUGPITN_CHECK_H

#include "augpitn_core.h"

/* `count` groups of `width` shifts, each a signed byte. Offset and stride are in bytes. */
typedef struct {
    uint32_t offset, stride, count;
    uint8_t width;
    int8_t least, most;
} augpitn_shifts;

static inline bool augpitn_shifts_in_range(const void *block, const augpitn_shifts *rules,
                                           size_t rule_count)
{
    for (const augpitn_shifts *rule = rules; rule != rules + rule_count; rule++) {
        for (uint32_t group = 0; group < rule->count; group++) {
            const int8_t *shifts = (const int8_t *)block + rule->offset + group * rule->stride;
            AUGPITN_ROLLED
            for (unsigned i = 0; i < rule->width; i++) {
                if (shifts[i] < rule->least || shifts[i] > rule->most) {
                    return false;
                }
            }
        }
    }
    return true;
}

#endif
