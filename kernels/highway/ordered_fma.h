/* The steps of a register tile, over Highway. */
#ifndef ULNA_KERNELS_HIGHWAY_ORDERED_FMA_H
#define ULNA_KERNELS_HIGHWAY_ORDERED_FMA_H

#include "kernels/highway/arithmetic.h"

ULNA_INLINE vec highway_lane(vsegment segment, size_t lane)
{
    return vec_load_splat(segment + lane);
}

/* A vector may stand in for a segment if all its lanes are the same. */
ULNA_INLINE vec highway_lane(vec splat, size_t) { return splat; }

#if ULNA_INLINE_ASM
/* A tile fills the register file, and a compiler that moves loads ahead spills sums. Volatile
 * assembly stays in program order. */
#define VEC_ORDERED_FMA_LANE(sum, a, segment, lane) \
    __asm__ volatile("vfmadd231ps %2, %1, %0"       \
                     : "+x"((sum).raw)              \
                     : "x"((a).raw), "x"(highway_lane(segment, lane).raw))
#else
#define VEC_ORDERED_FMA_LANE(sum, a, segment, lane) \
    ((sum) = vec_fma(a, highway_lane(segment, lane), sum))
#endif

ULNA_INLINE vec vec_ordered_fma(vec a, vec b, vec sum) { return vec_fma(a, b, sum); }

#define VEC_MAKE_ROOM_FOR_FACTORS() ((void)0)

ULNA_INLINE vsegment vec_load_factors(const vlane *p, size_t index) { return p + index; }

ULNA_INLINE vsegment vec_load_factor(const vlane *p) { return p; }

/* x86 has no load of a pair. */
ULNA_INLINE void vec_load_pair_and_step(vec *first, vec *second, uintptr_t *address, size_t step)
{
    *first = vec_load_f32((const float *)*address);
    *second = vec_load_f32((const float *)*address + vec_lanes());
    *address += step;
}

#define VEC_END_PAIR(a, b) ((void)0)

#define VEC_COMPUTE_HERE(v) ((void)0)

#endif
