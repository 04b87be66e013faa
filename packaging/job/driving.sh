# How the job runs commands and presses keys.

commands=("$program") windows=("$program")
if under_wine; then
    commands=("$here/wine/run" "$program")
    windows=("$here/wine/run" "${program%.exe}-window.exe")
fi

has_keys() { [[ -n ${JOB_DISPLAY:-} ]]; }

# Runs a command, keeps what it printed in `said`, and shows that only if it fails.
steprail() {
    echo "job: steprail $*"
    "${commands[@]}" "$@" >said 2>complaints || fail "it failed: $(cat said complaints)"
    ! grep -q Traceback complaints || fail "it printed a traceback: $(cat complaints)"
}

expect() { grep -Eq -- "$1" "${2:-said}" || fail "expected $1 in: $(cat "${2:-said}")"; }

# open_window PROJECT NAME
open_window() {
    echo "job: steprail $1 --annotator $2"
    DISPLAY=$JOB_DISPLAY QT_FORCE_STDERR_LOGGING=1 \
        "${windows[@]}" "$1" --annotator "$2" >window.log 2>&1 &
    app=$!
    turn_to ' Steprail$'
}

# Waits for the window or dialog with this title, and gives it the keys as a window manager would.
turn_to() {
    wait_for focus "$1"
    sleep 1
}

# It also fails when any window goes while xdotool is looking through them.
focus() {
    DISPLAY=$JOB_DISPLAY timeout 20 \
        xdotool search --onlyvisible --name "$1" windowfocus --sync 2>/dev/null
}

# The pause is a person's: the window refuses a digit that comes too fast to have been meant.
press() {
    echo "job: the keys $*"
    DISPLAY=$JOB_DISPLAY xdotool key --delay 600 "$@"
}

wait_for() {
    for _ in $(seq 180); do
        "$@" && return
        sleep 1
    done
    fail "waited in vain for $*: $(cat window.log)"
}

has_ended() { ! kill -0 "$app" 2>/dev/null; }

close_window() {
    turn_to ' Steprail$'
    press ctrl+q
    wait_for has_ended
    wait "$app" || fail "the window ended badly: $(cat window.log)"
    # Qt says "null image" of a picture that it could not read.
    ! grep -Eq 'Traceback|null image' window.log || fail "the window complained: $(cat window.log)"
}

# in_window PROJECT NAME KEY...
in_window() {
    open_window "$1" "$2"
    press "${@:3}"
    close_window
}
