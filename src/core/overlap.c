#include "src/core/overlap.h"

#include "kernels/api/sizes.h"

/* Bytes from a view's `data` down to its lowest byte, and up to just past its highest. */
typedef struct {
    size_t below;
    size_t above;
} byte_span;

static size_t stride_bytes(const ulna_tensor *view, int32_t axis)
{
    const int64_t stride = view->strides[axis];
    const uint64_t magnitude = stride < 0 ? 0 - (uint64_t)stride : (uint64_t)stride;
    return magnitude > PTRDIFF_MAX
               ? SIZE_MAX
               : ulna_saturating_mul((size_t)magnitude, ulna_size_of(view->type));
}

static byte_span saturating_span_of(const ulna_tensor *view)
{
    byte_span total = {0, ulna_size_of(view->type)};
    for (int32_t axis = 0; axis < view->rank; axis++) {
        if (view->shape[axis] <= 1)
            continue;
        size_t *side = view->strides[axis] < 0 ? &total.below : &total.above;
        *side = ulna_saturating_add(
            *side, ulna_saturating_mul(stride_bytes(view, axis), (size_t)view->shape[axis] - 1));
    }
    return total;
}

/* The same, sooner: ordinary extents and strides cannot overflow 64 bits. */
static byte_span quick_span_of(const ulna_tensor *view)
{
    uint64_t elements = 1, bits = 0;
    for (int32_t axis = 0; axis < view->rank; axis++) {
        const uint64_t steps = (uint64_t)view->shape[axis] - 1,
                       stride = (uint64_t)view->strides[axis];
        elements += steps * stride;
        bits |= steps | stride;
    }
    const uint64_t bytes = elements * ulna_size_of(view->type);
    return bits >> 28 == 0 && bytes <= PTRDIFF_MAX ? (byte_span){0, (size_t)bytes}
                                                   : saturating_span_of(view);
}

bool ulna_span_fits(const ulna_tensor *view)
{
    const byte_span span = quick_span_of(view);
    const uintptr_t address = (uintptr_t)view->data;
    if (ulna_saturating_add(span.below, span.above) > PTRDIFF_MAX)
        return false;
    return !view->data || (span.below <= address && span.above <= UINTPTR_MAX - address) ||
           ulna_element_count(view) == 0;
}

/* Row-major or channels-last, with or without padding: each stride clears all that the axes inside
 * it reach. */
static bool is_nested(const ulna_tensor *view)
{
    const bool is_channels_last = view->rank > 2 && view->strides[1] == 1 && view->shape[1] > 1;
    int64_t reached = is_channels_last ? view->shape[1] - 1 : 0;
    for (int32_t axis = view->rank - 1; axis >= 0; axis--) {
        if (view->shape[axis] <= 1 || (is_channels_last && axis == 1))
            continue;
        if (view->strides[axis] <= reached)
            return false;
        reached += view->strides[axis] * (view->shape[axis] - 1);
    }
    return true;
}

bool ulna_overlaps_itself(const ulna_tensor *view)
{
    if (is_nested(view))
        return false;
    const size_t count = (size_t)ulna_element_count(view);
    if (count == 0)
        return false;
    const byte_span span = saturating_span_of(view);
    if (count * ulna_size_of(view->type) > span.below + span.above)
        return true;
    for (int32_t axis = 0; axis < view->rank; axis++) {
        if (view->shape[axis] == 1)
            continue;
        const size_t stride = stride_bytes(view, axis);
        if (stride == 0)
            return true;
        /* One step along another axis must not land on a position of this one. */
        for (int32_t other = 0; other < view->rank; other++) {
            if (other == axis || view->shape[other] == 1)
                continue;
            const size_t step = stride_bytes(view, other);
            if (step % stride == 0 && step / stride < (size_t)view->shape[axis])
                return true;
        }
    }
    return false;
}

/* Whether the byte `offset` above the view's lowest is in an element, found by taking the longest
 * strides first. */
static bool holds_byte(const ulna_tensor *view, size_t offset)
{
    uint32_t taken = 0;
    for (;;) {
        int32_t longest = -1;
        size_t stride = 0;
        for (int32_t axis = 0; axis < view->rank; axis++) {
            if (!(taken >> axis & 1) && view->shape[axis] > 1 &&
                stride_bytes(view, axis) > stride) {
                longest = axis;
                stride = stride_bytes(view, axis);
            }
        }
        if (longest < 0)
            return offset < ulna_size_of(view->type);
        taken |= UINT32_C(1) << longest;
        offset -= stride * ulna_min(offset / stride, (size_t)view->shape[longest] - 1);
    }
}

/* saturating_span_of for a view whose span is known to fit, at a fraction of the cost. */
static byte_span checked_span_of(const ulna_tensor *view)
{
    ptrdiff_t below = 0, above = 1;
    for (int32_t axis = 0; axis < view->rank; axis++) {
        const ptrdiff_t offset =
            view->shape[axis] > 1 ? (ptrdiff_t)(view->strides[axis] * (view->shape[axis] - 1)) : 0;
        below -= offset < 0 ? offset : 0;
        above += offset > 0 ? offset : 0;
    }
    return (byte_span){(size_t)below * ulna_size_of(view->type),
                       (size_t)above * ulna_size_of(view->type)};
}

bool ulna_views_overlap(const ulna_tensor *a, const ulna_tensor *b)
{
    if (!a->data || !b->data)
        return false;
    const byte_span a_span = checked_span_of(a), b_span = checked_span_of(b);
    const uintptr_t a_low = (uintptr_t)a->data - a_span.below,
                    a_high = (uintptr_t)a->data + a_span.above - 1;
    const uintptr_t b_low = (uintptr_t)b->data - b_span.below,
                    b_high = (uintptr_t)b->data + b_span.above - 1;
    if (a_high < b_low || b_high < a_low || ulna_element_count(a) == 0 ||
        ulna_element_count(b) == 0)
        return false;
    const uintptr_t low = a_low > b_low ? a_low : b_low, high = a_high < b_high ? a_high : b_high;
    return (holds_byte(a, low - a_low) && holds_byte(b, low - b_low)) ||
           (holds_byte(a, high - a_low) && holds_byte(b, high - b_low));
}

bool ulna_same_view(const ulna_tensor *a, const ulna_tensor *b)
{
    if (a->data != b->data || a->rank != b->rank || ulna_size_of(a->type) != ulna_size_of(b->type))
        return false;
    for (int32_t axis = 0; axis < a->rank; axis++)
        if (a->shape[axis] != b->shape[axis] ||
            (a->shape[axis] > 1 && a->strides[axis] != b->strides[axis]))
            return false;
    return true;
}
