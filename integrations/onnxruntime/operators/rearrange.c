/* Operators that only move elements. Between two of our own steps, most move nothing. */
#include "operators/operators.h"
#include "operators/views.h"

void give_view(job *j, size_t index, operand y)
{
    if (j->output_places[index] >= 0) {
        const ulna_tensor outline = outline_of(&y.view);
        copy_elements(j, &y.view, output_like(j, index, &outline)->data);
        return;
    }
    if (!can_be_kept(&y))
        move_to_copy(j, &y);
    j->out[index] = y;
}

/* Input 0. If the view is to be kept, one plain copy now is cheaper than a strided one later. */
static operand viewed_input(job *j)
{
    if (j->output_places[0] == PRIVATE && !can_be_kept(&j->operands[0]))
        move_to_copy(j, &j->operands[0]);
    return j->operands[0];
}

static void reshape_or_copy(job *j, operand *x, const ulna_tensor *outline)
{
    if (reshape(&x->view, outline->rank, outline->shape))
        return;
    move_to_copy(j, x);
    reshape(&x->view, outline->rank, outline->shape);
}

void run_reshape(job *j)
{
    operand x = viewed_input(j);
    const ulna_tensor before = outline_of(&x.view);
    attribute extents;
    REQUIRE(j, read_integers(j->in[1], &extents), "the shape must have at most 8 extents");
    ulna_tensor after = {.type = before.type, .rank = (int32_t)extents.count};
    const bool copies_zeros = !integer(j->step, "allowzero", 0);
    int32_t open_axis = -1;
    for (int32_t axis = 0; axis < after.rank; axis++) {
        const int64_t extent = extents.integers[axis];
        const int64_t copied = axis < before.rank ? before.shape[axis] : -1;
        after.shape[axis] = extent == 0 && copies_zeros ? copied : extent;
        if (extent == -1 && open_axis < 0)
            after.shape[open_axis = axis] = 1;
    }
    const int64_t count = ulna_element_count(&before), known = ulna_element_count(&after);
    if (open_axis >= 0 && known > 0) {
        after.shape[open_axis] = count / known;
    } else if (open_axis >= 0 && known == 0) {
        /* As the CPU provider does, let the extents that are not 0 decide. */
        int64_t product = 1;
        for (int32_t axis = 0; axis < before.rank; axis++)
            product *= before.shape[axis] ? before.shape[axis] : 1;
        for (int32_t axis = 0; axis < after.rank; axis++)
            product /= after.shape[axis] ? after.shape[axis] : 1;
        after.shape[open_axis] = product;
    }
    REQUIRE(j, ulna_element_count(&after) == count, "the shape must keep the count of elements");
    reshape_or_copy(j, &x, &after);
    /* Each reader would make this copy for itself. */
    if (j->output_places[0] == PRIVATE && j->step->outputs[0]->uses > 1 &&
        has_shuffled_channels(&x.view))
        move_to_channels_last(j, &x);
    give_view(j, 0, x);
}

void run_transpose(job *j)
{
    operand x = viewed_input(j);
    const attribute *given = find_attribute(j->step, "perm");
    attribute order = given ? *given : (attribute){.count = (size_t)x.view.rank};
    for (int32_t axis = 0; !given && axis < x.view.rank; axis++)
        order.integers[axis] = x.view.rank - 1 - axis;
    uint32_t set;
    REQUIRE(j, order.count == (size_t)x.view.rank && normalize_axes(&order, x.view.rank, &set),
            "perm must name each axis once");
    transpose(&x.view, order.integers);
    give_view(j, 0, x);
}

void run_unsqueeze(job *j)
{
    operand x = viewed_input(j);
    attribute axes;
    REQUIRE(j, read_list(j->step, "axes", j->in[1], &axes), "there must be at most 8 axes");
    const int32_t rank = x.view.rank + (int32_t)axes.count;
    uint32_t set;
    REQUIRE(j, rank <= ULNA_MAX_RANK && normalize_axes(&axes, rank, &set),
            "each axis must be one of the result's, which has at most 8");
    ulna_tensor after = outline_of(&x.view);
    for (int32_t axis = 0; axis < rank; axis++)
        if (set & ULNA_AXIS(axis))
            after = with_axis(after, axis);
    reshape_or_copy(j, &x, &after);
    give_view(j, 0, x);
}

