/* Embedding + layer norm: the skip form of layer norm, with each term looked up in a table. */
#include "ulna/normalize.h"

#include "src/core/loop.h"
#include "src/normalize/entry.h"
#include "src/normalize/run.h"

typedef struct {
    const char *name;
    const ulna_tensor *tensor;
} argument;

typedef struct {
    argument table;
    argument ids;
} lookup;

typedef struct {
    ulna_call call;
    ulna_embed_layer_norm_options options;
    lookup lookups[NORM_TERMS];
    const ulna_tensor *ids;
    const ulna_tensor *y;
} embed_call;

static ulna_status check_lookup(const embed_call *c, const lookup *term)
{
    const ulna_call *call = &c->call;
    const ulna_tensor *table = term->table.tensor, *ids = term->ids.tensor, *y = c->y;
    if (!table && !ids)
        return ULNA_OK;
    ULNA_TRY(ulna_check_input(call, term->table.name, table, ULNA_TYPE_BIT(y->type)));
    const int64_t shape[] = {table->shape[0], y->shape[y->rank - 1]};
    ULNA_TRY(ulna_check_shape(call, term->table.name, table, 2, shape));
    if (!ids && term == &c->lookups[NORM_SKIP]) {
        ULNA_REQUIRE(call, shape[0] >= y->shape[y->rank - 2], term->table.name,
                     "must have a row for each token (rows, tokens)", shape[0],
                     y->shape[y->rank - 2]);
        return ULNA_OK;
    }
    ULNA_TRY(ulna_check_input(call, term->ids.name, ids, ULNA_INDEX_TYPES));
    return ulna_check_broadcast(call, term->ids.name, ids, c->ids->rank, c->ids->shape);
}

static ulna_status check_overlap(const embed_call *c)
{
    const ulna_embed_layer_norm_options *o = &c->options;
    const lookup *terms = c->lookups;
    const argument all[] = {
        {"y", c->y},         {"sum", o->sum},   {"mask_lengths", o->mask_lengths},
        {"scale", o->scale}, {"bias", o->bias}, {"mask", o->mask},
        terms[0].table,      terms[1].table,    terms[2].table,
        terms[0].ids,        terms[1].ids,      terms[2].ids};
    const size_t outputs = 3;
    for (size_t output = 0; output < outputs; output++)
        for (size_t k = output + 1; k < ULNA_COUNT(all); k++)
            ULNA_TRY(ulna_check_apart(&c->call, all[k].name, all[k].tensor, all[output].tensor));
    return ULNA_OK;
}

static ULNA_NOINLINE ulna_status check_options(const embed_call *c)
{
    const ulna_embed_layer_norm_options *o = &c->options;
    const ulna_tensor *y = c->y;
    const struct {
        argument given;
        bool is_output;
        uint32_t types;
        int32_t rank;
        const int64_t *shape;
    } rules[] = {
        {{"scale", o->scale}, false, ULNA_FLOAT_TYPES, 1, &y->shape[y->rank - 1]},
        {{"bias", o->bias}, false, ULNA_FLOAT_TYPES, 1, &y->shape[y->rank - 1]},
        {{"mask", o->mask}, false, ULNA_INDEX_TYPES, y->rank - 1, y->shape},
        {{"sum", o->sum}, true, ULNA_TYPE_BIT(y->type), y->rank, y->shape},
        {{"mask_lengths", o->mask_lengths}, true, ULNA_TYPE_BIT(ULNA_I32), y->rank - 2, y->shape},
    };
    for (size_t i = 0; i < ULNA_COUNT(rules); i++) {
        const argument *given = &rules[i].given;
        if (!given->tensor)
            continue;
        ULNA_TRY((rules[i].is_output ? ulna_check_writable : ulna_check_input)(
            &c->call, given->name, given->tensor, rules[i].types));
        ULNA_TRY(
            ulna_check_shape(&c->call, given->name, given->tensor, rules[i].rank, rules[i].shape));
    }
    ULNA_REQUIRE(&c->call, !o->mask_lengths || y->shape[y->rank - 2] <= INT32_MAX, "mask_lengths",
                 "the number of tokens must fit i32", y->shape[y->rank - 2]);
    for (size_t k = 0; k < NORM_TERMS; k++)
        ULNA_TRY(check_lookup(c, &c->lookups[k]));
    ULNA_TRY(ulna_norm_check_epsilon(&c->call, "epsilon", o->epsilon));
    return check_overlap(c);
}

static ULNA_NOINLINE ulna_status check_ids(const ulna_call *call, const lookup *term)
{
    const ulna_tensor *ids = term->ids.tensor;
    const int64_t rows = term->table.tensor->shape[0];
    ulna_loop loop;
    ulna_loop_init(&loop, &ids, 1, ULNA_ALL_AXES);
    for (size_t i = 0; i < loop.count; i++) {
        ptrdiff_t offset;
        ulna_loop_offsets(&loop, i, &offset);
        const int64_t id = ulna_read_index(ids->type, (const char *)ids->data + offset);
        if (id < 0 || id >= rows)
            return ULNA_FAIL(call, ULNA_INDEX_OUT_OF_RANGE, term->ids.name,
                             "must be from 0 to the table's rows - 1 (id, rows)", id, rows);
    }
    return ULNA_OK;
}

