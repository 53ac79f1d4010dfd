/* Rotary embedding. */
#include "tests/system/fuzz/ops/case.h"

/* Adds indices that span `spread` values from a drawn one, which options->position cancels. */
static bool add_offsets(call_case *c, ulna_rotary_options *options, const ulna_tensor **field,
                        const char *name, ulna_tensor to, int64_t spread)
{
    argument *a = add_broadcast(c, name, to, INDEX_TYPES, 0, 0);
    if (!maybe_option(c, a, field))
        return false;
    const int64_t far = a->shape.type == ULNA_I64 ? MAX_POSITION / 4 : INT32_MAX / 2;
    const int64_t least = PICK(c, int64_t, 0, 0, 3, -5, far, -far);
    a->low = (double)least;
    a->high = (double)(least + spread) - 0.5;
    options->position -= least;
    return true;
}

static void draw_rotary(call_case *c)
{
    OPTIONS(c, options, ulna_rotary_options, ULNA_ROTARY_OPTIONS_INIT);
    const ulna_tensor shape = draw_shape(c, FLOAT_TYPES, 4, 4);
    const int64_t batch = shape.shape[0], tokens = shape.shape[2], half = shape.shape[3] / 2;
    int64_t pairs = one_in(c, 3) ? between(c, 0, half < 999 ? half : 999) : half;
    if (breaks(c, "a head holds each pair"))
        pairs = half + 1;
    options->interleaved = PICK(c, int32_t, 0, 1, 0, -2);
    options->position = between(c, 0, 2);
    int64_t rows = options->position;
    add_input(c, "x", shape, -1, 1)->oddness = one_in(c, 6) ? WITH_INFINITIES : IN_RANGE;
    add_output(c, "y", shape, (tolerance){.ulps = 1, .absolute = 1.2e-7})->may_be = 1;
    if (add_offsets(c, options, &options->positions, "positions", SHAPE(ULNA_I32, batch), 3))
        rows += 2;
    const bool has_ids = add_offsets(c, options, &options->position_ids, "position_ids",
                                     SHAPE(ULNA_I32, batch, tokens), 5);
    rows += has_ids ? 5 : tokens;

    const ulna_type type = draw_type(c, FLOAT_TYPES);
    const int64_t tables = breaks(c, "the tables' batch is 1 or x's") ? batch + 2
                           : one_in(c, 2)                             ? batch
                                                                      : 1;
    const ulna_tensor table =
        tables == 1 && !one_in(c, 3) ? SHAPE(type, rows, pairs) : SHAPE(type, tables, rows, pairs);
    add_input(c, "cosines", table, -1, 1);
    add_input(c, "sines", table, -1, 1);
    if (breaks(c, "the position is within 2^40"))
        options->position = PICK(c, int64_t, MAX_POSITION + 1, -MAX_POSITION - 1, INT64_MIN);
    if (ulna_element_count(&shape) == 0)
        return;
    if (breaks_in(c, OP_RULE, "each token has a row", SHOWS_IN_INDEX))
        options->position += one_in(c, 2) ? rows : -rows;
    for (argument *a = &c->arguments[2]; a <= &c->arguments[3]; a++)
        offer_bad_index(c, a, pick(c, 256), (int64_t)a->low - rows, (int64_t)a->low + rows);
}

static ulna_status call_rotary(const call_case *c, const call_pointers *p)
{
    (void)c;
    const ulna_tensor *const *t = p->tensors;
    return ulna_rotary(p->context, t[0], t[4], t[5], t[1], p->options);
}

const fuzzed_op fuzzed_rotary = {"rotary", draw_rotary, call_rotary};
