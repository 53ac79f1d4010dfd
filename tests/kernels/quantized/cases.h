/* The test cases of this folder, and how every kernel is run on one. */
#ifndef ULNA_TESTS_KERNELS_QUANTIZED_CASES_H
#define ULNA_TESTS_KERNELS_QUANTIZED_CASES_H

#include "tests/kernels/quantized/reference.h"
#include "tests/kernels/quantized/walk.h"

/* The ways to store a format's weights are numbered from 0. Returns false past the last. */
bool choose_storage(quantized_settings *s, size_t way);

/* Two blocks of MatMulNBits and part of a third, so that a byte of zero points is half used. */
void end_within_a_block(quantized_settings *s, size_t way);

/* With an f32 x. */
test_case product_of(const quantized_settings *s, int64_t rows);

x_rounding rounding_of(const test_case *t);

void check_kernels(const test_case *t, const test_case_values *inputs, test_case_setup setup,
                   const test_case_values *expected);

/* Each kernel against the reference, and then against itself on threads and in parts. */
void check_shared_work(const test_case *t, layout kind, int32_t threads, int32_t parts);

#endif
