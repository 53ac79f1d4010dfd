#include "src/linear/weights.h"

#include <string.h>

#include "src/core/check.h"
#include "src/core/loop.h"
#include "src/core/tasks.h"
#include "ulna/version.h"

/* At 256 bits NEON has the same peak, widens f16 faster, and fits whole fp16 sums in one block. */
#define SVE_BITS(type) ((type) == ULNA_F32 ? 256 : 384)

#define TAG_SIZE 64 /* keeps the panels on cache lines */
#define TAG_MAGIC UINT32_C(0x616e6c75)
#define TAG_LAYOUT 1 /* raise it when the order of the bytes changes */

typedef struct {
    uint32_t magic;
    uint32_t build;
    int32_t variant;
    int32_t width;
    int64_t type;
    int64_t inputs;
    int64_t outputs;
} weights_tag;

static weights_tag tag_of(const ulna_panels *panels)
{
    return (weights_tag){.magic = TAG_MAGIC,
                         .build = ULNA_VERSION_MAJOR << 24 | ULNA_VERSION_MINOR << 16 |
                                  ULNA_VERSION_PATCH << 8 | TAG_LAYOUT,
                         .variant = panels->variant,
                         .width = (int32_t)panels->width,
                         .type = panels->type,
                         .inputs = (int64_t)panels->inputs,
                         .outputs = (int64_t)panels->outputs};
}

static ulna_status lay_out(const ulna_call *call, ulna_type type, int64_t inputs, int64_t outputs,
                           ulna_panels *panels)
{
    ULNA_REQUIRE(call, (uint64_t)inputs <= PTRDIFF_MAX && (uint64_t)outputs <= PTRDIFF_MAX,
                 "weights", "inputs and outputs must be valid extents", inputs, outputs);
    /* As in a tensor, an empty axis counts as 1, so that it cannot hide an absurd other one. */
    const size_t count =
        ulna_saturating_mul(ulna_max((size_t)inputs, 1), ulna_max((size_t)outputs, 1));
    ULNA_REQUIRE(call, ulna_saturating_mul(count, ulna_type_size(type)) <= PTRDIFF_MAX, "weights",
                 "the packed size overflows", inputs, outputs);
    panels->variant = ulna_best_variant(call, SVE_BITS(type));
    panels->type = type;
    panels->inputs = (size_t)inputs;
    panels->outputs = (size_t)outputs;
    panels->width = ULNA_KERNELS(linear, panels->variant)->panel_width();
    panels->row_size = panels->width * ulna_type_size(type);
    panels->panel_size = ulna_saturating_mul(panels->inputs, panels->row_size);
    panels->size = ulna_saturating_add(
        TAG_SIZE,
        ulna_saturating_mul(panels->panel_size, ulna_divide_up(panels->outputs, panels->width)));
    panels->first = NULL;
    ULNA_REQUIRE(call, panels->size <= PTRDIFF_MAX, "weights", "the packed size overflows", inputs,
                 outputs);
    return ULNA_OK;
}

static ulna_status check_view(const ulna_call *call, const char *name,
                              const ulna_packed_weights *packed, ulna_panels *panels)
{
    ULNA_REQUIRE(call, packed, name, "must not be null");
    if (packed->type != ULNA_F32 && packed->type != ULNA_F16)
        return ULNA_FAIL(call, ULNA_UNSUPPORTED, name, "type must be f32 or f16", packed->type);
    if (packed->reserved_word || packed->reserved[0] || packed->reserved[1] || packed->reserved[2])
        return ULNA_FAIL(call, ULNA_UNSUPPORTED, name, "reserved fields must be null");
    ULNA_TRY(lay_out(call, packed->type, packed->inputs, packed->outputs, panels));
    if (ulna_call_is_asked(call))
        return ULNA_OK;
    ULNA_REQUIRE(call, packed->data, name, "data must not be null");
    ULNA_REQUIRE(call, (uintptr_t)packed->data % sizeof(float) == 0, name,
                 "data must be aligned to 4 bytes");
    panels->first = (char *)packed->data + TAG_SIZE;
    return ULNA_OK;
}

static ulna_status check_size(const ulna_call *call, const char *name,
                              const ulna_packed_weights *packed, const ulna_panels *panels)
{
    ULNA_REQUIRE(call, packed->size >= panels->size, name, "size is too small (given, needed)",
                 (int64_t)packed->size, (int64_t)panels->size);
    return ULNA_OK;
}

static ulna_status check_tag(const ulna_call *call, const void *data, const ulna_panels *panels)
{
    const weights_tag wanted = tag_of(panels);
    weights_tag tag;
    memcpy(&tag, data, sizeof tag);
    ULNA_REQUIRE(call, tag.magic == wanted.magic, "weights",
                 "data must come from ulna_pack_weights");
    ULNA_REQUIRE(call, tag.build == wanted.build, "weights", "packed by another build of ulna");
    ULNA_REQUIRE(call,
                 tag.type == wanted.type && tag.inputs == wanted.inputs &&
                     tag.outputs == wanted.outputs,
                 "weights", "packed with another type or shape (type, inputs, outputs)", tag.type,
                 tag.inputs, tag.outputs);
    ULNA_REQUIRE(call, tag.variant == wanted.variant, "weights",
                 "packed for another variant (packed, running)", tag.variant, wanted.variant);
    ULNA_REQUIRE(call, tag.width == wanted.width, "weights",
                 "packed for another vector length (panel width packed, running)", tag.width,
                 wanted.width);
    return ULNA_OK;
}

