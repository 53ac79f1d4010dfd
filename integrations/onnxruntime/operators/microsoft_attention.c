/* The attention operators of ONNX Runtime's own domain. */
#include "operators/operators.h"
#include "operators/views.h"

#define DEFAULT_MASK_FILTER (-10000.0f)

void run_bert_attention(job *j)
{
    const step *s = j->step;
    const ulna_tensor *x = j->in[0], *matrix = j->in[1], *past = j->in[4];
    const int32_t heads = small_integer(s, "num_heads", 0);
    const attribute *sizes = find_attribute(s, "qkv_hidden_sizes");
    REQUIRE(j, !integer(s, "do_rotary", 0) && !integer(s, "past_present_share_buffer", 0),
            "do_rotary and past_present_share_buffer must be 0");
    REQUIRE(j, x->rank == 3 && matrix->rank == 2 && (!past || past->rank == 5) && heads > 0,
            "the input, weights and past must have ranks 3, 2 and 5, and there must be heads");
    const int64_t hidden = sizes ? sizes->integers[2] : matrix->shape[1] / 3;
    REQUIRE(j,
            hidden > 0 && hidden <= INT32_MAX &&
                (!sizes || sizes->integers[0] == sizes->integers[1]),
            "Q and K must have one size, and V one above 0");

    ulna_bert_attention_options options = ULNA_BERT_ATTENTION_OPTIONS_INIT;
    options.scale = real(s, "scale", 0);
    options.unidirectional = integer(s, "unidirectional", 0) == 1;
    options.mask_filter_value = real(s, "mask_filter_value", DEFAULT_MASK_FILTER);
    options.sum_in_f16 = j->settings->sums_in_f16;
    options.value_hidden_size = (int32_t)hidden;
    options.bias = j->in[2];
    options.mask_index = j->in[3];
    options.past = past;
    options.attention_bias = j->in[5];
    const int64_t batch = x->shape[0], keys = x->shape[1] + (past ? past->shape[3] : 0);
    if (past || is_wanted(j, 1))
        options.present =
            output(j, 1, x->type, 5, (const int64_t[]){2, batch, heads, keys, hidden / heads});
    const ulna_tensor *y = output(j, 0, x->type, 3, (const int64_t[]){batch, x->shape[1], hidden});
    ulna_packed_weights storage = {0};
    const ulna_packed_weights *weights = packed_matrix(j, matrix, &storage);
    CALL(j, ulna_bert_attention, x, weights, heads, y, &options);
}

/* One of Q, K and V from [B, S, N, 2 or 3, D]. */
static ulna_tensor unpacked(const ulna_tensor *all, int64_t index)
{
    return ulna_swap_axes(ulna_select(*all, 3, index), 1, 2);
}

static void add_biases(job *j, ulna_tensor *parts, size_t count)
{
    int64_t start = 0;
    for (ulna_tensor *x = parts; x < parts + count; x++) {
        const int64_t heads = x->shape[1], width = heads * x->shape[3];
        const ulna_tensor bias =
            with_axis(ulna_split_axis(ulna_slice(*j->in[3], 0, start, width), 0, heads), 1);
        REQUIRE(j, bias.rank == 3, "the bias must have an entry for each column of Q, K and V");
        const ulna_tensor sum = temporary(j, x->type, 4, x->shape);
        CALL(j, ulna_bias_activate, x, &bias, &sum, ulna_identity());
        *x = sum;
        start += width;
    }
}

