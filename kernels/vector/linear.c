#include "kernels/vector/linear_tile.h"

static size_t panel_width(void) { return PANEL_VECTORS * vec_lanes(); }

DEFINE_TILES(f32_tiles, ULNA_F32)
DEFINE_TILES(f16_tiles, ULNA_F16)

static void multiply(const ulna_strip *strip) { multiply_strip(strip, f32_tiles); }
static void multiply_f16_weights(const ulna_strip *strip) { multiply_strip(strip, f16_tiles); }

ULNA_INLINE void convert(const ulna_block *block, ulna_type from, ulna_type to)
{
    const size_t lanes = vec_lanes(), columns = block->columns;
    for (size_t row = 0; row < block->rows; row++) {
        const void *x = ulna_step(block->x[0].data, row, block->x[0].stride);
        void *y = ulna_step(block->y, row, block->y_stride);
        size_t i = 0;
        ULNA_UNROLL(4)
        for (; i + lanes <= columns; i += lanes)
            vec_store_as(to, y, i, vec_load_as(from, x, i));
        if (i < columns)
            vec_store_part_as(to, y, i, columns - i, vec_load_part_as(from, x, i, columns - i));
    }
}

static void widen(const ulna_block *block, const void *parameters)
{
    (void)parameters;
    convert(block, ULNA_F16, ULNA_F32);
}

static void narrow(const ulna_block *block, const void *parameters)
{
    (void)parameters;
    convert(block, ULNA_F32, ULNA_F16);
}

const ulna_linear_kernels VEC_TABLE(linear) = {panel_width, multiply, multiply_f16_weights, widen,
                                               narrow};
