/* The greatest class logit of each cell decides whether it is a box, so the other cells cost one
 * pass of max pooling over their classes. */
#include <float.h>
#include <math.h>

#include "kernels/api/elements.h"
#include "kernels/api/pool.h"
#include "kernels/api/yolo.h"
#include "src/core/loop.h"
#include "src/core/map.h"
#include "src/core/rows.h"
#include "src/core/select.h"
#include "src/core/tasks.h"
#include "src/core/window.h"
#include "src/elementwise/activation.h"
#include "ulna/yolo.h"

#define TILE 256 /* cells or classes at a time */
#define SIDES 4

typedef struct {
    const ulna_yolo_level *levels;
    size_t level_count;
    const ulna_tensor *boxes, *scores, *counts;
    ulna_yolo_anchor_free_options options;
    double logit_threshold;
    ulna_activation sigmoid;
    ulna_map_kernel activate;
    const ulna_yolo_kernels *kernels;
    const ulna_pool_kernels *pools;
    const ulna_convert_kernels *conversions;
} decode_job;

typedef struct {
    const ulna_yolo_level *level;
    size_t sample, row, column;
} grid_cell;

/* The cells from this one on along its row, as rows of channels. */
static strided_rows cells_from(const ulna_tensor *x, grid_cell cell)
{
    const ulna_image image = ulna_image_of(x, 4);
    return (strided_rows){ulna_image_at(&image, cell.sample, cell.row, cell.column, 0), x->type,
                          image.pixel_stride, image.channel_stride};
}

static void read_channels(const decode_job *job, strided_rows cell, size_t first, size_t count,
                          float *values)
{
    ulna_convert_rows(job->conversions, dense_rows(values, ULNA_F32, count),
                      matrix_at(cell, 0, first), 1, count);
}

static float *output_at(const ulna_tensor *output, size_t sample, size_t row, size_t column)
{
    const strided_rows matrix = {ulna_step(output->data, sample, ulna_byte_stride(output, 0)),
                                 ULNA_F32, ulna_byte_stride(output, 1),
                                 ulna_byte_stride(output, 2)};
    return matrix_at(matrix, row, column).data;
}

static void write_box(const decode_job *job, grid_cell cell, size_t slot)
{
    const ulna_yolo_level *level = cell.level;
    const size_t bins = (size_t)level->distances->shape[1] / SIDES;
    float logits[SIDES * ULNA_YOLO_MOST_BINS];
    read_channels(job, cells_from(level->distances, cell), 0, SIDES * bins, logits);
    for (size_t side = 0; side < SIDES; side++) {
        const float distance =
            bins == 1 ? logits[side] : job->kernels->expected_bin(logits + side * bins, bins);
        const double centre = (double)(side % 2 ? cell.row : cell.column) + 0.5;
        const double edge = side < 2 ? centre - distance : centre + distance;
        *output_at(job->boxes, cell.sample, slot, side) =
            (float)(edge * (side % 2 ? level->stride_y : level->stride_x));
    }
}

static void write_scores(const decode_job *job, grid_cell cell, float best, size_t slot)
{
    const size_t classes = (size_t)job->scores->shape[1];
    const ptrdiff_t stride = ulna_byte_stride(job->scores, 1);
    for (size_t first = 0; first < classes; first += TILE) {
        float logits[TILE], scores[TILE];
        const size_t count = ulna_min(TILE, classes - first);
        read_channels(job, cells_from(cell.level->classes, cell), first, count, logits);
        ulna_map_rows(job->activate, &job->sigmoid, 1, count, logits, 0, scores, 0);
        for (size_t i = 0; job->options.best_class_only && i < count; i++) {
            if (logits[i] == best)
                best = NAN; /* which no later class equals */
            else
                scores[i] = 0;
        }
        ulna_copy_strided(output_at(job->scores, cell.sample, first, slot), stride, scores,
                          sizeof *scores, count, sizeof *scores);
    }
}

/* One that is NaN must not hide a cell's other classes. */
static ULNA_NOINLINE float best_number(strided_rows cell, size_t classes)
{
    double best = -INFINITY;
    for (size_t i = 0; i < classes; i++) {
        const double logit = ulna_get_real(cell.type, matrix_at(cell, 0, i).data, 0);
        best = logit > best ? logit : best;
    }
    return (float)best;
}

