/* Each kernel against the float64 reference. */
#include "tests/kernels/quantized/cases.h"
#include "tests/kernels/quantized/checks.h"

static void check_product(const test_case *t, test_case_setup setup)
{
    test_case_values inputs = test_case_generate(t),
                     expected = reference_product(t, &inputs, rounding_of(t));
    check_kernels(t, &inputs, setup, &expected);
    test_case_values_free(&expected);
    test_case_values_free(&inputs);
}

static void try_ragged_shapes(const char *format, ulna_x_format x_format)
{
    /* Rows, inputs and outputs. With no inputs, only the oracle runs. */
    static const int64_t shapes[][3] = {{1, 1, 9},    {1, 83, 77},   {1, 2300, 7}, {2, 290, 19},
                                        {3, 131, 37}, {4, 64, 32},   {4, 1100, 5}, {5, 161, 21},
                                        {8, 7, 3},    {17, 545, 11}, {33, 20, 1},  {77, 70, 13},
                                        {131, 30, 5}, {2, 0, 5},     {2, 32, 0},   {0, 32, 5}};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        const quantized_settings s =
            usual_quantized_settings(format, x_format, shapes[i][1], shapes[i][2]);
        const test_case t = product_of(&s, shapes[i][0]);
        check_product(&t,
                      (test_case_setup){.layout = i % 4 == 3 ? LAYOUT_PAGE_START : LAYOUT_DENSE});
    }
}
FOR_EACH_LIST_TEST(ragged_shapes_keep_the_bound, "", try_ragged_shapes)

static void try_each_storage(const char *format, ulna_x_format x_format)
{
    static const int64_t rows[] = {1, 3, 18, 2, 5};
    quantized_settings s = usual_quantized_settings(format, x_format, 45, 9);
    for (size_t way = 0; choose_storage(&s, way); way++) {
        end_within_a_block(&s, way);
        s.outputs = s.block_size > 64 ? 5 : 9;
        const test_case t = product_of(&s, rows[way % COUNT(rows)]);
        check_product(&t,
                      (test_case_setup){.layout = way % 3 == 2 ? LAYOUT_SCATTERED : LAYOUT_DENSE});
    }
}
FOR_EACH_LIST_TEST(every_block_size_and_zero_point_keeps_the_bound, "", try_each_storage)

