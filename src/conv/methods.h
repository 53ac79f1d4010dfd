#ifndef ULNA_CONV_METHODS_H
#define ULNA_CONV_METHODS_H

#include "src/conv/method/method.h"

/* Best first. The last is the oracle's, which takes everything. */
extern const ulna_conv_method *const ulna_conv_methods[];
extern const size_t ulna_conv_method_count;

#endif
