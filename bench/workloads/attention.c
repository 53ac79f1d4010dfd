#include "tests/kit/cases/attention.h"

#include <math.h>

#include "bench/workload.h"
#include "kernels/api/compiler.h"

typedef struct {
    attention_case c;
    int64_t token_stride;
    bool masked, biased, transposed_keys, transposed_values;
    bool has_nan[ATTENTION_OUTPUT]; /* in each row of the queries, keys or values */
} attention_row;

static double nan_in_each_row(const test_case *t, size_t index, double unit)
{
    const attention_case *c = t->settings;
    return index % (size_t)c->head_size ? 2 * unit - 1 : NAN;
}

static test_case test_case_of(const attention_row *r, ulna_type type)
{
    const attention_case *c = &r->c;
    test_case t = attention_test_case(c, type, type);
    if (r->masked) /* a third of the entries are false */
        t.operands[ATTENTION_MASK] = test_case_input(SHAPE(ULNA_BOOL, c->queries, c->keys), 0, 3);
    if (r->biased)
        t.operands[ATTENTION_BIAS] =
            test_case_input(SHAPE(type, c->heads, c->queries, c->keys), -1, 1);
    for (size_t k = 0; k < ATTENTION_OUTPUT; k++)
        t.operands[k].generate = r->has_nan[k] ? nan_in_each_row : NULL;
    t.operands[ATTENTION_KEY].transposed = r->transposed_keys;
    t.operands[ATTENTION_VALUE].transposed = r->transposed_values;
    for (operand *o = t.operands; o <= &t.operands[ATTENTION_OUTPUT]; o++)
        o->row_stride = o->transposed ? 0 : r->token_stride;
    return t;
}

static test_case describe(const workload *row) { return test_case_of(row->settings, row->type); }

/* Causal queries are the last tokens, as after a cache. */
static void place_queries(attention_case *c)
{
    c->options.query_offset = c->options.causal ? c->keys - c->queries : 0;
}

/* A single query stays one. Otherwise the queries and the keys grow alike. */
static double scale_tokens(const workload *row, double scale, test_case *scaled)
{
    static attention_row resized;
    resized = *(const attention_row *)row->settings;
    attention_case *c = &resized.c;
    const double queries = (double)c->queries, keys = (double)c->keys;
    c->queries = queries == 1 ? 1 : (int64_t)ceil(queries * sqrt(scale));
    c->keys = (int64_t)ceil(keys * (queries == 1 ? scale : sqrt(scale)));
    place_queries(c);
    *scaled = test_case_of(&resized, row->type);
    return (double)c->queries * (double)c->keys / (queries * keys);
}

/* attention_HEADSxKEY_HEADSxQUERIESxKEYSxHEAD_SIZE and suffixes, which
 * docs/performance/benchmarks.md lists. */
static bool read_name(const char *name, attention_row *r)
{
    int64_t n[5];
    const char *rest = parse_sizes(name, "attention_", 5, n);
    if (!rest)
        return false;
    *r = (attention_row){{1, n[0], n[1], n[2], n[3], n[4], n[4], ULNA_ATTENTION_OPTIONS_INIT}};
    attention_case *c = &r->c;
    if (take_size(&rest, "_batch", &c->batches) &&
        c->batches > MOST_WORK / (c->heads * c->queries * c->keys * c->head_size))
        return false;
    c->options.causal = take_text(&rest, "_causal");
    place_queries(c);
    r->masked = take_text(&rest, "_masked");
    r->biased = take_text(&rest, "_bias");
    r->has_nan[ATTENTION_QUERY] = take_text(&rest, "_nan_queries");
    r->has_nan[ATTENTION_KEY] = take_text(&rest, "_nan_keys");
    r->has_nan[ATTENTION_VALUE] = take_text(&rest, "_nan_values");
    r->transposed_values = take_text(&rest, "_transposed_cache");
    r->transposed_keys = r->transposed_values || take_text(&rest, "_transposed_keys");
    const int64_t heads = n[0] > n[1] ? n[0] : n[1], tokens = n[2] > n[3] ? n[2] : n[3];
    if (take_size(&rest, "_stride", &r->token_stride) &&
        (r->token_stride / c->batches < heads * c->head_size ||
         r->token_stride > MOST_WORK / tokens))
        return false;
    return !*rest;
}

static const workload forms[] = {
    FLOAT_WORKLOADS("", 0, PER_MULTIPLY_ADD, describe, .describe_scaled = scale_tokens),
    {"", "f16sum", ULNA_F16, 0, PER_MULTIPLY_ADD, describe, .describe_scaled = scale_tokens}};

enum { ONLY_F32 = 1, ALL_TYPES = ULNA_COUNT(forms) };

/* Gives `name` to the first `types` forms of the workload that `sizes` spells out. */
static bool register_attention(const char *name, const char *sizes, size_t types)
{
    attention_row r;
    if (!read_name(sizes, &r))
        return false;
    attention_case *c = &r.c;
    const int64_t products = c->batches * c->heads * c->queries * c->keys * c->head_size;
    const double ratio = (double)c->queries / (double)c->keys;
    const double hidden = ratio <= 1 ? ratio / 2 : 1 - 1 / ratio / 2;
    for (size_t i = 0; i < types; i++) {
        workload row = forms[i];
        c->options.sum_in_f16 = sums_in_f16(&row);
        row.skipped = c->options.causal ? hidden : 0;
        register_resized(&row, 1, name, 2.0 * (double)products, &r, sizeof r);
    }
    return true;
}

static bool parse_attention(const char *name) { return register_attention(name, name, ALL_TYPES); }
REGISTER_WORKLOAD_PARSER(parse_attention)

__attribute__((constructor)) static void register_rows(void)
{
    register_attention("attention_bert", "attention_12x12x128x128x64", ALL_TYPES);
    register_attention("attention_prefill", "attention_8x2x256x256x64_causal", ALL_TYPES);
    register_attention("attention_decode", "attention_32x8x1x1024x64", ALL_TYPES);
    register_attention("attention_77_tokens", "attention_4x4x77x77x64", ALL_TYPES);
    register_attention("attention_197_tokens", "attention_2x2x197x197x64", ALL_TYPES);
    register_attention("attention_head_40", "attention_4x4x128x128x40", ALL_TYPES);
    register_attention("attention_head_80", "attention_4x4x128x128x80", ALL_TYPES);

    /* As in Whisper's cross-attention. */
    register_attention("attention_transposed_keys_1", "attention_6x6x1x1500x64_transposed_keys",
                       ALL_TYPES);
    register_attention("attention_transposed_keys_8", "attention_6x6x8x1500x64_transposed_keys",
                       ONLY_F32);
    register_attention("attention_transposed_cache_1", "attention_6x6x1x1500x64_transposed_cache",
                       ONLY_F32);
    register_attention("attention_masked", "attention_4x4x128x128x64_masked", ONLY_F32);

    /* A few heads of a model whose hidden size is a power of two, and of one whose size is not. */
    parse_attention("attention_1x1x128x128x64_stride1024");
    parse_attention("attention_1x1x128x128x64_stride1088");
    parse_attention("attention_8x2x1x256x128_stride4096");
    parse_attention("attention_8x2x1x256x128_stride4160");
}
