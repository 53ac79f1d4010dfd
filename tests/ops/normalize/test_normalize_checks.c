/* What the normalizations refuse, and what they answer when only asked. */
#include "tests/kit/cases/normalize.h"
#include "tests/kit/harness.h"

#define INVALID ULNA_INVALID_ARGUMENT
#define EVERY_OPERAND (~0u)
#define F32(...) SHAPE(ULNA_F32, __VA_ARGS__)

static const norm_settings layer = {LAYER_NORM, EVERY_OPERAND, .axis = -1};
static const norm_settings embed = {EMBED_LAYER_NORM, .with = EVERY_OPERAND};
static const norm_settings group = {GROUP_NORM, WITH_AFFINE, .groups = 2};
static const norm_settings batch = {BATCH_NORM, .with = WITH_AFFINE};
static const norm_settings standardize = {.op = STANDARDIZE_CHANNELS};

static test_case small_test_case(const norm_settings *settings)
{
    return norm_test_case(settings, F32(2, 4, 5));
}

static void bad_options_are_refused(void **state)
{
    (void)state;
    const struct {
        norm_settings settings;
        const char *text;
    } cases[] = {
        {{LAYER_NORM, .axis = 3}, "axis: must be from -rank to rank - 1 (axis, rank): 3, 3"},
        {{L1_NORMALIZE, .axis = -4}, "axis: must be from"},
        {{RMS_NORM, .epsilon = -1}, "epsilon: must be finite and not negative"},
        {{RMS_NORM, .with = WITH(MEAN)}, "mean: must be null"},
        {{L2_NORMALIZE, .epsilon = NAN}, "epsilon: must be"},
        {{INSTANCE_NORM, .epsilon = INFINITY}, "epsilon: must be"},
        {{EMBED_LAYER_NORM, .epsilon = -1}, "epsilon: must be"},
        {{EMBED_LAYER_NORM, .with = WITH(SKIP_BIAS)}, "segment_ids: must not be null"},
        {{EMBED_LAYER_NORM, .with = WITH(POSITION_IDS)}, "positions: must not be null"},
        {{MEAN_VARIANCE_NORM, .axes = 0}, "axes: must hold at least one"},
        {{MEAN_VARIANCE_NORM, .axes = ULNA_AXIS(0) | ULNA_AXIS(-4)}, "(axis, rank): -4, 3"},
        {{MEAN_VARIANCE_NORM, .axes = 1, .epsilon = -1}, "variance_epsilon: must be"},
        {{MEAN_VARIANCE_NORM, .axes = 1, .deviation_epsilon = -1}, "deviation_epsilon: must be"},
        {{GROUP_NORM, .groups = 3}, "groups: must be positive and divide the channels: 3, 4"},
        {{GROUP_NORM, .groups = 0}, "groups: must be positive"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const test_case t = small_test_case(&cases[i].settings);
        check_refused(&t, INVALID, cases[i].text);
    }
}

static void mismatched_tensors_are_refused(void **state)
{
    (void)state;
    const struct {
        const norm_settings *settings;
        int slot;
        ulna_status status;
        ulna_tensor shape;
        const char *text;
    } cases[] = {
        {&layer, SLOT_X, ULNA_UNSUPPORTED, SHAPE(ULNA_I8, 2, 4, 5), "x: type must be f32 or f16"},
        {&layer, SLOT_Y, INVALID, F32(2, 4, 6), "y: wrong extent (axis, given, expected): 2, 6, 5"},
        {&layer, SLOT_SCALE, INVALID, F32(4), "scale: extent must match or be 1"},
        {&layer, SLOT_BIAS, ULNA_UNSUPPORTED, SHAPE(ULNA_I32, 5), "bias: type"},
        {&layer, SLOT_SKIP, ULNA_UNSUPPORTED, SHAPE(ULNA_F16, 5), "skip: type"},
        {&layer, SLOT_SKIP_BIAS, INVALID, F32(1, 2, 4, 5), "skip_bias: rank too high"},
        {&layer, SLOT_SUM, INVALID, F32(4, 5), "sum: wrong rank"},
        {&layer, SLOT_MEAN, INVALID, F32(2, 4, 5), "mean: wrong extent"},
        {&layer, SLOT_DEVIATION, ULNA_UNSUPPORTED, SHAPE(ULNA_F16, 2, 4, 1),
         "inverse_deviation: type"},
        {&group, SLOT_SCALE, INVALID, F32(3),
         "scale: wrong extent (axis, given, expected): 0, 3, 4"},
        {&group, SLOT_BIAS, INVALID, F32(4, 1), "bias: wrong rank"},
        {&batch, SLOT_MEAN, INVALID, F32(1), "mean: wrong extent"},
        {&batch, SLOT_DEVIATION, INVALID, F32(5), "variance: wrong extent"},
        {&standardize, SLOT_DEVIATION, INVALID, F32(5), "deviation: wrong extent"},
        {&embed, SLOT_IDS, ULNA_UNSUPPORTED, F32(2, 4), "ids: type must be i32 or i64"},
        {&embed, SLOT_IDS, INVALID, ulna_dense(ULNA_I32, NULL, 0, NULL), "ids: rank must be"},
        {&embed, SLOT_X, INVALID, F32(5), "words: wrong rank"},
        {&embed, SLOT_SKIP, INVALID, F32(5, 4), "positions: wrong extent"},
        {&embed, SLOT_SEGMENT_IDS, INVALID, SHAPE(ULNA_I32, 3), "segment_ids: extent must match"},
        {&embed, SLOT_SCALE, INVALID, F32(4), "scale: wrong extent"},
        {&embed, SLOT_MASK, INVALID, SHAPE(ULNA_I32, 4), "mask: wrong rank"},
        {&embed, SLOT_MASK_LENGTHS, INVALID, SHAPE(ULNA_I32, 4), "mask_lengths: wrong extent"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        test_case t = small_test_case(cases[i].settings);
        t.operands[cases[i].slot].shape = cases[i].shape;
        check_refused(&t, cases[i].status, cases[i].text);
    }
    test_case t = norm_test_case(&batch, F32(4));
    check_refused(&t, INVALID, "x: rank must be at least 2");
    t = norm_test_case(&group, F32(1, 2, 1, 1, 1, 1, 1, 3));
    check_refused(&t, ULNA_UNSUPPORTED, "x: rank must be at most 7: 8");
}

static void a_bad_id_writes_nothing(void **state)
{
    (void)state;
    const struct {
        int slot;
        double ids[4];
        const char *text;
    } cases[] = {
        {SLOT_IDS, {0, 0, 0, EMBEDDING_ROWS}, "(id, rows): 50, 50"},
        {SLOT_IDS, {0, 0, 0x1p32, 0}, "(id, rows): 4294967296, 50"},
        {SLOT_POSITION_IDS, {0, -1, 0, 0}, "position_ids: must be from 0"},
        {SLOT_SEGMENT_IDS, {0, 0, 0, 2}, "segment_ids: must be from 0"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        test_case t = small_test_case(&embed);
        operand *ids = &t.operands[cases[i].slot];
        *ids = test_case_listed_input(ids->shape, cases[i].ids, 4);
        check_refused(&t, ULNA_INDEX_OUT_OF_RANGE, cases[i].text);
    }
    test_case t = small_test_case(&embed);
    t.operands[SLOT_POSITION_IDS].role = OPERAND_ABSENT;
    t.operands[SLOT_SKIP].shape = F32(3, 5);
    check_refused(&t, INVALID, "positions: must have a row for each token (rows, tokens): 3, 4");
}

static void a_refused_kernel_writes_no_mask_lengths(void **state)
{
    (void)state;
    const test_case t = small_test_case(&embed);
    test_case_values inputs = test_case_generate(&t);
    test_case_run run;
    assert_int_equal(test_case_open(&run, &t, &inputs, (test_case_setup){0}), ULNA_OK);
    int32_t *lengths = run.tensors[SLOT_MASK_LENGTHS]->data;
    lengths[0] = -1;
    run.context.kernel = "no_such_kernel";
    assert_failure(test_case_execute(&run), &run.error, ULNA_UNSUPPORTED, "kernel must name");
    assert_int_equal(lengths[0], -1);
    test_case_close(&run);
    test_case_values_free(&inputs);
}

static void overlap_is_refused(void **state)
{
    (void)state;
    const struct {
        const norm_settings *settings;
        int slot, lies_in;
        const char *text;
    } cases[] = {
        {&layer, SLOT_X, SLOT_Y, "x: must be the output's very view"},
        {&layer, SLOT_SKIP, SLOT_SUM, "skip: must be the output's very view"},
        {&layer, SLOT_SUM, SLOT_Y, "sum: must not overlap"},
        {&layer, SLOT_SCALE, SLOT_SUM, "scale: must not overlap"},
        {&layer, SLOT_SKIP_BIAS, SLOT_Y, "skip_bias: must not overlap"},
        {&layer, SLOT_MEAN, SLOT_X, "x: must not overlap"},
        {&layer, SLOT_DEVIATION, SLOT_MEAN, "inverse_deviation: must not overlap"},
        {&group, SLOT_BIAS, SLOT_Y, "bias: must not overlap"},
        {&batch, SLOT_MEAN, SLOT_Y, "mean: must not overlap"},
        {&embed, SLOT_Y, SLOT_X, "words: must not overlap"},
        {&embed, SLOT_MASK_LENGTHS, SLOT_SEGMENT_IDS, "segment_ids: must not overlap"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const test_case t = small_test_case(cases[i].settings);
        test_case_values inputs = test_case_generate(&t);
        test_case_run run;
        assert_int_equal(test_case_open(&run, &t, &inputs, (test_case_setup){0}), ULNA_OK);
        run.placed[cases[i].slot].view.data = (float *)run.tensors[cases[i].lies_in]->data + 1;
        assert_failure(test_case_execute(&run), &run.error, INVALID, cases[i].text);
        test_case_close(&run);
        test_case_values_free(&inputs);
    }
}

static void a_plan_needs_no_data_and_no_output(void **state)
{
    (void)state;
    ulna_plan plan;
    ulna_error error;
    ulna_context context = ULNA_CONTEXT_INIT;
    context.plan = &plan;
    context.error = &error;
    const ulna_tensor x = SHAPE(ULNA_F16, 2, 6, 7), ids = SHAPE(ULNA_I64, 2, 6), words = F32(99, 7);
    assert_int_equal(ulna_group_norm(&context, &x, 3, NULL, NULL), ULNA_OK);
    assert_memory_equal(plan.output.shape, x.shape, 3 * sizeof(int64_t));
    assert_int_equal(ulna_embed_layer_norm(&context, &ids, &words, NULL, NULL), ULNA_OK);
    assert_memory_equal(plan.output.shape, x.shape, 3 * sizeof(int64_t));
    assert_int_equal(plan.output.type, ULNA_F32);
    assert_int_equal(plan.workspace_size, 0);

    ulna_layer_norm_options newer = ULNA_LAYER_NORM_OPTIONS_INIT;
    newer.reserved = 1;
    assert_failure(ulna_rms_norm(&context, &x, NULL, &newer), &error, ULNA_UNSUPPORTED, "reserved");
    ulna_mean_variance_options moments = ULNA_MEAN_VARIANCE_OPTIONS_INIT;
    moments.normalize_variance = 2;
    assert_failure(ulna_mean_variance_norm(&context, &x, NULL, &moments), &error, INVALID,
                   "normalize_variance: must be 0 or 1: 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_options_are_refused),
        cmocka_unit_test(mismatched_tensors_are_refused),
        cmocka_unit_test(a_bad_id_writes_nothing),
        cmocka_unit_test(a_refused_kernel_writes_no_mask_lengths),
        cmocka_unit_test(overlap_is_refused),
        cmocka_unit_test(a_plan_needs_no_data_and_no_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
