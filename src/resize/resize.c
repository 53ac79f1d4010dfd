/* y is made in strips of columns, from the top down. A linear resize interpolates each row of x
 * along the strip once, into one of two lines, and blends those into the rows of y. */
#include "ulna/resize.h"

#include <float.h>
#include <string.h>

#include "src/core/map.h"
#include "src/core/select.h"
#include "src/core/tasks.h"
#include "src/core/window.h"
#include "src/resize/coordinates.h"

#define MOST_COLUMNS 128 /* of a strip */
#define LINE 1024        /* elements */
#define LINEAR_GROUP 128 /* interleaved channels in a line */
#define NO_ROW PTRDIFF_MIN

typedef struct {
    const ulna_tensor *x, *y;
    ulna_resize_options options;
    ulna_resize_axis rows, columns;
    size_t size;          /* of an element */
    size_t group, groups; /* channels at a time, which are contiguous */
    size_t strip;
    ulna_map_kernel to_f32, from_f32;
} resize_job;

/* Some rows of one strip and group. x is at its first pixel, and y at the strip's top. */
typedef struct {
    const char *x;
    char *y;
    size_t first_row, end_row, columns, channels;
    const ulna_blend *sources; /* of the columns */
} piece;

ULNA_INLINE void pick_pixels(const piece *p, const char *x, char *y, ptrdiff_t stride, size_t bytes)
{
    const ulna_blend *sources = p->sources;
    for (size_t i = 0, count = p->columns; i < count; i++)
        memcpy(ulna_step(y, i, stride), x + sources[i].offsets[0], bytes);
}

static void resize_nearest(const resize_job *job, const piece *p)
{
    const size_t bytes = p->channels * job->size;
    const ptrdiff_t stride = job->columns.y_stride;
    ptrdiff_t previous = NO_ROW;
    for (size_t row = p->first_row; row < p->end_row; row++) {
        const ptrdiff_t source = ulna_resize_sources(&job->options, &job->rows, row).offsets[0];
        char *y = ulna_step(p->y, row, job->rows.y_stride);
        if (source == previous && stride == (ptrdiff_t)bytes)
            memcpy(y, y - job->rows.y_stride, p->columns * bytes);
        else if (bytes == 2)
            pick_pixels(p, p->x + source, y, stride, 2);
        else if (bytes == 4)
            pick_pixels(p, p->x + source, y, stride, 4);
        else
            pick_pixels(p, p->x + source, y, stride, bytes);
        previous = source;
    }
}

static ULNA_NOINLINE void resize_linear(const resize_job *job, const piece *p)
{
    float lines[2 * LINE];
    ptrdiff_t held[2] = {NO_ROW, NO_ROW};
    const ptrdiff_t pitch = (ptrdiff_t)(p->channels * sizeof *lines);
    const bool dense = job->columns.y_stride == (ptrdiff_t)(p->channels * job->size);
    for (size_t row = p->first_row; row < p->end_row; row++) {
        const ulna_blend sources = ulna_resize_sources(&job->options, &job->rows, row);
        ulna_blend of_lines = sources;
        for (size_t k = 0; k < 2; k++) {
            const ptrdiff_t source = sources.offsets[k];
            size_t line = held[1] == source;
            if (held[line] != source) {
                line = held[0] == sources.offsets[!k];
                held[line] = source;
                ulna_map_rows(job->to_f32, &(ulna_blends){p->sources, 1}, p->columns, p->channels,
                              p->x + source, 0, lines + line * LINE, pitch);
            }
            of_lines.offsets[k] = (ptrdiff_t)(line * LINE * sizeof *lines);
        }
        ulna_map_rows(job->from_f32, &(ulna_blends){&of_lines, 0}, dense ? 1 : p->columns,
                      p->channels * (dense ? p->columns : 1), lines, pitch,
                      ulna_step(p->y, row, job->rows.y_stride), job->columns.y_stride);
    }
}

static char *plane_of(const ulna_tensor *image, size_t sample, size_t channel)
{
    return ulna_step(ulna_step(image->data, sample, ulna_byte_stride(image, 0)), channel,
                     ulna_byte_stride(image, 1));
}

/* The units are rows, within groups, within samples, within strips. */
static void resize_task(const void *argument, size_t first, size_t end, void *scratch)
{
    (void)scratch;
    const resize_job *job = argument;
    const size_t height = job->rows.outputs, batch = (size_t)job->y->shape[0];
    ulna_blend sources[MOST_COLUMNS];
    size_t known_column = SIZE_MAX;
    while (first < end) {
        const size_t row = first % height, channel = first / height % job->groups * job->group;
        const size_t image = first / height / job->groups, column = image / batch * job->strip;
        char *y = plane_of(job->y, image % batch, channel);
        const piece p = {plane_of(job->x, image % batch, channel),
                         ulna_step(y, column, job->columns.y_stride),
                         row,
                         row + ulna_min(height - row, end - first),
                         ulna_min(job->strip, job->columns.outputs - column),
                         ulna_min(job->group, (size_t)job->y->shape[1] - channel),
                         sources};
        for (size_t i = 0; column != known_column && i < p.columns; i++)
            sources[i] = ulna_resize_sources(&job->options, &job->columns, column + i);
        known_column = column;
        (job->to_f32 ? resize_linear : resize_nearest)(job, &p);
        first += p.end_row - row;
    }
}

