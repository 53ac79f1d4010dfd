"""Builds small models, and runs them in this process with and without the provider."""

import platform
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

import onnxruntime
import runner
import ulna_onnxruntime

BOUNDS = {"float32": 5e-6, "float16": 2e-3}  # as shares of the largest output
EVENTS = ("claimed", "ran", "declined")
# The usual rule for claims, less the part that depends on the host's instruction set.
WHAT_PAYS = {"claim": "faster", "variant": "highway" if platform.machine() == "x86_64" else "neon"}
random = np.random.default_rng(0)


def reals(*shape, spread=1.0):
    """Values that fp16 holds exactly, so that an fp32 result serves both types."""
    return np.asarray(random.uniform(-spread, spread, shape)).astype(np.float16).astype(np.float32)


def typed(x, dtype):
    return x.astype(dtype) if isinstance(x, np.ndarray) and x.dtype == np.float32 else x


def model_of(text, feeds, constants=None, *, outputs="y", opset=17, shapes=None, dtype=None):
    """A model of nodes in ONNX's text format. `shapes` replaces what inputs declare."""
    graph = onnx.parser.parse_graph(f"model () => () {{ {text} }}")
    for name, x in feeds.items():
        shape = (shapes or {}).get(name, x.shape)
        kind = helper.np_dtype_to_tensor_dtype(x.dtype)
        graph.input.append(helper.make_tensor_value_info(name, kind, shape))
    used = set(re.findall(r"\w+", text))
    for name, x in (constants or {}).items():
        array = np.asarray(x, np.float32 if isinstance(x, float) else None)
        if name in used:
            graph.initializer.append(numpy_helper.from_array(typed(array, dtype or "f4"), name))
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs.split())
    return finished(graph, opset)


def finished(graph, opset):
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=12)


def plain_options(threads=1):
    """Without optimizations, so that each provider gets the nodes as they are written."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    return options


def default_options():
    options = plain_options()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    return options


def open_session(model, options):
    source = model if isinstance(model, Path) else model.SerializeToString()
    return onnxruntime.InferenceSession(source, options, enable_fallback=False)


def with_ulna(options=None, **settings):
    library = runner.provider_library(runner.NATIVE)
    return ulna_onnxruntime.session_options(options, library=library, **settings)


def run_alone(model, feeds):
    return open_session(model, plain_options()).run(None, feeds)


class Outcome(NamedTuple):
    outputs: list
    claimed: list[str]  # the steps, in the order of their names
    ran: list[str]  # the same, but for a pattern that ran node by node
    declined: dict[str, str]  # each type's reason


def outcome_of(model, feeds, *, fallback=True, options=None, claim="all", **settings):
    options = options or plain_options()
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "0" if fallback else "1")
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report")
        session = open_session(model, with_ulna(options, report=report, claim=claim, **settings))
        outputs = session.run(None, feeds)
        claimed, ran, declined = (runner.read_report(report, event) for event in EVENTS)
    return Outcome(
        outputs,
        sorted(line.step for line in claimed),
        sorted(step for step, _ in {(line.step, line.output) for line in ran}),
        {line.step: line.details[0] for line in declined},
    )


def run_with_ulna(model, feeds, **settings):
    """Return the outputs, and the steps that were claimed."""
    return outcome_of(model, feeds, **settings)[:2]


def assert_close(got, expected):
    assert got.shape == expected.shape
    if got.dtype.name not in BOUNDS:
        np.testing.assert_array_equal(got, expected, strict=True)
        return
    # ONNX Runtime may mark an excluded key's score with the lowest float.
    expected = np.where(expected < np.float32(-1e38), -np.inf, expected.astype(np.float64))
    largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    bound = BOUNDS[got.dtype.name] * largest
    np.testing.assert_allclose(got, expected, rtol=0, atol=bound, equal_nan=False)


def checked_outcome(model, feeds, **settings):
    """Return what the provider did, having checked that it changes no result."""
    outcome = outcome_of(model, feeds, **settings)
    for got, expected in zip(outcome.outputs, run_alone(model, feeds), strict=True):
        assert got.dtype == expected.dtype
        assert_close(got, expected)
    return outcome


def claims_of(model, feeds, **settings):
    return checked_outcome(model, feeds, **settings).claimed
