#include "src/gemm/integer.h"

#include "src/core/loop.h"
#include "src/core/tasks.h"
#include "src/gemm/blocks.h"
#include "src/gemm/gemm.h"
#include "src/gemm/integer_x.h"

#define TASK_MULTIPLY_ADDS 262144 /* beside which taking a piece is nothing */
#define PIECES_PER_THREAD 4
#define WEIGHT_LOAD_ROWS 2 /* fewer rows take as long, to load the weights */
#define MAX_COLUMNS 256    /* in one pass through the driver */

enum { Y, X, RESIDUAL, X_SCALES, X_ZERO_POINTS, OPERANDS };

/* A block is up to mc rows. Packed, it is a ulna_i8_row for each, and then their codes. */
typedef struct {
    ulna_gemm gemm;
    const ulna_linear_options *options;
    ulna_x_packer packer;
    ulna_loop rows; /* the GEMM's rows are its innermost axis */
    size_t m;
    strided_rows x, y;
    ulna_quantization y_quantization;
    bool gives_sums;
    ulna_gemm_function in_order; /* only in a task's own copy */

    size_t row_blocks, blocks; /* along the innermost axis, and in all */
    size_t strip_rows, strips_per_block, panels;
    size_t pitch, codes_offset, packed_size;
    char *shared_blocks; /* all of x, packed; or null if each task packs what it needs */

    /* In a thread's scratch, after the driver's. */
    size_t range_offset, strip_offset, totals_offset, packed_offset;
} integer_job;

typedef struct {
    size_t rows;
    ptrdiff_t offsets[OPERANDS];
} row_block;

static row_block block_at(const integer_job *job, size_t index)
{
    const size_t row = index % job->row_blocks * job->gemm.mc;
    row_block block = {.rows = ulna_min(job->gemm.mc, job->m - row)};
    ulna_loop_offsets(&job->rows, index / job->row_blocks * job->m + row, block.offsets);
    return block;
}

/* From a row of the block. A null tensor gives null data. */
static strided_rows operand_at(const integer_job *job, const row_block *block, size_t operand,
                               const ulna_tensor *tensor, size_t row)
{
    if (!tensor)
        return (strided_rows){.data = NULL};
    const strided_rows rows =
        broadcast_matrix_of(tensor, block->offsets[operand], job->rows.axes[0].strides[operand]);
    return matrix_at(rows, row, 0);
}

static ulna_x_strip strip_at(const integer_job *job, const row_block *block, size_t row)
{
    strided_rows x = job->x;
    x.data = (char *)x.data + block->offsets[X];
    return (ulna_x_strip){ulna_min(job->strip_rows, block->rows - row), matrix_at(x, row, 0),
                          operand_at(job, block, X_SCALES, job->options->x_scales, row),
                          operand_at(job, block, X_ZERO_POINTS, job->options->x_zero_points, row)};
}

static ulna_finite_range *range_in(const integer_job *job, void *scratch)
{
    return (ulna_finite_range *)((char *)scratch + job->range_offset);
}

/* Units are strips. They are packed from `packed`, which is the first one's block; or, if that is
 * null, they widen the thread's range. */
static void visit_strips(const integer_job *job, size_t first, size_t end, char *packed,
                         char *scratch)
{
    for (size_t index = first / job->strips_per_block; first < end; index++) {
        const row_block block = block_at(job, index);
        const size_t start = index * job->strips_per_block;
        const size_t stop = ulna_min(end, start + job->strips_per_block);
        const size_t end_row = ulna_min((stop - start) * job->strip_rows, block.rows);
        for (size_t row = (first - start) * job->strip_rows; row < end_row;
             row += job->strip_rows) {
            const ulna_x_strip strip = strip_at(job, &block, row);
            if (packed)
                ulna_pack_strip(&job->packer, &strip, packed + job->codes_offset + row * job->pitch,
                                (ulna_i8_row *)packed + row, scratch + job->strip_offset);
            else
                ulna_widen_range(
                    range_in(job, scratch),
                    ulna_strip_range(&job->packer, &strip, scratch + job->strip_offset));
        }
        packed = packed ? packed + job->packed_size : NULL;
        first = stop;
    }
}

static void range_task(const void *job, size_t first, size_t end, void *scratch)
{
    visit_strips(job, first, end, NULL, scratch);
}

static void pack_task(const void *argument, size_t first, size_t end, void *scratch)
{
    const integer_job *job = argument;
    visit_strips(job, first, end,
                 job->shared_blocks + first / job->strips_per_block * job->packed_size, scratch);
}

