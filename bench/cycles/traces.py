"""Builds the QEMU plugins, reads the traces that trace.c writes, and samples them."""

import array
import bisect
import itertools
import random
from pathlib import Path

from pipeline import run

DEFINE, BEGIN = 0xFFFFFFFF, 0xFFFFFFFE
WINDOW_LENGTH = 1000

Block = list[int]  # opcodes
Region = list[int]  # the numbers of the blocks that ran, in order


def build_plugin(folder: Path, name: str = "trace") -> Path:
    plugin, source = folder / f"{name}.so", Path(__file__).resolve().with_name(f"{name}.c")
    run(["cc", "-O2", "-shared", "-fPIC", "-o", str(plugin), str(source)])
    return plugin


def read_trace(path: Path) -> tuple[list[Block], list[Region]]:
    words = array.array("I", path.read_bytes())
    blocks: list[Block] = []
    regions: list[Region] = []
    stream = iter(words)
    for word in stream:
        if word == DEFINE:
            blocks.append(list(itertools.islice(stream, next(stream))))
        elif word == BEGIN:
            regions.append([])
        else:
            regions[-1].append(word)
    return blocks, regions


def sample(blocks: list[Block], region: Region, windows: int) -> tuple[int, list[int]]:
    """Return the region's exact instruction count, and the opcodes that stand for it."""
    ends = list(itertools.accumulate(len(blocks[number]) for number in region))
    total = ends[-1]
    if total <= windows * WINDOW_LENGTH:
        return total, [opcode for number in region for opcode in blocks[number]]
    chance, stride, opcodes = random.Random(0), total // windows, []
    for window in range(windows):
        start = window * stride + chance.randrange(stride - WINDOW_LENGTH + 1)
        first = bisect.bisect_right(ends, start)
        last = bisect.bisect_right(ends, start + WINDOW_LENGTH)
        opcodes += [opcode for number in region[first:last] for opcode in blocks[number]]
    return total, opcodes
