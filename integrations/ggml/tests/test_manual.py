"""The manual's three commands, in a copy of llama.cpp that is built as its users build it."""

import os
import re
import shutil
import subprocess

import pytest
from llama_runs import BUILD
from smollm2 import model_file

ROOT = BUILD.parents[1]


@pytest.mark.cli
def test_llama_cli_runs_on_ulna():
    checkout = BUILD / "manual/llama.cpp"
    if not checkout.exists():
        shutil.copytree(BUILD / "llama.cpp", checkout)
    shutil.copy(model_file("q8_0"), checkout / "model.gguf")
    commands = re.search(r"```sh\n(.*?)```", (ROOT / "docs/guide/llama-cpp.md").read_text(), re.S)
    offline = "cmake -B build -DLLAMA_USE_PREBUILT_UI=OFF\n"
    done = subprocess.run(
        ["bash", "-ec", offline + commands[1].replace("../ulna", '"$ULNA"')],
        cwd=checkout,
        env={
            **os.environ,
            "ULNA": str(ROOT),
            "LLAMA_ARG_LOG_VERBOSITY": "4",
            "LLAMA_ARG_N_PREDICT": "8",
        },
        input="Hello\n/exit\n",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    assert done.returncode == 0, done.stdout[-4000:]
    assert re.search(r"ULNA_PACKED model buffer size = +[1-9]", done.stdout)
    assert re.search(r"Generation: [1-9]", done.stdout)
