/* What a product of integers must give, bit for bit. It shares no code with the library. */
#ifndef ULNA_TESTS_KERNELS_INTEGER_REFERENCE_H
#define ULNA_TESTS_KERNELS_INTEGER_REFERENCE_H

#include "tests/kit/cases/integer_linear.h"

/* Any activation is taken to be ReLU. */
test_case_values reference_result(const test_case *t, const test_case_values *inputs);

#endif
