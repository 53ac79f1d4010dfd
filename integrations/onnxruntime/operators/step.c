#include "operators/step.h"

#include <string.h>

#include "operators/views.h"

bool can_prepare(const step *s)
{
    for (size_t i = 0; i < MAX_INPUTS; i++)
        if (s->op->packed_inputs >> i & 1 && s->inputs[i] && !s->inputs[i]->is_constant)
            return false;
    return s->op->prepare && s->inputs[weights_input(s)];
}

bool has_node(const step *s, const node *n)
{
    for (size_t i = 0; i < s->node_count; i++)
        if (s->nodes[i] == n)
            return true;
    return false;
}

const attribute *find_attribute(const step *s, const char *name)
{
    for (size_t i = 0; i < s->added_count; i++)
        if (strcmp(s->added[i].name, name) == 0)
            return &s->added[i];
    return s->source ? attribute_of(s->source, name) : NULL;
}

attribute *add_attribute(step *s, const char *name)
{
    attribute *added = &s->added[s->added_count++];
    *added = (attribute){.count = 1};
    snprintf(added->name, sizeof added->name, "%s", name);
    return added;
}

int64_t integer(const step *s, const char *name, int64_t otherwise)
{
    const attribute *found = find_attribute(s, name);
    return found ? found->integers[0] : otherwise;
}

int32_t small_integer(const step *s, const char *name, int32_t otherwise)
{
    const int64_t wide = integer(s, name, otherwise);
    return wide < INT32_MIN ? INT32_MIN : wide > INT32_MAX ? INT32_MAX : (int32_t)wide;
}

float real(const step *s, const char *name, float otherwise)
{
    const attribute *found = find_attribute(s, name);
    return found ? found->real : otherwise;
}

const char *text(const step *s, const char *name, const char *otherwise)
{
    const attribute *found = find_attribute(s, name);
    return found ? found->text : otherwise;
}

bool read_list(const step *s, const char *name, const ulna_tensor *input, attribute *list)
{
    const attribute *found = find_attribute(s, name);
    *list = found ? *found : (attribute){0};
    return !input || read_integers(input, list);
}
