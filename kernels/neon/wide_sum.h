/* Sums that stay in fp32 whatever the lanes are. */
#ifndef ULNA_KERNELS_NEON_WIDE_SUM_H
#define ULNA_KERNELS_NEON_WIDE_SUM_H

#include "kernels/vector/vec.h"

typedef float32x4_t vwide;

ULNA_INLINE size_t vwide_lanes(void) { return 4; }
ULNA_INLINE vwide vwide_splat(float value) { return vdupq_n_f32(value); }
ULNA_INLINE vwide vwide_load(const float *p) { return vld1q_f32(p); }
ULNA_INLINE void vwide_store(float *p, vwide v) { vst1q_f32(p, v); }
ULNA_INLINE vwide vwide_add(vwide a, vwide b) { return vaddq_f32(a, b); }
ULNA_INLINE vwide vwide_div(vwide a, vwide b) { return vdivq_f32(a, b); }
ULNA_INLINE float vwide_total(vwide v) { return vaddvq_f32(v); }

/* vwide_of gives fp32 lanes with the same total as v's. */
#if VEC_LANE_BITS == 32
ULNA_INLINE vwide vwide_of(vec v) { return v; }
ULNA_INLINE void vec_accumulate(float *p, vec v) { vec_store(p, vec_add(vec_load(p), v)); }
#else
ULNA_INLINE vwide vwide_of(vec v) { return vaddq_f32(neon_low_f32(v), vcvt_high_f32_f16(v)); }
ULNA_INLINE void vec_accumulate(float *p, vec v) { vec_add_to_f32(p, v); }
#endif

#endif
