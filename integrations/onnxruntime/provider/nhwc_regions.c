#include "provider/nhwc_regions.h"

#include "operators/operators.h"
#include "operators/table.h"
#include "operators/views.h"

static bool reads_region(const step *s)
{
    for (size_t i = 0; i < MAX_INPUTS; i++)
        if (s->inputs[i] && s->inputs[i]->is_in_region)
            return true;
    return false;
}

static bool is_global_pool(const step *mean)
{
    const int32_t rank = mean->inputs[0]->declared.rank;
    uint32_t set;
    return read_reduced_axes(mean, tensor_of(mean->inputs[1]), rank, &set) &&
           are_spatial_axes(set, rank);
}

bool serves_region(const step *s)
{
    if (is_one_of(s->source, "ReduceMean") && !is_global_pool(s))
        return false;
    return reads_region(s) && (s->op->flags & TAKES_IMAGES ||
                               is_one_of(s->source, "Reshape Slice Transpose Unsqueeze"));
}

/* A channel shuffle leaves the pixels last, where a transformer's patches leave the channels. */
static bool leaves_an_image(const step *s)
{
    const int32_t rank = s->outputs[0]->declared.rank;
    const attribute *order = find_attribute(s, "perm");
    if (is_one_of(s->source, "Transpose"))
        return order && order->count > 2 &&
               order->integers[order->count - 1] == (int64_t)order->count - 1;
    return rank < 0 || rank > 2;
}

void mark_regions(graph *g, step_filter pays, const void *context)
{
    for (size_t i = 0; i < g->node_count; i++) {
        node *n = g->nodes[i];
        if (!n->is_free)
            continue;
        const step s = step_of(n);
        const bool is_in_region =
            is_one_of(n, "Conv") ? pays(&s, context) : serves_region(&s) && leaves_an_image(&s);
        for (size_t output = 0; output < n->output_count; output++)
            if (n->outputs[output])
                n->outputs[output]->is_in_region = is_in_region;
    }
}
