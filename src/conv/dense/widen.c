#include "src/conv/dense/widen.h"

#include "src/core/rows.h"

/* One axis of the copy holds `sets` of `positions` each. */
typedef struct {
    size_t sets, positions;
    ptrdiff_t set_stride, position_stride; /* in x */
    size_t output_step, tap_step;          /* in the copy, in positions */
} copied_axis;

/* Where the windows leave no gaps, each position is copied once. Otherwise each tap gets a set. */
static copied_axis copy_axis(size_t outputs, ptrdiff_t output_stride, size_t taps,
                             ptrdiff_t tap_stride)
{
    if (tap_stride != 0 && output_stride % tap_stride == 0) {
        const size_t step = (size_t)(output_stride / tap_stride);
        if (step <= taps)
            return (copied_axis){1, (outputs - 1) * step + taps, 0, tap_stride, step, 1};
    }
    return (copied_axis){taps, outputs, tap_stride, output_stride, 1, outputs};
}

void ulna_dense_widen_x(const ulna_convert_kernels *convert, ulna_gemm_taps_block *block,
                        void *copy)
{
    ulna_gemm_taps *taps = &block->taps;
    const copied_axis down =
        copy_axis(block->lines, block->x.line_stride, taps->rows, taps->row_stride);
    const copied_axis across =
        copy_axis(block->pixels, block->x.pixel_stride, taps->runs, taps->run_stride);
    const bool is_one_run = across.position_stride == (ptrdiff_t)taps->inputs * taps->input_stride;
    const size_t length = across.positions * taps->inputs;
    float *to = copy;
    for (size_t i = 0; i < down.sets * down.positions; i++) {
        const void *line = ulna_step(ulna_step(block->x.data, i / down.positions, down.set_stride),
                                     i % down.positions, down.position_stride);
        for (size_t set = 0; set < across.sets; set++, to += length) {
            const strided_rows from = {ulna_step(line, set, across.set_stride), ULNA_F16,
                                       across.position_stride, taps->input_stride};
            ulna_convert_rows(convert, dense_rows(to, ULNA_F32, taps->inputs), from,
                              is_one_run ? 1 : across.positions,
                              is_one_run ? length : taps->inputs);
        }
    }
    const size_t pixel_size = taps->inputs * sizeof(float);
    const size_t line_size = across.sets * length * sizeof(float);
    block->x = (ulna_pixels){copy, (ptrdiff_t)(across.output_step * pixel_size),
                             (ptrdiff_t)(down.output_step * line_size)};
    taps->row_stride = (ptrdiff_t)(down.tap_step * line_size);
    taps->run_stride = (ptrdiff_t)(across.tap_step * pixel_size);
    taps->input_stride = sizeof(float);
}

void ulna_dense_widen_panels(const ulna_convert_kernels *convert, ulna_rows *panels, size_t count,
                             size_t length, void *copy)
{
    const ptrdiff_t stride = (ptrdiff_t)(length * sizeof(float));
    ulna_map_rows(ulna_conversion(convert, ULNA_F16, ULNA_F32), NULL, count, length, panels->data,
                  panels->stride, copy, stride);
    *panels = (ulna_rows){copy, stride};
}
