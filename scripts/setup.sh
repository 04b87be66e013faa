#!/usr/bin/env bash
# Prepares a checkout: system packages, .venv, llama.cpp and the starter model.
# With --dev, also what the tests and benchmarks need. With --dist, only the system packages that
# a bundle needs, since it has an environment of its own. Each part is skipped once it is done.
# With --gpu, a software Vulkan device for the tests of the GPU.
# PYTHON picks the interpreter; CMAKE_ARGS reaches llama.cpp's build (such as -DGGML_CUDA=on).
# With LLAMA=portable, .venv shares the bundle's build of llama.cpp instead of having its own.
# With --window-first, it returns once the window can open, and sets up the judge in the background.
set -euo pipefail
cd "$(dirname "$0")/.."

python=${PYTHON:-python3}
pip=(.venv/bin/python -m pip --disable-pip-version-check)
extra=
system_packages=(
    build-essential cmake python3-venv ca-certificates
    libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libx11-xcb1
    libxkbcommon0 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1
    libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-util1 libxcb-xkb1
    fonts-inter fonts-dejavu-core fonts-noto-cjk
)
mode=${1:-}
if [[ $mode == --dev || $mode == --dist ]]; then
    # PyInstaller needs Python as a shared library, which Debian's own leaves to libpython3-dev.
    system_packages+=(binutils dpkg-dev libpython3-dev xz-utils xvfb xauth xdotool strace)
fi
if [[ $mode == --dev ]]; then
    extra=dev
    system_packages+=(git openbox x11-xkb-utils chromium desktop-file-utils nsis)
fi
[[ $mode != --gpu ]] || system_packages+=(mesa-vulkan-drivers)

say() { printf '%s\n' "$*" >&2; }

digest() {
    .venv/bin/python -c 'import hashlib, sys
print(hashlib.sha256(sys.stdin.buffer.read()).hexdigest()[:16])'
}

is_done() { [[ -f .venv/$1.stamp && $(<".venv/$1.stamp") == "$2" ]]; }

mark_done() { echo "$2" >".venv/$1.stamp"; }

install_system_packages() {
    command -v dpkg-query >/dev/null || return 0
    local installed name missing=() as_root=()
    # What a package provides counts too: newer releases have renamed some of these.
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides} \n' |
        sed -n 's/^installed//p' | tr ',\n' '  ')
    for name in "${system_packages[@]}"; do
        [[ $installed == *" $name "* ]] || missing+=("$name")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo -n)
    if "${as_root[@]}" true 2>/dev/null; then
        say "Installing system packages: ${missing[*]}"
        "${as_root[@]}" apt-get update -qq || true
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null && return 0
    fi
    say "Some system packages are missing. If anything below fails, install them with:"
    say "    sudo apt-get update && sudo apt-get install -y ${missing[*]}"
}

create_environment() {
    # An attempt without python3-venv leaves a .venv that has no pip.
    [[ -x .venv/bin/python && -x .venv/bin/pip ]] && return 0
    if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
        say "Steprail needs Python 3.11 or newer. Name one with: make PYTHON=python3.11"
        exit 1
    fi
    "$python" -m venv .venv
}

cpu_features() {
    uname -sm
    grep -m1 -E '^(flags|Features)' /proc/cpuinfo 2>/dev/null ||
        sysctl -n machdep.cpu.brand_string 2>/dev/null || true
}

# Only this package is replaced, since a window may be running on the others.
install_wheel() {
    "${pip[@]}" install --quiet --no-deps --force-reinstall "$1"
    "${pip[@]}" install --quiet --constraint constraints.txt "$1"
}

