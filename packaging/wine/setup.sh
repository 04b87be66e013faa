#!/usr/bin/env bash
# Prepares Debian to build Steprail for Windows: Wine, MinGW and Windows's Python. With --dev, that
# Python gets the tests' packages too. Each part is kept, and skipped once it is done.
# With LLAMA=none they go without llama.cpp, which takes minutes to compile.
unset STEPRAIL_PREFIX # The prefix that is made afresh here is never one of the user's own.
source "$(dirname "$0")/common.sh"
cd "$root"

system_packages=(
    wine wine64 g++-mingw-w64-x86-64-posix cmake ninja-build python3-venv ca-certificates
    nsis xvfb xdotool fonts-dejavu-core fonts-liberation fonts-noto-cjk
)

install_system_packages() {
    local as_root=()
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "${system_packages[@]}" 2>&1 | sort -u) != installed ]] ||
        return 0
    ((EUID == 0)) || as_root=(sudo)
    say "Installing system packages: ${system_packages[*]}"
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 \
        install -qq -y --no-install-recommends "${system_packages[@]}" >/dev/null
}

# Python's makers offer Windows's build on their own site only, and conda-forge as a package.
install_python() {
    local conda
    conda=$(type -P micromamba mamba conda | head -1) || true
    [[ -n $conda ]] || fail "Windows's Python comes from conda-forge, so one of micromamba," \
        "mamba and conda must be on the PATH. See https://conda-forge.org/download/"
    rm -rf "$windows_python" "$kept/bytecode" "$kept"/{install_packages,install_llama}.stamp
    # The packages stay unpacked beside it, since they hold the licences.
    CONDA_SUBDIR=win-64 CONDA_PKGS_DIRS=$kept/conda MAMBA_ROOT_PREFIX=$kept/conda \
        "$conda" create --yes --quiet --prefix "$windows_python" \
        --override-channels --channel conda-forge "$@"
    rm -rf "${windows_python:?}"/{bin,lib} # They are laid out for Linux, and `lib` hides `Lib`.
}

make_prefix() {
    [[ ! -d $WINEPREFIX ]] || stop_wine
    rm -rf "$WINEPREFIX"
    "$here/prefix.sh"
}

# Under Wine, since pip picks what a package needs by the system that it runs on.
install_packages() {
    "$here/python" -m ensurepip >/dev/null
    "$here/python" -m pip --disable-pip-version-check install --quiet \
        --no-compile --no-warn-script-location --constraint constraints.txt "$@"
}

install_llama() {
    install_packages --force-reinstall --no-deps "$1"
    install_packages "$1"
}

requirements() {
    "$python" -c 'import tomllib
project = tomllib.load(open("pyproject.toml", "rb"))["project"]
print(*project["dependencies"], *project["optional-dependencies"]["dev"], sep="\n")' |
        grep -Ev '^(llama-cpp-python|mypy|ruff|types-)'
}

# once FILES STEP ARGUMENT...: runs the step, unless it has run with these arguments and files.
once() {
    local files=$1 step=$2 key
    shift 2
    key=$({ echo "$@"; cat $files </dev/null; } | sha256sum)
    [[ $(cat "$kept/$step.stamp" 2>/dev/null) != "$key" ]] || return 0
    say "Preparing Wine: ${step/_/ }"
    rm -f "$kept/$step.stamp"
    "$step" "$@"
    echo "$key" >"$kept/$step.stamp"
}

command -v dpkg-query >/dev/null || fail "Building for Windows under Wine needs Debian or its like."
mkdir -p "$kept"
install_system_packages
once "" install_python python=3.11 ucrt vc14_runtime
once "packaging/wine/prefix.sh packaging/wine/*.c" make_prefix
[[ ${1:-} == --dev ]] || exit 0
# The tests' Qt has no display, and so finds only the fonts that are in Windows's own folder.
ln -sf /usr/share/fonts/{truetype/dejavu/*,opentype/noto/NotoSansCJK-Regular.ttc} \
    "$WINEPREFIX/drive_c/windows/Fonts"
mapfile -t packages < <(requirements)
once constraints.txt install_packages "${packages[@]}"
[[ ${LLAMA:-} != none ]] || exit 0
wheel=$(llama_wheel)
once "" install_llama "$wheel"
