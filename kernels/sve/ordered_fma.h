/* sum += a * segment[lane], kept in program order. The NEON header of this name says why. */
#ifndef ULNA_KERNELS_SVE_ORDERED_FMA_H
#define ULNA_KERNELS_SVE_ORDERED_FMA_H

#if VEC_LANE_BITS == 32
#define VEC_ORDERED_FMA_LANE(sum, a, segment, lane) \
    __asm__ volatile("fmla %0.s, %1.s, %2.s[" #lane "]" : "+w"(sum) : "w"(a), "y"(segment))
#else
#define VEC_ORDERED_FMA_LANE(sum, a, segment, lane) \
    __asm__ volatile("fmla %0.h, %1.h, %2.h[" #lane "]" : "+w"(sum) : "w"(a), "y"(segment))
#endif

/* SVE has no load of a pair. */
#define VEC_END_PAIR(a, b) ((void)0)

#endif
