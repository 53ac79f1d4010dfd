/* How a problem is cut up. */
#ifndef ULNA_NORMALIZE_JOB_H
#define ULNA_NORMALIZE_JOB_H

#include "src/core/loop.h"
#include "src/normalize/problem.h"

typedef struct {
    const ulna_norm_problem *problem;
    ulna_loop sets;
    ulna_loop members; /* of one set */
} ulna_norm_job;

/* Each operand's address at the first member of a set, or null. */
typedef struct {
    char *at[NORM_OPERANDS];
} ulna_norm_place;

void ulna_norm_run_job(const ulna_call *call, const ulna_norm_problem *problem);

/* Normalizes one set in double, and writes its members from `first` to `end` - 1. */
void ulna_norm_exact(const ulna_norm_job *job, const ulna_norm_place *set, size_t first,
                     size_t end);

#endif
