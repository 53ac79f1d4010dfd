/* The linear layer. */
#include "tests/system/fuzz/ops/packed.h"

enum { X, WEIGHTS, RESIDUAL, Y };

static void draw_linear(call_case *c)
{
    OPTIONS(c, options, ulna_linear_options, ULNA_LINEAR_OPTIONS_INIT);
    c->first_options_size = offsetof(ulna_linear_options, residual);
    c->budget = c->budget > 3000 ? 6000 : c->budget;
    const ulna_tensor shape = draw_shape(c, FLOAT_TYPES, 1, ULNA_MAX_RANK);
    const int64_t inputs = shape.shape[shape.rank - 1], count = ulna_element_count(&shape);
    ulna_tensor output = shape;
    const int64_t outputs = output.shape[shape.rank - 1] =
        c->has_huge_axis && inputs > INT32_MAX ? 1 : draw_extent(c, c->budget * 50 / (count + 20));
    options->sum_in_f16 = PICK(c, int32_t, 0, 0, 1, -7);
    options->allows_workspace = one_in(c, 2);
    if (one_in(c, 2))
        c->f = options->activation = draw_activation(c);
    argument *x = add_input(c, "x", shape, -1, 1);
    argument *weights = add_weights(c, inputs, outputs);
    argument *residual = add_broadcast(c, "residual", output, TYPE_BIT(shape.type), -1, 1);
    maybe_option(c, residual, &options->residual);
    argument *y = add_output(c, "y", output, sum_tolerance(shape.type, sqrt((double)inputs)));
    y->may_be = 1 << RESIDUAL;
    argument *bias = add_typed(c, "bias", SHAPE(shape.type, outputs), FLOAT_TYPES, -1, 1);
    maybe_option(c, bias, &options->bias);
    x->oddness = weights->oddness = residual->oddness = one_in(c, 6) ? WITH_INFINITIES : IN_RANGE;
    if (c->f.kind != ULNA_ACTIVATION_IDENTITY || options->sum_in_f16) {
        /* Exact sums, since an activation may be steep or jump. */
        x->step = weights->step = bias->step = residual->step = 0.5;
        y->bound = bound_of_activation(&c->f, shape.type, (double)inputs + 2);
        y->bound.of_largest = reduction_tolerance(shape.type).of_largest;
    }
}

static ulna_status call_packed(const call_case *c, const call_pointers *p,
                               const ulna_packed_weights *weights)
{
    (void)c;
    return ulna_linear(p->context, p->tensors[X], weights, p->tensors[Y], p->options);
}

static ulna_status call_linear(const call_case *c, const call_pointers *p)
{
    return call_with_packed(c, p, p->tensors[WEIGHTS], call_packed);
}

const fuzzed_op fuzzed_linear = {"linear", draw_linear, call_linear};
