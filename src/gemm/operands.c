#include "src/gemm/operands.h"

ulna_status ulna_gemm_check_operands(const ulna_call *call, const ulna_tensor *x,
                                     const ulna_gemm_weights *weights, const ulna_tensor *bias)
{
    ULNA_TRY(ulna_check_input(call, "x", x, ULNA_FLOAT_TYPES));
    ULNA_TRY(ulna_gemm_check_inputs(call, x, weights));
    if (!bias)
        return ULNA_OK;
    ULNA_TRY(ulna_check_input(call, "bias", bias, ULNA_FLOAT_TYPES));
    return ulna_check_shape(call, "bias", bias, 1, (const int64_t[]){(int64_t)weights->outputs});
}
