/* Runs test cases in every variant under test, and compares them with the oracle.
 *
 * ULNA_TEST_VARIANTS, such as "scalar,neon", limits the variants; without it all available ones are
 * tested. Every buffer touches a guard page, and all padding holds NaN that must survive. */
#ifndef ULNA_TESTS_KIT_HARNESS_H
#define ULNA_TESTS_KIT_HARNESS_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tests/kit/test_case.h"
#include "tests/kit/variants.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Two arguments: an array of these values, and their count. */
#define COUNTED(...) (const double[]){__VA_ARGS__}, COUNT(((const double[]){__VA_ARGS__}))

#define FOR_EACH_FLOAT_TYPE(type) for (ulna_type type = ULNA_F32; (type) <= ULNA_F16; (type)++)

/* What check_test_case tries beside the dense run. */
enum {
    TRY_PAGE_START = 1 << 0,
    TRY_PADDED = 1 << 1,
    TRY_IN_PLACE = 1 << 2,      /* if the test case allows it */
    TRY_CHANNELS_LAST = 1 << 3, /* dense, padded, in place, and into dense outputs */
    TRY_SCATTERED = 1 << 4,
    TRY_PARTS = 1 << 5,   /* the same bits from 3 parts, run in turn */
    TRY_THREADS = 1 << 6, /* and from 2, 3 and 8 threads; fails if the op starts none */
    TRY_DEFAULT_VARIANT = 1 << 7,
    TRY_EDGES = TRY_PAGE_START | TRY_PADDED | TRY_IN_PLACE,
    TRY_LAYOUTS = TRY_EDGES | TRY_CHANNELS_LAST | TRY_SCATTERED,
    TRY_ALL_BUT_THREADS = TRY_LAYOUTS | TRY_PARTS | TRY_DEFAULT_VARIANT
};

/* Fails the test unless each run equals the oracle's within the test case's bounds, leaves its
 * inputs and all padding alone, and needs no more workspace than its plan says. */
void check_test_case(const test_case *test_case, unsigned tries);

/* The outputs of one dense run, which must succeed. The caller frees them. */
test_case_values results_of(const test_case *t, const test_case_values *inputs,
                            ulna_variant variant);

/* The same in any setup, and checked against `expected` unless that is null. */
test_case_values checked_results(const test_case *test_case, const test_case_values *inputs,
                                 test_case_setup setup, const test_case_values *expected);

bool same_bits(const test_case *test_case, const test_case_values *a, const test_case_values *b);

/* Fails the test unless the oracle and each variant give these values, repeated as needed, in one
 * output. For values that were worked out independently. */
void check_known_values(const test_case *test_case, size_t output, const double *values,
                        size_t value_count);

/* Fails the test unless each variant refuses the call with this status and a message that holds
 * `text`, and leaves every operand untouched. */
void check_refused(const test_case *test_case, ulna_status status, const char *text);

/* Fails the test unless a call gave this status and a message that holds `text`. */
void assert_failure(ulna_status got, const ulna_error *error, ulna_status status, const char *text);

#endif
