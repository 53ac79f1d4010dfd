"""ulna-bench's options, exit codes and results file. No test depends on how long a call takes."""

import json
import os

import pytest

from bench_commands import BENCH, FAULTY_BENCH, VERSION_1, bench


def results(*options, **where):
    done = bench("--json", "-", "--no-limits", "--dtype", "f32", *options, **where)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def faulty_run():
    return bench("--json", "-", program=FAULTY_BENCH)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--nonsense", "--help"),
        ("gelu", "--filter"),
        ("--filter (", "--filter '('"),
        ("--variant avx", "no such variant"),
        ("--variant sve", "does not allow"),
        ("--kernel floor", "no such kernel"),
        ("--kernel floor_sve", "does not allow"),
        ("--disable mmx", "must list features"),
        ("--disable fp16,", "must list features"),
        ("--seconds 0", "above 0"),
        ("--seconds nan", "above 0"),
        ("--scale -1", "above 0"),
        ("--scale 2x", "above 0"),
        ("--threads 0", "above 0"),
        ("--threads 65", "at most 64"),
        ("--threads 1.5", "whole"),
        ("--pin 1,", "must list CPUs"),
        ("--pin 3-1", "must list CPUs"),
        ("--pin 1-", "must list CPUs"),
        ("--pin -1", "must list CPUs"),
        ("--pin 99999999999999999999", "must list CPUs"),
        ("--pin 0-64", "more CPUs"),
        ("--pin 1023", "cannot pin to CPU 1023"),
        ("--pin 0 --threads 2", "one CPU for each"),
        ("--sweep --scale 2", "leave out --scale"),
        ("--trace --threads 2", "one thread"),
        ("--list --json -", "measure none"),
        ("--label x", "--json"),
        ("--json - --label \udcff", "UTF-8"),
        ("--json /no/such/folder/run.json", "No such file"),
    ],
)
def test_a_bad_option_exits_with_2(options, message):
    done = bench("--filter", "^relu_16$", *options.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize("options", ["--filter ^nothing$", "--dtype f128", "--list --dtype f128"])
def test_no_match_exits_with_1(options):
    done = bench(*options.split())
    assert done.returncode == 1
    assert "no workload matches" in done.stderr


def test_a_full_disk_exits_with_1():
    done = bench("--filter", "^relu_16$", "--no-limits", "--json", "/dev/full")
    assert done.returncode == 1
    assert "cannot write /dev/full" in done.stderr


def test_rows_have_one_name_each():
    rows = bench("--list").stdout.splitlines()
    assert "gelu\tf16" in rows
    assert len(set(rows)) == len(rows)


def test_the_binary_is_static():
    assert b"/lib/ld-linux" not in BENCH.read_bytes()[:4096]


@pytest.mark.parametrize(("row", "word"), [("wrong", "WRONG"), ("refused", "FAILED")])
def test_a_faulty_row_exits_with_1_and_the_others_still_run(row, word):
    done = bench("--filter", f"{row}|floor", "--no-limits", program=FAULTY_BENCH)
    assert done.returncode == 1
    assert f"{row} f32: " in done.stderr
    faulty, sound = done.stdout.splitlines()[-2:]
    assert faulty.endswith(word)
    assert "neon" in sound


def test_faulty_rows_are_stored_without_a_time(faulty_run):
    rows = json.loads(faulty_run.stdout)["rows"]
    assert [(row["status"], row["seconds"]) for row in rows[:2]] == [
        ("wrong", None),
        ("failed", None),
    ]


def test_only_trusted_kernels_go_unchecked():
    for options, status in [
        ("--trust neon-fp16/ceil_neon", 0),
        ("--no-check", 0),
        ("--trust neon-fp16/ceil_neon_half", 1),
        ("--trust neon/ceil_neon", 1),
    ]:
        done = bench("--trace", "--filter", "wrong", *options.split(), program=FAULTY_BENCH)
        assert done.returncode == status
    assert results("--no-check", "--filter", "^relu_16$")["rows"][0]["status"] == "unchecked"


def test_limits_follow_from_the_peaks(faulty_run):
    run = json.loads(faulty_run.stdout)
    peak = run["limits"]["multiply_adds_per_second"]
    smallest = run["limits"]["bytes_per_second"][0]
    moving = 2048 / max(smallest["read"], smallest["copy"])
    limits = {row["workload"]: row["limit"] for row in run["rows"]}
    assert min(peak["f16"], peak["i8"]) > 0
    assert peak["bf16"] is None  # on a Cortex-A76
    assert limits["floor"] == {"kind": "memory", "seconds": pytest.approx(moving)}
    assert limits["half_skipped"]["seconds"] == pytest.approx(max(moving, 128 / peak["f32"]))


def test_a_quantized_row_counts_its_weights_and_the_int8_peak():
    done = bench("--workload", "linear_1x64x40", "--dtype", "q4_0", "--json", "-")
    run = json.loads(done.stdout)
    (row,) = run["rows"]
    assert (row["status"], row["bytes"]) == ("correct", 4 * (64 + 40 + 40) + 40 * 2 * 18)
    smallest = run["limits"]["bytes_per_second"][0]
    moving = row["bytes"] / max(smallest["read"], smallest["copy"])
    computing = 64 * 40 / run["limits"]["multiply_adds_per_second"]["i8"]
    assert row["limit"]["seconds"] == pytest.approx(max(moving, computing))
    assert "of main memory's bandwidth" in done.stderr


def test_an_attention_workload_takes_its_suffixes():
    name = "attention_4x2x3x9x8_batch2_causal_masked_bias_nan_values_stride72"
    (row,) = json.loads(bench("--workload", name, "--dtype", "f32", "--json", "-").stdout)["rows"]
    assert (row["status"], row["units"]) == ("correct", 2 * 2 * 4 * 3 * 9 * 8)


def test_a_workload_is_quantized_only_on_request():
    rows = bench("--list", "--workload", "linear_1x64x40").stdout.split()
    assert rows[1::2] == ["f32", "f16", "f16sum"]


def fields(value, place=""):
    if isinstance(value, dict):
        return {name for key in value for name in fields(value[key], f"{place}.{key}")}
    if isinstance(value, list):
        return {name for item in value for name in fields(item, place)}
    return {(place, type(value))}


def test_every_field_of_version_1_is_still_written(faulty_run):
    old, new = fields(json.loads(VERSION_1.read_bytes())), fields(json.loads(faulty_run.stdout))
    particular = (".label", ".machine.caches", ".options.pinned_cpus")
    assert {field for field in old - new if not field[0].startswith(particular)} == set()


def test_the_file_holds_the_machine_and_the_options(tmp_path):
    cpu, label, path = min(os.sched_getaffinity(0)), 'Pi "5" \\ $x$ 板\n', tmp_path / "run.json"
    options = ["--pin", f"{cpu},{cpu}", "--variant", "neon", "--label", label, "--json", path]
    done = bench("--filter", "^floor$", "--dtype", "f32", "--no-limits", *options, cpu="a64fx")
    assert done.returncode == 0
    run = json.loads(path.read_bytes().decode("ascii"))
    assert (run["label"], run["machine"]["core"], run["machine"]["sve_bits"]) == (
        label,
        "A64FX",
        512,
    )
    assert (run["options"]["threads"], run["options"]["pinned_cpus"]) == (2, [cpu, cpu])
    (row,) = run["rows"]
    assert (row["status"], row["variant"], row["limit"]) == ("correct", "neon", None)
    times = [
        row["seconds"][k] for k in ("min", "lower_quartile", "median", "upper_quartile", "max")
    ]
    assert times == sorted(times)


@pytest.mark.parametrize(
    ("workload", "scale", "units", "size"),
    [
        ("softmax_128x13", 10, 1280 * 13, 2 * 1280 * 13 * 4),
        ("layer_norm_128x768", 1 / 64, 2 * 768, (2 + 2 + 2) * 768 * 4),
        ("embed_layer_norm_128x384", 2, 256 * 384, None),
    ],
)
def test_scale_changes_the_first_axis(workload, scale, units, size):
    (row,) = results("--filter", f"^{workload}$", "--scale", scale)["rows"]
    assert (row["status"], row["scale"], row["units"]) == ("correct", scale, units)
    assert size in (None, row["bytes"])


@pytest.mark.parametrize(
    ("workload", "scale", "units"),
    [
        ("attention_masked", 1 / 16, 2 * 4 * 32 * 32 * 64),
        ("attention_77_tokens", 1 / 16, 2 * 4 * 20 * 20 * 64),
        ("attention_decode", 1 / 16, 2 * 32 * 64 * 64),
    ],
)
def test_attention_scales_by_its_tokens(workload, scale, units):
    (row,) = results("--filter", f"^{workload}$", "--scale", scale)["rows"]
    assert (row["status"], row["units"]) == ("correct", pytest.approx(units))


def test_an_attention_bias_scales_with_the_tokens():
    (row,) = results("--workload", "attention_2x1x3x9x8_bias", "--scale", 4)["rows"]
    assert (row["status"], row["units"]) == ("correct", 2 * 2 * 6 * 18 * 8)


def test_the_bytes_count_an_output_that_is_larger_than_x():
    (row,) = results("--workload", "resize_nearest_1x2x3x5")["rows"]
    assert (row["units"], row["bytes"]) == (30, 4 * (30 + 120))


def test_a_scale_that_fits_no_row_exits_with_1():
    done = bench("--filter", "^relu_16$", "--scale", "0.3", "--no-limits")
    assert done.returncode == 1
    assert "cannot be scaled by 0.3" in done.stderr


def test_a_sweep_doubles_from_the_smallest_whole_size():
    rows = results("--filter", "^gelu_16$", "--sweep", "--no-check")["rows"]
    assert len(rows) >= 5
    assert [row["units"] for row in rows] == [2**power for power in range(len(rows))]
