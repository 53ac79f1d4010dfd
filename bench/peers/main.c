/* ulna-peers: runs the bench's workloads through ulna and its peers, for peers.py. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/cycles/region.h"
#include "bench/peers/comparison.h"
#include "bench/timing.h"
#include "kernels/api/compiler.h"

#define SECONDS_PER_JOB 0.2

static const char usage[] =
    "Usage: ulna-peers list|trace|time\n"
    "scripts/bench-peers is the command to use. 'list' prints the dense workloads and their\n"
    "operands. The others read jobs, one a line: workload, dtype, library, method. A workload's\n"
    "first job must be ulna's. Each is answered by: version, ok|wrong|refused, seconds.\n";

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

static void run_ulna(comparison *open, const workload *row, bool trace)
{
    comparison_close(open);
    comparison_open(open, row, (test_case_setup){.threads = 1});
    const double seconds = measure(call_ulna, &open->run, trace);
    open->expected = test_case_results(&open->run);
    printf("%s\tok\t%g\n", ulna_variant_name(open->run.plan.variant), seconds);
}

static void run_peer(const comparison *open, const peer *library, const char *method, bool trace)
{
    erase_outputs(open);
    if (!library->open(&open->operands, method)) {
        printf("%s\trefused\t0\n", library->version());
        return;
    }
    library->call(NULL); /* the first call allocates and packs */
    const double seconds = measure(library->call, NULL, trace);
    library->close();
    printf("%s\t%s\t%g\n", library->version(), outputs_agree(open) ? "ok" : "wrong", seconds);
}

static void run_jobs(bool trace)
{
    static comparison open;
    char name[100], dtype[20], library[20], method[1000];
    while (scanf("%99s %19s %19s %999[^\n]", name, dtype, library, method) == 4) {
        fprintf(stderr, "%s %s: %s\n", name, dtype, library); /* says where a peer crashed */
        const workload *row = find_row(name, dtype);
        if (strcmp(library, "ulna") == 0)
            run_ulna(&open, row, trace);
        else if (row == open.row)
            run_peer(&open, find_peer(library), method, trace);
        else
            fail("ulna's job must come first", name);
    }
    comparison_close(&open);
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
