"""Runs a model with and without ulna, and prints what it finds."""

import argparse
import json
import signal
import sys
import tempfile
from pathlib import Path
from typing import Any

import onnxruntime
import ulna_onnxruntime

from . import display
from .common import Feeds, Refusal, printable, refusing
from .differences import difference
from .input_files import read_inputs
from .inputs import INTEGER_LIMITS, Inputs
from .nodes import Report, Row, rows_of
from .onnx_files import SavedNode, nodes_in
from .options import PROGRAM, parse_options
from .timing import time_both

ONLY_FATAL = 4  # an error also comes as an exception, which becomes our one line
PROFILED_SECONDS, MOST_PROFILED_RUNS = 1.0, 9
WEIGHTS_FILE = "session.optimized_model_external_initializers_file_name"


def _check_model_file(model: Path) -> None:
    with refusing(f"cannot read {model}"), model.open("rb") as file:
        start = file.read(64)
    if not start:
        raise Refusal(f"{model} is empty")
    if start.startswith(b"version https://git-lfs"):
        raise Refusal(f"{model} is a Git LFS pointer, not the model; `git lfs pull` fetches that")


def _plain_options(arguments: argparse.Namespace) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = arguments.threads
    options.log_severity_level = ONLY_FATAL
    # One session's idle threads must not spin while the other is timed.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


def _open_with_ulna(
    arguments: argparse.Namespace, options: onnxruntime.SessionOptions, report: Path | None = None
) -> onnxruntime.InferenceSession:
    settings = {key: vars(arguments)[key] for key in ("variant", "exclude", "sum_in_f16", "claim")}
    with refusing(f"cannot load {ulna_onnxruntime.LIBRARY}"):
        ulna_onnxruntime.session_options(options, report=report, **settings)
    with refusing("cannot open the model with ulna"):
        return onnxruntime.InferenceSession(arguments.model, options, enable_fallback=0)


def _first_run(session: onnxruntime.InferenceSession, inputs: Inputs) -> tuple[Feeds, list[Any]]:
    for limit in INTEGER_LIMITS[:-1]:
        feeds = inputs.feeds(limit)
        try:
            return feeds, session.run(None, feeds)
        except Exception:
            continue  # the last try tells why
    feeds = inputs.feeds(INTEGER_LIMITS[-1])
    made_up = [
        f"{name} {list(x.shape)}" for name, x in feeds.items() if name not in inputs.from_file
    ]
    advice = f"Made up: {', '.join(made_up[:4])}; see --dim, --shape, --fill and --inputs"
    with refusing("the model does not run, even without ulna", advice if made_up else ""):
        return feeds, session.run(None, feeds)


def _compare_runs(arguments: argparse.Namespace) -> tuple[Feeds, float]:
    """Print the inputs, differences and times. Return the inputs, and the seconds of a run."""
    _check_model_file(arguments.model)
    with refusing(f"ONNX Runtime cannot open {arguments.model}"):
        alone = onnxruntime.InferenceSession(
            arguments.model, _plain_options(arguments), ["CPUExecutionProvider"], enable_fallback=0
        )
        names = [model_input.name for model_input in alone.get_inputs()]
    from_file = read_inputs(arguments.inputs, names) if arguments.inputs else {}
    settings = dict(arguments.dim), dict(arguments.shape), dict(arguments.fill)
    inputs = Inputs(alone.get_inputs(), from_file, *settings)
    feeds, expected = _first_run(alone, inputs)
    with_ulna = _open_with_ulna(arguments, _plain_options(arguments))
    with refusing("the model runs without ulna, but not with it"):
        results = with_ulna.run(None, feeds)

    threads = arguments.threads or "one for each core"
    print(
        printable(
            f"{arguments.model} in ONNX Runtime {onnxruntime.__version__}, threads: {threads}"
        )
    )
    print(f"\n{display.inputs_section(inputs, feeds, arguments.all)}")
    outputs = [output.name for output in alone.get_outputs()]
    differences = dict(zip(outputs, map(difference, expected, results), strict=True))
    print(f"\n{display.outputs_section(differences, arguments.all)}", flush=True)
    with refusing("a later run failed"):
        timing = time_both(
            lambda: alone.run(None, feeds), lambda: with_ulna.run(None, feeds), arguments.seconds
        )
    print(f"\n{display.timing_section(timing)}", flush=True)
    return feeds, timing.with_ulna


def _profiled_options(arguments: argparse.Namespace, folder: Path) -> onnxruntime.SessionOptions:
    options = _plain_options(arguments)
    options.enable_profiling = True
    options.profile_file_prefix = str(folder / "profile")
    return options


def _open_profiled(
    arguments: argparse.Namespace, folder: Path, report: Path
) -> tuple[onnxruntime.InferenceSession, list[SavedNode]]:
    """The profile names nodes and the report their outputs. The optimized model has both."""
    options, model = _profiled_options(arguments, folder), folder / "model.onnx"
    options.optimized_model_filepath = str(model)
    options.add_session_config_entry(WEIGHTS_FILE, "weights")  # so that they need not be read
    try:
        return _open_with_ulna(arguments, options, report), list(nodes_in(model.read_bytes()))
    except Refusal:  # the disk may have no room for the copy
        return _open_with_ulna(arguments, _profiled_options(arguments, folder), report), []


def _profile(arguments: argparse.Namespace, feeds: Feeds, runs: int) -> tuple[list[Row], Report]:
    """In a session of its own, since the profiler slows every node."""
    with refusing("cannot profile the model"), tempfile.TemporaryDirectory() as folder:
        report_file = Path(folder, "report")
        report_file.touch()
        session, saved = _open_profiled(arguments, Path(folder), report_file)
        for _ in range(1 + runs):
            session.run(None, feeds)
        text = Path(session.end_profiling()).read_text("utf-8", errors="replace")
        report = Report(report_file.read_text("utf-8", errors="replace"))
        return rows_of(json.loads(text, strict=False), report, saved), report


def main() -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    arguments = parse_options()
    onnxruntime.set_default_logger_severity(ONLY_FATAL)
    try:
        feeds, seconds = _compare_runs(arguments)
        runs = min(max(1, int(PROFILED_SECONDS / seconds)), MOST_PROFILED_RUNS)
        rows, report = _profile(arguments, feeds, runs)
    except Refusal as refusal:
        print(f"{PROGRAM}: {printable(str(refusal))}", file=sys.stderr)
        return 1
    print(f"\n{display.nodes_section(rows, arguments.all)}")
    if report.variants:
        print(f"variants that ran: {', '.join(report.variants)}")
    return 0
