/* A row's result depends on neither the threads nor the other rows. */
#include <string.h>

#include "tests/kernels/quantized/cases.h"
#include "tests/kernels/quantized/checks.h"

/* `part` is the first rows of the product whose results are `all`. `expected` may be null. */
static void check_part(const test_case *part, const test_case_values *inputs, const char *kernel,
                       const test_case_values *all, const test_case_values *expected)
{
    test_case_values got =
        checked_results(part, inputs, (test_case_setup){.kernel = kernel}, expected);
    if (memcmp(got.operands[LINEAR_Y], all->operands[LINEAR_Y],
               operand_bytes(&part->operands[LINEAR_Y])) != 0)
        fail_msg("%s gives other bits than the whole product has: %s", kernel, part->name);
    test_case_values_free(&got);
}

static void check_first_rows(const quantized_settings *s)
{
    static const int64_t fewer_rows[] = {1, 2, 3, 4, 7, 10};
    const test_case t = product_of(s, 19);
    test_case_values inputs = test_case_generate(&t),
                     expected = reference_product(&t, &inputs, X_AS_INT8);
    FOR_EACH_KERNEL (kernel, &t) {
        const test_case_setup setup = {.kernel = kernel};
        test_case_values all = checked_results(&t, &inputs, setup, &expected);
        for (size_t i = 0; i < COUNT(fewer_rows); i++) {
            const test_case part = product_of(s, fewer_rows[i]);
            check_part(&part, &inputs, kernel, &all, &expected);
        }
        test_case_values_free(&all);
    }
    test_case_values_free(&expected);
    test_case_values_free(&inputs);
}

/* These kernels have a tile for each count of rows, with each storage in blocks of up to 64. */
static void try_fewer_rows(const char *format, ulna_x_format x_format)
{
    if (x_format != ULNA_X_INT8_BLOCKS)
        return;
    quantized_settings s = usual_quantized_settings(format, x_format, 64, 17);
    for (size_t way = 0; choose_storage(&s, way) && s.block_size <= 64; way++) {
        end_within_a_block(&s, way);
        check_first_rows(&s);
    }
    if (!s.block_size)
        return;
    s.block_size = 1024; /* longer than what is expanded at a time */
    s.inputs = 1600;
    s.outputs = 2;
    s.zero_point_type = ULNA_U8;
    check_first_rows(&s);
}
FOR_EACH_LIST_TEST(int8_rows_give_the_same_bits_in_any_company, "", try_fewer_rows)

/* Just large enough for threads. Padding makes each batch a block of rows of its own. */
static void share_list(const char *format, ulna_x_format x_format)
{
    const quantized_settings s = usual_quantized_settings(format, x_format, 256, 149);
    const test_case t = quantized_linear_test_case(&s, SHAPE(ULNA_F32, 2, 7, s.inputs));
    check_shared_work(&t, LAYOUT_PADDED, 3, 2);
}
FOR_EACH_LIST_TEST(threads_and_parts_give_the_same_bits, "", share_list)

/* The first rows of x by each vector kernel, against all of them by the first kernel. */
static void compare_row_counts(const char *format, ulna_x_format x_format)
{
    if (x_format != ULNA_X_INT8_BLOCKS)
        return;
    const quantized_settings s = usual_quantized_settings(format, x_format, 512, 13);
    const test_case whole = product_of(&s, 11);
    test_case_values inputs = test_case_generate(&whole);
    test_case_values all = checked_results(
        &whole, &inputs, (test_case_setup){.kernel = next_kernel(&whole, NULL)}, NULL);
    FOR_EACH_KERNEL (kernel, &whole) {
        for (int64_t rows = 1; rows <= 11 && !strstr(kernel, "scalar"); rows++) {
            const test_case t = product_of(&s, rows);
            check_part(&t, &inputs, kernel, &all, NULL);
        }
    }
    test_case_values_free(&all);
    test_case_values_free(&inputs);
}

void k_types_give_the_same_bits_for_any_rows(void **state)
{
    (void)state;
    for_each_list("q4_k", compare_row_counts);
    for_each_list("q5_k", compare_row_counts);
    for_each_list("q6_k", compare_row_counts);
}

static void check_spoilt_row(const test_case *t, const test_case_values *inputs, const char *kernel)
{
    static const float faults[] = {NAN, INFINITY, -INFINITY};
    const quantized_settings *s = t->settings;
    const size_t rows = (size_t)t->operands[LINEAR_X].shape.shape[0], depth = (size_t)s->inputs,
                 outputs = (size_t)s->outputs;
    test_case_values clean = checked_results(t, inputs, (test_case_setup){.kernel = kernel}, NULL);
    for (size_t i = 0; i < COUNT(faults); i++) {
        const size_t row = i * (rows - 1) / 2;
        float *spoilt = (float *)inputs->operands[LINEAR_X] + row * depth + (depth - 1 - i * 29);
        const float kept = *spoilt;
        *spoilt = faults[i];
        test_case_values got =
            checked_results(t, inputs, (test_case_setup){.kernel = kernel}, NULL);
        *spoilt = kept;
        const float *y = got.operands[LINEAR_Y], *before = clean.operands[LINEAR_Y];
        for (size_t at = 0; at < rows * outputs; at++)
            if (at / outputs == row ? isfinite(y[at]) : y[at] != before[at])
                fail_msg("%s, with %g in row %zu of %zu, gives %g in row %zu: %s", kernel,
                         faults[i], row, rows, y[at], at / outputs, t->name);
        test_case_values_free(&got);
    }
    test_case_values_free(&clean);
}

static void spoil_rows(const char *format, ulna_x_format x_format)
{
    static const int64_t rows[] = {1, 3, 17};
    for (size_t i = 0; i < COUNT(rows); i++) {
        const quantized_settings s = usual_quantized_settings(format, x_format, 70, 5);
        const test_case t = product_of(&s, rows[i]);
        test_case_values inputs = test_case_generate(&t);
        FOR_EACH_KERNEL (kernel, &t)
            check_spoilt_row(&t, &inputs, kernel);
        test_case_values_free(&inputs);
    }
}
FOR_EACH_LIST_TEST(a_row_that_is_not_finite_stays_alone, "", spoil_rows)
