/* Each kernel of each method by itself, on random geometry and layouts, against the oracle.
 *
 * Usage: conv_random [CASES [FIRST_SEED [PART_OF_A_KERNEL'S_NAME]]] */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/ops/conv/walk.h"

#define MOST_MULTIPLY_ADDS 100000

static uint64_t case_count = 105, first_seed;
static const char *wanted = "";
static uint64_t state;

static int32_t between(int32_t low, int32_t high)
{
    return (int32_t)random_between(&state, low, high);
}

static bool one_in(int32_t n) { return between(1, n) == 1; }

/* Often whole vectors, and sometimes more than any tile holds. */
static int32_t draw_channels(void)
{
    return one_in(3) ? 8 * between(1, 6) : one_in(5) ? between(41, 150) : between(1, 40);
}

/* The families take turns, so that every method gets its share. */
enum { POINTWISE, SQUARE_3, DEPTHWISE_3, DEPTHWISE_5, FIRST_LAYER, GROUPED, ANY, FAMILY_COUNT };

static conv_settings draw_any(int32_t outputs, int32_t groups)
{
    conv_settings s = conv_square(outputs, 1, 1, groups);
    for (int axis = 0; axis < 2; axis++) {
        s.kernel[axis] = between(1, one_in(4) ? 7 : 3);
        s.options.window.strides[axis] = between(1, one_in(4) ? 5 : 2);
        s.options.window.dilations[axis] = one_in(3) ? between(2, one_in(3) ? 11 : 3) : 1;
        s.options.window.pads_begin[axis] = s.options.window.pads_end[axis] = between(0, 2);
    }
    return s;
}

static conv_settings draw_layer(uint64_t seed, int32_t *inputs)
{
    const int32_t turn = (int32_t)(seed / FAMILY_COUNT / 3 % 60), stride = 1 + turn % 2;
    *inputs = draw_channels();
    switch (seed % FAMILY_COUNT) {
    case POINTWISE:
        return conv_square(draw_channels(), 1, turn % 4 == 3 ? 2 : 1, 1);
    case SQUARE_3:
        return conv_square(draw_channels(), 3, turn % 5 == 4 ? 2 : 1, 1);
    case DEPTHWISE_3:
        return conv_square(*inputs, 3, stride, *inputs);
    case DEPTHWISE_5:
        return conv_square(*inputs, turn % 5 == 4 ? 7 : 5, stride, *inputs);
    case FIRST_LAYER:
        *inputs = turn % 4 == 3 ? between(1, 4) : 3;
        return conv_square(draw_channels(), turn % 3 == 2 ? between(2, 7) : 3,
                           turn % 5 == 4 ? between(1, 4) : 2, 1);
    case GROUPED:
        if (turn % 2 == 0)
            return draw_any(*inputs * (turn % 4 ? between(2, 3) : 1), *inputs);
        const int32_t groups = between(2, 5);
        *inputs = groups * between(1, 17);
        return one_in(2) ? conv_square(groups * between(1, 17), 3, between(1, 2), groups)
                         : draw_any(groups * between(1, 17), groups);
    default:
        return draw_any(draw_channels(), 1);
    }
}

static void draw_padding(ulna_window *w)
{
    if (one_in(2))
        return;
    w->padding = one_in(3) ? between(ULNA_PADDING_SAME_UPPER, ULNA_PADDING_SAME_LOWER) : 0;
    for (int axis = 0; axis < 2; axis++) {
        const int32_t most = w->padding ? 0 : one_in(5) ? 9 : w->pads_begin[axis];
        w->pads_begin[axis] = between(0, most);
        w->pads_end[axis] = between(0, most);
    }
}

static void draw_epilogue(conv_settings *s)
{
    const ulna_activation activations[] = {ulna_identity(), ulna_identity(),
                                           ulna_relu(),     ulna_clamp(-1.5f, 2),
                                           ulna_silu(),     ulna_hard_swish()};
    s->options.activation = activations[between(0, COUNT(activations) - 1)];
    s->has_residual = one_in(2);
    s->options.adds_residual_last = one_in(2);
}

static int64_t least_extent(const conv_settings *s, int axis)
{
    const ulna_window *w = &s->options.window;
    const int64_t least =
        (s->kernel[axis] - 1) * w->dilations[axis] + 1 - w->pads_begin[axis] - w->pads_end[axis];
    return w->padding || least < 1 ? 1 : least;
}

static int64_t multiply_adds(const test_case *t)
{
    const ulna_tensor *filters = &t->operands[CONV_FILTERS].shape;
    return ulna_element_count(&t->operands[CONV_Y].shape) *
           (ulna_element_count(filters) / filters->shape[0] + 8);
}

/* The image shrinks until the oracle is quick. */
static test_case draw_image(const conv_settings *s, ulna_type type, int32_t inputs, int32_t rank)
{
    int64_t beyond[2] = {between(0, 20), between(0, 20)}, batch = one_in(4) ? between(2, 3) : 1;
    if (one_in(5))
        beyond[between(0, rank - 3)] = between(21, 150);
    const int64_t most = MOST_MULTIPLY_ADDS * (one_in(8) ? 6 : 1);
    for (;;) {
        const int64_t shape[] = {batch, inputs, least_extent(s, 0) + beyond[0],
                                 least_extent(s, 1) + beyond[1]};
        const test_case t = conv_test_case(s, ulna_dense(type, NULL, rank, shape));
        if (multiply_adds(&t) <= most || beyond[0] + beyond[1] == 0)
            return t;
        const int axis = between(0, 1);
        beyond[axis] = beyond[axis] * 3 / 4;
    }
}

