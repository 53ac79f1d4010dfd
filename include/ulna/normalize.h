/* Normalizations. Each divides x into sets of elements, and rescales each set by its statistics.
 *
 * Tensors:   x and y have the same shape and type (f32 or f16), with any strides. A scale, bias or
 *            given statistic is f32 or f16, whatever x is.
 * Aliasing:  y may be x itself. Unless an op says so, no output may otherwise overlap a tensor.
 * Values:    sums are in fp32 or wider. A variance is the mean of (x - mean)^2. Large means,
 *            and squares beyond the range of fp32, cost no accuracy. A constant set centres to
 *            exactly 0, and a set whose divisor is 0 normalizes to 0. A NaN or an infinity spoils
 *            only its own set. An epsilon must be finite and not negative.
 * Workspace: none. */
#ifndef ULNA_NORMALIZE_H
#define ULNA_NORMALIZE_H

#include "context.h"

/** Every tensor is optional. */
typedef struct ulna_layer_norm_options {
    uint32_t size;
    int32_t axis;     /**< A set spans the axes from this one through the last. Default -1. */
    float epsilon;    /**< Default 1e-5. */
    int32_t reserved; /**< 0 */

    /** These broadcast to x, aligned to its last axis. */
    const ulna_tensor *scale;
    const ulna_tensor *bias;

    /** What is normalized is t = x + skip + skip_bias, which is not rounded to x's type first. Both
     * have x's type and broadcast to it. y may be the skip itself. */
    const ulna_tensor *skip;
    const ulna_tensor *skip_bias;

    /** Output: t, with x's shape and type. It may be x or the skip itself, but not y. */
    const ulna_tensor *sum;

    /** Outputs: each set's mean, and the factor 1 / sqrt(...). They are f32, and have x's shape
     * with 1 for the axes of a set. An empty set gives NaN. */
    const ulna_tensor *mean;
    const ulna_tensor *inverse_deviation;
} ulna_layer_norm_options;

#define ULNA_LAYER_NORM_OPTIONS_INIT \
    {sizeof(ulna_layer_norm_options), -1, 1e-5f, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL}

/** y = (t - mean) / sqrt(variance + epsilon) * scale + bias */
ULNA_API ulna_status ulna_layer_norm(const ulna_context *context, const ulna_tensor *x,
                                     const ulna_tensor *y, const ulna_layer_norm_options *options);

/** y = t / sqrt(mean of t^2 + epsilon) * scale + bias. There is no `mean` output. */
ULNA_API ulna_status ulna_rms_norm(const ulna_context *context, const ulna_tensor *x,
                                   const ulna_tensor *y, const ulna_layer_norm_options *options);

/** Every tensor is optional. Tables have the type and width of `words`. Their ids are i32 or i64,
 * and broadcast to the word ids. */
typedef struct ulna_embed_layer_norm_options {
    uint32_t size;
    float epsilon; /**< Default 1e-12. */

    /** [width] */
    const ulna_tensor *scale;
    const ulna_tensor *bias;

    /** Without ids, a token's position is its place on the last axis of the word ids. */
    const ulna_tensor *positions;
    const ulna_tensor *position_ids;

    /** Both or neither. */
    const ulna_tensor *segments;
    const ulna_tensor *segment_ids;

    /** Output: t, with y's shape and type. */
    const ulna_tensor *sum;

    /** `mask` is i32 or i64, with the shape of the word ids; it has no effect on y. The output
     * `mask_lengths` is i32, with that shape less its last axis. It receives the number of ones in
     * each row of the mask, or 0 without a mask. */
    const ulna_tensor *mask;
    const ulna_tensor *mask_lengths;
} ulna_embed_layer_norm_options;

#define ULNA_EMBED_LAYER_NORM_OPTIONS_INIT  \
    {sizeof(ulna_embed_layer_norm_options), \
     1e-12f,                                \
     NULL,                                  \
     NULL,                                  \
     NULL,                                  \
     NULL,                                  \
     NULL,                                  \
     NULL,                                  \
     NULL,                                  \
     NULL,                                  \
     NULL}

/** Each token's layer norm of t = words[id] + positions[position id] + segments[segment id].
 *
 * Tensors: ids is i32 or i64, [..., tokens]. words is [rows, width]. y is [..., tokens, width].
 * Returns: ULNA_INDEX_OUT_OF_RANGE if any id is negative or past the end of its table. */
