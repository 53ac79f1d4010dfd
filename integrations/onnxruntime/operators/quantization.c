/* Conversions between floats and integer codes. */
#include <math.h>

#include "operators/operators.h"
#include "operators/views.h"

int32_t code_at(const ulna_tensor *codes, int64_t index)
{
    if (!codes || !codes->data)
        return 0;
    return codes->type == ULNA_I32   ? ((const int32_t *)codes->data)[index]
           : codes->type == ULNA_I16 ? ((const int16_t *)codes->data)[index]
           : codes->type == ULNA_I8  ? ((const int8_t *)codes->data)[index]
                                     : ((const uint8_t *)codes->data)[index];
}

ulna_tensor scaled_integers(job *j, const ulna_tensor *codes, const ulna_tensor *scales)
{
    const ulna_tensor reals = temporary(j, ULNA_F32, codes->rank, codes->shape);
    const int64_t count = ulna_element_count(codes);
    const int64_t stride = scales && ulna_element_count(scales) != 1;
    if (scales && (scales->type != ULNA_F32 || (stride && ulna_element_count(scales) != count)))
        fail(j, "i32 codes must have one f32 scale, or one for each");
    const float one = 1, *factors = scales ? scales->data : &one;
    for (int64_t i = 0; has_data(j) && i < count; i++)
        ((float *)reals.data)[i] = (float)((const int32_t *)codes->data)[i] * factors[i * stride];
    return reals;
}

/* ulna's scales are positive and normal. ONNX's may be anything, such as 0 for a pruned channel. */
static bool is_usual_scale(float scale) { return isnormal(scale) && scale > 0; }

static void quantize(job *j, ulna_tensor x, ulna_tensor y, float scale, int32_t zero_point)
{
    if (!is_usual_scale(scale)) {
        const ulna_tensor quotients = temporary(j, ULNA_F32, x.rank, x.shape);
        CALL(j, ulna_convert, &x, &quotients);
        const int64_t count = has_data(j) ? ulna_element_count(&x) : 0;
        for (int64_t i = 0; i < count; i++)
            ((float *)quotients.data)[i] /= scale;
        x = quotients;
        scale = 1;
    }
    y = ulna_quantized(y, scale, zero_point);
    CALL(j, ulna_quantize, &x, &y);
}

static void dequantize(job *j, ulna_tensor x, ulna_tensor y, float scale, int32_t zero_point)
{
    x = ulna_quantized(x, is_usual_scale(scale) ? scale : 1, zero_point);
    if (is_usual_scale(scale)) {
        CALL(j, ulna_dequantize, &x, &y);
        return;
    }
    const ulna_tensor products = temporary(j, ULNA_F32, x.rank, x.shape);
    CALL(j, ulna_dequantize, &x, &products);
    const int64_t count = has_data(j) ? ulna_element_count(&x) : 0;
    for (int64_t i = 0; i < count; i++)
        ((float *)products.data)[i] *= scale;
    CALL(j, ulna_convert, &products, &y);
}

typedef void conversion(job *j, ulna_tensor x, ulna_tensor y, float scale, int32_t zero_point);

/* With a scale for each position of an axis, each position is a call. */
static void convert_codes(job *j, const ulna_tensor *x, conversion *convert)
{
    const ulna_tensor *scales = j->in[1], *zero_points = j->in[2];
    const int64_t count = ulna_element_count(scales);
    const int32_t axis = small_integer(j->step, "axis", 1);
    REQUIRE(j,
            integer(j->step, "block_size", 0) == 0 && scales->rank <= 1 && is_float(scales->type),
            "there must be one f32 or f16 scale for the tensor, or for each position of an axis");
    REQUIRE(j, count == 1 || ulna_swap_axes(*x, 0, axis).shape[0] == count,
            "there must be a scale for each position of the axis");
    REQUIRE(j, !zero_points || ulna_element_count(zero_points) == count,
            "there must be a zero point for each scale");
    const ulna_tensor *y = output(j, 0, j->step->output_type, x->rank, x->shape);
    for (int64_t i = 0; i < count; i++)
        convert(j, count == 1 ? *x : ulna_select(*x, axis, i),
                count == 1 ? *y : ulna_select(*y, axis, i), scales->data ? real_at(scales, i) : 1,
                code_at(zero_points, i));
}

