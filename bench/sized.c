#include "bench/sized.h"

#include <math.h>
#include <string.h>

#define MOST_AXES 4

typedef struct {
    const char *suffix;
    double mean, spread; /* of uniform values */
    double stray;        /* if not 0, in the middle of each line of the last axis */
} input_kind;

static const input_kind kinds[] = {{"", 0, 8, 0},
                                   {"_off_centre", 100, 8, 0},
                                   {"_large_mean", 1000, 8, 0},
                                   {"_constant", 3.3, 0, 0},
                                   {"_zeros", 0, 0, 0},
                                   {"_nan", 0, 8, NAN},
                                   {"_infinity", 0, 8, INFINITY},
                                   {"_masked", -INFINITY, 0, 0}};

typedef struct {
    const sized_family *family;
    const input_kind *kind;
    int64_t shape[MOST_AXES];
} sized_row;

/* The stray value travels as the operand's one listed value. */
static double with_stray(const test_case *t, size_t index, double unit)
{
    const operand *x = &t->operands[0];
    const size_t width = (size_t)x->shape.shape[x->shape.rank - 1];
    return index % width == width / 2 ? x->values[0] : x->low + (x->high - x->low) * unit;
}

static test_case describe(const workload *row)
{
    const sized_row *sized = row->settings;
    const sized_family *family = sized->family;
    const input_kind *kind = sized->kind;
    test_case t = family->describe(
        family->settings, ulna_dense(row->type, NULL, (int32_t)family->rank, sized->shape));
    operand *x = &t.operands[0];
    if (kind->spread == 0) {
        *x = test_case_listed_input(x->shape, &kind->mean, 1);
        for (operand *o = x + 1; o < x + TEST_CASE_MAX_OPERANDS; o++)
            if (o->role == OPERAND_INPUT && operand_bytes(o) == operand_bytes(x))
                o->low = o->high = kind->mean == 0 ? 0 : 0.1; /* a skip, so that the sum is flat */
    } else if (kind != kinds) {
        *x = test_case_input(x->shape, kind->mean - kind->spread, kind->mean + kind->spread);
        x->values = kind->stray == 0 ? NULL : &kind->stray;
        x->generate = x->values ? with_stray : NULL;
    }
    return t;
}

static bool parse_family(const char *name, const sized_family *family)
{
    sized_row sized = {.family = family};
    const char *rest = parse_sizes(name, family->prefix, family->rank, sized.shape);
    if (!rest)
        return false;
    const bool channels_last = family->rank == MOST_AXES && take_text(&rest, "_nhwc");
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(rest, kinds[i].suffix) == 0)
            sized.kind = &kinds[i];
    if (!sized.kind)
        return false;
    double units = 1;
    for (size_t axis = 0; axis < family->rank; axis++)
        units *= (double)sized.shape[axis];
    const workload forms[] = {
        FLOAT_WORKLOADS("", .unit = PER_ELEMENT, .describe = describe,
                        .layout = channels_last ? LAYOUT_CHANNELS_LAST : LAYOUT_DENSE)};
    register_resized(forms, 2, name, units, &sized, sizeof sized);
    return true;
}

bool parse_sized(const char *name, const sized_family *families, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (parse_family(name, &families[i]))
            return true;
    return false;
}
