/* Non-maximum suppression, as in ONNX. Since version 1.1. */
#ifndef ULNA_NMS_H
#define ULNA_NMS_H

#include <float.h>

#include "context.h"

/** As ONNX's center_point_box. x and y may trade places. */
typedef int32_t ulna_box_format;
enum {
    ULNA_BOX_CORNERS = 0, /**< x1, y1, x2, y2: any two opposite corners. */
    ULNA_BOX_CENTER = 1   /**< The centre's x and y, the width and the height. */
};

typedef struct ulna_nms_options {
    uint32_t size;
    ulna_box_format box_format;

    /** A box is dropped if its intersection over union with a selected one is above this. From 0 to
     * 1; default 0.5. */
    float iou_threshold;

    /** Only scores above this count. Default -FLT_MAX. -INFINITY, for no threshold, takes all but
     * NaN. */
    float score_threshold;

    int32_t max_per_class; /**< In each sample. Not negative; default INT32_MAX. */
    int32_t reserved;      /**< 0 */

    /** If not null, i64 [batch]: each sample has only its first boxes, up to so many. None may be
     * negative. */
    const ulna_tensor *box_counts;
} ulna_nms_options;

#define ULNA_NMS_OPTIONS_INIT \
    {sizeof(ulna_nms_options), ULNA_BOX_CORNERS, 0.5f, -FLT_MAX, INT32_MAX, 0, NULL}

/** Selects boxes for each sample and class by falling score, and the first of equal ones first.
 *
 * Tensors:   boxes is [batch, n, 4] and scores [batch, classes, n], each f32 or f16, for n < 2^31.
 *            selected, the main output, is i64 [room, 3], with any room. Without it, a plan gives
 *            the room that always suffices: batch * classes * min(n, max_per_class).
 *            count is i64 [1]. All take any strides.
 * Aliasing:  no output may overlap another tensor.
 * Values:    a row of `selected` is a sample, a class and the index of a box, in the order of
 *            selection. `count` receives how many there are, which may be more than the room. Only
 *            the first min(count, room) are written. Areas are computed in fp32. A box overlaps no
 *            other if its area is then 0 or NaN, or its width or height is negative.
 * Workspace: ask the plan. It grows with n and the threads. */
ULNA_API ulna_status ulna_nms(const ulna_context *context, const ulna_tensor *boxes,
                              const ulna_tensor *scores, const ulna_tensor *selected,
                              const ulna_tensor *count, const ulna_nms_options *options);

#endif
