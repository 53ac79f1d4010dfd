/* Powers of two in NEON: a whole part built in the exponent field, and a polynomial for the rest.
 */
#ifndef ULNA_KERNELS_NEON_POWER_H
#define ULNA_KERNELS_NEON_POWER_H

#include "kernels/vector/coefficients.h"
#include "kernels/vector/polynomial.h"

/* Adding the shift rounds to a whole number and leaves its biased exponent in the low bits. */
#if VEC_LANE_BITS == 32
#define VEC_EXP2_FLOOR (-127.0f)
#define VEC_EXP2_SHIFT (0x1.8p23f + 127)
#define VEC_FRACTION_BITS 23
VEC_POLYNOMIAL(exp2_fraction, EXP2_WHOLE_STEP_F32);
#else
#define VEC_EXP2_FLOOR (-15.0f)
#define VEC_EXP2_SHIFT (0x1.8p10f + 15)
#define VEC_FRACTION_BITS 10
VEC_POLYNOMIAL(exp2_fraction, EXP2_WHOLE_STEP_F16);
#endif

/* 2^(shifted - VEC_EXP2_SHIFT + r), for the r that the shift rounded away. */
ULNA_INLINE vec vec_exp2_combine(vec shifted, vec r)
{
    const vec scale = vec_from_bits(vbits_shift_left(vec_to_bits(shifted), VEC_FRACTION_BITS));
    return vec_mul(scale, VEC_EVALUATE(exp2_fraction, r));
}

#endif
