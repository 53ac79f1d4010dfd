#include "tests/kit/cases/linear.h"
#include "tests/kit/harness.h"

static const ulna_linear_options in_f16 = {sizeof in_f16, .sum_in_f16 = 1};

static const struct {
    ulna_type x, weights;
    const ulna_linear_options *options;
} modes[] = {{ULNA_F32, ULNA_F32, NULL},
             {ULNA_F16, ULNA_F16, NULL},
             {ULNA_F16, ULNA_F16, &in_f16},
             {ULNA_F32, ULNA_F16, NULL},
             {ULNA_F16, ULNA_F32, NULL}};
#define MAIN_MODES 3

static test_case mode_test_case(size_t mode, int64_t rows, int64_t inputs, int64_t outputs)
{
    return linear_test_case(SHAPE(modes[mode].x, rows, inputs), modes[mode].weights, outputs,
                            modes[mode].options);
}

static int64_t panel_width(void) { return 4 * vector_lanes(ULNA_F32); }

static void every_tile_height_and_depth_equals_the_oracle(void **state)
{
    (void)state;
    for (size_t mode = 0; mode < MAIN_MODES; mode++) {
        const int64_t strip = panel_width() * (modes[mode].options ? 2 : 1);
        for (int64_t rows = 0; rows <= 13; rows++) {
            const test_case t = mode_test_case(mode, rows, rows <= 6 ? 11 : 3, strip + 1);
            check_test_case(&t, 0);
        }
        for (int64_t inputs = 0; inputs <= 17; inputs++) {
            const test_case t = mode_test_case(mode, 1 + inputs % 6, inputs, 9);
            check_test_case(&t, TRY_PAGE_START);
        }
        for (int64_t inputs = 7; inputs <= 33; inputs++) { /* one row takes two segments a turn */
            const test_case t = mode_test_case(mode, 1, inputs, 5);
            check_test_case(&t, 0);
        }
    }
}

static void every_width_equals_the_oracle(void **state)
{
    (void)state;
    for (size_t mode = 0; mode < MAIN_MODES; mode++)
        FOR_EACH_LENGTH (outputs, ULNA_F32, 4) {
            const test_case t = mode_test_case(mode, 2, 2, outputs);
            check_test_case(&t, outputs % 4 == 1 ? TRY_PADDED : 0);
        }
}

static void any_layout_works(void **state)
{
    (void)state;
    for (size_t mode = 0; mode < COUNT(modes); mode++) {
        test_case t = linear_test_case(SHAPE(modes[mode].x, 2, 7, 9), modes[mode].weights, 19,
                                       modes[mode].options);
        t.operands[LINEAR_BIAS].shape.type = modes[mode].weights;
        check_test_case(&t, TRY_LAYOUTS | TRY_DEFAULT_VARIANT);
        t = linear_test_case(SHAPE(modes[mode].x, 300), modes[mode].weights, 3,
                             modes[mode].options);
        t.operands[LINEAR_BIAS].role = OPERAND_ABSENT;
        check_test_case(&t, TRY_SCATTERED);
    }
}

static void an_allowed_workspace_holds_rows_that_share_cache_sets(void **state)
{
    (void)state;
    static const ulna_linear_options allowed = {sizeof allowed, .allows_workspace = 1};
    const test_case t =
        with_residual(linear_test_case(SHAPE(ULNA_F32, 9, 1024), ULNA_F32, 35, &allowed));
    check_test_case(&t, 0);
}

static void blocks_of_rows_inputs_and_columns_join_up(void **state)
{
    (void)state;
    static const int64_t shapes[][3] = {{131, 2, 5}, {7, 391, 3}, {1, 1031, 5}, {2, 3, 531}};
    for (size_t mode = 0; mode < MAIN_MODES; mode++)
        for (size_t i = 0; i < COUNT(shapes); i++) {
            const test_case t = mode_test_case(mode, shapes[i][0], shapes[i][1], shapes[i][2]);
            check_test_case(&t, TRY_SCATTERED);
            const test_case summed = with_residual(t);
            check_test_case(&summed, TRY_IN_PLACE);
        }
}

static void any_thread_count_gives_the_same_bits(void **state)
{
    (void)state;
    if (panel_width() > 32)
        skip(); /* work is shared out alike at all lengths, and several pieces take too long here */
    for (size_t mode = 0; mode < MAIN_MODES; mode++) {
        /* Only the first is large enough for a pool. Parts cut up the others. */
        const test_case t = with_residual(
            mode_test_case(mode, 7, 390, mode == 0 ? 193 : panel_width() * mode + 17));
        check_test_case(&t, mode == 0 ? TRY_THREADS : TRY_PARTS);
    }
}

