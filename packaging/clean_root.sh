#!/usr/bin/env bash
# Runs job.sh with the archive and with the .deb, and installs a kit, in a bare Debian that has no
# Python, as an ordinary user and with no network: packaging/clean_root.sh MODEL.gguf
# It needs root and debootstrap. The bare Debian is kept in build/, and each run works on a copy.
set -euo pipefail
model=$(realpath "$1")
cd "$(dirname "$0")/.."
bare=${BARE_ROOT:-$PWD/build/bare-debian}

if [[ ! -e $bare/ready ]]; then
    command -v debootstrap >/dev/null || apt-get install -qq -y debootstrap
    rm -rf --one-file-system "$bare"
    mkdir -p "$bare"
    # Its mounts are in a namespace, so none outlives it.
    unshare --mount debootstrap --variant=minbase --include=xvfb,xdotool,strace,xz-utils \
        bookworm "$bare" >/dev/null
    chroot "$bare" useradd --create-home expert
    touch "$bare/ready"
fi

root=$(mktemp -d "$bare.XXXXXX")
trap 'rm -rf --one-file-system "$root"' EXIT
cp -a "$bare/." "$root"
mkdir "$root/stick"
cp -r dist/*.deb dist/*.tar.xz packaging/job.sh packaging/job "$root/stick"
cp "$model" "$root/stick/model.gguf"
dist/steprail/steprail kit "$root/stick/kit" --model "$model" --forbid endpoints,downloads
chmod -R a+rX "$root/stick"

# inside USER COMMAND, with no network device but a loopback that is down.
inside() {
    unshare --net --mount --pid --fork --kill-child --mount-proc="$root/proc" \
        chroot --userspec="$1:$1" "$root" \
        env -i PATH=/usr/bin:/usr/sbin HOME=/home/expert bash -ec "cd; $2"
}

inside root 'if compgen -c python; then exit 1; fi; mkdir -m 1777 -p /tmp/.X11-unix'
echo "== The archive"
inside expert 'tar -xf /stick/*.tar.xz; /stick/job.sh steprail/steprail /stick/model.gguf'
echo "== The .deb"
inside root 'dpkg --install /stick/*.deb'
inside expert '/stick/job.sh /usr/bin/steprail /stick/model.gguf'
echo "== Removing it leaves projects alone"
inside root 'steprail config /opt/steprail/work.steprail >/dev/null
    dpkg --purge steprail; test ! -e /usr/bin/steprail; test -s /opt/steprail/work.steprail'
echo "== A kit brings its model and its policy"
for user in expert root; do
    inside $user 'sh /stick/kit/install.sh'
    inside expert 'PATH=~/.local/bin:/usr/bin; steprail doctor | tee said
        grep -q "Turned off: endpoints and downloads" said; grep -q "^ok *Model" said
        rm -rf ~/.local'
done
echo "All passed."
