#include "src/conv/winograd/transforms.h"

/* Where the pixels of tiles are. Positions count from the first tile's, so the image may start
 * later, and `corner` need not be the address of anything. */
typedef struct {
    uintptr_t corner, batch_stride, row_stride, pixel_stride;
    ulna_winograd_span rows, columns;
    uintptr_t outside;                           /* stands in for every pixel beyond an edge */
    uintptr_t offsets[ULNA_WINOGRAD_MAX_POINTS]; /* of an inner tile */
} pixel_map;

static void map_pixels(pixel_map *map, const ulna_image *image, size_t channel,
                       ulna_winograd_span rows, ulna_winograd_span columns, size_t side,
                       const void *outside)
{
    const uintptr_t row_stride = (uintptr_t)image->row_stride,
                    pixel_stride = (uintptr_t)image->pixel_stride;
    map->corner = (uintptr_t)ulna_image_at(image, 0, 0, 0, channel) - rows.before * row_stride -
                  columns.before * pixel_stride;
    map->batch_stride = (uintptr_t)image->batch_stride;
    map->row_stride = row_stride;
    map->pixel_stride = pixel_stride;
    map->rows = rows;
    map->columns = columns;
    map->outside = (uintptr_t)outside;
    for (size_t i = 0; i < side; i++)
        for (size_t j = 0; j < side; j++)
            map->offsets[i * side + j] = i * row_stride + j * pixel_stride;
}

/* Replaces the offsets of each row, or each column, whose position is not below `extent`. Those
 * before the image have wrapped around. */
ULNA_INLINE void leave_out(uintptr_t *offsets, size_t side, size_t line_step, size_t step,
                           size_t position, size_t extent, uintptr_t outside)
{
    ULNA_UNROLL(6)
    for (size_t i = 0; i < side; i++)
        if (position + i >= extent) {
            ULNA_UNROLL(6)
            for (size_t j = 0; j < side; j++)
                offsets[i * line_step + j * step] = outside;
        }
}

/* Points the kernel at a run, whose tiles have `side` pixels along an axis. That and `tile` are
 * constants. A tile at an edge gets its own offsets, in `buffer`. */
ULNA_INLINE void aim_as(ulna_winograd_tiles *tiles, const pixel_map *map,
                        const ulna_winograd_run *run, size_t tile, size_t side, uintptr_t *buffer)
{
    const size_t top = run->row * tile, left = run->column * tile;
    const uintptr_t origin = map->corner + run->image * map->batch_stride + top * map->row_stride +
                             left * map->pixel_stride;
    tiles->count = run->count;
    tiles->origin = origin;
    tiles->step = tile * map->pixel_stride;
    tiles->offsets = map->offsets;
    if (run->is_inner)
        return;
    const uintptr_t outside = map->outside - origin;
    const ulna_winograd_span rows = map->rows, columns = map->columns;
    memcpy(buffer, map->offsets, side * side * sizeof *buffer);
    tiles->offsets = buffer;
    if (top < rows.before || top + side > rows.before + rows.extent)
        leave_out(buffer, side, side, 1, top - rows.before, rows.extent, outside);
    if (left < columns.before || left + side > columns.before + columns.extent)
        leave_out(buffer, side, 1, side, left - columns.before, columns.extent, outside);
}

static void transform_runs(const ulna_winograd_unit *unit, const pixel_map *map,
                           const ulna_winograd_run *runs, size_t count, size_t first_channel,
                           size_t channels)
{
    const ulna_winograd_plan *plan = &unit->job->plan;
    char *points = unit->scratch + plan->inputs_at + first_channel * plan->size;
    ulna_winograd_tiles tiles = {.channels = channels, .points = plan->inputs};
    uintptr_t offsets[ULNA_WINOGRAD_MAX_POINTS];
    for (const ulna_winograd_run *run = runs; run != runs + count; run++) {
        if (plan->tile == 2)
            aim_as(&tiles, map, run, 2, 4, offsets);
        else
            aim_as(&tiles, map, run, 4, 6, offsets);
        tiles.points.data = ulna_step(points, run->slot, plan->inputs.row_stride);
        plan->kernels->transform_inputs(&tiles);
    }
}

