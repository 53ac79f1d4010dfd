/* The exponential that softmax and attention share. */
#ifndef ULNA_KERNELS_VECTOR_EXP2_H
#define ULNA_KERNELS_VECTOR_EXP2_H

#include "kernels/vector/vec.h"

#include "power.h"

/* 2^t for t <= 0, and a little above. It is exactly 1 at 0, and exactly 0 from VEC_EXP2_FLOOR down
 * to -inf. NaN gives NaN. */
ULNA_INLINE vec vec_exp2_nonpositive(vec t)
{
    t = vec_max(t, vec_splat(VEC_EXP2_FLOOR));
    const vec shifted = vec_add(t, vec_splat(VEC_EXP2_SHIFT));
    const vec r = vec_sub(t, vec_sub(shifted, vec_splat(VEC_EXP2_SHIFT)));
    return vec_exp2_combine(shifted, r);
}

#endif
