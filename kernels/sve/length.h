#ifndef ULNA_KERNELS_SVE_LENGTH_H
#define ULNA_KERNELS_SVE_LENGTH_H

#include <stdint.h>

/* Executes an SVE instruction, so call it only once SVE is detected. */
int32_t ulna_read_sve_bits(void);

#endif
