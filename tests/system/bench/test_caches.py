"""The cache model, on access patterns whose refills are known, and the bench's columns for it."""

import csv
import random

import pytest

from bench_commands import BENCH, needs_cycle_model, python, run
from caches import LINE_BYTES, Cache, cache_options, read_counts
from traces import build_plugin

pytestmark = needs_cycle_model

TWO_WAY, FOUR_WAY, LARGE = CACHES = [Cache(32, 2), Cache(64, 4), Cache(512, 8)]
WAY = 16384  # bytes, in the first two
LOAD = "ldr q0, [x1]"
PROGRAM = """
.arch armv8.2-a+sve
.globl _start
_start:
    adrp x0, memory
    ldr q0, [x0, #128] // outside the region
    b 1f
1:  hint #0x7e
    b 1f
1:  {}
    b 1f
1:  hint #0x7f
    mov x0, #0
    mov x8, #93
    svc #0
.bss
.balign 65536
memory: .skip 0x200000
"""


@pytest.fixture(scope="module")
def refills(tmp_path_factory):
    folder = tmp_path_factory.mktemp("caches")
    counting = cache_options(build_plugin(folder, "caches"), folder / "counts", CACHES)

    def count(offsets, access=LOAD):
        steps = [f"add x1, x0, #{at >> 12}, lsl 12; add x1, x1, #{at & 4095}" for at in offsets]
        (folder / "a.s").write_text(PROGRAM.format("".join(f"{s}; {access}\n" for s in steps)))
        link = ["aarch64-linux-gnu-gcc", "-nostdlib", "-static", "-o", folder / "a", folder / "a.s"]
        assert run(*link).stderr == ""
        assert run("qemu-aarch64", "-cpu", "max", *counting, folder / "a").returncode == 0
        return list(read_counts(folder / "counts", CACHES).values())

    return count


@pytest.mark.parametrize(
    ("offsets", "expected"),
    [
        pytest.param(range(0, 32768, 16), [0, 0, 0], id="what fits stays for the next call"),
        pytest.param(range(0, 65536, 32), [1024, 0, 0], id="a stream refills each line once"),
        pytest.param(range(0, 32768 + 64, 64), [3, 0, 0], id="one line too many costs one set"),
        pytest.param([0, WAY] * 10, [0, 0, 0], id="two rows in a set"),
        pytest.param([0, WAY, 2 * WAY] * 10, [30, 0, 0], id="three rows in a set"),
        pytest.param([*range(0, 5 * WAY, WAY)] * 10, [50, 50, 0], id="five rows in a set"),
        pytest.param([*range(0, 5 * WAY, WAY + 64)] * 10, [0, 0, 0], id="five padded rows"),
        pytest.param([0, WAY, 0, 2 * WAY] * 10, [20, 0, 0], id="a hit renews a line"),
        pytest.param([*range(0, 9 << 16, 1 << 16)] * 2, [18, 18, 18], id="nine rows in all caches"),
        pytest.param([60, WAY + 60, 2 * WAY + 60], [6, 0, 0], id="across two lines"),
    ],
)
def test_known_patterns(refills, offsets, expected):
    assert refills(offsets) == expected


@pytest.mark.parametrize(
    ("access", "lines"),
    [
        ("str w2, [x1]", 1),
        ("ldr x1, [x1]", 1),
        ("stp q0, q1, [x1, #48]", 2),
        ("ld1 {v0.4s-v3.4s}, [x1], #64; ld4 {v0.8h-v3.8h}, [x1]", 2),
        ("prfm pldl1keep, [x1]", 0),
    ],
)
def test_each_kind_of_access(refills, access, lines):
    assert refills([0, WAY, 2 * WAY], access) == [3 * lines, 0, 0]


