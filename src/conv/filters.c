#include "src/conv/filters.h"

#include <string.h>

#include "src/conv/methods.h"
#include "src/core/select.h"
#include "src/core/window.h"
#include "ulna/version.h"

#define TAG_SIZE 128 /* keeps the method's bytes on cache lines */
#define DESCRIPTION_SIZE offsetof(ulna_packed_filters, size)
#define LAYOUT 1 /* raise it when the methods, their lists or an order of bytes change */
#define BUILD                                                                     \
    (UINT32_C(0x80000000) | ULNA_VERSION_MAJOR << 24 | ULNA_VERSION_MINOR << 16 | \
     ULNA_VERSION_PATCH << 8 | LAYOUT)
#define TYPICAL_EXTENT 28

/* The options that packing fixes. Arrays are for the rows and the columns. */
typedef struct {
    int32_t groups, sum_in_f16, accuracy;
    int32_t strides[2], dilations[2];
} fixed_options;

/* The words of ulna_packed_filters.method. */
typedef struct {
    uint32_t build;
    uint32_t method, kernel; /* places in their lists */
    ulna_features usable;
    ulna_variant variant;
    uint32_t sve_bits;
    fixed_options options;
    uint32_t unused[3];
} choice;

_Static_assert(sizeof(choice) == sizeof((ulna_packed_filters *)0)->method, "it fills the words");
_Static_assert(DESCRIPTION_SIZE <= TAG_SIZE, "the tag holds the description");

static uint32_t sve_bits_of(ulna_features usable)
{
    return usable & ULNA_FEATURE_SVE ? (uint32_t)ulna_sve_bits() : 0;
}

static fixed_options fixed_options_of(const ulna_call *call, const ulna_packed_filters *packed,
                                      const ulna_conv_options *options)
{
    fixed_options fixed = {options->groups,
                           options->sum_in_f16 && packed->type == ULNA_F16,
                           call->context.accuracy,
                           {1, 1},
                           {1, 1}};
    for (int32_t axis = 0, skipped = 2 - packed->spatial_rank; axis < packed->spatial_rank;
         axis++) {
        fixed.strides[skipped + axis] = options->window.strides[axis];
        if (packed->kernel[axis] > 1)
            fixed.dilations[skipped + axis] = options->window.dilations[axis];
    }
    return fixed;
}

/* Returns false unless the shape and the options could have been described. */
static bool read_shape(const ulna_packed_filters *packed, const fixed_options *options,
                       ulna_conv_filters *filters)
{
    const int32_t rank = packed->spatial_rank;
    if ((packed->type != ULNA_F32 && packed->type != ULNA_F16) || rank < 1 || rank > 2 ||
        options->groups < 1 || options->strides[0] < 1 || options->strides[1] < 1 ||
        options->dilations[0] < 1 || options->dilations[1] < 1)
        return false;
    const int64_t height = rank == 2 ? packed->kernel[0] : 1, width = packed->kernel[rank - 1];
    if ((uint64_t)(packed->inputs | packed->outputs | height | width) > PTRDIFF_MAX ||
        height == 0 || width == 0)
        return false;
    const size_t groups = (size_t)options->groups;
    *filters = (ulna_conv_filters){.type = packed->type,
                                   .groups = groups,
                                   .inputs = (size_t)packed->inputs / groups,
                                   .outputs = (size_t)packed->outputs / groups,
                                   .height = (size_t)height,
                                   .width = (size_t)width,
                                   .row_stride = (size_t)options->strides[0],
                                   .column_stride = (size_t)options->strides[1],
                                   .row_dilation = (size_t)options->dilations[0],
                                   .column_dilation = (size_t)options->dilations[1],
                                   .is_precise = options->accuracy == ULNA_ACCURACY_PRECISE,
                                   .may_sum_in_f16 = options->sum_in_f16 != 0};
    const size_t count = ulna_saturating_mul(
        ulna_saturating_mul(ulna_max((size_t)packed->outputs, 1), ulna_max(filters->inputs, 1)),
        ulna_saturating_mul(filters->height, filters->width));
    return filters->inputs * groups == (size_t)packed->inputs &&
           filters->outputs * groups == (size_t)packed->outputs &&
           ulna_saturating_mul(count, ulna_size_of(packed->type)) <= PTRDIFF_MAX;
}

static bool is_oracle(size_t method) { return method == ulna_conv_method_count - 1; }
static bool is_empty(const ulna_conv_filters *f) { return f->inputs == 0 || f->outputs == 0; }

