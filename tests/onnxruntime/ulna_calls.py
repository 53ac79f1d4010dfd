"""ulna's attention calls on NumPy views, through ctypes. ULNA_LIBRARY names the shared library."""

import ctypes
import functools
import os
from ctypes import POINTER, Structure, c_float, c_int32, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
TYPES = {"float32": 1, "float16": 2, "int32": 9, "int64": 11, "bool": 13}
VARIANT_SCALAR = 1


def struct(name: str, *fields: tuple[str, Any]) -> Any:
    """Define a C struct. Each entry of `fields` lists the names of consecutive ones of a type."""
    members = [(member, kind) for names, kind in fields for member in names.split()]
    return type(name, (Structure,), {"_fields_": members})


Tensor = struct(
    "Tensor",
    ("type rank", c_int32),
    ("shape strides", c_int64 * 8),
    ("scale", c_float),
    ("zero_point", c_int32),
    ("data", c_void_p),
    ("reserved", c_void_p * 3),
)
Error = struct(
    "Error",
    ("status value_count", c_int32),
    ("values", c_int64 * 4),
    ("argument rule", c_void_p),
    ("message", ctypes.c_char * 256),
    ("reserved", c_uint64 * 4),
)
Plan = struct(
    "Plan",
    ("variant reserved_word", c_int32),
    ("workspace_size", c_uint64),
    ("output", Tensor),
    ("reserved", c_uint64 * 8),
)
Context = struct(
    "Context",
    ("size variant accuracy thread_count", c_int32),
    ("parallel_for pool", c_void_p),
    ("part part_count", c_int32),
    ("workspace", c_void_p),
    ("workspace_size", c_size_t),
    ("error", POINTER(Error)),
    ("plan", POINTER(Plan)),
    ("precise_kernels", c_void_p),
)
Activation = struct("Activation", ("kind", c_int32), ("parameters", c_float * 3))
PackedWeights = struct(
    "PackedWeights",
    ("type reserved_word", c_int32),
    ("inputs outputs size", c_int64),
    ("data", c_void_p),
    ("reserved", c_void_p * 3),
)
AttentionOptions = struct(
    "AttentionOptions",
    ("size", c_int32),
    ("scale softcap", c_float),
    ("causal", c_int32),
    ("query_offset left_window right_window", c_int64),
    ("mask_penalty", c_float),
    ("sum_in_f16 score_stage reserved", c_int32),
    ("query_offsets key_starts key_lengths mask bias sinks block_table scores", POINTER(Tensor)),
)
CacheAppendOptions = struct(
    "CacheAppendOptions",
    ("size reserved", c_int32),
    ("position", c_int64),
    ("positions block_table", POINTER(Tensor)),
)
RotaryOptions = struct(
    "RotaryOptions",
    ("size interleaved", c_int32),
    ("position", c_int64),
    ("positions position_ids", POINTER(Tensor)),
)
BertOptions = struct(
    "BertOptions",
    ("size", c_int32),
    ("scale", c_float),
    ("unidirectional", c_int32),
    ("mask_filter_value", c_float),
    ("value_hidden_size past_length sum_in_f16 reserved", c_int32),
    ("bias mask_index attention_bias past present", POINTER(Tensor)),
)


@functools.cache
def library() -> ctypes.CDLL:
    return ctypes.CDLL(os.environ["ULNA_LIBRARY"])


def to_c(value: Any) -> Any:
    """Turn an array into a pointer to a view of its memory, and leave anything else alone."""
    if not isinstance(value, np.ndarray):
        return value
    strides = tuple(stride // value.itemsize for stride in value.strides)
    view = Tensor(TYPES[value.dtype.name], value.ndim, value.shape, strides, data=value.ctypes.data)
    return ctypes.pointer(view)


def options(kind: Any, fields: dict[str, Any]) -> Any:
    assert fields.keys() <= dict(kind._fields_).keys()
    given = {name: to_c(value) for name, value in fields.items()}
    return ctypes.pointer(kind(ctypes.sizeof(kind), **given))


def call(name: str, *arguments: Any) -> None:
    """Plan the call, and then run it on the oracle with the workspace that the plan names."""
    function, error, plan = getattr(library(), f"ulna_{name}"), Error(), Plan()
    context = Context(ctypes.sizeof(Context), VARIANT_SCALAR, thread_count=1, part_count=1)
    context.error = ctypes.pointer(error)
    for asking in (ctypes.pointer(plan), None):
        workspace = np.empty(plan.workspace_size, np.uint8)
        context.workspace, context.workspace_size = workspace.ctypes.data, workspace.size
        context.plan = asking
        if function(ctypes.byref(context), *map(to_c, arguments)):
            raise ValueError(f"ulna_{name}: {error.message.decode()}")


def attention(query: Array, key: Array, value: Array, output: Array, **fields: Any) -> None:
    fields = {"left_window": -1, "right_window": -1} | fields
    call("attention", query, key, value, output, options(AttentionOptions, fields))


def cache_append(tokens: Array, cache: Array, **fields: Any) -> None:
    call("cache_append", tokens, cache, options(CacheAppendOptions, fields))


def rotary(x: Array, cosines: Array, sines: Array, y: Array, **fields: Any) -> None:
    call("rotary", x, cosines, sines, y, options(RotaryOptions, fields))


def add_bias(x: Array, bias: Array) -> Array:
    y = np.empty(x.shape, x.dtype)
    call("bias_activate", x, bias, y, Activation())
    return y


def bert_attention(x: Array, weights: Array, heads: int, y: Array, **fields: Any) -> None:
    packed = PackedWeights()
    call("describe_packed_weights", weights, ctypes.byref(packed))
    memory = np.empty(packed.size, np.uint8)
    packed.data = memory.ctypes.data
    call("pack_weights", weights, ctypes.byref(packed))
    fields = {"mask_filter_value": -10000} | fields
    call("bert_attention", x, ctypes.byref(packed), heads, y, options(BertOptions, fields))
