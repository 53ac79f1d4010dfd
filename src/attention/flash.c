#include "src/attention/flash.h"

#include <math.h>
#include <string.h>

#include "src/attention/masks.h"
#include "src/attention/output.h"
#include "src/attention/queries.h"
#include "src/attention/scores.h"
#include "src/attention/values.h"

/* Past this base-2 logit, fp16 keeps too few of a score's bits after the point. */
#define LARGEST_F16_SCORE 64

/* Tiles start at multiples of 4 rows. */
_Static_assert(MOST_PANEL_ROWS / 4 <= 64, "each tile of a panel needs a bit");
static uint64_t bit_of(const query_tile *tile) { return UINT64_C(1) << tile->offset / 4; }

static ULNA_NOINLINE void clear_sums(const ulna_token_rows *sums)
{
    for (size_t r = 0; r < sums->count; r++)
        memset(ulna_step(sums->data, r, sums->stride), 0, sums->size * sizeof(float));
}

/* A tile's turn at a key block. */
typedef struct {
    softmax_state state;
    ulna_token_rows sums;
    bool is_first; /* the tile has no sums yet */
    bool is_final; /* nor will it get more: they are the output */
} tile_turn;

/* The three steps, after ulna_select_keys. Returns false on an overflow of fp16 scores. */
static ULNA_NOINLINE bool attend_tile(query_tile *tile, kv_block *keys, kv_block *values,
                                      const tile_turn *turn)
{
    uint8_t ends[MOST_TILE_ENDS];
    tile->ends = is_clipped(tile) ? ulna_find_ends(tile, ends) : NULL;
    const bool fits = ulna_score_tile(tile, keys, ULNA_SCORES_MASKED);
    if (fits) {
        const ulna_softmax_block softmax = ulna_update_softmax(tile, turn->state, turn->is_first);
        ulna_tile weights = operand_of(tile, softmax.weights);
        if (turn->is_final)
            weights.scale = ulna_output_scales(tile->panel, turn->state, tile->offset, tile->rows);
        ulna_accumulate_values(tile, values, &weights, turn->is_first ? NULL : softmax.factors,
                               &turn->sums);
    }
    tile->ends = NULL;
    return fits;
}

/* The same steps for a plain tile that sees all the keys. With small heads and few keys or rows,
 * the general ones would spend a tenth of the time on tests that all fail. */
static ULNA_NOINLINE void attend_plain_tile(query_tile *tile, const void *queries,
                                            const ulna_token_rows *keys,
                                            const ulna_token_rows *values, const tile_turn *turn)
{
    const query_panel *panel = tile->panel;
    const ulna_schedule *s = panel->schedule;
    tile->has_peaks = !is_narrow(tile);
    ulna_softmax_block softmax = softmax_of(tile, turn->state, s->scores_at);
    softmax.count = keys->count;
    softmax.is_first = turn->is_first;
    ulna_tile operand = operand_of(tile, queries);
    operand.scale = s->unscaled_queries ? &s->query_factor : NULL;
    tile->products->score(&operand, keys, ULNA_F32, softmax.scores, softmax.factors);
    s->exponentials->weigh(&softmax);
    operand.data = softmax.weights;
    operand.scale =
        turn->is_final ? ulna_output_scales(panel, turn->state, tile->offset, tile->rows) : NULL;
    tile->products->accumulate(&operand, values, turn->is_first ? NULL : softmax.factors,
                               &turn->sums);
}

