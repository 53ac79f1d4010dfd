#include "tests/kit/cases/normalize.h"
#include "bench/sized.h"

#define LAST .axis = -1, .epsilon = 1e-5f
static const norm_settings layer = {LAYER_NORM, WITH_AFFINE, LAST};
static const norm_settings skip_layer = {LAYER_NORM, WITH_AFFINE | WITH(SKIP), LAST};
static const norm_settings rms = {RMS_NORM, WITH(SCALE), LAST};
static const norm_settings skip_rms = {RMS_NORM, WITH(SCALE) | WITH(SKIP) | WITH(SUM), LAST};
static const norm_settings embed = {
    EMBED_LAYER_NORM, WITH_AFFINE | WITH(SKIP) | WITH(SKIP_BIAS) | WITH(SEGMENT_IDS), LAST};
static const norm_settings moments = {MEAN_VARIANCE_NORM, .axes = ULNA_AXIS(-1), .epsilon = 1e-8f};
static const norm_settings l1 = {L1_NORMALIZE, .axis = 1};
static const norm_settings l2 = {L2_NORMALIZE, .axis = 1};
static const norm_settings group = {GROUP_NORM, WITH_AFFINE, .groups = 8, .epsilon = 1e-5f};
static const norm_settings instance = {INSTANCE_NORM, WITH_AFFINE, .epsilon = 1e-5f};
static const norm_settings batch = {BATCH_NORM, WITH_AFFINE, .epsilon = 1e-5f};
static const norm_settings standardize = {.op = STANDARDIZE_CHANNELS};

static test_case sized(const void *settings, ulna_tensor shape)
{
    return norm_test_case(settings, shape);
}

static bool parse_norm(const char *name)
{
    static const norm_settings group32 = {GROUP_NORM, WITH_AFFINE, .groups = 32, .epsilon = 1e-5f};
    static const sized_family families[] = {{"layer_norm_", 2, sized, &layer},
                                            {"skip_layer_norm_", 2, sized, &skip_layer},
                                            {"rms_norm_", 2, sized, &rms},
                                            {"skip_rms_norm_", 2, sized, &skip_rms},
                                            {"mean_variance_", 2, sized, &moments},
                                            {"l1_norm_", 2, sized, &l1},
                                            {"l2_norm_", 2, sized, &l2},
                                            {"l2_norm_", 4, sized, &l2},
                                            {"group_norm_", 4, sized, &group},
                                            {"group32_norm_", 4, sized, &group32},
                                            {"instance_norm_", 4, sized, &instance},
                                            {"batch_norm_", 4, sized, &batch},
                                            {"standardize_", 4, sized, &standardize}};
    return parse_sized(name, families, sizeof families / sizeof *families);
}
REGISTER_WORKLOAD_PARSER(parse_norm)

static test_case describe_embed(const workload *row)
{
    return norm_test_case(&embed, SHAPE(row->type, 128, 384));
}

__attribute__((constructor)) static void register_rows(void)
{
    static const char *const names[] = {
        "layer_norm_128x768",
        "layer_norm_128x768_off_centre",
        "layer_norm_1024x13",
        "layer_norm_1024x16",
        "layer_norm_256x80",
        "layer_norm_256x85",
        "skip_layer_norm_128x768",
        "rms_norm_16x2048",
        "rms_norm_1x2048",
        "skip_rms_norm_16x2048",
        "mean_variance_64x1024",
        "l1_norm_64x384",
        "l2_norm_64x384",
        "l2_norm_1x64x32x32",
        "l2_norm_1x64x32x32_nhwc",
        "group_norm_1x64x32x32",
        "group_norm_1x64x32x32_nhwc",
        "instance_norm_1x64x32x32",
        "instance_norm_1x64x32x32_nhwc",
        "instance_norm_1x13x64x64_nhwc",
        "instance_norm_1x16x64x64_nhwc",
        "instance_norm_1x80x32x32_nhwc",
        "instance_norm_1x85x32x32_nhwc",
        "batch_norm_1x64x32x32",
        "batch_norm_1x64x32x32_nhwc",
        "standardize_1x3x128x128",
        "standardize_1x3x128x128_nhwc",
        "layer_norm_512x25",
        "skip_layer_norm_16x768_large_mean",
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        parse_norm(names[i]);

    /* Its x is the table of embeddings, which has another shape than the name gives. */
    const workload embedding[] = {
        FLOAT_WORKLOADS("embed_layer_norm_128x384", 128 * 384, PER_ELEMENT, describe_embed)};
    register_workloads(embedding, 2);
}
