#include "provider/fusions.h"

/* These take NCHWc images as they come. */
static const char keep_blocks[] =
    "Add AveragePool BatchNormalization Clip Concat Div Erf Gelu GlobalAveragePool GlobalMaxPool "
    "HardSigmoid HardSwish LeakyRelu MaxPool Mul QuickGelu Relu Resize Sigmoid Sum Tanh Upsample";

static const char conv_epilogues[] = "Clip HardSigmoid LeakyRelu Relu Sigmoid Tanh";
static const char gemm_epilogues[] =
    "Elu HardSigmoid LeakyRelu Relu Selu Sigmoid Softplus Softsign Tanh ThresholdedRelu";

/* These run on the codes when they stand between DequantizeLinear and QuantizeLinear. */
static const char have_integer_kernels[] =
    "Add Concat Expand LeakyRelu Mul Reshape Sigmoid Slice Softmax Transpose Unsqueeze Where";

static bool reads_blocked_image(const node *n)
{
    for (size_t i = 0; i < n->input_count && is_one_of(n, keep_blocks); i++)
        if (n->inputs[i] && n->inputs[i]->is_blocked)
            return true;
    return false;
}

void mark_blocked_images(graph *g)
{
    for (size_t i = 0; i < g->node_count; i++) {
        const node *n = g->nodes[i];
        const value *filter = is_one_of(n, "Conv") ? input_of(n, 1) : NULL;
        if (output_of(n, 0) && !n->outputs[0]->is_in_region)
            n->outputs[0]->is_blocked =
                filter ? filter->is_constant && filter->declared.rank == 4 : reads_blocked_image(n);
    }
}

/* The node outside the step that makes an input for this node alone. */
static const node *feeder(const step *s, const node *n, size_t input)
{
    const value *v = input_of(n, input);
    return only_reader(v) && !has_node(s, v->producer) ? v->producer : NULL;
}

static bool is_dequantized(const value *v) { return is_one_of(producer_of(v), "DequantizeLinear"); }

static bool is_quantized_next(const node *n)
{
    for (const reader *r = n->outputs[0]->readers; r; r = r->next)
        if (is_one_of(r->node, "QuantizeLinear"))
            return true;
    return false;
}

static bool would_run_on_codes(const node *n)
{
    if (is_one_of(n, "MatMul Gemm"))
        return is_dequantized(n->inputs[0]) && is_dequantized(n->inputs[1]);
    if (is_one_of(n, "Relu Clip"))
        return is_quantized_next(n);
    return is_dequantized(input_of(n, is_one_of(n, "Where") ? 1 : 0)) &&
           is_one_of(n, have_integer_kernels) && is_quantized_next(n);
}

static bool ends_quantized_product(const node *n)
{
    if (is_one_of(n, "MatMul"))
        return is_dequantized(n->inputs[1]);
    for (size_t i = 0; i < 2 && is_one_of(n, "Mul"); i++) {
        const node *cast = producer_of(n->inputs[i]);
        if (is_one_of(cast, "Cast") && is_one_of(producer_of(cast->inputs[0]), "MatMulInteger"))
            return true;
    }
    return is_one_of(n, "MatMulNBits MatMulIntegerToFloat DynamicQuantizeMatMul");
}

static bool is_bias_of_quantized_product(const step *s, const node *n)
{
    for (size_t i = 0; i < 2 && is_one_of(n, "Add"); i++)
        if (n->inputs[1 - i]->is_constant && ends_quantized_product(feeder(s, n, i)))
            return true;
    return false;
}

static bool is_their_conv(const node *n)
{
    return is_one_of(n, "Conv") && !n->outputs[0]->is_in_region;
}

static bool adds_to_conv(const step *s, const node *n)
{
    return is_one_of(n, "Add") &&
           (is_their_conv(feeder(s, n, 0)) || is_their_conv(feeder(s, n, 1)));
}

static bool is_conv_epilogue(const step *s, const node *n)
{
    const node *before = feeder(s, n, 0);
    return adds_to_conv(s, n) ||
           (is_one_of(n, conv_epilogues) && (is_their_conv(before) || adds_to_conv(s, before)));
}

/* We fuse these ourselves where we can, so this is a form that only the runtime may know. */
static bool is_part_of_formula(const step *s)
{
    const node *n = s->nodes[0], *next = only_reader(n->outputs[0]);
    if (is_one_of(n, "Sqrt")) {
        const node *sum = producer_of(n->inputs[0]);
        return is_one_of(sum, "Add") && (is_one_of(producer_of(sum->inputs[0]), "ReduceMean") ||
                                         is_one_of(producer_of(sum->inputs[1]), "ReduceMean"));
    }
    if (is_one_of(n, "Erf Tanh"))
        return is_one_of(next, "Add") && is_one_of(only_reader(next->outputs[0]), "Mul");
    return is_one_of(n, "Sigmoid") && is_one_of(next, "Mul") &&
           (next->inputs[0] == n->inputs[0] || next->inputs[1] == n->inputs[0]);
}

const char *fusion_broken_by(const step *s, bool casts_f16)
{
    const bool runs_in_f32 = s->output_type == ULNA_F32 || casts_f16;
    for (size_t i = 0; i < s->node_count; i++) {
        const node *n = s->nodes[i];
        if (!(s->op->flags & IS_QUANTIZED) && would_run_on_codes(n))
            return "the runtime fuses it with its QuantizeLinear and DequantizeLinear nodes";
        if (is_bias_of_quantized_product(s, n))
            return "the runtime fuses this bias into its quantized product";
        if (runs_in_f32 && is_conv_epilogue(s, n))
            return "the runtime fuses it into the Conv before it";
        if (runs_in_f32 && is_one_of(n, gemm_epilogues) && is_one_of(feeder(s, n, 0), "Gemm"))
            return "the runtime fuses it into the Gemm before it";
        if (runs_in_f32 && reads_blocked_image(n))
            return "the runtime would have to change the image's layout for it, and back";
    }
    if (is_one_of(s->nodes[0], "MatMulInteger") && is_one_of(only_reader(s->outputs[0]), "Cast"))
        return "the runtime may fuse it with the Cast and the scales after it";
    return is_part_of_formula(s) ? "the runtime may fuse the norm or activation that it is part of"
                                 : NULL;
}
