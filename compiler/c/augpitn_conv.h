/* CONV_2D, DEPTHWISE_CONV_2D, and FULLY_CONNECTED as a convolution with one tap.
 *
 * The input is gathered into strips, and every tile of channels then runs along each patch in
 * them. Zero points are already in the biases. */
#ifndef AUGPITN_CONV_H
#define AUGPITN_CONV_H

#include "augpitn_channels.h"
#include "augpitn_strip.h"
#if !AUGPITN_LOADABLE
#include "augpitn_depthwise.h"
#endif

typedef struct {
    augpitn_window window;
    int32_t channels;
    augpitn_range range;
    augpitn_tile tile;
    augpitn_strip strip;
    const void *stream; /* see augpitn_channels.h */
} augpitn_conv_layer;

/* A long input is taken in parts, with the sums kept in memory between them. */
typedef enum { AUGPITN_WHOLE, AUGPITN_PART, AUGPITN_AFTER_PARTS } augpitn_phase;

/* Where the next tile's values, constants and results are. */
typedef struct {
    const uint8_t *patch, *stream;
    augpitn_int *output;
    augpitn_sum *partial;
    int32_t totals[AUGPITN_TILE_PIXELS];
} augpitn_cursor;

AUGPITN_INLINE void augpitn_conv_tile(const augpitn_conv_layer *layer, const augpitn_tile *tile,
                                      augpitn_phase phase, augpitn_cursor *at)
{
    const augpitn_strip *strip = &layer->strip;
    augpitn_sums sums;

#if !AUGPITN_LOADABLE
    if (strip->depthwise) {
        const int32_t tap_bytes = strip->steps / layer->window.rows.kernel * sizeof(augpitn_patch);
        augpitn_depthwise_tile(tile, &layer->range, at->patch, tap_bytes, &at->stream, at->output);
        at->patch += tile->channels * sizeof(augpitn_patch) / AUGPITN_STEP;
        at->output += tile->channels;
        AUGPITN_PIN(at->output);
        return;
    }
#endif
    if (phase == AUGPITN_WHOLE) {
        augpitn_begin(tile, &at->stream, sums);
    } else {
        AUGPITN_UNROLLED
        for (int c = 0; c < tile->channels; c++) {
            sums[0][c] = at->partial[c];
        }
    }
    if (phase != AUGPITN_AFTER_PARTS) {
        augpitn_dot(tile, at->patch, at->totals, &at->stream, sums);
        augpitn_align(tile, &at->stream);
    }
    if (phase == AUGPITN_PART) {
        AUGPITN_UNROLLED
        for (int c = 0; c < tile->channels; c++) {
            at->partial[c] = sums[0][c];
        }
    } else {
        augpitn_finish(tile, &layer->range, sums, &at->stream, at->output,
                       strip->outputs * layer->channels);
        at->output += tile->channels;
        AUGPITN_PIN(at->output);
    }
    if (phase != AUGPITN_WHOLE) {
        at->partial += tile->channels;
    }
}

/* Run every channel along one patch. */
AUGPITN_INLINE void augpitn_conv_patch(const augpitn_conv_layer *layer, augpitn_phase phase,
                                       augpitn_cursor *at)
{
    const augpitn_tile *tile = &layer->tile;
    const augpitn_tile rest = {tile->pixels, layer->channels % tile->channels,
                               tile->steps,  tile->unroll,
                               tile->drain,  tile->wide,
                               tile->offset, tile->repacked};

    AUGPITN_ROLLED
    for (int32_t tiles = layer->channels / tile->channels; tiles != 0; tiles--) {
        augpitn_conv_tile(layer, tile, phase, at);
    }
    if (rest.channels != 0) {
        augpitn_conv_tile(layer, &rest, phase, at);
    }
}

/* A fully connected layer whose whole input would make too large a patch takes it in equal parts.
 * The last part ends with the input, and has weights of zero where it overlaps the one before.
 * Its stream has all the biases, then each part's weights, then the factors. */
AUGPITN_INLINE void augpitn_conv_in_parts(const augpitn_conv_layer *layer, const augpitn_int *input,
                                          augpitn_int *output, augpitn_patch *patch)
{
    const int32_t part = layer->tile.steps * AUGPITN_STEP, last = layer->window.depth - part;
    augpitn_sum *const partial = (augpitn_sum *)(patch + layer->tile.steps);
    augpitn_cursor at = {(const uint8_t *)patch, layer->stream, output, partial, {0}};

    AUGPITN_ROLLED
    for (int32_t c = 0; c < layer->channels; c++) {
        partial[c] = augpitn_next_bias(&at.stream);
        AUGPITN_PIN(at.stream);
    }
    AUGPITN_ROLLED
    for (int32_t start = 0; start < layer->window.depth; start += part) {
        augpitn_filler filler = {patch, NULL, 0};
        augpitn_widen_run(&layer->tile, input + (start < last ? start : last), part, &filler);
        at.totals[0] = filler.total;
        augpitn_conv_patch(layer, AUGPITN_PART, &at);
        at.partial = partial;
    }
    augpitn_conv_patch(layer, AUGPITN_AFTER_PARTS, &at);
}

