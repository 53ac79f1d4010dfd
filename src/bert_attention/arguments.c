#include "src/bert_attention/arguments.h"

#include <math.h>

#include "src/core/check.h"
#include "src/gemm/operands.h"

static ulna_status check_hidden_sizes(const ulna_call *call, ulna_bert_arguments *a, int32_t heads)
{
    const int64_t outputs = (int64_t)a->weights.outputs, given = a->options.value_hidden_size;
    ULNA_REQUIRE(call, heads >= 1, "heads", "must be at least 1", heads);
    ULNA_REQUIRE(call, given != 0 || outputs % 3 == 0, "weights",
                 "outputs must be three equal parts, unless value_hidden_size is set", outputs);
    const int64_t value = given ? given : outputs / 3, key = (outputs - value) / 2;
    ULNA_REQUIRE(call, value >= 0 && key >= 0 && 2 * key + value == outputs, "value_hidden_size",
                 "must leave two equal parts of the weights' outputs", value, outputs);
    ULNA_REQUIRE(call, key % heads == 0 && value % heads == 0, "heads",
                 "must divide the hidden sizes (heads, key, value)", heads, key, value);
    a->heads = (size_t)heads;
    a->head_sizes[ULNA_BERT_QUERY] = a->head_sizes[ULNA_BERT_KEY] = (size_t)(key / heads);
    a->head_sizes[ULNA_BERT_VALUE] = (size_t)(value / heads);
    return ULNA_OK;
}

static ulna_status check_cache_shape(const ulna_call *call, const ulna_bert_arguments *a,
                                     const char *name, const ulna_tensor *cache)
{
    const int64_t shape[] = {2, (int64_t)a->batches, (int64_t)a->heads,
                             cache->rank == 5 ? cache->shape[3] : 0,
                             (int64_t)a->head_sizes[ULNA_BERT_KEY]};
    return ulna_check_shape(call, name, cache, 5, shape);
}

static ulna_status check_caches(const ulna_call *call, ulna_bert_arguments *a)
{
    const ulna_tensor *past = a->options.past, *present = a->options.present;
    const int32_t length = a->options.past_length;
    ULNA_REQUIRE(call, length >= 0, "past_length", "must not be negative", length);
    ULNA_REQUIRE(call, !past || length == 0, "past_length", "must be 0 with a past tensor", length);
    ULNA_REQUIRE(call, present || (!past && length == 0), "present", "is needed with a past");
    a->past_tokens = (size_t)length;
    a->keys = a->past_tokens + a->tokens;
    if (!present)
        return ULNA_OK;

    const size_t key_size = a->head_sizes[ULNA_BERT_KEY],
                 value_size = a->head_sizes[ULNA_BERT_VALUE];
    ULNA_REQUIRE(call, key_size == value_size, "present", "needs equal head sizes (key, value)",
                 (int64_t)key_size, (int64_t)value_size);
    ULNA_TRY(ulna_check_writable(call, "present", present, ULNA_FLOAT_TYPES));
    ULNA_TRY(check_cache_shape(call, a, "present", present));
    if (past) {
        ULNA_TRY(ulna_check_input(call, "past", past, ULNA_TYPE_BIT(present->type)));
        ULNA_TRY(check_cache_shape(call, a, "past", past));
        a->past_tokens = (size_t)past->shape[3];
        a->keys += a->past_tokens;
    }
    ULNA_REQUIRE(call, (size_t)present->shape[3] >= a->keys, "present",
                 "must have a row for each past and new token (rows, tokens)", present->shape[3],
                 (int64_t)a->keys);
    return ULNA_OK;
}

static ulna_status check_mask_index(const ulna_call *call, ulna_bert_arguments *a)
{
    static const ulna_bert_attention_options defaults = ULNA_BERT_ATTENTION_OPTIONS_INIT;
    const ulna_tensor *mask = a->options.mask_index;
    const float filter = a->options.mask_filter_value;
    const int64_t batches = (int64_t)a->batches, keys = (int64_t)a->keys;
    ULNA_REQUIRE(call, filter < INFINITY, "mask_filter_value", "must not be NaN or +inf");
    a->mask = ULNA_BERT_MASK_NONE;
    if (!mask)
        return ULNA_OK;
    ULNA_TRY(ulna_check_input(call, "mask_index", mask, ULNA_TYPE_BIT(ULNA_I32)));
    if (mask->rank == 0 || mask->rank > 3)
        return ULNA_FAIL(call, ULNA_UNSUPPORTED, "mask_index", "rank must be 1, 2 or 3",
                         mask->rank);

    const int64_t count = mask->shape[0];
    if (mask->rank == 1) {
        ULNA_REQUIRE(call,
                     count == batches || count - batches == batches ||
                         count - batches - 2 == 2 * batches,
                     "mask_index", "a list must have B, 2 B or 3 B + 2 entries (entries, B)", count,
                     batches);
        a->mask = filter == defaults.mask_filter_value ? ULNA_BERT_MASK_EXCLUDING_LENGTHS
                                                       : ULNA_BERT_MASK_PENALIZING_LENGTHS;
    } else if (mask->rank == 3 || mask->shape[1] != 1 || (count != 1 && count != batches)) {
        const int64_t shape[] = {batches, mask->rank == 2 ? keys : (int64_t)a->tokens, keys};
        ULNA_TRY(ulna_check_shape(call, "mask_index", mask, mask->rank, shape));
        a->mask = ULNA_BERT_MASK_ENTRIES;
    }
    if (filter == 0)
        a->mask = ULNA_BERT_MASK_NONE;
    return ULNA_OK;
}

