/* The YOLO layer, its decodes, and non-maximum suppression. */
#include "tests/system/fuzz/ops/case.h"

#define BOX_ENTRIES 5

static ulna_tensor draw_grid(call_case *c, int32_t least_rank, int32_t most_rank)
{
    c->budget /= 8;
    return draw_shape(c, one_in(c, 3) ? CODE_TYPES : FLOAT_TYPES, least_rank, most_rank);
}

static int32_t draw_flag(call_case *c)
{
    return breaks(c, "new_coords is 0 or 1") ? PICK(c, int32_t, -1, 2) : one_in(c, 3);
}

static void draw_yolo(call_case *c)
{
    OPTIONS(c, options, ulna_yolo_options, ULNA_YOLO_OPTIONS_INIT);
    ulna_tensor shape = breaks(c, "x has at most 7 axes") ? draw_grid(c, 8, 8) : draw_grid(c, 2, 7);
    c->number = one_in(c, 8) ? between(c, 1, 80) : between(c, 1, 4);
    shape.shape[1] *= BOX_ENTRIES + c->number;
    options->new_coords = draw_flag(c);
    if (!options->new_coords && one_in(c, 3))
        options->activation = draw_activation(c);
    c->f = options->activation;
    options->scale_x_y = PICK(c, float, 1, 1, 1.05f, 2, -0.5f, 0);
    tolerance bound = bound_of_activation(&c->f, shape.type, 8);
    if (options->scale_x_y != 1 && type_is_floating(shape.type)) {
        /* A rescaled centre can cancel, and then keeps the error that it had near 1. */
        bound.ulps = 2 * bound.ulps + 2;
        bound.absolute = 2 * bound.absolute + bound.ulps * type_ulp(shape.type, 1);
    }
    if (breaks(c, "channels are whole anchors"))
        shape.shape[1] += between(c, 1, BOX_ENTRIES);
    if (breaks(c, "there is a class"))
        c->number = PICK(c, int64_t, 0, -1, -BOX_ENTRIES, INT64_MIN, INT64_MAX);
    if (breaks(c, "scale_x_y is finite"))
        options->scale_x_y = draw_non_finite(c);
    add_any_input(c, "x", draw_quantization(c, shape), WITH_INFINITIES);
    add_output(c, "y", draw_quantization(c, shape), bound)->may_be = 1;
}

static ulna_status call_yolo(const call_case *c, const call_pointers *p)
{
    return ulna_yolo(p->context, p->tensors[0], c->number, p->tensors[1], p->options);
}

const fuzzed_op fuzzed_yolo = {"yolo", draw_yolo, call_yolo};

static void draw_decode(call_case *c)
{
    OPTIONS(c, options, ulna_yolo_decode_options, ULNA_YOLO_DECODE_OPTIONS_INIT);
    ulna_tensor shape = draw_grid(c, 4, 4);
    int64_t anchors = shape.shape[1] < 1 ? 1 : shape.shape[1] > 256 ? 256 : shape.shape[1];
    if (breaks(c, "there are from 1 to 256 anchors"))
        anchors = PICK(c, int64_t, 0, 257);
    const int64_t entries = BOX_ENTRIES + (breaks(c, "there is a class") ? 0 : between(c, 1, 9));
    const int64_t batch = shape.shape[0], most = shape.shape[2] * shape.shape[3] * anchors;
    const int64_t room = one_in(c, 2) ? draw_extent(c, 9) : most;
    shape.shape[1] = anchors * entries;
    c->plan_needs_output = room != most;
    options->threshold = PICK(c, float, 0.25f, 0.9f, 0, -1, INFINITY, -INFINITY);
    options->input_width = PICK(c, float, 1, 416, 1e-3f);
    options->input_height = PICK(c, float, 1, 608);
    options->new_coords = draw_flag(c);
    if (breaks(c, "the threshold is a number"))
        options->threshold = NAN;
    if (breaks(c, "the input's size is positive and finite"))
        *(one_in(c, 2) ? &options->input_width : &options->input_height) =
            PICK(c, float, 0, -1, NAN, INFINITY);

    argument *x = add_any_input(c, "x", draw_quantization(c, shape), WITH_INFINITIES);
    x->low = 0;
    x->high = 1;
    x->free_types = FLOAT_TYPES | CODE_TYPES;
    x->free_axes = 1 << 2 | 1 << 3;
    add_input(c, "anchors", SHAPE(ULNA_F32, anchors, 2), 10, 300)->free_axes = 1;
    argument *boxes =
        add_output(c, "boxes", SHAPE(ULNA_F32, batch, room, entries), TOLERANCE_EXACT);
    boxes->role = OPERAND_UPDATED;
    boxes->free_axes = 1 << 1;
    add_output(c, "counts", SHAPE(ULNA_I64, batch), TOLERANCE_EXACT);
}

static ulna_status call_decode(const call_case *c, const call_pointers *p)
{
    (void)c;
    const ulna_tensor *const *t = p->tensors;
    return ulna_yolo_decode(p->context, t[0], t[1], t[2], t[3], p->options);
}

const fuzzed_op fuzzed_yolo_decode = {"yolo_decode", draw_decode, call_decode};

enum { FREE_BOXES, FREE_SCORES, FREE_COUNTS, FREE_LEVELS };

