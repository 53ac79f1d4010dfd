#include <string.h>

#include "tests/kit/guarded.h"
#include "tests/system/fuzz/ops/packed.h"

enum { X, FILTERS, RESIDUAL, Y };

#define SPATIAL_AXES (1u << 2 | 1u << 3)
#define FAR (1 << 27) /* a dilation, or a stride and its pads, that costs nothing */

static void break_window(call_case *c, ulna_window *w, int32_t axis)
{
    if (breaks(c, "a stride is positive"))
        w->strides[axis] = PICK(c, int32_t, 0, -1, INT32_MIN);
    if (breaks(c, "a dilation is positive"))
        w->dilations[axis] = PICK(c, int32_t, 0, -1, INT32_MIN);
    if (breaks(c, "a pad is not negative"))
        (one_in(c, 2) ? w->pads_begin : w->pads_end)[axis] = PICK(c, int32_t, -1, INT32_MIN);
    if (w->padding && breaks(c, "only explicit padding has pads"))
        (one_in(c, 2) ? w->pads_begin : w->pads_end)[axis] = 1;
    if (breaks(c, "the padding exists"))
        w->padding = PICK(c, int32_t, 3, -1, INT32_MIN);
    if (breaks(c, "the window's reserved field is 0"))
        w->reserved = 1;
}

/* Draws one axis of the window and of x, with about `most` outputs at most, and returns y's. */
static int64_t draw_window_axis(call_case *c, ulna_window *w, int32_t axis, bool is_usual,
                                int64_t kernel, int64_t most, int64_t *extent)
{
    int32_t *stride = &w->strides[axis], *begin = &w->pads_begin[axis], *end = &w->pads_end[axis];
    if (is_usual) {
        *stride = axis ? w->strides[0] : PICK(c, int32_t, 1, 1, 2);
    } else {
        *stride = PICK(c, int32_t, 1, 1, 2, 3, 5, FAR, INT32_MAX);
        w->dilations[axis] = PICK(c, int32_t, 1, 1, 1, 2, 3, w->padding ? FAR : 9);
    }
    *extent = c->has_huge_axis ? HUGE_EXTENT : draw_extent(c, most);
    if (w->padding)
        return (*extent + *stride - 1) / *stride;
    const int64_t span = (kernel - 1) * w->dilations[axis] + 1;
    *begin = PICK(c, int32_t, (int32_t)kernel / 2, 0, 1, 4, *stride >= FAR ? 2 * FAR : 2);
    *end = PICK(c, int32_t, (int32_t)kernel / 2, 0, 1, 4, *stride >= FAR ? 2 * FAR : 2);
    if (*extent + *begin + *end < span)
        *extent = span - *begin - *end;
    if (breaks(c, "the kernel fits the padded input")) {
        *begin = *end = 0;
        *extent = span - 1;
        return 1;
    }
    return (*extent + *begin + *end - span) / *stride + 1;
}

/* The sums are not exact, so it must not be steep or jump. */
static ulna_activation draw_gentle_activation(call_case *c)
{
    const bool was_valid = !c->broken_rule;
    const ulna_activation any = draw_activation(c);
    if (was_valid && c->broken_rule)
        return any;
    return PICK(c, ulna_activation, ulna_relu(), ulna_clamp(0, 6), ulna_clamp(1, -1), ulna_silu(),
                ulna_clamp(-INFINITY, 1), ulna_sigmoid(), ulna_hard_swish(), ulna_leaky_relu(0.1f));
}

static void add_tensors(call_case *c, ulna_conv_options *options, ulna_tensor x_shape,
                        ulna_tensor filter_shape, ulna_tensor y_shape)
{
    double terms = 1;
    for (int32_t axis = 1; axis < filter_shape.rank; axis++)
        terms *= (double)filter_shape.shape[axis];
    const ulna_type type = x_shape.type;
    const double share = type == ULNA_F32 ? 2e-5 : options->sum_in_f16 ? 1e-2 : 2e-3;
    argument *x = add_input(c, "x", x_shape, -1, 1);
    argument *filters = add_input(c, "filters", filter_shape, -1, 1);
    filters->copied_first = true;
    x->free_axes = filters->free_axes = SPATIAL_AXES;
    argument *residual = add_broadcast(c, "residual", y_shape, TYPE_BIT(type), -1, 1);
    maybe_option(c, residual, &options->residual);
    add_output(c, "y", y_shape, (tolerance){1, share * sqrt(terms + 2), share})->may_be =
        1 << RESIDUAL;
    maybe_option(c, add_typed(c, "bias", SHAPE(type, y_shape.shape[1]), FLOAT_TYPES, -1, 1),
                 &options->bias);
    x->oddness = residual->oddness = one_in(c, 5) ? WITH_INFINITIES : IN_RANGE;
}

