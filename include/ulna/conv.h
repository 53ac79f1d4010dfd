/* Convolution, on filters that are packed once. Since version 1.1.
 *
 *     ulna_packed_filters packed;
 *     ulna_describe_packed_filters(context, &filters, &x, &packed, &options);
 *     packed.data = malloc(packed.size);
 *     ulna_pack_filters(context, &filters, &packed);
 *
 *     ulna_conv(context, &x, &packed, &y, &options);
 */
#ifndef ULNA_CONV_H
#define ULNA_CONV_H

#include "activation.h"
#include "context.h"
#include "window.h"

typedef struct ulna_conv_options {
    uint32_t size; /**< sizeof(ulna_conv_options) */

    /** If not 0, runs of terms may be summed in fp16, which is twice as fast and less accurate: see
     * docs/reference/convolution.md. Sums that overflow are redone in fp32. This has an effect only
     * for f16, where the variant has fp16 arithmetic. */
    int32_t sum_in_f16;

    /** Divides the inputs and the outputs. Default 1. With one for each input, it is depthwise. */
    int32_t groups;

    /** If not 0, the residual is added after the activation (YOLO), not before it (ResNet). */
    int32_t adds_residual_last;

    ulna_window window;
    ulna_activation activation;
    const ulna_tensor *bias;     /**< [outputs], f32 or f16; or null. */
    const ulna_tensor *residual; /**< Of y's type, and broadcast to y's shape; or null. */
} ulna_conv_options;

#define ULNA_CONV_OPTIONS_INIT \
    {sizeof(ulna_conv_options), 0, 1, 0, ULNA_WINDOW_INIT, ULNA_IDENTITY_INIT, NULL, NULL}

/** A view of packed filters in the caller's memory.
 *
 * The bytes may be moved, and read by many calls at once. They are not a storage format: a call
 * refuses bytes that were packed by another version, or for another variant or SVE length. */
typedef struct ulna_packed_filters {
    ulna_type type; /**< f32 or f16. */
    int32_t spatial_rank;
    int64_t inputs; /**< Of all groups together. */
    int64_t outputs;
    int64_t kernel[ULNA_MAX_SPATIAL_RANK];
    int32_t method[16]; /**< Private: how they are packed, and for which options. */
    uint64_t size;      /**< The bytes at `data`. */
    void *data;         /**< Aligned to 4 bytes; 64 is fastest. A plan does not need it. */
    void *reserved[3];  /**< Null. */
} ulna_packed_filters;

/** Chooses a method, and fills in `packed` with the size that it needs and a null `data`.
 *
 * Of the options, only `groups`, `sum_in_f16`, and the window's strides and dilations are fixed
 * here, with the context's accuracy. Each ulna_conv must repeat them.
 *
 * Tensors: filters is [outputs, inputs / groups, height, width], or in 1-D without the height, and
 *          f32 or f16. x is a typical input, or null. Its shape only guides the choice, and the
 *          packed filters serve any other. No data is read, and it may be null. */
ULNA_API ulna_status ulna_describe_packed_filters(const ulna_context *context,
                                                  const ulna_tensor *filters, const ulna_tensor *x,
                                                  ulna_packed_filters *packed,
                                                  const ulna_conv_options *options);

/** Writes filters to packed->data, in the form that their method reads.
 *
 * Tensors:  filters has the described type and shape, with any strides. No later call needs it.
 * Aliasing: packed->data must not overlap filters. */
ULNA_API ulna_status ulna_pack_filters(const ulna_context *context, const ulna_tensor *filters,
                                       const ulna_packed_filters *packed);

/** y = activation(conv(x, filters) + bias + residual), as ONNX's Conv: the kernel is not flipped,
 * and padding is zeros. The plan's kernel names the method.
 *
 * Tensors:   x is [batch, inputs, ...] and y is [batch, outputs, ...], of the filters' type, with
 *            any strides. They are fastest with adjacent channels, as slices of NHWC tensors have.
 * Aliasing:  y may be the residual itself, and must not otherwise overlap an input. It may be
 *            other channels of the tensor that x or the residual is a slice of.
 * Values:    a NaN or an infinity in x reaches only the outputs whose window holds it.
 * Accuracy:  2e-5 of the largest output in f32, and 5e-6 in the precise tier; 2e-3 in f16, or 1e-2
 *            with fp16 sums.
 * Workspace: ask the plan, with the strides that the call will have: a null y counts as NCHW. It
 *            grows with the channels and the threads, not with the image. */
ULNA_API ulna_status ulna_conv(const ulna_context *context, const ulna_tensor *x,
                               const ulna_packed_filters *filters, const ulna_tensor *y,
                               const ulna_conv_options *options);

#endif
