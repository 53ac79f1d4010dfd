/* A unit of work: a block of tiles, for some outputs of one group. */
#ifndef ULNA_CONV_WINOGRAD_UNIT_H
#define ULNA_CONV_WINOGRAD_UNIT_H

#include "src/conv/winograd/grid.h"

/* What all units of a problem share. */
typedef struct {
    const ulna_conv_problem *problem;
    ulna_winograd_plan plan;
    ulna_winograd_axis rows, columns;
    size_t tiles, block_tiles;     /* in all, and in a block */
    size_t padded_run, zeros_size; /* the longest run along a row of padding, and what it reads */
    size_t unit_panels, units_per_group;
} ulna_winograd_job;

typedef struct {
    const ulna_winograd_job *job;
    char *scratch;
    ulna_winograd_block block;
    size_t group, first_panel, panels;
    size_t first_output; /* among those of all groups */
    size_t outputs;
} ulna_winograd_unit;

/* Sums that wait for the epilogue, as an image of the block's tiles side by side. */
static inline ulna_image ulna_winograd_strip(const ulna_winograd_unit *unit, ulna_type type)
{
    const ulna_winograd_plan *plan = &unit->job->plan;
    return ulna_channels_last(unit->scratch + plan->strip_at, ulna_size_of(type),
                              unit->block.tile_count * plan->tile, unit->panels * plan->width);
}

#endif
