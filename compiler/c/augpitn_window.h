/* How a window slides over a height x width x depth image. */
#ifndef AUGPITN_WINDOW_H
#define AUGPITN_WINDOW_H

#include "augpitn_core.h"

typedef struct {
    int32_t size, kernel, stride, dilation;
    int32_t before; /* padding ahead of the first element */
    int32_t outputs;
} augpitn_axis;

typedef struct {
    augpitn_axis rows, columns;
    int32_t depth;
} augpitn_window;

/* The element that one tap of one output reads. */
AUGPITN_INLINE int32_t augpitn_position(const augpitn_axis *axis, int32_t output, int32_t tap)
{
    return output * axis->stride - axis->before + tap * axis->dilation;
}

AUGPITN_INLINE bool augpitn_padded(const augpitn_axis *axis)
{
    const int32_t last = augpitn_position(axis, axis->outputs - 1, axis->kernel - 1);
    return axis->before > 0 || last >= axis->size;
}

/* Whether a position lies in the image rather than in its padding. */
AUGPITN_INLINE bool augpitn_within(const augpitn_axis *axis, int32_t position)
{
    return !augpitn_padded(axis) || (uint32_t)position < (uint32_t)axis->size;
}

/* The same for a tap that is a constant. One that is inside for every output costs no test. */
AUGPITN_INLINE bool augpitn_inside(const augpitn_axis *axis, int32_t output, int32_t tap)
{
    const bool always = augpitn_position(axis, 0, tap) >= 0 &&
                        augpitn_position(axis, axis->outputs - 1, tap) < axis->size;
    return always || augpitn_within(axis, augpitn_position(axis, output, tap));
}

/* Where a tap's `depth` values start in the image. */
AUGPITN_INLINE int32_t augpitn_offset(const augpitn_window *window, int32_t y, int32_t x,
                                      int32_t row, int32_t column)
{
    return (augpitn_position(&window->rows, y, row) * window->columns.size +
            augpitn_position(&window->columns, x, column)) *
           window->depth;
}

#endif
