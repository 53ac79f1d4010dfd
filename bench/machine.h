#ifndef ULNA_BENCH_MACHINE_H
#define ULNA_BENCH_MACHINE_H

/* Prints the library's version, the CPU and its variants. */
void print_machine(void);

#endif
