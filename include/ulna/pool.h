/* Pooling, as in ONNX. It needs no workspace. Since version 1.1.
 *
 * Tensors:  x and y are [batch, channels, ...], of one type (f32 or f16), with any strides.
 * Aliasing: y must not overlap x. It may be other channels of the tensor that x is a slice of.
 * Values:   sums are in fp32. A NaN gives NaN in the windows that hold it. A window that holds no
 *           pixel has the maximum -inf and the mean 0. Of two zeros, either may be the greater. */
#ifndef ULNA_POOL_H
#define ULNA_POOL_H

#include "context.h"
#include "window.h"

typedef struct ulna_pool_options {
    uint32_t size;
    int32_t kernel[ULNA_MAX_SPATIAL_RANK]; /**< Positive. Default 1. */
    ulna_window window;

    /** If not 0, and the padding is explicit, the count of outputs is rounded up. The last window
     * is then dropped if it starts past the image. */
    int32_t ceil_mode;
    int32_t counts_padding; /**< If not 0, an average counts the pads as zeros. */
} ulna_pool_options;

#define ULNA_POOL_OPTIONS_INIT {sizeof(ulna_pool_options), {1, 1, 1}, ULNA_WINDOW_INIT, 0, 0}

/** The greatest of each window. Padding never wins. */
ULNA_API ulna_status ulna_max_pool(const ulna_context *context, const ulna_tensor *x,
                                   const ulna_tensor *y, const ulna_pool_options *options);

/** The mean of each window. */
ULNA_API ulna_status ulna_average_pool(const ulna_context *context, const ulna_tensor *x,
                                       const ulna_tensor *y, const ulna_pool_options *options);

/** Over all axes after the channels, of which there may be any number. They are 1 in y. */
ULNA_API ulna_status ulna_global_max_pool(const ulna_context *context, const ulna_tensor *x,
                                          const ulna_tensor *y);
ULNA_API ulna_status ulna_global_average_pool(const ulna_context *context, const ulna_tensor *x,
                                              const ulna_tensor *y);

#endif