static void append_axis(ulna_tensor *view, const ulna_tensor *tensor)
{
    *view = *tensor;
    view->shape[view->rank++] = 1;
}

static ULNA_NOINLINE void count_ones(const ulna_tensor *mask, const ulna_tensor *lengths)
{
    ulna_tensor column;
    append_axis(&column, lengths);
    ulna_loop loop;
    ulna_loop_init(&loop, (const ulna_tensor *const[]){&column, mask}, 2, ULNA_ALL_AXES);
    for (size_t row = 0; row < loop.count; row++) {
        ptrdiff_t offsets[2];
        ulna_loop_offsets(&loop, row, offsets);
        int32_t ones = 0;
        for (int64_t i = 0; mask && i < mask->shape[lengths->rank]; i++) {
            const ptrdiff_t offset = offsets[1] + i * ulna_byte_stride(mask, lengths->rank);
            ones += ulna_read_index(mask->type, (const char *)mask->data + offset) == 1;
        }
        *(int32_t *)((char *)lengths->data + offsets[0]) = ones;
    }
}

/* Every token sees the table's first row, until its id moves it. */
static void view_first_row(ulna_tensor *view, const ulna_tensor *table, const ulna_tensor *y)
{
    *view = *y;
    view->data = table->data;
    for (int32_t axis = 0; axis < y->rank; axis++)
        view->strides[axis] = axis == y->rank - 1 ? table->strides[1] : 0;
}

static ulna_status normalize_tokens(embed_call *c)
{
    const int32_t last = c->y->rank - 1;
    ulna_norm_problem problem = {.operands = {[NORM_Y] = c->y,
                                              [NORM_SUM] = c->options.sum,
                                              [NORM_SCALE] = c->options.scale,
                                              [NORM_BIAS] = c->options.bias},
                                 .axes = ULNA_AXIS(last),
                                 .formula = ulna_norm_standard_formula(c->options.epsilon),
                                 .role = NORM_LOOKS_UP_TERMS};
    ulna_tensor terms[NORM_TERMS], ids[NORM_TERMS];
    for (size_t k = 0; k < NORM_TERMS; k++) {
        const ulna_tensor *table = c->lookups[k].table.tensor;
        if (!table)
            continue;
        problem.operands[k] = &terms[k];
        if (!c->lookups[k].ids.tensor) {
            terms[k] = *table;
            terms[k].shape[0] = c->y->shape[last - 1];
            continue;
        }
        view_first_row(&terms[k], table, c->y);
        append_axis(&ids[k], c->lookups[k].ids.tensor);
        problem.operands[NORM_IDS + k] = &ids[k];
        problem.table_strides[k] = ulna_byte_stride(table, 0);
    }
    return ulna_norm_finish(&c->call, &problem);
}

ulna_status ulna_embed_layer_norm(const ulna_context *context, const ulna_tensor *ids,
                                  const ulna_tensor *words, const ulna_tensor *y,
                                  const ulna_embed_layer_norm_options *given)
{
    embed_call c = {.options = ULNA_EMBED_LAYER_NORM_OPTIONS_INIT, .ids = ids, .y = y};
    const ulna_embed_layer_norm_options *o = &c.options;
    ULNA_TRY(ulna_call_begin(&c.call, context));
    ULNA_TRY(ULNA_READ_OPTIONS(&c.call, given, &c.options));
    ULNA_TRY(ulna_check_input(&c.call, "ids", ids, ULNA_INDEX_TYPES));
    ULNA_REQUIRE(&c.call, ids->rank >= 1 && ids->rank < ULNA_MAX_RANK, "ids",
                 "rank must be from 1 to 7", ids->rank);
    ULNA_TRY(ulna_check_input(&c.call, "words", words, ULNA_FLOAT_TYPES));
    ULNA_REQUIRE(&c.call, words->rank == 2, "words", "wrong rank (given, expected)", words->rank,
                 2);
    int64_t shape[ULNA_MAX_RANK];
    for (int32_t axis = 0; axis <= ids->rank; axis++)
        shape[axis] = axis < ids->rank ? ids->shape[axis] : words->shape[1];
    ULNA_TRY(ulna_check_output(&c.call, "y", &c.y, words->type, ids->rank + 1, shape));

    c.lookups[NORM_X] = (lookup){{"words", words}, {"ids", ids}};
    c.lookups[NORM_SKIP] = (lookup){{"positions", o->positions}, {"position_ids", o->position_ids}};
    c.lookups[NORM_SKIP_BIAS] =
        (lookup){{"segments", o->segments}, {"segment_ids", o->segment_ids}};
    ULNA_TRY(check_options(&c));
    const bool runs = !ulna_call_is_asked(&c.call);
    for (size_t k = 0; runs && k < NORM_TERMS; k++)
        if (c.lookups[k].ids.tensor)
            ULNA_TRY(check_ids(&c.call, &c.lookups[k]));
    ULNA_TRY(normalize_tokens(&c));
    if (runs && o->mask_lengths && c.call.context.part == 0)
        count_ones(o->mask, o->mask_lengths);
    return ULNA_OK;
}
