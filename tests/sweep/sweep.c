/* ulna-sweep: each activation's worst error against float64, over a type's bit patterns. */
#include <getopt.h>
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/activation.h"
#include "support/trials/activation.h"

#define BATCH 4099 /* a prime, so that every batch has a tail */

static const char usage[] =
    "Usage: ulna-sweep [OPTION]...\n"
    "Prints each activation's worst error, and exits with 1 if one is past its bound.\n\n"
    "  --type f32|f16    default f32\n"
    "  --step N          try every Nth bit pattern (default 1)\n"
    "  --shard I/N       only the Ith of N equal ranges of patterns, from 0\n"
    "  --filter REGEX    only activations whose name matches\n"
    "  --variant NAME    only this variant; may be repeated (default: all that are available)\n"
    "  --precise         the precise tier\n";

typedef struct {
    ulna_type type;
    ulna_accuracy accuracy;
    uint64_t step, shard, shards;
    uint32_t variants; /* a bit for each */
    regex_t filter;
} sweep_options;

typedef struct {
    double ulps, ulps_at;         /* among results that the absolute bound does not excuse */
    double absolute, absolute_at; /* among the rest */
    uint64_t inputs, failures;
} findings;

static void judge(findings *found, const ulna_activation *f, const sweep_options *options, double x,
                  double got, double expected)
{
    const ulna_type type = options->type;
    tolerance bound = activation_tolerance(f, type);
    const bool exact = bound.ulps == 0;
    if (options->accuracy == ULNA_ACCURACY_PRECISE && !exact)
        bound = (tolerance){.ulps = 1};
    double ulps = ulp_error(type, got, expected);
    found->inputs++;
    if (exact || !isfinite(x)) {
        /* Limits are exact too, once rounded to the type. */
        float rounded;
        element_set(type, &rounded, 0, expected);
        const tolerance limit_bound = {.absolute = 0x1p-200, .ulps = f->parameters[0] != 0};
        found->failures +=
            !within(exact ? bound : limit_bound, type, got, element_get(type, &rounded, 0), 0);
        return;
    }
    if (ulps > 1 && type == ULNA_F32 && options->accuracy == ULNA_ACCURACY_FAST)
        ulps -= activation_product_ulps(f, x);
    const double error = fabs(got - expected);
    const bool is_tiny =
        bound.absolute < 1e-30; /* then it excuses only results that are tiny too */
    const bool excused = error <= bound.absolute &&
                         (is_tiny ? fabs(expected) < bound.absolute
                                  : bound.ulps * type_ulp(type, expected) < bound.absolute);
    if (excused && error > found->absolute) {
        found->absolute = error;
        found->absolute_at = x;
    } else if (!excused && ulps > found->ulps) {
        found->ulps = ulps;
        found->ulps_at = x;
    }
    found->failures += !excused && !(ulps <= bound.ulps);
}

/* The next patterns from *next, after the type's edge cases if this is the first batch. */
static size_t fill_batch(const sweep_options *options, uint64_t *next, uint64_t end, float *batch)
{
    static const double edges[] = {0, -0.0, INFINITY, -INFINITY, NAN};
    size_t count = 0;
    for (; *next == 0 && options->step > 1 && count < sizeof edges / sizeof *edges; count++)
        element_set(options->type, batch, count, edges[count]);
    for (; count < BATCH && *next < end; count++, *next += options->step) {
        const uint32_t wide = (uint32_t)*next;
        const uint16_t narrow = (uint16_t)*next;
        if (options->type == ULNA_F32)
            memcpy(batch + count, &wide, sizeof wide);
        else
            memcpy((char *)batch + count * sizeof narrow, &narrow, sizeof narrow);
    }
    return count;
}

