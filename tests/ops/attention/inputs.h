/* Inputs that several of attention's tests use. */
#ifndef ULNA_TESTS_OPS_ATTENTION_INPUTS_H
#define ULNA_TESTS_OPS_ATTENTION_INPUTS_H

#include <math.h>

#include "tests/kit/cases/attention.h"

/* Values of one sign keep the largest output, which the bound rests on, away from 0. */
static inline test_case positive_test_case(const attention_case *c, ulna_type query_type,
                                           ulna_type cache_type)
{
    test_case t = attention_test_case(c, query_type, cache_type);
    t.operands[ATTENTION_VALUE].low = 0;
    return t;
}

static inline double bias_with_holes(const test_case *t, size_t index, double unit)
{
    (void)t, (void)index;
    return unit < 0.2 ? -INFINITY : 4 * unit - 2;
}

#endif