/* Parts cannot count on a barrier, so each reads all of x. */
static ulna_finite_range range_of_x(const ulna_call *call, const integer_job *job)
{
    const size_t strips = job->blocks * job->strips_per_block;
    const size_t threads = (size_t)call->context.thread_count;
    ulna_finite_range range = {{0, 0}, false};
    for (size_t i = 0; i < threads; i++)
        *range_in(job, (char *)call->scratch + i * call->scratch_size) = range;
    if (threads > 1)
        ulna_run_light_tasks(call, strips, job->strip_rows * job->packer.k, range_task, job);
    else
        range_task(job, 0, strips, call->scratch);
    for (size_t i = 0; i < threads; i++)
        ulna_widen_range(&range, *range_in(job, (char *)call->scratch + i * call->scratch_size));
    return range;
}

static ulna_i8_operands operands_of(const integer_job *job, const char *packed, size_t count)
{
    const ulna_i8_row *rows = (const ulna_i8_row *)packed;
    const bool may_differ = job->options->x_zero_points && job->packer.k > 0;
    ulna_i8_operands operands = {.rows = rows,
                                 .codes = packed + job->codes_offset,
                                 .pitch = job->pitch,
                                 .may_have_lowest = !job->packer.scales_rows,
                                 .gives_sums = job->gives_sums};
    for (size_t row = 1; may_differ && row < count; row++)
        operands.zero_points_differ |= rows[row].zero_point != rows->zero_point;
    return operands;
}

/* The call's own scales or zero points for these columns, in whole panels of `type`. */
static ulna_i8_columns given_columns(const integer_job *job, const ulna_tensor *given, size_t first,
                                     size_t columns, ulna_type type, void *buffer)
{
    if (!given)
        return (ulna_i8_columns){NULL, 0};
    const ptrdiff_t stride = given->rank > 0 ? ulna_byte_stride(given, 0) : 0;
    const size_t size = ulna_size_of(type), count = stride ? columns : ULNA_I8_WIDTH;
    const strided_rows from = {ulna_step(given->data, first, stride), given->type, 0, stride};
    if (matrix_is_plain(&from, type) && count % ULNA_I8_WIDTH == 0)
        return (ulna_i8_columns){from.data, size};
    if (given->type == type)
        ulna_copy_strided(buffer, (ptrdiff_t)size, from.data, stride, count, size);
    else
        ulna_convert_rows(job->gemm.convert, dense_rows(buffer, type, 0), from, 1, count);
    memset((char *)buffer + count * size, 0, (ulna_round_up(count, ULNA_I8_WIDTH) - count) * size);
    return (ulna_i8_columns){buffer, stride ? size : 0};
}

static void requantize(const integer_job *job, strided_rows totals, strided_rows y, size_t rows,
                       size_t columns)
{
    const ulna_quantization *to = &job->y_quantization;
    const ulna_map_kernel quantize =
        ulna_functions_for_scale(job->packer.functions, to->scale)->quantize;
    if (is_contiguous(y, columns)) {
        ulna_map_rows(quantize, to, rows, columns, totals.data, totals.row_stride, y.data,
                      y.row_stride);
        return;
    }
    for (size_t row = 0; row < rows; row++) {
        uint8_t codes[MAX_COLUMNS];
        ulna_map_rows(quantize, to, 1, columns, matrix_at(totals, row, 0).data, 0, codes, 0);
        ulna_copy_strided(matrix_at(y, row, 0).data, y.element_stride, codes, 1, columns, 1);
    }
}

static size_t columns_per_pass(const integer_job *job)
{
    return ulna_min(job->gemm.main.nc, MAX_COLUMNS);
}