static void find_best_logits(const decode_job *job, strided_rows cells, size_t count,
                             size_t classes, float *best)
{
    const ulna_pool_reduction *max = &job->pools->max;
    const ulna_pool_taps taps = {1, classes, 0, cells.element_stride, 1, ULNA_F32};
    const bool adjacent = cells.row_stride == float_size(cells.type);
    if (!adjacent && is_contiguous(cells, classes))
        ulna_map_rows(ulna_kernel_of_type(&max->rows, cells.type), NULL, count, classes, cells.data,
                      cells.row_stride, best, sizeof *best);
    else
        ulna_map_rows(ulna_kernel_of_type(&max->windows, cells.type), &taps, adjacent ? 1 : count,
                      adjacent ? count : 1, cells.data, cells.row_stride, best, sizeof *best);
}

/* Goes through `count` cells of a row. Returns `found` plus the boxes there. */
static size_t decode_cells(const decode_job *job, grid_cell cell, size_t count, size_t found)
{
    const size_t classes = (size_t)job->scores->shape[1];
    const strided_rows cells = cells_from(cell.level->classes, cell);
    float best[TILE];
    find_best_logits(job, cells, count, classes, best);
    for (size_t i = 0; i < count; i++, cell.column++) {
        if (best[i] <= job->logit_threshold)
            continue;
        if (isnan(best[i]))
            best[i] = best_number(matrix_at(cells, i, 0), classes);
        if (best[i] > job->logit_threshold && found++ < (size_t)job->boxes->shape[1]) {
            write_box(job, cell, found - 1);
            write_scores(job, cell, best[i], found - 1);
        }
    }
    return found;
}

static void decode_task(const void *argument, size_t first, size_t end, void *scratch)
{
    (void)scratch;
    const decode_job *job = argument;
    for (size_t sample = first; sample < end; sample++) {
        size_t found = 0;
        for (size_t k = 0; k < job->level_count; k++) {
            const int64_t *shape = job->levels[k].classes->shape;
            const size_t width = (size_t)shape[3], height = width ? (size_t)shape[2] : 0;
            for (size_t row = 0; row < height; row++)
                for (size_t column = 0; column < width; column += TILE)
                    found = decode_cells(job, (grid_cell){&job->levels[k], sample, row, column},
                                         ulna_min(TILE, width - column), found);
        }
        int64_t *count = ulna_step(job->counts->data, sample, ulna_byte_stride(job->counts, 0));
        *count = (int64_t)found;
    }
}

static bool is_positive(float value) { return value > 0 && value <= FLT_MAX; }

static ulna_status check_level(const ulna_call *call, const ulna_yolo_level *levels, size_t k)
{
    const ulna_tensor *classes = levels[k].classes, *distances = levels[k].distances;
    if (levels[k].reserved[0] || levels[k].reserved[1])
        return ULNA_FAIL(call, ULNA_UNSUPPORTED, "levels", "reserved fields must be null");
    ULNA_TRY(ulna_check_input(call, "classes", classes, ULNA_FLOAT_TYPES));
    ULNA_REQUIRE(call, classes->rank == 4 && classes->shape[1] > 0, "classes",
                 "rank must be 4, with a class (level, rank)", (int64_t)k, classes->rank);
    const int64_t *first = levels[0].classes->shape;
    int64_t shape[] = {first[0], first[1], classes->shape[2], classes->shape[3]};
    ULNA_TRY(ulna_check_shape(call, "classes", classes, 4, shape));
    ULNA_TRY(ulna_check_input(call, "distances", distances, ULNA_FLOAT_TYPES));
    shape[1] = distances->rank > 1 ? distances->shape[1] : 0;
    ULNA_TRY(ulna_check_shape(call, "distances", distances, 4, shape));
    ULNA_REQUIRE(call,
                 shape[1] % SIDES == 0 && shape[1] > 0 && shape[1] / SIDES <= ULNA_YOLO_MOST_BINS,
                 "distances", "channels must be 4 * bins, for 1 to 64 bins (level, channels)",
                 (int64_t)k, shape[1]);
    ULNA_REQUIRE(call, is_positive(levels[k].stride_x) && is_positive(levels[k].stride_y), "levels",
                 "strides must be positive and finite (level)", (int64_t)k);
    return ULNA_OK;
}

