#include "src/core/tasks.h"

#include <stdatomic.h>

typedef struct {
    const ulna_call *call;
    ulna_task task;
    const void *job;
    size_t count;
    size_t grain;
    size_t pieces;
    atomic_size_t next_piece;
} work_queue;

static void run_piece(const work_queue *queue, size_t piece, void *scratch)
{
    const size_t first = piece * queue->grain;
    queue->task(queue->job, first, first + ulna_min(queue->grain, queue->count - first), scratch);
}

/* The pool gives no worker id, so each of its tasks acts as one worker and owns that scratch. */
static void drain_queue(void *argument, size_t worker)
{
    work_queue *queue = argument;
    const ulna_call *call = queue->call;
    void *scratch = call->scratch ? (char *)call->scratch + worker * call->scratch_size : NULL;
    for (;;) {
        const size_t piece = atomic_fetch_add_explicit(&queue->next_piece, 1, memory_order_relaxed);
        if (piece >= queue->pieces)
            return;
        run_piece(queue, piece, scratch);
    }
}

void ulna_run_tasks(const ulna_call *call, size_t count, size_t grain, ulna_task task,
                    const void *job)
{
    const ulna_context *context = &call->context;
    if (count == 0)
        return;
    if (context->part_count == 1 && (context->thread_count == 1 || count <= grain)) {
        task(job, 0, count, call->scratch);
        return;
    }
    work_queue queue = {call, task, job, count, grain, ulna_divide_up(count, grain), 0};
    if (context->part_count == 1) {
        context->parallel_for(context->pool, ulna_min(queue.pieces, (size_t)context->thread_count),
                              drain_queue, &queue);
        return;
    }
    /* Dealt in turn, so that work that grows along the range is still shared evenly. */
    for (size_t piece = (size_t)context->part; piece < queue.pieces;
         piece += (size_t)context->part_count)
        run_piece(&queue, piece, call->scratch);
}
