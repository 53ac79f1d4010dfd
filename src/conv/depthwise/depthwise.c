/* The depthwise method, for filters with one input in each group. */
#include <string.h>

#include "kernels/api/elements.h"
#include "src/conv/depthwise/plan.h"
#include "src/core/select.h"
#include "src/core/tasks.h"

/* All taps go into one sum, whose error grows with their count. */
#define MOST_TAPS 1024
#define MOST_PRECISE_TAPS 128
#define MOST_HALF_TAPS 64

/* From here on, the outputs of a group fill a product's tile. */
#define DENSE_MULTIPLIER 16

/* Below this many channels, half a slice too many costs SVE more than it gains over NEON. */
#define WIDE_CHANNELS 160
#define SVE_256_SLICE 16

static size_t taps_of(const ulna_conv_filters *f) { return f->height * f->width; }
static size_t channels_of(const ulna_conv_filters *f) { return f->groups * f->outputs; }

static const ulna_kernel *kernels(const ulna_conv_filters *f)
{
    if (f->inputs != 1 || taps_of(f) > (f->is_precise ? MOST_PRECISE_TAPS : MOST_TAPS))
        return NULL;
    if (taps_of(f) > MOST_HALF_TAPS)
        return ulna_conv_depthwise_f32_list;
    const size_t channels = channels_of(f), rest = channels % SVE_256_SLICE;
    const bool is_narrow = channels < WIDE_CHANNELS && rest > 0 &&
                           (rest <= SVE_256_SLICE / 2 || channels < SVE_256_SLICE);
    return is_narrow ? ulna_conv_depthwise_narrow_list : ulna_conv_depthwise_list;
}

static bool wins(const ulna_call *call, const ulna_conv_filters *f,
                 const ulna_conv_typical *typical)
{
    (void)call;
    (void)typical;
    return f->outputs == 1 || (f->groups > 1 && f->outputs < DENSE_MULTIPLIER);
}

static depthwise_packing packing_of(const ulna_kernel *kernel, void *weights)
{
    const ulna_depthwise_kernels *table = kernel->table;
    const size_t slice = table->slice_channels();
    return (depthwise_packing){table, slice, slice * table->slices, weights};
}

static size_t bytes_of(const ulna_conv_filters *f, const depthwise_packing *packing)
{
    return ulna_saturating_mul(ulna_round_up(channels_of(f), packing->group),
                               taps_of(f) * ulna_size_of(packing->kernels->type));
}

static bool is_half(const depthwise_packing *packing) { return packing->kernels->type == ULNA_F16; }

/* Weights for fp16 sums are followed by those of NEON's fp32 kernels, whose slices are as wide. */
static depthwise_packing redo_packing(const ulna_conv_filters *f, const depthwise_packing *half)
{
    return packing_of(ulna_select_kernel(ulna_conv_depthwise_f32_list, ULNA_FEATURE_NEON),
                      half->weights ? half->weights + bytes_of(f, half) : NULL);
}

static size_t packed_size(const ulna_call *call, const ulna_conv_filters *f)
{
    const depthwise_packing packing = packing_of(call->kernel, NULL);
    if (!is_half(&packing))
        return bytes_of(f, &packing);
    const depthwise_packing redo = redo_packing(f, &packing);
    return ulna_saturating_add(bytes_of(f, &packing), bytes_of(f, &redo));
}

static void pack_as(const depthwise_packing *packing, const ulna_conv_filters *f,
                    const ulna_conv_source *source)
{
    const size_t width = ulna_min(packing->slice, channels_of(f));
    for (size_t slot = 0; slot < channels_of(f); slot += packing->slice) {
        const size_t first = ulna_min(slot, channels_of(f) - width);
        const size_t in_group = slot % packing->group;
        for (size_t tap = 0; tap < taps_of(f); tap++) {
            const size_t at = (slot - in_group) * taps_of(f) + tap * packing->group + in_group;
            for (size_t i = 0; i < width; i++) {
                const void *weight =
                    ulna_conv_source_at(source, first + i, 0, tap / f->width, tap % f->width);
                ulna_set_real(packing->kernels->type, packing->weights, (ptrdiff_t)(at + i),
                              ulna_get_real(f->type, weight, 0));
            }
        }
    }
}

static void pack(const ulna_call *call, const ulna_conv_filters *f, const ulna_conv_source *source)
{
    const depthwise_packing packing = packing_of(call->kernel, f->packed);
    pack_as(&packing, f, source);
    if (is_half(&packing)) {
        const depthwise_packing redo = redo_packing(f, &packing);
        pack_as(&redo, f, source);
    }
}

static size_t scratch_size(const ulna_call *call, const ulna_conv_filters *f)
{
    const depthwise_packing packing = packing_of(call->kernel, NULL);
    return ulna_depthwise_scratch(f, &packing).end;
}

