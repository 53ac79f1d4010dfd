#include "kernels/api/gemm.h"

/* The columns: the instruction set, the name, what else it needs, and the SVE length from which it
 * wins. With f16 weights and SVE of 256 bits, NEON has the same peak, widens faster, and fits whole
 * fp16 sums in a block. */
// clang-format off
#define F32_KERNELS(X)                                                    \
    X(SVE,    gemm_f32_sve,       0, 256)                                 \
    X(NEON,   gemm_f32_neon,      0)                                      \
    X(X86,    gemm_f32_avx512,    ULNA_FEATURE_AVX512)                    \
    X(X86,    gemm_f32_highway,   0)

#define F16_KERNELS(X)                                                    \
    X(SVE,    gemm_f16_sve_half,  ULNA_HALF_ARITHMETIC, 384)              \
    X(SVE,    gemm_f16_sve,       0, 384)                                 \
    X(NEON,   gemm_f16_neon_half, ULNA_FEATURE_FP16 | ULNA_HALF_ARITHMETIC) \
    X(NEON,   gemm_f16_neon,      0)                                      \
    X(X86,    gemm_f16_avx512,    ULNA_FEATURE_AVX512)                    \
    X(X86,    gemm_f16_highway,   0)

#define DECLARE(set, name, ...) extern const ulna_gemm_table ulna_##name;
#define ENTRY(set, ...) ULNA_##set##_KERNEL(__VA_ARGS__)

F32_KERNELS(DECLARE)
F16_KERNELS(DECLARE)
extern const ulna_gemm_table ulna_gemm_f32_scalar, ulna_gemm_f16_scalar;

const ulna_kernel ulna_gemm_f32_list[] = {
    F32_KERNELS(ENTRY) ULNA_SCALAR_KERNEL(gemm_f32_scalar) ULNA_END_OF_LIST};
const ulna_kernel ulna_gemm_f16_list[] = {
    F16_KERNELS(ENTRY) ULNA_SCALAR_KERNEL(gemm_f16_scalar) ULNA_END_OF_LIST};
// clang-format on
