"""Record the tokens that Hugging Face transformers generates, for test_examples.py.

This needs torch and transformers, which are too large to install for every test run.
"""

import json
from pathlib import Path

import torch
import transformers

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT, COUNT = "Once upon a time", 8


def main() -> None:
    inputs = transformers.AutoTokenizer.from_pretrained(MODEL)(TEXT, return_tensors="pt")
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    tokens = model.generate(**inputs, do_sample=False, max_new_tokens=COUNT)[0].tolist()
    record = {
        "model": MODEL,
        "transformers": transformers.__version__,
        "torch": torch.__version__,
        "text": TEXT,
        "prompt": tokens[:-COUNT],
        "generated": tokens[-COUNT:],
    }
    Path(__file__).with_name("recorded_tokens.json").write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    main()
