/* How ADD and MUL walk their two inputs. */
#ifndef AUGPITN_OPERANDS_H
#define AUGPITN_OPERANDS_H

#include "augpitn_core.h"

/* A constant that broadcasts is stored as one row, and read again for each row of the output.
 * Where there is none, every field is 0 and the whole tensor is one row. */
typedef struct {
    int32_t length;
    bool first, second; /* which inputs repeat */
} augpitn_row;

typedef struct {
    const augpitn_int *first, *second;
    augpitn_int *output;
} augpitn_operands;

AUGPITN_INLINE int32_t augpitn_row_length(const augpitn_row *row, int32_t size)
{
    return row->length != 0 ? row->length : size;
}

/* The same operands, some elements on. */
AUGPITN_INLINE augpitn_operands augpitn_skip(augpitn_operands at, int32_t count)
{
    return (augpitn_operands){at.first + count, at.second + count, at.output + count};
}

AUGPITN_INLINE augpitn_operands augpitn_next_row(const augpitn_row *row, augpitn_operands at)
{
    return (augpitn_operands){at.first + (row->first ? 0 : row->length),
                              at.second + (row->second ? 0 : row->length), at.output + row->length};
}

#endif
