#include "src/core/check.h"

#include <float.h>

#include "src/core/overlap.h"

static ulna_status check_type(const ulna_call *call, const char *name, ulna_type type,
                              uint32_t types)
{
    ULNA_REQUIRE(call, ulna_type_size(type) != 0, name, "type must be a ulna_type", type);
    if (types & ULNA_TYPE_BIT(type))
        return ULNA_OK;
    const char *rule = "type must be one that the op takes here";
    if (types == ULNA_FLOAT_TYPES)
        rule = "type must be f32 or f16";
    else if (types == ULNA_INDEX_TYPES)
        rule = "type must be i32 or i64";
    else if (types == ULNA_QUANTIZED_TYPES)
        rule = "type must be u8, i8 or i16";
    else if ((types & (types - 1)) == 0)
        rule = "type must go with the other tensors' types";
    return ULNA_FAIL(call, ULNA_UNSUPPORTED, name, rule, type);
}

ulna_status ulna_check_input(const ulna_call *call, const char *name, const ulna_tensor *tensor,
                             uint32_t types)
{
    ULNA_REQUIRE(call, tensor, name, "must not be null");
    ULNA_REQUIRE(call, tensor->rank != -1, name,
                 "a function that made this view had a bad argument");
    ULNA_REQUIRE(call, tensor->rank >= 0 && tensor->rank <= ULNA_MAX_RANK, name,
                 "rank must be from 0 to 8", tensor->rank);
    ULNA_TRY(check_type(call, name, tensor->type, types));
    if (tensor->reserved[0] || tensor->reserved[1] || tensor->reserved[2])
        return ULNA_FAIL(call, ULNA_UNSUPPORTED, name, "reserved fields must be null");

    /* An empty axis counts as 1 here, so that no product of the other axes can overflow. */
    const size_t element_size = ulna_size_of(tensor->type);
    size_t bytes = element_size;
    bool empty = false;
    for (int32_t axis = 0; axis < tensor->rank; axis++) {
        const int64_t extent = tensor->shape[axis];
        ULNA_REQUIRE(call, extent >= 0, name, "extents must not be negative (axis, extent)", axis,
                     extent);
        empty |= extent == 0;
        bytes = (uint64_t)extent > PTRDIFF_MAX
                    ? SIZE_MAX
                    : ulna_saturating_mul(bytes, ulna_max((size_t)extent, 1));
    }
    ULNA_REQUIRE(call, bytes <= PTRDIFF_MAX, name, "the shape's size in bytes overflows");
    ULNA_REQUIRE(call, ulna_span_fits(tensor), name, "the strides reach past the address space");
    if (empty || ulna_call_is_asked(call))
        return ULNA_OK;
    ULNA_REQUIRE(call, tensor->data, name, "data must not be null");
    ULNA_REQUIRE(call, ((uintptr_t)tensor->data & (element_size - 1)) == 0, name,
                 "data must be aligned to its element size", (int64_t)element_size);
    return ULNA_OK;
}

ulna_status ulna_check_writable(const ulna_call *call, const char *name, const ulna_tensor *tensor,
                                uint32_t types)
{
    ULNA_TRY(ulna_check_input(call, name, tensor, types));
    ULNA_REQUIRE(call, !ulna_overlaps_itself(tensor), name,
                 "an output's strides must give each element its own memory");
    return ULNA_OK;
}

ulna_status ulna_check_output(ulna_call *call, const char *name, const ulna_tensor **tensor,
                              ulna_type type, int32_t rank, const int64_t *shape)
{
    if (ulna_call_is_asked(call)) {
        call->output = ulna_dense(type, NULL, rank, shape);
        if (*tensor)
            call->output = ulna_quantized(call->output, (*tensor)->scale, (*tensor)->zero_point);
        else
            *tensor = &call->output;
    }
    ULNA_TRY(ulna_check_writable(call, name, *tensor, ULNA_TYPE_BIT(type)));
    return ulna_check_shape(call, name, *tensor, rank, shape);
}

ulna_status ulna_check_output_like(ulna_call *call, const ulna_tensor **y, const ulna_tensor *x)
{
    ULNA_TRY(ulna_check_output(call, "y", y, x->type, x->rank, x->shape));
    if (*y == &call->output)
        call->output = ulna_quantized(call->output, x->scale, x->zero_point);
    return ulna_check_same_or_apart(call, "x", x, *y);
}

ulna_status ulna_check_shape(const ulna_call *call, const char *name, const ulna_tensor *tensor,
                             int32_t rank, const int64_t *shape)
{
    ULNA_REQUIRE(call, tensor->rank == rank, name, "wrong rank (given, expected)", tensor->rank,
                 rank);
    for (int32_t axis = 0; axis < rank; axis++)
        ULNA_REQUIRE(call, tensor->shape[axis] == shape[axis], name,
                     "wrong extent (axis, given, expected)", axis, tensor->shape[axis],
                     shape[axis]);
    return ULNA_OK;
}

ulna_status ulna_check_broadcast(const ulna_call *call, const char *name, const ulna_tensor *tensor,
                                 int32_t rank, const int64_t *shape)
{
    ULNA_REQUIRE(call, tensor->rank <= rank, name, "rank too high to broadcast (given, most)",
                 tensor->rank, rank);
    shape += rank - tensor->rank;
    for (int32_t axis = 0; axis < tensor->rank; axis++)
        ULNA_REQUIRE(call, tensor->shape[axis] == shape[axis] || tensor->shape[axis] == 1, name,
                     "extent must match or be 1 (axis, given, expected)", axis, tensor->shape[axis],
                     shape[axis]);
    return ULNA_OK;
}

ulna_status ulna_check_axis(const ulna_call *call, const char *name, int32_t *axis, int32_t rank)
{
    ULNA_REQUIRE(call, *axis >= -rank && *axis < rank, name,
                 "must be from -rank to rank - 1 (axis, rank)", *axis, rank);
    *axis += *axis < 0 ? rank : 0;
    return ULNA_OK;
}

ulna_status ulna_check_quantization(const ulna_call *call, const char *name,
                                    const ulna_tensor *tensor)
{
    ULNA_REQUIRE(call, tensor->scale >= FLT_MIN && tensor->scale <= FLT_MAX, name,
                 "scale must be a positive, normal number");
    const int32_t lowest = ulna_lowest_code(tensor->type),
                  highest = ulna_highest_code(tensor->type);
    ULNA_REQUIRE(call, tensor->zero_point >= lowest && tensor->zero_point <= highest, name,
                 "zero_point must fit the type", tensor->zero_point);
    return ULNA_OK;
}

ulna_status ulna_check_apart(const ulna_call *call, const char *name, const ulna_tensor *tensor,
                             const ulna_tensor *output)
{
    ULNA_REQUIRE(call, !tensor || !output || !ulna_views_overlap(tensor, output), name,
                 "must not overlap an output");
    return ULNA_OK;
}

ulna_status ulna_check_same_or_apart(const ulna_call *call, const char *name,
                                     const ulna_tensor *tensor, const ulna_tensor *output)
{
    ULNA_REQUIRE(call,
                 !tensor || !output || ulna_same_view(tensor, output) ||
                     !ulna_views_overlap(tensor, output),
                 name, "must be the output's very view, or not overlap it");
    return ULNA_OK;
}
