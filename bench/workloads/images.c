/* What lies between a network's convolutions. Images are H x W x C and NHWC, unless the name ends
 * in nchw. The units are the elements of the larger tensor. */
#include "bench/workload.h"
#include "tests/kit/cases/arithmetic.h"
#include "tests/kit/cases/convert.h"
#include "tests/kit/cases/pool.h"
#include "tests/kit/cases/resize.h"

typedef struct {
    int64_t side, channels;
    pool_settings pool;
    ulna_resize_options resize;
    arithmetic_settings arithmetic;
} image_row;

static ulna_tensor image_of(const workload *row, int64_t scale)
{
    const image_row *r = row->settings;
    return SHAPE(row->type, 1, r->channels, scale * r->side, scale * r->side);
}

static test_case describe_pool(const workload *row)
{
    return pool_test_case(&((const image_row *)row->settings)->pool, image_of(row, 1));
}

static test_case describe_resize(const workload *row)
{
    return resize_test_case(&((const image_row *)row->settings)->resize, image_of(row, 1),
                            image_of(row, 2));
}

/* A sum is a residual's, and a product a squeeze-excite's. */
static test_case describe_arithmetic(const workload *row)
{
    const image_row *r = row->settings;
    const ulna_tensor image = image_of(row, 1), gates = SHAPE(row->type, 1, r->channels, 1, 1);
    return arithmetic_test_case(&r->arithmetic, image, r->arithmetic.multiplies ? gates : image,
                                image);
}

static test_case copy_with_channels_last(const workload *row, int side)
{
    test_case t = conversion_test_case(image_of(row, 1), row->type);
    t.in_place_output = 0;
    t.operands[side].channels_last = true;
    return t;
}

static test_case describe_to_nchw(const workload *row) { return copy_with_channels_last(row, 0); }
static test_case describe_to_nhwc(const workload *row) { return copy_with_channels_last(row, 1); }

#define SLIDING(averages, k, s, p)                     \
    {                                                  \
        averages, false,                               \
        {                                              \
            sizeof(ulna_pool_options), {k, k, 1},      \
            {                                          \
                {s, s, 1}, {1, 1, 1}, {p, p}, { p, p } \
            }                                          \
        }                                              \
    }
#define DOUBLING(interpolation) \
    {sizeof(ulna_resize_options), interpolation, ULNA_COORDINATES_HALF_PIXEL}

static const image_row resnet_stem = {112, 64, .pool = SLIDING(false, 3, 2, 1)},
                       pyramid = {10, 128, .pool = SLIDING(false, 5, 1, 2)},
                       transition = {56, 128, .pool = SLIDING(true, 2, 2, 0)},
                       classifier = {7, 1280, .pool = {true, true}},
                       squeeze = {56, 96, .pool = {true, true}},
                       nearest = {20, 128,
                                  .resize = DOUBLING(ULNA_INTERPOLATION_NEAREST_PREFER_FLOOR)},
                       linear = {20, 128, .resize = DOUBLING(ULNA_INTERPOLATION_LINEAR)},
                       residual = {28, 128, .arithmetic = {false, {ULNA_ACTIVATION_RELU}}},
                       excite = {28, 128, .arithmetic = {true}}, photograph = {.side = 224, 3},
                       features = {.side = 56, 64};

#define NHWC LAYOUT_CHANNELS_LAST
#define F32_ROW(row_name, ...) {.name = (row_name), "f32", ULNA_F32, __VA_ARGS__}

static const workload rows[] = {
    FLOAT_WORKLOADS("max_pool_3x3s2_112x112x64", 112 * 112 * 64, PER_ELEMENT, describe_pool,
                    &resnet_stem, NHWC),
    F32_ROW("max_pool_3x3s2_112x112x64_nchw", 112 * 112 * 64, PER_ELEMENT, describe_pool,
            &resnet_stem),
    F32_ROW("max_pool_5x5_10x10x128", 10 * 10 * 128, PER_ELEMENT, describe_pool, &pyramid,
            LAYOUT_PADDED_CHANNELS_LAST),
    F32_ROW("average_pool_2x2s2_56x56x128", 56 * 56 * 128, PER_ELEMENT, describe_pool, &transition,
            NHWC),
    F32_ROW("global_average_7x7x1280", 7 * 7 * 1280, PER_ELEMENT, describe_pool, &classifier, NHWC),
    F32_ROW("global_average_56x56x96", 56 * 56 * 96, PER_ELEMENT, describe_pool, &squeeze, NHWC),
    F32_ROW("resize_nearest_40x40x128", 40 * 40 * 128, PER_ELEMENT, describe_resize, &nearest,
            LAYOUT_PADDED_CHANNELS_LAST),
    F32_ROW("resize_linear_40x40x128", 40 * 40 * 128, PER_ELEMENT, describe_resize, &linear, NHWC),
    F32_ROW("add_relu_28x28x128", 28 * 28 * 128, PER_ELEMENT, describe_arithmetic, &residual, NHWC),
    F32_ROW("multiply_channels_28x28x128", 28 * 28 * 128, PER_ELEMENT, describe_arithmetic, &excite,
            NHWC),
    F32_ROW("to_nhwc_224x224x3", 224 * 224 * 3, PER_ELEMENT, describe_to_nhwc, &photograph),
    FLOAT_WORKLOADS("to_nchw_56x56x64", 56 * 56 * 64, PER_ELEMENT, describe_to_nchw, &features),
};
REGISTER_WORKLOADS(rows)
