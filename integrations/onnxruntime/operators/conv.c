#include "operators/operators.h"
#include "operators/views.h"

static void read_entries(job *j, const attribute *given, size_t first, int32_t axes, int32_t *list)
{
    for (int32_t axis = 0; axis < axes; axis++) {
        const int64_t entry = given->integers[first + (size_t)axis];
        REQUIRE(j, entry >= 0 && entry <= INT32_MAX, "a size of the window is out of range");
        list[axis] = (int32_t)entry;
    }
}

void read_spatial_list(job *j, const char *name, int32_t axes, int32_t *list)
{
    const attribute *given = find_attribute(j->step, name);
    REQUIRE(j, axes == 1 || axes == 2, "there must be one or two spatial axes");
    REQUIRE(j, !given || given->count == 0 || given->count == (size_t)axes,
            "each list must have an entry for each spatial axis");
    if (given && given->count > 0)
        read_entries(j, given, 0, axes, list);
}

ulna_window window_of(job *j, int32_t axes)
{
    ulna_window window = ULNA_WINDOW_INIT;
    read_spatial_list(j, "strides", axes, window.strides);
    read_spatial_list(j, "dilations", axes, window.dilations);
    const char *rule = text(j->step, "auto_pad", "");
    const attribute *pads = find_attribute(j->step, "pads");
    if (strcmp(rule, "SAME_UPPER") == 0) {
        window.padding = ULNA_PADDING_SAME_UPPER;
    } else if (strcmp(rule, "SAME_LOWER") == 0) {
        window.padding = ULNA_PADDING_SAME_LOWER;
    } else if (*rule && !is_listed(rule, "NOTSET VALID")) {
        fail(j, "auto_pad is not one of ONNX's");
    } else if (pads && pads->count > 0 && strcmp(rule, "VALID") != 0 && !j->status) {
        if (pads->count != 2 * (size_t)axes)
            fail(j, "there must be two pads for each spatial axis");
        read_entries(j, pads, 0, axes, window.pads_begin);
        read_entries(j, pads, (size_t)axes, axes, window.pads_end);
    }
    return window;
}

bool may_pad_unlike_onnx(const step *s)
{
    const attribute *strides = find_attribute(s, "strides"),
                    *dilations = find_attribute(s, "dilations");
    const attribute *kernel = find_attribute(s, "kernel_shape");
    for (size_t axis = 0; axis < 2 && strncmp(text(s, "auto_pad", ""), "SAME", 4) == 0; axis++) {
        const int64_t taps = kernel         ? kernel->integers[axis]
                             : s->inputs[1] ? s->inputs[1]->declared.shape[axis + 2]
                                            : 1;
        if ((dilations && dilations->integers[axis] > 1) ||
            (strides && strides->integers[axis] - 1 > taps))
            return true;
    }
    return false;
}

static ulna_conv_options options_of(job *j)
{
    const step *s = j->step;
    const ulna_tensor *filters = j->in[1];
    const attribute *kernel = find_attribute(s, "kernel_shape");
    for (size_t axis = 0; kernel && axis < kernel->count; axis++)
        if (kernel->count + 2 != (size_t)filters->rank ||
            kernel->integers[axis] != filters->shape[axis + 2])
            fail(j, "kernel_shape must be the filters'");
    ulna_conv_options options = ULNA_CONV_OPTIONS_INIT;
    options.sum_in_f16 = j->settings->sums_in_f16;
    options.groups = small_integer(s, "group", 1);
    options.window = window_of(j, filters->rank - 2);
    return options;
}

static void pack_filters(job *j, const ulna_tensor *x, const ulna_conv_options *options,
                         memory_source *obtain, ulna_packed_filters *packed)
{
    if (!j->status &&
        note_status(j, ulna_describe_packed_filters(&j->context, j->in[1], x, packed, options)))
        packed->data = obtain(j, packed->size);
    if (has_data(j))
        note_status(j, ulna_pack_filters(&j->context, j->in[1], packed));
}

/* The declared input guides the choice of method, if its height and width are known. */
void prepare_filters(job *j, packing *result)
{
    const ulna_conv_options options = options_of(j);
    const ulna_tensor *filters = j->in[1];
    ulna_tensor x = j->step->inputs[0]->declared;
    x.shape[0] = x.shape[0] > 0 ? x.shape[0] : 1;
    x.shape[1] = options.groups * filters->shape[1];
    const bool is_known = x.rank == filters->rank && ulna_element_count(&x) > 0;
    if (is_known)
        x = as_channels_last(ulna_dense(x.type, NULL, x.rank, x.shape));
    pack_filters(j, is_known ? &x : NULL, &options, reserve, &result->filters);
}

void run_conv(job *j)
{
    const step *s = j->step;
    const packing *prepared = s->source->packed;
    ulna_conv_options options = options_of(j);
    options.bias = prepared && prepared->folded_bias.type ? &prepared->folded_bias : j->in[2];
    options.activation = s->activation;
    options.residual = j->in[PRODUCT_RESIDUAL];
    options.adds_residual_last = s->adds_residual_last;
    ulna_packed_filters storage;
    if (!prepared)
        pack_filters(j, j->in[0], &options, allocate, &storage);
    const ulna_packed_filters *filters = prepared ? &prepared->filters : &storage;
    /* This plan is for an NCHW y, whose workspace serves NHWC too. That spares a second plan. */
    if (!PLAN(j, ulna_conv, j->in[0], filters, NULL, &options))
        return;
    provide_workspace(j);
    /* The call itself converts a result that the runtime holds, while its tiles are in cache. */
    const ulna_tensor outline = j->plan.output;
    const ulna_tensor *y = image_output(j, &outline, j->output_places[0] < 0);
    CALL(j, ulna_conv, j->in[0], filters, y, &options);
}
