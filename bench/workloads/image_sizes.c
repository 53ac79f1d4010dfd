/* What lies between a network's convolutions, at any size. The units are the elements of x. */
#include "bench/sized.h"
#include "tests/kit/cases/arithmetic.h"
#include "tests/kit/cases/pool.h"
#include "tests/kit/cases/resize.h"

static test_case pooled(const void *settings, ulna_tensor x) { return pool_test_case(settings, x); }

static test_case doubled(const void *options, ulna_tensor x)
{
    const int64_t *n = x.shape;
    return resize_test_case(options, x, SHAPE(x.type, n[0], n[1], 2 * n[2], 2 * n[3]));
}

static test_case added(const void *settings, ulna_tensor x)
{
    return arithmetic_test_case(settings, x, x, x);
}

static test_case gated(const void *settings, ulna_tensor x)
{
    return arithmetic_test_case(settings, x, SHAPE(x.type, x.shape[0], x.shape[1], 1, 1), x);
}

static bool parse_image_op(const char *name)
{
    static pool_settings maximum, average, global = {true, true};
    static const ulna_resize_options nearest = {sizeof nearest,
                                                ULNA_INTERPOLATION_NEAREST_PREFER_FLOOR,
                                                ULNA_COORDINATES_HALF_PIXEL},
                                     linear = {sizeof linear, ULNA_INTERPOLATION_LINEAR,
                                               ULNA_COORDINATES_HALF_PIXEL};
    static const arithmetic_settings residual = {false, {ULNA_ACTIVATION_RELU}}, excite = {true};
    static const sized_family families[] = {
        {"max_pool_3x3s2_", 4, pooled, &maximum}, {"average_pool_2x2s2_", 4, pooled, &average},
        {"global_average_", 4, pooled, &global},  {"resize_nearest_", 4, doubled, &nearest},
        {"resize_linear_", 4, doubled, &linear},  {"add_relu_", 4, added, &residual},
        {"multiply_channels_", 4, gated, &excite}};
    maximum = square_pool(false, 3, 2, 1);
    average = square_pool(true, 2, 2, 0);
    return parse_sized(name, families, sizeof families / sizeof *families);
}
REGISTER_WORKLOAD_PARSER(parse_image_op)
