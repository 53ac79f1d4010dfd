/* A layer norm or an RMS norm, as one node or spelled out, and the residual sum before it. */
#include "operators/operators.h"
#include "operators/table.h"
#include "operators/views.h"
#include "patterns/patterns.h"

enum {
    SCALED = FIRST_SLOT,
    BIAS,
    NARROW,
    NORMAL,
    SCALE,
    INVERSE,
    ONE,
    DEVIATION,
    PADDED,
    VARIANCE,
    EPSILON,
    SQUARE,
    CENTRED,
    MEAN,
    WIDE,
    SUM,
    X,
    RESIDUAL
};

/* An fp16 model may cast to fp32 for the statistics, and back before the scale. */
static const rule rules[] = {
    {RESULT, "Add", {SCALED, BIAS}},
    {RESULT, SAME, {SCALED}},
    {SCALED, "Mul", {NARROW, SCALE}},
    {SCALED, SAME, {NARROW}},
    {NARROW, "Cast", {NORMAL}},
    {NARROW, SAME, {NORMAL}},
    {NORMAL, "Div", {CENTRED, DEVIATION}},
    {NORMAL, "Mul", {CENTRED, INVERSE}},
    {NORMAL, "LayerNormalization", {SUM}},
    {NORMAL, "RMSNormalization", {SUM}},
    {NORMAL, "SimplifiedLayerNormalization", {SUM}},
    {INVERSE, "Reciprocal", {DEVIATION}},
    {INVERSE, "Div", {ONE, DEVIATION}},
    {DEVIATION, "Sqrt", {PADDED}},
    {PADDED, "Add", {VARIANCE, EPSILON}},
    {VARIANCE, "ReduceMean", {SQUARE}},
    {SQUARE, "Pow", {CENTRED}, 2},
    {SQUARE, "Mul", {CENTRED, CENTRED}},
    {CENTRED, "Sub", {WIDE, MEAN}},
    {CENTRED, SAME, {WIDE}},
    {MEAN, "ReduceMean", {WIDE}},
    {WIDE, "Cast", {SUM}},
    {WIDE, SAME, {SUM}},
    {SUM, "Add", {X, RESIDUAL}},
    {SUM, SAME, {X}},
};

/* The count of axes that a ReduceMean spans, if they are the last and it keeps them; or else 0. */
static int32_t trailing_axes(node *n)
{
    const step mean = step_of(n);
    attribute axes;
    if (!integer(&mean, "keepdims", 1) ||
        !read_list(&mean, "axes", tensor_of(mean.inputs[1]), &axes))
        return 0;
    const int32_t rank = mean.inputs[0]->declared.rank, count = (int32_t)axes.count;
    for (int32_t i = 0; i < count; i++) {
        if (axes.integers[i] >= 0 && axes.integers[i] >= rank)
            return 0;
        axes.integers[i] -= axes.integers[i] < 0 ? 0 : rank;
    }
    uint32_t set;
    return normalize_axes(&axes, count, &set) ? count : 0;
}

static bool has_only_harmless_casts(const match *m)
{
    const ulna_type input = m->values[SUM]->declared.type, inner = m->values[WIDE]->declared.type;
    const ulna_type result = m->values[NARROW]->declared.type;
    if (m->nodes[NARROW] && m->values[NARROW] == m->values[RESULT])
        return false; /* the runtime may still merge that Cast with one of its own */
    return is_float(input) && is_float(result) &&
           (input == inner || (inner == ULNA_F32 && result == input));
}

static bool build_spelled_out(const match *m, step *s)
{
    value *const *values = m->values;
    const int32_t axes = trailing_axes(m->nodes[VARIANCE]);
    const float epsilon = scalar_of(values[EPSILON]);
    /* With no epsilon a constant row is NaN, where ulna gives 0. */
    if (axes == 0 || (values[MEAN] && trailing_axes(m->nodes[MEAN]) != axes) || !(epsilon > 0) ||
        (values[ONE] && scalar_of(values[ONE]) != 1) ||
        (values[SCALE] && !values[SCALE]->is_constant) ||
        (values[BIAS] && !values[BIAS]->is_constant) || !has_only_harmless_casts(m))
        return false;
    s->op = find_operator("", values[MEAN] ? "LayerNormalization" : "RMSNormalization");
    s->inputs[1] = values[SCALE];
    s->inputs[2] = values[BIAS];
    add_attribute(s, "axis")->integers[0] = -axes;
    add_attribute(s, "epsilon")->real = epsilon;
    return true;
}

static bool build(const match *m, step *s)
{
    if (!m->values[VARIANCE]) {
        if (m->values[NORMAL] != m->values[RESULT])
            return false;
        *s = step_of(m->nodes[NORMAL]);
    } else if (!build_spelled_out(m, s)) {
        return false;
    }
    s->inputs[0] = m->values[X];
    s->inputs[RESIDUAL_INPUT] = m->values[RESIDUAL];
    snprintf(s->label, sizeof s->label, "%s%s", m->values[RESIDUAL] ? "residual+" : "",
             s->op->type);
    return true;
}

const pattern norm_pattern = {rules, COUNT(rules), build};
