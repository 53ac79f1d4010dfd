/* Every kernel of the format i8 with integer activations, bit for bit against the definition. */
#include <float.h>

#include "kernels/api/quantized.h"
#include "tests/kernels/integer/reference.h"
#include "tests/kit/harness.h"

#define FOR_EACH_KERNEL(kernel)                                                     \
    for (const ulna_kernel *kernel = ulna_i8_int8_list; (kernel)->name; (kernel)++) \
        if (!((kernel)->needs & ~ulna_cpu_features()))

#define FOR_EACH_CODE_TYPE(type) for (ulna_type type = ULNA_I8; (type) <= ULNA_U8; (type)++)

#define LISTED(shape, ...)                                       \
    test_case_listed_input(shape, (const double[]){__VA_ARGS__}, \
                           sizeof((const double[]){__VA_ARGS__}) / sizeof(double))

static const ulna_x_format x_formats[] = {ULNA_X_INT8_ROWS, ULNA_X_UINT8_TENSOR};

static void run_each_kernel(const test_case *t, const test_case_values *inputs,
                            test_case_setup setup, const test_case_values *expected)
{
    FOR_EACH_KERNEL (kernel) {
        /* With no inputs, every CPU runs the oracle. */
        setup.kernel = t->operands[INTEGER_CODES].shape.shape[1] ? kernel->name : NULL;
        test_case_values got = checked_results(t, inputs, setup, expected);
        test_case_values_free(&got);
    }
}

static void check_in(const test_case *t, const test_case_setup *setups, size_t count)
{
    test_case_values inputs = test_case_generate(t), expected = reference_result(t, &inputs);
    for (size_t i = 0; i < count; i++)
        run_each_kernel(t, &inputs, setups[i], &expected);
    test_case_values_free(&expected);
    test_case_values_free(&inputs);
}

static void check(const test_case *t) { check_in(t, &(test_case_setup){0}, 1); }

static void check_layouts(const test_case *t)
{
    const test_case_setup setups[] = {{.layout = LAYOUT_PAGE_START},
                                      {.layout = LAYOUT_PADDED},
                                      {.layout = LAYOUT_CHANNELS_LAST},
                                      {.layout = LAYOUT_SCATTERED}};
    check_in(t, setups, COUNT(setups));
}

static void check_gives(const test_case *t, operand answers)
{
    const test_case holder = {.operands = {[INTEGER_Y] = answers}};
    test_case_values inputs = test_case_generate(t), expected = test_case_generate(&holder);
    run_each_kernel(t, &inputs, (test_case_setup){0}, &expected);
    test_case_values_free(&expected);
    test_case_values_free(&inputs);
}

#define CHECK_GIVES(t, ...) check_gives(t, LISTED((t)->operands[INTEGER_Y].shape, __VA_ARGS__))

/* With no bias, scales of 1 and zero points of 0. */
static test_case bare(operand x, operand codes, const integer_case *settings)
{
    test_case t = integer_linear_test_case(x.shape, codes.shape.shape[0], settings);
    x.shape = ulna_quantized(x.shape, 1, 0);
    codes.shape = ulna_quantized(codes.shape, 1, 0);
    t.operands[INTEGER_X] = x;
    t.operands[INTEGER_CODES] = codes;
    t.operands[INTEGER_Y].shape = ulna_quantized(t.operands[INTEGER_Y].shape, 1, 0);
    t.operands[INTEGER_BIAS].role = t.operands[INTEGER_SCALES].role = OPERAND_ABSENT;
    t.operands[INTEGER_ZERO_POINTS].role = OPERAND_ABSENT;
    return t;
}

static void products_do_not_saturate(void **state)
{
    (void)state;
    const integer_case sums = {ULNA_X_UINT8_TENSOR, ULNA_I8, ULNA_I32, NULL};
    for (int64_t rows = 1; rows <= 7; rows++) {
        const test_case t = bare(LISTED(SHAPE(ULNA_I8, rows, 48), -128),
                                 LISTED(SHAPE(ULNA_I8, 17, 48), -128), &sums);
        CHECK_GIVES(&t, 786432);
    }
    test_case t = bare(LISTED(SHAPE(ULNA_U8, 1, 4), 255), LISTED(SHAPE(ULNA_I8, 1, 4), 127), &sums);
    t.operands[INTEGER_X].shape.zero_point = 5;
    t.operands[INTEGER_CODES].shape.zero_point = -100;
    CHECK_GIVES(&t, 227000);

    t = bare(LISTED(SHAPE(ULNA_U8, 2, 2), 7, 9, 200, 190),
             LISTED(SHAPE(ULNA_I8, 2, 2), 1, 3, -2, 5), &sums);
    t.operands[INTEGER_X_ZERO_POINTS] = LISTED(SHAPE(ULNA_U8, 2, 1), 6, 195);
    CHECK_GIVES(&t, 10, 13, -10, -35);
}