typedef struct {
    depthwise_layer layer;
    depthwise_packing packing;
    depthwise_scratch offsets;
    depthwise_shape shape;
    size_t row_tiles, column_tiles, channel_tiles;
    bool clamps;    /* in the kernels */
    unsigned steps; /* of the epilogue, that are left after them */
    bool sums_in_y;
} depthwise_job;

static depthwise_buffers buffers_in(const depthwise_job *job, char *scratch)
{
    return (depthwise_buffers){(void *)scratch, scratch + job->offsets.bias,
                               scratch + job->offsets.x};
}

static ulna_image buffer_for(const depthwise_job *job, const depthwise_tile *tile, ulna_type type,
                             void *data)
{
    return ulna_channels_last(data, ulna_size_of(type), tile->columns,
                              ulna_max(tile->channels, job->packing.slice));
}

static void finish(const depthwise_job *job, const depthwise_tile *tile, unsigned steps,
                   ulna_type sum_type, const ulna_image *sums, const ulna_image *y)
{
    const ulna_conv_problem *p = job->layer.problem;
    const ulna_image residual =
        p->residual.data ? ulna_depthwise_part(&job->layer, tile, &p->residual) : *y;
    const bool joins = ulna_rows_are_joined(sums, tile->columns) &&
                       ulna_rows_are_joined(y, tile->columns) &&
                       ulna_rows_are_joined(&residual, tile->columns);
    const size_t rows = joins ? tile->rows : 1;
    for (size_t row = 0; row < tile->rows; row += rows) {
        const ulna_conv_sums block = {
            .pixels = rows * tile->columns,
            .channels = tile->channels,
            .sum_type = sum_type,
            .sums = ulna_image_at(sums, 0, row, 0, 0),
            .sum_stride = sums->pixel_stride,
            .residual = {ulna_image_at(&residual, 0, row, 0, 0), residual.pixel_stride},
            .y = ulna_image_at(y, 0, row, 0, 0),
            .y_stride = y->pixel_stride};
        ulna_conv_finish(&p->epilogue, steps, &block);
    }
}

/* Outputs whose fp16 sum is not finite come from fp32 sums. The others keep their bits. */
static void redo_small_tile(const depthwise_job *job, const depthwise_tile *tile, char *scratch)
{
    const ulna_conv_problem *p = job->layer.problem;
    const depthwise_packing wide = redo_packing(&p->filters, &job->packing);
    const depthwise_buffers buffers = buffers_in(job, scratch);
    const ulna_image y = ulna_depthwise_part(&job->layer, tile, &p->y);
    const ulna_image sums = buffer_for(job, tile, ULNA_F32, scratch + job->offsets.sums);
    const ulna_image redone = buffer_for(job, tile, ULNA_F16, scratch + job->offsets.redone);
    const ulna_image halves = buffer_for(job, tile, ULNA_F16, scratch + job->offsets.half_sums);
    const ulna_image kept = buffer_for(job, tile, ULNA_F16, sums.data);

    ulna_depthwise_sum(&job->layer, &wide, tile, false, &sums, &buffers);
    finish(job, tile, p->epilogue.steps, ULNA_F32, &sums, &redone);
    ulna_depthwise_sum(&job->layer, &job->packing, tile, false, &halves, &buffers);
    memcpy(kept.data, halves.data, tile->rows * (size_t)halves.row_stride);
    finish(job, tile, p->epilogue.steps, ULNA_F16, &halves, &y);

    const ulna_f16 exponent = 0x7c00;
    for (size_t row = 0; row < tile->rows; row++)
        for (size_t column = 0; column < tile->columns; column++) {
            const ulna_f16 *sum = ulna_image_at(&kept, 0, row, column, 0);
            const ulna_f16 *from = ulna_image_at(&redone, 0, row, column, 0);
            ulna_f16 *to = ulna_image_at(&y, 0, row, column, 0);
            for (size_t channel = 0; channel < tile->channels; channel++)
                if ((sum[channel] & exponent) == exponent)
                    to[channel] = from[channel];
        }
}

/* A rest below a slice goes with the block before it, which its slice overlaps. */
static size_t block_of(const depthwise_job *job, size_t most, size_t channels_left)
{
    return channels_left < most + job->packing.slice ? channels_left : most;
}

