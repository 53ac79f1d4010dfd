/* Rows are long enough for an unrolled body and a tail. A new op or path belongs here. */
#include "tests/kit/cases/every_op.h"

#include <stdio.h>
#include <string.h>

#include "tests/kit/cases/activation.h"
#include "tests/kit/cases/arithmetic.h"
#include "tests/kit/cases/attention.h"
#include "tests/kit/cases/bert_attention.h"
#include "tests/kit/cases/conv.h"
#include "tests/kit/cases/convert.h"
#include "tests/kit/cases/gather.h"
#include "tests/kit/cases/integer_linear.h"
#include "tests/kit/cases/linear.h"
#include "tests/kit/cases/lrn.h"
#include "tests/kit/cases/nms.h"
#include "tests/kit/cases/normalize.h"
#include "tests/kit/cases/pool.h"
#include "tests/kit/cases/quantized_linear.h"
#include "tests/kit/cases/resize.h"
#include "tests/kit/cases/rotary.h"
#include "tests/kit/cases/round.h"
#include "tests/kit/cases/softmax.h"
#include "tests/kit/cases/yolo.h"

#if ULNA_TEST_SLEEF
#include "tests/kit/precise.h"
#endif

#define WIDTH 85
#define ROWS(type) SHAPE(type, BATCH, 2, WIDTH)
#define IMAGE(type) SHAPE(type, BATCH, 18, 2, 9)

static void (*current_check)(const test_case *);

static void add(test_case t) { current_check(&t); }

static ulna_tensor quantized(ulna_tensor shape)
{
    return ulna_quantized(shape, shape.type == ULNA_I16 ? 0x1p-12f : 0x1p-4f, 5);
}

static void add_elementwise(ulna_type type)
{
    static const ulna_type others[] = {ULNA_F32, ULNA_F16, ULNA_BF16, ULNA_U8, ULNA_I8, ULNA_I16};
    for (size_t i = 0; i < ROUNDING_COUNT; i++)
        add(rounding_test_case(&roundings[i], ROWS(type)));
    for (size_t i = 0; i < usual_activation_count; i++)
        add(activation_test_case(&usual_activations[i], SHAPE(type, BATCH, WIDTH)));
    for (size_t i = 0; i < COUNT(others); i++) {
        add(conversion_test_case(SHAPE(type, BATCH, WIDTH), others[i]));
        if (others[i] > ULNA_F16)
            add(conversion_test_case(SHAPE(others[i], BATCH, WIDTH), type));
    }
    add(prelu_test_case(IMAGE(type), SHAPE(type, 18, 1, 1)));

    const ulna_activation gelu = ulna_gelu();
    test_case t = fused_test_case(&gelu, ROWS(type));
    strcpy(t.name, "gated gelu");
    add(t);
    strcpy(t.name, "biased gelu");
    t.operands[FUSED_VALUE].role = t.operands[FUSED_VALUE_BIAS].role = OPERAND_ABSENT;
    add(t);
#if ULNA_TEST_SLEEF /* without it, the precise tier is the oracle in every variant */
    t = activation_test_case(&gelu, SHAPE(type, BATCH, WIDTH));
    strcpy(t.name, "precise gelu");
    t.call = call_precise;
    add(t);
#endif
}

static void add_norms(ulna_type type)
{
#define LAST .axis = -1, .epsilon = 1e-5f
    static const norm_settings on_rows[] = {
        {LAYER_NORM, WITH_AFFINE, LAST},
        {LAYER_NORM, WITH_AFFINE | WITH_STATISTICS | WITH(SKIP) | WITH(SKIP_BIAS) | WITH(SUM),
         LAST},
        {RMS_NORM, WITH(SCALE), LAST},
        {RMS_NORM, WITH(SCALE) | WITH(SKIP), LAST},
        {EMBED_LAYER_NORM, WITH_AFFINE | WITH(SKIP) | WITH(MASK) | WITH(MASK_LENGTHS), LAST},
        {MEAN_VARIANCE_NORM, .axes = ULNA_AXIS(-1)},
        {L1_NORMALIZE, .axis = -1},
        {L2_NORMALIZE, .axis = -1},
    };
    static const norm_settings on_images[] = {
        {GROUP_NORM, WITH_AFFINE, .groups = 2, .epsilon = 1e-5f},
        {INSTANCE_NORM, WITH_AFFINE, .epsilon = 1e-5f},
        {BATCH_NORM, WITH_AFFINE, .epsilon = 1e-5f},
        {.op = STANDARDIZE_CHANNELS},
        {L2_NORMALIZE, .axis = 1},
    };
    for (size_t i = 0; i < COUNT(on_rows); i++)
        add(norm_test_case(&on_rows[i], SHAPE(type, BATCH, 5, WIDTH)));
    for (size_t i = 0; i < COUNT(on_images); i++)
        add(norm_test_case(&on_images[i], IMAGE(type)));

    test_case t = norm_test_case(&on_rows[0], ROWS(type));
    strcpy(t.name, "layer_norm off centre");
    t.operands[SLOT_X].low += 1000;
    t.operands[SLOT_X].high += 1000;
    add(t);

    for (ulna_lrn_region region = ULNA_LRN_CHANNELS; region <= ULNA_LRN_PLANE; region++) {
        const float beta = region == ULNA_LRN_WIDTH ? 0.6f : 0.75f;
        const lrn_settings lrn = {5, {sizeof lrn.options, region, 0.1f, beta, 1, 1}};
        add(lrn_test_case(&lrn, IMAGE(type)));
    }
}

