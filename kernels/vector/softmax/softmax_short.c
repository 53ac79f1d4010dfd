/* Softmax of lines that are too short to fill vectors: moves columns, rows and pairs into batches
 * with a line in each lane, and back. */
#include <string.h>

#include "kernels/vector/softmax/softmax_batches.h"
#include "kernels/vector/unzip.h"

static void short_columns(const ulna_softmax_short_lines *given)
{
    const ulna_softmax_short_lines lines = *given;
    const size_t lanes = vec_lanes();
    const ptrdiff_t size = (ptrdiff_t)sizeof(float);
    const batch_strides strides = {lines.x_step / size, lines.y_step / size, lanes};
    const vec beta = vec_splat(lines.beta);
    float terms[ULNA_SOFTMAX_SHORT_LINES];
    sum_batches(given, (const float *)lines.x, (float *)lines.y, &strides, terms);
    for (size_t i = 0; i < lines.length; i++) {
        float *y = (float *)ulna_step(lines.y, i, lines.y_step);
        for (size_t line = 0; line < lines.count; line += 2 * lanes) {
            const size_t next = line + lanes;
            const vec a = finished(lines.logarithm, vec_load(y + line), beta, terms + line),
                      b = finished(lines.logarithm, vec_load(y + next), beta, terms + next);
            vec_store(y + line, a), vec_store(y + next, b);
        }
    }
}

/* Four dense rows make a run whose length is a multiple of 4, whatever theirs is. So a batch is a
 * matrix of vec_lanes() runs, and transposes in blocks of four columns with nothing left over.
 * Each 128-bit segment of a vector is of another run, `gap` elements after the last one's end. */

ULNA_INLINE vec load_segments(ulna_type type, const void *x, size_t i, size_t gap)
{
    vec v = vec_load_as(type, x, i);
    for (size_t lane = 4; lane < vec_lanes(); lane += 4)
        v = vec_select(vmask_first(lane), v, vec_load_as(type, x, i + lane / 4 * gap));
    return v;
}

ULNA_INLINE void store_segments(ulna_type type, void *y, size_t i, size_t gap, vec v)
{
    if (vec_lanes() == 4) {
        vec_store_as(type, y, i, v);
        return;
    }
    float whole[VEC_MAX_LANES];
    vec_store_as(type, whole, 0, v);
    for (size_t lane = 0; lane < vec_lanes(); lane += 4, i += gap + 4)
        if (ulna_is_f32_else_f16(type))
            memcpy((float *)y + i, whole + lane, 4 * sizeof(float));
        else
            memcpy((ulna_f16 *)y + i, (ulna_f16 *)whole + lane, 4 * sizeof(ulna_f16));
}

/* Twice over, it undoes unzip_four. */
ULNA_INLINE void zip_all(vec *a, vec *b, vec *c, vec *d)
{
    const vec low = vec_zip_low(*b, *d), high = vec_zip_high(*b, *d);
    *b = vec_zip_high(*a, *c);
    *a = vec_zip_low(*a, *c);
    *c = low;
    *d = high;
}

ULNA_INLINE void read_rows(ulna_type type, ulna_softmax_short_lines lines, float *tile)
{
    const size_t lanes = vec_lanes(), run = 4 * lines.length, gap = 4 * run - 4;
    size_t first = 0;
    do {
        size_t i = first;
        do {
            vec a = load_segments(type, lines.x, i, gap),
                b = load_segments(type, lines.x, i + run, gap),
                c = load_segments(type, lines.x, i + 2 * run, gap),
                d = load_segments(type, lines.x, i + 3 * run, gap);
            unzip_four(&a, &b, &c, &d);
            store_batch(tile, lanes, a, b, c, d);
            tile += 4 * lanes;
        } while ((i += 4) < first + run);
    } while ((first += run * lanes) < lines.count * lines.length);
}

/* The terms of a column's row, from 2^16 times the column's place in its run, counted in rows. */
ULNA_INLINE const float *terms_at(const float *terms, uint32_t place)
{
    const uint32_t bytes = (uint32_t)(vec_lanes() * sizeof *terms);
    return (const float *)ulna_step(terms, place / ((1 << 16) / bytes) & 3 * bytes, 1);
}

/* It takes the last step on the way, since a store costs as much as two operations. */
ULNA_INLINE void write_rows(ulna_type type, bool logarithm, ulna_softmax_short_lines lines,
                            const float *tile, const float *terms)
{
    const size_t lanes = vec_lanes(), run = 4 * lines.length, gap = 4 * run - 4;
    const uint32_t share = (UINT32_C(1) << 16) / (uint32_t)lines.length + 1;
    const vec beta = vec_splat(lines.beta);
    for (size_t line = 0; line < lines.count; line += batch_lines(), terms += batch_lines()) {
        size_t i = line * lines.length;
        uint32_t place = 0;
        do {
            vec BATCH(v);
            load_batch(tile, lanes, BATCH_AT(v));
            v0 = finished(logarithm, v0, beta, terms_at(terms, place));
            v1 = finished(logarithm, v1, beta, terms_at(terms, place += share));
            v2 = finished(logarithm, v2, beta, terms_at(terms, place += share));
            v3 = finished(logarithm, v3, beta, terms_at(terms, place += share));
            zip_all(BATCH_AT(v));
            zip_all(BATCH_AT(v));
            store_segments(type, lines.y, i, gap, v0);
            store_segments(type, lines.y, i + run, gap, v1);
            store_segments(type, lines.y, i + 2 * run, gap, v2);
            store_segments(type, lines.y, i + 3 * run, gap, v3);
            tile += 4 * lanes, i += 4;
        } while ((place += share) < 4 << 16);
    }
}

