#ifndef ULNA_TESTS_KIT_CASES_LINEAR_H
#define ULNA_TESTS_KIT_CASES_LINEAR_H

#include "tests/kit/test_case.h"

enum { LINEAR_X, LINEAR_WEIGHTS, LINEAR_BIAS, LINEAR_Y, LINEAR_RESIDUAL };

/* The bound with sum_in_f16, for terms of random sign. See docs/reference/linear.md. */
#define F16_SUM_TOLERANCE ((tolerance){0, 0, 1e-2})

/* x, the weights and the bias are in [-1, 1). `options` must outlive the test case, and may be
 * null. */
test_case linear_test_case(ulna_tensor x, ulna_type weight_type, int64_t outputs,
                           const ulna_linear_options *options);

/* Adds a residual in [-1, 1) of y's shape, which y may then be. */
test_case with_residual(test_case linear);

/* Gives described weights their memory, which ends at a guard page and belongs to the run. */
void test_case_allocate_packed(test_case_run *run, ulna_packed_weights *packed);

/* The `prepare` of any test case whose operand LINEAR_WEIGHTS is a matrix, and what it packed. */
ulna_status test_case_pack_weights(const ulna_context *context, test_case_run *run);
ulna_packed_weights test_case_packed_weights(const test_case_run *run);

#endif
