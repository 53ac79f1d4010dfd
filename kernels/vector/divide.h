/* Division from the reciprocal estimate, which is several times faster than FDIV on most cores. */
#ifndef ULNA_KERNELS_VECTOR_DIVIDE_H
#define ULNA_KERNELS_VECTOR_DIVIDE_H

#include "kernels/vector/vec.h"

/* Each step doubles the estimate's 8 good bits. */
ULNA_INLINE vec vec_refine_reciprocal(vec d, vec estimate)
{
    return vec_mul(estimate, vec_reciprocal_step(d, estimate));
}

/* Good to a little over half of a lane's bits. */
ULNA_INLINE vec vec_rough_reciprocal(vec d)
{
    const vec estimate = vec_reciprocal_estimate(d);
    return VEC_LANE_BITS == 32 ? vec_refine_reciprocal(d, estimate) : estimate;
}

/* 1 / d within 1.5 ULP. Infinity gives 0. */
ULNA_INLINE vec vec_reciprocal(vec d) { return vec_refine_reciprocal(d, vec_rough_reciprocal(d)); }

/* n / d, all but correctly rounded, for finite n and d. */
ULNA_INLINE vec vec_quotient(vec n, vec d)
{
    const vec inverse = vec_rough_reciprocal(d), rough = vec_mul(n, inverse);
    return vec_fma(vec_fnma(d, rough, n), inverse, rough);
}

#endif
