/* The blocking of a dense convolution: a GEMM whose rows are pixels, and whose k runs over the
 * kernel's rows, its columns and a group's inputs, in that order. Each group has its own panels.
 *
 * The blocks follow from the filters alone, so the threads do not change a bit of the result. */
#ifndef ULNA_CONV_DENSE_PLAN_H
#define ULNA_CONV_DENSE_PLAN_H

#include "kernels/api/gemm_taps.h"
#include "src/conv/method/method.h"

/* A count of terms along each axis of k. */
typedef struct {
    size_t rows, columns, inputs;
} ulna_dense_terms;

typedef struct {
    ulna_gemm_taps_kernel kernel; /* the call's */
    size_t panel_size;            /* in bytes */
    size_t panels_per_group;

    /* A block of k. It has several columns only if it has all inputs, and several rows only if it
     * has all columns. */
    ulna_dense_terms kc;
    size_t mc;     /* the most pixels in a block */
    size_t nc;     /* the most outputs of each group in a block */
    size_t groups; /* the most in a block; 1 unless nc is all of a group */

    /* In a thread's scratch, after the bias. x and the weights are there only to be widened. */
    size_t sums_offset, x_offset, weights_offset, scratch_size;
} ulna_dense_plan;

void ulna_dense_plan_blocks(ulna_dense_plan *plan, const ulna_call *call,
                            const ulna_conv_filters *filters);

static inline ulna_gemm_taps_kernel ulna_dense_kernel_of(const ulna_kernel *entry)
{
    return ((const ulna_gemm_taps_table *)entry->table)->describe();
}

#endif