/* Every output of the strips that have just been filled. */
AUGPITN_INLINE void augpitn_conv_strips(const augpitn_conv_layer *layer, const augpitn_patch *patch,
                                        const augpitn_u32 *running, augpitn_cursor *at)
{
    const augpitn_strip *strip = &layer->strip;
    const int32_t lanes = layer->tile.pixels;
    const int32_t window_slices = layer->window.columns.kernel / strip->columns;

    AUGPITN_ROLLED
    for (int32_t left = strip->outputs; left != 0; left--) {
        if (layer->tile.offset && strip->outputs > 1) {
            AUGPITN_UNROLLED
            for (int p = 0; p < lanes; p++) {
                at->totals[p] = (int32_t)(running[window_slices * lanes + p] - running[p]);
            }
            running += strip->advance * lanes;
        }
        at->patch = (const uint8_t *)patch;
        at->stream = layer->stream;
        augpitn_conv_patch(layer, AUGPITN_WHOLE, at);
        patch += strip->advance * strip->steps * lanes;
    }
}

/* `scratch` holds the strips, then their running totals and the staging area if there are any. */
AUGPITN_INLINE void augpitn_conv_image(const augpitn_conv_layer *layer, const augpitn_int *input,
                                       augpitn_int *output, void *scratch)
{
    const augpitn_window *window = &layer->window;
    const augpitn_tile *tile = &layer->tile;
    const augpitn_strip *strip = &layer->strip;
    const int32_t lanes = tile->pixels, width = window->columns.outputs;
    const int32_t strips = window->rows.outputs * width / strip->outputs;
    const size_t strip_bytes = (size_t)(strip->slices * strip->steps) * sizeof(augpitn_patch);
    augpitn_patch *const patch = scratch;
    augpitn_u32 *const running = (augpitn_u32 *)scratch + (strip_bytes * lanes + 3) / 4;
    const int32_t totals = tile->offset && strip->outputs > 1 ? (strip->slices + 1) * lanes : 0;
    augpitn_source from = {window, strip, tile, input, 0, 0};
    augpitn_cursor at = {.output = output};

    if (!strip->depthwise && tile->steps * AUGPITN_STEP < window->depth) {
        augpitn_conv_in_parts(layer, input, output, patch);
        return;
    }
    AUGPITN_ROLLED
    for (int32_t left = (strips + lanes - 1) / lanes; left != 0; left--) {
        int32_t lane_totals[AUGPITN_TILE_PIXELS];
        AUGPITN_ROLLED
        for (int p = 0; p < lanes; p++) {
            augpitn_filler filler = {patch + p, (augpitn_int *)(running + totals), 0};
            augpitn_fill_strip(&from, &filler, running + p);
            lane_totals[p] = filler.total;
            from.x += strip->outputs;
            if (window->rows.outputs > 1 && (strip->outputs == width || from.x == width)) {
                from.x = 0;
                from.y++;
            }
        }
        if (tile->offset && strip->outputs == 1) {
            AUGPITN_UNROLLED
            for (int p = 0; p < lanes; p++) {
                at.totals[p] = lane_totals[p];
            }
        }
        augpitn_conv_strips(layer, patch, running, &at);
        at.output += (lanes - 1) * strip->outputs * layer->channels;
        /* To fill the lanes to the end, the second round does some of the first's strips again. */
        if (strips % lanes != 0 && left == (strips + lanes - 1) / lanes) {
            const int32_t pixel = strips % lanes * strip->outputs;
            from.y = pixel / width;
            from.x = pixel % width;
            at.output = output + pixel * layer->channels;
        }
    }
}

AUGPITN_INLINE void augpitn_conv(const augpitn_conv_layer *layer, const augpitn_int *input,
                                 augpitn_int *output, void *scratch)
{
#if AUGPITN_REPACKS
    if (layer->tile.repacked != 0) {
        augpitn_conv_layer in_quads = *layer;
        in_quads.tile = augpitn_repacked_tile(&layer->tile);
        in_quads.stream = scratch;
        augpitn_repack(layer->stream, layer->channels, layer->tile.steps, scratch);
        augpitn_conv_image(&in_quads, input, output, (uint8_t *)scratch + layer->tile.repacked);
        return;
    }
#endif
    augpitn_conv_image(layer, input, output, scratch);
}

#endif
