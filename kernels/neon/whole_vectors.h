#ifndef ULNA_KERNELS_NEON_WHOLE_VECTORS_H
#define ULNA_KERNELS_NEON_WHOLE_VECTORS_H

#include "kernels/vector/vec.h"

ULNA_INLINE size_t vec_whole_vectors(size_t count) { return count / vec_lanes(); }

#endif
