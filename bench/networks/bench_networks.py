"""Compares whole networks with and without the provider. See scripts/bench-networks."""

import argparse
import os
import re
import sys
from pathlib import Path

import onnxruntime
from agreement import bound_for, largest_difference
from cases import BrokenCase, Case, one_line, read_case
from catalog import HEADLINE, catalog, write_case
from model import core_list, positive
from modelled_runs import compare
from native_runs import processor_name, time_case
from network_figures import Figures, markdown, modelled_table, native_table, write_page
from runner import BUILD, RuntimeFailure

FOLDER = BUILD / "networks"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("bench-networks", add_help=False, allow_abbrev=False)
    parser.add_argument("--filter", default="", metavar="REGEX")
    parser.add_argument("--cores", type=core_list, default=["n1"])
    parser.add_argument("--threads", type=positive, default=1)
    parser.add_argument("--jobs", type=positive, default=os.cpu_count() or 1)
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--full-size", action="store_true")
    choice = parser.add_mutually_exclusive_group()
    for flag in ("--native", "--modelled", "--write", "--page"):
        choice.add_argument(flag, action="store_true")
    parser.add_argument("cases", type=Path, nargs="*", metavar="CASE")
    options = parser.parse_intermixed_args()
    if options.cases and (options.filter or options.all or options.full_size or options.write):
        parser.error("--filter, --all, --full-size and --write are for the generated networks")
    if options.page and (options.cases or options.filter or options.full_size):
        parser.error("--page takes all of the generated networks, at their default sizes")
    names = [name for name, entry in catalog().items() if entry.is_modelled or not options.modelled]
    try:
        options.names = [name for name in names if re.search(options.filter, name)]
    except re.error as error:
        parser.error(f"--filter is not a regular expression: {error}")
    if not options.names:
        parser.error(f"--filter matches none of {', '.join(names)}")
    return options


def progress(step: str, name: str) -> None:
    print(f"{step} {name}", file=sys.stderr)


def chosen_cases(options: argparse.Namespace) -> list[tuple[Case, bool]]:
    """Return each with whether it is modelled."""
    if options.cases:
        return [(read_case(folder), True) for folder in options.cases]
    entries, cases = catalog(options.full_size), []
    for name in options.names:
        is_wanted = bool(options.all or options.page or options.filter or name in HEADLINE)
        is_modelled = entries[name].is_modelled and is_wanted
        if is_modelled or not options.modelled:
            progress("writing", f"build/networks/{name}")
            folder = write_case(entries[name], FOLDER / name)
            cases.append((read_case(folder), is_modelled))
    return cases


def add_native(networks: list[tuple[Case, Figures]], threads: int) -> None:
    for case, figures in networks:
        progress("timing", case.name)
        try:
            figures.native = time_case(case, threads)
        except RuntimeFailure as error:
            figures.errors.append(one_line(error))


def add_modelled(networks: list[tuple[Case, Figures]], cores: list[str], jobs: int) -> None:
    results = compare([case for case, _ in networks], cores, jobs)
    owners = (figures for _, figures in networks for _ in cores)
    for figures, (case, core, result) in zip(owners, results, strict=True):
        progress("modelled", f"{case.name} on {core}")
        if isinstance(result, RuntimeFailure):
            figures.errors.append(f"on {core}, {one_line(result)}")
        else:
            figures.cycles[core] = result.alone.cost.cycles, result.ulna.cost.cycles
            difference = largest_difference(result.ulna.outputs, result.alone.outputs)
            figures.modelled_difference = max(figures.modelled_difference, difference)


def report(networks: list[Figures], options: argparse.Namespace) -> str:
    runtime, parts = f"ONNX Runtime {onnxruntime.__version__}", []
    if any(network.cycles for network in networks):
        parts += [f"Millions of modelled cycles in {runtime}, not measured on hardware:\n"]
        parts += [markdown(modelled_table(networks, options.cores))]
    if any(network.native for network in networks):
        threads = "one thread" if options.threads == 1 else f"{options.threads} threads"
        parts += [f"Measured in {runtime} on {processor_name()}, with {threads}:\n"]
        parts += [markdown(native_table(networks))]
    return "\n".join(parts)


def main() -> None:
    options = parse_options()
    try:
        cases = chosen_cases(options)
    except BrokenCase as error:
        sys.exit(f"bench-networks: {one_line(error)}")
    if options.write:
        return
    networks = [(case, Figures(case.name, bound_for(case.model))) for case, _ in cases]
    if not options.modelled:
        add_native(networks, options.threads)
    if not options.native:
        modelled = [pair for pair, (_, wanted) in zip(networks, cases, strict=True) if wanted]
        add_modelled(modelled, options.cores, options.jobs)

    figures = [network for _, network in networks]
    text = report(figures, options)
    print(text, end="", flush=True)
    faults = [f"{network.name}: {fault}" for network in figures for fault in network.faults()]
    if options.page and any(network.errors for network in figures):
        faults.append("the page is left as it was, since a network did not run")
    elif options.page:
        write_page(text, faults)
    if faults:
        sys.exit("\n".join(f"bench-networks: {fault}" for fault in faults))


if __name__ == "__main__":
    main()
