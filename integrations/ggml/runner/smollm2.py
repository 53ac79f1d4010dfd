"""SmolLM2-135M as GGUF files, and a text for it."""

import functools
import json
import sys
from pathlib import Path

import gguf
import numpy as np
from gguf_files import MODELS, drafted, quantize, write_gguf
from llama_runs import BUILD, NATIVE, run_model
from safetensors.numpy import load_file

from models import Array, download, load_tokenizer

MODEL = "HuggingFaceTB/SmolLM2-135M"
WORDS = 49152
FILE_TYPES = ["q4_0", "q8_0", "q4_k_m"]
OTHER_FILE_TYPES = ["f16", "bf16", "q4_1", "q5_0", "q5_1", "iq4_nl", "q3_k_m", "q5_k_m", "q6_k"]
TEXT = BUILD / "llama.cpp/CONTRIBUTING.md"  # English that is pinned, and newer than the model


def pair_neighbours(matrix: Array, heads: int) -> Array:
    """The checkpoint rotates the halves of a head against each other, and llama.cpp neighbours."""
    return matrix.reshape(heads, 2, -1, matrix.shape[1]).swapaxes(1, 2).reshape(matrix.shape)


def vocabulary_fields() -> dict[str, object]:
    tokenizer = json.loads(Path(download(MODEL, "tokenizer.json")).read_text())
    words, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    special = {token["id"] for token in tokenizer["added_tokens"] if token["special"]}
    kinds = [
        gguf.TokenType.CONTROL if i in special else gguf.TokenType.NORMAL for i in range(len(words))
    ]
    return {
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "smollm",
        "tokenizer.ggml.tokens": sorted(words, key=words.get),
        "tokenizer.ggml.token_type": list(map(int, kinds)),
        "tokenizer.ggml.merges": merges,
        "tokenizer.ggml.add_bos_token": False,
    }


def write_unquantized(path: Path) -> Path:
    config = json.loads(Path(download(MODEL, "config.json")).read_text())
    heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = {}
    for key, tensor in load_file(download(MODEL, "model.safetensors")).items():
        name = str(names.get_name(key, try_suffixes=[".weight"]))
        values = tensor.astype(np.float32)
        if count := heads.get(name.split(".")[-2]):
            values = pair_neighbours(values, count)
        tensors[name] = values.astype(np.float16 if values.ndim == 2 else np.float32)
    fields = {
        "{}.block_count": config["num_hidden_layers"],
        "{}.context_length": config["max_position_embeddings"],
        "{}.embedding_length": config["hidden_size"],
        "{}.feed_forward_length": config["intermediate_size"],
        "{}.attention.head_count": heads["attn_q"],
        "{}.attention.head_count_kv": heads["attn_k"],
        "{}.attention.layer_norm_rms_epsilon": config["rms_norm_eps"],
        "{}.rope.freq_base": float(config["rope_theta"]),
        "tokenizer.ggml.bos_token_id": config["bos_token_id"],
        "tokenizer.ggml.eos_token_id": config["eos_token_id"],
    }
    return write_gguf(path, "llama", fields | vocabulary_fields(), tensors)


def model_file(file_type: str) -> Path:
    path = MODELS / f"smollm2-135m-{file_type}.gguf"
    if path.exists():
        return path
    print(f"writing {path}", file=sys.stderr)
    if file_type == "f16":
        return write_unquantized(path)
    return quantize(model_file("f16"), path, file_type)


@functools.cache
def text_tokens() -> list[int]:
    tokens: list[int] = load_tokenizer(MODEL).encode(TEXT.read_text()).ids
    return tokens


def state_file(length: int) -> Path:
    """The CPU backend's cache after so many tokens of the text. It suits every file type."""
    path = MODELS / f"smollm2-135m-{length}.state"
    if not path.exists():
        with drafted(path) as draft:
            steps = [f"context={length}", f"prompt={length}", f"save={draft}"]
            run_model(NATIVE, model_file("q8_0"), text_tokens(), steps, with_ulna=False)
    return path
