#include <string.h>

#include "tests/kit/cases/softmax.h"
#include "tests/kit/harness.h"

static const ulna_softmax_options first_axis = {sizeof first_axis, 0, 1};
static const ulna_softmax_options channels = {sizeof channels, 1, 0.75f};

static void check_both_forms(const ulna_softmax_options *options, ulna_tensor shape, unsigned tries)
{
    const test_case plain = softmax_test_case(options, shape),
                    log = log_softmax_test_case(options, shape);
    check_test_case(&plain, tries);
    check_test_case(&log, tries & ~(unsigned)(TRY_THREADS | TRY_PAGE_START));
}

static void every_length_equals_the_oracle(void **state)
{
    (void)state;
    FOR_EACH_FLOAT_TYPE (type) {
        FOR_EACH_LENGTH (length, type, 4) {
            check_both_forms(NULL, SHAPE(type, 2, length), TRY_PAGE_START | TRY_IN_PLACE);
            if (length <= 72)
                check_both_forms(&first_axis, SHAPE(type, 2 + length % 5, length), TRY_IN_PLACE);
        }
        check_both_forms(NULL, SHAPE(type, 67, 3), TRY_PADDED);
        /* Around the longest f16 rows that are widened whole, with a beta that rules out fp16. */
        const ulna_softmax_options cold = {sizeof cold, -1, 17};
        for (int64_t length = 1024; length <= 1025; length++)
            check_both_forms(&cold, SHAPE(type, 3, length), 0);
    }
}

static void every_axis_and_layout_works(void **state)
{
    (void)state;
    FOR_EACH_FLOAT_TYPE (type) {
        for (int32_t axis = 0; axis < 4; axis++) {
            const ulna_softmax_options options = {sizeof options, axis, 0.75f};
            check_both_forms(&options, SHAPE(type, 2, 9, 1, 5), TRY_LAYOUTS | TRY_DEFAULT_VARIANT);
        }
        check_both_forms(&channels, SHAPE(type, 2, 1031), TRY_CHANNELS_LAST | TRY_SCATTERED);
    }
}

/* Enough lines for a lane each, and some over. */
static void short_lines_equal_the_oracle(void **state)
{
    (void)state;
    static const int64_t lengths[] = {1, 2, 3, 4, 5, 7, 8, 12, 13, 25};
    FOR_EACH_FLOAT_TYPE (type) {
        for (size_t i = 0; i < COUNT(lengths); i++) {
            const int64_t length = lengths[i];
            check_both_forms(&channels, SHAPE(type, length < 9 ? 35 : 64, length),
                             length <= 3 ? TRY_LAYOUTS : TRY_PAGE_START);
        }
        check_both_forms(NULL, SHAPE(type, 291, 2), TRY_IN_PLACE);
        check_both_forms(&first_axis, SHAPE(type, 3, 275), TRY_IN_PLACE);
    }
}

/* Null if the op refuses the forced kernel. */
static const char *planned_kernel(int64_t length, const char *forced)
{
    const ulna_tensor x = SHAPE(ULNA_F32, 256, length);
    ulna_plan plan;
    ulna_context context = ULNA_CONTEXT_INIT;
    context.plan = &plan;
    context.kernel = forced;
    return ulna_softmax(&context, &x, NULL, NULL) == ULNA_OK ? ulna_plan_kernel(&plan) : NULL;
}

static void a_plan_names_the_kernel_for_short_lines(void **state)
{
    (void)state;
    const char *for_short = planned_kernel(3, NULL), *for_long = planned_kernel(100, NULL);
    assert_null(strstr(for_long, "short"));
    assert_string_equal(planned_kernel(3, for_long), for_long);
    if (strcmp(for_long, "softmax_scalar") == 0)
        return;
    assert_non_null(strstr(for_short, "softmax_short_"));
    assert_null(planned_kernel(100, for_short));

    /* Forced, it takes longer lines than it would be chosen for. */
    for (int64_t length = 24; planned_kernel(length, for_short); length += 12) {
        const test_case t = softmax_test_case(NULL, SHAPE(ULNA_F32, 35, length));
        test_case_values inputs = test_case_generate(&t);
        test_case_values oracle = results_of(&t, &inputs, ULNA_VARIANT_SCALAR);
        test_case_values got =
            checked_results(&t, &inputs, (test_case_setup){.kernel = for_short}, &oracle);
        test_case_values_free(&got);
        test_case_values_free(&oracle);
        test_case_values_free(&inputs);
    }
}

/* Every row of three from these, which also gives every row of two. */
static double special_value(const test_case *t, size_t index, double unit)
{
    static const double values[] = {0, -200, 6e4, -INFINITY, INFINITY, NAN};
    const size_t length = (size_t)t->operands[0].shape.shape[1];
    size_t row = index / length;
    for (size_t i = 0; i < index % length; i++)
        row /= COUNT(values);
    return values[row % COUNT(values)] + (row % COUNT(values) == 1 ? unit : 0);
}

