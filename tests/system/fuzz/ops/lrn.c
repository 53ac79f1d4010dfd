/* Local response normalization. */
#include "tests/system/fuzz/ops/case.h"

static void draw_lrn(call_case *c)
{
    OPTIONS(c, options, ulna_lrn_options, ULNA_LRN_OPTIONS_INIT);
    const ulna_tensor shape = breaks(c, "x has channels")
                                  ? draw_shape(c, FLOAT_TYPES, 0, 1)
                                  : draw_shape(c, FLOAT_TYPES, 2, ULNA_MAX_RANK);
    c->number = c->budget <= 300 && one_in(c, 8) ? between(c, 1, 255) : between(c, 1, 7);
    options->region = (int32_t)pick(c, 3);
    options->alpha = PICK(c, float, 1e-4f, 0, 0.3f, 20);
    options->beta = PICK(c, float, 0.75f, 0.5f, 1, 0.3f, 2.2f);
    options->bias = PICK(c, float, 1, 2, 0.01f);
    options->averaged = !one_in(c, 2);
    if (breaks(c, "the window is from 1 to 255"))
        c->number = PICK(c, int64_t, 0, -1, 256, INT64_MIN, INT64_MAX, (INT64_C(1) << 32) + 1);
    if (breaks(c, "the region exists"))
        options->region = PICK(c, int32_t, -1, 3, INT32_MIN);
    if (breaks(c, "alpha is finite and not negative"))
        options->alpha = PICK(c, float, -1e-30f, NAN, INFINITY);
    if (breaks(c, "beta is finite and positive"))
        options->beta = PICK(c, float, 0, -1, NAN, INFINITY);
    if (breaks(c, "bias is positive and normal"))
        options->bias = PICK(c, float, 0, -1, NAN, INFINITY, FLT_MIN / 2);
    if (breaks(c, "averaged is 0 or 1"))
        options->averaged = PICK(c, int32_t, -1, 2);
    add_any_input(c, "x", shape, WITH_INFINITIES);
    add_output(c, "y", shape, sum_tolerance(shape.type, 0))->may_be = 1;
}

static ulna_status call_lrn(const call_case *c, const call_pointers *p)
{
    return ulna_lrn(p->context, p->tensors[0], c->number, p->tensors[1], p->options);
}

const fuzzed_op fuzzed_lrn = {"lrn", draw_lrn, call_lrn};
