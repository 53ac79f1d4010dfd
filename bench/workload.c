#include "bench/workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static workload *registered;
static size_t registered_count;

void register_workloads(const workload *rows, size_t count)
{
    workload *grown = realloc(registered, (registered_count + count) * sizeof *rows);
    if (!grown) {
        perror("ulna-bench");
        exit(EXIT_FAILURE);
    }
    memcpy(grown + registered_count, rows, count * sizeof *rows);
    registered = grown;
    registered_count += count;
}

const workload *all_workloads(size_t *count)
{
    *count = registered_count;
    return registered;
}
