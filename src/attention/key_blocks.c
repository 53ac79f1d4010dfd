#include "src/attention/key_blocks.h"

/* A copy of a crowded block costs the refills of one more tile, unless it stays in L1. */
#define LEAST_TILES_FOR_COPY 6
#define LEAST_ROWS_FOR_COPY_ON_X86 32

key_range ulna_block_from(const query_panel *panel, size_t first, size_t end)
{
    const ulna_schedule *s = panel->schedule;
    if (first < end && s->narrow && s->problem->page_size >= LEAST_PAGE_IN_PLACE)
        end = ulna_min(end, page_end(s->problem, first));
    if (first >= end || end <= s->block_keys)
        return (key_range){first, end};
    return (key_range){first, ulna_min(end, first - first % s->block_keys + s->block_keys)};
}

static strided_rows transpose_of(strided_rows matrix)
{
    return (strided_rows){matrix.data, matrix.type, matrix.element_stride, matrix.row_stride};
}

/* As ulna_convert_rows, into dense rows from a matrix whose columns are contiguous. */
static void copy_transposed(const query_panel *panel, strided_rows to, strided_rows from,
                            size_t keys, size_t size)
{
    const ulna_schedule *s = panel->schedule;
    const size_t whole_keys = keys - keys % 4, whole_size = size - size % s->lanes;
    for (size_t d = 0; d < whole_size; d += s->lanes) {
        strided_rows strip = transpose_of(matrix_at(from, 0, d));
        if (strip.type != ULNA_F32 || rows_thrash(s, strip.row_stride, ROWS_IN_FLIGHT)) {
            const strided_rows copy =
                dense_rows(scratch_at(panel, s->spare_at), ULNA_F32, whole_keys);
            ulna_convert_rows(s->convert, copy, strip, s->lanes, whole_keys);
            strip = copy;
        }
        const ulna_token_rows rows = {strip.data, strip.row_stride, s->lanes, whole_keys, ULNA_F32};
        s->kernels->transpose(&rows, 1, to.type, matrix_at(to, 0, d).data,
                              (size_t)(to.row_stride / to.element_stride));
    }
    if (whole_size < size)
        ulna_convert_rows(s->convert, transpose_of(matrix_at(to, 0, whole_size)),
                          transpose_of(matrix_at(from, 0, whole_size)), size - whole_size,
                          whole_keys);
    if (whole_keys < keys)
        ulna_convert_rows(s->convert, matrix_at(to, whole_keys, 0), matrix_at(from, whole_keys, 0),
                          keys - whole_keys, size);
}

ulna_token_rows ulna_stage_rows(const query_tile *tile, const kv_block *source, key_range keys)
{
    const query_panel *panel = tile->panel;
    const ulna_type type = staged_type(panel, tile->products);
    const strided_rows staged = dense_rows(source->staging, type, staged_pitch(source->size, type));
    strided_rows to = staged;
    for (size_t key = keys.first, end; key < keys.end; key = end) {
        end = ulna_min(keys.end, page_end(panel->problem, key));
        to.data = ulna_step(staged.data, key - keys.first, staged.row_stride);
        const strided_rows from = cached_rows(panel, source->cache, key);
        if (is_transposed(source->cache, source->size))
            copy_transposed(panel, to, from, end - key, source->size);
        else
            ulna_convert_rows(panel->schedule->convert, to, from, end - key, source->size);
    }
    return (ulna_token_rows){staged.data, staged.row_stride, key_count(keys), source->size,
                             staged.type};
}

ulna_token_rows ulna_stage_columns(const query_tile *tile, const kv_block *source, key_range keys)
{
    const size_t count = key_count(keys);
    const strided_rows staged =
        dense_rows(source->staging, staged_type(tile->panel, tile->products), count);
    ulna_convert_rows(tile->panel->schedule->convert, staged,
                      transpose_of(cached_rows(tile->panel, source->cache, keys.first)),
                      source->size, count);
    return (ulna_token_rows){staged.data, staged.row_stride, source->size, count, staged.type};
}

/* Whether the tiles share one copy of a crowded block. Otherwise each packs what it needs. */
static bool copy_pays(const query_tile *tile, key_range block)
{
    const ulna_schedule *s = tile->panel->schedule;
    const size_t rows = tile->panel->rows;
    if (s->l1_ways == 0)
        return !s->narrow && rows >= LEAST_ROWS_FOR_COPY_ON_X86;
    const size_t block_bytes = key_count(block) * row_floats(s->problem) *
                               ulna_size_of(staged_type(tile->panel, tile->products));
    const size_t tiles = ulna_divide_up(rows - tile->offset, tile->width);
    if (stays_in_l1(s, block_bytes))
        return tiles > 1;
    return tiles >= (mostly_stays_in_l1(s, block_bytes) ? 3 : LEAST_TILES_FOR_COPY);
}

/* Extends the copy of a block to this key. Under a causal mask each tile needs a few more keys, and
 * then finds them in L1. */
static void copy_up_to(const query_tile *tile, kv_block *source, size_t end)
{
    kv_block rest = *source;
    const size_t done = source->rows.count;
    if (done > 0)
        rest.staging = ulna_step(source->staging, done, source->rows.stride);
    source->rows = ulna_stage_rows(tile, &rest, (key_range){source->keys.first + done, end});
    source->rows.data = source->staging;
    source->rows.count += done;
}

static ulna_token_rows fetch_columns(const query_tile *tile, kv_block *source, key_range keys)
{
    const key_range block = source->keys;
    if (!source->rows.count) {
        const strided_rows from = cached_rows(tile->panel, source->cache, block.first);
        const bool copies = rows_thrash(tile->panel->schedule, from.element_stride, source->size) &&
                            copy_pays(tile, block);
        source->rows = copies ? ulna_stage_columns(tile, source, block)
                              : (ulna_token_rows){from.data, from.element_stride, source->size,
                                                  key_count(block), from.type};
    }
    ulna_token_rows columns = source->rows;
    columns.data = ulna_step(columns.data, keys.first - block.first, float_size(columns.type));
    columns.size = key_count(keys);
    return columns;
}

ulna_token_rows ulna_fetch_rows(const query_tile *tile, kv_block *source, key_range keys)
{
    const query_panel *panel = tile->panel;
    const key_range block = source->keys;
    if (source->transposed)
        return fetch_columns(tile, source, keys);
    if (!source->rows.count) {
        const strided_rows from = cached_rows(panel, source->cache, block.first);
        const bool crowded =
            rows_are_crowded(panel->schedule, from.row_stride, panel->problem->keys) &&
            copy_pays(tile, block);
        const bool in_place = is_contiguous(from, source->size) && !crowded &&
                              from.type == staged_type(tile->panel, tile->products) &&
                              block.end <= page_end(panel->problem, block.first);
        if (in_place)
            source->rows = (ulna_token_rows){from.data, from.row_stride, key_count(block),
                                             source->size, from.type};
        else
            copy_up_to(tile, source, crowded && panel->schedule->l1_ways ? keys.end : block.end);
    } else if (keys.end > block.first + source->rows.count) {
        copy_up_to(tile, source, keys.end);
    }
    return part_of_rows(source->rows, keys.first - block.first, key_count(keys));
}
