# Where things are kept, and Wine's settings. The scripts beside this one read it.
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
root=$(realpath "$here/../..")
kept=${XDG_CACHE_HOME:-$HOME/.cache}/steprail/wine
output=$root/build/windows
python=${PYTHON:-python3}
windows_python=$kept/python

export WINEPREFIX=${STEPRAIL_PREFIX:-$kept/prefix} WINEARCH=win64 WINEDEBUG=${WINEDEBUG:--all}
export LC_ALL=C.UTF-8
# No offer to install Mono or Gecko, no entry in this desktop's menus, and no debugger after a crash.
export WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;ucrtbase=n,b"

say() { printf '%s\n' "$*" >&2; }

fail() {
    say "$@"
    exit 1
}

# A path of this machine as a Windows program knows it.
windows_path() { echo "Z:${1//\//\\}"; }

# Ends all that runs in the prefix.
stop_wine() {
    wineserver --kill || true
    wineserver --wait
}

# Compiles llama.cpp for Windows, unless that has been done, and says where its wheel is.
llama_wheel() {
    local wheel
    [[ -x $kept/builder/bin/pip ]] || "$python" -m venv "$kept/builder" || return
    wheel=$("$kept/builder/bin/python" "$root/packaging/portable_llama.py" --mingw | tail -1) || return
    windows_path "$wheel"
}
