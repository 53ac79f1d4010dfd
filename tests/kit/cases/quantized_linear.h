#ifndef ULNA_TESTS_KIT_CASES_QUANTIZED_LINEAR_H
#define ULNA_TESTS_KIT_CASES_QUANTIZED_LINEAR_H

#include "tests/kit/cases/linear.h"

/* The other operands are those of linear.h. Decoding has its indices in the place of x. */
enum {
    QUANTIZED_CODES = LINEAR_WEIGHTS,
    QUANTIZED_SCALES = LINEAR_RESIDUAL + 1,
    QUANTIZED_ZERO_POINTS
};

typedef struct {
    const char *format;
    ulna_x_format x_format;
    int64_t inputs, outputs;

    /* In MatMulNBits and the format i8. A type of 0 leaves that tensor out. */
    int32_t block_size;
    ulna_type code_type, scale_type, zero_point_type;
    bool per_tensor;

    bool tiny_scales; /* each is subnormal in fp16, or 0 */
    ulna_activation activation;
} quantized_settings;

/* In the order of their functions in ulna/quantized.h. */
#define QUANTIZED_FORMAT_COUNT 12
extern const char *const quantized_format_names[QUANTIZED_FORMAT_COUNT];

/* With blocks of 32, f32 scales and integer zero points, where there is a choice. The inputs are
 * rounded up to what the format can hold. */
quantized_settings usual_quantized_settings(const char *format, ulna_x_format x_format,
                                            int64_t inputs, int64_t outputs);

/* Codes are any bytes. Scales have either sign, and some are 0 or subnormal. x and the bias are in
 * [-1, 1). The settings must outlive the test case. */
test_case quantized_linear_test_case(const quantized_settings *settings, ulna_tensor x);
test_case decode_weights_test_case(const quantized_settings *settings, ulna_tensor indices,
                                   ulna_type y_type);

/* It points at the run's tensors. */
ulna_quantized_weights test_case_quantized_weights(const test_case_run *run);

#endif
