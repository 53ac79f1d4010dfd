/* Marks the code whose cycles are modelled. The marks do nothing on real hardware. */
#ifndef ULNA_BENCH_CYCLES_REGION_H
#define ULNA_BENCH_CYCLES_REGION_H

static inline void region_begin(void)
{
#ifdef __aarch64__
    __asm__ volatile("hint #0x7e\n\tb 1f\n1:" ::: "memory");
#endif
}

static inline void region_end(void)
{
#ifdef __aarch64__
    __asm__ volatile("b 1f\n1:\thint #0x7f" ::: "memory");
#endif
}

#endif