static ulna_status check_outputs(ulna_call *call, decode_job *job, size_t cells)
{
    const int64_t *shape = job->levels[0].classes->shape;
    const int64_t room =
        job->boxes && job->boxes->rank == 3 ? job->boxes->shape[1] : (int64_t)cells;
    ULNA_TRY(ulna_check_output(call, "boxes", &job->boxes, ULNA_F32, 3,
                               (const int64_t[]){shape[0], room, SIDES}));
    if (job->scores || job->boxes != &call->output) {
        ULNA_TRY(ulna_check_writable(call, "scores", job->scores, ULNA_TYPE_BIT(ULNA_F32)));
        ULNA_TRY(ulna_check_shape(call, "scores", job->scores, 3,
                                  (const int64_t[]){shape[0], shape[1], room}));
    }
    ULNA_TRY(ulna_check_writable(call, "counts", job->counts, ULNA_TYPE_BIT(ULNA_I64)));
    ULNA_TRY(ulna_check_shape(call, "counts", job->counts, 1, shape));
    const ulna_tensor *const outputs[] = {job->boxes, job->scores, job->counts};
    static const char names[][7] = {"boxes", "scores", "counts"};
    for (size_t i = 0; i < ULNA_COUNT(outputs); i++) {
        ULNA_TRY(ulna_check_apart(call, names[i], outputs[i], outputs[(i + 1) % 3]));
        for (size_t k = 0; k < job->level_count; k++) {
            ULNA_TRY(ulna_check_apart(call, "distances", job->levels[k].distances, outputs[i]));
            ULNA_TRY(ulna_check_apart(call, "classes", job->levels[k].classes, outputs[i]));
        }
    }
    return ULNA_OK;
}

ulna_status ulna_yolo_decode_anchor_free(const ulna_context *context, const ulna_yolo_level *levels,
                                         int32_t level_count, const ulna_tensor *boxes,
                                         const ulna_tensor *scores, const ulna_tensor *counts,
                                         const ulna_yolo_anchor_free_options *options)
{
    ulna_call call;
    decode_job job = {.levels = levels,
                      .level_count = (size_t)level_count,
                      .boxes = boxes,
                      .scores = scores,
                      .counts = counts,
                      .options = ULNA_YOLO_ANCHOR_FREE_OPTIONS_INIT,
                      .sigmoid = ulna_sigmoid()};
    ULNA_TRY(ulna_call_begin(&call, context));
    ULNA_TRY(ULNA_READ_OPTIONS(&call, options, &job.options));
    const double threshold = job.options.threshold;
    ULNA_REQUIRE(&call, threshold >= 0 && threshold <= 1, "threshold", "must be from 0 to 1");
    ULNA_REQUIRE(&call, levels && level_count > 0, "levels", "must not be empty", level_count);
    size_t cells = 0;
    for (size_t k = 0; k < job.level_count; k++) {
        ULNA_TRY(check_level(&call, levels, k));
        const int64_t *shape = levels[k].classes->shape;
        cells = ulna_saturating_add(cells, (size_t)(shape[2] * shape[3]));
    }
    ULNA_REQUIRE(&call, cells <= PTRDIFF_MAX, "levels", "the count of cells overflows");
    ULNA_TRY(check_outputs(&call, &job, cells));
    ULNA_TRY(ulna_choose_kernel(&call, ulna_yolo_list, 0));
    if (ulna_call_answer(&call))
        return ULNA_OK;

    /* At either end, log would set errno. */
    job.logit_threshold = threshold == 0   ? -INFINITY
                          : threshold == 1 ? INFINITY
                                           : log(threshold / (1 - threshold));
    job.activate = ulna_activation_kernel(&call, &job.sigmoid, ULNA_F32);
    job.kernels = call.kernel->table;
    job.pools = ulna_helper_table(&call, ulna_pool_list, 0);
    job.conversions = ulna_helper_table(&call, ulna_convert_list, 0);
    ulna_run_tasks(&call, (size_t)scores->shape[0],
                   ulna_grain_for(ulna_saturating_mul(cells, (size_t)scores->shape[1])),
                   decode_task, &job);
    return ULNA_OK;
}
