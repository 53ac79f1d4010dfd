/* Each sample and class gives a list of indices. One worker writes each list out as it is made.
 * Several first make all the lists in the workspace. */
#include "ulna/nms.h"

#include <math.h>

#include "src/core/check.h"
#include "src/core/select.h"
#include "src/core/tasks.h"
#include "src/nms/greedy.h"

#define SCORE_COST 4 /* in multiply-adds, if few are candidates */

typedef struct {
    ulna_nms_problem problem;
    const ulna_tensor *selected, *count;
    size_t classes, lists;
    uint32_t *made; /* for each list its length and room for its indices; null with one worker */
    size_t chosen_offset; /* of that worker's list in its scratch */
} nms_job;

static uint32_t *list_at(const nms_job *job, size_t list)
{
    return job->made + list * (job->problem.most + 1);
}

static void make_list(const nms_job *job, size_t list, void *scratch, uint32_t *made)
{
    made[0] = (uint32_t)ulna_nms_select(&job->problem, list / job->classes, list % job->classes,
                                        scratch, made + 1);
}

static void make_lists(const void *job, size_t first, size_t end, void *scratch)
{
    for (; first < end; first++)
        make_list(job, first, scratch, list_at(job, first));
}

/* It is the call's only unit. */
static void write_lists(const void *argument, size_t first, size_t end, void *scratch)
{
    (void)first, (void)end;
    const nms_job *job = argument;
    const ulna_tensor *selected = job->selected;
    int64_t total = 0;
    for (size_t list = 0; list < job->lists; list++) {
        uint32_t *made =
            job->made ? list_at(job, list) : (void *)((char *)scratch + job->chosen_offset);
        if (!job->made)
            make_list(job, list, scratch, made);
        for (size_t i = 0; i < made[0] && total + (int64_t)i < selected->shape[0]; i++) {
            int64_t *row =
                ulna_step(selected->data, (size_t)total + i, ulna_byte_stride(selected, 0));
            row[0] = (int64_t)(list / job->classes);
            row[selected->strides[1]] = (int64_t)(list % job->classes);
            row[2 * selected->strides[1]] = made[1 + i];
        }
        total += made[0];
    }
    *(int64_t *)job->count->data = total;
}

static ulna_status check_inputs(const ulna_call *call, const ulna_nms_problem *problem)
{
    const ulna_nms_options *options = &problem->options;
    const ulna_tensor *boxes = problem->boxes, *scores = problem->scores;
    ULNA_TRY(ulna_check_reserved(call, options->reserved));
    if ((uint32_t)options->box_format > ULNA_BOX_CENTER)
        return ULNA_FAIL(call, ULNA_UNSUPPORTED, "box_format", "must be a ulna_box_format",
                         options->box_format);
    ULNA_REQUIRE(call, options->iou_threshold >= 0 && options->iou_threshold <= 1, "iou_threshold",
                 "must be from 0 to 1");
    ULNA_REQUIRE(call, !isnan(options->score_threshold), "score_threshold", "must not be NaN");
    ULNA_REQUIRE(call, options->max_per_class >= 0, "max_per_class", "must not be negative",
                 options->max_per_class);
    ULNA_TRY(ulna_check_input(call, "boxes", boxes, ULNA_FLOAT_TYPES));
    ULNA_REQUIRE(call, boxes->rank == 3, "boxes", "rank must be 3", boxes->rank);
    const int64_t batch = boxes->shape[0], count = boxes->shape[1];
    ULNA_TRY(ulna_check_shape(call, "boxes", boxes, 3, (const int64_t[]){batch, count, 4}));
    ULNA_REQUIRE(call, count <= INT32_MAX, "boxes", "must be fewer than 2^31", count);
    ULNA_TRY(ulna_check_input(call, "scores", scores, ULNA_FLOAT_TYPES));
    ULNA_TRY(
        ulna_check_shape(call, "scores", scores, 3,
                         (const int64_t[]){batch, scores->rank > 1 ? scores->shape[1] : 0, count}));
    if (!options->box_counts)
        return ULNA_OK;
    ULNA_TRY(ulna_check_input(call, "box_counts", options->box_counts, ULNA_TYPE_BIT(ULNA_I64)));
    return ulna_check_shape(call, "box_counts", options->box_counts, 1, &batch);
}

