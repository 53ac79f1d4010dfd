/* Where views lie in memory. The overlap tests never report one that is not there, and may miss
 * one between views that have gaps. */
#ifndef ULNA_CORE_OVERLAP_H
#define ULNA_CORE_OVERLAP_H

#include <stdbool.h>

#include "ulna/tensor.h"

/* Whether every element's offset fits ptrdiff_t, and its address does not wrap. */
bool ulna_span_fits(const ulna_tensor *view);

bool ulna_overlaps_itself(const ulna_tensor *view);
bool ulna_views_overlap(const ulna_tensor *a, const ulna_tensor *b);

/* Whether both views have the same elements at the same coordinates. */
bool ulna_same_view(const ulna_tensor *a, const ulna_tensor *b);

#endif
