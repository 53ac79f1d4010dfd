#!/usr/bin/env python3
"""Model shapes that are drawn from real models, and list those furthest from their limit first.

docs/performance/shapes.md defines the limits, and the goals whose miss makes the exit status 1.
"""

import argparse
import os
import re
import sys
from typing import NamedTuple

from model import QUICK_WINDOWS, WINDOWS, Job, core_list, model_rows, positive
from shapes import Goal, Shape, draw
from tables import NOISE


class Peak(NamedTuple):
    """Multiply-adds a cycle."""

    f32: int
    int8: int
    int8_one_row: int


PEAKS = {
    "a53": Peak(4, 8, 8),
    "a55": Peak(4, 16, 16),
    "a72": Peak(4, 8, 8),
    "n1": Peak(8, 32, 32),
    "v1": Peak(16, 128, 64),
    "v2": Peak(16, 128, 64),
}
LEAST_SHARES = {Goal.ATTENTION: 0.65, Goal.DECODE: 0.45, Goal.LINEAR: 0.90}
MOST_CYCLES = {
    "n1": {Goal.SOFTMAX: 4.0, Goal.LAYER_NORM: 1.6},
    "v2": {Goal.SOFTMAX: 2.0, Goal.LAYER_NORM: 1.0},
}
MOST_CLIFF = 3
COLUMNS = ["workload", "dtype", "core", "model", "cycles_per_unit", "limit", "times_limit"]
COLUMNS += ["goal", "status", "kernel"]
TABLE_LINE = "{:42} {:11}{:5}{:17}{:>16}{:>9}{:>12}{:>9} {:7}{}"

Cycles = dict[tuple[str, str, str], float]  # by workload, type and core


class Finding(NamedTuple):
    shape: Shape
    core: str
    cycles: float
    limit: float
    goal: float | None  # the most cycles per unit

    @property
    def status(self) -> str:
        if self.goal is None:
            return "-"
        return "met" if self.cycles <= self.goal * NOISE else "MISSED"


def limit_of(shape: Shape, core: str, cycles: Cycles) -> float:
    if shape.usual:
        return cycles[shape.usual, shape.dtype, core]
    peak = PEAKS[core]
    if shape.dtype.endswith("f32"):
        return 1 / peak.f32
    return 1 / (peak.int8_one_row if shape.rows == 1 else peak.int8)


def judge(shape: Shape, core: str, cycles: Cycles) -> Finding:
    limit = limit_of(shape, core, cycles)
    goal = None
    if shape.goal is Goal.NO_CLIFF:
        goal = MOST_CLIFF * limit
    elif core in MOST_CYCLES and shape.goal in LEAST_SHARES:
        goal = limit / LEAST_SHARES[shape.goal]
    elif core in MOST_CYCLES:
        goal = MOST_CYCLES[core].get(shape.goal)
    return Finding(shape, core, cycles[shape.workload, shape.dtype, core], limit, goal)


def regex(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"not a regular expression: {error}") from error


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("bench-shapes", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--bench", default="build/aarch64-gcc/bench/ulna-bench", help="the AArch64 ulna-bench")
    add("--seed", type=int, default=1, help="the same one draws the same shapes")
    add("--count", type=positive, default=60, help="of shapes")
    add("--cores", type=core_list, default=list(MOST_CYCLES), help="the modelled cores")
    add("--filter", type=regex, default="", metavar="REGEX", help="only names that match")
    add("--tsv", action="store_true", help="print tab-separated columns")
    add("--list", action="store_true", help="only print the shapes")
    add("--quick", action="store_true", help="a sixth of the sample")
    add("--check", action="store_true", help="also compare each result with the scalar oracle")
    add("--jobs", type=positive, default=os.cpu_count(), help="shapes to model at once")
    return parser.parse_args()


def report(findings: list[Finding], kernels: dict[tuple[str, str, str], str], tsv: bool) -> None:
    table = [COLUMNS]
    for one in sorted(findings, key=lambda one: one.limit / one.cycles):
        key = (one.shape.workload, one.shape.dtype, one.core)
        figures = [f"{one.cycles:.4f}", f"{one.limit:.4f}", f"{one.cycles / one.limit:.2f}"]
        goal = "-" if one.goal is None else f"{one.goal:.4f}"
        table.append([*key, one.shape.model, *figures, goal, one.status, kernels[key]])
    if not tsv:
        print("Modelled cycles per element or multiply-add, not measured on hardware.\n")
    for row in table:
        print("\t".join(row) if tsv else TABLE_LINE.format(*row))


def main() -> None:
    options = parse_options()
    shapes = draw(options.seed, options.count, options.filter)
    if not shapes:
        sys.exit(f"no shape matches '{options.filter.pattern}'")
    if options.list:
        for shape in shapes:
            print(shape.workload, shape.dtype, shape.model, sep="\t")
        return

    names = [(name, one.dtype) for one in shapes for name in (one.workload, one.usual) if name]
    windows = QUICK_WINDOWS if options.quick else WINDOWS
    jobs = [
        Job(options.bench, name, dtype, options.cores, options.check, windows, is_listed=False)
        for name, dtype in dict.fromkeys(names)
    ]
    results = {(r.job.workload, r.job.dtype, r.core): r for r in model_rows(jobs, options.jobs)}
    cycles = {key: result.cycles_per_unit for key, result in results.items()}
    findings = [judge(shape, core, cycles) for shape in shapes for core in options.cores]
    report(findings, {key: result.kernel for key, result in results.items()}, options.tsv)
    if missed := sum(one.status == "MISSED" for one in findings):
        sys.exit(f"{missed} of {len(findings)} figures miss their goal")


if __name__ == "__main__":
    main()
