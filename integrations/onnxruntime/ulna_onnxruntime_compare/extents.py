"""Chooses the extents that a model leaves open, by the names that exporters give to inputs."""

import ast
import operator
import re
from collections.abc import Callable, Mapping, Sequence

import onnxruntime

from .common import Refusal

Shape = tuple[int, ...]

TOKENS = 128
IMAGE_SIDE, IMAGE_CHANNELS = 224, 3
AUDIO_SAMPLES = 16000
MEL_BINS, MEL_FRAMES, ENCODED_FRAMES = 80, 3000, 1500  # Whisper's
HEAD_SIZE = 64
OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.FloorDiv: operator.floordiv,
}


def has(name: str, pattern: str) -> bool:
    return bool(re.search(pattern, name, re.IGNORECASE))


def is_cache(model_input: onnxruntime.NodeArg) -> bool:
    name = model_input.name
    return len(model_input.shape) >= 3 and has(name, "past|cache") and not has(name, "mask")


def is_own_cache(model_input: onnxruntime.NodeArg) -> bool:
    """Of the decoder's own tokens, not of an encoder's output."""
    return is_cache(model_input) and not has(model_input.name, "encoder|cross")


def _spans_the_cache(model_input: onnxruntime.NodeArg) -> bool:
    return has(model_input.name, "mask") and not has(model_input.name, "encoder|cross")


def _evaluate(node: ast.expr, known: Mapping[str, int]) -> int:
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        return node.value
    if isinstance(node, ast.BinOp):
        return OPERATORS[type(node.op)](_evaluate(node.left, known), _evaluate(node.right, known))
    return known[ast.unparse(node)]


class Extents:
    """Every input's shape. With a KV cache, the run is one step of decoding."""

    def __init__(
        self,
        inputs: Sequence[onnxruntime.NodeArg],
        dims: Mapping[str, int],
        shapes: Mapping[str, Shape],
    ) -> None:
        self.named = dict(dims)
        self.shapes = dict(shapes)
        self._is_decoding = any(map(is_own_cache, inputs))
        open_names = {d: None for i in inputs for d in i.shape if isinstance(d, str)}
        if unknown := dims.keys() - open_names.keys():
            known = ", ".join(open_names) or "none"
            raise Refusal(
                f"the model has no dimension '{min(unknown)}'; its open ones are: {known}"
            )
        for model_input in inputs:
            if model_input.name in shapes and model_input.shape:  # else its rank may be unknown
                self._learn_from(model_input, shapes[model_input.name])
        self._given = set(self.named)

        masks = [i for i in inputs if self._is_decoding and _spans_the_cache(i)]
        others = [i for i in inputs if i not in masks]
        for model_input in sorted(others, key=is_cache, reverse=True):
            self._choose(model_input)
        tokens = [i for i in others if has(i.name, "ids|token|embeds") and len(i.shape) > 1]
        self.new_tokens = self.shapes[tokens[0].name][1] if tokens else 1
        self.past_tokens = next((self.shapes[i.name][-2] for i in inputs if is_own_cache(i)), 0)
        for mask in masks:
            self._choose(mask, last=self.past_tokens + self.new_tokens)

    def _learn_from(self, model_input: onnxruntime.NodeArg, shape: Shape) -> None:
        pairs = list(zip(model_input.shape, shape, strict=False))
        fits = all(dim == extent for dim, extent in pairs if isinstance(dim, int))
        if not fits or len(shape) != len(model_input.shape):
            raise Refusal(f"input '{model_input.name}' is {model_input.shape}, not {list(shape)}")
        for dim, extent in pairs:
            if isinstance(dim, str):
                self.named.setdefault(dim, extent)

    def _choose(self, model_input: onnxruntime.NodeArg, last: int | None = None) -> None:
        if model_input.name in self.shapes:
            return
        shape = []
        for axis, dim in enumerate(model_input.shape):
            extent: int | None
            if isinstance(dim, int):
                extent = dim
            elif last is not None and axis == len(model_input.shape) - 1 and dim not in self._given:
                extent = last  # exporters often misname this axis
            else:
                extent = self._known(dim or "")
            if extent is None:
                extent = self._guess(model_input, axis)
            if isinstance(dim, str):
                self.named.setdefault(dim, extent)
            shape.append(extent)
        self.shapes[model_input.name] = tuple(shape)

    def _known(self, dim: str) -> int | None:
        """The extent that a name has been given, or that follows, as for 'past + sequence'."""
        if dim in self.named:
            return self.named[dim]
        try:
            return _evaluate(ast.parse(dim, mode="eval").body, self.named)
        except (ArithmeticError, KeyError, RecursionError, SyntaxError, ValueError):
            return None

    def _guess(self, model_input: onnxruntime.NodeArg, axis: int) -> int:
        name, rank = model_input.name, len(model_input.shape)
        dim, is_last = str(model_input.shape[axis]), axis == rank - 1
        is_real = has(model_input.type, "float|double")
        if has(dim, "batch") or (axis == 0 and rank > 1 and not has(dim, "seq|len")):
            return 1
        if is_cache(model_input) and is_last:
            return HEAD_SIZE
        if has(dim, "channel"):
            return IMAGE_CHANNELS
        if has(name, "input_features|mel") and rank == 3:
            return MEL_FRAMES if is_last else MEL_BINS
        if has(dim, "frames"):
            return ENCODED_FRAMES
        if has(name, "input_values|audio|wave") and is_last and is_real:
            return AUDIO_SAMPLES
        if is_cache(model_input) or has(name, "encoder"):
            return TOKENS
        if rank == 4 and not has(name, "mask"):
            has_channels_last = model_input.shape[-1] in (1, IMAGE_CHANNELS)
            return IMAGE_CHANNELS if axis == 1 and not has_channels_last else IMAGE_SIDE
        return 1 if self._is_decoding else TOKENS
