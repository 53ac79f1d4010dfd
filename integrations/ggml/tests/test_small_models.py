"""Small models of each family, with random weights, against the CPU backend."""

import functools
import re
import shutil
from pathlib import Path

import gguf
import numpy as np
import pytest
from gguf_files import MODELS, quantize, write_gguf
from llama_runs import NATIVE, LlamaFailure, relative_difference, run_model

WIDTH, HIDDEN, HEAD, HEADS, KEY_HEADS, WORDS, RANK = 256, 512, 64, 4, 2, 200, 32
FAMILIES = ["llama", "qwen2", "qwen3", "gemma2", "gemma3"]
TOKENS = np.random.default_rng(0).integers(WORDS, size=64).tolist()
# A prompt, one that continues it, and single tokens. All pass Gemma's window.
STEPS = ["score=21", "score=10", "prompt=1", "prompt=1"]
MATRICES = {
    "attn_q": (HEADS * HEAD, WIDTH),
    "attn_k": (KEY_HEADS * HEAD, WIDTH),
    "attn_v": (KEY_HEADS * HEAD, WIDTH),
    "attn_output": (WIDTH, HEADS * HEAD),
    "ffn_gate": (HIDDEN, WIDTH),
    "ffn_up": (HIDDEN, WIDTH),
    "ffn_down": (WIDTH, HIDDEN),
}
# Of the logits' deviation. Rounding activations to 8 bits magnifies any small difference.
EXACT, ROUNDED = 3e-3, 4e-2


def matrix(random, shape, dtype=np.float32):
    return (random.standard_normal(shape) / shape[1] ** 0.5).astype(dtype)


def vectors_of(family):
    sizes = {"attn_norm.weight": WIDTH, "ffn_norm.weight": WIDTH}
    if family == "qwen2":
        sizes |= {f"attn_{part}.bias": MATRICES[f"attn_{part}"][0] for part in "qkv"}
    if family in ("qwen3", "gemma3"):
        sizes |= {"attn_q_norm.weight": HEAD, "attn_k_norm.weight": HEAD}
    if family.startswith("gemma"):
        sizes |= {"post_attention_norm.weight": WIDTH, "post_ffw_norm.weight": WIDTH}
    return sizes


