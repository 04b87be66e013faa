# The main job: from the client's file, by the judge and a pack, to the delivery.

five_synced_labels() {
    [[ $(grep -E '"annotator": ?"ann"' from-ann/prm_training_data.jsonl | grep -o '"how"' | wc -l) == 5 ]]
}

label_and_deliver() {
    steprail import work.steprail traces.jsonl returned.jsonl
    steprail prelabel work.steprail --model "$model"
    steprail status work.steprail --json
    expect '"suggested_steps": 5'
    steprail check work.steprail
    steprail rollouts work.steprail --model "$model" --samples 2 --max-tokens 12
    steprail pack work.steprail --annotators ann,bob --overlap 1 --out packs
    if has_keys; then
        steprail sync packs/ann.steprail --to from-ann --internal
        open_window packs/ann.steprail ann
        press 1 3 2 1 1
        wait_for five_synced_labels
        close_window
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
}

show_the_demo() {
    steprail --help
    QT_QPA_PLATFORM=offscreen steprail demo demo.steprail
    [[ -s demo.png ]] || fail "the demo saved no screenshot."
}

restore_and_examine() {
    steprail restore work.steprail --out restored.steprail
    steprail status restored.steprail --json
    expect '"traces": 2'
    steprail doctor work.steprail --model "$model"
    cat said
}
