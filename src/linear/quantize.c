/* Quantizes float weights. Each step is in fp32 and in ggml's order, so the bytes are ggml's. */
#include <math.h>

#include "src/core/check.h"
#include "src/core/select.h"
#include "src/core/tasks.h"
#include "src/linear/quantized_arguments.h"

#define BLOCK 32
#define F16_OVERFLOW 65520.0f /* the least value that rounds to infinity */

typedef struct {
    ulna_format_id format;
    const ulna_tensor *matrix, *codes, *scales;
    size_t inputs;
} quantization;

static void *row_of(const ulna_tensor *tensor, size_t row)
{
    return ulna_step(tensor->data, row, ulna_byte_stride(tensor, 0));
}

/* Reads up to a block of a row from `first` on, and returns how many values that was. */
static size_t read_block(const quantization *q, size_t row, size_t first, float x[BLOCK])
{
    const ulna_type type = q->matrix->type;
    const ptrdiff_t stride = ulna_byte_stride(q->matrix, 1);
    const void *start = ulna_step(row_of(q->matrix, row), first, stride);
    const size_t count = ulna_min(BLOCK, q->inputs - first);
    for (size_t i = 0; i < count; i++) {
        const void *at = ulna_step(start, i, stride);
        x[i] = type == ULNA_F32   ? *(const float *)at
               : type == ULNA_F16 ? ulna_f16_to_float(*(const uint16_t *)at)
                                  : ulna_bf16_to_float(*(const uint16_t *)at);
    }
    return count;
}

/* The first value of the largest magnitude, with its sign. */
static float extreme_of(const float *x, size_t count)
{
    float extreme = x[0];
    for (size_t i = 1; i < count; i++)
        extreme = fabsf(x[i]) > fabsf(extreme) ? x[i] : extreme;
    return extreme;
}

static float scale_of(ulna_format_id format, float extreme)
{
    return format == ULNA_FORMAT_Q4_0 ? extreme / -8 : fabsf(extreme) / 127;
}

/* 0 where there is none, so that the codes stand for 0. */
static float reciprocal_of(float scale) { return fabsf(scale) > 0x1p-128f ? 1 / scale : 0; }

/* Ties go away from zero. */
static int8_t round_to_code(float value)
{
    const int32_t whole = (int32_t)value;
    return (int8_t)(whole + (int32_t)(2 * (value - (float)whole)));
}

static unsigned round_to_nibble(float value)
{
    const unsigned code = (unsigned)(value + 8.5f);
    return code < 15 ? code : 15;
}

static void quantize_in_blocks(const quantization *q, size_t row)
{
    uint8_t *block = row_of(q->codes, row);
    for (size_t k = 0; k < q->inputs; k += BLOCK, block += ulna_gguf_block_bytes(q->format)) {
        float x[BLOCK] = {0};
        const float scale = scale_of(q->format, extreme_of(x, read_block(q, row, k, x)));
        const float factor = reciprocal_of(scale);
        const uint16_t bits = ulna_f16_from_double(scale);
        block[0] = (uint8_t)bits;
        block[1] = (uint8_t)(bits >> 8);
        if (q->format == ULNA_FORMAT_Q8_0)
            for (size_t i = 0; i < BLOCK; i++)
                block[2 + i] = (uint8_t)round_to_code(x[i] * factor);
        else
            for (size_t i = 0; i < BLOCK / 2; i++)
                block[2 + i] = (uint8_t)(round_to_nibble(x[i] * factor) |
                                         round_to_nibble(x[BLOCK / 2 + i] * factor) << 4);
    }
}

static void quantize_whole_row(const quantization *q, size_t row)
{
    float x[BLOCK] = {0}, scale = 0;
    for (size_t k = 0; k < q->inputs; k += BLOCK) {
        const float needed = scale_of(q->format, extreme_of(x, read_block(q, row, k, x)));
        scale = needed > scale ? needed : scale;
    }
    *(float *)row_of(q->scales, row) = scale;
    const float factor = reciprocal_of(scale);
    for (size_t k = 0; k < q->inputs; k += BLOCK)
        for (size_t i = 0, count = read_block(q, row, k, x); i < count; i++)
            *(int8_t *)ulna_step(row_of(q->codes, row), k + i, ulna_byte_stride(q->codes, 1)) =
                round_to_code(x[i] * factor);
}

static void quantize_rows(const void *job, size_t first, size_t end, void *scratch)
{
    (void)scratch;
    const quantization *q = job;
    for (size_t row = first; row < end; row++)
        (q->format == ULNA_FORMAT_I8 ? quantize_whole_row : quantize_in_blocks)(q, row);
}

