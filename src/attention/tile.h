/* A query tile: the rows of a panel that one call of a kernel takes. */
#ifndef ULNA_ATTENTION_TILE_H
#define ULNA_ATTENTION_TILE_H

#include "src/attention/panel.h"

/* The most rows of a tile, in fours: two vectors of f16 at 2,048 bits. */
#define MOST_TILE_ENDS 64

/* The fields from `keys` on belong to the current key block. */
typedef struct {
    const query_panel *panel;
    const ulna_attention_products *products;
    size_t offset;                 /* of its first row, in the panel */
    size_t rows, width;            /* the width includes padding */
    key_range keys, shared_keys;   /* in the window of any row, and of every row */
    const uint8_t *ends;           /* as in ulna_tile */
    ulna_token_rows terms;         /* the additive mask: `width` rows, whose stride may be 0 */
    bool has_terms, terms_exclude; /* the additive mask is not all 0; it holds -inf */
    bool has_peaks; /* nothing has changed the scores since the product found their maxima */
} query_tile;

/* Only the rows that are left decide it, and panels start at whole tiles. So a row has the same
 * tile in any panel. */
static inline void move_tile(query_tile *tile, const ulna_tiling *tiling, size_t offset)
{
    const size_t left = tile->panel->rows - offset;
    tile->offset = offset;
    if (left <= tiling->narrow_rows) {
        tile->products = tiling->narrow;
        tile->width = left <= 2 ? left : ULNA_NARROW_TILE;
    } else {
        tile->products = tiling->wide;
        tile->width =
            left <= tiling->pair_rows + tiling->narrow_rows ? tiling->pair_rows : tiling->full_rows;
    }
    tile->rows = ulna_min(left, tile->width);
}

static inline query_tile first_tile(const query_panel *panel, const ulna_tiling *tiling)
{
    query_tile tile = {.panel = panel};
    move_tile(&tile, tiling, 0);
    return tile;
}

#define FOR_EACH_TILE(tile, panel, tiling)                       \
    for (query_tile tile = first_tile(panel, tiling); tile.rows; \
         move_tile(&tile, tiling, tile.offset + tile.rows))

static inline bool is_narrow(const query_tile *tile) { return tile->width <= ULNA_NARROW_TILE; }

static inline ulna_tile operand_of(const query_tile *tile, const void *data)
{
    return (ulna_tile){data, tile->rows, tile->width, tile->ends, NULL, NULL};
}

/* Whether the windows hide some of the tile's keys from some of its rows. */
static inline bool is_clipped(const query_tile *tile)
{
    return tile->keys.first < tile->shared_keys.first || tile->keys.end > tile->shared_keys.end;
}

/* Plain scores from fp16 sums are also weighed in fp16. */
static inline ulna_type score_type(const query_tile *tile)
{
    const ulna_schedule *s = tile->panel->schedule;
    const bool plain = s->half_kernels && !is_narrow(tile) && !tile->has_terms;
    return plain ? tile->products->type : ULNA_F32;
}

#endif