ULNA_API ulna_status ulna_embed_layer_norm(const ulna_context *context, const ulna_tensor *ids,
                                           const ulna_tensor *words, const ulna_tensor *y,
                                           const ulna_embed_layer_norm_options *options);

/** One member of a set of axes: ULNA_AXIS(0) | ULNA_AXIS(-1) is the first and the last. */
#define ULNA_AXIS(axis) (UINT32_C(1) << ((uint32_t)(axis) & 31))

typedef struct ulna_mean_variance_options {
    uint32_t size;
    uint32_t axes;              /**< The axes that a set spans. Default ULNA_AXIS(-1). */
    int32_t normalize_variance; /**< Default 1. With 0, y = x - mean. */
    float variance_epsilon;     /**< Inside the root. Default 0. */
    float deviation_epsilon;    /**< Outside the root. Default 0. */
} ulna_mean_variance_options;

#define ULNA_MEAN_VARIANCE_OPTIONS_INIT {sizeof(ulna_mean_variance_options), ULNA_AXIS(-1), 1, 0, 0}

/** y = (x - mean) / (sqrt(variance + variance_epsilon) + deviation_epsilon) */
ULNA_API ulna_status ulna_mean_variance_norm(const ulna_context *context, const ulna_tensor *x,
                                             const ulna_tensor *y,
                                             const ulna_mean_variance_options *options);

/** For the ops that take x as [batch, channels, ...]. */
typedef struct ulna_channel_norm_options {
    uint32_t size;
    float epsilon;            /**< Default 1e-5. */
    const ulna_tensor *scale; /**< Optional, [channels]. */
    const ulna_tensor *bias;  /**< Optional, [channels]. */
} ulna_channel_norm_options;

#define ULNA_CHANNEL_NORM_OPTIONS_INIT {sizeof(ulna_channel_norm_options), 1e-5f, NULL, NULL}

/** y = (x - mean) / sqrt(variance + epsilon) * scale + bias, where a set is channels / groups
 * adjacent channels of one sample. Scale and bias may also be [groups]. x has at most 7 axes. */
ULNA_API ulna_status ulna_group_norm(const ulna_context *context, const ulna_tensor *x,
                                     int64_t groups, const ulna_tensor *y,
                                     const ulna_channel_norm_options *options);

/** The same, where a set is one channel of one sample. */
ULNA_API ulna_status ulna_instance_norm(const ulna_context *context, const ulna_tensor *x,
                                        const ulna_tensor *y,
                                        const ulna_channel_norm_options *options);

/** The same with given statistics, each [channels], as in inference. A divisor of 0 gives what
 * division does. */
ULNA_API ulna_status ulna_batch_norm(const ulna_context *context, const ulna_tensor *x,
                                     const ulna_tensor *mean, const ulna_tensor *variance,
                                     const ulna_tensor *y,
                                     const ulna_channel_norm_options *options);

/** y = (x - mean) / deviation, with tensors as in ulna_batch_norm. */
ULNA_API ulna_status ulna_standardize_channels(const ulna_context *context, const ulna_tensor *x,
                                               const ulna_tensor *mean,
                                               const ulna_tensor *deviation, const ulna_tensor *y);

typedef struct ulna_lp_normalize_options {
    uint32_t size;
    int32_t axis;  /**< The one axis that a set spans. Default -1. */
    float epsilon; /**< A floor for the sum. Default 0. */
} ulna_lp_normalize_options;

#define ULNA_LP_NORMALIZE_OPTIONS_INIT {sizeof(ulna_lp_normalize_options), -1, 0}

/** y = x / max(sum of |x|, epsilon) */
ULNA_API ulna_status ulna_l1_normalize(const ulna_context *context, const ulna_tensor *x,
                                       const ulna_tensor *y,
                                       const ulna_lp_normalize_options *options);

/** y = x / sqrt(max(sum of x^2, epsilon)) */
ULNA_API ulna_status ulna_l2_normalize(const ulna_context *context, const ulna_tensor *x,
                                       const ulna_tensor *y,
                                       const ulna_lp_normalize_options *options);

#endif