/* Beside the peak, each term is subnormal in fp16, but together they are 2% of the sum. */
static double peak_and_long_tail(const test_case *t, size_t index, double unit)
{
    return index % (size_t)t->operands[0].shape.shape[1] == 7 ? 0 : -9.8 - unit / 4;
}

static void add_softmax(ulna_type type)
{
    static const ulna_softmax_options channels = {sizeof channels, 1, 0.7f};
    add(softmax_test_case(NULL, ROWS(type)));
    add(log_softmax_test_case(NULL, ROWS(type)));
    add(softmax_test_case(&channels, IMAGE(type)));
    add(log_softmax_test_case(&channels, IMAGE(type)));
    test_case t = softmax_test_case(NULL, SHAPE(type, BATCH, 400));
    strcpy(t.name, "softmax with a long tail");
    t.operands[0].generate = peak_and_long_tail;
    add(t);
}

static void add_detection(ulna_tensor head)
{
    static const yolo_settings layer = {
        4, {sizeof layer.options, {ULNA_ACTIVATION_SIGMOID, {0}}, 1.2f, 0}};
    static const ulna_yolo_decode_options decode = {sizeof decode, 0.6f, 416, 416, 0};
    add(yolo_test_case(&layer, head));
    add(yolo_decode_test_case(&decode, head, 2, 20));
}

static void add_anchor_free_detection(ulna_type type)
{
    static const ulna_yolo_anchor_free_options decode = {sizeof decode, 0.4f, 0};
    static const ulna_nms_options nms = {sizeof nms, ULNA_BOX_CORNERS, 0.2f, 0.5f, 9, 0, NULL};
    add(anchor_free_test_case(&decode, SHAPE(type, BATCH, 5, 2, 5), 6, 2, 8));
    /* One list holds all samples, so it has no BATCH. */
    add(nms_test_case(&nms, SHAPE(type, 2, 2, 37), 30));
}

static void add_image_ops(ulna_type type)
{
    for (int averages = 0; averages <= 1; averages++) {
        pool_settings s = square_pool(averages, 2, 1, 0);
        add(pool_test_case(&s, IMAGE(type)));
        s.global = true;
        add(pool_test_case(&s, IMAGE(type)));
    }
    for (ulna_interpolation kind = ULNA_INTERPOLATION_NEAREST_CEIL;
         kind <= ULNA_INTERPOLATION_LINEAR; kind++) {
        const ulna_resize_options options = {
            sizeof options, kind, ULNA_COORDINATES_HALF_PIXEL, {0}};
        add(resize_test_case(&options, SHAPE(type, BATCH, 2, 2, 9), SHAPE(type, BATCH, 2, 3, 21)));
    }
    const arithmetic_settings sum = {false, ulna_relu()}, product = {true, ulna_identity()};
    add(arithmetic_test_case(&sum, ROWS(type), ROWS(type), ROWS(type)));
    add(arithmetic_test_case(&product, ROWS(type), SHAPE(type, BATCH, 2, 1), ROWS(type)));
    test_case t = conversion_test_case(SHAPE(type, BATCH, 5, 18), type);
    strcpy(t.name, "copy to channels last");
    t.in_place_output = 0;
    t.operands[1].channels_last = true;
    add(t);
}

static void add_gathers(ulna_type type)
{
    static const ulna_gather_options last = {sizeof last, -1};
    static const ulna_gather_nd_options batched = {sizeof batched, 1};
    add(gather_test_case(NULL, SHAPE(type, 9, WIDTH), SHAPE(ULNA_I64, BATCH, 2), ROWS(type)));
    add(gather_test_case(&last, ROWS(type), SHAPE(ULNA_I32, 7), SHAPE(type, BATCH, 2, 7)));
    add(gather_nd_test_case(&batched, IMAGE(type), SHAPE(ULNA_I32, BATCH, 5, 2),
                            SHAPE(type, BATCH, 5, 9)));
}

