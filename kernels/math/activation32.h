/* The activations that are computed in fp32 lanes only. Part of activation.h. */
#ifndef ULNA_KERNELS_MATH_ACTIVATION32_H
#define ULNA_KERNELS_MATH_ACTIVATION32_H

#include "kernels/math/log2.h"

/* x, kept finite if `factor` is 0, so that their product is the limit and not NaN. */
ULNA_INLINE vec multiplicand(vec x, float factor)
{
    /* In vectors, since GCC 15 would branch on a scalar inside the loop. */
    const vmask is_zero = vec_eq(vec_splat(factor), vec_zero());
    const vec limit = vec_select(is_zero, vec_splat(FLT_MAX), vec_splat(INFINITY));
    return vec_min(vec_max(x, vec_neg(limit)), limit);
}

ULNA_INLINE vec times(vec x, float factor)
{
    return vec_mul(multiplicand(x, factor), vec_splat(factor));
}

VEC_POLYNOMIAL(half_r_coth_r, HALF_R_COTH_R_F32);
VEC_CONSTANT(one_half, 0.5f);
VEC_CONSTANT(minus_one_half, -0.5f);
VEC_CONSTANT(one, 1.0f);

/* With exp(-2x) = s exp(-2r) and g = (r coth(r) - r) / 2, exp(-2r) is g / (g + r). That gives
 * tanh(x) = ((1 - s) g + r) / ((1 + s) g + r), which near 0 cancels nothing.
 * Max error: 2.81 ULP at -0.1252858. */
ACTIVATION(tanh)
{
    vec s;
    const vec r =
        vec_rough_exp_remainder(vec_clamp(x, -VEC_EXPM1_LIMIT / 2, VEC_EXPM1_LIMIT / 2), -2, &s);
    const vec q = VEC_EVALUATE(half_r_coth_r, vec_mul(r, r));
    const vec g = vec_horner_step(vec_horner_step(q, r, &minus_one_half), r, &one_half);
    const vec denominator = vec_fma(s, g, vec_add(g, r));
    return vec_quotient(vec_fma(vec_fma_constant(s, vec_splat(-1), &one), g, r), denominator);
}

/* One fused multiply-add. Max error: 0.50 ULP at -0.1732864. */
ACTIVATION(affine) { return vec_fma(multiplicand(x, p[0]), vec_splat(p[0]), vec_splat(p[1])); }

/* affine, clamped to [0, 1]. Max error: 0.50 ULP at -1. */
ACTIVATION(hard_sigmoid) { return vec_clamp(activate_affine(x, p), 0, 1); }

/* elu, times gamma. Max error: 2.17 ULP at -0.2957149. */
ACTIVATION(selu) { return times(activate_elu(x, p), p[1]); }

/* amplitude * tanh(slope * x). Max error: 4.24 ULP at -0.05424525. */
ACTIVATION(scaled_tanh) { return vec_mul(activate_tanh(times(x, p[1]), p), vec_splat(p[0])); }

/* One selection. Exact. */
ACTIVATION(thresholded_relu) { return vec_select(vec_le(x, vec_splat(p[0])), vec_zero(), x); }

/* vec_log. Max error: 1.06 ULP at 1.334394. */
ACTIVATION(log) { return vec_log(x); }

/* A sixth that is one bit short, so that three of it are exact and x / 6 + 1/2 has its root at -3.
 */
#define SHORT_SIXTH 0x1.555554p-3f
VEC_CONSTANT(three_sixths, 3 * SHORT_SIXTH);

/* x * min(x / 6 + 1/2, 1). Max error: 2.49 ULP at 0.007772326. */
ACTIVATION(hard_swish)
{
    x = vec_max(x, vec_splat(-3));
    return vec_mul(
        x, vec_min(vec_fma_constant(x, vec_splat(SHORT_SIXTH), &three_sixths), vec_splat(1)));
}

/* One sum, and selections. Max error: 0.50 ULP at 0.5000001. */
ACTIVATION(shrink)
{
    const vec above =
        vec_select(vec_le(x, vec_splat(p[0])), vec_zero(), vec_sub(x, vec_splat(p[1])));
    return vec_select(vec_lt(x, vec_splat(-p[0])), vec_add(x, vec_splat(p[1])), above);
}

/* exp(t / 2), accurate enough to be squared. */
ULNA_INLINE vec root_of_exp(vec t)
{
    const vec half =
        vec_half_exp(vec_clamp(vec_mul(t, vec_splat(0.5f)), VEC_EXP_LOWEST, VEC_EXP_HIGHEST));
    return vec_add(half, half);
}

/* alpha * expm1(x / alpha) below 0. Max error: 1.99 ULP at -0.2701035. */
ACTIVATION(celu)
{
    const vec alpha = vec_splat(p[0]), t = vec_div(x, alpha);
    vec curve = vec_mul(alpha, expm1_of_negative(t));
    if (p[0] < 0) {
        /* The curve now grows. Alpha comes between two roots, lest exp overflow before it. */
        const vec root = root_of_exp(t);
        curve = vec_select(vec_lt(t, vec_splat(2)), curve,
                           vec_fma(vec_mul(alpha, root), root, vec_neg(alpha)));
    }
    return where_negative(x, curve, x);
}

