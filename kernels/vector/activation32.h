/* The activations that are computed in fp32 lanes only. Part of activation.h. */
#ifndef ULNA_KERNELS_VECTOR_ACTIVATION32_H
#define ULNA_KERNELS_VECTOR_ACTIVATION32_H

#include "kernels/vector/log2.h"

/* x, kept finite if `factor` is 0, so that their product is the limit and not NaN. */
ULNA_INLINE vec multiplicand(vec x, float factor)
{
    const float limit = factor == 0 ? FLT_MAX : INFINITY;
    return vec_clamp(x, -limit, limit);
}

ULNA_INLINE vec times(vec x, float factor)
{
    return vec_mul(multiplicand(x, factor), vec_splat(factor));
}

ACTIVATION(affine) { return vec_fma(multiplicand(x, p[0]), vec_splat(p[0]), vec_splat(p[1])); }
ACTIVATION(hard_sigmoid) { return vec_clamp(activate_affine(x, p), 0, 1); }
ACTIVATION(selu) { return times(activate_elu(x, p), p[1]); }
ACTIVATION(scaled_tanh) { return vec_mul(activate_tanh(times(x, p[1]), p), vec_splat(p[0])); }
ACTIVATION(thresholded_relu) { return vec_select(vec_le(x, vec_splat(p[0])), vec_zero(), x); }
ACTIVATION(log) { return vec_log(x); }

/* A sixth that is one bit short, so that three of it are exact and x / 6 + 1/2 has its root at -3.
 */
#define SHORT_SIXTH 0x1.555554p-3f
VEC_CONSTANT(three_sixths, 3 * SHORT_SIXTH);

ACTIVATION(hard_swish)
{
    x = vec_max(x, vec_splat(-3));
    return vec_mul(
        x, vec_min(vec_fma_constant(x, vec_splat(SHORT_SIXTH), &three_sixths), vec_splat(1)));
}

ACTIVATION(shrink)
{
    const vec above =
        vec_select(vec_le(x, vec_splat(p[0])), vec_zero(), vec_sub(x, vec_splat(p[1])));
    return vec_select(vec_lt(x, vec_splat(-p[0])), vec_add(x, vec_splat(p[1])), above);
}

ACTIVATION(celu)
{
    const vec alpha = vec_splat(p[0]), t = vec_div(x, alpha);
    vec curve = vec_mul(alpha, expm1_of_negative(t));
    if (p[0] < 0) {
        /* The curve now grows. Alpha comes between two roots, lest exp overflow before it. */
        const vec root = activate_exp(vec_mul(t, vec_splat(0.5f)), p);
        curve = vec_select(vec_lt(t, vec_splat(2)), curve,
                           vec_fma(vec_mul(alpha, root), root, vec_neg(alpha)));
    }
    return where_negative(x, curve, x);
}

VEC_CONSTANT(one, 1.0f);

/* 1 / (1 + exp(-x)) for x >= -VEC_EXP_HIGHEST, where the sum overflows and the result is 0. */
ULNA_INLINE vec sigmoid_within_limit(vec x)
{
    vec scale;
    const vec factor = vec_exp_factors(vec_min(x, vec_splat(-VEC_EXP_LOWEST)), -1, &scale);
    return vec_reciprocal(vec_horner_step(scale, factor, &one));
}

ACTIVATION(sigmoid) { return sigmoid_within_limit(vec_max(x, vec_splat(-VEC_EXP_HIGHEST))); }

ACTIVATION(silu)
{
    x = vec_max(x, vec_splat(-VEC_EXP_HIGHEST));
    return vec_mul(x, sigmoid_within_limit(x));
}

#define TWICE_ROOT_2_OVER_PI 1.59576912160573071176
VEC_CONSTANT(gelu_tanh_slope, (float)TWICE_ROOT_2_OVER_PI);

/* x * sigmoid(2u), since (1 + tanh(u)) / 2 is that. At the lowest x, 2u reaches the sigmoid's
 * limit. */
ACTIVATION(gelu_tanh)
{
    x = vec_max(x, vec_splat(-10.065f));
    const vec cubic = vec_splat((float)(0.044715 * TWICE_ROOT_2_OVER_PI));
    return vec_mul(x, sigmoid_within_limit(
                          vec_mul(x, vec_horner_step(vec_mul(x, x), cubic, &gelu_tanh_slope))));
}

/* A tiny slope makes x huge where the sigmoid underflows. There it is exp(t), taken as two roots.
 */
ACTIVATION(swish)
{
    const vec t = times(x, p[0]);
    const vec plain = vec_mul(x, activate_sigmoid(t, p));
    const vmask far = vec_lt(t, vec_splat(-80));
    if (!vmask_any(far))
        return plain;
    const vec root = activate_exp(vec_mul(t, vec_splat(0.5f)), p);
    return vec_select(far, vec_mul(vec_mul(multiplicand(x, 0), root), root), plain);
}

VEC_POLYNOMIAL(log1p_unit, LOG1P_UNIT_F32);

ACTIVATION(softplus)
{
    const vec e = vec_exp_within_limits(vec_min(vec_abs(x), vec_splat(-VEC_EXP_LOWEST)), -1);
    return vec_fma(e, VEC_EVALUATE(log1p_unit, e), vec_max(x, vec_zero()));
}

/* tanh(softplus(x)) is u / (u + 1) with u = e + e^2 / 2 and e = exp(x). It is 1 from x = 10 on. */
ACTIVATION(mish)
{
    x = vec_max(x, vec_splat(VEC_EXP_LOWEST));
    const vec e = vec_exp_within_limits(vec_min(x, vec_splat(10)), 1);
    const vec u = vec_fma(vec_mul(e, vec_splat(0.5f)), e, e);
    return vec_mul(x, vec_quotient(u, vec_add(u, vec_splat(1))));
}

ACTIVATION(softsign)
{
    x = vec_clamp(x, -0x1p30f, 0x1p30f);
    return vec_quotient(x, vec_add(vec_abs(x), vec_splat(1)));
}

VEC_POLYNOMIAL(log_erfc, LOG_ERFC_F32);

/* -expm1(log(erfc(|x|))) with x's sign: one formula that is accurate both near 0 and near 1. */
ACTIVATION(erf)
{
    const vec size = vec_min(vec_abs(x), vec_splat(4));
    const vec magnitude = vec_abs(vec_expm1_over(vec_mul(size, VEC_EVALUATE(log_erfc, size)), 1));
    return vec_from_bits(
        vbits_or(vec_to_bits(magnitude), vbits_and(vec_to_bits(x), vec_to_bits(vec_splat(-0.0f)))));
}

#endif