static void known_floats_and_codes(void **state)
{
    (void)state;
    const integer_case dynamic = {ULNA_X_UINT8_TENSOR, ULNA_I8, ULNA_F32, NULL};
    const operand x = LISTED(SHAPE(ULNA_F32, 1, 2), 255, 51);
    test_case t =
        bare(LISTED(SHAPE(ULNA_F32, 3, 5), 0), LISTED(SHAPE(ULNA_I8, 2, 5), 3, -7), &dynamic);
    t.operands[INTEGER_BIAS] = LISTED(SHAPE(ULNA_F32, 2), 0.5, -2);
    CHECK_GIVES(&t, 0.5, -2);

    t = bare(x, LISTED(SHAPE(ULNA_I8, 3, 2), 2, -5), &dynamic);
    t.operands[INTEGER_SCALES] = LISTED(SHAPE(ULNA_F32, 3), 0.5, 0, -0.25);
    CHECK_GIVES(&t, 127.5, 0, -63.75);

    t = bare(x, LISTED(SHAPE(ULNA_I8, 1, 2), 2, -5), &dynamic);
    t.operands[INTEGER_CODES].shape = ulna_quantized(t.operands[INTEGER_CODES].shape, 0.5f, 7);
    t.operands[INTEGER_WEIGHT_ZERO_POINTS] = LISTED(SHAPE(ULNA_I8, 1), 3);
    CHECK_GIVES(&t, -331.5);
    t.operands[INTEGER_WEIGHT_ZERO_POINTS] = LISTED(SHAPE(ULNA_I8, 1), 0);
    CHECK_GIVES(&t, 127.5);

    const integer_case codes = {ULNA_X_INT8_ROWS, ULNA_U8, ULNA_U8, NULL};
    t = bare(LISTED(SHAPE(ULNA_U8, 1, 1), 90), LISTED(SHAPE(ULNA_U8, 2, 1), 2, 4), &codes);
    CHECK_GIVES(&t, 180, 255);

    /* Ties go to even before an odd zero point is added. */
    t = bare(LISTED(SHAPE(ULNA_U8, 1, 1), 1), LISTED(SHAPE(ULNA_U8, 4, 1), 1, 3, 5, 7), &codes);
    t.operands[INTEGER_Y].shape = ulna_quantized(t.operands[INTEGER_Y].shape, 2, 1);
    CHECK_GIVES(&t, 1, 3, 3, 5);
}

static void ragged_shapes_of_each_sign(void **state)
{
    (void)state;
    static const int64_t inputs[] = {1, 7, 15, 16, 17, 33, 48, 70};
    static const int64_t outputs[] = {1, 3, 8, 13, 16, 17, 38};
    size_t turn = 0;
    for (int64_t rows = 1; rows <= 33; rows += rows < 13 ? 1 : 4)
        FOR_EACH_CODE_TYPE (x)
            FOR_EACH_CODE_TYPE (w) {
                const integer_case c = {x_formats[rows % 2], w, turn % 3 ? ULNA_I32 : ULNA_F32,
                                        NULL};
                const int64_t k = inputs[(turn + (size_t)rows) % COUNT(inputs)];
                test_case t =
                    integer_linear_test_case(SHAPE(x, rows, k), outputs[turn % COUNT(outputs)], &c);
                if (turn % 5 < 2)
                    t.operands[INTEGER_X_ZERO_POINTS] = test_case_any_input(SHAPE(x, rows, 1));
                t.seed = turn++;
                check(&t);
            }
}

