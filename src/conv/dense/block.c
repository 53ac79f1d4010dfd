/* A block is cut into regions: rectangles of pixels that have the same taps outside the padding.
 * The micro-kernel takes a region at a time, so padding is neither read nor multiplied. */
#include "src/conv/dense/block.h"

#include <math.h>

#include "src/conv/dense/widen.h"

#define LARGEST_F16 65504
#define LEAST_FAST_LINE 4 /* pixels; a narrower region is taken column by column */

typedef struct {
    const ulna_conv_problem *problem;
    const ulna_dense_plan *plan;
    const ulna_gemm_taps_kernel *kernel;
    const ulna_dense_block *block;
    char *scratch;
    bool widens;
    const char *bias;
    ulna_pixels sums, residual; /* from the block's first pixel and output */
    unsigned fused_steps;       /* of the epilogue, which the micro-kernel does */

    /* The current block of k. */
    ulna_dense_range rows, columns, inputs;
    ulna_rows panels; /* from its first term, in the kernel's type */
} pass;

/* A region, along one axis. */
typedef struct {
    size_t outputs;
    ulna_taps taps;
} side;

static side side_from(const ulna_window_axis *axis, size_t first, size_t end)
{
    side s = {1, ulna_taps_inside(axis, first)};
    if (s.taps.count == axis->kernel) {
        const size_t room = axis->input - 1 - s.taps.position - (axis->kernel - 1) * axis->dilation;
        s.outputs = ulna_min(room / axis->stride + 1, end - first);
        return s;
    }
    for (; first + s.outputs < end; s.outputs++) {
        const ulna_taps next = ulna_taps_inside(axis, first + s.outputs);
        if (next.first != s.taps.first || next.count != s.taps.count)
            break;
    }
    return s;
}

static ulna_dense_range taps_within(const ulna_taps *taps, ulna_dense_range range)
{
    const size_t first = ulna_max(taps->first, range.first);
    const size_t end = ulna_min(taps->first + taps->count, range.first + range.count);
    return (ulna_dense_range){first, first < end ? end - first : 0};
}

static ulna_pixels pixels_from(ulna_pixels pixels, size_t line, size_t pixel)
{
    pixels.data = ulna_pixel_at(&pixels, line, pixel);
    return pixels;
}

static void transpose(ulna_pixels *pixels)
{
    *pixels = (ulna_pixels){pixels->data, pixels->line_stride, pixels->pixel_stride};
}

static void choose_loops(ulna_gemm_taps_block *b)
{
    ulna_gemm_taps *taps = &b->taps;
    if (taps->run_stride == (ptrdiff_t)taps->inputs * taps->input_stride) {
        taps->inputs *= taps->runs;
        taps->runs = 1;
    }
    if (b->pixels < LEAST_FAST_LINE && b->lines > b->pixels) {
        const size_t lines = b->pixels;
        b->pixels = b->lines;
        b->lines = lines;
        transpose(&b->x);
        transpose(&b->addend);
        transpose(&b->y);
    }
}

/* A last tile of one vector would be slow, so it shares the columns of the one before. */
static size_t tile_columns(const ulna_gemm_taps_kernel *kernel, size_t left)
{
    if (left <= kernel->nr)
        return left;
    const bool shares = left <= kernel->nr + kernel->lanes && kernel->nr > kernel->panel_width;
    return shares ? kernel->nr / 2 : kernel->nr;
}

/* The block's outputs of one group, on a region that is described from the block's first group. */
static void multiply_group(const pass *p, ulna_gemm_taps_block b, size_t group)
{
    static const float zeros[ULNA_GEMM_MAX_TILE_ROW / sizeof(float)];
    const ulna_gemm_taps_kernel *kernel = p->kernel;
    const ulna_conv_filters *f = &p->problem->filters;
    const size_t outputs = p->block->outputs.count, size = ulna_size_of(kernel->type);
    const char *bias = b.bias, *addend = b.addend.data;
    const char *panels =
        ulna_step(b.weights.data, group * p->plan->panels_per_group, b.weights.stride);
    char *y = b.y.data;
    b.x.data = ulna_step(b.x.data, group * f->inputs, b.taps.input_stride);
    if (p->widens && b.taps.inputs > 0)
        ulna_dense_widen_x(p->problem->epilogue.convert, &b, p->scratch + p->plan->x_offset);
    choose_loops(&b);
    for (size_t column = 0; column < outputs; column += b.n) {
        const size_t offset = (group * outputs + column) * size;
        b.n = tile_columns(kernel, outputs - column);
        b.weights.data = ulna_step(panels, column / kernel->panel_width, b.weights.stride);
        b.bias = bias ? bias + offset : (const void *)zeros;
        b.addend.data = addend ? (char *)addend + offset : NULL;
        b.y.data = y + offset;
        kernel->run(&b);
    }
}

