/* Finds the statistics of a block of sets, and has them applied.
 *
 * One pass sums the deviations from a centre, and their squares. That gives an accurate variance if
 * the centre is near the mean, and the sums show whether it was. If not, the centre moves to the
 * mean and the pass runs again. It starts at 0, which saves a subtraction, unless a long set's
 * first members point elsewhere. A set with skips and a large mean gets compensated kernels, and
 * one that holds a NaN or an infinity gets the coefficients of its limit. Any other that fp32
 * cannot do justice to is left to the oracle. */
#include "src/normalize/block.h"

#include <math.h>
#include <string.h>

#include "kernels/api/elements.h"
#include "src/normalize/exact.h"
#include "src/normalize/sum_pass.h"
#include "src/normalize/write_pass.h"

/* Rounding x + skip to fp32 costs under a part in 2^24 of the mean. That is within the bound while
 * the variance is at least this share of the squared mean. */
#define LEAST_PLAIN_VARIANCE 0x1p-8f

/* The same for the compensated kernels, which keep 24 bits more. */
#define LEAST_COMPENSATED_VARIANCE 0x1p-56

/* A member this near the mean, as a share of it, is as good a centre as an fp32 sum gives. */
#define SUM_ERROR 0x1p-19f

/* Sets of this many members are worth a look at the first few. The limit is lower for that look,
 * since a needless centre costs far less than a second pass. A residual stream gets no look: its
 * mean is small. One false alarm slows its whole block, so columns, which come many to a block, get
 * a longer look. */
#define LONG_SET 512
#define ROW_SAMPLES 16
#define COLUMN_SAMPLES 32
#define SAMPLE_LIMIT 1.0f

/* The mean from a sum about a distant centre is a few roundings off, which is still too far for a
 * nearly constant set. The next one is not. */
#define MOST_MOVES 2

/* The factors that two fp16 numbers hold to 15 bits or more, and the least mean of (x * factor)^2.
 */
#define LEAST_HALF_FACTOR 0x1p-10f
#define GREATEST_HALF_FACTOR 0x1p15f
#define LEAST_HALF_SQUARE 0x1p-8f

/* Their centres are cleared by a store or two. On x86 all would take a slow string instruction. */
#define FEW_SETS 8

typedef struct {
    bool shifted;        /* some centre is not 0 */
    uint64_t not_finite; /* a bit for each set whose factor is rightly NaN */
    float centres[NORM_BLOCK];
    float centre_rests[NORM_BLOCK]; /* only of sets that get the compensated kernels */
    float factors[NORM_BLOCK];
    float offsets[NORM_BLOCK];
    float measures[NORM_BLOCK];
    float residuals[NORM_BLOCK];
} statistics;

static ulna_norm_coefficients coefficients_from(statistics *s, size_t set)
{
    return (ulna_norm_coefficients){s->shifted ? s->centres + set : NULL, s->factors + set,
                                    s->offsets + set};
}

static bool solve(const ulna_norm_sets *sets, statistics *s)
{
    const ulna_norm_job *job = sets->job;
    const ulna_norm_equation equation = {job->problem->formula, (float)job->members.count};
    const ulna_norm_coefficients coefficients = {s->centres, s->factors, s->offsets};
    return job->set_kernels->solve(&equation, s->measures, s->residuals, &coefficients,
                                   sets->count);
}

static bool take_statistics(const ulna_norm_sets *sets, statistics *s)
{
    const ulna_norm_job *job = sets->job;
    for (int k = NORM_MEAN; k <= NORM_DEVIATION; k++)
        job->set_kernels->read(k == NORM_MEAN ? s->centres : s->measures, sets->place->at[k],
                               job->sets.axes[0].strides[k], job->problem->operands[k]->type,
                               sets->count);
    s->shifted = true;
    return solve(sets, s);
}