static void every_pair_of_types_in_any_layout(void **state)
{
    (void)state;
    static const ulna_type types[] = {ULNA_F32, ULNA_F16, ULNA_I8, ULNA_U8, ULNA_I32};
    const ulna_activation relu = ulna_relu();
    size_t turn = 0;
    for (size_t x = 0; x < 4; x++)
        for (size_t y = 0; y < (x < 2 ? 4u : 5u); y++, turn++) {
            const bool has_more = types[y] != ULNA_I32 && turn % 3 != 2;
            const integer_case c = {x_formats[(x + y) % 2], ULNA_I8, types[y],
                                    has_more && turn % 2 ? &relu : NULL};
            test_case t = integer_linear_test_case(SHAPE(types[x], 2, 3, 37), 35, &c);
            if (has_more)
                t.operands[INTEGER_RESIDUAL] =
                    test_case_input(SHAPE(types[y % 2], 2, 3, turn % 4 == 3 ? 1 : 35), -9, 9);
            if (turn % 4 < 2)
                t.operands[INTEGER_ZERO_POINTS].role = OPERAND_ABSENT;
            check_layouts(&t);
        }
}

/* One row takes its own path through whole pairs of panels. */
static void one_row_by_many_panels(void **state)
{
    (void)state;
    for (int turn = 0; turn < 4; turn++) {
        const int64_t outputs = turn % 2 ? 64 + 32 : 128 + 17;
        const integer_case c = {x_formats[turn / 2], ULNA_I8, ULNA_F32, NULL};
        test_case t = integer_linear_test_case(SHAPE(ULNA_F32, 1, 43), outputs, &c);
        t.operands[turn % 2 ? INTEGER_ZERO_POINTS : INTEGER_BIAS].role = OPERAND_ABSENT;
        t.operands[turn < 2 ? INTEGER_RESIDUAL : INTEGER_WEIGHT_SCALES] =
            test_case_input(SHAPE(ULNA_F32, outputs), -1, 1);
        check(&t);
    }
}

static void y_may_be_the_residual(void **state)
{
    (void)state;
    FOR_EACH_FLOAT_TYPE (type) {
        const integer_case c = {ULNA_X_INT8_ROWS, ULNA_I8, type, NULL};
        test_case t = integer_linear_test_case(SHAPE(type, 27, 20), 21, &c);
        t.operands[INTEGER_RESIDUAL] = test_case_input(SHAPE(type, 27, 21), -9, 9);
        t.in_place_input = INTEGER_RESIDUAL;
        t.in_place_output = INTEGER_Y;
        check_in(&t, &(test_case_setup){.in_place = true}, 1);
    }
}

static void options_replace_scales_and_zero_points(void **state)
{
    (void)state;
    const int64_t outputs = 256 + 32 + 5;
    for (int turn = 0; turn < 4; turn++) {
        const ulna_type type = turn % 2 ? ULNA_U8 : ULNA_I8, real = turn < 2 ? ULNA_F32 : ULNA_F16;
        const integer_case c = {ULNA_X_UINT8_TENSOR, type, ULNA_F32, NULL};
        test_case t = integer_linear_test_case(SHAPE(type, 2, 2, 5), outputs, &c);
        t.operands[INTEGER_X].shape = ulna_quantized(t.operands[INTEGER_X].shape, 0, 999);
        t.operands[INTEGER_X_SCALES] = test_case_input(SHAPE(real, 2, 1 + turn % 2, 1), -1, 1);
        t.operands[INTEGER_X_ZERO_POINTS] = test_case_any_input(
            turn == 0 ? ulna_dense(type, NULL, 0, NULL) : SHAPE(type, 2, 1 + turn / 2, 1));
        t.operands[INTEGER_WEIGHT_SCALES] =
            test_case_input(SHAPE(real, turn % 2 ? 1 : outputs), -1, 1);
        t.operands[INTEGER_WEIGHT_ZERO_POINTS] = test_case_any_input(
            turn == 0 ? ulna_dense(type, NULL, 0, NULL) : SHAPE(type, turn == 3 ? 1 : outputs));
        const test_case_setup setups[] = {{.threads = 3, .as_parts = true},
                                          {.layout = LAYOUT_SCATTERED}};
        check_in(&t, setups, COUNT(setups));
    }
}

/* Sums pass 2^24, where floats would round, and then 2^31, where they wrap. */
static void long_sums_are_exact(void **state)
{
    (void)state;
    const integer_case c = {ULNA_X_INT8_ROWS, ULNA_U8, ULNA_I32, NULL};
    test_case t = integer_linear_test_case(SHAPE(ULNA_U8, 7, 2100), 3, &c);
    check(&t);
    t = bare(LISTED(SHAPE(ULNA_U8, 1, 33025), 255), LISTED(SHAPE(ULNA_U8, 1, 33025), 255), &c);
    CHECK_GIVES(&t, 2147450625);
    t = bare(LISTED(SHAPE(ULNA_U8, 7, 33027), 255), LISTED(SHAPE(ULNA_U8, 1, 33027), 255), &c);
    CHECK_GIVES(&t, 2147580675 - 0x1p32);
}

