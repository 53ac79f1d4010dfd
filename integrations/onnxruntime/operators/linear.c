#include "operators/operators.h"
#include "operators/views.h"

bool has_constant_weights(const step *s)
{
    return can_prepare(s) && (s->op->prepare == prepare_nbits || s->op->flags & HAS_WINDOW ||
                              s->inputs[weights_input(s)]->declared.rank == 2);
}

int64_t columns_of(const step *s)
{
    return s->op->prepare == prepare_nbits
               ? integer(s, "N", -1)
               : weight_matrix(s, &s->inputs[weights_input(s)]->declared).shape[1];
}

ulna_tensor weight_matrix(const step *s, const ulna_tensor *weights)
{
    return integer(s, "transB", 0) ? ulna_swap_axes(*weights, 0, 1) : *weights;
}

static void pack_matrix(job *j, const ulna_tensor *matrix, memory_source *obtain,
                        ulna_packed_weights *packed)
{
    if (!packed->data && note_status(j, ulna_describe_packed_weights(&j->context, matrix, packed)))
        packed->data = obtain(j, packed->size);
    if (has_data(j))
        note_status(j, ulna_pack_weights(&j->context, matrix, packed));
}

void prepare_weights(job *j, packing *result)
{
    if (!has_constant_weights(j->step))
        return;
    const ulna_tensor matrix = weight_matrix(j->step, j->in[1]);
    pack_matrix(j, &matrix, reserve, &result->weights);
}

const ulna_packed_weights *packed_matrix(job *j, const ulna_tensor *matrix,
                                         ulna_packed_weights *storage)
{
    if (j->step->source->packed)
        return weights_of(j->step->source);
    pack_matrix(j, matrix, allocate, storage);
    return storage;
}

ulna_linear_options product_options(const job *j)
{
    ulna_linear_options options = ULNA_LINEAR_OPTIONS_INIT;
    options.sum_in_f16 = j->settings->sums_in_f16;
    options.allows_workspace = 1;
    options.activation = j->step->activation;
    options.residual = j->in[PRODUCT_RESIDUAL];
    return options;
}

/* One product for each matrix of b. */
static void multiply(job *j, const ulna_tensor *a, const ulna_tensor *b, const ulna_tensor *y,
                     const ulna_linear_options *options, ulna_packed_weights *storage)
{
    if (b->rank == 2) {
        const ulna_packed_weights *weights = packed_matrix(j, b, storage);
        CALL(j, ulna_linear, a, weights, y, options);
        return;
    }
    for (int64_t i = 0; i < b->shape[0] && (i == 0 || has_data(j)); i++) {
        const ulna_tensor a_part = ulna_select(*a, 0, i), b_part = ulna_select(*b, 0, i);
        const ulna_tensor y_part = ulna_select(*y, 0, i);
        multiply(j, &a_part, &b_part, &y_part, options, storage);
    }
}

/* Output 0, unless adding the residual would make it larger. */
static const ulna_tensor *product_output(job *j, int32_t rank, const int64_t *shape)
{
    const ulna_tensor y = ulna_dense(j->step->output_type, NULL, rank, shape);
    const ulna_tensor sum = widened(y, j->in[PRODUCT_RESIDUAL]);
    if (y.rank >= 0 && !have_one_shape(&y, &sum))
        fail(j, "the residual must broadcast to the product");
    return output(j, 0, y.type, rank, shape);
}

void shape_product(job *j, ulna_tensor *a, ulna_tensor *b, ulna_tensor *y)
{
    const bool a_is_vector = a->rank == 1, b_is_vector = b->rank == 1;
    REQUIRE(j, a->rank > 0 && b->rank > 0, "the factors must not be scalars");
    *a = a_is_vector ? with_axis(*a, 0) : *a;
    *b = b_is_vector ? with_axis(*b, 1) : *b;
    REQUIRE(j, b->rank == 2 || broadcast(a, b, 2), "the factors must broadcast together");

    /* The result lacks the axes that a vector was given. */
    ulna_tensor outline = *a;
    outline.shape[a->rank - 1] = b->shape[b->rank - 1];
    int64_t shape[ULNA_MAX_RANK];
    int32_t rank = 0;
    for (int32_t axis = 0; axis < a->rank; axis++)
        if (!(a_is_vector && axis == a->rank - 2) && !(b_is_vector && axis == a->rank - 1))
            shape[rank++] = outline.shape[axis];
    const ulna_tensor *result = product_output(j, rank, shape);
    *y = ulna_dense(result->type, result->data, outline.rank, outline.shape);
}

/* A pattern adds a bias or a residual only where b is a matrix. */
void run_matmul(job *j)
{
    ulna_tensor a = *j->in[0], b = *j->in[1], y;
    shape_product(j, &a, &b, &y);
    const ulna_tensor bias = j->in[2] ? flat(j->in[2]) : (ulna_tensor){0};
    ulna_linear_options options = product_options(j);
    options.bias = j->in[2] ? &bias : NULL;
    if (!j->status)
        multiply(j, &a, &b, &y, &options, &(ulna_packed_weights){0});
}

void run_gemm(job *j)
{
    const step *s = j->step;
    /* The CPU provider takes a vector as one row. */
    ulna_tensor a = j->in[0]->rank == 1 ? with_axis(*j->in[0], 0) : *j->in[0];
    a = integer(s, "transA", 0) ? ulna_swap_axes(a, 0, 1) : a;
    const ulna_tensor b = weight_matrix(s, j->in[1]);
    REQUIRE(j, a.rank == 2 && b.rank == 2, "the factors must be matrices");
    const float alpha = real(s, "alpha", 1), beta = real(s, "beta", 1);
    const ulna_tensor *y = product_output(j, 2, (const int64_t[]){a.shape[0], b.shape[1]});
    const ulna_tensor *c = beta != 0 ? j->in[2] : NULL, *residual = j->in[PRODUCT_RESIDUAL];
    const ulna_tensor row = c ? flat(c) : (ulna_tensor){0};
    const bool c_is_bias = c && beta == 1 && c->rank > 0 && row.shape[0] == b.shape[1] &&
                           c->shape[c->rank - 1] == b.shape[1];

    const bool is_one_call = alpha == 1 && (!c || c_is_bias);
    ulna_linear_options options = product_options(j);
    options.bias = is_one_call && c ? &row : NULL;
    options.residual = is_one_call ? residual : NULL;
    options.activation = is_one_call ? s->activation : ulna_affine(alpha, 0);
    multiply(j, &a, &b, y, &options, &(ulna_packed_weights){0});
    if (is_one_call)
        return;
    ulna_tensor addend;
    if (c && beta != 1) {
        addend = temporary(j, c->type, c->rank, c->shape);
        CALL(j, ulna_activate, c, &addend, ulna_affine(beta, 0));
        c = &addend;
    }
    if (residual)
        CALL(j, ulna_bias_activate, y, residual, y, ulna_identity());
    CALL(j, ulna_bias_activate, y, c, y, s->activation);
}