/* Wide pieces pack such rows and narrow ones read them in place. */
static void rows_a_power_of_two_apart_give_the_same_bits_in_parts(void **state)
{
    (void)state;
    if (panel_width() > 16)
        skip(); /* the driver's work is the same at all lengths */
    for (size_t mode = 0; mode < COUNT(modes); mode++) {
        const test_case t = with_residual(mode_test_case(mode, 9, 1024, 37));
        check_test_case(&t, TRY_PARTS);
    }
}

static double small_integer(const test_case *t, size_t index, double unit)
{
    (void)t;
    (void)unit;
    return (double)(index * index % 7) - 2;
}

/* Sums of small integers are exact in any order, even in fp16. */
static void results_are_the_known_ones(void **state)
{
    (void)state;
    enum { ROWS = 7, INPUTS = 13, OUTPUTS = 37 };
    double y[ROWS * OUTPUTS];
    for (size_t i = 0; i < COUNT(y); i++) {
        double sum = small_integer(NULL, i % OUTPUTS, 0);
        for (size_t k = 0; k < INPUTS; k++)
            sum += small_integer(NULL, i / OUTPUTS * INPUTS + k, 0) *
                   small_integer(NULL, k * OUTPUTS + i % OUTPUTS, 0);
        y[i] = fmin(fmax(sum, -3), 5);
    }
    for (size_t mode = 0; mode < COUNT(modes); mode++) {
        const ulna_linear_options options = {sizeof options, modes[mode].options != NULL,
                                             .activation = ulna_clamp(-3, 5)};
        test_case t = mode_test_case(mode, ROWS, INPUTS, OUTPUTS);
        t.settings = &options;
        for (size_t k = LINEAR_X; k <= LINEAR_BIAS; k++)
            t.operands[k].generate = small_integer;
        t.operands[LINEAR_Y].bound = (tolerance){.absolute = 1e-30};
        check_known_values(&t, LINEAR_Y, y, COUNT(y));
    }
}

static void the_residual_is_added_before_the_activation(void **state)
{
    (void)state;
    static const double x[] = {1, 2, -3, 1}, weights[] = {1, 0, -1, 2, 1, 1}, bias[] = {1, -1, 0};
    static const double values[] = {-2, 2, 3, 4, -5, -1}; /* added to 6, 1, 1 and 0, 0, 4 */
    static const struct {
        int32_t rank;
        int64_t shape[2];
        double y[6];
    } cases[] = {{2, {2, 3}, {4, 3, 4, 4, 0, 3}},
                 {2, {2, 1}, {4, 0, 0, 2, 2, 6}},
                 {1, {3}, {4, 3, 4, 0, 2, 7}},
                 {0, {0}, {4, 0, 0, 0, 0, 2}}};
    for (size_t mode = 0; mode < COUNT(modes); mode++)
        for (size_t i = 0; i < COUNT(cases); i++) {
            const ulna_linear_options options = {sizeof options, modes[mode].options != NULL,
                                                 .activation = ulna_relu()};
            test_case t = mode_test_case(mode, 2, 2, 3);
            operand *o = t.operands;
            t.settings = &options;
            o[LINEAR_X] = test_case_listed_input(o[LINEAR_X].shape, x, COUNT(x));
            o[LINEAR_WEIGHTS] =
                test_case_listed_input(o[LINEAR_WEIGHTS].shape, weights, COUNT(weights));
            o[LINEAR_BIAS] = test_case_listed_input(o[LINEAR_BIAS].shape, bias, COUNT(bias));
            o[LINEAR_RESIDUAL] = test_case_listed_input(
                ulna_dense(modes[mode].x, NULL, cases[i].rank, cases[i].shape), values,
                COUNT(values));
            check_known_values(&t, LINEAR_Y, cases[i].y, COUNT(cases[i].y));
        }
}

static void a_residual_may_have_any_layout_or_be_y(void **state)
{
    (void)state;
    for (size_t mode = 0; mode < COUNT(modes); mode++) {
        const test_case t =
            with_residual(linear_test_case(SHAPE(modes[mode].x, 2, 3, 5), modes[mode].weights,
                                           panel_width() + 3, modes[mode].options));
        check_test_case(&t, TRY_LAYOUTS);
        const test_case no_inputs = with_residual(mode_test_case(mode, 2, 0, 3));
        check_test_case(&no_inputs, TRY_IN_PLACE);
    }
}

static void the_activation_sees_only_finished_sums(void **state)
{
    (void)state;
    for (size_t mode = 0; mode < MAIN_MODES; mode++) {
        const ulna_linear_options options = {sizeof options, modes[mode].options != NULL,
                                             .activation = ulna_gelu()};
        const test_case t =
            linear_test_case(SHAPE(modes[mode].x, 7, 390), modes[mode].weights, 5, &options);
        check_test_case(&t, TRY_PADDED);
    }
}