static void empty_axes(void **state)
{
    (void)state;
    static const ulna_type types[] = {ULNA_F32, ULNA_U8, ULNA_I32};
    for (size_t i = 0; i < COUNT(types); i++)
        for (int empty = 0; empty < 3; empty++) {
            const integer_case c = {ULNA_X_UINT8_TENSOR, ULNA_I8, types[i], NULL};
            const ulna_tensor x =
                SHAPE(i ? ULNA_U8 : ULNA_F32, empty == 0 ? 0 : 3, empty == 1 ? 0 : 5);
            const test_case t = integer_linear_test_case(x, empty == 2 ? 0 : 19, &c);
            check(&t);
        }
}

static double symmetric_code(const test_case *t, size_t index, double unit)
{
    (void)t;
    return index % 7 ? floor(unit * 255) - 127 : -127;
}

/* Without -128 in the weights, plain NEON adds products in pairs. */
static void symmetric_weights_meet_the_lowest_code(void **state)
{
    (void)state;
    const integer_case c = {ULNA_X_UINT8_TENSOR, ULNA_I8, ULNA_F32, NULL};
    test_case t = integer_linear_test_case(SHAPE(ULNA_I8, 3, 64), 16, &c);
    t.operands[INTEGER_X].high = -126;
    t.operands[INTEGER_CODES].generate = symmetric_code;
    t.operands[INTEGER_ZERO_POINTS].role = OPERAND_ABSENT;
    check(&t);
}

/* At and beside the ties between codes, for the range that the operand has. */
static double near_a_tie(const test_case *t, size_t index, double unit)
{
    const float low = (float)t->operands[INTEGER_X].low, high = (float)t->operands[INTEGER_X].high;
    const float scale = (high - low) / 255;
    const float tie = (floorf(low / scale + (float)unit * 255) + 0.5f) * scale;
    const float value = index % 3 == 0 ? tie : nextafterf(tie, index % 3 == 1 ? FLT_MAX : -FLT_MAX);
    return index == 0 ? low : index == 1 ? high : fminf(fmaxf(value, low), high);
}

static void dynamic_codes_are_those_of_a_division(void **state)
{
    (void)state;
    static const double ranges[][2] = {{-1.3, 7.7},     {0, 0.011},      {-977, 0},
                                       {-127.5, 127.5}, {-3e-19, 3e-17}, {-4e20, 1e21},
                                       {-1e-33, 3e-34}, {-1e38, 1e38},   {-2e-41, 1e-42}};
    const integer_case c = {ULNA_X_UINT8_TENSOR, ULNA_I8, ULNA_F32, NULL};
    for (size_t i = 0; i < COUNT(ranges); i++) {
        operand x = test_case_input(SHAPE(ULNA_F32, 9, 45), ranges[i][0], ranges[i][1]);
        x.generate = near_a_tie;
        const test_case t = bare(x, LISTED(SHAPE(ULNA_I8, 1, 45), 1, -2, 3, -1), &c);
        check(&t);
    }
}

static void extreme_values_and_scales(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(x_formats); i++) {
        integer_case c = {x_formats[i], ULNA_I8, ULNA_F32, NULL};
        test_case t = integer_linear_test_case(SHAPE(ULNA_F32, 4, 2), 17, &c);
        t.operands[INTEGER_X] =
            LISTED(SHAPE(ULNA_F32, 4, 2), FLT_MAX, -3e38, 0, 0, 1e-37, -1e-40, 1, 2);
        t.operands[INTEGER_SCALES] = test_case_input(SHAPE(ULNA_F32, 17), 1e-6, 2e-6);
        check(&t);

        static const float scales[] = {FLT_MIN, 0x1p-64f, 1e-3f, 0x1p64f, 1e37f};
        c.y = ULNA_I8;
        for (size_t s = 0; s < COUNT(scales); s++) {
            t = integer_linear_test_case(SHAPE(ULNA_F32, 2, 3), 35, &c);
            t.operands[INTEGER_Y].shape.scale = scales[s];
            t.operands[INTEGER_SCALES] = test_case_input(SHAPE(ULNA_F32, 35), 0, scales[s] / 4.0);
            t.operands[INTEGER_BIAS] =
                LISTED(SHAPE(ULNA_F32, 35), 0, 0, INFINITY, 0, -FLT_MAX, NAN);
            check(&t);
        }
    }
}

