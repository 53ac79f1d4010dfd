/* The products of Winograd's points, in tiles of up to eight rows by two vectors.
 *
 * They are many and shallow, so that the GEMM micro-kernel's call and its clearing of the sums
 * would show. Here the loops over points and panels are inside, and a sum starts as a product. */
#ifndef ULNA_KERNELS_VECTOR_WINOGRAD_PRODUCT_H
#define ULNA_KERNELS_VECTOR_WINOGRAD_PRODUCT_H

#include "kernels/api/winograd.h"
#include "kernels/vector/accumulators.h"

#define MR 8

typedef const vlane *row_pointer;

ULNA_INLINE row_pointer find_row(size_t row, const void *x, ptrdiff_t stride, size_t rows)
{
    return (const vlane *)ulna_step(x, row < rows ? row : 0, stride);
}

ULNA_INLINE void multiply_row(ACC_ROW_PARAMETERS(sum), size_t row, vsegment x, size_t rows,
                              size_t lane, bool starts, vec left, vec right)
{
    if (row < rows && starts)
        acc_row_mul_lane(ACC_ROW(sum), ACC_FIRST(2), left, right, left, right, x, lane);
    else if (row < rows)
        acc_row_fma_lane(ACC_ROW(sum), ACC_FIRST(2), left, right, left, right, x, lane);
}

ULNA_INLINE void multiply_lane(ACC_TILE_PARAMETERS(MR, acc),
                               ACC_OPERAND_PARAMETERS(MR, vsegment, x), size_t rows,
                               const vlane *weights, size_t lane, bool starts)
{
    if (lane >= VEC_SEGMENT_LANES)
        return;
    const vec left = vec_load(weights + 2 * lane * vec_lanes());
    const vec right = vec_load(weights + (2 * lane + 1) * vec_lanes());
    ACC_EACH_ROW_WITH(MR, multiply_row, acc, x, rows, lane, starts, left, right);
}

ULNA_INLINE void store_row(ACC_ROW_PARAMETERS(sum), size_t row, size_t rows, vlane **y,
                           ptrdiff_t stride, bool adds)
{
    (void)sum2, (void)sum3;
    if (row >= rows)
        return;
    if (row > 0)
        *y = (vlane *)ulna_step(*y, 1, stride);
    const vec left = adds ? vec_add(*sum0, vec_load(*y)) : *sum0;
    const vec right = adds ? vec_add(*sum1, vec_load(*y + vec_lanes())) : *sum1;
    vec_store(*y, left);
    vec_store(*y + vec_lanes(), right);
}

#define LOAD_SEGMENT(r, row, k) vec_load_segment(row##r + (k))
#define RELOAD_SEGMENT(r, x, row, k) x##r = LOAD_SEGMENT(r, row, k)
#define MULTIPLY_LANE(acc, x, rows, weights, lane, starts) \
    multiply_lane(ACC_TILE(MR, acc), ACC_OPERAND_ARGUMENTS(MR, x), rows, weights, lane, starts)

/* Where the next weights are prefetched, a step for each segment of x. */
typedef struct {
    uintptr_t address, step;
} prefetcher;

/* The loop turns between a segment's first two lanes, so only the first is there twice. */
ULNA_INLINE const vlane *multiply_tile(ACC_OPERAND_PARAMETERS(MR, row_pointer, row), size_t rows,
                                       const vlane *weights, size_t depth, vlane *y,
                                       ptrdiff_t y_stride, bool adds, prefetcher *next)
{
    ACC_DECLARE(MR, acc);
    vsegment ACC_OPERANDS(MR, x, LOAD_SEGMENT, row, 0);
    MULTIPLY_LANE(acc, x, rows, weights, 0, true);
    for (size_t k = VEC_SEGMENT_LANES;; k += VEC_SEGMENT_LANES) {
        ULNA_PREFETCH((const void *)next->address);
        next->address += next->step;
        MULTIPLY_LANE(acc, x, rows, weights, 1, false);
        MULTIPLY_LANE(acc, x, rows, weights, 2, false);
        MULTIPLY_LANE(acc, x, rows, weights, 3, false);
        MULTIPLY_LANE(acc, x, rows, weights, 4, false);
        MULTIPLY_LANE(acc, x, rows, weights, 5, false);
        MULTIPLY_LANE(acc, x, rows, weights, 6, false);
        MULTIPLY_LANE(acc, x, rows, weights, 7, false);
        weights += 2 * vec_lanes() * VEC_SEGMENT_LANES;
        if (k == depth)
            break;
        ACC_LIST(MR, RELOAD_SEGMENT, x, row, k);
        MULTIPLY_LANE(acc, x, rows, weights, 0, false);
    }
    if (adds)
        ACC_EACH_ROW(MR, store_row, acc, rows, &y, y_stride, true);
    else
        ACC_EACH_ROW(MR, store_row, acc, rows, &y, y_stride, false);
    return weights;
}

