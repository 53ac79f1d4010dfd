"""How ulna-bench and the cycle model name, force and mask kernels."""

import csv
import json

import pytest

from bench_commands import BENCH, bench, needs_cycle_model, python

FLOOR = "--filter", "^floor$", "--dtype", "f16"
SVE_256 = "max,sve-default-vector-length=32"


def model(*options):
    return python("bench/cycles/cycles.py", "--bench", BENCH, "--cores", "n1,v1", *options)


def test_the_table_lists_the_features_and_ends_with_the_kernel():
    lines = bench(*FLOOR, "--no-limits").stdout.splitlines()
    assert "Features: neon,fp16,dotprod" in lines
    head = next(index for index, line in enumerate(lines) if "median (us)" in line)
    assert [line.split()[-1] for line in lines[head : head + 2]] == ["kernel", "floor_neon_half"]
    assert bench("--list-features", cpu="cortex-a53").stdout == "neon\n"


@pytest.mark.parametrize(
    ("options", "variant", "kernel"),
    [
        ("", "sve", "floor_sve_half"),
        ("--kernel floor_sve", "sve", "floor_sve"),
        ("--kernel floor_scalar", "scalar", "floor_scalar"),
        ("--disable sve", "neon-fp16", "floor_neon_half"),
        ("--disable i8mm --disable fp16", "neon", "floor_neon"),
        ("--disable i8mm,neon", "scalar", "floor_scalar"),
    ],
)
def test_a_row_names_the_kernel_that_ran(options, variant, kernel):
    done = bench(*FLOOR, "--no-limits", "--json", "-", *options.split(), cpu=SVE_256)
    (row,) = json.loads(done.stdout)["rows"]
    assert (row["status"], row["variant"], row["kernel"]) == ("correct", variant, kernel)


def test_the_file_records_the_features_and_what_was_forced():
    forcing = "--kernel", "floor_neon", "--disable", "dotprod,sve"
    run = json.loads(bench(*FLOOR, "--no-limits", "--json", "-", *forcing).stdout)
    assert (run["version"], run["machine"]["features"]) == (1, ["neon", "fp16", "dotprod"])
    assert run["options"]["kernel"] == "floor_neon"
    assert run["options"]["disabled_features"] == ["dotprod", "sve"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--kernel ceil_neon", "kernel must name one that the op has"),
        ("--kernel floor_neon_half --disable fp16", "kernel needs features"),
    ],
)
def test_a_kernel_that_cannot_run_fails_the_row(options, message):
    done = bench(*FLOOR, "--no-limits", "--json", "-", *options.split())
    (row,) = json.loads(done.stdout)["rows"]
    assert (done.returncode, row["status"], row["kernel"]) == (1, "failed", None)
    assert message in done.stderr


def test_each_kernel_is_listed_once_with_its_needs():
    lines = [line.split("\t") for line in bench("--list-kernels").stdout.splitlines()]
    needs = dict(lines)
    assert len(needs) == len(lines)
    assert (needs["floor_neon_half"], needs["floor_scalar"]) == ("neon,fp16", "none")


@needs_cycle_model
@pytest.mark.parametrize(
    ("options", "kernels"),
    [
        ("", ["floor_neon_half", "floor_sve_half"]),
        ("--disable sve", ["floor_neon_half", "floor_neon_half"]),
        ("--kernel floor_neon", ["floor_neon", "floor_neon"]),
        ("--kernel floor_sve --cores v1", ["floor_sve"]),
    ],
)
def test_the_model_names_the_kernel_last(options, kernels):
    done = model(*FLOOR, "--tsv", "--quick", "--scale", 1 / 64, *options.split())
    table = csv.DictReader(done.stdout.splitlines(), delimiter="\t")
    assert [row["kernel"] for row in table] == kernels, done.stderr
    assert table.fieldnames[-1] == "kernel"


def test_the_model_refuses_no_jobs():
    done = model(*FLOOR, "--jobs", 0)
    assert (done.returncode, done.stdout) == (2, "")
    assert "at least 1" in done.stderr


@needs_cycle_model
def test_the_model_lists_features_and_kernels():
    assert model("--list-features").stdout.splitlines() == [
        "n1\tneon,fp16,dotprod",
        "v1\tneon,fp16,dotprod,fhm,bf16,i8mm,sve",
    ]
    assert model("--list-kernels").stdout == bench("--list-kernels").stdout
