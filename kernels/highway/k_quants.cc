/* The K types with int8 x, for AVX2. The results have the bits of the Arm kernels'.
 *
 * The codes are unsigned and under 64, so VPMADDUBSW cannot saturate. Its pairs are summed in
 * int16, and VPMADDWD then widens and scales them at once. */
#include "kernels/api/k_quant_tiles.h"
#include "kernels/highway/target.h"
#include "kernels/highway/weight_prefetch.h"

namespace
{

constexpr size_t LANES = 8, WIDTH = 2 * LANES, MAX_ROWS = 4;
constexpr ulna_format_id Q4 = ULNA_FORMAT_Q4_K, Q5 = ULNA_FORMAT_Q5_K, Q6 = ULNA_FORMAT_Q6_K;
constexpr ulna_k_packing packing = {LANES, false};

constexpr hn::ScalableTag<uint8_t> u8;
constexpr hn::ScalableTag<int16_t> i16;
constexpr hn::ScalableTag<int32_t> i32;
constexpr hn::ScalableTag<float> f32;
using bytes = hn::Vec256<uint8_t>;
using shorts = hn::Vec256<int16_t>;
using words = hn::Vec256<int32_t>;
using floats = hn::Vec256<float>;

#define FOR_EACH_INDEX(i, count) \
    ULNA_UNROLL(8)               \
    for (size_t i = 0; i < (count); i++)

/* Highway 1.0.3 lacks these two. The inputs are signed. */
ULNA_INLINE shorts multiply_pairs(bytes codes, bytes inputs)
{
    return shorts{_mm256_maddubs_epi16(codes.raw, inputs.raw)};
}

ULNA_INLINE words multiply_pairs(shorts a, shorts b)
{
    return words{_mm256_madd_epi16(a.raw, b.raw)};
}

ULNA_INLINE bytes broadcast_word(const void *address)
{
    int32_t word;
    memcpy(&word, address, sizeof word);
    return hn::BitCast(u8, hn::Set(i32, word));
}

/* 256 inputs of one row. */
struct x_block {
    int8_t codes[ULNA_K_BLOCK];
    int8_t sums[2][8];     /* of each 32 codes: the quotients by 128, and the remainders */
    int16_t starts[16][2]; /* Q6_K's: -32 times the codes that meet in an int16 sum */
    float scale;
};

/* As integers, the magnitudes keep their order, and a NaN is the largest. */
ULNA_INLINE float scale_of_block(const float *x)
{
    words most = hn::Zero(i32);
    ULNA_UNROLL(8)
    for (size_t i = 0; i < ULNA_K_BLOCK; i += LANES)
        most = hn::Max(most, hn::BitCast(i32, hn::Abs(hn::LoadU(f32, x + i))));
    return k_scale_of_maximum(hn::GetLane(hn::BitCast(f32, hn::MaxOfLanes(i32, most))));
}

ULNA_INLINE bytes round_32(const float *x, floats factor)
{
    __m256i v[4];
    FOR_EACH_INDEX (i, 4)
        v[i] = _mm256_cvtps_epi32(hn::Mul(hn::LoadU(f32, x + i * LANES), factor).raw);
    const words packed{
        _mm256_packs_epi16(_mm256_packs_epi32(v[0], v[1]), _mm256_packs_epi32(v[2], v[3]))};
    static constexpr int32_t order[LANES] = {0, 4, 1, 5, 2, 6, 3, 7};
    return hn::BitCast(u8, hn::TableLookupLanes(packed, hn::SetTableIndices(i32, order)));
}

void quantize_block(const float *x, x_block *block)
{
    block->scale = scale_of_block(x);
    const floats factor = hn::Set(f32, block->scale == 0 ? 0 : 1 / block->scale);
    for (size_t j = 0; j < 8; j++) {
        const bytes codes = round_32(x + 32 * j, factor);
        hn::StoreU(codes, u8, (uint8_t *)block->codes + 32 * j);
        shorts sums = multiply_pairs(hn::Set(u8, 1), codes);
        sums = hn::Add(sums, hn::BitCast(i16, hn::Shuffle1032(hn::BitCast(i32, sums))));
        sums = hn::Add(sums, hn::BitCast(i16, hn::Shuffle2301(hn::BitCast(i32, sums))));
        int16_t lanes[16];
        hn::StoreU(sums, i16, lanes);
        int total = 0;
        FOR_EACH_INDEX (i, 4) {
            const int sum = lanes[i / 2 * 8 + i % 2];
            block->starts[2 * j + i / 2][i % 2] = (int16_t)(-32 * sum);
            total += sum;
        }
        block->sums[0][j] = (int8_t)(total >> 7);
        block->sums[1][j] = (int8_t)(total & 127);
    }
}

/* The result has a row for each 256 inputs, with the x_block of every row of x. */
ulna_rows pack_x(ulna_rows x, size_t m, size_t k, void *packed)
{
    for (size_t row = 0; row < m; row++)
        for (size_t b = 0; b < k / ULNA_K_BLOCK; b++)
            quantize_block((const float *)ulna_step(x.data, row, x.stride) + b * ULNA_K_BLOCK,
                           (x_block *)packed + b * m + row);
    return {packed, (ptrdiff_t)(m * sizeof(x_block))};
}

size_t packed_x_size(size_t m, size_t k)
{
    return ulna_saturating_mul(m * sizeof(x_block), k / ULNA_K_BLOCK);
}

/* `count` bits of each byte, moved from bit `from` to bit `to`. */
template <int from, int count, int to = 0> ULNA_INLINE bytes move_bits(bytes b)
{
    auto moved = hn::BitCast(hn::ScalableTag<uint16_t>(), b);
    if constexpr (from > to)
        moved = hn::ShiftRight<from - to>(moved);
    else if constexpr (from < to)
        moved = hn::ShiftLeft<to - from>(moved);
    return hn::And(hn::BitCast(u8, moved), hn::Set(u8, ((1 << count) - 1) << to));
}

/* A block of a panel, as it is packed. */
template <ulna_format_id format> struct packed_block {
    const uint8_t *data;

    /* The vector w[i] of the block's half of a sub-block of that number. */
    HWY_INLINE bytes codes(size_t half, size_t i) const
    {
        const ulna_k_shape shape = ulna_k_shape_of(format);
        const uint8_t *stored = data + shape.codes * WIDTH + half * shape.stored_vectors * 32;
        const auto b = [stored](size_t index) { return hn::LoadU(u8, stored + 32 * index); };
        if (format == Q4)
            return i % 2 ? move_bits<4, 4>(b(i / 2)) : move_bits<0, 4>(b(i / 2));
        if (format == Q6)
            return i < 3 ? move_bits<2, 6>(b(i))
                         : move_bits<0, 2>(b(0)) | move_bits<0, 2, 2>(b(1)) |
                               move_bits<0, 2, 4>(b(2));
        if (i < 5)
            return move_bits<0, 5>(b(i));
        return move_bits<5, 3, 2>(b(i - 5)) |
               (i < 7 ? move_bits<6, 2>(b(i - 2))
                      : move_bits<5, 1, 1>(b(3)) | move_bits<5, 1>(b(4)));
    }

    /* Each output's scale, twice. */
    HWY_INLINE shorts scales(size_t sub_block, size_t side) const
    {
        const uint8_t *first =
            data + ulna_k_shape_of(format).scales * WIDTH + ulna_k_scale_offset(WIDTH, sub_block);
        alignas(16) static constexpr uint8_t of_word[16] = {0, 0, 0, 0, 4,  4,  4,  4,
                                                            8, 8, 8, 8, 12, 12, 12, 12};
        const bytes lowest = hn::LoadDup128(u8, of_word);
        const bytes spread = hn::TableLookupBytes(hn::LoadU(u8, first + 32 * side), lowest);
        return hn::ShiftRight<8>(hn::BitCast(i16, spread));
    }

    HWY_INLINE const uint8_t *header() const { return data; }

    /* Each half takes an equal share of the block's bytes, so that prefetches come evenly. */
    HWY_INLINE void prefetch(size_t first_half, size_t halves) const
    {
        const ulna_k_shape shape = ulna_k_shape_of(format);
        const size_t share = shape.size * WIDTH / (2 * shape.sub_blocks);
        prefetch_later_weights(data + first_half * share, halves * share);
    }
};

struct expanded_block {
    bytes all_codes[ULNA_K_BLOCK * WIDTH / 32];
    shorts all_scales[16][2];
    uint8_t all_but_codes[20 * WIDTH];
};

/* The same view of an expanded block. */
template <ulna_format_id format> struct expanded_view {
    const expanded_block *block;

    HWY_INLINE bytes codes(size_t half, size_t i) const
    {
        return block->all_codes[half * 2 * ulna_k_shape_of(format).steps + i];
    }
    HWY_INLINE shorts scales(size_t sub_block, size_t side) const
    {
        return block->all_scales[sub_block][side];
    }
    HWY_INLINE const uint8_t *header() const { return block->all_but_codes; }
    HWY_INLINE void prefetch(size_t, size_t) const {}
};

template <ulna_format_id format> void expand(const void *weights, void *expanded)
{
    const ulna_k_shape shape = ulna_k_shape_of(format);
    const packed_block<format> from = {(const uint8_t *)weights};
    expanded_block *to = (expanded_block *)expanded;
    for (size_t half = 0; half < 2 * shape.sub_blocks; half++) {
        from.prefetch(half, 1);
        FOR_EACH_INDEX (i, 2 * shape.steps)
            to->all_codes[half * 2 * shape.steps + i] = from.codes(half, i);
        to->all_scales[half / 2][half % 2] = from.scales(half / 2, half % 2);
    }
    memcpy(to->all_but_codes, weights, shape.codes * WIDTH);
}

ULNA_INLINE floats load_f16(const uint8_t *halves)
{
    const auto bits = hn::LoadU(hn::Full128<uint8_t>(), halves);
    return hn::PromoteTo(f32, hn::BitCast(hn::Full128<hwy::float16_t>(), bits));
}

/* Adds a block's totals for one row and side to their sums. */
template <ulna_format_id format>
ULNA_INLINE void end_block(const uint8_t *header, size_t side, const x_block *x, words totals,
                           float *sums)
{
    const floats d = load_f16(header + 2 * LANES * side), total = hn::ConvertTo(f32, totals);
    floats value = hn::Mul(total, d);
    if (format != Q6) {
        const uint8_t *minimums = header + ulna_k_shape_of(format).minimums * WIDTH + 32 * side;
        words offset = hn::Zero(i32);
        FOR_EACH_INDEX (digit, 2) {
            const shorts pairs =
                hn::Add(multiply_pairs(hn::LoadU(u8, minimums), broadcast_word(x->sums[digit])),
                        multiply_pairs(hn::LoadU(u8, minimums + 4 * WIDTH),
                                       broadcast_word(x->sums[digit] + 4)));
            offset = hn::Add(offset, multiply_pairs(pairs, hn::Set(i16, digit == 0 ? 128 : 1)));
        }
        const floats dmin = load_f16(header + 2 * (WIDTH + LANES * side));
        value = hn::MulSub(total, d, hn::Mul(hn::ConvertTo(f32, offset), dmin));
    }
    hn::Store(hn::MulAdd(value, hn::Set(f32, x->scale), hn::Load(f32, sums)), f32, sums);
}

/* An int16 sum takes a sub-block: 16 * 15 * 127 in Q4_K, and 8 * 32 * 127 in Q6_K, which may wrap
 * on the way. In Q5_K it takes a half, of 8 * 31 * 127. */
template <ulna_format_id format, size_t rows, class Weights>
ULNA_INLINE void multiply_block(Weights weights, const x_block *x, float *sums)
{
    const ulna_k_shape shape = ulna_k_shape_of(format);
    constexpr size_t halves = format == Q5 ? 1 : 2;
    words totals[rows][2];
    FOR_EACH_INDEX (i, 2 * rows)
        totals[i / 2][i % 2] = hn::Zero(i32);
    ULNA_UNROLL(1)
    for (size_t first = 0; first < 2 * shape.sub_blocks; first += halves) {
        const size_t j = first / 2,
                     first_input = j * shape.steps * 8 + (halves == 1 ? first % 2 * 4 : 0);
        weights.prefetch(first, halves);
        shorts pairs[rows][2];
        FOR_EACH_INDEX (i, 2 * rows)
            pairs[i / 2][i % 2] =
                format == Q6 ? hn::BitCast(i16, broadcast_word(x[i / 2].starts[j])) : hn::Zero(i16);
        FOR_EACH_INDEX (i, halves * shape.steps) {
            const size_t half = i / shape.steps, step = i % shape.steps;
            const bytes w[2] = {weights.codes(first + half, 2 * step),
                                weights.codes(first + half, 2 * step + 1)};
            FOR_EACH_INDEX (r, rows) {
                const bytes inputs = broadcast_word(x[r].codes + first_input + 8 * step + 4 * half);
                FOR_EACH_INDEX (side, 2)
                    pairs[r][side] = hn::Add(pairs[r][side], multiply_pairs(w[side], inputs));
            }
        }
        FOR_EACH_INDEX (side, 2) {
            const shorts scales = weights.scales(j, side);
            FOR_EACH_INDEX (r, rows)
                totals[r][side] = hn::Add(totals[r][side], multiply_pairs(pairs[r][side], scales));
        }
    }
    FOR_EACH_INDEX (i, 2 * rows)
        end_block<format>(weights.header(), i % 2, x + i / 2, totals[i / 2][i % 2],
                          sums + i * LANES);
}

template <ulna_format_id format, size_t rows> void multiply_packed(const k_tile_run *run)
{
    const k_tile_run at = *run;
    const size_t size = ulna_k_shape_of(format).size * WIDTH;
    for (size_t b = 0; b < at.count; b++)
        multiply_block<format, rows>(packed_block<format>{(const uint8_t *)at.weights + b * size},
                                     (const x_block *)ulna_step(at.x, b, at.stride), at.sums);
}

template <ulna_format_id format, size_t rows> void multiply_expanded(const k_tile_run *run)
{
    const k_tile_run at = *run;
    for (size_t p = 0; p < at.count; p++)
        multiply_block<format, rows>(expanded_view<format>{(const expanded_block *)at.weights + p},
                                     (const x_block *)at.x,
                                     (float *)ulna_step(at.sums, p, at.stride));
}

void store(const ulna_gemm_block *block, const float *sums)
{
    const ulna_gemm_block b = *block; /* which the stores cannot change */
    const float *bias = (const float *)b.bias;
    for (size_t row = 0; row < b.m; row++) {
        const float *addend = (const float *)ulna_gemm_addend_row(&b, row);
        float *y = (float *)ulna_step(b.y, row, b.y_stride);
        for (size_t c = 0; c < b.n; c += LANES) {
            floats sum = hn::Load(f32, sums + (c / WIDTH * b.m + row) * WIDTH + c % WIDTH);
            if (bias)
                sum = hn::Add(hn::LoadU(f32, bias + c), sum);
            if (b.n - c >= LANES) {
                hn::StoreU(addend ? hn::Add(hn::LoadU(f32, addend + c), sum) : sum, f32, y + c);
                continue;
            }
            float values[LANES];
            hn::StoreU(sum, f32, values);
            for (size_t i = 0; i < b.n - c; i++)
                y[c + i] = addend ? addend[c + i] + values[i] : values[i];
        }
    }
}

template <ulna_format_id format>
constexpr k_tiles tiles = {WIDTH,
                           1,
                           MAX_ROWS,
                           {multiply_packed<format, 1>, multiply_packed<format, 2>,
                            multiply_packed<format, 3>, multiply_packed<format, 4>},
                           {nullptr, multiply_expanded<format, 2>, multiply_expanded<format, 3>,
                            multiply_expanded<format, 4>},
                           sizeof(x_block),
                           sizeof(x_block),
                           sizeof(expanded_block),
                           expand<format>,
                           store};

void pack_panel(const ulna_quantized_source *source, void *panel)
{
    ulna_pack_k_panel(packing, source, panel);
}

void decode_column(const ulna_quantized_layout *layout, const void *panel, size_t column,
                   float *weights)
{
    ulna_decode_k_column(packing, layout, panel, column, weights);
}

template <ulna_format_id format> void run(const ulna_gemm_block *block)
{
    k_multiply(&tiles<format>, block);
}

template <ulna_format_id format>
bool describe(ulna_quantized_kernel *kernel, const ulna_quantized_layout *layout)
{
    k_describe_sizes(&tiles<format>, layout, &kernel->gemm);
    kernel->gemm.run = run<format>;
    kernel->gemm.pack_x = pack_x;
    kernel->gemm.packed_x_size = packed_x_size;
    kernel->pack_panel = pack_panel;
    kernel->decode_column = decode_column;
    return true;
}

} // namespace

ULNA_DEFINE_QUANTIZED_KERNEL(ulna_gemm_q4_k_int8_highway, describe<Q4>);
ULNA_DEFINE_QUANTIZED_KERNEL(ulna_gemm_q5_k_int8_highway, describe<Q5>);
ULNA_DEFINE_QUANTIZED_KERNEL(ulna_gemm_q6_k_int8_highway, describe<Q6>);
