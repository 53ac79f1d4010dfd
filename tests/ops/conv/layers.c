#include <stdio.h>

#include "tests/ops/conv/checks.h"

test_case nhwc_layer(conv_settings *s, sum_kind sums, int64_t batch, int64_t inputs, int64_t height,
                     int64_t width)
{
    *s = with_sums(*s, sums);
    test_case t = conv_nhwc_test_case(s, SHAPE(type_of(sums), batch, inputs, height, width));
    snprintf(t.name, sizeof t.name, "sums %d, %d to %d channels of %d x %d", (int)sums, (int)inputs,
             (int)s->outputs, (int)height, (int)width);
    return t;
}

typedef enum { DENSE, FIRST, GROUPED, DEPTHWISE } layer_kind;

static const struct {
    layer_kind kind;
    int32_t kernel, stride;
} layers[] = {{DENSE, 1, 1},     {DENSE, 3, 1},     {DENSE, 3, 2},
              {FIRST, 3, 2},     {GROUPED, 3, 1},   {DEPTHWISE, 3, 1},
              {DEPTHWISE, 3, 2}, {DEPTHWISE, 5, 1}, {DEPTHWISE, 5, 2}};
const size_t usual_layer_count = COUNT(layers);

static int32_t even_if_grouped(size_t layer, int32_t channels)
{
    return channels + (layers[layer].kind == GROUPED ? channels % 2 : 0);
}

conv_settings usual_settings(size_t layer, int32_t channels, sum_kind sums)
{
    const layer_kind kind = layers[layer].kind;
    const int32_t groups = kind == DEPTHWISE ? channels : kind == GROUPED ? 2 : 1;
    return with_sums(conv_square(even_if_grouped(layer, channels), layers[layer].kernel,
                                 layers[layer].stride, groups),
                     sums);
}

test_case usual_test_case(size_t layer, const conv_settings *s, sum_kind sums, int32_t channels,
                          int64_t height, int64_t width)
{
    const bool is_first = layers[layer].kind == FIRST;
    const int64_t inputs = is_first ? 3 : even_if_grouped(layer, channels);
    test_case t = conv_nhwc_test_case(s, SHAPE(type_of(sums), 1, inputs, height, width));
    t.operands[CONV_X].channels_last = !is_first;
    return t;
}

ulna_status plan_conv(const test_case *t, ulna_context context, ulna_plan *plan)
{
    test_case_run run = {.test_case = t};
    for (size_t k = 0; k < TEST_CASE_MAX_OPERANDS; k++) {
        const operand *o = &t->operands[k];
        const int64_t *n = o->shape.shape;
        if (o->role == OPERAND_ABSENT)
            continue;
        run.placed[k].view = o->channels_last
                                 ? ulna_dense_nhwc(o->shape.type, NULL, n[0], n[2], n[3], n[1])
                                 : o->shape;
        run.tensors[k] = &run.placed[k].view;
    }
    context.plan = plan;
    return t->call(&context, &run);
}
