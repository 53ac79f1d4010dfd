#include "tests/kit/cases/nms.h"
#include "tests/kit/harness.h"

/* One sample and class. */
static void check_selection(ulna_nms_options options, const double *boxes, size_t coordinates,
                            const double *scores, size_t count, const double *indices, size_t kept)
{
    FOR_EACH_FLOAT_TYPE (type) {
        test_case t = nms_test_case(&options, SHAPE(type, 1, 1, (int64_t)count), 6);
        operand *o = t.operands;
        o[NMS_BOXES] = test_case_listed_input(o[NMS_BOXES].shape, boxes, coordinates);
        o[NMS_SCORES] = test_case_listed_input(o[NMS_SCORES].shape, scores, count);
        double rows[18];
        for (size_t i = 0; i < COUNT(rows); i++)
            rows[i] = i / 3 >= kept ? -1 : i % 3 == 2 ? indices[i / 3] : 0;
        check_known_values(&t, NMS_SELECTED, rows, COUNT(rows));
        check_known_values(&t, NMS_COUNT, (const double[]){(double)kept}, 1);
    }
}

static void thresholds_are_strict_and_ties_go_to_the_first(void **state)
{
    (void)state;
    ulna_nms_options options = ULNA_NMS_OPTIONS_INIT;
    /* The second is half of the first, and the third is the first with its corners flipped. */
#define BOXES COUNTED(0, 0, 2, 2, 0, 0, 2, 1, 2, 0, 0, 2, 5, 5, 6, 6)
    check_selection(options, BOXES, COUNTED(0.5, 0.25, 0.5, 0.75), COUNTED(3, 0, 1));
    options.score_threshold = -INFINITY;
    check_selection(options, BOXES, COUNTED(-0.0, -INFINITY, 0, NAN), COUNTED(0, 1));
    options.iou_threshold = 0.49f;
    check_selection(options, BOXES, COUNTED(-2, -3, -1, -4), COUNTED(2, 3));
    options.iou_threshold = 1;
    options.score_threshold = 0.25f;
    check_selection(options, BOXES, COUNTED(0.5, 0.25, 0.5, 0.75), COUNTED(3, 0, 2));
    options.max_per_class = 1;
    check_selection(options, BOXES, COUNTED(0.5, 0.25, 0.5, 0.75), COUNTED(3));
    options.max_per_class = 0;
    check_selection(options, BOXES, COUNTED(0.5, 0.25, 0.5, 0.75), NULL, 0);
#undef BOXES
}

static void boxes_without_area_overlap_nothing(void **state)
{
    (void)state;
    ulna_nms_options options = ULNA_NMS_OPTIONS_INIT;
    options.iou_threshold = 0;
    check_selection(options, COUNTED(0, 0, 2, 2, 1, 0, 1, 2, 0, NAN, 2, 2, 2, 0, 3, 2, 1, 1, 3, 3),
                    COUNTED(5, 4, 3, 2, 1), COUNTED(0, 1, 2, 3));
    options.box_format = ULNA_BOX_CENTER;
    check_selection(options, COUNTED(1, 1, 2, 2, 1, 1, -2, -2, 2.5, 1, 2, 2, 3, 1, 2, 2),
                    COUNTED(4, 3, 2, 1), COUNTED(0, 1, 3));
}

/* Of boxes by their centres. */
static double overlap(ulna_type type, const void *boxes, size_t a, size_t b)
{
    double shared = 1, areas[] = {1, 1};
    for (size_t axis = 0; axis < 2; axis++) {
        const double p = element_get(type, boxes, 4 * a + 2 + axis);
        const double q = element_get(type, boxes, 4 * b + 2 + axis);
        const double apart =
            element_get(type, boxes, 4 * a + axis) - element_get(type, boxes, 4 * b + axis);
        shared *= fmax(0, fmin(fmin(p, q), (p + q) / 2 - fabs(apart)));
        areas[0] *= p;
        areas[1] *= q;
    }
    return shared / (areas[0] + areas[1] - shared);
}

/* Takes the best box that is left, strikes out those that it overlaps, and repeats. */
static void many_boxes_follow_the_definition(void **state)
{
    (void)state;
    enum { BOXES = 530, CLASSES = 2, MOST = 70, ROOM = 2 * CLASSES * MOST };
    static const double counts[] = {90, 1000};
    const ulna_nms_options options = {sizeof options, ULNA_BOX_CENTER, 0.1f, 0.75f, MOST, 0, NULL};
    FOR_EACH_FLOAT_TYPE (type) {
        test_case t = nms_test_case(&options, SHAPE(type, 2, CLASSES, BOXES), ROOM);
        t.operands[NMS_BOX_COUNTS] = test_case_listed_input(SHAPE(ULNA_I64, 2), counts, 2);
        test_case_values inputs = test_case_generate(&t);
        double rows[ROOM + 1][3], left[BOXES];
        size_t total = 0;
        for (size_t list = 0; list < (size_t)2 * CLASSES; list++) {
            const size_t sample = list / CLASSES, count = sample ? BOXES : 90;
            for (size_t i = 0; i < count; i++)
                left[i] = element_get(type, inputs.operands[NMS_SCORES], list * BOXES + i);
            for (size_t kept = 0; kept < MOST; kept++, total++) {
                size_t best = 0;
                for (size_t i = 0; i < count; i++)
                    best = left[i] > left[best] ? i : best;
                if (left[best] <= options.score_threshold)
                    break;
                rows[total][0] = (double)sample;
                rows[total][1] = (double)(list % CLASSES);
                rows[total][2] = (double)best;
                left[best] = 0;
                for (size_t i = 0; i < count; i++)
                    if (left[i] > options.score_threshold &&
                        overlap(type, inputs.operands[NMS_BOXES], sample * BOXES + best,
                                sample * BOXES + i) > 0.1)
                        left[i] = 0;
            }
        }
        test_case_values_free(&inputs);
        t.operands[NMS_SELECTED].shape = SHAPE(ULNA_I64, (int64_t)total - 1, 3);
        check_known_values(&t, NMS_SELECTED, (const double *)rows, 3 * total);
        check_known_values(&t, NMS_COUNT, (const double[]){(double)total}, 1);
        check_test_case(&t, type == ULNA_F32 ? TRY_CHANNELS_LAST | TRY_PARTS : TRY_SCATTERED);
    }
}

static void bad_arguments_are_refused(void **state)
{
    (void)state;
    ulna_nms_options options = ULNA_NMS_OPTIONS_INIT;
    test_case t = nms_test_case(&options, SHAPE(ULNA_F32, 1, 2, 3), 6);
    t.operands[NMS_BOX_COUNTS] = test_case_input(SHAPE(ULNA_I64, 1), -1, 0);
    check_refused(&t, ULNA_INDEX_OUT_OF_RANGE, "box_counts");
    t.operands[NMS_SCORES].shape = SHAPE(ULNA_F32, 1, 3, 2);
    check_refused(&t, ULNA_INVALID_ARGUMENT, "scores: wrong extent");
    options.max_per_class = -1;
    check_refused(&t, ULNA_INVALID_ARGUMENT, "max_per_class");
    options.iou_threshold = 1.5f;
    check_refused(&t, ULNA_INVALID_ARGUMENT, "iou_threshold");
    options.box_format = ULNA_BOX_CENTER + 1;
    check_refused(&t, ULNA_UNSUPPORTED, "box_format");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thresholds_are_strict_and_ties_go_to_the_first),
        cmocka_unit_test(boxes_without_area_overlap_nothing),
        cmocka_unit_test(many_boxes_follow_the_definition),
        cmocka_unit_test(bad_arguments_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