/* Points `b` at the terms of these taps, which are among the sides' own. */
static void place_terms(const pass *p, ulna_gemm_taps_block *b, const side *down,
                        const side *across, ulna_dense_range rows, ulna_dense_range columns)
{
    const ulna_conv_problem *problem = p->problem;
    const ulna_conv_filters *f = &problem->filters;
    const ulna_image *x = &problem->x;
    b->x = (ulna_pixels){
        ulna_image_at(x, p->block->batch,
                      down->taps.position + (rows.first - down->taps.first) * f->row_dilation,
                      across->taps.position +
                          (columns.first - across->taps.first) * f->column_dilation,
                      p->block->groups.first * f->inputs + p->inputs.first),
        ulna_stride_between(b->pixels, f->column_stride, x->pixel_stride),
        ulna_stride_between(b->lines, f->row_stride, x->row_stride)};
    b->taps =
        (ulna_gemm_taps){rows.count,
                         columns.count,
                         p->inputs.count,
                         ulna_stride_between(rows.count, f->row_dilation, x->row_stride),
                         ulna_stride_between(columns.count, f->column_dilation, x->pixel_stride),
                         x->channel_stride,
                         (f->width - columns.count) * f->inputs};
    const size_t skipped =
        (rows.first - p->rows.first) * f->width + columns.first - p->columns.first;
    b->weights.data = (const char *)p->panels.data +
                      skipped * f->inputs * p->kernel->panel_width * ulna_size_of(p->kernel->type);
}

/* The region's terms in the current block of k. Its first terms start from the bias, and its last
 * ones are clamped. A region that is all padding has both in the first block. */
static void multiply_region(const pass *p, size_t line, size_t pixel, const side *down,
                            const side *across)
{
    const ulna_conv_problem *problem = p->problem;
    const ulna_dense_range rows = taps_within(&down->taps, p->rows),
                           columns = taps_within(&across->taps, p->columns);
    ulna_gemm_taps_block b;
    b.lines = down->outputs;
    b.pixels = across->outputs;
    b.weights = p->panels;
    bool is_first = true, is_last = true;
    if (rows.count > 0 && columns.count > 0) {
        place_terms(p, &b, down, across, rows, columns);
        is_first = rows.first == down->taps.first && columns.first == across->taps.first &&
                   p->inputs.first == 0;
        is_last = rows.first + rows.count == down->taps.first + down->taps.count &&
                  columns.first + columns.count == across->taps.first + across->taps.count &&
                  p->inputs.first + p->inputs.count == problem->filters.inputs;
    } else if ((down->taps.count == 0 || across->taps.count == 0) &&
               p->rows.first + p->columns.first + p->inputs.first == 0) {
        b.x = (ulna_pixels){problem->x.data, 0, 0};
        b.taps = (ulna_gemm_taps){.rows = 1, .runs = 1};
    } else {
        return;
    }
    b.bias = is_first ? p->bias : NULL;
    b.addend = b.y = pixels_from(p->sums, line, pixel);
    if (is_first && p->fused_steps & ULNA_CONV_ADD_FIRST)
        b.addend = pixels_from(p->residual, line, pixel);
    else if (is_first)
        b.addend.data = NULL;
    const bool clamps = is_last && p->fused_steps & ULNA_CONV_ACTIVATE;
    b.low = problem->epilogue.low;
    b.high = problem->epilogue.high;
    b.has_low = clamps && b.low != -INFINITY;
    b.has_high = clamps && b.high != INFINITY;
    for (size_t group = 0; group < p->block->groups.count; group++)
        multiply_group(p, b, group);
}

static void find_panels(pass *p)
{
    const ulna_conv_filters *f = &p->problem->filters;
    const ulna_dense_block *block = p->block;
    const size_t width = p->kernel->panel_width;
    const size_t panel =
        block->groups.first * p->plan->panels_per_group + block->outputs.first / width;
    const size_t k = (p->rows.first * f->width + p->columns.first) * f->inputs + p->inputs.first;
    p->panels = (ulna_rows){(const char *)f->packed + panel * p->plan->panel_size +
                                k * width * ulna_size_of(f->type),
                            (ptrdiff_t)p->plan->panel_size};
    if (p->widens)
        ulna_dense_widen_panels(p->problem->epilogue.convert, &p->panels,
                                block->groups.count * ulna_divide_up(block->outputs.count, width),
                                p->rows.count * p->columns.count * p->inputs.count * width,
                                p->scratch + p->plan->weights_offset);
}

static void multiply_regions(const pass *p)
{
    const ulna_dense_range rows = p->block->rows, columns = p->block->columns;
    side down, across;
    for (size_t line = 0; line < rows.count; line += down.outputs) {
        down = side_from(&p->problem->rows, rows.first + line, rows.first + rows.count);
        for (size_t pixel = 0; pixel < columns.count; pixel += across.outputs) {
            across = side_from(&p->problem->columns, columns.first + pixel,
                               columns.first + columns.count);
            multiply_region(p, line, pixel, &down, &across);
        }
    }
}

