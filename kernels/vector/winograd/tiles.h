/* What the transforms of both sizes share: the walk over tiles and channels, and their accesses. */
#ifndef ULNA_KERNELS_VECTOR_WINOGRAD_TILES_H
#define ULNA_KERNELS_VECTOR_WINOGRAD_TILES_H

#include "kernels/api/winograd.h"
#include "kernels/vector/accumulators.h"

/* One vector of channels of one tile. */
typedef struct {
    uintptr_t origin;
    const uintptr_t *offsets;
    char *points;
    ptrdiff_t point_stride;
    size_t channel;
} tile_vector;

ULNA_INLINE vlane *address_of(uintptr_t origin, uintptr_t offset)
{
    return (vlane *)(origin + offset);
}

ULNA_INLINE vlane *pixel_at(tile_vector at, size_t pixel)
{
    return address_of(at.origin, at.offsets[pixel]);
}

ULNA_INLINE vlane *point_at(tile_vector at, size_t point)
{
    return (vlane *)ulna_step(at.points, point, at.point_stride);
}

ULNA_INLINE tile_vector first_vector(const ulna_winograd_tiles *tiles)
{
    const tile_vector at = {tiles->origin, tiles->offsets, (char *)tiles->points.data,
                            tiles->points.point_stride, 0};
    return at;
}

ULNA_INLINE void next_tile(tile_vector *at, const ulna_winograd_tiles *tiles)
{
    at->origin += tiles->step;
    at->points += tiles->points.row_stride;
}

/* Moves to the next vector of channels, of which the last may overlap the one before it. After that
 * it moves on by `pass` tiles, or returns false. `tiles` is a copy, whose count runs down. */
ULNA_INLINE bool next_vector(tile_vector *at, ulna_winograd_tiles *tiles, size_t pass)
{
    const size_t last = tiles->channels - vec_lanes();
    if (at->channel != last) {
        const size_t step = ulna_min(vec_lanes(), last - at->channel);
        at->channel += step;
        at->origin += step * sizeof(vlane);
        at->points += step * sizeof(vlane);
        return true;
    }
    if (tiles->count <= pass)
        return false;
    tiles->count -= pass;
    at->channel = 0;
    at->origin += pass * tiles->step - last * sizeof(vlane);
    at->points += (ptrdiff_t)pass * tiles->points.row_stride - (ptrdiff_t)(last * sizeof(vlane));
    return true;
}

#endif
