/* The oracle's method: each output by its definition, in double, in any layout. */
#ifndef ULNA_CONV_DIRECT_H
#define ULNA_CONV_DIRECT_H

#include "src/conv/method/method.h"

/* It also runs problems whose x is empty, for any method: it then reads no filters. */
extern const ulna_conv_method ulna_conv_direct;

#endif
