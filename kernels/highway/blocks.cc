/* Weights in blocks of 32, and MatMulNBits, by int8 activations, for AVX2.
 *
 * VPMADDUBSW multiplies unsigned bytes by signed ones, and saturates each pair's sum. It never does
 * here: codes of four and five bits are small, and bytes give their sign to x, which has no -128.
 */
#include "kernels/api/block_panels.h"
#include "kernels/highway/prefix.h"
#include "kernels/highway/weight_prefetch.h"

namespace
{

constexpr ulna_code_order ORDER = ULNA_ORDER_AVX2;
constexpr size_t MR = 4, NR = 32, LANES = ULNA_OCTET, OCTETS = ULNA_PANEL_COLUMNS / LANES;

constexpr hn::ScalableTag<uint8_t> u8;
constexpr hn::ScalableTag<int16_t> i16;
constexpr hn::ScalableTag<int32_t> i32;
constexpr hn::ScalableTag<float> f32;
constexpr hn::Rebind<int8_t, decltype(i32)> eight_i8;
using bytes = hn::Vec256<uint8_t>;
using shorts = hn::Vec256<int16_t>;
using words = hn::Vec256<int32_t>;
using floats = hn::Vec256<float>;

/* One block of a row. Packed x is in bands of MR rows, and a band holds block after block. */
struct x_record {
    int8_t codes[ULNA_MAX_CHUNK_DEPTH];
    float scale, sum;          /* of the codes */
    int16_t five_bit_start[2]; /* -16 times the codes that meet in each sum of 16 bits */
};

template <size_t depth> ULNA_INLINE void quantize_block(const float *x, x_record *record)
{
    floats values[depth / LANES];
    words largest = hn::Zero(i32); /* as integers, magnitudes keep their order, and NaN is last */
    ULNA_UNROLL(4)
    for (size_t i = 0; i < depth / LANES; i++) {
        values[i] = hn::LoadU(f32, x + i * LANES);
        largest = hn::Max(largest, hn::BitCast(i32, hn::Abs(values[i])));
    }
    floats scale =
        hn::BitCast(f32, hn::MaxOfLanes(i32, largest)) * hn::Set(f32, ULNA_X_SCALE_FACTOR);
    scale = hn::And(scale, hn::BitCast(f32, hn::Set(i32, (int32_t)ULNA_X_SCALE_MASK)));
    const auto is_tiny = scale < hn::Set(f32, ULNA_X_LEAST_SCALE);
    const floats inverse = hn::IfThenZeroElse(is_tiny, hn::Set(f32, 1) / scale);
    words sums = hn::Zero(i32);
    ULNA_UNROLL(4)
    for (size_t i = 0; i < depth / LANES; i++) {
        const words codes = hn::NearestInt(values[i] * inverse);
        hn::StoreU(hn::DemoteTo(eight_i8, codes), eight_i8, record->codes + i * LANES);
        sums += codes;
    }
    sums += hn::SwapAdjacentBlocks(sums);
    sums += hn::Shuffle2301(sums);
    record->scale = hn::GetLane(hn::IfThenZeroElse(is_tiny, scale));
    record->sum = hn::GetLane(hn::ConvertTo(f32, sums + hn::Shuffle1032(sums)));
    const words starts = hn::ShiftLeft<4>(hn::Neg(sums));
    record->five_bit_start[0] = (int16_t)hn::GetLane(starts);
    record->five_bit_start[1] = (int16_t)hn::GetLane(hn::Shuffle1032(starts));
}

template <size_t depth> ulna_rows pack_x(ulna_rows x, size_t m, size_t k, void *packed)
{
    const size_t band_records = MR * ulna_divide_up(k, depth);
    for (size_t row = 0; row < m; row++) {
        const float *values = (const float *)ulna_step(x.data, row, x.stride);
        x_record *record = (x_record *)packed + row / MR * band_records + row % MR;
        const size_t step = ulna_min(MR, m - row / MR * MR);
        for (size_t block = 0; block < k / depth; block++)
            quantize_block<depth>(values + block * depth, record + block * step);
        if (k % depth) {
            float padded[depth] = {};
            memcpy(padded, values + k / depth * depth, k % depth * sizeof(float));
            quantize_block<depth>(padded, record + k / depth * step);
        }
    }
    return {packed, (ptrdiff_t)(band_records * sizeof(x_record))};
}

template <size_t depth> size_t packed_x_size(size_t m, size_t k)
{
    return ulna_saturating_mul(m * sizeof(x_record), ulna_divide_up(k, depth));
}

ULNA_INLINE words broadcast_word(const void *address)
{
    int32_t word;
    memcpy(&word, address, sizeof word);
    return hn::Set(i32, word);
}

/* Highway 1.0.3 lacks these three. */

ULNA_INLINE shorts multiply_pairs(bytes codes, words x)
{
    return shorts{_mm256_maddubs_epi16(codes.raw, x.raw)};
}

ULNA_INLINE words add_pairs(shorts pairs)
{
    return words{_mm256_madd_epi16(pairs.raw, hn::Set(i16, 1).raw)};
}

ULNA_INLINE words with_signs_of(words x, bytes codes)
{
    return words{_mm256_sign_epi8(x.raw, codes.raw)};
}

/* Otherwise compilers put off a chain of additions, and spill its terms. */
ULNA_INLINE words in_order(words sum)
{
#if ULNA_INLINE_ASM
    __asm__ volatile("" : "+x"(sum.raw));
#endif
    return sum;
}

constexpr bool are_signed(ulna_code_width codes)
{
    return codes == ULNA_CODES_BYTES || codes == ULNA_CODES_LEVELS;
}

/* Four inputs of each of an octet's columns. */
ULNA_INLINE bytes load_codes(ulna_code_width width, const uint8_t *octet, size_t step)
{
    if (width == ULNA_CODES_BYTES)
        return hn::LoadU(u8, octet + 32 * step);
    const hn::ScalableTag<uint16_t> u16;
    const auto pairs = hn::BitCast(u16, hn::LoadU(u8, octet + step / 2 * 32));
    const bytes nibbles =
        hn::BitCast(u8, step % 2 ? hn::ShiftRight<4>(pairs) : pairs) & hn::Set(u8, 15);
    if (width == ULNA_CODES_NIBBLES)
        return nibbles;
    if (width == ULNA_CODES_LEVELS) {
        static const int8_t levels[] = ULNA_IQ4_NL_LEVELS;
        return hn::TableLookupBytes(hn::LoadDup128(u8, (const uint8_t *)levels), nibbles);
    }
    const auto plane = hn::BitCast(u16, hn::LoadU(u8, octet + 4 * 32));
    const auto moved = step < 4 ? hn::ShiftLeftSame(plane, 4 - (int)step)
                                : hn::ShiftRightSame(plane, (int)step - 4);
    return nibbles | (hn::BitCast(u8, moved) & hn::Set(u8, 16));
}

ULNA_INLINE floats load_reals(bool are_f16, const uint8_t *array, size_t octet)
{
    if (!are_f16)
        return hn::LoadU(f32, (const float *)array + octet * LANES);
    const auto bits =
        hn::LoadU(hn::Rebind<uint16_t, decltype(f32)>(), (const uint16_t *)array + octet * LANES);
    return hn::PromoteTo(f32, hn::BitCast(hn::Rebind<hwy::float16_t, decltype(f32)>(), bits));
}

/* The zero points of the stored codes, or Q4_1's minimums. */
ULNA_INLINE floats load_shifts(ulna_panel_form form, const uint8_t *header, size_t octet)
{
    const uint8_t *shifts = header + ULNA_PANEL_COLUMNS * ulna_scale_size(form);
    if (form.shifts == ULNA_SHIFTS_NONE)
        return hn::Set(f32, form.codes == ULNA_CODES_NIBBLES ? 8 : 0);
    if (form.shifts == ULNA_SHIFTS_ZERO_I8)
        return hn::ConvertTo(
            f32, hn::PromoteTo(i32, hn::LoadU(eight_i8, (const int8_t *)shifts + octet * LANES)));
    const floats values = load_reals(ulna_shift_size(form) == 2, shifts, octet);
    return form.codes == ULNA_CODES_BYTES ? values - hn::Set(f32, 128) : values;
}

/* One chunk's products. Those of unsigned codes stay in pairs of 16 bits until the end. */
template <size_t rows, size_t depth>
ULNA_INLINE void sum_chunk(ulna_panel_form form, const uint8_t *chunk, const x_record *x,
                           words (&sums)[rows][OCTETS])
{
    ULNA_UNROLL(8)
    for (size_t step = 0; step < depth / 4; step++) {
        bytes codes[OCTETS];
        ULNA_UNROLL(2)
        for (size_t octet = 0; octet < OCTETS; octet++)
            codes[octet] =
                load_codes(form.codes, chunk + octet * ulna_octet_size(form, ORDER), step);
        ULNA_UNROLL(8)
        for (size_t i = 0; i < rows * OCTETS; i++) {
            const size_t row = i / OCTETS, octet = i % OCTETS;
            const words inputs = broadcast_word(x[row].codes + 4 * step);
            words sum = step > 0                             ? sums[row][octet]
                        : form.codes == ULNA_CODES_FIVE_BITS ? broadcast_word(x[row].five_bit_start)
                                                             : hn::Zero(i32);
            if (are_signed(form.codes)) {
                const auto sizes = hn::Abs(hn::BitCast(hn::ScalableTag<int8_t>(), codes[octet]));
                sum += add_pairs(
                    multiply_pairs(hn::BitCast(u8, sizes), with_signs_of(inputs, codes[octet])));
            } else {
                sum =
                    hn::BitCast(i32, hn::BitCast(i16, sum) + multiply_pairs(codes[octet], inputs));
            }
            sums[row][octet] = in_order(sum);
        }
    }
    ULNA_UNROLL(8)
    for (size_t i = 0; i < rows * OCTETS; i++)
        if (!are_signed(form.codes))
            sums[i / OCTETS][i % OCTETS] =
                add_pairs(hn::BitCast(i16, sums[i / OCTETS][i % OCTETS]));
}

ULNA_NOINLINE void store_tile(const ulna_gemm_block *block, const floats (*totals)[OCTETS],
                              size_t first_row, size_t rows, size_t first_column)
{
    const size_t columns = ulna_min(ULNA_PANEL_COLUMNS, block->n - first_column);
    for (size_t row = 0; row < rows; row++) {
        const float *addend = (const float *)ulna_gemm_addend_row(block, first_row + row);
        float *y = (float *)ulna_step(block->y, first_row + row, block->y_stride);
        for (size_t i = 0; i < columns; i += LANES) {
            const size_t column = first_column + i;
            floats value = totals[row][i / LANES];
            if (block->bias)
                value += hn::LoadU(f32, (const float *)block->bias + column);
            if (addend)
                value += highway_load_prefix(f32, addend + column, columns - i);
            highway_store_prefix(f32, y + column, columns - i, value);
        }
    }
}

template <ulna_format_id format, size_t depth, size_t rows>
ULNA_NOINLINE void multiply_tile(const ulna_gemm_block *block, size_t first_row, size_t column)
{
    ulna_panel_form form = ulna_panel_form_of(format, block->layout);
    form.depth = depth;
    const size_t chunk_size = ulna_chunk_size(form, ORDER);
    const uint8_t *next = (const uint8_t *)ulna_step(
        block->weights.data, column / ULNA_PANEL_COLUMNS, block->weights.stride);
    const x_record *x = (const x_record *)ulna_step(block->x.data, first_row / MR, block->x.stride);
    floats totals[rows][OCTETS];
    ULNA_UNROLL(8)
    for (size_t i = 0; i < rows * OCTETS; i++)
        totals[i / OCTETS][i % OCTETS] = hn::Zero(f32);
    for (size_t left = ulna_divide_up(block->k, depth); left > 0;) {
        const uint8_t *header = next;
        next += ulna_block_header_size(form);
        size_t in_block = form.block_chunks == 1 ? 1 : ulna_min(left, form.block_chunks);
        left -= in_block;
        do {
            prefetch_later_weights(next, chunk_size);
            words sums[rows][OCTETS];
            sum_chunk<rows, depth>(form, next, x, sums);
            ULNA_UNROLL(2)
            for (size_t octet = 0; octet < OCTETS; octet++) {
                const floats scales = load_reals(form.has_f16_scales, header, octet);
                const floats shifts = load_shifts(form, header, octet);
                ULNA_UNROLL(4)
                for (size_t row = 0; row < rows; row++) {
                    const floats x_scale = hn::Set(f32, x[row].scale);
                    const floats x_sum = hn::Set(f32, x[row].sum);
                    floats sum = hn::ConvertTo(f32, sums[row][octet]);
                    floats &total = totals[row][octet];
                    if (format == ULNA_FORMAT_Q4_1) {
                        total = hn::MulAdd(hn::MulAdd(sum, scales, shifts * x_sum), x_scale, total);
                        continue;
                    }
                    if (format == ULNA_FORMAT_Q4_0 || ulna_is_nbits(format))
                        sum = hn::NegMulAdd(shifts, x_sum, sum);
                    total = hn::MulAdd(sum * scales, x_scale, total);
                }
            }
            next += chunk_size;
            x += rows;
        } while (--in_block);
    }
    floats finished[rows]
                   [OCTETS]; /* the totals may stay in registers if their address is not taken */
    ULNA_UNROLL(8)
    for (size_t i = 0; i < rows * OCTETS; i++)
        finished[i / OCTETS][i % OCTETS] = totals[i / OCTETS][i % OCTETS];
    store_tile(block, finished, first_row, rows, column);
}

template <ulna_format_id format, size_t depth> void run(const ulna_gemm_block *block)
{
    static constexpr decltype(&multiply_tile<format, depth, 1>) tiles[MR] = {
        multiply_tile<format, depth, 1>, multiply_tile<format, depth, 2>,
        multiply_tile<format, depth, 3>, multiply_tile<format, depth, 4>};
    for (size_t column = 0; column < block->n; column += ULNA_PANEL_COLUMNS)
        for (size_t row = 0; row < block->m; row += MR)
            tiles[ulna_min(MR, block->m - row) - 1](block, row, column);
}

void pack_panel(const ulna_quantized_source *source, void *panel)
{
    ulna_pack_block_panel(source, ORDER, panel);
}

void decode_column(const ulna_quantized_layout *layout, const void *panel, size_t column,
                   float *weights)
{
    ulna_decode_block_column(layout, ORDER, panel, column, weights);
}

template <ulna_format_id format, size_t depth = ULNA_MAX_CHUNK_DEPTH>
bool describe(ulna_quantized_kernel *kernel, const ulna_quantized_layout *layout)
{
    ulna_describe_block_panels(&kernel->gemm, layout, ORDER);
    kernel->gemm.mr = MR;
    kernel->gemm.nr = NR;
    kernel->gemm.run = run<format, depth>;
    kernel->gemm.pack_x = pack_x<depth>;
    kernel->gemm.packed_x_size = packed_x_size<depth>;
    kernel->pack_panel = pack_panel;
    kernel->decode_column = decode_column;
    return true;
}

template <ulna_format_id format>
bool describe_nbits(ulna_quantized_kernel *kernel, const ulna_quantized_layout *layout)
{
    return layout->block_size == 16 ? describe<format, 16>(kernel, layout)
                                    : describe<format>(kernel, layout);
}

} // namespace

ULNA_DEFINE_QUANTIZED_KERNEL(ulna_gemm_q4_0_int8_highway, describe<ULNA_FORMAT_Q4_0>);
ULNA_DEFINE_QUANTIZED_KERNEL(ulna_gemm_q4_1_int8_highway, describe<ULNA_FORMAT_Q4_1>);
ULNA_DEFINE_QUANTIZED_KERNEL(ulna_gemm_q5_0_int8_highway, describe<ULNA_FORMAT_Q5_0>);
ULNA_DEFINE_QUANTIZED_KERNEL(ulna_gemm_q8_0_int8_highway, describe<ULNA_FORMAT_Q8_0>);
ULNA_DEFINE_QUANTIZED_KERNEL(ulna_gemm_iq4_nl_int8_highway, describe<ULNA_FORMAT_IQ4_NL>);
ULNA_DEFINE_QUANTIZED_KERNEL(ulna_gemm_nbits4_int8_highway, describe_nbits<ULNA_FORMAT_NBITS4>);
ULNA_DEFINE_QUANTIZED_KERNEL(ulna_gemm_nbits8_int8_highway, describe_nbits<ULNA_FORMAT_NBITS8>);
