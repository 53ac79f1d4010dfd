"""The benchmark's cases: each file of SmolLM2 in two phases."""

from typing import NamedTuple

from llama_runs import Machine, Outcome, run_model
from smollm2 import WORDS, model_file, state_file, text_tokens

PHASES = ["prompt", "token"]
PROMPT, CONTEXT = 128, 2048
CACHE_PADDING = 256  # llama.cpp's


class LlamaCase(NamedTuple):
    file_type: str
    phase: str

    @property
    def name(self) -> str:
        return f"{self.file_type}_{self.phase}"

    @property
    def tokens(self) -> int:
        return PROMPT if self.phase == "prompt" else 1

    def steps(self, repeats: int = 1) -> list[str]:
        """A short batch warms the program first. A token reuses the graph of the one before."""
        size = f"context={CONTEXT + CACHE_PADDING}"
        if self.phase == "prompt":
            return [size, "prompt=2", *["rewind=0", f"prompt={PROMPT}"] * repeats]
        again = [f"rewind={CONTEXT}", "prompt=1"]
        return [size, f"load={state_file(CONTEXT)}", *again * (1 + repeats)]

    def prepare(self) -> None:
        model_file(self.file_type)
        self.steps()

    def run(self, machine: Machine, with_ulna: bool, threads: int = 1, repeats: int = 1) -> Outcome:
        steps = [f"threads={threads}", *self.steps(repeats)]
        if machine.qemu:
            steps.append(f"words={WORDS}")
        return run_model(machine, model_file(self.file_type), text_tokens(), steps, with_ulna)
