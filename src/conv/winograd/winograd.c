/* Winograd's two methods for 3 x 3 kernels at stride 1, and the choice between them and neither. */
#include "src/conv/winograd/grid.h"
#include "src/conv/winograd/pack.h"
#include "src/conv/winograd/run.h"
#include "src/core/select.h"

/* Costs are in cycles of a Neoverse N1, which reads about this many bytes of memory in one. */
#define BYTES_PER_CYCLE 5.0f
#define MULTIPLY_ADDS_PER_CYCLE 8.0f

/* F(4x4) packs more than this only for an image that is known to repay it. */
#define MOST_BYTES_ON_A_GUESS ((float)(16 << 20))

/* Blocks of inputs are added up in fp16 too, so their number is limited. */
#define MOST_INPUTS_IN_F16 2048

static bool suits(const ulna_conv_filters *f)
{
    return f->height == 3 && f->width == 3 && f->row_stride == 1 && f->column_stride == 1 &&
           f->row_dilation == 1 && f->column_dilation == 1 && !f->is_precise;
}

/* Whether panels of 16 outputs add over 6% to what panels of 8 take. */
static bool is_narrow(const ulna_conv_filters *f)
{
    return f->outputs < 128 && (f->outputs + 15) % 16 < 8;
}

static const ulna_kernel *kernels_2(const ulna_conv_filters *f)
{
    return !suits(f)      ? NULL
           : is_narrow(f) ? ulna_conv_winograd2_narrow_list
                          : ulna_conv_winograd2_list;
}

static const ulna_kernel *kernels_4(const ulna_conv_filters *f)
{
    return !suits(f)      ? NULL
           : is_narrow(f) ? ulna_conv_winograd4_narrow_list
                          : ulna_conv_winograd4_list;
}

/* The first bytes of the filters are taken to be in a cache. */
static float memory_cost(const ulna_conv_filters *f, float group_bytes)
{
    const float beyond = group_bytes - (float)ULNA_PREFETCHED_BYTES / (float)f->groups;
    return beyond > 0 ? beyond / BYTES_PER_CYCLE : 0;
}

/* For one group of one image: the batch must not make the filters larger. */
static float direct_cost(const ulna_conv_filters *f, const ulna_conv_typical *image, bool in_f16)
{
    const float taps = ULNA_WINOGRAD_TAPS * (float)f->inputs * (float)f->outputs;
    return taps * (float)image->height * (float)image->width / MULTIPLY_ADDS_PER_CYCLE /
               (in_f16 ? 2.0f : 1.0f) +
           memory_cost(f, taps * (float)ulna_size_of(f->type));
}

static float cost(const ulna_winograd_plan *plan, const ulna_conv_filters *f,
                  const ulna_conv_typical *image, size_t tile)
{
    const float tiles =
        (float)ulna_divide_up(image->height, tile) * (float)ulna_divide_up(image->width, tile);
    const float needed = (float)ulna_winograd_needed_points(image->height, tile) *
                         (float)ulna_winograd_needed_points(image->width, tile);
    const float points = (float)((tile + 2) * (tile + 2)),
                narrowing = sizeof(float) / (float)plan->size;
    const float outputs = (float)(plan->panels * plan->width), pairs = (float)plan->depth * outputs;
    const float copied = (float)(plan->depth - plan->inputs_in_place);
    /* For each point and channel, the two transforms cost the same, and a copy of x half. */
    const float transforms = tiles * points * (tile == 4 ? 0.9f : 0.6f) *
                             ((float)plan->depth + copied / 2 + outputs + 8);
    /* Under four rows, a tile of the product waits for its loads. */
    const float rows = tiles < 4 ? 2 * needed : needed;
    return (rows * pairs / MULTIPLY_ADDS_PER_CYCLE + transforms) / narrowing +
           memory_cost(f, points * pairs * (float)plan->size);
}

static bool wins_2(const ulna_call *call, const ulna_conv_filters *f,
                   const ulna_conv_typical *typical)
{
    ulna_winograd_plan plan;
    ulna_winograd_make_plan(&plan, call, f);
    const bool in_f16 = plan.kernels->type == ULNA_F16;
    return !(in_f16 && f->inputs > MOST_INPUTS_IN_F16) &&
           cost(&plan, f, typical, 2) < direct_cost(f, typical, in_f16);
}

static bool wins_4(const ulna_call *call, const ulna_conv_filters *f,
                   const ulna_conv_typical *typical)
{
    if (f->may_sum_in_f16 && call->usable & ULNA_FEATURE_FP16)
        return false;
    ulna_winograd_plan plan;
    ulna_winograd_make_plan(&plan, call, f);
    const float own = cost(&plan, f, typical, 4);
    return !(typical->is_guess && (float)plan.packed_size > MOST_BYTES_ON_A_GUESS) &&
           own < cost(&plan, f, typical, 2) && own < direct_cost(f, typical, false);
}

static size_t packed_size(const ulna_call *call, const ulna_conv_filters *filters)
{
    ulna_winograd_plan plan;
    ulna_winograd_make_plan(&plan, call, filters);
    return plan.packed_size;
}

static size_t scratch_size(const ulna_call *call, const ulna_conv_filters *filters)
{
    ulna_winograd_plan plan;
    ulna_winograd_make_plan(&plan, call, filters);
    return plan.scratch_size;
}

const ulna_conv_method ulna_conv_winograd2 = {.kernels = kernels_2,
                                              .wins = wins_2,
                                              .packed_size = packed_size,
                                              .pack = ulna_winograd_pack,
                                              .packs_every_byte = true,
                                              .scratch_size = scratch_size,
                                              .run = ulna_winograd_run_problem};

const ulna_conv_method ulna_conv_winograd4 = {.kernels = kernels_4,
                                              .wins = wins_4,
                                              .packed_size = packed_size,
                                              .pack = ulna_winograd_pack,
                                              .packs_every_byte = true,
                                              .scratch_size = scratch_size,
                                              .run = ulna_winograd_run_problem};
