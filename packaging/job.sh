#!/usr/bin/env bash
# A whole job with a built Steprail: packaging/job.sh PROGRAM MODEL.gguf
# It needs no Python, and its steps are in the folder `job`. On Linux it presses keys in the real
# window, with Xvfb and xdotool. There an .exe runs under Wine, and Linux's own program under
# strace, which must see no socket but the display's kind.
set -euo pipefail

fail() {
    echo "job: $*" >&2
    exit 1
}
absolute() { echo "$(cd "$(dirname "$1")" && pwd)/$(basename "$1")"; }

[[ $# == 2 && -x $1 && -f $2 ]] || fail "usage: $0 PROGRAM MODEL.gguf"
program=$(absolute "$1")
model=$(absolute "$2")
here=$(dirname "$(absolute "$0")")
under_wine() { [[ $(uname) == Linux && $program == *.exe ]]; }

start() {
    folder=$(mktemp -d "${TMPDIR:-/tmp}/job Ёж 字.XXXXXX")
    trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$folder"' EXIT
    export JOB_FOLDER=$folder STEPRAIL_HOME=$folder/home
    unset DISPLAY WAYLAND_DISPLAY QT_QPA_PLATFORM
    if [[ $(uname) != Linux ]]; then
        work
        return
    fi
    mkfifo "$folder/display"
    Xvfb -displayfd 3 -screen 0 1366x768x24 -noreset -nolisten tcp \
        3>"$folder/display" 2>"$folder/xvfb.log" &
    read -r number <"$folder/display" || fail "Xvfb did not start: $(cat "$folder/xvfb.log")"
    export JOB_DISPLAY=:$number
    if under_wine; then # Wine's server makes the sockets, where strace cannot tell whose they are.
        timeout --kill-after 10 2400 bash "$0" "$program" "$model"
        return
    fi
    timeout --kill-after 10 1200 \
        strace --follow-forks --seccomp-bpf --trace=socket,socketpair --signal=none --quiet=all \
        --output="$folder/sockets" bash "$0" "$program" "$model"
    grep -q 'socket(AF_UNIX' "$folder/sockets" || fail "strace missed even the display's socket."
    if grep -E 'socket(pair)?\(' "$folder/sockets" | grep -v '(AF_UNIX'; then
        fail "a network socket was opened."
    fi
    echo "job: strace saw $(grep -c '(AF_UNIX' "$folder/sockets") local sockets and no other."
}

work() {
    local part
    for part in "$here"/job/*.sh; do source "$part"; done
    cd "$JOB_FOLDER"
    cp "$here"/job/inputs/* .
    check_an_agent
    label_and_deliver
    import_other_files
    if has_keys; then
        see_the_image_and_the_manual
        practise_and_qualify
        answer_rank_and_review
    fi
    withdraw_and_erase
    judge_with_a_reward_model
    show_the_demo
    restore_and_examine
    # The window shows an unexpected error and goes on, so only the log tells of one.
    [[ ! -s home/support.log ]] || fail "an error was logged: $(cat home/support.log)"
    echo "job: every step passed."
}

if [[ -n ${JOB_FOLDER:-} ]]; then
    trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
    work
else
    start
fi
