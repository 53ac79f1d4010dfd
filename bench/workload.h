/* A row of the bench. Each file in workloads/ registers a table of them. */
#ifndef ULNA_BENCH_WORKLOAD_H
#define ULNA_BENCH_WORKLOAD_H

#include "tests/kit/test_case.h"

typedef struct workload workload;

struct workload {
    const char *name;
    const char *dtype; /* the type's name, or "f16sum" for f16 with sums in fp16 */
    ulna_type type;
    double units;     /* of work in one call */
    const char *unit; /* PER_ELEMENT or PER_MULTIPLY_ADD */
    test_case (*describe)(const workload *row);
    const void *settings; /* for `describe` */
    layout layout;        /* the default is dense */
    double skipped;       /* the share of `units` that need no work, as behind a causal mask */
    bool needs_dtype;     /* it runs only if --dtype names its type */

    /* Takes the place of describe_scaled, for a row that does not grow along its first axis. */
    double (*describe_scaled)(const workload *row, double scale, test_case *scaled);

    /* For quantized weights, which are no operand. */
    ulna_type factor_type;                         /* i8 or bf16, if it multiplies those */
    double (*constant_bytes)(const workload *row); /* of the weights and the bias */
    int64_t output_period; /* the output repeats along its last axis after so many */
};

#define PER_ELEMENT "element"
#define PER_MULTIPLY_ADD "multiply-add"

/* A row for each of f32 and f16. The other arguments are the fields from `units` on. */
#define FLOAT_WORKLOADS(row_name, ...)                   \
    {.name = (row_name), "f32", ULNA_F32, __VA_ARGS__},  \
    {                                                    \
        .name = (row_name), "f16", ULNA_F16, __VA_ARGS__ \
    }

/* Copies the rows. Call it before main starts. */
void register_workloads(const workload *rows, size_t count);

#define REGISTER_WORKLOADS(table)                                      \
    __attribute__((constructor)) static void register_##table(void)    \
    {                                                                  \
        register_workloads(table, sizeof(table) / sizeof((table)[0])); \
    }

/* Registers the rows of a workload whose name gives its sizes, or returns false if the name is not
 * of its family. The name outlives the rows. */
typedef bool workload_parser(const char *name);
void register_workload_parser(workload_parser *parser);

#define REGISTER_WORKLOAD_PARSER(parser)                             \
    __attribute__((constructor)) static void register_##parser(void) \
    {                                                                \
        register_workload_parser(parser);                            \
    }

#define MOST_WORK (INT64_C(1) << 36)

/* For a parser: reads `prefix` and `count` sizes as in 64x4096x128, and returns the rest of the
 * name or NULL. The sizes are at least 1, and their product is at most MOST_WORK. */
const char *parse_sizes(const char *name, const char *prefix, size_t count, int64_t *sizes);

/* These move `*name` past what they find. If it goes on otherwise, they change nothing. */
bool take_text(const char **name, const char *text);
bool take_size(const char **name, const char *prefix, int64_t *size); /* of at most INT32_MAX */

/* Registers rows like these, with this name, these units and a copy of the settings. */
void register_resized(const workload *rows, size_t count, const char *name, double units,
                      const void *settings, size_t settings_size);

/* The first call drops the listed rows. Returns false if no parser knows the name. */
bool choose_unlisted_workload(const char *name);

const workload *all_workloads(size_t *count);

/* The row's test case with `scale` times the work: its output's first axis is scaled, in each
 * operand that shares it. Returns the scale that it has, which whole tokens may round, or 0 if that
 * axis does not scale to a whole number. The test case lasts until the next call. */
double describe_scaled(const workload *row, double scale, test_case *scaled);

/* The bytes that one call must read or write. */
double bytes_moved(const workload *row, const test_case *t, double units);

bool counts_multiply_adds(const workload *row);
bool sums_in_f16(const workload *row);

#endif
