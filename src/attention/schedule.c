#include "src/attention/schedule.h"

#include <float.h>
#include <math.h>

#include "src/core/select.h"
#include "src/core/tasks.h"

#define LOG2_E 1.44269504088896340736

/* A block of keys and values, and a panel of queries and sums, share L2. */
#define BLOCK_FLOATS (ULNA_L2_BYTES / 4 / sizeof(float))
#define PANEL_FLOATS (ULNA_L2_BYTES / 2 / sizeof(float))

#define WEIGHT_COST 16 /* in multiply-adds */

/* Up to this many rows for each key head take narrow tiles, however short the vectors are. */
#define NARROW_ROWS 6

#define MOST_SPLITS 16
#define MOST_SPLIT_ROWS 64
#define MOST_SPLIT_PANELS 15
#define SPLIT_STATE_BYTES ((size_t)256 * 1024)

static size_t clamp_size(size_t n, size_t low, size_t high)
{
    return ulna_max(low, ulna_min(n, high));
}

/* Long vectors get two across, which bounds the workspace. */
static size_t full_tile(const ulna_attention_products *products, size_t lanes)
{
    return lanes * (lanes > 16 ? 2 : products->most_vectors);
}

static bool half_tile_fits(const ulna_attention_problem *p, const ulna_attention_products *products)
{
    return full_tile(products, products->lanes()) * row_floats(p) <= 4 * BLOCK_FLOATS;
}

static bool has_shape_for_fhm(const ulna_attention_problem *p)
{
    return p->key.type == ULNA_F16 && (p->head_size | p->value_size) % 8 == 0;
}

/* FMLAL's products are exact, unless FPCR has it flush small inputs as fp16 arithmetic does. */
static bool suits_fhm(const ulna_attention_problem *p)
{
    return ulna_half_arithmetic_if(has_shape_for_fhm(p) && !is_transposed(&p->key, p->head_size) &&
                                   !is_transposed(&p->value, p->value_size));
}

static ulna_status choose_kernel(const ulna_schedule *s, ulna_call *call, bool sum_in_f16)
{
    const ulna_attention_problem *p = s->problem;
    const ulna_kernel *list =
        s->rows <= ULNA_DECODE_ROWS ? ulna_attention_decode_list : ulna_attention_list;
    const ulna_features usable =
        call->usable & ~(ulna_features)(suits_fhm(p) ? 0 : ULNA_FEATURE_FHM);
    const bool suits_half = sum_in_f16 && p->key.type == ULNA_F16 && !p->scores.type;
    ULNA_TRY(ulna_choose_kernel_within(call, list, usable | ulna_half_arithmetic_if(suits_half)));
    const ulna_attention_table *table = call->kernel->table;
    if (table && table->half_products && !half_tile_fits(p, table->half_products))
        return ulna_choose_kernel_within(call, list, usable);
    return ULNA_OK;
}

/* What a list would choose, to work beside the call's kernel. A forced kernel works alone. */
static const ulna_attention_table *partner_from(const ulna_call *call, const ulna_kernel *list)
{
    if (!(call->usable & ULNA_FEATURE_SVE) || call->context.kernel)
        return call->kernel->table;
    const ulna_features usable = call->usable & ~(ulna_features)ULNA_FEATURE_FHM;
    return ulna_select_kernel(list, usable | (call->kernel->needs & ULNA_HALF_ARITHMETIC))->table;
}

/* Narrow tiles cost a little more for each row, and with four lanes least so. */
static ulna_tiling tiling_of(const ulna_attention_products *wide,
                             const ulna_attention_products *narrow)
{
    const size_t lanes = wide->lanes();
    return (ulna_tiling){wide, narrow, full_tile(wide, lanes), 2 * lanes,
                         narrow->lanes() == 4 ? lanes + lanes / 2 : lanes};
}

/* FMLAL takes more rows. So does the kernel that replaces it on a transposed cache, since the
 * workspace must not depend on the strides. */
static size_t most_narrow_rows(const ulna_schedule *s, const ulna_call *call)
{
    const ulna_attention_table *table = call->kernel->table;
    const bool may_have_fhm = call->usable & ULNA_FEATURE_FHM &&
                              call->kernel->needs & ULNA_FEATURE_NEON &&
                              has_shape_for_fhm(s->problem);
    return ulna_max(table->half_products ? 2 * s->lanes : s->lanes,
                    may_have_fhm ? ULNA_DECODE_ROWS : NARROW_ROWS);
}

/* The narrow tiles that end a wide panel run where decoding would. At equal lengths SVE has the
 * cheaper exponential, and NEON, which loads pairs, has the cheaper rest. */