/* 1 / (1 + exp(-x)) for x >= -VEC_EXP_HIGHEST, where the sum overflows and the result is 0. */
ULNA_INLINE vec sigmoid_within_limit(vec x)
{
    vec scale;
    const vec factor = vec_falling_exp_factors(vec_min(x, vec_splat(-VEC_EXP_LOWEST)), &scale);
    return vec_reciprocal(vec_power_plus(scale, factor, &one));
}

/* sigmoid_within_limit of the clamped x. Max error: 4.21 ULP at -17.35185. */
ACTIVATION(sigmoid) { return sigmoid_within_limit(vec_max(x, vec_splat(-VEC_EXP_HIGHEST))); }

/* x * sigmoid(x). Max error: 4.53 ULP at -8.385655. */
ACTIVATION(silu)
{
    x = vec_max(x, vec_splat(-VEC_EXP_HIGHEST));
    return vec_mul(x, sigmoid_within_limit(x));
}

/* -2 sqrt(2 / pi) / ln(2) */
#define GELU_TANH_SLOPE (-1.59576912160573071176 * VEC_LOG2_E)
VEC_CONSTANT(gelu_tanh_slope, (float)GELU_TANH_SLOPE);
VEC_CONSTANT(power_shift, VEC_EXP2_SHIFT);

/* x / (1 + 2^t) with t = -2u / ln(2), since (1 + tanh(u)) / 2 is that. At the lowest x, t rounds to
 * 128, so the power is infinite and the result 0.
 * Max error: 2.39 ULP at 3.922282, or 2.9e-07 absolute at 2.024259. */
ACTIVATION(gelu_tanh)
{
    x = vec_max(x, vec_splat(-10.061f));
    const vec within = vec_min(x, vec_splat(10));
    const vec slope = vec_horner_step(
        vec_mul(within, within), vec_splat((float)(0.044715 * GELU_TANH_SLOPE)), &gelu_tanh_slope);
    const vec shifted = vec_fma_constant(slope, within, &power_shift);
    const vec scale = vec_exp2_of_shifted(shifted);
    const vec r = vec_fma(slope, within, vec_sub(vec_splat(VEC_EXP2_SHIFT), shifted));
    return vec_mul(x, vec_reciprocal(vec_horner_step(vec_exp2_of_remainder(r), scale, &one)));
}

/* x * sigmoid(t) with t = slope * x. A tiny slope makes x huge where the sigmoid underflows. There
 * it is exp(t), taken as two roots.
 * Max error: 3.22 ULP at 0.3670239. */
ACTIVATION(swish)
{
    /* As times(), whose vector limit is slower on SVE in a loop that branches. */
    const float limit = p[0] == 0 ? FLT_MAX : INFINITY;
    const vec t = vec_mul(vec_clamp(x, -limit, limit), vec_splat(p[0]));
    const vec plain = vec_mul(x, activate_sigmoid(t, p));
    const vmask far = vec_lt(t, vec_splat(-80));
    if (!vmask_any(far))
        return plain;
    const vec root = root_of_exp(t);
    return vec_select(far, vec_mul(vec_mul(vec_clamp(x, -FLT_MAX, FLT_MAX), root), root), plain);
}

VEC_POLYNOMIAL(log1p_unit, LOG1P_UNIT_F32);

/* max(x, 0) + log1p(e) with e = exp(-|x|), where a polynomial gives log1p(e) / e.
 * Max error: 3.86 ULP at -2.030973. */
ACTIVATION(softplus)
{
    vec scale;
    const vec factor =
        vec_falling_exp_factors(vec_min(vec_abs(x), vec_splat(-VEC_EXP_LOWEST)), &scale);
    const vec e = vec_mul(scale, factor);
    return vec_fma(e, VEC_EVALUATE(log1p_unit, e), vec_max(x, vec_zero()));
}

/* tanh(softplus(x)) is u / (u + 1/2) with u = e + e^2 and e = exp(x) / 2. It is 1 from x = 10 on.
 * Max error: 4.82 ULP at -13.80317. */
ACTIVATION(mish)
{
    x = vec_max(x, vec_splat(VEC_EXP_LOWEST));
    const vec e = vec_half_exp(vec_min(x, vec_splat(10)));
    const vec u = vec_fma(e, e, e);
    return vec_mul(x, vec_quotient(u, vec_add(u, vec_splat(0.5f))));
}

/* x / (|x| + 1) by vec_quotient. Past the clamp it rounds to 1 or -1.
 * Max error: 1.50 ULP at 2047.375. */
ACTIVATION(softsign)
{
    x = vec_clamp(x, -0x1p30f, 0x1p30f);
    return vec_quotient(x, vec_add(vec_abs(x), vec_splat(1)));
}

VEC_POLYNOMIAL(log_erfc, LOG_ERFC_F32);

/* -expm1(log(erfc(|x|))) with x's sign: one formula that is accurate both near 0 and near 1.
 * Max error: 3.15 ULP at 0.006906184. */
ACTIVATION(erf)
{
    const vec size = vec_min(vec_abs(x), vec_splat(4));
    const vec magnitude = vec_abs(vec_expm1(vec_mul(size, VEC_EVALUATE(log_erfc, size))));
    return vec_from_bits(
        vbits_or(vec_to_bits(magnitude), vbits_and(vec_to_bits(x), vec_to_bits(vec_splat(-0.0f)))));
}

#endif
