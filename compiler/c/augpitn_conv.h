/* CONV_2D, and FULLY_CONNECTED as a convolution with one tap.
 *
 * The taps of a tile's pixels are gathered once into a patch, in the form that the core's inner
 * product reads, and every channel then runs along it. Zero points are already in the biases. */
#ifndef AUGPITN_CONV_H
#define AUGPITN_CONV_H

#include "augpitn_dot.h"
#include "augpitn_rescale.h"
#include "augpitn_window.h"

typedef struct {
    augpitn_sum bias;
    augpitn_factor factor;
} augpitn_channel;

typedef struct {
    augpitn_window window;
    int32_t channels;
    augpitn_range range;
    augpitn_tile tile;
    const void *weights; /* tile by tile, in the order that the inner product reads them */
    const augpitn_channel *channel;
    const augpitn_int *padding; /* zero points, as many as a row of the window spans */
} augpitn_conv_layer;

/* Fill one lane of the patch with the taps of output (y, x), and return their total. */
AUGPITN_INLINE int32_t augpitn_gather(const augpitn_conv_layer *layer, const augpitn_int *input,
                                      int32_t y, int32_t x, augpitn_patch *lane,
                                      augpitn_int *staging)
{
    const augpitn_window *window = &layer->window;
    const augpitn_axis *rows = &window->rows, *columns = &window->columns;
    /* Neighbouring taps of a row make one run, unless padding or dilation parts them. */
    const int32_t runs = columns->dilation == 1 && !augpitn_padded(columns) ? 1 : columns->kernel;
    const int32_t length = columns->kernel / runs * window->depth;
    /* Runs that end in mid-step are first laid end to end. */
    const bool staged = length % AUGPITN_STEP != 0 && rows->kernel * runs > 1;
    augpitn_int *staged_end = staging;
    int32_t total = 0, position = augpitn_position(rows, y, 0);

    AUGPITN_ROLLED
    for (int32_t left = rows->kernel; left != 0; left--, position += rows->dilation) {
        const bool padding = augpitn_padded(rows) && (uint32_t)position >= (uint32_t)rows->size;
        /* The row's first tap, as an integer, since it may lie before the image. */
        uintptr_t first = (uintptr_t)(padding ? layer->padding : input);
        if (!padding) {
            const int32_t pixel = position * columns->size + augpitn_position(columns, x, 0);
            first += (uintptr_t)(pixel * window->depth) * sizeof *input;
        }
        AUGPITN_PIN(first);
        AUGPITN_UNROLLED
        for (int32_t column = 0; column < runs; column++) {
            const size_t offset =
                (size_t)(column * columns->dilation * window->depth) * sizeof *input;
            const augpitn_int *run = augpitn_inside(columns, x, column)
                                         ? (const augpitn_int *)(first + offset)
                                         : layer->padding;
            if (staged) {
                augpitn_copy(staged_end, run, (size_t)length * sizeof *run);
                staged_end += length;
            } else {
                augpitn_widen_run(&layer->tile, run, length, &lane, &total);
            }
        }
    }
    if (staged) {
        augpitn_widen_run(&layer->tile, staging, layer->tile.elements, &lane, &total);
    }
    return total;
}

AUGPITN_INLINE augpitn_int augpitn_conv_output(const augpitn_conv_layer *layer, augpitn_sum sum,
                                               augpitn_factor factor)
{
    return AUGPITN_BITS == 8 ? augpitn_activate((int32_t)sum, factor, &layer->range)
                             : augpitn_activate_wide(sum, factor, &layer->range);
}

/* Where the next tile's weights, channels and results are. With `partial` set, sums start from
 * there and go back there. Otherwise they start from the bias and become outputs. */
typedef struct {
    const uint8_t *weights;
    const augpitn_channel *channel;
    augpitn_int *output;
    augpitn_sum *partial;
} augpitn_cursor;

