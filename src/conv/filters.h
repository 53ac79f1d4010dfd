/* Packed filters: a tag that repeats their description, and then the method's bytes. */
#ifndef ULNA_CONV_FILTERS_H
#define ULNA_CONV_FILTERS_H

#include "src/conv/method/method.h"

/* Checks packed filters against the call and its options, and makes their kernel the call's. */
ulna_status ulna_conv_open_filters(ulna_call *call, const ulna_packed_filters *packed,
                                   const ulna_conv_options *options,
                                   const ulna_conv_method **method, ulna_conv_filters *filters);

/* No overlap between opened filters' bytes and a tensor. */
ulna_status ulna_conv_check_filters_apart(const ulna_call *call, const ulna_conv_filters *filters,
                                          const ulna_tensor *tensor);

/* A well-formed x with the filters' type, rank and inputs. */
ulna_status ulna_conv_check_x(const ulna_call *call, const ulna_packed_filters *packed,
                              const ulna_tensor *x);

#endif
