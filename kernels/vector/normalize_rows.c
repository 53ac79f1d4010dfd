/* Normalization kernels for tiles in which each row is of one set.
 *
 * A row is a body of whole vectors and then one last vector, which ends where the row does and may
 * overlap the body. So a ragged row costs no more than the next round one. */
#include "kernels/vector/normalize.h"

#include "reused_addend.h"

typedef struct {
    size_t fours;      /* of vectors in the body */
    size_t singles;    /* the vectors that those leave over */
    size_t last;       /* where the last vector starts */
    size_t last_count; /* less than a vector only if the whole row is */
    size_t overlap;    /* its lanes that the body also has */
} row_shape;

ULNA_INLINE row_shape shape_of(size_t columns)
{
    const size_t lanes = vec_lanes(), body = vec_whole_vectors(columns - 1);
    const size_t last_count = ulna_min(columns, lanes), last = columns - last_count;
    const row_shape shape = {body / 4, body % 4, last, last_count, body * lanes - last};
    return shape;
}

/* The terms of t, from some place in a row. */
typedef struct {
    ulna_type type;
    bool has_skip, has_skip_bias;
    const void *x, *skip, *skip_bias;
} cursor;

ULNA_INLINE void *row_of(const ulna_norm_tile *tile, int k, size_t row, bool present)
{
    return present ? ulna_step(tile->data[k], row, tile->strides[k]) : NULL;
}

ULNA_INLINE cursor start_of(ulna_type type, bool adds, const ulna_norm_tile *tile, size_t row)
{
    cursor at;
    at.type = type;
    at.has_skip = adds && tile->data[NORM_SKIP];
    at.has_skip_bias = adds && tile->data[NORM_SKIP_BIAS];
    at.x = row_of(tile, NORM_X, row, true);
    at.skip = row_of(tile, NORM_SKIP, row, at.has_skip);
    at.skip_bias = row_of(tile, NORM_SKIP_BIAS, row, at.has_skip_bias);
    return at;
}

ULNA_INLINE vec load_t(const cursor *at, size_t i, size_t count)
{
    vec t = vec_load_part_as(at->type, at->x, i, count);
    if (at->has_skip)
        t = vec_add(t, vec_load_part_as(at->type, at->skip, i, count));
    if (at->has_skip_bias)
        t = vec_add(t, vec_load_part_as(at->type, at->skip_bias, i, count));
    return t;
}

/* The test spares NEON one for each term, and keeps the usual case in a straight line. */
ULNA_INLINE vec load_last_t(const cursor *at, row_shape shape)
{
    if (ULNA_UNLIKELY(shape.last_count < vec_lanes()))
        return load_t(at, 0, shape.last_count);
    return load_t(at, shape.last, vec_lanes());
}

/* Those that take also move past what they read. */
ULNA_INLINE void take_four(ulna_type type, const void **data, vec *a, vec *b, vec *c, vec *d)
{
    norm_load_four(type, *data, a, b, c, d);
    *data = norm_element(type, *data, 4 * vec_lanes());
}

ULNA_INLINE void take_and_add_four(ulna_type type, const void **data, vec *a, vec *b, vec *c,
                                   vec *d)
{
    vec FOUR(term);
    take_four(type, data, FOUR_AT(term));
    *a = vec_add(*a, term0);
    *b = vec_add(*b, term1);
    *c = vec_add(*c, term2);
    *d = vec_add(*d, term3);
}

ULNA_INLINE void take_four_t(cursor *at, vec *a, vec *b, vec *c, vec *d)
{
    take_four(at->type, &at->x, a, b, c, d);
    if (at->has_skip)
        take_and_add_four(at->type, &at->skip, a, b, c, d);
    if (at->has_skip_bias)
        take_and_add_four(at->type, &at->skip_bias, a, b, c, d);
}

ULNA_INLINE void take_four_d(cursor *at, bool shifts, vec centre, vec *a, vec *b, vec *c, vec *d)
{
    take_four_t(at, a, b, c, d);
    if (shifts)
        norm_subtract_four(a, b, c, d, centre, centre, centre, centre);
}

ULNA_INLINE vec sum_of_four(vec a, vec b, vec c, vec d)
{
    return vec_add(vec_add(a, b), vec_add(c, d));
}