void run_quantize(job *j)
{
    const int64_t precision = integer(j->step, "precision", 0);
    REQUIRE(j,
            precision ? precision == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT
                      : j->in[1]->type == ULNA_F32,
            "the division must be in f32");
    convert_codes(j, j->in[0], quantize);
}

/* As [outputs, inputs] for the product that reads them. */
static ulna_tensor by_output(const node *dequantizer, const ulna_tensor *codes)
{
    const attribute *flag = attribute_of(dequantizer->outputs[0]->last_reader, "transB");
    return flag && flag->integers[0] ? *codes : ulna_swap_axes(*codes, 0, 1);
}

void prepare_dequantized(job *j, packing *result)
{
    const node *n = j->step->source, *product = n->outputs[0]->last_reader;
    const ulna_tensor *codes = j->in[0];
    if (!is_one_of(product, "MatMul Gemm") || product->inputs[1] != n->outputs[0] ||
        !is_one_of(producer_of(product->inputs[0]), "DequantizeLinear") || codes->rank != 2 ||
        (codes->type != ULNA_I8 && codes->type != ULNA_U8))
        return;
    pack_codes(j, by_output(n, codes), reserve, &result->weights);
}

/* The session has packed them for a product that then could not be fused. */
static ulna_tensor unpacked_codes(job *j)
{
    const ulna_packed_weights *weights = weights_of(j->step->source);
    const ulna_tensor codes = temporary(j, j->in[0]->type, 2, j->in[0]->shape);
    const ulna_tensor matrix = ulna_quantized(by_output(j->step->source, &codes), 1, 0);
    const ulna_tensor reals = temporary(j, ULNA_F32, 2, matrix.shape);
    const ulna_tensor rows = temporary(j, ULNA_I64, 1, matrix.shape);
    for (int64_t i = 0; has_data(j) && i < weights->outputs; i++)
        ((int64_t *)rows.data)[i] = i;
    if (has_data(j) && note_status(j, ulna_decode_weights(&j->context, weights, &rows, &reals)))
        note_status(j, ulna_quantize(&j->context, &reals, &matrix));
    return codes;
}

static void dequantize_bias(job *j)
{
    const ulna_tensor *zero_points = j->in[2];
    REQUIRE(j, j->in[0]->rank <= 1, "i32 codes must have at most one axis");
    for (int64_t i = 0; zero_points && i < ulna_element_count(zero_points); i++)
        REQUIRE(j, code_at(zero_points, i) == 0, "the zero point of i32 codes must be 0");
    const ulna_tensor reals = scaled_integers(j, j->in[0], j->in[1]);
    const ulna_tensor *y = output(j, 0, j->step->output_type, reals.rank, reals.shape);
    CALL(j, ulna_convert, &reals, y);
}

void run_dequantize(job *j)
{
    if (j->in[0]->type == ULNA_I32) {
        dequantize_bias(j);
        return;
    }
    const ulna_tensor codes = j->step->source->packed ? unpacked_codes(j) : *j->in[0];
    convert_codes(j, &codes, dequantize);
}

/* A product quantizes its own input. So this runs only with the fallback off, or node by node. */
void run_dynamic_quantize(job *j)
{
    const ulna_tensor *x = j->in[0];
    REQUIRE(j, x->type == ULNA_F32, "the type must be f32");
    float low = 0, high = 0;
    const int64_t count = has_data(j) ? ulna_element_count(x) : 0;
    const float *elements = x->data;
    for (int64_t i = 0; i < count; i++)
        if (isfinite(elements[i])) {
            low = elements[i] < low ? elements[i] : low;
            high = elements[i] > high ? elements[i] : high;
        }
    const float spacing = (high - low) / UINT8_MAX, scale = spacing > 0 ? spacing : 1;
    const uint8_t zero_point = (uint8_t)rintf(fminf(-low / scale, UINT8_MAX));
    const ulna_tensor *codes = output(j, 0, ULNA_U8, x->rank, x->shape);
    void *scale_output = output(j, 1, ULNA_F32, 0, NULL)->data;
    void *zero_output = output(j, 2, ULNA_U8, 0, NULL)->data;
    quantize(j, *x, *codes, scale, zero_point);
    if (has_data(j)) {
        *(float *)scale_output = scale;
        *(uint8_t *)zero_output = zero_point;
    }
}
