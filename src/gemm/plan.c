#include "src/gemm/plan.h"

#include "src/core/select.h"
#include "src/core/tuning.h"
#include "src/elementwise/activation.h"
#include "src/gemm/blocks.h"

/* kc inputs of a panel stay in L1 while a block of x passes. */
#define PANEL_BLOCK_SIZE (ULNA_L1_BYTES / 4 * 3)
#define MAX_NC 256
#define PACKED_X_NC 2048 /* a packed block of x serves this many columns, to repay its copy */
#define LEAST_MAX_KC 64
#define KC_UNIT 8 /* 128 bits of x, in any type */

_Static_assert(sizeof(float) * ULNA_GEMM_RESIDENT_ROWS * LEAST_MAX_KC <= ULNA_GEMM_STACK_X_BYTES,
               "resident rows can be packed on the stack");

/* One tile of rows reads each weight once, so only the rounding of long sums limits its kc. */
#define STREAMED_KC 1024

#define FINISHED_SUMS 8192 /* at a time, so that the epilogue finds them near */

static bool packs_whole_rows(const ulna_gemm_kernel *kernel)
{
    return kernel->pack_x && kernel->takes_whole_k;
}

static size_t choose_mc(const ulna_gemm *gemm)
{
    const ulna_gemm_kernel *kernel = &gemm->weights->kernel;
    if (gemm->m <= kernel->mr || (!kernel->max_rows && !packs_whole_rows(kernel)))
        return ulna_gemm_even_block(gemm->m, ULNA_GEMM_MAX_ROWS, 1);
    size_t tiles = (kernel->max_rows ? kernel->max_rows : ULNA_GEMM_MAX_ROWS) / kernel->mr;
    if (!kernel->max_rows) {
        const size_t tile_size = kernel->packed_x_size(kernel->mr, gemm->weights->inputs);
        tiles = ulna_min(tiles, ULNA_GEMM_X_BLOCK_SIZE / ulna_max(tile_size, 1));
    }
    return ulna_gemm_even_block(gemm->m, ulna_max(tiles, 1) * kernel->mr, kernel->mr);
}

/* Whether more of `rows` rows start in one set of L1 than it has ways. */
static bool rows_conflict(ptrdiff_t stride, size_t rows)
{
    const size_t step = stride < 0 ? 0 - (size_t)stride : (size_t)stride;
    if (step < ULNA_CACHE_LINE)
        return false; /* they share lines too */
    size_t sharing = 1;
    for (size_t row = 1; row < rows; row++)
        sharing += (row * step + ULNA_CACHE_LINE - 1) % ULNA_L1_WAY_BYTES < 2 * ULNA_CACHE_LINE - 1;
    return sharing > ULNA_L1_WAYS;
}

/* Several tiles, read in place, from an L1 that has fewer ways than a tile has rows. */
static bool packing_may_help(const ulna_gemm_kernel *kernel, size_t rows)
{
    return rows > kernel->mr && !kernel->pack_x && ULNA_L1_WAYS < kernel->mr;
}

bool ulna_gemm_x_loses_l1(const ulna_gemm_weights *weights, size_t rows)
{
    const ulna_gemm_kernel *kernel = &weights->kernel;
    const size_t stride = weights->inputs * ulna_size_of(kernel->x_type);
    return stride % ULNA_CROWDED_STRIDE == 0 && packing_may_help(kernel, rows) &&
           (rows <= ULNA_GEMM_RESIDENT_ROWS || ulna_gemm_sums_in_f16(kernel)) &&
           rows_conflict((ptrdiff_t)stride, ulna_min(rows, ULNA_GEMM_MAX_ROWS));
}

static size_t kc_on_stack(size_t rows)
{
    return ULNA_GEMM_STACK_X_BYTES / ULNA_CACHE_LINE / rows * (ULNA_CACHE_LINE / sizeof(float));
}

static size_t choose_kc(const ulna_gemm *gemm, const ulna_gemm_kernel *kernel)
{
    const ulna_gemm_format *format = &kernel->weights;
    if (kernel->takes_whole_k)
        return ulna_max(gemm->weights->inputs, 1);
    size_t most = STREAMED_KC;
    if (gemm->mc > kernel->mr) {
        const size_t fitting = PANEL_BLOCK_SIZE / (format->panel_width * sizeof(float));
        most = ulna_max(fitting / KC_UNIT * KC_UNIT, LEAST_MAX_KC);
    }
    /* The shape decides, so that no stride changes the order of a sum. */
    if (gemm->x.type == ULNA_F32 && !gemm->caller_pads_x && !gemm->allows_workspace &&
        ulna_gemm_x_loses_l1(gemm->weights, gemm->mc))
        most = ulna_min(most, kc_on_stack(gemm->mc));
    if (ulna_gemm_sums_in_f16(kernel))
        most = ulna_min(most, gemm->longest_f16_sum);
    return ulna_gemm_even_block(gemm->weights->inputs, most, ulna_round_up(KC_UNIT, format->kr));
}

/* Rows of x that share sets of L1 evict each other. A block of them is packed on the stack if it
 * fits, or else in a workspace if the call allows one; a tile that is read in place buffers its own
 * lines. The redo of f16 sums is too rare for the workspace and the wide nc that come with that. */
