/* Softmax along one axis. With z = beta * (x - max(x)) over each line of that axis:
 *
 * Tensors:   x and y have the same shape and type (f32 or f16), with any strides.
 * Aliasing:  y may be x itself, and must not otherwise overlap it.
 * Values:    -inf gives 0, or -inf in the log form. A line that holds NaN or +inf, or only -inf,
 *            gives NaN throughout. Sums are in fp32 or wider.
 * Workspace: none. */
#ifndef ULNA_SOFTMAX_H
#define ULNA_SOFTMAX_H

#include "context.h"

typedef struct ulna_softmax_options {
    uint32_t size;
    int32_t axis; /**< A negative one counts from the last. */
    float beta;   /**< 1 / temperature, from 1e-30 to 1e30. */
} ulna_softmax_options;

#define ULNA_SOFTMAX_OPTIONS_INIT {sizeof(ulna_softmax_options), -1, 1.0f}

/** y = exp(z) / sum(exp(z)) */
ULNA_API ulna_status ulna_softmax(const ulna_context *context, const ulna_tensor *x,
                                  const ulna_tensor *y, const ulna_softmax_options *options);

/** y = z - log(sum(exp(z))) */
ULNA_API ulna_status ulna_log_softmax(const ulna_context *context, const ulna_tensor *x,
                                      const ulna_tensor *y, const ulna_softmax_options *options);

#endif
