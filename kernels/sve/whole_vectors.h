#ifndef ULNA_KERNELS_SVE_WHOLE_VECTORS_H
#define ULNA_KERNELS_SVE_WHOLE_VECTORS_H

#include "kernels/vector/vec.h"

/* count / vec_lanes(). Clang takes the vector length for a power of two, and would shift, which is
 * wrong at 384 bits. The assembly hides where the divisor comes from. */
ULNA_INLINE size_t vec_whole_vectors(size_t count)
{
    size_t lanes = vec_lanes();
    __asm__("" : "+r"(lanes));
    return count / lanes;
}

#endif
