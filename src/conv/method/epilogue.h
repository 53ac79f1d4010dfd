/* What follows the sums and the bias: the residual, the activation and the conversion to y. A
 * method runs it on each block of sums while that is in L1. */
#ifndef ULNA_CONV_METHOD_EPILOGUE_H
#define ULNA_CONV_METHOD_EPILOGUE_H

#include "src/core/call.h"
#include "src/core/rows.h"
#include "ulna/conv.h"

/* The steps, in their order. */
enum { ULNA_CONV_ADD_FIRST = 1, ULNA_CONV_ACTIVATE = 2, ULNA_CONV_ADD_LAST = 4 };

typedef struct {
    unsigned steps; /* that the call has. Without an activation, a residual is added first. */
    ulna_type type; /* of the residual and y */

    /* Whether the activation is min(max(sum, low), high), which a kernel may do as it stores, if
     * NaN stays NaN. Otherwise the bounds are infinite. */
    bool clamps;
    float low, high;

    ulna_activation activation;
    ulna_map_kernel activate[2], add[2]; /* by the slot of f32, and of `type` */
    const ulna_convert_kernels *convert;
} ulna_conv_epilogue;

/* The options are checked, and the call has its main kernel. */
void ulna_conv_plan_epilogue(ulna_conv_epilogue *epilogue, const ulna_call *call, ulna_type type,
                             const ulna_conv_options *options);

/* Pixels of adjacent channels. Strides lead from pixel to pixel, in bytes. */
typedef struct {
    size_t pixels, channels;
    ulna_type sum_type; /* f32, or y's */
    void *sums;         /* overwritten; may be y, unless a residual that is still to add is y too */
    ptrdiff_t sum_stride;
    ulna_rows residual; /* read only by the steps that add it */
    void *y;
    ptrdiff_t y_stride;
} ulna_conv_sums;

/* Does `steps`, which are the epilogue's less any first ones that the kernel did, and leaves the
 * results in y. */
void ulna_conv_finish(const ulna_conv_epilogue *epilogue, unsigned steps,
                      const ulna_conv_sums *block);

#endif
