/* Walks the lists of quantized kernels that take a floating x.
 *
 * ULNA_TEST_FORMATS, such as "q4_0,q8_0", limits the formats, and ULNA_TEST_KERNELS limits the
 * kernels to those that have it in their names. The oracle is among them where the scalar variant
 * is under test. */
#ifndef ULNA_TESTS_KERNELS_QUANTIZED_WALK_H
#define ULNA_TESTS_KERNELS_QUANTIZED_WALK_H

#include "tests/kit/cases/quantized_linear.h"
#include "tests/kit/harness.h"

/* Calls `check` for each x_format of each format whose name starts with `prefix`, if that list has
 * a kernel under test. */
void for_each_list(const char *prefix, void (*check)(const char *format, ulna_x_format x_format));

/* Defines a test that does only that. */
#define FOR_EACH_LIST_TEST(name, prefix, check) \
    void name(void **state)                     \
    {                                           \
        (void)state;                            \
        for_each_list(prefix, check);           \
    }

/* The next kernel under test that takes the test case's weights. Null starts and ends. */
const char *next_kernel(const test_case *t, const char *after);

#define FOR_EACH_KERNEL(name, t) \
    for (const char *name = next_kernel(t, NULL); (name); (name) = next_kernel(t, name))

/* What that kernel would pack for the test case. */
ulna_status describe_for_kernel(const test_case *t, const char *kernel,
                                ulna_packed_weights *packed);

/* Fails the test if a kernel under test has taken no test case. */
void check_that_each_kernel_ran(void **state);

#endif
