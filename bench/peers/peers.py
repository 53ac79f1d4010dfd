"""Run the bench's workloads through ulna and its peers, and print them side by side.

scripts/bench-peers sets this up, and docs/performance/cycle-model.md gives the method.
"""

import argparse
import csv
import functools
import itertools
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from emulation import emulator, tracer
from graphs import Graph, write_graph
from methods import acl_methods, onnxruntime_methods, sleef_methods
from model import QUICK_WINDOWS, WINDOWS, core_list, positive
from pipeline import CORES, DEFAULT_CORES, model_cycles, run
from rows import Row, parse_row, pattern
from traces import Block, Region, read_trace, sample

HERE = Path(__file__).resolve().parent
FIGURES = HERE / "figures.tsv"
PEERS: dict[str, Callable[[Row], Sequence[str | Graph]]] = {
    "onnxruntime": onnxruntime_methods,
    "acl": acl_methods,
    "sleef": sleef_methods,
}
HOST = "host"  # in place of a core, for real time


class Job(NamedTuple):
    row: Row
    library: str
    method: str | Graph


class Answer(NamedTuple):
    job: Job
    version: str
    agrees: bool
    seconds: float
    region: Region


class Figure(NamedTuple):
    workload: str
    dtype: str
    core: str
    library: str
    version: str  # for ulna, the variant
    cost: float | None  # cycles per unit, or microseconds; None if the result is not ulna's


def jobs_of(row: Row, peers: list[str]) -> list[Job]:
    jobs = [Job(row, peer, method) for peer in peers for method in PEERS[peer](row)]
    return [Job(row, "ulna", "auto"), *jobs] if jobs else []


def job_line(job: Job, folder: Path) -> str:
    if isinstance(job.method, Graph):
        write_graph(job.method, job.row, folder)
    method = job.method if isinstance(job.method, str) else folder
    return f"{job.row.name} {job.row.dtype} {job.library} {method}\n"


def fewest_cycles(blocks: list[Block], regions: list[Region], core: str, windows: int) -> float:
    """A small sample picks the fastest region, which then gets the full one."""

    def cycles(region: Region, windows: int = QUICK_WINDOWS) -> float:
        total, opcodes = sample(blocks, region, windows)
        return model_cycles(opcodes, CORES[core]) * total / len(opcodes)

    return cycles(min(regions, key=cycles) if len(regions) > 1 else regions[0], windows)


def run_jobs(core: str, jobs: list[Job], program: str) -> tuple[list[Block], list[Answer]]:
    """All jobs share one process, as ONNX Runtime takes long to start under QEMU."""
    blocks: list[Block] = []
    regions: list[Region] = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lines = "".join(job_line(job, folder / str(number)) for number, job in enumerate(jobs))
        if core == HOST:
            output = run([program, "time"], lines)
        else:
            output = run([*tracer(core, folder), program, "trace"], lines)
            blocks, regions = read_trace(folder / "trace")
            print(f"{core}: traced {len(regions)} calls; modelling them", file=sys.stderr)
    traced, replies = iter(regions), map(str.split, output.splitlines())
    return blocks, [
        Answer(job, version, status == "ok", float(seconds), next(traced, []))
        for job, (version, status, seconds) in zip(jobs, replies, strict=True)
        if status != "refused"
    ]


def measure(core: str, jobs: list[Job], options: argparse.Namespace) -> list[Figure]:
    blocks, answers = run_jobs(core, jobs, options.program)
    windows = QUICK_WINDOWS if options.quick else WINDOWS
    figures = []
    for (row, library), group in itertools.groupby(answers, lambda answer: answer.job[:2]):
        methods = list(group)
        if not all(method.agrees for method in methods):
            cost = None
        elif core == HOST:
            cost = 1e6 * min(method.seconds for method in methods)
        else:
            cost = (
                fewest_cycles(blocks, [method.region for method in methods], core, windows)
                / row.units
            )
        figures.append(Figure(row.name, row.dtype, core, library, methods[0].version, cost))
    return figures


