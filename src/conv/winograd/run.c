#include "src/conv/winograd/run.h"

#include "src/conv/winograd/redo.h"
#include "src/conv/winograd/transforms.h"
#include "src/core/tasks.h"

/* With fewer units, each takes fewer outputs. That slows the GEMM micro-kernels' wide tiles. */
#define LEAST_UNITS 4
#define LEAST_UNITS_WITH_GEMM 2
#define LEAST_UNIT_OUTPUTS 32

#define PRODUCT_BYTES (ULNA_L1_BYTES / 2) /* of weights, which each tile of rows reads again */

/* Some rows of some points' sums, over all inputs. A product prefetches the next one's weights. */
static void multiply_rows(const ulna_winograd_unit *unit, size_t point, size_t points, size_t slot,
                          size_t rows)
{
    const ulna_winograd_plan *plan = &unit->job->plan;
    const size_t panel_row = plan->width * plan->size;
    const size_t most_panels = plan->kernels->multiply
                                   ? ulna_max(PRODUCT_BYTES / (plan->kc * panel_row), 1)
                                   : unit->panels;
    const char *plane = (char *)unit->job->problem->filters.packed +
                        (unit->group * (plan->points + 1) + point) * plan->plane_size;
    char *x =
        ulna_step(ulna_step(unit->scratch + plan->inputs_at, point, plan->inputs.point_stride),
                  slot, plan->inputs.row_stride);
    char *y = ulna_step(ulna_step(unit->scratch + plan->sums_at, point, plan->sums.point_stride),
                        slot, plan->sums.row_stride);
    ulna_winograd_product product = {.points = points,
                                     .rows = rows,
                                     .x = plan->inputs,
                                     .y = plan->sums,
                                     .weights_stride = (ptrdiff_t)plan->plane_size};
    const char *weights = plane + unit->first_panel * ulna_min(plan->kc, plan->depth) * panel_row;
    const char *const next_point = weights + plan->plane_size;
    for (size_t input = 0; input < plan->depth; input += plan->kc) {
        const size_t next_input = input + plan->kc;
        product.depth = ulna_min(plan->kc, plan->depth - input);
        product.adds = input > 0;
        product.x.data = x + input * plan->size;
        for (size_t panel = 0; panel < unit->panels; panel += product.panels) {
            product.panels = ulna_min(most_panels, unit->panels - panel);
            product.y.data = y + panel * panel_row;
            product.weights = weights;
            if (panel + product.panels < unit->panels)
                weights += product.panels * product.depth * panel_row;
            else if (next_input < plan->depth)
                weights =
                    plane + (next_input * plan->panels +
                             unit->first_panel * ulna_min(plan->kc, plan->depth - next_input)) *
                                panel_row;
            else
                weights = next_point;
            product.next_weights = points == 1 ? weights : NULL;
            ulna_winograd_multiply(plan, plan->kernels, &product);
        }
    }
}

static unsigned edges_of(size_t index, size_t side, unsigned first, unsigned last)
{
    return index == 0 ? first : index == side - 1 ? last : 0;
}

/* The sums that no output needs are zeros, so that they do not look like an overflow. */
static void multiply_point(const ulna_winograd_unit *unit, size_t point, unsigned edges)
{
    const ulna_winograd_plan *plan = &unit->job->plan;
    const ulna_winograd_block *block = &unit->block;
    char *sums = ulna_step(unit->scratch + plan->sums_at, point, plan->sums.point_stride);
    for (size_t kind = 0, slot = 0, rows; kind < block->kind_count; slot += rows) {
        const bool is_needed = !(block->kinds[kind].unneeded & edges);
        for (rows = 0;
             kind < block->kind_count && !(block->kinds[kind].unneeded & edges) == is_needed;
             kind++)
            rows += block->kinds[kind].count;
        if (is_needed)
            multiply_rows(unit, point, 1, slot, rows);
        else
            memset(ulna_step(sums, slot, plan->sums.row_stride), 0,
                   rows * (size_t)plan->sums.row_stride);
    }
}

