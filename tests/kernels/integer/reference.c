#include "tests/kernels/integer/reference.h"

#include <math.h>
#include <string.h>

#include "tests/kit/guarded.h"

typedef struct {
    const test_case *t;
    const test_case_values *values;
    size_t rows, inputs, outputs;
} problem;

/* Element `index` of an operand of `count` elements, or of a shorter one that each `count` / its
 * own in a row share. */
static double value_of(const problem *p, int which, size_t index, size_t count, double if_absent)
{
    const operand *o = &p->t->operands[which];
    if (o->role == OPERAND_ABSENT)
        return if_absent;
    const size_t own = (size_t)ulna_element_count(&o->shape);
    return element_get(o->shape.type, p->values->operands[which], index / (count / own));
}

static float x_at(const problem *p, size_t index)
{
    return (float)value_of(p, INTEGER_X, index, p->rows * p->inputs, 0);
}

static float clamp(float value, float low, float high) { return fminf(fmaxf(value, low), high); }

typedef struct {
    float scale, zero_point;
} quantization;

static quantization dynamic_quantization(const problem *p)
{
    float low = 0, high = 0;
    for (size_t i = 0; i < p->rows * p->inputs; i++) {
        const float value = isfinite(x_at(p, i)) ? x_at(p, i) : 0;
        low = fminf(low, value);
        high = fmaxf(high, value);
    }
    const float scale = high == low            ? 1
                        : isfinite(high - low) ? (high - low) / 255
                                               : high / 255 - low / 255;
    return (quantization){scale, rintf(clamp(-low / scale, 0, 255))};
}

/* Writes a row's codes less their zero point, and returns its scale. */
static float row_steps(const problem *p, size_t row, quantization dynamic, int32_t *steps)
{
    const ulna_tensor *x = &p->t->operands[INTEGER_X].shape;
    const size_t first = row * p->inputs;
    if (!type_is_floating(x->type)) {
        const double zero_point = value_of(p, INTEGER_X_ZERO_POINTS, row, p->rows, x->zero_point);
        for (size_t k = 0; k < p->inputs; k++)
            steps[k] = (int32_t)(x_at(p, first + k) - zero_point);
        return (float)value_of(p, INTEGER_X_SCALES, row, p->rows, x->scale);
    }
    memset(steps, 0, p->inputs * sizeof *steps);
    float largest = 0;
    for (size_t k = 0; k < p->inputs; k++) {
        if (!isfinite(x_at(p, first + k)))
            return NAN;
        largest = fmaxf(largest, fabsf(x_at(p, first + k)));
    }
    if (((const integer_case *)p->t->settings)->x_format == ULNA_X_UINT8_TENSOR) {
        for (size_t k = 0; k < p->inputs; k++)
            steps[k] = (int32_t)clamp(rintf(x_at(p, first + k) / dynamic.scale),
                                      -dynamic.zero_point, 255 - dynamic.zero_point);
        return dynamic.scale;
    }
    const float scale = largest / 127;
    if (scale < 0x1p-120f)
        return 0;
    for (size_t k = 0; k < p->inputs; k++)
        steps[k] = (int32_t)rintf(x_at(p, first + k) * (1 / scale));
    return scale;
}

static double result_at(const problem *p, size_t row, size_t n, const int32_t *steps, float x_scale)
{
    const ulna_tensor *codes = &p->t->operands[INTEGER_CODES].shape;
    const ulna_tensor *y = &p->t->operands[INTEGER_Y].shape;
    const size_t all = p->outputs;
    const int32_t zero_point =
        (int32_t)value_of(p, INTEGER_WEIGHT_ZERO_POINTS, n, all,
                          value_of(p, INTEGER_ZERO_POINTS, n, all, codes->zero_point));
    const float scale = (float)value_of(p, INTEGER_WEIGHT_SCALES, n, all,
                                        value_of(p, INTEGER_SCALES, n, all, codes->scale));
    const uint8_t *w = (const uint8_t *)p->values->operands[INTEGER_CODES] + n * p->inputs;
    int64_t sum = 0;
    for (size_t k = 0; k < p->inputs; k++)
        sum += (int64_t)steps[k] * ((codes->type == ULNA_I8 ? (int8_t)w[k] : w[k]) - zero_point);
    const double bias = value_of(p, INTEGER_BIAS, n, all, 0);
    if (y->type == ULNA_I32)
        return (int32_t)(uint32_t)(sum + (int64_t)bias);
    float real = (float)(int32_t)(uint32_t)sum * (x_scale * scale) + (float)bias;
    real += (float)value_of(p, INTEGER_RESIDUAL, row * all + n, p->rows * all, 0);
    if (((const integer_case *)p->t->settings)->activation && real < 0)
        real = 0; /* ReLU */
    if (type_is_floating(y->type))
        return real;
    const float lowest = y->type == ULNA_U8 ? 0 : -128, rounded = rintf(real / y->scale);
    return clamp((isnan(real) ? 0 : rounded) + (float)y->zero_point, lowest, lowest + 255);
}

test_case_values reference_result(const test_case *t, const test_case_values *inputs)
{
    const ulna_tensor *codes = &t->operands[INTEGER_CODES].shape;
    const operand *y = &t->operands[INTEGER_Y];
    problem p = {t, inputs, 1, (size_t)codes->shape[1], (size_t)codes->shape[0]};
    for (int32_t axis = 0; axis < y->shape.rank - 1; axis++)
        p.rows *= (size_t)y->shape.shape[axis];
    test_case_values expected = {{[INTEGER_Y] = guarded_allocate(operand_bytes(y), GUARD_AFTER)}};
    int32_t *steps = guarded_allocate(p.inputs * sizeof *steps, GUARD_AFTER);
    const quantization dynamic = dynamic_quantization(&p);
    for (size_t row = 0; row < p.rows; row++) {
        const float scale = row_steps(&p, row, dynamic, steps);
        for (size_t n = 0; n < p.outputs; n++)
            element_set(y->shape.type, expected.operands[INTEGER_Y], row * p.outputs + n,
                        result_at(&p, row, n, steps, scale));
    }
    guarded_free(steps);
    return expected;
}