def second_run_refills(offsets, cache):
    sets = [[] for _ in range(cache.kibibytes * 1024 // LINE_BYTES // cache.ways)]
    misses = []
    for line in [at // LINE_BYTES for at in offsets] * 2:
        held = sets[line % len(sets)]
        misses.append(line not in held)
        held[:] = [line, *(other for other in held if other != line)][: cache.ways]
    return sum(misses[len(offsets) :])


def test_the_count_is_that_of_a_second_run(refills):
    chance = random.Random(1)
    offsets = [chance.randrange(40) * WAY + chance.randrange(64) * 64 for _ in range(4000)]
    expected = [second_run_refills(offsets, cache) for cache in CACHES]
    assert min(expected) > 0
    assert refills(offsets) == expected


@pytest.mark.parametrize("access", ["ld1w z0.s, p0/z, [x1]", "st1h z0.h, p0, [x1]", "ldr z0, [x1]"])
def test_sve_accesses_get_no_count(refills, access):
    with pytest.raises(SystemExit, match="2 SVE accesses"):
        refills([0, 64], f"ptrue p0.b; {access}")


def table(*options):
    done = python("bench/cycles/cycles.py", "--bench", BENCH, "--tsv", "--jobs", "1", *options)
    assert done.returncode == 0, done.stderr
    return list(csv.DictReader(done.stdout.splitlines(), delimiter="\t"))


def test_the_bench_appends_refills_and_names_the_code_that_it_counted():
    (row,) = table("--filter", "^relu$", "--dtype", "f32", "--cores", "v1")
    assert list(row)[:5] == ["workload", "dtype", "core", "variant", "cycles_per_unit"]
    assert (row["variant"], row["refills_variant"]) == ("sve", "neon-fp16")
    assert float(row["l1_refill_bytes_per_unit"]) == pytest.approx(4 + 4, rel=0.01)
    assert float(row["l2_refill_bytes_per_unit"]) == 0  # 512 KiB in 1 MiB


def test_a_workload_of_any_size():
    options = ["--workload", "linear_1x256x512", "--dtype", "f32", "--cores", "a72"]
    (row,) = table("--only-refills", *options)
    assert row["cycles_per_unit"] == "-"
    assert float(row["l1_refill_bytes_per_unit"]) == pytest.approx(4, rel=0.05)  # each weight once


def test_a_scaled_causal_query_reads_every_key():
    options = ["--workload", "attention_1x1x1x64x64_causal", "--scale", 16, "--dtype", "f32"]
    (row,) = table("--only-refills", "--cores", "a72", *options)
    assert float(row["l1_refill_bytes_per_unit"]) == pytest.approx(4, rel=0.15)


@pytest.mark.parametrize(
    ("name", "dtype", "power_of_two", "ordinary"),
    [
        ("linear_16x{}x64", "f32", 1024, 1000),  # packed on the stack
        ("linear_42x{}x16", "f32", 4096, 4000),  # buffered line by line
        ("linear_6x{}x32", "f16sum", 8192, 8000),
        ("bert_attention_16x{}x1x32", "f32", 1024, 1000),
        ("attention_1x1x32x128x64_stride{}", "f32", 4096, 4160),
        ("attention_4x1x1x256x128_stride{}", "f16", 4096, 4160),
        ("attention_1x1x1x{}x64_transposed_keys", "f16", 2048, 2080),
    ],
)
def test_a_power_of_two_refills_l1_little_more(name, dtype, power_of_two, ordinary):
    workloads = [f"--workload={name.format(size)}" for size in (power_of_two, ordinary)]
    rows = table("--only-refills", "--dtype", dtype, "--cores", "a72,n1", *workloads)
    a72, n1, usual_a72, usual_n1 = (float(row["l1_refill_bytes_per_unit"]) for row in rows)
    assert a72 <= 1.25 * usual_a72
    assert n1 <= 1.25 * usual_n1


@pytest.mark.parametrize(
    "name",
    [
        "gelu",
        "linear_1x2",
        "linear_1x2x3x4",
        "linear_0x2x3",
        "linear_1x-2x3",
        "linear_9x9x" + "9" * 30,
        "attention_1x1x1x1024x1_stride1000000000",
    ],
)
def test_a_workload_without_sound_sizes_is_refused(name):
    done = run("qemu-aarch64", BENCH, "--list", "--workload", name)
    assert done.returncode == 2
    assert name in done.stderr