ULNA_INLINE void load_pairs(const float *x, size_t i, vec *a, vec *b)
{
    const vec low = vec_load(x + i), high = vec_load(x + i + vec_lanes());
    *a = vec_unzip_even(low, high);
    *b = vec_unzip_odd(low, high);
}

ULNA_INLINE void store_pairs(float *y, size_t i, vec a, vec b)
{
    vec_store(y + i, vec_zip_low(a, b));
    vec_store(y + i + vec_lanes(), vec_zip_high(a, b));
}

/* The greater's exponential is 1, and the lesser's is *e. An infinite maximum makes the sum NaN. */
ULNA_INLINE vec sum_of_pair(vec a, vec b, vec factor, vec lowest, vec *e)
{
    const vec high = vec_max(a, b);
    *e = exp_of_difference(vec_sub(vec_min(a, b), high), factor, lowest);
    return vec_fma(high, vec_zero(), vec_add(*e, vec_splat(1)));
}

ULNA_INLINE void share_pair(float *y, size_t i, vec a, vec b, vec e, vec sum)
{
    const vec greater = vec_reciprocal(sum), lesser = vec_mul(e, greater);
    const vmask rises = vec_lt(a, b);
    store_pairs(y, i, vec_select(rises, lesser, greater), vec_select(rises, greater, lesser));
}

/* Rows of two in f32 need one exponential each, and no tile. */
static ULNA_NOINLINE void pairs(const ulna_softmax_short_lines *lines)
{
    const size_t step = 2 * vec_lanes(), end = 2 * lines->count;
    const float *x = (const float *)lines->x;
    float *y = (float *)lines->y;
    const bool logarithm = lines->logarithm;
    const vec factor = vec_splat(factor_of(lines)), lowest = lowest_of(lines);
    float terms[ULNA_SOFTMAX_SHORT_LINES];
    for (size_t i = 0; i < end; i += 4 * step) {
        vec BATCH(a), BATCH(b), BATCH(e);
        load_pairs(x, i, &a0, &b0), load_pairs(x, i + step, &a1, &b1);
        load_pairs(x, i + 2 * step, &a2, &b2);
        load_pairs(x, i + 3 * step, &a3, &b3);
        const vec s0 = sum_of_pair(a0, b0, factor, lowest, &e0),
                  s1 = sum_of_pair(a1, b1, factor, lowest, &e1),
                  s2 = sum_of_pair(a2, b2, factor, lowest, &e2),
                  s3 = sum_of_pair(a3, b3, factor, lowest, &e3);
        if (logarithm) {
            store_batch(terms + i / 2, vec_lanes(), BATCH(s));
            continue;
        }
        share_pair(y, i, a0, b0, e0, s0), share_pair(y, i + step, a1, b1, e1, s1);
        share_pair(y, i + 2 * step, a2, b2, e2, s2), share_pair(y, i + 3 * step, a3, b3, e3, s3);
    }
    if (!logarithm)
        return;
    for (size_t line = 0; line < end / 2; line += batch_lines())
        negate_logs(terms + line);
    const vec beta = vec_splat(lines->beta);
    for (size_t i = 0; i < end; i += step) {
        vec a, b;
        load_pairs(x, i, &a, &b);
        const vec high = vec_max(a, b);
        store_pairs(y, i, finished(true, vec_sub(a, high), beta, terms + i / 2),
                    finished(true, vec_sub(b, high), beta, terms + i / 2));
    }
}

static void short_rows(const ulna_softmax_short_lines *lines)
{
    const bool is_f32 = ulna_is_f32_else_f16(lines->type);
    if (is_f32 && lines->length == 2) {
        pairs(lines);
        return;
    }
    float tile[ULNA_SOFTMAX_SHORT_ELEMENTS], terms[ULNA_SOFTMAX_SHORT_LINES];
    const ptrdiff_t lanes = (ptrdiff_t)vec_lanes();
    const batch_strides strides = {lanes, lanes, lines->length * vec_lanes()};
    if (is_f32)
        read_rows(ULNA_F32, *lines, tile);
    else
        read_rows(ULNA_F16, *lines, tile);
    sum_batches(lines, tile, tile, &strides, terms);
    if (!is_f32)
        write_rows(ULNA_F16, lines->logarithm, *lines, tile, terms);
    else if (lines->logarithm)
        write_rows(ULNA_F32, true, *lines, tile, terms);
    else
        write_rows(ULNA_F32, false, *lines, tile, terms);
}

const ulna_softmax_short_kernels VEC_TABLE(softmax_short) = {4 * VEC_MAX_LANES,
                                                             {short_rows, short_columns}};
