"""What the scripts decide on other systems, whose commands are stood in for."""

import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
BASH = shutil.which("bash")
SETUP = f"set -euo pipefail; source {ROOT}/scripts/lib/setup.sh; "
TEST_TOOLS = ["cmake", "ninja", "ctest", "c++"]


@pytest.fixture
def system(tmp_path):
    """Runs bash where the only commands are a few of the system's, and the given stand-ins."""

    def run(*arguments, target=None, present=(), user=0, **bodies):
        for name in ("dirname", "getconf", "sed"):
            (tmp_path / name).symlink_to(shutil.which(name))
        bodies |= {name: f'echo {name} "$@" >>{tmp_path}/log' for name in present}
        bodies["uname"] = "echo aarch64"
        if target:
            bodies["cc"] = f"[[ $1 == -dumpmachine ]] && echo {target} || echo /found"
        for name, body in bodies.items():
            (tmp_path / name).write_text(f"#!{BASH}\n{body}\n")
            (tmp_path / name).chmod(0o755)
        command = [BASH, *map(str, arguments)]
        variables = {"PATH": tmp_path, "EUID": str(user)}  # bash believes the second
        return subprocess.run(command, env=variables, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    ("target", "answer"),
    [
        ("aarch64-linux-gnu", "arm"),
        ("aarch64-redhat-linux", "arm"),
        ("arm64-apple-darwin24", "arm"),
        ("arm-linux-gnueabihf", "arm32"),
        ("x86_64-linux-gnu", "x86"),
    ],
)
def test_the_compiler_names_the_host_whatever_uname_says(system, target, answer):
    asking = "for kind in arm arm32 x86; do ! is_${kind}_host || echo $kind; done"
    assert system("-c", SETUP + asking, target=target).stdout.split() == [answer]


@pytest.mark.parametrize("target", ["aarch64-linux-gnu", "arm-linux-gnueabihf"])
def test_a_board_tests_its_own_cpu_without_qemu(system, tmp_path, target):
    done = system(ROOT / "scripts/test", target=target, present=TEST_TOOLS)
    assert done.returncode == 0, done.stderr
    assert ("32-bit" in done.stderr) == ("aarch64" not in target)
    commands = (tmp_path / "log").read_text()
    assert "ctest --preset native" in commands
    assert "aarch64-gcc" not in commands


def test_an_old_highway_is_left_out_and_another_gcc_may_warn(system, tmp_path):
    present = ["cmake", "ninja", "ctest", "qemu-aarch64"]
    script = (ROOT / "scripts/test", "--native")
    done = system(*script, target="x86_64-linux-gnu", present=present, **{"c++": "exit 1"})
    assert "SKIPPING the highway variant" in done.stderr
    assert "-DULNA_WITH_HIGHWAY=OFF -DULNA_WERROR=OFF" in (tmp_path / "log").read_text()


def test_the_native_provider_asks_for_what_its_vector_code_needs(system):
    present = ["cmake", "ninja", "mkdir", "flock", "dnf"]
    script = (ROOT / "scripts/onnx-run", "--cpu", "native")
    done = system(*script, target="x86_64-redhat-linux", present=present)
    assert done.stderr.endswith("sudo dnf install gcc-c++\n")


def test_fedora_is_told_its_own_names(system):
    done = system("-c", SETUP + "host_target=aarch64-; need_native_test_packages", present=["dnf"])
    assert done.returncode == 1
    names = "cmake ninja-build gcc glibc-devel gcc-c++ libcmocka-devel jansson-devel sleef-devel"
    assert done.stderr.endswith(f"sudo dnf install {names}\n")


def test_fedora_is_told_what_it_lacks(system):
    done = system(ROOT / "scripts/test", target="x86_64-redhat-linux", present=["dnf"])
    assert done.returncode == 1
    assert "nothing in place of Debian's gcc-aarch64-linux-gnu" in done.stderr


@pytest.mark.parametrize("sudo", [{}, {"sudo": "exit 1"}])
def test_without_sudo_the_whole_command_is_named(system, tmp_path, sudo):
    done = system("-c", SETUP + "need cmake ninja-build", present=["apt-get"], user=1000, **sudo)
    assert done.returncode == 1
    assert done.stderr.endswith("apt-get install --no-install-recommends cmake ninja-build\n")
    assert not (tmp_path / "log").exists()


@pytest.mark.parametrize(
    ("cpus", "mib", "jobs"), [(4, 7600, 4), (4, 1650, 4), (4, 850, 2), (4, 300, 1), (1, 9000, 1)]
)
def test_the_jobs_fit_in_memory(system, tmp_path, cpus, mib, jobs):
    (tmp_path / "meminfo").write_text(f"MemTotal: 99999999 kB\nMemAvailable: {mib * 1024} kB\n")
    assert system("-c", f"{SETUP}count_jobs {cpus} {tmp_path}/meminfo").stdout == f"{jobs}\n"


@pytest.mark.parametrize(
    ("asked", "source"),
    [
        ("jammy arm64 libsleef-dev", "ports.ubuntu.com/ubuntu-ports jammy"),
        ("resolute arm64 libsleef-dev", "archive.ubuntu.com/ubuntu resolute"),
        ("resolute armhf libcmocka-dev", "ports.ubuntu.com/ubuntu-ports resolute"),
        ("resolute amd64 qemu-user", "archive.ubuntu.com/ubuntu noble"),
    ],
)
def test_ubuntu_has_two_archives(system, asked, source):
    release, arguments = asked.split(" ", 1)
    asking = f"ubuntu_release() {{ echo {release}; }}; private_sources {arguments}"
    assert system("-c", SETUP + asking).stdout.endswith(f"//{source} main universe\n")


@pytest.mark.parametrize("status", [0, 3])
def test_a_terminal_sees_progress_and_all_the_output_of_a_failure(status):
    screen, terminal = pty.openpty()
    script = f"{SETUP}with_progress sh -c 'echo one; echo two; exit {status}'"
    done = subprocess.run([BASH, "-c", script], stdout=subprocess.PIPE, stderr=terminal)
    os.write(terminal, b"END")
    shown = b""
    while not shown.endswith(b"END"):
        shown += os.read(screen, 1024)
    os.close(screen)
    os.close(terminal)
    *passing, lasting = shown.split(b"\r\033[K")
    assert (bool(done.returncode), done.stdout, passing) == (
        bool(status),
        b"",
        [b"", b"one", b"two"],
    )
    assert lasting == (b"one\r\ntwo\r\nEND" if status else b"END")
