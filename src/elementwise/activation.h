/* Activations for the ops that fuse one. */
#ifndef ULNA_ELEMENTWISE_ACTIVATION_H
#define ULNA_ELEMENTWISE_ACTIVATION_H

#include "kernels/map.h"
#include "src/core/call.h"
#include "ulna/activation.h"

ulna_status ulna_check_activation(const ulna_call *call, const char *name,
                                  const ulna_activation *f);

/* The variant that is fastest for f on this type, or that the context forces. */
ulna_variant ulna_activation_variant(const ulna_call *call, const ulna_activation *f,
                                     ulna_type type);

/* That variant's kernel, for f32 or f16. Its `parameters` argument is f. */
ulna_map_kernel ulna_activation_kernel(const ulna_call *call, const ulna_activation *f,
                                       ulna_type type);

#endif
