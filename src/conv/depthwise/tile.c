#include "src/conv/depthwise/tile.h"

#include <math.h>
#include <string.h>

static depthwise_axis without_dilation(const ulna_window_axis *axis)
{
    size_t divisor = axis->stride;
    for (size_t rest = axis->dilation; rest > 0;) {
        const size_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return (depthwise_axis){axis->dilation / divisor, axis->stride / divisor};
}

static bool has_three_taps_centred_inside(const ulna_window_axis *axis)
{
    return axis->kernel == 3 && axis->pad_begin <= axis->dilation &&
           (axis->output - 1) * axis->stride + axis->dilation < axis->pad_begin + axis->input;
}

depthwise_layer ulna_depthwise_layer(const ulna_call *call, const ulna_conv_problem *p)
{
    depthwise_layer layer = {p, without_dilation(&p->rows), without_dilation(&p->columns), false,
                             call->context.thread_count > 1 || call->context.part_count > 1};
    layer.suits_3x3 = layer.columns.stride <= 2 && has_three_taps_centred_inside(&p->rows) &&
                      has_three_taps_centred_inside(&p->columns);
    return layer;
}

ulna_image ulna_depthwise_part(const depthwise_layer *layer, const depthwise_tile *tile,
                               const ulna_image *image)
{
    return (ulna_image){
        ulna_image_at(image, tile->batch, tile->row, tile->column, tile->channel), 0,
        ulna_stride_between(tile->rows, layer->rows.spacing, image->row_stride),
        ulna_stride_between(tile->columns, layer->columns.spacing, image->pixel_stride),
        image->channel_stride};
}

/* The tile as a convolution without dilation, on only the inputs that it spans. */
typedef struct {
    ulna_window_axis rows, columns;
    ulna_image x;
} tile_input;

static ulna_window_axis crop(const ulna_window_axis *whole, size_t stride, size_t first,
                             size_t outputs, size_t *start)
{
    ulna_window_axis spanning = *whole;
    spanning.kernel += (outputs - 1) * stride;
    const ulna_taps inside = ulna_taps_inside(&spanning, first);
    *start = inside.position;
    return (ulna_window_axis){.input = inside.count,
                              .output = outputs,
                              .kernel = whole->kernel,
                              .stride = stride,
                              .dilation = 1,
                              .pad_begin = inside.first,
                              .pad_end = spanning.kernel - inside.first - inside.count};
}

static tile_input input_of(const depthwise_layer *layer, const depthwise_tile *tile)
{
    const ulna_conv_problem *p = layer->problem;
    size_t row, column;
    tile_input in;
    in.rows = crop(&p->rows, layer->rows.stride, tile->row, tile->rows, &row);
    in.columns = crop(&p->columns, layer->columns.stride, tile->column, tile->columns, &column);
    in.x = (ulna_image){
        ulna_image_at(&p->x, tile->batch, row, column, tile->channel / p->filters.outputs), 0,
        ulna_stride_between(in.rows.input, p->rows.dilation, p->x.row_stride),
        ulna_stride_between(in.columns.input, p->columns.dilation, p->x.pixel_stride),
        p->x.channel_stride};
    return in;
}

/* A row of pixels, with a copy of each input for each of its outputs. */
static ULNA_NOINLINE void repeat_row(const ulna_conv_problem *p,
                                     const ulna_depthwise_kernels *kernels,
                                     const depthwise_tile *tile, strided_rows to, strided_rows from,
                                     size_t pixels)
{
    float widened[ULNA_TILE_ELEMENTS];
    const size_t multiplier = p->filters.outputs, skipped = tile->channel % multiplier;
    const size_t inputs = ulna_divide_up(skipped + tile->channels, multiplier);
    const size_t most = from.type == to.type ? pixels : ULNA_TILE_ELEMENTS / inputs;
    for (size_t pixel = 0; pixel < pixels; pixel += most) {
        const size_t count = ulna_min(most, pixels - pixel);
        strided_rows x = matrix_at(from, pixel, 0);
        if (from.type != to.type) {
            ulna_convert_rows(p->epilogue.convert, dense_rows(widened, to.type, inputs), x, count,
                              inputs);
            x = dense_rows(widened, to.type, inputs);
        }
        kernels->repeat(&(ulna_depthwise_repeat){x.data, matrix_at(to, pixel, 0).data, x.row_stride,
                                                 to.row_stride, count, tile->channels, multiplier,
                                                 multiplier - skipped});
    }
}

/* Points `in` at a copy of the kernels' type, which has an input for each of the tile's outputs. */
static void copy_x(const ulna_conv_problem *p, const ulna_depthwise_kernels *kernels,
                   const depthwise_tile *tile, tile_input *in, size_t pitch, void *buffer)
{
    const size_t width = in->columns.input;
    const ulna_image copy = ulna_channels_last(buffer, ulna_size_of(kernels->type), width, pitch);
    if (pitch > tile->channels)
        memset(buffer, 0, in->rows.input * (size_t)copy.row_stride);
    for (size_t row = 0; row < in->rows.input && width > 0; row++) {
        const strided_rows from = {ulna_image_at(&in->x, 0, row, 0, 0), p->filters.type,
                                   in->x.pixel_stride, in->x.channel_stride};
        const strided_rows to =
            dense_rows(ulna_image_at(&copy, 0, row, 0, 0), kernels->type, pitch);
        if (p->filters.outputs > 1)
            repeat_row(p, kernels, tile, to, from, width);
        else
            ulna_convert_rows(p->epilogue.convert, to, from, width, tile->channels);
    }
    in->x = copy;
}

static bool sum_3x3(const ulna_depthwise_kernels *kernels, const ulna_depthwise_operands *operands,
                    const tile_input *in, ptrdiff_t y_row_stride)
{
    const ulna_window_axis *rows = &in->rows, *columns = &in->columns;
    ulna_depthwise_3x3 tile = {
        .operands = *operands,
        .rows = rows->output,
        .stride = columns->stride,
        .x_pixel_stride = in->x.pixel_stride,
        .x_row_stride = in->x.row_stride,
        .y_row_stride = y_row_stride,
        .x_window_stride = ulna_stride_between(rows->output, rows->stride, in->x.row_stride),
        .pads_top = rows->pad_begin > 0,
        .pads_bottom = rows->pad_end > 0,
        .pads_left = columns->pad_begin > 0,
        .pads_right = columns->pad_end > 0};
    tile.operands.x = ulna_image_at(&in->x, 0, 1 - rows->pad_begin, 0, 0);
    return kernels->run_3x3(&tile);
}

/* Lists the runs that reach the image, for `outputs` columns from `first`. Returns their count. */
static size_t list_runs(const tile_input *in, size_t first, size_t outputs,
                        ulna_depthwise_run *runs)
{
    const ulna_window_axis *axis = &in->columns;
    ulna_window_axis inputs = *axis; /* whose taps are a run's inputs */
    inputs.stride = 1;
    inputs.dilation = axis->stride;
    size_t count = 0;
    for (size_t phase = 0; phase < ulna_min(axis->stride, axis->kernel); phase++) {
        const size_t phase_taps = ulna_divide_up(axis->kernel - phase, axis->stride);
        for (size_t done = 0; done < phase_taps; done += ULNA_DEPTHWISE_RUN_TAPS) {
            const size_t taps = ulna_min(phase_taps - done, ULNA_DEPTHWISE_RUN_TAPS);
            const size_t tap = phase + done * axis->stride, start = first * axis->stride + tap;
            inputs.kernel = outputs + taps - 1;
            const ulna_taps inside = ulna_taps_inside(&inputs, start);
            if (inside.count > 0)
                runs[count++] = (ulna_depthwise_run){
                    (ptrdiff_t)inside.position * in->x.pixel_stride, tap, (uint32_t)taps,
                    ((UINT32_C(1) << inside.count) - 1) << inside.first};
        }
    }
    return count;
}

/* Each strip goes down the tile, so that its inputs are still in L1 for the next row. */
static bool sum_strips(const depthwise_packing *packing, const ulna_depthwise_operands *operands,
                       const tile_input *in, const ulna_image *sums, ulna_depthwise_run *runs)
{
    const ulna_window_axis *rows = &in->rows, *columns = &in->columns;
    const size_t row_bytes =
        columns->kernel * packing->group * ulna_size_of(packing->kernels->type);
    ulna_depthwise_strip strip = {.operands = *operands,
                                  .runs = runs,
                                  .x_step = columns->stride * (size_t)in->x.pixel_stride,
                                  .tap_step = columns->stride,
                                  .x_row_stride = in->x.row_stride,
                                  .row_taps = columns->kernel,
                                  .taps = rows->kernel * columns->kernel};
    bool finite = true;
    for (size_t column = 0; column < columns->output; column += ULNA_DEPTHWISE_STRIP) {
        strip.operands.columns = ulna_min(ULNA_DEPTHWISE_STRIP, columns->output - column);
        const size_t run_count = list_runs(in, column, strip.operands.columns, runs);
        for (size_t row = 0; row < rows->output; row++) {
            const ulna_taps inside = ulna_taps_inside(rows, row);
            strip.operands.x = ulna_image_at(&in->x, 0, inside.position, 0, 0);
            strip.operands.y = ulna_image_at(sums, 0, row, column, 0);
            strip.operands.weights = (const char *)operands->weights + inside.first * row_bytes;
            strip.kernel_rows = inside.count;
            strip.run_count = inside.count > 0 ? run_count : 0;
            finite &= packing->kernels->run_strip(&strip);
        }
    }
    return finite;
}

bool ulna_depthwise_sum(const depthwise_layer *layer, const depthwise_packing *packing,
                        const depthwise_tile *tile, bool clamps, const ulna_image *sums,
                        const depthwise_buffers *buffers)
{
    const ulna_conv_problem *p = layer->problem;
    const ulna_type type = packing->kernels->type;
    const size_t channels = ulna_max(tile->channels, packing->slice);
    const size_t channel_bytes = p->filters.height * p->filters.width * ulna_size_of(type);
    const ulna_depthwise_operands operands = {
        .y = sums->data,
        .weights = packing->weights + tile->channel * channel_bytes,
        .bias = ulna_conv_bias(p, type, tile->channel, tile->channels, channels, buffers->bias),
        .y_pixel_stride = sums->pixel_stride,
        .columns = tile->columns,
        .channels = channels,
        .low = clamps ? p->epilogue.low : -INFINITY,
        .high = clamps ? p->epilogue.high : INFINITY,
        .clamps = clamps};
    tile_input in = input_of(layer, tile);
    if (ulna_depthwise_copies_x(&p->filters, packing))
        copy_x(p, packing->kernels, tile, &in, channels, buffers->x);
    return layer->suits_3x3 ? sum_3x3(packing->kernels, &operands, &in, sums->row_stride)
                            : sum_strips(packing, &operands, &in, sums, buffers->runs);
}
