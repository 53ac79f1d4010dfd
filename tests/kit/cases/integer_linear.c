#include "tests/kit/cases/integer_linear.h"

#include "tests/kit/cases/linear.h"

static ulna_quantized_weights weights_of(const test_case_run *run)
{
    ulna_quantized_weights weights = ULNA_QUANTIZED_WEIGHTS_INIT;
    weights.format = ulna_format_i8();
    weights.x_format = ((const integer_case *)run->test_case->settings)->x_format;
    weights.codes = run->tensors[INTEGER_CODES];
    weights.inputs = weights.codes->shape[1];
    weights.scales = run->tensors[INTEGER_SCALES];
    weights.zero_points = run->tensors[INTEGER_ZERO_POINTS];
    return weights;
}

ulna_status integer_packed_weights(const ulna_context *context, const test_case_run *run,
                                   ulna_packed_weights *packed)
{
    const ulna_quantized_weights weights = weights_of(run);
    const ulna_status status = ulna_describe_quantized_weights(context, &weights, packed);
    packed->data = run->prepared;
    return status;
}

static ulna_status pack(const ulna_context *context, test_case_run *run)
{
    const ulna_quantized_weights weights = weights_of(run);
    ulna_packed_weights packed;
    const ulna_status status = integer_packed_weights(context, run, &packed);
    if (status != ULNA_OK)
        return status;
    test_case_allocate_packed(run, &packed);
    return ulna_pack_quantized_weights(context, &weights, &packed);
}

static ulna_status call(const ulna_context *context, const test_case_run *run)
{
    const integer_case *settings = run->test_case->settings;
    ulna_packed_weights packed;
    const ulna_status status = integer_packed_weights(context, run, &packed);
    if (status != ULNA_OK)
        return status;
    ulna_linear_options options = ULNA_LINEAR_OPTIONS_INIT;
    if (settings->activation)
        options.activation = *settings->activation;
    options.bias = run->tensors[INTEGER_BIAS];
    options.residual = run->tensors[INTEGER_RESIDUAL];
    options.x_scales = run->tensors[INTEGER_X_SCALES];
    options.x_zero_points = run->tensors[INTEGER_X_ZERO_POINTS];
    options.weight_scales = run->tensors[INTEGER_WEIGHT_SCALES];
    options.weight_zero_points = run->tensors[INTEGER_WEIGHT_ZERO_POINTS];
    return ulna_linear(context, run->tensors[INTEGER_X], &packed, run->tensors[INTEGER_Y],
                       &options);
}

test_case integer_linear_test_case(ulna_tensor x, int64_t outputs, const integer_case *settings)
{
    const int64_t inputs = x.shape[x.rank - 1];
    ulna_tensor y = x;
    y.shape[y.rank - 1] = outputs;
    y = ulna_dense(settings->y, NULL, y.rank, y.shape);
    if (y.type == ULNA_I8 || y.type == ULNA_U8)
        y = ulna_quantized(y, 0.3f, y.type == ULNA_U8 ? 117 : -11);
    if (!type_is_floating(x.type))
        x = ulna_quantized(x, 0.03f, x.type == ULNA_U8 ? 101 : 9);
    const operand bias = y.type == ULNA_I32 ? test_case_input(SHAPE(ULNA_I32, outputs), -2e9, 2e9)
                                            : test_case_input(SHAPE(ULNA_F32, outputs), -1, 1);
    return (test_case){
        .name = "linear on integers",
        .operands = {[INTEGER_X] = type_is_floating(x.type) ? test_case_input(x, -3, 5)
                                                            : test_case_any_input(x),
                     [INTEGER_CODES] = test_case_any_input(SHAPE(settings->codes, outputs, inputs)),
                     [INTEGER_BIAS] = bias,
                     [INTEGER_Y] = test_case_output(y, TOLERANCE_EXACT),
                     [INTEGER_SCALES] = test_case_input(SHAPE(ULNA_F32, outputs), -0.01, 0.01),
                     [INTEGER_ZERO_POINTS] = test_case_any_input(SHAPE(settings->codes, outputs))},
        .call = call,
        .prepare = pack,
        .settings = settings};
}
