/* The tiles of a depthwise convolution, and the workspace for one. No result depends on them. */
#ifndef ULNA_CONV_DEPTHWISE_PLAN_H
#define ULNA_CONV_DEPTHWISE_PLAN_H

#include "src/conv/depthwise/tile.h"

/* Offsets in a thread's scratch, which starts with the runs. The last two are for fp16 sums. */
typedef struct {
    size_t bias, x, sums, half_sums, redone, end;
} depthwise_scratch;

depthwise_scratch ulna_depthwise_scratch(const ulna_conv_filters *filters,
                                         const depthwise_packing *packing);

/* The most outputs in a tile. The last block of channels also takes any rest below a slice. */
typedef struct {
    size_t rows, columns, channels;
} depthwise_shape;

/* With `buffers_sums` its sums fit the scratch, and with `copies_x` its inputs do too. */
depthwise_shape ulna_depthwise_shape(const depthwise_layer *layer, const depthwise_packing *packing,
                                     bool buffers_sums, bool copies_x);

#endif
