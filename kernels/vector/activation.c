#include "kernels/vector/activation.h"

#define DEFINE_KERNELS(name, parameters, cost, ...)                     \
    DEFINE_ACTIVATION_KERNEL(name##_f32, name, ULNA_F32, ROUNDS_##cost) \
    DEFINE_ACTIVATION_KERNEL(name##_f16, name, ULNA_F16, 1)
ULNA_FOR_EACH_ACTIVATION(DEFINE_KERNELS)

#define ROW(name, ...) {name##_f32, name##_f16},
const ulna_activation_kernels VEC_TABLE(activation) = {{ULNA_FOR_EACH_ACTIVATION(ROW)}};
