/* The checks that the normalization ops share. */
#ifndef ULNA_NORMALIZE_ENTRY_H
#define ULNA_NORMALIZE_ENTRY_H

#include "src/normalize/problem.h"

/* The first steps of an op whose y is like its x. */
ulna_status ulna_norm_begin(ulna_call *call, const ulna_context *context, const ulna_tensor *x,
                            const ulna_tensor **y);

ulna_status ulna_norm_check_epsilon(const ulna_call *call, const char *name, float epsilon);

#endif