static const ulna_kernel *kernels_of(size_t method, const ulna_conv_filters *filters)
{
    return is_empty(filters) && !is_oracle(method) ? NULL
                                                   : ulna_conv_methods[method]->kernels(filters);
}

static size_t packed_size(const ulna_call *call, const ulna_conv_method *method,
                          const ulna_conv_filters *filters)
{
    return ulna_saturating_add(TAG_SIZE, method->packed_size(call, filters));
}

/* Takes the first method with a kernel of its own that fits, or the one whose kernel is forced. */
static ulna_status choose(ulna_call *call, const ulna_conv_filters *filters,
                          const ulna_conv_typical *typical, choice *chosen)
{
    const ulna_features usable = call->usable | ulna_half_arithmetic_if(chosen->options.sum_in_f16);
    const char *forced = call->context.kernel;
    for (;; chosen->method++) {
        const ulna_conv_method *method = ulna_conv_methods[chosen->method];
        const ulna_kernel *list = kernels_of(chosen->method, filters), *kernel = list;
        if (!list)
            continue;
        if (!forced)
            kernel = ulna_select_kernel(list, usable);
        while (forced && kernel[1].name && strcmp(kernel->name, forced) != 0)
            kernel++;
        if (!kernel[1].name && !is_oracle(chosen->method))
            continue;
        ULNA_TRY(ulna_choose_kernel_within(call, kernel, usable));
        chosen->kernel = (uint32_t)(kernel - list);
        if (forced || !method->wins || method->wins(call, filters, typical))
            return ULNA_OK;
    }
}

ulna_status ulna_conv_check_x(const ulna_call *call, const ulna_packed_filters *packed,
                              const ulna_tensor *x)
{
    ULNA_TRY(ulna_check_input(call, "x", x, ULNA_TYPE_BIT(packed->type)));
    ULNA_REQUIRE(call, x->rank == packed->spatial_rank + 2, "x", "rank must be the filters'",
                 x->rank, packed->spatial_rank + 2);
    ULNA_REQUIRE(call, x->shape[1] == packed->inputs, "x",
                 "channels must be the filters' inputs in all groups", x->shape[1], packed->inputs);
    return ULNA_OK;
}

static ulna_status check_source(const ulna_call *call, const ulna_tensor *filters)
{
    ULNA_TRY(ulna_check_input(call, "filters", filters, ULNA_FLOAT_TYPES));
    return ulna_check_image_rank(call, "filters", filters);
}

static ulna_status describe_shape(const ulna_call *call, const ulna_tensor *filters, int32_t groups,
                                  const ulna_tensor *x, ulna_packed_filters *packed)
{
    ULNA_TRY(check_source(call, filters));
    ULNA_REQUIRE(call, groups > 0, "groups", "must be positive", groups);
    ULNA_REQUIRE(call, filters->shape[0] % groups == 0, "groups",
                 "must divide the outputs (groups, outputs)", groups, filters->shape[0]);
    ULNA_REQUIRE(call, !x || x->rank < 2 || x->shape[1] % groups == 0, "groups",
                 "must divide x's channels (groups, channels)", groups, x->shape[1]);
    ULNA_REQUIRE(call, filters->shape[1] <= PTRDIFF_MAX / groups, "filters",
                 "the count of all groups' inputs overflows", filters->shape[1], groups);
    *packed = (ulna_packed_filters){.type = filters->type,
                                    .spatial_rank = filters->rank - 2,
                                    .inputs = filters->shape[1] * groups,
                                    .outputs = filters->shape[0]};
    for (int32_t axis = 2; axis < filters->rank; axis++) {
        ULNA_REQUIRE(call, filters->shape[axis] > 0, "filters",
                     "the kernel's extents must be positive (axis)", axis);
        packed->kernel[axis - 2] = filters->shape[axis];
    }
    return ULNA_OK;
}

static ulna_status find_typical(const ulna_call *call, const ulna_packed_filters *packed,
                                const ulna_tensor *x, const ulna_window *window,
                                ulna_conv_typical *typical)
{
    *typical =
        (ulna_conv_typical){packed->spatial_rank == 2 ? TYPICAL_EXTENT : 1, TYPICAL_EXTENT, true};
    if (!x)
        return ulna_check_window(call, window, packed->spatial_rank);
    ulna_window_axis rows, columns;
    ULNA_TRY(ulna_conv_check_x(call, packed, x));
    ULNA_TRY(ulna_place_window(call, window, packed->kernel, false, x, &rows, &columns));
    if (rows.output && columns.output)
        *typical = (ulna_conv_typical){rows.output, columns.output, false};
    return ULNA_OK;
}

