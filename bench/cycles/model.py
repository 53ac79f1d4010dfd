"""Traces ulna-bench's rows under QEMU and models them, several at once."""

import argparse
import collections
import os
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from caches import Cache, Refills, cache_options, caches_of, neon_stand_in, read_counts, refills_of
from loops import shortened_cycles
from pipeline import CORES, DEFAULT_CORES, disassemble, model_cycles, run
from traces import Block, Region, build_plugin, read_trace, sample

WINDOWS, QUICK_WINDOWS = 120, 20
IN_ORDER_SAMPLES = 10  # times as many: stalls make windows differ more, and the model is quick
HOT_SHARE = 0.02


class Job(NamedTuple):
    bench: str
    workload: str
    dtype: str
    cores: list[str]
    check: bool = True
    windows: int = WINDOWS  # 0 only counts instructions
    variant: str = "auto"
    kernel: str | None = None
    disabled: str | None = None  # features, with commas between
    scale: float = 1
    profile: bool = False
    every_turn: bool = False  # of each loop goes through llvm-mca
    cycles: bool = True
    refills: bool = False
    is_listed: bool = True  # or else the bench makes the workload from the sizes in its name


class Result(NamedTuple):
    job: Job
    core: str
    variant: str
    units: float
    instructions: int = 0
    cycles_per_unit: float = 0
    profile: str = ""
    refills: Refills | None = None
    refills_variant: str = ""  # the one that they were counted on
    kernel: str = ""


def core_list(text: str) -> list[str]:
    names = list(dict.fromkeys(name.strip() for name in text.split(",")))
    if unknown := [name for name in names if name not in CORES]:
        raise argparse.ArgumentTypeError(f"no core '{unknown[0]}'; choose from {','.join(CORES)}")
    return names


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def add_row_options(parser: argparse.ArgumentParser, cores: list[str], pattern: str = "^") -> None:
    add = parser.add_argument
    add("--bench", default="build/aarch64-gcc/bench/ulna-bench", help="the AArch64 ulna-bench")
    add("--cores", type=core_list, default=cores, help="some of " + ",".join(CORES))
    add("--filter", default=pattern, metavar="REGEX", help="only workloads whose name matches")
    add("--dtype", help="only rows of this type")
    add("--jobs", type=positive, default=os.cpu_count(), help="rows to model at once")


def chosen_rows(options: argparse.Namespace, unlisted: Sequence[str] = ()) -> list[Job]:
    chosen = ["--filter", options.filter] + (["--dtype", options.dtype] if options.dtype else [])
    chosen += [f"--workload={name}" for name in unlisted]
    rows = run(["qemu-aarch64", options.bench, "--list", *chosen]).splitlines()
    return [
        Job(options.bench, name, dtype, options.cores, is_listed=not unlisted)
        for name, dtype in map(str.split, rows)
    ]


def hiding(core: str) -> list[str]:
    """The bench's options that take from the emulated CPU what the core lacks."""
    return [f"--hide={CORES[core].lacks}"] if CORES[core].lacks else []


def features_of(bench: str, core: str) -> str:
    """Those that ulna uses on the CPU that is emulated for the core."""
    command = [bench, *hiding(core), "--list-features"]
    return run(["qemu-aarch64", "-cpu", CORES[core].emulated, *command]).strip()


def can_run(bench: str, core: str, kernel: str) -> bool:
    kernels = dict(map(str.split, run(["qemu-aarch64", bench, "--list-kernels"]).splitlines()))
    return {*kernels.get(kernel, "none").split(",")} <= {
        "none",
        *features_of(bench, core).split(","),
    }


def hot_blocks(blocks: list[Block], region: Region, total: int) -> str:
    lines = []
    for number, count in collections.Counter(region).items():
        share = count * len(blocks[number]) / total
        if share >= HOT_SHARE:
            lines.append(f"  {share:.1%} of instructions: {count} x {len(blocks[number])}")
            lines += [f"      {line}" for line in disassemble(blocks[number])]
    return "\n".join(lines)


class Call(NamedTuple):
    """What one run of the bench under QEMU gave."""

    variant: str
    kernel: str
    units: float
    blocks: list[Block]
    region: Region
    refills: dict[Cache, int]


