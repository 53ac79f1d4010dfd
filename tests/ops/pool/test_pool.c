#include "tests/kit/cases/pool.h"
#include "tests/kit/harness.h"

#define LAYOUTS (TRY_PAGE_START | TRY_CHANNELS_LAST | TRY_SCATTERED)

typedef struct {
    int64_t inputs, outputs, kernel, stride, dilation, begin, end;
} axis_rule;

static axis_rule rule_of(const test_case *t, int32_t axis)
{
    if (axis < 0)
        return (axis_rule){1, 1, 1, 1, 1, 0, 0};
    const ulna_pool_options *options = &((const pool_settings *)t->settings)->options;
    const ulna_window *w = &options->window;
    axis_rule r = {t->operands[0].shape.shape[2 + axis],
                   t->operands[1].shape.shape[2 + axis],
                   options->kernel[axis],
                   w->strides[axis],
                   w->dilations[axis],
                   w->pads_begin[axis],
                   w->pads_end[axis]};
    const int64_t pads = (r.outputs - 1) * r.stride + (r.kernel - 1) * r.dilation + 1 - r.inputs;
    if (w->padding != ULNA_PADDING_EXPLICIT && pads > 0) {
        r.begin = w->padding == ULNA_PADDING_SAME_UPPER ? pads / 2 : pads - pads / 2;
        r.end = pads - r.begin;
    }
    return r;
}

static double by_definition(const test_case *t, const void *x, int64_t index)
{
    const pool_settings *s = t->settings;
    const ulna_tensor *shape = &t->operands[0].shape;
    double sum = 0, greatest = -INFINITY, divisor = 0;
    axis_rule v = rule_of(t, -1), h = v;
    if (s->global) {
        h.inputs = h.kernel = shape->strides[1];
    } else {
        v = rule_of(t, shape->rank - 4);
        h = rule_of(t, shape->rank - 3);
    }
    const int64_t plane = index / h.outputs / v.outputs;
    for (int64_t i = 0; i < v.kernel; i++)
        for (int64_t j = 0; j < h.kernel; j++) {
            const int64_t row = index / h.outputs % v.outputs * v.stride + i * v.dilation - v.begin;
            const int64_t column = index % h.outputs * h.stride + j * h.dilation - h.begin;
            if (row < 0 || row >= v.inputs || column < 0 || column >= h.inputs) {
                divisor += s->options.counts_padding && row < v.inputs + v.end &&
                           column < h.inputs + h.end;
                continue;
            }
            const double value =
                element_get(shape->type, x, (size_t)((plane * v.inputs + row) * h.inputs + column));
            sum += value;
            divisor++;
            greatest = value > greatest || isnan(value) ? value : greatest;
        }
    return s->averages ? sum / fmax(divisor, 1) : greatest;
}

/* The oracle's windows are cut by the same code as the variants', so this follows the definition.
 */
static void check_pool(const test_case *t, unsigned tries)
{
    const size_t count = (size_t)ulna_element_count(&t->operands[1].shape);
    double *expected = test_malloc((count + 1) * sizeof *expected);
    test_case_values inputs = test_case_generate(t);
    for (size_t i = 0; i < count; i++)
        expected[i] = by_definition(t, inputs.operands[0], (int64_t)i);
    test_case_values_free(&inputs);
    check_known_values(t, 1, expected, count);
    test_free(expected);
    check_test_case(t, tries);
}

static void check_values(pool_settings s, ulna_tensor shape, const double *x, const double *y)
{
    test_case t = pool_test_case(&s, shape);
    t.operands[0] = test_case_listed_input(shape, x, (size_t)ulna_element_count(&shape));
    check_known_values(&t, 1, y, (size_t)ulna_element_count(&t.operands[1].shape));
}

