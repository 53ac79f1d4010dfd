#!/usr/bin/env python3
"""Model the cycles that ulna-bench's workloads take on Arm cores, without Arm hardware.

Each workload runs under qemu-aarch64, and the instructions of one call go through llvm-mca.
docs/benchmarks.md gives the method's limits.
"""

import argparse
import collections
import os
import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from pipeline import CORES, disassemble, model_cycles, run
from traces import Block, Region, read_trace, sample

WINDOWS, QUICK_WINDOWS = 120, 20
HOT_SHARE = 0.02


class Job(NamedTuple):
    workload: str
    dtype: str
    core: str
    command: list[str]  # ulna-bench, with the options that all jobs share
    plugin: Path
    windows: int
    profile: bool


class Result(NamedTuple):
    variant: str
    instructions: int
    cycles_per_unit: float
    profile: str


def hot_blocks(blocks: list[Block], region: Region, total: int) -> str:
    lines = []
    for number, count in collections.Counter(region).items():
        share = count * len(blocks[number]) / total
        if share >= HOT_SHARE:
            lines.append(f"  {share:.1%} of instructions: {count} x {len(blocks[number])}")
            lines += [f"      {line}" for line in disassemble(blocks[number])]
    return "\n".join(lines)


def model_job(job: Job) -> Result:
    core = CORES[job.core]
    trace = job.plugin.with_name(f"{job.workload}.{job.dtype}.{job.core}")
    qemu = ["qemu-aarch64", "-cpu", core.emulated, "-plugin", f"{job.plugin},out={trace}"]
    row = ["--trace", "--filter", f"^{re.escape(job.workload)}$", "--dtype", job.dtype]
    _, _, variant, units = run(qemu + job.command + row).split()
    blocks, (region,) = read_trace(trace)
    trace.unlink()
    total, opcodes = sample(blocks, region, job.windows)
    cycles = model_cycles(opcodes, core) * total / len(opcodes)
    profile = hot_blocks(blocks, region, total) if job.profile else ""
    return Result(variant, total, cycles / float(units), profile)


def core_list(text: str) -> list[str]:
    names = list(dict.fromkeys(name.strip() for name in text.split(",")))
    if unknown := [name for name in names if name not in CORES]:
        raise argparse.ArgumentTypeError(f"no core '{unknown[0]}'; choose from {','.join(CORES)}")
    return names


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--bench", default="build/aarch64-gcc/bench/ulna-bench", help="the AArch64 ulna-bench")
    add("--cores", type=core_list, default=list(CORES), help="some of " + ",".join(CORES))
    add("--filter", default="^", metavar="REGEX", help="only workloads whose name matches")
    add("--dtype", help="only rows of this type")
    add("--variant", default="auto", help="force a variant")
    add("--tsv", action="store_true", help="print tab-separated columns")
    add("--quick", action="store_true", help="for tuning: a sixth of the sample, and no check")
    add("--profile", action="store_true", help="list each row's hottest blocks of instructions")
    add("--jobs", type=int, default=os.cpu_count(), help="rows to model at once")
    return parser.parse_args()


def report(job: Job, result: Result, tsv: bool) -> None:
    if tsv:
        line = f"{job.workload}\t{job.dtype}\t{job.core}\t{result.variant}"
        print(f"{line}\t{result.cycles_per_unit:.4f}", flush=True)
    else:
        line = f"{job.workload:34} {job.dtype:7}{job.core:5}{result.variant:10}"
        print(f"{line} {result.instructions:12} {result.cycles_per_unit:12.4f}", flush=True)
    if result.profile:
        print(result.profile, file=sys.stderr if tsv else sys.stdout)


def main() -> None:
    options = parse_options()
    chosen = ["--filter", options.filter] + (["--dtype", options.dtype] if options.dtype else [])
    rows = run(["qemu-aarch64", options.bench, "--list", *chosen]).splitlines()
    command = [options.bench, "--variant", options.variant] + ["--no-check"] * options.quick
    windows = QUICK_WINDOWS if options.quick else WINDOWS
    if options.tsv:
        print("workload\tdtype\tcore\tvariant\tcycles_per_unit")
    else:
        print("Modelled cycles per element or multiply-add, not measured on hardware.\n")
        print(f"{'workload':34} dtype  core variant    instructions  cycles/unit")
    sys.stdout.flush()

    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(options.jobs) as pool:
        plugin, source = Path(folder, "trace.so"), Path(__file__).resolve().with_name("trace.c")
        run(["cc", "-O2", "-shared", "-fPIC", "-o", str(plugin), str(source)])
        jobs = [
            Job(workload, dtype, core, command, plugin, windows, options.profile)
            for workload, dtype in map(str.split, rows)
            for core in options.cores
        ]
        for done, (job, result) in enumerate(zip(jobs, pool.map(model_job, jobs), strict=True), 1):
            report(job, result, options.tsv)
            if not sys.stdout.isatty() and sys.stderr.isatty():
                print(f"{done}/{len(jobs)}", end="\r", file=sys.stderr)


if __name__ == "__main__":
    main()