static void choose_tiles(ulna_schedule *s, const ulna_call *call)
{
    const ulna_attention_table *table = call->kernel->table;
    s->lanes = table->products->lanes();
    s->narrow = s->rows <= most_narrow_rows(s, call);
    s->unscaled_queries =
        call->kernel->needs & ULNA_FEATURE_FHM && s->problem->query.type == ULNA_F16;
    const ulna_attention_table *last =
        s->narrow ? table : partner_from(call, ulna_attention_decode_list);
    const ulna_attention_table *prefill = partner_from(call, ulna_attention_list);
    s->exponentials = (prefill->products->lanes() == s->lanes ? prefill : table)->steps;
    if (last->products->lanes() == s->lanes)
        table = last;
    s->kernels = table->steps;
    s->f32 = tiling_of(table->products, last->products);
    s->f16 = table->half_products ? tiling_of(table->half_products, last->half_products)
                                  : (ulna_tiling){NULL, NULL, 0, 0, 0};
    if (s->narrow)
        s->f32.narrow_rows = s->f16.narrow_rows = s->rows;
}

static void take_kernels(ulna_schedule *s, const ulna_call *call)
{
    const ulna_attention_problem *p = s->problem;
    const ulna_attention_table *table = call->kernel->table;
    s->convert = ulna_helper_table(call, ulna_convert_list, 0);

    const bool true_scores = p->bias.type || p->softcap > 0 || p->scores.type || p->sinks.type ||
                             (p->mask.type && p->mask_penalty != -INFINITY);
    s->half_kernels = true_scores ? NULL : table->half_steps;
    int exponent;
    const double fraction = frexp(p->scale * LOG2_E, &exponent);
    const bool defers_scale = !true_scores && exponent >= FLT_MIN_EXP && exponent <= FLT_MAX_EXP;
    s->unit = (float)(defers_scale ? 2 * fabs(fraction) : LOG2_E);
    s->query_factor = (float)(defers_scale ? ldexp(copysign(0.5, fraction), exponent) : p->scale);
}

/* The cores with two ways are all older than fp16 arithmetic. */
static size_t likely_l1_ways(const ulna_call *call)
{
    return call->usable & ULNA_FEATURE_FP16 ? 4 : call->usable & ULNA_FEATURE_NEON ? 2 : 0;
}

/* Of a [B, N, S, ...] grid: whether a key head's rows are whole f32 vectors, one stride apart. */
static bool has_plain_rows(const ulna_schedule *s, const ulna_grid *grid, size_t size)
{
    const ulna_attention_problem *p = s->problem;
    return grid->type == ULNA_F32 && grid->strides[3] == sizeof(float) && size > 0 &&
           size == ulna_round_up(size, s->lanes) && (p->group == 1 || p->queries == 1) &&
           !s->f16.wide;
}

static bool is_plain_cache(const ulna_schedule *s, const ulna_grid *cache)
{
    return !s->problem->block_table.type &&
           cache->strides[3] == (ptrdiff_t)ulna_size_of(cache->type) &&
           !rows_are_crowded(s, cache->strides[2], s->problem->keys);
}

/* Short sequences would notice if each tile had to find this out. */
static void find_plain_operands(ulna_schedule *s)
{
    const ulna_attention_problem *p = s->problem;
    const bool plain_queries = has_plain_rows(s, &p->query, p->head_size) &&
                               !rows_thrash(s, row_stride(p, &p->query), ROWS_IN_FLIGHT);
    s->plain_keys = is_plain_cache(s, &p->key);
    s->plain_values = is_plain_cache(s, &p->value);
    s->plain_tiles = s->plain_keys && s->plain_values && (s->narrow || p->key.type == ULNA_F32) &&
                     !s->f16.wide && !s->prefetches && p->softcap == 0 && !p->sinks.type;
    s->single_pass = s->plain_tiles && plain_queries && p->key.type == ULNA_F32 &&
                     has_plain_rows(s, &p->output, p->value_size) && p->keys <= s->block_keys &&
                     !p->scores.type;
}

static void cut_panels(ulna_schedule *s, const ulna_context *context, size_t tile)
{
    const ulna_attention_problem *p = s->problem;
    const size_t matrices = p->batches * p->key_heads;
    const size_t workers = (size_t)context->thread_count * (size_t)context->part_count;

    /* An fp16 overflow redoes a whole panel, so there the threads must not shape it. */
    const size_t wanted = s->f16.wide ? 8 : workers > 1 ? 4 * workers : 1;
    const size_t share = ulna_divide_up(s->rows, ulna_divide_up(wanted, matrices));
    const size_t most = ulna_min(PANEL_FLOATS / row_floats(p), MOST_PANEL_ROWS);
    const bool splits_keys = s->rows <= MOST_SPLIT_ROWS && matrices <= MOST_SPLIT_PANELS &&
                             p->keys > SPLIT_KEYS && !p->scores.type;
    const size_t rows = splits_keys || s->narrow ? s->rows : ulna_min(share, most);
    s->padded_rows = ulna_round_up(rows, tile);
    if (s->padded_rows > MOST_PANEL_ROWS) /* if the SVE length is no power of two */
        s->padded_rows -= tile;
    s->panel_rows = ulna_min(s->padded_rows, s->rows);
    s->panel_count = ulna_divide_up(s->rows, s->panel_rows);

    const size_t sums = ulna_round_up(s->panel_rows, ULNA_NARROW_TILE) * s->sum_pitch;
    s->state_size =
        ulna_round_up((2 * s->padded_rows + sums) * sizeof(float), ULNA_WORKSPACE_ALIGNMENT);
    s->split_count = 1;
    if (splits_keys)
        s->split_count = clamp_size(SPLIT_STATE_BYTES / (matrices * s->state_size), 1,
                                    ulna_min(ulna_divide_up(p->keys, SPLIT_KEYS), MOST_SPLITS));
}

