#include "src/conv/direct.h"

#include "kernels/api/elements.h"
#include "src/core/tasks.h"

static const ulna_kernel *kernels(const ulna_conv_filters *filters)
{
    (void)filters;
    return ulna_conv_direct_list;
}

static size_t packed_size(const ulna_call *call, const ulna_conv_filters *f)
{
    (void)call;
    return ulna_saturating_mul(f->groups * f->outputs * ulna_filter_length(f), sizeof(float));
}

static void pack(const ulna_call *call, const ulna_conv_filters *f, const ulna_conv_source *source)
{
    (void)call;
    float *packed = f->packed;
    for (size_t output = 0; output < f->groups * f->outputs; output++)
        for (size_t row = 0; row < f->height; row++)
            for (size_t column = 0; column < f->width; column++)
                for (size_t input = 0; input < f->inputs; input++)
                    *packed++ = (float)ulna_get_real(
                        f->type, ulna_conv_source_at(source, output, input, row, column), 0);
}

static double activate(const ulna_conv_epilogue *e, double sum)
{
    float value = (float)sum;
    ulna_map_rows(e->activate[ulna_slot_of(ULNA_F32)], &e->activation, 1, 1, &value, 0, &value, 0);
    return value;
}

static void compute_pixel(const ulna_conv_problem *p, size_t batch, size_t row, size_t column)
{
    const ulna_conv_filters *f = &p->filters;
    const unsigned steps = p->epilogue.steps;
    ulna_conv_terms terms = {.type = f->type,
                             .x = &p->x,
                             .rows = &p->rows,
                             .columns = &p->columns,
                             .batch = batch,
                             .row_taps = ulna_taps_inside(&p->rows, row),
                             .column_taps = ulna_taps_inside(&p->columns, column),
                             .inputs = f->inputs};
    const bool has_terms = f->inputs && terms.row_taps.count && terms.column_taps.count;
    for (size_t output = 0; output < f->groups * f->outputs; output++) {
        double sum = 0, residual = 0;
        if (has_terms) {
            terms.first_input = output / f->outputs * f->inputs;
            terms.filter = (const float *)f->packed + output * ulna_filter_length(f);
            sum = ulna_conv_direct_sum(&terms);
        }
        if (p->bias.data)
            sum += ulna_get_real(p->bias.type, matrix_at(p->bias, 0, output).data, 0);
        if (p->residual.data)
            residual =
                ulna_get_real(f->type, ulna_image_at(&p->residual, batch, row, column, output), 0);
        if (steps & ULNA_CONV_ADD_FIRST)
            sum += residual;
        if (steps & ULNA_CONV_ACTIVATE)
            sum = activate(&p->epilogue, sum);
        if (steps & ULNA_CONV_ADD_LAST)
            sum += residual;
        ulna_set_real(f->type, ulna_image_at(&p->y, batch, row, column, output), 0, sum);
    }
}

static void compute_pixels(const void *job, size_t first, size_t end, void *scratch)
{
    (void)scratch;
    const ulna_conv_problem *p = job;
    const size_t height = p->rows.output, width = p->columns.output;
    for (size_t pixel = first; pixel < end; pixel++)
        compute_pixel(p, pixel / width / height, pixel / width % height, pixel % width);
}

static void run(ulna_call *call, const ulna_conv_problem *p)
{
    const ulna_conv_filters *f = &p->filters;
    ulna_run_tasks(call, p->batch * p->rows.output * p->columns.output,
                   ulna_grain_for(f->groups * f->outputs * ulna_filter_length(f)), compute_pixels,
                   p);
}

static unsigned takes_in_place(const ulna_call *call, const ulna_conv_problem *problem)
{
    (void)call;
    (void)problem;
    return ULNA_CONV_X | ULNA_CONV_Y | ULNA_CONV_RESIDUAL;
}

const ulna_conv_method ulna_conv_direct = {.kernels = kernels,
                                           .packed_size = packed_size,
                                           .pack = pack,
                                           .run = run,
                                           .takes_in_place = takes_in_place};
