#!/bin/sh
# Installs Steprail with this kit's model, presets and policy, on Linux or macOS: sh install.sh
# As root it installs for everyone; otherwise for you alone. It needs no network.
set -eu
cd "$(dirname "$0")"
umask 022

fail() {
    echo "install.sh: $*" >&2
    exit 1
}
is_root() { [ "$(id -u)" = 0 ]; }
first() { if [ -f "$1" ]; then echo "$1"; fi; }

# take NAME FOLDER, with modes that everyone can read, whatever the stick gave the file.
take() {
    [ -f "$1" ] || return 0
    mkdir -p "$2"
    install -m 644 "$1" "$2/"
}

take_vendor_files() {
    take steprail-policy.toml "$1"
    take steprail-presets.toml "$1"
    for model in models/*; do take "$model" "$2/models"; done
}

from_deb() {
    dpkg --install "$1"
    take_vendor_files /etc/steprail /opt/steprail
}

from_archive() {
    if is_root; then prefix=/usr/local; else prefix=$HOME/.local; fi
    app=$prefix/lib/steprail
    mkdir -p "$app" "$prefix/bin"
    # Unpacked aside first, so that a full disk leaves the old version working.
    new=$(mktemp -d "$app/.new.XXXXXX")
    trap 'rm -rf "$new"' EXIT
    tar -x --no-same-owner --strip-components=1 -f "$1" -C "$new"
    rm -rf "$app/_internal" "$app/Licences"
    mv -f "$new"/* "$app"
    take_vendor_files "$app" "$app"
    ln -sf "$app/steprail" "$prefix/bin/steprail"
    take "$app/_internal/desktop/steprail.xml" "$prefix/share/mime/packages"
    take "$app/_internal/steprail/resources/icons/steprail.svg" \
        "$prefix/share/icons/hicolor/scalable/apps"
    mkdir -p "$prefix/share/applications"
    {
        grep -v ^Exec= "$app/_internal/desktop/steprail.desktop"
        echo "Exec=\"$app/steprail\" %f"
    } >"$prefix/share/applications/steprail.desktop"
    update-mime-database "$prefix/share/mime" >/dev/null 2>&1 || true
    update-desktop-database "$prefix/share/applications" 2>/dev/null || true
    echo "The program is $prefix/bin/steprail."
}

from_dmg() {
    if is_root; then
        apps=/Applications files="/Library/Application Support/Steprail"
    else
        apps=$HOME/Applications files=$HOME/Applications
    fi
    volume=$(mktemp -d)
    hdiutil attach -quiet -nobrowse -readonly -mountpoint "$volume" "$1"
    rm -rf "$apps/Steprail.app"
    ditto "$volume/Steprail.app" "$apps/Steprail.app"
    hdiutil detach -quiet "$volume"
    take_vendor_files "$files" "$files"
}

if command -v sha256sum >/dev/null; then checker=sha256sum; else checker="shasum -a 256"; fi
# A pack changes as soon as someone labels in it, and is not installed.
grep -v '  packs/' SHA256SUMS | $checker -c --quiet - || fail "the kit is damaged. Copy it again."

deb=$(first ./*.deb)
archive=$(first ./*.tar.*)
dmg=$(first ./*.dmg)
if [ "$(uname)" = Darwin ]; then
    [ -n "$dmg" ] || fail "this kit has no installer for macOS."
    from_dmg "$dmg"
elif [ -n "$deb" ] && is_root && command -v dpkg >/dev/null; then
    from_deb "$deb"
elif [ -n "$archive" ]; then
    from_archive "$archive"
elif [ -n "$deb" ]; then
    fail "the .deb needs dpkg and root: sudo sh install.sh"
else
    fail "this kit has no installer for Linux."
fi
echo "Steprail is installed."
