#define _GNU_SOURCE /* CPU affinity */
#include "bench/pool.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define POLLS_BETWEEN_YIELDS 4096
#define CACHE_LINE 128

typedef struct {
    _Alignas(CACHE_LINE) atomic_bool busy;
    void (*task)(void *argument, size_t index); /* null ends the thread */
    void *argument;
    size_t index;
    pthread_t thread;
} worker;

struct thread_pool {
    int threads;
    worker workers[MAX_THREADS];
};

/* Yields now and then, in case there are more threads than cores. */
static void wait_until(worker *w, bool busy)
{
    for (unsigned polls = 1; atomic_load_explicit(&w->busy, memory_order_acquire) != busy; polls++)
        if (polls % POLLS_BETWEEN_YIELDS == 0)
            sched_yield();
}

static void hand_over(worker *w, void (*task)(void *, size_t), void *argument)
{
    w->task = task;
    w->argument = argument;
    atomic_store_explicit(&w->busy, true, memory_order_release);
}

static void *serve(void *argument)
{
    worker *self = argument;
    for (wait_until(self, true); self->task; wait_until(self, true)) {
        self->task(self->argument, self->index);
        atomic_store_explicit(&self->busy, false, memory_order_release);
    }
    return NULL;
}

static bool pin(pthread_t thread, int cpu)
{
#ifdef __linux__
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    const int error = pthread_setaffinity_np(thread, sizeof set, &set);
#else
    (void)thread;
    const int error = ENOSYS;
#endif
    if (error)
        fprintf(stderr, "ulna-bench: cannot pin to CPU %d: %s\n", cpu,
                error == EINVAL ? "it is absent, offline or not allowed" : strerror(error));
    return !error;
}

static bool add_thread(thread_pool *pool)
{
    worker *w = &pool->workers[pool->threads];
    w->index = (size_t)pool->threads;
    w->thread = pthread_self();
    const int error = w->index == 0 ? 0 : pthread_create(&w->thread, NULL, serve, w);
    if (error)
        fprintf(stderr, "ulna-bench: cannot start a thread: %s\n", strerror(error));
    pool->threads += !error;
    return !error;
}

thread_pool *pool_start(int threads, const int *cpus)
{
    thread_pool *pool = aligned_alloc(CACHE_LINE, sizeof *pool);
    if (!pool) {
        perror("ulna-bench");
        return NULL;
    }
    memset(pool, 0, sizeof *pool);
    for (int i = 0; i < threads; i++) {
        if (!add_thread(pool) || (cpus && !pin(pool->workers[i].thread, cpus[i]))) {
            pool_stop(pool);
            return NULL;
        }
    }
    return pool;
}

void pool_stop(thread_pool *pool)
{
    for (int i = 1; i < pool->threads; i++) {
        hand_over(&pool->workers[i], NULL, NULL);
        pthread_join(pool->workers[i].thread, NULL);
    }
    free(pool);
}

int pool_threads(const thread_pool *pool) { return pool->threads; }

void pool_parallel_for(void *pool, size_t count, void (*task)(void *argument, size_t index),
                       void *argument)
{
    worker *workers = ((thread_pool *)pool)->workers;
    for (size_t i = 1; i < count; i++)
        hand_over(&workers[i], task, argument);
    if (count > 0)
        task(argument, 0);
    for (size_t i = 1; i < count; i++)
        wait_until(&workers[i], false);
}
