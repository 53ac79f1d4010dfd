"""Prints llama.cpp's speed with and without the backend. See scripts/bench-ggml."""

import argparse
import os
import re
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor

from llama_cases import PHASES, LlamaCase
from llama_runs import NATIVE, LlamaFailure, Logits, relative_difference
from modelled_llama import cached, count_bytes, model_batch
from smollm2 import FILE_TYPES, OTHER_FILE_TYPES

from model import core_list, positive

SIDES = (False, True)  # whether ulna is loaded
LARGEST_DIFFERENCE = 0.1  # each side rounds activations to 8 bits, 120 times over
ROUNDS = 3
REPEATS = {"prompt": 3, "token": 24}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("bench-ggml", add_help=False, allow_abbrev=False)
    parser.add_argument("--tsv", action="store_true")
    parser.add_argument("--native", action="store_true")
    parser.add_argument("--cores", type=core_list, required=True)
    parser.add_argument("--jobs", type=positive, default=os.cpu_count() or 1)
    parser.add_argument("--threads", type=positive, default=1)
    parser.add_argument("--types", type=lambda text: text.lower().split(","), default=FILE_TYPES)
    parser.add_argument("--filter", default="")
    options = parser.parse_args()
    if options.native and options.tsv:
        parser.error("--tsv is for modelled cycles")
    if options.threads > 1 and not options.native:
        parser.error("--threads is for --native; cycles are modelled on one thread")
    if not set(options.types) <= set(known := FILE_TYPES + OTHER_FILE_TYPES):
        parser.error(f"--types takes some of {','.join(known)}")
    cases = [LlamaCase(file_type, phase) for file_type in options.types for phase in PHASES]
    try:
        options.cases = [case for case in cases if re.search(options.filter, case.name)]
    except re.error as error:
        parser.error(f"--filter: {error}")
    if not options.cases:
        parser.error(f"--filter matches none of {', '.join(case.name for case in cases)}")
    return options


def check_agreement(label: str, alone: Logits, ulna: Logits) -> None:
    """Rounding mostly moves all of a token's logits together, which changes no probability."""
    centred = [logits - logits.mean(axis=1, keepdims=True) for logits in (ulna, alone)]
    if not (gap := relative_difference(*centred)) <= LARGEST_DIFFERENCE:
        raise LlamaFailure(f"{label}: the logits differ by {gap:.2g} of their deviation")


def print_native(cases: list[LlamaCase], threads: int) -> None:
    """The sides take turns, and each keeps its best time, which other programs disturb least."""
    print(f"Measured on this machine, with {threads} thread{'s' * (threads > 1)}.\n")
    print(f"{'tokens a second':>34}{'peak MiB':>30}")
    print(f"{'case':14}" + f"{'alone':>10}{'ulna':>10}{'ratio':>10}" * 2)
    for case in cases:
        rounds = [
            [case.run(NATIVE, side, threads, REPEATS[case.phase]) for side in SIDES]
            for _ in range(ROUNDS)
        ]
        check_agreement(case.name, *(outcome.logits for outcome in rounds[0]))
        sides = list(zip(*rounds, strict=True))
        rates = [case.tokens / min(min(run.seconds[1:]) for run in side) for side in sides]
        peaks = [max(run.peak_kib for run in side) / 1024 for side in sides]
        cells = (f"{a:10.1f}{b:10.1f}{b / a:10.2f}" for a, b in (rates, peaks))
        print(f"{case.name:14}", *cells, sep="", flush=True)


def print_modelled(cases: list[LlamaCase], cores: list[str], jobs: int, as_tsv: bool) -> None:
    if as_tsv:
        print("case", "core", "alone_cycles", "ulna_cycles", sep="\t")
    else:
        print("Cycles are modelled, not measured on hardware. Bytes are a token's refills of L2.\n")
        print(f"{'millions of cycles':>38}{'MB':>30}")
        print(f"{'case':14}core{'alone':>10}{'ulna':>10}{'speed-up':>10}{'alone':>10}{'ulna':>10}")
    pool, speed_ups = ProcessPoolExecutor(jobs), []
    try:
        rows = [
            (
                case,
                core,
                [pool.submit(cached, model_batch, case, core, side) for side in SIDES],
                [
                    pool.submit(cached, count_bytes, case, core, side)
                    for side in SIDES
                    if case.phase == "token" and not as_tsv
                ],
            )
            for case in cases
            for core in cores
        ]
        for case, core, runs, counts in rows:
            alone, ulna = (future.result() for future in runs)
            check_agreement(f"{case.name} on {core}", alone.logits, ulna.logits)
            cycles = [alone.cost.cycles, ulna.cost.cycles]
            speed_ups.append(cycles[0] / cycles[1])
            if as_tsv:
                print(case.name, core, *map(round, cycles), sep="\t", flush=True)
                continue
            cells = [*(f"{count / 1e6:10.1f}" for count in cycles), f"{speed_ups[-1]:10.2f}"]
            cells += [f"{future.result() / 1e6:10.1f}" for future in counts]
            print(f"{case.name:14}{core:4}", *cells, sep="", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    if not as_tsv:
        print(f"{'geometric mean':38}{statistics.geometric_mean(speed_ups):10.2f}")


def main() -> None:
    options = parse_options()
    try:
        for case in options.cases:
            case.prepare()
        if options.native:
            print_native(options.cases, options.threads)
        else:
            print_modelled(options.cases, options.cores, options.jobs, options.tsv)
    except LlamaFailure as error:
        sys.exit(f"bench-ggml: {error}")


if __name__ == "__main__":
    main()
