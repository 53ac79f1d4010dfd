#include "tests/kit/cases/linear.h"

#include "bench/workload.h"

static test_case describe(const workload *row)
{
    static const ulna_linear_options in_f16 = {sizeof in_f16, .sum_in_f16 = 1};
    const int64_t *sizes = row->settings;
    return linear_test_case(SHAPE(row->type, sizes[0], sizes[1]), row->type, sizes[2],
                            sums_in_f16(row) ? &in_f16 : NULL);
}

#define LINEAR_WORKLOAD(rows, inputs, outputs, dtype, type) \
    {"linear_" #rows "x" #inputs "x" #outputs,              \
     dtype,                                                 \
     type,                                                  \
     1.0 * (rows) * (inputs) * (outputs),                   \
     PER_MULTIPLY_ADD,                                      \
     describe,                                              \
     (const int64_t[]){rows, inputs, outputs},              \
     LAYOUT_DENSE}

#define LINEAR_WORKLOADS(rows, inputs, outputs)                  \
    LINEAR_WORKLOAD(rows, inputs, outputs, "f32", ULNA_F32),     \
        LINEAR_WORKLOAD(rows, inputs, outputs, "f16", ULNA_F16), \
        LINEAR_WORKLOAD(rows, inputs, outputs, "f16sum", ULNA_F16)

static const workload rows[] = {
    LINEAR_WORKLOADS(128, 384, 1152),
    LINEAR_WORKLOADS(1, 768, 3072),
    LINEAR_WORKLOADS(4, 768, 768),
    LINEAR_WORKLOADS(77, 770, 197),
    /* Rows of x that lie a power of two apart, and rows that do not. */
    LINEAR_WORKLOADS(16, 1024, 128),
    LINEAR_WORKLOADS(16, 1000, 128),
    LINEAR_WORKLOAD(48, 4096, 32, "f32", ULNA_F32),
    LINEAR_WORKLOAD(48, 4000, 32, "f32", ULNA_F32),
};
REGISTER_WORKLOADS(rows)

/* linear_ROWSxINPUTSxOUTPUTS */
static bool parse_linear(const char *name)
{
    int64_t sizes[3];
    const char *rest = parse_sizes(name, "linear_", 3, sizes);
    if (!rest || *rest)
        return false;
    const workload forms[] = {LINEAR_WORKLOADS(1, 1, 1)};
    register_resized(forms, sizeof forms / sizeof *forms, name,
                     (double)(sizes[0] * sizes[1] * sizes[2]), sizes, sizeof sizes);
    return true;
}
REGISTER_WORKLOAD_PARSER(parse_linear)
