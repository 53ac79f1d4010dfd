#ifndef ULNA_BENCH_PEERS_SLEEF_KERNELS_H
#define ULNA_BENCH_PEERS_SLEEF_KERNELS_H

#include <stddef.h>

typedef struct {
    const char *name; /* null at the end of a table */
    void (*map)(size_t count, const float *x, float *y);
} sleef_kernel;

extern const sleef_kernel ulna_sleef_bench_neon[], ulna_sleef_bench_sve[];

#endif
