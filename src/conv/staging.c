#include "src/conv/staging.h"

#include <string.h>

#include "kernels/api/transpose.h"
#include "src/conv/direct.h"
#include "src/core/loop.h"
#include "src/core/select.h"
#include "src/core/tasks.h"

#define TILE_BYTES (ULNA_L2_BYTES / 2)
#define TILE_STEP 4     /* of its sides, so that the methods' own tiles are whole */
#define LEAST_PIXELS 64 /* each tile reads all the filters */
#define MOST_PIXELS 1024
#define TILES_PER_THREAD 2 /* with fewer, the threads share each tile */

typedef struct {
    size_t outputs; /* of a whole tile */
    size_t count;   /* of tiles */
    bool gathers;   /* each window's taps are copied side by side, to close the gaps between them */
} tile_axis;

typedef struct {
    const ulna_call *call;
    const ulna_conv_method *method;
    const ulna_conv_problem *problem;
    unsigned staged;
    ulna_conv_filters filters;       /* with the strides and dilations of the copy */
    ulna_transpose_kernel transpose; /* or null */
    tile_axis rows, columns;
    size_t x_offset, y_offset; /* in a thread's scratch, after the method's own */
    bool threads_share_tiles;
} staged_job;

static size_t span_of(const ulna_window_axis *axis, size_t outputs)
{
    return ulna_saturating_add(ulna_saturating_mul(outputs - 1, axis->stride),
                               (axis->kernel - 1) * axis->dilation + 1);
}

static size_t copied_extent(const ulna_window_axis *axis, const tile_axis *tile, size_t outputs)
{
    return tile->gathers ? ulna_saturating_mul(outputs, axis->kernel) : span_of(axis, outputs);
}

static void size_axis(tile_axis *tile, const ulna_window_axis *axis, size_t outputs,
                      bool may_gather)
{
    tile->outputs = outputs;
    tile->gathers =
        may_gather && ulna_saturating_mul(outputs, axis->kernel) < span_of(axis, outputs);
}

static void size_tile(staged_job *job, size_t height, size_t width)
{
    const ulna_conv_problem *p = job->problem;
    ulna_conv_filters *f = &job->filters;
    for (bool may_gather = job->staged & ULNA_CONV_X;; may_gather = false) {
        size_axis(&job->rows, &p->rows, height, may_gather);
        size_axis(&job->columns, &p->columns, width, may_gather);
        *f = p->filters;
        if (job->rows.gathers) {
            f->row_stride = f->height;
            f->row_dilation = 1;
        }
        if (job->columns.gathers) {
            f->column_stride = f->width;
            f->column_dilation = 1;
        }
        if (!may_gather || job->method->kernels(f) == job->method->kernels(&p->filters))
            return;
    }
}

static size_t x_tile_bytes(const staged_job *job)
{
    const ulna_conv_problem *p = job->problem;
    const ulna_conv_filters *f = &p->filters;
    if (!(job->staged & ULNA_CONV_X))
        return 0;
    return ulna_saturating_mul(
        ulna_saturating_mul(copied_extent(&p->rows, &job->rows, job->rows.outputs),
                            copied_extent(&p->columns, &job->columns, job->columns.outputs)),
        f->groups * f->inputs * ulna_size_of(f->type));
}

static size_t y_tile_bytes(const staged_job *job)
{
    const ulna_conv_filters *f = &job->filters;
    if (!(job->staged & ULNA_CONV_Y))
        return 0;
    return ulna_saturating_mul(job->rows.outputs * job->columns.outputs,
                               f->groups * f->outputs * ulna_size_of(f->type));
}

/* The largest tile that stays in L2. It is wide, for long runs in NCHW, and goes by the filters
 * alone unless the image is lower than it. So the workspace does not grow with the image. */
static void choose_tile(staged_job *job)
{
    for (size_t pixels = MOST_PIXELS;; pixels /= 2) {
        const size_t height = job->problem->rows.output == 1 ? 1
                              : pixels >= MOST_PIXELS / 2    ? 16
                                                             : 8;
        size_tile(job, height, pixels / height);
        if (pixels == LEAST_PIXELS ||
            ulna_saturating_add(x_tile_bytes(job), y_tile_bytes(job)) <= TILE_BYTES)
            return;
    }
}

/* Shrinks the tile so that the last one is not much smaller than the others. */
static void even_out(tile_axis *tile, size_t outputs)
{
    tile->count = ulna_divide_up(outputs, tile->outputs);
    tile->outputs =
        ulna_min(tile->outputs, ulna_round_up(ulna_divide_up(outputs, tile->count), TILE_STEP));
}

