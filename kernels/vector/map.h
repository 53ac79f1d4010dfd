/* The elementwise loop: unrolling and tails, kept apart from the math. */
#ifndef ULNA_KERNELS_VECTOR_MAP_H
#define ULNA_KERNELS_VECTOR_MAP_H

#include "kernels/map.h"
#include "kernels/vector/vec.h"

typedef vec (*vec_function)(vec x);

ULNA_INLINE void vec_map(const ulna_block *block, ulna_type type, vec_function f)
{
    const size_t lanes = vec_lanes(), columns = block->columns;
    for (size_t row = 0; row < block->rows; row++) {
        const void *x = ulna_step(block->x[0].data, row, block->x[0].stride);
        void *y = ulna_step(block->y, row, block->y_stride);
        size_t i = 0;
        for (; i + lanes <= columns; i += lanes)
            vec_store_as(type, y, i, f(vec_load_as(type, x, i)));
        if (i < columns)
            vec_store_part_as(type, y, i, columns - i,
                              f(vec_load_part_as(type, x, i, columns - i)));
    }
}

#endif
