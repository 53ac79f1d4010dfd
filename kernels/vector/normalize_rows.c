/* Normalization kernels for tiles in which each row is of one set.
 *
 * A row is a body of whole vectors and then one last vector, which ends where the row does and may
 * overlap the body. So a ragged row costs no more than the next round one. */
#include "kernels/vector/normalize.h"

typedef struct {
    size_t body;       /* its elements */
    size_t last;       /* where the last vector starts */
    size_t last_count; /* less than a vector only if the whole row is */
} row_shape;

ULNA_INLINE row_shape shape_of(size_t columns)
{
    const size_t lanes = vec_lanes(), last_count = ulna_min(columns, lanes);
    const row_shape shape = {(columns - 1) / lanes * lanes, columns - last_count, last_count};
    return shape;
}

/* The terms of t in one row. */
typedef struct {
    ulna_type type;
    const void *x;
    const void *skip;
    const void *skip_bias;
} row_terms;

ULNA_INLINE void *optional_row(const ulna_norm_tile *tile, int k, size_t row, bool adds)
{
    return adds && tile->data[k] ? ulna_step(tile->data[k], row, tile->strides[k]) : NULL;
}

ULNA_INLINE row_terms terms_of(ulna_type type, bool adds, const ulna_norm_tile *tile, size_t row)
{
    const row_terms terms = {type, ulna_step(tile->data[NORM_X], row, tile->strides[NORM_X]),
                             optional_row(tile, NORM_SKIP, row, adds),
                             optional_row(tile, NORM_SKIP_BIAS, row, adds)};
    return terms;
}

ULNA_INLINE vec load_t(row_terms terms, size_t i)
{
    vec t = vec_load_as(terms.type, terms.x, i);
    if (terms.skip)
        t = vec_add(t, vec_load_as(terms.type, terms.skip, i));
    return terms.skip_bias ? vec_add(t, vec_load_as(terms.type, terms.skip_bias, i)) : t;
}

ULNA_INLINE vec load_last_t(row_terms terms, row_shape shape)
{
    const size_t i = shape.last, count = shape.last_count;
    if (!ULNA_UNLIKELY(count < vec_lanes()))
        return load_t(terms, i);
    vec t = vec_load_part_as(terms.type, terms.x, i, count);
    if (terms.skip)
        t = vec_add(t, vec_load_part_as(terms.type, terms.skip, i, count));
    if (terms.skip_bias)
        t = vec_add(t, vec_load_part_as(terms.type, terms.skip_bias, i, count));
    return t;
}

ULNA_INLINE void add_four(ulna_type type, const void *data, size_t i, vec *a, vec *b, vec *c,
                          vec *d)
{
    vec e, f, g, h;
    norm_load_four(type, data, i, &e, &f, &g, &h);
    *a = vec_add(*a, e), *b = vec_add(*b, f), *c = vec_add(*c, g), *d = vec_add(*d, h);
}

ULNA_INLINE void load_four_t(row_terms terms, size_t i, vec *a, vec *b, vec *c, vec *d)
{
    norm_load_four(terms.type, terms.x, i, a, b, c, d);
    if (terms.skip)
        add_four(terms.type, terms.skip, i, a, b, c, d);
    if (terms.skip_bias)
        add_four(terms.type, terms.skip_bias, i, a, b, c, d);
}

ULNA_INLINE vec sum_of_four(vec a, vec b, vec c, vec d)
{
    return vec_add(vec_add(a, b), vec_add(c, d));
}

