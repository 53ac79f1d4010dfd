"""The attention operators of ONNX and ONNX Runtime, each as ulna calls.

Parameters are the operator's inputs and attributes. NumPy only makes views, allocates, and works on
lists of lengths: every real value is computed and moved by ulna.
"""

from typing import Any

import numpy as np

import ulna_calls as ulna
from ulna_calls import Array

DEFAULT_FILTER = -10000.0
SCORES_MASKED, SCORES_PROBABILITIES = 2, 3


def as_heads(x: Array, heads: int) -> Array:
    """View [B, S, N * D] as [B, N, S, D], which a tensor of rank 4 already is."""
    return x if x.ndim == 4 else x.reshape(*x.shape[:2], heads, -1).swapaxes(1, 2)


def joined(past: Array | None, tokens: Array) -> Array:
    batches, heads, count, size = tokens.shape
    past_count = 0 if past is None else past.shape[2]
    present = np.empty((batches, heads, past_count + count, size), tokens.dtype)
    if past is not None:
        ulna.cache_append(past, present)
    ulna.cache_append(tokens, present, position=past_count)
    return present


def attend(query: Array, key: Array, value: Array, **options: Any) -> tuple[Array, Array]:
    """Return the output as [B, S, N * Dv], and the scores."""
    batches, heads, tokens, _ = query.shape
    output = np.empty((batches, tokens, heads * value.shape[3]), query.dtype)
    scores = np.empty((batches, heads, tokens, key.shape[2]), query.dtype)
    ulna.attention(query, key, value, as_heads(output, heads), scores=scores, **options)
    return output, scores


def bert_attention(
    input: Array,
    weights: Array,
    num_heads: int,
    past: Array | None = None,
    qkv_hidden_sizes: list[int] | None = None,
    **options: Any,
) -> list[Array]:
    batches, tokens, _ = input.shape
    hidden = qkv_hidden_sizes[2] if qkv_hidden_sizes else weights.shape[1] // 3
    y = np.empty((batches, tokens, hidden), input.dtype)
    present = None
    if past is not None:
        shape = (2, batches, num_heads, past.shape[3] + tokens, past.shape[4])
        present = np.empty(shape, input.dtype)
    options |= {"value_hidden_size": hidden, "past": past, "present": present}
    ulna.bert_attention(input, weights, num_heads, y, **options)
    return [y] if present is None else [y, present]


def padding_options(mask: Array | None, batches: int, filter_value: float) -> dict[str, Any]:
    if mask is None:
        return {}
    if mask.ndim == 1:
        return {"key_lengths": mask[:batches]}
    per_head = mask[:, None] if mask.ndim == 3 else mask[:, None, None]
    return {"mask": per_head, "mask_penalty": filter_value}


def multi_head_attention(
    query: Array,
    num_heads: int,
    key: Array | None = None,
    value: Array | None = None,
    bias: Array | None = None,
    key_padding_mask: Array | None = None,
    attention_bias: Array | None = None,
    past_key: Array | None = None,
    past_value: Array | None = None,
    unidirectional: int = 0,
    mask_filter_value: float = DEFAULT_FILTER,
    scale: float = 0,
) -> list[Array]:
    if key is None:
        parts = list(query.transpose(3, 0, 2, 1, 4))
    elif value is None:
        parts = [as_heads(query, num_heads), *key.transpose(3, 0, 2, 1, 4)]
    else:
        parts = [as_heads(x, num_heads) for x in (query, key, value)]
    if bias is not None:
        hidden = num_heads * parts[0].shape[3]
        biases = np.split(bias, [hidden, 2 * hidden])
        for role in range(1 if key is not None and key.ndim == 4 else 3):
            parts[role] = ulna.add_bias(parts[role], biases[role].reshape(num_heads, 1, -1))
    keys, values = joined(past_key, parts[1]), joined(past_value, parts[2])
    output, scores = attend(
        parts[0],
        keys,
        values,
        scale=scale,
        causal=unidirectional,
        query_offset=keys.shape[2] - parts[1].shape[2],
        bias=attention_bias,
        score_stage=SCORES_MASKED,
        **padding_options(key_padding_mask, len(query), mask_filter_value),
    )
    return [output, keys, values, scores]


