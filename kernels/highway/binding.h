/* The vector vocabulary over Google Highway, in fp32 lanes, for the target that the file is
 * compiled for. It has the words that the activations use. */
#ifndef ULNA_KERNELS_HIGHWAY_BINDING_H
#define ULNA_KERNELS_HIGHWAY_BINDING_H

#include <hwy/highway.h>
#include <string.h>

#include "kernels/compiler.h"
#include "kernels/sizes.h"
#include "ulna/tensor.h"

namespace hn = hwy::HWY_NAMESPACE;

#define VEC_BINDING highway
#define VEC_MAX_LANES (HWY_MAX_BYTES / 4)

using vlane = float;
using vlane_bits = uint32_t;
using float_tag = hn::ScalableTag<float>;
using bits_tag = hn::RebindToUnsigned<float_tag>;
using half_tag = hn::Rebind<hwy::float16_t, float_tag>;
using vec = hn::Vec<float_tag>;
using vbits = hn::Vec<bits_tag>;
using vmask = hn::Mask<float_tag>;

ULNA_INLINE size_t vec_lanes(void) { return hn::Lanes(float_tag()); }
ULNA_INLINE vec vec_splat(float value) { return hn::Set(float_tag(), value); }
ULNA_INLINE vbits vec_to_bits(vec v) { return hn::BitCast(bits_tag(), v); }
ULNA_INLINE vec vec_from_bits(vbits b) { return hn::BitCast(float_tag(), b); }

ULNA_INLINE vec vec_load_f32(const float *p) { return hn::LoadU(float_tag(), p); }
ULNA_INLINE void vec_store_f32(float *p, vec v) { hn::StoreU(v, float_tag(), p); }

ULNA_INLINE vec vec_load_f16(const ulna_f16 *p)
{
    return hn::PromoteTo(float_tag(),
                         hn::LoadU(half_tag(), reinterpret_cast<const hwy::float16_t *>(p)));
}

ULNA_INLINE void vec_store_f16(ulna_f16 *p, vec v)
{
    hn::StoreU(hn::DemoteTo(half_tag(), v), half_tag(), reinterpret_cast<hwy::float16_t *>(p));
}

/* Highway's masked accesses may fault on some targets, so a tail goes through a buffer. */
template <typename Element, vec (*load)(const Element *)>
ULNA_INLINE vec highway_load_part(const Element *p, size_t count)
{
    Element buffer[VEC_MAX_LANES] = {};
    memcpy(buffer, p, ulna_min(count, vec_lanes()) * sizeof *p);
    return load(buffer);
}

template <typename Element, void (*store)(Element *, vec)>
ULNA_INLINE void highway_store_part(Element *p, size_t count, vec v)
{
    Element buffer[VEC_MAX_LANES];
    store(buffer, v);
    memcpy(p, buffer, ulna_min(count, vec_lanes()) * sizeof *p);
}

#define vec_load_part_f32 (highway_load_part<float, vec_load_f32>)
#define vec_load_part_f16 (highway_load_part<ulna_f16, vec_load_f16>)
#define vec_store_part_f32 (highway_store_part<float, vec_store_f32>)
#define vec_store_part_f16 (highway_store_part<ulna_f16, vec_store_f16>)

ULNA_INLINE vmask vec_lt(vec a, vec b) { return hn::Lt(a, b); }
ULNA_INLINE vmask vec_le(vec a, vec b) { return hn::Le(a, b); }
ULNA_INLINE vmask vec_eq(vec a, vec b) { return hn::Eq(a, b); }
ULNA_INLINE vec vec_select(vmask m, vec yes, vec no) { return hn::IfThenElse(m, yes, no); }
ULNA_INLINE vmask vmask_not(vmask m) { return hn::Not(m); }
ULNA_INLINE bool vmask_any(vmask m) { return !hn::AllFalse(float_tag(), m); }

ULNA_INLINE vec vec_add(vec a, vec b) { return hn::Add(a, b); }
ULNA_INLINE vec vec_sub(vec a, vec b) { return hn::Sub(a, b); }
ULNA_INLINE vec vec_mul(vec a, vec b) { return hn::Mul(a, b); }
ULNA_INLINE vec vec_div(vec a, vec b) { return hn::Div(a, b); }
ULNA_INLINE vec vec_fma(vec a, vec b, vec c) { return hn::MulAdd(a, b, c); }
ULNA_INLINE vec vec_fnma(vec a, vec b, vec c) { return hn::NegMulAdd(a, b, c); }
ULNA_INLINE vec vec_neg(vec v) { return hn::Neg(v); }
ULNA_INLINE vec vec_abs(vec v) { return hn::Abs(v); }
ULNA_INLINE vec vec_sqrt(vec v) { return hn::Sqrt(v); }

/* Highway's Min and Max leave NaN to the target. */
ULNA_INLINE vec vec_min(vec a, vec b)
{
    return vec_select(hn::Or(hn::Lt(a, b), hn::IsNaN(a)), a, b);
}
ULNA_INLINE vec vec_max(vec a, vec b)
{
    return vec_select(hn::Or(hn::Gt(a, b), hn::IsNaN(a)), a, b);
}

/* A true division is quick on x86, and leaves nothing for the steps to refine. */
ULNA_INLINE vec vec_reciprocal_estimate(vec v) { return hn::Div(vec_splat(1), v); }
ULNA_INLINE vec vec_reciprocal_step(vec, vec) { return vec_splat(1); }

ULNA_INLINE vbits vbits_splat(vlane_bits value) { return hn::Set(bits_tag(), value); }
ULNA_INLINE vbits vbits_add(vbits a, vbits b) { return hn::Add(a, b); }
ULNA_INLINE vbits vbits_and(vbits a, vbits b) { return hn::And(a, b); }
ULNA_INLINE vbits vbits_or(vbits a, vbits b) { return hn::Or(a, b); }
#define vbits_shift_left(b, constant) hn::ShiftLeft<constant>(b)
#define vbits_shift_right(b, constant) hn::ShiftRight<constant>(b)

using vcoefficient = float;
#define VEC_COEFFICIENT(value) (value)

ULNA_INLINE vec vec_coefficient(const vcoefficient *c) { return vec_splat(*c); }
ULNA_INLINE vec vec_fma_constant(vec a, vec b, const vcoefficient *c)
{
    return vec_fma(a, b, vec_splat(*c));
}
ULNA_INLINE vec vec_horner_step(vec a, vec b, const vcoefficient *c)
{
    return vec_fma_constant(a, b, c);
}

#endif
