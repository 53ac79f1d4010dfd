/* Sliding windows are clipped to the image, so padding is never read and costs nothing. Those of a
 * row that lie wholly inside have one shape, and go to the kernel together. */
#include "ulna/pool.h"

#include "src/core/tasks.h"
#include "src/core/window.h"
#include "src/pool/reduce.h"

/* Channels at a time, where vectors run along them and where they do not. */
#define INTERLEAVED_GROUP 512
#define PLANAR_GROUP 16

typedef struct {
    ulna_image x, y;
    ulna_window_axis rows, columns;
    size_t channels, group, groups;
    bool counts_padding;
    bool interleaved; /* vectors run along the channels */
    bool along_rows;  /* or else along the outputs of a row, or else not at all */
    ulna_reducer reducer;
} pool_job;

/* With ceil_mode a window can reach past the padding, and those taps never count. */
static size_t divisor_of(const pool_job *job, const ulna_window_axis *axis, size_t output,
                         ulna_taps inside)
{
    if (!job->counts_padding)
        return inside.count;
    const size_t room = axis->pad_begin + axis->input + axis->pad_end - output * axis->stride;
    return ulna_min(axis->kernel, ulna_divide_up(room, axis->dilation));
}

static void pool_row(const pool_job *job, size_t sample, size_t channel, size_t row, size_t column,
                     size_t end)
{
    const ulna_window_axis *axis = &job->columns;
    const ulna_taps down = ulna_taps_inside(&job->rows, row);
    const double row_divisor = (double)divisor_of(job, &job->rows, row, down);
    const ulna_window_line channels = {ulna_min(job->group, job->channels - channel),
                                       job->x.channel_stride, job->y.channel_stride};
    ulna_loop taps;
    taps.operand_count = 1;
    taps.rank = 2;
    taps.axes[1].extent = down.count;
    taps.axes[1].strides[0] =
        ulna_stride_between(down.count, job->rows.dilation, job->x.row_stride);
    while (column < end) {
        const ulna_taps across = ulna_taps_inside(axis, column);
        taps.count = down.count * across.count;
        taps.axes[0].extent = across.count;
        taps.axes[0].strides[0] =
            ulna_stride_between(across.count, axis->dilation, job->x.pixel_stride);
        size_t count = 1;
        if (across.count == axis->kernel) {
            const size_t last_tap = across.position + (axis->kernel - 1) * axis->dilation;
            count = ulna_min(end - column, (axis->input - 1 - last_tap) / axis->stride + 1);
        }
        const ulna_window_line pixels = {
            count, ulna_stride_between(count, axis->stride, job->x.pixel_stride),
            job->y.pixel_stride};
        double scale = 1;
        if (job->reducer.sums && taps.count > 0)
            scale = 1 / (row_divisor * (double)divisor_of(job, axis, column, across));
        const void *x = ulna_image_at(&job->x, sample, down.position, across.position, channel);
        void *y = ulna_image_at(&job->y, sample, row, column, channel);
        if (job->interleaved)
            ulna_reduce_windows(&job->reducer, x, y, pixels, channels, &taps, scale);
        else if (job->along_rows || count == 1)
            ulna_reduce_windows(&job->reducer, x, y, channels, pixels, &taps, scale);
        else
            for (size_t i = 0; i < channels.count; i++)
                ulna_reduce_windows(&job->reducer, ulna_step(x, i, channels.x_stride),
                                    ulna_step(y, i, channels.y_stride), pixels,
                                    (ulna_window_line){1, 0, 0}, &taps, scale);
        column += count;
    }
}

/* The units are pixels, within groups of channels, within samples. */
static void pool_task(const void *argument, size_t first, size_t end, void *scratch)
{
    (void)scratch;
    const pool_job *job = argument;
    const size_t width = job->columns.output, height = job->rows.output;
    while (first < end) {
        const size_t column = first % width, count = ulna_min(width - column, end - first);
        const size_t image = first / width / height;
        pool_row(job, image / job->groups, image % job->groups * job->group, first / width % height,
                 column, column + count);
        first += count;
    }
}

static ulna_status pool(const ulna_context *context, const ulna_tensor *x, const ulna_tensor *y,
                        const ulna_pool_options *given, bool sums)
{
    ulna_call call;
    ulna_pool_options options = ULNA_POOL_OPTIONS_INIT;
    pool_job job;
    ULNA_TRY(ulna_call_begin(&call, context));
    ULNA_TRY(ULNA_READ_OPTIONS(&call, given, &options));
    ULNA_TRY(ulna_check_input(&call, "x", x, ULNA_FLOAT_TYPES));
    ULNA_TRY(ulna_check_image_rank(&call, "x", x));
    const int64_t kernel[] = {options.kernel[0], options.kernel[1]};
    ULNA_TRY(ulna_place_window(&call, &options.window, kernel, options.ceil_mode != 0, x, &job.rows,
                               &job.columns));
    ULNA_TRY(ulna_check_window_output(&call, &y, x, x->shape[1], &job.rows, &job.columns));
    ULNA_TRY(ulna_check_apart(&call, "x", x, y));
    const size_t taps =
        ulna_min(job.rows.kernel, job.rows.input) * ulna_min(job.columns.kernel, job.columns.input);
    ULNA_TRY(ulna_choose_reducer(&call, sums, x->type, false, taps, 2, &job.reducer));
    if (ulna_call_answer(&call) || x->shape[1] == 0)
        return ULNA_OK;

    /* An empty x is never read, and may have no address. */
    job.x = taps > 0 ? ulna_image_of(x, x->rank) : (ulna_image){.data = y->data};
    job.y = ulna_image_of(y, y->rank);
    job.channels = (size_t)x->shape[1];
    job.counts_padding = options.counts_padding != 0;
    const ptrdiff_t size = (ptrdiff_t)ulna_size_of(x->type);
    job.interleaved = job.x.channel_stride == size;
    job.along_rows = job.x.pixel_stride == size && job.columns.stride <= ULNA_POOL_MOST_STEP;
    job.group = ulna_min(job.interleaved ? INTERLEAVED_GROUP : PLANAR_GROUP, job.channels);
    job.groups = ulna_divide_up(job.channels, job.group);
    /* Four taps cost about as much as an element of an activation. */
    ulna_run_light_tasks(&call,
                         (size_t)x->shape[0] * job.groups * job.rows.output * job.columns.output,
                         job.group * (taps / 4 + 1), pool_task, &job);
    return ULNA_OK;
}

ulna_status ulna_max_pool(const ulna_context *context, const ulna_tensor *x, const ulna_tensor *y,
                          const ulna_pool_options *options)
{
    return pool(context, x, y, options, false);
}

ulna_status ulna_average_pool(const ulna_context *context, const ulna_tensor *x,
                              const ulna_tensor *y, const ulna_pool_options *options)
{
    return pool(context, x, y, options, true);
}
