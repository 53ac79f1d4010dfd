#include "bench/peaks.h"

#include <math.h>
#include <string.h>

#include "bench/timing.h"
#include "tests/kit/guarded.h"

#define SMALLEST_SET ((size_t)8 << 10)
#define LARGEST_SET (SMALLEST_SET << (WORKING_SETS - 1))

/* Enough work in one task to hide the cost of handing it to a thread. */
#define ROUNDS 8192
#define BYTES_PER_TASK ((size_t)4 << 20)

typedef struct probe_job probe_job;

struct probe_job {
    double (*probe)(const probe_job *job, char *data); /* returns the work that it did */
    const probes *kernels;
    thread_pool *pool;
    char *data;
    size_t bytes; /* of each thread */
    size_t repeats;
    double *work; /* of one thread in one task */
};

static double probe_arithmetic(const probe_job *job, char *data)
{
    (void)data;
    return job->kernels->multiply_add(ROUNDS);
}

static double probe_read(const probe_job *job, char *data)
{
    return (double)job->kernels->read(data, job->bytes);
}

static double probe_copy(const probe_job *job, char *data)
{
    memcpy(data + job->bytes / 2, data, job->bytes / 2);
    return (double)job->bytes;
}

static void run_task(void *argument, size_t thread)
{
    const probe_job *job = argument;
    double work = 0;
    for (size_t i = 0; i < job->repeats; i++)
        work += job->probe(job, job->data + thread * job->bytes);
    if (thread == 0)
        *job->work = work;
}

static void run_job(const void *argument)
{
    const probe_job *job = argument;
    pool_parallel_for(job->pool, (size_t)pool_threads(job->pool), run_task, (void *)job);
}

/* Noise only slows a probe down, so the best sample counts. */
static double best_rate(probe_job job, double seconds)
{
    double work = 0;
    job.work = &work;
    const double shortest = time_work(run_job, &job, seconds).min;
    return work * pool_threads(job.pool) / shortest;
}

const probes *probes_of(ulna_variant variant, bool half)
{
    static const ulna_kernel list[] = {ULNA_VECTOR_AND_HALF_ENTRIES(probes, 0) ULNA_END_OF_LIST};
    for (const ulna_kernel *entry = list; entry->name; entry++)
        if (entry->variant == variant && half == !!(entry->needs & ULNA_HALF_ARITHMETIC))
            return ulna_variant_available(variant) ? entry->table : NULL;
    return NULL;
}

static double best_variant_rate(probe_job job, bool half, double seconds)
{
    double best = 0;
    for (ulna_variant variant = ULNA_VARIANT_NEON; ulna_variant_name(variant); variant++) {
        job.kernels = probes_of(variant, half);
        if (job.kernels)
            best = fmax(best, best_rate(job, seconds));
    }
    return best;
}

static double best_listed_rate(probe_job job, const ulna_kernel *list, double seconds)
{
    double best = 0;
    for (const ulna_kernel *entry = list; entry->name; entry++) {
        job.kernels = entry->table;
        if (!(entry->needs & ~ulna_cpu_features()))
            best = fmax(best, best_rate(job, seconds));
    }
    return best;
}

// clang-format off
static const ulna_kernel int8_probes[] = {
    ULNA_NEON_KERNEL(probes_i8mm, ULNA_FEATURE_I8MM)
    ULNA_NEON_KERNEL(probes_dotprod, ULNA_FEATURE_DOTPROD)
    ULNA_NEON_KERNEL(probes_smlal, 0)
    ULNA_X86_KERNEL(probes_pmaddubsw, 0)
    ULNA_END_OF_LIST};
static const ulna_kernel bf16_probes[] = {
    ULNA_NEON_KERNEL(probes_bf16, ULNA_FEATURE_BF16)
    ULNA_END_OF_LIST};
// clang-format on

peaks measure_peaks(thread_pool *pool, double seconds)
{
    char *data = guarded_allocate(LARGEST_SET, GUARD_BEFORE);
    memset(data, 1, LARGEST_SET); /* untouched pages would all be one page of zeros */
    probe_job job = {.probe = probe_arithmetic, .pool = pool, .data = data, .repeats = 1};
    peaks p = {.f32 = best_variant_rate(job, false, seconds),
               .f16 = best_variant_rate(job, true, seconds),
               .bf16 = best_listed_rate(job, bf16_probes, seconds),
               .i8 = best_listed_rate(job, int8_probes, seconds)};
    for (size_t i = 0; i < WORKING_SETS; i++) {
        bandwidth *b = &p.bandwidths[i];
        b->working_set = SMALLEST_SET << i;
        job.bytes = b->working_set / (size_t)pool_threads(pool) / 128 * 128;
        job.repeats = (BYTES_PER_TASK + job.bytes - 1) / job.bytes;
        job.probe = probe_read;
        b->read = best_variant_rate(job, false, seconds / 4);
        job.probe = probe_copy;
        b->copy = best_rate(job, seconds / 4);
    }
    guarded_free(data);
    return p;
}

static double best_bandwidth(const bandwidth *b) { return fmax(b->read, b->copy); }

double main_memory_bandwidth(const peaks *p)
{
    return best_bandwidth(&p->bandwidths[WORKING_SETS - 1]);
}

void print_peaks(FILE *out, const peaks *p)
{
    if (p->f32 > 0) {
        fprintf(out, "Peak, G multiply-adds/s: %.4g in f32", 1e-9 * p->f32);
        if (p->f16 > 0)
            fprintf(out, ", %.4g in f16", 1e-9 * p->f16);
        if (p->bf16 > 0)
            fprintf(out, ", %.4g in bf16", 1e-9 * p->bf16);
        if (p->i8 > 0)
            fprintf(out, ", %.4g in int8", 1e-9 * p->i8);
        fprintf(out, "\n");
    }
    fprintf(out, "Bandwidth, GB/s:");
    for (size_t i = 2; i < WORKING_SETS; i += 3) {
        const size_t kibibytes = p->bandwidths[i].working_set >> 10;
        const bool large = kibibytes >= 1024;
        fprintf(out, "%s %.1f in %zu %s", i > 2 ? "," : "",
                1e-9 * best_bandwidth(&p->bandwidths[i]), large ? kibibytes >> 10 : kibibytes,
                large ? "MiB" : "KiB");
    }
    fprintf(out, "\n");
}

static double peak_of(const peaks *p, const workload *row)
{
    if (row->factor_type == ULNA_I8)
        return fmax(p->i8, p->f32);
    if (row->factor_type == ULNA_BF16)
        return fmax(p->bf16, p->f32);
    return sums_in_f16(row) ? fmax(p->f16, p->f32) : p->f32;
}

row_limit limit_of(const peaks *p, const workload *row, double units, double bytes)
{
    const bandwidth *b = p->bandwidths;
    while (b + 1 < p->bandwidths + WORKING_SETS && (double)b[1].working_set <= bytes)
        b++;
    const double peak = peak_of(p, row);
    if (best_bandwidth(b) == 0 || (counts_multiply_adds(row) && peak == 0))
        return (row_limit){0};
    const double moving = bytes / best_bandwidth(b);
    const double computing = counts_multiply_adds(row) ? units * (1 - row->skipped) / peak : 0;
    return computing > moving ? (row_limit){"arithmetic", computing}
                              : (row_limit){"memory", moving};
}
