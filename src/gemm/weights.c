#include "src/gemm/weights.h"

#include <string.h>

#include "src/core/check.h"
#include "src/core/select.h"
#include "ulna/version.h"

#define TAG_MAGIC UINT32_C(0x616e6c75)
#define TAG_LAYOUT 2 /* raise it when the tag or an order of bytes changes */

/* It names the format and not the kernel, so any kernel of that format accepts it. */
typedef struct {
    uint32_t magic;
    uint32_t build;
    int32_t variant;
    int32_t panel_width;
    int32_t order;
    int32_t kr;
    int64_t type;
    int64_t inputs;
    int64_t outputs;
} weights_tag;

/* Follows that tag. Quantized weights are for one kernel, which its needs and its place name. */
typedef struct {
    int32_t format;
    int32_t layout;
    uint32_t needs;
    uint32_t kernels_after;
} quantized_tag;

_Static_assert(sizeof(weights_tag) + sizeof(quantized_tag) <= ULNA_GEMM_TAG_SIZE, "both tags fit");

static quantized_tag quantized_tag_of(const ulna_call *call, const ulna_gemm_weights *weights)
{
    quantized_tag tag = {(int32_t)weights->layout.format, ulna_layout_word(&weights->layout),
                         call->kernel->needs, 0};
    while (call->kernel[tag.kernels_after + 1].name)
        tag.kernels_after++;
    return tag;
}

static weights_tag tag_of(const ulna_call *call, const ulna_gemm_weights *weights)
{
    const ulna_gemm_format *format = &weights->kernel.weights;
    return (weights_tag){.magic = TAG_MAGIC,
                         .build = ULNA_VERSION_MAJOR << 24 | ULNA_VERSION_MINOR << 16 |
                                  ULNA_VERSION_PATCH << 8 | TAG_LAYOUT,
                         .variant = call->variant,
                         .panel_width = (int32_t)format->panel_width,
                         .order = (int32_t)format->order,
                         .kr = (int32_t)format->kr,
                         .type = format->type,
                         .inputs = (int64_t)weights->inputs,
                         .outputs = (int64_t)weights->outputs};
}

void ulna_gemm_write_tag(const ulna_call *call, const ulna_gemm_weights *weights)
{
    const weights_tag tag = tag_of(call, weights);
    char *to = memset(weights->panels - ULNA_GEMM_TAG_SIZE, 0, ULNA_GEMM_TAG_SIZE);
    memcpy(to, &tag, sizeof tag);
    if (ulna_gemm_is_quantized(weights)) {
        const quantized_tag more = quantized_tag_of(call, weights);
        memcpy(to + sizeof tag, &more, sizeof more);
    }
}

static ULNA_NOINLINE ulna_status check_quantized_tag(const ulna_call *call,
                                                     const ulna_gemm_weights *weights)
{
    const quantized_tag wanted = quantized_tag_of(call, weights);
    quantized_tag tag;
    memcpy(&tag, weights->panels - ULNA_GEMM_TAG_SIZE + sizeof(weights_tag), sizeof tag);
    ULNA_REQUIRE(call, tag.format == wanted.format, "weights", "packed in another format");
    ULNA_REQUIRE(
        call, tag.layout == wanted.layout, "weights",
        "packed with another x_format, block size, or type of codes, scales or zero points");
    ULNA_REQUIRE(call, tag.needs == wanted.needs && tag.kernels_after == wanted.kernels_after,
                 "weights", "packed for another CPU or kernel (features packed, running)",
                 tag.needs, wanted.needs);
    return ULNA_OK;
}

