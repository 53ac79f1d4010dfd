/* Attention on the shapes that change how it is cut into tiles, against its oracle. The default
 * variant mixes the kernels of several instruction sets, so each case runs that too. */
#include "tests/kit/harness.h"
#include "tests/ops/attention/inputs.h"

#define TRIES (TRY_DEFAULT_VARIANT | TRY_PAGE_START)

/* Whole tiles, a pair of vectors and narrow tiles, on each count of keys beyond a multiple of 4. */
static void every_count_of_rows(void **unused)
{
    (void)unused;
    const int64_t lanes = vector_lanes(ULNA_F32), step = lanes > 8 ? lanes - 1 : 1;
    for (int64_t rows = 1, round = 0; rows <= 5 * lanes; rows += step, round++) {
        attention_case c = {
            2, 1, 1, rows, 5 + round % 7, lanes, lanes, ULNA_ATTENTION_OPTIONS_INIT};
        c.batches = 1 + (round % 8 == 0);
        test_case t = positive_test_case(&c, ULNA_F32, ULNA_F32);
        if (round % 3 > 0) {
            t.operands[ATTENTION_BIAS] = test_case_input(SHAPE(ULNA_F32, rows, c.keys), -2, 2);
            t.operands[ATTENTION_BIAS].generate = round % 3 == 2 ? bias_with_holes : NULL;
        }
        check_test_case(&t, TRIES);
    }
}

/* At some SVE lengths, whole tiles do not add up to the most rows that a panel may have. */
static void the_largest_panel_may_end_in_narrow_tiles(void **unused)
{
    (void)unused;
    const attention_case c = {1, 1, 1, 258, 2, 1, 1, ULNA_ATTENTION_OPTIONS_INIT};
    const test_case t = positive_test_case(&c, ULNA_F32, ULNA_F32);
    check_test_case(&t, TRY_DEFAULT_VARIANT);
}

/* Each vector of rows stops at its own last key, in every type of sums and beside a bias. */
static void causal_tiles_skip_their_future(void **unused)
{
    (void)unused;
    const int64_t lanes = vector_lanes(ULNA_F32) > 8 ? 8 : vector_lanes(ULNA_F32);
    for (int form = 0; form < 6; form++) {
        const int64_t group = 1 + form % 2, queries = (form / 2 == 2 ? 8 : 4) * lanes / group + 1;
        attention_case c = {
            1, group, 1, queries, queries + form, 8, 8, ULNA_ATTENTION_OPTIONS_INIT};
        c.options.causal = 1;
        c.options.query_offset = form == 3 ? -5 : form;
        c.options.sum_in_f16 = form / 2 == 2;
        test_case t = positive_test_case(&c, ULNA_F32, form / 2 == 2 ? ULNA_F16 : ULNA_F32);
        if (form == 2 || form == 5)
            t.operands[ATTENTION_BIAS] = test_case_input(SHAPE(ULNA_F32, queries, c.keys), -2, 2);
        check_test_case(&t, TRY_DEFAULT_VARIANT);
    }
}

/* The head sizes take every chunk and strip. f32 queries hold an f16 cache to fp32's bound. */
static void decoding_takes_every_group(void **unused)
{
    (void)unused;
    for (int64_t group = 1; group <= 8; group++)
        for (int form = 0; form < 3; form++) {
            const int64_t size = form == 0 ? 60 : 56, keys = group == 1 ? 147 + form : 5 + group;
            const attention_case c = {1,    group, 1,    1,
                                      keys, size,  size, ULNA_ATTENTION_OPTIONS_INIT};
            const test_case t =
                positive_test_case(&c, form == 2 ? ULNA_F16 : ULNA_F32, form ? ULNA_F16 : ULNA_F32);
            check_test_case(&t, group <= 2 ? TRIES : TRY_DEFAULT_VARIANT);
        }
}

static double key_by_its_place(const test_case *t, size_t index, double unit)
{
    (void)t, (void)unit;
    const size_t key = index / 8;
    return -(double)key;
}

static double infinity_on_the_diagonal(const test_case *t, size_t index, double unit)
{
    (void)t;
    return index / 8 != index % 8 || index % 8 == 7 ? unit : index % 2 ? INFINITY : -INFINITY;
}

