/* Products of 8-bit codes. Only the codes are packed: a scale or a zero point may be another node's
 * constant, or an input of the graph. */
#include "operators/operators.h"
#include "operators/views.h"

/* A scale or a zero point of type 0 is omitted. */
typedef struct {
    ulna_tensor values, scale, zero_point;
} factor;

static ulna_tensor optional(const ulna_tensor *t) { return t ? *t : (ulna_tensor){0}; }

static factor factor_of(const ulna_tensor *values, const ulna_tensor *scale,
                        const ulna_tensor *zero_point)
{
    return (factor){*values, optional(scale), optional(zero_point)};
}

static int64_t last_extent(const ulna_tensor *t) { return t->rank > 0 ? t->shape[t->rank - 1] : 1; }

static bool is_by_row(const ulna_tensor *t) { return t->rank > 1 && t->shape[t->rank - 2] != 1; }

/* For one position of the first of `rank` axes, along which it may broadcast. */
static ulna_tensor part_of(const ulna_tensor *t, int32_t rank, int64_t index)
{
    return t->rank < rank ? *t : ulna_select(*t, 0, t->shape[0] == 1 ? 0 : index);
}

static factor factor_part(const factor *f, int64_t index)
{
    const int32_t rank = f->values.rank;
    return (factor){ulna_select(f->values, 0, index), part_of(&f->scale, rank, index),
                    part_of(&f->zero_point, rank, index)};
}

/* Null if it is omitted. */
static const ulna_tensor *by_column(job *j, const ulna_tensor *t, ulna_tensor *view)
{
    if (t->type && ulna_element_count(t) != last_extent(t))
        fail(j, "the weights must have one scale and zero point, or one for each column");
    *view = ulna_dense_1d(t->type, t->data, last_extent(t));
    return t->type ? view : NULL;
}

/* Those of the step's node, or of the DequantizeLinear that a pattern has before it. */
static const ulna_packed_weights *packed_by_session(const step *s)
{
    for (size_t i = 0; i < s->node_count; i++)
        if (s->nodes[i]->packed)
            return weights_of(s->nodes[i]);
    return NULL;
}

/* One product for each matrix of w. */
static void multiply(job *j, const factor *x, const factor *w, const ulna_tensor *y,
                     ulna_linear_options options, ulna_packed_weights *storage)
{
    if (w->values.rank > 2) {
        for (int64_t i = 0; i < y->shape[0] && (i == 0 || has_data(j)); i++) {
            const factor x_part = factor_part(x, i), w_part = factor_part(w, i);
            const ulna_tensor y_part = ulna_select(*y, 0, i);
            multiply(j, &x_part, &w_part, &y_part, options, storage);
        }
        return;
    }
    const ulna_packed_weights *matrix = packed_by_session(j->step);
    if (!matrix) {
        pack_codes(j, ulna_swap_axes(w->values, 0, 1), allocate, storage);
        matrix = storage;
    }
    ulna_tensor scales, zero_points;
    const ulna_tensor values =
        is_float(x->values.type) ? x->values : ulna_quantized(x->values, 1, 0);
    options.x_scales = x->scale.type ? &x->scale : NULL;
    options.x_zero_points = x->zero_point.type ? &x->zero_point : NULL;
    options.weight_scales = by_column(j, &w->scale, &scales);
    options.weight_zero_points = by_column(j, &w->zero_point, &zero_points);
    CALL(j, ulna_linear, &values, matrix, y, &options);
}

static void run_product(job *j, factor x, factor w, const ulna_tensor *bias,
                        const ulna_tensor *y_scale, const ulna_tensor *y_zero_point)
{
    ulna_tensor y;
    shape_product(j, &x.values, &w.values, &y);
    const int32_t rank = j->out[0].view.tensor.rank;
    REQUIRE(j, x.scale.rank <= rank && w.scale.rank <= (rank > 1 ? rank : 1),
            "a scale must not add axes to the result");
    REQUIRE(j,
            !y_scale || (ulna_element_count(y_scale) == 1 &&
                         (!y_zero_point || ulna_element_count(y_zero_point) == 1)),
            "the result must have one scale and zero point");
    if (y_scale)
        y = ulna_quantized(y, y_scale->data ? real_at(y_scale, 0) : 1, code_at(y_zero_point, 0));
    const ulna_tensor row = bias ? flat(bias) : (ulna_tensor){0};
    ulna_linear_options options = product_options(j);
    options.bias = bias ? &row : NULL;
    if (!j->status)
        multiply(j, &x, &w, &y, options, &(ulna_packed_weights){0});
}

/* In ONNX's own operators, a list is one value for each row. */
static factor with_rows(factor x)
{
    if (x.scale.rank == 1)
        x.scale = x.scale.shape[0] == 1 ? ulna_select(x.scale, 0, 0) : with_axis(x.scale, 1);
    if (x.zero_point.rank == 1)
        x.zero_point = with_axis(x.zero_point, 1);
    return x;
}

void prepare_codes(job *j, packing *result)
{
    if (has_constant_weights(j->step))
        pack_codes(j, ulna_swap_axes(*j->in[weights_input(j->step)], 0, 1), reserve,
                   &result->weights);
}

void run_matmul_integer(job *j)
{
    run_product(j, with_rows(factor_of(j->in[0], NULL, j->in[2])),
                factor_of(j->in[1], NULL, j->in[3]), NULL, NULL, NULL);
}

void run_qlinear_matmul(job *j)
{
    run_product(j, with_rows(factor_of(j->in[0], j->in[1], j->in[2])),
                factor_of(j->in[3], j->in[4], j->in[5]), NULL, j->in[6], j->in[7]);
}

void run_dynamic_matmul(job *j)
{
    run_product(j, factor_of(j->in[0], NULL, NULL), factor_of(j->in[1], j->in[2], j->in[3]),
                j->in[4], NULL, NULL);
}

void run_integer_to_float(job *j)
{
    const ulna_tensor *const *in = j->in, matrix = weight_matrix(j->step, in[1]);
    factor x = with_rows(factor_of(in[0], NULL, in[X_ZERO_INPUT]));
    factor w = factor_of(&matrix, in[W_SCALE_INPUT], in[W_ZERO_INPUT]);
    x.scale = optional(in[X_SCALE_INPUT]);

    /* The two scales only multiply the result, so they may have come in either order. */
    if (!is_float(x.values.type) && (last_extent(&x.scale) != 1 || is_by_row(&w.scale))) {
        const ulna_tensor by_row = w.scale;
        w.scale = x.scale;
        x.scale = by_row;
    }
    const ulna_tensor bias = in[BIAS_SCALE_INPUT]
                                 ? scaled_integers(j, in[BIAS_INPUT], in[BIAS_SCALE_INPUT])
                                 : optional(in[BIAS_INPUT]);
    run_product(j, x, w, bias.type ? &bias : NULL, in[Y_SCALE_INPUT], in[Y_ZERO_INPUT]);
}
