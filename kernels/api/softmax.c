#include "kernels/api/softmax.h"

// clang-format off
/* For f32, and for the logarithm. */
const ulna_kernel ulna_softmax_list[] = {
    ULNA_VECTOR_ENTRIES(softmax, 128)
    ULNA_ORACLE(softmax_scalar)
    ULNA_END_OF_LIST
};

const ulna_kernel ulna_softmax_f16_list[] = {
    ULNA_VECTOR_AND_HALF_ENTRIES(softmax, 256)
    ULNA_ORACLE(softmax_scalar)
    ULNA_END_OF_LIST
};

/* In fp16, NEON widens the terms of a long row's sum more cheaply. */
const ulna_kernel ulna_softmax_f16_rows_list[] = {
    ULNA_VECTOR_AND_HALF_ENTRIES(softmax, 512)
    ULNA_ORACLE(softmax_scalar)
    ULNA_END_OF_LIST
};

/* SVE would gain too little on short lines, and uses NEON's. */
const ulna_kernel ulna_softmax_short_list[] = {
    ULNA_NEON_KERNEL(softmax_short_neon, 0)
    ULNA_X86_KERNEL(softmax_short_highway, 0)
    ULNA_ORACLE(softmax_scalar)
    ULNA_END_OF_LIST
};
