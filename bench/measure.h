/* Checks one workload, and times or traces it. */
#ifndef ULNA_BENCH_MEASURE_H
#define ULNA_BENCH_MEASURE_H

#include "bench/workload.h"

typedef struct {
    ulna_variant variant;
    bool check;
    bool trace;     /* mark one call for the cycle model, in place of timing */
    double seconds; /* to spend on timing */
} measure_options;

typedef struct {
    ulna_variant variant;
    double seconds;        /* the median of one call */
    double scalar_seconds; /* 0 without the check */
} measurement;

/* False, after a message, if the call fails or its result is wrong. */
bool measure(const workload *row, const measure_options *options, measurement *result);

#endif
