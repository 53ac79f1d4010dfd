/* Finds the statistics of a block of sets, and has them applied.
 *
 * One pass sums the deviations from a centre, and their squares. The centre is the mean of a set's
 * first few members. Where the sums show that it was too far from the true mean, it moves there and
 * the pass runs again. A set that fp32 still cannot do justice to is left to the oracle. */
#include <math.h>
#include <string.h>

#include "src/normalize/passes.h"

/* Rounding x + skip to fp32 costs under a part in 2^24 of the mean. These keep that within each
 * type's bound, as a share of the deviation. */
#define MEAN_LIMIT_F32 0x1p8f
#define MEAN_LIMIT_F16 0x1p22f

typedef struct {
    float centres[NORM_BLOCK];
    float factors[NORM_BLOCK];
    float offsets[NORM_BLOCK];
    float measures[NORM_BLOCK];
    float residuals[NORM_BLOCK];
} statistics;

static ulna_norm_coefficients coefficients_from(statistics *s, size_t set)
{
    return (ulna_norm_coefficients){s->centres + set, s->factors + set, s->offsets + set};
}

static bool solve(const ulna_norm_sets *sets, statistics *s)
{
    const ulna_norm_job *job = sets->job;
    ulna_norm_equation equation = {job->problem->formula, (float)job->members.count, 0};
    if (job->has_skips && equation.formula.measure == NORM_DEVIATIONS)
        equation.mean_limit = job->element_size == sizeof(float) ? MEAN_LIMIT_F32 : MEAN_LIMIT_F16;
    const ulna_norm_coefficients coefficients = coefficients_from(s, 0);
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
    return solve(sets, s);
}

static void guess_centres(const ulna_norm_sets *sets, statistics *s)
{
    const ulna_norm_job *job = sets->job;
    const size_t extent = job->measuring.extent / sets->repeat;
    const size_t samples = ulna_min(extent, extent < 128 ? 4 : 16) * sets->repeat * job->set_width;
    ulna_norm_sum_pass(sets, NORM_VALUES, samples, NULL, s->residuals, NULL);
    job->set_kernels->recentre(s->centres, NULL, s->residuals, (float)samples, sets->count);
}

static bool sum_and_solve(const ulna_norm_sets *sets, statistics *s)
{
    const ulna_norm_job *job = sets->job;
    ulna_norm_sum_pass(sets, job->problem->formula.measure, job->members.count, s->centres,
                       s->measures, s->residuals);
    return solve(sets, s);
}

/* With no epsilon, a constant set looks like one whose squares underflowed. Such sets are common,
 * as padding, and magnitudes tell the two apart. */
static void settle_constant_sets(const ulna_norm_sets *sets, statistics *s)
{
    const ulna_norm_job *job = sets->job;
    const ulna_norm_formula *f = &job->problem->formula;
    if (job->has_skips || f->only_centres || f->inner_epsilon + f->floor + f->outer_epsilon > 0)
        return;
    ulna_norm_sum_pass(sets, NORM_MAGNITUDES, job->members.count, s->centres, s->measures, NULL);
    for (size_t i = 0; i < sets->count; i++)
        if (s->measures[i] == 0)
            s->factors[i] = s->offsets[i] = 0;
}

/* Returns true if no factor is NaN. */
static bool measure_statistics(const ulna_norm_sets *sets, statistics *s)
{
    const ulna_norm_job *job = sets->job;
    const bool centred = job->problem->formula.measure == NORM_DEVIATIONS;
    if (centred)
        guess_centres(sets, s);
    else
        memset(s->centres, 0, sizeof s->centres);
    if (sum_and_solve(sets, s))
        return true;
    if (centred) {
        job->set_kernels->recentre(s->centres, s->factors, s->residuals, (float)job->members.count,
                                   sets->count);
        if (sum_and_solve(sets, s))
            return true;
    }
    settle_constant_sets(sets, s);
    return false;
}

static void report_statistics(const ulna_norm_sets *sets, const statistics *s)
{
    const ptrdiff_t *strides = sets->job->sets.axes[0].strides;
    char *means = sets->place->at[NORM_MEAN], *factors = sets->place->at[NORM_DEVIATION];
    for (size_t i = 0; means && i < sets->count; i++)
        *(float *)ulna_step(means, i, strides[NORM_MEAN]) =
            s->centres[i] + s->residuals[i] / (float)sets->job->members.count;
    if (factors)
        ulna_copy_strided(factors, strides[NORM_DEVIATION], s->factors, sizeof(float), sets->count,
                          sizeof(float));
}

/* Writes each stretch of solved sets with the kernels, and each of the others with the oracle. */
static ULNA_NOINLINE void write_mixed(const ulna_norm_sets *all, statistics *s, size_t first,
                                      size_t end)
{
    for (size_t start = 0, next; start < all->count; start = next) {
        const bool unsolved = isnan(s->factors[start]);
        for (next = start + 1; next < all->count && !!isnan(s->factors[next]) == unsolved; next++)
            continue;
        const ulna_norm_place place = ulna_norm_later(all->job, all->place, start);
        const size_t count = next - start;
        const ulna_norm_sets sets = {all->job, &place, count,
                                     count == all->count ? all->repeat : 1};
        const ulna_norm_coefficients coefficients = coefficients_from(s, start);
        if (unsolved)
            ulna_norm_exact(all->job, &place, count, first, end);
        else
            ulna_norm_write_pass(&sets, &coefficients, first, end);
    }
}

void ulna_norm_block(const ulna_norm_job *job, const ulna_norm_place *place, size_t count,
                     size_t first, size_t end)
{
    const ulna_norm_sets sets = {job, place, count, count == job->block ? job->repeat : 1};
    const ulna_norm_role role = job->problem->role;
    statistics s;
    const bool solved =
        role == NORM_TAKES_STATISTICS ? take_statistics(&sets, &s) : measure_statistics(&sets, &s);
    if (role == NORM_REPORTS_STATISTICS)
        report_statistics(&sets, &s);
    const ulna_norm_coefficients coefficients = coefficients_from(&s, 0);
    if (solved)
        ulna_norm_write_pass(&sets, &coefficients, first, end);
    else
        write_mixed(&sets, &s, first, end);
}
