#include "src/attention/scores.h"

#include "src/attention/masks.h"
#include "src/attention/products.h"
#include "src/attention/queries.h"
#include "src/attention/transposed.h"

/* Decoding scores this many keys between prefetches, which would stall if they came all at once. */
#define SLICE_KEYS 8
#define KEYS_AHEAD 16

static void prefetch_rows(const query_panel *panel, const ulna_grid *cache, size_t size,
                          key_range keys)
{
    for (size_t key = keys.first, end; key < keys.end; key = end) {
        end = ulna_min(keys.end, page_end(panel->problem, key));
        const strided_rows from = cached_rows(panel, cache, key);
        const size_t bytes = is_contiguous(from, size) ? size * ulna_size_of(from.type) : 0;
        for (size_t row = 0; row < end - key; row++)
            for (size_t at = 0; at < bytes; at += ULNA_CACHE_LINE)
                ULNA_PREFETCH((const char *)ulna_step(from.data, row, from.row_stride) + at);
    }
}

/* The values are read strip by strip, which hardware does not foresee. So they are fetched along
 * with the keys, and those too are fetched early if they have gaps. */
static ULNA_NOINLINE bool score_in_slices(const query_tile *tile, const ulna_tile *queries,
                                          const ulna_token_rows *keys, float *scores)
{
    const query_panel *panel = tile->panel;
    const ulna_attention_problem *p = panel->problem;
    const bool has_gaps = p->key.strides[2] != (ptrdiff_t)p->head_size * p->key.strides[3];
    const size_t last = panel->keys.end;
    for (size_t done = 0; done < keys->count; done += SLICE_KEYS) {
        ulna_token_rows slice = *keys;
        slice.data = ulna_step(keys->data, done, keys->stride);
        slice.count = ulna_min(SLICE_KEYS, keys->count - done);
        const size_t first = tile->keys.first + done, end = first + slice.count;
        prefetch_rows(panel, &p->value, p->value_size, (key_range){first, end});
        if (has_gaps)
            prefetch_rows(panel, &p->key, p->head_size,
                          (key_range){first + KEYS_AHEAD, ulna_min(end + KEYS_AHEAD, last)});
        if (!tile->products->score(queries, &slice, ULNA_F32, scores + done * tile->width, NULL))
            return false;
    }
    return true;
}

static inline bool multiply_keys(query_tile *tile, const kv_block *source,
                                 const ulna_token_rows *keys, float *scores, bool *adds_terms)
{
    const ulna_schedule *s = tile->panel->schedule;
    ulna_tile queries = operand_of(tile, packed_queries(tile));
    float *peaks = scratch_at(tile->panel, s->factors_at);
    const bool thrashes = rows_thrash(s, keys->stride, ROWS_IN_FLIGHT + is_narrow(tile));
    tile->has_peaks = !is_narrow(tile) && !thrashes;
    *adds_terms = *adds_terms && tile->has_peaks && tile->products->add_terms;
    if (*adds_terms) {
        queries.terms = &tile->terms;
        if (tile->products->score(&queries, keys, ULNA_F32, scores, peaks))
            return true;
        /* The NaN may be that of an excluded key. */
        queries.terms = NULL;
        *adds_terms = false;
    }
    queries.scale = s->unscaled_queries ? &s->query_factor : NULL;
    if (s->transposed_keys)
        return ulna_score_transposed(tile, source, queries.data, keys, scores);
    if (ULNA_CAN_STREAM && s->prefetches && tile->offset == 0)
        return score_in_slices(tile, &queries, keys, scores);
    if (thrashes)
        return ulna_score_rows(tile, source, &queries, keys, score_type(tile), scores);
    return tile->products->score(&queries, keys, score_type(tile), scores, peaks);
}

bool ulna_score_tile(query_tile *tile, kv_block *keys, ulna_score_stage last)
{
    const ulna_schedule *s = tile->panel->schedule;
    float *scores = scratch_at(tile->panel, s->scores_at);
    const ulna_token_rows rows = rows_of_keys(tile, keys, tile->keys);
    const bool capped = last >= ULNA_SCORES_CAPPED && s->problem->softcap > 0;
    const bool has_terms = last >= ULNA_SCORES_MASKED && tile->has_terms;
    const bool clipped = last >= ULNA_SCORES_MASKED && is_clipped(tile);
    bool product_adds_terms = has_terms && !capped;
    if (!multiply_keys(tile, keys, &rows, scores, &product_adds_terms))
        return false;
    if (capped)
        s->kernels->cap(scores, key_count(tile->keys) * tile->width, s->problem->softcap);
    if (has_terms && !product_adds_terms)
        ulna_add_terms(tile, scores);
    if (clipped)
        ulna_clip_scores(tile, scores);
    tile->has_peaks = tile->has_peaks && !capped && !clipped && has_terms == product_adds_terms;
    return true;
}
