"""An unmodified sentence model gives the same embeddings with the provider as without."""

import collections
import contextlib

import numpy as np
import pytest

import minilm
import onnxruntime
import sessions
from runner import NATIVE, Runner, command_for, read_report

FUSED = {
    ("MatMul+bias", "ulna_linear"): 30,
    ("MatMul+bias+gelu", "ulna_linear"): 6,
    ("attention", "ulna_attention"): 6,
    ("residual+LayerNormalization", "ulna_layer_norm"): 13,
}


@pytest.fixture(scope="module")
def alone():
    return sessions.open_session(minilm.model(), onnxruntime.SessionOptions())


def assert_same_embeddings(got, expected):
    """For each token, even of the padding, and so for any pooling of them."""
    cosine = minilm.least_cosine(got, expected)
    print(f"least cosine {cosine:.12f}")
    assert cosine >= minilm.LEAST_COSINE
    np.testing.assert_allclose(got, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("cpu", "variant", "batches"),
    [
        (NATIVE, sessions.WHAT_PAYS["variant"], [[128], [1], [40, 7, 33, 0], [512, 300]]),
        ("cortex-a53", "neon", [[4, 3, 0]]),
        ("max,pauth=off,sve-default-vector-length=32", "sve", [[4, 3, 0]]),
    ],
)
def test_embeddings_and_report(alone, tmp_path, cpu, variant, batches):
    report = tmp_path / "report"
    with contextlib.closing(Runner(command_for(cpu, tmp_path))) as runner:
        runner.open(minilm.model(), {"ep.ulna.report": str(report), "ep.ulna.variant": variant})
        for feeds in map(minilm.feeds, batches):
            assert_same_embeddings(runner.run(feeds)[0], alone.run(None, feeds)[0])
    ran = read_report(report, "ran")
    assert collections.Counter((line.step, line.details[0]) for line in ran) == FUSED
    assert {line.details[1] for line in ran} == {variant}
    left = {line.step for line in read_report(report, "declined")}
    assert left == {"Shape", "Slice", "Unsqueeze", "Cast", "Sub", "Mul", "Add", "Gather"}


def test_without_optimizations_most_ranks_are_unknown(alone):
    feeds = minilm.feeds([9, 4])
    (got,), claims = sessions.run_with_ulna(minilm.model(), feeds)
    assert_same_embeddings(got, alone.run(None, feeds)[0])
    assert claims.count("residual+LayerNormalization") == 13
    assert claims.count("MatMul+bias+gelu") == 6
    assert claims.count("attention") == 6
