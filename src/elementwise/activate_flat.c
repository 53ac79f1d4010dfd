/* ulna_activate: a shortcut for flat tensors and a plain context. Others go to activate.c. */
#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "src/core/tuning.h"
#include "src/elementwise/activate.h"
#include "src/elementwise/activation_kinds.h"
#include "src/elementwise/flat.h"

/* Valid beyond doubt: the parameters that the kind takes are finite, and the others all zero bits.
 */
ULNA_INLINE bool is_ordinary(const ulna_activation *f)
{
    if ((uint32_t)f->kind >= ULNA_ACTIVATION_COUNT)
        return false;
    uint32_t bits[3];
    memcpy(bits, f->parameters, sizeof bits);
    const unsigned count = ulna_activation_kinds[f->kind].parameter_count;
    if (count == 0)
        return (bits[0] | bits[1] | bits[2]) == 0;
    return isfinite(f->parameters[0] - f->parameters[1]) && bits[2] == 0 &&
           (count == 2 || (bits[1] == 0 && f->parameters[0] != 0));
}

/* The default fp32 kernel of each kind that has no parameters, once a call has found it. If a
 * thread then takes another SVE length, it may be the slower of two that give the same bits. */
static _Atomic(ulna_map_kernel) known_kernels[ULNA_ACTIVATION_COUNT];

static ULNA_NOINLINE ulna_status choose_and_activate(const ulna_context *context,
                                                     const ulna_tensor *x, const ulna_tensor *y,
                                                     ulna_activation f)
{
    ulna_block block;
    const uint32_t cpu = ulna_cpu_state();
    const ulna_type type = x && x->type == ULNA_F16 ? ULNA_F16 : ULNA_F32;
    const bool alone = ulna_is_plain_context(context);
    if (cpu & ULNA_CPU_BAD_CAP || !(alone || ulna_is_plain_threaded_context(context)) ||
        !is_ordinary(&f) || !ulna_flat_block(type, x, y, ULNA_FLAT_LIMIT, &block) ||
        (!alone && block.columns >= ULNA_THREADED_ELEMENTS))
        return ulna_activate_any(context, x, y, &f);
    const ulna_kernel *best = ulna_select_kernel(fast_list(&f, type), cpu | fast_offers(&f, type));
    const ulna_map_kernel kernel = fast_kernel(best->table, &f, type);
    if (type == ULNA_F32 && ulna_activation_kinds[f.kind].parameter_count == 0 &&
        atomic_load_explicit(&known_kernels[f.kind], memory_order_relaxed) != kernel)
        atomic_store_explicit(&known_kernels[f.kind], kernel, memory_order_relaxed);
    kernel(&block, &f);
    return ULNA_OK;
}

ulna_status ulna_activate(const ulna_context *context, const ulna_tensor *x, const ulna_tensor *y,
                          ulna_activation f)
{
    ulna_block block;
    uint32_t first_parameter;
    uint64_t other_parameters; /* they arrive in one register */
    memcpy(&first_parameter, &f.parameters[0], sizeof first_parameter);
    memcpy(&other_parameters, &f.parameters[1], sizeof other_parameters);
    if ((uint32_t)f.kind >= ULNA_ACTIVATION_COUNT || first_parameter | other_parameters)
        return choose_and_activate(context, x, y, f);
    const ulna_map_kernel kernel =
        atomic_load_explicit(&known_kernels[f.kind], memory_order_relaxed);
    if (ULNA_UNLIKELY(!kernel ||
                      (ULNA_UNLIKELY(!ulna_is_plain_context(context)) &&
                       !ulna_is_plain_threaded_context(context)) ||
                      !ulna_flat_block(ULNA_F32, x, y, ULNA_THREADED_ELEMENTS, &block)))
        return choose_and_activate(context, x, y, f);
    kernel(&block, &f);
    return ULNA_OK;
}
