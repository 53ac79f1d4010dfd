/* The sums of one tile of a depthwise convolution.
 *
 * With a dilation, a tile takes outputs that are evenly spaced so that they read only every
 * dilation-th input. On those inputs it is a convolution without dilation. */
#ifndef ULNA_CONV_DEPTHWISE_TILE_H
#define ULNA_CONV_DEPTHWISE_TILE_H

#include "kernels/api/depthwise.h"
#include "src/conv/method/method.h"

typedef struct {
    size_t spacing; /* of a tile's outputs */
    size_t stride;  /* between their windows, counted in dilations */
} depthwise_axis;

/* A kernel's table, with its own packing of the weights. */
typedef struct {
    const ulna_depthwise_kernels *kernels;
    size_t slice, group; /* channels */
    char *weights;
} depthwise_packing;

typedef struct {
    const ulna_conv_problem *problem;
    depthwise_axis rows, columns;
    bool suits_3x3;
    bool is_shared; /* by threads or parts */
} depthwise_layer;

typedef struct {
    size_t batch, row, column, channel; /* of its first output */
    size_t rows, columns, channels;
} depthwise_tile;

/* Room for a run for each of the filter's columns, and for a tile's bias and inputs. */
typedef struct {
    ulna_depthwise_run *runs;
    void *bias, *x;
} depthwise_buffers;

depthwise_layer ulna_depthwise_layer(const ulna_call *call, const ulna_conv_problem *problem);

/* Whether the kernels read a copy of x: to widen it, to repeat each channel for its outputs, or to
 * fill one slice. */
static inline bool ulna_depthwise_copies_x(const ulna_conv_filters *f,
                                           const depthwise_packing *packing)
{
    return packing->kernels->type != f->type || f->outputs > 1 || f->groups < packing->slice;
}

/* The tile's part of y or the residual. */
ulna_image ulna_depthwise_part(const depthwise_layer *layer, const depthwise_tile *tile,
                               const ulna_image *image);

/* Writes the tile's sums with their bias, in the kernels' type and for at least a slice of
 * channels. Returns false if one in fp16 was not finite before the epilogue's clamp. */
bool ulna_depthwise_sum(const depthwise_layer *layer, const depthwise_packing *packing,
                        const depthwise_tile *tile, bool clamps, const ulna_image *sums,
                        const depthwise_buffers *buffers);

#endif
