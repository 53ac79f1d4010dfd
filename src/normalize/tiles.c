#include "src/normalize/tiles.h"

void ulna_norm_find_line(walk *w)
{
    const ulna_norm_job *job = w->sets->job;
    const size_t line = w->member / job->set_width / w->pass->extent;
    ptrdiff_t offsets[NORM_ELEMENT_OPERANDS];
    ulna_loop_offsets(&job->members, line * w->pass->extent * job->set_width, offsets);
    memcpy(w->line, w->sets->place->at, sizeof w->line);
    ulna_norm_move(job, w->line, w->operand_count, 1, offsets);
    w->along = w->member / job->set_width - line * w->pass->extent;
    if (w->pass->outer_axis < job->members.rank) {
        const size_t lines = job->members.axes[w->pass->outer_axis].extent;
        w->lines_left = lines - 1 - line % lines;
    }
}

void ulna_norm_tile_of_lines(const ulna_norm_sets *sets, size_t set, size_t line,
                             ulna_norm_tile *tile)
{
    const ulna_norm_job *job = sets->job;
    const ulna_loop_axis *lines = &job->members.axes[1];
    *tile = (ulna_norm_tile){.rows = ulna_min(NORM_BLOCK, lines->extent - line),
                             .columns = job->members.axes[0].extent};
    memcpy(tile->strides, lines->strides, sizeof tile->strides);
    for (const uint8_t *k = job->present; *k < NORM_ELEMENT_OPERANDS; k++)
        tile->data[*k] = ulna_step(ulna_step(sets->place->at[*k], set, job->set_strides[*k]), line,
                                   lines->strides[*k]);
}

typedef struct {
    void *data;
    ptrdiff_t row_stride;
    ptrdiff_t column_stride;
} matrix;

static void copy_matrix(matrix to, matrix from, const ulna_norm_tile *tile, size_t element_size)
{
    if (tile->rows > tile->columns)
        for (size_t i = 0; i < tile->columns; i++)
            ulna_copy_strided(ulna_step(to.data, i, to.column_stride), to.row_stride,
                              ulna_step(from.data, i, from.column_stride), from.row_stride,
                              tile->rows, element_size);
    else
        for (size_t i = 0; i < tile->rows; i++)
            ulna_copy_strided(ulna_step(to.data, i, to.row_stride), to.column_stride,
                              ulna_step(from.data, i, from.row_stride), from.column_stride,
                              tile->columns, element_size);
}

static matrix matrix_in_tensor(const ulna_norm_job *job, const ulna_norm_tile *tile, size_t k)
{
    return (matrix){tile->data[k], tile->strides[k],
                    job->across ? job->set_strides[k] : job->member_strides[k]};
}

static matrix matrix_on_stage(const ulna_norm_job *job, const ulna_norm_tile *tile, void *room)
{
    return (matrix){room, (ptrdiff_t)(tile->columns * job->element_size),
                    (ptrdiff_t)job->element_size};
}

void ulna_norm_read_parameter(const ulna_norm_job *job, size_t k, float *to, const void *from,
                              const ptrdiff_t *strides, size_t count)
{
    const float neutral = k == NORM_SCALE ? 1 : 0;
    if (from)
        job->set_kernels->read(to, from, strides[k], job->problem->operands[k]->type, count);
    else
        job->set_kernels->read(to, &neutral, 0, ULNA_F32, count);
}

void ulna_norm_stage_tile(const ulna_norm_job *job, const ulna_norm_pass *pass,
                          ulna_norm_tile *tile, float *room)
{
    for (size_t k = 0; pass->staged >> k != 0; k++) {
        if (!(pass->staged >> k & 1))
            continue;
        const matrix staged = matrix_on_stage(job, tile, room);
        if (k >= NORM_SCALE)
            ulna_norm_read_parameter(job, k, room, tile->data[k], job->member_strides,
                                     job->across ? tile->rows : tile->columns);
        else if (k < NORM_TERMS)
            copy_matrix(staged, matrix_in_tensor(job, tile, k), tile, job->element_size);
        tile->data[k] = room;
        tile->strides[k] = staged.row_stride;
        room += pass->staged_floats;
    }
}

void ulna_norm_unstage_tile(const ulna_norm_job *job, const ulna_norm_tile *tile,
                            const ulna_norm_tile *staged)
{
    for (size_t k = NORM_Y; k <= NORM_SUM; k++)
        if (job->writing.staged >> k & 1)
            copy_matrix(matrix_in_tensor(job, tile, k), matrix_on_stage(job, tile, staged->data[k]),
                        tile, job->element_size);
}

float *ulna_norm_spread_to_columns(const ulna_norm_sets *sets, float *columns, const float *values)
{
    const size_t width = sets->job->set_width;
    if (width == 1)
        return memcpy(columns, values, sets->count * sizeof *values);
    for (size_t set = 0; set < sets->count; set++)
        for (size_t i = 0; i < width; i++)
            columns[set * width + i] = values[set];
    return columns;
}
