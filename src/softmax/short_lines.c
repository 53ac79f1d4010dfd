#include "src/softmax/short_lines.h"

#include <string.h>

#include "src/core/rows.h"
#include "src/core/select.h"

/* The longest lines on which the short kernels beat the passes: in four lanes, in more, and in
 * fp16. Rows with gaps, and f16 columns, pay for a copy. */
static const size_t longest_rows[] = {25, 12, 12}, longest_columns[] = {16, 8, 4},
                    longest_strided[] = {8, 8, 4};

/* Modelled Neoverse N1 cycles for a vector, either way, and for the rest of a row in the passes. */
#define SHORT_COST 14
#define PASSES_COST 9
#define ROW_COST 28

static bool is_dense(const softmax_job *job, line_set set)
{
    return (job->length == 1 || steps_by_one(job, set)) &&
           set.line_stride == (ptrdiff_t)(job->length * job->element_size);
}

static bool is_faster(const softmax_job *job, const ulna_kernel *passes, size_t batch)
{
    const bool wide = batch > 16 || (passes->needs & ULNA_FEATURE_SVE && ulna_sve_bits() > 128);
    const size_t *longest = longest_strided;
    if (is_dense(job, job->x) && is_dense(job, job->y))
        longest = longest_rows;
    else if (ulna_softmax_direction_of(job) == ULNA_SOFTMAX_COLUMNS && job->type == ULNA_F32)
        longest = longest_columns;
    const size_t lines = ulna_min(job->lines.axes[0].extent, ULNA_SOFTMAX_SHORT_LINES);
    return job->length <= longest[passes->needs & ULNA_HALF_ARITHMETIC ? 2 : wide] &&
           ulna_round_up(lines, batch) * job->length * SHORT_COST / 4 <
               lines * (ulna_divide_up(job->length, 4) * PASSES_COST + ROW_COST);
}

bool ulna_softmax_forces_short_lines(const softmax_job *job, const ulna_call *call)
{
    const ulna_softmax_short_kernels *kernels = ulna_softmax_short_list->table;
    return call->context.kernel && kernels &&
           strcmp(call->context.kernel, ulna_softmax_short_list->name) == 0 &&
           job->length <= ULNA_SOFTMAX_SHORT_ELEMENTS / kernels->batch;
}

void ulna_softmax_plan_short_lines(softmax_job *job, ulna_call *call)
{
    const ulna_kernel *entry = ulna_softmax_short_list;
    const ulna_softmax_short_kernels *kernels = entry->table;
    const size_t batch = kernels->batch;
    if (call->context.kernel ? call->kernel != entry : !is_faster(job, call->kernel, batch))
        return;
    const size_t fit =
        ulna_min(ULNA_SOFTMAX_SHORT_ELEMENTS / job->length, ULNA_SOFTMAX_SHORT_LINES);
    job->direction = ulna_softmax_direction_of(job);
    job->short_kernel = kernels->run[job->direction];
    if (job->direction == ULNA_SOFTMAX_COLUMNS)
        job->convert = ulna_helper_table(call, ulna_convert_list, 0);
    job->batch = batch;
    job->group = fit / batch * batch;
    job->is_direct = job->direction == ULNA_SOFTMAX_COLUMNS
                         ? job->type == ULNA_F32
                         : is_dense(job, job->x) && is_dense(job, job->y);
    ulna_use_kernel(call, entry);
}

static void run_kernel(const softmax_job *job, line_set x, line_set y, size_t count)
{
    const ulna_softmax_short_lines lines = {
        job->length, count, x.data, y.data, x.step, y.step, job->beta, job->type, job->logarithm};
    job->short_kernel(&lines);
}

/* The tile holds columns as f32, and rows in their own type. */
static void copy_lines(const softmax_job *job, line_set to, line_set from, size_t count,
                       bool to_tile)
{
    if (job->direction == ULNA_SOFTMAX_COLUMNS)
        ulna_convert_rows(
            job->convert,
            (strided_rows){to.data, to_tile ? ULNA_F32 : job->type, to.step, to.line_stride},
            (strided_rows){from.data, to_tile ? job->type : ULNA_F32, from.step, from.line_stride},
            job->length, count);
    else if (is_dense(job, to) && is_dense(job, from))
        memcpy(to.data, from.data, count * job->length * job->element_size);
    else
        for (size_t i = 0; i < job->length; i++)
            ulna_copy_strided(ulna_step(to.data, i, to.step), to.line_stride,
                              ulna_step(from.data, i, from.step), from.line_stride, count,
                              job->element_size);
}

/* Lines of zeros fill up the last batch. */
static ULNA_NOINLINE void run_staged(const softmax_job *job, line_set x, line_set y, size_t count)
{
    float room[ULNA_SOFTMAX_SHORT_ELEMENTS];
    const size_t padded = ulna_round_up(count, job->batch), size = job->element_size;
    const line_set tile =
        job->direction == ULNA_SOFTMAX_COLUMNS
            ? (line_set){(char *)room, sizeof(float), (ptrdiff_t)(padded * sizeof(float))}
            : (line_set){(char *)room, (ptrdiff_t)(job->length * size), (ptrdiff_t)size};
    if (padded > count)
        memset(room, 0, padded * job->length * sizeof(float));
    copy_lines(job, tile, x, count, true);
    run_kernel(job, tile, tile, padded);
    copy_lines(job, y, tile, count, false);
}

void ulna_softmax_run_short_lines(const softmax_job *job, line_set x, line_set y, size_t count)
{
    const size_t direct = job->is_direct ? count / job->batch * job->batch : 0;
    if (direct > 0)
        run_kernel(job, x, y, direct);
    if (direct == count)
        return;
    x.data = ulna_step(x.data, direct, x.line_stride);
    y.data = ulna_step(y.data, direct, y.line_stride);
    run_staged(job, x, y, count - direct);
}