ulna_status ulna_open_weights(const ulna_call *call, const ulna_packed_weights *packed,
                              ulna_panels *panels)
{
    ULNA_TRY(check_view(call, "weights", packed, panels));
    if (ulna_call_is_asked(call))
        return ULNA_OK;
    /* The tag comes first: another vector length explains a wrong size. */
    if (packed->size >= TAG_SIZE)
        ULNA_TRY(check_tag(call, packed->data, panels));
    return check_size(call, "weights", packed, panels);
}

ulna_status ulna_check_weights_apart(const ulna_call *call, const ulna_packed_weights *packed,
                                     const ulna_panels *panels, const ulna_tensor *output)
{
    const ulna_tensor bytes =
        ulna_dense_1d(ULNA_U8, panels->first ? packed->data : NULL, (int64_t)panels->size);
    return ulna_check_apart(call, "weights", &bytes, output);
}

static ulna_status check_matrix(const ulna_call *call, const ulna_tensor *weights)
{
    ULNA_TRY(ulna_check_input(call, "weights", weights, ULNA_FLOAT_TYPES));
    ULNA_REQUIRE(call, weights->rank == 2, "weights", "rank must be 2", weights->rank);
    return ULNA_OK;
}

ulna_status ulna_describe_packed_weights(const ulna_context *context, const ulna_tensor *weights,
                                         ulna_packed_weights *packed)
{
    ulna_call call;
    ulna_plan unused;
    ulna_panels panels;
    ULNA_TRY(ulna_call_begin(&call, context));
    call.context.plan = &unused; /* so that the checks ask for no data */
    ULNA_TRY(check_matrix(&call, weights));
    ULNA_REQUIRE(&call, packed, "packed", "must not be null");
    ULNA_TRY(lay_out(&call, weights->type, weights->shape[0], weights->shape[1], &panels));
    *packed = (ulna_packed_weights){.type = weights->type,
                                    .inputs = weights->shape[0],
                                    .outputs = weights->shape[1],
                                    .size = panels.size};
    return ULNA_OK;
}

typedef struct {
    const ulna_tensor *weights;
    ulna_panels panels;
} pack_job;

static void pack_panel(const pack_job *job, size_t panel)
{
    const ulna_panels *panels = &job->panels;
    const size_t element_size = ulna_type_size(panels->type), column = panel * panels->width;
    const size_t columns = ulna_min(panels->width, panels->outputs - column);
    const ptrdiff_t row_stride = ulna_byte_stride(job->weights, 0);
    const ptrdiff_t column_stride = ulna_byte_stride(job->weights, 1);
    char *to = panels->first + panel * panels->panel_size;
    if (columns < panels->width)
        memset(to, 0, panels->panel_size);
    for (size_t k = 0; k < panels->inputs; k++, to += panels->row_size) {
        const void *row = ulna_step(job->weights->data, k, row_stride);
        ulna_copy_strided(to, (ptrdiff_t)element_size, ulna_step(row, column, column_stride),
                          column_stride, columns, element_size);
    }
}

/* Unit 0 is the tag, so that only one part writes it. */
static void pack_task(const void *argument, size_t first, size_t end, void *scratch)
{
    (void)scratch;
    const pack_job *job = argument;
    if (first == 0) {
        const weights_tag tag = tag_of(&job->panels);
        memcpy(memset(job->panels.first - TAG_SIZE, 0, TAG_SIZE), &tag, sizeof tag);
        first++;
    }
    for (; first < end; first++)
        pack_panel(job, first - 1);
}

ulna_status ulna_pack_weights(const ulna_context *context, const ulna_tensor *weights,
                              const ulna_packed_weights *packed)
{
    ulna_call call;
    pack_job job = {.weights = weights};
    const ulna_panels *panels = &job.panels;
    ULNA_TRY(ulna_call_begin(&call, context));
    ULNA_TRY(check_matrix(&call, weights));
    ULNA_TRY(check_view(&call, "packed", packed, &job.panels));
    ULNA_REQUIRE(&call,
                 packed->type == weights->type && packed->inputs == weights->shape[0] &&
                     packed->outputs == weights->shape[1],
                 "packed", "must describe these weights (type, inputs, outputs)", packed->type,
                 packed->inputs, packed->outputs);
    ULNA_TRY(check_size(&call, "packed", packed, panels));
    ULNA_TRY(ulna_check_weights_apart(&call, packed, panels, weights));
    call.variant = panels->variant;
    if (ulna_call_answer(&call))
        return ULNA_OK;
    const size_t count = panels->inputs ? ulna_divide_up(panels->outputs, panels->width) : 0;
    ulna_run_tasks(&call, 1 + count, ulna_grain_for(panels->panel_size / 4), pack_task, &job);
    return ULNA_OK;
}
