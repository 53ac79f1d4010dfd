/* Normalization kernels for tiles in which each column is of one set. They go down strips of four
 * vectors, whose sums or coefficients stay in registers, and then down single vectors. */
#include "kernels/vector/normalize.h"

ULNA_INLINE vec load_centres(ulna_norm_measure measure, const float *centres, size_t count)
{
    return norm_reads_centre(measure) ? vec_load_part_f32(centres, count) : vec_zero();
}

ULNA_INLINE void store_sums(ulna_norm_measure measure, float *measures, float *residuals, size_t i,
                            size_t count, vec m, vec r)
{
    vec_store_part_f32(measures + i, count, m);
    if (measure == NORM_DEVIATIONS)
        vec_store_part_f32(residuals + i, count, r);
}

ULNA_INLINE void sum_columns(ulna_type type, ulna_norm_measure measure, const ulna_norm_tile *tile,
                             const float *centres, float *measures, float *residuals)
{
    const size_t lanes = vec_lanes(), rows = tile->rows, columns = tile->columns;
    const ptrdiff_t stride = tile->strides[NORM_X];
    size_t i = 0;
    for (; i + 4 * lanes <= columns; i += 4 * lanes) {
        const vec c0 = load_centres(measure, centres + i, lanes);
        const vec c1 = load_centres(measure, centres + i + lanes, lanes);
        const vec c2 = load_centres(measure, centres + i + 2 * lanes, lanes);
        const vec c3 = load_centres(measure, centres + i + 3 * lanes, lanes);
        vec m0 = vec_zero(), m1 = m0, m2 = m0, m3 = m0, r0 = m0, r1 = m0, r2 = m0, r3 = m0;
        const void *top = norm_element(type, tile->data[NORM_X], i);
        for (size_t row = 0; row < rows; row++) {
            vec a, b, c, d;
            norm_load_four(type, ulna_step(top, row, stride), 0, &a, &b, &c, &d);
            norm_add(measure, a, c0, &m0, &r0);
            norm_add(measure, b, c1, &m1, &r1);
            norm_add(measure, c, c2, &m2, &r2);
            norm_add(measure, d, c3, &m3, &r3);
        }
        norm_store_four(ULNA_F32, measures, i, m0, m1, m2, m3);
        if (measure == NORM_DEVIATIONS)
            norm_store_four(ULNA_F32, residuals, i, r0, r1, r2, r3);
    }
    for (; i < columns; i += lanes) {
        /* A ragged last vector moves back over columns that are done, and gives them the same. */
        const size_t count = ulna_min(columns, lanes), at = ulna_min(i, columns - count);
        const vec centre = load_centres(measure, centres + at, count);
        const void *top = norm_element(type, tile->data[NORM_X], at);
        vec m = vec_zero(), r = m;
        for (size_t row = 0; row < rows; row++)
            norm_add(measure, vec_load_part_as(type, ulna_step(top, row, stride), 0, count), centre,
                     &m, &r);
        store_sums(measure, measures, residuals, at, count, m, r);
    }
}

ULNA_INLINE vec normalized(int form, vec x, vec centre, vec factor, vec offset, const float *scale,
                           const float *bias, size_t row)
{
    if (!(form & NORM_CENTRES)) {
        const vec z = vec_mul(x, factor);
        return form & NORM_SCALES ? vec_mul(z, vec_load_splat(scale + row)) : z;
    }
    const vec z = vec_fma(vec_sub(x, centre), factor, offset);
    return form & NORM_SCALES ? vec_fma(z, vec_load_splat(scale + row), vec_load_splat(bias + row))
                              : z;
}

ULNA_INLINE void apply_columns(ulna_type type, int form, const ulna_norm_tile *given,
                               const ulna_norm_coefficients *coefficients)
{
    const ulna_norm_tile tile = *given;
    const ulna_norm_coefficients k = *coefficients;
    const size_t lanes = vec_lanes();
    const float *scale = (const float *)tile.data[NORM_SCALE];
    const float *bias = (const float *)tile.data[NORM_BIAS];
    const ptrdiff_t x_stride = tile.strides[NORM_X], y_stride = tile.strides[NORM_Y];
    size_t i = 0;
    for (; i + 4 * lanes <= tile.columns; i += 4 * lanes) {
        const void *x = norm_element(type, tile.data[NORM_X], i);
        void *y = norm_element(type, tile.data[NORM_Y], i);
        vec c0, c1, c2, c3, f0, f1, f2, f3;
        norm_load_four(ULNA_F32, k.centres, i, &c0, &c1, &c2, &c3);
        norm_load_four(ULNA_F32, k.factors, i, &f0, &f1, &f2, &f3);
        for (size_t row = 0; row < tile.rows; row++) {
            /* A multiply-add uses up its addend, and loading that again is cheaper than a copy. */
            vec a, b, c, d, o0, o1, o2, o3;
            norm_load_four(ULNA_F32, k.offsets, i, &o0, &o1, &o2, &o3);
            norm_load_four(type, ulna_step(x, row, x_stride), 0, &a, &b, &c, &d);
            norm_store_four(type, ulna_step(y, row, y_stride), 0,
                            normalized(form, a, c0, f0, o0, scale, bias, row),
                            normalized(form, b, c1, f1, o1, scale, bias, row),
                            normalized(form, c, c2, f2, o2, scale, bias, row),
                            normalized(form, d, c3, f3, o3, scale, bias, row));
        }
    }
    for (; i < tile.columns; i += lanes) {
        const size_t count = tile.columns - i;
        const void *x = norm_element(type, tile.data[NORM_X], i);
        void *y = norm_element(type, tile.data[NORM_Y], i);
        const vec centre = vec_load_part_f32(k.centres + i, count);
        const vec factor = vec_load_part_f32(k.factors + i, count);
        const vec offset = vec_load_part_f32(k.offsets + i, count);
        for (size_t row = 0; row < tile.rows; row++) {
            const vec t = vec_load_part_as(type, ulna_step(x, row, x_stride), 0, count);
            vec_store_part_as(type, ulna_step(y, row, y_stride), 0, count,
                              normalized(form, t, centre, factor, offset, scale, bias, row));
        }
    }
}

#define DEFINE_SUM(name, measure) NORM_FOR_BOTH_TYPES(NORM_SUM_KERNEL, name, sum_columns, measure)
DEFINE_SUM(values, NORM_VALUES)
DEFINE_SUM(magnitudes, NORM_MAGNITUDES)
DEFINE_SUM(squares, NORM_SQUARES)
DEFINE_SUM(deviations, NORM_DEVIATIONS)

#define DEFINE_APPLY(name, form) NORM_FOR_BOTH_TYPES(NORM_APPLY_KERNEL, name, apply_columns, form)
DEFINE_APPLY(divide, 0)
DEFINE_APPLY(standardize, NORM_CENTRES)
DEFINE_APPLY(rms, NORM_SCALES)
DEFINE_APPLY(layer, NORM_SCALES | NORM_CENTRES)

#define KERNELS(t)                                                         \
    {                                                                      \
        {values_##t, magnitudes_##t, squares_##t, deviations_##t}, {NULL}, \
        {                                                                  \
            divide_##t, standardize_##t, rms_##t, layer_##t                \
        }                                                                  \
    }

const ulna_norm_typed_kernels VEC_TABLE(normalize_columns) = {KERNELS(f32), KERNELS(f16)};
