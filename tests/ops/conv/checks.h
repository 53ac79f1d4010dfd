/* The tests that main.c runs, and the layers that they share. */
#ifndef ULNA_TESTS_OPS_CONV_CHECKS_H
#define ULNA_TESTS_OPS_CONV_CHECKS_H

#include "tests/ops/conv/walk.h"

typedef enum { F32_SUMS, WIDENED_SUMS, F16_SUMS } sum_kind;

#define FOR_EACH_SUM_KIND(sums) for (sum_kind sums = F32_SUMS; (sums) <= F16_SUMS; (sums)++)

static inline ulna_type type_of(sum_kind sums) { return sums == F32_SUMS ? ULNA_F32 : ULNA_F16; }

static inline conv_settings with_sums(conv_settings s, sum_kind sums)
{
    s.options.sum_in_f16 = sums == F16_SUMS;
    return s;
}

/* A named test case. It also sets the settings' sum_in_f16. */
test_case nhwc_layer(conv_settings *s, sum_kind sums, int64_t batch, int64_t inputs, int64_t height,
                     int64_t width);

/* Layers of which every method takes one, with about this many channels. */
extern const size_t usual_layer_count;
conv_settings usual_settings(size_t layer, int32_t channels, sum_kind sums);

/* NHWC, but for the x of a first layer. */
test_case usual_test_case(size_t layer, const conv_settings *s, sum_kind sums, int32_t channels,
                          int64_t height, int64_t width);

/* The plan of a test case of any size, for which nothing is allocated. */
ulna_status plan_conv(const test_case *t, ulna_context context, ulna_plan *plan);

// clang-format off
#define CONV_CHECKS(X)                                          \
    X(pads_are_in_onnxs_order)                                  \
    X(same_padding_puts_an_odd_one_where_it_says)               \
    X(groups_dilation_bias_and_residual_have_onnxs_meaning)     \
    X(one_workspace_serves_layers_of_any_width)                 \
    X(a_nan_or_an_infinity_stays_in_its_windows)                \
    X(sums_that_overflow_fp16_are_redone)                       \
    X(fp16_sums_survive_a_thread_that_flushes)                  \
    X(long_sums_keep_the_bounds)                                \
    X(the_precise_tier_takes_no_winograd)                       \
    X(bad_geometry_is_refused)                                  \
    X(sizes_that_overflow_are_refused)                          \
    X(filters_serve_only_what_they_were_packed_for)             \
    X(packed_filters_may_move_and_serve_any_image)              \
    X(empty_tensors_are_valid)                                  \
    X(far_windows_cost_no_more_than_their_outputs)              \
    X(y_may_be_other_channels_of_xs_tensor)                     \
    X(workspace_does_not_grow_with_the_image)                   \
    X(resnet_18_packs_into_100_mib)                             \
    X(staged_tiles_meet_without_seams)
// clang-format on

#define DECLARE_CHECK(name) void name(void **state);
CONV_CHECKS(DECLARE_CHECK)

#endif
