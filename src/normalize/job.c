#include "src/normalize/job.h"

#include "src/core/tasks.h"

static ulna_norm_place place_of_set(const ulna_norm_job *job, size_t set)
{
    const ulna_norm_problem *problem = job->problem;
    ulna_norm_place place;
    ptrdiff_t offsets[NORM_OPERANDS];
    ulna_loop_offsets(&job->sets, set, offsets);
    for (size_t k = 0; k < NORM_OPERANDS; k++) {
        const ulna_tensor *operand = problem->operands[k];
        place.at[k] = operand && operand->data ? (char *)operand->data + offsets[k] : NULL;
    }
    for (size_t k = 0; k < NORM_TERMS && problem->role == NORM_LOOKS_UP_TERMS; k++) {
        const ulna_tensor *ids = problem->operands[NORM_IDS + k];
        if (ids && place.at[k])
            place.at[k] +=
                ulna_read_index(ids->type, place.at[NORM_IDS + k]) * problem->table_strides[k];
    }
    return place;
}

static void run_sets(const void *argument, size_t first, size_t end, void *scratch)
{
    (void)scratch;
    const ulna_norm_job *job = argument;
    for (size_t set = first; set < end; set++) {
        const ulna_norm_place place = place_of_set(job, set);
        ulna_norm_exact(job, &place, 0, job->members.count);
    }
}

void ulna_norm_run_job(const ulna_call *call, const ulna_norm_problem *problem)
{
    ulna_norm_job job = {.problem = problem};
    ulna_loop_init(&job.sets, problem->operands, NORM_OPERANDS, ~problem->axes);
    ulna_loop_init(&job.members, problem->operands, NORM_OPERANDS, problem->axes);
    ulna_run_tasks(call, job.sets.count, ulna_grain_for(job.members.count), run_sets, &job);
}