@functools.cache
def small_model(family, file_type="f32"):
    """Only Llama's output is not tied to its embedding."""
    path = MODELS / f"small-{family}-{file_type}.gguf"
    if file_type != "f32":
        return quantize(small_model(family), path, file_type)
    random, layers = np.random.default_rng(1), 2
    tensors = {"token_embd.weight": matrix(random, (WORDS, WIDTH))}
    tensors["output_norm.weight"] = np.ones(WIDTH, np.float32)
    if family == "llama":
        tensors["output.weight"] = matrix(random, (WORDS, WIDTH))
        tensors["rope_freqs.weight"] = np.linspace(1, 8, HEAD // 2, dtype=np.float32)
    for layer in range(layers):
        for name, shape in MATRICES.items():
            tensors[f"blk.{layer}.{name}.weight"] = matrix(random, shape)
        for name, size in vectors_of(family).items():
            tensors[f"blk.{layer}.{name}"] = random.uniform(0.5, 1.5, size).astype(np.float32)
    fields = {
        "{}.block_count": layers,
        "{}.context_length": 512,
        "{}.embedding_length": WIDTH,
        "{}.feed_forward_length": HIDDEN,
        "{}.attention.head_count": HEADS,
        "{}.attention.head_count_kv": KEY_HEADS,
        "{}.attention.layer_norm_rms_epsilon": 1e-6,
        "{}.rope.freq_base": 1e5,
        "{}.vocab_size": WORDS,
        "tokenizer.ggml.model": "none",
    }
    if family.startswith("gemma"):
        fields |= {"{}.attention.sliding_window": 12, "{}.attention.sliding_window_pattern": 2}
    if family == "gemma2":
        fields |= {"{}.attn_logit_softcapping": 2.0, "{}.final_logit_softcapping": 3.0}
    return write_gguf(path, family, fields, tensors)


def lora(dtype):
    random = np.random.default_rng(2)
    tensors = {
        "token_embd.weight.lora_a": matrix(random, (WORDS, RANK), dtype),
        "token_embd.weight.lora_b": matrix(random, (WIDTH, RANK), dtype),
    }
    for name, (outputs, inputs) in MATRICES.items():
        tensors[f"blk.1.{name}.weight.lora_a"] = matrix(random, (RANK, inputs), dtype)
        tensors[f"blk.1.{name}.weight.lora_b"] = matrix(random, (outputs, RANK), dtype)
    fields = {"general.type": "adapter", "adapter.type": "lora", "adapter.lora.alpha": RANK / 4}
    return write_gguf(MODELS / "small-lora.gguf", "llama", fields, tensors)


def compare(machine, model, settings, bound):
    alone, ulna = (
        run_model(machine, model, TOKENS, [*settings, *STEPS], side) for side in (False, True)
    )
    assert relative_difference(ulna.logits, alone.logits) < bound
    return ulna


def splits_of(outcome):
    return int(re.search(r"splits = (\d+),", outcome.log)[1])


@pytest.mark.parametrize("flash", [0, 1])
@pytest.mark.parametrize("family", FAMILIES)
def test_takes_the_whole_graph(machine, family, flash):
    outcome = compare(machine, small_model(family), [f"flash={flash}", "threads=2"], EXACT)
    assert splits_of(outcome) == 1


@pytest.mark.parametrize("flash", [0, 1])
@pytest.mark.parametrize(
    "settings",
    [["sequences=3"], ["sequences=3", "unified=1"], ["prompt=20", "shift=7"]],
    ids=" ".join,
)
def test_uses_the_cache_as_a_server_does(machine, settings, flash):
    outcome = compare(machine, small_model("llama"), [f"flash={flash}", *settings], EXACT)
    assert splits_of(outcome) == 1


@pytest.mark.parametrize(
    "file_type", ["f16", "bf16", "q4_0", "q4_1", "q5_0", "q8_0", "iq4_nl", "q4_k_m", "q5_k_m"]
)
def test_file_types(machine, file_type):
    has_avx512 = machine == NATIVE and "avx512bw" in Path("/proc/cpuinfo").read_text()
    splits = splits_of(compare(machine, small_model("qwen3", file_type), [], ROUNDED))
    assert splits > 1 if file_type == "iq4_nl" and has_avx512 else splits == 1


@pytest.mark.parametrize("file_type", ["q3_k_m", "q5_1"])
def test_leaves_other_types_to_the_cpu_backend(machine, file_type):
    assert splits_of(compare(machine, small_model("qwen3", file_type), [], ROUNDED)) > 1


@pytest.mark.parametrize(
    "settings",
    [
        ["load_mode=mmap"],
        ["load_mode=none"],
        ["layers=0"],
        ["layers=2"],
        [f"cache_type={gguf.GGMLQuantizationType.Q8_0.value}"],
        [f"cache_type={gguf.GGMLQuantizationType.F32.value}"],
    ],
    ids=" ".join,
)
def test_settings(settings):
    compare(NATIVE, small_model("qwen3", "q4_0"), settings, ROUNDED)


def bytes_by_name(path):
    return {tensor.name: tensor.data for tensor in gguf.GGUFReader(path, "r+").tensors}


def test_reading_back_names_a_remedy_that_works(tmp_path):
    model, saved = shutil.copy(small_model("llama", "q8_0"), tmp_path), tmp_path / "saved.gguf"
    given = bytes_by_name(model)
    # Codes that stop short of 127 do not survive being decoded and quantized again.
    given["token_embd.weight"].view(np.int8).reshape(-1, 34)[:, 2:] //= 3
    steps = [f"save_model={saved}", *STEPS]
    with pytest.raises(LlamaFailure, match=re.escape("--override-tensor 'token_embd.weight=ULNA'")):
        run_model(NATIVE, model, TOKENS, steps, with_ulna=True)
    run_model(NATIVE, model, TOKENS, ["unpacked=token_embd.weight", *steps], with_ulna=True)
    np.testing.assert_equal(bytes_by_name(saved), given)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_lora(machine, dtype):
    model = small_model("llama", "q8_0")
    adapted = compare(machine, model, [f"lora={lora(dtype)}"], ROUNDED)
    plain = run_model(machine, model, TOKENS, STEPS, with_ulna=True)
    assert relative_difference(adapted.logits, plain.logits) > 10 * ROUNDED
    assert splits_of(adapted) == 1
