/* Gathering a convolution's input into the form that the core's inner product reads.
 *
 * This is im2col with the overlap left in. A slice is the taps of one column of the window, or of
 * a few. A strip is the slices of several neighbouring outputs side by side, so each output's
 * patch is one run of it, and a value is gathered once for each row of the window rather than once
 * for each tap. A tile's pixels come from separate strips, interleaved step by step as lanes.
 * Padding, strides and odd depths cost only here. */
#ifndef AUGPITN_STRIP_H
#define AUGPITN_STRIP_H

#include "augpitn_dot.h"
#include "augpitn_window.h"

#define AUGPITN_MOST_ROWS_UNROLLED 5
#define AUGPITN_MOST_STEPS_UNROLLED 8

typedef struct {
    int32_t outputs; /* that one strip serves */
    int32_t slices;
    int32_t advance;            /* in slices, from one output to the next */
    int32_t columns;            /* of the window in one slice */
    int32_t steps;              /* in one slice, which is filled up to whole steps */
    bool depthwise;             /* each tap is filled up to whole steps */
    const augpitn_int *padding; /* zero points, as many as a row of the strip spans */
} augpitn_strip;

/* Where the next values go. Runs that end in mid-step are first laid end to end in `staged`. */
typedef struct {
    augpitn_patch *lane;
    augpitn_int *staged;
    int32_t total;
} augpitn_filler;

AUGPITN_INLINE void augpitn_widen_steps(const augpitn_tile *tile, const augpitn_int **values,
                                        int count, augpitn_filler *to)
{
    if (count * AUGPITN_STEP > 4 && AUGPITN_STEP <= 4) {
        AUGPITN_PIN(*values);
        AUGPITN_PIN(to->lane);
    }
    AUGPITN_UNROLLED
    for (int i = 0; i < count; i++) {
        augpitn_widen(tile, *values, &to->lane, &to->total);
        *values += AUGPITN_STEP;
    }
}

/* A last step that is not full reads past the values, and meets weights of zero. */
AUGPITN_INLINE void augpitn_widen_run(const augpitn_tile *tile, const augpitn_int *values,
                                      int32_t count, augpitn_filler *to)
{
#ifdef AUGPITN_NEVER_UNROLLS
    const int32_t unroll = 1;
#else
    const int32_t unroll = AUGPITN_MOST_STEPS_UNROLLED;
#endif
    const int32_t steps = (count + AUGPITN_STEP - 1) / AUGPITN_STEP;
    AUGPITN_ROLLED
    for (int32_t passes = steps / unroll; passes != 0; passes--) {
        augpitn_widen_steps(tile, &values, unroll, to);
    }
    augpitn_widen_steps(tile, &values, steps % unroll, to);
}

/* Copy `bytes`, which are 1, 2, 4 or a whole vector, at any alignment. */
AUGPITN_INLINE void augpitn_move(int8_t *to, const int8_t *from, int32_t bytes)
{
    if (bytes == 1) {
        *to = *from;
    } else if (bytes == 2) {
        augpitn_copy(to, from, 2);
    } else if (bytes == 4) {
        augpitn_copy(to, from, 4);
    } else {
#if AUGPITN_HELIUM
        vstrbq_s8(to, vldrbq_s8(from));
#endif
    }
}

/* Copy a run in as few moves as the core allows. The last may go past its end. */
AUGPITN_INLINE void augpitn_stage(const augpitn_int *values, int32_t count, augpitn_filler *to)
{
    const int32_t bytes = count * (int32_t)sizeof *values;
    const int32_t widest = AUGPITN_HELIUM && bytes > 4 ? 16 : 4;
    const int32_t move = !AUGPITN_DSP ? 1 : bytes <= 2 ? bytes : widest;
    const int32_t moves = (bytes + move - 1) / move;

    if (moves <= AUGPITN_MOST_STEPS_UNROLLED) {
        AUGPITN_UNROLLED
        for (int32_t i = 0; i < moves; i++) {
            augpitn_move((int8_t *)to->staged + i * move, (const int8_t *)values + i * move, move);
        }
    } else {
        for (int32_t i = 0; i < moves; i++) {
            augpitn_move((int8_t *)to->staged + i * move, (const int8_t *)values + i * move, move);
        }
    }
    to->staged += count;
}

AUGPITN_INLINE void augpitn_append(const augpitn_strip *strip, const augpitn_tile *tile,
                                   const augpitn_int *values, int32_t count, bool staged,
                                   augpitn_filler *to)
{
#if defined(AUGPITN_QUADS) && AUGPITN_BITS == 8
    /* A depthwise patch needs no totals, so aligned taps are copied a word at a time. */
    if (strip->depthwise && count % 4 == 0) {
        const augpitn_u32 *words = (const augpitn_u32 *)values;
        for (int32_t i = 0; i < count / 4; i++) {
            ((augpitn_u32 *)to->lane)[i] = words[i] ^ AUGPITN_LIFT * 0x01010101u;
        }
        to->lane += count;
        return;
    }
#endif
    (void)strip;
    if (staged) {
        augpitn_stage(values, count, to);
    } else {
        augpitn_widen_run(tile, values, count, to);
    }
}