/* Through a copy in the lanes' type, with zeros for the padding and up to a whole vector. */
static void transform_copy(const ulna_winograd_unit *unit, ulna_winograd_run run,
                           size_t first_channel, size_t channels)
{
    const ulna_winograd_job *job = unit->job;
    const ulna_winograd_plan *plan = &job->plan;
    const ulna_conv_problem *p = job->problem;
    const size_t width = run.count * plan->tile + 2, padded = ulna_round_up(channels, plan->lanes);
    const ulna_image copy =
        ulna_channels_last(unit->scratch + plan->copy_at, plan->size, width, padded);
    const ulna_winograd_inside rows =
        ulna_winograd_clip(job->rows.x, run.row * plan->tile, plan->side);
    const ulna_winograd_inside columns =
        ulna_winograd_clip(job->columns.x, run.column * plan->tile, width);
    if (padded > channels)
        memset(copy.data, 0, plan->side * (size_t)copy.row_stride);
    for (size_t i = rows.first; i < rows.end && columns.first < columns.end; i++) {
        const strided_rows from = {ulna_image_at(&p->x, run.image, rows.position + i - rows.first,
                                                 columns.position,
                                                 unit->group * p->filters.inputs + first_channel),
                                   p->filters.type, p->x.pixel_stride, p->x.channel_stride};
        ulna_convert_rows(
            p->epilogue.convert,
            dense_rows(ulna_image_at(&copy, 0, i, columns.first, 0), plan->kernels->type, padded),
            from, columns.end - columns.first, channels);
    }
    ulna_image inside = copy;
    inside.data = ulna_image_at(&copy, 0, rows.first, columns.first, 0);
    pixel_map map;
    map_pixels(&map, &inside, 0, (ulna_winograd_span){rows.first, rows.end - rows.first},
               (ulna_winograd_span){columns.first, columns.end - columns.first}, plan->side,
               unit->scratch + plan->zeros_at);
    run.image = run.row = run.column = 0;
    transform_runs(unit, &map, &run, 1, first_channel, padded);
}

void ulna_winograd_transform_inputs(const ulna_winograd_unit *unit)
{
    const ulna_winograd_job *job = unit->job;
    const ulna_winograd_plan *plan = &job->plan;
    const ulna_winograd_block *block = &unit->block;
    const size_t inputs = job->problem->filters.inputs;
    const size_t in_place = plan->inputs_in_place;
    if (in_place > 0) {
        pixel_map map;
        map_pixels(&map, &job->problem->x, unit->group * inputs, job->rows.x, job->columns.x,
                   plan->side, unit->scratch + plan->zeros_at);
        transform_runs(unit, &map, block->runs, block->run_count, 0, in_place);
    }
    for (size_t i = 0; in_place < inputs && i < block->run_count; i++) {
        ulna_winograd_run part = block->runs[i];
        for (size_t left = part.count; left > 0; left -= part.count) {
            part.count = (uint16_t)ulna_min(left, ULNA_WINOGRAD_COPIED_TILES);
            for (size_t channel = in_place; channel < inputs; channel += plan->copied_channels)
                transform_copy(unit, part, channel,
                               ulna_min(plan->copied_channels, inputs - channel));
            part.column += part.count;
            part.slot += part.count;
        }
    }
}

bool ulna_winograd_transform_outputs(const ulna_winograd_unit *unit, bool writes_y)
{
    const ulna_winograd_job *job = unit->job;
    const ulna_winograd_plan *plan = &job->plan;
    const ulna_conv_problem *p = job->problem;
    const ulna_winograd_block *block = &unit->block;
    const size_t channels = writes_y ? unit->outputs : ulna_round_up(unit->outputs, plan->lanes);
    const ulna_winograd_finish finish = {
        ulna_conv_bias(p, plan->kernels->type, unit->first_output, unit->outputs, channels,
                       unit->scratch + plan->bias_at),
        writes_y && p->epilogue.clamps, p->epilogue.low, p->epilogue.high};
    const ulna_image strip = ulna_winograd_strip(unit, plan->kernels->type);
    const ulna_winograd_span whole = {0, SIZE_MAX};
    pixel_map map;
    map_pixels(&map, writes_y ? &p->y : &strip, writes_y ? unit->first_output : 0,
               writes_y ? job->rows.y : whole, writes_y ? job->columns.y : whole, plan->tile,
               unit->scratch + plan->discarded_at);

    ulna_winograd_tiles tiles = {.channels = channels, .points = plan->sums};
    uintptr_t offsets[ULNA_WINOGRAD_MAX_POINTS];
    for (size_t i = 0; i < block->run_count;) {
        ulna_winograd_run run = block->runs[i++];
        /* A tile's outputs are all in y unless it leaves out points, and then it runs alone. */
        for (; i < block->run_count && run.unneeded == 0 && block->runs[i].unneeded == 0 &&
               (!writes_y || block->runs[i].column > 0);
             i++)
            run.count += block->runs[i].count;
        run.is_inner = !writes_y || run.unneeded == 0;
        if (!writes_y) {
            run.image = run.row = 0;
            run.column = run.place;
        }
        if (plan->tile == 2)
            aim_as(&tiles, &map, &run, 2, 2, offsets);
        else
            aim_as(&tiles, &map, &run, 4, 4, offsets);
        tiles.points.data =
            ulna_step(unit->scratch + plan->sums_at, run.slot, plan->sums.row_stride);
        if (!plan->kernels->transform_outputs(&tiles, &finish))
            return false;
    }
    return true;
}
