/* The product at the start of activation.c's pattern, and that pattern's slots. */
#ifndef ULNA_PATTERNS_PRODUCT_H
#define ULNA_PATTERNS_PRODUCT_H

#include "patterns/pattern.h"

/* GELU is x / 2 * (1 + curve), with its two products in any order. */
enum {
    ACTIVATED = FIRST_SLOT,
    VALUE,
    LAST_RESIDUAL,
    FACTOR,
    GATED,
    HALF_X,
    HALF_GATE,
    GATE,
    CURVE,
    ERF_INPUT,
    TANH_INPUT,
    CUBIC,
    SMALL_CUBE,
    CUBE,
    SQUARE,
    SIGMOID,
    SLOPED,
    SLOPE,
    HARD_SIGMOID,
    X,
    RESIDUAL,
    BIASED,
    BIAS,
    PRODUCT,
    CONV, /* before a batch norm */

    /* The outputs of DequantizeLinear nodes. */
    REAL_X,
    REAL_WEIGHTS,
    REAL_BIAS,

    /* Cast(MatMulInteger(codes, weights)) * scales. */
    REAL_SUMS,
    SUMS,
    SCALES,
    X_SCALE,
    WEIGHT_SCALE,
    CODES,

    INPUT
};
_Static_assert((int)INPUT < MAX_SLOTS, "a match has no room for these slots");

/* Whether the pattern ends in a QuantizeLinear. */
static inline bool quantizes(const match *m)
{
    return is_one_of(m->nodes[RESULT], "QuantizeLinear");
}

/* Fills in the step for the product, its bias and residual, and the quantizing of its result. */
bool build_product(const match *m, step *s);

#endif
