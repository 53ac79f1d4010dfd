/* ulna-peers: runs the bench's workloads through ulna and its peers, for peers.py. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/cycles/region.h"
#include "bench/peers/peer.h"
#include "bench/timing.h"
#include "bench/workload.h"
#include "kernels/compiler.h"

#define SECONDS_PER_JOB 0.2

_Static_assert(PEER_MAX_OPERANDS == TRIAL_MAX_OPERANDS, "peers get all of a trial's operands");

static const char usage[] =
    "Usage: ulna-peers list|trace|time\n"
    "scripts/bench-peers is the command to use. 'list' prints the dense workloads and their\n"
    "operands. The others read jobs, one a line: workload, dtype, library, way. A workload's "
    "first\n"
    "job must be ulna's. Each is answered by: version, ok|wrong|refused, seconds.\n";

/* The workload in hand, with ulna's results. */
typedef struct {
    const workload *row;
    trial trial;
    trial_run run;
    trial_values expected;
} open_row;

static _Noreturn void fail(const char *problem, const char *subject)
{
    fprintf(stderr, "ulna-peers: %s: %s\n", problem, subject);
    exit(EXIT_FAILURE);
}

static void list_row(const workload *row)
{
    const trial t = row->describe(row);
    printf("%s\t%s\t%.17g", row->name, row->dtype, row->units);
    for (size_t k = 0; k < TRIAL_MAX_OPERANDS; k++) {
        const ulna_tensor *shape = &t.operands[k].shape;
        if (t.operands[k].role == OPERAND_ABSENT)
            continue;
        printf("\t%zu %s", k, ulna_type_name(shape->type));
        for (int32_t axis = 0; axis < shape->rank; axis++)
            printf(" %lld", (long long)shape->shape[axis]);
    }
    putchar('\n');
}

static void list_rows(void)
{
    size_t count;
    const workload *rows = all_workloads(&count);
    for (size_t i = 0; i < count; i++)
        if (rows[i].layout == LAYOUT_DENSE)
            list_row(&rows[i]);
}

static const workload *find_row(const char *name, const char *dtype)
{
    size_t count;
    const workload *rows = all_workloads(&count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(rows[i].name, name) == 0 && strcmp(rows[i].dtype, dtype) == 0)
            return &rows[i];
    fail("no such workload", name);
}

static const peer *find_peer(const char *name)
{
    const peer *const peers[] = {&acl_peer, &onnxruntime_peer, &sleef_peer};
    for (size_t i = 0; i < sizeof peers / sizeof *peers; i++)
        if (strcmp(peers[i]->name, name) == 0)
            return peers[i];
    fail("no such peer", name);
}

static ULNA_NOINLINE double measure(void (*work)(const void *), const void *argument, bool trace)
{
    if (!trace)
        return time_work(work, argument, SECONDS_PER_JOB).median;
    region_begin();
    work(argument);
    region_end();
    return 0;
}

static void call_ulna(const void *argument)
{
    const trial_run *run = argument;
    if (run->trial->call(&run->context, run) != ULNA_OK)
        fail(run->trial->name, run->error.message);
}

/* Enough to tell that a peer did the same job, whatever its accuracy. */
static tolerance loose_bound(ulna_type type)
{
    if (!type_is_floating(type))
        return (tolerance){.absolute = 1};
    return (tolerance){.of_largest = type == ULNA_F32 ? 1e-4 : 3e-2};
}

static void close_row(open_row *open)
{
    if (!open->row)
        return;
    trial_close(&open->run);
    trial_values_free(&open->expected);
}

static void run_ulna(open_row *open, const workload *row, bool trace)
{
    close_row(open);
    open->row = row;
    open->trial = row->describe(row);
    for (operand *o = open->trial.operands; o < open->trial.operands + TRIAL_MAX_OPERANDS; o++)
        o->bound = loose_bound(o->shape.type);
    trial_values inputs = trial_generate(&open->trial);
    const trial_setup setup = {.layout = LAYOUT_PAGE_START};
    if (trial_open(&open->run, &open->trial, &inputs, setup) != ULNA_OK)
        fail(row->name, open->run.error.message);
    trial_values_free(&inputs);
    const double seconds = measure(call_ulna, &open->run, trace);
    open->expected = trial_results(&open->run);
    printf("%s\tok\t%g\n", ulna_variant_name(open->run.plan.variant), seconds);
}

static void run_peer(const open_row *open, const peer *library, const char *way, bool trace)
{
    const trial_run *run = &open->run;
    peer_operands operands;
    for (size_t k = 0; k < TRIAL_MAX_OPERANDS; k++) {
        operands.tensors[k] = run->tensors[k];
        operands.is_output[k] = open->trial.operands[k].role == OPERAND_OUTPUT;
        if (operands.is_output[k]) /* or earlier results would pass for the peer's */
            memset(run->placed[k].buffer, PADDING_BYTE, run->placed[k].size);
    }
    if (!library->open(&operands, way)) {
        printf("%s\trefused\t0\n", library->version());
        return;
    }
    library->call(NULL); /* the first call allocates and packs */
    const double seconds = measure(library->call, NULL, trace);
    library->close();
    trial_values got = trial_results(run);
    const bool right = trial_agrees(&open->trial, &got, &open->expected);
    trial_values_free(&got);
    printf("%s\t%s\t%g\n", library->version(), right ? "ok" : "wrong", seconds);
}

static void run_jobs(bool trace)
{
    static open_row open;
    char name[100], dtype[20], library[20], way[1000];
    while (scanf("%99s %19s %19s %999[^\n]", name, dtype, library, way) == 4) {
        fprintf(stderr, "%s %s: %s\n", name, dtype, library); /* says where a peer crashed */
        const workload *row = find_row(name, dtype);
        if (strcmp(library, "ulna") == 0)
            run_ulna(&open, row, trace);
        else if (row == open.row)
            run_peer(&open, find_peer(library), way, trace);
        else
            fail("ulna's job must come first", name);
    }
    close_row(&open);
}

int main(int argc, char **argv)
{
    const char *command = argc == 2 ? argv[1] : "";
    if (strcmp(command, "list") == 0) {
        list_rows();
    } else if (strcmp(command, "trace") == 0 || strcmp(command, "time") == 0) {
        run_jobs(strcmp(command, "trace") == 0);
    } else {
        fputs(usage, stderr);
        return 2;
    }
    return EXIT_SUCCESS;
}
