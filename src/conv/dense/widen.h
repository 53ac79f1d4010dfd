/* Copies of f16 operands in fp32, for a micro-kernel that sums in fp32. */
#ifndef ULNA_CONV_DENSE_WIDEN_H
#define ULNA_CONV_DENSE_WIDEN_H

#include "kernels/api/convert.h"
#include "kernels/api/gemm_taps.h"

/* Points the block at a copy of its x, of at most a float for each term of each pixel. */
void ulna_dense_widen_x(const ulna_convert_kernels *convert, ulna_gemm_taps_block *block,
                        void *copy);

/* Points `panels` at a copy of the first `length` values of `count` of them. */
void ulna_dense_widen_panels(const ulna_convert_kernels *convert, ulna_rows *panels, size_t count,
                             size_t length, void *copy);

#endif
