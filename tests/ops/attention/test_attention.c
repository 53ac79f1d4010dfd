/* Attention's variants against its oracle. */
#include <stdlib.h>

#include "tests/kit/harness.h"
#include "tests/kit/threads.h"
#include "tests/ops/attention/inputs.h"

#define PICK(state, ...) \
    ((const int64_t[]){  \
        __VA_ARGS__})[random_between(state, 0, COUNT(((int64_t[]){__VA_ARGS__})) - 1)]

static bool one_in(uint64_t *state, int64_t n) { return random_between(state, 1, n) == 1; }

static ulna_type any_float(uint64_t *state) { return one_in(state, 2) ? ULNA_F32 : ULNA_F16; }

static operand any_indices(uint64_t *state, int64_t count, int64_t low, int64_t high)
{
    return test_case_input(SHAPE(one_in(state, 2) ? ULNA_I32 : ULNA_I64, count), (double)low,
                           (double)high + 1);
}

static ulna_tensor any_mask_shape(uint64_t *state, ulna_type type, const attention_case *c)
{
    int64_t shape[] = {c->batches, c->heads, c->queries, c->keys};
    for (int axis = 0; axis < 3; axis++)
        shape[axis] = one_in(state, 2) ? 1 : shape[axis];
    if (one_in(state, 4))
        shape[3] = random_between(state, 1, c->keys);
    const int32_t rank = (int32_t)PICK(state, 1, 2, 3, 4, 4);
    return ulna_dense(type, NULL, rank, shape + 4 - rank);
}

/* Long runs, so that whole blocks are hidden and whole blocks are kept. */
static double mask_in_runs(const test_case *t, size_t index, double unit)
{
    (void)unit;
    const ulna_tensor *shape = &t->operands[ATTENTION_MASK].shape;
    return (double)((index % (size_t)shape->shape[shape->rank - 1] / 130 + t->seed) % 2);
}

static attention_case any_shape(uint64_t *state)
{
    attention_case c = {.options = ULNA_ATTENTION_OPTIONS_INIT};
    const int64_t lanes = vector_lanes(ULNA_F32);
    do {
        c.batches = PICK(state, 1, 1, 2, 3);
        c.key_heads = PICK(state, 1, 1, 2);
        c.heads = c.key_heads * PICK(state, 1, 1, 2, 3, 4);
        c.queries = PICK(state, 1, 1, 2, 5, 9, 17, lanes + 1, 2 * lanes + 1, 4 * lanes + 3);
        c.keys = PICK(state, 1, 3, 8, 21, 48, 131, 270, 600);
        c.head_size = PICK(state, 1, 3, 4, 8, 13, 16, 2 * lanes + 1);
        c.value_size = PICK(state, 1, 2, 5, 8, 2 * lanes, 7 * lanes + 1);
    } while (c.batches * c.heads * c.queries * c.keys * (c.head_size + c.value_size + 24) > 60000);
    return c;
}

static void pick_options(uint64_t *state, attention_case *c)
{
    ulna_attention_options *o = &c->options;
    o->scale = one_in(state, 3) ? -0.7f : 0;
    o->softcap = one_in(state, 4) ? 1.5f : 0;
    o->causal = one_in(state, 3);
    o->query_offset = PICK(state, 0, -2, c->keys - c->queries, c->keys / 2);
    o->left_window = one_in(state, 4) ? random_between(state, 0, c->keys) : -1;
    o->right_window = one_in(state, 4) ? random_between(state, 0, c->keys) : -1;
    o->mask_penalty = one_in(state, 3) ? -3 : 0;
    o->sum_in_f16 = one_in(state, 2);
    o->score_stage = (ulna_score_stage)random_between(state, 0, 3);
}

