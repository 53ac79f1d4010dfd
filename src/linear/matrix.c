#include "src/linear/matrix.h"

#include "src/core/check.h"
#include "src/core/loop.h"

#define STAGED_COLUMNS 256

ulna_matrix ulna_matrix_of(const ulna_tensor *tensor, ptrdiff_t row_stride)
{
    const int32_t last = tensor->rank - 1;
    return (ulna_matrix){tensor->data, tensor->type, row_stride,
                         tensor->shape[last] > 1 ? ulna_byte_stride(tensor, last)
                                                 : (ptrdiff_t)ulna_float_size(tensor->type)};
}

static void copy_row(ulna_matrix to, ulna_matrix from, size_t columns)
{
    ulna_copy_strided(to.data, to.column_stride, from.data, from.column_stride, columns,
                      ulna_float_size(to.type));
}

static ULNA_NOINLINE void convert_staged_row(ulna_map_kernel convert, ulna_matrix to,
                                             ulna_matrix from, size_t columns)
{
    float staged[STAGED_COLUMNS];
    for (size_t column = 0; column < columns; column += STAGED_COLUMNS) {
        const size_t count = ulna_min(STAGED_COLUMNS, columns - column);
        const ulna_matrix source = ulna_matrix_at(from, 0, column);
        const ulna_matrix target = ulna_matrix_at(to, 0, column);
        if (ulna_matrix_is_plain(&to, to.type)) {
            copy_row(ulna_dense_matrix(staged, from.type, 0), source, count);
            ulna_map_rows(convert, NULL, 1, count, staged, 0, target.data, 0);
        } else {
            ulna_map_rows(convert, NULL, 1, count, source.data, 0, staged, 0);
            copy_row(target, ulna_dense_matrix(staged, to.type, 0), count);
        }
    }
}

void ulna_copy_matrix(ulna_variant variant, ulna_matrix to, ulna_matrix from, size_t rows,
                      size_t columns)
{
    const ulna_map_kernel convert = ulna_convert_kernel(variant, from.type, to.type);
    if (ulna_matrix_is_plain(&to, to.type) && ulna_matrix_is_plain(&from, from.type)) {
        ulna_map_rows(convert, NULL, rows, columns, from.data, from.row_stride, to.data,
                      to.row_stride);
        return;
    }
    for (size_t row = 0; row < rows; row++) {
        const ulna_matrix source = ulna_matrix_at(from, row, 0),
                          target = ulna_matrix_at(to, row, 0);
        if (to.type == from.type)
            copy_row(target, source, columns);
        else
            convert_staged_row(convert, target, source, columns);
    }
}