# The build takes minutes and suits only this processor, so its wheel is kept under that key.
install_llama() {
    local version arguments key wheels draft
    version=$(sed -n 's/^llama_cpp_python==//p' constraints.txt)
    arguments="-DLLAVA_BUILD=OFF${CMAKE_ARGS:+ $CMAKE_ARGS}"
    key=$version-$({ echo "$arguments"; cpu_features; } | digest)
    is_done llama "$key" && return 0
    # The bundle's build runs here too.
    if [[ -z ${CMAKE_ARGS:-} ]] && grep -qsF -- "-$version-portable-" .venv/llama.stamp; then
        return 0
    fi
    wheels=${XDG_CACHE_HOME:-$HOME/.cache}/steprail/llama-cpp-python-$key
    if ! compgen -G "$wheels/*.whl" >/dev/null; then
        say "Building llama.cpp. This takes several minutes, once; it is kept in $wheels"
        mkdir -p "$wheels"
        draft=$(mktemp -d "$wheels/build.XXXXXX")
        arguments+=" '-DCMAKE_PROJECT_llama.cpp_INCLUDE=$PWD/packaging/llama.cmake'"
        # pip's own cache ignores CMAKE_ARGS.
        CMAKE_ARGS=$arguments "${pip[@]}" wheel --quiet --no-deps --no-cache-dir \
            --wheel-dir "$draft" "llama-cpp-python==$version"
        mv "$draft"/*.whl "$wheels"
        rmdir "$draft"
    fi
    install_wheel "$wheels"/*.whl
    mark_done llama "$key"
}

install_portable_llama() {
    local wheel
    wheel=$(.venv/bin/python packaging/portable_llama.py | tail -1)
    is_done llama "$wheel" && return 0
    install_wheel "$wheel"
    mark_done llama "$wheel"
}

requirements_but_llama() {
    .venv/bin/python -c 'import sys, tomllib
project = tomllib.load(sys.stdin.buffer)["project"]
wanted = project["dependencies"] + project["optional-dependencies"].get(sys.argv[1], [])
for requirement in wanted:
    if not requirement.startswith("llama-cpp-python"):
        print(requirement)' "$extra" <pyproject.toml
}

install_steprail() {
    local key
    key=$({ pwd; cat pyproject.toml constraints.txt; } | digest)
    is_done steprail "$key dev" || is_done steprail "$key $extra" && return 0
    say "Installing Python packages into .venv"
    requirements_but_llama >.venv/requirements.txt
    "${pip[@]}" install --quiet --no-compile --constraint constraints.txt -r .venv/requirements.txt
    "${pip[@]}" install --quiet --no-deps --editable .
    mark_done steprail "$key $extra"
    rm -f .venv/bytecode.stamp
}

# As an install from a wheel would, even where Python is told to keep no bytecode.
compile_bytecode() {
    .venv/bin/python -m compileall -q app
    is_done bytecode yes && return 0
    # Some packages hold templates that are named .py and do not compile.
    .venv/bin/python -m compileall -qq .venv/lib || true
    mark_done bytecode yes
}

# The lock lasts as long as this script. Python takes it, since macOS has no `flock` command.
wait_for_other_setups() {
    exec 9>.venv/judge.lock
    .venv/bin/python -c 'import fcntl, sys
try:
    fcntl.flock(9, fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError:
    print("Waiting for the judge that is being built; see .venv/judge.log", file=sys.stderr)
    fcntl.flock(9, fcntl.LOCK_EX)'
}

set_up_judge() {
    wait_for_other_setups
    compile_bytecode
    if [[ ${LLAMA:-} == portable ]]; then install_portable_llama; else install_llama; fi
    .venv/bin/steprail model get starter >/dev/null ||
        say "Going on without the starter model. To try again: .venv/bin/steprail model get starter"
}

if [[ $mode == --judge-only ]]; then
    set_up_judge
    exit 0
fi
install_system_packages
[[ $mode != --dist ]] || exit 0
create_environment
install_steprail
if [[ $mode == --window-first ]]; then
    if [[ ! -f .venv/llama.stamp ]]; then
        say "The judge is being built in the background, which takes up to ten minutes, once."
        say "Labelling works meanwhile. \`make setup\` waits for it, and .venv/judge.log tells of it."
    fi
    set -m # In a process group of its own, so that Ctrl+C for the window leaves the build running.
    nohup nice -n 19 scripts/setup.sh --judge-only </dev/null >>.venv/judge.log 2>&1 &
    exit 0
fi
set_up_judge
[[ $mode != --dev ]] || scripts/llama_server.sh >/dev/null || say "Going on without llama-server."