static bool sweep(const ulna_activation *f, const sweep_options *options)
{
    static float x[BATCH], y[BATCH];
    static double inputs[BATCH], expected[BATCH];
    findings found[32] = {{0}};
    const ulna_type type = options->type;
    const uint64_t patterns = UINT64_C(1) << 8 * ulna_type_size(type);
    const uint64_t end = patterns * (options->shard + 1) / options->shards;
    ulna_context context = ULNA_CONTEXT_INIT;
    context.accuracy = options->accuracy;
    for (uint64_t next = patterns * options->shard / options->shards; next < end;) {
        const size_t count = fill_batch(options, &next, end, x);
        for (size_t i = 0; i < count; i++) {
            inputs[i] = element_get(type, x, i);
            expected[i] = ulna_activation_value(f, inputs[i]);
        }
        const ulna_tensor from = ulna_dense_1d(type, x, (int64_t)count),
                          to = ulna_dense_1d(type, y, (int64_t)count);
        for (context.variant = 0; ulna_variant_name(context.variant); context.variant++) {
            if (!(options->variants >> context.variant & 1))
                continue;
            found[context.variant].failures += ulna_activate(&context, &from, &to, *f) != ULNA_OK;
            for (size_t i = 0; i < count; i++)
                judge(&found[context.variant], f, options, inputs[i], element_get(type, y, i),
                      expected[i]);
        }
    }
    bool passed = true;
    for (ulna_variant variant = 0; ulna_variant_name(variant); variant++) {
        const findings *worst = &found[variant];
        if (options->variants >> variant & 1)
            printf("%s\t%s\t%s\t%llu\t%.2f\t%.9g\t%.2g\t%.9g\t%llu\n",
                   ulna_activation_name(f->kind), ulna_type_name(type), ulna_variant_name(variant),
                   (unsigned long long)worst->inputs, worst->ulps, worst->ulps_at, worst->absolute,
                   worst->absolute_at, (unsigned long long)worst->failures);
        passed &= worst->failures == 0;
    }
    fflush(stdout);
    return passed;
}

static uint32_t variants_named(const char *name)
{
    uint32_t variants = 0;
    for (ulna_variant variant = ULNA_VARIANT_SCALAR; ulna_variant_name(variant); variant++)
        if (ulna_variant_available(variant) &&
            (!name || strcmp(name, ulna_variant_name(variant)) == 0))
            variants |= UINT32_C(1) << variant;
    return variants;
}

static bool parse_option(int letter, sweep_options *options, const char **pattern)
{
    char *end;
    switch (letter) {
    case 't':
        options->type = strcmp(optarg, "f16") == 0 ? ULNA_F16 : ULNA_F32;
        return strcmp(optarg, ulna_type_name(options->type)) == 0;
    case 's':
        options->step = strtoull(optarg, &end, 10);
        return !*end && options->step > 0 && options->step <= UINT32_MAX;
    case 'i':
        options->shard = strtoull(optarg, &end, 10);
        options->shards = *end == '/' ? strtoull(end + 1, &end, 10) : 0;
        return !*end && options->shard < options->shards && options->shards <= 65536;
    case 'f':
        *pattern = optarg;
        return true;
    case 'v':
        options->variants |= variants_named(optarg);
        return variants_named(optarg) != 0;
    case 'p':
        options->accuracy = ULNA_ACCURACY_PRECISE;
        return true;
    default:
        return false;
    }
}

int main(int argc, char **argv)
{
    static const struct option known[] = {
        {"type", required_argument, NULL, 't'},    {"step", required_argument, NULL, 's'},
        {"shard", required_argument, NULL, 'i'},   {"filter", required_argument, NULL, 'f'},
        {"variant", required_argument, NULL, 'v'}, {"precise", no_argument, NULL, 'p'},
        {"help", no_argument, NULL, 'h'},          {NULL, 0, NULL, 0}};
    sweep_options options = {.type = ULNA_F32, .step = 1, .shards = 1};
    const char *pattern = "^";
    for (int letter, index = 0; (letter = getopt_long(argc, argv, "", known, &index)) != -1;) {
        if (parse_option(letter, &options, &pattern))
            continue;
        if (optarg)
            fprintf(stderr, "ulna-sweep: --%s cannot be '%s' here\n", known[index].name, optarg);
        fputs(usage, letter == 'h' ? stdout : stderr);
        return letter == 'h' ? 0 : 2;
    }
    if (optind < argc || regcomp(&options.filter, pattern, REG_EXTENDED | REG_NOSUB) != 0) {
        fprintf(stderr, "ulna-sweep: '%s' is not an option or a valid filter\n",
                optind < argc ? argv[optind] : pattern);
        return 2;
    }
    if (!options.variants)
        options.variants = variants_named(NULL);

    puts("activation\ttype\tvariant\tinputs\tulps\tulps_at\tabsolute\tabsolute_at\tfailures");
    size_t swept = 0, failed = 0;
    for (const ulna_activation *f = usual_activations;
         f < usual_activations + usual_activation_count; f++) {
        if (regexec(&options.filter, ulna_activation_name(f->kind), 0, NULL, 0) == 0) {
            swept++;
            failed += !sweep(f, &options);
        }
    }
    regfree(&options.filter);
    if (swept == 0)
        fputs("ulna-sweep: no activation matches\n", stderr);
    return swept == 0 || failed > 0;
}
