"""SmolLM2-135M in each of the benchmark's files, against the CPU backend."""

import re

import numpy as np
import pytest
from llama_cases import LlamaCase
from llama_runs import NATIVE, run_model
from smollm2 import FILE_TYPES, MODEL, model_file, text_tokens

from models import load_tokenizer

pytestmark = pytest.mark.parametrize("file_type", FILE_TYPES)

CHUNK, CHUNKS = 512, 4


def perplexity(file_type, with_ulna):
    losses = []
    for first in range(0, CHUNKS * CHUNK, CHUNK):
        tokens = text_tokens()[first : first + CHUNK + 1]
        outcome = run_model(NATIVE, model_file(file_type), tokens, [f"score={CHUNK}"], with_ulna)
        logits = outcome.logits - outcome.logits.max(axis=1, keepdims=True)
        losses += [np.log(np.exp(logits).sum(axis=1)) - logits[range(CHUNK), tokens[1:]]]
    return float(np.exp(np.mean(losses)))


def test_perplexity(file_type):
    alone, ulna = (perplexity(file_type, side) for side in (False, True))
    print(f"{file_type}: perplexity {alone:.3f} alone, {ulna:.3f} with ulna")
    assert alone < 60
    assert ulna == pytest.approx(alone, rel=0.005)


def test_text(machine, file_type):
    tokenizer = load_tokenizer(MODEL)
    tokens = tokenizer.encode("Monday, Tuesday, Wednesday,").ids
    steps = [f"prompt={len(tokens) - 1}", "generate=3"]
    outcome = run_model(machine, model_file(file_type), tokens, steps, with_ulna=True)
    assert outcome.tokens == tokenizer.encode(" Thursday, Friday").ids


def test_holds_the_tied_embedding_once(file_type):
    log = run_model(NATIVE, model_file(file_type), [], [], with_ulna=True).log
    held = sum(map(float, re.findall(r"model buffer size = +([\d.]+) MiB", log)))
    assert 0.95 < held * 2**20 / model_file(file_type).stat().st_size < 1.1


@pytest.mark.parametrize("phase", ["prompt", "token"])
def test_peak_memory(file_type, phase):
    alone, ulna = (LlamaCase(file_type, phase).run(NATIVE, side).peak_kib for side in (False, True))
    print(f"{file_type} {phase}: {alone / 1024:.1f} MiB alone, {ulna / 1024:.1f} with ulna")
    assert ulna < 1.05 * alone