static void sum(const ulna_norm_sets *sets, size_t members, statistics *s)
{
    ulna_norm_sum_pass(sets, sets->job->problem->formula.measure, members,
                       s->shifted ? s->centres : NULL, s->measures, s->residuals);
}

static bool recentre(const ulna_norm_sets *sets, size_t members, float limit, statistics *s)
{
    const bool moved = sets->job->set_kernels->recentre(
        sets->centre_rests ? s->centre_rests : s->centres, s->measures, s->residuals,
        (float)members, limit, sets->count);
    s->shifted |= moved;
    return moved;
}

static void guess_centres(const ulna_norm_sets *sets, statistics *s)
{
    const ulna_norm_job *job = sets->job;
    const size_t rows =
        ulna_min(job->measuring.extent / sets->repeat, job->across ? COLUMN_SAMPLES : ROW_SAMPLES);
    const size_t members = rows * sets->repeat * job->set_width;
    sum(sets, members, s);
    recentre(sets, members, SAMPLE_LIMIT, s);
}

/* With no epsilon, a constant set looks like one whose squares underflowed. Such sets are common,
 * as padding, and magnitudes tell the two apart. */
static ULNA_NOINLINE void settle_constant_sets(const ulna_norm_sets *sets, statistics *s)
{
    const ulna_norm_job *job = sets->job;
    const ulna_norm_formula *f = &job->problem->formula;
    if (job->has_skips || f->only_centres || f->inner_epsilon + f->floor + f->outer_epsilon > 0)
        return;
    size_t first = 0;
    while (first < sets->count && s->measures[first] != 0)
        first++;
    if (first == sets->count)
        return;
    float magnitudes[NORM_BLOCK];
    ulna_norm_sum_pass(sets, NORM_MAGNITUDES, job->members.count, s->shifted ? s->centres : NULL,
                       magnitudes, NULL);
    for (size_t i = first; i < sets->count; i++)
        if (magnitudes[i] == 0)
            s->factors[i] = s->offsets[i] = 0;
}

/* Sums that are not finite come from such a member, or else from an overflow. */
static ULNA_NOINLINE void settle_infinite_sets(const ulna_norm_sets *sets, statistics *s)
{
    const ulna_norm_formula *f = &sets->job->problem->formula;
    size_t i = 0;
    while (i < sets->count && isfinite(s->measures[i]))
        i++;
    if (i == sets->count)
        return;
    float magnitudes[NORM_BLOCK], sums[NORM_BLOCK];
    ulna_norm_probe_pass(sets, magnitudes, sums);
    for (; i < sets->count; i++) {
        if (isfinite(magnitudes[i]))
            continue;
        s->not_finite |= UINT64_C(1) << i;
        s->residuals[i] = sums[i];
        s->offsets[i] = f->only_centres ? -sums[i] : 0;
        s->factors[i] = f->only_centres                 ? 1
                        : f->measure == NORM_DEVIATIONS ? NAN
                                                        : 1 / magnitudes[i];
    }
}

static void settle_compensated_sets(const ulna_norm_sets *sets, statistics *s)
{
    const double least = LEAST_COMPENSATED_VARIANCE * (double)sets->job->members.count;
    for (size_t i = 0; i < sets->count; i++)
        if (s->measures[i] > 0 && s->measures[i] < least * s->centres[i] * s->centres[i])
            s->factors[i] = NAN;
}

/* Goes on from sums that left some factor NaN. Returns true if none is then. */
static ULNA_NOINLINE bool measure_again(const ulna_norm_sets *sets, statistics *s)
{
    const size_t members = sets->job->members.count;
    const int most_moves = sets->job->problem->formula.measure == NORM_DEVIATIONS ? MOST_MOVES : 0;
    for (int move = 0; move < most_moves && recentre(sets, members, NORM_CENTRE_LIMIT, s); move++) {
        sum(sets, members, s);
        if (solve(sets, s))
            return true;
    }
    settle_constant_sets(sets, s);
    settle_infinite_sets(sets, s);
    return false;
}