static void draw_operands(test_case *t, test_case_setup *setup)
{
    operand *o = t->operands, *residual = &o[CONV_RESIDUAL];
    const bool is_mixed = one_in(3);
    o[CONV_X].channels_last = o[CONV_X].shape.shape[1] <= 4 || is_mixed ? one_in(2) : true;
    o[CONV_Y].channels_last = !is_mixed || one_in(2);
    residual->channels_last = !is_mixed || one_in(2);
    static const layout layouts[] = {LAYOUT_DENSE,  LAYOUT_DENSE,  LAYOUT_PAGE_START, LAYOUT_PADDED,
                                     LAYOUT_PADDED, LAYOUT_PADDED, LAYOUT_SCATTERED};
    setup->layout = layouts[between(0, COUNT(layouts) - 1)];
    o[CONV_X].contiguous_rows = o[CONV_Y].contiguous_rows = residual->contiguous_rows = one_in(2);
    if (one_in(5))
        o[CONV_BIAS].role = OPERAND_ABSENT;
    else if (one_in(4))
        o[CONV_BIAS].shape.type = one_in(2) ? ULNA_F32 : ULNA_F16;
    if (residual->role == OPERAND_ABSENT)
        return;
    setup->in_place = one_in(3);
    if (setup->in_place || !one_in(3))
        return;
    for (int32_t axis = 0; axis < residual->shape.rank; axis++)
        if (one_in(2))
            residual->shape.shape[axis] = 1;
}

static void name_case(test_case *t, const conv_settings *s)
{
    const ulna_window *w = &s->options.window;
    const operand *o = t->operands;
    snprintf(t->name, sizeof t->name,
             "conv to %d in %d groups, kernel %dx%d, strides %d %d, dilations %d %d, padding %d "
             "(%d %d %d %d), %s, residual %d, fp16 sums %d, precise %d, NHWC %d%d%d",
             (int)s->outputs, s->options.groups, (int)s->kernel[0], (int)s->kernel[1],
             w->strides[0], w->strides[1], w->dilations[0], w->dilations[1], w->padding,
             w->pads_begin[0], w->pads_begin[1], w->pads_end[0], w->pads_end[1],
             ulna_activation_name(s->options.activation.kind),
             s->has_residual * (1 + s->options.adds_residual_last), s->options.sum_in_f16,
             s->accuracy, o[CONV_X].channels_last, o[CONV_Y].channels_last,
             o[CONV_RESIDUAL].channels_last);
}

static bool is_wanted(const ulna_kernel *kernel)
{
    return *wanted ? strstr(kernel->name, wanted) != NULL : kernel->needs != 0;
}

static void check_seed(uint64_t seed, size_t *runs)
{
    state = seed * 1000003;
    int32_t inputs;
    conv_settings s = draw_layer(seed, &inputs);
    const uint64_t sums = seed / FAMILY_COUNT % 3;
    s.options.sum_in_f16 = sums == 2;
    s.accuracy = seed % 11 == 10 ? ULNA_ACCURACY_PRECISE : ULNA_ACCURACY_FAST;
    draw_padding(&s.options.window);
    draw_epilogue(&s);
    const bool may_be_1d = seed % FAMILY_COUNT >= GROUPED || seed % FAMILY_COUNT == POINTWISE;
    test_case t =
        draw_image(&s, sums ? ULNA_F16 : ULNA_F32, inputs, may_be_1d && one_in(4) ? 3 : 4);
    test_case_setup setup = {.threads = 0};
    draw_operands(&t, &setup);
    name_case(&t, &s);
    t.seed = seed;
    /* A few outputs may all be small, by chance or by the activation. The sums are near 1. */
    t.operands[CONV_Y].bound.absolute = t.operands[CONV_Y].bound.of_largest;
    const bool tries_parts = one_in(3);

    test_case_values values = test_case_generate(&t), oracle = {{NULL}};
    FOR_EACH_CONV_KERNEL (kernel, &t) {
        if (!is_wanted(kernel))
            continue;
        if (!oracle.operands[CONV_Y])
            oracle = results_of(&t, &values, ULNA_VARIANT_SCALAR);
        setup.kernel = kernel->name;
        test_case_values alone = checked_results(&t, &values, setup, &oracle);
        test_case_setup shared = setup;
        shared.threads = 2 + (int32_t)(seed % 4);
        shared.as_parts = true;
        if (tries_parts)
            check_conv_run(&t, &values, shared, &alone);
        test_case_values_free(&alone);
        runs[kernel_at - conv_kernels()]++;
    }
    test_case_values_free(&oracle);
    test_case_values_free(&values);
}

static void each_kernel_agrees_with_the_oracle(void **unused)
{
    (void)unused;
    size_t runs[MOST_CONV_KERNELS] = {0};
    for (uint64_t seed = first_seed; seed < first_seed + case_count; seed++)
        check_seed(seed, runs);
    for (size_t i = 0; conv_kernels()[i]; i++) {
        const ulna_kernel *kernel = conv_kernels()[i];
        if (!is_wanted(kernel))
            continue;
        print_message("%s: %zu cases\n", kernel->name, runs[i]);
        if (runs[i] == 0 && case_count >= 100)
            fail_msg("no random geometry suits %s", kernel->name);
    }
}

int main(int argc, char **argv)
{
    case_count = argc > 1 ? strtoull(argv[1], NULL, 10) : case_count;
    first_seed = argc > 2 ? strtoull(argv[2], NULL, 10) : first_seed;
    wanted = argc > 3 ? argv[3] : wanted;
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_kernel_agrees_with_the_oracle)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