static size_t take_floats(size_t *used, size_t count)
{
    const size_t at = *used;
    *used += ulna_round_up(count * sizeof(float), ULNA_WORKSPACE_ALIGNMENT);
    return at;
}

static size_t lay_out_scratch(ulna_schedule *s, size_t tile, size_t lanes)
{
    const ulna_attention_problem *p = s->problem;
    const size_t query_pitch = s->query_pitch;
    const size_t block = ulna_round_up(s->block_keys, s->lanes) + ULNA_TILE_SLACK;
    const size_t score_floats = block * tile + lanes;
    const bool has_terms = p->mask.type || p->bias.type || p->scores.type;
    size_t used = 0;
    s->queries_at = take_floats(&used, s->padded_rows * query_pitch);
    /* A tile of queries passes through the room of the keys and values on its way in. */
    s->keys_at = take_floats(&used, s->block_keys * staged_pitch(p->head_size, ULNA_F32));
    s->values_at = take_floats(&used, s->block_keys * staged_pitch(p->value_size, ULNA_F32));
    used = ulna_max(used, s->keys_at + tile * query_pitch * sizeof(float));
    s->scores_at = take_floats(&used, score_floats);
    s->weights_at = take_floats(&used, s->f16.wide ? score_floats / 2 : 0);
    s->term_rows_at = take_floats(&used, has_terms ? score_floats : 0);
    s->terms_at = take_floats(&used, has_terms ? score_floats : 0);
    s->factors_at = take_floats(&used, s->padded_rows + s->lanes);
    /* Whatever the strides are, since a plan must not depend on them. */
    s->spare_at = take_floats(&used, ulna_max(s->lanes, ULNA_NARROW_TILE) *
                                         ulna_round_up(s->block_keys, lanes));
    const size_t dots = ulna_max(p->value_size + ULNA_TILE_SLACK, query_pitch); /* or queries */
    s->dots_at = take_floats(&used, s->narrow ? dots * tile + lanes : 0);
    s->states_at = used;
    return used + s->state_size * (s->split_count > 1 ? 2 : 1);
}

ulna_status ulna_schedule_attention(ulna_schedule *s, ulna_call *call,
                                    const ulna_attention_problem *p, bool sum_in_f16)
{
    s->problem = p;
    s->rows = p->queries * p->group;
    ULNA_TRY(choose_kernel(s, call, sum_in_f16));
    if (!call->kernel->table || s->rows == 0 || p->batches == 0)
        return ULNA_OK;

    const size_t rows = p->batches * p->key_heads * ulna_max(s->rows, ULNA_NARROW_TILE);
    ulna_call_spare_threads(call, ulna_saturating_mul(rows, p->keys), row_floats(p) + WEIGHT_COST);
    take_kernels(s, call);
    choose_tiles(s, call);
    const size_t lanes = s->f16.wide ? 2 * s->lanes : s->lanes;
    const bool in_place =
        s->narrow && (!p->block_table.type || p->page_size >= LEAST_PAGE_IN_PLACE);
    s->transposed_keys = in_place && is_transposed(&p->key, p->head_size);
    s->transposed_values = in_place && is_transposed(&p->value, p->value_size);
    s->query_pitch = ulna_round_up(p->head_size, lanes);
    s->sum_pitch = ulna_round_up(p->value_size, lanes);
    s->block_keys = clamp_size(BLOCK_FLOATS / row_floats(p) / 32 * 32, 32, ULNA_MOST_BLOCK_KEYS);
    const size_t token_size =
        ulna_saturating_mul(p->batches * p->key_heads, row_floats(p) * ulna_size_of(p->key.type));
    /* On Arm it would add a sixth to decoding's instructions, for a gain measured only on x86. */
    s->prefetches = s->narrow && call->kernel->needs & ULNA_FEATURE_AVX2 &&
                    ulna_saturating_mul(token_size, p->keys) > ULNA_PREFETCHED_KV_BYTES;
    s->l1_ways = likely_l1_ways(call);
    const size_t tile = s->narrow ? ULNA_NARROW_TILE : ulna_max(s->f32.full_rows, s->f16.full_rows);
    cut_panels(s, &call->context, tile);
    find_plain_operands(s);

    const bool shares_splits = s->split_count > 1 && ulna_shares_phases(call);
    const size_t states = shares_splits ? p->batches * p->key_heads * s->split_count : 0;
    ULNA_TRY(ulna_call_reserve(call, states * s->state_size, lay_out_scratch(s, tile, lanes)));
    s->split_states = shares_splits ? call->shared : NULL;
    return ULNA_OK;
}