/* Adds the elements from `i` to `end`, a multiple of eight vectors, in chains of their own. */
ULNA_INLINE void sum_chunk(ulna_norm_measure measure, row_terms terms, size_t i, size_t end,
                           vec centre, vec *measures, vec *residuals)
{
    vec m0 = vec_zero(), m1 = m0, m2 = m1, m3 = m1, m4 = m1, m5 = m1, m6 = m1, m7 = m1;
    vec r0 = m1, r1 = m1, r2 = m1, r3 = m1, a, b, c, d;
    do {
        load_four_t(terms, i, &a, &b, &c, &d);
        norm_add(measure, a, centre, &m0, &r0);
        norm_add(measure, b, centre, &m1, &r1);
        norm_add(measure, c, centre, &m2, &r2);
        norm_add(measure, d, centre, &m3, &r3);
        load_four_t(terms, i + 4 * vec_lanes(), &a, &b, &c, &d);
        norm_add(measure, a, centre, &m4, &r0);
        norm_add(measure, b, centre, &m5, &r1);
        norm_add(measure, c, centre, &m6, &r2);
        norm_add(measure, d, centre, &m7, &r3);
        i += 8 * vec_lanes();
    } while (i < end);
    *measures =
        vec_add(*measures, vec_add(sum_of_four(m0, m1, m2, m3), sum_of_four(m4, m5, m6, m7)));
    *residuals = vec_add(*residuals, sum_of_four(r0, r1, r2, r3));
}

ULNA_INLINE void sum_rows(ulna_type type, ulna_norm_measure measure, bool adds,
                          const ulna_norm_tile *given, const float *centres, float *measures,
                          float *residuals)
{
    const ulna_norm_tile tile = *given;
    const row_shape shape = shape_of(tile.columns);
    const size_t lanes = vec_lanes(), chunk = 4 * NORM_CHAIN * lanes;
    /* Plain values are only summed over a few members, to guess the mean. */
    const size_t unrolled = measure == NORM_VALUES ? 0 : shape.body / (8 * lanes) * (8 * lanes);
    const vmask fresh =
        vmask_and(vmask_first(shape.last_count), vmask_not(vmask_first(shape.body - shape.last)));
    for (size_t row = 0; row < tile.rows; row++) {
        const row_terms terms = terms_of(type, adds, &tile, row);
        const vec centre = norm_reads_centre(measure) ? vec_load_splat(centres + row) : vec_zero();
        vec r = norm_centred(measure, load_last_t(terms, shape), centre);
        r = vec_select(fresh, r, vec_zero());
        vec m = norm_measure_of(measure, r);
        for (size_t i = unrolled; i < shape.body; i += lanes)
            norm_add(measure, load_t(terms, i), centre, &m, &r);
        for (size_t i = 0; i < unrolled; i += chunk)
            sum_chunk(measure, terms, i, ulna_min(i + chunk, unrolled), centre, &m, &r);
        measures[row] = vec_reduce_sum(m);
        if (measure == NORM_DEVIATIONS)
            residuals[row] = vec_reduce_sum(r);
    }
}

ULNA_INLINE vec standardized(int form, vec t, vec centre, vec factor, const vcoefficient *offset)
{
    return form & NORM_CENTRES ? vec_horner_step(vec_sub(t, centre), factor, offset)
                               : vec_mul(t, factor);
}

ULNA_INLINE vec scaled(int form, vec z, const float *scale, const float *bias, size_t i,
                       size_t count)
{
    if (!(form & NORM_SCALES))
        return z;
    const bool whole = !ULNA_UNLIKELY(count < vec_lanes());
    const vec s = whole ? vec_load(scale + i) : vec_load_part_f32(scale + i, count);
    if (!(form & NORM_CENTRES))
        return vec_mul(z, s);
    return vec_fma(z, s, whole ? vec_load(bias + i) : vec_load_part_f32(bias + i, count));
}

