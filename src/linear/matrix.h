/* A block of f32 or f16 values, and copies between blocks of any type and strides. */
#ifndef ULNA_LINEAR_MATRIX_H
#define ULNA_LINEAR_MATRIX_H

#include "kernels/convert.h"
#include "ulna/tensor.h"

typedef struct {
    void *data;
    ulna_type type;
    ptrdiff_t row_stride; /* in bytes */
    ptrdiff_t column_stride;
} ulna_matrix;

static inline size_t ulna_float_size(ulna_type type) { return type == ULNA_F32 ? 4 : 2; }

static inline ulna_matrix ulna_dense_matrix(void *data, ulna_type type, size_t columns)
{
    const size_t size = ulna_float_size(type);
    return (ulna_matrix){data, type, (ptrdiff_t)(columns * size), (ptrdiff_t)size};
}

/* The last axis of a checked tensor as the columns. The rows are `row_stride` bytes apart. */
ulna_matrix ulna_matrix_of(const ulna_tensor *tensor, ptrdiff_t row_stride);

/* Whether a kernel whose arithmetic is in `type` can use the matrix in place. */
static inline bool ulna_matrix_is_plain(const ulna_matrix *matrix, ulna_type type)
{
    return matrix->type == type && matrix->column_stride == (ptrdiff_t)ulna_float_size(type);
}

/* The block that starts at this element. */
static inline ulna_matrix ulna_matrix_at(ulna_matrix matrix, size_t row, size_t column)
{
    matrix.data =
        ulna_step(ulna_step(matrix.data, row, matrix.row_stride), column, matrix.column_stride);
    return matrix;
}

/* If the types differ, the rows of one of the two must be contiguous. */
void ulna_copy_matrix(ulna_variant variant, ulna_matrix to, ulna_matrix from, size_t rows,
                      size_t columns);

#endif
