/* Any convolution as a GEMM that reads x in place: its packing, and its division into tasks. */
#include "src/conv/dense/block.h"
#include "src/core/loop.h"
#include "src/core/tasks.h"
#include "src/gemm/blocks.h"

#define MR ULNA_GEMM_TAPS_MR
#define BLOCKS_PER_WORKER 4
#define LEAST_SHARED_MC 48
#define MOST_PLANES 4 /* of an NCHW image that is read in place */

/* The blocks of k are added in fp16 too. Up to here, that adds little to the error of each. */
#define LONGEST_F16_SUM 16384

static const ulna_kernel *kernels(const ulna_conv_filters *filters)
{
    (void)filters;
    return ulna_conv_dense_list;
}

static size_t padded_outputs(const ulna_call *call, const ulna_conv_filters *f)
{
    return ulna_round_up(f->outputs, ulna_dense_kernel_of(call->kernel).panel_width);
}

static size_t packed_size(const ulna_call *call, const ulna_conv_filters *f)
{
    return ulna_saturating_mul(f->groups * ulna_filter_length(f) * ulna_size_of(f->type),
                               padded_outputs(call, f));
}

static void pack(const ulna_call *call, const ulna_conv_filters *f, const ulna_conv_source *source)
{
    const size_t width = ulna_dense_kernel_of(call->kernel).panel_width,
                 size = ulna_size_of(f->type);
    char *to = f->packed;
    for (size_t group = 0; group < f->groups; group++)
        for (size_t output = 0; output < f->outputs; output += width)
            for (size_t tap = 0; tap < f->height * f->width; tap++)
                for (size_t input = 0; input < f->inputs; input++, to += width * size)
                    ulna_copy_strided(to, (ptrdiff_t)size,
                                      ulna_conv_source_at(source, group * f->outputs + output,
                                                          input, tap / f->width, tap % f->width),
                                      source->output_stride, ulna_min(width, f->outputs - output),
                                      size);
}

static size_t scratch_size(const ulna_call *call, const ulna_conv_filters *filters)
{
    ulna_dense_plan plan;
    ulna_dense_plan_blocks(&plan, call, filters);
    return plan.scratch_size;
}

/* An axis in blocks of `step`. */
typedef struct {
    size_t total, step, blocks;
} blocked_axis;

/* A unit of work is one block. */
typedef struct {
    ulna_conv_problem problem;
    ulna_dense_plan plan;
    ulna_gemm_taps_kernel wide; /* sums in fp32 */
    bool tries_f16;
    blocked_axis rows, columns, groups, outputs;
} dense_job;

static blocked_axis in_blocks(size_t total, size_t step)
{
    return (blocked_axis){total, step, ulna_divide_up(total, step)};
}

/* Takes the axis's digit from the unit's number. */
static ulna_dense_range take_range(const blocked_axis *axis, size_t *unit)
{
    if (axis->blocks == 1)
        return (ulna_dense_range){0, axis->total};
    const size_t first = *unit % axis->blocks * axis->step;
    *unit /= axis->blocks;
    return (ulna_dense_range){first, ulna_min(axis->step, axis->total - first)};
}

static void run_blocks(const void *argument, size_t first, size_t end, void *scratch)
{
    const dense_job *job = argument;
    for (; first < end; first++) {
        size_t unit = first;
        ulna_dense_block block;
        block.outputs = take_range(&job->outputs, &unit);
        block.groups = take_range(&job->groups, &unit);
        block.columns = take_range(&job->columns, &unit);
        block.rows = take_range(&job->rows, &unit);
        block.batch = unit;
        if (!job->tries_f16 ||
            !ulna_dense_run_block(&job->problem, &job->plan, &job->plan.kernel, &block, scratch))
            ulna_dense_run_block(&job->problem, &job->plan, &job->wide, &block, scratch);
    }
}

static void run_blocks_in_order(const void *argument, size_t first, size_t end, void *scratch,
                                ulna_in_order_core core)
{
    dense_job job = *(const dense_job *)argument;
    job.wide.run = job.wide.run_in_order[core];
    run_blocks(&job, first, end, scratch);
}

static bool follows_on(const ulna_image *image, bool across_batch, size_t width)
{
    return !image->data || (across_batch ? image->batch_stride : image->row_stride) ==
                               (ptrdiff_t)width * image->pixel_stride;
}

