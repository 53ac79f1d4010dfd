/* The context: how a call runs, as opposed to what it computes. */
#ifndef ULNA_CONTEXT_H
#define ULNA_CONTEXT_H

#include <stddef.h>
#include <stdint.h>

#include "cpu.h"
#include "status.h"
#include "tensor.h"

typedef int32_t ulna_accuracy;
enum {
    ULNA_ACCURACY_FAST = 0,
    ULNA_ACCURACY_PRECISE = 1 /**< Activations within 1 ULP, and tighter convolutions. */
};

/** The kind of core that the kernels' instructions are ordered for. It changes only the speed: any
 * value runs on any CPU, takes the same packed weights and gives the same bits. */
typedef int32_t ulna_tuning;
enum {
    ULNA_TUNING_AUTO = 0,    /**< On Linux and Android, the core that each thread is on. */
    ULNA_TUNING_GENERIC = 1, /**< Any core but those below. */
    ULNA_TUNING_CORTEX_A53 = 2,
    ULNA_TUNING_CORTEX_A55 = 3
};

/** Vector code for the precise tier. See ulna/sleef.h. */
typedef struct ulna_precise_kernels ulna_precise_kernels;

/** Calls task(argument, i) once for each i below `count`, on any threads and in any order, and
 * returns when all have finished. Tasks never wait for each other, so a plain loop is valid. */
typedef void (*ulna_parallel_for)(void *pool, size_t count,
                                  void (*task)(void *argument, size_t index), void *argument);

/** Returns once every part of a call has called it, and makes what each part wrote before visible
 * to all, as pthread_barrier_wait does. */
typedef void (*ulna_barrier)(void *pool);

/** The answer to a call that is only asked about. See ulna_context.plan. */
typedef struct ulna_plan {
    ulna_variant variant; /**< The variant that would run. */
    int32_t reserved_word;
    uint64_t workspace_size; /**< The bytes that this call needs, with the context's threads. */
    ulna_tensor output;      /**< A dense view of the main output's type and shape, without data. */
    uint64_t reserved[8];
} ulna_plan;

/** The name of the main kernel that would run, such as "softmax_neon", from a plan that an op has
 * filled in. The string is static. Names may change from one release to the next. */
ULNA_API const char *ulna_plan_kernel(const ulna_plan *plan);

/** Start from ULNA_CONTEXT_INIT. A null context means the same.
 *
 * Ops only read the context itself, but write to its workspace, error and plan: calls that run at
 * the same time each need their own. */
typedef struct ulna_context {
    uint32_t size;        /**< sizeof(ulna_context) */
    ulna_variant variant; /**< Forces a variant. An unavailable one is ULNA_UNSUPPORTED. */
    ulna_accuracy accuracy;

    /** The threads behind `parallel_for`, which gets at most this many tasks. Each task takes
     * small pieces of work from a shared queue, so slow cores hold nothing up. Results are the
     * same bits at any count. */
    int32_t thread_count;
    ulna_parallel_for parallel_for; /**< Null runs everything on the calling thread. */
    void *pool;                     /**< Passed to `parallel_for` or `barrier`. */

    /** For callers that are already inside their own threads: compute only share `part` of
     * `part_count`. Make the same call once for each part, in any order or at once, each with its
     * own workspace, unless there is a `barrier`. Cannot be combined with `parallel_for`. */
    int32_t part;
    int32_t part_count;

    /** Scratch memory, at any alignment, for the ops whose documentation asks for it. */
    void *workspace;
    size_t workspace_size;

    ulna_error *error; /**< If not null, receives the cause of a failure. */

    /** If not null, the op only checks the call and fills in this plan. It reads and writes no
     * tensor data, so `data` pointers may be null, and so may the main output itself. */
    ulna_plan *plan;

    /** Makes ULNA_ACCURACY_PRECISE faster. Without it, that tier takes the scalar variant for every
     * activation that rounds more than once, whatever `variant` says. */
    const ulna_precise_kernels *precise_kernels;

    /* The rest are since version 1.1. */

    /** Runs as on a CPU without these features, and so without those that build on them: all of
     * Arm's on NEON, FHM and SVE on fp16, SVE2 on SVE, and AVX-512 on AVX2. */
    ulna_features disabled_features;

    /** For callers that know their threads' cores. It may differ from part to part. */
    ulna_tuning tuning;

    /** For tests and benchmarks: forces the op's main kernel, by the name that a plan gives. One
     * that the op lacks, or that cannot run this call with these features, is ULNA_UNSUPPORTED. */
    const char *kernel;

    /** Lets parts wait for each other, so that they share all the work that `parallel_for` would,
     * with the same bits. A single part never calls it, and nor does a plan, but the plan's
     * workspace depends on it.
     *
     * All parts must make the call at once, on threads with the same SVE length and floating-point
     * mode. Their arguments and contexts differ only in `part`, `error` and `tuning`. So they share
     * one workspace, which nothing else may use until all have returned. A part does not wait for
     * the others before it returns.
     *
     * Every part calls the barrier equally often, which may be never. So does one that fails,
     * unless the context's `size` is wrong. If only some parts fail, the outputs are unspecified.
     */
    ulna_barrier barrier;
} ulna_context;

#define ULNA_CONTEXT_INIT  \
    {sizeof(ulna_context), \
     ULNA_VARIANT_AUTO,    \
     ULNA_ACCURACY_FAST,   \
     1,                    \
     NULL,                 \
     NULL,                 \
     0,                    \
     1,                    \
     NULL,                 \
     0,                    \
     NULL,                 \
     NULL,                 \
     NULL,                 \
     0,                    \
     ULNA_TUNING_AUTO,     \
     NULL,                 \
     NULL}

#endif
