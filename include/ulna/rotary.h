/* Rotary position embedding. */
#ifndef ULNA_ROTARY_H
#define ULNA_ROTARY_H

#include "context.h"

/** Start from ULNA_ROTARY_OPTIONS_INIT. */
typedef struct ulna_rotary_options {
    uint32_t size; /**< sizeof(ulna_rotary_options) */

    /** Pair k is the elements (k, k + R / 2) of a head, or (2k, 2k + 1) if this is not 0. */
    int32_t interleaved;

    /** Token i of batch b takes the tables' row i + position + positions[b]; or, with position_ids,
     * row position_ids[b][i] + position + positions[b]. Each is within +-2^40. */
    int64_t position;
    const ulna_tensor *positions;    /**< Optional: broadcasts to [B], i32 or i64. */
    const ulna_tensor *position_ids; /**< Optional: broadcasts to [B, S], i32 or i64. */
} ulna_rotary_options;

#define ULNA_ROTARY_OPTIONS_INIT {sizeof(ulna_rotary_options), 0, 0, NULL, NULL}

/** Rotates the first R elements of each head in pairs, and copies the rest. With c and s from
 * column k of the token's row of the tables, pair k goes from (a, b) to (c a - s b, s a + c b).
 *
 * Tensors:   x and y are [B, heads, S, D], both f32 or both f16. The tables `cosines` and `sines`
 *            are [rows, R / 2], or [B or 1, rows, R / 2] to give each batch its own, with R at most
 *            D. They share a type, f32 or f16, that need not be x's. Any strides work, and a last
 *            stride of 1 is fastest.
 * Aliasing:  y may be x itself, also as a slice of packed QKV, and must not otherwise overlap an
 *            input.
 * Values:    the arithmetic is fp32. A row outside the tables is ULNA_INDEX_OUT_OF_RANGE.
 * Workspace: none. */
ULNA_API ulna_status ulna_rotary(const ulna_context *context, const ulna_tensor *x,
                                 const ulna_tensor *cosines, const ulna_tensor *sines,
                                 const ulna_tensor *y, const ulna_rotary_options *options);

#endif
