"""The sentence model all-MiniLM-L6-v2, as exported to ONNX by its publisher."""

from pathlib import Path

import numpy as np

import models
from runner import Array

VOCABULARY = 30522
LEAST_COSINE = 0.99999  # between its embeddings with the provider and without


def model() -> Path:
    return Path(models.download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))


def feeds(lengths: list[int]) -> dict[str, Array]:
    """Random sentences of these lengths, padded to the longest."""
    mask = np.arange(max(lengths)) < np.array(lengths)[:, None]
    ids = np.random.default_rng(0).integers(1000, VOCABULARY, mask.shape) * mask
    return {"input_ids": ids, "attention_mask": mask * 1, "token_type_ids": np.zeros_like(ids)}


def least_cosine(a: Array, b: Array) -> float:
    """Over the vectors on the last axis."""
    a, b = a.astype(np.float64), b.astype(np.float64)
    lengths = np.linalg.norm(a, axis=-1) * np.linalg.norm(b, axis=-1)
    return float(((a * b).sum(axis=-1) / lengths).min())
