#include "tests/kit/cases/linear.h"

#include <string.h>

#include "tests/kit/guarded.h"

void test_case_allocate_packed(test_case_run *run, ulna_packed_weights *packed)
{
    run->prepared_size = ((size_t)packed->size + 3) / 4 * 4; /* so that its start is aligned */
    run->prepared = packed->data = guarded_allocate(run->prepared_size, GUARD_AFTER);
    memset(packed->data, PADDING_BYTE, run->prepared_size);
}

ulna_status test_case_pack_weights(const ulna_context *context, test_case_run *run)
{
    const ulna_tensor *weights = run->tensors[LINEAR_WEIGHTS];
    ulna_packed_weights packed;
    const ulna_status status = ulna_describe_packed_weights(context, weights, &packed);
    if (status != ULNA_OK)
        return status;
    test_case_allocate_packed(run, &packed);
    return ulna_pack_weights(context, weights, &packed);
}

ulna_packed_weights test_case_packed_weights(const test_case_run *run)
{
    const ulna_tensor *weights = run->tensors[LINEAR_WEIGHTS];
    return (ulna_packed_weights){.type = weights->type,
                                 .inputs = weights->shape[0],
                                 .outputs = weights->shape[1],
                                 .size = run->prepared_size,
                                 .data = run->prepared};
}

static ulna_status call_linear(const ulna_context *context, const test_case_run *run)
{
    const ulna_packed_weights packed = test_case_packed_weights(run);
    ulna_linear_options options = *(const ulna_linear_options *)run->test_case->settings;
    options.bias = run->tensors[LINEAR_BIAS];
    options.residual = run->tensors[LINEAR_RESIDUAL];
    return ulna_linear(context, run->tensors[LINEAR_X], &packed, run->tensors[LINEAR_Y], &options);
}

test_case linear_test_case(ulna_tensor x, ulna_type weight_type, int64_t outputs,
                           const ulna_linear_options *options)
{
    static const ulna_linear_options defaults = ULNA_LINEAR_OPTIONS_INIT;
    options = options ? options : &defaults;
    const int64_t inputs = x.shape[x.rank - 1];
    ulna_tensor y = x;
    y.shape[y.rank - 1] = outputs;
    const tolerance bound = options->sum_in_f16 ? F16_SUM_TOLERANCE : reduction_tolerance(x.type);
    return (test_case){
        .name = "linear",
        .operands = {[LINEAR_X] = test_case_input(x, -1, 1),
                     [LINEAR_WEIGHTS] = test_case_input(SHAPE(weight_type, inputs, outputs), -1, 1),
                     [LINEAR_BIAS] = test_case_input(SHAPE(x.type, outputs), -1, 1),
                     [LINEAR_Y] =
                         test_case_output(ulna_dense(y.type, NULL, y.rank, y.shape), bound)},
        .call = call_linear,
        .prepare = test_case_pack_weights,
        .settings = options};
}

test_case with_residual(test_case linear)
{
    linear.operands[LINEAR_RESIDUAL] = test_case_input(linear.operands[LINEAR_Y].shape, -1, 1);
    linear.in_place_input = LINEAR_RESIDUAL;
    linear.in_place_output = LINEAR_Y;
    return linear;
}
