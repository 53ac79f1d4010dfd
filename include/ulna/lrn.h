/* Local response normalization. */
#ifndef ULNA_LRN_H
#define ULNA_LRN_H

#include "context.h"

/** What a window spans. */
typedef int32_t ulna_lrn_region;
enum {
    ULNA_LRN_CHANNELS = 0, /**< Axis 1. */
    ULNA_LRN_WIDTH = 1,    /**< The last axis. */
    ULNA_LRN_PLANE = 2     /**< The last two axes, as a square. */
};

/** The defaults are ONNX's. The three numbers must be finite. */
typedef struct ulna_lrn_options {
    uint32_t size;
    ulna_lrn_region region;
    float alpha;      /**< Not negative. Default 1e-4. */
    float beta;       /**< Positive. Default 0.75. */
    float bias;       /**< A positive, normal number. Default 1. */
    int32_t averaged; /**< With 1, the default, alpha is divided by the size of a whole window. */
} ulna_lrn_options;

#define ULNA_LRN_OPTIONS_INIT {sizeof(ulna_lrn_options), ULNA_LRN_CHANNELS, 1e-4f, 0.75f, 1.0f, 1}

/** y = x / (bias + alpha * sum of x^2 over a window)^beta.
 *
 * The window spans `window` positions, from 1 to 255: (window - 1) / 2 before the element and
 * window / 2 after it. It is cut at the edges.
 *
 * Tensors:   x and y are [batch, channels, ...], with the same shape and type (f32 or f16) and any
 *            strides.
 * Aliasing:  y may be x itself, and must not otherwise overlap it.
 * Values:    sums are in fp32 or wider, and one past fp32's range may count as infinite. A NaN
 *            spoils only the windows that hold it.
 * Workspace: none, but for ULNA_LRN_PLANE in place. A plan counts it unless y is given and is
 *            another view than x. */
ULNA_API ulna_status ulna_lrn(const ulna_context *context, const ulna_tensor *x, int64_t window,
                              const ulna_tensor *y, const ulna_lrn_options *options);

#endif
