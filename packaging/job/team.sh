# What a vendor's contract asks for. All of it is done by keys.

practise_and_qualify() {
    steprail import gold.steprail gold.jsonl --gold
    steprail pack gold.steprail --annotators ann --practice --out trials
    steprail pack gold.steprail --annotators ann --qualify --pass-mark 0.8 --out trials
    in_window trials/ann-practice.steprail ann 1 3 Return
    in_window trials/ann-qualification.steprail ann 1 3
    steprail merge gold.steprail trials --json
    expect '"result": "finished"'
    expect '"result": "passed"'
}

answer_rank_and_review() {
    steprail import ranked.steprail answers.jsonl
    steprail config ranked.steprail 'questions=[{"name": "needed", "choices": ["yes", "no"]}]'
    steprail pack ranked.steprail --annotators ann --out ranking
    open_window ranking/ann.steprail ann
    press 1 2 1 2 shift+r
    turn_to '^Rank'
    press 1 2 Return
    close_window
    steprail merge ranked.steprail ranking
    steprail export ranked.steprail --format steprail --out answered.jsonl
    expect '"needed": ?"no"' answered.jsonl
    steprail export ranked.steprail --format preferences --out pairs.jsonl
    expect '"chosen":.*"rejected":' pairs.jsonl

    steprail pack ranked.steprail --review 1 --annotators rita --out reviews
    open_window reviews/rita-review.steprail rita
    press ctrl+shift+r
    turn_to '^Random sample'
    press Return 3 Escape
    close_window
    steprail merge ranked.steprail reviews
    steprail report ranked.steprail --internal --json
    expect '"accepted": 1'
    expect '"corrected": 1'
    steprail hours ranked.steprail --csv hours.csv
    expect '^"ann","labelling",.*,2,2,' hours.csv
    expect '^"rita","review",' hours.csv
}
