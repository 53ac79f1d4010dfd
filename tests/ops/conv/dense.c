/* What is particular to the dense method: its tiles, regions and blocks, and the overflow flag. */
#include <fenv.h>
#include <float.h>
#include <string.h>

#include "kernels/api/gemm_taps.h"
#include "tests/ops/conv/checks.h"

static bool is_dense(const ulna_kernel *kernel) { return strstr(kernel->name, "conv_dense"); }
static bool sums_in_f16(const ulna_kernel *kernel) { return kernel->needs & ULNA_HALF_ARITHMETIC; }

/* Sums of these are exact in any order, even in fp16. */
static double small_integer(const test_case *t, size_t index, double unit)
{
    (void)t, (void)index;
    return floor(5 * unit) - 2;
}

/* On the one kernel, or with null on each that has sums of the test case's kind. */
static void check_exact(test_case t, const ulna_kernel *only, test_case_setup setup)
{
    const conv_settings *s = t.settings;
    for (size_t i = CONV_X; i <= CONV_RESIDUAL; i++)
        t.operands[i].generate = t.operands[i].generate ? t.operands[i].generate : small_integer;
    t.operands[CONV_Y].bound = (tolerance){0};
    test_case_values inputs = test_case_generate(&t);
    test_case_values oracle = results_of(&t, &inputs, ULNA_VARIANT_SCALAR);
    FOR_EACH_CONV_KERNEL (kernel, &t) {
        setup.kernel = kernel->name;
        if (only ? kernel == only
                 : is_dense(kernel) && sums_in_f16(kernel) == s->options.sum_in_f16)
            check_conv_run(&t, &inputs, setup, &oracle);
    }
    test_case_values_free(&oracle);
    test_case_values_free(&inputs);
}

/* Each height and width, with whole segments alone and with single inputs after them. Lines of 10
 * and more have the tiles for short sums. */
static void check_tiles(const ulna_kernel *entry, sum_kind kind)
{
    const ulna_gemm_taps_kernel kernel = ((const ulna_gemm_taps_table *)entry->table)->describe();
    static const int64_t widths[] = {1, 2, 3, 4, 5, 6, 11, 17};
    for (size_t n = kernel.lanes, turn = 0; n <= kernel.nr + kernel.lanes; n += kernel.lanes)
        for (size_t i = 0; i < 2 * COUNT(widths); i++, turn++) {
            conv_settings s = conv_square((int64_t)(n - (turn % 5 == 4)), 1, 1, 1);
            s.has_residual = turn % 3 != 0;
            s.options.activation = turn % 7 < 4 ? ulna_clamp(-6, 9) : ulna_identity();
            check_exact(nhwc_layer(&s, kind, 1, i % 2 ? 9 : 8, 1, widths[i / 2]), entry,
                        (test_case_setup){.in_place = turn % 3 == 1});
        }
}

static void every_tile_is_exact(ULNA_UNUSED void **state)
{
    for (const ulna_kernel *const *kernel = conv_kernels(); *kernel; kernel++)
        if (is_dense(*kernel))
            check_tiles(*kernel, sums_in_f16(*kernel) ? F16_SUMS : F32_SUMS);
}

/* k is cut by inputs, by columns and by rows. Each region starts and ends in other blocks, and the
 * first row and column of y are all padding. */
static void the_bias_and_the_clamp_come_once(ULNA_UNUSED void **state)
{
    static const int64_t inputs[] = {390, 150, 50};
    FOR_EACH_SUM_KIND (kind)
        for (size_t i = 0; i < COUNT(inputs); i++) {
            conv_settings s = conv_square(3, 3, 1, 1);
            s.options.window.pads_begin[0] = s.options.window.pads_begin[1] = 3;
            s.options.activation = ulna_clamp(-20, 30);
            s.has_residual = true;
            s.options.adds_residual_last = i == 1;
            check_exact(nhwc_layer(&s, kind, 1, inputs[i], 3, 3), NULL,
                        (test_case_setup){.in_place = true});
        }
}

/* Several blocks of rows, columns, groups and outputs, alone and cut smaller for parts. */
static void blocks_join_up(ULNA_UNUSED void **state)
{
    FOR_EACH_SUM_KIND (kind) {
        conv_settings image = conv_square(64, 2, 1, 1), wide = conv_square(200, 1, 1, 1),
                      grouped = conv_square(11 * 4, 3, 2, 11);
        const test_case cases[] = {nhwc_layer(&image, kind, 1, 1, 7, 31),
                                   nhwc_layer(&wide, kind, 2, 2, 3, 1),
                                   nhwc_layer(&grouped, kind, 1, 11 * 2, 4, 3)};
        for (size_t i = 0; i < COUNT(cases); i++)
            check_exact(cases[i], NULL,
                        (test_case_setup){.threads = kind == F32_SUMS ? 3 : 1, .as_parts = true});
    }
}

static double integer_or_nan(const test_case *t, size_t index, double unit)
{
    return index == 7 ? NAN : small_integer(t, index, unit);
}

