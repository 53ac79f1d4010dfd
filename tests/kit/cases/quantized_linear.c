#include "tests/kit/cases/quantized_linear.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const char *const quantized_format_names[QUANTIZED_FORMAT_COUNT] = {
    "q4_0", "q4_1", "q5_0",   "q8_0",   "iq4_nl", "q4_k",
    "q5_k", "q6_k", "nbits4", "nbits8", "i8",     "bf16"};

/* GGUF's types, in that order: a block's inputs and bytes, and where its f16 scales lie. */
typedef struct {
    size_t inputs, bytes, scales_offset, scales_size;
} gguf_block;

static const gguf_block gguf_blocks[] = {{32, 18, 0, 2},   {32, 20, 0, 4},    {32, 22, 0, 2},
                                         {32, 34, 0, 2},   {32, 18, 0, 2},    {256, 144, 0, 4},
                                         {256, 176, 0, 4}, {256, 210, 208, 2}};

static const gguf_block *gguf_block_of(const char *format)
{
    for (size_t i = 0; i < sizeof gguf_blocks / sizeof *gguf_blocks; i++)
        if (strcmp(format, quantized_format_names[i]) == 0)
            return &gguf_blocks[i];
    return NULL;
}

quantized_settings usual_quantized_settings(const char *format, ulna_x_format x_format,
                                            int64_t inputs, int64_t outputs)
{
    quantized_settings s = {format, x_format, inputs, outputs, .code_type = ULNA_U8};
    const gguf_block *block = gguf_block_of(format);
    if (block) {
        s.inputs =
            (inputs + (int64_t)block->inputs - 1) / (int64_t)block->inputs * (int64_t)block->inputs;
    } else if (strcmp(format, "bf16") == 0) {
        s.code_type = ULNA_BF16;
    } else {
        const bool is_i8 = strcmp(format, "i8") == 0;
        s.block_size = is_i8 ? 0 : 32;
        s.code_type = s.zero_point_type = is_i8 ? ULNA_I8 : ULNA_U8;
        s.scale_type = ULNA_F32;
    }
    return s;
}

typedef enum { NORMAL_SCALE, ZERO_SCALE, SUBNORMAL_SCALE } scale_kind;

static scale_kind kind_of_scale(const test_case *t, size_t index)
{
    const bool is_tiny = ((const quantized_settings *)t->settings)->tiny_scales;
    return index % 11 == 7              ? ZERO_SCALE
           : is_tiny || index % 11 == 3 ? SUBNORMAL_SCALE
                                        : NORMAL_SCALE;
}

static double random_scale(const test_case *t, size_t index, double unit)
{
    const scale_kind kind = kind_of_scale(t, index);
    const double value = unit < 0.5 ? unit - 1 : unit;
    return kind == ZERO_SCALE ? 0 : kind == SUBNORMAL_SCALE ? value * 0x1p-15 : value / 64;
}

static double random_gguf_byte(const test_case *t, size_t index, double unit)
{
    static const gguf_block *block; /* looked up once for each tensor */
    if (index == 0)
        block = gguf_block_of(((const quantized_settings *)t->settings)->format);
    const size_t at = index % block->bytes - block->scales_offset;
    const unsigned byte = (unsigned)(256 * unit);
    if (at >= block->scales_size)
        return byte;
    const scale_kind kind = kind_of_scale(t, index / block->bytes + at / 2 * 5);
    if (at % 2 == 0)
        return kind == ZERO_SCALE ? 0 : byte;
    /* The sign, the exponent and the top two bits of the fraction. */
    return kind == ZERO_SCALE        ? byte & 0x80
           : kind == SUBNORMAL_SCALE ? byte & 0x81
                                     : (byte & 0x87) | 0x20;
}

static void add_weights(test_case *t, const quantized_settings *s)
{
    operand *o = t->operands;
    const gguf_block *block = gguf_block_of(s->format);
    const int64_t bits = strcmp(s->format, "nbits4") == 0 ? 4 : 8;
    const int64_t blocks = s->block_size ? (s->inputs + s->block_size - 1) / s->block_size : 1;
    const int64_t columns = block ? s->inputs / (int64_t)block->inputs * (int64_t)block->bytes
                            : s->block_size ? blocks * s->block_size * bits / 8
                                            : s->inputs;
    const ulna_tensor codes = SHAPE(s->code_type, s->outputs, columns);
    const double largest = s->tiny_scales ? 0x1p-10 : 1;
    o[QUANTIZED_CODES] = s->code_type == ULNA_BF16 ? test_case_input(codes, -largest, largest)
                                                   : test_case_any_input(codes);
    o[QUANTIZED_CODES].contiguous_rows = block || s->block_size;
    o[QUANTIZED_CODES].generate = block ? random_gguf_byte : NULL;
    if (strcmp(s->format, "i8") == 0)
        o[QUANTIZED_CODES].shape =
            ulna_quantized(codes, -0x1.234p-7f * (float)largest, s->per_tensor ? 101 : 0);

    const int64_t count = s->per_tensor ? 1 : s->outputs;
    if (s->scale_type) {
        o[QUANTIZED_SCALES] = test_case_any_input(
            s->block_size ? SHAPE(s->scale_type, s->outputs, blocks) : SHAPE(s->scale_type, count));
        o[QUANTIZED_SCALES].generate = random_scale;
    }
    const ulna_type type = s->zero_point_type;
    if (type_is_floating(type))
        o[QUANTIZED_ZERO_POINTS] =
            test_case_input(SHAPE(type, s->outputs, blocks), -2, 2 + (1 << bits));
    else if (type)
        o[QUANTIZED_ZERO_POINTS] = test_case_any_input(
            s->block_size ? SHAPE(type, s->outputs, (blocks * bits + 7) / 8) : SHAPE(type, count));
}

