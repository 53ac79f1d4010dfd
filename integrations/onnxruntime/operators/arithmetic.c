/* The arithmetic inside patterns, one node at a time. It runs only where a pattern's operands turn
 * out not to suit the fused call, so it is plain C in fp32. */
#include <math.h>

#include "operators/operators.h"
#include "operators/views.h"

#define MAX_OPERANDS 3

/* Of each operand and then the result. */
typedef struct {
    float *data[MAX_OPERANDS + 1];
    int64_t strides[MAX_OPERANDS + 1], count;
} rows;

#define ROW_FUNCTION(name, expression)                                          \
    static void name(const rows *r)                                             \
    {                                                                           \
        for (int64_t i = 0; i < r->count; i++) {                                \
            const float a = r->data[0][i * r->strides[0]];                      \
            const float b = r->data[1][i * r->strides[1]];                      \
            const float c = r->data[2][i * r->strides[2]];                      \
            (void)b, (void)c;                                                   \
            r->data[MAX_OPERANDS][i * r->strides[MAX_OPERANDS]] = (expression); \
        }                                                                       \
    }

ROW_FUNCTION(subtract, a - b)
ROW_FUNCTION(divide, a / b)
ROW_FUNCTION(power, b == 2 ? a * a : b == 3 ? a * a * a : powf(a, b))
ROW_FUNCTION(negate, -a)
ROW_FUNCTION(invert, 1 / a)
ROW_FUNCTION(find_nan, isnan(a) ? 1.0f : 0.0f)
ROW_FUNCTION(choose, a != 0 ? b : c)

static const struct {
    const char *type;
    void (*function)(const rows *r);
} functions[] = {{"Sub", subtract},   {"Div", divide},        {"Pow", power},   {"Neg", negate},
                 {"IsNaN", find_nan}, {"Reciprocal", invert}, {"Where", choose}};

static ulna_tensor as_f32(job *j, const ulna_tensor *dense)
{
    if (dense->type == ULNA_F32)
        return *dense;
    const ulna_tensor wide = temporary(j, ULNA_F32, dense->rank, dense->shape);
    if (dense->type == ULNA_F16 && has_data(j))
        note_status(j, ulna_convert(&j->context, dense, &wide));
    const int64_t count = dense->type != ULNA_F16 && has_data(j) ? ulna_element_count(dense) : 0;
    for (int64_t i = 0; i < count; i++)
        ((float *)wide.data)[i] =
            dense->type == ULNA_BOOL ? (float)((const uint8_t *)dense->data)[i] : real_at(dense, i);
    return wide;
}

/* Where the f32 results for output `y` go, until narrow_into(). */
static ulna_tensor wide_for(job *j, const ulna_tensor *y)
{
    return y->type == ULNA_F32 ? *y : temporary(j, ULNA_F32, y->rank, y->shape);
}

static void narrow_into(job *j, const ulna_tensor *wide, const ulna_tensor *y)
{
    if (y->type == ULNA_F16 && has_data(j))
        note_status(j, ulna_convert(&j->context, wide, y));
    const int64_t count = y->type == ULNA_BOOL && has_data(j) ? ulna_element_count(y) : 0;
    for (int64_t i = 0; i < count; i++)
        ((uint8_t *)y->data)[i] = ((const float *)wide->data)[i] != 0;
}

/* The tensors have one shape, of at least one axis. */
static void for_each_row(const ulna_tensor *tensors, int32_t axis, rows at,
                         void (*function)(const rows *r))
{
    at.count = tensors[0].shape[axis];
    for (size_t t = 0; t <= MAX_OPERANDS; t++)
        at.strides[t] = tensors[t].strides[axis];
    if (axis == tensors[0].rank - 1) {
        function(&at);
        return;
    }
    for (int64_t i = 0; i < at.count; i++) {
        for_each_row(tensors, axis + 1, at, function);
        for (size_t t = 0; t <= MAX_OPERANDS; t++)
            at.data[t] += at.strides[t];
    }
}

void run_arithmetic(job *j)
{
    ulna_tensor tensors[MAX_OPERANDS + 1], outline = *j->in[0];
    for (size_t i = 1; i < MAX_OPERANDS; i++)
        outline = widened(outline, j->in[i]);
    REQUIRE(j, outline.rank >= 0, "the inputs must broadcast together");
    const ulna_tensor *y = output(j, 0, j->step->output_type, outline.rank, outline.shape);
    const ulna_tensor wide = wide_for(j, y);
    for (size_t i = 0; i < MAX_OPERANDS; i++)
        tensors[i] = j->in[i] ? with_rank(widened(as_f32(j, j->in[i]), y), 1) : tensors[0];
    tensors[MAX_OPERANDS] = with_rank(wide, 1);
    const rows first = {.data = {tensors[0].data, tensors[1].data, tensors[2].data, wide.data}};
    for (size_t i = 0; i < COUNT(functions) && has_data(j) && ulna_element_count(y) > 0; i++)
        if (strcmp(functions[i].type, j->step->op->type) == 0)
            for_each_row(tensors, 0, first, functions[i].function);
    narrow_into(j, &wide, y);
}

static double sum_of(const ulna_tensor *x, const float *data, uint32_t axes, int32_t axis)
{
    while (axis < x->rank && !(axes & ULNA_AXIS(axis)))
        axis++;
    if (axis == x->rank)
        return *data;
    double sum = 0;
    for (int64_t i = 0; i < x->shape[axis]; i++)
        sum += sum_of(x, data + i * x->strides[axis], axes, axis + 1);
    return sum;
}

bool read_reduced_axes(const step *s, const ulna_tensor *input, int32_t rank, uint32_t *set)
{
    attribute axes;
    if (!read_list(s, "axes", input, &axes) || !normalize_axes(&axes, rank, set))
        return false;
    if (axes.count == 0 && !integer(s, "noop_with_empty_axes", 0))
        *set = UINT32_MAX;
    return true;
}

void run_reduce_mean(job *j)
{
    const step *s = j->step;
    ulna_tensor x = *j->in[0];
    uint32_t set;
    REQUIRE(j, read_reduced_axes(s, j->in[1], x.rank, &set),
            "each axis must be in range, and come once");
    int64_t shape[ULNA_MAX_RANK], terms = 1;
    int32_t rank = 0;
    for (int32_t axis = 0; axis < x.rank; axis++) {
        terms *= set & ULNA_AXIS(axis) ? x.shape[axis] : 1;
        if (!(set & ULNA_AXIS(axis)) || integer(s, "keepdims", 1))
            shape[rank++] = set & ULNA_AXIS(axis) ? 1 : x.shape[axis];
    }
    const ulna_tensor *y = output(j, 0, s->output_type, rank, shape);
    if (are_spatial_axes(set, x.rank) && terms > 0) {
        const ulna_tensor pooled =
            ulna_dense(y->type, y->data, x.rank, (const int64_t[]){x.shape[0], x.shape[1], 1, 1});
        CALL(j, ulna_global_average_pool, &x, &pooled);
        return;
    }
    x = as_f32(j, &x);
    const ulna_tensor wide = wide_for(j, y);
    const int64_t count = has_data(j) ? ulna_element_count(y) : 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t offset = 0, rest = i;
        for (int32_t axis = x.rank; axis-- > 0;)
            if (!(set & ULNA_AXIS(axis))) {
                offset += rest % x.shape[axis] * x.strides[axis];
                rest /= x.shape[axis];
            }
        ((float *)wide.data)[i] =
            terms ? (float)(sum_of(&x, (const float *)x.data + offset, set, 0) / (double)terms) : 0;
    }
    narrow_into(j, &wide, y);
}
