"""Print how similar sentences are, by the cosine of their all-MiniLM-L6-v2 embeddings."""

import subprocess
import sys

import numpy as np

import models

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
LAYERS, MAX_TOKENS = 6, 256


def arrange(checkpoint: models.Checkpoint) -> models.Matrices:
    """Yield the matrices in the order that embed.c reads them."""

    def stacked(name: str, *modules: str) -> models.Matrices:
        yield name, np.concatenate([checkpoint[f"{module}.weight"] for module in modules])
        yield "bias", np.concatenate([checkpoint[f"{module}.bias"] for module in modules])

    yield "words", checkpoint["embeddings.word_embeddings.weight"]
    # A lone sentence is all of segment 0, whose embedding can so join the positions'.
    positions = checkpoint["embeddings.position_embeddings.weight"][:MAX_TOKENS]
    yield "positions", positions + checkpoint["embeddings.token_type_embeddings.weight"][0]
    yield from stacked("norm", "embeddings.LayerNorm")
    for number in range(LAYERS):
        layer = f"encoder.layer.{number}"
        qkv = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        yield from stacked("qkv", *qkv)
        yield from stacked("merge", f"{layer}.attention.output.dense")
        yield from stacked("norm", f"{layer}.attention.output.LayerNorm")
        yield from stacked("up", f"{layer}.intermediate.dense")
        yield from stacked("down", f"{layer}.output.dense")
        yield from stacked("norm", f"{layer}.output.LayerNorm")


def embed(program: list[str], sentences: list[str], fp16: bool) -> models.Array:
    tokenizer = models.load_tokenizer(MODEL)
    batch = [models.tokenize(tokenizer, sentence, MAX_TOKENS) for sentence in sentences]
    for sentence, ids in zip(sentences, batch, strict=True):
        if tokenizer.token_to_id("[UNK]") in ids:
            print(f"note: part of {sentence!r} is outside the model's vocabulary", file=sys.stderr)
    command = [*program, str(models.export(MODEL, arrange, fp16)), *map(models.join_ids, batch)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        sys.exit(f"{program[0]} failed with status {done.returncode}")
    return np.loadtxt(done.stdout.splitlines(), dtype=np.float32, ndmin=2)


def main() -> None:
    parser = models.option_parser("embed", __doc__)
    parser.add_argument("--fp16", action="store_true", help="keep weights and activations in fp16")
    parser.add_argument("sentences", nargs="+", metavar="SENTENCE")
    options = parser.parse_args()
    embeddings = embed(models.program("embed", options.cpu), options.sentences, options.fp16)
    for sentence, cosines in zip(options.sentences, embeddings @ embeddings.T, strict=True):
        print(*(f"{cosine:6.3f}" for cosine in cosines), "", sentence)


if __name__ == "__main__":
    main()
