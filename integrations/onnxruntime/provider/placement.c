#include "provider/placement.h"

#include "operators/operators.h"
#include "operators/table.h"

/* Negative if they are unknown, or it is no image. */
static int64_t channels_of(const value *v)
{
    return v && (v->declared.rank == 3 || v->declared.rank == 4) ? v->declared.shape[1] : -1;
}

static bool is_along_channels(node *n)
{
    const step s = step_of(n);
    const int64_t axis = integer(&s, "axis", 0);
    return axis == 1 || axis == 1 - n->inputs[0]->declared.rank;
}

static int64_t start_in_split(const value *part)
{
    int64_t start = 0;
    for (value *const *v = part->producer->outputs; *v != part; start += channels_of(*v++))
        if (channels_of(*v) < 0)
            return -1;
    return is_along_channels(part->producer) ? start : -1;
}

static int64_t start_in_slice(const node *slice)
{
    const ulna_tensor *bounds[SLICE_BOUNDS];
    for (size_t i = 0; i < SLICE_BOUNDS; i++)
        bounds[i] = tensor_of(input_of(slice, i + 1));
    /* A bound that cuts an axis of this length may cut the real one. */
    ulna_tensor x = slice->inputs[0]->declared;
    for (int32_t axis = 0; axis < x.rank; axis++)
        x.shape[axis] = x.shape[axis] < 0 ? INT32_MAX : x.shape[axis];
    range ranges[ULNA_MAX_RANK];
    if (!read_ranges(&x, bounds, ranges))
        return -1;
    for (int32_t axis = 0; axis < x.rank; axis++)
        if (ranges[axis].step != 1 || (axis != 1 && ranges[axis].count != x.shape[axis]))
            return -1;
    return ranges[1].start;
}

/* The first of the source's channels that a Split or Slice gives as `part`; or -1. */
static int64_t start_in(const value *source, const value *part)
{
    const node *n = part->producer;
    if (!is_one_of(n, "Split Slice") || n->inputs[0] != source || channels_of(source) < 0)
        return -1;
    return is_one_of(n, "Split") ? start_in_split(part) : start_in_slice(n);
}

/* The value that the inputs from `first` on rejoin, as in YOLO's blocks; or else that input. */
static value *rejoined_value(const node *concat, size_t first)
{
    value *part = concat->inputs[first];
    value *source = is_one_of(part->producer, "Split Slice") ? part->producer->inputs[0] : NULL;
    int64_t covered = 0;
    for (size_t i = first; i < concat->input_count; i++) {
        if (start_in(source, concat->inputs[i]) != covered)
            break;
        covered += channels_of(concat->inputs[i]);
        if (covered == channels_of(source))
            return source;
    }
    return part;
}

static bool is_plannable(node *n)
{
    if (!is_one_of(n, "Concat") || n->outputs[0]->is_exposed || !is_along_channels(n))
        return false;
    int64_t total = 0;
    for (size_t i = 0; i < n->input_count; total += channels_of(n->inputs[i++]))
        if (channels_of(n->inputs[i]) < 0 || channels_of(n->inputs[i]) > INT32_MAX)
            return false;
    return total > 0 && total == channels_of(n->outputs[0]);
}

void place_concatenated_values(graph *g, int32_t *slot_count)
{
    /* Backwards, so that a Concat that feeds another has its place already. */
    for (size_t index = g->node_count; index-- > 0;) {
        node *n = g->nodes[index];
        if (!is_plannable(n))
            continue;
        value *result = n->outputs[0];
        if (result->place.total == 0)
            result->place = (channel_place){0, channels_of(result), (*slot_count)++, true};
        channel_place next = result->place;
        next.is_last = false;
        for (size_t i = 0; i < n->input_count; next.first += channels_of(n->inputs[i++])) {
            value *v = rejoined_value(n, i);
            if (!v->is_exposed && !v->is_constant && v->place.total == 0)
                v->place = next;
        }
    }
}