/* Makes one row of `count` rows or images, if they follow each other in every operand. */
static bool join(ulna_conv_problem *p, bool across_batch, size_t count)
{
    const size_t width = p->columns.output;
    if (count > 1 &&
        !(follows_on(&p->x, across_batch, width) && follows_on(&p->y, across_batch, width) &&
          follows_on(&p->residual, across_batch, width)))
        return false;
    p->columns.input = p->columns.output = count * width;
    return true;
}

/* A 1 x 1 convolution is a plain product, whose tiles need not end where the rows do. */
static void join_pointwise_rows(ulna_conv_problem *p)
{
    if (!ulna_is_pointwise(&p->rows) || !ulna_is_pointwise(&p->columns))
        return;
    if (p->columns.output == 1) {
        ulna_image *images[] = {&p->x, &p->y, &p->residual};
        for (size_t i = 0; i < ULNA_COUNT(images); i++)
            images[i]->pixel_stride =
                p->rows.output > 1 ? images[i]->row_stride : images[i]->batch_stride;
    }
    if (!join(p, false, p->rows.output))
        return;
    p->rows.input = p->rows.output = 1;
    if (join(p, true, p->batch))
        p->batch = 1;
}

/* A block is at least a tile high where the image is, for the columns that border on padding.
 * Returns the count of blocks. */
static size_t cut_blocks(dense_job *job, size_t mc, size_t nc)
{
    const ulna_conv_problem *p = &job->problem;
    const size_t height = p->rows.output, width = p->columns.output;
    const size_t most_width = ulna_max(mc / ulna_min(height, MR) / MR, 1) * MR;
    job->columns = in_blocks(width, ulna_gemm_even_block(width, most_width, MR));
    job->rows = in_blocks(height, ulna_gemm_even_block(height, mc / job->columns.step, 1));
    job->groups = in_blocks(p->filters.groups, job->plan.groups);
    job->outputs = in_blocks(p->filters.outputs, nc);
    return p->batch * job->rows.blocks * job->columns.blocks * job->groups.blocks *
           job->outputs.blocks;
}

/* Blocks shrink until each worker has several: first in outputs, which repeats no weights. They do
 * not with fp16 sums, where a block is also what an overflow redoes. */
static size_t cut_for_workers(dense_job *job, size_t workers)
{
    const size_t nr = job->plan.kernel.nr;
    size_t mc = job->plan.mc, nc = job->plan.nc;
    for (;;) {
        const size_t count = cut_blocks(job, mc, nc);
        if (workers == 1 || job->tries_f16 || count / BLOCKS_PER_WORKER >= workers)
            return count;
        if (nc > nr && job->plan.groups == 1)
            nc = ulna_round_up(ulna_divide_up(nc, 2), nr);
        else if (mc / 2 >= LEAST_SHARED_MC)
            mc /= 2;
        else
            return count;
    }
}

static void run(ulna_call *call, const ulna_conv_problem *problem)
{
    const ulna_conv_filters *f = &problem->filters;
    dense_job job;
    job.problem = *problem;
    join_pointwise_rows(&job.problem);
    ulna_dense_plan_blocks(&job.plan, call, f);
    const bool is_half = job.plan.kernel.type == ULNA_F16;
    job.wide = is_half ? ulna_dense_kernel_of(call->kernel + 1) : job.plan.kernel;
    job.tries_f16 = is_half && !problem->flushes_f16 && ulna_filter_length(f) <= LONGEST_F16_SUM;
    const size_t workers = (size_t)call->context.thread_count * (size_t)call->context.part_count;
    const size_t work =
        ulna_saturating_mul(problem->batch * problem->rows.output * problem->columns.output,
                            f->groups * f->outputs * ulna_filter_length(f));
    ulna_run_tuned_tasks(call, cut_for_workers(&job, workers), 1, run_blocks,
                         job.wide.run_in_order && !job.tries_f16 ? run_blocks_in_order : NULL, &job,
                         work);
}

/* A network's first layer. The micro-kernel loads inputs that are not adjacent one by one, which
 * costs less than a copy, as long as their lines stay in L1. */
static unsigned takes_in_place(const ulna_call *call, const ulna_conv_problem *problem)
{
    const ulna_conv_filters *f = &problem->filters;
    const bool widens = ulna_dense_kernel_of(call->kernel).type != f->type;
    return f->inputs <= MOST_PLANES && !widens ? ULNA_CONV_X : 0;
}

const ulna_conv_method ulna_conv_dense = {.kernels = kernels,
                                          .packed_size = packed_size,
                                          .pack = pack,
                                          .scratch_size = scratch_size,
                                          .run = run,
                                          .takes_in_place = takes_in_place};
