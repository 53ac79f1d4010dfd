/* Arithmetic on two tensors, with an activation in the same pass. Since version 1.1.
 *
 * Tensors:   a, b and y have one type (f32 or f16), with any strides. a and b broadcast together
 *            from the last axis, as in NumPy, to y's shape.
 * Aliasing:  y may be a or b itself, and must not otherwise overlap them.
 * Values:    the same as from the two steps, each rounded to the tensors' type.
 * Workspace: none. */
#ifndef ULNA_ARITHMETIC_H
#define ULNA_ARITHMETIC_H

#include "activation.h"

/** y = f(a + b). */
ULNA_API ulna_status ulna_add(const ulna_context *context, const ulna_tensor *a,
                              const ulna_tensor *b, const ulna_tensor *y, ulna_activation f);

/** y = f(a * b). */
ULNA_API ulna_status ulna_multiply(const ulna_context *context, const ulna_tensor *a,
                                   const ulna_tensor *b, const ulna_tensor *y, ulna_activation f);

#endif
