"""Turns opcodes into cycles with llvm-mca's model of a core's pipeline."""

import functools
import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Core(NamedTuple):
    model: str  # llvm-mca's name for the core
    emulated: str  # a QEMU CPU with the same vector extensions and vector length
    decode: int  # instructions decoded per cycle
    dispatch: int  # micro-operations dispatched per cycle


LLVM = os.environ.get("LLVM_SUFFIX", "-22")
CORES = {
    "a72": Core("cortex-a72", "cortex-a72", 3, 5),
    "n1": Core("neoverse-n1", "neoverse-n1", 4, 8),
    "v1": Core("neoverse-v1", "a64fx,sve-default-vector-length=32", 8, 8),
    "v2": Core("neoverse-v2", "max,sme=off,pauth=off,sve-default-vector-length=16", 6, 8),
}
# llvm-mca charges a call 100 cycles and an address write-back a whole load; cores do neither.
REWRITES = [
    (re.compile(r"^bl\s.*"), "b #4"),
    (re.compile(r"^blr\s+(\w+)"), r"br \1"),
    (re.compile(r"^((?:ld|st)\w+\s.*\[\w+\]), (?:#-?\d+|x\d+)$"), r"\1"),
    (re.compile(r"^((?:ld|st)\w+\s.*\])!$"), r"\1"),
    # A sample can part a movprfx from its instruction, which the assembler refuses.
    (re.compile(r"^movprfx\s+(z\d+).*, (z\d+).*"), r"mov \1.d, \2.d"),
]
# Addresses move with every link and cost the same whatever they are, so the cache ignores them.
ADDRESS = re.compile(
    r"^((?:b|b\.\w+|[ct]bn?z|adrp?)\s.*|add\s+x\d+, x\d+, |ldr\s.*\[x\d+, )#-?\d+(?=\]?$)",
    re.MULTILINE,
)
CACHE = Path(os.environ.get("ULNA_CYCLES_CACHE", Path(__file__).parents[2] / "build/cycles-cache"))


def run(command: list[str], text: str = "") -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{command[0]} exited with {done.returncode}:\n{done.stderr[-2000:]}")
    return done.stdout


def disassemble(opcodes: list[int]) -> list[str]:
    unique = sorted(set(opcodes))
    listing = "\n".join(" ".join(hex(b) for b in op.to_bytes(4, "little")) for op in unique)
    result = run([f"llvm-mc{LLVM}", "-triple=aarch64", "-mattr=+all", "--disassemble"], listing)
    lines = [line.split("//")[0].strip() for line in result.splitlines()]
    lines = [line for line in lines if line and not line.startswith(".")]
    for pattern, replacement in REWRITES:
        lines = [pattern.sub(replacement, line) for line in lines]
    text = dict(zip(unique, lines, strict=True))
    return [text[opcode] for opcode in opcodes]


@functools.cache
def llvm_version() -> str:
    version = re.search(r"LLVM version (\S+)", run([f"llvm-mca{LLVM}", "--version"]))
    return version[1] if version else "unknown"


def simulate(lines: list[str], core: Core) -> int:
    options = ["-mtriple=aarch64", f"-mcpu={core.model}", "-iterations=1"]
    options += [f"-dispatch={core.dispatch}", "-all-views=false", "-summary-view"]
    options += ["-skip-unsupported-instructions=lack-sched"]
    text = "\n".join(lines)
    key = repr((llvm_version(), options, ADDRESS.sub(r"\1", text)))
    entry = CACHE / hashlib.sha256(key.encode()).hexdigest()
    if not entry.exists():
        summary = run([f"llvm-mca{LLVM}", *options], text)
        CACHE.mkdir(parents=True, exist_ok=True)
        draft = entry.with_suffix(f".{os.getpid()}")
        draft.write_text(summary.split("Total Cycles:")[1].split()[0])
        draft.replace(entry)
    return int(entry.read_text())


def model_cycles(opcodes: list[int], core: Core) -> float:
    cycles = simulate(disassemble(opcodes), core)
    return max(cycles, len(opcodes) / core.decode)  # llvm-mca has no front end
