#include "src/normalize/write_pass.h"

#include "src/normalize/tiles.h"

static ULNA_NOINLINE void apply_in_fours(const ulna_norm_job *job, const ulna_norm_tile *tile,
                                         const ulna_norm_coefficients *k)
{
    const size_t done = job->short_kernels->apply(job->type, job->form, tile, k);
    if (done == tile->rows)
        return;
    const ulna_norm_coefficients last_k = {k->centres ? k->centres + done : NULL, k->factors + done,
                                           k->offsets + done};
    ulna_norm_tile last = *tile;
    last.rows -= done;
    ulna_norm_move(job, last.data, NORM_SCALE, done, tile->strides);
    job->kernels->apply[job->form](&last, &last_k);
}

static void apply_tile(const ulna_norm_sets *sets, const ulna_norm_tile *tile,
                       const ulna_norm_coefficients *coefficients)
{
    const ulna_norm_job *job = sets->job;
    if (sets->centre_rests)
        job->careful_kernels->apply_compensated(job->type, tile, coefficients, sets->centre_rests);
    else if (job->writing.has_short_rows && tile->columns >= job->short_kernels->shortest)
        apply_in_fours(job, tile, coefficients);
    else
        job->kernels->apply[job->form](tile, coefficients);
}

static void fold(const ulna_norm_job *job, const ulna_norm_coefficients *to,
                 const ulna_norm_coefficients *from, const ulna_norm_tile *tile,
                 const ptrdiff_t *strides, size_t count)
{
    float scales[NORM_BLOCK], biases[NORM_BLOCK];
    ulna_norm_read_parameter(job, NORM_SCALE, scales, tile->data[NORM_SCALE], strides, count);
    ulna_norm_read_parameter(job, NORM_BIAS, biases, tile->data[NORM_BIAS], strides, count);
    job->set_kernels->fold(to, from, scales, biases, count);
}

/* The coefficients for each row or column of a tile, with its scale and bias if they fold. */
static ULNA_NOINLINE ulna_norm_coefficients coefficients_for(const ulna_norm_sets *sets,
                                                             const ulna_norm_tile *tile,
                                                             ulna_norm_coefficients from,
                                                             float (*room)[NORM_BLOCK])
{
    const ulna_norm_job *job = sets->job;
    const ulna_norm_coefficients to = {room[0], room[1], room[2]};
    if (job->set_width * sets->repeat > 1)
        from = (ulna_norm_coefficients){
            from.centres ? ulna_norm_spread_to_columns(sets, to.centres, from.centres) : NULL,
            ulna_norm_spread_to_columns(sets, to.factors, from.factors),
            ulna_norm_spread_to_columns(sets, to.offsets, from.offsets)};
    if (job->folds) {
        fold(job, &to, &from, tile, job->set_strides, sets->count * job->set_width);
        from.factors = to.factors;
        from.offsets = to.offsets;
    }
    for (size_t i = from.centres ? 0 : 1; i < 3 && sets->repeat > 1; i++)
        repeat_columns(sets, room[i]);
    return from;
}

static ULNA_NOINLINE void apply_staged(const ulna_norm_sets *sets, const ulna_norm_tile *tile,
                                       const ulna_norm_coefficients *coefficients)
{
    const ulna_norm_job *job = sets->job;
    float stage[NORM_WRITING_FLOATS];
    ulna_norm_tile staged = *tile;
    ulna_norm_stage_tile(job, &job->writing, &staged, stage);
    apply_tile(sets, &staged, coefficients);
    ulna_norm_unstage_tile(job, tile, &staged);
}

static void apply(const ulna_norm_sets *sets, const ulna_norm_tile *tile,
                  const ulna_norm_coefficients *coefficients)
{
    if (sets->job->writing.staged)
        apply_staged(sets, tile, coefficients);
    else
        apply_tile(sets, tile, coefficients);
}

static ULNA_NOINLINE void write_tiles(const ulna_norm_sets *sets,
                                      const ulna_norm_coefficients *coefficients, size_t first,
                                      size_t end)
{
    const ulna_norm_job *job = sets->job;
    float room[3][NORM_BLOCK];
    ulna_norm_coefficients current = *coefficients;
    bool ready = !job->folds && job->set_width * sets->repeat == 1;
    const void *scale = NULL, *bias = NULL;
    walk w;
    start_walk(&w, sets, &job->writing, NORM_ELEMENT_OPERANDS, first, end);
    while (w.member < end) {
        ulna_norm_tile tile;
        next_tile(&w, &tile);
        if (!ready ||
            (job->folds && (tile.data[NORM_SCALE] != scale || tile.data[NORM_BIAS] != bias))) {
            current = coefficients_for(sets, &tile, *coefficients, room);
            scale = tile.data[NORM_SCALE];
            bias = tile.data[NORM_BIAS];
            ready = true;
        }
        apply(sets, &tile, &current);
    }
}

static ULNA_NOINLINE void write_lines(const ulna_norm_sets *sets, const ulna_norm_coefficients *k)
{
    const ulna_norm_job *job = sets->job;
    float room[3][NORM_BLOCK];
    for (size_t set = 0; set < sets->count; set++)
        for (size_t line = 0; line < job->members.axes[1].extent; line += NORM_BLOCK) {
            ulna_norm_tile tile;
            ulna_norm_tile_of_lines(sets, set, line, &tile);
            const ulna_norm_coefficients lines = {
                for_lines(job, room[0], k->centres, set, tile.rows),
                for_lines(job, room[1], k->factors, set, tile.rows),
                for_lines(job, room[2], k->offsets, set, tile.rows)};
            if (job->folds)
                fold(job, &lines, &lines, &tile, tile.strides, tile.rows);
            apply(sets, &tile, &lines);
        }
}

void ulna_norm_write_pass(const ulna_norm_sets *sets, const ulna_norm_coefficients *coefficients,
                          size_t first, size_t end)
{
    const ulna_norm_job *job = sets->job;
    if (job->writing.by_lines) {
        write_lines(sets, coefficients);
        return;
    }
    if (!job->writing.is_one_tile || job->folds || first > 0) {
        write_tiles(sets, coefficients, first, end);
        return;
    }
    ulna_norm_tile tile;
    make_only_tile(sets, end, &tile);
    apply_tile(sets, &tile, coefficients);
}
