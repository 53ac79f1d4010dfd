/* com.microsoft.MatMulNBits. */
#include "operators/operators.h"
#include "operators/views.h"

#define INT8_ACCURACY_LEVEL 4

enum { CODES = 1, SCALES, ZERO_POINTS, GROUPS, BIAS };

bool allows_int8_input(const step *s)
{
    return integer(s, "accuracy_level", 0) == INT8_ACCURACY_LEVEL;
}

/* Older models flatten the scales and the zero points. */
static ulna_tensor as_rows(job *j, const ulna_tensor *dense, int64_t rows)
{
    const int64_t count = ulna_element_count(dense);
    if (count % rows != 0)
        fail(j, "the codes, scales and zero points must each have a row for each output");
    return ulna_dense_2d(dense->type, dense->data, rows, count / rows);
}

static void pack_nbits(job *j, memory_source *obtain, ulna_packed_weights *packed)
{
    const step *s = j->step;
    const int64_t bits = integer(s, "bits", 4), outputs = integer(s, "N", 0);
    REQUIRE(j, bits == 4 || bits == 8, "there must be 4 or 8 bits");
    REQUIRE(j, outputs > 0, "there must be outputs");
    REQUIRE(j, !j->in[GROUPS] && integer(s, "weight_prepacked", 0) == 0,
            "ulna lacks g_idx and weight_prepacked");
    ulna_tensor views[GROUPS]; /* by the inputs' indices */
    for (size_t i = CODES; i <= ZERO_POINTS; i++)
        if (j->in[i])
            views[i] = as_rows(j, j->in[i], outputs);
    ulna_quantized_weights weights = ULNA_QUANTIZED_WEIGHTS_INIT;
    weights.format = bits == 4 ? ulna_format_nbits4() : ulna_format_nbits8();
    weights.x_format = allows_int8_input(s) ? ULNA_X_INT8_BLOCKS : ULNA_X_FLOAT;
    weights.inputs = integer(s, "K", -1);
    weights.block_size = small_integer(s, "block_size", 0);
    weights.codes = &views[CODES];
    weights.scales = &views[SCALES];
    weights.zero_points = j->in[ZERO_POINTS] ? &views[ZERO_POINTS] : NULL;
    pack_quantized(j, &weights, obtain, packed);
}

void prepare_nbits(job *j, packing *result) { pack_nbits(j, reserve, &result->weights); }

void run_nbits(job *j)
{
    const ulna_packed_weights *matrix = weights_of(j->step->source);
    ulna_packed_weights storage = {0};
    if (!matrix) {
        pack_nbits(j, allocate, &storage);
        matrix = &storage;
    }
    ulna_tensor a = *j->in[0], y;
    ulna_tensor b = ulna_dense_2d(a.type, NULL, matrix->inputs, matrix->outputs);
    shape_product(j, &a, &b, &y);
    const ulna_tensor bias = j->in[BIAS] ? flat(j->in[BIAS]) : (ulna_tensor){0};
    ulna_linear_options options = product_options(j);
    options.bias = j->in[BIAS] ? &bias : NULL;
    CALL(j, ulna_linear, &a, matrix, &y, &options);
}
