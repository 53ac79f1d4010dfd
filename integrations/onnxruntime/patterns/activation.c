/* activation(product + bias + residual), in which any part may be missing. The product may be a
 * convolution, whose residual may come last. Also activation(x) times a value, as in SwiGLU. */
#include <math.h>

#include "operators/operators.h"
#include "operators/table.h"
#include "patterns/patterns.h"
#include "patterns/product.h"

static const rule rules[] = {
    {RESULT, SAME, {ACTIVATED}},
    {RESULT, "Mul", {ACTIVATED, VALUE}},
    {RESULT, "QuantizeLinear", {ACTIVATED}},
    {RESULT, "Add", {ACTIVATED, LAST_RESIDUAL}},
    {ACTIVATED, "Mul", {GATED}, 0.5f},
    {ACTIVATED, "Mul", {HALF_X, GATE}},
    {ACTIVATED, "Mul", {X, HALF_GATE}},
    {ACTIVATED, "Mul", {X, SIGMOID}},
    {ACTIVATED, "Mul", {X, HARD_SIGMOID}},
    {ACTIVATED, "Mul", {X, FACTOR}},
    {ACTIVATED, ANY, {X}},
    {ACTIVATED, SAME, {X}},
    {GATED, "Mul", {X, GATE}},
    {HALF_X, "Mul", {X}, 0.5f},
    {HALF_GATE, "Mul", {GATE}, 0.5f},
    {GATE, "Add", {CURVE}, 1},
    {CURVE, "Erf", {ERF_INPUT}},
    {CURVE, "Tanh", {TANH_INPUT}},
    {ERF_INPUT, "Div", {X}, 1.41421356f},
    {ERF_INPUT, "Mul", {X}, 0.70710678f},
    {TANH_INPUT, "Mul", {CUBIC}, 0.79788456f},
    {CUBIC, "Add", {X, SMALL_CUBE}},
    {SMALL_CUBE, "Mul", {CUBE}, 0.044715f},
    {CUBE, "Pow", {X}, 3},
    {CUBE, "Mul", {X, SQUARE}},
    {SQUARE, "Mul", {X, X}},
    {SIGMOID, "Sigmoid", {SLOPED}},
    {SLOPED, SAME, {X}},
    {SLOPED, "Mul", {X, SLOPE}},
    {HARD_SIGMOID, "HardSigmoid", {X}},
    {X, "Add", {BIASED, RESIDUAL}},
    {X, SAME, {BIASED}},
    {BIASED, "Add", {PRODUCT, BIAS}},
    {BIASED, SAME, {PRODUCT}},
    {PRODUCT, "MatMul", {REAL_X, REAL_WEIGHTS}},
    {PRODUCT, "Gemm", {REAL_X, REAL_WEIGHTS, REAL_BIAS}},
    {PRODUCT, "Gemm", {REAL_X, REAL_WEIGHTS}},
    {PRODUCT, "Mul", {REAL_SUMS, SCALES}},
    {PRODUCT, "BatchNormalization", {CONV}},
    {PRODUCT, ANY, {INPUT}},
    {PRODUCT, SAME, {INPUT}},
    {CONV, "Conv", {INPUT}},
    {REAL_X, "DequantizeLinear", {INPUT}},
    {REAL_WEIGHTS, "DequantizeLinear"},
    {REAL_BIAS, "DequantizeLinear"},
    {REAL_SUMS, "Cast", {SUMS}},
    {SUMS, "MatMulInteger", {CODES}},
    {SCALES, "Mul", {X_SCALE, WEIGHT_SCALE}},
    {SCALES, SAME, {X_SCALE}},
    {CODES, "DynamicQuantizeLinear", {INPUT}},
    {CODES, SAME, {INPUT}},
};

static bool read_activation_node(node *n, ulna_activation *f)
{
    const step s = step_of(n);
    if (s.op->run == run_activation) {
        *f = activation_of(&s);
        return !s.inputs[1];
    }
    const value *min = s.inputs[1], *max = s.inputs[2];
    if (s.op->run != run_clip || (min && !min->declared.data) || (max && !max->declared.data))
        return false;
    *f = clamp_of(&s, tensor_of(min), tensor_of(max));
    return true;
}