static void a_fused_clamp_keeps_nan(ULNA_UNUSED void **state)
{
    FOR_EACH_SUM_KIND (kind) {
        conv_settings s = conv_square(67, 1, 1, 1);
        s.options.activation = ulna_clamp(0, 6);
        test_case t = nhwc_layer(&s, kind, 1, 8, 1, 11);
        t.operands[CONV_X].generate = integer_or_nan;
        check_exact(t, NULL, (test_case_setup){.threads = 1});
    }
}

static bool has_same_bits(const test_case *t, const test_case_values *inputs, test_case_setup setup,
                          const test_case_values *expected)
{
    test_case_values got = checked_results(t, inputs, setup, NULL);
    const bool same = same_bits(t, &got, expected);
    test_case_values_free(&got);
    return same;
}

/* Neither the layout nor, with fp32 sums, the kernel changes the order of a sum. */
static void a_first_layer_has_the_same_bits_from_nchw(ULNA_UNUSED void **state)
{
    FOR_EACH_SUM_KIND (kind) {
        conv_settings s = conv_square(16, 3, 2, 1);
        test_case t = nhwc_layer(&s, kind, 1, 3, 5, 26), nchw = t;
        nchw.operands[CONV_X].channels_last = false;
        test_case_values inputs = test_case_generate(&t), first = {{NULL}};
        FOR_EACH_CONV_KERNEL (kernel, &t) {
            if (!is_dense(kernel) || sums_in_f16(kernel) != s.options.sum_in_f16)
                continue;
            const test_case_setup setup = {.kernel = kernel->name};
            if (!first.operands[CONV_Y])
                first = checked_results(&t, &inputs, setup, NULL);
            assert_true(has_same_bits(&nchw, &inputs, setup, &first));
        }
        test_case_values_free(&first);
        test_case_values_free(&inputs);
    }
}

/* A redo shows, since fp32 sums round otherwise. */
static void only_a_sum_that_overflows_causes_a_redo(ULNA_UNUSED void **state)
{
    conv_settings s = conv_square(8, 1, 1, 1);
    const test_case t = nhwc_layer(&s, F16_SUMS, 1, 64, 2, 3);
    test_case_values inputs = test_case_generate(&t);
    FOR_EACH_CONV_KERNEL (kernel, &t) {
        if (!is_dense(kernel) || !sums_in_f16(kernel))
            continue;
        const test_case_setup setup = {.kernel = kernel->name};
        feclearexcept(FE_OVERFLOW);
        test_case_values plain = checked_results(&t, &inputs, setup, NULL);
        assert_false(
            has_same_bits(&t, &inputs, (test_case_setup){.kernel = kernel[1].name}, &plain));

        feraiseexcept(FE_OVERFLOW);
        assert_true(has_same_bits(&t, &inputs, setup, &plain));
        assert_true(fetestexcept(FE_OVERFLOW));

        s.options.activation = ulna_clamp(-FLT_MAX, FLT_MAX);
        assert_true(has_same_bits(&t, &inputs, setup, &plain));
        test_case_values_free(&plain);
    }
    test_case_values_free(&inputs);
}

/* The sum is 40,000 twice, less 40,000 twice, and a clamp would hide its infinity. */
static void a_clamp_hides_no_overflow(ULNA_UNUSED void **state)
{
    static const double pixels[] = {40000}, taps[] = {1, 1, -1, -1}, addends[] = {1};
    conv_settings s = conv_square(8, 1, 1, 1);
    s.options.activation = ulna_clamp(0, 6);
    s.has_residual = true;
    test_case t = nhwc_layer(&s, F16_SUMS, 1, 4, 1, 6);
    t.operands[CONV_BIAS].role = OPERAND_ABSENT;
    const double *const values[] = {
        [CONV_X] = pixels, [CONV_FILTERS] = taps, [CONV_RESIDUAL] = addends};
    for (size_t i = 0; i < COUNT(values); i++) {
        t.operands[i].values = values[i];
        t.operands[i].value_count = values[i] == taps ? COUNT(taps) : 1;
    }
    test_case_values inputs = test_case_generate(&t);
    test_case_values oracle = results_of(&t, &inputs, ULNA_VARIANT_SCALAR);
    FOR_EACH_CONV_KERNEL (kernel, &t)
        check_conv_run(&t, &inputs, (test_case_setup){.kernel = kernel->name, .in_place = true},
                       &oracle);
    test_case_values_free(&oracle);
    test_case_values_free(&inputs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_tile_is_exact),
                                       cmocka_unit_test(the_bias_and_the_clamp_come_once),
                                       cmocka_unit_test(blocks_join_up),
                                       cmocka_unit_test(a_fused_clamp_keeps_nan),
                                       cmocka_unit_test(a_first_layer_has_the_same_bits_from_nchw),
                                       cmocka_unit_test(only_a_sum_that_overflows_causes_a_redo),
                                       cmocka_unit_test(a_clamp_hides_no_overflow)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
