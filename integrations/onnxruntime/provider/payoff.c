#include "provider/payoff.h"

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

#include "operators/operators.h"
#include "operators/table.h"
#include "provider/fusions.h"

#define LEAST_WINOGRAD_PIXELS 196 /* with fewer, its larger filters leave it bound by memory */
#define USUAL_MULTIPLY_ADDS 5e7   /* of a layer whose image has no declared size */
#define LEAST_GAINING_SHARE 0.4

static bool has_sme2(void)
{
#if defined(__aarch64__) && defined(__linux__)
    return getauxval(AT_HWCAP2) & 1UL << 37;
#else
    return false;
#endif
}

static bool has_integer_products(const graph *g)
{
    for (size_t i = 0; i < g->node_count; i++)
        if (is_one_of(g->nodes[i], "DynamicQuantizeMatMul MatMulInteger MatMulIntegerToFloat "
                                   "QLinearMatMul QuantizeLinear"))
            return true;
    return false;
}

/* On x86 the runtime's direct convolution is near the peak. ulna gains only by Winograd's method on
 * large images, and about three times as much where the runtime cannot block the channels. */
static int gain_on_nchwc(const step *conv, int64_t pixels)
{
    const ulna_tensor *filters = &conv->inputs[1]->declared;
    const int64_t inputs = filters->shape[1], block = integer(conv, "group", 1) > 1 ? 16 : 4;
    if (filters->rank != 4 || (inputs > 3 && inputs % block != 0))
        return 3;
    return filters->shape[2] == 3 && filters->shape[3] == 3 && inputs >= 16 &&
           integer(conv, "strides", 1) == 1 && integer(conv, "dilations", 1) == 1 &&
           (pixels < 0 || pixels >= LEAST_WINOGRAD_PIXELS);
}

static double share_that_gains_on_nchwc(const graph *g)
{
    double all = 0, gaining = 0;
    for (size_t i = 0; i < g->node_count; i++) {
        if (!is_one_of(g->nodes[i], "Conv") || !input_of(g->nodes[i], 1))
            continue;
        const step conv = step_of(g->nodes[i]);
        const ulna_tensor *filters = &conv.inputs[1]->declared;
        ulna_tensor plane = conv.outputs[0]->declared;
        plane.shape[0] = plane.shape[1] = 1;
        const int64_t pixels = ulna_element_count(&plane), weights = ulna_element_count(filters);
        /* Networks give their layers about equal work, but for the depthwise ones. */
        const double work = pixels >= 0 && weights >= 0 ? (double)pixels * (double)weights
                            : filters->shape[1] > 1     ? USUAL_MULTIPLY_ADDS
                                                        : 0;
        all += work;
        gaining += gain_on_nchwc(&conv, pixels) * work;
    }
    return all > 0 ? gaining / all : 1;
}

comparison compare_providers(const graph *g, const settings *session)
{
    /* One who forces a variant wants to see it run. */
    const bool is_forced = session->calls.variant != ULNA_VARIANT_AUTO;
    const bool is_x86 = ulna_variant_available(ULNA_VARIANT_HIGHWAY);
    const ulna_features features = is_forced ? 0 : ulna_cpu_features();
    const bool has_avx512 = features & ULNA_FEATURE_AVX512, has_tiles = !is_forced && has_sme2();
    const bool uses_bf16 = session->allows_bf16_products && features & ULNA_FEATURE_BF16;
    return (comparison){
        .lacks_vectors = !is_forced && !(features & (ULNA_FEATURE_NEON | ULNA_FEATURE_AVX2)),
        .has_faster_product = has_tiles || uses_bf16,
        .has_faster_integers = has_tiles || features & ULNA_FEATURE_AVX2,
        .requantizes_faster = !is_forced && !(features & ULNA_FEATURE_I8MM),
        .has_faster_nbits = has_tiles || has_avx512,
        .has_faster_convolutions =
            features & ULNA_FEATURE_AVX2 && share_that_gains_on_nchwc(g) < LEAST_GAINING_SHARE,
        .casts_f16 = !ulna_variant_available(ULNA_VARIANT_NEON_FP16),
        .blocks_channels = is_x86,
        .allows_f16_sums = session->calls.sums_in_f16,
        .forbids_packing = session->forbids_packing,
        .outruns_float_steps = has_avx512 && has_integer_products(g)};
}