ulna_status ulna_describe_packed_filters(const ulna_context *context, const ulna_tensor *filters,
                                         const ulna_tensor *x, ulna_packed_filters *packed,
                                         const ulna_conv_options *options)
{
    ulna_call call;
    ulna_plan unused;
    ulna_conv_options given = ULNA_CONV_OPTIONS_INIT;
    ulna_packed_filters described;
    ulna_conv_typical typical;
    ulna_conv_filters shape;
    ULNA_TRY(ulna_call_begin(&call, context));
    call.context.plan = &unused; /* so that the checks ask for no data */
    ULNA_TRY(ULNA_READ_OPTIONS(&call, options, &given));
    ULNA_TRY(describe_shape(&call, filters, given.groups, x, &described));
    ULNA_TRY(find_typical(&call, &described, x, &given.window, &typical));
    ULNA_REQUIRE(&call, packed, "packed", "must not be null");

    choice chosen = {.build = BUILD,
                     .usable = call.usable,
                     .sve_bits = sve_bits_of(call.usable),
                     .options = fixed_options_of(&call, &described, &given)};
    ULNA_REQUIRE(&call, read_shape(&described, &chosen.options, &shape), "filters",
                 "the packed size overflows");
    ULNA_TRY(choose(&call, &shape, &typical, &chosen));
    chosen.variant = call.variant;
    described.size = packed_size(&call, ulna_conv_methods[chosen.method], &shape);
    ULNA_REQUIRE(&call, described.size <= PTRDIFF_MAX, "filters", "the packed size overflows");
    memcpy(described.method, &chosen, sizeof chosen);
    *packed = described;
    return ULNA_OK;
}

/* Null unless the choice is one that could have been made for these filters. */
static const ulna_kernel *kernel_of(const choice *chosen, const ulna_conv_filters *filters)
{
    if (chosen->method >= ulna_conv_method_count || (uint32_t)chosen->variant >= ULNA_VARIANT_COUNT)
        return NULL;
    const ulna_kernel *kernel = kernels_of(chosen->method, filters);
    for (uint32_t i = 0; kernel && i < chosen->kernel; i++)
        kernel = kernel[1].name ? kernel + 1 : NULL;
    if (!kernel || (!kernel[1].name && !is_oracle(chosen->method)))
        return NULL;
    const bool allows_half = chosen->options.sum_in_f16 && filters->type == ULNA_F16;
    return kernel->needs & ~(chosen->usable | (allows_half ? ULNA_HALF_ARITHMETIC : 0)) ? NULL
                                                                                        : kernel;
}

/* Gives the call the features and the kernel that the filters were described with. */
static ulna_status restore_choice(ulna_call *call, const char *name, const choice *chosen,
                                  const ulna_kernel *kernel)
{
    const ulna_context *context = &call->context;
    if (context->kernel && strcmp(context->kernel, kernel->name) != 0)
        return ULNA_FAIL(call, ULNA_UNSUPPORTED, "context",
                         "kernel must be the one that the filters were described for");
    ULNA_REQUIRE(call, context->variant == ULNA_VARIANT_AUTO || context->variant == chosen->variant,
                 name, "packed for another variant (packed, running)", chosen->variant,
                 context->variant);
    const ulna_features missing = chosen->usable & ~call->usable & ~ULNA_ANY_SVE_LENGTH;
    ULNA_REQUIRE(call, !missing, name,
                 "packed with features that are missing, disabled or above the variant (bits)",
                 missing);
    ULNA_REQUIRE(call, chosen->sve_bits == sve_bits_of(chosen->usable), name,
                 "packed for another SVE length (packed, running)", chosen->sve_bits,
                 sve_bits_of(chosen->usable));
    call->usable = chosen->usable;
    call->variant = chosen->variant;
    call->kernel = kernel;
    return ULNA_OK;
}