static void padding_never_wins_and_counts_only_if_asked(void **state)
{
    (void)state;
    FOR_EACH_FLOAT_TYPE (type) {
        const ulna_tensor shape = SHAPE(type, 1, 1, 4);
        const double x[] = {-8, -2, -6, -4};
        check_values(square_pool(false, 3, 1, 1), shape, x, (const double[]){-2, -2, -2, -4});
        pool_settings s = square_pool(true, 3, 2, 1);
        check_values(s, shape, x, (const double[]){-5, -4});
        s.options.counts_padding = s.options.ceil_mode = 1;
        check_values(s, shape, x, (const double[]){-10.0 / 3, -4, -2});

        s = square_pool(false, 2, 1, 0);
        s.options.window.padding = ULNA_PADDING_SAME_LOWER;
        check_values(s, shape, x, (const double[]){-8, -2, -2, -4});
        s.options.window.padding = ULNA_PADDING_SAME_UPPER;
        check_values(s, shape, x, (const double[]){-2, -2, -4, -4});

        check_values(square_pool(false, 1, 3, 2), shape, x,
                     (const double[]){-INFINITY, -2, -INFINITY});
        check_values(square_pool(true, 1, 3, 2), shape, x, (const double[]){0, -2, 0});
    }
}

static double sometimes_odd(const test_case *t, size_t index, double unit)
{
    (void)t;
    return index % 97 == 41 ? NAN : index % 89 == 7 ? -INFINITY : 16 * unit - 8;
}

static void random_geometry_follows_the_definition(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int turn = 0; turn < 48; turn++) {
        pool_settings s = {turn % 2, false, ULNA_POOL_OPTIONS_INIT};
        ulna_window *w = &s.options.window;
        const int32_t rank = turn % 5 == 0 ? 3 : 4;
        int64_t extents[] = {1 + (turn % 7 == 0), random_between(&seed, 1, 6), 0, 0};
        s.options.ceil_mode = (int32_t)random_between(&seed, 0, 1);
        s.options.counts_padding = (int32_t)random_between(&seed, 0, 1);
        w->padding = turn % 3 ? 0 : (int32_t)random_between(&seed, 1, 2);
        for (int32_t axis = 0; axis < rank - 2; axis++) {
            s.options.kernel[axis] = (int32_t)random_between(&seed, 1, 4);
            w->strides[axis] = (int32_t)random_between(&seed, 1, turn % 11 ? 3 : 6);
            w->dilations[axis] = (int32_t)random_between(&seed, 1, 2);
            w->pads_begin[axis] = w->padding ? 0 : (int32_t)random_between(&seed, 0, 3);
            w->pads_end[axis] = w->padding ? 0 : (int32_t)random_between(&seed, 0, 3);
            extents[2 + axis] = random_between(&seed, 0, axis == rank - 3 ? 17 : 3);
            while (pool_outputs(&s.options, axis, extents[2 + axis]) < 0)
                extents[2 + axis]++;
        }
        test_case t =
            pool_test_case(&s, ulna_dense(turn & 2 ? ULNA_F16 : ULNA_F32, NULL, rank, extents));
        t.operands[0].generate = turn & 4 ? sometimes_odd : NULL;
        check_pool(&t, LAYOUTS);
    }
}

static void whole_vectors_and_tails_work(void **state)
{
    (void)state;
    FOR_EACH_FLOAT_TYPE (type)
        for (int averages = 0; averages < 2; averages++) {
            const int64_t length = 5 * vector_lanes(type) + 3;
            const pool_settings s = square_pool(averages, 2, 1, 0);
            const pool_settings global = {averages, true, ULNA_POOL_OPTIONS_INIT};
            test_case t = pool_test_case(&s, SHAPE(type, 1, length, 3));
            check_pool(&t, TRY_CHANNELS_LAST);
            t = pool_test_case(&s, SHAPE(type, 1, 2, length));
            check_pool(&t, TRY_PAGE_START);
            t = pool_test_case(&global, SHAPE(type, 1, 2, length));
            t.operands[0].high = -1;
            check_pool(&t, LAYOUTS);
            t = pool_test_case(&global, SHAPE(type, 2, 37, 2, 1, 2, 2));
            t.operands[0].generate = sometimes_odd;
            check_pool(&t, LAYOUTS);
            t = pool_test_case(&global, SHAPE(type, 2, 3, 0, 2));
            check_known_values(&t, 1, (const double[]){averages ? 0 : -INFINITY}, 1);
        }
}