static ulna_status check_resize(ulna_call *call, const ulna_tensor *x, const ulna_tensor *y,
                                const ulna_resize_options *options)
{
    if ((uint32_t)options->interpolation > ULNA_INTERPOLATION_LINEAR)
        return ULNA_FAIL(call, ULNA_UNSUPPORTED, "interpolation", "must be a ulna_interpolation",
                         options->interpolation);
    if ((uint32_t)options->coordinates > ULNA_COORDINATES_ASYMMETRIC)
        return ULNA_FAIL(call, ULNA_UNSUPPORTED, "coordinates", "must be a ulna_coordinates",
                         options->coordinates);
    ULNA_TRY(ulna_check_input(call, "x", x, ULNA_FLOAT_TYPES));
    ULNA_TRY(ulna_check_image_rank(call, "x", x));
    ULNA_TRY(ulna_check_input(call, "y", y, ULNA_TYPE_BIT(x->type)));
    const int64_t shape[] = {x->shape[0], x->shape[1], y->rank > 2 ? y->shape[2] : 0,
                             y->rank > 3 ? y->shape[3] : 0};
    ULNA_TRY(ulna_check_output(call, "y", &y, x->type, x->rank, shape));
    for (int32_t axis = 2; axis < x->rank; axis++) {
        const float scale = options->scales[axis - 2];
        ULNA_REQUIRE(call, scale >= 0 && scale <= FLT_MAX, "scales",
                     "must be finite and not negative (index)", axis - 2);
        ULNA_REQUIRE(call, x->shape[axis] > 0 || shape[axis] == 0, "x",
                     "an empty axis has no pixels to sample (axis, y's extent)", axis, shape[axis]);
    }
    return ulna_check_apart(call, "x", x, y);
}

static ulna_resize_axis axis_of(const resize_job *job, int32_t axis)
{
    if (axis < 2)
        return (ulna_resize_axis){1, 1, 0, 0, 0};
    return (ulna_resize_axis){(size_t)job->x->shape[axis], (size_t)job->y->shape[axis],
                              ulna_byte_stride(job->x, axis), ulna_byte_stride(job->y, axis),
                              job->options.scales[axis - 2]};
}

ulna_status ulna_resize(const ulna_context *context, const ulna_tensor *x, const ulna_tensor *y,
                        const ulna_resize_options *options)
{
    ulna_call call;
    resize_job job = {.x = x, .y = y, .options = ULNA_RESIZE_OPTIONS_INIT};
    ULNA_TRY(ulna_call_begin(&call, context));
    ULNA_TRY(ULNA_READ_OPTIONS(&call, options, &job.options));
    ULNA_TRY(check_resize(&call, x, y, &job.options));
    const bool linear = job.options.interpolation == ULNA_INTERPOLATION_LINEAR;
    ULNA_TRY(linear ? ulna_choose_kernel(&call, ulna_resize_list, 0) : ulna_choose_copy(&call));
    if (ulna_call_answer(&call) || ulna_element_count(y) == 0)
        return ULNA_OK;

    const size_t channels = (size_t)x->shape[1];
    job.rows = axis_of(&job, x->rank - 2);
    job.columns = axis_of(&job, x->rank - 1);
    job.size = ulna_size_of(x->type);
    job.group = x->strides[1] == 1 && y->strides[1] == 1 ? channels : 1;
    job.strip = ulna_min(MOST_COLUMNS, job.columns.outputs);
    if (linear) {
        const ulna_resize_kernels *kernels = call.kernel->table;
        job.to_f32 = ulna_kernel_of_type(&kernels->to_f32, x->type);
        job.from_f32 = ulna_kernel_of_type(&kernels->from_f32, x->type);
        job.group = ulna_min(job.group, LINEAR_GROUP);
        job.strip = ulna_min(job.strip, LINE / job.group);
    }
    job.groups = ulna_divide_up(channels, job.group);
    const size_t strips = ulna_divide_up(job.columns.outputs, job.strip);
    ulna_run_light_tasks(&call, strips * (size_t)x->shape[0] * job.groups * job.rows.outputs,
                         job.strip * job.group, resize_task, &job);
    return ULNA_OK;
}
