/* Resize, and Upsample, which is its first form. */
#include <math.h>

#include "operators/operators.h"
#include "operators/views.h"

#define LARGEST_EXTENT 0x1p40f

/* Of each axis. */
typedef struct {
    ulna_tensor outline;
    float scales[ULNA_MAX_RANK]; /* 0 where the size is given */
} target;

static bool is_first_form(const step *s) { return s->source->version < 11; }

bool may_align_unlike_onnx(const step *s)
{
    if (strcmp(text(s, "coordinate_transformation_mode", ""), "align_corners") != 0)
        return false;
    const value *scales = s->inputs[2];
    if (!scales || ulna_element_count(&scales->declared) == 0)
        return strcmp(text(s, "keep_aspect_ratio_policy", "stretch"), "stretch") != 0;
    bool are_whole = scales->declared.data != NULL;
    for (int64_t i = 0; are_whole && i < ulna_element_count(&scales->declared); i++)
        are_whole = real_at(&scales->declared, i) == floorf(real_at(&scales->declared, i));
    return !are_whole;
}

static int32_t index_in(job *j, const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(text(j->step, name, names[0]), names[i]) == 0)
            return (int32_t)i;
    fail(j, "ulna lacks one of its modes");
    return 0;
}

/* The names are in the order of ulna's enums. */
static ulna_resize_options options_of(job *j)
{
    static const char *const modes[] = {"nearest", "linear"};
    static const char *const roundings[] = {"round_prefer_floor", "round_prefer_ceil", "floor",
                                            "ceil"};
    static const char *const rules[] = {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                                        "align_corners", "asymmetric"};
    if (integer(j->step, "antialias", 0))
        fail(j, "ulna lacks antialiasing");
    ulna_resize_options options = ULNA_RESIZE_OPTIONS_INIT;
    options.coordinates = is_first_form(j->step)
                              ? ULNA_COORDINATES_ASYMMETRIC
                              : index_in(j, "coordinate_transformation_mode", rules, COUNT(rules));
    options.interpolation = index_in(j, "mode", modes, COUNT(modes)) ? ULNA_INTERPOLATION_LINEAR
                            : is_first_form(j->step)
                                ? ULNA_INTERPOLATION_NEAREST_FLOOR
                                : index_in(j, "nearest_mode", roundings, COUNT(roundings));
    return options;
}

static void scale_axis(job *j, target *t, int64_t axis, float scale, float (*to_whole)(float))
{
    const float extent = to_whole(scale * (float)t->outline.shape[axis]);
    REQUIRE(j, scale > 0 && extent <= LARGEST_EXTENT, "a scale is out of range");
    t->scales[axis] = scale;
    t->outline.shape[axis] = (int64_t)extent;
}

static void follow_sizes(job *j, target *t, const attribute *axes, const attribute *sizes)
{
    static const char *const policies[] = {"stretch", "not_larger", "not_smaller"};
    const int32_t policy = index_in(j, "keep_aspect_ratio_policy", policies, COUNT(policies));
    float scale = NAN;
    for (size_t i = 0; i < axes->count; i++) {
        int64_t *extent = &t->outline.shape[axes->integers[i]];
        scale = (policy == 1 ? fminf : fmaxf)(scale, (float)sizes->integers[i] / (float)*extent);
        *extent = policy ? *extent : sizes->integers[i];
    }
    for (size_t i = 0; policy && i < axes->count; i++)
        scale_axis(j, t, axes->integers[i], scale, roundf);
}