static void copy_row(const staged_job *job, const ulna_image *to, const ulna_image *from,
                     size_t row, size_t width, size_t channels)
{
    const size_t size = ulna_size_of(job->filters.type);
    const void *source = ulna_image_at(from, 0, row, 0, 0);
    void *target = ulna_image_at(to, 0, row, 0, 0);
    ulna_block block = {.rows = 0};
    if (from->pixel_stride == (ptrdiff_t)size && to->channel_stride == (ptrdiff_t)size)
        ulna_describe_rows(&block, channels, width, source, from->channel_stride, target,
                           to->pixel_stride);
    else if (from->channel_stride == (ptrdiff_t)size && to->pixel_stride == (ptrdiff_t)size)
        ulna_describe_rows(&block, width, channels, source, from->pixel_stride, target,
                           to->channel_stride);
    if (block.rows && job->transpose && job->transpose(&block))
        return;
    for (size_t channel = 0; channels <= width && channel < channels; channel++)
        ulna_copy_strided(ulna_step(target, channel, to->channel_stride), to->pixel_stride,
                          ulna_step(source, channel, from->channel_stride), from->pixel_stride,
                          width, size);
    for (size_t pixel = 0; channels > width && pixel < width; pixel++)
        ulna_copy_strided(ulna_step(target, pixel, to->pixel_stride), to->channel_stride,
                          ulna_step(source, pixel, from->pixel_stride), from->channel_stride,
                          channels, size);
}

static void copy_pixels(const staged_job *job, const ulna_image *to, const ulna_image *from,
                        size_t height, size_t width, size_t channels)
{
    if (ulna_rows_are_joined(to, width) && ulna_rows_are_joined(from, width)) {
        width *= height;
        height = 1;
    }
    for (size_t row = 0; row < height; row++)
        copy_row(job, to, from, row, width, channels);
}

static ulna_image image_from(ulna_image image, size_t batch, size_t row, size_t column)
{
    image.data = ulna_image_at(&image, batch, row, column, 0);
    return image;
}

/* The axis of the outputs from `first`, on the part of x that they read, which starts at *start. */
static ulna_window_axis crop(ulna_window_axis axis, size_t first, size_t outputs, size_t *start)
{
    const size_t low = first * axis.stride, span = span_of(&axis, outputs);
    const size_t begin = ulna_max(low, axis.pad_begin);
    const size_t end = ulna_min(low + span, axis.pad_begin + axis.input);
    *start = begin - axis.pad_begin;
    axis.input = begin < end ? end - begin : 0;
    axis.output = outputs;
    axis.pad_begin = ulna_min(begin - low, span);
    axis.pad_end = span - axis.pad_begin - axis.input;
    return axis;
}

/* Positions of x that are evenly spaced both there and in the copy. */
typedef struct {
    size_t count;
    size_t from, from_step, to, to_step;
} run;

/* Where an axis is gathered, a run is one tap of all outputs. Otherwise it is the whole axis. */
static run run_of(const ulna_window_axis *axis, bool gathers, size_t tap)
{
    if (!gathers)
        return (run){axis->input, 0, 1, 0, 1};
    ulna_window_axis exchanged = *axis;
    exchanged.kernel = axis->output;
    exchanged.stride = axis->dilation;
    exchanged.dilation = axis->stride;
    const ulna_taps inside = ulna_taps_inside(&exchanged, tap);
    return (run){inside.count, inside.position, inside.count > 1 ? axis->stride : 1,
                 inside.first * axis->kernel + tap, inside.count > 1 ? axis->kernel : 1};
}

static ulna_window_axis copied_axis(ulna_window_axis axis, bool gathers)
{
    if (!gathers)
        return axis;
    return (ulna_window_axis){
        axis.output * axis.kernel, axis.output, axis.kernel, axis.kernel, 1, 0, 0};
}

/* Points the tile at a copy of its x. */
static void stage_x(const staged_job *job, ulna_conv_problem *tile, void *buffer)
{
    const bool gathers_rows = job->rows.gathers, gathers_columns = job->columns.gathers;
    const ulna_window_axis rows = copied_axis(tile->rows, gathers_rows),
                           columns = copied_axis(tile->columns, gathers_columns);
    const size_t channels = tile->filters.groups * tile->filters.inputs;
    const ulna_image copy =
        ulna_channels_last(buffer, ulna_size_of(tile->filters.type), columns.input, channels);
    if ((gathers_rows && tile->rows.pad_begin + tile->rows.pad_end > 0) ||
        (gathers_columns && tile->columns.pad_begin + tile->columns.pad_end > 0))
        memset(buffer, 0, rows.input * (size_t)copy.row_stride);
    for (size_t i = 0; i < (gathers_rows ? rows.kernel : 1); i++)
        for (size_t j = 0; j < (gathers_columns ? columns.kernel : 1); j++) {
            const run down = run_of(&tile->rows, gathers_rows, i),
                      across = run_of(&tile->columns, gathers_columns, j);
            if (down.count == 0 || across.count == 0)
                continue;
            ulna_image from = image_from(tile->x, 0, down.from, across.from),
                       to = image_from(copy, 0, down.to, across.to);
            from.row_stride *= (ptrdiff_t)down.from_step;
            from.pixel_stride *= (ptrdiff_t)across.from_step;
            to.row_stride *= (ptrdiff_t)down.to_step;
            to.pixel_stride *= (ptrdiff_t)across.to_step;
            copy_pixels(job, &to, &from, down.count, across.count, channels);
        }
    tile->filters = job->filters;
    tile->rows = rows;
    tile->columns = columns;
    tile->x = copy;
}