ULNA_INLINE vec measure_of(ulna_norm_measure measure, vec d)
{
    return measure == NORM_MAGNITUDES ? vec_abs(d) : vec_mul(d, d);
}

/* Adds the next `fours` of vectors, in chains of their own: eight, to hide the multiply-add's
 * latency, unless there are too few vectors to pay for joining them. */
ULNA_INLINE void sum_chunk(ulna_norm_measure measure, cursor *at, size_t fours, bool shifts,
                           vec centre, vec *measures, vec *residuals)
{
    vec FOUR(d), FOUR(r);
    take_four_d(at, shifts, centre, FOUR_AT(r));
    vec m0 = measure_of(measure, r0), m1 = measure_of(measure, r1);
    vec m2 = measure_of(measure, r2), m3 = measure_of(measure, r3);
    if (fours % 2 == 0) {
        take_four_d(at, shifts, centre, FOUR_AT(d));
        norm_add_four(measure, FOUR(d), FOUR_AT(m), FOUR_AT(r));
    }
    if (fours > 2) {
        vec n0 = vec_zero(), n1 = n0, n2 = n0, n3 = n0;
        for (size_t pairs = (fours - 1) / 2; pairs > 0; pairs--) {
            take_four_d(at, shifts, centre, FOUR_AT(d));
            norm_add_four(measure, FOUR(d), FOUR_AT(n), FOUR_AT(r));
            take_four_d(at, shifts, centre, FOUR_AT(d));
            norm_add_four(measure, FOUR(d), FOUR_AT(m), FOUR_AT(r));
        }
        *measures = vec_add(*measures, sum_of_four(FOUR(n)));
    }
    *measures = vec_add(*measures, sum_of_four(FOUR(m)));
    *residuals = vec_add(*residuals, sum_of_four(FOUR(r)));
}

ULNA_INLINE void sum_rows(ulna_type type, ulna_norm_measure measure, bool adds,
                          const ulna_norm_tile *given, const float *centres, float *measures,
                          float *residuals)
{
    const ulna_norm_tile tile = *given;
    const row_shape shape = shape_of(tile.columns);
    const bool shifts = measure != NORM_SQUARES && centres;
    const vmask fresh =
        vmask_and(vmask_first(shape.last_count), vmask_not(vmask_first(shape.overlap)));
    for (size_t row = 0; row < tile.rows; row++) {
        cursor at = start_of(type, adds, &tile, row);
        const vec centre = shifts ? vec_load_splat(centres + row) : vec_zero();
        vec r = vec_select(fresh, vec_sub(load_last_t(&at, shape), centre), vec_zero());
        vec m = measure_of(measure, r);
        for (size_t i = shape.fours * 4 * vec_lanes(); i < shape.last + shape.overlap;
             i += vec_lanes())
            norm_add(measure, vec_sub(load_t(&at, i, vec_lanes()), centre), &m, &r);
        for (size_t done = 0; done < shape.fours; done += NORM_CHAIN)
            sum_chunk(measure, &at, ulna_min(shape.fours - done, NORM_CHAIN), shifts, centre, &m,
                      &r);
        measures[row] = vec_reduce_sum(m);
        if (measure == NORM_DEVIATIONS)
            residuals[row] = vec_reduce_sum(r);
    }
}

/* What turns t - centre into y, from some place in a row. */
typedef struct {
    int form;
    bool reloads;
    const vcoefficient *offset;
    const float *scale;
    const float *bias;
} recipe;

ULNA_INLINE vec finish(const recipe *r, vec d, vec factor, size_t i, size_t count)
{
    /* A multiply-add uses up its addend. In fp16, conversions fill the pipes that would copy it,
     * so it is loaded again. */
    const vec z = r->reloads ? vec_fma_reused(d, factor, r->offset)
                             : norm_standardize(r->form, d, factor, vec_coefficient(r->offset));
    if (!(r->form & NORM_SCALES))
        return z;
    const vec scale = vec_load_part_f32(r->scale + i, count);
    return r->form & NORM_CENTRES ? vec_fma(z, scale, vec_load_part_f32(r->bias + i, count))
                                  : vec_mul(z, scale);
}

ULNA_INLINE void store_two(ulna_type type, void *y, size_t i, vec a, vec b)
{
    vec_store_as(type, y, i, a);
    vec_store_as(type, y, i + vec_lanes(), b);
}