static void avoid_conflicts(const ulna_gemm *gemm, ulna_gemm_method *method)
{
    const ulna_gemm_kernel *kernel = &method->kernel;
    method->x_rows_conflict = matrix_is_plain(&gemm->x, kernel->x_type) &&
                              rows_conflict(gemm->x.row_stride, ulna_min(gemm->mc, kernel->mr));
    method->packs_x_on_stack =
        !gemm->caller_pads_x && packing_may_help(kernel, gemm->mc) && kernel->x_type == ULNA_F32 &&
        kernel->sum_type == ULNA_F32 && matrix_is_plain(&gemm->x, ULNA_F32) &&
        method->kc <= kc_on_stack(gemm->mc) && rows_conflict(gemm->x.row_stride, gemm->mc);
    method->packs_x_in_workspace = gemm->allows_workspace && !method->packs_x_on_stack &&
                                   gemm->weights->kernel.x_type == ULNA_F32 &&
                                   ulna_gemm_x_loses_l1(gemm->weights, gemm->mc);
}

/* For the method's kernel. */
static void choose_blocks(const ulna_gemm *gemm, const ulna_call *call, ulna_gemm_method *method)
{
    const ulna_gemm_kernel *kernel = &method->kernel;
    method->kc = choose_kc(gemm, kernel);
    const bool has_one_k_block = method->kc >= gemm->weights->inputs;
    const size_t columns = has_one_k_block ? ulna_min(MAX_NC, FINISHED_SUMS / gemm->mc) : MAX_NC;
    method->nc = ulna_max(columns / kernel->nr, 1) * kernel->nr;
    method->total_type = has_one_k_block ? kernel->sum_type : ULNA_F32;
    method->activate = gemm->activation.kind == ULNA_ACTIVATION_IDENTITY
                           ? NULL
                           : ulna_activation_kernel(call, &gemm->activation, method->total_type);
    method->widens_weights = kernel->run_widened && gemm->mc > kernel->mr;
    method->prefetches = kernel->prefetch_rows > 0 && gemm->mc >= kernel->prefetch_rows &&
                         gemm->weights->size > ULNA_GEMM_TAG_SIZE + ULNA_PREFETCHED_BYTES;
    avoid_conflicts(gemm, method);
    if (method->packs_x_in_workspace && !has_one_k_block)
        method->nc = PACKED_X_NC / kernel->nr * kernel->nr;
}

/* The next usable kernel after the main one that has its format and sums in fp32. */
static ulna_gemm_kernel redo_kernel(const ulna_call *call, const ulna_gemm_format *format)
{
    for (const ulna_kernel *entry = call->kernel;;) {
        entry = ulna_select_kernel(entry + 1, call->usable | ULNA_ANY_SVE_LENGTH);
        const ulna_gemm_kernel kernel = ulna_gemm_kernel_of(entry);
        if (ulna_gemm_same_format(&kernel.weights, format))
            return kernel;
    }
}

static size_t buffer_size(size_t rows, size_t columns, ulna_type type)
{
    return ulna_saturating_mul(ulna_saturating_mul(rows, columns), ulna_size_of(type));
}

typedef struct {
    size_t x, packed_x, totals, spare;
} buffer_sizes;

/* A call that is all f32 and contiguous is promised that it needs none, unless it allows them. */
static void grow_buffers(const ulna_gemm *gemm, const ulna_gemm_method *method, buffer_sizes *sizes)
{
    const ulna_gemm_kernel *kernel = &method->kernel;
    const size_t mc = gemm->mc, kc = method->kc;
    if (kernel->x_type != ULNA_F32 || !matrix_is_plain(&gemm->x, ULNA_F32) ||
        method->packs_x_in_workspace)
        sizes->x = ulna_max(sizes->x, buffer_size(mc, kc, kernel->x_type));
    if (kernel->pack_x)
        sizes->packed_x = ulna_max(sizes->packed_x, kernel->packed_x_size(mc, kc));
    if (kernel->sum_type != ULNA_F32 || !matrix_is_plain(&gemm->y, ULNA_F32))
        sizes->totals = ulna_max(sizes->totals, buffer_size(mc, method->nc, method->total_type));
    sizes->spare = ulna_max(sizes->spare, kernel->scratch_size);
    if (method->widens_weights)
        sizes->spare = ulna_max(sizes->spare, buffer_size(kc, kernel->nr, ULNA_F32));
    if (method->total_type != kernel->sum_type)
        sizes->spare = ulna_max(sizes->spare, buffer_size(mc, kernel->nr, kernel->sum_type));
}

void ulna_gemm_plan(ulna_gemm *gemm, const ulna_call *call)
{
    buffer_sizes sizes = {0, 0, 0, 0};
    gemm->convert = ulna_helper_table(call, ulna_convert_list, 0);
    gemm->mc = choose_mc(gemm);
    gemm->main.kernel = gemm->weights->kernel;
    choose_blocks(gemm, call, &gemm->main);
    grow_buffers(gemm, &gemm->main, &sizes);
    if (ulna_gemm_sums_in_f16(&gemm->main.kernel)) {
        gemm->redo.kernel = redo_kernel(call, &gemm->main.kernel.weights);
        choose_blocks(gemm, call, &gemm->redo);
        grow_buffers(gemm, &gemm->redo, &sizes);
    }
    gemm->packed_x_offset = ulna_after_buffer(0, sizes.x);
    gemm->totals_offset = ulna_after_buffer(gemm->packed_x_offset, sizes.packed_x);
    gemm->spare_offset = ulna_after_buffer(gemm->totals_offset, sizes.totals);
    gemm->scratch_size = ulna_after_buffer(gemm->spare_offset, sizes.spare);
    gemm->keeps_packed_x = packs_whole_rows(&gemm->main.kernel) && gemm->weights->inputs > 0;
    if (gemm->keeps_packed_x)
        gemm->scratch_size = ulna_after_buffer(gemm->scratch_size, ULNA_CACHE_LINE);
}