static void pick_tensors(uint64_t *state, attention_case *c, test_case *t)
{
    operand *operands = t->operands;
    if (one_in(state, 4)) {
        const int64_t page_size = PICK(state, 1, 5, 16, 48), slots = c->keys / page_size + 1;
        for (int k = ATTENTION_KEY; k <= ATTENTION_VALUE; k++) {
            const ulna_tensor *dense = &operands[k].shape;
            operands[k].shape =
                SHAPE(dense->type, slots + 2, c->key_heads, page_size, dense->shape[3]);
        }
        operands[ATTENTION_BLOCK_TABLE] =
            test_case_input(SHAPE(ULNA_I32, c->batches, slots), 0, (double)slots + 2);
        c->keys = slots * page_size;
    }
    if (one_in(state, 4))
        operands[ATTENTION_QUERY_OFFSETS] = any_indices(state, c->batches, -3, 9);
    if (one_in(state, 4))
        operands[ATTENTION_KEY_STARTS] = any_indices(state, c->batches, 0, c->keys / 2);
    if (one_in(state, 3))
        operands[ATTENTION_KEY_LENGTHS] = any_indices(state, c->batches, 0, c->keys);
    if (one_in(state, 2)) {
        const ulna_type type = one_in(state, 2) ? ULNA_BOOL : ULNA_I32;
        operands[ATTENTION_MASK] =
            test_case_input(any_mask_shape(state, type, c), type == ULNA_I32 ? -1 : 0, 3);
        operands[ATTENTION_MASK].generate = one_in(state, 3) ? mask_in_runs : NULL;
    }
    if (one_in(state, 3)) {
        operands[ATTENTION_BIAS] =
            test_case_input(any_mask_shape(state, any_float(state), c), -2, 2);
        operands[ATTENTION_BIAS].generate = one_in(state, 2) ? bias_with_holes : NULL;
    }
    if (one_in(state, 4))
        operands[ATTENTION_SINKS] = test_case_input(SHAPE(any_float(state), c->heads), -2, 4);
    if (one_in(state, 4)) {
        const ulna_type type = operands[ATTENTION_QUERY].shape.type;
        operands[ATTENTION_SCORES] = test_case_output(
            SHAPE(type, c->batches, c->heads, c->queries, c->keys), reduction_tolerance(type));
    }
}

static uint64_t random_rounds = 60;

static void random_options_equal_the_oracle(void **unused)
{
    (void)unused;
    static const unsigned tries[] = {TRY_PADDED, TRY_SCATTERED, TRY_PAGE_START, TRY_PARTS};
    for (uint64_t round = 0; round < random_rounds; round++) {
        const uint64_t seed = round + 100000 * (uint64_t)vector_lanes(ULNA_F32);
        uint64_t state = seed;
        attention_case c = any_shape(&state);
        pick_options(&state, &c);
        const ulna_type query_type = any_float(&state);
        test_case t = positive_test_case(&c, query_type, any_float(&state));
        pick_tensors(&state, &c, &t);
        t.seed = seed;
        t.operands[ATTENTION_KEY].transposed = one_in(&state, 3);
        t.operands[ATTENTION_VALUE].transposed = one_in(&state, 3);
        check_test_case(&t, tries[round % COUNT(tries)] | (round % 3 ? 0 : TRY_DEFAULT_VARIANT));
    }
}

static void every_head_size(void **unused)
{
    (void)unused;
    FOR_EACH_LENGTH (size, ULNA_F32, 4) {
        const int64_t queries[] = {1, 2, 3, 2 * vector_lanes(ULNA_F32) + 1, 9};
        if (size > ULNA_MAX_HEAD_SIZE)
            break;
        const int64_t rows = size > 40 ? 1 + size % 3 : queries[size % 5];
        attention_case c = {1, 1, 1, rows, 5, size, size, ULNA_ATTENTION_OPTIONS_INIT};
        for (int form = 0; form < 3; form++) {
            c.options.sum_in_f16 = form == 2;
            const test_case t = positive_test_case(&c, ULNA_F32, form ? ULNA_F16 : ULNA_F32);
            check_test_case(&t, 0);
        }
    }
    const attention_case largest = {1, 1, 1, 5, 34, 512, 511, ULNA_ATTENTION_OPTIONS_INIT};
    const test_case t = positive_test_case(&largest, ULNA_F32, ULNA_F32);
    check_test_case(&t, 0);
}

