/* Activations on tensors of any type and layout, and through a prepared table. */
#include "src/elementwise/activate.h"

#include <string.h>

#include "src/core/check.h"
#include "src/core/map.h"
#include "src/core/select.h"
#include "src/elementwise/requantize.h"

static ulna_status prepare_requantizer(ulna_call *call, const ulna_tensor *x, const ulna_tensor *y,
                                       ulna_activation f, ulna_requantizer *requantizer)
{
    ULNA_TRY(ulna_check_quantization(call, "x", x));
    ULNA_TRY(ulna_check_quantization(call, "y", y));
    requantizer->from = ulna_quantization_of(x);
    requantizer->to = ulna_quantization_of(y);
    requantizer->f = f;
    requantizer->then = ulna_identity();
    return ulna_requantizer_prepare(call, requantizer);
}

static ulna_status activate_codes(ulna_call *call, const ulna_tensor *x, const ulna_tensor *y,
                                  ulna_activation f)
{
    ulna_requantizer requantizer;
    ULNA_TRY(prepare_requantizer(call, x, y, f, &requantizer));
    if (!ulna_call_answer(call))
        ulna_map_unary(call, x, y, requantizer.run, &requantizer);
    return ULNA_OK;
}

ulna_status ulna_activate_any(const ulna_context *context, const ulna_tensor *x,
                              const ulna_tensor *y, const ulna_activation *f)
{
    ulna_call call;
    ULNA_TRY(ulna_call_begin(&call, context));
    ULNA_TRY(ulna_check_input(&call, "x", x, ULNA_FLOAT_TYPES | ULNA_QUANTIZED_TYPES));
    ULNA_TRY(ulna_check_output_like(&call, &y, x));
    ULNA_TRY(ulna_check_activation(&call, "f", f));
    if (ULNA_TYPE_BIT(x->type) & ULNA_QUANTIZED_TYPES)
        return activate_codes(&call, x, y, *f);
    ulna_map_kernel activate;
    ULNA_TRY(ulna_choose_activation(&call, f, x->type, &activate));
    if (!ulna_call_answer(&call))
        ulna_map_unary(&call, x, y, activate, f);
    return ULNA_OK;
}

/* The checks of a tensor of which only the quantization counts. */
static ulna_status check_codes(const ulna_call *call, const char *name, const ulna_tensor *tensor,
                               uint32_t types)
{
    ULNA_REQUIRE(call, tensor, name, "must not be null");
    ulna_tensor empty = *tensor;
    empty.rank = 1;
    empty.shape[0] = 0;
    return ulna_check_input(call, name, &empty, types);
}

ulna_status ulna_prepare_activation_table(const ulna_context *context, const ulna_tensor *x,
                                          const ulna_tensor *y, ulna_activation f,
                                          ulna_activation_table *table)
{
    ulna_call call;
    ulna_requantizer requantizer;
    ULNA_TRY(ulna_call_begin(&call, context));
    ULNA_TRY(check_codes(&call, "x", x, ULNA_BYTE_TYPES));
    ULNA_TRY(check_codes(&call, "y", y, ULNA_TYPE_BIT(x->type)));
    ULNA_TRY(ulna_check_activation(&call, "f", &f));
    ULNA_TRY(prepare_requantizer(&call, x, y, f, &requantizer));
    if (ulna_call_answer(&call))
        return ULNA_OK;
    ULNA_REQUIRE(&call, table, "table", "must not be null");
    if (call.context.part != 0)
        return ULNA_OK;
    *table = (ulna_activation_table){.type = x->type,
                                     .scales = {x->scale, y->scale},
                                     .zero_points = {x->zero_point, y->zero_point}};
    memcpy(table->codes, requantizer.prepared.table, sizeof table->codes);
    return ULNA_OK;
}

static bool was_prepared_for(const ulna_activation_table *table, int side,
                             const ulna_tensor *tensor)
{
    return table->type == tensor->type && table->scales[side] == tensor->scale &&
           table->zero_points[side] == tensor->zero_point;
}

ulna_status ulna_activate_by_table(const ulna_context *context, const ulna_tensor *x,
                                   const ulna_tensor *y, const ulna_activation_table *table)
{
    static const char rule[] =
        "type, scale and zero point must be those that the table was prepared for";
    ulna_call call;
    ULNA_TRY(ulna_call_begin(&call, context));
    ULNA_TRY(ulna_check_input(&call, "x", x, ULNA_BYTE_TYPES));
    ULNA_TRY(ulna_check_output_like(&call, &y, x));
    ULNA_REQUIRE(&call, table, "table", "must not be null");
    if (y == &call.output)
        call.output = ulna_quantized(call.output, table->scales[1], table->zero_points[1]);
    ULNA_REQUIRE(&call, was_prepared_for(table, 0, x), "x", rule);
    ULNA_REQUIRE(&call, was_prepared_for(table, 1, y), "y", rule);
    ULNA_TRY(ulna_choose_kernel(&call, ulna_lookup_list, 0));
    const ulna_lookup_kernels *kernels = call.kernel->table;
    if (!ulna_call_answer(&call))
        ulna_map_unary(&call, x, y, kernels->lookup, table->codes);
    return ULNA_OK;
}
