/* Transforms and packs the filters. */
#ifndef ULNA_CONV_WINOGRAD_PACK_H
#define ULNA_CONV_WINOGRAD_PACK_H

#include "src/conv/method/method.h"

void ulna_winograd_pack(const ulna_call *call, const ulna_conv_filters *filters,
                        const ulna_conv_source *source);

#endif
