/* A product of few rows waits on memory, and x86's hardware prefetchers stop at each page. */
#ifndef ULNA_KERNELS_HIGHWAY_WEIGHT_PREFETCH_H
#define ULNA_KERNELS_HIGHWAY_WEIGHT_PREFETCH_H

#include "kernels/api/compiler.h"
#include "kernels/api/sizes.h"

/* For a kernel that is about to read `size` bytes at `weights`, and then those that follow. */
ULNA_INLINE void prefetch_later_weights(const void *weights, size_t size)
{
    const uintptr_t distance = 2048;
    ULNA_UNROLL(8)
    for (size_t i = 0; i < size; i += ULNA_CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)weights + distance + i));
}

#endif