/* The strip of one lane: where it starts in the image, and how it is gathered. */
typedef struct {
    const augpitn_window *window;
    const augpitn_strip *strip;
    const augpitn_tile *tile;
    const augpitn_int *input;
    int32_t y, x; /* its first output */
} augpitn_source;

/* The values of one tap, in a row of the window and some pixels right of the strip's start. */
AUGPITN_INLINE const augpitn_int *augpitn_tap(const augpitn_source *from, int32_t row,
                                              bool row_inside, int32_t right)
{
    const augpitn_window *window = from->window;
    /* The row's start is an integer, since it may lie before the image. */
    const int32_t offset = augpitn_offset(window, from->y, from->x, row, 0);
    const uintptr_t start = row_inside
                                ? (uintptr_t)from->input + (uintptr_t)offset * sizeof(augpitn_int)
                                : (uintptr_t)from->strip->padding;
    return (const augpitn_int *)(start + (uintptr_t)(right * window->depth) * sizeof(augpitn_int));
}

/* Append one slice. If it is `whole`, its taps in each row are one run with no padding in it. */
AUGPITN_INLINE void augpitn_fill_slice(const augpitn_source *from, int32_t right, bool whole,
                                       augpitn_filler *to)
{
    const augpitn_strip *strip = from->strip;
    const augpitn_axis *rows = &from->window->rows, *columns = &from->window->columns;
    const int32_t runs = whole ? 1 : strip->columns;
    const int32_t length = strip->columns / runs * from->window->depth;
    const bool staged = length % AUGPITN_STEP != 0 && rows->kernel * runs > 1 && !strip->depthwise;
    augpitn_int *const staging = to->staged;

    if (whole && rows->kernel <= AUGPITN_MOST_ROWS_UNROLLED &&
        length <= AUGPITN_MOST_STEPS_UNROLLED * AUGPITN_STEP) {
        AUGPITN_UNROLLED
        for (int32_t row = 0; row < rows->kernel; row++) {
            const bool inside = augpitn_inside(rows, from->y, row);
            augpitn_append(strip, from->tile, augpitn_tap(from, row, inside, right), length, staged,
                           to);
        }
    } else {
        const int32_t left_edge = augpitn_position(columns, from->x, 0);
        AUGPITN_ROLLED
        for (int32_t row = 0; row < rows->kernel; row++) {
            const bool inside = augpitn_within(rows, augpitn_position(rows, from->y, row));
            AUGPITN_ROLLED
            for (int32_t run = 0; run < runs; run++) {
                const int32_t column = right + run * columns->dilation;
                const augpitn_int *values = whole || augpitn_within(columns, left_edge + column)
                                                ? augpitn_tap(from, row, inside, column)
                                                : strip->padding;
                augpitn_append(strip, from->tile, values, length, staged, to);
            }
        }
    }
    if (staged) {
        to->staged = staging;
        augpitn_widen_run(from->tile, staging, strip->steps * AUGPITN_STEP, to);
    }
}

/* Append a slice that lies wholly in the padding. */
AUGPITN_INLINE void augpitn_pad_slice(const augpitn_source *from, augpitn_filler *to)
{
    const int32_t steps = from->strip->steps;
    const int32_t pass = steps % 4 == 0 ? 4 : steps % 3 == 0 ? 3 : 1;

    AUGPITN_ROLLED
    for (int32_t passes = steps / pass; passes != 0; passes--) {
        AUGPITN_UNROLLED
        for (int32_t i = 0; i < pass; i++) {
            augpitn_widen(from->tile, from->strip->padding, &to->lane, &to->total);
        }
        AUGPITN_PIN(to->lane);
    }
}

/* Fill one lane. With offset weights, a strip of several outputs leaves in `running` the total
 * ahead of each slice and after the last. */
AUGPITN_INLINE void augpitn_fill_strip(const augpitn_source *from, augpitn_filler *to,
                                       augpitn_u32 *running)
{
    const augpitn_strip *strip = from->strip;
    const augpitn_axis *columns = &from->window->columns;
    const int32_t left_edge = augpitn_position(columns, from->x, 0);
    const int32_t pitch = strip->columns * columns->dilation;
    const bool records = from->tile->offset && strip->outputs > 1;
    const int32_t end = strip->slices * pitch;

    if (records) {
        *running = 0;
    }
    AUGPITN_ROLLED
    for (int32_t right = 0; right != end; right += pitch) {
        const int32_t first = left_edge + right;
        const bool inside = !augpitn_padded(columns) ||
                            (strip->columns <= columns->size &&
                             (uint32_t)first <= (uint32_t)(columns->size - strip->columns));
        if (inside && (strip->columns == 1 || columns->dilation == 1)) {
            augpitn_fill_slice(from, right, true, to);
        } else if (strip->columns == 1) {
            augpitn_pad_slice(from, to);
        } else {
            augpitn_fill_slice(from, right, false, to);
        }
        if (records) {
            running += from->tile->pixels;
            *running = (uint32_t)to->total;
        }
    }
}

#endif
