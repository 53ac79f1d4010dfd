#include "src/resize/coordinates.h"

#include <math.h>

/* Up to this length, each step is rounded to fp32 as in ONNX Runtime, so that both pick the same
 * pixels. On longer axes that would leave a position too few bits of fraction. */
#define LONGEST_FP32_AXIS 65536

/* A position this near the middle of two pixels is a tie that rounding has moved. */
#define TIE_MARGIN 1e-6

static double rounded(bool to_fp32, double value) { return to_fp32 ? (float)value : value; }

static double position_of(ulna_coordinates coordinates, const ulna_resize_axis *axis, double i)
{
    const double inputs = (double)axis->inputs, outputs = (double)axis->outputs;
    const bool fp32 = ulna_max(axis->inputs, axis->outputs) <= LONGEST_FP32_AXIS;
    const double scale = axis->scale > 0 ? axis->scale : rounded(fp32, outputs / inputs);
    const double length = rounded(fp32, scale * inputs); /* the outputs before truncation */
    if (scale == 1 && inputs == outputs)
        return i;
    switch (coordinates) {
    case ULNA_COORDINATES_ASYMMETRIC:
        return rounded(fp32, i / scale);
    case ULNA_COORDINATES_ALIGN_CORNERS: {
        const double last = (axis->scale > 0 ? length : outputs) - 1;
        return last > 0 ? rounded(fp32, rounded(fp32, i * (inputs - 1)) / last) : 0;
    }
    case ULNA_COORDINATES_HALF_PIXEL_SYMMETRIC: {
        const double cut = rounded(fp32, 1 - rounded(fp32, outputs / length));
        return rounded(fp32, rounded(fp32, inputs / 2 * cut) + (i + 0.5) / scale - 0.5);
    }
    default:
        if (coordinates == ULNA_COORDINATES_PYTORCH_HALF_PIXEL && outputs == 1)
            return 0;
        return rounded(fp32, rounded(fp32, (i + 0.5) / scale) - 0.5);
    }
}

ulna_blend ulna_resize_sources(const ulna_resize_options *options, const ulna_resize_axis *axis,
                               size_t output)
{
    const double position = position_of(options->coordinates, axis, (double)output);
    size_t index = 0;
    double fraction = 0;
    if (position >= (double)(axis->inputs - 1)) {
        index = axis->inputs - 1;
    } else if (position > 0) {
        index = (size_t)position;
        fraction = position - (double)index;
    }
    const float weight = (float)fraction;
    if (options->interpolation == ULNA_INTERPOLATION_LINEAR && weight > 0 && weight < 1) {
        const ptrdiff_t offset = (ptrdiff_t)index * axis->x_stride;
        return (ulna_blend){{offset, offset + axis->x_stride}, {1 - weight, weight}};
    }
    if (options->interpolation == ULNA_INTERPOLATION_NEAREST_CEIL)
        index += fraction > 0;
    else if (options->interpolation == ULNA_INTERPOLATION_NEAREST_PREFER_CEIL)
        index += fraction >= 0.5 - TIE_MARGIN;
    else if (options->interpolation != ULNA_INTERPOLATION_NEAREST_FLOOR)
        index += fraction > 0.5 + TIE_MARGIN;
    /* A weight of 0 would turn an infinity into NaN. */
    const ptrdiff_t offset = (ptrdiff_t)index * axis->x_stride;
    return (ulna_blend){{offset, offset}, {0.5f, 0.5f}};
}
