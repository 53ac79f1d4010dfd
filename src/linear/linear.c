#include "ulna/linear.h"

#include "src/core/check.h"
#include "src/elementwise/activation.h"
#include "src/gemm/operands.h"
#include "src/gemm/tensors.h"
#include "src/linear/integer.h"

#define LONGEST_F16_SUM 384

static ulna_status check_tensors(ulna_call *call, const ulna_tensor *x,
                                 const ulna_gemm_weights *weights, const ulna_tensor **y,
                                 const ulna_tensor *bias)
{
    ULNA_TRY(ulna_gemm_check_operands(call, x, weights, bias));
    const int32_t last = x->rank - 1;
    int64_t shape[ULNA_MAX_RANK];
    for (int32_t axis = 0; axis < last; axis++)
        shape[axis] = x->shape[axis];
    shape[last] = (int64_t)weights->outputs;
    ULNA_TRY(ulna_check_output(call, "y", y, x->type, x->rank, shape));
    ULNA_TRY(ulna_check_apart(call, "x", x, *y));
    return ulna_check_apart(call, "bias", bias, *y);
}

ulna_status ulna_linear(const ulna_context *context, const ulna_tensor *x,
                        const ulna_packed_weights *weights, const ulna_tensor *y,
                        const ulna_linear_options *options)
{
    ulna_call call;
    ulna_linear_options chosen = ULNA_LINEAR_OPTIONS_INIT;
    ulna_gemm_weights opened;
    ULNA_TRY(ulna_call_begin(&call, context));
    ULNA_TRY(ulna_read_struct(&call, "options", options, &chosen, sizeof chosen,
                              offsetof(ulna_linear_options, residual)));
    ULNA_TRY(ulna_check_reserved(&call, chosen.reserved));
    ULNA_TRY(ulna_gemm_open_weights(&call, weights, x, chosen.sum_in_f16, &opened));
    const ulna_integer_format *integer = ulna_integer_format_of(weights, &opened);
    if (integer)
        return integer->linear(&call, &opened, x, y, &chosen);
    ULNA_REQUIRE(&call,
                 !chosen.x_scales && !chosen.x_zero_points && !chosen.weight_scales &&
                     !chosen.weight_zero_points,
                 "options",
                 "scales and zero points need weights that are packed for ULNA_X_INT8_ROWS or "
                 "ULNA_X_UINT8_TENSOR");
    ULNA_TRY(check_tensors(&call, x, &opened, &y, chosen.bias));
    ULNA_TRY(ulna_gemm_check_residual(&call, chosen.residual, y));
    ULNA_TRY(ulna_gemm_check_weights_apart(&call, &opened, y));
    ULNA_TRY(ulna_check_activation(&call, "activation", &chosen.activation));

    ulna_gemm gemm;
    gemm.weights = &opened;
    gemm.caller_pads_x = false;
    gemm.allows_workspace = chosen.allows_workspace;
    gemm.bias = chosen.bias;
    gemm.activation = chosen.activation;
    gemm.longest_f16_sum = LONGEST_F16_SUM;
    return ulna_gemm_run(&call, &gemm, x, chosen.residual, y);
}
