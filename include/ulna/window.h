/* How a convolution's kernel or a pool's window moves over an image. Since version 1.1.
 *
 * Images are [batch, channels, height, width], or [batch, channels, width], whatever their layout
 * in memory. That of ulna_dense_nhwc is the fastest. */
#ifndef ULNA_WINDOW_H
#define ULNA_WINDOW_H

#include <stdint.h>

/** The length of arrays with an entry for each spatial axis, outermost first. Entries past the
 * image's own axes are not read. Today's ops take one or two. */
#define ULNA_MAX_SPATIAL_RANK 3

/** As ONNX's auto_pad. */
typedef int32_t ulna_padding;
enum {
    ULNA_PADDING_EXPLICIT = 0, /**< `pads_begin` and `pads_end`. */

    /** Enough for ceil(extent / stride) outputs, shared by both ends. An odd one goes last. */
    ULNA_PADDING_SAME_UPPER = 1,
    ULNA_PADDING_SAME_LOWER = 2 /**< Likewise, but an odd one goes first. */
};

/** An axis has (extent + pads - dilation * (kernel - 1) - 1) / stride + 1 outputs. The dilated
 * kernel must fit the padded axis. */
typedef struct ulna_window {
    int32_t strides[ULNA_MAX_SPATIAL_RANK];    /**< Positive. Default 1. */
    int32_t dilations[ULNA_MAX_SPATIAL_RANK];  /**< Positive. Default 1. */
    int32_t pads_begin[ULNA_MAX_SPATIAL_RANK]; /**< Not negative, and 0 unless they are explicit. */
    int32_t pads_end[ULNA_MAX_SPATIAL_RANK];   /**< Likewise. */
    ulna_padding padding;
    int32_t reserved; /**< 0 */
} ulna_window;

#define ULNA_WINDOW_INIT {{1, 1, 1}, {1, 1, 1}, {0, 0, 0}, {0, 0, 0}, ULNA_PADDING_EXPLICIT, 0}

#endif
