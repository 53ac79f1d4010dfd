/* The output layer of YOLO detectors, and its decode to boxes.
 *
 * With anchors, the channels are one run of 5 + classes entries for each: centre x, centre y,
 * width, height, objectness, and then the classes. No op here needs workspace. */
#ifndef ULNA_YOLO_H
#define ULNA_YOLO_H

#include "activation.h"

typedef struct ulna_yolo_options {
    uint32_t size;
    ulna_activation activation; /**< Default sigmoid. */
    float scale_x_y;            /**< Finite. Default 1. */
    int32_t new_coords;         /**< With 1, x is already activated, and `activation` is unused. */
} ulna_yolo_options;

#define ULNA_YOLO_OPTIONS_INIT \
    {sizeof(ulna_yolo_options), {ULNA_ACTIVATION_SIGMOID, {0, 0, 0}}, 1.0f, 0}

/** Activates every entry but width and height. Each activated centre t then becomes
 * t * scale_x_y - (scale_x_y - 1) / 2.
 *
 * Tensors:  x and y are [batch, anchors * (5 + classes), ...], with at most 7 axes and any strides.
 *           They have the same type: f32, f16, or quantized u8, i8 or i16. A quantized y has its
 *           own scale and zero point. There is at least one class.
 * Aliasing: y may be x itself, and must not otherwise overlap it.
 * Values:   as from ulna_activate. A quantized centre is rounded only once. */
ULNA_API ulna_status ulna_yolo(const ulna_context *context, const ulna_tensor *x, int64_t classes,
                               const ulna_tensor *y, const ulna_yolo_options *options);

typedef struct ulna_yolo_decode_options {
    uint32_t size;
    float threshold; /**< Default 0.25. */

    /** The size of the network's input, in the anchors' unit. Positive; default 1. */
    float input_width;
    float input_height;

    int32_t new_coords; /**< With 1, a size entry t stands for 4 t^2 anchors, not exp(t). */
} ulna_yolo_decode_options;

#define ULNA_YOLO_DECODE_OPTIONS_INIT {sizeof(ulna_yolo_decode_options), 0.25f, 1.0f, 1.0f, 0}

/** Lists the boxes whose objectness is above the threshold, by grid row, then column, then anchor.
 *
 * Tensors:  x is what ulna_yolo gave, [batch, anchors * (5 + classes), height, width].
 *           anchors is f32 [anchors, 2], widths and heights, for at most 256 anchors.
 *           boxes, the main output, is f32 [batch, room, 5 + classes], with any room. Without it, a
 *           plan gives the room that always suffices: height * width * anchors.
 *           counts is i64 [batch]. All take any strides.
 * Aliasing: no output may overlap another tensor.
 * Values:   a box is its centre x and y, width and height, as unclipped fractions of the input; its
 *           objectness; and for each class, objectness * class, or 0 if that is at most the
 *           threshold. `counts` receives how many boxes each sample has, which may be more than the
 *           room. Only the first min(count, room) are written. */
ULNA_API ulna_status ulna_yolo_decode(const ulna_context *context, const ulna_tensor *x,
                                      const ulna_tensor *anchors, const ulna_tensor *boxes,
                                      const ulna_tensor *counts,
                                      const ulna_yolo_decode_options *options);

/** One grid of an anchor-free head, as in YOLOv8 and YOLO11. Both tensors hold logits, in f32 or
 * f16, with any strides. */
typedef struct ulna_yolo_level {
    /** [batch, 4 * bins, height, width]: the bins of the distances from a cell's centre to the
     * left, top, right and bottom, in cells. There are 1 to 64 bins, and a single one is the
     * distance itself. */
    const ulna_tensor *distances;
    const ulna_tensor *classes; /**< [batch, classes, height, width], with at least one class. */
    float stride_x;             /**< A cell's width, in the boxes' unit. Positive and finite. */
    float stride_y;             /**< Its height. */
    void *reserved[2];          /**< Null. */
} ulna_yolo_level;

typedef struct ulna_yolo_anchor_free_options {
    uint32_t size;
    float threshold; /**< From 0 to 1. Default 0.25. */

    /** If not 0, only the first of a box's best classes keeps its score. The others get 0. */
    int32_t best_class_only;
} ulna_yolo_anchor_free_options;

#define ULNA_YOLO_ANCHOR_FREE_OPTIONS_INIT {sizeof(ulna_yolo_anchor_free_options), 0.25f, 0}

/** Lists the cells in which a class scores above the threshold, by level, then row, then column.
 * The three outputs are the boxes, scores and box_counts of ulna_nms. Since version 1.1.
 *
 * Tensors:  boxes, the main output, is f32 [batch, room, 4], with any room. A plan needs neither it
 *           nor scores, and then gives the room that always suffices: the cells of all levels.
 *           scores is f32 [batch, classes, room], and counts i64 [batch]. All take any strides.
 * Aliasing: no output may overlap another tensor.
 * Values:   a distance is the mean index under the softmax of its bins. A box is x1, y1, x2, y2,
 *           unclipped. A score is the sigmoid of its logit, and the threshold is compared with the
 *           exact one. `counts` receives how many boxes each sample has, which may be more than the
 *           room. Only the first min(count, room) are written. */
ULNA_API ulna_status ulna_yolo_decode_anchor_free(const ulna_context *context,
                                                  const ulna_yolo_level *levels,
                                                  int32_t level_count, const ulna_tensor *boxes,
                                                  const ulna_tensor *scores,
                                                  const ulna_tensor *counts,
                                                  const ulna_yolo_anchor_free_options *options);

#endif