class Row:
    """Runs a job's row on each emulated CPU at most once."""

    def __init__(self, job: Job, plugins: Path) -> None:
        self._job, self._plugins = job, plugins
        self._calls: dict[str, Call] = {}

    def call_on(self, core: str) -> Call:
        if core not in self._calls:
            self._calls[core] = self._run(core)
        return self._calls[core]

    def _command(self, core: str) -> list[str]:
        """Each kernel is checked against the oracle on the first core that takes it."""
        job = self._job
        stands_in = core not in job.cores and (
            job.variant == "sve" or (job.kernel and not can_run(job.bench, core, job.kernel))
        )
        command = [job.bench, *hiding(core), "--trace"]
        command += ["--dtype", job.dtype, "--scale", str(job.scale)]
        command += ["--variant", "auto" if stands_in else job.variant]
        if job.kernel and not stands_in:
            command += ["--kernel", job.kernel]
        if job.disabled:
            command += ["--disable", job.disabled]
        if job.is_listed:
            command += ["--filter", f"^{re.escape(job.workload)}$"]
        else:
            command += ["--workload", job.workload]
        if not job.check or core not in job.cores:
            return [*command, "--no-check"]
        checked = [call for name, call in self._calls.items() if name in job.cores]
        return command + [f"--trust={call.variant}/{call.kernel}" for call in checked]

    def _run(self, core: str) -> Call:
        job = self._job
        trace, counts = (self._plugins / f"{name}.{os.getpid()}" for name in ("trace", "caches"))
        caches = caches_of(c for c in job.cores if job.refills and neon_stand_in(c) == core)
        is_traced = job.cycles and core in job.cores
        qemu = ["qemu-aarch64", "-cpu", CORES[core].emulated]
        if is_traced:
            qemu += ["-plugin", f"{self._plugins / 'trace.so'},out={trace}"]
        if caches:
            qemu += cache_options(self._plugins / "caches.so", counts, caches)
        _, _, variant, units, kernel = run(qemu + self._command(core)).split()
        blocks: list[Block] = []
        region: Region = []
        if is_traced:
            blocks, (region,) = read_trace(trace)
        refills = read_counts(counts, caches) if caches else {}
        return Call(variant, kernel, float(units), blocks, region, refills)

    def result_on(self, core: str) -> Result:
        job = self._job
        call = self.call_on(core if job.cycles else neon_stand_in(core))
        result = Result(job, core, call.variant, call.units, kernel=call.kernel)
        if job.cycles:
            windows = job.windows * (1 if core in DEFAULT_CORES else IN_ORDER_SAMPLES)
            total, opcodes = sample(call.blocks, call.region, windows or 1)
            model = model_cycles if job.every_turn else shortened_cycles
            cycles = model(opcodes, CORES[core]) * total / len(opcodes) if job.windows else 0
            result = result._replace(instructions=total, cycles_per_unit=cycles / call.units)
            if job.profile:
                result = result._replace(profile=hot_blocks(call.blocks, call.region, total))
        if job.refills:
            counted = self.call_on(neon_stand_in(core))
            refills = refills_of(core, counted.refills)
            result = result._replace(refills=refills, refills_variant=counted.variant)
        return result


def model_row(job: Job, plugins: Path) -> list[Result]:
    row = Row(job, plugins)
    return [row.result_on(core) for core in job.cores]


def model_rows(jobs: list[Job], processes: int) -> Iterator[Result]:
    """Yield the results in order. If rows fail, finish the others and then exit."""
    failed = []
    with tempfile.TemporaryDirectory() as folder:
        build_plugin(Path(folder), "trace")
        build_plugin(Path(folder), "caches")
        pool = ProcessPoolExecutor(processes)
        try:
            futures = [pool.submit(model_row, job, Path(folder)) for job in jobs]
            for done, (job, future) in enumerate(zip(jobs, futures, strict=True), 1):
                try:
                    yield from future.result()
                except SystemExit as error:
                    failed.append(f"{job.workload} {job.dtype}")
                    print(f"{failed[-1]}: {error}", file=sys.stderr)
                if not sys.stdout.isatty() and sys.stderr.isatty():
                    print(f"{done}/{len(jobs)}", end="\r", file=sys.stderr)
        finally:
            pool.shutdown(cancel_futures=True)
    if failed:
        sys.exit(f"could not model {', '.join(failed)}")
