/* A short cut past the general checks and loops, for the commonest elementwise call. On a few
 * elements those would cost several times the work. It only ever accepts: a call that it does not
 * recognize takes the general path, which also words the errors. */
#ifndef ULNA_ELEMENTWISE_FLAT_H
#define ULNA_ELEMENTWISE_FLAT_H

#include <string.h>

#include "kernels/api/compiler.h"
#include "kernels/api/map.h"
#include "src/core/call.h"

/* Not 0 if the eight bytes at `offset` differ. This compares two fields at once. */
ULNA_INLINE uint64_t ulna_word_difference(const void *a, const void *b, size_t offset)
{
    uint64_t first, second;
    memcpy(&first, (const char *)a + offset, sizeof first);
    memcpy(&second, (const char *)b + offset, sizeof second);
    return first ^ second;
}

/* Whether the context has this release's size or the first's, and leaves the kernel to the op. */
ULNA_INLINE bool ulna_chooses_freely(const ulna_context *context)
{
    static const ulna_context plain = ULNA_CONTEXT_INIT;
    if (ULNA_UNLIKELY(ulna_word_difference(context, &plain, offsetof(ulna_context, size))))
        return context->size == ULNA_FIRST_CONTEXT_SIZE && context->variant == ULNA_VARIANT_AUTO;
    return !(ulna_word_difference(context, &plain, offsetof(ulna_context, disabled_features)) |
             (uintptr_t)context->kernel);
}

/* Whether a context is valid, and only runs the call, on this thread, in the default way. */
ULNA_INLINE bool ulna_is_plain_context(const ulna_context *context)
{
    static const ulna_context plain = ULNA_CONTEXT_INIT;
    return !context || (ulna_chooses_freely(context) &&
                        !(ulna_word_difference(context, &plain, offsetof(ulna_context, accuracy)) |
                          ulna_word_difference(context, &plain, offsetof(ulna_context, part)) |
                          (uintptr_t)context->plan));
}

/* The same but for its threads, which a small call does not use. */
ULNA_INLINE bool ulna_is_plain_threaded_context(const ulna_context *context)
{
    return ulna_chooses_freely(context) && context->accuracy == ULNA_ACCURACY_FAST &&
           context->thread_count > 1 && context->parallel_for && context->part == 0 &&
           context->part_count == 1 && !context->plan;
}

/* From here on, f32 outputs are for the general path to stream. */
#define ULNA_FLAT_LIMIT (UINT64_C(1) << 23)

/* The element count if x and y are dense, alike in shape, and under `limit`, a power of two.
 * Otherwise 0. */
ULNA_INLINE size_t ulna_flat_count(const ulna_tensor *x, const ulna_tensor *y, uint64_t limit)
{
    size_t axis = (uint32_t)x->rank - 1;
    uint64_t count = 1;
    for (; ULNA_UNLIKELY(axis > 0); axis--) {
        if (axis >= ULNA_MAX_RANK || x->shape[axis] != y->shape[axis] ||
            (uint64_t)x->strides[axis] != count || (uint64_t)y->strides[axis] != count)
            return 0;
        count *= (uint64_t)x->shape[axis];
        if (((uint64_t)x->shape[axis] | count) >= limit)
            return 0;
    }
    const uint64_t extent = (uint64_t)x->shape[0], total = count * extent;
    const uint64_t wrong = (extent ^ (uint64_t)y->shape[0]) | (count ^ (uint64_t)x->strides[0]) |
                           (count ^ (uint64_t)y->strides[0]) | (extent | total) / limit;
    return wrong ? 0 : (size_t)total;
}

/* Describes x and y as one row, if they are valid flat views of that type, the same or apart. */
ULNA_INLINE bool ulna_flat_block(ulna_type type, const ulna_tensor *x, const ulna_tensor *y,
                                 uint64_t limit, ulna_block *block)
{
    if (!x || !y || x->type != type || ulna_word_difference(x, y, offsetof(ulna_tensor, type)))
        return false;
    const size_t count = ulna_flat_count(x, y, limit), bytes = count * ulna_size_of(type);
    const uintptr_t from = (uintptr_t)x->data, to = (uintptr_t)y->data;
    const uintptr_t low = from < to ? from : to, high = from < to ? to : from;
    uintptr_t wrong = (from | to) & (ulna_size_of(type) - 1);
    wrong |= (uintptr_t)x->reserved[0] | (uintptr_t)x->reserved[1] | (uintptr_t)x->reserved[2];
    wrong |= (uintptr_t)y->reserved[0] | (uintptr_t)y->reserved[1] | (uintptr_t)y->reserved[2];
    /* The last test passes views that are the same, since 0 - 1 wraps. */
    if (wrong || !low || high + bytes <= high || high - low - 1 < bytes - 1)
        return false;
    ulna_describe_rows(block, 1, count, x->data, 0, y->data, 0);
    return true;
}

#endif