/* A dry run may lack the numbers, and then keeps the shape. */
static void read_target(job *j, target *t)
{
    const step *s = j->step;
    const ulna_tensor *scales = j->in[is_first_form(s) ? 1 : 2], *given_sizes = j->in[3];
    attribute axes = {.count = (size_t)t->outline.rank, .integers = {0, 1, 2, 3, 4, 5, 6, 7}};
    if (find_attribute(s, "axes") && find_attribute(s, "axes")->count > 0)
        axes = *find_attribute(s, "axes");
    uint32_t set;
    REQUIRE(j, normalize_axes(&axes, t->outline.rank, &set), "each axis must be in range, once");
    const bool has_sizes = given_sizes && ulna_element_count(given_sizes) > 0;
    const ulna_tensor *list = has_sizes ? given_sizes : scales;
    REQUIRE(j, list, "there must be scales or sizes");
    if (!j->allocator && !list->data)
        return;
    REQUIRE(j, ulna_element_count(list) == (int64_t)axes.count,
            "each axis must have a scale or a size");
    attribute sizes;
    if (has_sizes && read_integers(list, &sizes))
        follow_sizes(j, t, &axes, &sizes);
    for (size_t i = 0; !has_sizes && i < axes.count; i++)
        scale_axis(j, t, axes.integers[i], real_at(list, (int64_t)i), floorf);
}

static bool changes(const target *t, const ulna_tensor *x, int32_t axis)
{
    return t->outline.shape[axis] != x->shape[axis] ||
           (t->scales[axis] != 0 && t->scales[axis] != 1);
}

/* A dense tensor as 1-D images along one of its axes. */
static ulna_tensor along(const ulna_tensor *dense, int32_t axis)
{
    int64_t shape[] = {1, dense->shape[axis], 1};
    for (int32_t other = 0; other < dense->rank; other++)
        shape[other < axis ? 0 : 2] *= other == axis ? 1 : dense->shape[other];
    return ulna_swap_axes(ulna_dense(dense->type, dense->data, 3, shape), 1, 2);
}

/* Both interpolations are separable. The first form rounds up along an axis that shrinks. */
static void resize_axis_by_axis(job *j, const target *t, ulna_resize_options options)
{
    if (!is_dense(&j->operands[0].view))
        move_to_copy(j, &j->operands[0]);
    const bool rounds_by_scale =
        is_first_form(j->step) && options.interpolation != ULNA_INTERPOLATION_LINEAR;
    ulna_tensor x = *j->in[0];
    for (int32_t axis = 0; axis < x.rank; axis++) {
        if (!changes(t, &x, axis))
            continue;
        ulna_tensor y = x;
        y.shape[axis] = t->outline.shape[axis];
        y = temporary(j, y.type, y.rank, y.shape);
        options.scales[0] = t->scales[axis];
        if (rounds_by_scale)
            options.interpolation = t->scales[axis] < 1 ? ULNA_INTERPOLATION_NEAREST_CEIL
                                                        : ULNA_INTERPOLATION_NEAREST_FLOOR;
        const ulna_tensor from = along(&x, axis), to = along(&y, axis);
        CALL(j, ulna_resize, &from, &to, &options);
        x = y;
    }
    const ulna_tensor *result = output_like(j, 0, &x);
    CALL(j, ulna_convert, &x, result);
}

void run_resize(job *j)
{
    const ulna_tensor *x = j->in[0];
    REQUIRE(j, is_float(x->type), "the type must be f32 or f16");
    ulna_resize_options options = options_of(j);
    target t = {.outline = *x};
    read_target(j, &t);
    REQUIRE(j, ulna_element_count(&t.outline) >= 0, "the sizes are negative or too large");
    if (has_data(j) &&
        have_one_shape(x, &t.outline)) { /* the CPU provider then ignores the scales */
        give_view(j, 0, j->operands[0]);
        return;
    }
    bool is_one_call = (x->rank == 3 || x->rank == 4) && !changes(&t, x, 0) && !changes(&t, x, 1);
    for (int32_t axis = 2; is_one_call && axis < x->rank; axis++) {
        options.scales[axis - 2] = t.scales[axis];
        is_one_call = !is_first_form(j->step) || t.scales[axis] >= 1;
    }
    if (!is_one_call) {
        resize_axis_by_axis(j, &t, options);
        return;
    }
    const ulna_tensor *y = image_output(j, &t.outline, is_channels_last(x));
    CALL(j, ulna_resize, x, y, &options);
}