static void multiply_points(const ulna_winograd_unit *unit)
{
    const ulna_winograd_plan *plan = &unit->job->plan;
    const ulna_winograd_block *block = &unit->block;
    if (block->kind_count == 1 && block->kinds[0].unneeded == 0 &&
        plan->points * plan->plane_size <= ULNA_L2_BYTES * 2 / 3) {
        multiply_rows(unit, 0, plan->points, 0, block->tile_count);
        return;
    }
    for (size_t i = 0; i < plan->side; i++)
        for (size_t j = 0; j < plan->side; j++)
            multiply_point(unit, i * plan->side + j,
                           edges_of(i, plan->side, ULNA_WINOGRAD_TOP, ULNA_WINOGRAD_BOTTOM) |
                               edges_of(j, plan->side, ULNA_WINOGRAD_LEFT, ULNA_WINOGRAD_RIGHT));
}

static void finish_strip(const ulna_winograd_unit *unit, ulna_type type)
{
    const ulna_winograd_job *job = unit->job;
    const ulna_conv_problem *p = job->problem;
    const size_t tile = job->plan.tile;
    const ulna_image strip = ulna_winograd_strip(unit, type);
    ulna_conv_sums sums = {.channels = unit->outputs,
                           .sum_type = type,
                           .sum_stride = strip.pixel_stride,
                           .residual = {NULL, p->residual.pixel_stride},
                           .y_stride = p->y.pixel_stride};
    for (size_t next = 0; next < unit->block.run_count;) {
        const ulna_winograd_run run = ulna_winograd_join_runs(&unit->block, &next);
        const ulna_winograd_inside rows = ulna_winograd_clip(job->rows.y, run.row * tile, tile);
        const ulna_winograd_inside columns =
            ulna_winograd_clip(job->columns.y, run.column * tile, run.count * tile);
        sums.pixels = columns.end - columns.first;
        for (size_t i = rows.first, row = rows.position; i < rows.end; i++, row++) {
            sums.sums = ulna_image_at(&strip, 0, i, run.place * tile + columns.first, 0);
            sums.y = ulna_image_at(&p->y, run.image, row, columns.position, unit->first_output);
            if (p->residual.data)
                sums.residual.data = ulna_image_at(&p->residual, run.image, row, columns.position,
                                                   unit->first_output);
            ulna_conv_finish(&p->epilogue, p->epilogue.steps, &sums);
        }
    }
}

/* With a residual, which may be y, nothing is written to y before the sums are known to be good. */
static void compute_unit(const ulna_winograd_unit *unit)
{
    const ulna_winograd_plan *plan = &unit->job->plan;
    const ulna_conv_problem *p = unit->job->problem;
    const unsigned in_kernel = p->epilogue.clamps ? ULNA_CONV_ACTIVATE : 0;
    const bool writes_y = p->epilogue.steps == in_kernel &&
                          p->filters.type == plan->kernels->type && unit->outputs >= plan->lanes;
    if (!p->flushes_f16) {
        multiply_points(unit);
        if (ulna_winograd_transform_outputs(unit, writes_y)) {
            if (!writes_y)
                finish_strip(unit, plan->kernels->type);
            return;
        }
    }
    ulna_winograd_redo(unit);
    finish_strip(unit, ULNA_F32);
}

/* Units are in the order of blocks, groups and outputs. Neighbours share their inputs' points. */
static void compute_units(const void *argument, size_t first, size_t end, void *scratch)
{
    const ulna_winograd_job *job = argument;
    const ulna_winograd_plan *plan = &job->plan;
    const ulna_conv_filters *f = &job->problem->filters;
    ulna_winograd_unit unit = {.job = job, .scratch = scratch};
    unit.block.runs = (ulna_winograd_run *)(unit.scratch + plan->runs_at);
    memset(unit.scratch + plan->zeros_at, 0, job->zeros_size);
    for (size_t index = first; index < end; index++) {
        const size_t block_and_group = index / job->units_per_group;
        unit.group = block_and_group % f->groups;
        unit.first_panel = index % job->units_per_group * job->unit_panels;
        unit.panels = ulna_min(job->unit_panels, plan->panels - unit.first_panel);
        unit.first_output = unit.group * f->outputs + unit.first_panel * plan->width;
        unit.outputs =
            ulna_min(unit.panels * plan->width, f->outputs - unit.first_panel * plan->width);
        if (index == first || (unit.first_panel == 0 && unit.group == 0)) {
            const size_t tile = block_and_group / f->groups * job->block_tiles;
            ulna_winograd_cut_block(&unit.block, &job->rows, &job->columns, tile,
                                    ulna_min(job->block_tiles, job->tiles - tile), job->padded_run);
        }
        if (index == first || unit.first_panel == 0)
            ulna_winograd_transform_inputs(&unit);
        compute_unit(&unit);
    }
}