/* Checks all of a caller's view but the contents. */
static ulna_status view_filters(ulna_call *call, const char *name,
                                const ulna_packed_filters *packed, choice *chosen,
                                ulna_conv_filters *filters)
{
    ULNA_REQUIRE(call, packed, name, "must not be null");
    if (packed->reserved[0] || packed->reserved[1] || packed->reserved[2])
        return ULNA_FAIL(call, ULNA_UNSUPPORTED, name, "reserved fields must be null");
    memcpy(chosen, packed->method, sizeof *chosen);
    const ulna_kernel *kernel = NULL;
    if (chosen->build == BUILD && read_shape(packed, &chosen->options, filters))
        kernel = kernel_of(chosen, filters);
    ULNA_REQUIRE(call, kernel, name,
                 "must be as this build's ulna_describe_packed_filters filled it in");
    ULNA_TRY(restore_choice(call, name, chosen, kernel));
    if (ulna_call_is_asked(call))
        return ULNA_OK;
    const size_t size = packed_size(call, ulna_conv_methods[chosen->method], filters);
    ULNA_REQUIRE(call, packed->size >= size && size <= PTRDIFF_MAX, name,
                 "size is too small (given, needed)", (int64_t)packed->size, (int64_t)size);
    ULNA_REQUIRE(call, packed->data, name, "data must not be null");
    ULNA_REQUIRE(call, (uintptr_t)packed->data % sizeof(float) == 0, name,
                 "data must be aligned to 4 bytes");
    filters->packed = (char *)packed->data + TAG_SIZE;
    filters->size = size - TAG_SIZE;
    return ULNA_OK;
}

ulna_status ulna_conv_check_filters_apart(const ulna_call *call, const ulna_conv_filters *filters,
                                          const ulna_tensor *tensor)
{
    if (!filters->packed)
        return ULNA_OK;
    const ulna_tensor bytes = {ULNA_U8,
                               1,
                               {(int64_t)(TAG_SIZE + filters->size)},
                               {1},
                               .data = (char *)filters->packed - TAG_SIZE};
    return ulna_check_apart(call, "filters", &bytes, tensor);
}

ulna_status ulna_pack_filters(const ulna_context *context, const ulna_tensor *filters,
                              const ulna_packed_filters *packed)
{
    ulna_call call;
    choice chosen;
    ulna_conv_filters opened;
    ULNA_TRY(ulna_call_begin(&call, context));
    ULNA_TRY(check_source(&call, filters));
    ULNA_TRY(view_filters(&call, "packed", packed, &chosen, &opened));
    ULNA_REQUIRE(&call, filters->type == packed->type, "filters",
                 "type must be the described one (given, described)", filters->type, packed->type);
    const int64_t shape[] = {packed->outputs, (int64_t)opened.inputs, packed->kernel[0],
                             packed->kernel[1]};
    ULNA_TRY(ulna_check_shape(&call, "filters", filters, packed->spatial_rank + 2, shape));
    ULNA_TRY(ulna_conv_check_filters_apart(&call, &opened, filters));
    if (ulna_call_answer(&call) || call.context.part > 0)
        return ULNA_OK;

    const ulna_conv_method *method = ulna_conv_methods[chosen.method];
    memset(packed->data, 0, TAG_SIZE + (method->packs_every_byte ? 0 : opened.size));
    memcpy(packed->data, packed, DESCRIPTION_SIZE);
    const ulna_image axes = ulna_image_of(filters, filters->rank);
    const ulna_conv_source source = {axes.data, axes.batch_stride, axes.channel_stride,
                                     axes.row_stride, axes.pixel_stride};
    if (!is_empty(&opened))
        method->pack(&call, &opened, &source);
    return ULNA_OK;
}

ulna_status ulna_conv_open_filters(ulna_call *call, const ulna_packed_filters *packed,
                                   const ulna_conv_options *options,
                                   const ulna_conv_method **method, ulna_conv_filters *filters)
{
    choice chosen;
    ULNA_TRY(view_filters(call, "filters", packed, &chosen, filters));
    *method = ulna_conv_methods[chosen.method];
    const fixed_options given = fixed_options_of(call, packed, options), *fixed = &chosen.options;
    ULNA_REQUIRE(call, given.groups == fixed->groups, "groups",
                 "must be as the filters were described (given, described)", given.groups,
                 fixed->groups);
    ULNA_REQUIRE(call, given.sum_in_f16 == fixed->sum_in_f16, "sum_in_f16",
                 "must be as the filters were described");
    ULNA_REQUIRE(call, given.accuracy == fixed->accuracy, "context",
                 "accuracy must be as the filters were described");
    if (memcmp(&given, fixed, sizeof given) != 0) {
        ULNA_TRY(ulna_check_window(call, &options->window, packed->spatial_rank));
        return ULNA_FAIL(call, ULNA_INVALID_ARGUMENT, "window",
                         "strides and dilations must be as the filters were described");
    }
    ULNA_REQUIRE(call, !filters->packed || memcmp(packed->data, packed, DESCRIPTION_SIZE) == 0,
                 "filters", "data must come from ulna_pack_filters, with this description");
    return ULNA_OK;
}