/* Moves on to the next range of up to `step`. After the last it returns false, and starts again. */
static bool advance(ulna_dense_range *range, size_t step, size_t total)
{
    const bool has_more = range->first + range->count < total;
    range->first = has_more ? range->first + range->count : 0;
    range->count = ulna_min(step, total - range->first);
    return has_more;
}

/* Each block of k is summed from zero and then added. */
static void multiply(pass *p)
{
    const ulna_conv_filters *f = &p->problem->filters;
    const ulna_dense_terms *kc = &p->plan->kc;
    p->rows = (ulna_dense_range){0, kc->rows};
    p->columns = (ulna_dense_range){0, kc->columns};
    p->inputs = (ulna_dense_range){0, kc->inputs};
    do {
        find_panels(p);
        multiply_regions(p);
    } while (advance(&p->inputs, kc->inputs, f->inputs) ||
             advance(&p->columns, kc->columns, f->width) || advance(&p->rows, kc->rows, f->height));
}

/* Rounding such a bound to fp16 raises no overflow. */
static bool fits_f16(float bound) { return !(fabsf(bound) > LARGEST_F16) || isinf(bound); }

static unsigned steps_to_fuse(const pass *p)
{
    const ulna_conv_epilogue *e = &p->problem->epilogue;
    const unsigned adds = e->steps & ULNA_CONV_ADD_FIRST;
    if (adds && p->widens)
        return 0;
    const bool clamps =
        e->clamps && (p->kernel->type == ULNA_F32 || (fits_f16(e->low) && fits_f16(e->high)));
    return clamps ? adds | ULNA_CONV_ACTIVATE : adds;
}

static bool is_one_line(const ulna_pixels *pixels, size_t width)
{
    return pixels->line_stride == (ptrdiff_t)width * pixels->pixel_stride;
}

static void finish(const pass *p, const ulna_pixels *y, size_t channels)
{
    const ulna_conv_epilogue *e = &p->problem->epilogue;
    const unsigned steps = e->steps & ~p->fused_steps;
    if (!steps && p->sums.data == y->data)
        return;
    const size_t height = p->block->rows.count, width = p->block->columns.count;
    const size_t lines =
        is_one_line(y, width) && is_one_line(&p->residual, width) ? height : 1; /* at a time */
    for (size_t line = 0; line < height; line += lines) {
        const ulna_conv_sums sums = {
            lines * width,
            channels,
            p->kernel->type,
            ulna_pixel_at(&p->sums, line, 0),
            p->sums.pixel_stride,
            {ulna_pixel_at(&p->residual, line, 0), p->residual.pixel_stride},
            ulna_pixel_at(y, line, 0),
            y->pixel_stride};
        ulna_conv_finish(e, steps, &sums);
    }
}

static ulna_pixels pixels_of(const ulna_image *image, const ulna_dense_block *block, size_t channel)
{
    return (ulna_pixels){
        ulna_image_at(image, block->batch, block->rows.first, block->columns.first, channel),
        image->pixel_stride, image->row_stride};
}

bool ulna_dense_run_block(const ulna_conv_problem *problem, const ulna_dense_plan *plan,
                          const ulna_gemm_taps_kernel *kernel, const ulna_dense_block *block,
                          char *scratch)
{
    const ulna_conv_filters *f = &problem->filters;
    const size_t first = block->groups.first * f->outputs + block->outputs.first;
    const size_t channels = block->groups.count * block->outputs.count;
    const ulna_pixels y = pixels_of(&problem->y, block, first);
    const bool may_overflow = kernel->type == ULNA_F16;
    pass p;
    p.problem = problem;
    p.plan = plan;
    p.kernel = kernel;
    p.block = block;
    p.scratch = scratch;
    p.widens = kernel->type != f->type;
    p.fused_steps = steps_to_fuse(&p);
    p.residual = problem->residual.data ? pixels_of(&problem->residual, block, first) : y;
    p.sums = y;
    const bool y_is_read_later = problem->residual.data == problem->y.data &&
                                 (may_overflow || !(p.fused_steps & ULNA_CONV_ADD_FIRST));
    if (p.widens || y_is_read_later) {
        const ptrdiff_t pixel_size = (ptrdiff_t)channels * float_size(kernel->type);
        p.sums = (ulna_pixels){scratch + plan->sums_offset, pixel_size,
                               (ptrdiff_t)block->columns.count * pixel_size};
    }

    const bool callers_flag = may_overflow && kernel->swap_overflow_flag(false);
    const size_t padding = block->outputs.count % kernel->lanes ? kernel->lanes : 0;
    p.bias = ulna_conv_bias(problem, kernel->type, first, channels, channels + padding, scratch);
    multiply(&p);
    if (may_overflow && kernel->swap_overflow_flag(callers_flag))
        return false;
    finish(&p, &y, channels);
    return true;
}
