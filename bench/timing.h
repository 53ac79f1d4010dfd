/* Times a piece of work. */
#ifndef ULNA_BENCH_TIMING_H
#define ULNA_BENCH_TIMING_H

/* The seconds that one call takes, over the samples. */
typedef struct {
    double min, lower_quartile, median, upper_quartile, max;
    int samples;
} timing;

/* Spends about `budget` seconds, after a call that warms the caches. */
timing time_work(void (*work)(const void *argument), const void *argument, double budget);

#endif
