#include "ulna/conv.h"

#include "src/conv/direct.h"
#include "src/conv/filters.h"
#include "src/conv/staging.h"
#include "src/core/select.h"
#include "src/core/tasks.h"
#include "src/core/window.h"
#include "src/elementwise/activation.h"
#include "src/gemm/operands.h"

static ulna_status check_epilogue(const ulna_call *call, const ulna_conv_options *options,
                                  const ulna_tensor *y)
{
    const ulna_tensor *bias = options->bias;
    if (bias) {
        ULNA_TRY(ulna_check_input(call, "bias", bias, ULNA_FLOAT_TYPES));
        ULNA_TRY(ulna_check_shape(call, "bias", bias, 1, &y->shape[1]));
        ULNA_TRY(ulna_check_apart(call, "bias", bias, y));
    }
    ULNA_TRY(ulna_gemm_check_residual(call, options->residual, y));
    return ulna_check_activation(call, "activation", &options->activation);
}

/* A single channel counts as adjacent. */
static ulna_image image_of(const ulna_tensor *tensor, const ulna_tensor *whole)
{
    ulna_image image = ulna_image_of(tensor, whole->rank);
    if (whole->shape[1] == 1)
        image.channel_stride = float_size(tensor->type);
    return image;
}

static void describe_operands(ulna_conv_problem *p, const ulna_call *call, const ulna_tensor *x,
                              const ulna_tensor *y, const ulna_conv_options *options)
{
    const ulna_tensor *bias = options->bias;
    p->batch = (size_t)x->shape[0];
    p->x = image_of(x, x);
    p->y = image_of(y, y);
    p->residual = options->residual ? image_of(options->residual, y) : (ulna_image){.data = NULL};
    p->bias = bias ? (strided_rows){bias->data, bias->type, 0, ulna_byte_stride(bias, 0)}
                   : (strided_rows){.data = NULL};
    p->flushes_f16 = call->kernel->needs & ULNA_HALF_ARITHMETIC && !ulna_half_arithmetic_if(true);
    ulna_conv_plan_epilogue(&p->epilogue, call, x->type, options);
}

static unsigned operands_to_stage(const ulna_call *call, const ulna_conv_method *method,
                                  const ulna_conv_problem *p, bool has_residual)
{
    const ptrdiff_t size = float_size(p->filters.type);
    unsigned staged =
        (p->x.channel_stride != size ? ULNA_CONV_X : 0u) |
        (p->y.channel_stride != size ? ULNA_CONV_Y : 0u) |
        (has_residual && p->residual.channel_stride != size ? ULNA_CONV_RESIDUAL : 0u);
    if (!staged || !method->takes_in_place)
        return staged;
    const unsigned left = staged & ~method->takes_in_place(call, p);
    /* A staged residual goes through y, and the method has not agreed to any other mixture. */
    return left & ~(unsigned)ULNA_CONV_X ? left | (staged & ~(unsigned)ULNA_CONV_X) : left;
}

static ulna_status run(ulna_call *call, const ulna_conv_method *method, ulna_conv_problem *p,
                       bool has_residual)
{
    const ulna_conv_filters *f = &p->filters;
    const size_t outputs = p->batch * p->rows.output * p->columns.output * f->groups * f->outputs;
    if (outputs == 0 || p->rows.input == 0 || p->columns.input == 0)
        method = &ulna_conv_direct;
    ulna_call_spare_threads(call, outputs, ulna_filter_length(f));
    const unsigned staged = operands_to_stage(call, method, p, has_residual);
    if (staged)
        return ulna_conv_run_staged(call, method, p, staged);
    if (method->scratch_size)
        ULNA_TRY(ulna_call_reserve(call, 0, method->scratch_size(call, f)));
    if (!ulna_call_answer(call) && outputs > 0)
        method->run(call, p);
    return ULNA_OK;
}

ulna_status ulna_conv(const ulna_context *context, const ulna_tensor *x,
                      const ulna_packed_filters *filters, const ulna_tensor *y,
                      const ulna_conv_options *options)
{
    ulna_call call;
    ulna_conv_options given = ULNA_CONV_OPTIONS_INIT;
    const ulna_conv_method *method;
    ulna_conv_problem p;
    ULNA_TRY(ulna_call_begin(&call, context));
    ULNA_TRY(ULNA_READ_OPTIONS(&call, options, &given));
    ULNA_TRY(ulna_conv_open_filters(&call, filters, &given, &method, &p.filters));
    ULNA_TRY(ulna_conv_check_x(&call, filters, x));
    ULNA_TRY(
        ulna_place_window(&call, &given.window, filters->kernel, false, x, &p.rows, &p.columns));
    ULNA_TRY(ulna_check_window_output(&call, &y, x, filters->outputs, &p.rows, &p.columns));
    ULNA_TRY(ulna_check_apart(&call, "x", x, y));
    ULNA_TRY(ulna_conv_check_filters_apart(&call, &p.filters, y));
    ULNA_TRY(check_epilogue(&call, &given, y));
    describe_operands(&p, &call, x, y, &given);
    return run(&call, method, &p, given.residual != NULL);
}