void run_multi_head_attention(job *j)
{
    const step *s = j->step;
    const ulna_tensor *query = j->in[0], *key = j->in[1], *values = j->in[2], *mask = j->in[4];
    const int64_t heads = integer(s, "num_heads", 0);
    ulna_tensor qkv[3] = {key ? as_heads(*query, heads) : unpacked(query, 0)}, padding;
    for (int64_t i = 1; i < 3; i++)
        qkv[i] = !key     ? unpacked(query, i)
                 : values ? as_heads(*j->in[i], heads)
                          : unpacked(key, i - 1);
    REQUIRE(j, qkv[0].rank == 4 && qkv[1].rank == 4 && qkv[2].rank == 4,
            "the query, key and value must hold whole heads");
    if (j->in[3])
        add_biases(j, qkv, key && key->rank == 4 ? 1 : 3);
    const int64_t batch = qkv[0].shape[0], new_keys = qkv[1].shape[2];
    qkv[1] = joined(j, 1, j->in[6], &qkv[1]);
    qkv[2] = joined(j, 2, j->in[7], &qkv[2]);

    ulna_attention_options options = ULNA_ATTENTION_OPTIONS_INIT;
    options.scale = real(s, "scale", 0);
    /* To ONNX Runtime a lone query comes after every key. */
    options.causal = integer(s, "unidirectional", 0) == 1 && qkv[0].shape[2] > 1;
    options.query_offset = qkv[1].shape[2] - new_keys;
    options.bias = j->in[5];
    options.score_stage = ULNA_SCORES_MASKED;
    const float filter = real(s, "mask_filter_value", DEFAULT_MASK_FILTER);
    if (mask && mask->rank == 1) {
        REQUIRE(j, filter == DEFAULT_MASK_FILTER, "lengths need the default mask_filter_value");
        REQUIRE(j, mask->shape[0] == batch || mask->shape[0] == 3 * batch + 2,
                "a mask of rank 1 must have B or 3 B + 2 entries");
        padding = ulna_slice(*mask, 0, 0, batch);
        options.key_lengths = &padding;
    } else if (mask && filter != 0) {
        padding = with_axis(mask->rank == 2 ? with_axis(*mask, 1) : *mask, 1);
        options.mask = &padding;
        options.mask_penalty = filter;
    }
    attend(j, qkv, 3, &options);
}

/* Output `index`: the past, which may be the same memory, with the tokens written into it. */
static ulna_tensor updated_cache(job *j, size_t index, const ulna_tensor *past,
                                 const ulna_tensor *tokens, const ulna_tensor *starts,
                                 int64_t total)
{
    ulna_tensor shape = *tokens;
    shape.shape[2] = past && past->shape[2] > total ? past->shape[2] : total;
    const ulna_tensor *cache = output_like(j, index, &shape);
    if (!past || !has_data(j) || past->data != cache->data) {
        if (has_data(j) && cache->data)
            memset(cache->data, 0, (size_t)ulna_element_count(cache) * ulna_type_size(cache->type));
        if (past)
            CALL(j, ulna_cache_append, past, cache, NULL);
    }
    ulna_cache_append_options options = ULNA_CACHE_APPEND_OPTIONS_INIT;
    options.positions = starts;
    CALL(j, ulna_cache_append, tokens, cache, &options);
    return ulna_slice(*cache, 2, 0, total);
}

static void rotate_query_and_key(job *j, ulna_tensor *parts, const ulna_tensor *starts,
                                 bool is_first_prompt)
{
    const ulna_tensor *ids = j->in[9];
    REQUIRE(j, j->in[7] && j->in[8], "do_rotary needs both tables");
    ulna_rotary_options options = ULNA_ROTARY_OPTIONS_INIT;
    options.interleaved = integer(j->step, "rotary_interleaved", 0) == 1;
    ulna_tensor first_id;
    if (!ids) {
        options.positions = starts;
    } else if (is_first_prompt) { /* it counts up from one id */
        first_id = ulna_slice(flat(ids), 0, 0, 1);
        options.positions = &first_id;
    } else {
        options.position_ids = ids;
    }
    for (ulna_tensor *x = parts; x < parts + 2 && x->shape[2] > 0; x++) {
        const ulna_tensor rotated = temporary(j, x->type, 4, x->shape);
        CALL(j, ulna_rotary, x, j->in[7], j->in[8], &rotated, &options);
        *x = rotated;
    }
}

