/* Packed weights: a tag, and then the panels that kernels/api/gemm.h describes. */
#ifndef ULNA_GEMM_WEIGHTS_H
#define ULNA_GEMM_WEIGHTS_H

#include "kernels/api/gemm.h"
#include "src/core/call.h"
#include "src/gemm/quantized_layout.h"
#include "ulna/linear.h"

#define ULNA_GEMM_TAG_SIZE 64 /* keeps the panels on cache lines */

typedef struct {
    ulna_gemm_kernel kernel; /* the call's main one, which gives the format */
    size_t inputs;
    size_t outputs;
    size_t panel_size; /* in bytes */
    size_t size;       /* of the tag and all panels */
    char *panels;      /* null in a dry run */

    /* Set only where they are quantized. */
    ulna_quantized_layout layout;
    void (*pack_panel)(const ulna_quantized_source *source, void *panel);
    void (*decode_column)(const ulna_quantized_layout *layout, const void *panel, size_t column,
                          float *weights);
} ulna_gemm_weights;

static inline bool ulna_gemm_is_quantized(const ulna_gemm_weights *weights)
{
    return weights->kernel.weights.type == ULNA_U8;
}

/* The bytes that the first `inputs` of a panel take. */
static inline size_t ulna_gemm_panel_size(const ulna_gemm_format *format, size_t inputs)
{
    const size_t groups = format->kr == 1 ? inputs : ulna_divide_up(inputs, format->kr);
    return ulna_saturating_mul(groups, format->group_size * format->panel_width);
}

/* Chooses the call's micro-kernel, and lays the weights out in its format. `offers` is as in
 * ulna_choose_kernel. */
ulna_status ulna_gemm_lay_out_weights(ulna_call *call, ulna_features offers, ulna_type type,
                                      int64_t inputs, int64_t outputs, ulna_gemm_weights *weights);

/* The same for quantized weights, whose layout has been checked. */
ulna_status ulna_gemm_lay_out_quantized_weights(ulna_call *call, const ulna_weight_format *format,
                                                const ulna_quantized_layout *layout,
                                                int64_t outputs, ulna_gemm_weights *weights);

/* Either, for a caller's view, of which it checks all but the size and the contents. */
ulna_status ulna_gemm_view_weights(ulna_call *call, ulna_features offers, const char *name,
                                   const ulna_packed_weights *packed, ulna_gemm_weights *weights);

ulna_status ulna_gemm_check_weights_size(const ulna_call *call, const char *name,
                                         const ulna_packed_weights *packed,
                                         const ulna_gemm_weights *weights);

/* All of these checks, and that of the tag, for a product with x, which need not be valid. */
ulna_status ulna_gemm_open_weights(ulna_call *call, const ulna_packed_weights *packed,
                                   const ulna_tensor *x, bool sum_in_f16,
                                   ulna_gemm_weights *weights);

/* No overlap between the packed bytes and an output, which may be null. */
ulna_status ulna_gemm_check_weights_apart(const ulna_call *call, const ulna_gemm_weights *weights,
                                          const ulna_tensor *output);

void ulna_gemm_write_tag(const ulna_call *call, const ulna_gemm_weights *weights);

#endif
