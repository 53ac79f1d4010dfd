/* The arithmetic of softmax on short lines. Each lane takes one line, so nothing is summed across
 * lanes, and a line's result does not depend on the others. */
#ifndef ULNA_KERNELS_VECTOR_SOFTMAX_SOFTMAX_BATCHES_H
#define ULNA_KERNELS_VECTOR_SOFTMAX_SOFTMAX_BATCHES_H

#include "kernels/api/softmax.h"
#include "kernels/math/divide.h"
#include "kernels/math/log2.h"

/* A batch is four vectors of lines, whose chains of dependent instructions interleave. */
ULNA_INLINE size_t batch_lines(void) { return 4 * vec_lanes(); }

/* In floats. */
typedef struct {
    ptrdiff_t x_step, y_step; /* along a line */
    size_t apart;             /* from one vector of a batch to the next */
} batch_strides;

ULNA_INLINE float factor_of(const ulna_softmax_short_lines *lines)
{
    return lines->beta * (float)VEC_LOG2_E;
}

ULNA_INLINE vec lowest_of(const ulna_softmax_short_lines *lines)
{
    return vec_splat(VEC_EXP2_FLOOR / factor_of(lines));
}

ULNA_INLINE vec exp_of_difference(vec d, vec factor, vec lowest)
{
    VEC_CONSTANT(shift, VEC_EXP2_SHIFT);
    d = vec_max(d, lowest);
    const vec shifted = vec_fma_constant(d, factor, &shift);
    return vec_exp2_combine(shifted,
                            vec_fma(d, factor, vec_sub(vec_splat(VEC_EXP2_SHIFT), shifted)));
}

/* -vec_log, for a sum that is at least 1 and finite, or NaN. */
ULNA_INLINE vec minus_log_of_sum(vec sum)
{
    const vbits power = vbits_and(vbits_sub(vec_to_bits(sum), vbits_splat(TWO_THIRDS_BITS)),
                                  vbits_splat(UINT32_C(0xff800000)));
    const vec m = vec_from_bits(vbits_sub(vec_to_bits(sum), power)), r = vec_sub(m, vec_splat(1));
    const vec rest =
        vec_fnma(vec_mul(r, r), VEC_EVALUATE(log1p_third, r), vec_sub(vec_splat(1), m));
    return vec_fma(sum, vec_zero(),
                   vec_fnma(vec_from_signed(power), vec_splat((float)(VEC_LN2 * 0x1p-23)), rest));
}

#define BATCH(name) name##0, name##1, name##2, name##3
#define BATCH_AT(name) &name##0, &name##1, &name##2, &name##3

ULNA_INLINE void load_batch(const float *p, size_t apart, vec *a, vec *b, vec *c, vec *d)
{
    *a = vec_load(p), *b = vec_load(p + apart);
    *c = vec_load(p + 2 * apart), *d = vec_load(p + 3 * apart);
}

ULNA_INLINE void store_batch(float *p, size_t apart, vec a, vec b, vec c, vec d)
{
    vec_store(p, a), vec_store(p + apart, b);
    vec_store(p + 2 * apart, c), vec_store(p + 3 * apart, d);
}

/* Replaces a batch of sums. */
static ULNA_NOINLINE void negate_logs(float *sums)
{
    vec BATCH(s);
    load_batch(sums, vec_lanes(), BATCH_AT(s));
    store_batch(sums, vec_lanes(), minus_log_of_sum(s0), minus_log_of_sum(s1), minus_log_of_sum(s2),
                minus_log_of_sum(s3));
}

/* Leaves the exponentials in y and 1 / sum in `terms`, or for the logarithm x - max and the sum. */
ULNA_INLINE void sum_batch(bool logarithm, const float *x, float *y, size_t length,
                           batch_strides strides, vec factor, vec lowest, float *terms)
{
    vec BATCH(m), BATCH(d), s0 = vec_zero(), s1 = s0, s2 = s0, s3 = s0;
    const float *at = x + (ptrdiff_t)(length - 1) * strides.x_step;
    load_batch(at, strides.apart, BATCH_AT(m));
    for (size_t left = length - 1; left > 0; left--) {
        at -= strides.x_step;
        load_batch(at, strides.apart, BATCH_AT(d));
        m0 = vec_max(m0, d0), m1 = vec_max(m1, d1), m2 = vec_max(m2, d2), m3 = vec_max(m3, d3);
    }
    for (size_t left = length;; x += strides.x_step, y += strides.y_step) {
        load_batch(x, strides.apart, BATCH_AT(d));
        d0 = vec_sub(d0, m0), d1 = vec_sub(d1, m1), d2 = vec_sub(d2, m2), d3 = vec_sub(d3, m3);
        const vec e0 = exp_of_difference(d0, factor, lowest),
                  e1 = exp_of_difference(d1, factor, lowest),
                  e2 = exp_of_difference(d2, factor, lowest),
                  e3 = exp_of_difference(d3, factor, lowest);
        if (logarithm)
            store_batch(y, strides.apart, BATCH(d));
        else
            store_batch(y, strides.apart, BATCH(e));
        s0 = vec_add(s0, e0), s1 = vec_add(s1, e1), s2 = vec_add(s2, e2), s3 = vec_add(s3, e3);
        if (--left == 0)
            break;
    }
    if (logarithm)
        store_batch(terms, vec_lanes(), BATCH(s));
    else
        store_batch(terms, vec_lanes(), vec_reciprocal(s0), vec_reciprocal(s1), vec_reciprocal(s2),
                    vec_reciprocal(s3));
}

/* The last step. A line's term is 1 / sum, or -log(sum). */
ULNA_INLINE vec finished(bool logarithm, vec v, vec beta, const float *terms)
{
    return logarithm ? vec_fma(v, beta, vec_load(terms)) : vec_mul(v, vec_load(terms));
}

static ULNA_NOINLINE void sum_batches(const ulna_softmax_short_lines *lines, const float *x,
                                      float *y, const batch_strides *given, float *terms)
{
    const batch_strides strides = *given;
    const size_t length = lines->length, count = lines->count, advance = 4 * strides.apart;
    const vec factor = vec_splat(factor_of(lines)), lowest = lowest_of(lines);
    if (!lines->logarithm) {
        for (size_t line = 0, at = 0; line < count; line += batch_lines(), at += advance)
            sum_batch(false, x + at, y + at, length, strides, factor, lowest, terms + line);
        return;
    }
    for (size_t line = 0, at = 0; line < count; line += batch_lines(), at += advance)
        sum_batch(true, x + at, y + at, length, strides, factor, lowest, terms + line);
    for (size_t line = 0; line < count; line += batch_lines())
        negate_logs(terms + line);
}

#endif
