# The rules, the judge in the window, and a reward model.

a_verdict() {
    "${commands[@]}" export agent.steprail --format steprail --out judged.jsonl &>/dev/null &&
        grep -Eq '"judge": ?"quick"' judged.jsonl
}

check_an_agent() {
    steprail import agent.steprail agent.jsonl
    steprail check agent.steprail --rules rules.yaml
    steprail export agent.steprail --format steprail --out breaches.jsonl
    expect 'Back up first' breaches.jsonl
    has_keys || return 0
    mkdir -p home/models
    ln -s "$model" home/models/judge.gguf
    open_window agent.steprail ann
    press p
    wait_for a_verdict
    close_window
    rm home/models/judge.gguf
}

judge_with_a_reward_model() {
    write_checkpoint tiny
    steprail model add tiny --to added
    steprail import scored.steprail traces.jsonl
    steprail prelabel scored.steprail --model added/tiny-q8_0.gguf --judge prm
    steprail export scored.steprail --format steprail --out scored.jsonl
    expect '"judge": ?"prm"' scored.jsonl
}

# A Hugging Face folder as TRL leaves it, with one layer, a token for each byte, and any weights.
write_checkpoint() {
    local folder=$1 layer=model.layers.0 header='' vocabulary='' size=0 name shape code
    mkdir "$folder"
    cp checkpoint.json "$folder/config.json"
    echo '{"eos_token": "<end>"}' >"$folder/tokenizer_config.json"

    # These 256 letters stand for the bytes, and llama.cpp wants at least one merge.
    for code in {33..126} {161..172} {174..323}; do
        vocabulary+=$(printf '"\\u%04x": %d, ' "$code" "$size")
        size=$((size + 1))
    done
    echo '{"added_tokens": [{"id": 257, "content": "<end>", "special": true}],' \
        '"pre_tokenizer": {"type": "ByteLevel"},' \
        '"model": {"merges": [["a", "b"]], "vocab": {'"$vocabulary"'"ab": 256}}}' >"$folder/tokenizer.json"

    size=0
    for name in model.embed_tokens.weight:258,32 score.weight:2,32 score.bias:2 \
        {model.norm,$layer.{input,post_attention}_layernorm}.weight:32 \
        $layer.{self_attn.{q,k,v,o},mlp.{gate,up,down}}_proj.weight:32,32; do
        shape=${name#*:}
        header+=",\"${name%:*}\": {\"dtype\": \"F16\", \"shape\": [$shape], \"data_offsets\": [$size, "
        size=$((size + 2 * ${shape/,/*}))
        header+="$size]}"
    done
    {
        printf '\0\10\0\0\0\0\0\0%-2048s' "{${header#,}}" # The header's length comes first.
        # Any two of these characters, read as a float16, are a number between 0 and 1.
        head -c "$size" <(seq 99999 | tr '\n' '!')
    } >"$folder/model.safetensors"
}