static ulna_status check_attention_bias(const ulna_call *call, const ulna_bert_arguments *a)
{
    const ulna_tensor *bias = a->options.attention_bias;
    if (!bias)
        return ULNA_OK;
    ULNA_TRY(ulna_check_input(call, "attention_bias", bias, ULNA_FLOAT_TYPES));
    const int64_t shape[] = {bias->rank == 4 && bias->shape[0] == 1 ? 1 : (int64_t)a->batches,
                             bias->rank == 4 && bias->shape[1] == 1 ? 1 : (int64_t)a->heads,
                             (int64_t)a->tokens, (int64_t)a->keys};
    return ulna_check_shape(call, "attention_bias", bias, 4, shape);
}

static ulna_status check_inputs_apart(const ulna_call *call, const ulna_bert_arguments *a,
                                      const ulna_tensor *output)
{
    ULNA_TRY(ulna_check_apart(call, "x", a->x, output));
    ULNA_TRY(ulna_check_apart(call, "bias", a->options.bias, output));
    ULNA_TRY(ulna_check_apart(call, "mask_index", a->options.mask_index, output));
    ULNA_TRY(ulna_check_apart(call, "attention_bias", a->options.attention_bias, output));
    ULNA_TRY(ulna_check_apart(call, "past", a->options.past, output));
    return ulna_gemm_check_weights_apart(call, &a->weights, output);
}

ulna_status ulna_check_bert_arguments(ulna_call *call, ulna_bert_arguments *a,
                                      const ulna_packed_weights *weights, int32_t heads)
{
    ULNA_TRY(ulna_check_reserved(call, a->options.reserved));
    ULNA_REQUIRE(call, isfinite(a->options.scale), "scale", "must be finite");
    if (weights && weights->type == ULNA_U8)
        return ULNA_FAIL(call, ULNA_UNSUPPORTED, "weights",
                         "type must be f32 or f16: BERT attention takes no quantized weights");
    ULNA_TRY(ulna_gemm_open_weights(call, weights, a->x, a->options.sum_in_f16, &a->weights));
    ULNA_TRY(ulna_gemm_check_operands(call, a->x, &a->weights, a->options.bias));
    ULNA_REQUIRE(call, a->x->rank == 3, "x", "rank must be 3", a->x->rank);
    a->batches = (size_t)a->x->shape[0];
    a->tokens = (size_t)a->x->shape[1];
    ULNA_TRY(check_hidden_sizes(call, a, heads));
    const int64_t shape[] = {a->x->shape[0], a->x->shape[1],
                             (int64_t)(a->heads * a->head_sizes[ULNA_BERT_VALUE])};
    ULNA_TRY(ulna_check_output(call, "y", &a->y, a->x->type, 3, shape));
    ULNA_TRY(check_caches(call, a));
    ULNA_TRY(check_mask_index(call, a));
    ULNA_TRY(check_attention_bias(call, a));
    ULNA_TRY(check_inputs_apart(call, a, a->y));
    if (!a->options.present)
        return ULNA_OK;
    ULNA_TRY(check_inputs_apart(call, a, a->options.present));
    return ulna_check_apart(call, "present", a->options.present, a->y);
}

ulna_kept_keys ulna_bert_kept_keys(const ulna_bert_arguments *a, size_t batch)
{
    const ulna_tensor *list = a->options.mask_index;
    ulna_kept_keys kept = {0, (int64_t)a->keys};
    if (!list || list->rank != 1)
        return kept;
    const ptrdiff_t stride = ulna_byte_stride(list, 0);
    kept.end = ulna_read_index(ULNA_I32, ulna_step(list->data, batch, stride));
    if ((size_t)list->shape[0] == 2 * a->batches)
        kept.start = ulna_read_index(ULNA_I32, ulna_step(list->data, a->batches + batch, stride));
    return kept;
}

ulna_status ulna_check_bert_lengths(const ulna_call *call, const ulna_bert_arguments *a)
{
    for (size_t batch = 0; batch < a->batches; batch++) {
        const ulna_kept_keys kept = ulna_bert_kept_keys(a, batch);
        if ((uint64_t)kept.start > a->keys || (uint64_t)kept.end > a->keys)
            return ULNA_FAIL(call, ULNA_INDEX_OUT_OF_RANGE, "mask_index",
                             "lengths and starts must be from 0 to T (batch, start, length, T)",
                             (int64_t)batch, kept.start, kept.end, (int64_t)a->keys);
    }
    return ULNA_OK;
}
