/* The natural exponential, in the forms that activations are built from. */
#ifndef ULNA_KERNELS_VECTOR_EXP_H
#define ULNA_KERNELS_VECTOR_EXP_H

#include "kernels/vector/exp2.h"

#define VEC_LOG2_E 1.44269504088896340736
#define VEC_LN2 0.69314718055994530942

/* ln(2) in two parts, the first being what a lane holds of it. */
#define VEC_LN2_HIGH VEC_BY_WIDTH((float)VEC_LN2, 0x1.63p-1f)
#define VEC_LN2_LOW ((float)(VEC_LN2 - VEC_LN2_HIGH))

/* x - n * steps * ln(2) */
ULNA_INLINE vec vec_reduce_by_ln2(vec x, vec n, float steps)
{
    return vec_fnma(n, vec_splat(steps * VEC_LN2_LOW),
                    vec_fnma(n, vec_splat(steps * VEC_LN2_HIGH), x));
}

#if VEC_LANE_BITS == 32

/* From here down the result is 0, and from there up it is infinite. */
#define VEC_EXP_LOWEST ((float)(-126 * VEC_LN2))
#define VEC_EXP_HIGHEST 88.8f

VEC_POLYNOMIAL(twice_exp_step, TWICE_EXP_STEP_F32);
VEC_POLYNOMIAL(twice_exp_step_mirrored, TWICE_EXP_STEP_F32_MIRRORED);
VEC_CONSTANT(half_power_shift, VEC_EXP2_SHIFT - 1);

/* exp(sign * x) is *scale times the result, for a constant sign and sign * x within those limits.
 * The scale is half of the power of two, since the exponent field cannot hold the largest one. */
ULNA_INLINE vec vec_exp_factors(vec x, int sign, vec *scale)
{
    const vec shifted =
        vec_fma_constant(x, vec_splat((float)(sign * VEC_LOG2_E)), &half_power_shift);
    const vec r =
        vec_reduce_by_ln2(x, vec_sub(shifted, vec_splat(VEC_EXP2_SHIFT - 1)), (float)sign);
    *scale = vec_exp2_of_shifted(shifted);
    return sign > 0 ? VEC_EVALUATE(twice_exp_step, r) : VEC_EVALUATE(twice_exp_step_mirrored, r);
}

ULNA_INLINE vec vec_exp_within_limits(vec x, int sign)
{
    vec scale;
    const vec factor = vec_exp_factors(x, sign, &scale);
    return vec_mul(scale, factor);
}

#else

#define VEC_EXP_LOWEST (-21.0f)
#define VEC_EXP_HIGHEST 11.25f

VEC_POLYNOMIAL(exp_double_step, EXP_DOUBLE_STEP_F16);
VEC_POLYNOMIAL(exp_double_step_mirrored, EXP_DOUBLE_STEP_F16_MIRRORED);
VEC_CONSTANT(root_power_shift, VEC_WHOLE_SHIFT);

/* The r in exp(x) = *root * *root * exp(r), for x within those limits. The root of the power of two
 * is a normal number even where the result is not. */
ULNA_INLINE vec vec_exp_remainder(vec x, vec *root)
{
    const vec shifted = vec_fma_constant(x, vec_splat((float)(VEC_LOG2_E / 2)), &root_power_shift);
    *root = vec_whole_power(shifted);
    return vec_reduce_by_ln2(x, vec_sub(shifted, vec_splat(VEC_WHOLE_SHIFT)), 2);
}

ULNA_INLINE vec vec_exp_within_limits(vec x, int sign)
{
    vec root;
    const vec r = vec_exp_remainder(sign > 0 ? x : vec_neg(x), &root);
    return vec_mul(root, vec_mul(root, VEC_EVALUATE(exp_double_step, r)));
}

#endif

/* Past this size, expm1 of a negative number rounds to -1 and tanh of half of it to 1. */
#define VEC_EXPM1_LIMIT VEC_BY_WIDTH(18.5f, 9.25f)

VEC_POLYNOMIAL(expm1_single, VEC_BY_WIDTH(EXPM1_K1_F32, EXPM1_K1_F16));
VEC_POLYNOMIAL(expm1_double, VEC_BY_WIDTH(EXPM1_K2_F32, EXPM1_K2_F16));
VEC_CONSTANT(whole_shift, VEC_WHOLE_SHIFT);
VEC_CONSTANT(minus_one_half, -0.5f);

/* expm1(k * x) / k, for k of 1 or 2 and |k * x| up to VEC_EXPM1_LIMIT. One part of ln(2) is enough:
 * where many are taken off, its error vanishes beside the 1 that callers add or subtract. */
ULNA_INLINE vec vec_expm1_over(vec x, int k)
{
    const vec shifted = vec_fma_constant(x, vec_splat((float)(k * VEC_LOG2_E)), &whole_shift);
    const vec scale = vec_whole_power(shifted);
    const vec r =
        vec_fnma(vec_sub(shifted, vec_splat(VEC_WHOLE_SHIFT)), vec_splat((float)(VEC_LN2 / k)), x);
    const vec q = k == 1 ? VEC_EVALUATE(expm1_single, r) : VEC_EVALUATE(expm1_double, r);
    const vec base = k == 1 ? vec_sub(scale, vec_splat(1))
                            : vec_fma_constant(scale, vec_splat(0.5f), &minus_one_half);
    return vec_fma(scale, vec_fma(vec_mul(r, r), q, r), base);
}

#endif