static test_case with_transposed_cache(test_case t)
{
    t.operands[ATTENTION_KEY].transposed = t.operands[ATTENTION_VALUE].transposed = true;
    return t;
}

/* Narrow tiles of each width read it in place, and wide ones a copy. Keys and sizes have tails. */
static void a_cache_may_be_transposed(void **unused)
{
    (void)unused;
    const int64_t lanes = vector_lanes(ULNA_F32), queries[] = {1, 2, 3, 4, 6, 2 * lanes + 1};
    for (size_t i = 0; i < COUNT(queries); i++)
        for (int form = 0; form < 3; form++) {
            const int64_t keys = i < 3 ? 131 + 13 * form : 21 + form;
            attention_case c = {1,
                                1,
                                1,
                                queries[i],
                                keys,
                                lanes + 1 + form,
                                lanes + 3 - form,
                                ULNA_ATTENTION_OPTIONS_INIT};
            c.options.sum_in_f16 = form == 2;
            const test_case t =
                with_transposed_cache(positive_test_case(&c, ULNA_F32, form ? ULNA_F16 : ULNA_F32));
            check_test_case(&t, TRY_PAGE_START);
        }
}

/* One batch and one key head: many panels of queries, and then many splits of keys. Each is just
 * large enough for a pool. */
static void threads_give_equal_bits(void **unused)
{
    (void)unused;
    attention_case cases[] = {{1, 2, 1, 70, 180, 3, 2, ULNA_ATTENTION_OPTIONS_INIT},
                              {1, 3, 1, 1, 6300, 3, 2, ULNA_ATTENTION_OPTIONS_INIT},
                              {1, 9, 1, 1, 3100, 1, 2, ULNA_ATTENTION_OPTIONS_INIT}};
    cases[0].options.causal = 1;
    cases[0].options.query_offset = 110;
    cases[0].options.left_window = 30;
    cases[1].options.sum_in_f16 = 1;
    for (size_t i = 0; i < COUNT(cases); i++) {
        test_case t = positive_test_case(&cases[i], ULNA_F32, i == 1 ? ULNA_F16 : ULNA_F32);
        t.operands[ATTENTION_SINKS] = test_case_input(SHAPE(ULNA_F32, cases[i].heads), 2, 6);
        check_test_case(&t, TRY_THREADS);
        t = with_transposed_cache(t);
        if (i == 1)
            check_test_case(&t, TRY_THREADS);
    }
}

/* Rows of 512 bytes, which a wide panel copies, with a hidden NaN that the copy must clean. */
static double nan_in_first_row(const test_case *t, size_t index, double unit)
{
    return (int64_t)index < t->operands[ATTENTION_VALUE].shape.shape[3] ? NAN : unit;
}

static void crowded_rows_are_copied(void **unused)
{
    (void)unused;
    static const double all_but_first[] = {0, 1, 1, 1, 1};
    for (int32_t half = 0; half <= 1; half++) {
        const int64_t size = half ? 256 : 128;
        attention_case c = {1, 1, 1, 33, 5, size, size, ULNA_ATTENTION_OPTIONS_INIT};
        c.options.sum_in_f16 = half;
        test_case t = positive_test_case(&c, ULNA_F32, half ? ULNA_F16 : ULNA_F32);
        check_test_case(&t, 0);
        t.operands[ATTENTION_MASK] = test_case_listed_input(SHAPE(ULNA_BOOL, 5), all_but_first, 5);
        t.operands[ATTENTION_VALUE].generate = nan_in_first_row;
        check_test_case(&t, 0);
    }
}

static void check_same_bits(const test_case *t, const test_case *other)
{
    test_case_values inputs = test_case_generate(t);
    FOR_EACH_VARIANT (variant) {
        if (variant == ULNA_VARIANT_SCALAR)
            continue;
        test_case_values got = results_of(t, &inputs, variant);
        test_case_values expected = results_of(other, &inputs, variant);
        assert_memory_equal(got.operands[ATTENTION_OUTPUT], expected.operands[ATTENTION_OUTPUT],
                            operand_bytes(&t->operands[ATTENTION_OUTPUT]));
        test_case_values_free(&got);
        test_case_values_free(&expected);
    }
    test_case_values_free(&inputs);
}

