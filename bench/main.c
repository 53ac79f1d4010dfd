/* ulna-bench: options, the choice of rows, and the table. */
#include <getopt.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/machine.h"
#include "bench/measure.h"

#define EXIT_USAGE 2

static const char usage[] =
    "Usage: ulna-bench [OPTION]...\n"
    "Checks ulna's ops against the scalar oracle, then times them on one thread.\n\n"
    "  --filter REGEX    only workloads whose name matches\n"
    "  --dtype TYPE      only rows of this type: f32, f16, f16sum, u8 ...\n"
    "  --variant NAME    force scalar, neon, neon-fp16 or sve\n"
    "  --seconds TIME    time to spend on each row (default 0.2)\n"
    "  --no-check        skip the oracle, and with it the speed-up\n"
    "  --list            print the rows' names and types, and run nothing\n"
    "  --trace           mark one call of each row for the cycle model, and time nothing\n"
    "  --help            print this text\n\n"
    "Exits with 1 if a result is wrong or no row matches, and with 2 on a bad option.\n";

typedef struct {
    regex_t filter;
    const char *dtype;
    bool list;
    measure_options measure;
} bench_options;

static _Noreturn void refuse(const char *option, const char *value, const char *problem)
{
    fprintf(stderr, "ulna-bench: %s '%s': %s\n", option, value, problem);
    exit(EXIT_USAGE);
}

static ulna_variant parse_variant(const char *name)
{
    for (ulna_variant variant = ULNA_VARIANT_AUTO; ulna_variant_name(variant); variant++) {
        if (strcmp(name, ulna_variant_name(variant)) != 0)
            continue;
        if (variant != ULNA_VARIANT_AUTO && !ulna_variant_available(variant))
            refuse("--variant", name, "this CPU, this build or ULNA_MAX_ISA does not allow it");
        return variant;
    }
    refuse("--variant", name, "no such variant");
}

static double parse_seconds(const char *text)
{
    char *end;
    const double seconds = strtod(text, &end);
    if (*end || !(seconds > 0 && seconds <= 3600))
        refuse("--seconds", text, "must be a number above 0 and at most 3600");
    return seconds;
}

static void parse_options(int argc, char **argv, bench_options *options)
{
    static const struct option known[] = {{"filter", required_argument, NULL, 'f'},
                                          {"dtype", required_argument, NULL, 'd'},
                                          {"variant", required_argument, NULL, 'v'},
                                          {"seconds", required_argument, NULL, 's'},
                                          {"no-check", no_argument, NULL, 'n'},
                                          {"list", no_argument, NULL, 'l'},
                                          {"trace", no_argument, NULL, 't'},
                                          {"help", no_argument, NULL, 'h'},
                                          {NULL, 0, NULL, 0}};
    const char *pattern = "^";
    for (int letter; (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        switch (letter) {
        case 'f':
            pattern = optarg;
            break;
        case 'd':
            options->dtype = optarg;
            break;
        case 'v':
            options->measure.variant = parse_variant(optarg);
            break;
        case 's':
            options->measure.seconds = parse_seconds(optarg);
            break;
        case 'n':
            options->measure.check = false;
            break;
        case 'l':
            options->list = true;
            break;
        case 't':
            options->measure.trace = true;
            break;
        case 'h':
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        default:
            fputs("Try ulna-bench --help.\n", stderr);
            exit(EXIT_USAGE);
        }
    }
    if (optind < argc)
        refuse("argument", argv[optind], "not an option; choose workloads with --filter");
    const int status = regcomp(&options->filter, pattern, REG_EXTENDED | REG_NOSUB);
    if (status != 0) {
        char problem[128];
        regerror(status, &options->filter, problem, sizeof problem);
        refuse("--filter", pattern, problem);
    }
}

static bool is_chosen(const workload *row, const bench_options *options)
{
    return regexec(&options->filter, row->name, 0, NULL, 0) == 0 &&
           (!options->dtype || strcmp(options->dtype, row->dtype) == 0);
}

static bool run_row(const workload *row, const bench_options *options, size_t number, size_t total)
{
    if (options->list) {
        printf("%s\t%s\n", row->name, row->dtype);
        return true;
    }
    const bool timing = !options->measure.trace;
    if (timing)
        printf("%3zu/%-3zu  %-34s %-7s", number, total, row->name, row->dtype);
    fflush(stdout);
    measurement result;
    if (!measure(row, &options->measure, &result)) {
        puts("FAILED");
        return false;
    }
    const char *variant = ulna_variant_name(result.variant);
    if (!timing) {
        printf("%s\t%s\t%s\t%.17g\n", row->name, row->dtype, variant, row->units);
        return true;
    }
    printf("%-10s %12.3f", variant, 1e6 * result.seconds);
    if (result.scalar_seconds > 0)
        printf(" %9.1fx", result.scalar_seconds / result.seconds);
    else
        printf(" %10s", "-");
    printf(" %10.3f G %ss/s\n", 1e-9 * row->units / result.seconds, row->unit);
    return true;
}

int main(int argc, char **argv)
{
    bench_options options = {.measure = {.check = true, .seconds = 0.2}};
    parse_options(argc, argv, &options);
    size_t count, total = 0, number = 0;
    const workload *rows = all_workloads(&count);
    for (size_t i = 0; i < count; i++)
        total += is_chosen(&rows[i], &options);
    if (total > 0 && !options.list && !options.measure.trace) {
        print_machine();
        printf("\n%7s  %-34s %-7s%-10s %12s %10s %10s\n", "row", "workload", "dtype", "variant",
               "time (us)", "vs scalar", "throughput");
    }
    bool right = total > 0;
    for (size_t i = 0; i < count; i++)
        if (is_chosen(&rows[i], &options))
            right &= run_row(&rows[i], &options, ++number, total);
    if (total == 0)
        fputs("ulna-bench: no workload matches; --list names them\n", stderr);
    regfree(&options.filter);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
