/* What the normalization kernels along rows and down columns have in common. */
#ifndef ULNA_KERNELS_VECTOR_NORMALIZE_H
#define ULNA_KERNELS_VECTOR_NORMALIZE_H

#include "kernels/normalize.h"
#include "kernels/vector/vec.h"

ULNA_INLINE void *norm_element(ulna_type type, const void *data, size_t i)
{
    return ulna_step(data, i, type == ULNA_F32 ? 4 : 2);
}

ULNA_INLINE void norm_load_four(ulna_type type, const void *data, size_t i, vec *a, vec *b, vec *c,
                                vec *d)
{
    const void *start = norm_element(type, data, i);
    *a = vec_load_as(type, start, 0);
    *b = vec_load_as(type, start, vec_lanes());
    *c = vec_load_as(type, start, 2 * vec_lanes());
    *d = vec_load_as(type, start, 3 * vec_lanes());
}

ULNA_INLINE void norm_store_four(ulna_type type, void *data, size_t i, vec a, vec b, vec c, vec d)
{
    void *start = norm_element(type, data, i);
    vec_store_as(type, start, 0, a);
    vec_store_as(type, start, vec_lanes(), b);
    vec_store_as(type, start, 2 * vec_lanes(), c);
    vec_store_as(type, start, 3 * vec_lanes(), d);
}

ULNA_INLINE bool norm_reads_centre(ulna_norm_measure measure)
{
    return measure == NORM_DEVIATIONS || measure == NORM_MAGNITUDES;
}

ULNA_INLINE vec norm_centred(ulna_norm_measure measure, vec t, vec centre)
{
    return norm_reads_centre(measure) ? vec_sub(t, centre) : t;
}

ULNA_INLINE vec norm_measure_of(ulna_norm_measure measure, vec d)
{
    return measure == NORM_VALUES ? d : measure == NORM_MAGNITUDES ? vec_abs(d) : vec_mul(d, d);
}

/* The compiler drops the residuals where a kernel does not store them. */
ULNA_INLINE void norm_add(ulna_norm_measure measure, vec t, vec centre, vec *measures,
                          vec *residuals)
{
    const vec d = norm_centred(measure, t, centre);
    *residuals = vec_add(*residuals, d);
    if (measure == NORM_SQUARES || measure == NORM_DEVIATIONS)
        *measures = vec_fma(d, d, *measures);
    else
        *measures = vec_add(*measures, norm_measure_of(measure, d));
}

/* Defines name_f32 and name_f16 with one of the two macros below. */
#define NORM_FOR_BOTH_TYPES(DEFINE, name, ...) \
    DEFINE(name##_f32, ULNA_F32, __VA_ARGS__) DEFINE(name##_f16, ULNA_F16, __VA_ARGS__)

#define NORM_SUM_KERNEL(name, type, function, ...)                                      \
    static void name(const ulna_norm_tile *tile, const float *centres, float *measures, \
                     float *residuals)                                                  \
    {                                                                                   \
        function(type, __VA_ARGS__, tile, centres, measures, residuals);                \
    }

#define NORM_APPLY_KERNEL(name, type, function, form)                                        \
    static void name(const ulna_norm_tile *tile, const ulna_norm_coefficients *coefficients) \
    {                                                                                        \
        function(type, form, tile, coefficients);                                            \
    }

#endif