ULNA_INLINE void apply_rows(ulna_type type, int form, const ulna_norm_tile *given,
                            const ulna_norm_coefficients *coefficients)
{
    const ulna_norm_tile tile = *given;
    const ulna_norm_coefficients k = *coefficients;
    const row_shape shape = shape_of(tile.columns);
    const size_t lanes = vec_lanes(), unrolled = shape.body / (4 * lanes) * (4 * lanes);
    const float *scale = (const float *)tile.data[NORM_SCALE];
    const float *bias = (const float *)tile.data[NORM_BIAS];
    for (size_t row = 0; row < tile.rows; row++) {
        const row_terms terms = terms_of(type, form & NORM_ADDS, &tile, row);
        void *y = ulna_step(tile.data[NORM_Y], row, tile.strides[NORM_Y]);
        void *sum = optional_row(&tile, NORM_SUM, row, form & NORM_ADDS);
        const vec centre = vec_load_splat(k.centres + row);
        const vec factor = vec_load_splat(k.factors + row);
        const vcoefficient offset = VEC_COEFFICIENT(k.offsets[row]);

        /* Read before the body, which may write over it. */
        const vec last_t = load_last_t(terms, shape);
        for (size_t i = 0; i < unrolled; i += 4 * lanes) {
            vec a, b, c, d;
            load_four_t(terms, i, &a, &b, &c, &d);
            if (sum)
                norm_store_four(type, sum, i, a, b, c, d);
            a = scaled(form, standardized(form, a, centre, factor, &offset), scale, bias, i, lanes);
            b = scaled(form, standardized(form, b, centre, factor, &offset), scale, bias, i + lanes,
                       lanes);
            c = scaled(form, standardized(form, c, centre, factor, &offset), scale, bias,
                       i + 2 * lanes, lanes);
            d = scaled(form, standardized(form, d, centre, factor, &offset), scale, bias,
                       i + 3 * lanes, lanes);
            norm_store_four(type, y, i, a, b, c, d);
        }
        for (size_t i = unrolled; i < shape.body; i += lanes) {
            const vec t = load_t(terms, i);
            if (sum)
                vec_store_as(type, sum, i, t);
            const vec z = standardized(form, t, centre, factor, &offset);
            vec_store_as(type, y, i, scaled(form, z, scale, bias, i, lanes));
        }
        if (sum)
            vec_store_part_as(type, sum, shape.last, shape.last_count, last_t);
        const vec z = standardized(form, last_t, centre, factor, &offset);
        vec_store_part_as(type, y, shape.last, shape.last_count,
                          scaled(form, z, scale, bias, shape.last, shape.last_count));
    }
}

#define DEFINE_SUM(name, measure, adds) \
    NORM_FOR_BOTH_TYPES(NORM_SUM_KERNEL, name, sum_rows, measure, adds)
DEFINE_SUM(values, NORM_VALUES, false)
DEFINE_SUM(magnitudes, NORM_MAGNITUDES, false)
DEFINE_SUM(squares, NORM_SQUARES, false)
DEFINE_SUM(deviations, NORM_DEVIATIONS, false)
DEFINE_SUM(skip_values, NORM_VALUES, true)
DEFINE_SUM(skip_squares, NORM_SQUARES, true)
DEFINE_SUM(skip_deviations, NORM_DEVIATIONS, true)

#define DEFINE_APPLY(name, form) NORM_FOR_BOTH_TYPES(NORM_APPLY_KERNEL, name, apply_rows, form)
DEFINE_APPLY(divide, 0)
DEFINE_APPLY(standardize, NORM_CENTRES)
DEFINE_APPLY(rms, NORM_SCALES)
DEFINE_APPLY(layer, NORM_SCALES | NORM_CENTRES)
DEFINE_APPLY(skip_rms, NORM_ADDS | NORM_SCALES)
DEFINE_APPLY(skip_layer, NORM_ADDS | NORM_SCALES | NORM_CENTRES)

#define KERNELS(t)                                                                     \
    {                                                                                  \
        {values_##t, magnitudes_##t, squares_##t, deviations_##t},                     \
            {skip_values_##t, NULL, skip_squares_##t, skip_deviations_##t},            \
        {                                                                              \
            divide_##t, standardize_##t, rms_##t, layer_##t, NULL, NULL, skip_rms_##t, \
                skip_layer_##t                                                         \
        }                                                                              \
    }

const ulna_norm_typed_kernels VEC_TABLE(normalize_rows) = {KERNELS(f32), KERNELS(f16)};
