/* Pooling and resizing. */
#include "tests/kit/cases/pool.h"
#include "tests/kit/cases/resize.h"
#include "tests/system/fuzz/ops/case.h"

enum { AVERAGES = 1, GLOBAL = 2 };

static void draw_window_axis(call_case *c, ulna_pool_options *options, int32_t axis, int64_t inputs)
{
    ulna_window *w = &options->window;
    options->kernel[axis] = PICK(c, int32_t, 1, 2, 3, 3, 5, 18);
    w->strides[axis] = PICK(c, int32_t, 1, 1, 2, 2, 3, 5, INT32_MAX / 4);
    w->dilations[axis] = PICK(c, int32_t, 1, 1, 1, 2, 7);
    if (w->padding == ULNA_PADDING_EXPLICIT) {
        w->pads_begin[axis] = PICK(c, int32_t, 0, 1, 2, 4);
        w->pads_end[axis] = inputs == 0 ? 1 : PICK(c, int32_t, 0, 1, 2, 4);
    }
    while (pool_outputs(options, axis, inputs) < 0)
        options->kernel[axis]--;
}

static void break_window(call_case *c, ulna_pool_options *options, int32_t axis, int64_t inputs)
{
    ulna_window *w = &options->window;
    int32_t *const positive[] = {options->kernel, w->strides, w->dilations};
    if (breaks(c, "kernels, strides and dilations are positive")) {
        int32_t *field = positive[pick(c, 3)];
        field[axis] = PICK(c, int32_t, 0, -1, INT32_MIN);
    }
    if (breaks(c, "pads are not negative"))
        (one_in(c, 2) ? w->pads_begin : w->pads_end)[axis] = -1;
    if (w->padding == ULNA_PADDING_EXPLICIT && inputs < HUGE_EXTENT &&
        breaks(c, "the kernel fits the padded input"))
        options->kernel[axis] = (int32_t)inputs + w->pads_begin[axis] + w->pads_end[axis] + 1;
    if (breaks(c, "the padding exists"))
        w->padding = PICK(c, int32_t, -1, ULNA_PADDING_SAME_LOWER + 1);
    w->reserved = breaks(c, "reserved fields are 0");
}

/* Padding could make an empty image with a huge axis into an output that is not empty. */
static ulna_tensor draw_image(call_case *c, int32_t least_rank, int32_t most_rank)
{
    c->budget /= 8;
    const ulna_tensor shape = draw_shape(c, FLOAT_TYPES, least_rank, most_rank);
    ulna_tensor filled = shape;
    for (int32_t axis = 2; c->has_huge_axis && axis < shape.rank; axis++)
        filled.shape[axis] += shape.shape[axis] == 0;
    return filled;
}

static void draw_pool(call_case *c)
{
    c->form = pick(c, 2) | (one_in(c, 4) ? GLOBAL : 0);
    const ulna_tensor x = c->form & GLOBAL ? draw_image(c, 2, ULNA_MAX_RANK) : draw_image(c, 3, 4);
    ulna_tensor y = x;
    for (int32_t axis = 2; axis < x.rank; axis++)
        y.shape[axis] = 1;
    if (!(c->form & GLOBAL)) {
        OPTIONS(c, options, ulna_pool_options, ULNA_POOL_OPTIONS_INIT);
        options->ceil_mode = one_in(c, 3);
        options->counts_padding = one_in(c, 2);
        options->window.padding = PICK(c, int32_t, 0, 0, 1, 2);
        for (int32_t axis = 2; axis < x.rank; axis++) {
            draw_window_axis(c, options, axis - 2, x.shape[axis]);
            y.shape[axis] = pool_outputs(options, axis - 2, x.shape[axis]);
        }
        const int32_t axis = (int32_t)pick(c, x.rank - 2);
        break_window(c, options, axis, x.shape[2 + axis]);
    }
    add_any_input(c, "x", x, WITH_INFINITIES)->free_axes = ALL_AXES << 2;
    add_output(c, "y", y, pool_tolerance(c->form & AVERAGES));
}

static ulna_status call_pool(const call_case *c, const call_pointers *p)
{
    const ulna_tensor *x = p->tensors[0], *y = p->tensors[1];
    if (c->form & GLOBAL)
        return (c->form & AVERAGES ? ulna_global_average_pool : ulna_global_max_pool)(p->context, x,
                                                                                      y);
    return (c->form & AVERAGES ? ulna_average_pool : ulna_max_pool)(p->context, x, y, p->options);
}

const fuzzed_op fuzzed_pool = {"max, average or global pool", draw_pool, call_pool};

static void draw_resize(call_case *c)
{
    OPTIONS(c, options, ulna_resize_options, ULNA_RESIZE_OPTIONS_INIT);
    const ulna_tensor x = draw_image(c, 3, 4);
    ulna_tensor y = x;
    c->plan_needs_output = true;
    options->interpolation =
        one_in(c, 2) ? ULNA_INTERPOLATION_LINEAR : (int32_t)pick(c, ULNA_INTERPOLATION_LINEAR);
    options->coordinates = (int32_t)pick(c, ULNA_COORDINATES_ASYMMETRIC + 1);
    for (int32_t axis = 2; axis < x.rank; axis++) {
        if (x.shape[axis] > 0 && x.shape[axis] < HUGE_EXTENT)
            y.shape[axis] = c->has_huge_axis ? 2 : draw_extent(c, 3 * x.shape[axis]);
        options->scales[axis - 2] = PICK(c, float, 0, 0, 2, 0.6f, 1, FLT_MAX, FLT_TRUE_MIN);
    }
    const tolerance bound = resize_tolerance(options->interpolation);
    if (breaks(c, "the interpolation exists"))
        options->interpolation = PICK(c, int32_t, -1, ULNA_INTERPOLATION_LINEAR + 1);
    if (breaks(c, "the coordinates exist"))
        options->coordinates = PICK(c, int32_t, -1, ULNA_COORDINATES_ASYMMETRIC + 1);
    if (breaks(c, "scales are finite and not negative"))
        options->scales[x.rank - 3] = PICK(c, float, -1, NAN, INFINITY);
    if (x.shape[2] == 0 && breaks(c, "there is a pixel to sample"))
        y.shape[2] = 1;
    add_any_input(c, "x", x, WITH_INFINITIES)->free_axes = ALL_AXES << 2;
    add_output(c, "y", y, bound)->free_axes = ALL_AXES << 2;
}

static ulna_status call_resize(const call_case *c, const call_pointers *p)
{
    (void)c;
    return ulna_resize(p->context, p->tensors[0], p->tensors[1], p->options);
}

const fuzzed_op fuzzed_resize = {"resize", draw_resize, call_resize};
