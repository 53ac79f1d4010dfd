"""The command line."""

import argparse
import math
import re
from pathlib import Path
from typing import NoReturn

from .common import printable
from .extents import Shape

PROGRAM = "ulna_onnxruntime"
MOST_THREADS = 1024


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{PROGRAM}: {printable(message)}; try --help\n")


def _setting(text: str, pattern: str, example: str) -> tuple[str, str]:
    if not (match := re.fullmatch(rf"(.+?)\s*=\s*({pattern})", text.strip())):
        raise argparse.ArgumentTypeError(f"'{text}' is not of the form {example}")
    return match[1], match[2]


def _dim(text: str) -> tuple[str, int]:
    name, extent = _setting(text, r"\d+", "sequence_length=64")
    return name, int(extent)


def _shape(text: str) -> tuple[str, Shape]:
    name, extents = _setting(text, r"[\[(]?(\d+([x,] ?\d+)*)?,?[\])]?", "image=1x3x224x224")
    return name, tuple(map(int, re.findall(r"\d+", extents)))


def _fill(text: str) -> tuple[str, float]:
    name, value = _setting(text, r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", "sample_rate=16000")
    return name, float(value)


def _threads(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= MOST_THREADS:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number from 1 to {MOST_THREADS}")
    return int(text)


def seconds(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise ValueError
    return float(text)


def parse_options() -> argparse.Namespace:
    parser = Parser(prog=f"python -m {PROGRAM}", allow_abbrev=False)
    summary = "Run a model with and without ulna, and show its times, differences and nodes."
    commands = parser.add_subparsers(required=True, metavar="compare")
    command = commands.add_parser("compare", help=summary, description=summary, allow_abbrev=False)
    command.add_argument("model", type=Path, metavar="MODEL.onnx")

    add = command.add_argument_group(
        "inputs, which are made up unless a file has them"
    ).add_argument
    add("--inputs", type=Path, metavar="PATH", help="a .npz or .npy, or a test_data_set_N folder")
    for flag, kind, form, meaning in (
        ("--dim", _dim, "NAME=N", "an open dimension's extent"),
        ("--shape", _shape, "INPUT=NxN", "an input's shape"),
        ("--fill", _fill, "INPUT=VALUE", "one value for all of an input"),
    ):
        add(flag, type=kind, action="append", default=[], metavar=form, help=meaning)

    add = command.add_argument_group("the runs").add_argument
    add("--threads", type=_threads, default=0, metavar="N", help="default: one for each core")
    add("--seconds", type=seconds, default=3.0, metavar="S", help="how long to time; default: 3")
    add("--all", action="store_true", help="list every input, output and type of node")

    add = command.add_argument_group("ulna's settings").add_argument
    add("--exclude", action="append", metavar="TYPE,...", help="op types to leave to the CPU")
    add("--claim", choices=("faster", "all"), help="all: take nodes even where that does not pay")
    add("--sum-in-f16", action="store_true", default=None, help="let fp16 steps sum in fp16")
    add("--variant", metavar="NAME", help="force one, such as neon")
    return parser.parse_args()
