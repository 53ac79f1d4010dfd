"""Completes a model's inputs: what a file does not give is made up."""

import math
import os
from collections.abc import Mapping, Sequence

import numpy as np

import onnxruntime

from .common import Array, Feeds, Refusal, refusing
from .extents import Extents, Shape, has

NUMPY_NAMES = {"float": "float32", "double": "float64", "string": "object"}
# Token ids stay below the first of these with which the model runs, as it declares no vocabulary.
INTEGER_LIMITS = (100, 2, 1)


def _dtype(model_input: onnxruntime.NodeArg) -> np.dtype[np.generic]:
    element = model_input.type.removeprefix("tensor(").removesuffix(")")
    try:
        return np.dtype(NUMPY_NAMES.get(element, element))
    except (TypeError, ValueError):
        raise Refusal(
            f"NumPy cannot hold input '{model_input.name}', a {model_input.type}"
        ) from None


def _converted(name: str, array: Array, dtype: np.dtype[np.generic]) -> Array:
    """NumPy's default types are seldom a model's. Reals may be rounded, and nothing else."""
    if dtype.kind == "O":
        return array.astype(str).astype(object)
    if array.dtype.kind in "biuf":
        with np.errstate(all="ignore"):
            result = array.astype(dtype)
        rounds = dtype.kind == "f" and np.array_equal(np.isinf(result), np.isinf(array))
        if rounds or np.array_equal(result, array):
            return result
    raise Refusal(f"input '{name}' is {dtype}, which cannot hold the given values")


def _values(model_input: onnxruntime.NodeArg, extents: Extents, integer_limit: int) -> Array | int:
    name, dtype = model_input.name, _dtype(model_input)
    shape, total = extents.shapes[name], extents.past_tokens + extents.new_tokens
    random = np.random.default_rng(list(name.encode()))
    if dtype.kind == "O":
        raise Refusal(f"cannot make up the strings of input '{name}'; give them with --inputs")
    if has(name, "mask"):
        is_added = dtype.kind == "f" and len(shape) == 4
        return 0 if is_added else 1
    if dtype.kind == "f":
        return random.standard_normal(shape, np.float32)
    if dtype.kind == "b":
        return 1
    if has(name, "token_type|segment"):
        return 0
    if has(name, "position") and shape:
        return extents.past_tokens + np.arange(shape[-1])
    if has(name, "seqlens_k"):
        return total - 1
    if has(name, "past.*len"):
        return extents.past_tokens
    if has(name, "len"):
        return total
    is_image = dtype == np.uint8 and len(shape) >= 3
    return random.integers(0, 256 if is_image else integer_limit, shape)


class Inputs:
    """The inputs from a file, and the shapes and constant values that options give to others."""

    def __init__(
        self,
        declared: Sequence[onnxruntime.NodeArg],
        from_file: Feeds,
        dims: Mapping[str, int],
        shapes: Mapping[str, Shape],
        fills: Mapping[str, float],
    ) -> None:
        names = [model_input.name for model_input in declared]
        for name in (*shapes, *fills):
            if name not in names:
                raise Refusal(f"the model has no input '{name}'; it has: {', '.join(names)}")
            if name in from_file:
                raise Refusal(f"input '{name}' comes from the file, so an option cannot set it")
        file_shapes = {name: array.shape for name, array in from_file.items()}
        self.extents = Extents(declared, dims, {**shapes, **file_shapes})
        self.from_file = from_file
        self._declared, self._fills = declared, fills
        size = sum(math.prod(self.extents.shapes[i.name]) * _dtype(i).itemsize for i in declared)
        if size > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
            raise Refusal(f"the inputs would take {size >> 30} GiB, more than this machine has")

    def feeds(self, integer_limit: int) -> Feeds:
        return {i.name: self._feed(i, integer_limit) for i in self._declared}

    def _feed(self, model_input: onnxruntime.NodeArg, integer_limit: int) -> Array:
        name, dtype = model_input.name, _dtype(model_input)
        if name in self.from_file:
            return _converted(name, self.from_file[name], dtype)
        with refusing(f"cannot make up input '{name}'"):
            if name in self._fills:
                values = _converted(name, np.array(self._fills[name]), dtype)
            else:
                values = np.asarray(_values(model_input, self.extents, integer_limit))
            return np.full(self.extents.shapes[name], values, dtype)