static ulna_status check_tag(const ulna_call *call, const ulna_gemm_weights *weights)
{
    const weights_tag wanted = tag_of(call, weights);
    weights_tag tag;
    memcpy(&tag, weights->panels - ULNA_GEMM_TAG_SIZE, sizeof tag);
    ULNA_REQUIRE(call, tag.magic == wanted.magic, "weights",
                 "data must come from ulna_pack_weights or ulna_pack_quantized_weights");
    ULNA_REQUIRE(call, tag.build == wanted.build, "weights", "packed by another build of ulna");
    ULNA_REQUIRE(call,
                 tag.type == wanted.type && tag.inputs == wanted.inputs &&
                     tag.outputs == wanted.outputs,
                 "weights", "packed with another type or shape (type, inputs, outputs)", tag.type,
                 tag.inputs, tag.outputs);
    if (ulna_gemm_is_quantized(weights))
        ULNA_TRY(check_quantized_tag(call, weights));
    ULNA_REQUIRE(call, tag.variant == wanted.variant, "weights",
                 "packed for another variant (packed, running)", tag.variant, wanted.variant);
    ULNA_REQUIRE(call, tag.order == wanted.order && tag.kr == wanted.kr, "weights",
                 "packed in another kernel's format (order and kr packed, running)", tag.order,
                 tag.kr, wanted.order, wanted.kr);
    ULNA_REQUIRE(call, tag.panel_width == wanted.panel_width, "weights",
                 "packed for another vector length (panel width packed, running)", tag.panel_width,
                 wanted.panel_width);
    return ULNA_OK;
}

/* Null if weights cannot have this type. */
static const ulna_kernel *list_for(ulna_type type)
{
    switch (type) {
    case ULNA_F32:
        return ulna_gemm_f32_list;
    case ULNA_F16:
        return ulna_gemm_f16_list;
    default:
        return NULL;
    }
}

/* For the kernel in `weights`. */
ULNA_INLINE ulna_status lay_out_panels(const ulna_call *call, size_t inputs, size_t outputs,
                                       ulna_gemm_weights *weights)
{
    const ulna_gemm_format *format = &weights->kernel.weights;
    weights->inputs = inputs;
    weights->outputs = outputs;
    weights->panel_size = ulna_gemm_panel_size(format, inputs);
    const size_t panels = ulna_divide_up(outputs, format->panel_width);
    weights->size =
        ulna_saturating_add(ULNA_GEMM_TAG_SIZE, ulna_saturating_mul(weights->panel_size, panels));
    weights->panels = NULL;
    ULNA_REQUIRE(call, weights->size <= PTRDIFF_MAX, "weights", "the packed size overflows",
                 (int64_t)inputs, (int64_t)outputs);
    return ULNA_OK;
}

ulna_status ulna_gemm_lay_out_weights(ulna_call *call, ulna_features offers, ulna_type type,
                                      int64_t inputs, int64_t outputs, ulna_gemm_weights *weights)
{
    ULNA_REQUIRE(call, (uint64_t)inputs <= PTRDIFF_MAX && (uint64_t)outputs <= PTRDIFF_MAX,
                 "weights", "inputs and outputs must be valid extents", inputs, outputs);
    /* As in a tensor, an empty axis counts as 1, so that it cannot hide an absurd other one. */
    const size_t count =
        ulna_saturating_mul(ulna_max((size_t)inputs, 1), ulna_max((size_t)outputs, 1));
    ULNA_REQUIRE(call, ulna_saturating_mul(count, ulna_size_of(type)) <= PTRDIFF_MAX, "weights",
                 "the packed size overflows", inputs, outputs);
    ULNA_TRY(ulna_choose_kernel(call, list_for(type), offers));
    /* As ulna_gemm_kernel_of, but in place, which saves small calls a copy. */
    memset(&weights->kernel, 0, sizeof weights->kernel);
    ((const ulna_gemm_table *)call->kernel->table)->describe(&weights->kernel);
    return lay_out_panels(call, (size_t)inputs, (size_t)outputs, weights);
}

