#include "src/core/tasks.h"

#include <stdatomic.h>

#include "src/core/cpu.h"

#define MAX_SHARDS 8

/* Shard i of a queue's n holds pieces i, i + n and so on. A worker empties its own before it steals
 * from others, so it meets the same pieces in every call on a shape, and finds them cached. */
typedef struct {
    atomic_size_t next_piece;
    char keep_apart[64 - sizeof(atomic_size_t)];
} shard;

typedef struct {
    const ulna_call *call;
    ulna_task task;
    const void *job;
    size_t count;
    size_t grain;
    size_t pieces;
    size_t shard_count;
    shard *shards;
    ulna_in_order_task in_order;
    ulna_tuning tuning; /* ULNA_TUNING_AUTO if each worker is to ask */
} work_queue;

static ulna_tuning tuning_of_worker(const work_queue *queue)
{
    return queue->tuning == ULNA_TUNING_AUTO ? ulna_ask_for_tuning() : queue->tuning;
}

static void run_piece(const work_queue *queue, size_t piece, void *scratch, ulna_tuning tuning)
{
    const size_t first = piece * queue->grain;
    const size_t end = first + ulna_min(queue->grain, queue->count - first);
    if (tuning == ULNA_TUNING_GENERIC)
        queue->task(queue->job, first, end, scratch);
    else
        queue->in_order(queue->job, first, end, scratch,
                        tuning == ULNA_TUNING_CORTEX_A53 ? ULNA_A53 : ULNA_A55);
}

/* The pool gives no worker id, so each of its tasks acts as one worker and owns that scratch. */
static void drain_queue(void *argument, size_t worker)
{
    const work_queue *queue = argument;
    const ulna_call *call = queue->call;
    void *scratch = call->scratch ? (char *)call->scratch + worker * call->scratch_size : NULL;
    const size_t shards = queue->shard_count;
    const ulna_tuning tuning = tuning_of_worker(queue);
    for (size_t turn = 0; turn < shards; turn++) {
        atomic_size_t *next = &queue->shards[(worker + turn) % shards].next_piece;
        while (atomic_load_explicit(next, memory_order_relaxed) < queue->pieces) {
            const size_t piece = atomic_fetch_add_explicit(next, shards, memory_order_relaxed);
            if (piece < queue->pieces)
                run_piece(queue, piece, scratch, tuning);
        }
    }
}

static ULNA_NOINLINE void run_on_pool(work_queue *queue)
{
    const ulna_context *context = &queue->call->context;
    const size_t workers = ulna_min(queue->pieces, (size_t)context->thread_count);
    shard shards[MAX_SHARDS];
    queue->shards = shards;
    queue->shard_count = ulna_min(workers, MAX_SHARDS);
    for (size_t i = 0; i < queue->shard_count; i++)
        atomic_init(&shards[i].next_piece, i);
    context->parallel_for(context->pool, workers, drain_queue, queue);
}

static bool takes_one_piece(const ulna_context *context, size_t count, size_t grain)
{
    return context->part_count == 1 && (context->thread_count == 1 || count <= grain);
}

static ULNA_NOINLINE void run_in_pieces(const ulna_call *call, size_t count, size_t grain,
                                        ulna_task task, const void *job,
                                        ulna_in_order_task in_order, ulna_tuning tuning)
{
    const ulna_context *context = &call->context;
    const size_t pieces = ulna_divide_up(count, grain);
    work_queue queue = {call, task, job, count, grain, pieces, 0, NULL, in_order, tuning};
    if (context->part_count == 1 && pieces > 1) {
        run_on_pool(&queue);
        return;
    }
    tuning = tuning_of_worker(&queue);
    /* Dealt in turn, so that work that grows along the range is still shared evenly. */
    for (size_t piece = (size_t)context->part; piece < pieces; piece += (size_t)context->part_count)
        run_piece(&queue, piece, call->scratch, tuning);
}

void ulna_run_tasks(const ulna_call *call, size_t count, size_t grain, ulna_task task,
                    const void *job)
{
    if (count == 0)
        return;
    if (takes_one_piece(&call->context, count, grain))
        task(job, 0, count, call->scratch);
    else
        run_in_pieces(call, count, grain, task, job, NULL, ULNA_TUNING_GENERIC);
}

/* Workers with too little to do to ask go by the cores seen so far, if those are all of a kind. */
static ulna_tuning choose_tuning(const ulna_context *context, size_t work)
{
    if (context->tuning != ULNA_TUNING_AUTO)
        return context->tuning;
    const uint32_t seen = ulna_cpu_state() & ULNA_CPU_ANY_SEEN;
    const size_t workers = (size_t)context->thread_count * (size_t)context->part_count;
    if (seen && work / ULNA_CORE_QUERY_MULTIPLY_ADDS >= workers)
        return ULNA_TUNING_AUTO;
    return seen == ULNA_CPU_SEEN(ULNA_TUNING_CORTEX_A53)   ? ULNA_TUNING_CORTEX_A53
           : seen == ULNA_CPU_SEEN(ULNA_TUNING_CORTEX_A55) ? ULNA_TUNING_CORTEX_A55
                                                           : ULNA_TUNING_GENERIC;
}

void ulna_run_tasks_by_core(const ulna_call *call, size_t count, size_t grain, ulna_task task,
                            ulna_in_order_task in_order, const void *job, size_t work)
{
    const ulna_tuning tuning = choose_tuning(&call->context, work);
    if (tuning == ULNA_TUNING_GENERIC || count == 0)
        ulna_run_tasks(call, count, grain, task, job);
    else
        run_in_pieces(call, count, takes_one_piece(&call->context, count, grain) ? count : grain,
                      task, job, in_order, tuning);
}
