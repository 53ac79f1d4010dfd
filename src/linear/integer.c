#include "src/linear/integer.h"

#include "kernels/api/gemm_i8.h"
#include "src/core/check.h"
#include "src/elementwise/activation.h"
#include "src/gemm/integer.h"
#include "src/gemm/operands.h"

static bool is_codes(const ulna_tensor *tensor)
{
    return ULNA_TYPE_BIT(tensor->type) & ULNA_BYTE_TYPES;
}

/* Null, or an input that broadcasts to `shape` and is apart from y. */
static ulna_status check_optional(const ulna_call *call, const char *name,
                                  const ulna_tensor *tensor, uint32_t types, int32_t rank,
                                  const int64_t *shape, const ulna_tensor *y)
{
    if (!tensor)
        return ULNA_OK;
    ULNA_TRY(ulna_check_input(call, name, tensor, types));
    ULNA_TRY(ulna_check_broadcast(call, name, tensor, rank, shape));
    return ulna_check_apart(call, name, tensor, y);
}

static ulna_status check_x_and_y(ulna_call *call, const ulna_gemm_weights *weights,
                                 const ulna_tensor *x, const ulna_tensor **y)
{
    ULNA_TRY(ulna_check_input(call, "x", x, ULNA_FLOAT_TYPES | ULNA_BYTE_TYPES));
    ULNA_TRY(ulna_gemm_check_inputs(call, x, weights));
    const ulna_type type = *y ? (*y)->type : is_codes(x) ? ULNA_F32 : x->type;
    if (*y)
        ULNA_TRY(ulna_check_input(call, "y", *y,
                                  ULNA_FLOAT_TYPES | ULNA_BYTE_TYPES | ULNA_TYPE_BIT(ULNA_I32)));
    if (type == ULNA_I32 && !is_codes(x))
        return ULNA_FAIL(call, ULNA_UNSUPPORTED, "y", "type may be i32 only if x is i8 or u8",
                         x->type);
    int64_t shape[ULNA_MAX_RANK];
    memcpy(shape, x->shape, sizeof shape);
    shape[x->rank - 1] = (int64_t)weights->outputs;
    ULNA_TRY(ulna_check_output(call, "y", y, type, x->rank, shape));
    if (is_codes(*y))
        ULNA_TRY(ulna_check_quantization(call, "y", *y));
    return ulna_check_apart(call, "x", x, *y);
}

static ulna_status check_quantization_of_x(const ulna_call *call, const ulna_tensor *x,
                                           const ulna_tensor *y, const ulna_linear_options *options)
{
    if (!is_codes(x)) {
        ULNA_REQUIRE(call, !options->x_scales && !options->x_zero_points, "options",
                     "x_scales and x_zero_points need an x of i8 or u8", x->type);
        return ULNA_OK;
    }
    ulna_tensor used = *x; /* its own scale and zero point, where they count */
    if (options->x_scales || y->type == ULNA_I32)
        used.scale = 1;
    if (options->x_zero_points)
        used.zero_point = 0;
    ULNA_TRY(ulna_check_quantization(call, "x", &used));
    used.shape[x->rank - 1] = 1;
    ULNA_TRY(check_optional(call, "x_scales", options->x_scales, ULNA_FLOAT_TYPES, x->rank,
                            used.shape, y));
    return check_optional(call, "x_zero_points", options->x_zero_points, ULNA_TYPE_BIT(x->type),
                          x->rank, used.shape, y);
}

static ulna_status check_columns(const ulna_call *call, const ulna_gemm_weights *weights,
                                 const ulna_tensor *y, const ulna_linear_options *options)
{
    const int64_t outputs = (int64_t)weights->outputs;
    ULNA_TRY(check_optional(call, "weight_scales", options->weight_scales, ULNA_FLOAT_TYPES, 1,
                            &outputs, y));
    ULNA_TRY(check_optional(call, "weight_zero_points", options->weight_zero_points,
                            ULNA_TYPE_BIT(weights->layout.code_type), 1, &outputs, y));
    if (!options->bias)
        return ULNA_OK;
    ULNA_TRY(ulna_check_input(call, "bias", options->bias,
                              y->type == ULNA_I32 ? ULNA_TYPE_BIT(ULNA_I32) : ULNA_FLOAT_TYPES));
    ULNA_TRY(ulna_check_shape(call, "bias", options->bias, 1, &outputs));
    return ulna_check_apart(call, "bias", options->bias, y);
}

static ulna_status check_epilogue(const ulna_call *call, const ulna_tensor *y,
                                  const ulna_linear_options *options)
{
    ULNA_TRY(ulna_check_activation(call, "activation", &options->activation));
    ULNA_REQUIRE(call,
                 y->type != ULNA_I32 ||
                     (!options->x_scales && !options->weight_scales && !options->residual &&
                      options->activation.kind == ULNA_ACTIVATION_IDENTITY),
                 "options", "an i32 y takes no scales, residual or activation");
    if (is_codes(y))
        return check_optional(call, "residual", options->residual, ULNA_FLOAT_TYPES, y->rank,
                              y->shape, y);
    return ulna_gemm_check_residual(call, options->residual, y);
}

static ulna_status linear(ulna_call *call, const ulna_gemm_weights *weights, const ulna_tensor *x,
                          const ulna_tensor *y, const ulna_linear_options *options)
{
    ULNA_TRY(check_x_and_y(call, weights, x, &y));
    ULNA_TRY(check_quantization_of_x(call, x, y, options));
    ULNA_TRY(check_columns(call, weights, y, options));
    ULNA_TRY(check_epilogue(call, y, options));
    ULNA_TRY(ulna_gemm_check_weights_apart(call, weights, y));
    return ulna_gemm_run_integers(call, weights, x, y, options);
}

const ulna_weight_format *ulna_format_i8(void)
{
    static const ulna_integer_format format = {{ULNA_FORMAT_I8,
                                                "i8",
                                                {[ULNA_X_FLOAT] = ulna_i8_float_list,
                                                 [ULNA_X_INT8_ROWS] = ulna_i8_int8_list,
                                                 [ULNA_X_UINT8_TENSOR] = ulna_i8_int8_list}},
                                               linear};
    return &format.format;
}
