/* Images, and a window that moves over them: the terms of convolution and pooling. */
#ifndef ULNA_KERNELS_API_WINDOW_H
#define ULNA_KERNELS_API_WINDOW_H

#include "kernels/api/sizes.h"

/* Strides are in bytes, and may be negative. In an input they may be 0. */
typedef struct {
    void *data;
    ptrdiff_t batch_stride, row_stride, pixel_stride, channel_stride;
} ulna_image;

static inline void *ulna_image_at(const ulna_image *image, size_t batch, size_t row, size_t column,
                                  size_t channel)
{
    return (char *)image->data +
           ((ptrdiff_t)batch * image->batch_stride + (ptrdiff_t)row * image->row_stride +
            (ptrdiff_t)column * image->pixel_stride + (ptrdiff_t)channel * image->channel_stride);
}

/* One image of `width` pixels a row, whose elements of `size` bytes have no gaps. */
static inline ulna_image ulna_channels_last(void *data, size_t size, size_t width, size_t channels)
{
    const ptrdiff_t pixel = (ptrdiff_t)(channels * size);
    const ulna_image image = {data, 0, (ptrdiff_t)width * pixel, pixel, (ptrdiff_t)size};
    return image;
}

/* Whether rows of `width` pixels follow each other as their pixels do, and so are one long row. */
static inline bool ulna_rows_are_joined(const ulna_image *image, size_t width)
{
    return (size_t)image->row_stride == width * (size_t)image->pixel_stride;
}

/* The stride between `count` positions that lie `step` apart. For one, it might overflow. */
static inline ptrdiff_t ulna_stride_between(size_t count, size_t step, ptrdiff_t stride)
{
    return count > 1 ? (ptrdiff_t)step * stride : 0;
}

/* Tap t of output o reads position o * stride + t * dilation - pad_begin. That fits ptrdiff_t, but
 * in the padding its product with a stride need not. */
typedef struct {
    size_t input, output; /* extents */
    size_t kernel, stride, dilation;
    size_t pad_begin, pad_end; /* either may exceed the kernel */
} ulna_window_axis;

static inline bool ulna_is_pointwise(const ulna_window_axis *axis)
{
    return axis->kernel == 1 && axis->stride == 1 && axis->pad_begin + axis->pad_end == 0;
}

/* The taps of one output that are not in the padding. */
typedef struct {
    size_t first, count;
    size_t position; /* that the first one reads; 0 if there is none */
} ulna_taps;

static inline ulna_taps ulna_taps_inside(const ulna_window_axis *axis, size_t output)
{
    const size_t start = output * axis->stride, limit = axis->pad_begin + axis->input;
    const size_t first =
        start < axis->pad_begin ? ulna_divide_up(axis->pad_begin - start, axis->dilation) : 0;
    const size_t end =
        start < limit ? ulna_min(axis->kernel, ulna_divide_up(limit - start, axis->dilation)) : 0;
    ulna_taps taps = {0, 0, 0};
    if (first < end) {
        taps.first = first;
        taps.count = end - first;
        taps.position = start + first * axis->dilation - axis->pad_begin;
    }
    return taps;
}

#endif
