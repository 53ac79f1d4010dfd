/* The greatest, or the scaled sum, of the taps of a window. With no taps they are -inf and 0. */
#ifndef ULNA_KERNELS_API_POOL_H
#define ULNA_KERNELS_API_POOL_H

#include "kernels/api/map.h"
#include "kernels/api/tables.h"

typedef struct {
    size_t rows, columns;                /* both or neither are 0 */
    ptrdiff_t row_stride, column_stride; /* in bytes */
    float scale;                         /* of a sum */
    ulna_type y_type;                    /* x's, or in fp32 lanes f32 */
} ulna_pool_taps;

typedef struct {
    /* Each y comes from the ulna_pool_taps that start at its x. y is apart from x. */
    ulna_map_kernels windows;

    /* Each row of x gives one f32 y, unscaled. It takes no parameters. Null in fp16 lanes. */
    ulna_map_kernels rows;
} ulna_pool_reduction;

typedef struct {
    ulna_pool_reduction max;
    ulna_pool_reduction sum; /* null in fp16 lanes */
} ulna_pool_kernels;

ULNA_DECLARE_KERNELS(ulna_pool_kernels, pool);
ULNA_DECLARE_HALF_KERNELS(ulna_pool_kernels, pool);
ULNA_EXTERN const ulna_kernel ulna_pool_list[];

#endif
