/* The normalizations against values that were worked out in float64, apart from the oracle. */
#include "tests/kit/cases/normalize.h"
#include "tests/kit/harness.h"

typedef struct {
    const double *values;
    size_t count;
} list;

#define LIST(...) ((list){(const double[]){__VA_ARGS__}, COUNT(((const double[]){__VA_ARGS__}))})

static const norm_settings layer = {LAYER_NORM, .axis = -1, .epsilon = 1e-5f};
static const norm_settings rms = {RMS_NORM, .axis = -1, .epsilon = 1e-5f};
static const norm_settings l1 = {L1_NORMALIZE, .axis = -1};
static const norm_settings l2 = {L2_NORMALIZE, .axis = -1};

static void fill(test_case *t, int slot, list with)
{
    t->operands[slot] = test_case_listed_input(t->operands[slot].shape, with.values, with.count);
}

static void expect(const test_case *t, int slot, list values)
{
    check_known_values(t, (size_t)slot, values.values, values.count);
}

static void check_rows(const norm_settings *settings, ulna_type type, size_t width, list x, list y)
{
    test_case t = norm_test_case(settings, SHAPE(type, 3, (int64_t)width));
    fill(&t, SLOT_X, x);
    expect(&t, SLOT_Y, y);
}

/* Repeating a row changes no average, and takes each value through vector bodies and tails. */
static void check_averaged(const norm_settings *settings, ulna_type type, list x, list y)
{
    check_rows(settings, type, x.count, x, y);
    check_rows(settings, type, x.count * 67, x, y);
}

static void variance_survives_a_large_mean(void **state)
{
    (void)state;
    check_averaged(&layer, ULNA_F32, LIST(9999, 10000, 10001, 10000),
                   LIST(-1.4141994, 0, 1.4141994, 0));
    check_averaged(&layer, ULNA_F16, LIST(1999, 2000, 2001, 2000),
                   LIST(-1.4141994, 0, 1.4141994, 0));
}

static void a_constant_row_gives_zeros(void **state)
{
    (void)state;
    static const size_t widths[] = {1, 3, 10, 77, 768};
    static const norm_settings bare = {MEAN_VARIANCE_NORM, .axes = ULNA_AXIS(-1)};
    for (size_t i = 0; i < COUNT(widths); i++) {
        FOR_EACH_FLOAT_TYPE (type) {
            check_rows(&layer, type, widths[i], LIST(3333.3), LIST(0));
            check_rows(&bare, type, widths[i], LIST(3333.3), LIST(0));
        }
        check_rows(&layer, ULNA_F32, widths[i], LIST(3.3e-21), LIST(0));
        check_rows(&layer, ULNA_F32, widths[i], LIST(3.3e38), LIST(0));
    }
}

static void halves_are_widened_first(void **state)
{
    (void)state;
    check_averaged(&rms, ULNA_F16, LIST(300, -400), LIST(0.8486, -1.1318));
    check_averaged(&layer, ULNA_F16, LIST(60000, 60000, -60000, 20000),
                   LIST(0.8164, 0.8164, -1.6328, 0));
    check_rows(&l2, ULNA_F16, 2, LIST(0x3p-16, 0x4p-16), LIST(0.6, 0.8));

    const norm_settings skip = {RMS_NORM, WITH(SKIP), .axis = -1};
    test_case t = norm_test_case(&skip, SHAPE(ULNA_F16, 2, 38));
    fill(&t, SLOT_X, LIST(49152, -32768));
    fill(&t, SLOT_SKIP, LIST(0, -32768));
    expect(&t, SLOT_Y, LIST(0.8485281, -1.1313708));
}

static void nothing_divides_zero_by_zero(void **state)
{
    (void)state;
    const norm_settings onnx = {MEAN_VARIANCE_NORM, .axes = ULNA_AXIS(-1),
                                .deviation_epsilon = 1e-9f};
    FOR_EACH_FLOAT_TYPE (type) {
        check_rows(&l2, type, 2, LIST(0, 0, 3, -4), LIST(0, 0, 0.6, -0.8));
        check_rows(&l1, type, 2, LIST(0, 0, 3, -5), LIST(0, 0, 0.375, -0.625));
        check_averaged(&onnx, type, LIST(0, 0, 0), LIST(0));
        check_averaged(&onnx, type, LIST(1, 2, 3), LIST(-1.2247449, 0, 1.2247449));
    }
}

