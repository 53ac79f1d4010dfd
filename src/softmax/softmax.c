#include "ulna/softmax.h"

#include <math.h>
#include <string.h>

#include "src/core/check.h"
#include "src/core/rows.h"
#include "src/core/select.h"
#include "src/core/tasks.h"
#include "src/softmax/short_lines.h"

/* A line is cut into pieces that are short enough for an fp32 sum. Those are added in double. */
#define ROW_PIECE 1024
#define COLUMN_PIECE 64
#define LONG_ROW 16
#define TILE_FLOATS 2048
#define ELEMENT_COST 16 /* in multiply-adds */

enum { Y, X, OPERAND_COUNT };

/* The lines that are going through the passes. */
typedef struct {
    const softmax_job *job;
    size_t count;
    ulna_softmax_lines state;
    float tile[TILE_FLOATS]; /* for rows that are widened or not contiguous, and unwanted outputs */
} line_group;

static void copy_lines(const line_group *group, line_set to, line_set from, size_t length)
{
    for (size_t line = 0; line < group->count; line++)
        ulna_copy_strided(ulna_step(to.data, line, to.line_stride), to.step,
                          ulna_step(from.data, line, from.line_stride), from.step, length,
                          group->job->element_size);
}

static void run_piece(line_group *group, ulna_softmax_pass pass, line_set from, line_set to,
                      size_t start)
{
    const softmax_job *job = group->job;
    const size_t length = ulna_min(job->piece, job->length - start);
    from.data = ulna_step(from.data, start, from.step);
    to.data = to.data ? ulna_step(to.data, start, to.step) : NULL;
    ulna_block block;
    if (job->direction == ULNA_SOFTMAX_COLUMNS) {
        block.rows = length;
        block.columns = group->count;
        block.x[0].data = from.data;
        block.x[0].stride = from.step;
        block.y = to.data ? to.data : (char *)group->tile;
        block.y_stride = to.data ? to.step : 0;
        pass(&block, &group->state);
        return;
    }

    const line_set tile = {(char *)group->tile, (ptrdiff_t)(length * job->element_size),
                           (ptrdiff_t)job->element_size};
    const bool stage_input = !steps_by_one(job, from),
               stage_output = to.data && !steps_by_one(job, to);
    if (stage_input)
        copy_lines(group, tile, from, length);
    block.rows = group->count;
    block.columns = length;
    block.x[0].data = stage_input ? tile.data : from.data;
    block.x[0].stride = stage_input ? tile.line_stride : from.line_stride;
    block.y = to.data && !stage_output ? to.data : tile.data;
    block.y_stride = stage_output ? tile.line_stride : to.data ? to.line_stride : 0;
    pass(&block, &group->state);
    if (stage_output)
        copy_lines(group, to, tile, length);
}

static ULNA_NOINLINE void run_pass(line_group *group, ulna_softmax_pass pass, line_set from,
                                   line_set to)
{
    for (size_t start = 0; start < group->job->length; start += group->job->piece)
        run_piece(group, pass, from, to, start);
}

static void exponentiate_long_lines(line_group *group, line_set from, line_set to)
{
    const softmax_job *job = group->job;
    float *sums = group->state.sums;
    double totals[ULNA_SOFTMAX_LINES] = {0};
    for (size_t start = 0; start < job->length; start += job->piece) {
        run_piece(group, job->passes->exponentiate, from, to, start);
        for (size_t line = 0; line < group->count; line++) {
            totals[line] += sums[line];
            sums[line] = 0;
        }
    }
    for (size_t line = 0; line < group->count; line++)
        sums[line] = (float)totals[line];
}

static void run_passes(line_group *group, line_set x, line_set y)
{
    const softmax_job *job = group->job;
    const line_set nowhere = {NULL, 0, 0}, exponentials = job->logarithm ? nowhere : y;
    run_pass(group, job->passes->raise_maxima, x, nowhere);
    if (job->length > job->piece)
        exponentiate_long_lines(group, x, exponentials);
    else
        run_pass(group, job->passes->exponentiate, x, exponentials);
    if (job->logarithm)
        run_pass(group, job->passes->subtract_log, x, y);
    else
        run_pass(group, job->passes->divide, y, y);
}

