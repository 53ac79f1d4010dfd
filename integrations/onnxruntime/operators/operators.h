/* The operators, each as ulna calls. table.c gives their names. */
#ifndef ULNA_OPERATORS_OPERATORS_H
#define ULNA_OPERATORS_OPERATORS_H

#include "operators/job.h"

/* Where a pattern puts the residual among the inputs of a norm, and of a product. */
#define RESIDUAL_INPUT 3
#define PRODUCT_RESIDUAL (MAX_INPUTS - 1)

/* elementwise.c */
void run_activation(job *j), run_clip(job *j), run_prelu(job *j), run_gated(job *j);
void run_split_gelu(job *j), run_floor(job *j), run_ceil(job *j), run_round(job *j);
void run_cast(job *j), run_add(job *j), run_multiply(job *j);

/* The function of a step of run_activation, and that of one of run_clip, given its bounds. */
ulna_activation activation_of(const step *s);
ulna_activation clamp_of(const step *s, const ulna_tensor *min, const ulna_tensor *max);

/* quantization.c */
void run_quantize(job *j), run_dequantize(job *j), run_dynamic_quantize(job *j);

/* Packs the codes of a DequantizeLinear that makes a product's weights. */
void prepare_dequantized(job *j, packing *result);

/* An element of i8, u8, i16 or i32; 0 if the tensor or its data is null. */
int32_t code_at(const ulna_tensor *codes, int64_t index);

/* f32 in the job's memory, from i32 codes with one scale, one for each, or none. */
ulna_tensor scaled_integers(job *j, const ulna_tensor *codes, const ulna_tensor *scales);

/* axes.c */
void run_softmax(job *j), run_log_softmax(job *j), run_gather(job *j), run_gather_nd(job *j);

/* norms.c */
void run_layer_norm(job *j), run_rms_norm(job *j), run_skip_layer_norm(job *j);
void run_skip_rms_norm(job *j), run_embed_layer_norm(job *j), run_mean_variance_norm(job *j);
void run_group_norm(job *j), run_instance_norm(job *j), run_batch_norm(job *j);
void run_lp_norm(job *j), run_lrn(job *j);

/* linear.c */
void run_matmul(job *j), run_gemm(job *j);

void prepare_weights(job *j, packing *result);

/* Whether a product's weights are a matrix that the session can pack; and then its columns. */
bool has_constant_weights(const step *s);
int64_t columns_of(const step *s);

/* The session's choices, and a pattern's activation and residual. */
ulna_linear_options product_options(const job *j);

/* Makes output 0 as MatMul does. The factors and y become views of matrices, with b either one
 * matrix or of the others' leading axes. */
void shape_product(job *j, ulna_tensor *a, ulna_tensor *b, ulna_tensor *y);

/* The weights, seen as [inputs, outputs]. */
ulna_tensor weight_matrix(const step *s, const ulna_tensor *weights);

/* The step's packed weights, or else the matrix packed into `storage`, which starts as zeros and
 * may be used again for a matrix of the same shape. */
const ulna_packed_weights *packed_matrix(job *j, const ulna_tensor *matrix,
                                         ulna_packed_weights *storage);

/* quantized_weights.c: `packed` starts as zeros, and may be used again for the same shape. */
void pack_quantized(job *j, const ulna_quantized_weights *weights, memory_source *obtain,
                    ulna_packed_weights *packed);

/* i8 or u8 [outputs, inputs], whose scales and zero points each call gives. */
void pack_codes(job *j, ulna_tensor codes, memory_source *obtain, ulna_packed_weights *packed);

/* nbits.c */
void run_nbits(job *j), prepare_nbits(job *j, packing *result);

/* Whether a MatMulNBits lets its input be rounded to int8. */
bool allows_int8_input(const step *s);

/* integer_product.c: a pattern has the inputs of MatMulIntegerToFloat, and then some more. Its x
 * may be floating, with no scale, and is then quantized as by DynamicQuantizeLinear. */
void run_matmul_integer(job *j), run_qlinear_matmul(job *j), run_integer_to_float(job *j);
void run_dynamic_matmul(job *j), prepare_codes(job *j, packing *result);

enum {
    X_SCALE_INPUT = 2,
    W_SCALE_INPUT,
    X_ZERO_INPUT,
    W_ZERO_INPUT,
    BIAS_INPUT,
    BIAS_SCALE_INPUT,
    Y_SCALE_INPUT,
    Y_ZERO_INPUT
};

/* attention.c */
void run_attention(job *j);

/* Output `index`, which holds the past and then the tokens; or with no need of it, the tokens. */
ulna_tensor joined(job *j, size_t index, const ulna_tensor *past, const ulna_tensor *tokens);

/* Attends into output 0, which has the given rank, and the scores' output 3. */
void attend(job *j, const ulna_tensor qkv[3], int32_t rank, ulna_attention_options *options);

/* microsoft_attention.c */
void run_bert_attention(job *j), run_multi_head_attention(job *j);
void run_group_query_attention(job *j);

/* attention_pattern.c: the inputs are Q, K transposed, V, the mask, a divisor and three factors. */
void run_attention_pattern(job *j), run_guarded_attention_pattern(job *j);

enum { ATTENTION_MASK = 3, ATTENTION_DIVISOR, ATTENTION_FACTORS };

/* rotary.c: the pattern's inputs are x, both tables, and the low and the high half's bounds. */
void run_rotary(job *j), run_microsoft_rotary(job *j), run_rotary_pattern(job *j);

enum { ROTARY_BOUNDS = 3, SLICE_BOUNDS = 4 };

/* rearrange.c */
void run_reshape(job *j), run_transpose(job *j), run_unsqueeze(job *j), run_expand(job *j);
void run_slice(job *j), run_shape(job *j);

/* Makes an output a view of the operand's memory, or a copy where it must be. */
void give_view(job *j, size_t index, operand y);

typedef struct {
    int64_t start, count, step;
} range;

/* What Slice takes of each axis, from its starts, ends, axes and steps. */
bool read_ranges(const ulna_tensor *x, const ulna_tensor *const bounds[SLICE_BOUNDS],
                 range *ranges);

/* concat.c */
void run_concat(job *j), run_split(job *j);

/* conv.c */
void run_conv(job *j), prepare_filters(job *j, packing *result);

/* The strides, dilations and padding of a node with so many spatial axes. */
ulna_window window_of(job *j, int32_t axes);

/* With SAME, the CPU provider ignores a dilation, and crops where the windows leave pixels over. */
bool may_pad_unlike_onnx(const step *s);

/* A list with an entry for each spatial axis, if the node has it. */
void read_spatial_list(job *j, const char *name, int32_t axes, int32_t *list);

/* pools.c */
void run_max_pool(job *j), run_average_pool(job *j);
void run_global_max_pool(job *j), run_global_average_pool(job *j);

/* resize.c */
void run_resize(job *j);

/* The CPU provider aligns corners by the rounded size, and ONNX by the size times the scale. */
bool may_align_unlike_onnx(const step *s);

/* suppression.c */
void run_non_max_suppression(job *j);

/* arithmetic.c */
void run_arithmetic(job *j), run_reduce_mean(job *j);

/* The axes that a ReduceMean spans, given its second input or null. False if they are invalid. */
bool read_reduced_axes(const step *s, const ulna_tensor *input, int32_t rank, uint32_t *set);

#endif