AUGPITN_INLINE void augpitn_conv_tile(const augpitn_conv_layer *layer, const augpitn_tile *tile,
                                      const void *patch, const int32_t *totals, bool partial,
                                      augpitn_cursor *at)
{
    augpitn_sums sums;
    AUGPITN_UNROLLED
    for (int c = 0; c < tile->channels; c++) {
        sums[0][c] = sums[1][c] = partial ? at->partial[c] : at->channel[c].bias;
    }
    augpitn_dot(tile, patch, totals, &at->weights, sums);
    if (partial) {
        AUGPITN_UNROLLED
        for (int c = 0; c < tile->channels; c++) {
            *at->partial++ = sums[0][c];
        }
        return;
    }
    AUGPITN_PIN(at->channel);
    AUGPITN_UNROLLED
    for (int c = 0; c < tile->channels; c++) {
        const augpitn_factor factor = at->channel[c].factor;
        AUGPITN_UNROLLED
        for (int p = 0; p < tile->pixels; p++) {
            at->output[p * layer->channels + c] = augpitn_conv_output(layer, sums[p][c], factor);
        }
    }
    at->channel += tile->channels;
    at->output += tile->channels;
    AUGPITN_PIN(at->output);
}

/* Run every channel along one patch. */
AUGPITN_INLINE void augpitn_conv_patch(const augpitn_conv_layer *layer, const void *patch,
                                       const int32_t *totals, bool partial, augpitn_cursor *at)
{
    const augpitn_tile *tile = &layer->tile;
    const augpitn_tile rest = {tile->pixels,   layer->channels % tile->channels,
                               tile->elements, tile->unroll,
                               tile->stretch,  tile->wide};

    AUGPITN_ROLLED
    for (int32_t tiles = layer->channels / tile->channels; tiles != 0; tiles--) {
        augpitn_conv_tile(layer, tile, patch, totals, partial, at);
    }
    if (rest.channels != 0) {
        augpitn_conv_tile(layer, &rest, patch, totals, partial, at);
    }
}

/* A fully connected layer whose whole input would make too large a patch takes it in equal parts.
 * The last part ends with the input, and has weights of zero where it overlaps the one before. */
AUGPITN_INLINE void augpitn_conv_in_parts(const augpitn_conv_layer *layer, const augpitn_int *input,
                                          augpitn_int *output, augpitn_patch *patch,
                                          augpitn_sum *partial)
{
    const int32_t part = layer->tile.elements, last = layer->window.depth - part;
    augpitn_cursor at = {.weights = layer->weights};

    AUGPITN_ROLLED
    for (int32_t c = 0; c < layer->channels; c++) {
        partial[c] = layer->channel[c].bias;
    }
    AUGPITN_ROLLED
    for (int32_t start = 0; start < layer->window.depth; start += part) {
        augpitn_patch *lane = patch;
        int32_t totals[AUGPITN_TILE_PIXELS] = {0};
        augpitn_widen_run(&layer->tile, input + (start < last ? start : last), part, &lane, totals);
        at.partial = partial;
        augpitn_conv_patch(layer, patch, totals, true, &at);
    }
    AUGPITN_ROLLED
    for (int32_t c = 0; c < layer->channels; c++) {
        output[c] = augpitn_conv_output(layer, partial[c], layer->channel[c].factor);
    }
}

/* `scratch` holds the patch, then the staging area or the partial sums if the layer has them. */
AUGPITN_INLINE void augpitn_conv(const augpitn_conv_layer *layer, const augpitn_int *input,
                                 augpitn_int *output, void *scratch)
{
    const augpitn_window *window = &layer->window;
    const augpitn_tile *tile = &layer->tile;
    const int32_t width = window->columns.outputs, pixels = window->rows.outputs * width;
    augpitn_patch *const patch = scratch;
    void *const beyond = patch + augpitn_steps(tile->elements) * tile->pixels;
    int32_t y = 0, x = 0, totals[AUGPITN_TILE_PIXELS] = {0};

    if (tile->elements < window->depth) {
        augpitn_conv_in_parts(layer, input, output, patch, beyond);
        return;
    }
    AUGPITN_ROLLED
    for (int32_t left = pixels; left != 0; left -= tile->pixels) {
        augpitn_cursor at = {layer->weights, layer->channel, output, NULL};
        AUGPITN_ROLLED
        for (int p = 0; p < tile->pixels; p++) {
            const int32_t total = augpitn_gather(layer, input, y, x, patch + p, beyond);
            if (AUGPITN_BITS == 8 && !tile->wide) {
                totals[p] = total;
            }
            if (++x == width && window->rows.outputs > 1) {
                x = 0;
                y++;
            }
        }
        augpitn_conv_patch(layer, patch, totals, false, &at);
        output += tile->pixels * layer->channels;
        /* An odd count of pixels is made even by doing the second one twice. */
        if (pixels % tile->pixels != 0 && left == pixels) {
            y = 1 / width;
            x = 1 % width;
            output -= layer->channels;
            left++;
        }
    }
}

#endif
