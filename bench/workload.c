#include "bench/workload.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static workload *registered;
static workload_parser **parsers;
static void **kept_settings;
static size_t registered_count, parser_count, kept_count;

static void *resize(void *memory, size_t size)
{
    void *resized = realloc(memory, size);
    if (!resized) {
        perror("ulna-bench");
        exit(EXIT_FAILURE);
    }
    return resized;
}

void register_workloads(const workload *rows, size_t count)
{
    registered = resize(registered, (registered_count + count) * sizeof *rows);
    memcpy(registered + registered_count, rows, count * sizeof *rows);
    registered_count += count;
}

void register_workload_parser(workload_parser *parser)
{
    parsers = (workload_parser **)resize((void *)parsers, (parser_count + 1) * sizeof *parsers);
    parsers[parser_count++] = parser;
}

const char *parse_sizes(const char *name, const char *prefix, size_t count, int64_t *sizes)
{
    int64_t product = 1;
    for (size_t i = 0; i < count; i++, prefix = "x") {
        if (strncmp(name, prefix, strlen(prefix)) != 0 ||
            !isdigit((unsigned char)name[strlen(prefix)]))
            return NULL;
        char *rest;
        sizes[i] = strtoll(name + strlen(prefix), &rest, 10);
        if (sizes[i] < 1 || sizes[i] > MOST_WORK / product)
            return NULL;
        product *= sizes[i];
        name = rest;
    }
    return name;
}

bool take_text(const char **name, const char *text)
{
    const bool found = strncmp(*name, text, strlen(text)) == 0;
    *name += found ? strlen(text) : 0;
    return found;
}

bool take_size(const char **name, const char *prefix, int64_t *size)
{
    int64_t value;
    const char *rest = parse_sizes(*name, prefix, 1, &value);
    if (!rest || value > INT32_MAX)
        return false;
    *name = rest;
    *size = value;
    return true;
}

void register_resized(const workload *rows, size_t count, const char *name, double units,
                      const void *settings, size_t settings_size)
{
    void *kept = memcpy(resize(NULL, settings_size), settings, settings_size);
    kept_settings = (void **)resize((void *)kept_settings, (kept_count + 1) * sizeof kept);
    kept_settings[kept_count++] = kept; /* or dropping the rows would leak it */
    register_workloads(rows, count);
    for (workload *row = registered + registered_count - count; count > 0; count--, row++) {
        row->name = name;
        row->units = units;
        row->settings = kept;
    }
}

bool choose_unlisted_workload(const char *name)
{
    static bool has_dropped_listed;
    if (!has_dropped_listed)
        registered_count = 0;
    has_dropped_listed = true;
    bool is_known = false;
    for (size_t i = 0; i < parser_count; i++)
        is_known |= parsers[i](name);
    return is_known;
}

const workload *all_workloads(size_t *count)
{
    *count = registered_count;
    return registered;
}

/* Test cases that prepare something cannot be asked without data, and count as accepted. */
static bool is_refused(const test_case *t)
{
    test_case_run run = {.test_case = t, .context = ULNA_CONTEXT_INIT};
    run.context.plan = &run.plan;
    for (size_t k = 0; k < TEST_CASE_MAX_OPERANDS; k++)
        if (t->operands[k].role != OPERAND_ABSENT)
            run.tensors[k] = &t->operands[k].shape;
    return !t->prepare && t->call(&run.context, &run) != ULNA_OK;
}

static void scale_first_axis(operand *o, double scale)
{
    o->shape.shape[0] = (int64_t)llround((double)o->shape.shape[0] * scale);
}

double describe_scaled(const workload *row, double scale, test_case *scaled)
{
    *scaled = row->describe(row);
    if (scale == 1)
        return 1;
    if (row->describe_scaled)
        return row->describe_scaled(row, scale, scaled);
    operand *const operands = scaled->operands, *output = operands;
    while (output->role != OPERAND_OUTPUT && output->role != OPERAND_UPDATED)
        output++;
    const int64_t extent = output->shape.shape[0];
    const double wanted = (double)extent * scale;
    if (fabs(wanted - round(wanted)) > 1e-9 * wanted)
        return 0;
    for (size_t k = 0; k < TEST_CASE_MAX_OPERANDS; k++)
        if (operands[k].shape.shape[0] == extent)
            scale_first_axis(&operands[k], scale);

    /* One more operand may have to follow, as a table of positions does. */
    for (size_t k = 0; k < TEST_CASE_MAX_OPERANDS && is_refused(scaled); k++) {
        const operand before = operands[k];
        scale_first_axis(&operands[k], scale);
        if (is_refused(scaled))
            operands[k] = before;
    }
    return scale;
}

bool counts_multiply_adds(const workload *row) { return strcmp(row->unit, PER_MULTIPLY_ADD) == 0; }
bool sums_in_f16(const workload *row) { return strcmp(row->dtype, "f16sum") == 0; }

double bytes_moved(const workload *row, const test_case *t, double units)
{
    double bytes = row->constant_bytes ? row->constant_bytes(row) : 0;
    for (const operand *o = t->operands; o < t->operands + TEST_CASE_MAX_OPERANDS; o++) {
        if (o->role == OPERAND_ABSENT)
            continue;
        double elements = (double)ulna_element_count(&o->shape);
        if (!counts_multiply_adds(row) && o->role == OPERAND_INPUT)
            elements = fmin(elements, units); /* a gather reads only some of its table */
        bytes += elements * (double)ulna_type_size(o->shape.type);
    }
    return bytes;
}
