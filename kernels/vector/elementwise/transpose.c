/* For vectors of four or eight lanes. It is not built for SVE, whose longer shuffles gain nothing.
 */
#include "kernels/api/transpose.h"

#include "kernels/vector/unzip.h"

/* The types are f32, f16, or ULNA_U16 for a copy of 16 bits that no conversion may touch. */
ULNA_INLINE vec load(ulna_type type, const void *x)
{
    if (type == ULNA_U16)
        return vec_from_bits(vbits_load_u16((const uint16_t *)x, vec_lanes()));
    return vec_load_as(type, x, 0);
}

ULNA_INLINE void store(ulna_type type, void *y, vec v)
{
    if (type == ULNA_U16)
        vbits_store_16((uint16_t *)y, vec_lanes(), vec_to_bits(v));
    else
        vec_store_as(type, y, 0, v);
}

/* Only f32 can be loaded as four columns of several rows. */
ULNA_INLINE size_t piece_columns(ulna_type from) { return from == ULNA_F32 ? 4 : vec_lanes(); }

/* The vectors from `first` on of a piece, unzipped. */
ULNA_INLINE void load_four(ulna_type type, const void *x, ptrdiff_t stride, size_t first, vec *a,
                           vec *b, vec *c, vec *d)
{
    if (type == ULNA_F32) {
        const size_t rows = vec_lanes() / 4;
        *a = vec_load_segments((const float *)x, stride);
        *b = vec_load_segments((const float *)ulna_step(x, rows, stride), stride);
        *c = vec_load_segments((const float *)ulna_step(x, 2 * rows, stride), stride);
        *d = vec_load_segments((const float *)ulna_step(x, 3 * rows, stride), stride);
    } else {
        *a = load(type, ulna_step(x, first, stride));
        *b = load(type, ulna_step(x, first + 1, stride));
        *c = load(type, ulna_step(x, first + 2, stride));
        *d = load(type, ulna_step(x, first + 3, stride));
    }
    unzip_four(a, b, c, d);
}

/* With eight columns, each of the two vectors has half of this column and of the fourth after it.
 */
ULNA_INLINE void store_column(ulna_type type, bool of_eight, void *y, ptrdiff_t stride,
                              size_t column, vec top, vec bottom)
{
    store(type, ulna_step(y, column, stride), of_eight ? vec_unzip_even(top, bottom) : top);
    if (of_eight)
        store(type, ulna_step(y, column + 4, stride), vec_unzip_odd(top, bottom));
}

/* vec_lanes() rows by piece_columns(). */
ULNA_INLINE void transpose_piece(ulna_type from, ulna_type to, const void *x, ptrdiff_t x_stride,
                                 void *y, ptrdiff_t y_stride)
{
    const bool eight = piece_columns(from) == 8;
    vec a, b, c, d;
    load_four(from, x, x_stride, 0, &a, &b, &c, &d);
    vec e = a, f = b, g = c, h = d;
    if (eight)
        load_four(from, x, x_stride, 4, &e, &f, &g, &h);
    store_column(to, eight, y, y_stride, 0, a, e);
    store_column(to, eight, y, y_stride, 1, b, f);
    store_column(to, eight, y, y_stride, 2, c, g);
    store_column(to, eight, y, y_stride, 3, d, h);
}

/* One axis of the block, in elements, and the bytes that each moves x and y by. */
typedef struct {
    size_t count, piece;
    ptrdiff_t x_step, y_step;
} block_axis;

static inline size_t lowest_bit(ptrdiff_t stride) { return (size_t)stride & (0 - (size_t)stride); }

/* The inner loop finishes the cache lines of one tensor, and leaves the other's for later passes.
 * So it follows the rows that would crowd into fewer cache sets. Last pieces overlap. */
ULNA_INLINE void transpose_pieces(ulna_type from, ulna_type to, const ulna_block *block)
{
    const ptrdiff_t x_stride = block->x[0].stride, y_stride = block->y_stride;
    const block_axis down = {block->rows, vec_lanes(), x_stride, (ptrdiff_t)ulna_size_of(to)};
    const block_axis across = {block->columns, piece_columns(from), (ptrdiff_t)ulna_size_of(from),
                               y_stride};
    const bool follows_x = lowest_bit(x_stride) > lowest_bit(y_stride);
    const block_axis inner = follows_x ? across : down, outer = follows_x ? down : across;
    const size_t last = inner.count - inner.piece;
    for (size_t i = 0; i < outer.count; i += outer.piece) {
        const size_t start = ulna_min(i, outer.count - outer.piece);
        const void *x = ulna_step(block->x[0].data, start, outer.x_step);
        void *y = ulna_step(block->y, start, outer.y_step);
        for (size_t j = 0; j < last; j += inner.piece)
            transpose_piece(from, to, ulna_step(x, j, inner.x_step), x_stride,
                            ulna_step(y, j, inner.y_step), y_stride);
        transpose_piece(from, to, ulna_step(x, last, inner.x_step), x_stride,
                        ulna_step(y, last, inner.y_step), y_stride);
    }
}