static void short_lines_take_any_values(void **state)
{
    (void)state;
    FOR_EACH_FLOAT_TYPE (type)
        for (int form = 0; form < 4; form++) {
            test_case t = (form & 1 ? log_softmax_test_case : softmax_test_case)(
                NULL, form & 2 ? SHAPE(type, 216, 3) : SHAPE(type, 36, 2));
            t.operands[0].generate = special_value;
            t.operands[1].bound = (tolerance){.ulps = 6};
            check_test_case(&t, TRY_CHANNELS_LAST);
        }
}

static void a_row_has_the_same_bits_among_any_neighbours(void **state)
{
    (void)state;
    enum { ROWS = 53, LONGEST = 7 };
    float x[(ROWS + 1) * LONGEST], y[ROWS * LONGEST], shifted[ROWS * LONGEST];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT(x); i++)
        x[i] = (float)(random_unit(&seed) * (i % 29 ? 9 : 9000));
    for (int64_t length = 2; length <= LONGEST; length++) {
        const ulna_tensor in = ulna_dense_2d(ULNA_F32, x, ROWS, length),
                          later = ulna_dense_2d(ULNA_F32, x + length, ROWS, length),
                          out = ulna_dense_2d(ULNA_F32, y, ROWS, length),
                          later_out = ulna_dense_2d(ULNA_F32, shifted, ROWS, length);
        assert_int_equal(ulna_softmax(NULL, &in, &out, NULL), ULNA_OK);
        assert_int_equal(ulna_softmax(NULL, &later, &later_out, NULL), ULNA_OK);
        assert_memory_equal(y + length, shifted, (size_t)((ROWS - 1) * length) * sizeof *y);
    }
}

static void threads_give_the_same_bits(void **state)
{
    (void)state;
    const test_case t = softmax_test_case(&channels, SHAPE(ULNA_F32, 1, 32, 1031));
    check_test_case(&t, TRY_THREADS);
    const test_case short_rows = softmax_test_case(NULL, SHAPE(ULNA_F32, 3301, 5));
    check_test_case(&short_rows, TRY_PARTS);
}

static void static_values_work_in_both_layouts(void **state)
{
    (void)state;
    static const double x[] = {-255, -254.9, -127.5, -0.1, 0, 0.1, 127.5, 254.9, 255};
    FOR_EACH_FLOAT_TYPE (type) {
        test_case t = softmax_test_case(&channels, SHAPE(type, 1, 7, 2, 11));
        t.operands[0] = test_case_listed_input(t.operands[0].shape, x, COUNT(x));
        check_test_case(&t, TRY_LAYOUTS);
    }
}

/* Each line as a row, repeated 1 and 23 times over, and as a column. */
static void check_lines(bool logarithm, const double (*x)[3], const double (*y)[3], size_t lines)
{
    double wide_x[8 * 69], wide_y[8 * 69];
    FOR_EACH_FLOAT_TYPE (type)
        for (int form = 0; form < 3; form++) {
            const bool columns = form == 2;
            const size_t repeats = form == 1 ? 23 : 1, length = 3 * repeats;
            for (size_t line = 0; line < lines; line++)
                for (size_t i = 0; i < length; i++) {
                    const size_t at = columns ? i * lines + line : line * length + i;
                    wide_x[at] = x[line][i % 3];
                    wide_y[at] = logarithm ? y[line][i % 3] - log((double)repeats)
                                           : y[line][i % 3] / (double)repeats;
                }
            const ulna_tensor shape = columns ? SHAPE(type, 3, (int64_t)lines)
                                              : SHAPE(type, (int64_t)lines, (int64_t)length);
            test_case t = (logarithm ? log_softmax_test_case
                                     : softmax_test_case)(columns ? &first_axis : NULL, shape);
            t.operands[0] = test_case_listed_input(shape, wide_x, lines * length);
            t.operands[1].bound = (tolerance){.ulps = 6}; /* so that a 0 must be one */
            check_known_values(&t, 1, wide_y, lines * length);
        }
}

static void offsets_infinities_and_nan_give_the_known_values(void **state)
{
    (void)state;
    static const double x[][3] = {{1000, 1001, 1002},        {0, NAN, 1},
                                  {-1000, -1001, -INFINITY}, {0, INFINITY, 1},
                                  {-20, -19, -18},           {-INFINITY, -INFINITY, -INFINITY},
                                  {6e4, -6e4, 6e4},          {3, -INFINITY, 3}};
    static const double y[][3] = {{0.09003057, 0.24472847, 0.66524096},
                                  {NAN, NAN, NAN},
                                  {0.73105858, 0.26894142, 0},
                                  {NAN, NAN, NAN},
                                  {0.09003057, 0.24472847, 0.66524096},
                                  {NAN, NAN, NAN},
                                  {0.5, 0, 0.5},
                                  {0.5, 0, 0.5}};
    check_lines(false, x, y, COUNT(x));
}

