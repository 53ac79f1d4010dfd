/* The tiles of a pass: their order, their operands, and the sets' values in their layout. */
#ifndef ULNA_NORMALIZE_TILES_H
#define ULNA_NORMALIZE_TILES_H

#include <string.h>

#include "src/normalize/job.h"

/* Goes through a pass's tiles. It steps rather than divides, since a line may be short. */
typedef struct {
    const ulna_norm_sets *sets;
    const ulna_norm_pass *pass;
    size_t operand_count;
    size_t member; /* the next one */
    size_t end;
    size_t along;      /* that member's place in its line */
    size_t lines_left; /* after this one, along the outer axis */
    void *line[NORM_ELEMENT_OPERANDS];
} walk;

/* Moves to the line of the walk's next member. */
void ulna_norm_find_line(walk *w);

ULNA_INLINE void start_walk(walk *w, const ulna_norm_sets *sets, const ulna_norm_pass *pass,
                            size_t operand_count, size_t first, size_t end)
{
    w->sets = sets;
    w->pass = pass;
    w->operand_count = operand_count;
    w->member = first;
    w->end = end;
    w->along = w->lines_left = 0;
    memcpy(w->line, sets->place->at, sizeof w->line);
    if (first > 0)
        ulna_norm_find_line(w);
}

ULNA_INLINE void next_tile(walk *w, ulna_norm_tile *tile)
{
    const ulna_norm_sets *sets = w->sets;
    const ulna_norm_job *job = sets->job;
    if (w->along == w->pass->extent && w->lines_left == 0) {
        ulna_norm_find_line(w);
    } else if (w->along == w->pass->extent) {
        ulna_norm_move(job, w->line, w->operand_count, 1,
                       job->members.axes[w->pass->outer_axis].strides);
        w->lines_left--;
        w->along = 0;
    }
    memcpy(tile->data, w->line, sizeof tile->data);
    memcpy(tile->strides, job->across ? job->member_strides : job->set_strides,
           sizeof tile->strides);
    if (ULNA_CAN_STREAM)
        tile->traffic = (ulna_norm_traffic){0};
    if (w->along > 0)
        ulna_norm_move(job, tile->data, w->operand_count, w->along, job->member_strides);

    size_t length = ulna_min(w->pass->extent - w->along, w->pass->step);
    if (length * job->set_width > w->end - w->member)
        length = (w->end - w->member) / job->set_width;
    tile->rows = job->across ? length : sets->count;
    tile->columns = job->across ? sets->count * job->set_width : length;
    if (sets->repeat > 1) {
        const size_t repeat = ulna_min(sets->repeat, length);
        tile->rows = length / repeat;
        tile->columns *= repeat;
        tile->strides[NORM_X] *= (ptrdiff_t)repeat;
        tile->strides[NORM_Y] *= (ptrdiff_t)repeat;
        length = tile->rows * repeat;
    }
    w->along += length;
    w->member += length * job->set_width;
}

/* For a pass that is one tile. */
static inline void make_only_tile(const ulna_norm_sets *sets, size_t columns, ulna_norm_tile *tile)
{
    tile->rows = sets->count;
    tile->columns = columns;
    memcpy(tile->data, sets->place->at, sizeof tile->data);
    memcpy(tile->strides, sets->job->set_strides, sizeof tile->strides);
    if (ULNA_CAN_STREAM)
        tile->traffic = sets->job->traffic;
}

/* Up to NORM_BLOCK lines of one set, from `line` on, as rows. */
void ulna_norm_tile_of_lines(const ulna_norm_sets *sets, size_t set, size_t line,
                             ulna_norm_tile *tile);

/* A scale or bias as floats. One that is absent changes nothing. */
void ulna_norm_read_parameter(const ulna_norm_job *job, size_t k, float *to, const void *from,
                              const ptrdiff_t *strides, size_t count);

/* Points the tile's staged operands at the stage, and copies the inputs among them there. */
void ulna_norm_stage_tile(const ulna_norm_job *job, const ulna_norm_pass *pass,
                          ulna_norm_tile *tile, float *room);

/* Copies the outputs of the writing pass from the stage to the tile's tensors. */
void ulna_norm_unstage_tile(const ulna_norm_job *job, const ulna_norm_tile *tile,
                            const ulna_norm_tile *staged);

/* From a value for each set to one for each of its columns. */
float *ulna_norm_spread_to_columns(const ulna_norm_sets *sets, float *columns, const float *values);

/* From the columns of one row to those of the rows that count as one with it. */
static inline void repeat_columns(const ulna_norm_sets *sets, float *columns)
{
    const size_t count = sets->count * sets->job->set_width;
    for (size_t done = 1; done < sets->repeat; done *= 2)
        memcpy(columns + done * count, columns, done * count * sizeof *columns);
}

/* A set's value for each of its lines. */
static inline float *for_lines(const ulna_norm_job *job, float *to, const float *values, size_t set,
                               size_t lines)
{
    if (!values)
        return NULL;
    job->set_kernels->read(to, values + set, 0, ULNA_F32, lines);
    return to;
}

#endif
