/* The first pass over a block's members, which measures them. */
#ifndef ULNA_NORMALIZE_SUM_PASS_H
#define ULNA_NORMALIZE_SUM_PASS_H

#include "src/normalize/job.h"

/* Sums each set's members below `end`, as a ulna_norm_sum_kernel does. `measures` and `residuals`
 * have room for NORM_BLOCK. */
void ulna_norm_sum_pass(const ulna_norm_sets *sets, ulna_norm_measure measure, size_t end,
                        const float *centres, float *measures, float *residuals);

/* Gives sums of |t| and of t that are finite unless some t is not. */
void ulna_norm_probe_pass(const ulna_norm_sets *sets, float *magnitudes, float *sums);

#endif
