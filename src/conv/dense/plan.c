#include "src/conv/dense/plan.h"

#include "src/gemm/blocks.h"

/* So many terms of a panel stay in L1. Longer sums would also lose accuracy, above all in fp16. */
#define KC 384
#define KC_UNIT 8 /* 128 bits of x, in any type */

#define NC 64              /* small, so that threads can share even 7 x 7 pixels */
#define WIDENED_NC 128     /* which repays the copy of x */
#define BLOCK_SUMS 13312   /* so that the epilogue finds them near */
#define LEAST_MC 256       /* where the caches allow */
#define BLOCK_WORK 1048576 /* multiply-adds, beside which setting up a block is nothing */

static ulna_dense_terms choose_kc(const ulna_conv_filters *f)
{
    ulna_dense_terms kc = {1, 1, ulna_gemm_even_block(f->inputs, KC, KC_UNIT)};
    if (kc.inputs == f->inputs)
        kc.columns = ulna_gemm_even_block(f->width, KC / f->inputs, 1);
    if (kc.inputs == f->inputs && kc.columns == f->width)
        kc.rows = ulna_gemm_even_block(f->height, KC / (f->width * f->inputs), 1);
    return kc;
}

void ulna_dense_plan_blocks(ulna_dense_plan *plan, const ulna_call *call,
                            const ulna_conv_filters *f)
{
    const ulna_gemm_taps_kernel kernel = ulna_dense_kernel_of(call->kernel);
    plan->kernel = kernel;
    plan->panel_size =
        ulna_saturating_mul(ulna_filter_length(f), kernel.panel_width * ulna_size_of(f->type));
    plan->panels_per_group = ulna_divide_up(f->outputs, kernel.panel_width);
    plan->kc = choose_kc(f);

    const size_t nc = ulna_round_up(kernel.type == f->type ? NC : WIDENED_NC, kernel.nr);
    plan->nc = f->outputs <= nc + nc / 2 ? f->outputs : nc;
    const size_t padded = ulna_round_up(plan->nc, kernel.panel_width);
    plan->groups = plan->nc == f->outputs ? ulna_min(f->groups, ulna_max(nc / padded, 1)) : 1;

    const size_t kc = plan->kc.rows * plan->kc.columns * plan->kc.inputs;
    const size_t outputs = plan->groups * plan->nc;
    plan->mc = ulna_min(ulna_min(BLOCK_SUMS / outputs, ULNA_GEMM_X_BLOCK_SIZE / sizeof(float) / kc),
                        ulna_max(LEAST_MC, BLOCK_WORK / (outputs * kc)));

    const size_t widened = f->type == ULNA_F16 ? kc * sizeof(float) : 0;
    plan->sums_offset = ulna_after_buffer(0, (outputs + kernel.lanes) * sizeof(float));
    plan->x_offset = ulna_after_buffer(plan->sums_offset, plan->mc * outputs * sizeof(float));
    plan->weights_offset = ulna_after_buffer(plan->x_offset, plan->mc * widened);
    plan->scratch_size = ulna_after_buffer(plan->weights_offset, plan->groups * padded * widened);
}
