/* The steps of a register tile, in NEON. */
#ifndef ULNA_KERNELS_NEON_ORDERED_FMA_H
#define ULNA_KERNELS_NEON_ORDERED_FMA_H

#include "kernels/neon/arithmetic.h"

#if VEC_LANE_BITS == 32
#define NEON_ARRANGEMENT ".4s"
#define NEON_PAIR float32x4x2_t
#define NEON_LOAD_PAIR vld1q_f32_x2
#else
#define NEON_ARRANGEMENT ".8h"
#define NEON_PAIR float16x8x2_t
#define NEON_LOAD_PAIR vld1q_f16_x2
#endif

/* A tile fills the register file. Given intrinsics, GCC moves its loads ahead until sums spill, and
 * in fp16 it splats the lane first. Volatile assembly stays in program order. */
#if !ULNA_INLINE_ASM
#define VEC_ORDERED_FMA_LANE(sum, a, segment, lane) \
    ((sum) = NEON_FLOAT(vfmaq_laneq)(sum, a, segment, lane))
#elif VEC_LANE_BITS == 32
#define VEC_ORDERED_FMA_LANE(sum, a, segment, lane) \
    __asm__ volatile("fmla %0.4s, %1.4s, %2.s[" #lane "]" : "+w"(sum) : "w"(a), "w"(segment))
#else
#define VEC_ORDERED_FMA_LANE(sum, a, segment, lane) \
    __asm__ volatile("fmla %0.8h, %1.8h, %2.h[" #lane "]" : "+w"(sum) : "w"(a), "x"(segment))
#endif

ULNA_INLINE vec vec_ordered_fma(vec a, vec b, vec sum)
{
#if ULNA_INLINE_ASM
    __asm__ volatile("fmla %0" NEON_ARRANGEMENT ", %1" NEON_ARRANGEMENT ", %2" NEON_ARRANGEMENT
                     : "+w"(sum)
                     : "w"(a), "w"(b));
    return sum;
#else
    return vec_fma(a, b, sum);
#endif
}

#define VEC_MAKE_ROOM_FOR_FACTORS() ((void)0)

ULNA_INLINE vsegment vec_load_factors(const vlane *p, size_t index)
{
    return vec_load_segment(p + index);
}

/* A splat would take a vector pipe as well, and an instruction to add an index to the pointer. */
ULNA_INLINE vsegment vec_load_factor(const vlane *p)
{
#if !ULNA_INLINE_ASM
    return vec_load_splat(p);
#else
    vsegment segment;
#if VEC_LANE_BITS == 32
    __asm__("ldr %s0, %1" : "=w"(segment) : "m"(*p));
#else
    __asm__("ldr %h0, %1" : "=x"(segment) : "m"(*p));
#endif
    return segment;
#endif
}

/* One instruction. GCC would add the step in another, and Clang's assembly takes no pairs. */
ULNA_INLINE void vec_load_pair_and_step(vec *first, vec *second, uintptr_t *address, size_t step)
{
#if ULNA_INLINE_ASM && !defined(__clang__)
    NEON_PAIR pair;
    __asm__ volatile("ld1 {%S0" NEON_ARRANGEMENT ", %T0" NEON_ARRANGEMENT "}, [%1], %2"
                     : "=w"(pair), "+r"(*address)
                     : "r"(step)
                     : "memory");
#else
    const NEON_PAIR pair = NEON_LOAD_PAIR((const vlane *)*address);
    *address += step;
#endif
    *first = pair.val[0];
    *second = pair.val[1];
}

#if ULNA_INLINE_ASM
/* Both vectors stay live up to here, and no later load moves above it. So theirs become one LDP. */
#define VEC_END_PAIR(a, b) __asm__ volatile("" : : "w"(a), "w"(b) : "memory")
#else
#define VEC_END_PAIR(a, b) ((void)0)
#endif

/* Clang would sink a conversion to its first use, which then waits for it. */
#ifdef __clang__
#define VEC_COMPUTE_HERE(v) VEC_END_PAIR(v, v)
#else
#define VEC_COMPUTE_HERE(v) ((void)0)
#endif

#endif