/* Rows that share cache sets are packed by block, slice or strip. Some start inside a line. */
static void powers_of_two_between_rows_keep_the_bits(void **unused)
{
    (void)unused;
    const int64_t lanes = vector_lanes(ULNA_F32);
    uint64_t state = (uint64_t)lanes;
    for (int round = 0; round < 36; round++) {
        attention_case c = {1, 1, 1, .options = ULNA_ATTENTION_OPTIONS_INIT};
        c.queries = PICK(&state, 1, 2, 4, 7, lanes + 1, 4 * lanes + 1);
        c.keys = c.queries > 7 ? PICK(&state, 9, 21) : PICK(&state, 21, 45, 133);
        c.head_size = PICK(&state, 8, 13, 72);
        c.value_size = PICK(&state, 5, 32, 44, 56);
        c.options.sum_in_f16 = round % 3 == 2;
        c.options.causal = one_in(&state, 3);
        c.options.query_offset = c.keys - c.queries;
        c.options.left_window = one_in(&state, 3) ? c.keys / 2 : -1;
        test_case dense = positive_test_case(&c, ULNA_F32, round % 3 ? ULNA_F16 : ULNA_F32);
        if (round % 4 == 0)
            dense = with_transposed_cache(dense);
        if (one_in(&state, 3)) {
            dense.operands[ATTENTION_MASK] = test_case_input(SHAPE(ULNA_BOOL, c.keys), 0, 3);
            dense.operands[ATTENTION_VALUE].generate = one_in(&state, 2) ? nan_in_first_row : NULL;
        }
        test_case crowded = dense;
        for (int k = ATTENTION_QUERY; k <= ATTENTION_OUTPUT; k++)
            crowded.operands[k].row_stride = 8192;
        check_same_bits(&crowded, &dense);
    }
    /* Each of several tiles extends the copy of a block. */
    attention_case c = {1, 1, 1, 9 * lanes, 9 * lanes, 4, 4, ULNA_ATTENTION_OPTIONS_INIT};
    c.options.causal = 1;
    const test_case dense = positive_test_case(&c, ULNA_F32, ULNA_F32);
    test_case crowded = dense;
    crowded.operands[ATTENTION_KEY].row_stride = crowded.operands[ATTENTION_VALUE].row_stride = 128;
    check_same_bits(&crowded, &dense);
}

/* A few pages, named many times over, make a cache that is large enough to be prefetched. The
 * window leaves only its last keys, and looking ahead must stop at the table's end. */
static void long_caches_are_scored_in_slices(void **unused)
{
    (void)unused;
    static const int64_t heads[] = {1, 2, 7};
    const int64_t page_size = 45, slots = 2000;
    for (size_t i = 0; i < COUNT(heads); i++) {
        attention_case c = {1, heads[i], 1, 1, page_size, 24, 24, ULNA_ATTENTION_OPTIONS_INIT};
        c.options.query_offset = page_size * slots - 1;
        c.options.left_window = 150;
        c.options.sum_in_f16 = i == 2;
        const ulna_type type = i == 2 ? ULNA_F16 : ULNA_F32;
        test_case t = positive_test_case(&c, ULNA_F32, type);
        t.operands[ATTENTION_KEY].shape = t.operands[ATTENTION_VALUE].shape =
            SHAPE(type, 3, 1, page_size, 24);
        t.operands[ATTENTION_BLOCK_TABLE] = test_case_input(SHAPE(ULNA_I32, 1, slots), 0, 3);
        check_test_case(&t, TRY_PADDED);
    }
}

