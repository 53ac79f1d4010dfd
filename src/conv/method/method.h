/* The contract between ulna_conv and its methods, which methods.c lists.
 *
 * A method gets checked 2-D problems with no empty axis. Their channels are adjacent, and all other
 * strides are free: staging.h copies any other layout by tiles, each a problem of its own.
 *
 * Which method and kernel run is settled when the filters are described. Every later call has the
 * same call->kernel, call->usable and SVE length, so a method picks the same helpers each time. */
#ifndef ULNA_CONV_METHOD_METHOD_H
#define ULNA_CONV_METHOD_METHOD_H

#include "kernels/api/conv.h"
#include "src/conv/method/epilogue.h"

/* What is fixed when filters are packed. */
typedef struct {
    ulna_type type; /* also of x, y and the residual */
    size_t groups;
    size_t inputs, outputs; /* of one group */
    size_t height, width;
    size_t row_stride, column_stride;
    size_t row_dilation, column_dilation; /* 1 where the kernel has one tap */
    bool is_precise;                      /* the bound in f32 is then 5e-6 */
    bool may_sum_in_f16;
    void *packed; /* the method's bytes, aligned to 4, or null where no data is needed */
    size_t size;  /* of those bytes */
} ulna_conv_filters;

/* The terms of one output's sum. */
static inline size_t ulna_filter_length(const ulna_conv_filters *f)
{
    return f->height * f->width * f->inputs;
}

/* Filters as the caller gave them. Strides are in bytes, and outputs count through all groups. */
typedef struct {
    const void *data;
    ptrdiff_t output_stride, input_stride, row_stride, column_stride;
} ulna_conv_source;

static inline const void *ulna_conv_source_at(const ulna_conv_source *source, size_t output,
                                              size_t input, size_t row, size_t column)
{
    return (const char *)source->data +
           ((ptrdiff_t)output * source->output_stride + (ptrdiff_t)input * source->input_stride +
            (ptrdiff_t)row * source->row_stride + (ptrdiff_t)column * source->column_stride);
}

typedef struct {
    ulna_conv_filters filters;
    size_t batch;
    ulna_window_axis rows, columns; /* x may go on past the last window */
    ulna_image x, y;     /* an axis of one position may have any stride, but for channels */
    ulna_image residual; /* its data is null, y's, or apart from y */
    strided_rows bias;   /* its data may be null */
    ulna_conv_epilogue epilogue;

    /* This thread has set FPCR.FZ16, so a method must sum in fp32 whatever its kernel. */
    bool flushes_f16;
} ulna_conv_problem;

/* The bias of `count` outputs from `first`, as `room` adjacent values of `type`: in place if it can
 * be, or else in `buffer`, with zeros after them. Without a bias, all are zeros. */
const void *ulna_conv_bias(const ulna_conv_problem *problem, ulna_type type, size_t first,
                           size_t count, size_t room, void *buffer);

/* The outputs of a typical image. Without an x to go by, they are 28 x 28. */
typedef struct {
    size_t height, width;
    bool is_guess;
} ulna_conv_typical;

enum { ULNA_CONV_X = 1, ULNA_CONV_Y = 2, ULNA_CONV_RESIDUAL = 4 };

/* Sizes are computed with saturating arithmetic, since filters may be absurdly large. */
typedef struct {
    /* Its kernels, or null if it cannot compute with these filters. The names start with conv_ and
     * name the method, and ULNA_END_OF_CONV_LIST follows them. ULNA_HALF_ARITHMETIC is offered for
     * f16 with sum_in_f16. */
    const ulna_kernel *(*kernels)(const ulna_conv_filters *filters);

    /* Whether it beats the methods after it. Null means always. A forced kernel skips this. */
    bool (*wins)(const ulna_call *call, const ulna_conv_filters *filters,
                 const ulna_conv_typical *typical);

    /* Packed bytes start as zeros. If a method takes a dilation, or a stride above the kernel's
     * extent, they must also serve any other that it takes: staging closes such gaps. */
    size_t (*packed_size)(const ulna_call *call, const ulna_conv_filters *filters);
    void (*pack)(const ulna_call *call, const ulna_conv_filters *filters,
                 const ulna_conv_source *source);
    bool packs_every_byte; /* and needs no zeros, so that its threads are the first to touch them */

    /* Each thread's bytes of workspace, for any image. They hold garbage. Only the oracle, which is
     * never staged, has null here. */
    size_t (*scratch_size)(const ulna_call *call, const ulna_conv_filters *filters);

    /* Shares the work by ulna_run_tasks, with the same bits however it is cut. */
    void (*run)(ulna_call *call, const ulna_conv_problem *problem);

    /* The operands that it takes as they are, though their channels are not adjacent: ULNA_CONV_X
     * and so on. It goes by the strides, and reads no data. Null means none. */
    unsigned (*takes_in_place)(const ulna_call *call, const ulna_conv_problem *problem);
} ulna_conv_method;

#endif
