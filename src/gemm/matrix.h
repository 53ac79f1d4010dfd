/* Strided rows as the operands of a matrix product. */
#ifndef ULNA_GEMM_MATRIX_H
#define ULNA_GEMM_MATRIX_H

#include "src/core/check.h"
#include "src/core/rows.h"

/* The last axis of a checked tensor as the columns. The rows are `row_stride` bytes apart. */
static inline strided_rows matrix_of(const ulna_tensor *tensor, ptrdiff_t row_stride)
{
    const int32_t last = tensor->rank - 1;
    const ptrdiff_t size = float_size(tensor->type);
    const ptrdiff_t stride = tensor->shape[last] > 1 ? ulna_byte_stride(tensor, last) : size;
    return (strided_rows){tensor->data, tensor->type, row_stride, stride};
}

/* The same for an operand that broadcasts along the columns, from `offset` bytes into its data. */
static inline strided_rows broadcast_matrix_of(const ulna_tensor *tensor, ptrdiff_t offset,
                                               ptrdiff_t row_stride)
{
    return (strided_rows){(char *)tensor->data + offset, tensor->type, row_stride,
                          tensor->rank > 0 ? ulna_byte_stride(tensor, tensor->rank - 1) : 0};
}

/* Whether a kernel whose arithmetic is in `type` can use the matrix in place. */
static inline bool matrix_is_plain(const strided_rows *matrix, ulna_type type)
{
    return matrix->type == type && matrix->element_stride == float_size(type);
}

#endif