def group_query_attention(
    query: Array,
    past_key: Array,
    past_value: Array,
    seqlens_k: Array,
    total_sequence_length: Array,
    num_heads: int,
    kv_num_heads: int,
    key: Array | None = None,
    value: Array | None = None,
    cos_cache: Array | None = None,
    sin_cache: Array | None = None,
    position_ids: Array | None = None,
    attention_bias: Array | None = None,
    head_sink: Array | None = None,
    do_rotary: int = 0,
    rotary_interleaved: int = 0,
    local_window_size: int = -1,
    smooth_softmax: int = 0,
    qk_output: int = 0,
    **options: Any,
) -> list[Array]:
    """The caches are updated in place, as when the runtime shares them with the outputs."""
    if key is None or value is None:
        packed = as_heads(query, num_heads + 2 * kv_num_heads)
        q, k, v = np.split(packed, [num_heads, num_heads + kv_num_heads], axis=1)
    else:
        q = as_heads(query, num_heads)
        k, v = as_heads(key, kv_num_heads), as_heads(value, kv_num_heads)
    tokens, total, lengths = q.shape[2], int(total_sequence_length), seqlens_k + 1
    starts = np.zeros_like(lengths) if tokens == total else lengths - tokens
    if do_rotary and cos_cache is not None and sin_cache is not None:
        where = {"positions": starts} if position_ids is None else {"position_ids": position_ids}
        if position_ids is not None and tokens == total:
            where = {"positions": position_ids[0, :1]}  # a first prompt counts up from one id
        for x in (q, k):
            ulna.rotary(x, cos_cache, sin_cache, x, interleaved=rotary_interleaved, **where)
    ulna.cache_append(k, past_key, positions=starts)
    ulna.cache_append(v, past_value, positions=starts)
    if head_sink is None and smooth_softmax:
        head_sink = np.zeros(num_heads, np.float32)
    output, scores = attend(
        q,
        past_key[:, :, :total],
        past_value[:, :, :total],
        causal=1,
        query_offsets=starts,
        key_lengths=lengths,
        left_window=local_window_size - 1 if local_window_size > 0 else -1,
        bias=attention_bias,
        sinks=head_sink,
        score_stage=SCORES_PROBABILITIES if qk_output == 2 else SCORES_MASKED,
        **options,
    )
    return [output, past_key, past_value, scores]


def onnx_attention(
    Q: Array,
    K: Array,
    V: Array,
    attn_mask: Array | None = None,
    past_key: Array | None = None,
    past_value: Array | None = None,
    nonpad_kv_seqlen: Array | None = None,
    q_num_heads: int = 0,
    kv_num_heads: int = 0,
    is_causal: int = 0,
    left_window_size: int = -1,
    right_window_size: int = -1,
    qk_matmul_output_mode: int = 0,
    **options: Any,
) -> list[Array]:
    query, key, value = (
        as_heads(Q, q_num_heads),
        as_heads(K, kv_num_heads),
        as_heads(V, kv_num_heads),
    )
    if past_key is not None:
        key, value = joined(past_key, key), joined(past_value, value)
        options["query_offset"] = past_key.shape[2]
    if nonpad_kv_seqlen is not None:
        options["key_lengths"] = options["query_offsets"] = nonpad_kv_seqlen
        options["query_offset"] = -query.shape[2]
    if attn_mask is not None:
        options["mask" if attn_mask.dtype == bool else "bias"] = attn_mask
    output, scores = attend(
        query,
        key,
        value,
        causal=is_causal,
        left_window=left_window_size,
        right_window=right_window_size,
        score_stage=qk_matmul_output_mode,
        **options,
    )
    return [output if Q.ndim == 3 else as_heads(output, query.shape[1]), key, value, scores]


def rotary_embedding(
    input: Array,
    cos_cache: Array,
    sin_cache: Array,
    position_ids: Array | None = None,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
    interleaved: int = 0,
) -> list[Array]:
    """Serves both domains. A single position, ONNX Runtime's form, is the first token's."""
    y = np.empty_like(input)
    x = as_heads(input, num_heads)
    pairs = (rotary_embedding_dim or x.shape[3]) // 2
    is_start = position_ids is not None and position_ids.ndim < 2
    where = {"positions" if is_start else "position_ids": position_ids}
    cosines, sines = cos_cache[..., :pairs], sin_cache[..., :pairs]
    ulna.rotary(x, cosines, sines, as_heads(y, num_heads), interleaved=interleaved, **where)
    return [y]