static void multiply_block(const integer_job *job, size_t index, const char *packed, size_t first,
                           size_t end, char *scratch)
{
    const ulna_linear_options *options = job->options;
    const row_block block = block_at(job, index);
    const strided_rows residual = operand_at(job, &block, RESIDUAL, options->residual, 0);
    const size_t step = columns_per_pass(job);
    const bool requantizes = ulna_is_code_type(job->y.type);
    ulna_i8_operands operands = operands_of(job, packed, block.rows);
    strided_rows y = job->y;
    y.data = (char *)y.data + block.offsets[Y];
    for (size_t column = first; column < end; column += step) {
        const size_t columns = ulna_min(step, end - column);
        float scales[MAX_COLUMNS];
        uint8_t zero_points[MAX_COLUMNS];
        operands.first_column = column;
        operands.weight_scales =
            given_columns(job, options->weight_scales, column, columns, ULNA_F32, scales);
        operands.weight_zero_points =
            given_columns(job, options->weight_zero_points, column, columns,
                          job->gemm.weights->layout.code_type, zero_points);
        const strided_rows addend = residual.data ? matrix_at(residual, 0, column) : residual;
        const strided_rows totals = requantizes
                                        ? dense_rows(scratch + job->totals_offset, ULNA_F32, step)
                                        : matrix_at(y, 0, column);
        ulna_gemm_run_block(&job->gemm, dense_rows(&operands, ULNA_F32, 0),
                            addend.data ? &addend : NULL, totals, block.rows, column,
                            column + columns, scratch, job->in_order);
        if (requantizes)
            requantize(job, totals, matrix_at(y, 0, column), block.rows, columns);
    }
}

/* A unit is one panel of one block. */
static void multiply_task(const void *argument, size_t first, size_t end, void *scratch)
{
    const integer_job *job = argument;
    for (size_t index = first / job->panels; first < end; index++) {
        const size_t start = index * job->panels, stop = ulna_min(end, start + job->panels);
        char *packed = job->shared_blocks ? job->shared_blocks + index * job->packed_size
                                          : (char *)scratch + job->packed_offset;
        if (!job->shared_blocks && job->packer.k > 0)
            visit_strips(job, index * job->strips_per_block, (index + 1) * job->strips_per_block,
                         packed, scratch);
        multiply_block(job, index, packed, (first - start) * ULNA_I8_WIDTH,
                       ulna_min((stop - start) * ULNA_I8_WIDTH, job->gemm.weights->outputs),
                       scratch);
        first = stop;
    }
}

static void multiply_task_in_order(const void *argument, size_t first, size_t end, void *scratch,
                                   ulna_in_order_core core)
{
    integer_job job = *(const integer_job *)argument;
    job.in_order = job.gemm.main.kernel.run_in_order[core];
    multiply_task(&job, first, end, scratch);
}

static void run_job(const ulna_call *call, integer_job *job)
{
    const size_t k = job->packer.k, count = job->blocks * job->panels;
    if (k > 0 && !job->packer.scales_rows && !ulna_is_code_type(job->x.type))
        ulna_quantize_range(&job->packer, range_of_x(call, job));

    /* A piece that packs x for itself is a whole block, or all of a part's share. */
    const size_t parts = (size_t)call->context.part_count;
    size_t grain = parts > 1 ? ulna_divide_up(count, parts) : job->panels;
    if (job->shared_blocks) {
        const size_t strips = job->blocks * job->strips_per_block;
        ulna_run_tasks(call, strips, ulna_grain_for(job->strip_rows * k), pack_task, job);
        const size_t wide = count / (size_t)call->context.thread_count / PIECES_PER_THREAD;
        const size_t unit_work = ulna_saturating_mul(job->gemm.mc * ULNA_I8_WIDTH, k);
        grain = ulna_max(ulna_divide_up(TASK_MULTIPLY_ADDS, unit_work),
                         ulna_min(wide, columns_per_pass(job) / ULNA_I8_WIDTH));
    }
    const size_t work = ulna_saturating_mul(count, job->gemm.mc * ULNA_I8_WIDTH);
    ulna_run_tuned_tasks(
        call, count, grain, multiply_task,
        ulna_gemm_has_in_order(&job->gemm) ? multiply_task_in_order : NULL, job,
        ulna_saturating_mul(work, k / 4)); /* an SDOT does the work of four FMLAs */
}

/* Blocks are nearly equal, and stay in L2 once they are packed. */
static size_t block_rows(const integer_job *job, size_t mr)
{
    const size_t tiles = ulna_max(ULNA_GEMM_X_BLOCK_SIZE / ulna_max(job->pitch * mr, 1), 1);
    const size_t most = ulna_min(tiles * mr, ULNA_GEMM_MAX_ROWS);
    return ulna_min(ulna_gemm_even_block(job->m, most, mr), most);
}

/* The driver reads x, which is the kernel's operands, in place. It only copies an i32 y or bias, so
 * to it they are f32. */
