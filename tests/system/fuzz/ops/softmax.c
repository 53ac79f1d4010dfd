/* Softmax and log-softmax. */
#include "tests/system/fuzz/ops/case.h"

static void draw_softmax(call_case *c)
{
    OPTIONS(c, options, ulna_softmax_options, ULNA_SOFTMAX_OPTIONS_INIT);
    const ulna_tensor shape = draw_shape(c, FLOAT_TYPES, 1, ULNA_MAX_RANK);
    c->form = pick(c, 2);
    draw_axis(c, shape.rank, &options->axis);
    options->beta = PICK(c, float, 1, 1, 1, 0.3f, 7, 1e-30f, 1e30f);
    if (breaks(c, "beta is from 1e-30 to 1e30"))
        options->beta = PICK(c, float, 0, -1, NAN, INFINITY, 1e-31f, 1e31f);
    argument *x = add_any_input(c, "x", shape, WITH_INFINITIES);
    const double mean = PICK(c, double, 0, 0, 1000, -1000);
    x->low += mean;
    x->high += mean;
    add_output(c, "y", shape, sum_tolerance(shape.type, c->form))->may_be = 1;
}

static ulna_status call_softmax(const call_case *c, const call_pointers *p)
{
    return (c->form ? ulna_log_softmax : ulna_softmax)(p->context, p->tensors[0], p->tensors[1],
                                                       p->options);
}

const fuzzed_op fuzzed_softmax = {"softmax or log_softmax", draw_softmax, call_softmax};
