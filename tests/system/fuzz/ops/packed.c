#include "tests/system/fuzz/ops/packed.h"

#include <string.h>

#include "tests/kit/guarded.h"

void offer_tampering(call_case *c)
{
    if (breaks(c, "packed weights are well described"))
        c->tampering = (uint32_t)between(c, NO_WEIGHTS, BAD_EXTENT);
    if (breaks_in(c, OP_RULE, "packed weights are as they were packed", MAY_SHOW_IN_PLAN))
        c->tampering = (uint32_t)between(c, NO_DATA, OTHER_FORM);
}

argument *add_weights(call_case *c, int64_t inputs, int64_t outputs)
{
    argument *weights =
        add_typed(c, "weights", SHAPE(ULNA_F32, inputs, outputs), FLOAT_TYPES, -1, 1);
    weights->copied_first = true;
    offer_tampering(c);
    return weights;
}

static ulna_status pack_every_part(ulna_context *context, packer how,
                                   const ulna_packed_weights *packed)
{
    ulna_status status = how.pack(context, how.source, packed);
    if (!context)
        return status;
    const int32_t own = context->part;
    for (context->part = 0; context->part < context->part_count && !status; context->part++)
        if (context->part != own)
            status = how.pack(context, how.source, packed);
    context->part = own;
    return status;
}

void tamper_with_bytes(const call_case *c, void **data, uint64_t *size)
{
    if (c->tampering == NO_DATA)
        *data = NULL;
    else if (c->tampering == MISALIGNED)
        *data = (char *)*data + 2;
    else if (c->tampering == TOO_SMALL)
        --*size;
    else if (c->tampering == NEVER_PACKED)
        memset(*data, 0, (size_t)*size);
}

static void tamper(const call_case *c, ulna_packed_weights *packed)
{
    switch (c->tampering) {
    case UNKNOWN_TYPE:
        packed->type = ULNA_BF16;
        break;
    case RESERVED_SET:
        /* The first field of quantized weights points to their format. */
        packed->reserved[c->quantized.format ? 1 + c->seed % 2 : c->seed % 3] = packed;
        break;
    case BAD_EXTENT:
        *(c->seed & 1 ? &packed->inputs : &packed->outputs) = c->seed & 2 ? -1 : INT64_MAX;
        break;
    case OTHER_FORM:
        if (c->quantized.format)
            packed->reserved[0] =
                (void *)(c->quantized.format == ulna_format_q4_0() ? ulna_format_iq4_nl()
                                                                   : ulna_format_q4_0());
        else
            packed->type = ULNA_F32 + ULNA_F16 - packed->type;
        break;
    default:
        tamper_with_bytes(c, &packed->data, &packed->size);
    }
}

ulna_status pack_and_call(const call_case *c, const call_pointers *p, packer how, packed_call call)
{
    ulna_packed_weights packed;
    ulna_status status = how.describe(p->context, how.source, &packed);
    if (status != ULNA_OK)
        return status;
    const bool asked = p->context && p->context->plan;
    const size_t size = asked ? 0 : ((size_t)packed.size + 3) / 4 * 4;
    void *bytes = packed.data = memset(guarded_allocate(size, GUARD_AFTER), PADDING_BYTE, size);
    packed.size -= c->tampering == TOO_SMALL_TO_PACK;
    status = pack_every_part(p->context, how, &packed);
    if (asked)
        packed.data = NULL;
    if (!asked || c->tampering < NO_DATA)
        tamper(c, &packed);
    if (status == ULNA_OK)
        status = call(c, p, c->tampering == NO_WEIGHTS ? NULL : &packed);
    guarded_free(bytes);
    return status;
}

static ulna_status describe_floats(const ulna_context *context, const void *source,
                                   ulna_packed_weights *packed)
{
    return ulna_describe_packed_weights(context, source, packed);
}

static ulna_status pack_floats(const ulna_context *context, const void *source,
                               const ulna_packed_weights *packed)
{
    return ulna_pack_weights(context, source, packed);
}

ulna_status call_with_packed(const call_case *c, const call_pointers *p, const ulna_tensor *weights,
                             packed_call call)
{
    return pack_and_call(c, p, (packer){weights, describe_floats, pack_floats}, call);
}
