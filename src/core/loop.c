#include "src/core/loop.h"

#include <string.h>

#include "src/core/check.h"

static ptrdiff_t broadcast_stride(const ulna_tensor *operand, int32_t axis, int32_t rank)
{
    if (!operand || axis < rank - operand->rank)
        return 0;
    return ulna_byte_stride(operand, axis - (rank - operand->rank));
}

static size_t magnitude(ptrdiff_t stride) { return (size_t)(stride < 0 ? -stride : stride); }

static bool continues(const ulna_loop_axis *inner, const ulna_loop_axis *outer,
                      size_t operand_count)
{
    for (size_t k = 0; k < operand_count; k++)
        if ((size_t)outer->strides[k] != (size_t)inner->strides[k] * inner->extent)
            return false;
    return true;
}

void ulna_loop_init(ulna_loop *loop, const ulna_tensor *const *operands, size_t operand_count,
                    uint32_t axes)
{
    const ulna_tensor *lead = operands[0];
    int32_t order[ULNA_MAX_RANK];
    size_t used = 0;
    for (int32_t axis = lead->rank - 1; axis >= 0; axis--) {
        if (!(axes >> axis & 1) || lead->shape[axis] == 1)
            continue;
        const size_t stride = magnitude(ulna_byte_stride(lead, axis));
        size_t at = used++;
        for (; at > 0 && magnitude(ulna_byte_stride(lead, order[at - 1])) > stride; at--)
            order[at] = order[at - 1];
        order[at] = axis;
    }

    loop->count = 1;
    loop->operand_count = operand_count;
    loop->rank = 0;
    for (size_t i = 0; i < used; i++) {
        ulna_loop_axis *next = &loop->axes[loop->rank];
        next->extent = (size_t)lead->shape[order[i]];
        for (size_t k = 0; k < operand_count; k++)
            next->strides[k] = broadcast_stride(operands[k], order[i], lead->rank);
        loop->count *= next->extent;
        if (loop->rank > 0 && continues(next - 1, next, operand_count))
            next[-1].extent *= next->extent;
        else
            loop->rank++;
    }
    while (loop->rank < 2)
        loop->axes[loop->rank++] = (ulna_loop_axis){.extent = 1};
}

void ulna_loop_offsets(const ulna_loop *loop, size_t position, ptrdiff_t *offsets)
{
    for (size_t k = 0; k < loop->operand_count; k++)
        offsets[k] = 0;
    for (const ulna_loop_axis *axis = loop->axes; position > 0; axis++) {
        const ptrdiff_t index = (ptrdiff_t)(position % axis->extent);
        position /= axis->extent;
        for (size_t k = 0; k < loop->operand_count; k++)
            offsets[k] += index * axis->strides[k];
    }
}

ULNA_INLINE void copy_elements(void *to, ptrdiff_t to_stride, const void *from,
                               ptrdiff_t from_stride, size_t count, size_t element_size)
{
    for (size_t i = 0; i < count; i++)
        memcpy(ulna_step(to, i, to_stride), ulna_step(from, i, from_stride), element_size);
}

/* Doubles what is already there, so that memcpy's wide stores do the work. */
static void repeat_element(char *to, const void *element, size_t count, size_t element_size)
{
    const size_t bytes = count * element_size;
    memcpy(to, element, element_size);
    for (size_t done = element_size; done < bytes; done *= 2)
        memcpy(to + done, to, ulna_min(done, bytes - done));
}

void ulna_copy_strided(void *to, ptrdiff_t to_stride, const void *from, ptrdiff_t from_stride,
                       size_t count, size_t element_size)
{
    if (to_stride == (ptrdiff_t)element_size && from_stride == to_stride)
        memcpy(to, from, count * element_size);
    else if (to_stride == (ptrdiff_t)element_size && from_stride == 0 && count > 16)
        repeat_element(to, from, count, element_size);
    else if (element_size == 1)
        copy_elements(to, to_stride, from, from_stride, count, 1);
    else if (element_size == 2)
        copy_elements(to, to_stride, from, from_stride, count, 2);
    else if (element_size == 4)
        copy_elements(to, to_stride, from, from_stride, count, 4);
    else
        copy_elements(to, to_stride, from, from_stride, count, 8);
}
