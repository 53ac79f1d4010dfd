#include "kernels/api/activation.h"
#include "kernels/api/attention.h"
#include "kernels/api/binary.h"
#include "kernels/api/conv.h"
#include "kernels/api/convert.h"
#include "kernels/api/copy.h"
#include "kernels/api/depthwise.h"
#include "kernels/api/gemm.h"
#include "kernels/api/gemm_taps.h"
#include "kernels/api/lrn.h"
#include "kernels/api/nms.h"
#include "kernels/api/normalize.h"
#include "kernels/api/pool.h"
#include "kernels/api/quantize.h"
#include "kernels/api/quantized.h"
#include "kernels/api/resize.h"
#include "kernels/api/rotary.h"
#include "kernels/api/round.h"
#include "kernels/api/softmax.h"
#include "kernels/api/transpose.h"
#include "kernels/api/winograd.h"
#include "kernels/api/yolo.h"

// clang-format off
const ulna_kernel *const ulna_kernel_lists[] = {
    ulna_activation_128_list,
    ulna_activation_256_list,
    ulna_attention_list,
    ulna_attention_decode_list,
    ulna_binary_list,
    ulna_ceil_list,
    ulna_conv_dense_list,
    ulna_conv_depthwise_list,
    ulna_conv_depthwise_f32_list,
    ulna_conv_depthwise_narrow_list,
    ulna_conv_direct_list,
    ulna_conv_winograd2_list,
    ulna_conv_winograd2_narrow_list,
    ulna_conv_winograd4_list,
    ulna_conv_winograd4_narrow_list,
    ulna_convert_list,
    ulna_copy_list,
    ulna_floor_list,
    ulna_gemm_f32_list,
    ulna_gemm_f16_list,
    ulna_lookup_list,
    ulna_lrn_list,
    ulna_nms_list,
    ulna_norm_list,
    ulna_pool_list,
    ulna_precise_activation_list,
    ulna_quantize_list,
    ulna_resize_list,
    ulna_rotary_list,
    ulna_round_even_list,
    ulna_softmax_list,
    ulna_softmax_f16_list,
    ulna_softmax_f16_rows_list,
    ulna_softmax_short_list,
    ulna_transpose_list,
    ulna_trunc_list,
    ulna_yolo_list,

    ulna_q4_0_float_list,
    ulna_q4_0_int8_list,
    ulna_q4_1_float_list,
    ulna_q4_1_int8_list,
    ulna_q5_0_float_list,
    ulna_q5_0_int8_list,
    ulna_q8_0_float_list,
    ulna_q8_0_int8_list,
    ulna_iq4_nl_float_list,
    ulna_iq4_nl_int8_list,
    ulna_q4_k_float_list,
    ulna_q4_k_int8_list,
    ulna_q5_k_float_list,
    ulna_q5_k_int8_list,
    ulna_q6_k_float_list,
    ulna_q6_k_int8_list,
    ulna_nbits4_float_list,
    ulna_nbits4_int8_list,
    ulna_nbits8_float_list,
    ulna_nbits8_int8_list,
    ulna_i8_float_list,
    ulna_i8_int8_list,
    ulna_bf16_float_list,
    ulna_bf16_bf16_list,
    NULL,
};