static void add_linear(ulna_type type)
{
    ulna_linear_options options = ULNA_LINEAR_OPTIONS_INIT;
    add(linear_test_case(SHAPE(type, 1, 21), type, WIDTH, NULL));
    options.activation = ulna_gelu();
    add(with_residual(linear_test_case(SHAPE(type, BATCH, 5, 21), ULNA_F16, 37, &options)));
    options.activation = ulna_relu();
    options.sum_in_f16 = type == ULNA_F16;
    test_case t = linear_test_case(SHAPE(type, BATCH, 5, 21), type, 37, &options);
    strcpy(t.name, "linear without a bias");
    t.operands[LINEAR_BIAS].role = OPERAND_ABSENT;
    add(t);
}

/* Each list of kernels once, half of them with each type of x. */
static void add_quantized_linear(ulna_type type)
{
    for (size_t i = 0; i < QUANTIZED_FORMAT_COUNT; i++) {
        const char *format = quantized_format_names[i];
        quantized_settings s = usual_quantized_settings(format, ULNA_X_FLOAT, 45, 7);
        if ((i % 2 == 0) == (type == ULNA_F32))
            s.x_format = strcmp(format, "bf16") == 0 ? ULNA_X_BF16 : ULNA_X_INT8_BLOCKS;
        if (s.x_format == ULNA_X_FLOAT || strcmp(format, "i8") != 0)
            add(quantized_linear_test_case(&s, SHAPE(type, BATCH, 2, s.inputs)));
    }
    const quantized_settings s = usual_quantized_settings("q5_0", ULNA_X_INT8_BLOCKS, 64, 7);
    add(decode_weights_test_case(&s, SHAPE(ULNA_I64, BATCH, 2), type));
}

static void add_integer_linear(ulna_type type)
{
    const integer_case dynamic = {.x_format = ULNA_X_UINT8_TENSOR, .codes = ULNA_I8, .y = type};
    const integer_case requantized = {.x_format = ULNA_X_INT8_ROWS, .codes = ULNA_U8, .y = ULNA_I8};
    /* With one scale for all of x its rows depend on each other, so it has no BATCH. */
    add(integer_linear_test_case(SHAPE(type, 2, 5, 21), 37, &dynamic));
    add(integer_linear_test_case(SHAPE(type, BATCH, 1, 21), 37, &requantized));
}

/* Each method must take one of these. */
static void add_convolutions(ulna_type type)
{
    static const struct {
        int32_t inputs, outputs, kernel, stride, groups;
    } layers[] = {{9, 10, 1, 1, 1},   {8, 9, 3, 1, 1},    {3, 10, 3, 2, 1},   {10, 6, 2, 1, 2},
                  {10, 10, 3, 1, 10}, {10, 10, 3, 2, 10}, {10, 10, 5, 1, 10}, {10, 10, 5, 2, 10}};
    for (int32_t half_sums = 0; half_sums <= (type == ULNA_F16); half_sums++)
        for (size_t i = 0; i < COUNT(layers); i++) {
            conv_settings s = conv_square(layers[i].outputs, layers[i].kernel, layers[i].stride,
                                          layers[i].groups);
            s.options.sum_in_f16 = half_sums;
            s.options.activation = i % 2 ? ulna_relu() : ulna_silu();
            s.has_residual = i < 2;
            const ulna_tensor x = SHAPE(type, BATCH, layers[i].inputs, 2, 5);
            add(i % 4 == 2 ? conv_test_case(&s, x) : conv_nhwc_test_case(&s, x));
        }
}