/* Rows `first` to `end` - 1 of each point, in tiles of the constant `rows`. */
ULNA_INLINE void multiply_tiles(const ulna_winograd_product *p, size_t first, size_t end,
                                prefetcher *shared_next, size_t rows)
{
    const size_t depth = p->depth, width = 2 * vec_lanes();
    const ptrdiff_t y_stride = p->y.row_stride;
    const bool adds = p->adds;
    prefetcher next = *shared_next;
    for (size_t point = 0; point < p->points; point++) {
        const void *x = ulna_step(p->x.data, point, p->x.point_stride);
        void *ys = ulna_step(p->y.data, point, p->y.point_stride);
        const void *panels = ulna_step(p->weights, point, p->weights_stride);
        for (size_t at = first; at != end; at += rows) {
            const void *top = ulna_step(x, at, p->x.row_stride);
            const row_pointer ACC_OPERANDS(MR, row, find_row, top, p->x.row_stride, rows);
            const vlane *weights = (const vlane *)panels;
            vlane *y = (vlane *)ulna_step(ys, at, y_stride);
            size_t left = p->panels;
            do {
                weights = multiply_tile(ACC_OPERAND_ARGUMENTS(MR, row), rows, weights, depth, y,
                                        y_stride, adds, &next);
                y += width;
            } while (--left);
        }
    }
    *shared_next = next;
}

#define DEFINE_TILES(rows)                                                                      \
    static void multiply_##rows(const ulna_winograd_product *product, size_t first, size_t end, \
                                prefetcher *next)                                               \
    {                                                                                           \
        multiply_tiles(product, first, end, next, rows);                                        \
    }
DEFINE_TILES(1)
DEFINE_TILES(2)
DEFINE_TILES(3)
DEFINE_TILES(4)
DEFINE_TILES(5)
DEFINE_TILES(6)
DEFINE_TILES(7)
DEFINE_TILES(8)

/* The tiles' heights differ by at most one, since a low tile loads more for each product. */
static void multiply(const ulna_winograd_product *product)
{
    static void (*const by_rows[MR])(const ulna_winograd_product *, size_t, size_t,
                                     prefetcher *) = {multiply_1, multiply_2, multiply_3,
                                                      multiply_4, multiply_5, multiply_6,
                                                      multiply_7, multiply_8};
    const size_t tiles = (product->rows + MR - 1) / MR;
    size_t low = MR;
    while (low * tiles > product->rows) /* sooner done than a division */
        low--;
    const size_t in_high_tiles = (product->rows - low * tiles) * (low + 1);
    /* Together the tiles prefetch the next weights, at an even pace. */
    const size_t segment_size = 2 * vec_lanes() * VEC_SEGMENT_LANES * sizeof(vlane);
    prefetcher next = {(uintptr_t)product, 0};
    if (product->next_weights) {
        next.address = (uintptr_t)product->next_weights;
        next.step = (uint32_t)segment_size / (uint32_t)tiles;
    }
    if (in_high_tiles > 0)
        by_rows[low](product, 0, in_high_tiles, &next);
    by_rows[low - 1](product, in_high_tiles, product->rows, &next);
}

#endif
