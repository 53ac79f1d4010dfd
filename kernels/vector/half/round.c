#include "kernels/round.h"

#include "kernels/vector/map.h"

#define DEFINE_ROUNDING(name)                                      \
    static void name##_f16(const ulna_block *block, const void *p) \
    {                                                              \
        (void)p;                                                   \
        vec_map(block, ULNA_F16, vec_##name);                      \
    }                                                              \
    const ulna_map_kernels VEC_TABLE(name) = {NULL, name##_f16};
ULNA_FOR_EACH_ROUNDING(DEFINE_ROUNDING)
