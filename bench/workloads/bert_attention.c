#include "tests/kit/cases/bert_attention.h"

#include "bench/workload.h"

typedef struct {
    bert_settings op;
    int64_t tokens, inputs;
    double length; /* for the mask */
} bert_row;

static test_case describe(const workload *row)
{
    const bert_row *b = row->settings;
    test_case t = bert_attention_test_case(SHAPE(row->type, 1, b->tokens, b->inputs), &b->op);
    t.operands[BERT_MASK_INDEX] = test_case_listed_input(SHAPE(ULNA_I32, 1), &b->length, 1);
    return t;
}

/* The sizes are tokens, inputs, heads and head size. */
static void register_sizes(const char *name, const int64_t *n)
{
    const workload forms[] = {FLOAT_WORKLOADS("", 0, PER_MULTIPLY_ADD, describe),
                              {.name = "", "f16sum", ULNA_F16, 0, PER_MULTIPLY_ADD, describe}};
    const double tokens = (double)n[0], hidden = (double)(n[2] * n[3]);
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        bert_row b = {{(int32_t)n[2], n[3], ULNA_BERT_ATTENTION_OPTIONS_INIT}, n[0], n[1], tokens};
        b.op.options.sum_in_f16 = sums_in_f16(&forms[i]);
        register_resized(&forms[i], 1, name, tokens * hidden * (3.0 * (double)n[1] + 2 * tokens),
                         &b, sizeof b);
    }
}

__attribute__((constructor)) static void register_rows(void)
{
    register_sizes("bert_attention_op", (const int64_t[]){128, 384, 12, 32});
}

/* bert_attention_TOKENSxINPUTSxHEADSxHEAD_SIZE */
static bool parse_bert_attention(const char *name)
{
    int64_t n[4];
    const char *rest = parse_sizes(name, "bert_attention_", 4, n);
    if (!rest || *rest || n[2] > INT32_MAX)
        return false;
    register_sizes(name, n);
    return true;
}
REGISTER_WORKLOAD_PARSER(parse_bert_attention)
