/* The activations that take another route in fp16 lanes, where the exp(-x) of a sigmoid would
 * overflow long before the result reaches 0. Part of activation.h. */
#ifndef ULNA_KERNELS_VECTOR_ACTIVATION16_H
#define ULNA_KERNELS_VECTOR_ACTIVATION16_H

ACTIVATION(sigmoid)
{
    const vec e = vec_exp_of_negative_abs(x), one = vec_splat(1);
    return vec_quotient(where_negative(x, e, one), vec_add(e, one));
}

VEC_POLYNOMIAL(gelu_tanh_tail, GELU_TANH_TAIL_F16);
ACTIVATION(gelu_tanh) { return gelu_from_tail(x, gelu_tanh_tail, ULNA_COUNT(gelu_tanh_tail)); }

VEC_CONSTANT(one, 1.0f);

/* max(x, 0) - |x| * e / (1 + e) with e = exp(-|x|), whose scale comes last to keep small results.
 */
ACTIVATION(silu)
{
    vec scale;
    const vec low = vec_max(vec_neg(vec_abs(x)), vec_splat(VEC_EXP_LOWEST));
    const vec factor = vec_exp_factors(low, &scale);
    const vec tail = vec_quotient(vec_mul(low, factor), vec_fma_constant(scale, factor, &one));
    return vec_fma(tail, scale, vec_max(x, vec_zero()));
}

#endif
