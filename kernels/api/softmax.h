/* Softmax is three passes over a group of lines. Each pass may see the lines piece by piece.
 * Short lines have kernels of their own, which do all three. */
#ifndef ULNA_KERNELS_API_SOFTMAX_H
#define ULNA_KERNELS_API_SOFTMAX_H

#include "kernels/api/map.h"
#include "kernels/api/tables.h"
#include "ulna/tensor.h"

#define ULNA_SOFTMAX_LINES 64
#define ULNA_SOFTMAX_ROOM 128 /* for that many lines in whole vectors of any length */

/* Where fp16 arithmetic stays within the error bound. */
#define ULNA_SOFTMAX_HALF_LENGTH 4096
#define ULNA_SOFTMAX_HALF_BETA 16.0f /* and down to its inverse */

typedef struct {
    float maxima[ULNA_SOFTMAX_ROOM];
    float sums[ULNA_SOFTMAX_ROOM];
    float beta;
    bool logarithm; /* the sums must be of exp(z) itself; else any multiple will do */
} ulna_softmax_lines;

typedef void (*ulna_softmax_pass)(const ulna_block *block, ulna_softmax_lines *lines);

typedef struct {
    ulna_softmax_pass raise_maxima; /* writes no y */
    ulna_softmax_pass exponentiate; /* adds to the sums */
    ulna_softmax_pass divide;       /* reads what `exponentiate` wrote */
    ulna_softmax_pass subtract_log; /* reads x again */
} ulna_softmax_passes;

/* Whether a line is a row of the block or a column. */
typedef enum { ULNA_SOFTMAX_ROWS, ULNA_SOFTMAX_COLUMNS } ulna_softmax_direction;

/* The most lines and elements in one call of a kernel for short lines. */
#define ULNA_SOFTMAX_SHORT_LINES 256
#define ULNA_SOFTMAX_SHORT_ELEMENTS 768

/* Either dense rows of f32 or f16, or adjacent columns of f32. y may be x. */
typedef struct {
    size_t length;
    size_t count; /* a multiple of the batch */
    void *x, *y;
    ptrdiff_t x_step, y_step; /* along a column, in bytes */
    float beta;
    ulna_type type; /* of rows */
    bool logarithm;
} ulna_softmax_short_lines;

typedef void (*ulna_softmax_short_kernel)(const ulna_softmax_short_lines *lines);

typedef struct {
    size_t batch;                     /* of lines */
    ulna_softmax_short_kernel run[2]; /* by direction */
} ulna_softmax_short_kernels;

/* They compute in fp32, and a build has at most one table: the first in their list. */
ULNA_EXTERN const ulna_softmax_short_kernels ulna_softmax_short_neon, ulna_softmax_short_highway;
ULNA_EXTERN const ulna_kernel ulna_softmax_short_list[];

typedef struct {
    ulna_softmax_passes f32[2]; /* by direction */
    ulna_softmax_passes f16[2];
} ulna_softmax_kernels;

ULNA_DECLARE_VECTOR_KERNELS(ulna_softmax_kernels, softmax);
ULNA_DECLARE_HALF_KERNELS(ulna_softmax_kernels, softmax);
ULNA_EXTERN const ulna_kernel ulna_softmax_list[], ulna_softmax_f16_list[],
    ulna_softmax_f16_rows_list[];

/* The oracle, for one whole line. The strides are in bytes. */
ULNA_EXTERN void ulna_softmax_line(ulna_type type, size_t length, const void *x, ptrdiff_t x_stride,
                                   void *y, ptrdiff_t y_stride, double beta, bool logarithm);

#endif
