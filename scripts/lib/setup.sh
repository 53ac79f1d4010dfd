# shellcheck shell=bash
# Set-up that the scripts share. It writes to standard error only, and only when something is missing.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
venv=$root/build/venv
reference_llvm=22
reference_gcc=12

# shellcheck source=scripts/lib/host.sh
source "$root/scripts/lib/host.sh"
# shellcheck source=scripts/lib/fedora.sh
source "$root/scripts/lib/fedora.sh"
# shellcheck source=scripts/lib/unpack.sh
source "$root/scripts/lib/unpack.sh"
# shellcheck source=scripts/lib/onnxruntime.sh
source "$root/scripts/lib/onnxruntime.sh"
# shellcheck source=scripts/lib/llama_cpp.sh
source "$root/scripts/lib/llama_cpp.sh"

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

fail() {
    say "$@"
    exit 1
}

# Prints the comment at the top of the calling script.
print_help() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$root/scripts/${0##*/}"; }

# asks_for_help ARGUMENT...
asks_for_help() { [[ " $* " == *" --help "* || " $* " == *" -h "* ]]; }

refuse_option() {
    say "unknown option '$1'; try --help"
    exit 2
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}

# The same for one that may take minutes. A terminal shows its latest line meanwhile.
with_progress() {
    [[ -t 2 ]] || {
        quietly "$@"
        return
    }
    local output status=0
    output=$(
        "$@" 2>&1 | while IFS= read -r line || [[ $line ]]; do
            printf '%s\n' "$line"
            printf '\r\033[K%.79s' "$line" >&2
        done
        exit "${PIPESTATUS[0]}"
    ) || status=1
    printf '\r\033[K' >&2
    ((status == 0)) || printf '%s\n' "$output" >&2
    return $status
}

has_command() { command -v "$1" >/dev/null; }

# can_link COMPILER FILE: the compiler finds the library.
can_link() { [[ $("$1" -print-file-name="$2" 2>/dev/null) == /* ]]; }

# Looks for what a Debian package provides, so that other systems and hand-made installs count too.
has_package() {
    case $1 in
    gcc) has_command cc ;;
    g++) has_command c++ ;;
    libc6-dev) can_link cc crt1.o ;;
    g++-x86-64-linux-gnu) has_command x86_64-linux-gnu-g++ ;;
    gcc-aarch64-linux-gnu) has_command aarch64-linux-gnu-gcc ;;
    g++-aarch64-linux-gnu) has_command aarch64-linux-gnu-g++ ;;
    libc6-dev-arm64-cross) can_link aarch64-linux-gnu-gcc crt1.o ;;
    gcc-arm-linux-gnueabihf) has_command arm-linux-gnueabihf-gcc ;;
    g++-arm-linux-gnueabihf) has_command arm-linux-gnueabihf-g++ ;;
    libc6-dev-armhf-cross) can_link arm-linux-gnueabihf-gcc crt1.o ;;
    picolibc-*) can_link aarch64-linux-gnu-gcc picolibc.specs ;;
    qemu-system-arm) has_command qemu-system-aarch64 ;;
    dpkg) has_command dpkg-deb ;;
    lib*-dev) can_link cc "${1%-dev}.so" ;;
    llvm-*) has_command "llvm-mca-${1#llvm-}" ;;
    ninja-build) has_command ninja ;;
    qemu-user) has_command qemu-aarch64 ;;
    python3-venv) python3 -c 'import ensurepip' 2>/dev/null ;;
    ca-certificates) [[ -e /etc/ssl/certs/ca-certificates.crt ]] || ! has_command apt-get ;;
    *) has_command "$1" ;;
    esac
}

can_be_root() { ((EUID == 0)) || { has_command sudo && sudo true; }; }

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

update_package_lists() {
    [[ -z ${lists_are_fresh:-} ]] || return 0
    # One broken third-party source need not stop the installation.
    as_root apt-get -qq update >&2 || say "going on with the package lists as they are"
    lists_are_fresh=1
}

is_installable() { [[ $(apt-cache pkgnames "$1" 2>/dev/null) ]]; }

# need PACKAGE...: installs those that are missing.
need() {
    local package missing=()
    for package; do
        [[ " ${missing[*]:-} " == *" $package "* ]] || has_package "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ! is_arm32_host || [[ ${missing[*]} != *aarch64* ]] ||
        fail "this needs a compiler for AArch64, which a 32-bit system ($host_target) lacks"
    if ! has_command apt-get; then
        has_command dnf || fail "install what these Debian packages provide: ${missing[*]}"
        name_fedora_packages "${missing[@]}"
        exit 1
    fi
    say "installing ${missing[*]}"
    can_be_root || fail "that needs sudo; or as root, run:" \
        "apt-get update && apt-get install --no-install-recommends ${missing[*]}"
    update_package_lists
    with_progress as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -y -o DPkg::Lock::Timeout=300 --no-install-recommends install "${missing[@]}"
}

# The packages that build C for this host, and C and C++ for AArch64.
# shellcheck disable=SC2034
{
    native_c=(cmake ninja-build gcc libc6-dev)
    if is_arm_host; then
        aarch64_c=("${native_c[@]}")
        aarch64_cxx=(g++)
    else
        aarch64_c=(cmake ninja-build gcc-aarch64-linux-gnu libc6-dev-arm64-cross)
        aarch64_cxx=(g++-aarch64-linux-gnu)
    fi
}

# Prints the best version of an LLVM package that is installed or on offer: ours, else the newest.
best_llvm() {
    local version
    for version in $reference_llvm $(seq 30 -1 "$2"); do
        if has_package "$1-$version" || is_installable "$1-$version"; then
            echo "$version"
            return
        fi
    done
    return 1
}

# need_llvm PACKAGE OLDEST: installs the best version from OLDEST on, and exports LLVM_SUFFIX.
# A suffix that is already set is the caller's choice.
need_llvm() {
    local version
    [[ -z ${LLVM_SUFFIX+set} ]] || return 0
    if ! { version=$(best_llvm "$@") && has_package "$1-$version"; }; then
        ! { has_command apt-get && can_be_root; } || update_package_lists
        version=$(best_llvm "$@") ||
            fail "install $1 $2 or later, and set LLVM_SUFFIX to the end of its tools' names ('' or -$2)"
        need "$1-$version"
    fi
    export LLVM_SUFFIX=-$version
}

# need_python REQUIREMENTS...: installs the pinned packages of these files into build/venv.
need_python() {
    local file
    if ! "$venv/bin/python" -c '' 2>/dev/null || [[ ! -e $venv/bin/pip ]]; then
        need python3 python3-venv ca-certificates
        python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
            fail "the pinned Python packages need Python 3.11 or later"
        quietly python3 -m venv --clear "$venv"
    fi
    for file; do
        cmp -s "$root/$file" "$venv/$file" && continue
        say "installing $file into build/venv"
        with_progress "$venv/bin/python" -m pip install --requirement "$root/$file"
        cp "$root/$file" "$venv/$file"
    done
}

# conda_package NAME: prints the folder of a pinned package of conda-forge, fetched if need be.
conda_package() {
    need_python requirements-build.txt &&
        "$venv/bin/python" "$root/scripts/lib/conda_forge.py" "$1" "$root/build/conda-forge"
}

# Prints a preset's option for warnings. What another GCC newly warns of must not stop its user.
warnings_option() {
    if [[ $(cc -dumpversion) == "$reference_gcc" ]]; then echo -DULNA_WERROR=ON; else echo -DULNA_WERROR=OFF; fi
}

# build_alone PRESET TARGET: builds one program under build/standalone, with no test dependencies.
build_alone() {
    local folder=$root/build/standalone/$1
    if [[ ! -e $folder/build.ninja ]]; then
        say "building in build/standalone/$1, which takes minutes the first time"
        with_progress cmake -S "$root" -B "$folder" --preset "$1" -DULNA_BUILD_TESTS=OFF -DULNA_WERROR=OFF
    fi
    with_progress cmake --build "$folder" --target "$2" --parallel "$jobs"
}

# build_bench_with COMPILER: builds ulna-bench for AArch64 with any GCC or Clang, and prints its path.
build_bench_with() {
    local compiler folder
    compiler=$(command -v "$1") || fail "there is no compiler '$1'"
    folder=$root/build/standalone/${1##*/}-$("$compiler" -dumpversion)
    if [[ ! -e $folder/build.ninja ]]; then
        say "building in ${folder#"$root"/}"
        # The system's libraries may not suit a compiler that brings its own C library.
        quietly cmake -S "$root" -B "$folder" -G Ninja --toolchain "$root/toolchains/aarch64-linux.cmake" \
            -DCMAKE_C_COMPILER="$(realpath --no-symlinks "$compiler")" \
            -DCMAKE_C_COMPILER_TARGET=aarch64-linux-gnu -DULNA_WITH_SLEEF=OFF -DJANSSON_LIBRARY=OFF ||
            fail "$1 cannot build for AArch64 Linux"
    fi
    with_progress cmake --build "$folder" --target ulna-bench --parallel "$jobs" || return
    [[ $(od -An -j18 -N1 -tx1 "$folder/bench/ulna-bench") == *b7 ]] || # ELF's EM_AARCH64
        fail "$1 does not build for AArch64"
    echo "$folder/bench/ulna-bench"
}

need_cycle_model() {
    need "${native_c[@]}" "${aarch64_c[@]}" qemu-user python3
    need_llvm llvm 19
    need_qemu_plugins
    [[ $("llvm-mca$LLVM_SUFFIX" --version) == *"version $reference_llvm."* ]] ||
        say "using llvm-mca$LLVM_SUFFIX: figures will differ from ours, which come from LLVM $reference_llvm"
}

# What builds the library with vector code for this host.
need_native_build() {
    need "${native_c[@]}"
    ! is_x86_host || need g++ libhwy-dev
}

# need_native_test_packages [PACKAGE...]: what the tests on this CPU need, and those too.
need_native_test_packages() {
    local libraries=(libjansson-dev)
    ! is_arm_host || libraries+=(libsleef-dev)
    ! is_x86_host || libraries=(libhwy-dev qemu-user) # for x86-64 CPUs that lack a feature
    need "${native_c[@]}" g++ libcmocka-dev "${libraries[@]}" "$@"
}

# What every test build needs.
need_test_packages() {
    need_native_test_packages python3 qemu-user "${aarch64_c[@]}" "${aarch64_cxx[@]}"
    need_arm64 libcmocka.so libcmocka-dev
    need_arm64 libsleef.so libsleef-dev
    need_arm64 libjansson.a libjansson-dev
}

# Arm Compute Library 20.08, which still has the YOLO layer. Only some releases have it.
need_peers() { unpack_arm64 libarm_compute_core.so.20 libarm-compute-dev libarm-compute20; }
