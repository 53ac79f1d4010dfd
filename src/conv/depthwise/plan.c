#include "src/conv/depthwise/plan.h"

#define MOST_ROWS 16
#define MOST_COLUMNS 32
#define LONG_ROW 16 /* from here on, starting a row costs little */
#define LEAST_CHANNELS 32
#define MOST_CHANNELS 512
#define UNIT_ELEMENTS 8192     /* of a tile that needs no buffer: few enough to share evenly */
#define BUFFERED_ELEMENTS 4096 /* of sums that wait in L1 for the epilogue */
#define COPIED_ELEMENTS 10240

/* What the scratch holds. */
typedef struct {
    size_t channels, outputs, inputs;
} capacity;

/* A large filter gets more pixels and fewer channels, since its windows overlap more. */
static capacity capacity_for(const ulna_conv_filters *f, const depthwise_packing *packing)
{
    const size_t channels = f->height > 3 ? LEAST_CHANNELS : 2 * LEAST_CHANNELS;
    const size_t two_strips = 2 * f->height * (f->width + ULNA_DEPTHWISE_STRIP);
    return (capacity){ulna_round_up(channels, packing->group), BUFFERED_ELEMENTS / channels,
                      ulna_max(COPIED_ELEMENTS / channels, two_strips)};
}

depthwise_scratch ulna_depthwise_scratch(const ulna_conv_filters *f,
                                         const depthwise_packing *packing)
{
    const capacity most = capacity_for(f, packing);
    const size_t pitch = most.channels + packing->slice, sums = most.outputs * pitch;
    const size_t half_bytes = packing->kernels->type == ULNA_F16 ? sums * sizeof(ulna_f16) : 0;
    const bool may_copy_x = f->type == ULNA_F16 || ulna_depthwise_copies_x(f, packing);
    depthwise_scratch at;
    at.bias = ulna_after_buffer(0, f->width * sizeof(ulna_depthwise_run));
    at.x = ulna_after_buffer(at.bias, (MOST_CHANNELS + 2 * packing->group) * sizeof(float));
    at.sums = ulna_after_buffer(at.x, may_copy_x ? (most.inputs + 1) * pitch * sizeof(float) : 0);
    at.half_sums = ulna_after_buffer(at.sums, sums * sizeof(float));
    at.redone = ulna_after_buffer(at.half_sums, half_bytes);
    at.end = ulna_after_buffer(at.redone, half_bytes);
    return at;
}

static size_t span(const ulna_window_axis *axis, const depthwise_axis *tiled, size_t outputs)
{
    return ulna_min((outputs - 1) * tiled->stride + axis->kernel, axis->input);
}

static size_t inputs_of(const depthwise_layer *layer, depthwise_shape shape)
{
    return ulna_saturating_mul(span(&layer->problem->rows, &layer->rows, shape.rows),
                               span(&layer->problem->columns, &layer->columns, shape.columns));
}

/* A group of channels is half a cache line, so the 3 x 3 kernel comes back to each line of a tile.
 * This is how many L1 holds, given that an even count of lines to a pixel leaves sets unused. */
static size_t lines_kept(const depthwise_layer *layer)
{
    const ulna_conv_problem *p = layer->problem;
    const size_t stride = (size_t)p->x.pixel_stride * p->columns.dilation | ULNA_L1_WAY_BYTES;
    return ULNA_L1_BYTES / ulna_max(stride & (0 - stride), ULNA_CACHE_LINE);
}

/* The size, at most `most` rounded up to `step`, that cuts `extent` into the most even parts. */
static size_t even_part(size_t extent, size_t most, size_t step)
{
    return ulna_round_up(ulna_divide_up(extent, ulna_divide_up(extent, most)), step);
}

/* As many as keep the weights and a strip's rows of x and y in L1. */
static size_t strip_channels(const depthwise_layer *layer)
{
    const ulna_conv_problem *p = layer->problem;
    const size_t width =
        span(&p->columns, &layer->columns, ulna_min(ULNA_DEPTHWISE_STRIP, p->columns.output));
    const size_t pixels = (p->filters.height + 1) * ulna_min(width, ULNA_L1_BYTES) +
                          p->filters.height * p->filters.width + ULNA_DEPTHWISE_STRIP;
    return ULNA_L1_BYTES / ulna_size_of(p->filters.type) / pixels;
}

depthwise_shape ulna_depthwise_shape(const depthwise_layer *layer, const depthwise_packing *packing,
                                     bool buffers_sums, bool copies_x)
{
    const ulna_conv_problem *p = layer->problem;
    const capacity most = capacity_for(&p->filters, packing);
    const size_t height = ulna_divide_up(p->rows.output, layer->rows.spacing);
    const size_t width = ulna_divide_up(p->columns.output, layer->columns.spacing);
    const size_t lines = layer->suits_3x3 && !copies_x ? lines_kept(layer) : SIZE_MAX;
    const size_t step = layer->suits_3x3 ? 1 : ULNA_DEPTHWISE_STRIP;

    depthwise_shape shape = {
        ulna_min(height, MOST_ROWS),
        ulna_min(width, even_part(width, height == 1 ? 2 * MOST_COLUMNS : MOST_COLUMNS, step)), 0};
    for (;;) {
        const size_t inputs = inputs_of(layer, shape), outputs = shape.rows * shape.columns;
        const bool overflows =
            (buffers_sums && outputs > most.outputs) || (copies_x && inputs > most.inputs);
        const bool is_small = shape.rows == 1 && shape.columns <= LONG_ROW;
        if (!overflows && (is_small || ulna_saturating_add(inputs, outputs) <= lines))
            break;
        const bool is_flat = shape.columns > LONG_ROW && shape.columns > 8 * shape.rows;
        if (shape.rows > 1 && !is_flat)
            shape.rows -= (shape.rows + 3) / 4;
        else
            shape.columns =
                even_part(shape.columns, shape.columns - 1, shape.columns > step ? step : 1);
    }
    shape.rows = even_part(height, shape.rows, 1);

    size_t channels = most.channels;
    if (!buffers_sums) {
        channels = layer->suits_3x3 ? MOST_CHANNELS : strip_channels(layer);
        if (layer->is_shared)
            channels = ulna_min(channels, UNIT_ELEMENTS / (shape.rows * shape.columns));
        channels = ulna_min(ulna_max(channels, LEAST_CHANNELS), MOST_CHANNELS);
    }
    shape.channels = even_part(p->filters.groups * p->filters.outputs, channels, packing->group);
    return shape;
}