ulna_quantized_weights test_case_quantized_weights(const test_case_run *run)
{
    const quantized_settings *s = run->test_case->settings;
    ulna_quantized_weights weights = ULNA_QUANTIZED_WEIGHTS_INIT;
    weights.x_format = s->x_format;
    weights.format = ulna_format_named(s->format);
    weights.inputs = s->inputs;
    weights.codes = run->tensors[QUANTIZED_CODES];
    weights.scales = run->tensors[QUANTIZED_SCALES];
    weights.zero_points = run->tensors[QUANTIZED_ZERO_POINTS];
    weights.block_size = s->block_size;
    return weights;
}

static ulna_status pack(const ulna_context *context, test_case_run *run)
{
    const ulna_quantized_weights weights = test_case_quantized_weights(run);
    ulna_packed_weights packed;
    const ulna_status status = ulna_describe_quantized_weights(context, &weights, &packed);
    if (status != ULNA_OK)
        return status;
    test_case_allocate_packed(run, &packed);
    return ulna_pack_quantized_weights(context, &weights, &packed);
}

static ulna_status packed_view(const ulna_context *context, const test_case_run *run,
                               ulna_packed_weights *packed)
{
    const ulna_quantized_weights weights = test_case_quantized_weights(run);
    const ulna_status status = ulna_describe_quantized_weights(context, &weights, packed);
    packed->size = run->prepared_size;
    packed->data = run->prepared;
    return status;
}

static ulna_status call_linear(const ulna_context *context, const test_case_run *run)
{
    ulna_packed_weights packed;
    const ulna_status status = packed_view(context, run, &packed);
    if (status != ULNA_OK)
        return status;
    ulna_linear_options options = ULNA_LINEAR_OPTIONS_INIT;
    options.activation = ((const quantized_settings *)run->test_case->settings)->activation;
    options.bias = run->tensors[LINEAR_BIAS];
    options.residual = run->tensors[LINEAR_RESIDUAL];
    return ulna_linear(context, run->tensors[LINEAR_X], &packed, run->tensors[LINEAR_Y], &options);
}

static ulna_status call_decode(const ulna_context *context, const test_case_run *run)
{
    ulna_packed_weights packed;
    const ulna_status status = packed_view(context, run, &packed);
    if (status != ULNA_OK)
        return status;
    return ulna_decode_weights(context, &packed, run->tensors[LINEAR_X], run->tensors[LINEAR_Y]);
}

static void finish(test_case *t, const char *op, const quantized_settings *s)
{
    snprintf(t->name, sizeof t->name,
             "%s %s [%lld, %lld], x_format %d, block %d, scales %s, zero points %s", op, s->format,
             (long long)s->outputs, (long long)s->inputs, (int)s->x_format, (int)s->block_size,
             s->scale_type ? ulna_type_name(s->scale_type) : "none",
             s->zero_point_type ? ulna_type_name(s->zero_point_type) : "none");
    t->prepare = pack;
    t->settings = s;
    add_weights(t, s);
}

/* So that kernels agree, whether or not they round x. */
static double exact_in_bf16(const test_case *t, size_t index, double unit)
{
    (void)t, (void)index;
    return floor(256 * unit) / 128 - 1;
}

test_case quantized_linear_test_case(const quantized_settings *settings, ulna_tensor x)
{
    test_case t = linear_test_case(x, ULNA_F32, settings->outputs, NULL);
    t.call = call_linear;
    if (settings->x_format == ULNA_X_BF16)
        t.operands[LINEAR_X].generate = exact_in_bf16;
    finish(&t, "linear", settings);
    return t;
}

test_case decode_weights_test_case(const quantized_settings *settings, ulna_tensor indices,
                                   ulna_type y_type)
{
    ulna_tensor y = indices;
    y.shape[y.rank++] = settings->inputs;
    test_case t = {.operands = {[LINEAR_X] = test_case_input(indices, 0, (double)settings->outputs),
                                [LINEAR_Y] = test_case_output(
                                    ulna_dense(y_type, NULL, y.rank, y.shape), TOLERANCE_EXACT)},
                   .call = call_decode};
    finish(&t, "decode_weights", settings);
    return t;
}
