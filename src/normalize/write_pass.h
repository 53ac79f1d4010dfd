/* The second pass over a block's members, which writes y and the sum. */
#ifndef ULNA_NORMALIZE_WRITE_PASS_H
#define ULNA_NORMALIZE_WRITE_PASS_H

#include "src/normalize/job.h"

/* Writes each set's members from `first` to `end` - 1. */
void ulna_norm_write_pass(const ulna_norm_sets *sets, const ulna_norm_coefficients *coefficients,
                          size_t first, size_t end);

#endif
