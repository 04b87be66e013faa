#!/usr/bin/env bash
# Installs Steprail in a new Windows under Wine, which has no Python, does the whole job with it,
# and then upgrades and removes it: packaging/wine/check.sh SETUP.exe
setup=$(realpath "$1")
scratch=$(mktemp -d)
export STEPRAIL_PREFIX=$scratch/prefix
source "$(dirname "$0")/common.sh"
trap 'stop_wine; rm -rf "$scratch"' EXIT
unset DISPLAY WAYLAND_DISPLAY

folder='C:\Мои программы\Steprail 字'
app=$(tr '\\' / <<<"$WINEPREFIX/drive_c${folder#C:}")

"$here/prefix.sh"
say "Installing into $folder"
# The installer takes the rest of its command line as the folder, and would keep any quotes.
read -ra words <<<"/D=$folder"
"$here/run" "$setup" /S "${words[@]}"

model=$(STEPRAIL_HOME=$(windows_path "$kept/home") "$here/run" "$app/steprail.exe" model get starter)
"$root/packaging/job.sh" "$app/steprail.exe" "$(tr -d '\r' <<<"${model#Z:}" | tr '\\' /)"

say "Upgrading and removing"
cp "$root/packaging/windows/check.cmd" "$scratch"
cd "$scratch"
"$here/run" cmd /c check.cmd "$(windows_path "$setup")" "$folder"
