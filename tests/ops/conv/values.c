/* Known values and special ones, on each kernel of each method. */
#include <string.h>

#include "tests/kit/guarded.h"
#include "tests/ops/conv/checks.h"

#ifdef __aarch64__
#include "tests/system/conditions/float_mode.h"
#endif

static void set_values(test_case *t, size_t k, const double *values, size_t count)
{
    t->operands[k].values = values;
    t->operands[k].value_count = count;
}

static void check_gives(const test_case *t, const double *values, size_t count)
{
    test_case answers = {.call = NULL};
    answers.operands[CONV_Y] = test_case_listed_input(t->operands[CONV_Y].shape, values, count);
    test_case_values inputs = test_case_generate(t), expected = test_case_generate(&answers);
    FOR_EACH_CONV_KERNEL (kernel, t)
        check_conv_run(t, &inputs, (test_case_setup){.kernel = kernel->name}, &expected);
    test_case_values_free(&expected);
    test_case_values_free(&inputs);
}

void pads_are_in_onnxs_order(ULNA_UNUSED void **state)
{
    FOR_EACH_SUM_KIND (sums) {
        conv_settings s = with_sums(conv_square(1, 3, 1, 1), sums);
        s.options.window.pads_begin[0] = s.options.window.pads_end[0] = 0;
        test_case t = conv_test_case(&s, SHAPE(type_of(sums), 1, 1, 3, 3));
        t.operands[CONV_BIAS].role = OPERAND_ABSENT;
        set_values(&t, CONV_X, COUNTED(1, 2, 3, 4, 5, 6, 7, 8, 9));
        set_values(&t, CONV_FILTERS, COUNTED(1));
        assert_int_equal(t.operands[CONV_Y].shape.shape[2], 1);
        check_gives(&t, COUNTED(27, 45, 33));
    }
}

void same_padding_puts_an_odd_one_where_it_says(ULNA_UNUSED void **state)
{
    FOR_EACH_SUM_KIND (sums) {
        conv_settings s = with_sums(conv_square(1, 1, 1, 1), sums);
        s.kernel[0] = 2;
        s.options.window.padding = ULNA_PADDING_SAME_UPPER;
        test_case t = conv_test_case(&s, SHAPE(type_of(sums), 1, 1, 4));
        t.operands[CONV_BIAS].role = OPERAND_ABSENT;
        set_values(&t, CONV_X, COUNTED(1, 2, 3, 4));
        set_values(&t, CONV_FILTERS, COUNTED(1, 10));
        check_gives(&t, COUNTED(21, 32, 43, 4));
        s.options.window.padding = ULNA_PADDING_SAME_LOWER;
        check_gives(&t, COUNTED(10, 21, 32, 43));
    }
}

/* 1 to 8 as two channels of 4. Each is a group with two outputs, and the taps are 2 apart. */
void groups_dilation_bias_and_residual_have_onnxs_meaning(ULNA_UNUSED void **state)
{
    FOR_EACH_SUM_KIND (sums) {
        conv_settings s = with_sums(conv_square(4, 1, 1, 2), sums);
        s.kernel[0] = s.options.window.dilations[0] = 2;
        s.options.activation = ulna_relu();
        s.has_residual = true;
        test_case t = conv_test_case(&s, SHAPE(type_of(sums), 1, 2, 4));
        set_values(&t, CONV_X, COUNTED(1, 2, 3, 4, 5, 6, 7, 8));
        set_values(&t, CONV_FILTERS, COUNTED(1, 10, -1, 0, 0, 2, 1, -2));
        set_values(&t, CONV_BIAS, COUNTED(1, 2, 3, 4));
        set_values(&t, CONV_RESIDUAL, COUNTED(-2, 7));
        check_gives(&t, COUNTED(30, 50, 0, 7, 15, 26, 0, 1));
        s.options.adds_residual_last = 1;
        check_gives(&t, COUNTED(30, 50, -1, 7, 15, 26, -2, 7));
    }
}

