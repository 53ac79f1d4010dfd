/* The one list of the primitives that a backend supplies, and that vector algorithms are written
 * in.
 *
 * The build names a backend, and sets VEC_LANE_BITS to 32 or 16. The names are the same at both
 * widths, so one algorithm can serve fp32 and native fp16 arithmetic. Vectors have no size in SVE:
 * keep them out of arrays, structs and statics. Code here must also compile as C++. */
#ifndef ULNA_KERNELS_SIMD_H
#define ULNA_KERNELS_SIMD_H

#include <math.h>
#ifdef __cplusplus
#include <type_traits>
#endif

#include "kernels/api/compiler.h"
#include "kernels/api/sizes.h"
#include "kernels/api/stream.h"
#include "ulna/tensor.h"

#if defined(VEC_USE_NEON)
#include "kernels/neon/primitives.h"
#elif defined(VEC_USE_SVE)
#include "kernels/sve/primitives.h"
#elif defined(VEC_USE_HIGHWAY)
#include "kernels/highway/primitives.h"
#else
#error "no backend is named: compile this file with CMake's ulna_use_backend"
#endif

/* Each entry below fails to compile unless the backend has that function with exactly that type.
 * What must be a macro is checked by a use of it. */
#ifdef __cplusplus
#define PRIMITIVE(result, name, parameters)                                   \
    static_assert(std::is_same<decltype(&name), result(*) parameters>::value, \
                  #name " has another type")
#else
#define PRIMITIVE(result, name, parameters) \
    _Static_assert(_Generic(name, result(*) parameters: 1, default: 0), #name " has another type")
#endif
#define MACRO_PRIMITIVE(result, name, parameters, use) \
    ULNA_UNUSED static inline result check_##name parameters { use; }

/* ---- Types ----
 *
 * vlane, vlane_bits   a float of VEC_LANE_BITS bits, and an unsigned integer of as many
 * vec, vbits          a vector of each
 * vmask               a truth value for each lane
 * vsegment            128 bits of lanes, for products by lane; it may be a pointer to them
 * vcoefficient        a constant in memory, in the form that loads fastest
 * vwide               a vector of fp32, whatever the lanes are
 *
 * Arithmetic is IEEE 754's, lane by lane, and rounds once. Pointers need only their element's
 * alignment. A function with a `count` touches min(count, vec_lanes()) elements, which may be none,
 * and loads zeros into the other lanes. */

/* ---- Constants ---- */

/* VEC_BACKEND     the suffix of this build's tables of kernels
 * VEC_MAX_LANES   the most that vec_lanes() can be
 * VEC_REGISTERS   how many vector registers there are: 16 or 32
 * VEC_HAS_*       1 or 0: whether the backend has those of the estimates below */
#if !defined(VEC_BACKEND) || !defined(VEC_MAX_LANES) || !defined(VEC_REGISTERS) || \
    !defined(VEC_HAS_RECIPROCAL_ESTIMATE) || !defined(VEC_HAS_EXP2_TABLE)
#error "the backend lacks one of these constants"
#endif

/* ---- Length ---- */

/* A multiple of 128 bits, but not always a power of two, and in SVE known only at run time. */
PRIMITIVE(size_t, vec_lanes, (void));
/* count / vec_lanes(). Never divide by the length directly: Clang takes it for a power of two. */
PRIMITIVE(size_t, vec_whole_vectors, (size_t count));

/* ---- Memory. Elements of the other float type are converted, to nearest. ---- */

PRIMITIVE(vec, vec_splat, (float value));
PRIMITIVE(vec, vec_load_splat, (const vlane *p));
PRIMITIVE(vec, vec_load_f32, (const float *p));
PRIMITIVE(vec, vec_load_f16, (const ulna_f16 *p));
PRIMITIVE(void, vec_store_f32, (float *p, vec v));
PRIMITIVE(void, vec_store_f16, (ulna_f16 * p, vec v));
PRIMITIVE(vec, vec_load_part_f32, (const float *p, size_t count));
PRIMITIVE(vec, vec_load_part_f16, (const ulna_f16 *p, size_t count));
PRIMITIVE(void, vec_store_part_f32, (float *p, size_t count, vec v));
PRIMITIVE(void, vec_store_part_f16, (ulna_f16 * p, size_t count, vec v));

#if ULNA_CAN_STREAM
/* Prefetches four vectors' worth of f32 or f16, at an address that need not be valid. */
PRIMITIVE(void, vec_prefetch_four, (ulna_type type, const void *p, uintptr_t bytes_ahead));
/* vec_store_as past the caches, to an address that ulna_suits_streaming. */
PRIMITIVE(void, vec_stream_as, (ulna_type type, void *data, size_t index, vec v));
#endif

/* ---- Arithmetic ---- */

PRIMITIVE(vec, vec_add, (vec a, vec b));
PRIMITIVE(vec, vec_sub, (vec a, vec b));
PRIMITIVE(vec, vec_mul, (vec a, vec b));
PRIMITIVE(vec, vec_div, (vec a, vec b));
PRIMITIVE(vec, vec_fma, (vec a, vec b, vec c));  /* a * b + c */
PRIMITIVE(vec, vec_fnma, (vec a, vec b, vec c)); /* c - a * b */
PRIMITIVE(vec, vec_neg, (vec v));
PRIMITIVE(vec, vec_abs, (vec v));
PRIMITIVE(vec, vec_sqrt, (vec v));

/* NaN if either operand is. Of two zeros, either may win. Give a constant as b. */
PRIMITIVE(vec, vec_min, (vec a, vec b));
PRIMITIVE(vec, vec_max, (vec a, vec b));
/* The same, with -0 below +0. */
PRIMITIVE(vec, vec_exact_min, (vec a, vec b));
PRIMITIVE(vec, vec_exact_max, (vec a, vec b));

/* To a whole number, with the operand's sign. */
PRIMITIVE(vec, vec_floor, (vec v));
PRIMITIVE(vec, vec_ceil, (vec v));
PRIMITIVE(vec, vec_trunc, (vec v));
PRIMITIVE(vec, vec_round_even, (vec v));

/* ---- Constants in memory ---- */

/* The initializer of a vcoefficient. */
MACRO_PRIMITIVE(void, VEC_COEFFICIENT, (void),
                ULNA_UNUSED const vcoefficient c = VEC_COEFFICIENT(1))
/* *c in every lane. */
PRIMITIVE(vec, vec_coefficient, (const vcoefficient *c));
/* a * b + *c, with no copy of a register, for an a that varies and a *c that never changes. */
PRIMITIVE(vec, vec_fma_constant, (vec a, vec b, const vcoefficient *c));
/* The same, where nothing else needs a. */
PRIMITIVE(vec, vec_horner_step, (vec a, vec b, const vcoefficient *c));

/* ---- Estimates. In a step, infinity times 0 counts as 0. ---- */

/* 1 / sqrt(v) to at least 8 bits. */
PRIMITIVE(vec, vec_inverse_root_estimate, (vec v));
/* (3 - a * b) / 2, the factor of Newton's method; or 1 if the estimate needs no refining. */
PRIMITIVE(vec, vec_inverse_root_step, (vec a, vec b));

#if VEC_HAS_RECIPROCAL_ESTIMATE                      /* and refining it beats a division */
PRIMITIVE(vec, vec_reciprocal_estimate, (vec v));    /* 1 / v to 8 bits */
PRIMITIVE(vec, vec_reciprocal_step, (vec a, vec b)); /* 2 - a * b */
#endif

#if VEC_HAS_EXP2_TABLE
/* 2^(i / 64 - 127) for the low 14 bits i, or in fp16 2^(i / 32 - 15) for the low 10: FEXPA. */
PRIMITIVE(vec, vec_exp2_table, (vbits i));
#endif

/* ---- Masks. A comparison with NaN is false. ---- */

PRIMITIVE(vmask, vec_lt, (vec a, vec b));
PRIMITIVE(vmask, vec_le, (vec a, vec b));
PRIMITIVE(vmask, vec_eq, (vec a, vec b));
PRIMITIVE(vec, vec_select, (vmask m, vec yes, vec no));
PRIMITIVE(vec, vec_mul_where, (vmask m, vec a, vec b)); /* a * b where m is true, and else a */
PRIMITIVE(vmask, vmask_first, (size_t count));          /* true in the lanes below count */
PRIMITIVE(vmask, vmask_and, (vmask a, vmask b));
PRIMITIVE(vmask, vmask_or, (vmask a, vmask b));
PRIMITIVE(vmask, vmask_not, (vmask m));
PRIMITIVE(bool, vmask_any, (vmask m));

/* ---- Bits. Sums wrap around. ---- */

PRIMITIVE(vbits, vec_to_bits, (vec v));
PRIMITIVE(vec, vec_from_bits, (vbits b));
PRIMITIVE(vbits, vbits_splat, (vlane_bits value));
PRIMITIVE(vbits, vbits_add, (vbits a, vbits b));
PRIMITIVE(vbits, vbits_sub, (vbits a, vbits b));
PRIMITIVE(vbits, vbits_and, (vbits a, vbits b));
PRIMITIVE(vbits, vbits_or, (vbits a, vbits b));
/* By a constant from 1 to VEC_LANE_BITS - 1. Zeros come in. */
MACRO_PRIMITIVE(vbits, vbits_shift_left, (vbits b), return vbits_shift_left(b, 1))
MACRO_PRIMITIVE(vbits, vbits_shift_right, (vbits b), return vbits_shift_right(b, 1))

/* ---- Across lanes. A backend chooses the order of a sum, and keeps to it. ---- */

PRIMITIVE(float, vec_reduce_sum, (vec v)); /* summed in fp32 */
PRIMITIVE(float, vec_reduce_max, (vec v)); /* NaN if any lane is */
/* p[0] to p[3] become the sums of each vector's lanes, which may be taken in the lanes' type. */
PRIMITIVE(void, vec_store_four_sums, (float *p, vec a, vec b, vec c, vec d));
/* a0 b0 a1 b1 ... from the low halves, or from the high ones. */
PRIMITIVE(vec, vec_zip_low, (vec a, vec b));
PRIMITIVE(vec, vec_zip_high, (vec a, vec b));
/* a0 a2 ... b0 b2 ..., or a1 a3 ... b1 b3 ... */
PRIMITIVE(vec, vec_unzip_even, (vec a, vec b));
PRIMITIVE(vec, vec_unzip_odd, (vec a, vec b));

/* ---- Register tiles. A lane is a literal below VEC_SEGMENT_LANES. ---- */

/* The 128 bits at p, which must not be written while the segment is in use. */
PRIMITIVE(vsegment, vec_load_segment, (const vlane *p));
/* The same at p + index, inside a tile's loop. */
PRIMITIVE(vsegment, vec_load_factors, (const vlane *p, size_t index));
/* A segment of which only lane 0 may be used. It reads *p alone. */
PRIMITIVE(vsegment, vec_load_factor, (const vlane *p));
/* a * segment[lane] */
MACRO_PRIMITIVE(vec, vec_mul_lane, (vec a, vsegment segment), return vec_mul_lane(a, segment, 3))
/* sum += a * segment[lane], fused, and not moved past another such step. With lane 0, a vec whose
 * lanes are all the same may stand for the segment. */
MACRO_PRIMITIVE(vec, VEC_ORDERED_FMA_LANE, (vec sum, vec a, vsegment segment),
                VEC_ORDERED_FMA_LANE(sum, a, segment, 3);
                return sum)
/* vec_fma, which on Arm stays in program order and in the sum's own register. */
PRIMITIVE(vec, vec_ordered_fma, (vec a, vec b, vec sum));
/* Loads the two vectors at *address, and adds `step` bytes to it. */
PRIMITIVE(void, vec_load_pair_and_step,
          (vec * first, vec *second, uintptr_t *address, size_t step));
/* Hints, which change no result. The first goes before a tile's segments are loaded, the second
 * after the last use of two vectors that were neighbours in memory, and the third where a vector
 * should be ready, ahead of its use. */
MACRO_PRIMITIVE(void, VEC_MAKE_ROOM_FOR_FACTORS, (void), VEC_MAKE_ROOM_FOR_FACTORS())
MACRO_PRIMITIVE(void, VEC_END_PAIR, (ULNA_UNUSED vec a, ULNA_UNUSED vec b), VEC_END_PAIR(a, b))
MACRO_PRIMITIVE(void, VEC_COMPUTE_HERE, (ULNA_UNUSED vec v), VEC_COMPUTE_HERE(v))

/* ---- Sums in fp32, at either lane width ---- */

PRIMITIVE(size_t, vwide_lanes, (void));
PRIMITIVE(vwide, vwide_splat, (float value));
PRIMITIVE(vwide, vwide_load, (const float *p));
PRIMITIVE(void, vwide_store, (float *p, vwide v));
PRIMITIVE(vwide, vwide_add, (vwide a, vwide b));
PRIMITIVE(vwide, vwide_div, (vwide a, vwide b));
PRIMITIVE(float, vwide_total, (vwide v)); /* the sum of the lanes */
/* Lanes with the same total as v's. From fp16 lanes, which must be finite and not negative, the
 * total is times VWIDE_SCALE. */
PRIMITIVE(vwide, vwide_of, (vec v));

#if VEC_LANE_BITS == 16
/* ---- Only in fp16 lanes ---- */

MACRO_PRIMITIVE(float, VWIDE_SCALE, (void), return VWIDE_SCALE)
/* p[i] += v[i], and p[i] = p[i] * factor + v[i], in fp32. For fp32 lanes they are derived below. */
PRIMITIVE(void, vec_add_to_f32, (float *p, vec v));
PRIMITIVE(void, vec_scale_and_add_f32, (float *p, float factor, vec v));

#else
/* ---- Only in fp32 lanes ---- */

/* a * b + *c, for a *c that is set at run time, and that a loop uses again. */
PRIMITIVE(vec, vec_fma_reused, (vec a, vec b, const vcoefficient *c));
/* Four floats from each of vec_lanes() / 4 rows, which lie `stride` bytes apart. */
PRIMITIVE(vec, vec_load_segments, (const float *first, ptrdiff_t stride));
PRIMITIVE(vmask, vmask_of_nonzero, (const uint8_t *p, size_t count));
PRIMITIVE(vmask, vmask_of_positive, (const int32_t *p, size_t count));

/* Narrow integers. Loads extend each by its own type's sign, and stores keep a lane's low bits. */
PRIMITIVE(vbits, vbits_load_u8, (const uint8_t *p, size_t count));
PRIMITIVE(vbits, vbits_load_i8, (const int8_t *p, size_t count));
PRIMITIVE(vbits, vbits_load_u16, (const uint16_t *p, size_t count));
PRIMITIVE(vbits, vbits_load_i16, (const int16_t *p, size_t count));
PRIMITIVE(void, vbits_store_8, (uint8_t *p, size_t count, vbits b));
PRIMITIVE(void, vbits_store_16, (uint16_t *p, size_t count, vbits b));

/* From int32, and to the nearest one, which must exist. Ties go to even, or away from 0. NaN gives
 * 0. */
PRIMITIVE(vec, vec_from_signed, (vbits b));
PRIMITIVE(vbits, vec_to_signed_even, (vec v));
PRIMITIVE(vbits, vec_to_signed_away, (vec v));
#endif

#undef PRIMITIVE
#undef MACRO_PRIMITIVE

/* ---- The rest is derived from those, and is the same for every backend. ---- */

/* A table's name in this backend, such as ulna_softmax_sve. */
#define VEC_TABLE(family) VEC_PASTE(ulna_##family##_, VEC_BACKEND)
#define VEC_PASTE(a, b) VEC_PASTE_EXPANDED(a, b)
#define VEC_PASTE_EXPANDED(a, b) a##b

/* The element type that loads with no conversion. */
#define VEC_LANE_TYPE (VEC_LANE_BITS == 32 ? ULNA_F32 : ULNA_F16)

/* One of two constants, by the width of the lanes. */
#if VEC_LANE_BITS == 32
#define VEC_BY_WIDTH(for_f32, for_f16) for_f32
#else
#define VEC_BY_WIDTH(for_f32, for_f16) for_f16
#endif

#define VEC_FRACTION_BITS VEC_BY_WIDTH(23, 10)
#define VEC_EXPONENT_BIAS VEC_BY_WIDTH(127, 15)

/* The lanes of a vsegment: 128 bits. */
#define VEC_SEGMENT_LANES (128 / VEC_LANE_BITS)

/* Access to an array of f32 or f16, from element `index`. `type` must be a constant, so pass it
 * down through ULNA_INLINE functions. The _part forms touch min(count, vec_lanes()) elements, and
 * load zeros into the other lanes. */
ULNA_INLINE vec vec_load_as(ulna_type type, const void *data, size_t index)
{
    if (ulna_is_f32_else_f16(type))
        return vec_load_f32((const float *)data + index);
    return vec_load_f16((const ulna_f16 *)data + index);
}

ULNA_INLINE vec vec_load_part_as(ulna_type type, const void *data, size_t index, size_t count)
{
    if (ulna_is_f32_else_f16(type))
        return vec_load_part_f32((const float *)data + index, count);
    return vec_load_part_f16((const ulna_f16 *)data + index, count);
}

ULNA_INLINE void vec_store_as(ulna_type type, void *data, size_t index, vec v)
{
    if (ulna_is_f32_else_f16(type))
        vec_store_f32((float *)data + index, v);
    else
        vec_store_f16((ulna_f16 *)data + index, v);
}

ULNA_INLINE void vec_store_part_as(ulna_type type, void *data, size_t index, size_t count, vec v)
{
    if (ulna_is_f32_else_f16(type))
        vec_store_part_f32((float *)data + index, count, v);
    else
        vec_store_part_f16((ulna_f16 *)data + index, count, v);
}

ULNA_INLINE vec vec_load(const vlane *p) { return vec_load_as(VEC_LANE_TYPE, p, 0); }
ULNA_INLINE void vec_store(vlane *p, vec v) { vec_store_as(VEC_LANE_TYPE, p, 0, v); }

#if VEC_LANE_BITS == 32
ULNA_INLINE void vec_add_to_f32(float *p, vec v) { vec_store(p, vec_add(vec_load(p), v)); }

ULNA_INLINE void vec_scale_and_add_f32(float *p, float factor, vec v)
{
    vec_store(p, vec_fma(vec_load(p), vec_splat(factor), v));
}
#endif

#if !ULNA_CAN_STREAM
ULNA_INLINE void vec_prefetch_four(ULNA_UNUSED ulna_type type, ULNA_UNUSED const void *p,
                                   ULNA_UNUSED uintptr_t bytes_ahead)
{
}

ULNA_INLINE void vec_stream_as(ulna_type type, void *data, size_t index, vec v)
{
    vec_store_as(type, data, index, v);
}
#endif

ULNA_INLINE vec vec_zero(void) { return vec_splat(0.0f); }

ULNA_INLINE vec vec_clamp(vec v, float low, float high)
{
    return vec_min(vec_max(v, vec_splat(low)), vec_splat(high));
}

ULNA_INLINE vmask vec_is_nan(vec v) { return vmask_not(vec_eq(v, v)); }

/* Adding this rounds to a whole number n, and leaves n's biased exponent in the low bits. */
#define VEC_WHOLE_SHIFT (VEC_BY_WIDTH(0x1.8p23f, 0x1.8p10f) + VEC_EXPONENT_BIAS)

/* 2^n from that sum, or 0 where n is -VEC_EXPONENT_BIAS. */
ULNA_INLINE vec vec_whole_power(vec shifted)
{
    return vec_from_bits(vbits_shift_left(vec_to_bits(shifted), VEC_FRACTION_BITS));
}

#endif
