/* What the core knows of the precise tier's vector kernels, which are linked separately. */
#ifndef ULNA_KERNELS_API_PRECISE_H
#define ULNA_KERNELS_API_PRECISE_H

#include "kernels/api/map.h"
#include "ulna/context.h"

/* The two libraries may be of different versions, so this layout is fixed. */
struct ulna_precise_kernels {
    size_t kind_count;
    /* A table for f32 and one for f16, each indexed by ulna_activation_kind. Any table or kernel
     * may be null. */
    const ulna_map_kernel *neon[2];
    const ulna_map_kernel *sve[2];
};

#endif
