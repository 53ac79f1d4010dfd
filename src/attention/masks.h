/* Masks and biases become one additive mask: a term for each score, -inf for an excluded key. */
#ifndef ULNA_ATTENTION_MASKS_H
#define ULNA_ATTENTION_MASKS_H

#include "src/attention/tile.h"

/* `row` counts from the panel's first. */
bool ulna_row_sees_a_key(const query_panel *panel, size_t row);

/* Gives a tile the keys of a block that its rows' windows hold, and reads their terms. Returns
 * false if the tile sees none of the block. */
bool ulna_select_keys(query_tile *tile, key_range block);

/* Whether nothing hides a key of the block from a row of the panel, or adds to its score. */
static inline bool sees_all(const query_panel *panel, key_range block)
{
    return !panel->problem->mask.type && !panel->problem->bias.type &&
           block.first >= panel->shared_keys.first && block.end <= panel->shared_keys.end;
}

/* The `ends` of a clipped tile, in a buffer of MOST_TILE_ENDS. Null if the tile is narrow. */
const uint8_t *ulna_find_ends(const query_tile *tile, uint8_t *ends);

void ulna_add_terms(const query_tile *tile, float *scores);

/* Gives -inf to the keys outside each row's window, as far as the `ends`. */
void ulna_clip_scores(const query_tile *tile, void *scores);

#endif
