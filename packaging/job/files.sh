# What needs a library's own data or plugins to be read, and taking an import back.

import_other_files() {
    iconv -f UTF-8 -t WINDOWS-1251 russian.csv >cyrillic.csv
    steprail import mixed.steprail clinic.jsonl cyrillic.csv zoned.parquet
    steprail check mixed.steprail
    steprail export mixed.steprail --format steprail --out mixed.jsonl
    expect '"documents":.*Warfarin' mixed.jsonl
    expect '"images":.*jpe?g' mixed.jsonl
    expect '"holds": ?false' mixed.jsonl # The units.
    expect 'Поезд проходит' mixed.jsonl
    expect '2024-07-01.12:00:00\+02:00' mixed.jsonl
}

see_the_image_and_the_manual() {
    open_window mixed.steprail ann
    press shift+F1
    turn_to '^Manual'
    DISPLAY=$JOB_DISPLAY xdotool key --repeat 30 --repeat-delay 50 Down # Through every topic.
    press Escape
    close_window
}

withdraw_and_erase() {
    steprail withdraw mixed.steprail --batch zoned.parquet
    grep -aq Warfarin mixed.steprail || fail "the document's words cannot be seen in the project."
    steprail withdraw mixed.steprail scan --erase
    ! grep -aq Warfarin mixed.steprail || fail "the erased document is still in the project."
    steprail status mixed.steprail --json
    expect '^  "traces": 1'
    expect '"cyrillic.csv"'
}