#define SPOILED_INPUTS 37

/* Rows 1, 4, 7 and so on hold one value that is not finite. */
static double with_spoiled_rows(const test_case *t, size_t index, double unit)
{
    (void)t;
    static const double values[] = {NAN, INFINITY, -INFINITY};
    const size_t row = index / SPOILED_INPUTS;
    const bool spoils = row % 3 == 1 && index % SPOILED_INPUTS == row * 9 % SPOILED_INPUTS;
    return spoils ? values[row / 3 % 3] : unit * (double)(row + 1) - 0.5;
}

static void nan_and_infinity_stay_in_their_row(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(x_formats); i++)
        FOR_EACH_FLOAT_TYPE (type) {
            const integer_case c = {x_formats[i], ULNA_I8, type == ULNA_F32 ? type : ULNA_U8, NULL};
            test_case t = integer_linear_test_case(SHAPE(type, 20, SPOILED_INPUTS), 17, &c);
            t.operands[INTEGER_X].generate = with_spoiled_rows;
            check(&t);
        }
}

static void threads_and_parts_give_the_same_bits(void **state)
{
    (void)state;
    const test_case_setup setups[] = {{.threads = 2}, {.threads = 3, .as_parts = true}};
    const integer_case dynamic = {ULNA_X_UINT8_TENSOR, ULNA_I8, ULNA_U8, NULL};
    const integer_case by_rows = {ULNA_X_INT8_ROWS, ULNA_I8, ULNA_F32, NULL};

    /* Threads share packed blocks; then there are enough for each, and they share out the range. */
    test_case t = integer_linear_test_case(SHAPE(ULNA_F32, 131, 130), 33, &by_rows);
    check_in(&t, setups, COUNT(setups));
    t = integer_linear_test_case(SHAPE(ULNA_F32, 1030, 128), 4, &dynamic);
    check_in(&t, setups, COUNT(setups));
}

static void packed_weights_decode(void **state)
{
    (void)state;
    FOR_EACH_CODE_TYPE (type) {
        const integer_case c = {ULNA_X_INT8_ROWS, type, ULNA_F32, NULL};
        const test_case t = integer_linear_test_case(SHAPE(ULNA_F32, 1, 21), 19, &c);
        test_case_values inputs = test_case_generate(&t);
        const float *scales = inputs.operands[INTEGER_SCALES];
        const int32_t picked[] = {18, 0, 7};
        FOR_EACH_KERNEL (kernel) {
            test_case_run run;
            ulna_packed_weights packed;
            float got[3][21];
            const test_case_setup setup = {.kernel = kernel->name};
            assert_int_equal(test_case_open(&run, &t, &inputs, setup), ULNA_OK);
            assert_int_equal(integer_packed_weights(&run.context, &run, &packed), ULNA_OK);
            const ulna_tensor indices = ulna_dense_1d(ULNA_I32, picked, 3);
            const ulna_tensor y = ulna_dense_2d(ULNA_F32, got, 3, 21);
            assert_int_equal(ulna_decode_weights(&run.context, &packed, &indices, &y), ULNA_OK);
            for (size_t i = 0; i < sizeof got / sizeof **got; i++) {
                const size_t n = (size_t)picked[i / 21], k = i % 21;
                const double steps = element_get(type, inputs.operands[INTEGER_CODES], n * 21 + k) -
                                     element_get(type, inputs.operands[INTEGER_ZERO_POINTS], n);
                assert_true(got[i / 21][k] == (float)(steps * scales[n]));
            }
            test_case_close(&run);
        }
        test_case_values_free(&inputs);
    }
}

static void refuses_with(test_case t, int which, ulna_tensor shape, ulna_status status,
                         const char *text)
{
    t.operands[which] = which == INTEGER_Y ? test_case_output(shape, TOLERANCE_EXACT)
                                           : test_case_input(shape, 0, 1);
    check_refused(&t, status, text);
}

