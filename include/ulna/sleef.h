/* Vector code for the precise tier. This is a library of its own, the CMake target ulna::sleef, so
 * that the core depends on nothing. ulna.h does not include this header. */
#ifndef ULNA_SLEEF_H
#define ULNA_SLEEF_H

#include "context.h"

/** Kernels on SLEEF's functions, for ulna_context.precise_kernels. */
ULNA_API const ulna_precise_kernels *ulna_sleef(void);

#endif