static void minus_infinity_gives_exactly_zero(void **state)
{
    (void)state;
    FOR_EACH_FLOAT_TYPE (type)
        for (int step = -12; step <= 12; step++) {
            const double x[] = {-INFINITY, 3.3 * step, -INFINITY};
            test_case t = softmax_test_case(&channels, SHAPE(type, 1, 3));
            t.operands[0] = test_case_listed_input(t.operands[0].shape, x, COUNT(x));
            t.operands[1].bound = (tolerance){.ulps = 0.5};
            check_known_values(&t, 1, (const double[]){0, 1, 0}, 3);
        }
}

static void log_softmax_is_not_the_log_of_softmax(void **state)
{
    (void)state;
    static const double x[][3] = {{0, -200, -INFINITY}, {1000, 1001, 1002}, {0, 1, NAN}};
    static const double y[][3] = {
        {0, -200, -INFINITY}, {-2.40760596, -1.40760596, -0.40760596}, {NAN, NAN, NAN}};
    check_lines(true, x, y, COUNT(x));
}

static void any_beta_works(void **state)
{
    (void)state;
    static const float betas[] = {1e-30f, 0.05f, 0.0625f, 2, 16, 17, 1e30f};
    FOR_EACH_FLOAT_TYPE (type) {
        for (size_t i = 0; i < COUNT(betas); i++) {
            const ulna_softmax_options options = {sizeof options, -1, betas[i]};
            check_both_forms(&options, SHAPE(type, 3, 37), 0);
        }
        const ulna_softmax_options twice = {sizeof twice, -1, 2};
        const double x[] = {0, 0.5, 1};
        test_case t = softmax_test_case(&twice, SHAPE(type, 3));
        t.operands[0] = test_case_listed_input(t.operands[0].shape, x, COUNT(x));
        check_known_values(&t, 1, (const double[]){0.09003057, 0.24472847, 0.66524096}, 3);
    }
}

/* Maxima on both sides of where they stop being subtracted, side by side. */
static double spread_offset(const test_case *t, size_t index, double unit)
{
    (void)t;
    const size_t line = index / 9, pair = line / 2;
    return (line % 2 ? -1 : 1) * pow(1.9, (double)pair) + 6 * unit;
}

static void any_offset_works(void **state)
{
    (void)state;
    FOR_EACH_FLOAT_TYPE (type) {
        test_case t = softmax_test_case(NULL, SHAPE(type, type == ULNA_F32 ? 70 : 36, 9));
        t.operands[0].generate = spread_offset;
        check_test_case(&t, TRY_CHANNELS_LAST);
    }
}

static void fp16_is_summed_in_fp32(void **state)
{
    (void)state;
    test_case t = softmax_test_case(NULL, SHAPE(ULNA_F16, 4096));
    t.operands[0] = test_case_input(t.operands[0].shape, 3, 3);
    t.operands[1].bound = TOLERANCE_EXACT;
    check_known_values(&t, 1, (const double[]){0x1p-12}, 1);
}

static void bad_options_are_refused(void **state)
{
    (void)state;
    static const float betas[] = {0, -1, INFINITY, NAN};
    ulna_softmax_options options = {sizeof options, 2, 1};
    test_case t = softmax_test_case(&options, SHAPE(ULNA_F32, 2, 3));
    check_refused(&t, ULNA_INVALID_ARGUMENT, "axis: must be from -rank to rank - 1");
    options.axis = 0;
    for (size_t i = 0; i < COUNT(betas); i++) {
        options.beta = betas[i];
        check_refused(&t, ULNA_INVALID_ARGUMENT, "beta: must be from 1e-30 to 1e30");
    }
    t = log_softmax_test_case(NULL, SHAPE(ULNA_F32, 2, 3));
    t.operands[1].shape = SHAPE(ULNA_F32, 3, 2);
    check_refused(&t, ULNA_INVALID_ARGUMENT, "y: wrong extent");
    t = softmax_test_case(NULL, SHAPE(ULNA_I8, 2, 3));
    check_refused(&t, ULNA_UNSUPPORTED, "x: type must be f32 or f16");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_length_equals_the_oracle),
        cmocka_unit_test(every_axis_and_layout_works),
        cmocka_unit_test(short_lines_equal_the_oracle),
        cmocka_unit_test(a_plan_names_the_kernel_for_short_lines),
        cmocka_unit_test(short_lines_take_any_values),
        cmocka_unit_test(a_row_has_the_same_bits_among_any_neighbours),
        cmocka_unit_test(threads_give_the_same_bits),
        cmocka_unit_test(static_values_work_in_both_layouts),
        cmocka_unit_test(offsets_infinities_and_nan_give_the_known_values),
        cmocka_unit_test(minus_infinity_gives_exactly_zero),
        cmocka_unit_test(log_softmax_is_not_the_log_of_softmax),
        cmocka_unit_test(any_beta_works),
        cmocka_unit_test(any_offset_works),
        cmocka_unit_test(fp16_is_summed_in_fp32),
        cmocka_unit_test(bad_options_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