static void plan_driver(integer_job *job, const ulna_call *call, const ulna_gemm_weights *weights,
                        const ulna_tensor *bias)
{
    ulna_gemm *gemm = &job->gemm;
    gemm->weights = weights;
    gemm->x = dense_rows(NULL, ULNA_F32, 0);
    gemm->y = ulna_is_code_type(job->y.type) ? dense_rows(NULL, ULNA_F32, 0) : job->y;
    gemm->m = block_rows(job, weights->kernel.mr);
    gemm->caller_pads_x = true;
    gemm->allows_workspace = false;
    gemm->bias = bias;
    gemm->activation = job->options->activation;
    gemm->longest_f16_sum = 0;
    ulna_gemm_plan(gemm, call);
}

static ulna_status reserve(ulna_call *call, integer_job *job)
{
    const size_t mc = job->gemm.mc, k = job->packer.k;
    job->row_blocks = ulna_divide_up(job->m, mc);
    job->blocks = job->rows.count ? job->rows.count / job->m * job->row_blocks : 0;
    job->strip_rows = ulna_min(ulna_strip_rows(k), mc);
    job->strips_per_block = ulna_divide_up(mc, job->strip_rows);
    job->panels = ulna_divide_up(job->gemm.weights->outputs, ULNA_I8_WIDTH);
    job->codes_offset = ulna_after_buffer(0, mc * sizeof(ulna_i8_row));
    job->packed_size = ulna_after_buffer(job->codes_offset, ulna_round_up(mc, 2) * job->pitch);

    const size_t totals = ulna_is_code_type(job->y.type) ? mc * columns_per_pass(job) : 0;
    job->range_offset = job->gemm.scratch_size;
    job->strip_offset = ulna_after_buffer(job->range_offset, sizeof(ulna_finite_range));
    job->totals_offset =
        ulna_after_buffer(job->strip_offset, ulna_strip_scratch_size(&job->x, job->strip_rows, k));
    job->packed_offset = ulna_after_buffer(job->totals_offset, totals * sizeof(float));

    /* Packing costs as much as dozens of columns, so threads that share blocks pack them once. */
    const size_t threads = (size_t)call->context.thread_count;
    const bool shares = threads > 1 && k > 0 && job->blocks / PIECES_PER_THREAD < threads;
    ULNA_TRY(
        ulna_call_reserve(call, shares ? ulna_saturating_mul(job->blocks, job->packed_size) : 0,
                          ulna_after_buffer(job->packed_offset, shares ? 0 : job->packed_size)));
    job->shared_blocks = shares ? call->shared : NULL;
    return ULNA_OK;
}

ulna_status ulna_gemm_run_integers(ulna_call *call, const ulna_gemm_weights *weights,
                                   const ulna_tensor *x, const ulna_tensor *y,
                                   const ulna_linear_options *options)
{
    const ulna_i8_functions *functions =
        ((const ulna_gemm_i8_table *)call->kernel->table)->functions;
    const ulna_tensor *const operands[OPERANDS] = {y, x, options->residual, options->x_scales,
                                                   options->x_zero_points};
    integer_job job;
    ulna_loop_init(&job.rows, operands, OPERANDS, ~(UINT32_C(1) << (x->rank - 1)));
    job.options = options;
    job.in_order = NULL;
    job.m = job.rows.axes[0].extent;
    job.x = matrix_of(x, job.rows.axes[0].strides[X]);
    job.y = matrix_of(y, job.rows.axes[0].strides[Y]);
    job.y_quantization = ulna_quantization_of(y);
    job.gives_sums = y->type == ULNA_I32;
    job.pitch = ulna_round_up(weights->inputs, ULNA_I8_KR) * functions->code_size;

    const ulna_tensor *bias = options->bias;
    ulna_tensor bias_bits;
    if (job.gives_sums)
        job.y.type = ULNA_F32;
    if (job.gives_sums && bias) {
        bias_bits = *bias;
        bias_bits.type = ULNA_F32;
        bias = &bias_bits;
    }
    plan_driver(&job, call, weights, bias);
    job.packer = (ulna_x_packer){.functions = functions,
                                 .convert = job.gemm.convert,
                                 .k = weights->inputs,
                                 .scales_rows = weights->layout.x_format == ULNA_X_INT8_ROWS &&
                                                !ulna_is_code_type(x->type),
                                 .quantization = ulna_quantization_of(x)};
    ulna_call_spare_threads(call, ulna_max(job.rows.count, WEIGHT_LOAD_ROWS),
                            ulna_saturating_mul(weights->inputs, weights->outputs));
    ULNA_TRY(reserve(call, &job));
    if (!ulna_call_answer(call) && job.blocks > 0 && job.panels > 0)
        run_job(call, &job);
    return ULNA_OK;
}