/* Returns false on an overflow of fp16 scores. */
static bool attend_with(const query_panel *panel, const ulna_tiling *tiling, key_range range,
                        bool with_sinks, softmax_state state)
{
    uint64_t started = 0; /* the tiles that have sums */
    ulna_start_softmax(panel, with_sinks, state);
    ulna_pack_queries(panel, tiling);
    for (key_range block = ulna_block_from(panel, range.first, range.end); block.first < range.end;
         block = ulna_block_from(panel, block.end, range.end)) {
        kv_block keys, values;
        open_keys(&keys, panel, tiling, block);
        open_values(&values, panel, tiling, block);
        const bool is_plain = panel->schedule->plain_tiles && sees_all(panel, block);
        FOR_EACH_TILE (tile, panel, tiling) {
            const tile_turn turn = {state, rows_of_sums(panel, state, tile.offset, tile.rows),
                                    !(started & bit_of(&tile)), false};
            if (is_plain)
                attend_plain_tile(&tile, packed_queries(&tile), &keys.rows, &values.rows, &turn);
            else if (!ulna_select_keys(&tile, block))
                continue;
            else if (!attend_tile(&tile, &keys, &values, &turn))
                return false;
            started |= bit_of(&tile);
        }
    }
    FOR_EACH_TILE (tile, panel, tiling) {
        const ulna_token_rows sums = rows_of_sums(panel, state, tile.offset, tile.rows);
        if (!(started & bit_of(&tile)))
            clear_sums(&sums);
    }
    return true;
}

static bool f16_sums_are_in_range(const query_panel *panel, softmax_state state)
{
    for (size_t r = 0; r < panel->rows; r++)
        if (state.totals[r] != 0 &&
            !(fabsf(state.maxima[r]) * panel->schedule->unit <= LARGEST_F16_SCORE))
            return false;
    const ulna_token_rows sums = rows_of_sums(panel, state, 0, panel->rows);
    return panel->schedule->kernels->all_finite(&sums);
}

void ulna_attend_panel(const query_panel *panel, key_range keys, bool with_sinks,
                       softmax_state state)
{
    const ulna_schedule *s = panel->schedule;
    if (s->f16.wide && attend_with(panel, &s->f16, keys, with_sinks, state) &&
        f16_sums_are_in_range(panel, state))
        return;
    attend_with(panel, &s->f32, keys, with_sinks, state);
}

ULNA_INLINE void *pack_plain_tile(const query_tile *tile, ulna_token_rows queries)
{
    const ulna_schedule *s = tile->panel->schedule;
    float *packed = scratch_at(tile->panel, s->queries_at) + tile->offset * queries.size;
    const ulna_token_rows from = part_of_rows(queries, tile->offset, tile->rows);
    if (tile->rows < tile->width)
        ulna_pack_tile(tile, &s->f32);
    else if (is_narrow(tile))
        scale_queries(tile, &from,
                      &(ulna_token_rows){packed, (ptrdiff_t)(from.size * sizeof *packed),
                                         from.count, from.size, ULNA_F32});
    else
        transpose_queries(tile, from, s->f32.pair_rows, ULNA_F32, packed);
    return packed;
}

void ulna_attend_in_one_pass(const query_panel *panel, softmax_state state)
{
    const ulna_schedule *s = panel->schedule;
    const ulna_attention_problem *p = panel->problem;
    const ulna_token_rows queries = plain_rows(panel, &p->query, p->head_size);
    const ulna_token_rows output = plain_rows(panel, &p->output, p->value_size);
    const key_range block = panel->keys;
    if (block.first >= block.end) {
        clear_sums(&output);
        return;
    }
    kv_block keys, values;
    open_keys(&keys, panel, &s->f32, block);
    open_values(&values, panel, &s->f32, block);
    clear_softmax(state, s->padded_rows);
    const bool is_plain = sees_all(panel, block);
    FOR_EACH_TILE (tile, panel, &s->f32) {
        const tile_turn turn = {state, part_of_rows(output, tile.offset, tile.rows), true, true};
        const void *packed = pack_plain_tile(&tile, queries);
        if (is_plain)
            attend_plain_tile(&tile, packed, &keys.rows, &values.rows, &turn);
        else if (ulna_select_keys(&tile, block))
            attend_tile(&tile, &keys, &values, &turn);
        else
            clear_sums(&turn.sums);
    }
}
