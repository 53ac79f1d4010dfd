/* A group of one or two vectors of channels, which is what the depthwise kernels compute with.
 *
 * SVE vectors cannot be kept in a struct, so a group `g` is the variables g_0 and g_1. Where the
 * constant `vectors` is 1, the compiler drops the second. */
#ifndef ULNA_KERNELS_VECTOR_DEPTHWISE_GROUP_H
#define ULNA_KERNELS_VECTOR_DEPTHWISE_GROUP_H

#include "kernels/api/depthwise.h"
#include "kernels/simd.h"

#define GROUP_VECTORS (VEC_REGISTERS / 16)

/* Hides how an integer or a pointer was computed, which changes no result. The compiler then loads
 * a group as a pair, and makes no copies of the value that would fill the registers. */
#if ULNA_INLINE_ASM
#define KEEP_IN_REGISTER(value) __asm__("" : "+r"(value))
#else
#define KEEP_IN_REGISTER(value) ((void)0)
#endif

/* As arguments and parameters: by value, and to be changed. */
#define GROUP(g) g##_0, g##_1
#define GROUP_PARAMETERS(g) vec g##_0, vec g##_1
#define GROUP_AT(g) &g##_0, &g##_1
#define GROUP_POINTERS(g) vec *g##_0, vec *g##_1

#define GROUP_LOAD(g, p, vectors) vec g##_0 = vec_load(p), g##_1 = load_second(p, vectors)

ULNA_INLINE vec load_second(const vlane *p, size_t vectors)
{
    return vectors == 2 ? vec_load(p + vec_lanes()) : vec_zero();
}

/* Loads a group, and adds `step` to its address. That is no pointer, since it may leave the array.
 */
#define GROUP_TAKE(g, address, step, vectors) \
    vec g##_0, g##_1;                         \
    take_group(GROUP_AT(g), address, step, vectors)

ULNA_INLINE void take_group(GROUP_POINTERS(g), uintptr_t *address, size_t step, size_t vectors)
{
    if (vectors == 2) {
        vec_load_pair_and_step(GROUP(g), address, step);
    } else {
        *g_0 = *g_1 = vec_load((const vlane *)*address);
        *address += step;
    }
    KEEP_IN_REGISTER(*address);
}

/* The lanes from one tap's weights to the next. */
ULNA_INLINE size_t tap_lanes(void) { return GROUP_VECTORS * vec_lanes(); }

ULNA_INLINE void group_fma(size_t vectors, GROUP_POINTERS(sum), GROUP_PARAMETERS(x),
                           GROUP_PARAMETERS(w))
{
    *sum_0 = vec_ordered_fma(x_0, w_0, *sum_0);
    if (vectors == 2)
        *sum_1 = vec_ordered_fma(x_1, w_1, *sum_1);
}

/* What a kernel is compiled for. */
typedef struct {
    size_t vectors;
    bool clamps;
} group_form;

/* The bias is loaded afresh for each sum, since a copy of a register would take an FMA's slot. */
ULNA_INLINE void start_sum(group_form form, GROUP_POINTERS(sum), const vlane **bias)
{
    KEEP_IN_REGISTER(*bias);
    *sum_0 = vec_load(*bias);
    *sum_1 = load_second(*bias, form.vectors);
}

/* In fp16 lanes, `check` stays 0 until it meets a sum that is not finite, and is then NaN. */
ULNA_INLINE void group_store(group_form form, void *y, GROUP_PARAMETERS(sum), vec low, vec high,
                             GROUP_POINTERS(check))
{
    if (VEC_LANE_BITS == 16) {
        *check_0 = vec_ordered_fma(sum_0, *check_0, *check_0);
        if (form.vectors == 2)
            *check_1 = vec_ordered_fma(sum_1, *check_1, *check_1);
    }
    if (form.clamps) {
        sum_0 = vec_min(vec_max(sum_0, low), high);
        sum_1 = vec_min(vec_max(sum_1, low), high);
    }
    vec_store((vlane *)y, sum_0);
    if (form.vectors == 2)
        vec_store((vlane *)y + vec_lanes(), sum_1);
}

ULNA_INLINE bool check_passes(GROUP_PARAMETERS(check))
{
    return VEC_LANE_BITS == 32 || !vmask_any(vec_is_nan(vec_add(check_0, check_1)));
}

#endif
