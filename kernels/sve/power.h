/* Powers of two in SVE: FEXPA looks up 2^(k/64), or 2^(k/32) in fp16, so little is left to fit. */
#ifndef ULNA_KERNELS_SVE_POWER_H
#define ULNA_KERNELS_SVE_POWER_H

#include "kernels/vector/coefficients.h"
#include "kernels/vector/polynomial.h"

/* Adding the shift rounds to a table step, and leaves FEXPA's operand in the low bits. */
#if VEC_LANE_BITS == 32
#define VEC_EXP2_FLOOR (-127.0f)
#define VEC_EXP2_SHIFT (0x1.8p17f + 127)
VEC_POLYNOMIAL(exp2_slope, EXP2_TABLE_STEP_F32);
#else
#define VEC_EXP2_FLOOR (-15.0f)
#define VEC_EXP2_SHIFT (0x1p5f + 15)
VEC_POLYNOMIAL(exp2_slope, EXP2_TABLE_STEP_F16);
#endif

/* 2^(shifted - VEC_EXP2_SHIFT + r), for the r that the shift rounded away. */
ULNA_INLINE vec vec_exp2_combine(vec shifted, vec r)
{
    const vec scale = svexpa(vec_to_bits(shifted));
    return vec_fma(scale, vec_mul(r, VEC_EVALUATE(exp2_slope, r)), scale);
}

#endif
