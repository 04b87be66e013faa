#!/usr/bin/env bash
# Builds the Windows bundle under Wine, and its installer, in build/windows/dist.
source "$(dirname "$0")/common.sh"
cd "$root"

wheel=$(llama_wheel)
# PyInstaller looks for Python's libraries on the PATH.
WINEPATH="$(windows_path "$windows_python");$(windows_path "$windows_python/Library/bin")" \
    STEPRAIL_OUTPUT=$(windows_path "$output") \
    "$here/run" "$windows_python/python.exe" packaging/freeze.py "$wheel"
STEPRAIL_OUTPUT=$output "$python" packaging/installers.py --wine
