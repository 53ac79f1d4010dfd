/* An NHWC region is the convolutions that we take, with the nodes after them that keep an image
 * channels-last. Such a node is taken even if it is no faster, as that spares two conversions. */
#ifndef ULNA_PROVIDER_NHWC_REGIONS_H
#define ULNA_PROVIDER_NHWC_REGIONS_H

#include "patterns/match.h"

/* Sets is_in_region, starting from each free Conv that the filter accepts. */
void mark_regions(graph *g, step_filter pays, const void *context);

/* Whether the step continues a region, or ends one with a view. */
bool serves_region(const step *s);

#endif
