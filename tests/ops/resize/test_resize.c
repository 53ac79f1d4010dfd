#include "tests/kit/cases/resize.h"
#include "tests/kit/harness.h"

#define LAYOUTS (TRY_PAGE_START | TRY_CHANNELS_LAST | TRY_SCATTERED)

static ulna_resize_options mode(ulna_interpolation interpolation, ulna_coordinates coordinates,
                                float scale)
{
    return (ulna_resize_options){
        sizeof(ulna_resize_options), interpolation, coordinates, {scale, scale, 0}};
}

static void check_row(ulna_resize_options options, const double *x, size_t inputs, const double *y,
                      size_t outputs)
{
    FOR_EACH_FLOAT_TYPE (type) {
        const ulna_tensor shape = SHAPE(type, 1, 1, (int64_t)inputs);
        test_case t = resize_test_case(&options, shape, SHAPE(type, 1, 1, (int64_t)outputs));
        t.operands[0] = test_case_listed_input(shape, x, inputs);
        check_known_values(&t, 1, y, outputs);
    }
}

#define ROW(...) (const double[]){__VA_ARGS__}, COUNT(((const double[]){__VA_ARGS__}))

/* The first two arguments are without their prefixes. */
#define MODE(interpolation, coordinates, scale) \
    mode(ULNA_INTERPOLATION_##interpolation, ULNA_COORDINATES_##coordinates, scale)

static void each_mode_gives_its_known_values(void **state)
{
    (void)state;
#define X ROW(1, 2, 3, 4)
    check_row(MODE(NEAREST_FLOOR, ASYMMETRIC, 2), X, ROW(1, 1, 2, 2, 3, 3, 4, 4));
    check_row(MODE(NEAREST_CEIL, ASYMMETRIC, 2), X, ROW(1, 2, 2, 3, 3, 4, 4, 4));
    check_row(MODE(NEAREST_PREFER_FLOOR, HALF_PIXEL, 0), X, ROW(1, 3));
    check_row(MODE(NEAREST_PREFER_CEIL, HALF_PIXEL, 0), X, ROW(2, 4));
    check_row(MODE(LINEAR, HALF_PIXEL, 0), ROW(1, 2), ROW(1, 1.25, 1.75, 2));
    check_row(MODE(LINEAR, HALF_PIXEL, 0.6f), X, ROW(4.0 / 3, 3));
    check_row(MODE(LINEAR, HALF_PIXEL_SYMMETRIC, 0.6f), X, ROW(5.0 / 3, 10.0 / 3));
    check_row(MODE(LINEAR, HALF_PIXEL, 0), X, ROW(2.5));
    check_row(MODE(LINEAR, PYTORCH_HALF_PIXEL, 0), X, ROW(1));
    check_row(MODE(LINEAR, ALIGN_CORNERS, 0), X, ROW(1));
    check_row(MODE(LINEAR, ALIGN_CORNERS, 0), X, ROW(1, 2.5, 4));
    check_row(MODE(LINEAR, ALIGN_CORNERS, 0.6f), X, ROW(1, 22.0 / 7));
#undef X
}

static void a_weight_of_zero_hides_its_pixel(void **state)
{
    (void)state;
    check_row(MODE(LINEAR, ASYMMETRIC, 2), ROW(1, NAN, 3, INFINITY),
              ROW(1, NAN, NAN, NAN, 3, INFINITY, INFINITY, INFINITY));
}

/* The weight of an input in an output, at half-pixel coordinates. */
static double weight_of(bool linear, int64_t input, int64_t inputs, int64_t output, int64_t outputs)
{
    const double position = ((double)output + 0.5) * (double)inputs / (double)outputs - 0.5;
    const double distance = fmin(fmax(position, 0), (double)inputs - 1) - (double)input;
    return linear ? fmax(1 - fabs(distance), 0) : distance > -0.5 && distance <= 0.5;
}

/* The oracle shares its strips and positions with the variants, so this follows the definition. */
static void check_resize(ulna_interpolation interpolation, ulna_tensor x, int64_t height,
                         int64_t width, unsigned tries)
{
    const ulna_resize_options options = mode(interpolation, ULNA_COORDINATES_HALF_PIXEL, 0);
    test_case t =
        resize_test_case(&options, x, SHAPE(x.type, x.shape[0], x.shape[1], height, width));
    check_test_case(&t, tries);
    const bool linear = interpolation == ULNA_INTERPOLATION_LINEAR;
    const int64_t count = ulna_element_count(&t.operands[1].shape);
    double *expected = test_calloc((size_t)count, sizeof *expected);
    test_case_values inputs = test_case_generate(&t);
    for (int64_t i = 0; i < count; i++)
        for (int64_t row = 0; row < x.shape[2]; row++) {
            const double down = weight_of(linear, row, x.shape[2], i / width % height, height);
            const int64_t start = i / width / height * x.strides[1] + row * x.shape[3];
            for (int64_t column = 0; down > 0 && column < x.shape[3]; column++)
                expected[i] += down * weight_of(linear, column, x.shape[3], i % width, width) *
                               element_get(x.type, inputs.operands[0], (size_t)(start + column));
        }
    t.operands[1].bound.absolute *= 10; /* positions are in fp32 */
    check_known_values(&t, 1, expected, (size_t)count);
    test_case_values_free(&inputs);
    test_free(expected);
}

static void images_follow_the_definition_in_every_layout(void **state)
{
    (void)state;
    static const ulna_interpolation interpolations[] = {ULNA_INTERPOLATION_NEAREST_PREFER_FLOOR,
                                                        ULNA_INTERPOLATION_LINEAR};
    FOR_EACH_FLOAT_TYPE (type)
        for (size_t i = 0; i < COUNT(interpolations); i++) {
            check_resize(interpolations[i], SHAPE(type, 2, 3, 3, 4), 6, 8, LAYOUTS);
            check_resize(interpolations[i], SHAPE(type, 1, 2, 11, 9), 3, 5, LAYOUTS);
            check_resize(interpolations[i], SHAPE(type, 1, 1, 1, 3), 2, 301, TRY_PAGE_START);
            check_resize(interpolations[i], SHAPE(type, 1, 131, 2, 2), 1, 9, TRY_CHANNELS_LAST);
        }
}

static void parts_give_the_same_bits(void **state)
{
    (void)state;
    for (ulna_interpolation kind = ULNA_INTERPOLATION_NEAREST_CEIL;
         kind <= ULNA_INTERPOLATION_LINEAR; kind++) {
        const ulna_resize_options options = mode(kind, ULNA_COORDINATES_HALF_PIXEL, 0);
        const test_case t =
            resize_test_case(&options, SHAPE(ULNA_F32, 1, 2, 9, 7), SHAPE(ULNA_F32, 1, 2, 45, 130));
        check_test_case(&t, TRY_PARTS);
    }
}

static void bad_arguments_are_refused(void **state)
{
    (void)state;
    ulna_resize_options options = MODE(LINEAR, HALF_PIXEL, 0);
    test_case t = resize_test_case(&options, SHAPE(ULNA_F32, 1, 2, 0), SHAPE(ULNA_F32, 1, 2, 4));
    check_refused(&t, ULNA_INVALID_ARGUMENT, "no pixels to sample");
    t.operands[0].shape = SHAPE(ULNA_F32, 1, 3, 2);
    check_refused(&t, ULNA_INVALID_ARGUMENT, "wrong extent");
    t.operands[0].shape = SHAPE(ULNA_F32, 1, 2, 2);
    options.scales[0] = NAN;
    check_refused(&t, ULNA_INVALID_ARGUMENT, "scales");
    options = mode(ULNA_INTERPOLATION_LINEAR + 1, ULNA_COORDINATES_HALF_PIXEL, 0);
    check_refused(&t, ULNA_UNSUPPORTED, "interpolation");
    options = mode(ULNA_INTERPOLATION_LINEAR, -1, 0);
    check_refused(&t, ULNA_UNSUPPORTED, "coordinates");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_mode_gives_its_known_values),
        cmocka_unit_test(a_weight_of_zero_hides_its_pixel),
        cmocka_unit_test(images_follow_the_definition_in_every_layout),
        cmocka_unit_test(parts_give_the_same_bits), cmocka_unit_test(bad_arguments_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