/* Only the last column's products are large: +60000 in the first half, -60000 in the second. */
static double cancelling_weight(const test_case *t, size_t index, double unit)
{
    const int64_t *shape = t->operands[LINEAR_WEIGHTS].shape.shape;
    const int64_t k = (int64_t)index / shape[1];
    if ((int64_t)index % shape[1] < shape[1] - 1)
        return unit / 64;
    return k < shape[0] / 2 ? 300 : -300;
}

static void overflow_of_an_fp16_sum_costs_no_correctness(void **state)
{
    (void)state;
    static const double x[] = {200};
    const int64_t shapes[][3] = {{7, 16, 3 * panel_width() + 1}, {1, 400, 3}};
    for (size_t mode = 1; mode <= 2; mode++)
        for (size_t i = 0; i < COUNT(shapes); i++) {
            test_case t = mode_test_case(mode, shapes[i][0], shapes[i][1], shapes[i][2]);
            t.operands[LINEAR_X] = test_case_listed_input(t.operands[LINEAR_X].shape, x, 1);
            t.operands[LINEAR_WEIGHTS].generate = cancelling_weight;
            t.operands[LINEAR_BIAS].role = OPERAND_ABSENT;
            check_test_case(&t, TRY_SCATTERED);
            t = with_residual(t);
            check_test_case(&t, TRY_IN_PLACE);
        }
}

/* An fp16 sum of ones stops growing at 2048, and an fp32 sum of tenths drifts. */
static void long_sums_keep_growing(void **state)
{
    (void)state;
    static const double one[] = {1}, tenth[] = {0.1}, ones[] = {5000}, tenths[] = {500};
    for (size_t mode = 0; mode < MAIN_MODES; mode++) {
        test_case t = mode_test_case(mode, 1, 5000, 1);
        t.operands[LINEAR_X] =
            test_case_listed_input(t.operands[LINEAR_X].shape, mode ? one : tenth, 1);
        t.operands[LINEAR_WEIGHTS] =
            test_case_listed_input(t.operands[LINEAR_WEIGHTS].shape, one, 1);
        t.operands[LINEAR_BIAS].role = OPERAND_ABSENT;
        check_known_values(&t, LINEAR_Y, mode ? ones : tenths, 1);
    }
}

static void nan_and_infinity_stay_in_their_rows(void **state)
{
    (void)state;
    static const double x[] = {1, 2, NAN, 1, INFINITY, 1}, weights[] = {1, -1, 0, 2, 3, 4};
    static const double y[] = {5, 5, 8, NAN, NAN, NAN, INFINITY, -INFINITY, NAN};
    for (size_t mode = 0; mode < COUNT(modes); mode++) {
        test_case t = mode_test_case(mode, 9, 2, 3);
        t.operands[LINEAR_X] = test_case_listed_input(t.operands[LINEAR_X].shape, x, COUNT(x));
        t.operands[LINEAR_WEIGHTS] =
            test_case_listed_input(t.operands[LINEAR_WEIGHTS].shape, weights, COUNT(weights));
        t.operands[LINEAR_BIAS].role = OPERAND_ABSENT;
        check_known_values(&t, LINEAR_Y, y, COUNT(y));
    }
}

static void a_call_can_be_planned_without_any_data(void **state)
{
    (void)state;
    FOR_EACH_VARIANT (variant)
        FOR_EACH_FLOAT_TYPE (type) {
            ulna_plan plan;
            ulna_context context = ULNA_CONTEXT_INIT;
            context.variant = variant;
            context.plan = &plan;
            const ulna_tensor x = SHAPE(type, 4, 4096, 14336), weights = SHAPE(type, 14336, 4096);
            ulna_packed_weights packed;
            assert_int_equal(ulna_describe_packed_weights(&context, &weights, &packed), ULNA_OK);
            assert_int_equal(packed.size, 64 + ulna_type_size(type) * 14336 *
                                                   (panel_width() == 48 ? 4128 : 4096));
            assert_int_equal(ulna_linear(&context, &x, &packed, NULL, &in_f16), ULNA_OK);
            assert_int_equal(plan.output.shape[2], 4096);
            if (type == ULNA_F32)
                assert_int_equal(plan.workspace_size, 0);
            else if (variant != ULNA_VARIANT_SCALAR)
                assert_in_range(plan.workspace_size, 1, 512 * 1024);
        }
}