/* Whether the runtime would run the step, and any QuantizeLinear after it, as one product from
 * codes to codes. Without i8mm its kernel for that is at the core's limit. */
static bool is_from_codes_to_codes(const step *s)
{
    const node *last = s->nodes[0], *next = only_reader(s->outputs[0]);
    next = is_one_of(next, "Relu Clip") ? only_reader(next->outputs[0]) : next;
    if (!is_one_of(last, "QuantizeLinear") && !is_one_of(next, "QuantizeLinear"))
        return is_one_of(last, "QLinearMatMul");
    for (size_t i = 0; i < s->node_count; i++)
        if (!is_one_of(s->nodes[i], "DequantizeLinear MatMul Gemm Relu Clip QuantizeLinear"))
            return false;
    return true;
}

static const char *loss_in_quantized_product(const step *s, const comparison *cpu)
{
    const bool is_nbits = s->op->run == run_nbits;
    const bool loses_in_integers =
        cpu->has_faster_integers || (cpu->requantizes_faster && is_from_codes_to_codes(s));
    if (is_nbits ? cpu->has_faster_nbits : loses_in_integers)
        return "the CPU provider's quantized products are faster on this CPU";
    if (is_nbits && !allows_int8_input(s) && s->output_type == ULNA_F16 && !cpu->casts_f16)
        return "the CPU provider sums in fp16, and ulna would in fp32";
    return NULL;
}

static const char *loss_in_product(const step *s, const comparison *cpu)
{
    if (s->op->prepare && !has_constant_weights(s))
        return s->op->run == run_conv ? "the filters are not constant"
                                      : "the weights are not a constant matrix";
    if (s->op->prepare && cpu->forbids_packing)
        return "the session forbids packing weights beforehand";
    if (s->op->flags & IS_QUANTIZED)
        return loss_in_quantized_product(s, cpu);
    if (s->op->run == run_conv && s->output_type == ULNA_F16 && !cpu->casts_f16 &&
        !cpu->allows_f16_sums)
        return "the CPU provider sums in fp16, and ulna would in fp32";
    if (s->op->run == run_conv && cpu->has_faster_convolutions)
        return "the CPU provider's convolutions are as fast on this CPU, for most of this graph";
    if (cpu->has_faster_product && (s->output_type == ULNA_F32 || cpu->casts_f16))
        return "the CPU provider's products use instructions that ulna lacks";
    return NULL;
}

/* The runtime's fp32 result would be cast to fp16 for us, and ours back again for it. */
static bool would_add_casts(const step *s, const comparison *cpu)
{
    const node *before = producer_of(s->inputs[0]);
    return cpu->casts_f16 && s->output_type == ULNA_F16 && !s->inputs[0]->is_in_region &&
           is_one_of(before, "Conv ConvTranspose BatchNormalization");
}

/* A NaN guard costs the runtime more than its wider vectors save. */
static bool is_bound_by_vector_width(const step *s)
{
    const bool is_gelu =
        s->op->run == run_activation &&
        (s->op->activation == ULNA_ACTIVATION_GELU || s->activation.kind == ULNA_ACTIVATION_GELU);
    return s->output_type == ULNA_F32 && (is_gelu || s->op->run == run_attention_pattern);
}

static const char *loss_in_time(const step *s, const comparison *cpu)
{
    if (cpu->lacks_vectors)
        return "ulna has only its scalar variant here";
    if (s->op->flags & IS_NO_FASTER && !s->outputs[0]->is_in_region)
        return "the CPU provider is as fast, and may fuse it with its neighbours";
    if (cpu->outruns_float_steps && is_bound_by_vector_width(s))
        return "the CPU provider computes it with AVX-512, and ulna with AVX2";
    if (s->op->flags & IS_PRODUCT)
        return loss_in_product(s, cpu);
    if (has_one_element(s->outputs[0]) && has_one_element(s->inputs[0]))
        return "one element is too little work";
    return would_add_casts(s, cpu) ? "the runtime would add a Cast on each side" : NULL;
}

const char *loss_from(const step *s, const comparison *cpu)
{
    if (s->op->flags & HAS_NO_CPU_KERNEL)
        return NULL;
    const char *reason = loss_in_time(s, cpu);
    return reason ? reason : fusion_broken_by(s, cpu->casts_f16);
}