static void check_ones(const ulna_kernel *kernel, const conv_settings *s, ulna_type type,
                       int64_t channels, void *workspace, size_t workspace_size)
{
    test_case t = conv_nhwc_test_case(s, SHAPE(type, 1, channels, 3, 3));
    if (!kernel_takes(kernel, &t))
        return;
    t.operands[CONV_BIAS].role = OPERAND_ABSENT;
    set_values(&t, CONV_X, COUNTED(1));
    set_values(&t, CONV_FILTERS, COUNTED(1));
    test_case_values inputs = test_case_generate(&t);
    test_case_run run;
    assert_int_equal(test_case_open(&run, &t, &inputs, (test_case_setup){.kernel = kernel->name}),
                     ULNA_OK);
    ulna_context context = run.context;
    context.workspace = workspace;
    context.workspace_size = workspace_size;
    assert_int_equal(t.call(&context, &run), ULNA_OK);
    test_case_values got = test_case_results(&run);
    const double terms = (double)t.operands[CONV_FILTERS].shape.shape[1];
    for (size_t i = 0; i < (size_t)s->outputs * 9; i++) {
        static const double taps[] = {4, 6, 4, 6, 9, 6, 4, 6, 4};
        const double value = element_get(type, got.operands[CONV_Y], i);
        if (!within(t.operands[CONV_Y].bound, type, value, taps[i % 9] * terms, 9 * terms))
            fail_msg("%s, %d channels: element %zu is %g", kernel->name, (int)channels, i, value);
    }
    test_case_values_free(&got);
    test_case_close(&run);
    test_case_values_free(&inputs);
}

/* Padding must not be read from a part of the workspace that an earlier call has used. */
void one_workspace_serves_layers_of_any_width(ULNA_UNUSED void **state)
{
    static const int32_t widths[] = {8, 600, 8};
    const size_t size = (size_t)16 << 20;
    void *workspace = guarded_allocate(size, GUARD_AFTER);
    FOR_EACH_SUM_KIND (sums)
        for (const ulna_kernel *const *kernel = conv_kernels(); *kernel; kernel++)
            for (size_t i = 0; i < 2 * COUNT(widths); i++) {
                const int32_t channels = widths[i % COUNT(widths)];
                const bool is_dense = i < COUNT(widths);
                const conv_settings s = with_sums(
                    conv_square(is_dense ? 8 : channels, 3, 1, is_dense ? 1 : channels), sums);
                check_ones(*kernel, &s, type_of(sums), channels, workspace, size);
            }
    guarded_free(workspace);
}

/* The oracle's NaNs and infinities must be matched exactly, and all other outputs be in bounds. */
static void check_with_odd_pixels(const test_case *t)
{
    const ulna_tensor *x = &t->operands[CONV_X].shape;
    const size_t width = (size_t)x->shape[3], plane = (size_t)x->shape[2] * width;
    test_case_values inputs = test_case_generate(t);
    element_set(x->type, inputs.operands[CONV_X], 2 * width + 2, NAN);
    element_set(x->type, inputs.operands[CONV_X], plane + width - 1, INFINITY);
    element_set(x->type, inputs.operands[CONV_X], (size_t)x->shape[1] * plane - width, -INFINITY);
    test_case_values oracle = results_of(t, &inputs, ULNA_VARIANT_SCALAR);
    const size_t count = (size_t)ulna_element_count(&t->operands[CONV_Y].shape);
    size_t nans = 0;
    for (size_t i = 0; i < count; i++)
        nans += isnan(element_get(x->type, oracle.operands[CONV_Y], i)) != 0;
    assert_true(nans > 0 && nans < count / 2);
    FOR_EACH_CONV_KERNEL (kernel, t)
        if (kernel->needs)
            check_conv_run(t, &inputs, (test_case_setup){.kernel = kernel->name}, &oracle);
    test_case_values_free(&oracle);
    test_case_values_free(&inputs);
}

void a_nan_or_an_infinity_stays_in_its_windows(ULNA_UNUSED void **state)
{
    FOR_EACH_SUM_KIND (sums)
        for (size_t i = 0; i < usual_layer_count; i++) {
            conv_settings s = usual_settings(i, 9, sums);
            s.options.activation = (i + sums) % 2 ? ulna_relu() : ulna_identity();
            const test_case t = usual_test_case(i, &s, sums, 9, 7, 10);
            check_with_odd_pixels(&t);
        }
}

static double large_and_alternating(const test_case *t, size_t index, double unit)
{
    const int64_t *shape = t->operands[CONV_FILTERS].shape.shape;
    const size_t terms = (size_t)(shape[1] * shape[2] * shape[3]);
    return (index % terms < terms / 2 ? 190 : -190) * (1 + unit / 8);
}

