/* A short cut past the general checks and loops, for the commonest elementwise call. On a few
 * elements those would cost several times the work. It only ever accepts: a call that it does not
 * recognize takes the general path, which also words the errors. */
#ifndef ULNA_CORE_FLAT_H
#define ULNA_CORE_FLAT_H

#include "kernels/sizes.h"
#include "src/core/cpu.h"
#include "ulna/context.h"

/* Whether a context is valid, and only runs the call, on this thread, in the default way. */
static inline bool ulna_is_plain_context(const ulna_context *context)
{
    return !context || (context->size == sizeof *context &&
                        (context->variant | context->accuracy) == 0 && context->thread_count == 1 &&
                        context->part == 0 && context->part_count == 1 && !context->plan);
}

/* The element count if x and y are valid dense views of f32 or f16, alike in type and shape, and
 * the same or apart. Otherwise 0. */
static inline size_t ulna_flat_count(const ulna_tensor *x, const ulna_tensor *y)
{
    if (!x || !y || x->type != y->type || x->rank != y->rank || (uint32_t)x->type - ULNA_F32 > 1 ||
        (uint32_t)x->rank > ULNA_MAX_RANK)
        return 0;
    uint64_t count = 1, wrong = 0, large = 0;
    for (int64_t axis = x->rank - 1; axis >= 0; axis--) {
        const uint64_t extent = (uint64_t)x->shape[axis];
        wrong |= (extent ^ (uint64_t)y->shape[axis]) | (count ^ (uint64_t)x->strides[axis]) |
                 (count ^ (uint64_t)y->strides[axis]);
        count *= extent;
        large |= extent | count;
    }
    const uintptr_t from = (uintptr_t)x->data, to = (uintptr_t)y->data;
    const size_t element_size = x->type == ULNA_F32 ? 4 : 2, bytes = (size_t)count * element_size;
    wrong |= large >> 28 | ((from | to) & (element_size - 1));
    wrong |= (uintptr_t)x->reserved[0] | (uintptr_t)x->reserved[1] | (uintptr_t)x->reserved[2];
    wrong |= (uintptr_t)y->reserved[0] | (uintptr_t)y->reserved[1] | (uintptr_t)y->reserved[2];
    const uintptr_t low = from < to ? from : to, high = from < to ? to : from;
    if (wrong || low == 0 || high + bytes < high || (low != high && high - low < bytes))
        return 0;
    return (size_t)count;
}

/* The available variants if they are already detected and the cap is valid. Otherwise 0. */
static inline uint32_t ulna_known_variants(void)
{
    return atomic_load_explicit(&ulna_cpu_detected, memory_order_relaxed) & ~ULNA_CPU_BAD_CAP;
}

#endif