/* In parts that fit the scratch. */
static ULNA_COLD void redo_tile(const depthwise_job *job, const depthwise_tile *tile, char *scratch)
{
    const depthwise_layer *layer = &job->layer;
    const depthwise_shape shape = ulna_depthwise_shape(layer, &job->packing, true, true);
    depthwise_tile part = *tile;
    for (size_t row = 0; row < tile->rows; row += shape.rows)
        for (size_t column = 0; column < tile->columns; column += shape.columns)
            for (size_t channel = 0; channel < tile->channels; channel += part.channels) {
                part.row = tile->row + row * layer->rows.spacing;
                part.column = tile->column + column * layer->columns.spacing;
                part.channel = tile->channel + channel;
                part.rows = ulna_min(shape.rows, tile->rows - row);
                part.columns = ulna_min(shape.columns, tile->columns - column);
                part.channels = block_of(job, shape.channels, tile->channels - channel);
                redo_small_tile(job, &part, scratch);
            }
}

static void run_tile(const depthwise_job *job, const depthwise_tile *tile, char *scratch)
{
    const ulna_type type = job->packing.kernels->type;
    const depthwise_buffers buffers = buffers_in(job, scratch);
    const ulna_image y = ulna_depthwise_part(&job->layer, tile, &job->layer.problem->y);
    const ulna_image sums =
        job->sums_in_y ? y : buffer_for(job, tile, type, scratch + job->offsets.sums);
    if (!ulna_depthwise_sum(&job->layer, &job->packing, tile, job->clamps, &sums, &buffers))
        redo_tile(job, tile, scratch);
    else if (job->steps || !job->sums_in_y)
        finish(job, tile, job->steps, type, &sums, &y);
}

/* An axis is cut into stretches of size * spacing outputs, each of which holds `spacing` tiles. */
static size_t count_tiles(size_t outputs, size_t size, size_t spacing)
{
    const size_t stretch = ulna_saturating_mul(size, spacing);
    return outputs / stretch * spacing + ulna_min(outputs % stretch, spacing);
}

/* Returns the tile's count of outputs. */
static size_t place_tile(size_t index, size_t outputs, size_t size, size_t spacing, size_t *first)
{
    *first = index / spacing * spacing * size + index % spacing;
    return ulna_min(size, ulna_divide_up(outputs - *first, spacing));
}

/* Blocks of channels come one after another, since they share cache lines. */
static void run_tiles(const void *argument, size_t first, size_t end, void *scratch)
{
    const depthwise_job *job = argument;
    const depthwise_layer *layer = &job->layer;
    const ulna_conv_problem *p = layer->problem;
    for (size_t unit = first; unit < end; unit++) {
        const size_t place = unit / job->channel_tiles, band = place / job->column_tiles;
        depthwise_tile tile;
        tile.batch = band / job->row_tiles;
        tile.rows = place_tile(band % job->row_tiles, p->rows.output, job->shape.rows,
                               layer->rows.spacing, &tile.row);
        tile.columns = place_tile(place % job->column_tiles, p->columns.output, job->shape.columns,
                                  layer->columns.spacing, &tile.column);
        tile.channel = unit % job->channel_tiles * job->shape.channels;
        tile.channels = block_of(job, job->shape.channels, channels_of(&p->filters) - tile.channel);
        run_tile(job, &tile, scratch);
    }
}

static void run(ulna_call *call, const ulna_conv_problem *p)
{
    const ulna_conv_filters *f = &p->filters;
    depthwise_job job = {.layer = ulna_depthwise_layer(call, p),
                         .packing = packing_of(call->kernel, f->packed)};
    job.offsets = ulna_depthwise_scratch(f, &job.packing);
    if (p->flushes_f16)
        job.packing = redo_packing(f, &job.packing);
    const size_t slice = job.packing.slice;
    job.clamps = p->epilogue.clamps && !(p->epilogue.steps & ULNA_CONV_ADD_FIRST);
    job.steps = p->epilogue.steps & ~(job.clamps ? (unsigned)ULNA_CONV_ACTIVATE : 0u);
    job.sums_in_y = job.packing.kernels->type == f->type && channels_of(f) >= slice &&
                    p->residual.data != p->y.data;

    const bool copies_x = ulna_depthwise_copies_x(f, &job.packing);
    job.shape = ulna_depthwise_shape(&job.layer, &job.packing,
                                     copies_x || job.steps || !job.sums_in_y, copies_x);
    job.row_tiles = count_tiles(p->rows.output, job.shape.rows, job.layer.rows.spacing);
    job.column_tiles = count_tiles(p->columns.output, job.shape.columns, job.layer.columns.spacing);
    job.channel_tiles = (ulna_max(channels_of(f), slice) - slice) / job.shape.channels + 1;
    ulna_run_tasks(call, p->batch * job.row_tiles * job.column_tiles * job.channel_tiles,
                   ulna_grain_for(job.shape.rows * job.shape.columns * job.shape.channels * 4),
                   run_tiles, &job);
}

const ulna_conv_method ulna_conv_depthwise = {.kernels = kernels,
                                              .wins = wins,
                                              .packed_size = packed_size,
                                              .pack = pack,
                                              .scratch_size = scratch_size,
                                              .run = run};
