#include "src/conv/method/epilogue.h"

#include <math.h>

#include "kernels/api/binary.h"
#include "src/core/select.h"
#include "src/elementwise/activation.h"

void ulna_conv_plan_epilogue(ulna_conv_epilogue *e, const ulna_call *call, ulna_type type,
                             const ulna_conv_options *options)
{
    const ulna_activation *f = &options->activation;
    const bool is_clamp = f->kind == ULNA_ACTIVATION_CLAMP,
               is_relu = f->kind == ULNA_ACTIVATION_RELU;
    *e = (ulna_conv_epilogue){.type = type,
                              .clamps = is_clamp || is_relu,
                              .low = is_clamp  ? f->parameters[0]
                                     : is_relu ? 0
                                               : -INFINITY,
                              .high = is_clamp ? f->parameters[1] : INFINITY,
                              .activation = *f,
                              .convert = ulna_helper_table(call, ulna_convert_list, 0)};
    if (f->kind != ULNA_ACTIVATION_IDENTITY) {
        e->steps = ULNA_CONV_ACTIVATE;
        e->activate[ulna_slot_of(ULNA_F32)] = ulna_activation_kernel(call, f, ULNA_F32);
        if (type == ULNA_F16)
            e->activate[ulna_slot_of(ULNA_F16)] = ulna_activation_kernel(call, f, ULNA_F16);
    }
    if (!options->residual)
        return;
    e->steps |= e->steps && options->adds_residual_last ? ULNA_CONV_ADD_LAST : ULNA_CONV_ADD_FIRST;
    const ulna_binary_kernels *wide = ulna_helper_table(call, ulna_binary_list, 0);
    const ulna_binary_kernels *narrow =
        ulna_helper_table(call, ulna_binary_list, ulna_half_arithmetic_if(type == ULNA_F16));
    e->add[ulna_slot_of(ULNA_F32)] = wide->add.f32;
    e->add[ulna_slot_of(ULNA_F16)] = narrow->add.f16;
}

/* Pixels without gaps are one long row, so that few channels leave no short vectors. */
static void run_step(ulna_map_kernel kernel, const void *parameters, ulna_block *step,
                     ulna_type from, ulna_type to)
{
    const ptrdiff_t x_row = (ptrdiff_t)step->columns * float_size(from);
    if (step->x[0].stride == x_row && step->x[1].stride == x_row &&
        step->y_stride == (ptrdiff_t)step->columns * float_size(to)) {
        step->columns *= step->rows;
        step->rows = 1;
    }
    kernel(step, parameters);
}

/* sums += residual, where only the sums are f32. */
static ULNA_NOINLINE void add_widened(const ulna_conv_epilogue *e, const ulna_conv_sums *b)
{
    float widened[ULNA_TILE_ELEMENTS];
    const strided_rows sums = {b->sums, ULNA_F32, b->sum_stride, float_size(ULNA_F32)};
    const strided_rows residual = {(void *)b->residual.data, e->type, b->residual.stride,
                                   float_size(e->type)};
    for (size_t channel = 0; channel < b->channels; channel += ULNA_TILE_ELEMENTS) {
        const size_t channels = ulna_min(ULNA_TILE_ELEMENTS, b->channels - channel);
        const size_t most_pixels = ULNA_TILE_ELEMENTS / channels;
        const strided_rows tile = dense_rows(widened, ULNA_F32, channels);
        for (size_t pixel = 0; pixel < b->pixels; pixel += most_pixels) {
            const size_t pixels = ulna_min(most_pixels, b->pixels - pixel);
            void *at = matrix_at(sums, pixel, channel).data;
            ulna_convert_rows(e->convert, tile, matrix_at(residual, pixel, channel), pixels,
                              channels);
            ulna_block step = {pixels, channels, at, b->sum_stride,
                               .x = {{at, b->sum_stride}, {widened, tile.row_stride}}};
            run_step(e->add[ulna_slot_of(ULNA_F32)], NULL, &step, ULNA_F32, ULNA_F32);
        }
    }
}

static void describe_step(ulna_block *step, const ulna_conv_sums *b, bool writes_y)
{
    ulna_describe_rows(step, b->pixels, b->channels, b->sums, b->sum_stride,
                       writes_y ? b->y : b->sums, writes_y ? b->y_stride : b->sum_stride);
    step->x[1] = step->x[0];
}

void ulna_conv_finish(const ulna_conv_epilogue *e, unsigned steps, const ulna_conv_sums *b)
{
    const bool converts = b->sum_type != e->type;
    const size_t slot = ulna_slot_of(b->sum_type);
    ulna_block step;
    for (unsigned left = steps; left;) {
        const bool activates = (left & (0 - left)) == ULNA_CONV_ACTIVATE;
        left &= left - 1;
        describe_step(&step, b, !left && !converts);
        if (activates) {
            run_step(e->activate[slot], &e->activation, &step, b->sum_type, b->sum_type);
        } else if (converts) {
            add_widened(e, b);
        } else {
            step.x[1] = b->residual;
            run_step(e->add[slot], NULL, &step, b->sum_type, b->sum_type);
        }
    }
    if (converts || (!steps && b->sums != b->y)) {
        describe_step(&step, b, true);
        run_step(ulna_conversion(e->convert, b->sum_type, e->type), NULL, &step, b->sum_type,
                 e->type);
    }
}
