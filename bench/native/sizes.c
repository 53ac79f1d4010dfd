/* The rows that only a real clock can measure: those that outgrow the caches. */
#include "bench/native/baselines.h"

#include "bench/workload.h"
#include "tests/kit/cases/activation.h"
#include "tests/kit/cases/attention.h"
#include "tests/kit/cases/linear.h"
#include "tests/kit/cases/normalize.h"
#include "tests/kit/cases/round.h"
#include "tests/kit/cases/softmax.h"

#define WIDTH 1024
#define HEAD_SIZE 64

static ulna_tensor vector_of(const workload *row) { return SHAPE(row->type, (int64_t)row->units); }

static ulna_tensor matrix_of(const workload *row)
{
    return SHAPE(row->type, (int64_t)row->units / WIDTH, WIDTH);
}

static test_case activation(const workload *row)
{
    return activation_test_case(row->settings, vector_of(row));
}

static test_case copy(const workload *row) { return memcpy_test_case(vector_of(row)); }
static test_case rounded(const workload *row)
{
    return rounding_test_case(row->settings, vector_of(row));
}
static test_case norm(const workload *row) { return norm_test_case(row->settings, matrix_of(row)); }
static test_case softmax(const workload *row) { return softmax_test_case(NULL, matrix_of(row)); }

static test_case attention(const workload *row)
{
    return attention_test_case(row->settings, row->type, row->type);
}

static test_case linear(const workload *row)
{
    const int64_t *sizes = row->settings;
    return linear_test_case(SHAPE(row->type, sizes[0], sizes[1]), row->type, sizes[2], NULL);
}

#define ROW(row_name, ...) {.name = row_name, "f32", ULNA_F32, __VA_ARGS__}

#define ATTENTION_OPTIONS(is_causal)         \
    {.size = sizeof(ulna_attention_options), \
     .causal = (is_causal),                  \
     .left_window = -1,                      \
     .right_window = -1}
#define ATTENTION(name, heads, key_heads, queries, keys, is_causal)                        \
    ROW(name, 2.0 * (heads) * (queries) * (keys) * HEAD_SIZE, PER_MULTIPLY_ADD, attention, \
        &(const attention_case){1, heads, key_heads, queries, keys, HEAD_SIZE, HEAD_SIZE,  \
                                ATTENTION_OPTIONS(is_causal)})
#define PLAIN(tokens) ATTENTION("attention_" #tokens "_tokens", 2, 2, tokens, tokens, 0)
#define CAUSAL(tokens) ATTENTION("attention_causal_" #tokens "_tokens", 2, 2, tokens, tokens, 1)
#define DECODE(keys) ATTENTION("attention_decode_" #keys "_keys", 32, 8, 1, keys, 0)
#define LINEAR(rows, inputs, outputs)                                                  \
    ROW("linear_" #rows "x" #inputs "x" #outputs, 1.0 * (rows) * (inputs) * (outputs), \
        PER_MULTIPLY_ADD, linear, (const int64_t[]){rows, inputs, outputs})

/* With the output, these are 16 KiB, 256 KiB, 8 MiB and 256 MiB. */
#define VECTOR(name, length, ...) ROW(name "_" #length, length, PER_ELEMENT, __VA_ARGS__)
#define VECTORS(name, ...)                                             \
    VECTOR(name, 2048, __VA_ARGS__), VECTOR(name, 32768, __VA_ARGS__), \
        VECTOR(name, 1048576, __VA_ARGS__), VECTOR(name, 33554432, __VA_ARGS__)
#define MATRIX(name, rows, ...) \
    ROW(name "_" #rows "x1024", (rows) * WIDTH, PER_ELEMENT, __VA_ARGS__)
#define MATRICES(name, ...)                                                                       \
    MATRIX(name, 2, __VA_ARGS__), MATRIX(name, 32, __VA_ARGS__), MATRIX(name, 1024, __VA_ARGS__), \
        MATRIX(name, 32768, __VA_ARGS__)

static const norm_settings layer = {LAYER_NORM, WITH_AFFINE, .axis = -1, .epsilon = 1e-5f};
static const norm_settings rms = {RMS_NORM, WITH(SCALE), .axis = -1, .epsilon = 1e-5f};

static const workload rows[] = {
    PLAIN(128),
    PLAIN(512),
    PLAIN(2048),
    PLAIN(8192),
    CAUSAL(128),
    CAUSAL(512),
    CAUSAL(2048),
    CAUSAL(8192),
    DECODE(128),
    DECODE(4096),
    DECODE(32768),
    LINEAR(512, 1024, 4096),
    LINEAR(1, 4096, 4096),
    LINEAR(128, 384, 1536),
    LINEAR(128, 1536, 384),
    LINEAR(197, 768, 768),
    LINEAR(32, 576, 1536),
    LINEAR(8, 576, 576),
    LINEAR(1, 576, 1536),
    MATRICES("layer_norm", norm, &layer),
    MATRICES("rms_norm", norm, &rms),
    MATRICES("softmax", softmax),
    VECTORS("gelu", activation, &usual_activations[ULNA_ACTIVATION_GELU]),
    VECTORS("sigmoid", activation, &usual_activations[ULNA_ACTIVATION_SIGMOID]),
    VECTORS("relu", activation, &usual_activations[ULNA_ACTIVATION_RELU]),
    VECTORS("floor", rounded, &roundings[ROUND_FLOOR]),
    VECTORS("memcpy", copy),
};
REGISTER_WORKLOADS(rows)
