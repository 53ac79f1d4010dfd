/* The checks of a ulna_quantized_weights. */
#ifndef ULNA_LINEAR_QUANTIZED_ARGUMENTS_H
#define ULNA_LINEAR_QUANTIZED_ARGUMENTS_H

#include "src/gemm/quantized_layout.h"

/* The source points into this struct, which therefore stays where it is. */
typedef struct {
    ulna_quantized_weights given;
    ulna_quantized_layout layout;
    ulna_quantized_source source; /* all of the outputs */
    uint8_t zero_point;           /* that of the codes' tensor, as a code */
} ulna_quantized_arguments;

/* Copies the caller's struct, of any version, and checks only its size and reserved field. */
ulna_status ulna_read_quantized_weights(const ulna_call *call,
                                        const ulna_quantized_weights *weights,
                                        ulna_quantized_weights *given);

ulna_status ulna_check_quantized_weights(const ulna_call *call,
                                         const ulna_quantized_weights *weights,
                                         ulna_quantized_arguments *a);

#endif