static void draw_conv(call_case *c)
{
    OPTIONS(c, options, ulna_conv_options, ULNA_CONV_OPTIONS_INIT);
    ulna_window *window = &options->window;
    const int32_t rank = one_in(c, 5) ? 3 : 4;
    const bool is_depthwise = one_in(c, 3), is_usual = !one_in(c, 2);
    const int64_t most_channels = c->budget > 300 ? 40 : 12;
    const int64_t groups = is_depthwise   ? between(c, 1, 2 * most_channels)
                           : one_in(c, 4) ? between(c, 2, 3)
                                          : 1;
    const int64_t inputs = is_depthwise ? 1 : draw_extent(c, most_channels);
    const int64_t outputs =
        is_depthwise ? PICK(c, int64_t, 1, 1, 1, 2) : draw_extent(c, most_channels);
    ulna_tensor x = {draw_type(c, FLOAT_TYPES), rank,
                     .shape = {draw_extent(c, 2), groups * inputs}};
    ulna_tensor filters = {x.type, rank, .shape = {groups * outputs, inputs}};
    ulna_tensor y = {x.type, rank, .shape = {x.shape[0], groups * outputs}};

    window->padding = PICK(c, ulna_padding, 0, 0, ULNA_PADDING_SAME_UPPER, ULNA_PADDING_SAME_LOWER);
    const int64_t usual_kernel = PICK(c, int64_t, 3, 3, is_depthwise ? 5 : 1);
    if (rank == 3 && x.shape[0] && inputs && outputs && one_in(c, 8))
        c->has_huge_axis = true;
    for (int32_t axis = 0; axis < rank - 2; axis++) {
        filters.shape[2 + axis] = is_usual ? usual_kernel : PICK(c, int64_t, 1, 2, 3, 4, 7);
        y.shape[2 + axis] = draw_window_axis(c, window, axis, is_usual, filters.shape[2 + axis],
                                             c->budget > 3000 ? 24 : 9, &x.shape[2 + axis]);
    }
    window->strides[2] = window->pads_end[2] = -(int32_t)one_in(c, 4); /* never read */
    break_window(c, window, (int32_t)pick(c, rank - 2));

    options->groups = (int32_t)groups;
    if (breaks(c, "groups are positive"))
        options->groups = PICK(c, int32_t, 0, -1, INT32_MIN);
    if (outputs && breaks(c, "groups divide the channels"))
        options->groups = PICK(c, int32_t, (int32_t)y.shape[1] + 1, INT32_MAX);
    if (breaks(c, "the kernel has taps"))
        filters.shape[rank - 1] = 0;
    offer_tampering(c);
    options->sum_in_f16 = PICK(c, int32_t, 0, 0, 1, -7);
    options->adds_residual_last = PICK(c, int32_t, 0, 1, -2);
    if (one_in(c, 2))
        c->f = options->activation = draw_gentle_activation(c);
    add_tensors(c, options, x, filters, y);
}

static void tamper(const call_case *c, ulna_packed_filters *packed)
{
    const uint32_t choice = (uint32_t)(c->seed >> 32);
    int64_t *const extents[] = {&packed->inputs, &packed->outputs, &packed->kernel[0]};
    switch (c->tampering) {
    case UNKNOWN_TYPE:
        packed->type = ULNA_BF16;
        break;
    case RESERVED_SET:
        packed->reserved[choice % 3] = packed;
        break;
    case BAD_EXTENT:
        *extents[choice % 3] = choice & 4 ? -1 : INT64_MAX;
        break;
    case OTHER_FORM:
        packed->method[choice % 16] ^= choice & 16 ? 1 : INT32_C(1) << choice / 32 % 31;
        break;
    default:
        tamper_with_bytes(c, &packed->data, &packed->size);
    }
}

static ulna_status call_conv(const call_case *c, const call_pointers *p)
{
    const ulna_tensor *const *t = p->tensors;
    ulna_packed_filters packed;
    ulna_status status = ulna_describe_packed_filters(
        p->context, t[FILTERS], c->seed >> 63 ? NULL : t[X], &packed, p->options);
    if (status != ULNA_OK)
        return status;
    const bool asked = p->context && p->context->plan;
    void *bytes = NULL;
    if (!asked) {
        const size_t size = ((size_t)packed.size + 3) / 4 * 4;
        bytes = packed.data = memset(guarded_allocate(size, GUARD_AFTER), PADDING_BYTE, size);
    }
    packed.size -= c->tampering == TOO_SMALL_TO_PACK;
    const int32_t own = p->context ? p->context->part : 0;
    status = ulna_pack_filters(p->context, t[FILTERS], &packed);
    for (int32_t part = 0; p->context && part < p->context->part_count && !status; part++) {
        p->context->part = part;
        status = ulna_pack_filters(p->context, t[FILTERS], &packed);
        p->context->part = own;
    }
    if (!asked || c->tampering < NO_DATA || c->tampering == OTHER_FORM)
        tamper(c, &packed);
    if (status == ULNA_OK)
        status = ulna_conv(p->context, t[X], c->tampering == NO_WEIGHTS ? NULL : &packed, t[Y],
                           p->options);
    guarded_free(bytes);
    return status;
}

const fuzzed_op fuzzed_conv = {"conv", draw_conv, call_conv};
