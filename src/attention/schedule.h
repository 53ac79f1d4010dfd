/* The sizes by which the vector variants cut up a call, and the layout of their scratch.
 *
 * The queries of all the heads that share a key head are the rows of one matrix: row r is query
 * r / group of head r % group. A task takes a panel of those rows through the keys, one key block
 * at a time, so a block is fetched and converted once for all the panel's query tiles. With few
 * panels, the keys are also cut into splits (split-K, or flash decoding). Panels never change the
 * bits of a result, and splits never depend on the threads. */
#ifndef ULNA_ATTENTION_SCHEDULE_H
#define ULNA_ATTENTION_SCHEDULE_H

#include "kernels/api/attention.h"
#include "kernels/api/attention_problem.h"
#include "kernels/api/convert.h"
#include "src/core/call.h"
#include "src/core/tuning.h"

#define MOST_PANEL_ROWS 256

/* Decoding reads pages of at least this many keys in place. Smaller ones are gathered. */
#define LEAST_PAGE_IN_PLACE 16

/* The kernels that score and that transpose read this many rows together, a vector at a time. */
#define ROWS_IN_FLIGHT 4

/* The least length of a split, except for the last. */
#define SPLIT_KEYS 512

/* How a panel is cut into tiles, for sums of one type. Whole wide tiles come first. What is left
 * takes a pair of vectors, narrow tiles or both, unless a padded tile costs less. */
typedef struct {
    const ulna_attention_products *wide, *narrow;
    size_t full_rows, pair_rows;
    size_t narrow_rows; /* the most that are left to narrow tiles */
} ulna_tiling;

typedef struct {
    const ulna_attention_problem *problem;
    const ulna_convert_kernels *convert;
    const ulna_attention_kernels *kernels;
    const ulna_attention_kernels *exponentials; /* for `weigh`; of the same lanes */
    ulna_tiling f32, f16; /* the second is tried first, unless its products are null */
    const ulna_attention_half_kernels *half_kernels; /* null unless their scores may stay in f16 */

    /* A score times the unit is its base-2 logit. Unless something needs the true scores, the
     * queries take only a power of two of the scale, which rounds nothing. */
    float unit, query_factor;

    bool narrow;           /* for decoding: all tiles are, and read the cache in its own type */
    bool unscaled_queries; /* they stay in f16, and the product takes the factor */
    bool transposed_keys, transposed_values; /* narrow tiles read a transposed cache in place */
    bool plain_keys, plain_values; /* contiguous rows in one page, which a tile may read there */
    bool plain_tiles; /* unless it is masked, a tile needs only its kernels, on the cache itself */
    bool single_pass; /* such tiles, of one key block, go straight from f32 queries to the output */
    bool prefetches;  /* narrow tiles of a cache that comes from main memory */
    size_t l1_ways;   /* a guess, which changes no result; 0 on x86 */
    size_t lanes;     /* of fp32 */
    size_t rows;      /* for each key head */
    size_t panel_rows, panel_count; /* the same */
    size_t block_keys, split_count;
    size_t padded_rows; /* of a panel, in whole tiles */
    size_t query_pitch; /* elements; a tile's packed queries may take fewer */
    size_t sum_pitch;   /* floats */
    size_t state_size;  /* bytes */

    /* Offsets into a thread's scratch. */
    size_t queries_at, keys_at, values_at, scores_at, weights_at, term_rows_at, terms_at;
    size_t factors_at, states_at;
    size_t spare_at, dots_at; /* for transposed keys and values */
    void *split_states;       /* shared, when threads take splits */
} ulna_schedule;

/* Chooses the kernel, and reserves the workspace unless that is the oracle. */
ulna_status ulna_schedule_attention(ulna_schedule *schedule, ulna_call *call,
                                    const ulna_attention_problem *problem, bool sum_in_f16);

/* Of a key and its value, or of a query and its sums. */
static inline size_t row_floats(const ulna_attention_problem *p)
{
    return ulna_max(p->head_size + p->value_size, 1);
}

/* From row to row of a [B, N, S, ...] grid, within a group if there are groups. */
static inline ptrdiff_t row_stride(const ulna_attention_problem *p, const ulna_grid *grid)
{
    return grid->strides[p->group > 1 ? 1 : 2];
}

/* Whether keys or values of this size are stored as [D, T]. */
static inline bool is_transposed(const ulna_grid *cache, size_t size)
{
    const ptrdiff_t element = (ptrdiff_t)ulna_size_of(cache->type);
    return size > 1 && cache->strides[2] == element && cache->strides[3] != element;
}

/* Rows with this stride start only in sets of L1 that are this many bytes apart. */
static inline size_t set_period(ptrdiff_t stride)
{
    return ulna_min((size_t)stride & (0 - (size_t)stride), ULNA_L1_WAY_BYTES);
}

/* Whether a line of each of `count` rows, `stride` bytes apart, is more than their sets hold. */
static inline bool rows_thrash(const ulna_schedule *s, ptrdiff_t stride, size_t count)
{
    if (stride % ULNA_CROWDED_STRIDE != 0 || stride == 0 || s->l1_ways == 0)
        return false;
    return count * set_period(stride) > s->l1_ways * ULNA_L1_WAY_BYTES;
}

/* Whether a copy of `count` such keys or values may pay. A few share their sets with the queries
 * and the output, and still fit. */
static inline bool rows_are_crowded(const ulna_schedule *s, ptrdiff_t stride, size_t count)
{
    return s->l1_ways ? rows_thrash(s, stride, 4 * ulna_min(count, ULNA_MOST_BLOCK_KEYS))
                      : stride % ULNA_CROWDED_STRIDE == 0;
}

static inline bool stays_in_l1(const ulna_schedule *s, size_t bytes)
{
    return 2 * bytes <= s->l1_ways * ULNA_L1_WAY_BYTES;
}

static inline bool mostly_stays_in_l1(const ulna_schedule *s, size_t bytes)
{
    return 8 * bytes <= 5 * s->l1_ways * ULNA_L1_WAY_BYTES;
}

/* The elements from row to row of a block's copy. An odd count of cache lines spreads a column of
 * it over all the sets of a cache. */
static inline size_t staged_pitch(size_t size, ulna_type type)
{
    const size_t line = ULNA_CACHE_LINE / ulna_size_of(type);
    return size % (4 * line) ? size : size + line;
}

#endif