/* Before opset 14, exporters spell hard swish with it. */
static bool is_hard_swish_gate(node *hard_sigmoid)
{
    const step s = step_of(hard_sigmoid);
    return fabsf(6 * real(&s, "alpha", 0) - 1) < 0x1p-21f && real(&s, "beta", 0) == 0.5f;
}

static bool read_activation(const match *m, ulna_activation *f)
{
    value *const *values = m->values;
    if (values[HARD_SIGMOID] && !is_hard_swish_gate(m->nodes[HARD_SIGMOID]))
        return false;
    if (values[HARD_SIGMOID])
        *f = ulna_hard_swish();
    else if (values[CURVE])
        *f = values[ERF_INPUT] ? ulna_gelu() : ulna_gelu_tanh();
    else if (values[SIGMOID])
        *f = values[SLOPE] ? ulna_swish(scalar_of(values[SLOPE])) : ulna_silu();
    else if (values[FACTOR])
        *f = ulna_affine(scalar_of(values[FACTOR]), -0.0f);
    else
        return !m->nodes[ACTIVATED] || read_activation_node(m->nodes[ACTIVATED], f);
    return isfinite(f->parameters[0]) && (!values[FACTOR] || f->parameters[0] != 0);
}

/* Squeeze-and-excite multiplies by a small tensor's sigmoid: only the GLUs' functions are taken. */
static bool build_gated(const match *m, ulna_activation f, step *s)
{
    static const operation gated = {"", run_gated, 2};
    value *gate = m->values[X], *other = m->values[VALUE];
    const char *name = f.kind == ULNA_ACTIVATION_SILU || f.kind == ULNA_ACTIVATION_SWISH ? "swiglu"
                       : f.kind == ULNA_ACTIVATION_GELU || f.kind == ULNA_ACTIVATION_GELU_TANH
                           ? "geglu"
                           : NULL;
    if (!name || gate != m->values[INPUT] || other->is_constant || !may_broadcast_to(gate, other) ||
        !may_broadcast_to(other, gate))
        return false;
    *s = (step){.op = &gated, .inputs = {gate, other}, .activation = f};
    snprintf(s->label, sizeof s->label, "%s", name);
    return true;
}

static void add_to_label(step *s, const char *part)
{
    const size_t used = strlen(s->label);
    snprintf(s->label + used, sizeof s->label - used, "%s%s", used ? "+" : "", part);
}

static bool build(const match *m, step *s)
{
    static const operation bias_activation = {"", run_activation, 2, .flags = TAKES_IMAGES};
    value *bias = m->values[BIAS];
    ulna_activation f = ulna_identity();
    if (!read_activation(m, &f))
        return false;
    if (m->values[VALUE])
        return build_gated(m, f, s);
    if (m->nodes[PRODUCT]) {
        if (!build_product(m, s))
            return false;
    } else if (m->nodes[RESULT] || m->values[RESIDUAL] || m->values[FACTOR] ||
               (bias && !bias->is_constant)) {
        return false;
    } else {
        *s = (step){.op = &bias_activation, .inputs = {m->values[INPUT], bias}};
    }
    s->activation = f;
    if (bias)
        add_to_label(s, "bias");
    if (m->values[RESIDUAL])
        add_to_label(s, "residual");
    if (f.kind)
        add_to_label(s, m->values[FACTOR] ? "scale" : ulna_activation_name(f.kind));
    if (m->values[LAST_RESIDUAL])
        add_to_label(s, "residual");
    if (quantizes(m))
        add_to_label(s, "quantize");
    return true;
}

const pattern activation_pattern = {rules, COUNT(rules), build};

/* A sum that no convolution can take, as after squeeze-and-excite, and then one activation node. */
static const rule sum_rules[] = {{RESULT, ANY, {X}}, {X, "Add", {INPUT, RESIDUAL}}};

static bool build_sum(const match *m, step *s)
{
    *s = step_of(m->nodes[X]);
    if (!read_activation_node(m->nodes[RESULT], &s->activation))
        return false;
    add_to_label(s, ulna_activation_name(s->activation.kind));
    return true;
}

const pattern sum_pattern = {sum_rules, COUNT(sum_rules), build_sum};
