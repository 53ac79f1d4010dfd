#include "src/gemm/tensors.h"

#include "src/core/loop.h"
#include "src/core/tasks.h"
#include "src/gemm/gemm.h"

#define TASK_MULTIPLY_ADDS 65536 /* beside which taking a piece is nothing */
#define PIECES_PER_THREAD 4
#define LEAST_WIDE_UNITS 4
#define WEIGHT_LOAD_ROWS 3 /* fewer rows take as long, to load the weights */

enum { Y, X, RESIDUAL, OPERANDS };

/* A unit of work is nr columns of one block of rows. */
typedef struct {
    const ulna_gemm *gemm;
    const ulna_tensor *residual;
    ulna_loop rows; /* the GEMM's rows are its innermost axis */
    size_t row_blocks;
    size_t units_per_block;
} gemm_job;

static void run_units(const gemm_job *job, size_t first, size_t end, void *scratch,
                      ulna_gemm_function in_order)
{
    const ulna_gemm *gemm = job->gemm;
    const size_t nr = gemm->main.kernel.nr;
    while (first < end) {
        const size_t block = first / job->units_per_block, unit = first % job->units_per_block;
        const size_t units = ulna_min(job->units_per_block - unit, end - first);
        const size_t row = block % job->row_blocks * gemm->mc, column = unit * nr;
        ptrdiff_t offsets[OPERANDS];
        ulna_loop_offsets(&job->rows, block / job->row_blocks * gemm->m + row, offsets);
        strided_rows x = gemm->x, y = gemm->y;
        if (gemm->weights->inputs > 0)
            x.data = (char *)x.data + offsets[X];
        y.data = (char *)y.data + offsets[Y];
        strided_rows residual;
        if (job->residual)
            residual = matrix_at(broadcast_matrix_of(job->residual, offsets[RESIDUAL],
                                                     job->rows.axes[0].strides[RESIDUAL]),
                                 0, column);
        ulna_gemm_run_block(gemm, x, job->residual ? &residual : NULL, matrix_at(y, 0, column),
                            ulna_min(gemm->mc, gemm->m - row), column,
                            ulna_min(column + units * nr, gemm->weights->outputs), scratch,
                            in_order);
        first += units;
    }
}

static void gemm_task(const void *job, size_t first, size_t end, void *scratch)
{
    run_units(job, first, end, scratch, NULL);
}

static void gemm_task_in_order(const void *argument, size_t first, size_t end, void *scratch,
                               ulna_in_order_core core)
{
    const gemm_job *job = argument;
    run_units(job, first, end, scratch, job->gemm->main.kernel.run_in_order[core]);
}

static void run_job(const ulna_call *call, gemm_job *job)
{
    const ulna_gemm *gemm = job->gemm;
    const size_t nr = gemm->main.kernel.nr;
    job->row_blocks = ulna_divide_up(gemm->m, gemm->mc);
    job->units_per_block = ulna_divide_up(gemm->weights->outputs, nr);
    const size_t count = job->rows.count / gemm->m * job->row_blocks * job->units_per_block;

    for (size_t i = 0; gemm->keeps_packed_x && i < (size_t)call->context.thread_count; i++)
        ulna_gemm_forget_packed_x(gemm, (char *)call->scratch + i * call->scratch_size);

    /* A piece may copy or pack x anew, so pieces are as wide as keeps every thread busy. */
    const size_t workers = (size_t)call->context.thread_count * (size_t)call->context.part_count;
    const size_t unit_work = ulna_saturating_mul(gemm->mc * nr, ulna_max(gemm->weights->inputs, 1));
    const size_t wide = ulna_min(count / workers / PIECES_PER_THREAD,
                                 ulna_max(gemm->main.nc / nr, LEAST_WIDE_UNITS));
    ulna_run_tuned_tasks(call, count, ulna_max(ulna_divide_up(TASK_MULTIPLY_ADDS, unit_work), wide),
                         gemm_task, ulna_gemm_has_in_order(gemm) ? gemm_task_in_order : NULL, job,
                         ulna_saturating_mul(count, unit_work));
}

ulna_status ulna_gemm_run(ulna_call *call, ulna_gemm *gemm, const ulna_tensor *x,
                          const ulna_tensor *residual, const ulna_tensor *y)
{
    gemm_job job;
    job.gemm = gemm;
    job.residual = residual;
    ulna_loop_init(&job.rows, (const ulna_tensor *const[]){y, x, residual}, OPERANDS,
                   ~(UINT32_C(1) << (x->rank - 1)));
    gemm->x = matrix_of(x, job.rows.axes[0].strides[X]);
    gemm->y = matrix_of(y, job.rows.axes[0].strides[Y]);
    gemm->m = job.rows.axes[0].extent;
    ulna_gemm_plan(gemm, call);
    ulna_call_spare_threads(call, ulna_max(job.rows.count, WEIGHT_LOAD_ROWS),
                            ulna_saturating_mul(gemm->weights->inputs, gemm->weights->outputs));
    ULNA_TRY(ulna_call_reserve(call, 0, gemm->scratch_size));
    if (!ulna_call_answer(call) && job.rows.count > 0)
        run_job(call, &job);
    return ULNA_OK;
}