static void empty_tensors(void **unused)
{
    (void)unused;
    const attention_case cases[] = {{0, 2, 1, 3, 4, 5, 6, ULNA_ATTENTION_OPTIONS_INIT},
                                    {1, 0, 0, 3, 4, 5, 6, ULNA_ATTENTION_OPTIONS_INIT},
                                    {1, 2, 1, 0, 4, 5, 6, ULNA_ATTENTION_OPTIONS_INIT},
                                    {1, 2, 1, 3, 0, 5, 6, ULNA_ATTENTION_OPTIONS_INIT},
                                    {1, 2, 1, 3, 4, 0, 6, ULNA_ATTENTION_OPTIONS_INIT},
                                    {1, 1, 1, 1, 5, 0, 6, ULNA_ATTENTION_OPTIONS_INIT},
                                    {1, 2, 1, 3, 4, 5, 0, ULNA_ATTENTION_OPTIONS_INIT}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const attention_case *c = &cases[i];
        test_case t = positive_test_case(c, ULNA_F32, ULNA_F32);
        t.operands[ATTENTION_SCORES] =
            test_case_output(SHAPE(ULNA_F32, c->batches, c->heads, c->queries, c->keys),
                             reduction_tolerance(ULNA_F32));
        check_test_case(&t, 0);
    }
}

static void workspace_stays_small(void **unused)
{
    (void)unused;
    static const int64_t sizes[] = {1, 64, 128, 256, 512}, queries[] = {1, 16, 64, 32768};
    FOR_EACH_VARIANT (variant) {
        for (size_t i = 0; i < COUNT(sizes) * COUNT(queries) * 2; i++) {
            const int64_t size = sizes[i / 2 % COUNT(sizes)], count = queries[i / 2 / COUNT(sizes)];
            const ulna_tensor query = SHAPE(ULNA_F16, 1, 1, count, size);
            const ulna_tensor cache = SHAPE(ULNA_F16, 1, 1, 32768, size);
            const ulna_tensor mask = SHAPE(ULNA_BOOL, count, 32768);
            ulna_attention_options options = ULNA_ATTENTION_OPTIONS_INIT;
            options.mask = &mask;
            options.sum_in_f16 = (int32_t)(i % 2);
            ulna_plan plan;
            ulna_context context = ULNA_CONTEXT_INIT;
            context.variant = variant;
            context.plan = &plan;
            context.parallel_for = threads_parallel_for;
            for (int32_t threads = 1; threads <= 2; threads++) {
                context.thread_count = threads;
                assert_int_equal(ulna_attention(&context, &query, &cache, &cache, NULL, &options),
                                 ULNA_OK);
                assert_true(plan.workspace_size < (uint64_t)threads << 20);
                assert_int_equal(plan.output.shape[2], count);
            }
        }
    }
}

static void the_workspace_does_not_depend_on_strides(void **unused)
{
    (void)unused;
    FOR_EACH_VARIANT (variant)
        FOR_EACH_FLOAT_TYPE (type)
            for (int64_t queries = 1; queries <= 40; queries++) {
                const ulna_tensor query = SHAPE(type, 1, 2, queries, 64);
                const ulna_tensor caches[] = {SHAPE(type, 1, 2, 1500, 64),
                                              ulna_swap_axes(SHAPE(type, 1, 2, 64, 1500), 2, 3)};
                ulna_plan plans[2];
                for (size_t i = 0; i < 2; i++) {
                    ulna_context context = ULNA_CONTEXT_INIT;
                    context.variant = variant;
                    context.plan = &plans[i];
                    assert_int_equal(
                        ulna_attention(&context, &query, &caches[i], &caches[i], NULL, NULL),
                        ULNA_OK);
                }
                assert_int_equal(plans[0].workspace_size, plans[1].workspace_size);
            }
}

/* An argument is the number of random rounds. */
int main(int argc, char **argv)
{
    if (argc > 1)
        random_rounds = strtoull(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_options_equal_the_oracle),
                                       cmocka_unit_test(every_head_size),
                                       cmocka_unit_test(a_cache_may_be_transposed),
                                       cmocka_unit_test(threads_give_equal_bits),
                                       cmocka_unit_test(crowded_rows_are_copied),
                                       cmocka_unit_test(powers_of_two_between_rows_keep_the_bits),
                                       cmocka_unit_test(long_caches_are_scored_in_slices),
                                       cmocka_unit_test(empty_tensors),
                                       cmocka_unit_test(the_workspace_does_not_depend_on_strides),
                                       cmocka_unit_test(workspace_stays_small)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
