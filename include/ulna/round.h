/* Rounding to whole numbers.
 *
 * Tensors:  x and y have the same shape and type (f32 or f16), with any strides.
 * Aliasing: y may be x itself, and must not otherwise overlap it.
 * Values:   exact. Whole numbers, both zeros, infinities and NaN are unchanged. */
#ifndef ULNA_ROUND_H
#define ULNA_ROUND_H

#include "context.h"

/** Toward minus infinity. */
ULNA_API ulna_status ulna_floor(const ulna_context *context, const ulna_tensor *x,
                                const ulna_tensor *y);

/** Toward plus infinity. */
ULNA_API ulna_status ulna_ceil(const ulna_context *context, const ulna_tensor *x,
                               const ulna_tensor *y);

/** To the nearest, with ties to even: 2.5 gives 2. */
ULNA_API ulna_status ulna_round_even(const ulna_context *context, const ulna_tensor *x,
                                     const ulna_tensor *y);

/** Toward zero. */
ULNA_API ulna_status ulna_trunc(const ulna_context *context, const ulna_tensor *x,
                                const ulna_tensor *y);

#endif