/* The tile on the caller's tensors. Its x is empty if it lies wholly in the padding. */
static void cut_tile(const staged_job *job, size_t index, ulna_conv_problem *tile)
{
    const ulna_conv_problem *p = job->problem;
    const size_t column = index % job->columns.count * job->columns.outputs;
    const size_t row = index / job->columns.count % job->rows.count * job->rows.outputs;
    const size_t batch = index / job->columns.count / job->rows.count;
    size_t x_row, x_column;
    *tile = *p;
    tile->batch = 1;
    tile->rows = crop(p->rows, row, ulna_min(job->rows.outputs, p->rows.output - row), &x_row);
    tile->columns = crop(p->columns, column,
                         ulna_min(job->columns.outputs, p->columns.output - column), &x_column);
    if (tile->rows.input && tile->columns.input)
        tile->x = image_from(p->x, batch, x_row, x_column);
    tile->y = image_from(p->y, batch, row, column);
    if (p->residual.data)
        tile->residual = image_from(p->residual, batch, row, column);
}

static void run_tile(const staged_job *job, ulna_call *call, ulna_conv_problem *tile, char *scratch)
{
    if (!tile->rows.input || !tile->columns.input) {
        ulna_conv_direct.run(call, tile);
        return;
    }
    const size_t height = tile->rows.output, width = tile->columns.output,
                 channels = tile->filters.groups * tile->filters.outputs;
    const ulna_image y = tile->y;
    if (job->staged & ULNA_CONV_X)
        stage_x(job, tile, scratch + job->x_offset);
    if (job->staged & ULNA_CONV_Y)
        tile->y = ulna_channels_last(scratch + job->y_offset, ulna_size_of(tile->filters.type),
                                     width, channels);
    if (job->staged & ULNA_CONV_RESIDUAL) {
        copy_pixels(job, &tile->y, &tile->residual, height, width, channels);
        tile->residual = tile->y;
    }
    job->method->run(call, tile);
    if (job->staged & ULNA_CONV_Y)
        copy_pixels(job, &y, &tile->y, height, width, channels);
}

static void run_tiles(const void *argument, size_t first, size_t end, void *scratch)
{
    const staged_job *job = argument;
    ulna_call call = *job->call;
    call.context.part = 0;
    call.context.part_count = 1;
    if (!job->threads_share_tiles)
        call.context.thread_count = 1;
    call.scratch = scratch;
    for (size_t index = first; index < end; index++) {
        ulna_conv_problem tile;
        cut_tile(job, index, &tile);
        run_tile(job, &call, &tile, scratch);
    }
}

/* A pointwise layer on whole planes is one long row, whose tiles are runs of whole cache lines. */
static void join_rows(ulna_conv_problem *p)
{
    const size_t width = p->columns.output;
    if (ulna_is_pointwise(&p->rows) && ulna_is_pointwise(&p->columns) &&
        ulna_rows_are_joined(&p->x, width) && ulna_rows_are_joined(&p->y, width) &&
        ulna_rows_are_joined(&p->residual, width)) {
        p->columns.input = p->columns.output = width * p->rows.output;
        p->rows.input = p->rows.output = 1;
    }
}

ulna_status ulna_conv_run_staged(ulna_call *call, const ulna_conv_method *method,
                                 ulna_conv_problem *problem, unsigned staged)
{
    join_rows(problem);
    staged_job job = {.call = call, .method = method, .problem = problem, .staged = staged};
    choose_tile(&job);
    job.x_offset = ulna_after_buffer(0, method->scratch_size(call, &job.filters));
    job.y_offset = ulna_after_buffer(job.x_offset, x_tile_bytes(&job));
    ULNA_TRY(ulna_call_reserve(call, 0, ulna_after_buffer(job.y_offset, y_tile_bytes(&job))));
    if (ulna_call_answer(call))
        return ULNA_OK;

    const ulna_transpose_kernels *transposes = ulna_helper_table(call, ulna_transpose_list, 0);
    const size_t slot = ulna_slot_of(job.filters.type);
    job.transpose = transposes ? transposes->between[slot][slot] : NULL;
    even_out(&job.rows, problem->rows.output);
    even_out(&job.columns, problem->columns.output);
    const size_t count = problem->batch * job.rows.count * job.columns.count;
    const size_t threads = (size_t)call->context.thread_count;
    job.threads_share_tiles = threads > 1 && count / TILES_PER_THREAD < threads;
    ulna_run_tasks(call, count, job.threads_share_tiles ? count : 1, run_tiles, &job);
    return ULNA_OK;
}