def print_table(figures: list[Figure], peers: list[str]) -> None:
    labels = {figure.library: f"{figure.library}-{figure.version}" for figure in figures}
    peers = [peer for peer in peers if peer in labels]
    lines: dict[tuple[str, str, str], dict[str, float | None]] = {}
    for figure in figures:
        lines.setdefault(figure[:3], {})[figure.library] = figure.cost
    heads = ["ulna", *(labels[peer] for peer in peers), "best / ulna"]
    widths = [max(len(head), 11) + 2 for head in heads]
    print(f"{'workload':26} dtype  core", *map(str.rjust, heads, widths), sep="")
    for (workload, dtype, core), costs in lines.items():
        texts = {name: f"{cost:.4f}" if cost else "WRONG" for name, cost in costs.items()}
        cells = [texts.get(name, "-") for name in ("ulna", *peers)]
        ours, theirs = costs.pop("ulna"), [cost for cost in costs.values() if cost]
        cells.append(f"{min(theirs) / ours:.2f}" if ours and theirs else "-")
        print(f"{workload:26} {dtype:7}{core:4}", *map(str.rjust, cells, widths), sep="")


def save(figures: list[Figure]) -> None:
    """Replace the lines that were measured again, and keep the others."""
    lines = [
        [f.workload, f.dtype, f.core, f"{f.library}-{f.version}", f"{f.cost:.4f}"]
        for f in figures
        if f.library != "ulna"
    ]
    saved = FIGURES.read_text().splitlines()[1:] if FIGURES.exists() else []
    old = list(csv.reader(saved, delimiter="\t"))
    newest = {(*line[:3], line[3].split("-")[0]): line for line in old + lines}
    table = [["workload", "dtype", "core", "peer", "cycles_per_unit"], *sorted(newest.values())]
    FIGURES.write_text("".join("\t".join(line) + "\n" for line in table))


def peer_list(text: str) -> list[str]:
    names = text.split(",")
    if unknown := [name for name in names if name not in PEERS]:
        raise argparse.ArgumentTypeError(f"no peer '{unknown[0]}'; choose from {','.join(PEERS)}")
    return [name for name in PEERS if name in names]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("bench-peers", usage=argparse.SUPPRESS, add_help=False)
    add = parser.add_argument
    add("--program", required=True)
    add("--timed", action="store_true")
    add("--filter", type=pattern, default="")
    add("--dtype")
    add("--peers", type=peer_list, default=list(PEERS))
    add("--cores", type=core_list, default=DEFAULT_CORES)
    add("--jobs", type=positive, default=os.cpu_count())
    exclusive = parser.add_mutually_exclusive_group()
    exclusive.add_argument("--quick", action="store_true")
    exclusive.add_argument("--save", action="store_true")
    return parser.parse_args()


def chosen_jobs(options: argparse.Namespace) -> list[Job]:
    with tempfile.TemporaryDirectory() as folder:
        prefix = [] if options.timed else emulator(options.cores[0], Path(folder))
        rows = map(parse_row, run([*prefix, options.program, "list"]).splitlines())
    chosen = [r for r in rows if options.filter.search(r.name) and options.dtype in (None, r.dtype)]
    return [job for row in chosen for job in jobs_of(row, options.peers)]


def main() -> None:
    options = parse_options()
    jobs = chosen_jobs(options)
    if not jobs:
        sys.exit(
            "bench-peers: no workload that a peer has matches; "
            "docs/performance/cycle-model.md names them"
        )
    cores = [HOST] if options.timed else options.cores
    with ProcessPoolExecutor(options.jobs) as pool:
        by_core = pool.map(functools.partial(measure, jobs=jobs, options=options), cores)
        figures = [figure for figures in by_core for figure in figures]
    order = [(job.row.name, job.row.dtype) for job in jobs]
    figures.sort(key=lambda figure: order.index(figure[:2]))

    if options.timed:
        print("Microseconds per call, on one thread.\n")
    else:
        print("Modelled cycles per element or multiply-add, not measured on hardware.\n")
    print_table(figures, options.peers)
    if options.save:
        save([figure for figure in figures if figure.cost])
    if any(figure.cost is None for figure in figures):
        sys.exit("bench-peers: where it says WRONG, the peer's result is not ulna's")


if __name__ == "__main__":
    main()