static void draw_anchor_free(call_case *c)
{
    OPTIONS(c, options, ulna_yolo_anchor_free_options, ULNA_YOLO_ANCHOR_FREE_OPTIONS_INIT);
    c->budget /= 64;
    ulna_tensor grid = draw_shape(c, FLOAT_TYPES, 4, 4);
    const int64_t batch = grid.shape[0], classes = grid.shape[1] + (grid.shape[1] == 0);
    const int64_t levels = between(c, 1, 2), most = levels * grid.shape[2] * grid.shape[3];
    const int64_t room = one_in(c, 2) && !c->has_huge_axis ? most : draw_extent(c, 9);
    c->plan_needs_output = room != most;
    c->number = breaks(c, "there is a level") ? PICK(c, int64_t, 0, -1) : levels;
    c->f.parameters[0] =
        breaks(c, "strides are positive and finite") ? PICK(c, float, 0, -1, NAN, INFINITY) : 2;
    options->threshold = PICK(c, float, 0.25f, 0.999f, 0, 1);
    options->best_class_only = one_in(c, 2);
    if (breaks(c, "the threshold is from 0 to 1"))
        options->threshold = PICK(c, float, -0.1f, 1.1f, NAN);

    const tolerance edges = {.ulps = 1, .absolute = 2e-4},
                    sigmoids = {.ulps = 4, .absolute = FLT_MIN};
    add_output(c, "boxes", SHAPE(ULNA_F32, batch, room, 4), edges)->role = OPERAND_UPDATED;
    add_output(c, "scores", SHAPE(ULNA_F32, batch, classes, room), sigmoids)->role =
        OPERAND_UPDATED;
    add_output(c, "counts", SHAPE(ULNA_I64, batch), TOLERANCE_EXACT);
    for (int64_t k = 0; k < levels; k++) {
        grid.shape[1] = 4 * PICK(c, int64_t, 1, 3, 16, 64);
        if (breaks(c, "there are 1 to 64 bins for each side"))
            grid.shape[1] = PICK(c, int64_t, 0, 6, 260);
        argument *distances = add_any_input(c, "distances", grid, WITH_INFINITIES);
        distances->free_types = FLOAT_TYPES;
        grid.shape[1] = classes;
        add_any_input(c, "classes", grid, WITH_INFINITIES)->free_types = FLOAT_TYPES;
    }
}

static ulna_status call_anchor_free(const call_case *c, const call_pointers *p)
{
    const ulna_tensor *const *t = p->tensors;
    const ulna_yolo_level levels[] = {
        {t[FREE_LEVELS], t[FREE_LEVELS + 1], 1, c->f.parameters[0], {NULL}},
        {t[FREE_LEVELS + 2], t[FREE_LEVELS + 3], 2, 1, {NULL}}};
    return ulna_yolo_decode_anchor_free(p->context, levels, (int32_t)c->number, t[FREE_BOXES],
                                        t[FREE_SCORES], t[FREE_COUNTS], p->options);
}

const fuzzed_op fuzzed_anchor_free = {"yolo_decode_anchor_free", draw_anchor_free,
                                      call_anchor_free};

static void draw_nms(call_case *c)
{
    OPTIONS(c, options, ulna_nms_options, ULNA_NMS_OPTIONS_INIT);
    const int64_t batch = draw_extent(c, 3), classes = draw_extent(c, 5);
    const int64_t count = draw_extent(c, c->budget / 32);
    options->box_format = one_in(c, 2);
    options->iou_threshold = PICK(c, float, 0.5f, 0.1f, 0, 1, 0.25f);
    options->score_threshold = PICK(c, float, -INFINITY, 0, 5, INFINITY);
    options->max_per_class = PICK(c, int32_t, INT32_MAX, 20, 1, 0);
    const int64_t most =
        batch * classes * (count < options->max_per_class ? count : options->max_per_class);
    const int64_t room = one_in(c, 2) ? most : draw_extent(c, 9);
    c->plan_needs_output = room != most;
    if (breaks(c, "the box format exists"))
        options->box_format = PICK(c, int32_t, -1, 2);
    if (breaks(c, "the IoU threshold is from 0 to 1"))
        options->iou_threshold = PICK(c, float, -0.1f, 1.1f, NAN);
    if (breaks(c, "the score threshold is a number"))
        options->score_threshold = NAN;
    if (breaks(c, "max_per_class is not negative"))
        options->max_per_class = PICK(c, int32_t, -1, INT32_MIN);
    options->reserved = breaks(c, "reserved fields are 0");

    const ulna_tensor shapes[] = {SHAPE(draw_type(c, FLOAT_TYPES), batch, count, 4),
                                  SHAPE(draw_type(c, FLOAT_TYPES), batch, classes, count)};
    for (int k = 0; k < 2; k++) {
        argument *input = add_any_input(c, k ? "scores" : "boxes", shapes[k], ANY_BITS);
        input->free_types = FLOAT_TYPES;
        input->free_axes = k << 1;
        input->step = PICK(c, double, 0, 1); /* ties */
    }
    argument *selected = add_output(c, "selected", SHAPE(ULNA_I64, room, 3), TOLERANCE_EXACT);
    selected->role = OPERAND_UPDATED;
    selected->free_axes = 1;
    add_output(c, "count", SHAPE(ULNA_I64, 1), TOLERANCE_EXACT);
    argument *counts = add_input(c, "box_counts", SHAPE(ULNA_I64, batch), 0, 2.0 * (double)count);
    maybe_option(c, counts, &options->box_counts);
}

static ulna_status call_nms(const call_case *c, const call_pointers *p)
{
    (void)c;
    const ulna_tensor *const *t = p->tensors;
    return ulna_nms(p->context, t[0], t[1], t[2], t[3], p->options);
}

const fuzzed_op fuzzed_nms = {"nms", draw_nms, call_nms};
