/* A nest of loops over the same coordinates of several tensors, with as few axes as possible. */
#ifndef ULNA_CORE_LOOP_H
#define ULNA_CORE_LOOP_H

#include <stddef.h>

#include "ulna/tensor.h"

#define ULNA_LOOP_MAX_OPERANDS 10
#define ULNA_ALL_AXES UINT32_MAX

typedef struct {
    size_t extent;
    ptrdiff_t strides[ULNA_LOOP_MAX_OPERANDS]; /* in bytes */
} ulna_loop_axis;

typedef struct {
    size_t count; /* positions in the whole nest */
    size_t operand_count;
    size_t rank;                        /* at least 2: axes of extent 1 fill up */
    ulna_loop_axis axes[ULNA_MAX_RANK]; /* innermost first */
} ulna_loop;

/* Loops over those axes of operands[0] whose bit is in `axes`. The other operands broadcast to it,
 * and null ones stand still. Axes are ordered by the first operand's strides, and merged where
 * every operand allows it. */
void ulna_loop_init(ulna_loop *loop, const ulna_tensor *const *operands, size_t operand_count,
                    uint32_t axes);

/* Each operand's byte offset at a position below loop->count. */
void ulna_loop_offsets(const ulna_loop *loop, size_t position, ptrdiff_t *offsets);

/* Copies `count` elements of 1, 2, 4 or 8 bytes. The strides are in bytes. */
void ulna_copy_strided(void *to, ptrdiff_t to_stride, const void *from, ptrdiff_t from_stride,
                       size_t count, size_t element_size);

#endif