static void each_epsilon_is_in_its_place(void **state)
{
    (void)state;
    const norm_settings inner = {MEAN_VARIANCE_NORM, .axes = ULNA_AXIS(1), .epsilon = 16};
    const norm_settings outer = {MEAN_VARIANCE_NORM, .axes = ULNA_AXIS(1), .deviation_epsilon = 9};
    const norm_settings centre = {MEAN_VARIANCE_NORM, .axes = ULNA_AXIS(1), .only_centres = true};
    const norm_settings floored = {L2_NORMALIZE, .axis = 1, .epsilon = 64};
    FOR_EACH_FLOAT_TYPE (type) {
        check_averaged(&inner, type, LIST(1, 7), LIST(-0.6, 0.6));
        check_averaged(&outer, type, LIST(1, 7), LIST(-0.25, 0.25));
        check_averaged(&centre, type, LIST(1, 7), LIST(-3, 3));
        check_rows(&floored, type, 2, LIST(3, 4, 6, 8), LIST(0.375, 0.5, 0.6, 0.8));
    }
}

static void squares_may_leave_the_range_of_fp32(void **state)
{
    (void)state;
    static const double units[] = {0x1p125, 1e30, 1e19, 1e-19, 1e-22, 1e-30, 0x1p-148};
    const norm_settings bare_layer = {LAYER_NORM, .axis = -1}, bare_rms = {RMS_NORM, .axis = -1};
    for (size_t i = 0; i < COUNT(units); i++) {
        const double u = units[i];
        check_averaged(&bare_layer, ULNA_F32, LIST(-7 * u, 0, 7 * u),
                       LIST(-1.2247449, 0, 1.2247449));
        check_averaged(&bare_rms, ULNA_F32, LIST(3 * u, -4 * u), LIST(0.8485281, -1.1313708));
        check_rows(&l2, ULNA_F32, 2, LIST(3 * u, -4 * u), LIST(0.6, -0.8));
        check_rows(&l1, ULNA_F32, 2, LIST(3 * u, -5 * u), LIST(0.375, -0.625));
    }
    const norm_settings centre = {MEAN_VARIANCE_NORM, .axes = ULNA_AXIS(1), .only_centres = true};
    check_averaged(&centre, ULNA_F32, LIST(0x1p62, 0x1p62, 0x1p62 + 0x1p39),
                   LIST(-0x1p39 / 3, -0x1p39 / 3, 0x1p40 / 3));
}

static void a_nan_spoils_only_its_own_set(void **state)
{
    (void)state;
    FOR_EACH_FLOAT_TYPE (type) {
        check_rows(&layer, type, 2, LIST(1, 9, NAN, 1, 1, INFINITY),
                   LIST(-1, 1, NAN, NAN, NAN, NAN));
        check_rows(&l2, type, 2, LIST(3, 4, 0, NAN, 0, 0), LIST(0.6, 0.8, NAN, NAN, 0, 0));
    }
}

static void an_empty_set_has_no_statistics(void **state)
{
    (void)state;
    const norm_settings reporting = {LAYER_NORM, WITH_STATISTICS, .axis = -1};
    const test_case t = norm_test_case(&reporting, SHAPE(ULNA_F32, 3, 0));
    expect(&t, SLOT_MEAN, LIST(NAN));
    expect(&t, SLOT_DEVIATION, LIST(NAN));
}

static void null_options_are_the_defaults(void **state)
{
    (void)state;
    static const float data[] = {0, 0.006f};
    float y[2];
    const ulna_tensor in = ulna_dense_3d(ULNA_F32, data, 1, 1, 2),
                      out = ulna_dense_3d(ULNA_F32, y, 1, 1, 2);
#define EXPECT_SECOND(call, value)   \
    assert_int_equal(call, ULNA_OK); \
    assert_float_equal(y[1], value, 2e-6)
    EXPECT_SECOND(ulna_layer_norm(NULL, &in, &out, NULL), 0.6882472);
    EXPECT_SECOND(ulna_rms_norm(NULL, &in, &out, NULL), 1.1338934);
    EXPECT_SECOND(ulna_instance_norm(NULL, &in, &out, NULL), 0.6882472);
    EXPECT_SECOND(ulna_mean_variance_norm(NULL, &in, &out, NULL), 1);
    EXPECT_SECOND(ulna_l2_normalize(NULL, &in, &out, NULL), 1);
}

static void the_tail_keeps_its_sums(void **state)
{
    (void)state;
    double x[25], y[25];
    for (size_t i = 0; i < COUNT(x); i++) {
        x[i] = (double)i + 1;
        y[i] = x[i] * 1.6816819 / 25;
    }
    FOR_EACH_FLOAT_TYPE (type)
        check_averaged(&rms, type, (list){x, COUNT(x)}, (list){y, COUNT(y)});
}

static void layer_norm_gives_its_sum_and_statistics(void **state)
{
    (void)state;
    const norm_settings all = {
        LAYER_NORM, WITH_AFFINE | WITH(SKIP) | WITH(SKIP_BIAS) | WITH(SUM) | WITH_STATISTICS,
        .axis = -1, .epsilon = 16};
    FOR_EACH_FLOAT_TYPE (type) {
        test_case t = norm_test_case(&all, SHAPE(type, 3, 38));
        fill(&t, SLOT_X, LIST(1, 2));
        fill(&t, SLOT_SKIP, LIST(-1, 3));
        fill(&t, SLOT_SKIP_BIAS, LIST(1, 2));
        fill(&t, SLOT_SCALE, LIST(5, 10));
        fill(&t, SLOT_BIAS, LIST(1, -2));
        expect(&t, SLOT_SUM, LIST(1, 7));
        expect(&t, SLOT_MEAN, LIST(4));
        expect(&t, SLOT_DEVIATION, LIST(0.2));
        expect(&t, SLOT_Y, LIST(-2, 4));
    }
}

