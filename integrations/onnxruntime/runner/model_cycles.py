"""Prints models' modelled cycles with and without the provider. See scripts/bench-onnx-model."""

import argparse
import os
import sys
from pathlib import Path

import minilm
from agreement import bound_for, largest_difference
from cases import BrokenCase, Case, one_line, read_case
from model import core_list, positive
from modelled_runs import Comparison, compare
from pipeline import DEFAULT_CORES
from runner import RuntimeFailure
from segments import Estimate

DEFAULT_TOKENS, MAX_TOKENS = 128, 512
REFILL_COLUMNS = ["alone_l1_refills", "alone_l2_refills", "ulna_l1_refills", "ulna_l2_refills"]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("bench-onnx-model", add_help=False, allow_abbrev=False)
    parser.add_argument("--tsv", action="store_true")
    parser.add_argument("--refills", action="store_true")
    parser.add_argument("--cores", type=core_list, default=DEFAULT_CORES)
    parser.add_argument("--tokens", type=int)
    parser.add_argument("--jobs", type=positive, default=os.cpu_count() or 1)
    parser.add_argument("cases", type=Path, nargs="*", metavar="CASE")
    options = parser.parse_intermixed_args()
    if options.tokens is None:
        options.tokens = DEFAULT_TOKENS
    elif options.cases:
        parser.error("--tokens is for MiniLM; a CASE has its own inputs")
    if not 1 <= options.tokens <= MAX_TOKENS:
        parser.error(f"--tokens must be from 1 to {MAX_TOKENS}")
    return options


def cells(cost: Estimate, digits: int) -> str:
    cycles = f"{cost.cycles / 1e6:.{digits}f} +- {cost.standard_error / 1e6:.{digits}f}"
    return f"{cost.instructions / 1e6:14.{digits}f} {cycles:>15}"


def refill_counts(result: Comparison) -> list[int]:
    return [lines for run in result for lines in run.refills or ()]


class Table:
    """The readable one. MiniLM's has no column for the case, and gives a cosine."""

    def __init__(self, cases: list[Case], tokens: int | None, more_columns: list[str]) -> None:
        self._width = 0 if tokens else 2 + max(len("case"), *(len(case.name) for case in cases))
        subject = f"{tokens} tokens" if tokens else "a warm run"
        print(f"Millions for {subject}. Cycles are modelled, not measured on hardware.\n")
        print(f"{'ONNX Runtime alone':>{34 + self._width}}{'with ulna':>30}")
        heads = f"{'instructions':>14}{'cycles':>16}" * 2 + "  speed-up"
        last = "least cosine" if tokens else "difference"
        print(f"{self._name('case')}core{heads}{last:>14}", *(f"{c:>17}" for c in more_columns))

    def _name(self, name: str) -> str:
        return name.ljust(self._width) if self._width else ""

    def add(self, name: str, core: str, result: Comparison, agreement: str) -> None:
        costs = "".join(cells(run.cost, 3 if self._width else 1) for run in result)
        refills = (f"{lines / 1e6:17.4f}" for lines in refill_counts(result))
        print(f"{self._name(name)}{core:4}{costs}{result.speed_up:10.3f}{agreement:>14}", *refills)


def agreement_of(case: Case, result: Comparison, is_minilm: bool) -> tuple[str, str | None]:
    """Return the table's cell, and the fault if there is one."""
    if is_minilm:
        cosine = minilm.least_cosine(result.alone.outputs[0], result.ulna.outputs[0])
        return f"{cosine:.9f}", None if cosine >= minilm.LEAST_COSINE else "the results differ"
    gap, bound = (
        largest_difference(result.ulna.outputs, result.alone.outputs),
        bound_for(case.model),
    )
    fault = f"the results differ by {gap:.2g} of the largest; the bound is {bound}"
    return f"{gap:.1e}", None if gap <= bound else fault


def main() -> None:
    options = parse_options()
    try:
        cases = [read_case(folder) for folder in options.cases]
    except BrokenCase as error:
        sys.exit(f"bench-onnx-model: {one_line(error)}")
    if is_minilm := not cases:
        cases = [Case("all-MiniLM-L6-v2", minilm.model(), minilm.feeds([options.tokens]))]

    more = REFILL_COLUMNS if options.refills else []
    table = None if options.tsv else Table(cases, options.tokens if is_minilm else None, more)
    if not table:
        print("case", "core", "alone_cycles", "ulna_cycles", *more, sep="\t")
    failed = False
    for case, core, result in compare(cases, options.cores, options.jobs, options.refills):
        fault: str | None
        if isinstance(result, RuntimeFailure):
            fault = one_line(result)
        else:
            agreement, fault = agreement_of(case, result, is_minilm)
            if table:
                table.add(case.name, core, result, agreement)
            else:
                cycles = (round(run.cost.cycles) for run in result)
                print(case.name, core, *cycles, *refill_counts(result), sep="\t")
        sys.stdout.flush()
        if fault:
            failed = True
            print(f"bench-onnx-model: {case.name} on {core}: {fault}", file=sys.stderr)
    sys.exit(failed)


if __name__ == "__main__":
    main()
