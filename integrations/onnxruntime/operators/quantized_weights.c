#include "operators/operators.h"

void pack_quantized(job *j, const ulna_quantized_weights *weights, memory_source *obtain,
                    ulna_packed_weights *packed)
{
    if (!j->status && !packed->data &&
        note_status(j, ulna_describe_quantized_weights(&j->context, weights, packed)))
        packed->data = obtain(j, packed->size);
    if (has_data(j))
        note_status(j, ulna_pack_quantized_weights(&j->context, weights, packed));
}

void pack_codes(job *j, ulna_tensor codes, memory_source *obtain, ulna_packed_weights *packed)
{
    static const float one = 1;
    static const ulna_tensor unit_scale = {.type = ULNA_F32, .data = (void *)&one};
    ulna_quantized_weights weights = ULNA_QUANTIZED_WEIGHTS_INIT;
    weights.format = ulna_format_i8();
    weights.x_format = ULNA_X_UINT8_TENSOR;
    weights.inputs = codes.shape[1];
    weights.codes = &codes;
    weights.scales = &unit_scale;
    pack_quantized(j, &weights, obtain, packed);
}