/* Padded layouts also put the blocks at odd addresses. */
static void try_layouts(const char *format, ulna_x_format x_format)
{
    static const struct {
        int64_t batch, rows;
        ulna_type type;
        bool has_bias, has_residual, has_relu;
        test_case_setup setup;
    } cases[] = {
        {3, 1, ULNA_F32, false, false, false, {.layout = LAYOUT_PADDED}},
        {1, 1, ULNA_F32, false, true, false, {.in_place = true}},
        {2, 3, ULNA_F32, true, true, true, {.layout = LAYOUT_PADDED, .in_place = true}},
        {1, 18, ULNA_F32, true, true, false, {.layout = LAYOUT_DENSE}},
        {1, 9, ULNA_F32, false, false, true, {.layout = LAYOUT_PADDED}},
        {2, 2, ULNA_F32, true, true, true, {.layout = LAYOUT_SCATTERED}},
        {1, 1, ULNA_F16, true, false, false, {.layout = LAYOUT_DENSE}},
        {2,
         5,
         ULNA_F16,
         true,
         true,
         true,
         {.layout = LAYOUT_PADDED_CHANNELS_LAST, .in_place = true}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        quantized_settings s = usual_quantized_settings(format, x_format, 50, 19);
        if (cases[i].has_relu)
            s.activation = ulna_relu();
        test_case t = quantized_linear_test_case(
            &s, SHAPE(cases[i].type, cases[i].batch, cases[i].rows, s.inputs));
        if (!cases[i].has_bias)
            t.operands[LINEAR_BIAS].role = OPERAND_ABSENT;
        if (cases[i].has_residual)
            t = with_residual(t);
        check_product(&t, cases[i].setup);
    }
}
FOR_EACH_LIST_TEST(strides_types_and_epilogues_keep_the_bound, "", try_layouts)

/* Exact in bf16, up to the operand's `high`. */
static double scaled_x(const test_case *t, size_t index, double unit)
{
    (void)index;
    return (floor(256 * unit) / 128 - 1) * t->operands[LINEAR_X].high;
}

/* Blocks of very different sizes, one of them all zeros. */
static double uneven_x(const test_case *t, size_t index, double unit)
{
    static const double sizes[] = {1, 0x1p-9, 0, 0, 0, 0x1p7, 0x1p-3};
    return scaled_x(t, index, unit) * sizes[index / 16 % COUNT(sizes)];
}

/* A block's scale is 1, and every other value lies halfway between two codes. */
static double tied_x(const test_case *t, size_t index, double unit)
{
    (void)t;
    return index % 16 == 5 ? -127 : floor(254 * unit) - 126.5;
}

static void try_magnitudes(const char *format, ulna_x_format x_format)
{
    /* Such an x times the codes overflows, unless they are scaled first. */
    const double huge = x_format == ULNA_X_INT8_BLOCKS ? 0x1p119 : 0x1p125;
    const struct {
        double (*generate)(const test_case *, size_t, double);
        double size;
        bool tiny_scales;
    } cases[] = {{scaled_x, huge, true},
                 {scaled_x, 0x1p-80, false},
                 {scaled_x, 1, true},
                 {uneven_x, 1, false},
                 {tied_x, 1, false}};
    static const int64_t rows[] = {1, 3, 17};
    for (size_t i = 0; i < COUNT(cases); i++)
        for (size_t j = 0; j < COUNT(rows); j++) {
            quantized_settings s = usual_quantized_settings(format, x_format, 160, 5);
            s.tiny_scales = cases[i].tiny_scales;
            test_case t = product_of(&s, rows[j]);
            t.operands[LINEAR_BIAS].role = OPERAND_ABSENT;
            t.operands[LINEAR_X].generate = cases[i].generate;
            t.operands[LINEAR_X].high = cases[i].size;
            check_product(&t, (test_case_setup){0});
        }
}

/* Any x, which a kernel may round to bf16 or keep. */
static void try_rounding_to_bf16(const char *format, ulna_x_format x_format)
{
    for (int64_t rows = 1; x_format == ULNA_X_BF16 && rows < 30; rows *= 3) {
        const quantized_settings s = usual_quantized_settings(format, x_format, 75, 21);
        test_case t = product_of(&s, rows);
        t.operands[LINEAR_X].generate = NULL;
        const size_t count = (size_t)(rows * s.outputs);
        test_case_values inputs = test_case_generate(&t),
                         kept = reference_product(&t, &inputs, X_AS_GIVEN),
                         rounded = reference_product(&t, &inputs, X_AS_BF16);
        FOR_EACH_KERNEL (kernel, &t) {
            test_case_values got =
                checked_results(&t, &inputs, (test_case_setup){.kernel = kernel}, NULL);
            if (first_mismatch(t.operands[LINEAR_Y].bound, ULNA_F32, got.operands[LINEAR_Y],
                               kept.operands[LINEAR_Y], count) < count &&
                !test_case_agrees(&t, &got, &rounded))
                fail_msg("%s neither keeps %d rows of x nor rounds them to nearest", kernel,
                         (int)rows);
            test_case_values_free(&got);
        }
        test_case_values_free(&rounded);
        test_case_values_free(&kept);
        test_case_values_free(&inputs);
    }
}

void huge_tiny_and_uneven_x_keep_the_bound(void **state)
{
    (void)state;
    for_each_list("", try_magnitudes);
    for_each_list("bf16", try_rounding_to_bf16);
}

/* Most are small, as activations are. */
static double heavy_tailed_x(const test_case *t, size_t index, double unit)
{
    (void)t, (void)index;
    return unit < 0.5 ? log(2 * unit + 1e-9) : -log(2 - 2 * unit);
}

static double squared_distance(const test_case *t, const test_case_values *a,
                               const test_case_values *b)
{
    double sum = 0;
    for (int64_t i = 0; i < ulna_element_count(&t->operands[LINEAR_Y].shape); i++) {
        const double difference = (double)((const float *)a->operands[LINEAR_Y])[i] -
                                  ((const float *)b->operands[LINEAR_Y])[i];
        sum += difference * difference;
    }
    return sum;
}

static void compare_with_ggml(const char *format, ulna_x_format x_format)
{
    if (x_format != ULNA_X_INT8_BLOCKS)
        return;
    const quantized_settings s = usual_quantized_settings(format, x_format, 256, 24);
    test_case t = product_of(&s, 16);
    t.operands[LINEAR_X].generate = heavy_tailed_x;
    test_case_values inputs = test_case_generate(&t),
                     truth = reference_product(&t, &inputs, X_AS_GIVEN),
                     ggml = reference_product(&t, &inputs, X_AS_GGML_INT8);
    FOR_EACH_KERNEL (kernel, &t) {
        test_case_values got =
            checked_results(&t, &inputs, (test_case_setup){.kernel = kernel}, NULL);
        /* The two have almost the same codes, so either may be a little ahead in a sample. */
        const double ratio =
            sqrt(squared_distance(&t, &got, &truth) / squared_distance(&t, &ggml, &truth));
        if (!(ratio <= 1.005))
            fail_msg("%s errs %.4f times as much as ggml's rule: %s", kernel, ratio, t.name);
        test_case_values_free(&got);
    }
    test_case_values_free(&ggml);
    test_case_values_free(&truth);
    test_case_values_free(&inputs);
}
FOR_EACH_LIST_TEST(int8_x_errs_no_more_than_in_ggml, "", compare_with_ggml)

static void try_random_shapes(const char *format, ulna_x_format x_format)
{
    static uint64_t state = 1;
    for (int round = 0; round < 24; round++) {
        const int64_t rows = random_between(&state, 1, round % 2 ? 9 : 70);
        const int64_t inputs = random_between(&state, 1, 700),
                      outputs = random_between(&state, 8, rows < 10 ? 140 : 24);
        quantized_settings s = usual_quantized_settings(format, x_format, inputs, outputs);
        (void)choose_storage(&s, (size_t)random_between(&state, 0, 47));
        const test_case t = with_residual(product_of(&s, rows));
        check_product(&t, (test_case_setup){.layout = (layout)(round % LAYOUT_COUNT),
                                            .in_place = round % 5 == 0});
    }

    /* More rows than a block holds, for their number and then for their bytes. */
    static const int64_t shapes[][3] = {{150, 64, 70}, {67, 4352, 6}};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        const quantized_settings s =
            usual_quantized_settings(format, x_format, shapes[i][1], shapes[i][2]);
        const test_case t = product_of(&s, shapes[i][0]);
        check_shared_work(&t, LAYOUT_DENSE, i == 0 ? 8 : 1, i == 0 ? 1 : 3);
    }
}
FOR_EACH_LIST_TEST(random_shapes_keep_the_bound, "", try_random_shapes)
