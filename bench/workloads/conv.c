/* One NHWC image, padded by half the kernel on all sides, with a bias. */
#include "tests/kit/cases/conv.h"

#include "bench/workload.h"

typedef struct {
    conv_settings layer;
    int64_t height, width, inputs;
    bool x_is_nchw, y_is_nchw;
} conv_row;

static test_case describe(const workload *row)
{
    const conv_row *r = row->settings;
    test_case t =
        conv_nhwc_test_case(&r->layer, SHAPE(row->type, 1, r->inputs, r->height, r->width));
    t.operands[CONV_X].channels_last = !r->x_is_nchw;
    t.operands[CONV_Y].channels_last = t.operands[CONV_RESIDUAL].channels_last = !r->y_is_nchw;
    return t;
}

static bool read_suffixes(const char *name, conv_row *r)
{
    ulna_conv_options *options = &r->layer.options;
    r->layer.has_residual = take_text(&name, "_add");
    if (take_text(&name, "_relu6"))
        options->activation = ulna_clamp(0, 6);
    else if (take_text(&name, "_relu"))
        options->activation = ulna_relu();
    else if (take_text(&name, "_silu"))
        options->activation = ulna_silu();
    else if (take_text(&name, "_hard_swish"))
        options->activation = ulna_hard_swish();
    if (!r->layer.has_residual)
        options->adds_residual_last = r->layer.has_residual = take_text(&name, "_add");
    const bool is_nchw = take_text(&name, "_nchw");
    r->x_is_nchw = is_nchw || take_text(&name, "_from_nchw");
    r->y_is_nchw = is_nchw || take_text(&name, "_to_nchw");
    return !*name;
}

/* conv_KxK[sS][dD][gG]_HxW_INPUTS_OUTPUTS or depthwise_KxK[sS][dD]_HxW_CHANNELS, and then
 * [_add][_relu|_relu6|_silu|_hard_swish][_add][_nchw|_from_nchw|_to_nchw]. Returns the
 * multiply-adds, or 0. */
static double read_name(const char *name, conv_row *r)
{
    const bool is_depthwise = take_text(&name, "depthwise");
    int64_t kernel[2], stride = 1, dilation = 1, groups = 1, outputs;
    if (!take_size(&name, is_depthwise ? "_" : "conv_", &kernel[0]) ||
        !take_size(&name, "x", &kernel[1]))
        return 0;
    take_size(&name, "s", &stride);
    take_size(&name, "d", &dilation);
    if (!is_depthwise)
        take_size(&name, "g", &groups);
    if (!take_size(&name, "_", &r->height) || !take_size(&name, "x", &r->width) ||
        !take_size(&name, "_", &r->inputs))
        return 0;
    if (is_depthwise)
        groups = outputs = r->inputs;
    else if (!take_size(&name, "_", &outputs))
        return 0;

    r->layer = conv_square(outputs, 1, (int32_t)stride, (int32_t)groups);
    ulna_window *window = &r->layer.options.window;
    double units = (double)outputs * (double)r->inputs / (double)groups;
    for (int axis = 0; axis < 2; axis++) {
        const int64_t pad = kernel[axis] / 2 * dilation, extent = axis ? r->width : r->height;
        const int64_t positions =
            (extent + 2 * pad - (kernel[axis] - 1) * dilation - 1) / stride + 1;
        if (pad > INT32_MAX)
            return 0;
        r->layer.kernel[axis] = kernel[axis];
        window->dilations[axis] = (int32_t)dilation;
        window->pads_begin[axis] = window->pads_end[axis] = (int32_t)pad;
        units *= (double)(kernel[axis] * positions);
    }
    const double elements = (double)r->height * (double)r->width * (double)r->inputs;
    return read_suffixes(name, r) && units <= (double)MOST_WORK && elements <= 0x1p32 ? units : 0;
}

static bool register_conv(const char *name, bool has_f16)
{
    static const workload forms[] = {
        {NULL, "f32", ULNA_F32, 0, PER_MULTIPLY_ADD, .describe = describe},
        {NULL, "f16", ULNA_F16, 0, PER_MULTIPLY_ADD, .describe = describe},
        {NULL, "f16sum", ULNA_F16, 0, PER_MULTIPLY_ADD, .describe = describe}};
    conv_row r;
    const double units = read_name(name, &r);
    if (units == 0)
        return false;
    for (size_t i = 0; i < 3; i++) {
        r.layer.options.sum_in_f16 = sums_in_f16(&forms[i]);
        if (i != 1 || has_f16)
            register_resized(&forms[i], 1, name, units, &r, sizeof r);
    }
    return true;
}

__attribute__((constructor)) static void register_rows(void)
{
    register_conv("conv_3x3_28x28_64_64", true);
    register_conv("conv_3x3_14x14_128_128", false);
    register_conv("conv_3x3_40x40_16_16", false);
    register_conv("conv_3x3s2_40x40_32_64", false);
    register_conv("conv_3x3s2_96x96_3_16", false);
    register_conv("conv_1x1_28x28_96_24", false);
    register_conv("conv_1x1_14x14_64_384", false);
    register_conv("depthwise_3x3_28x28_144", true);
    register_conv("depthwise_3x3s2_56x56_96", false);
    register_conv("depthwise_5x5_14x14_240", false);
}

static bool parse_conv(const char *name) { return register_conv(name, true); }
REGISTER_WORKLOAD_PARSER(parse_conv)