ulna_status ulna_gemm_lay_out_quantized_weights(ulna_call *call, const ulna_weight_format *format,
                                                const ulna_quantized_layout *layout,
                                                int64_t outputs, ulna_gemm_weights *weights)
{
    ULNA_REQUIRE(call, (uint64_t)outputs <= PTRDIFF_MAX, "weights",
                 "outputs must be a valid extent", outputs);
    ulna_quantized_kernel kernel;
    ULNA_TRY(ulna_choose_quantized_kernel(call, format, layout, &kernel));
    weights->kernel = kernel.gemm;
    weights->layout = *layout;
    weights->pack_panel = kernel.pack_panel;
    weights->decode_column = kernel.decode_column;
    return lay_out_panels(call, layout->inputs, (size_t)outputs, weights);
}

static ULNA_NOINLINE ulna_status lay_out_quantized_view(ulna_call *call, const char *name,
                                                        const ulna_packed_weights *packed,
                                                        ulna_gemm_weights *weights)
{
    const ulna_weight_format *format;
    ulna_quantized_layout layout;
    ULNA_TRY(ulna_read_quantized_view(call, name, packed, &format, &layout));
    return ulna_gemm_lay_out_quantized_weights(call, format, &layout, packed->outputs, weights);
}

ulna_status ulna_gemm_view_weights(ulna_call *call, ulna_features offers, const char *name,
                                   const ulna_packed_weights *packed, ulna_gemm_weights *weights)
{
    ULNA_REQUIRE(call, packed, name, "must not be null");
    if (!list_for(packed->type)) {
        ULNA_TRY(lay_out_quantized_view(call, name, packed, weights));
    } else {
        if (packed->reserved_word || packed->reserved[0] || packed->reserved[1] ||
            packed->reserved[2])
            return ULNA_FAIL(call, ULNA_UNSUPPORTED, name, "reserved fields must be null");
        ULNA_TRY(ulna_gemm_lay_out_weights(call, offers, packed->type, packed->inputs,
                                           packed->outputs, weights));
    }
    if (ulna_call_is_asked(call))
        return ULNA_OK;
    ULNA_REQUIRE(call, packed->data, name, "data must not be null");
    ULNA_REQUIRE(call, (uintptr_t)packed->data % sizeof(float) == 0, name,
                 "data must be aligned to 4 bytes");
    weights->panels = (char *)packed->data + ULNA_GEMM_TAG_SIZE;
    return ULNA_OK;
}

ulna_status ulna_gemm_check_weights_size(const ulna_call *call, const char *name,
                                         const ulna_packed_weights *packed,
                                         const ulna_gemm_weights *weights)
{
    ULNA_REQUIRE(call, packed->size >= weights->size, name, "size is too small (given, needed)",
                 (int64_t)packed->size, (int64_t)weights->size);
    return ULNA_OK;
}

ulna_status ulna_gemm_open_weights(ulna_call *call, const ulna_packed_weights *packed,
                                   const ulna_tensor *x, bool sum_in_f16,
                                   ulna_gemm_weights *weights)
{
    const ulna_features offers = ulna_half_arithmetic_if(sum_in_f16 && x && x->type == ULNA_F16);
    ULNA_TRY(ulna_gemm_view_weights(call, offers, "weights", packed, weights));
    if (ulna_call_is_asked(call))
        return ULNA_OK;
    /* The tag comes first: another vector length explains a wrong size. */
    if (packed->size >= ULNA_GEMM_TAG_SIZE)
        ULNA_TRY(check_tag(call, weights));
    return ulna_gemm_check_weights_size(call, "weights", packed, weights);
}

ulna_status ulna_gemm_check_weights_apart(const ulna_call *call, const ulna_gemm_weights *weights,
                                          const ulna_tensor *output)
{
    const char *data = weights->panels ? weights->panels - ULNA_GEMM_TAG_SIZE : NULL;
    const ulna_tensor bytes = {ULNA_U8, 1, {(int64_t)weights->size}, {1}, .data = (void *)data};
    return ulna_check_apart(call, "weights", &bytes, output);
}
