/* The byte lookup, with the whole table in 16 registers. */
#include "kernels/neon/prefix.h"
#include "kernels/quantize.h"

typedef struct {
    uint8x16x4_t quarters[4];
} table_registers;

/* TBL gives 0 for an index past its 64 bytes. Four of them are independent, where TBX would chain.
 */
ULNA_INLINE uint8x16_t look_up(const table_registers *table, uint8x16_t index)
{
    uint8x16_t found = vqtbl4q_u8(table->quarters[0], index);
    ULNA_UNROLL(3)
    for (int quarter = 1; quarter < 4; quarter++)
        found = vorrq_u8(found, vqtbl4q_u8(table->quarters[quarter],
                                           vsubq_u8(index, vdupq_n_u8((uint8_t)(64 * quarter)))));
    return found;
}

static void lookup(const ulna_block *block, const void *parameters)
{
    const uint8_t *bytes = (const uint8_t *)parameters;
    const table_registers table = {{vld1q_u8_x4(bytes), vld1q_u8_x4(bytes + 64),
                                    vld1q_u8_x4(bytes + 128), vld1q_u8_x4(bytes + 192)}};
    for (size_t row = 0; row < block->rows; row++) {
        const uint8_t *x = (const uint8_t *)ulna_step(block->x[0].data, row, block->x[0].stride);
        uint8_t *y = (uint8_t *)ulna_step(block->y, row, block->y_stride);
        size_t left = block->columns;
        for (; left >= 16; left -= 16, x += 16, y += 16)
            vst1q_u8(y, look_up(&table, vld1q_u8(x)));
        if (left > 0)
            neon_store_prefix(y, left, look_up(&table, neon_load_prefix(x, left)));
    }
}

const ulna_lookup_kernels ulna_lookup_neon = {lookup};
