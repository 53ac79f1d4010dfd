#ifndef ULNA_TESTS_KIT_CASES_ATTENTION_H
#define ULNA_TESTS_KIT_CASES_ATTENTION_H

#include "tests/kit/test_case.h"

enum {
    ATTENTION_QUERY,
    ATTENTION_KEY,
    ATTENTION_VALUE,
    ATTENTION_OUTPUT,
    ATTENTION_QUERY_OFFSETS,
    ATTENTION_KEY_STARTS,
    ATTENTION_KEY_LENGTHS,
    ATTENTION_MASK,
    ATTENTION_BIAS,
    ATTENTION_SINKS,
    ATTENTION_BLOCK_TABLE,
    ATTENTION_SCORES
};

typedef struct {
    int64_t batches, heads, key_heads, queries, keys, head_size, value_size;
    ulna_attention_options options; /* its tensors are the test case's operands */
} attention_case;

/* Queries, keys and values in [-1, 1). The case must outlive the test case. */
test_case attention_test_case(const attention_case *c, ulna_type query_type, ulna_type cache_type);

#endif
