#include "src/normalize/sum_pass.h"

#include <string.h>

#include "src/normalize/tiles.h"

/* From a sum for each column to one for each set. */
static void merge_columns(const ulna_norm_sets *sets, float *sums)
{
    const size_t width = sets->job->set_width;
    for (size_t set = 0; set < sets->count; set++) {
        double sum = 0;
        for (size_t copy = 0; copy < sets->repeat; copy++)
            for (size_t i = 0; i < width; i++)
                sum += sums[(copy * sets->count + set) * width + i];
        sums[set] = (float)sum;
    }
}

/* What a pass sums: a measure, or this. */
enum { PROBE = NORM_DEVIATIONS + 1 };

static void sum_tile(const ulna_norm_sets *sets, int measure, const ulna_norm_tile *tile,
                     const float *centres, float *measures, float *residuals)
{
    const ulna_norm_job *job = sets->job;
    const ulna_norm_careful_kernels *careful = job->careful_kernels;
    if (job->measuring.has_short_rows && tile->columns >= job->short_kernels->shortest &&
        measure != PROBE && measure != NORM_MAGNITUDES && !sets->centre_rests)
        job->short_kernels->sum(job->type, tile, centres, measures, residuals);
    else if (measure == PROBE)
        (job->across ? careful->probe_columns : careful->probe_rows)(job->type, tile, measures,
                                                                     residuals);
    else if (sets->centre_rests)
        careful->sum_compensated(job->type, tile, centres, sets->centre_rests, measures, residuals);
    else
        (job->has_skips ? job->kernels->sum_with_skips
                        : job->kernels->sum)[measure](tile, centres, measures, residuals);
}

static ULNA_NOINLINE void sum_tiles(const ulna_norm_sets *sets, int measure, size_t end,
                                    const float *centres, float *measures, float *residuals)
{
    const ulna_norm_job *job = sets->job;
    const bool merges = job->set_width * sets->repeat > 1;
    const size_t total_count = residuals ? 2 : 1;
    float *const totals[] = {measures, residuals};
    float stage[NORM_MEASURING_FLOATS], columns[NORM_BLOCK], terms[2][NORM_BLOCK],
        carries[2][NORM_BLOCK];
    if (merges && centres) {
        centres = ulna_norm_spread_to_columns(sets, columns, centres);
        repeat_columns(sets, columns);
    }
    walk w;
    start_walk(&w, sets, &job->measuring, NORM_TERMS, 0, end);
    while (w.member < end) {
        const bool is_first = w.member == 0;
        ulna_norm_tile tile;
        next_tile(&w, &tile);
        if (job->measuring.staged)
            ulna_norm_stage_tile(job, &job->measuring, &tile, stage);
        if (is_first) {
            sum_tile(sets, measure, &tile, centres, measures, residuals);
            if (w.member < end)
                memset(carries, 0, sizeof carries);
            continue;
        }
        sum_tile(sets, measure, &tile, centres, terms[0], terms[1]);
        if (measure == PROBE) /* the carry of an infinite sum is NaN */
            memset(carries, 0, sizeof carries);
        for (size_t i = 0; i < total_count; i++)
            job->set_kernels->accumulate(totals[i], carries[i], terms[i],
                                         job->across ? tile.columns : tile.rows);
    }
    for (size_t i = 0; i < total_count && merges; i++)
        merge_columns(sets, totals[i]);
}

static ULNA_NOINLINE void sum_lines(const ulna_norm_sets *sets, int measure, const float *centres,
                                    float *measures, float *residuals)
{
    const ulna_norm_job *job = sets->job;
    float room[NORM_BLOCK], terms[2][NORM_BLOCK] = {{0}};
    for (size_t set = 0; set < sets->count; set++) {
        double total = 0, residual = 0;
        for (size_t line = 0; line < job->members.axes[1].extent; line += NORM_BLOCK) {
            ulna_norm_tile tile;
            ulna_norm_tile_of_lines(sets, set, line, &tile);
            sum_tile(sets, measure, &tile, for_lines(job, room, centres, set, tile.rows), terms[0],
                     terms[1]);
            for (size_t i = 0; i < tile.rows; i++) {
                total += terms[0][i];
                residual += terms[1][i];
            }
        }
        measures[set] = (float)total;
        if (residuals)
            residuals[set] = (float)residual;
    }
}

ULNA_INLINE void sum_sets(const ulna_norm_sets *sets, int measure, size_t end, const float *centres,
                          float *measures, float *residuals)
{
    const ulna_norm_job *job = sets->job;
    if (job->measuring.is_one_tile) {
        ulna_norm_tile tile;
        make_only_tile(sets, end, &tile);
        sum_tile(sets, measure, &tile, centres, measures, residuals);
    } else if (job->measuring.by_lines && end == job->members.count) {
        sum_lines(sets, measure, centres, measures, residuals);
    } else {
        sum_tiles(sets, measure, end, centres, measures, residuals);
    }
}

void ulna_norm_sum_pass(const ulna_norm_sets *sets, ulna_norm_measure measure, size_t end,
                        const float *centres, float *measures, float *residuals)
{
    sum_sets(sets, (int)measure, end, centres, measures,
             measure == NORM_DEVIATIONS ? residuals : NULL);
}

void ulna_norm_probe_pass(const ulna_norm_sets *sets, float *magnitudes, float *sums)
{
    sum_sets(sets, PROBE, sets->job->members.count, NULL, magnitudes, sums);
}
