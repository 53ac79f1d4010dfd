#include "tests/kit/cases/yolo.h"

#include <string.h>

#include "tests/kit/cases/activation.h"

static ulna_status call_yolo(const ulna_context *context, const test_case_run *run)
{
    const yolo_settings *settings = run->test_case->settings;
    return ulna_yolo(context, run->tensors[0], settings->classes, run->tensors[1],
                     &settings->options);
}

test_case yolo_test_case(const yolo_settings *settings, ulna_tensor shape)
{
    test_case t = activation_test_case(&settings->options.activation, shape);
    strcpy(t.name, "yolo");
    t.call = call_yolo;
    t.settings = settings;
    /* A rescaled centre can cancel, and then keeps the absolute error that it had near 1. */
    tolerance *bound = &t.operands[1].bound;
    if (settings->options.scale_x_y != 1 && type_is_floating(shape.type))
        bound->absolute = bound->ulps * type_ulp(shape.type, 1);
    return t;
}

static ulna_status call_decode(const ulna_context *context, const test_case_run *run)
{
    const ulna_tensor *const *tensors = run->tensors;
    return ulna_yolo_decode(context, tensors[DECODE_X], tensors[DECODE_ANCHORS],
                            tensors[DECODE_BOXES], tensors[DECODE_COUNTS],
                            run->test_case->settings);
}

test_case yolo_decode_test_case(const ulna_yolo_decode_options *options, ulna_tensor shape,
                                int64_t anchors, int64_t room)
{
    const int64_t batch = shape.shape[0];
    test_case t = {.name = "yolo_decode",
                   .operands = {type_is_floating(shape.type) ? test_case_input(shape, 0, 1)
                                                             : test_case_any_input(shape),
                                test_case_input(SHAPE(ULNA_F32, anchors, 2), 10, 300),
                                test_case_input(
                                    SHAPE(ULNA_F32, batch, room, shape.shape[1] / anchors), -2, -1),
                                test_case_output(SHAPE(ULNA_I64, batch), TOLERANCE_EXACT)},
                   .call = call_decode,
                   .settings = options};
    t.operands[DECODE_BOXES].role = OPERAND_UPDATED;
    return t;
}

static ulna_status call_anchor_free(const ulna_context *context, const test_case_run *run)
{
    const ulna_tensor *const *t = run->tensors;
    ulna_yolo_level levels[ANCHOR_FREE_MOST_LEVELS];
    int32_t count = 0;
    for (; count < ANCHOR_FREE_MOST_LEVELS && t[ANCHOR_FREE_CLASSES + 2 * count]; count++)
        levels[count] = (ulna_yolo_level){t[ANCHOR_FREE_DISTANCES + 2 * count],
                                          t[ANCHOR_FREE_CLASSES + 2 * count],
                                          (float)(8 << count),
                                          (float)(4 << count),
                                          {NULL}};
    return ulna_yolo_decode_anchor_free(context, levels, count, t[ANCHOR_FREE_BOXES],
                                        t[ANCHOR_FREE_SCORES], t[ANCHOR_FREE_COUNTS],
                                        run->test_case->settings);
}

test_case anchor_free_test_case(const ulna_yolo_anchor_free_options *options, ulna_tensor classes,
                                int64_t bins, int levels, int64_t room)
{
    const int64_t *n = classes.shape;
    test_case t = {.name = "yolo_decode_anchor_free",
                   .operands = {test_case_input(SHAPE(ULNA_F32, n[0], room, 4), -2, -1),
                                test_case_input(SHAPE(ULNA_F32, n[0], n[1], room), -2, -1),
                                test_case_output(SHAPE(ULNA_I64, n[0]), TOLERANCE_EXACT)},
                   .call = call_anchor_free,
                   .settings = options};
    t.operands[ANCHOR_FREE_BOXES].role = t.operands[ANCHOR_FREE_SCORES].role = OPERAND_UPDATED;
    t.operands[ANCHOR_FREE_BOXES].bound = (tolerance){.ulps = 1, .absolute = 3e-5 * (double)bins};
    t.operands[ANCHOR_FREE_SCORES].bound = (tolerance){.ulps = 4};
    for (int k = 0; k < levels; k++) {
        const int64_t height = (n[2] + (1 << k) - 1) >> k, width = (n[3] + (1 << k) - 1) >> k;
        t.operands[ANCHOR_FREE_DISTANCES + 2 * k] =
            test_case_input(SHAPE(classes.type, n[0], 4 * bins, height, width), -8, 8);
        t.operands[ANCHOR_FREE_CLASSES + 2 * k] =
            test_case_input(SHAPE(classes.type, n[0], n[1], height, width), -8, 0);
    }
    return t;
}
