/* The loop over a block's tiles, for fp32 and fp16 lanes alike. */
#ifndef ULNA_KERNELS_VECTOR_GEMM_BLOCK_H
#define ULNA_KERNELS_VECTOR_GEMM_BLOCK_H

#include "kernels/vector/gemm/multiply_taps.h"
#include "kernels/vector/gemm/tile.h"

typedef void (*tile_kernel)(const ulna_gemm_block *block, const void *x, void *y,
                            const void *addend);

#define DEFINE_TILE(name, rows, weight_type)                                        \
    static void name##_##rows(const ulna_gemm_block *block, const void *x, void *y, \
                              const void *addend)                                   \
    {                                                                               \
        multiply_tile(block, x, y, addend, rows, weight_type);                      \
    }

/* An array of tile kernels, for 1 to MR rows. */
#define DEFINE_TILES(name, weight_type)                                \
    DEFINE_TILE(name, 1, weight_type)                                  \
    DEFINE_TILE(name, 2, weight_type)                                  \
    DEFINE_TILE(name, 3, weight_type)                                  \
    DEFINE_TILE(name, 4, weight_type)                                  \
    DEFINE_TILE(name, 5, weight_type)                                  \
    DEFINE_TILE(name, 6, weight_type)                                  \
    static const tile_kernel name[MR] = {name##_1, name##_2, name##_3, \
                                         name##_4, name##_5, name##_6};

#define EDGE_SUMS (2 * ULNA_GEMM_MAX_TILE_ROW / sizeof(vlane))

/* These tiles are always nr wide, so a narrower y is computed on the stack. */
static ULNA_NOINLINE void multiply_edge(const ulna_gemm_block *block, const tile_kernel *tiles)
{
    vlane sums[EDGE_SUMS];
    const size_t nr = TILE_VECTORS * vec_lanes();
    const size_t most = ulna_min(vec_whole_vectors(ULNA_COUNT(sums) / TILE_VECTORS), MR);
    ulna_gemm_block whole = *block;
    whole.y_stride = (ptrdiff_t)(nr * sizeof(vlane));
    if (block->n <= PANEL_VECTORS * vec_lanes())
        whole.weights.stride = 0; /* there may be no second panel */
    for (size_t row = 0, rows; row < block->m; row += rows) {
        rows = ulna_gemm_tile_rows(block->m - row, most);
        tiles[rows - 1](&whole, ulna_step(block->x.data, row, block->x.stride), sums, NULL);
        for (size_t r = 0; r < rows; r++) {
            void *y = ulna_step(block->y, row + r, block->y_stride);
            const void *addend = ulna_gemm_addend_row(block, row + r);
            for (size_t i = 0; i < block->n; i += vec_lanes()) {
                const size_t left = block->n - i;
                vec sum = vec_load(sums + r * nr + i);
                if (addend)
                    sum = vec_add(vec_load_part_as(VEC_LANE_TYPE, addend, i, left), sum);
                vec_store_part_as(VEC_LANE_TYPE, y, i, left, sum);
            }
        }
    }
}

/* A share of the next panel is prefetched before each tile. */
static void multiply_block(const ulna_gemm_block *block, const tile_kernel *tiles)
{
    if (block->n < TILE_VECTORS * vec_lanes()) {
        multiply_edge(block, tiles);
        return;
    }
    const size_t share = ulna_divide_up(block->next_size, block->m);
    size_t fetched = 0;
    for (size_t row = 0, rows; row < block->m; row += rows) {
        rows = ulna_gemm_tile_rows(block->m - row, MR);
        for (; fetched < ulna_min((row + rows) * share, block->next_size);
             fetched += ULNA_CACHE_LINE)
            ULNA_PREFETCH((const char *)block->next_weights.data + fetched);
        tiles[rows - 1](block, ulna_step(block->x.data, row, block->x.stride),
                        ulna_step(block->y, row, block->y_stride),
                        ulna_gemm_addend_row(block, row));
    }
}

/* Convolution's tiles have one sum for each output, so they leave the rows of a low tile to this
 * file's. These are the rows before it, of a block that is not a low tile itself. */
ULNA_INLINE size_t rows_with_one_sum(const ulna_gemm_block *block)
{
    return block->m % MR == 1 ? block->m - MR / 2 : block->m; /* 7 are 4 and 3 */
}

ULNA_INLINE ulna_gemm_taps_block as_taps(const ulna_gemm_block *block, size_t rows)
{
    static const float zeros[ULNA_GEMM_MAX_TILE_ROW / sizeof(float)] = {0};
    const ulna_gemm_taps_block taps = {1,
                                       rows,
                                       block->n,
                                       {(void *)block->x.data, block->x.stride, 0},
                                       {1, 1, block->k, 0, 0, sizeof(vlane), 0},
                                       block->weights,
                                       block->bias ? block->bias : zeros,
                                       {(void *)block->addend.data, block->addend.stride, 0},
                                       {block->y, block->y_stride, 0},
                                       false,
                                       false,
                                       0,
                                       0};
    return taps;
}

ULNA_INLINE ulna_gemm_block block_after(const ulna_gemm_block *block, size_t rows)
{
    ulna_gemm_block rest = *block;
    rest.m -= rows;
    rest.x.data = ulna_step(block->x.data, rows, block->x.stride);
    rest.addend.data = ulna_gemm_addend_row(block, rows);
    rest.y = ulna_step(block->y, rows, block->y_stride);
    return rest;
}

/* For weights of the lanes' type. Convolution's narrow tiles waste no columns. */
ULNA_INLINE void multiply_any_width(const ulna_gemm_block *block, const tile_kernel *tiles)
{
#if VEC_LANE_BITS == 16 && IS_SCALABLE /* SVE has no taps_f16.c to link to */
    multiply_block(block, tiles);
#else
    /* With long vectors the edge has only low tiles, which sum in another order. */
    const bool can_buffer = MR * TILE_VECTORS * vec_lanes() <= EDGE_SUMS;
    if (block->n > (TILE_VECTORS - 1) * vec_lanes() || ULNA_GEMM_SUMS_PER_OUTPUT(block->m) > 1 ||
        (block->x_rows_conflict && can_buffer)) {
        multiply_block(block, tiles);
        return;
    }
    const size_t rows = rows_with_one_sum(block);
    const ulna_gemm_taps_block narrow = as_taps(block, rows);
    VEC_TABLE(multiply_taps)(&narrow);
    if (rows == block->m)
        return;
    const ulna_gemm_block rest = block_after(block, rows);
    multiply_edge(&rest, tiles);
#endif
}

static void describe_tile(ulna_gemm_kernel *kernel, ulna_type weight_type)
{
    kernel->weights = ulna_gemm_plain_format(weight_type, PANEL_VECTORS * vec_lanes());
    kernel->x_type = kernel->sum_type = VEC_LANE_TYPE;
    kernel->mr = MR;
    kernel->nr = TILE_VECTORS * vec_lanes();
}

#endif