static void check_workspace(ulna_variant variant, size_t mode, int64_t rows, int64_t inputs)
{
    ulna_plan plan;
    ulna_context context = ULNA_CONTEXT_INIT;
    context.variant = variant;
    context.plan = &plan;
    const ulna_linear_options options = {sizeof options, modes[mode].options != NULL,
                                         .allows_workspace = 1};
    const ulna_tensor x = SHAPE(modes[mode].x, rows, inputs);
    const ulna_tensor weights = SHAPE(modes[mode].weights, inputs, 4096);
    const ulna_tensor y = ulna_swap_axes(SHAPE(modes[mode].x, 4096, rows), 0, 1);
    ulna_packed_weights packed;
    assert_int_equal(ulna_describe_packed_weights(&context, &weights, &packed), ULNA_OK);
    assert_int_equal(ulna_linear(&context, &x, &packed, &y, &options), ULNA_OK);
    assert_in_range(plan.workspace_size, 1, 512 * 1024 - 1);
}

static void an_allowed_workspace_stays_under_the_limit(void **state)
{
    (void)state;
    static const int64_t inputs[] = {384, 768, 1024, 4096};
    FOR_EACH_VARIANT (variant)
        for (size_t mode = 0; variant != ULNA_VARIANT_SCALAR && mode < COUNT(modes); mode++)
            for (int64_t rows = 2; rows <= 128; rows *= 4)
                for (size_t i = 0; i < COUNT(inputs); i++)
                    check_workspace(variant, mode, rows, inputs[i]);
}

static void wrong_tensors_are_refused(void **state)
{
    (void)state;
    test_case t = mode_test_case(0, 2, 3, 4);
    t.operands[LINEAR_X].shape = SHAPE(ULNA_F32, 2, 5);
    check_refused(&t, ULNA_INVALID_ARGUMENT,
                  "x: the last extent must be the weights' inputs: 5, 3");
    t.operands[LINEAR_X].shape = ulna_dense(ULNA_F32, NULL, 0, NULL);
    check_refused(&t, ULNA_INVALID_ARGUMENT, "x: rank must be at least 1");
    t = mode_test_case(0, 2, 3, 4);
    t.operands[LINEAR_BIAS].shape = SHAPE(ULNA_F32, 3);
    check_refused(&t, ULNA_INVALID_ARGUMENT, "bias: wrong extent");
    t = mode_test_case(0, 2, 3, 4);
    t.operands[LINEAR_Y].shape = SHAPE(ULNA_F32, 2, 3);
    check_refused(&t, ULNA_INVALID_ARGUMENT, "y: wrong extent");
    t = with_residual(mode_test_case(0, 2, 3, 4));
    t.operands[LINEAR_RESIDUAL].shape = SHAPE(ULNA_F32, 3, 4);
    check_refused(&t, ULNA_INVALID_ARGUMENT, "residual: extent must match or be 1");
    t.operands[LINEAR_RESIDUAL].shape = SHAPE(ULNA_F32, 1, 2, 4);
    check_refused(&t, ULNA_INVALID_ARGUMENT, "residual: rank too high");
    t.operands[LINEAR_RESIDUAL].shape = SHAPE(ULNA_F16, 2, 4);
    check_refused(&t, ULNA_UNSUPPORTED, "residual: type");
    const ulna_linear_options unknown = {sizeof unknown, .activation = {.kind = 1000}};
    t = linear_test_case(SHAPE(ULNA_F32, 2, 3), ULNA_F32, 4, &unknown);
    check_refused(&t, ULNA_UNSUPPORTED, "activation: kind");
    t.settings = &(const ulna_linear_options){sizeof unknown, .reserved = 1};
    check_refused(&t, ULNA_UNSUPPORTED, "options: reserved must be 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_tile_height_and_depth_equals_the_oracle),
        cmocka_unit_test(every_width_equals_the_oracle),
        cmocka_unit_test(any_layout_works),
        cmocka_unit_test(an_allowed_workspace_holds_rows_that_share_cache_sets),
        cmocka_unit_test(blocks_of_rows_inputs_and_columns_join_up),
        cmocka_unit_test(any_thread_count_gives_the_same_bits),
        cmocka_unit_test(rows_a_power_of_two_apart_give_the_same_bits_in_parts),
        cmocka_unit_test(results_are_the_known_ones),
        cmocka_unit_test(the_residual_is_added_before_the_activation),
        cmocka_unit_test(a_residual_may_have_any_layout_or_be_y),
        cmocka_unit_test(the_activation_sees_only_finished_sums),
        cmocka_unit_test(overflow_of_an_fp16_sum_costs_no_correctness),
        cmocka_unit_test(long_sums_keep_growing),
        cmocka_unit_test(nan_and_infinity_stay_in_their_rows),
        cmocka_unit_test(a_call_can_be_planned_without_any_data),
        cmocka_unit_test(an_allowed_workspace_stays_under_the_limit),
        cmocka_unit_test(wrong_tensors_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
