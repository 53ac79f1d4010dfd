#include "src/core/call.h"

#include <string.h>

#include "src/core/cpu.h"

/* No struct will grow this far: a larger size is a field that was never set. */
#define MAX_STRUCT_SIZE 4096

ulna_status ulna_read_struct(const ulna_call *call, const char *name, const void *given,
                             void *defaults, size_t size, size_t first_size)
{
    if (!given)
        return ULNA_OK;
    uint32_t given_size;
    memcpy(&given_size, given, sizeof given_size);
    ULNA_REQUIRE(call, given_size >= first_size && given_size <= MAX_STRUCT_SIZE, name,
                 "size must be the struct's, as its _INIT macro sets it", given_size,
                 (int64_t)size);
    memcpy(defaults, given, ulna_min(given_size, size));
    for (size_t i = size; i < given_size; i++)
        if (((const unsigned char *)given)[i] != 0)
            return ULNA_FAIL(call, ULNA_UNSUPPORTED, name,
                             "a field that this version lacks is set, at byte", (int64_t)i);
    return ULNA_OK;
}

static ulna_status check_threads(const ulna_call *call)
{
    const ulna_context *context = &call->context;
    ULNA_REQUIRE(call, context->thread_count >= 1, "context", "thread_count must be at least 1",
                 context->thread_count);
    ULNA_REQUIRE(call, context->parallel_for || context->thread_count == 1, "context",
                 "a thread_count above 1 needs parallel_for", context->thread_count);
    ULNA_REQUIRE(call, context->part >= 0 && context->part < context->part_count, "context",
                 "part must be from 0 to part_count - 1", context->part, context->part_count);
    ULNA_REQUIRE(call, !context->parallel_for || context->part_count == 1, "context",
                 "parts cannot be combined with parallel_for", context->part_count);
    return ULNA_OK;
}

static ulna_status restrict_features(ulna_call *call)
{
    const ulna_context *context = &call->context;
    if (context->disabled_features)
        call->usable = ulna_features_without(call->usable, context->disabled_features);
    if (context->variant == ULNA_VARIANT_AUTO)
        return ULNA_OK;
    if (!ulna_variant_fits(context->variant, call->usable))
        return ULNA_FAIL(call, ULNA_UNSUPPORTED, "context",
                         "variant must be one that the build, the CPU, ULNA_MAX_ISA and "
                         "disabled_features allow",
                         context->variant);
    call->usable = (call->usable & ulna_variants[context->variant].allows) | ULNA_ANY_SVE_LENGTH;
    return ULNA_OK;
}

ulna_status ulna_call_begin(ulna_call *call, const ulna_context *context)
{
    call->variant = ULNA_VARIANT_SCALAR;
    call->kernel = NULL;
    call->workspace_size = call->scratch_size = call->waits = 0;
    call->shared = call->scratch = NULL;
    if (context && context->size == sizeof *context) {
        call->context = *context;
    } else {
        call->context = (ulna_context)ULNA_CONTEXT_INIT;
        ULNA_TRY(ulna_read_struct(call, "context", context, &call->context, sizeof *context,
                                  ULNA_FIRST_CONTEXT_SIZE));
    }
    const uint32_t cpu = ulna_cpu_state();
    ULNA_REQUIRE(call, !(cpu & ULNA_CPU_BAD_CAP), "ULNA_MAX_ISA",
                 "must be scalar, neon, neon-fp16, sve or highway");
    call->usable = cpu & ULNA_ALL_FEATURES;
    if (!context)
        return ULNA_OK;
    if ((uint32_t)call->context.tuning > ULNA_TUNING_CORTEX_A55)
        return ULNA_FAIL(call, ULNA_UNSUPPORTED, "context",
                         "tuning must be one that this version has", call->context.tuning);
    ULNA_TRY(restrict_features(call));
    ULNA_REQUIRE(
        call, context->accuracy == ULNA_ACCURACY_FAST || context->accuracy == ULNA_ACCURACY_PRECISE,
        "context", "accuracy must be fast or precise", context->accuracy);
    if (ulna_call_is_asked(call))
        memset(&call->output, 0, sizeof call->output);
    return check_threads(call);
}

ulna_status ulna_call_reserve(ulna_call *call, size_t shared_size, size_t scratch_size)
{
    const ulna_context *context = &call->context;
    if (shared_size == 0 && scratch_size == 0)
        return ULNA_OK;
    shared_size = ulna_after_buffer(0, shared_size);
    call->scratch_size = ulna_after_buffer(0, scratch_size);
    const bool parts_share = ulna_call_has_barrier(call);
    const size_t slices = (size_t)(parts_share ? context->part_count : context->thread_count);
    size_t size = ulna_saturating_mul(call->scratch_size, slices);
    size =
        ulna_saturating_add(ulna_saturating_add(size, shared_size), ULNA_WORKSPACE_ALIGNMENT - 1);
    ULNA_REQUIRE(call, size <= PTRDIFF_MAX, "workspace", "the size that this call needs overflows");
    call->workspace_size = size;
    if (ulna_call_is_asked(call))
        return ULNA_OK;

    const size_t given = context->workspace ? context->workspace_size : 0;
    if (given < size)
        return ULNA_FAIL(call, ULNA_WORKSPACE_TOO_SMALL, "workspace",
                         "must have the bytes that the plan gives", (int64_t)given, (int64_t)size);
    char *start = context->workspace;
    start += (0 - (uintptr_t)start) % ULNA_WORKSPACE_ALIGNMENT;
    call->shared = start;
    call->scratch =
        start + shared_size + (parts_share ? (size_t)context->part * call->scratch_size : 0);
    return ULNA_OK;
}

bool ulna_call_answer(const ulna_call *call)
{
    if (!ulna_call_is_asked(call))
        return false;
    ulna_plan *plan = call->context.plan;
    *plan = (ulna_plan){
        .variant = call->variant, .workspace_size = call->workspace_size, .output = call->output};
    const char *name = call->kernel->name;
    memcpy(plan->reserved, (const void *)&name, sizeof name);
    return true;
}

const char *ulna_plan_kernel(const ulna_plan *plan)
{
    const char *name = NULL;
    if (plan)
        memcpy((void *)&name, plan->reserved, sizeof name);
    return name;
}