static void large_windows_and_long_rows_go_in_pieces(void **state)
{
    (void)state;
    for (int averages = 0; averages < 2; averages++) {
        const ulna_type type = averages ? ULNA_F32 : ULNA_F16;
        pool_settings s = square_pool(averages, 17, 2, 1);
        test_case t = pool_test_case(&s, SHAPE(type, 1, 2, 17, 21));
        check_pool(&t, LAYOUTS);
        s = square_pool(averages, 2, 3, 0);
        t = pool_test_case(&s, SHAPE(type, 1, 2, 600));
        check_pool(&t, 0);
        t = pool_test_case(&s, SHAPE(type, 1, 520, 2));
        check_pool(&t, TRY_CHANNELS_LAST);
    }
}

/* One fp32 sum of these would be wrong by a thousandth. */
static void a_long_mean_keeps_its_accuracy(void **state)
{
    (void)state;
    static const float tenth[2] = {0.1f, 0.1f};
    float means[2];
    ulna_tensor x = ulna_dense_3d(ULNA_F32, tenth, 1, 2, 200000);
    x.strides[1] = 1;
    x.strides[2] = 0;
    const ulna_tensor y = ulna_dense_3d(ULNA_F32, means, 1, 2, 1);
    assert_int_equal(ulna_global_average_pool(NULL, &x, &y), ULNA_OK);
    assert_true(fabsf(means[1] - 0.1f) < 5e-7f);
}

/* Visiting the padding would take years. */
static void padding_takes_no_time(void **state)
{
    (void)state;
    const pool_settings s = square_pool(true, 1 << 29, 1 << 28, 1 << 28);
    check_values(s, SHAPE(ULNA_F32, 1, 1, 2, 2), (const double[]){1, 2, 3, 6}, (const double[]){3});
}

static void parts_give_the_same_bits(void **state)
{
    (void)state;
    const pool_settings s = square_pool(true, 3, 2, 1), global = {true, true, s.options};
    test_case t = pool_test_case(&s, SHAPE(ULNA_F32, 1, 17, 41, 37));
    check_test_case(&t, TRY_PARTS);
    t = pool_test_case(&global, SHAPE(ULNA_F32, 2, 35, 17, 17));
    check_test_case(&t, TRY_PARTS);
}

static void bad_geometry_is_refused(void **state)
{
    (void)state;
    pool_settings s = square_pool(false, 3, 1, 0);
    test_case t = pool_test_case(&s, SHAPE(ULNA_F32, 1, 2, 4, 4));
    s = square_pool(false, 5, 1, 0);
    check_refused(&t, ULNA_INVALID_ARGUMENT, "must fit the padded input");
    s = square_pool(false, 3, 0, 0);
    check_refused(&t, ULNA_INVALID_ARGUMENT, "strides must be positive");
    s = square_pool(true, 0, 1, 0);
    check_refused(&t, ULNA_INVALID_ARGUMENT, "extents must be positive");
    s = square_pool(true, 2, 1, 0);
    check_refused(&t, ULNA_INVALID_ARGUMENT, "wrong extent");
    s.global = true;
    check_refused(&t, ULNA_INVALID_ARGUMENT, "wrong extent");
    t.operands[0].shape = SHAPE(ULNA_F32, 4);
    check_refused(&t, ULNA_INVALID_ARGUMENT, "rank must be at least 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(padding_never_wins_and_counts_only_if_asked),
        cmocka_unit_test(random_geometry_follows_the_definition),
        cmocka_unit_test(whole_vectors_and_tails_work),
        cmocka_unit_test(large_windows_and_long_rows_go_in_pieces),
        cmocka_unit_test(a_long_mean_keeps_its_accuracy),
        cmocka_unit_test(padding_takes_no_time),
        cmocka_unit_test(parts_give_the_same_bits),
        cmocka_unit_test(bad_geometry_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
