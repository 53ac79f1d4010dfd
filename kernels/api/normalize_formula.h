/* What every normalization computes, in the terms that the oracle and the vector kernels share:
 *
 *     t = x + skip + skip_bias
 *     y = (t - mean) / divisor * scale + bias
 *     divisor = root(max(spread + inner_epsilon, floor)) + outer_epsilon */
#ifndef ULNA_KERNELS_API_NORMALIZE_FORMULA_H
#define ULNA_KERNELS_API_NORMALIZE_FORMULA_H

#include <stdbool.h>

/* The operands that have a value for each element. All but x and y may be absent. */
enum {
    NORM_X,
    NORM_SKIP,
    NORM_SKIP_BIAS,
    NORM_Y,
    NORM_SUM,
    NORM_SCALE,
    NORM_BIAS,
    NORM_ELEMENT_OPERANDS,
    NORM_TERMS = NORM_Y /* the operands that make up t */
};

/* What is added up over a set, of d = t - centre, to find its spread. */
typedef enum {
    NORM_MAGNITUDES, /* |d| */
    NORM_SQUARES,    /* d^2, about a centre of 0 */
    NORM_DEVIATIONS  /* d^2, about the mean */
} ulna_norm_measure;

typedef struct {
    ulna_norm_measure measure; /* of the spread. The mean is 0 but for NORM_DEVIATIONS. */
    bool averages;             /* the spread is the measure's mean rather than its sum */
    bool takes_root;
    bool only_centres; /* the divisor is 1 */
    float inner_epsilon;
    float floor;
    float outer_epsilon;
} ulna_norm_formula;

#endif
