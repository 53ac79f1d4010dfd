/* Checks an activation, and picks its kernel. */
#include "src/elementwise/activation.h"

#include <math.h>

#include "kernels/activation.h"
#include "src/core/map.h"

enum { EXACT, CHEAP, HEAVY };

static const struct {
    const char *name;
    uint8_t parameter_count;
    uint8_t cost;
    uint16_t f32_sve_bits;
    uint16_t f16_sve_bits;
} kinds[] = {
#define ROW(name, parameters, cost, half, f32_bits, f16_bits) \
    {#name, parameters, cost, f32_bits, f16_bits},
    ULNA_FOR_EACH_ACTIVATION(ROW)};

const char *ulna_activation_name(ulna_activation_kind kind)
{
    return (uint32_t)kind < ULNA_ACTIVATION_COUNT ? kinds[kind].name : NULL;
}

ulna_status ulna_check_activation(const ulna_call *call, const char *name, const ulna_activation *f)
{
    if (!ulna_activation_name(f->kind))
        return ULNA_FAIL(call, ULNA_UNSUPPORTED, name, "kind must be a ulna_activation_kind",
                         f->kind);
    for (int i = 0; i < (int)ULNA_COUNT(f->parameters); i++) {
        const float value = f->parameters[i];
        if (i >= kinds[f->kind].parameter_count)
            ULNA_REQUIRE(call, value == 0, name,
                         "a parameter that the kind lacks must be 0 (index)", i);
        else if (f->kind == ULNA_ACTIVATION_CLAMP)
            ULNA_REQUIRE(call, !isnan(value), name, "a bound must not be NaN (index)", i);
        else
            ULNA_REQUIRE(call, isfinite(value), name, "a parameter must be finite (index)", i);
    }
    ULNA_REQUIRE(call, f->kind != ULNA_ACTIVATION_CELU || f->parameters[0] != 0, name,
                 "celu's alpha must not be 0");
    return ULNA_OK;
}

ulna_variant ulna_activation_variant(const ulna_call *call, const ulna_activation *f,
                                     ulna_type type)
{
    if (call->context.accuracy == ULNA_ACCURACY_PRECISE && kinds[f->kind].cost != EXACT)
        return ULNA_VARIANT_SCALAR;
    return ulna_best_variant(call, type == ULNA_F16 ? kinds[f->kind].f16_sve_bits
                                                    : kinds[f->kind].f32_sve_bits);
}

/* fp16 arithmetic rounds the parameters too, which only some can afford. */
static bool parameters_suit_fp16(const ulna_activation *f)
{
    const float size = fabsf(f->parameters[0]);
    if (f->kind == ULNA_ACTIVATION_LEAKY_RELU)
        return size >= 0x1p-14f && size <= 65504;
    return f->kind != ULNA_ACTIVATION_ELU || size == 1;
}

ulna_map_kernel ulna_activation_kernel_in(ulna_variant variant, const ulna_activation *f,
                                          ulna_type type)
{
    const bool is_relu = f->kind == ULNA_ACTIVATION_LEAKY_RELU && f->parameters[0] == 0;
    const ulna_activation_kind kind = is_relu ? ULNA_ACTIVATION_RELU : f->kind;
    const ulna_activation_kernels *kernels = ULNA_KERNELS(activation, variant);
    if (type == ULNA_F16 && parameters_suit_fp16(f)) {
        const ulna_map_kernel native =
            ULNA_HALF_KERNELS(activation, variant, kernels)->kinds[kind].f16;
        if (native)
            return native;
    }
    return ulna_kernel_of_type(&kernels->kinds[kind], type);
}
