/* The steps of a register tile, in SVE. */
#ifndef ULNA_KERNELS_SVE_ORDERED_FMA_H
#define ULNA_KERNELS_SVE_ORDERED_FMA_H

#include "kernels/sve/arithmetic.h"

#if ULNA_INLINE_ASM
/* A tile fills the register file. Given intrinsics, GCC moves its loads ahead until sums spill.
 * Volatile assembly stays in program order. */
#define VEC_ORDERED_FMA_LANE(sum, a, segment, lane)                                             \
    __asm__ volatile("fmla %0." SVE_ARRANGEMENT ", %1." SVE_ARRANGEMENT ", %2." SVE_ARRANGEMENT \
                     "[" #lane "]"                                                              \
                     : "+w"(sum)                                                                \
                     : "w"(a), "y"(segment))

/* Only the first eight registers can give a lane. Left to itself GCC fills them with sums, and
 * copies segments in and out. */
#define VEC_MAKE_ROOM_FOR_FACTORS() \
    __asm__ volatile("" : : : "z0", "z1", "z2", "z3", "z4", "z5", "z6", "z7")

/* GCC would add the index to the pointer in an instruction of its own. */
ULNA_INLINE vsegment vec_load_factors(const vlane *p, size_t index)
{
    vsegment segment;
    __asm__ volatile(SVE_LOAD_SEGMENT " %0." SVE_ARRANGEMENT
                                      ", %1/z, [%2, %3, lsl #" SVE_INDEX_SHIFT "]"
                     : "=y"(segment)
                     : "Upl"(sve_all()), "r"(p), "r"(index)
                     : "memory");
    return segment;
}
#else
#define VEC_ORDERED_FMA_LANE(sum, a, segment, lane) ((sum) = svmla_lane(sum, a, segment, lane))
#define VEC_MAKE_ROOM_FOR_FACTORS() ((void)0)

ULNA_INLINE vsegment vec_load_factors(const vlane *p, size_t index)
{
    return vec_load_segment(p + index);
}
#endif

ULNA_INLINE vec vec_ordered_fma(vec a, vec b, vec sum)
{
#if ULNA_INLINE_ASM
    __asm__ volatile("fmla %0." SVE_ARRANGEMENT ", %1/m, %2." SVE_ARRANGEMENT
                     ", %3." SVE_ARRANGEMENT
                     : "+w"(sum)
                     : "Upl"(sve_all()), "w"(a), "w"(b));
    return sum;
#else
    return vec_fma(a, b, sum);
#endif
}

ULNA_INLINE vsegment vec_load_factor(const vlane *p) { return vec_load_splat(p); }

/* SVE has no load of a pair. */
ULNA_INLINE void vec_load_pair_and_step(vec *first, vec *second, uintptr_t *address, size_t step)
{
    *first = svld1(sve_all(), (const vlane *)*address);
    *second = svld1(sve_all(), (const vlane *)*address + vec_lanes());
    *address += step;
}

#define VEC_END_PAIR(a, b) ((void)0)

#define VEC_COMPUTE_HERE(v) ((void)0)

#endif
