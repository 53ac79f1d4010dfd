/* A GEMM and its blocking, as in BLIS: y = activation(x weights + bias + residual), in blocks of mc
 * rows, nc columns and kc inputs.
 *
 * mc and kc depend on the shape, the types and the options alone, and each column is summed on its
 * own. So results do not depend on how row blocks and columns are shared among threads. */
#ifndef ULNA_GEMM_PLAN_H
#define ULNA_GEMM_PLAN_H

#include "src/gemm/matrix.h"
#include "src/gemm/weights.h"

/* A call that is all f32 may have no workspace, and then packs x in this much stack. */
#define ULNA_GEMM_STACK_X_BYTES 8192

/* Up to this many f32 rows, much of a block of x stays in a 64 KiB L1 from panel to panel. */
#define ULNA_GEMM_RESIDENT_ROWS 32

/* A micro-kernel and its blocks. */
typedef struct {
    ulna_gemm_kernel kernel;
    size_t kc;
    size_t nc;                /* a multiple of nr */
    ulna_type total_type;     /* in which the blocks of k are added up */
    ulna_map_kernel activate; /* on total_type; null for the identity */
    bool widens_weights;
    bool prefetches;
    bool x_rows_conflict;      /* those of a tile, where the kernel can read x in place */
    bool packs_x_on_stack;     /* those of the block conflict, and it fits there */
    bool packs_x_in_workspace; /* they conflict, and an f32 call is allowed one */
} ulna_gemm_method;

typedef struct {
    /* Set by the caller. Of x and y, the plan reads only the types and strides. */
    const ulna_gemm_weights *weights;
    strided_rows x, y;
    size_t m;
    bool caller_pads_x;    /* wherever ulna_gemm_x_loses_l1, so the driver need not pack it */
    bool allows_workspace; /* even if it is all f32 */
    const ulna_tensor *bias;
    ulna_activation activation;
    size_t longest_f16_sum; /* the most terms to sum in fp16 before they are added in fp32 */

    /* Set by ulna_gemm_plan. */
    const ulna_convert_kernels *convert;
    ulna_gemm_method main;
    ulna_gemm_method redo; /* only with f16 sums: for the columns that overflow */
    size_t mc;
    size_t packed_x_offset, totals_offset, spare_offset; /* in a thread's scratch, after x's copy */
    size_t scratch_size;
    bool keeps_packed_x; /* from one ulna_gemm_run_block to the next; its record ends the scratch */
} ulna_gemm;

/* The call's main kernel must be the weights'. */
void ulna_gemm_plan(ulna_gemm *gemm, const ulna_call *call);

/* Whether a block of this many dense rows of x, in the kernel's type, would stay in L1 but for the
 * power of two between them. */
bool ulna_gemm_x_loses_l1(const ulna_gemm_weights *weights, size_t rows);

/* Whether in-order cores have a micro-kernel of their own for it. */
static inline bool ulna_gemm_has_in_order(const ulna_gemm *gemm)
{
    const ulna_gemm_kernel *kernel = &gemm->main.kernel;
    return gemm->mc >= ULNA_IN_ORDER_MR && kernel->run_in_order &&
           (!kernel->run_widened || gemm->main.widens_weights);
}

static inline bool ulna_gemm_sums_in_f16(const ulna_gemm_kernel *kernel)
{
    return kernel->sum_type == ULNA_F16;
}

#endif
