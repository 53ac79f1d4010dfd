/* Quantized weights for the linear layer. Since version 1.1.
 *
 *     ulna_quantized_weights weights = ULNA_QUANTIZED_WEIGHTS_INIT;
 *     weights.format = ulna_format_q4_0();
 *     weights.x_format = ULNA_X_INT8_BLOCKS;
 *     weights.inputs = 576;
 *     weights.codes = &rows_from_the_file;
 *
 *     ulna_describe_quantized_weights(context, &weights, &packed);
 *     packed.data = malloc(packed.size);
 *     ulna_pack_quantized_weights(context, &weights, &packed);
 *
 *     ulna_linear(context, &x, &packed, &y, NULL);
 */
#ifndef ULNA_QUANTIZED_H
#define ULNA_QUANTIZED_H

#include "linear.h"

/** How weights are stored. A static program links the kernels of only the formats that it names. */
typedef struct ulna_weight_format ulna_weight_format;

/** GGUF's types with blocks of 32 inputs. */
ULNA_API const ulna_weight_format *ulna_format_q4_0(void);
ULNA_API const ulna_weight_format *ulna_format_q4_1(void);
ULNA_API const ulna_weight_format *ulna_format_q5_0(void);
ULNA_API const ulna_weight_format *ulna_format_q8_0(void);
ULNA_API const ulna_weight_format *ulna_format_iq4_nl(void);

/** GGUF's types with blocks of 256 inputs. */
ULNA_API const ulna_weight_format *ulna_format_q4_k(void);
ULNA_API const ulna_weight_format *ulna_format_q5_k(void);
ULNA_API const ulna_weight_format *ulna_format_q6_k(void);

/** ONNX Runtime's MatMulNBits, with 4 and with 8 bits. */
ULNA_API const ulna_weight_format *ulna_format_nbits4(void);
ULNA_API const ulna_weight_format *ulna_format_nbits8(void);

/** i8 or u8 codes, with a scale and a zero point for the tensor or for each output. */
ULNA_API const ulna_weight_format *ulna_format_i8(void);

ULNA_API const ulna_weight_format *ulna_format_bf16(void);

/** "q4_0", "nbits4" and so on: the end of its function's name. Null gives null. */
ULNA_API const char *ulna_format_name(const ulna_weight_format *format);

/** The format of that name, or of that type's number in a GGUF file; or null if ulna lacks it.
 * Each links every format that it can return. */
ULNA_API const ulna_weight_format *ulna_format_named(const char *name);
ULNA_API const ulna_weight_format *ulna_format_of_gguf_type(int32_t type);

/** The bytes that one output takes in `codes`. `block_size` is as in ulna_quantized_weights. It is
 * -1 if the format cannot hold so many inputs. */
ULNA_API int64_t ulna_format_row_size(const ulna_weight_format *format, int64_t inputs,
                                      int32_t block_size);

/** What a product does to a floating x before it multiplies. All but the first are faster and less
 * accurate. A row with a NaN or an infinity gives a row that is not finite, and changes no other
 * row. */
typedef int32_t ulna_x_format;
enum {
    ULNA_X_FLOAT = 0, /**< Nothing: x meets the decoded weights in fp32. For every format. */

    /** int8, with a scale for each block of a row. For GGUF's types and MatMulNBits. */
    ULNA_X_INT8_BLOCKS = 1,

    /** int8, with a scale for each row. For the format i8. */
    ULNA_X_INT8_ROWS = 2,

    /** uint8, with one scale and zero point for all of x, as ONNX's DynamicQuantizeLinear gives
     * them. So a row's result depends on the other rows' finite values. For the format i8. */
    ULNA_X_UINT8_TENSOR = 3,

    ULNA_X_BF16 = 4 /**< May be rounded to bf16, where that is faster. For the format bf16. */
};

/** A matrix of weights as a file holds it. Start from ULNA_QUANTIZED_WEIGHTS_INIT.
 * docs/reference/quantized.md defines each format. */
typedef struct ulna_quantized_weights {
    uint32_t size; /**< sizeof(ulna_quantized_weights) */

    /** For every product with these weights, which are packed to suit it. */
    ulna_x_format x_format;

    int64_t inputs; /**< For GGUF's types, a multiple of their block. */
    const ulna_weight_format *format;

    /** A row for each output. In GGUF's types and MatMulNBits it is u8
     * [outputs, ulna_format_row_size()], with a last stride of 1. In the formats i8 and bf16 it is
     * i8, u8 or bf16 [outputs, inputs], with any strides: for a matrix stored as [inputs, outputs],
     * pass ulna_swap_axes(matrix, 0, 1). */
    const ulna_tensor *codes;

    /** f32 or f16, and of any sign. In MatMulNBits, [outputs, blocks]. In the format i8, [outputs]
     * or one value; null means the `scale` of `codes`. Otherwise null. */
    const ulna_tensor *scales;

    /** In MatMulNBits, u8 that are packed as the codes are, [outputs, bytes]; f32 or f16
     * [outputs, blocks]; or null for half of the codes' range. In the format i8, of the codes'
     * type, [outputs] or one value; null means the `zero_point` of `codes`. Otherwise null. */
    const ulna_tensor *zero_points;

    int32_t block_size; /**< In MatMulNBits, a power of two from 16. Otherwise 0. */
    int32_t reserved;   /**< 0 */
} ulna_quantized_weights;

#define ULNA_QUANTIZED_WEIGHTS_INIT \
    {sizeof(ulna_quantized_weights), ULNA_X_FLOAT, 0, NULL, NULL, NULL, NULL, 0, 0}

/** Fills in `packed`, with the size that the context's kernels need and a null `data`. It reads no
 * tensor's data. Copy `packed` whole: its reserved fields say what the format is. */
ULNA_API ulna_status ulna_describe_quantized_weights(const ulna_context *context,
                                                     const ulna_quantized_weights *weights,
                                                     ulna_packed_weights *packed);

/** Copies weights to packed->data, in the order that the context's kernels read them. One packing
 * serves any number of rows of x, and the weights are not needed afterwards.
 *
 * Aliasing: packed->data must not overlap the weights. */
ULNA_API ulna_status ulna_pack_quantized_weights(const ulna_context *context,
                                                 const ulna_quantized_weights *weights,
                                                 const ulna_packed_weights *packed);

/** y[..., :] = the weights of output indices[...], for an embedding that is tied to the output.
 *
 * Tensors:   the weights are packed, quantized or not. indices is i32 or i64, from 0 to
 *            outputs - 1. y is f32 or f16, with the shape of indices and then an axis of inputs.
 * Values:    in f32, the bits that the format defines.
 * Workspace: none, unless the weights are quantized and y is f16 or strided: ask the plan. */
ULNA_API ulna_status ulna_decode_weights(const ulna_context *context,
                                         const ulna_packed_weights *weights,
                                         const ulna_tensor *indices, const ulna_tensor *y);

/** Quantizes a matrix to q8_0 or q4_0 as ggml does, or to i8 with a scale for each output.
 *
 * Tensors: matrix is [outputs, inputs], f32, f16 or bf16, with any strides, and finite. It is
 *          written to the `codes` of `weights`, and in the format i8 to its `scales`, which are
 *          then f32 [outputs]; the codes are i8, with no zero point. */
ULNA_API ulna_status ulna_quantize_weights(const ulna_context *context, const ulna_tensor *matrix,
                                           const ulna_quantized_weights *weights);

#endif