static void channel_ops_scale_each_channel(void **state)
{
    (void)state;
    const norm_settings group = {GROUP_NORM, WITH(SCALE), .groups = 1, .epsilon = 1e-5f};
    const norm_settings instance = {INSTANCE_NORM, WITH_AFFINE, .epsilon = 0.75f};
    const norm_settings batch = {BATCH_NORM, WITH_AFFINE, .epsilon = 1};
    const norm_settings standardize = {.op = STANDARDIZE_CHANNELS};
    const struct {
        const norm_settings *settings;
        list y;
    } cases[] = {{&group, LIST(-1.341635, -0.447212, 4.472118, 13.416354)},
                 {&instance, LIST(1.5, 2.5, -2, 8)},
                 {&batch, LIST(2, 2.5, -2, 0.5)},
                 {&standardize, LIST(0, 1.0 / 3, -2.0 / 15, -1.0 / 15)}};
    for (size_t i = 0; i < COUNT(cases); i++)
        FOR_EACH_FLOAT_TYPE (type) {
            test_case t = norm_test_case(cases[i].settings, SHAPE(type, 3, 2, 2));
            const list values[SLOT_COUNT] = {[SLOT_X] = LIST(1, 2, 3, 4),
                                             [SLOT_SCALE] = LIST(1, 10),
                                             [SLOT_BIAS] = LIST(2, 3),
                                             [SLOT_MEAN] = LIST(1, 5),
                                             [SLOT_DEVIATION] = LIST(3, 15)};
            for (int slot = 0; slot < SLOT_COUNT; slot++)
                if (t.operands[slot].role == OPERAND_INPUT)
                    fill(&t, slot, values[slot]);
            expect(&t, SLOT_Y, cases[i].y);
        }
}

static void embedding_adds_the_rows_that_its_ids_name(void **state)
{
    (void)state;
    norm_settings embed = {EMBED_LAYER_NORM, .with = WITH(SKIP) | WITH(SKIP_BIAS) |
                                                     WITH(SEGMENT_IDS) | WITH(SUM) | WITH(MASK) |
                                                     WITH(MASK_LENGTHS) | WITH(POSITION_IDS)};
    FOR_EACH_FLOAT_TYPE (type) {
        test_case t = norm_test_case(&embed, SHAPE(type, 2, 2, 2));
        fill(&t, SLOT_X, LIST(1, 2, 4, 3, 5, 6));
        fill(&t, SLOT_SKIP, LIST(10, 10, 20, 20, 30, 30));
        fill(&t, SLOT_SKIP_BIAS, LIST(100, 100, 200, 200));
        fill(&t, SLOT_IDS, LIST(2, 0, 1, 1));
        fill(&t, SLOT_POSITION_IDS, LIST(2, 0));
        fill(&t, SLOT_SEGMENT_IDS, LIST(0, 1, 1, 0));
        fill(&t, SLOT_MASK, LIST(1, 1, 1, 0));
        expect(&t, SLOT_SUM, LIST(135, 136, 211, 212, 234, 233, 114, 113));
        expect(&t, SLOT_Y, LIST(-1, 1, -1, 1, 1, -1, 1, -1));
        expect(&t, SLOT_MASK_LENGTHS, LIST(2, 1));
        t.operands[SLOT_POSITION_IDS].role = t.operands[SLOT_MASK].role = OPERAND_ABSENT;
        expect(&t, SLOT_SUM, LIST(115, 116, 221, 222, 214, 213, 124, 123));
        expect(&t, SLOT_MASK_LENGTHS, LIST(0));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variance_survives_a_large_mean),
        cmocka_unit_test(a_constant_row_gives_zeros),
        cmocka_unit_test(halves_are_widened_first),
        cmocka_unit_test(nothing_divides_zero_by_zero),
        cmocka_unit_test(each_epsilon_is_in_its_place),
        cmocka_unit_test(squares_may_leave_the_range_of_fp32),
        cmocka_unit_test(a_nan_spoils_only_its_own_set),
        cmocka_unit_test(an_empty_set_has_no_statistics),
        cmocka_unit_test(null_options_are_the_defaults),
        cmocka_unit_test(the_tail_keeps_its_sums),
        cmocka_unit_test(layer_norm_gives_its_sum_and_statistics),
        cmocka_unit_test(channel_ops_scale_each_channel),
        cmocka_unit_test(embedding_adds_the_rows_that_its_ids_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
