/* What is particular to Winograd's methods: edge tiles, blocks, accuracy, redo and choice. */
#include <float.h>
#include <string.h>

#include "tests/ops/conv/checks.h"

/* With sum_in_f16, only the kernels that sum in fp16 are new. */
static bool is_tried(const ulna_kernel *kernel, const test_case *t)
{
    const conv_settings *s = t->settings;
    return strstr(kernel->name, "winograd") &&
           (!s->options.sum_in_f16 || kernel->needs & ULNA_HALF_ARITHMETIC);
}

/* Against the oracle, and with `parts` above 1, for the same bits from as many. */
static void check(const test_case *t, int32_t parts)
{
    const conv_settings *s = t->settings;
    test_case_values inputs = test_case_generate(t), oracle = {{NULL}};
    FOR_EACH_CONV_KERNEL (kernel, t) {
        if (!is_tried(kernel, t))
            continue;
        if (!oracle.operands[CONV_Y])
            oracle = results_of(t, &inputs, ULNA_VARIANT_SCALAR);
        test_case_setup setup = {.kernel = kernel->name, .in_place = s->has_residual};
        test_case_values alone = checked_results(t, &inputs, setup, &oracle);
        if (parts > 1) {
            setup.threads = parts;
            setup.as_parts = true;
            test_case_values shared = checked_results(t, &inputs, setup, NULL);
            assert_true(same_bits(t, &alone, &shared));
            test_case_values_free(&shared);
        }
        test_case_values_free(&alone);
    }
    test_case_values_free(&oracle);
    test_case_values_free(&inputs);
}

static void tiles_hang_over_every_edge(ULNA_UNUSED void **state)
{
    for (int32_t i = 0; i < 24; i++) {
        conv_settings s = conv_square(8, 3, 1, 1);
        s.options.window.pads_begin[i % 2] = i % 5 + 1;
        s.options.activation = i % 2 ? ulna_relu() : ulna_identity();
        const test_case t =
            nhwc_layer(&s, (sum_kind)(i % 3), 1 + (i == 7), 8, 1 + i % 8, 1 + i * 5 % 11);
        check(&t, 1);
    }
}

/* Several blocks of tiles, of outputs and of inputs, and more tiles in a row than are copied. */
static void blocks_join_up(ULNA_UNUSED void **state)
{
    FOR_EACH_SUM_KIND (kind) {
        conv_settings tall = conv_square(4, 3, 1, 1), wide = conv_square(70, 3, 1, 1),
                      grouped = conv_square(6, 3, 1, 2);
        const test_case cases[] = {nhwc_layer(&tall, kind, 2, 2, 14, 42),
                                   nhwc_layer(&wide, kind, 1, 9, 2, 5),
                                   nhwc_layer(&grouped, kind, 1, 2 * 267, 3, 2)};
        for (size_t i = 0; i < COUNT(cases); i++)
            check(&cases[i], 3);
    }
}

static double after_relu(const test_case *t, size_t index, double unit)
{
    (void)t, (void)index;
    return fmax(2 * unit - 1, 0);
}

static void deep_sums_keep_the_bound(ULNA_UNUSED void **state)
{
    FOR_EACH_SUM_KIND (kind)
        for (int inputs = 0; inputs < 4; inputs++) {
            conv_settings s = conv_square(8, 3, 1, 1);
            for (int axis = 0; axis < 2; axis++)
                s.options.window.pads_begin[axis] = s.options.window.pads_end[axis] = 0;
            test_case t = nhwc_layer(&s, kind, 1, inputs % 2 ? 2048 : 512, 6, 6);
            if (inputs == 1)
                t.operands[CONV_X].generate = after_relu;
            if (inputs == 2)
                t.operands[CONV_X].low = 99, t.operands[CONV_X].high = 101;
            if (inputs == 3)
                t.operands[CONV_X].low = t.operands[CONV_FILTERS].low = 0;
            check(&t, 1);
        }
}

static double special(size_t index)
{
    return index % 3 == 0 ? INFINITY : index % 3 == 1 ? -INFINITY : NAN;
}

static double pixel_or_special(const test_case *t, size_t index, double unit)
{
    (void)t;
    return index % 131 == 17 ? special(index) : 2 * unit - 1;
}

/* Taps that the points' rounding hides. An infinity times one of them is NaN only if it is 0. */
static double tap_or_tiny(const test_case *t, size_t index, double unit)
{
    const double tiny = t->operands[CONV_X].shape.type == ULNA_F32 ? 1e-20 : 0x1p-23;
    return index % 7 == 0 ? 0 : index % 7 == 1 ? tiny : index % 7 == 2 ? -tiny : unit - 0.5;
}

