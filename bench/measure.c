#include "bench/measure.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "bench/cycles/region.h"
#include "kernels/compiler.h"

#define SAMPLES 15

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double time_calls(const trial_run *run, size_t calls)
{
    const double start = now();
    for (size_t i = 0; i < calls; i++)
        (void)run->trial->call(&run->context, run);
    return (now() - start) / (double)calls;
}

static int compare_doubles(const void *a, const void *b)
{
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* Calls are timed in batches that dwarf the clock's own cost. Slow ones get fewer samples. */
static double median_seconds(const trial_run *run, double budget)
{
    double samples[SAMPLES];
    size_t calls = 1, taken = 1;
    while ((samples[0] = time_calls(run, calls)) * (double)calls < budget / (2 * SAMPLES))
        calls *= 2;
    for (const double end = now() + budget; taken < SAMPLES && now() + samples[0] < end; taken++)
        samples[taken] = time_calls(run, calls);
    qsort(samples, taken, sizeof *samples, compare_doubles);
    return samples[taken / 2];
}

static bool open_and_run(trial_run *run, const workload *row, const trial *t,
                         const trial_values *inputs, ulna_variant variant, bool execute)
{
    const trial_setup setup = {.variant = variant,
                               .layout =
                                   row->layout == LAYOUT_DENSE ? LAYOUT_PAGE_START : row->layout};
    if (trial_open(run, t, inputs, setup) == ULNA_OK && (!execute || trial_execute(run) == ULNA_OK))
        return true;
    fprintf(stderr, "ulna-bench: %s %s: %s\n", row->name, row->dtype, run->error.message);
    return false;
}

static bool agrees_with_oracle(const workload *row, const trial_run *run,
                               const trial_values *inputs, const measure_options *options,
                               measurement *result)
{
    trial_run oracle;
    bool right = open_and_run(&oracle, row, run->trial, inputs, ULNA_VARIANT_SCALAR, true);
    if (right) {
        trial_values got = trial_results(run), expected = trial_results(&oracle);
        right = trial_agrees(run->trial, &got, &expected);
        trial_values_free(&got);
        trial_values_free(&expected);
        if (!right)
            fprintf(stderr, "ulna-bench: %s %s: wrong result\n", row->name, row->dtype);
    }
    if (right && !options->trace)
        result->scalar_seconds = median_seconds(&oracle, options->seconds / 2);
    trial_close(&oracle);
    return right;
}

static ULNA_NOINLINE void trace_call(const trial_run *run)
{
    region_begin();
    (void)run->trial->call(&run->context, run);
    region_end();
}

bool measure(const workload *row, const measure_options *options, measurement *result)
{
    const trial t = row->describe(row);
    trial_values inputs = trial_generate(&t);
    trial_run run;
    *result = (measurement){0};
    const bool right = open_and_run(&run, row, &t, &inputs, options->variant, options->check) &&
                       (!options->check || agrees_with_oracle(row, &run, &inputs, options, result));
    result->variant = run.plan.variant;
    if (right && options->trace)
        trace_call(&run);
    else if (right)
        result->seconds = median_seconds(&run, options->seconds);
    trial_close(&run);
    trial_values_free(&inputs);
    return right;
}
