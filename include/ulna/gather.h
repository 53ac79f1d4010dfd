/* Gathers: copies of the slices of a tensor that indices pick.
 *
 * Tensors:   data and y have the same type, which may be any. indices is i32 or i64. All take any
 *            strides. A plan gives y's shape.
 * Aliasing:  y must overlap neither input.
 * Values:    bytes are copied unchanged. An index on an axis of n positions is from -n to n - 1,
 *            and a negative one counts from the end. Any other is ULNA_INDEX_OUT_OF_RANGE, and the
 *            error's values are the first such index, its row-major position in `indices`, the axis
 *            of data and n.
 * Workspace: none. */
#ifndef ULNA_GATHER_H
#define ULNA_GATHER_H

#include "context.h"

typedef struct ulna_gather_options {
    uint32_t size;
    int32_t axis; /**< Of data. A negative one counts from the last. */
} ulna_gather_options;

#define ULNA_GATHER_OPTIONS_INIT {sizeof(ulna_gather_options), 0}

/** y[i..., :] = data[indices[i...], :], as in an embedding lookup.
 *
 * y's shape is data's, with the whole shape of indices in place of the axis. */
ULNA_API ulna_status ulna_gather(const ulna_context *context, const ulna_tensor *data,
                                 const ulna_tensor *indices, const ulna_tensor *y,
                                 const ulna_gather_options *options);

typedef struct ulna_gather_nd_options {
    uint32_t size;
    int32_t batch_dims; /**< The leading axes that data and indices share. */
} ulna_gather_nd_options;

#define ULNA_GATHER_ND_OPTIONS_INIT {sizeof(ulna_gather_nd_options), 0}

/** y[b..., i..., :] = data[b..., indices[b..., i..., 0], ..., indices[b..., i..., k - 1], :].
 *
 * The last axis of indices holds k coordinates, at least one. y has the other axes of indices, and
 * then those of data that follow the batch axes and the k indexed ones. */
ULNA_API ulna_status ulna_gather_nd(const ulna_context *context, const ulna_tensor *data,
                                    const ulna_tensor *indices, const ulna_tensor *y,
                                    const ulna_gather_nd_options *options);

#endif