static double tap_or_special(const test_case *t, size_t index, double unit)
{
    (void)t;
    return index % 200 == 13 ? special(index) : unit - 0.5;
}

static void what_is_not_finite_stays_in_its_windows(ULNA_UNUSED void **state)
{
    FOR_EACH_SUM_KIND (kind)
        for (int i = 0; i < 4; i++) {
            conv_settings s = conv_square(i == 0 ? 40 : 20, 3, 1, 1);
            s.has_residual = i == 1;
            s.options.activation = i == 2 ? ulna_relu() : ulna_identity();
            test_case t = nhwc_layer(&s, kind, 1, i == 1 ? 5 : 8, 6, 9);
            t.operands[CONV_X].generate = i < 3 ? pixel_or_special : NULL;
            t.operands[CONV_FILTERS].generate = i < 3 ? tap_or_tiny : tap_or_special;
            check(&t, i == 0 ? 2 : 1);
        }
}

/* Sums of two such pixels or taps overflow, though no output does. */
static void an_overflow_inside_a_transform_does_not_show(ULNA_UNUSED void **state)
{
    FOR_EACH_SUM_KIND (kind)
        for (int large = CONV_X; large <= CONV_FILTERS; large++) {
            conv_settings s = conv_square(9, 3, 1, 1);
            s.options.activation = ulna_relu();
            test_case t = nhwc_layer(&s, kind, 1, large == CONV_X ? 270 : 8, 3, 5);
            operand *huge = &t.operands[large], *small = &t.operands[CONV_X + CONV_FILTERS - large];
            huge->high = kind == F32_SUMS ? FLT_MAX : 65504;
            huge->low = huge->high * 0.6;
            small->high = 4e-3;
            small->low = -small->high;
            check(&t, 1);
        }
}

/* The plan's kernel for square layers. An extent of 0 means no typical x. */
static const char *chosen(int64_t channels, int64_t extent, int64_t batch)
{
    const conv_settings s = conv_square(channels, 3, 1, 1);
    const ulna_tensor filters = SHAPE(ULNA_F32, channels, channels, 3, 3);
    const int64_t side = extent ? extent : 9;
    const ulna_tensor x = ulna_dense_nhwc(ULNA_F32, NULL, batch, side, side, channels);
    ulna_packed_filters packed;
    ulna_plan plan;
    ulna_context context = ULNA_CONTEXT_INIT;
    assert_int_equal(
        ulna_describe_packed_filters(&context, &filters, extent ? &x : NULL, &packed, &s.options),
        ULNA_OK);
    context.plan = &plan;
    assert_int_equal(ulna_conv(&context, &x, &packed, &x, &s.options), ULNA_OK);
    return ulna_plan_kernel(&plan);
}

static void the_choice_weighs_cycles_and_bytes(ULNA_UNUSED void **state)
{
    if (!(ulna_cpu_features() & (ULNA_FEATURE_NEON | ULNA_FEATURE_AVX2)))
        skip();
    assert_non_null(strstr(chosen(64, 56, 1), "winograd4"));
    assert_non_null(strstr(chosen(256, 14, 1), "winograd4"));
    assert_non_null(strstr(chosen(512, 28, 1), "winograd4"));
    assert_non_null(strstr(chosen(512, 7, 1), "winograd2"));
    assert_non_null(strstr(chosen(512, 7, 64), "winograd2"));
    assert_non_null(strstr(chosen(512, 0, 1), "winograd2"));
    assert_null(strstr(chosen(512, 2, 1), "winograd"));
    assert_null(strstr(chosen(2, 56, 1), "winograd"));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest quick[] = {
        cmocka_unit_test(tiles_hang_over_every_edge), cmocka_unit_test(blocks_join_up),
        cmocka_unit_test(what_is_not_finite_stays_in_its_windows),
        cmocka_unit_test(an_overflow_inside_a_transform_does_not_show),
        cmocka_unit_test(the_choice_weighs_cycles_and_bytes)};
    const struct CMUnitTest deep[] = {cmocka_unit_test(deep_sums_keep_the_bound)};
    if (argc > 1 && strcmp(argv[1], "deep") == 0)
        return cmocka_run_group_tests(deep, NULL, NULL);
    return cmocka_run_group_tests(quick, NULL, NULL);
}
