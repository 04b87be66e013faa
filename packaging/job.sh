#!/usr/bin/env bash
# A whole job with a built Steprail: packaging/job.sh PROGRAM MODEL.gguf
# It needs no Python. On Linux it presses keys in the real window, with Xvfb and xdotool, and runs
# under strace, which must see no socket but the display's kind.
set -euo pipefail

fail() {
    echo "job: $*" >&2
    exit 1
}
absolute() { echo "$(cd "$(dirname "$1")" && pwd)/$(basename "$1")"; }

[[ $# == 2 && -x $1 && -f $2 ]] || fail "usage: $0 PROGRAM MODEL.gguf"
program=$(absolute "$1")
model=$(absolute "$2")

start() {
    folder=$(mktemp -d)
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
    JOB_DISPLAY=:$number timeout --kill-after 10 1200 \
        strace --follow-forks --seccomp-bpf --trace=socket,socketpair --signal=none --quiet=all \
        --output="$folder/sockets" bash "$0" "$program" "$model"
    grep -q 'socket(AF_UNIX' "$folder/sockets" || fail "strace missed even the display's socket."
    if grep -E 'socket(pair)?\(' "$folder/sockets" | grep -v '(AF_UNIX'; then
        fail "a network socket was opened."
    fi
    echo "job: strace saw $(grep -c '(AF_UNIX' "$folder/sockets") local sockets and no other."
}

# Runs a command, keeps what it printed in `said`, and shows that only if it fails.
steprail() {
    echo "job: steprail $*"
    "$program" "$@" >said 2>complaints || fail "it failed: $(cat said complaints)"
    ! grep -q Traceback complaints || fail "it printed a traceback: $(cat complaints)"
}

expect() { grep -Eq -- "$1" "${2:-said}" || fail "expected $1 in: $(cat "${2:-said}")"; }

# press PROJECT OUTCOME KEY...: presses the keys in a window, until the command OUTCOME succeeds.
press() {
    local project=$1 outcome=$2 app window
    shift 2
    echo "job: steprail $project --annotator ann, and the keys $*"
    local -x DISPLAY=$JOB_DISPLAY
    "$program" "$project" --annotator ann 2>complaints &
    app=$!
    window=$(timeout 120 xdotool search --sync --onlyvisible --class steprail | head -1) ||
        fail "no window opened: $(cat complaints)"
    xdotool windowfocus --sync "$window" sleep 1 key --delay 100 "$@"
    for _ in $(seq 180); do
        $outcome && break
        sleep 1
    done
    $outcome || fail "the keys did not lead to $outcome: $(cat complaints)"
    kill "$app"
    wait "$app" || fail "the window ended badly: $(cat complaints)"
    ! grep -q Traceback complaints || fail "the window printed a traceback: $(cat complaints)"
}

five_synced_labels() {
    [[ $(grep -E '"annotator": ?"ann"' from-ann/prm_training_data.jsonl | grep -o '"how"' | wc -l) == 5 ]]
}

a_verdict() {
    "$program" export agent.steprail --format steprail --out judged.jsonl >/dev/null &&
        grep -Eq '"judge": ?"quick"' judged.jsonl
}

work() {
    cd "$JOB_FOLDER"
    cat >traces.jsonl <<'END'
{"id": "sum", "problem": "Add 2, 3 and 4.", "reference_answer": "9", "steps": ["2 + 3 = 5.", "5 + 4 = 10.", "The answer is 10."]}
{"id": "half", "problem": "求 $\\frac{18}{2}$。", "reference_answer": "9", "steps": ["$18 / 2 = 9$.", "The answer is 9."]}
END
    cat >returned.jsonl <<'END'
{"id": "half", "problem": "求 $\\frac{18}{2}$。", "reference_answer": "9", "steps": [{"text": "$18 / 2 = 9$.", "labels": [{"annotator": "cy", "reward": 1}]}, {"text": "The answer is 9.", "labels": [{"annotator": "cy", "reward": -1}]}]}
END
    cat >agent.jsonl <<'END'
{"id": "tidy", "messages": [{"role": "user", "content": "Tidy my notes."}, {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": {"name": "erase", "arguments": "{}"}}]}, {"role": "tool", "tool_call_id": "1", "content": "Gone."}]}
END
    echo 'rules: [{name: Back up first, call: erase, only_after: back_up}]' >rules.yaml
    steprail --help
    steprail import agent.steprail agent.jsonl
    steprail check agent.steprail --rules rules.yaml
    steprail export agent.steprail --format steprail --out breaches.jsonl
    expect 'Back up first' breaches.jsonl
    steprail import work.steprail traces.jsonl returned.jsonl
    steprail prelabel work.steprail --model "$model"
    steprail status work.steprail --json
    expect '"suggested_steps": 5'
    steprail check work.steprail
    steprail rollouts work.steprail --model "$model" --samples 2 --max-tokens 12
    steprail pack work.steprail --annotators ann,bob --overlap 1 --out packs
    if [[ -n ${JOB_DISPLAY:-} ]]; then
        steprail sync packs/ann.steprail --to from-ann --internal
        press packs/ann.steprail five_synced_labels 1 3 2 1 1
        mkdir -p home/models
        ln -s "$model" home/models/judge.gguf
        press agent.steprail a_verdict p
        rm home/models/judge.gguf
    fi
    steprail merge work.steprail packs/ann.steprail packs/bob.steprail
    steprail sync work.steprail --to internal --internal
    expect "\"annotator\": ?\"${JOB_DISPLAY:+ann}" internal/prm_training_data.jsonl
    steprail sync work.steprail --to delivery
    expect '"annotator": ?"expert-[0-9]+"' delivery/prm_training_data.jsonl
    expect '"id": ?"half"' delivery/resolved_trl.jsonl
    ! grep -Erw 'ann|bob|cy' delivery || fail "the delivery holds a real name."
    steprail export work.steprail --format steprail --out all.jsonl
    expect '"holds": ?false' all.jsonl
    expect '"samples": ?2' all.jsonl
    steprail export work.steprail --format roc --out roc.jsonl
    expect '"half"' roc.jsonl
    for format in parquet xlsx; do
        steprail export work.steprail --format $format --out table.$format
        steprail import $format.steprail table.$format
    done
    steprail agreement work.steprail --json
    expect '"alpha_nominal"'
    steprail evaluate work.steprail --json
    expect '"judges"'
    steprail report work.steprail --out report.html
    expect '</html>' report.html
    QT_QPA_PLATFORM=offscreen steprail demo demo.steprail
    [[ -s demo.png ]] || fail "the demo saved no screenshot."
    steprail restore work.steprail --out restored.steprail
    steprail status restored.steprail --json
    expect '"traces": 2'
    steprail doctor work.steprail --model "$model"
    cat said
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