void run_expand(job *j)
{
    operand x = viewed_input(j);
    attribute extents;
    REQUIRE(j, read_integers(j->in[1], &extents), "the shape must have at most 8 extents");
    const ulna_tensor wanted = ulna_dense(ULNA_U8, NULL, (int32_t)extents.count, extents.integers);
    const ulna_tensor before = with_rank(outline_of(&x.view), wanted.rank);
    const ulna_tensor after = widened(before, &wanted);
    REQUIRE(j, ulna_element_count(&after) >= 0, "the input must broadcast with the shape");
    reshape_or_copy(j, &x, &before);
    for (int32_t axis = 0; axis < after.rank; axis++)
        if (before.shape[axis] == 1)
            stretch(&x.view.tensor, piece_of(&x.view, axis), after.shape[axis]);
    give_view(j, 0, x);
}

static int64_t clamped(int64_t index, int64_t extent, int64_t least, int64_t most)
{
    index += index < 0 ? extent : 0;
    return index < least ? least : index > most ? most : index;
}

static range range_of(int64_t start, int64_t end, int64_t stride, int64_t extent)
{
    const bool is_forward = stride > 0;
    /* The CPU provider reads these two as "to the end", whichever way the slice goes. */
    if (end == INT32_MAX || end == INT64_MAX)
        end = is_forward ? INT64_MAX : INT64_MIN;
    start = clamped(start, extent, 0, is_forward ? extent : extent - 1);
    end = is_forward ? clamped(end, extent, 0, extent) : clamped(end, extent, -1, extent - 1);
    if (extent == 0 || (is_forward ? end <= start : end >= start))
        return (range){0, 0, 1};
    const int64_t count = (end - start + (is_forward ? -1 : 1)) / stride + 1;
    return (range){start, count, count == 1 ? 1 : stride};
}

bool read_ranges(const ulna_tensor *x, const ulna_tensor *const bounds[SLICE_BOUNDS], range *ranges)
{
    attribute starts, ends;
    if (!bounds[0] || !bounds[1] || !read_integers(bounds[0], &starts) ||
        !read_integers(bounds[1], &ends))
        return false;
    attribute axes = {.count = starts.count, .integers = {0, 1, 2, 3, 4, 5, 6, 7}};
    attribute steps = {.count = starts.count, .integers = {1, 1, 1, 1, 1, 1, 1, 1}};
    uint32_t set;
    if ((bounds[2] && !read_integers(bounds[2], &axes)) ||
        (bounds[3] && !read_integers(bounds[3], &steps)) || ends.count != starts.count ||
        axes.count != starts.count || steps.count != starts.count ||
        !normalize_axes(&axes, x->rank, &set))
        return false;
    for (int32_t axis = 0; axis < x->rank; axis++)
        ranges[axis] = (range){0, x->shape[axis], 1};
    for (size_t i = 0; i < axes.count; i++) {
        const int64_t axis = axes.integers[i];
        if (steps.integers[i] == 0)
            return false;
        ranges[axis] =
            range_of(starts.integers[i], ends.integers[i], steps.integers[i], x->shape[axis]);
    }
    return true;
}

void run_slice(job *j)
{
    operand x = j->operands[0];
    remove_nesting(j, &x);
    ulna_tensor *t = &x.view.tensor;
    range ranges[ULNA_MAX_RANK];
    REQUIRE(j, read_ranges(t, &j->in[1], ranges),
            "each axis must come once, with a start, an end and a step that is not 0");
    for (int32_t axis = 0; axis < t->rank; axis++) {
        *t = ulna_slice(*t, axis, ranges[axis].start, ranges[axis].count > 0);
        t->shape[axis] = ranges[axis].count;
        t->strides[axis] *= ranges[axis].step;
    }
    give_view(j, 0, x);
}

void run_shape(job *j)
{
    const ulna_tensor x = outline_of(&j->operands[0].view);
    const int64_t start = clamped(integer(j->step, "start", 0), x.rank, 0, x.rank);
    const int64_t end = clamped(integer(j->step, "end", x.rank), x.rank, 0, x.rank);
    const int64_t count = end > start ? end - start : 0;
    const ulna_tensor *y = output(j, 0, ULNA_I64, 1, &count);
    if (has_data(j) && count > 0)
        memcpy(y->data, x.shape + start, (size_t)count * sizeof *x.shape);
}