/* The weights go from exactly 1 down to e^-48, far below f16's range. */
static void any_weight_keeps_an_infinity(void **unused)
{
    (void)unused;
    for (int64_t group = 1; group <= 2; group++) {
        attention_case c = {1, group, 1, 1, 7, 8, 8, ULNA_ATTENTION_OPTIONS_INIT};
        c.options.scale = 1;
        test_case t = attention_test_case(&c, ULNA_F16, ULNA_F16);
        t.operands[ATTENTION_QUERY].low = t.operands[ATTENTION_QUERY].high = 1;
        t.operands[ATTENTION_KEY].generate = key_by_its_place;
        t.operands[ATTENTION_VALUE].generate = infinity_on_the_diagonal;
        check_test_case(&t, TRY_DEFAULT_VARIANT);
    }
}

static double seldom_finite(const test_case *t, size_t index, double unit)
{
    (void)t, (void)index;
    return unit < 0.02 ? NAN : unit < 0.06 ? INFINITY : unit < 0.1 ? -INFINITY : unit;
}

static double nan_in_third_key(const test_case *t, size_t index, double unit)
{
    const attention_case *c = t->settings;
    return (int64_t)index == 2 * c->head_size ? NAN : unit;
}

static void non_finite_rows_reach_only_who_sees_them(void **unused)
{
    (void)unused;
    const int64_t lanes = vector_lanes(ULNA_F32) > 8 ? 8 : vector_lanes(ULNA_F32);
    for (int form = 0; form < 8; form++) {
        const int64_t queries = form % 4 == 3 ? 2 : 2 * lanes + form % 2;
        const int64_t size = form % 4 == 1 ? 5 * lanes + 1 : 6 * lanes;
        attention_case c = {1, 1, 1, queries, 11, 8, size, ULNA_ATTENTION_OPTIONS_INIT};
        c.options.causal = form % 4 < 2;
        c.options.left_window = form % 4 == 1 ? 3 : -1;
        const ulna_type type = form < 4 ? ULNA_F32 : ULNA_F16;
        test_case t = positive_test_case(&c, type, type);
        t.operands[ATTENTION_VALUE].generate = seldom_finite;
        if (form % 4 > 0)
            t.operands[ATTENTION_MASK] = test_case_input(SHAPE(ULNA_BOOL, queries, c.keys), 0, 2);
        if (form % 4 == 2)
            t.operands[ATTENTION_KEY].generate = nan_in_third_key;
        check_test_case(&t, TRY_DEFAULT_VARIANT);
    }
}

static void padding_may_be_on_both_sides(void **unused)
{
    (void)unused;
    static const double kept[] = {0, 0, 0, 1, 1, 0, 1, 1, 1, 0, 0};
    for (int64_t queries = 1; queries <= 9; queries += 4) {
        const attention_case c = {1, 1, 1, queries, COUNT(kept), 8, 8, ULNA_ATTENTION_OPTIONS_INIT};
        test_case t = positive_test_case(&c, ULNA_F32, ULNA_F32);
        t.operands[ATTENTION_KEY].generate = t.operands[ATTENTION_VALUE].generate =
            nan_in_third_key;
        t.operands[ATTENTION_MASK] =
            test_case_listed_input(SHAPE(ULNA_BOOL, c.keys), kept, COUNT(kept));
        check_test_case(&t, TRIES);
    }
}

/* Parts cut the rows into other panels, and start in the middle of a batch. */
static void short_sequences_keep_their_bits_in_parts(void **unused)
{
    (void)unused;
    const int64_t lanes = vector_lanes(ULNA_F32);
    const attention_case cases[] = {
        {1, 1, 1, 8 * lanes + 2, 6, lanes, lanes, ULNA_ATTENTION_OPTIONS_INIT},
        {3, 7, 7, 2, 6, lanes, lanes, ULNA_ATTENTION_OPTIONS_INIT}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        test_case t = positive_test_case(&cases[i], ULNA_F32, ULNA_F32);
        t.operands[ATTENTION_KEY_LENGTHS] =
            test_case_input(SHAPE(ULNA_I32, cases[i].batches), 2, 7);
        check_test_case(&t, TRY_PARTS | TRY_DEFAULT_VARIANT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_count_of_rows),
                                       cmocka_unit_test(the_largest_panel_may_end_in_narrow_tiles),
                                       cmocka_unit_test(causal_tiles_skip_their_future),
                                       cmocka_unit_test(decoding_takes_every_group),
                                       cmocka_unit_test(any_weight_keeps_an_infinity),
                                       cmocka_unit_test(non_finite_rows_reach_only_who_sees_them),
                                       cmocka_unit_test(padding_may_be_on_both_sides),
                                       cmocka_unit_test(short_sequences_keep_their_bits_in_parts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
