"""Runs llama.cpp's programs from build/ggml, natively or under QEMU, with or without ulna."""

import collections
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

BUILD = Path(__file__).resolve().parents[3] / "build/ggml"
RUNNER = "ulna-llama-runner"

Logits = npt.NDArray[np.float32]


class LlamaFailure(Exception):
    pass


class Machine(NamedTuple):
    """This one, or an emulated one and the core whose build of the CPU backend it loads."""

    qemu: Sequence[str] = ()
    core: str = ""

    @property
    def folder(self) -> Path:
        return BUILD / ("aarch64" if self.qemu else "native")

    @property
    def backend(self) -> Path:
        return self.folder / "backend/libulna_ggml.so"

    @property
    def programs(self) -> Path:
        return self.folder / "host/bin"

    @property
    def cpu_backend_folder(self) -> Path:
        return self.folder / (self.core or "host") / "bin"

    def execute(
        self,
        program: str,
        arguments: Sequence[object],
        with_ulna: bool,
        variables: Mapping[str, str] | None = None,
    ) -> subprocess.CompletedProcess[str]:
        environment = {**os.environ, **(variables or {})}
        environment.pop("GGML_BACKEND_PATH", None)
        if with_ulna:
            environment["GGML_BACKEND_PATH"] = str(self.backend)
        done = subprocess.run(
            [*self.qemu, self.programs / program, *map(str, arguments)],
            cwd=self.cpu_backend_folder,  # where ggml looks for backends
            env=environment,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        if done.returncode:
            output = f"{done.stdout[-2000:]}{done.stderr[-2000:]}"
            raise LlamaFailure(f"{program} exited with {done.returncode}:\n{output}")
        return done


NATIVE = Machine()


class Outcome(NamedTuple):
    logits: Logits  # [outputs, vocabulary]
    tokens: list[int]  # those that were generated
    seconds: list[float]  # for each batch
    peak_kib: int
    log: str


def run_model(
    machine: Machine,
    model: Path,
    tokens: Sequence[int],
    steps: Sequence[str],
    with_ulna: bool,
    variables: Mapping[str, str] | None = None,
) -> Outcome:
    """`steps` are the settings and steps of host/main.c."""
    with tempfile.TemporaryDirectory() as name:
        token_file, logits_file = Path(name, "tokens"), Path(name, "logits")
        np.array(tokens, np.int32).tofile(token_file)
        arguments = [model, token_file, f"logits={logits_file}", *steps]
        done = machine.execute(RUNNER, arguments, with_ulna, variables)
        logits = np.fromfile(logits_file, np.float32)
    results = collections.defaultdict(list)
    for key, value in map(str.split, done.stdout.splitlines()):
        results[key].append(float(value))
    if results["has_ulna"] != [with_ulna]:
        raise LlamaFailure(f"the backend was not loaded:\n{done.stderr[:2000]}")
    logits = logits.reshape(-1, int(results["vocabulary"][0]))
    generated = list(map(int, results["token"]))
    return Outcome(logits, generated, results["seconds"], int(results["peak_kib"][0]), done.stderr)


def relative_difference(logits: Logits, reference: Logits) -> float:
    """The root mean square of the differences, over the reference's standard deviation."""
    return float(np.sqrt(np.mean((logits - reference) ** 2)) / reference.std())
