"""Joins ONNX Runtime's profile, which has each node's provider and time, with ulna's report."""

import collections
import re
import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ulna_onnxruntime import NAME

from .common import printable
from .onnx_files import SavedNode

Event = Mapping[str, Any]

# ONNX Runtime fuses nodes after ulna has declined them. These give the type that it began with.
FUSED_AFFIXES = re.compile("^(Fused|QLinear|Nhwc|Skip|Bias|Fast|Q(?=Gemm|Attention))")
FUSED_FROM = {"DynamicQuantizeMatMul": "MatMulInteger", "MatMulIntegerToFloat": "MatMulInteger"}
NOT_OFFERED = "made by ONNX Runtime from nodes that ulna left"
MOST_REASONS = 2
EVENT_SUFFIX = "_kernel_time"


class Node(NamedTuple):
    provider: str
    kind: str
    name: str
    number: str


Steps = Mapping[Node, str | None]


class Row(NamedTuple):
    """The nodes of one type on one provider. A fused pattern counts as one."""

    is_taken: bool
    kind: str
    count_of_nodes: int
    seconds: float  # in one run
    note: str  # ulna's functions, or its reasons


class Report:
    """The provider's report. Lines are keyed by an output's name, which the profile lacks."""

    def __init__(self, text: str) -> None:
        declined: dict[str, tuple[str, str]] = {}
        self.steps: dict[str, str] = {}  # by output
        ran: dict[str, str] = {}
        self.functions: dict[str, dict[str, None]] = collections.defaultdict(dict)  # by step
        self.variants: dict[str, None] = {}
        lines = [line.split("\t") for line in text.split("\n") if line.count("\t") >= 3]
        for event, kind, output, *details in lines:
            if event == "declined":
                declined[output] = kind, details[0]
            elif event == "claimed":
                declined.pop(output, None)
                self.steps[printable(output)] = kind
            elif event == "ran":
                step = ran.setdefault(printable(output), kind)
                kernel = "".join(f" ({name})" for name in details[2:3] if name)
                self.functions[step][details[0] + kernel] = None
                self.variants.update(dict.fromkeys(details[1:2]))
        self.steps |= ran  # a pattern may have run node by node
        self._reasons = collections.Counter(declined.values())

    def reasons(self, kind: str) -> str:
        for origin in (kind, FUSED_FROM.get(kind) or FUSED_AFFIXES.sub("", kind)):
            found = [reason for (of, reason), _ in self._reasons.most_common() if of == origin]
            if found:
                shown = [*found[:MOST_REASONS], "..."][: len(found)]
                return ("" if origin == kind else f"as {origin}: ") + "; ".join(shown)
        return NOT_OFFERED


def _own_times(events: Sequence[Event]) -> Iterator[tuple[Event, int]]:
    """Each node's microseconds, less those of the nodes in its subgraphs, which end before it."""
    outermost: list[Event] = []
    for event in events:
        inner = 0
        while outermost and outermost[-1]["ts"] > event["ts"]:
            inner += outermost.pop()["dur"]
        outermost.append(event)
        yield event, max(0, event["dur"] - inner)


def _times_of_nodes(profile: Sequence[Event]) -> dict[Node, float]:
    """Each node's median seconds in the runs after the first, in the order in which they ran."""
    runs: list[collections.Counter[Node]] = []
    events: list[Event] = []
    for event in profile:
        if event["cat"] == "Node" and event["name"].endswith(EVENT_SUFFIX):
            events.append(event)
        elif event["name"] == "model_run":
            runs.append(collections.Counter())
            for node, microseconds in _own_times(events):
                facts, name = node["args"], node["name"].removesuffix(EVENT_SUFFIX)
                key = Node(facts["provider"], facts["op_name"], name, facts["node_index"])
                runs[-1][key] += microseconds
            events = []
    warm = runs[1:] or runs  # the profiler stops at a million events
    return {
        key: statistics.median(run[key] for run in warm) / 1e6 for run in runs[:1] for key in run
    }


def _outputs_of(nodes: Iterable[Node], saved: Sequence[SavedNode]) -> dict[Node, str]:
    """Nodes that share a name, or have none, were saved in the order in which they run."""
    namesakes = collections.defaultdict(list)
    for kind, name, output in reversed(saved):
        namesakes[kind, name].append(printable(output))
    queues = {node: namesakes[node.kind, node.name] or namesakes[node.kind, ""] for node in nodes}
    return {node: queue.pop() for node, queue in queues.items() if queue}


def _steps_of(times: Mapping[Node, float], report: Report, saved: Sequence[SavedNode]) -> Steps:
    """For each of ulna's nodes, the step that it computes; or None if a later node computes it."""
    taken = [node for node in times if node.provider == NAME]
    outputs = _outputs_of(times, saved)
    return {
        node: report.steps.get(outputs[node]) if node in outputs else node.kind for node in taken
    }


def rows_of(profile: Sequence[Event], report: Report, saved: Sequence[SavedNode]) -> list[Row]:
    """Largest share of time first. `saved` is the session's optimized model, if it has one."""
    times = _times_of_nodes(profile)
    steps = _steps_of(times, report, saved)
    groups = collections.defaultdict(list)
    latest: list[float] = []
    for node, seconds in reversed(times.items()):
        if node not in steps:
            groups[False, node.kind].append(seconds)
        elif steps[node] or not latest:
            latest = groups[True, steps[node] or node.kind]
            latest.append(seconds)
        else:
            latest[-1] += seconds
    rows = []
    for (is_taken, kind), group in groups.items():
        note = ", ".join(report.functions[kind]) if is_taken else report.reasons(kind)
        rows.append(Row(is_taken, kind, len(group), sum(group), note))
    return sorted(rows, key=lambda row: row.seconds, reverse=True)
