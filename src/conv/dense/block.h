/* The loops around the micro-kernel for one block of a dense convolution, and its epilogue. */
#ifndef ULNA_CONV_DENSE_BLOCK_H
#define ULNA_CONV_DENSE_BLOCK_H

#include "src/conv/dense/plan.h"

typedef struct {
    size_t first, count;
} ulna_dense_range;

/* A rectangle of one image, by the same outputs of some groups, within the plan's limits. */
typedef struct {
    size_t batch;
    ulna_dense_range rows, columns, groups, outputs;
} ulna_dense_block;

/* `kernel` is the plan's, or sums in fp32. Returns false if sums overflowed in fp16: the block is
 * then to be redone, and its residual is intact. */
bool ulna_dense_run_block(const ulna_conv_problem *problem, const ulna_dense_plan *plan,
                          const ulna_gemm_taps_kernel *kernel, const ulna_dense_block *block,
                          char *scratch);

#endif