/* Two terms pass 65504, but the second half of each sum cancels most of the first. */
void sums_that_overflow_fp16_are_redone(ULNA_UNUSED void **state)
{
    for (size_t i = 0; i < usual_layer_count; i++) {
        conv_settings s = usual_settings(i, 8, F16_SUMS);
        s.options.activation = i % 2 ? ulna_identity() : ulna_clamp(-60000, 60000);
        s.options.window.pads_begin[0] = s.options.window.pads_end[0] = 0;
        s.options.window.pads_begin[1] = s.options.window.pads_end[1] = 0;
        test_case t = usual_test_case(i, &s, F16_SUMS, 8, 8, 9);
        t.operands[CONV_X].low = t.operands[CONV_X].high = 190;
        t.operands[CONV_FILTERS].generate = large_and_alternating;
        t.operands[CONV_Y].bound.absolute = 600;
        check_conv_kernels(&t, LAYOUT_DENSE);
    }
}

#ifdef __aarch64__
/* The mode is set after packing. */
static void check_while_flushing(const test_case *t)
{
    test_case_values inputs = test_case_generate(t);
    test_case_values oracle = results_of(t, &inputs, ULNA_VARIANT_SCALAR);
    FOR_EACH_CONV_KERNEL (kernel, t) {
        if (!(kernel->needs & ULNA_HALF_ARITHMETIC))
            continue;
        test_case_run run;
        const test_case_setup setup = {.kernel = kernel->name};
        assert_int_equal(test_case_open(&run, t, &inputs, setup), ULNA_OK);
        const uint64_t usual = float_mode();
        set_float_mode(usual | FLUSH_TO_ZERO);
        const ulna_status status = test_case_execute(&run);
        set_float_mode(usual);
        test_case_values got = test_case_results(&run);
        if (status != ULNA_OK || !test_case_agrees(t, &got, &oracle))
            fail_msg("%s: %s loses subnormal values", t->name, kernel->name);
        test_case_values_free(&got);
        test_case_close(&run);
    }
    test_case_values_free(&oracle);
    test_case_values_free(&inputs);
}
#endif

void fp16_sums_survive_a_thread_that_flushes(ULNA_UNUSED void **state)
{
#ifdef __aarch64__
    /* x and the filters are normal, but their products are not. */
    for (size_t i = 0; i < usual_layer_count; i++) {
        const conv_settings s = usual_settings(i, 16, F16_SUMS);
        test_case t = usual_test_case(i, &s, F16_SUMS, 16, 5, 6);
        t.operands[CONV_BIAS].role = OPERAND_ABSENT;
        t.operands[CONV_X].low = t.operands[CONV_FILTERS].low = 0x1p-8;
        t.operands[CONV_X].high = t.operands[CONV_FILTERS].high = 0x1p-7;
        check_while_flushing(&t);
    }

    /* The pixels themselves are subnormal. */
    conv_settings s = conv_square(8, 3, 1, 1);
    test_case t = nhwc_layer(&s, F16_SUMS, 1, 8, 4, 4);
    t.operands[CONV_X].low = -5e-5, t.operands[CONV_X].high = 5e-5;
    t.operands[CONV_FILTERS].low = -1000, t.operands[CONV_FILTERS].high = 1000;
    check_while_flushing(&t);
#else
    skip();
#endif
}

/* Inputs as after a ReLU, whose roundings cancel least. */
void long_sums_keep_the_bounds(ULNA_UNUSED void **state)
{
    FOR_EACH_SUM_KIND (sums)
        for (ulna_accuracy accuracy = 0; accuracy <= (sums == F32_SUMS); accuracy++) {
            conv_settings s = with_sums(conv_square(8, 3, 1, 1), sums);
            s.accuracy = accuracy;
            test_case t = conv_nhwc_test_case(&s, SHAPE(type_of(sums), 1, 512, 4, 4));
            t.operands[CONV_X].low = 0;
            check_conv_kernels(&t, LAYOUT_DENSE);
        }
}

void the_precise_tier_takes_no_winograd(ULNA_UNUSED void **state)
{
    conv_settings s = conv_square(64, 3, 1, 1);
    s.accuracy = ULNA_ACCURACY_PRECISE;
    const test_case t = conv_nhwc_test_case(&s, SHAPE(ULNA_F32, 1, 64, 28, 28));
    FOR_EACH_CONV_KERNEL (kernel, &t)
        assert_null(strstr(kernel->name, "winograd"));
}
