/* The library's own activation kernels, compiled over Highway. */
#include "kernels/activation.h"

extern "C" const ulna_activation_kernels ulna_activation_highway;
extern "C" const bool highway_has_fma;

#include "kernels/vector/activation.c" // NOLINT(bugprone-suspicious-include)

const bool highway_has_fma = HWY_NATIVE_FMA;