/* A perfect shuffle of 3 * n elements doubles each index modulo 3 * n - 1, and log2(n) of them
 * multiply it by n, which separates three interleaved channels. Unshuffles interleave them. */
ULNA_INLINE void shuffle_six(bool separates, vec *a, vec *b, vec *c, vec *d, vec *e, vec *f)
{
    ULNA_UNROLL(4)
    for (size_t n = 1; n <= vec_lanes(); n *= 2) {
        const vec v0 = *a, v1 = *b, v2 = *c, v3 = *d, v4 = *e, v5 = *f;
        if (separates) {
            *a = vec_zip_low(v0, v3), *b = vec_zip_high(v0, v3);
            *c = vec_zip_low(v1, v4), *d = vec_zip_high(v1, v4);
            *e = vec_zip_low(v2, v5), *f = vec_zip_high(v2, v5);
        } else {
            *a = vec_unzip_even(v0, v1), *d = vec_unzip_odd(v0, v1);
            *b = vec_unzip_even(v2, v3), *e = vec_unzip_odd(v2, v3);
            *c = vec_unzip_even(v4, v5), *f = vec_unzip_odd(v4, v5);
        }
    }
}

/* Between three planes and dense pixels, two vectors of pixels at a time. */
ULNA_INLINE void transpose_three(ulna_type from, ulna_type to, bool separates,
                                 const ulna_block *block)
{
    const size_t lanes = vec_lanes(), pixels = separates ? block->rows : block->columns;
    const size_t in = lanes * ulna_size_of(from), out = lanes * ulna_size_of(to);
    const ptrdiff_t x_stride = separates ? (ptrdiff_t)(2 * in) : block->x[0].stride;
    const ptrdiff_t y_stride = separates ? block->y_stride : (ptrdiff_t)(2 * out);
    const char *const x_start = (const char *)block->x[0].data;
    char *const y_start = (char *)block->y;
    for (size_t i = 0; i < pixels; i += 2 * lanes) {
        const size_t at = ulna_min(i, pixels - 2 * lanes);
        const char *x = x_start + at * (separates ? 3 : 1) * ulna_size_of(from);
        char *y = y_start + at * (separates ? 1 : 3) * ulna_size_of(to);
        vec a = load(from, x), b = load(from, x + in);
        vec c = load(from, x + x_stride), d = load(from, x + x_stride + in);
        vec e = load(from, x + 2 * x_stride), f = load(from, x + 2 * x_stride + in);
        shuffle_six(separates, &a, &b, &c, &d, &e, &f);
        store(to, y, a), store(to, y + out, b);
        store(to, y + y_stride, c), store(to, y + y_stride + out, d);
        store(to, y + 2 * y_stride, e), store(to, y + 2 * y_stride + out, f);
    }
}

/* Two rows into dense pairs, as in a channel shuffle. */
ULNA_INLINE void interleave_two(ulna_type from, ulna_type to, const ulna_block *block)
{
    const size_t lanes = vec_lanes(), last = block->columns - lanes;
    const char *const first = (const char *)block->x[0].data;
    const char *const second = first + block->x[0].stride;
    char *const y = (char *)block->y;
    for (size_t i = 0; i < last + lanes; i += lanes) {
        const size_t at = ulna_min(i, last);
        const vec a = load(from, first + at * ulna_size_of(from));
        const vec b = load(from, second + at * ulna_size_of(from));
        store(to, y + 2 * at * ulna_size_of(to), vec_zip_low(a, b));
        store(to, y + (2 * at + lanes) * ulna_size_of(to), vec_zip_high(a, b));
    }
}

ULNA_INLINE bool are_dense_triples(ulna_type type, size_t channels, size_t pixels, ptrdiff_t stride)
{
    return channels == 3 && stride == (ptrdiff_t)(3 * ulna_size_of(type)) &&
           pixels >= 2 * vec_lanes();
}

ULNA_INLINE bool transpose(ulna_type from, ulna_type to, const ulna_block *block)
{
    if (block->rows >= vec_lanes() && block->columns >= piece_columns(from))
        transpose_pieces(from, to, block);
    else if (are_dense_triples(from, block->columns, block->rows, block->x[0].stride))
        transpose_three(from, to, true, block);
    else if (are_dense_triples(to, block->rows, block->columns, block->y_stride))
        transpose_three(from, to, false, block);
    else if (block->rows == 2 && block->columns >= vec_lanes() &&
             block->y_stride == (ptrdiff_t)(2 * ulna_size_of(to)))
        interleave_two(from, to, block);
    else
        return false;
    return true;
}

static bool copy_32_bits(const ulna_block *block) { return transpose(ULNA_F32, ULNA_F32, block); }
static bool copy_16_bits(const ulna_block *block) { return transpose(ULNA_U16, ULNA_U16, block); }
static bool f32_to_f16(const ulna_block *block) { return transpose(ULNA_F32, ULNA_F16, block); }
static bool f16_to_f32(const ulna_block *block) { return transpose(ULNA_F16, ULNA_F32, block); }

const ulna_transpose_kernels VEC_TABLE(transpose) = {
    {{copy_32_bits, f32_to_f16}, {f16_to_f32, copy_16_bits}}};