/* Lines that follow each other are converted as one. */
static void convert_lines(const line_group *group, ulna_type to_type, line_set to,
                          ulna_type from_type, line_set from)
{
    const ptrdiff_t length = (ptrdiff_t)group->job->length;
    const bool joined =
        to.line_stride == length * to.step && from.line_stride == length * from.step;
    ulna_convert_rows(group->job->convert,
                      (strided_rows){to.data, to_type, to.line_stride, to.step},
                      (strided_rows){from.data, from_type, from.line_stride, from.step},
                      joined ? 1 : group->count, (size_t)length * (joined ? group->count : 1));
}

/* The tile's first line takes the exponentials that the log form does not keep. */
static size_t spare_lines(const softmax_job *job) { return job->logarithm; }

static ULNA_NOINLINE void run_group(const softmax_job *job, line_set x, line_set y, size_t count)
{
    line_group group;
    group.job = job;
    group.count = count;
    group.state.beta = job->beta;
    group.state.logarithm = job->logarithm;
    static const float lowest[] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY,
                                   -INFINITY, -INFINITY, -INFINITY, -INFINITY};
    for (size_t line = 0; line < ULNA_SOFTMAX_ROOM; line += ULNA_COUNT(lowest))
        memcpy(group.state.maxima + line, lowest, sizeof lowest);
    memset(group.state.sums, 0, sizeof group.state.sums);
    if (!job->widens) {
        run_passes(&group, x, y);
        return;
    }
    const line_set wide = {(char *)(group.tile + spare_lines(job) * job->length),
                           (ptrdiff_t)(job->length * sizeof(float)), sizeof(float)};
    convert_lines(&group, ULNA_F32, wide, ULNA_F16, x);
    run_passes(&group, wide, wide);
    convert_lines(&group, ULNA_F16, y, ULNA_F32, wide);
}

static void softmax_task(const void *argument, size_t first, size_t end, void *scratch)
{
    (void)scratch;
    const softmax_job *job = argument;
    const size_t run = job->lines.axes[0].extent;
    while (first < end) {
        ptrdiff_t offsets[OPERAND_COUNT];
        ulna_loop_offsets(&job->lines, first, offsets);
        line_set x = job->x, y = job->y;
        x.data += offsets[X];
        y.data += offsets[Y];
        const size_t count = ulna_min(ulna_min(run - first % run, end - first), job->group);
        if (job->passes)
            run_group(job, x, y, count);
        else if (job->short_kernel)
            ulna_softmax_run_short_lines(job, x, y, count);
        else
            ulna_softmax_line(job->type, job->length, x.data, x.step, y.data, y.step, job->beta,
                              job->logarithm);
        first += count;
    }
}

static ulna_status choose_kernel(ulna_call *call, const softmax_job *job)
{
    if (ulna_softmax_forces_short_lines(job, call))
        return ulna_choose_kernel(call, ulna_softmax_short_list, 0);
    if (job->type != ULNA_F16 || job->logarithm)
        return ulna_choose_kernel(call, ulna_softmax_list, 0);
    const bool long_rows = steps_by_one(job, job->x) && job->length >= LONG_ROW;
    const bool suits_half = job->length <= ULNA_SOFTMAX_HALF_LENGTH &&
                            job->beta <= ULNA_SOFTMAX_HALF_BETA &&
                            job->beta >= 1 / ULNA_SOFTMAX_HALF_BETA;
    return ulna_choose_kernel(call, long_rows ? ulna_softmax_f16_rows_list : ulna_softmax_f16_list,
                              ulna_half_arithmetic_if(suits_half));
}

/* A row that is not contiguous is copied to the tile. So is an f16 row that fits, to be converted
 * only once. */