static void bad_arguments_are_refused(void **state)
{
    (void)state;
    const ulna_status invalid = ULNA_INVALID_ARGUMENT, unsupported = ULNA_UNSUPPORTED;
    const ulna_activation relu = ulna_relu();
    integer_case c = {ULNA_X_INT8_ROWS, ULNA_I8, ULNA_F32, NULL};
    const ulna_tensor x = SHAPE(ULNA_U8, 3, 5), y = SHAPE(ULNA_I8, 3, 4);
    test_case t = integer_linear_test_case(x, 4, &c);
    refuses_with(t, INTEGER_X, SHAPE(ULNA_I16, 3, 5), unsupported, "x: ");
    refuses_with(t, INTEGER_X, ulna_quantized(SHAPE(ULNA_U8, 3, 6), 1, 0), invalid, "last extent");
    refuses_with(t, INTEGER_X, ulna_quantized(x, 0, 0), invalid, "x: scale");
    refuses_with(t, INTEGER_X, ulna_quantized(x, 1, -1), invalid, "x: zero_point");
    refuses_with(t, INTEGER_Y, SHAPE(ULNA_BF16, 3, 4), unsupported, "y: ");
    refuses_with(t, INTEGER_Y, SHAPE(ULNA_F32, 3, 5), invalid, "y: ");
    refuses_with(t, INTEGER_Y, ulna_quantized(y, -1, 0), invalid, "y: scale");
    refuses_with(t, INTEGER_Y, ulna_quantized(y, 1, 128), invalid, "y: zero_point");
    refuses_with(t, INTEGER_Y, SHAPE(ULNA_I32, 3, 4), unsupported, "bias: ");
    refuses_with(t, INTEGER_BIAS, SHAPE(ULNA_I32, 4), unsupported, "bias: ");
    refuses_with(t, INTEGER_BIAS, SHAPE(ULNA_F32, 5), invalid, "bias: ");
    refuses_with(t, INTEGER_RESIDUAL, SHAPE(ULNA_F32, 2, 4), invalid, "residual: ");
    refuses_with(t, INTEGER_X_SCALES, SHAPE(ULNA_F32, 3, 5), invalid, "x_scales: ");
    refuses_with(t, INTEGER_X_SCALES, SHAPE(ULNA_F32, 3), invalid, "x_scales: ");
    refuses_with(t, INTEGER_X_ZERO_POINTS, SHAPE(ULNA_I8, 3, 1), unsupported, "x_zero_points: ");
    refuses_with(t, INTEGER_WEIGHT_SCALES, SHAPE(ULNA_F32, 3), invalid, "weight_scales: ");
    refuses_with(t, INTEGER_WEIGHT_ZERO_POINTS, SHAPE(ULNA_U8, 4), unsupported,
                 "weight_zero_points: ");

    c.y = ULNA_I32;
    t = integer_linear_test_case(x, 4, &c);
    refuses_with(t, INTEGER_X, SHAPE(ULNA_F32, 3, 5), unsupported, "i32 only if");
    refuses_with(t, INTEGER_X_SCALES, SHAPE(ULNA_F32, 1), invalid, "an i32 y");
    refuses_with(t, INTEGER_RESIDUAL, SHAPE(ULNA_I32, 3, 4), invalid, "an i32 y");
    c.activation = &relu;
    check_refused(&t, invalid, "an i32 y");

    c.y = ULNA_F32;
    t = integer_linear_test_case(SHAPE(ULNA_F32, 3, 5), 4, &c);
    refuses_with(t, INTEGER_X_SCALES, SHAPE(ULNA_F32, 1), invalid, "need an x of i8 or u8");
    c.x_format = ULNA_X_FLOAT;
    refuses_with(t, INTEGER_X, ulna_quantized(x, 1, 0), unsupported, "x: ");
    refuses_with(t, INTEGER_WEIGHT_SCALES, SHAPE(ULNA_F32, 4), invalid, "need weights that");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_do_not_saturate),
        cmocka_unit_test(known_floats_and_codes),
        cmocka_unit_test(ragged_shapes_of_each_sign),
        cmocka_unit_test(every_pair_of_types_in_any_layout),
        cmocka_unit_test(one_row_by_many_panels),
        cmocka_unit_test(y_may_be_the_residual),
        cmocka_unit_test(options_replace_scales_and_zero_points),
        cmocka_unit_test(long_sums_are_exact),
        cmocka_unit_test(empty_axes),
        cmocka_unit_test(symmetric_weights_meet_the_lowest_code),
        cmocka_unit_test(dynamic_codes_are_those_of_a_division),
        cmocka_unit_test(extreme_values_and_scales),
        cmocka_unit_test(nan_and_infinity_stay_in_their_row),
        cmocka_unit_test(threads_and_parts_give_the_same_bits),
        cmocka_unit_test(packed_weights_decode),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
