/* Copies and conversions that turn the rows of x into the columns of y. */
#ifndef ULNA_KERNELS_API_TRANSPOSE_H
#define ULNA_KERNELS_API_TRANSPOSE_H

#include "kernels/api/map.h"
#include "kernels/api/tables.h"

/* The block's rows and columns are x's. Returns false, with nothing done, if the block is too
 * narrow for its vectors. A copy keeps all bits. */
typedef bool (*ulna_transpose_kernel)(const ulna_block *block);

/* Indexed by the slots of the types from and to, f32 or f16; f16's copy serves bf16 too. The list's
 * last entry has no table, since ulna_convert's own oracle takes any layout. */
typedef struct {
    ulna_transpose_kernel between[2][2];
} ulna_transpose_kernels;

ULNA_EXTERN const ulna_transpose_kernels ulna_transpose_neon, ulna_transpose_highway;
ULNA_EXTERN const ulna_kernel ulna_transpose_list[];

#endif