/* Returns true if no factor is NaN. */
static bool measure_statistics(const ulna_norm_sets *sets, statistics *s)
{
    const ulna_norm_job *job = sets->job;
    const ulna_norm_measure measure = job->problem->formula.measure;
    const size_t members = job->members.count;
    s->shifted = false;
    if (measure == NORM_DEVIATIONS && sets->count <= FEW_SETS)
        memset(s->centres, 0, FEW_SETS * sizeof *s->centres);
    else if (measure == NORM_DEVIATIONS)
        memset(s->centres, 0, sizeof s->centres);
    if (measure == NORM_DEVIATIONS && members >= LONG_SET && !job->has_skips)
        guess_centres(sets, s);
    sum(sets, members, s);
    return solve(sets, s);
}

static void report_statistics(const ulna_norm_sets *sets, const statistics *s)
{
    const ptrdiff_t *strides = sets->job->sets.axes[0].strides;
    void *means = sets->place->at[NORM_MEAN], *factors = sets->place->at[NORM_DEVIATION];
    for (size_t i = 0; means && i < sets->count; i++)
        *(float *)ulna_step(means, i, strides[NORM_MEAN]) =
            s->centres[i] + ((sets->centre_rests ? s->centre_rests[i] : 0) +
                             s->residuals[i] / (float)sets->job->members.count);
    if (factors)
        ulna_copy_strided(factors, strides[NORM_DEVIATION], s->factors, sizeof(float), sets->count,
                          sizeof(float));
}

typedef enum { BY_ORACLE, IN_FP32, IN_FP16 } write_path;

static write_path write_path_of(const ulna_norm_job *job, const statistics *s, size_t set)
{
    const float factor = s->factors[set];
    if (isnan(factor) && !(s->not_finite >> set & 1))
        return BY_ORACLE;
    /* Where epsilon outweighs the squares, x * factor may be too small for fp16. */
    return job->half_kernels && factor >= LEAST_HALF_FACTOR && factor <= GREATEST_HALF_FACTOR &&
                   s->measures[set] * factor * factor >=
                       LEAST_HALF_SQUARE * (float)job->members.count
               ? IN_FP16
               : IN_FP32;
}

static void write_in_fp16(const ulna_norm_sets *sets, const float *factors)
{
    const ulna_norm_job *job = sets->job;
    void *const *at = sets->place->at;
    for (size_t i = 0; i < sets->count; i++)
        job->half_kernels->rescale(ulna_step(at[NORM_Y], i, job->set_strides[NORM_Y]),
                                   ulna_step(at[NORM_X], i, job->set_strides[NORM_X]),
                                   at[NORM_SCALE], factors[i], job->members.count);
}

/* Writes each stretch of sets in its own way, so that none affects another's bits. */
static ULNA_NOINLINE void write_mixed(const ulna_norm_sets *all, statistics *s, size_t first,
                                      size_t end)
{
    const ulna_norm_job *job = all->job;
    for (size_t start = 0, next; start < all->count; start = next) {
        const write_path chosen = write_path_of(job, s, start);
        for (next = start + 1; next < all->count && write_path_of(job, s, next) == chosen;)
            next++;
        ulna_norm_place place = *all->place;
        ulna_norm_skip_sets(job, &place, start);
        const size_t count = next - start;
        const ulna_norm_sets sets = {job, &place, count, count == all->count ? all->repeat : 1,
                                     all->centre_rests ? all->centre_rests + start : NULL};
        const ulna_norm_coefficients coefficients = coefficients_from(s, start);
        if (chosen == BY_ORACLE)
            ulna_norm_exact(job, &place, count, first, end);
        else if (chosen == IN_FP16)
            write_in_fp16(&sets, coefficients.factors);
        else
            ulna_norm_write_pass(&sets, &coefficients, first, end);
    }
}

