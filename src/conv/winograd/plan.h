/* What follows from the filters and the kernel alone: the order of the packed bytes, the largest
 * block, and the workspace. */
#ifndef ULNA_CONV_WINOGRAD_PLAN_H
#define ULNA_CONV_WINOGRAD_PLAN_H

#include "kernels/api/gemm.h"
#include "kernels/api/winograd.h"
#include "src/conv/method/method.h"

#define ULNA_WINOGRAD_MOST_TILES 64 /* in a block */

/* x that the kernels cannot read in place is copied for this many tiles at a time. */
#define ULNA_WINOGRAD_COPIED_TILES 8

/* The zeros that stand for the padding go on this much further than one pixel. A run of tiles may
 * step through them as it does through x. */
#define ULNA_WINOGRAD_SPARE_ZEROS 4096

/* Packed filters are [group][point][block of kc inputs][panel][input][output in the panel]. A group
 * has one more plane than points. */
typedef struct {
    const ulna_winograd_kernels *kernels;
    const ulna_winograd_kernels *f32_kernels; /* with vectors as long, to pack and to redo */
    ulna_gemm_kernel gemm;                    /* where those have no product */
    size_t tile, side, points;
    size_t size;         /* of a lane, in bytes */
    size_t lanes, width; /* of a vector and of a panel */
    size_t depth;        /* the inputs, padded to whole 128 bits */
    size_t panels, kc;
    size_t plane_size, packed_size;

    size_t most_tiles, most_panels; /* of a block */
    size_t inputs_in_place;         /* the others are copied */
    size_t copied_channels;         /* at a time */
    size_t redo_depth;              /* the inputs that a redo takes at a time */

    /* Offsets in a thread's scratch. The matrices' data is null. */
    ulna_winograd_matrices inputs, sums;
    size_t zeros_at, discarded_at, bias_at, runs_at, inputs_at, sums_at, copy_at, strip_at;
    size_t redo_taps_at, redo_x_at;
    size_t scratch_size;
} ulna_winograd_plan;

/* Tiles that are neighbours in a row, and that meet the image's edges alike. */
typedef struct {
    size_t image, row, column; /* of the first, counted in tiles */
    uint16_t count;
    uint16_t slot;    /* its row in the points' matrices */
    uint16_t place;   /* in the block, in the image's order */
    uint8_t unneeded; /* the edges of its points that no output needs */
    bool is_inner;    /* none of its pixels is beyond an edge */
} ulna_winograd_run;

/* For the call's kernel. Sizes saturate. */
void ulna_winograd_make_plan(ulna_winograd_plan *plan, const ulna_call *call,
                             const ulna_conv_filters *filters);

/* The first point's weights for a panel, from an input. */
static inline void *ulna_winograd_weights(const ulna_winograd_plan *plan,
                                          const ulna_conv_filters *filters, size_t group,
                                          size_t panel, size_t input)
{
    const size_t start = input - input % plan->kc, depth = ulna_min(plan->kc, plan->depth - start);
    return (char *)filters->packed + group * (plan->points + 1) * plan->plane_size +
           (start * plan->panels + panel * depth + input - start) * plan->width * plan->size;
}

/* Runs a product by these kernels, or else by the GEMM micro-kernel. */
void ulna_winograd_multiply(const ulna_winograd_plan *plan, const ulna_winograd_kernels *kernels,
                            const ulna_winograd_product *product);

#endif