static void add_attention(ulna_type type)
{
    for (int32_t half_sums = 0; half_sums <= (type == ULNA_F16); half_sums++) {
        attention_case c = {BATCH, 2, 1, 9, 18, 10, 6, ULNA_ATTENTION_OPTIONS_INIT};
        c.options.sum_in_f16 = half_sums;
        c.options.causal = 1;
        c.options.query_offset = 9;
        add(attention_test_case(&c, type, type));
        c = (attention_case){BATCH, 2, 2, 1, 21, 18, 18, c.options};
        c.options.causal = 0;
        add(attention_test_case(&c, type, ULNA_F16));
        c.head_size = c.value_size = 8; /* for FMLAL */
        add(attention_test_case(&c, type, ULNA_F16));
    }

    /* Every optional tensor at once, on a pool of 4 pages of 6 keys. */
    attention_case c = {BATCH, 2, 1, 4, 12, 10, 6, ULNA_ATTENTION_OPTIONS_INIT};
    c.options.softcap = 2;
    c.options.left_window = 9;
    c.options.score_stage = ULNA_SCORES_PROBABILITIES;
    test_case t = attention_test_case(&c, type, type);
    operand *o = t.operands;
    o[ATTENTION_KEY].shape = SHAPE(type, 4, 1, 6, 10);
    o[ATTENTION_VALUE].shape = SHAPE(type, 4, 1, 6, 6);
    o[ATTENTION_BLOCK_TABLE] = test_case_input(SHAPE(ULNA_I32, BATCH, 2), 0, 4);
    o[ATTENTION_QUERY_OFFSETS] = test_case_input(SHAPE(ULNA_I64, BATCH), 0, 8);
    o[ATTENTION_KEY_STARTS] = test_case_input(SHAPE(ULNA_I32, BATCH), 0, 3);
    o[ATTENTION_KEY_LENGTHS] = test_case_input(SHAPE(ULNA_I32, BATCH), 8, 13);
    o[ATTENTION_MASK] = test_case_input(SHAPE(ULNA_BOOL, BATCH, 1, 4, 12), 0, 5);
    o[ATTENTION_BIAS] = test_case_input(SHAPE(type, 2, 4, 12), -2, 2);
    o[ATTENTION_SINKS] = test_case_input(SHAPE(type, 2), -1, 1);
    o[ATTENTION_SCORES] = test_case_output(SHAPE(type, BATCH, 2, 4, 12), reduction_tolerance(type));
    add(t);
}

static ulna_status call_cache_append(const ulna_context *context, const test_case_run *run)
{
    ulna_cache_append_options options = ULNA_CACHE_APPEND_OPTIONS_INIT;
    options.positions = run->tensors[2];
    return ulna_cache_append(context, run->tensors[0], run->tensors[1], &options);
}

static void add_cache_append(ulna_type type)
{
    test_case t = {.name = "cache_append",
                   .operands = {test_case_input(SHAPE(type, BATCH, 2, 2, 18), -8, 8),
                                test_case_input(SHAPE(ULNA_F16, BATCH, 2, 5, 18), -8, 8),
                                test_case_input(SHAPE(ULNA_I32, BATCH), 0, 4)},
                   .call = call_cache_append};
    t.operands[1].role = OPERAND_UPDATED;
    add(t);
}

static void add_bert_attention(ulna_type type)
{
    bert_settings settings = {2, 6, ULNA_BERT_ATTENTION_OPTIONS_INIT};
    test_case t = bert_attention_test_case(SHAPE(type, BATCH, 5, 10), &settings);
    t.operands[BERT_MASK_INDEX] = test_case_input(SHAPE(ULNA_I32, BATCH), 1, 6);
    add(t);

    settings.options.unidirectional = 1;
    t = bert_attention_test_case(SHAPE(type, BATCH, 2, 10), &settings);
    strcpy(t.name, "bert_attention with a past");
    t.operands[BERT_PAST] = test_case_input(SHAPE(type, 2, BATCH, 2, 4, 6), -1, 1);
    t.operands[BERT_PRESENT] =
        test_case_output(SHAPE(type, 2, BATCH, 2, 6, 6), reduction_tolerance(type));
    add(t);
}

static void add_rotary(ulna_type type)
{
    for (int32_t interleaved = 0; interleaved <= 1; interleaved++) {
        const ulna_rotary_options options = {sizeof options, interleaved, 1, NULL, NULL};
        test_case t = rotary_test_case(SHAPE(type, BATCH, 2, 2, 46), SHAPE(type, 8, 21), &options);
        if (interleaved)
            t.operands[ROTARY_POSITION_IDS] = test_case_input(SHAPE(ULNA_I64, BATCH, 2), 0, 7);
        add(t);
    }
}

static void add_quantized(ulna_type type)
{
    const ulna_activation f = ulna_tanh();
    add(activation_test_case(&f, quantized(ROWS(type))));
    if (type != ULNA_I16)
        add(activation_table_test_case(&f, quantized(ROWS(type))));
    add_detection(quantized(IMAGE(type)));
}

void for_each_test_case(void (*check)(const test_case *))
{
    current_check = check;
    FOR_EACH_FLOAT_TYPE (type) {
        add_elementwise(type);
        add_norms(type);
        add_softmax(type);
        add_detection(IMAGE(type));
        add_anchor_free_detection(type);
        add_image_ops(type);
        add_gathers(type);
        add_linear(type);
        add_quantized_linear(type);
        add_integer_linear(type);
        add_convolutions(type);
        add_rotary(type);
        add_attention(type);
        add_cache_append(type);
        add_bert_attention(type);
    }
    for (ulna_type type = ULNA_I8; type <= ULNA_I16; type++)
        add_quantized(type);
}
