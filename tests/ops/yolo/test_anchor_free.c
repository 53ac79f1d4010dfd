#include "tests/kit/cases/yolo.h"
#include "tests/kit/harness.h"

static void set_values(test_case *t, int k, const double *values, size_t count)
{
    t->operands[k] = test_case_listed_input(t->operands[k].shape, values, count);
}

/* A row of three cells, 8 wide and 4 high. The middle one only reaches the threshold. */
static void bins_become_corners_and_logits_scores(void **state)
{
    (void)state;
    const double no = -INFINITY;
    ulna_yolo_anchor_free_options options = {sizeof options, 0.5f, 0};
    FOR_EACH_FLOAT_TYPE (type) {
        test_case t = anchor_free_test_case(&options, SHAPE(type, 1, 3, 1, 3), 2, 1, 2);
        const double bins[] = {0, 0, 900, 0,  0, 900, 0,  0, no, no, 0, 0,
                               0, 0, 0,   no, 0, 0,   no, 0, 0,  0,  0, no};
        const double logits[] = {NAN, 0, INFINITY, no, -1, 0, INFINITY, -2, INFINITY};
        set_values(&t, ANCHOR_FREE_DISTANCES, bins, COUNT(bins));
        set_values(&t, ANCHOR_FREE_CLASSES, logits, COUNT(logits));
        t.operands[ANCHOR_FREE_SCORES].bound.absolute = 1e-37;
        options.best_class_only = 0;
        check_known_values(&t, ANCHOR_FREE_COUNTS, COUNTED(2));
        check_known_values(&t, ANCHOR_FREE_BOXES, COUNTED(0, 2, 4, 6, 16, -2, 24, 2));
        check_known_values(&t, ANCHOR_FREE_SCORES, COUNTED(NAN, 1, 0, 0.5, 1, 1));
        options.best_class_only = 1;
        check_known_values(&t, ANCHOR_FREE_SCORES, COUNTED(0, 1, 0, 0, 1, 0));
    }
}

static void levels_follow_each_other_and_one_bin_is_a_distance(void **state)
{
    (void)state;
    const ulna_yolo_anchor_free_options options = {sizeof options, 0, 0};
    test_case t = anchor_free_test_case(&options, SHAPE(ULNA_F32, 1, 1, 2, 1), 1, 3, 3);
    const double distances[] = {1.5};
    for (int k = 0; k < 3; k++)
        set_values(&t, ANCHOR_FREE_DISTANCES + 2 * k, distances, 1);
    check_known_values(&t, ANCHOR_FREE_COUNTS, COUNTED(4));
    check_known_values(&t, ANCHOR_FREE_BOXES,
                       COUNTED(-8, -4, 16, 8, -8, 0, 16, 12, -16, -8, 32, 16));
}

static double one_high_class(const test_case *t, size_t index, double unit)
{
    const int64_t *shape = t->operands[ANCHOR_FREE_CLASSES].shape.shape;
    return index + 1 == (size_t)(shape[1] * shape[3]) ? INFINITY : -100 - unit;
}

static void the_last_class_of_the_last_cell_counts(void **state)
{
    (void)state;
    const ulna_yolo_anchor_free_options options = ULNA_YOLO_ANCHOR_FREE_OPTIONS_INIT;
    static const int64_t sizes[][2] = {{261, 2}, {2, 261}};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        test_case t = anchor_free_test_case(
            &options, SHAPE(ULNA_F32, 1, sizes[i][0], 1, sizes[i][1]), 1, 1, 1);
        t.operands[ANCHOR_FREE_CLASSES].generate = one_high_class;
        t.operands[ANCHOR_FREE_SCORES].bound.absolute = 1e-37;
        double scores[261] = {0};
        scores[sizes[i][0] - 1] = 1;
        check_known_values(&t, ANCHOR_FREE_COUNTS, COUNTED(1));
        check_known_values(&t, ANCHOR_FREE_SCORES, scores, (size_t)sizes[i][0]);
        check_test_case(&t, TRY_CHANNELS_LAST);
    }
}

static void every_layout_works(void **state)
{
    (void)state;
    const ulna_yolo_anchor_free_options options = {sizeof options, 0.45f, 0};
    FOR_EACH_FLOAT_TYPE (type) {
        const int64_t bins = type == ULNA_F32 ? 17 : 64;
        const test_case t = anchor_free_test_case(&options, SHAPE(type, 2, 19, 2, 3), bins, 2, 5);
        check_test_case(&t, TRY_LAYOUTS | TRY_PARTS);
    }
}

static void bad_arguments_are_refused(void **state)
{
    (void)state;
    ulna_yolo_anchor_free_options options = ULNA_YOLO_ANCHOR_FREE_OPTIONS_INIT;
    test_case t = anchor_free_test_case(&options, SHAPE(ULNA_F32, 1, 3, 2, 2), 65, 2, 4);
    check_refused(&t, ULNA_INVALID_ARGUMENT, "1 to 64 bins");
    t = anchor_free_test_case(&options, SHAPE(ULNA_F32, 1, 3, 2, 2), 16, 2, 4);
    t.operands[ANCHOR_FREE_CLASSES + 2].shape = SHAPE(ULNA_F32, 1, 4, 1, 1);
    check_refused(&t, ULNA_INVALID_ARGUMENT, "classes: wrong extent");
    options.threshold = -1;
    check_refused(&t, ULNA_INVALID_ARGUMENT, "threshold");
}

static void a_levels_reserved_fields_must_be_null(void **state)
{
    (void)state;
    const ulna_tensor grid = SHAPE(ULNA_F32, 1, 4, 2, 2), counts = SHAPE(ULNA_I64, 1);
    ulna_yolo_level levels[] = {{&grid, &grid, 8, 8, {NULL}}, {&grid, &grid, 8, 8, {NULL}}};
    ulna_plan plan;
    ulna_context context = ULNA_CONTEXT_INIT;
    context.plan = &plan;
    for (size_t i = 0; i < COUNT(levels[1].reserved); i++) {
        levels[1].reserved[i] = levels;
        assert_int_equal(
            ulna_yolo_decode_anchor_free(&context, levels, 2, NULL, NULL, &counts, NULL),
            ULNA_UNSUPPORTED);
        levels[1].reserved[i] = NULL;
    }
    assert_int_equal(ulna_yolo_decode_anchor_free(&context, levels, 2, NULL, NULL, &counts, NULL),
                     ULNA_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bins_become_corners_and_logits_scores),
        cmocka_unit_test(levels_follow_each_other_and_one_bin_is_a_distance),
        cmocka_unit_test(the_last_class_of_the_last_cell_counts),
        cmocka_unit_test(every_layout_works),
        cmocka_unit_test(bad_arguments_are_refused),
        cmocka_unit_test(a_levels_reserved_fields_must_be_null)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