static void compute_units_in_order(const void *argument, size_t first, size_t end, void *scratch,
                                   ulna_in_order_core core)
{
    ulna_winograd_job job = *(const ulna_winograd_job *)argument;
    ulna_winograd_kernels kernels = *job.plan.kernels;
    kernels.multiply = kernels.multiply_in_order[core];
    job.plan.kernels = &kernels;
    compute_units(&job, first, end, scratch);
}

/* The fewest pieces of at most `most`, but an even number of them, for two threads. */
static size_t even_piece(size_t count, size_t most)
{
    return count <= most ? count
                         : ulna_divide_up(count, ulna_round_up(ulna_divide_up(count, most), 2));
}

static void plan_padded_runs(ulna_winograd_job *job)
{
    const ulna_conv_problem *p = job->problem;
    const bool may_step = job->plan.inputs_in_place == p->filters.inputs && p->x.pixel_stride > 0 &&
                          p->x.pixel_stride < ULNA_WINOGRAD_SPARE_ZEROS;
    const size_t step = may_step ? job->plan.tile * (size_t)p->x.pixel_stride : 0;
    job->padded_run =
        may_step ? ulna_min(ULNA_WINOGRAD_SPARE_ZEROS / step + 1, job->columns.tiles) : 1;
    job->zeros_size = (job->padded_run - 1) * step + (size_t)job->plan.inputs.row_stride;
}

/* A unit is redone whole, so the units go by the shape alone, and not by the threads. */
void ulna_winograd_run_problem(ulna_call *call, const ulna_conv_problem *problem)
{
    ulna_winograd_job job;
    const ulna_winograd_plan *plan = &job.plan;
    job.problem = problem;
    ulna_winograd_make_plan(&job.plan, call, &problem->filters);
    job.rows = ulna_winograd_make_axis(&problem->rows, plan->tile);
    job.columns = ulna_winograd_make_axis(&problem->columns, plan->tile);
    job.tiles = problem->batch * job.rows.tiles * job.columns.tiles;
    plan_padded_runs(&job);
    job.block_tiles = even_piece(job.tiles, plan->most_tiles);
    const size_t blocks = ulna_divide_up(job.tiles, job.block_tiles) * problem->filters.groups;
    const bool has_few_units = blocks * ulna_divide_up(plan->panels, plan->most_panels) <
                               (plan->kernels->multiply ? LEAST_UNITS : LEAST_UNITS_WITH_GEMM);
    const size_t most_panels =
        has_few_units ? ulna_min(plan->most_panels, ulna_divide_up(LEAST_UNIT_OUTPUTS, plan->width))
                      : plan->most_panels;
    job.unit_panels = blocks > 1
                          ? ulna_divide_up(plan->panels, ulna_divide_up(plan->panels, most_panels))
                          : even_piece(plan->panels, most_panels);
    job.units_per_group = ulna_divide_up(plan->panels, job.unit_panels);

    /* Threads that share a block each transform its inputs, so they share one only to be even. */
    const size_t units = blocks * job.units_per_group;
    const size_t workers = (size_t)(call->context.part_count > 1 ? call->context.part_count
                                                                 : call->context.thread_count);
    const bool takes_whole_blocks = blocks % workers == 0 || blocks / 4 >= workers;
    const size_t work = ulna_saturating_mul(job.tiles, plan->packed_size / plan->size);
    ulna_run_tuned_tasks(
        call, units, takes_whole_blocks ? job.units_per_group : ulna_divide_up(units, workers),
        compute_units, plan->kernels->multiply_in_order ? compute_units_in_order : NULL, &job,
        work);
}