static ulna_status check_values(const ulna_call *call, const quantization *q)
{
    /* Exact: below it, and only there, a block's scale rounds to a finite f16. */
    const float limit = q->format == ULNA_FORMAT_I8     ? INFINITY
                        : q->format == ULNA_FORMAT_Q4_0 ? 8 * F16_OVERFLOW
                                                        : 127 * F16_OVERFLOW;
    float x[BLOCK];
    for (size_t row = 0; q->inputs > 0 && row < (size_t)q->matrix->shape[0]; row++)
        for (size_t k = 0; k < q->inputs; k += BLOCK)
            for (size_t i = 0, count = read_block(q, row, k, x); i < count; i++)
                ULNA_REQUIRE(call, fabsf(x[i]) < limit, "matrix",
                             "values must be finite, and so must their scales (output, input)",
                             (int64_t)row, (int64_t)(k + i));
    return ULNA_OK;
}

static ulna_status check_block_outputs(ulna_call *call, quantization *q)
{
    ULNA_REQUIRE(call, !q->scales, "scales", "must be null in this format");
    const size_t bytes = q->inputs / BLOCK * ulna_gguf_block_bytes(q->format);
    const int64_t shape[] = {q->matrix->shape[0], (int64_t)bytes};
    ULNA_TRY(ulna_check_output(call, "codes", &q->codes, ULNA_U8, 2, shape));
    ULNA_REQUIRE(call, q->codes->strides[1] == 1 || shape[0] == 0 || bytes == 0, "codes",
                 "the last stride must be 1", q->codes->strides[1]);
    return ULNA_OK;
}

static ulna_status check_i8_outputs(ulna_call *call, quantization *q)
{
    ULNA_TRY(ulna_check_output(call, "codes", &q->codes, ULNA_I8, 2, q->matrix->shape));
    ULNA_REQUIRE(call, q->codes->zero_point == 0, "codes", "the zero point must be 0",
                 q->codes->zero_point);
    ULNA_TRY(ulna_check_writable(call, "scales", q->scales, ULNA_TYPE_BIT(ULNA_F32)));
    ULNA_TRY(ulna_check_shape(call, "scales", q->scales, 1, q->matrix->shape));
    ULNA_TRY(ulna_check_apart(call, "scales", q->scales, q->codes));
    return ulna_check_apart(call, "matrix", q->matrix, q->scales);
}

static ulna_status check_weights(const ulna_call *call, const ulna_quantized_weights *weights,
                                 const ulna_tensor *matrix)
{
    ULNA_REQUIRE(call, weights->format, "weights", "format must not be null");
    const ulna_format_id id = weights->format->id;
    if (id != ULNA_FORMAT_Q4_0 && id != ULNA_FORMAT_Q8_0 && id != ULNA_FORMAT_I8)
        return ULNA_FAIL(call, ULNA_UNSUPPORTED, "weights", "format must be q4_0, q8_0 or i8");
    ULNA_REQUIRE(call, weights->inputs == matrix->shape[1], "weights",
                 "inputs must be the matrix's last extent", weights->inputs, matrix->shape[1]);
    ULNA_REQUIRE(call, !weights->zero_points, "zero_points", "must be null");
    ulna_quantized_layout unused;
    return ulna_begin_layout(call, "weights", weights->format, ULNA_X_FLOAT, weights->inputs,
                             weights->block_size, &unused);
}

ulna_status ulna_quantize_weights(const ulna_context *context, const ulna_tensor *matrix,
                                  const ulna_quantized_weights *weights)
{
    static const ulna_kernel kernels[] = {ULNA_ORACLE(quantize_weights_scalar) ULNA_END_OF_LIST};
    ulna_call call;
    ulna_quantized_weights given;
    ULNA_TRY(ulna_call_begin(&call, context));
    ULNA_TRY(
        ulna_check_input(&call, "matrix", matrix, ULNA_FLOAT_TYPES | ULNA_TYPE_BIT(ULNA_BF16)));
    ULNA_REQUIRE(&call, matrix->rank == 2, "matrix", "rank must be 2", matrix->rank);
    ULNA_TRY(ulna_read_quantized_weights(&call, weights, &given));
    ULNA_TRY(check_weights(&call, &given, matrix));

    quantization q = {given.format->id, matrix, given.codes, given.scales, (size_t)given.inputs};
    const bool is_i8 = q.format == ULNA_FORMAT_I8;
    ULNA_TRY(is_i8 ? check_i8_outputs(&call, &q) : check_block_outputs(&call, &q));
    ULNA_TRY(ulna_check_apart(&call, "matrix", matrix, q.codes));
    ULNA_TRY(ulna_choose_kernel(&call, kernels, 0));
    if (ulna_call_answer(&call) || (q.inputs == 0 && !is_i8))
        return ULNA_OK;
    ULNA_TRY(check_values(&call, &q));
    ulna_run_light_tasks(&call, (size_t)matrix->shape[0], q.inputs, quantize_rows, &q);
    return ULNA_OK;
}