static ulna_status check_outputs(ulna_call *call, nms_job *job)
{
    const ulna_nms_problem *problem = &job->problem;
    const int64_t room = job->selected && job->selected->rank == 2
                             ? job->selected->shape[0]
                             : (int64_t)(job->lists * problem->most);
    ULNA_TRY(ulna_check_output(call, "selected", &job->selected, ULNA_I64, 2,
                               (const int64_t[]){room, 3}));
    ULNA_TRY(ulna_check_writable(call, "count", job->count, ULNA_TYPE_BIT(ULNA_I64)));
    ULNA_TRY(ulna_check_shape(call, "count", job->count, 1, (const int64_t[]){1}));
    const ulna_tensor *const outputs[] = {job->selected, job->count};
    for (size_t k = 0; k < ULNA_COUNT(outputs); k++) {
        ULNA_TRY(ulna_check_apart(call, "boxes", problem->boxes, outputs[k]));
        ULNA_TRY(ulna_check_apart(call, "scores", problem->scores, outputs[k]));
        ULNA_TRY(ulna_check_apart(call, "box_counts", problem->options.box_counts, outputs[k]));
    }
    return ulna_check_apart(call, "count", job->count, job->selected);
}

static ulna_status check_box_counts(const ulna_call *call, const ulna_tensor *counts)
{
    for (int64_t sample = 0; counts && sample < counts->shape[0]; sample++) {
        const int64_t count = ((const int64_t *)counts->data)[sample * counts->strides[0]];
        if (count < 0)
            return ULNA_FAIL(call, ULNA_INDEX_OUT_OF_RANGE, "box_counts",
                             "must not be negative (sample, count)", sample, count);
    }
    return ULNA_OK;
}

static ulna_status suppress(ulna_call *call, const ulna_context *context, nms_job *job,
                            const ulna_nms_options *options)
{
    ulna_nms_problem *problem = &job->problem;
    ULNA_TRY(ulna_call_begin(call, context));
    ULNA_TRY(ULNA_READ_OPTIONS(call, options, &problem->options));
    ULNA_TRY(check_inputs(call, problem));
    const size_t boxes = (size_t)problem->boxes->shape[1];
    problem->most = ulna_min(boxes, (size_t)problem->options.max_per_class);
    job->classes = (size_t)problem->scores->shape[1];
    job->lists = problem->most > 0 ? (size_t)problem->scores->shape[0] * job->classes : 0;
    ULNA_TRY(check_outputs(call, job));
    ULNA_TRY(ulna_choose_kernel(call, ulna_nms_list, 0));

    ulna_call_spare_threads(call, job->lists * boxes, SCORE_COST);
    const bool shares = ulna_shares_phases(call);
    const size_t list_size = ulna_saturating_mul(problem->most + 1, sizeof(uint32_t));
    job->chosen_offset = ulna_nms_scratch_size(problem);
    if (job->lists > 0)
        ULNA_TRY(ulna_call_reserve(call, shares ? ulna_saturating_mul(job->lists, list_size) : 0,
                                   ulna_saturating_add(job->chosen_offset, list_size)));
    if (ulna_call_answer(call))
        return ULNA_OK;
    ULNA_TRY(check_box_counts(call, problem->options.box_counts));

    problem->kernels = call->kernel->table;
    problem->conversions = ulna_helper_table(call, ulna_convert_list, 0);
    if (shares) {
        job->made = call->shared;
        ulna_run_tasks(call, job->lists, 1, make_lists, job);
        ulna_end_phase(call);
    }
    ulna_run_tasks(call, 1, 1, write_lists, job);
    return ULNA_OK;
}

ulna_status ulna_nms(const ulna_context *context, const ulna_tensor *boxes,
                     const ulna_tensor *scores, const ulna_tensor *selected,
                     const ulna_tensor *count, const ulna_nms_options *options)
{
    ulna_call call;
    nms_job job = {.problem = {.boxes = boxes, .scores = scores, .options = ULNA_NMS_OPTIONS_INIT},
                   .selected = selected,
                   .count = count};
    return ulna_end_all_phases(&call, 1, suppress(&call, context, &job, options));
}
