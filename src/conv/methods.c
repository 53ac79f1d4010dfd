#include "src/conv/methods.h"

#include "src/conv/direct.h"

extern const ulna_conv_method ulna_conv_depthwise, ulna_conv_winograd4, ulna_conv_winograd2,
    ulna_conv_dense;

const ulna_conv_method *const ulna_conv_methods[] = {&ulna_conv_depthwise, &ulna_conv_winograd4,
                                                     &ulna_conv_winograd2, &ulna_conv_dense,
                                                     &ulna_conv_direct};
const size_t ulna_conv_method_count = ULNA_COUNT(ulna_conv_methods);
