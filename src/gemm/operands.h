/* The checks of the tensors that meet a product's weights. */
#ifndef ULNA_GEMM_OPERANDS_H
#define ULNA_GEMM_OPERANDS_H

#include "src/core/check.h"
#include "src/gemm/weights.h"

/* A checked x is [..., inputs]. */
static inline ulna_status ulna_gemm_check_inputs(const ulna_call *call, const ulna_tensor *x,
                                                 const ulna_gemm_weights *weights)
{
    ULNA_REQUIRE(call, x->rank >= 1, "x", "rank must be at least 1");
    ULNA_REQUIRE(call, x->shape[x->rank - 1] == (int64_t)weights->inputs, "x",
                 "the last extent must be the weights' inputs", x->shape[x->rank - 1],
                 (int64_t)weights->inputs);
    return ULNA_OK;
}

/* x is floating and [..., inputs], and the bias is null or [outputs]. */
ulna_status ulna_gemm_check_operands(const ulna_call *call, const ulna_tensor *x,
                                     const ulna_gemm_weights *weights, const ulna_tensor *bias);

/* Null, or of y's type and broadcast to y, and either y itself or apart from it. */
static inline ulna_status
ulna_gemm_check_residual(const ulna_call *call, const ulna_tensor *residual, const ulna_tensor *y)
{
    if (!residual)
        return ULNA_OK;
    ULNA_TRY(ulna_check_input(call, "residual", residual, ULNA_TYPE_BIT(y->type)));
    ULNA_TRY(ulna_check_broadcast(call, "residual", residual, y->rank, y->shape));
    return ulna_check_same_or_apart(call, "residual", residual, y);
}

#endif
