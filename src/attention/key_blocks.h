/* A block's keys and values as the products read them: in place, or in a staging buffer. */
#ifndef ULNA_ATTENTION_KEY_BLOCKS_H
#define ULNA_ATTENTION_KEY_BLOCKS_H

#include "src/attention/tile.h"

/* The keys or the values of a block, fetched when a tile first needs them. */
typedef struct {
    const ulna_grid *cache;
    size_t size;
    bool transposed; /* its rows are those in memory, with a column for each key */
    void *staging;
    key_range keys;
    ulna_token_rows rows; /* none until fetched */
    key_range finite;     /* the keys whose rows are known to be finite */
} kv_block;

static inline size_t page_end(const ulna_attention_problem *p, size_t key)
{
    return p->block_table.type ? key - key % p->page_size + p->page_size : SIZE_MAX;
}

/* The rows from this key to the end of its page. */
static inline strided_rows cached_rows(const query_panel *panel, const ulna_grid *cache, size_t key)
{
    const ulna_attention_problem *p = panel->problem;
    void *row =
        ulna_cache_row(cache, &p->block_table, p->page_size, panel->batch, panel->key_head, key);
    return (strided_rows){row, cache->type, cache->strides[2], cache->strides[3]};
}

/* Decoding has the same kernels, and so the same bits, for a copy as for the cache. */
static inline ulna_type staged_type(const query_panel *panel,
                                    const ulna_attention_products *products)
{
    return panel->schedule->narrow ? panel->problem->key.type : products->type;
}

static inline void find_rows(kv_block *source, const query_panel *panel, const ulna_tiling *tiling,
                             bool is_plain)
{
    const ulna_grid *cache = source->cache;
    source->finite = (key_range){0, 0};
    source->rows = (ulna_token_rows){NULL, cache->strides[2], 0, source->size, cache->type};
    if (is_plain && cache->type == staged_type(panel, tiling->wide)) {
        source->rows.data =
            ulna_grid_at(cache, panel->batch, panel->key_head, source->keys.first, 0);
        source->rows.count = key_count(source->keys);
    }
}

static inline void open_keys(kv_block *keys, const query_panel *panel, const ulna_tiling *tiling,
                             key_range block)
{
    keys->cache = &panel->problem->key;
    keys->size = panel->problem->head_size;
    keys->transposed = panel->schedule->transposed_keys;
    keys->staging = scratch_at(panel, panel->schedule->keys_at);
    keys->keys = block;
    find_rows(keys, panel, tiling, panel->schedule->plain_keys);
}

static inline void open_values(kv_block *values, const query_panel *panel,
                               const ulna_tiling *tiling, key_range block)
{
    values->cache = &panel->problem->value;
    values->size = panel->problem->value_size;
    values->transposed = panel->schedule->transposed_values;
    values->staging = scratch_at(panel, panel->schedule->values_at);
    values->keys = block;
    find_rows(values, panel, tiling, panel->schedule->plain_values);
}

/* Blocks start at fixed keys, so a row's result is the same in any panel. */
key_range ulna_block_from(const query_panel *panel, size_t first, size_t end);

/* Copies in the type that the products read: with a row for each key, or a column. */
ulna_token_rows ulna_stage_rows(const query_tile *tile, const kv_block *source, key_range keys);
ulna_token_rows ulna_stage_columns(const query_tile *tile, const kv_block *source, key_range keys);

/* Some of a block's keys or values, in the source's form: in place if the kernels can read them
 * there, or else a copy. */
ulna_token_rows ulna_fetch_rows(const query_tile *tile, kv_block *source, key_range keys);

/* The same, with no call if they are at hand. */
static inline ulna_token_rows rows_of_keys(const query_tile *tile, kv_block *source, key_range keys)
{
    if (source->transposed || keys.end > source->keys.first + source->rows.count)
        return ulna_fetch_rows(tile, source, keys);
    return part_of_rows(source->rows, keys.first - source->keys.first, key_count(keys));
}

#endif
