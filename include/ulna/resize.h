/* Nearest and bilinear resizing of images, as ONNX's Resize without antialiasing. It needs no
 * workspace. Since version 1.1. */
#ifndef ULNA_RESIZE_H
#define ULNA_RESIZE_H

#include "context.h"
#include "window.h"

typedef int32_t ulna_interpolation;
enum {
    ULNA_INTERPOLATION_NEAREST_PREFER_FLOOR = 0, /**< The nearest pixel, and the first of two. */
    ULNA_INTERPOLATION_NEAREST_PREFER_CEIL = 1,
    ULNA_INTERPOLATION_NEAREST_FLOOR = 2,
    ULNA_INTERPOLATION_NEAREST_CEIL = 3,
    ULNA_INTERPOLATION_LINEAR = 4
};

/** Where output i lies in the input, as ONNX's coordinate_transformation_mode. */
typedef int32_t ulna_coordinates;
enum {
    ULNA_COORDINATES_HALF_PIXEL = 0,           /**< (i + 0.5) / scale - 0.5 */
    ULNA_COORDINATES_HALF_PIXEL_SYMMETRIC = 1, /**< Centred where inputs * scale is not whole. */
    ULNA_COORDINATES_PYTORCH_HALF_PIXEL = 2,   /**< As the first, but 0 if there is one output. */
    ULNA_COORDINATES_ALIGN_CORNERS = 3,        /**< i * (inputs - 1) / (inputs * scale - 1) */
    ULNA_COORDINATES_ASYMMETRIC = 4            /**< i / scale */
};

typedef struct ulna_resize_options {
    uint32_t size;
    ulna_interpolation interpolation;
    ulna_coordinates coordinates;

    /** Finite and positive; or 0, the default, for y's extent over x's. */
    float scales[ULNA_MAX_SPATIAL_RANK];
} ulna_resize_options;

#define ULNA_RESIZE_OPTIONS_INIT              \
    {sizeof(ulna_resize_options),             \
     ULNA_INTERPOLATION_NEAREST_PREFER_FLOOR, \
     ULNA_COORDINATES_HALF_PIXEL,             \
     {0, 0, 0}}

/** Samples x at each pixel of y. Positions outside x take its edge.
 *
 * Tensors:  x and y are [batch, channels, height, width] or [batch, channels, width], of one type
 *           (f32 or f16), with any strides. y gives the new size, so a plan needs it too.
 * Aliasing: y must not overlap x. It may be other channels of the tensor that x is a slice of.
 * Values:   a pixel whose weight is 0 does not reach the result. Positions are computed in fp32, or
 *           in double precision on an axis of over 65,536 pixels. */
ULNA_API ulna_status ulna_resize(const ulna_context *context, const ulna_tensor *x,
                                 const ulna_tensor *y, const ulna_resize_options *options);

#endif