static void read_grouped_heads(const job *j, ulna_tensor qkv[3])
{
    const int64_t heads = small_integer(j->step, "num_heads", 0);
    const int64_t shared = small_integer(j->step, "kv_num_heads", 0);
    const ulna_tensor all = as_heads(*j->in[0], heads + 2 * shared);
    for (int64_t i = 0; i < 3; i++) {
        const int64_t start = i == 0 ? 0 : heads + (i - 1) * shared,
                      count = i == 0 ? heads : shared;
        qkv[i] =
            j->in[1] && j->in[2] ? as_heads(*j->in[i], count) : ulna_slice(all, 1, start, count);
    }
}

void run_group_query_attention(job *j)
{
    const step *s = j->step;
    const ulna_tensor *last_keys = j->in[5], *bias = j->in[10];
    REQUIRE(j,
            !integer(s, "sliding_window_cache", 0) &&
                strcmp(text(s, "k_quant_type", "NONE"), "NONE") == 0 &&
                strcmp(text(s, "v_quant_type", "NONE"), "NONE") == 0,
            "ulna lacks sliding and quantized caches");
    ulna_tensor qkv[3];
    read_grouped_heads(j, qkv);
    REQUIRE(j, qkv[0].rank == 4 && qkv[1].rank == 4 && qkv[2].rank == 4,
            "the query, key and value must hold whole heads");
    const int64_t batch = qkv[0].shape[0], heads = qkv[0].shape[1], tokens = qkv[0].shape[2];
    REQUIRE(j, ulna_element_count(last_keys) == batch && ulna_element_count(j->in[6]) == 1,
            "seqlens_k must have an entry for each batch, and total_sequence_length one");
    const int64_t total = has_data(j) ? *(const int32_t *)j->in[6]->data : tokens;
    REQUIRE(j, total >= tokens, "total_sequence_length must count the new tokens");
    const bool is_first_prompt = tokens == total;

    const ulna_tensor lengths = temporary(j, ULNA_I64, 1, &batch);
    const ulna_tensor starts = temporary(j, ULNA_I64, 1, &batch);
    for (int64_t b = 0; has_data(j) && b < batch; b++) {
        const int64_t length = (int64_t)((const int32_t *)last_keys->data)[b] + 1;
        ((int64_t *)lengths.data)[b] = length;
        ((int64_t *)starts.data)[b] = is_first_prompt ? 0 : length - tokens;
    }
    if (integer(s, "do_rotary", 0) == 1)
        rotate_query_and_key(j, qkv, &starts, is_first_prompt);
    for (size_t i = 1; i < 3; i++)
        qkv[i] = updated_cache(j, i, j->in[2 + i], &qkv[i], &starts, total);

    ulna_attention_options options = ULNA_ATTENTION_OPTIONS_INIT;
    options.scale = real(s, "scale", 0);
    options.softcap = real(s, "softcap", 0);
    options.causal = integer(s, "causal", 1) != 0;
    options.query_offsets = &starts;
    options.key_lengths = &lengths;
    const int64_t window = integer(s, "local_window_size", -1);
    REQUIRE(j, window == -1 || (window > 0 && options.causal),
            "a window must be causal and above 0");
    options.left_window = window > 0 ? window - 1 : -1;
    ulna_tensor used_bias;
    if (bias) {
        used_bias = ulna_slice(*bias, -1, 0, total);
        options.bias = &used_bias;
    }
    static const float zero = 0;
    ulna_tensor zeros = ulna_dense_1d(ULNA_F32, &zero, 1);
    stretch(&zeros, 0, heads);
    options.sinks = j->in[11] ? j->in[11] : integer(s, "smooth_softmax", 0) == 1 ? &zeros : NULL;
    options.score_stage =
        integer(s, "qk_output", 0) == 2 ? ULNA_SCORES_PROBABILITIES : ULNA_SCORES_MASKED;
    attend(j, qkv, 3, &options);
}