static void choose_tiling(softmax_job *job, const ulna_call *call)
{
    const ulna_softmax_kernels *kernels = call->kernel->table;
    const bool half = call->kernel->needs & ULNA_HALF_ARITHMETIC;
    const bool contiguous = steps_by_one(job, job->x) && steps_by_one(job, job->y);
    job->direction = ulna_softmax_direction_of(job);
    if (job->direction == ULNA_SOFTMAX_COLUMNS) {
        job->piece = COLUMN_PIECE;
        job->group = ULNA_SOFTMAX_LINES;
    } else {
        job->widens = job->type == ULNA_F16 && !half && job->length <= TILE_FLOATS / 2;
        const size_t room =
            contiguous && !job->widens ? ULNA_L1_TILE_BYTES / job->element_size : TILE_FLOATS;
        const size_t fit = room / job->length - (job->widens ? spare_lines(job) : 0);
        job->piece = ROW_PIECE;
        job->group = ulna_min(ulna_max(fit, 1), ULNA_SOFTMAX_LINES);
    }
    if (job->widens) {
        job->element_size = sizeof(float);
        job->convert = ulna_helper_table(call, ulna_convert_list, 0);
    }
    job->passes = ULNA_BY_FLOAT_TYPE(job->widens ? ULNA_F32 : job->type,
                                     &kernels->f32[job->direction], &kernels->f16[job->direction]);
}

static ulna_status softmax(const ulna_context *context, const ulna_tensor *x, const ulna_tensor *y,
                           const ulna_softmax_options *options, bool logarithm)
{
    ulna_call call;
    ulna_softmax_options settings = ULNA_SOFTMAX_OPTIONS_INIT;
    ULNA_TRY(ulna_call_begin(&call, context));
    ULNA_TRY(ULNA_READ_OPTIONS(&call, options, &settings));
    ULNA_TRY(ulna_check_input(&call, "x", x, ULNA_FLOAT_TYPES));
    ULNA_TRY(ulna_check_output_like(&call, &y, x));
    ULNA_TRY(ulna_check_axis(&call, "axis", &settings.axis, x->rank));
    ULNA_REQUIRE(&call, settings.beta >= 1e-30f && settings.beta <= 1e30f, "beta",
                 "must be from 1e-30 to 1e30");

    const int32_t axis = settings.axis;
    softmax_job job;
    job.type = x->type;
    job.widens = false;
    job.element_size = ulna_type_size(x->type);
    job.length = (size_t)x->shape[axis];
    job.beta = settings.beta;
    job.logarithm = logarithm;
    ulna_loop_init(&job.lines, (const ulna_tensor *const[]){y, x}, OPERAND_COUNT,
                   ~(UINT32_C(1) << axis));
    job.x = (line_set){x->data, job.lines.axes[0].strides[X], ulna_byte_stride(x, axis)};
    job.y = (line_set){y->data, job.lines.axes[0].strides[Y], ulna_byte_stride(y, axis)};
    job.passes = NULL;
    job.short_kernel = NULL;
    job.group = 1;
    ULNA_TRY(choose_kernel(&call, &job));
    if (call.kernel->table && job.length > 0)
        ulna_softmax_plan_short_lines(&job, &call);
    if (ulna_call_answer(&call) || job.length == 0)
        return ULNA_OK;

    if (call.kernel->table && !job.short_kernel)
        choose_tiling(&job, &call);
    ulna_call_spare_threads(&call, job.lines.count * job.length, ELEMENT_COST);
    ulna_run_tasks(&call, job.lines.count, ulna_round_up(ulna_grain_for(job.length), job.group),
                   softmax_task, &job);
    return ULNA_OK;
}

ulna_status ulna_softmax(const ulna_context *context, const ulna_tensor *x, const ulna_tensor *y,
                         const ulna_softmax_options *options)
{
    return softmax(context, x, y, options, false);
}

ulna_status ulna_log_softmax(const ulna_context *context, const ulna_tensor *x,
                             const ulna_tensor *y, const ulna_softmax_options *options)
{
    return softmax(context, x, y, options, true);
}
