/* Concat and Split. Between our own steps neither need move anything: see provider/placement.h. */
#include "operators/operators.h"
#include "operators/views.h"

static int32_t axis_of(job *j, int32_t rank)
{
    const int64_t axis = integer(j->step, "axis", 0);
    if (axis >= -rank && axis < rank)
        return (int32_t)(axis < 0 ? axis + rank : axis);
    fail(j, "the axis is out of range");
    return 0;
}

static bool is_in_place(const ulna_tensor *x, const ulna_tensor *part)
{
    bool is_same = x->data == part->data && have_one_shape(x, part);
    for (int32_t axis = 0; is_same && axis < x->rank; axis++)
        is_same = x->shape[axis] == 1 || x->strides[axis] == part->strides[axis];
    return is_same;
}

void run_concat(job *j)
{
    const size_t count = j->step->source->input_count;
    /* As in the CPU provider, an empty input's other extents do not matter. */
    size_t model = 0;
    while (model + 1 < count && ulna_element_count(j->in[model]) == 0)
        model++;
    ulna_tensor outline = *j->in[ulna_element_count(j->in[model]) > 0 ? model : 0];
    const int32_t axis = axis_of(j, outline.rank);
    bool has_image = false, is_as_declared = true;
    outline.shape[axis] = 0;
    for (size_t i = 0; i < count; i++) {
        const ulna_tensor *x = j->in[i];
        REQUIRE(j, x->rank == outline.rank, "the inputs must have one rank");
        outline.shape[axis] += x->shape[axis];
        has_image |= is_channels_last(x);
        is_as_declared &= x->shape[1] == j->step->inputs[i]->declared.shape[1];
    }
    /* Inputs of other widths would be copied over those that have their places. */
    const bool has_place = j->step->outputs[0]->place.total > 0;
    const ulna_tensor *y = image_output(
        j, &outline, has_image && j->output_places[0] < 0 && (is_as_declared || !has_place));
    int64_t start = 0;
    for (size_t i = 0; i < count; start += j->in[i++]->shape[axis]) {
        const ulna_tensor part = ulna_slice(*y, axis, start, j->in[i]->shape[axis]);
        if (ulna_element_count(j->in[i]) > 0 && !(has_data(j) && is_in_place(j->in[i], &part)))
            CALL(j, ulna_convert, j->in[i], &part);
    }
}

void run_split(job *j)
{
    const step *s = j->step;
    const size_t count = s->source->output_count;
    const int32_t axis = axis_of(j, j->in[0]->rank);
    const int64_t extent = j->in[0]->shape[axis];
    const int64_t even = (extent + (int64_t)count - 1) / (int64_t)count;
    attribute sizes;
    REQUIRE(j, read_list(s, "split", j->in[1], &sizes), "there must be at most 8 sizes");
    REQUIRE(j, sizes.count == 0 || sizes.count == count, "each output must have a size");
    REQUIRE(j, sizes.count || find_attribute(s, "num_outputs") || even * (int64_t)count == extent,
            "the outputs must share the axis evenly");
    int64_t start = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t left = extent - start;
        const int64_t size = sizes.count ? sizes.integers[i] : even < left ? even : left;
        REQUIRE(j, size >= 0 && size <= left && (i + 1 < count || size == left),
                "the sizes must add up to the axis");
        operand part = j->operands[0];
        part.view.tensor = ulna_slice(part.view.tensor, axis, start, size);
        if (is_wanted(j, i))
            give_view(j, i, part);
        start += size;
    }
}