ULNA_INLINE void advance_recipe(recipe *r, size_t count)
{
    if (r->form & NORM_SCALES)
        r->scale += count;
    if (r->form & NORM_SCALES && r->form & NORM_CENTRES)
        r->bias += count;
}

ULNA_INLINE void apply_rows(ulna_type type, int form, const ulna_norm_tile *given,
                            const ulna_norm_coefficients *coefficients)
{
    const ulna_norm_tile tile = *given;
    const ulna_norm_coefficients k = *coefficients;
    const row_shape shape = shape_of(tile.columns);
    const size_t lanes = vec_lanes();
    const bool shifts = form & NORM_CENTRES && k.centres;
    const bool stores_early = type == ULNA_F32 && form & NORM_CENTRES; /* spares GCC some copies */
    const bool has_sum = form & NORM_ADDS && tile.data[NORM_SUM];
    for (size_t row = 0; row < tile.rows; row++) {
        cursor at = start_of(type, form & NORM_ADDS, &tile, row);
        void *y = row_of(&tile, NORM_Y, row, true), *sum = row_of(&tile, NORM_SUM, row, has_sum);
        void *const whole_y = y, *const whole_sum = sum;
        const vec centre = shifts ? vec_load_splat(k.centres + row) : vec_zero();
        const vec factor = vec_load_splat(k.factors + row);

        const vcoefficient offset = VEC_COEFFICIENT(k.offsets[row]);
        recipe r = {form, type == ULNA_F16 && form & NORM_CENTRES, &offset,
                    (const float *)tile.data[NORM_SCALE], (const float *)tile.data[NORM_BIAS]};

        /* Read before the body, which may write over it. */
        const vec last_t = load_last_t(&at, shape);
        const vec last = ULNA_UNLIKELY(shape.last_count < lanes)
                             ? finish(&r, vec_sub(last_t, centre), factor, 0, shape.last_count)
                             : finish(&r, vec_sub(last_t, centre), factor, shape.last, lanes);
        for (size_t i = shape.fours; i > 0; i--) {
            vec FOUR(t);
            take_four_t(&at, FOUR_AT(t));
            if (has_sum) {
                norm_store_four(type, sum, FOUR(t));
                sum = norm_element(type, sum, 4 * lanes);
            }
            if (shifts)
                norm_subtract_four(FOUR_AT(t), centre, centre, centre, centre);
            t0 = finish(&r, t0, factor, 0, lanes);
            t1 = finish(&r, t1, factor, lanes, lanes);

            if (stores_early)
                store_two(type, y, 0, t0, t1);
            t2 = finish(&r, t2, factor, 2 * lanes, lanes);
            t3 = finish(&r, t3, factor, 3 * lanes, lanes);
            if (!stores_early)
                store_two(type, y, 0, t0, t1);
            store_two(type, y, 2 * lanes, t2, t3);
            advance_recipe(&r, 4 * lanes);
            y = norm_element(type, y, 4 * lanes);
        }
        for (size_t i = 0; i < shape.singles * lanes; i += lanes) {
            const vec t = load_t(&at, i, lanes);
            if (has_sum)
                vec_store_as(type, sum, i, t);
            vec_store_as(type, y, i, finish(&r, vec_sub(t, centre), factor, i, lanes));
        }
        if (has_sum)
            vec_store_part_as(type, whole_sum, shape.last, shape.last_count, last_t);
        vec_store_part_as(type, whole_y, shape.last, shape.last_count, last);
    }
}

#define DEFINE_SUM(name, measure, adds) \
    NORM_FOR_BOTH_TYPES(NORM_SUM_KERNEL, name, sum_rows, measure, adds)
DEFINE_SUM(magnitudes, NORM_MAGNITUDES, false)
DEFINE_SUM(squares, NORM_SQUARES, false)
DEFINE_SUM(deviations, NORM_DEVIATIONS, false)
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
        {magnitudes_##t, squares_##t, deviations_##t},                                 \
            {NULL, skip_squares_##t, skip_deviations_##t},                             \
        {                                                                              \
            divide_##t, standardize_##t, rms_##t, layer_##t, NULL, NULL, skip_rms_##t, \
                skip_layer_##t                                                         \
        }                                                                              \
    }

const ulna_norm_typed_kernels VEC_TABLE(normalize_rows) = {KERNELS(f32), KERNELS(f16)};