ULNA_INLINE void write_sets(const ulna_norm_sets *sets, statistics *s, bool solved, size_t first,
                            size_t end)
{
    if (sets->job->problem->role == NORM_REPORTS_STATISTICS)
        report_statistics(sets, s);
    const ulna_norm_coefficients coefficients = coefficients_from(s, 0);
    if (solved && !sets->job->half_kernels)
        ulna_norm_write_pass(sets, &coefficients, first, end);
    else
        write_mixed(sets, s, first, end);
}

/* From sums about 0. Squares that underflowed or overflowed prove no mean small. */
static bool has_large_mean(const statistics *s, size_t set, float share)
{
    const float mean = s->residuals[set] * share, square = s->measures[set] * share;
    return isnan(s->factors[set]) && isfinite(mean) &&
           !(mean * mean * (1 + LEAST_PLAIN_VARIANCE) < square && isfinite(square));
}

/* Centres each set on its mean. For a set that may be constant it takes the first member, in two
 * parts, so that no second move is needed. */
static void centre_on_means(const ulna_norm_sets *sets, statistics *s, float share)
{
    const ulna_norm_job *job = sets->job;
    s->shifted = true;
    for (size_t i = 0; i < sets->count; i++) {
        const float mean = s->residuals[i] * share;
        s->centres[i] = mean;
        s->centre_rests[i] = 0;
        if (s->measures[i] * share > mean * mean * (1 + SUM_ERROR))
            continue;
        double exact = 0;
        for (const uint8_t *k = job->present; *k < NORM_TERMS; k++)
            exact += ulna_get_real(job->type,
                                   ulna_step(sets->place->at[*k], i, job->set_strides[*k]), 0);
        if (fabs(exact - mean) <= SUM_ERROR * fabsf(mean)) {
            s->centres[i] = (float)exact;
            s->centre_rests[i] = (float)(exact - s->centres[i]);
        }
    }
}

/* Finishes each stretch of sets with skips in its own way, so that none affects another's bits. */
static ULNA_NOINLINE void finish_by_means(const ulna_norm_sets *all, const statistics *found)
{
    const ulna_norm_job *job = all->job;
    const float share = 1 / (float)job->members.count;
    for (size_t start = 0, next; start < all->count; start = next) {
        const bool large = has_large_mean(found, start, share);
        for (next = start + 1; next < all->count && has_large_mean(found, next, share) == large;)
            next++;
        ulna_norm_place place = *all->place;
        ulna_norm_skip_sets(job, &place, start);
        statistics s;
        const ulna_norm_sets sets = {job, &place, next - start, 1, large ? s.centre_rests : NULL};
        s.shifted = false;
        s.not_finite = 0;
        for (size_t i = 0; i < sets.count; i++) {
            s.centres[i] = 0;
            s.measures[i] = found->measures[start + i];
            s.residuals[i] = found->residuals[start + i];
        }
        if (large) {
            centre_on_means(&sets, &s, share);
            sum(&sets, job->members.count, &s);
        }
        const bool solved = solve(&sets, &s) || measure_again(&sets, &s);
        if (large)
            settle_compensated_sets(&sets, &s);
        write_sets(&sets, &s, solved && !large, 0, job->members.count);
    }
}

void ulna_norm_block(const ulna_norm_job *job, const ulna_norm_place *place, size_t count,
                     size_t first, size_t end)
{
    const ulna_norm_sets sets = {job, place, count, count == job->block ? job->repeat : 1, NULL};
    statistics s;
    s.not_finite = 0;
    bool solved;
    if (job->problem->role == NORM_TAKES_STATISTICS) {
        solved = take_statistics(&sets, &s);
    } else if (measure_statistics(&sets, &s)) {
        solved = true;
    } else if (job->has_skips && job->problem->formula.measure == NORM_DEVIATIONS) {
        finish_by_means(&sets, &s);
        return;
    } else {
        solved = measure_again(&sets, &s);
    }
    write_sets(&sets, &s, solved, first, end);
}
