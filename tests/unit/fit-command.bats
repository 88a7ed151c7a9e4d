#!/usr/bin/env bats
# eros fit, away from any cluster.

bats_require_minimum_version 1.5.0

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export EROS_CONF=missing.conf
    # Mistral-7B-v0.3's shape.
    jq -n '{model_type: "mistral", vocab_size: 32768, num_hidden_layers: 32, hidden_size: 4096,
        intermediate_size: 14336, num_attention_heads: 32, num_key_value_heads: 8}' >config.json
}

fit() {
    "$EROS_BUILD/eros" fit "$@"
}

@test 'full training of Mistral-7B fits neither one 8 GB card nor two' {
    fit --json --mode full config.json |
        jq -e '.computed and .choice == "none" and (.layouts | length == 3 and all(.fits | not))'
    run -0 fit --mode full config.json
    [[ $output == *'computed, not measured'*'does not fit 2 cards'*'4-bit LoRA fits one.' ]]
}

@test '4-bit LoRA of Mistral-7B fits one card, and is not split even over NVLink' {
    fit --json --mode LoRA --precision 4bit --link nvlink . |
        jq -e '.choice == "one_card" and .layouts[2].steady_seconds < .layouts[0].steady_seconds'
}

# kg_says CAN_RUN ADVICE FILTER [OPTION]...: the verdict on the model, with that edit.
kg_says() {
    fit --json "${@:4}" <(jq "$3" config.json) |
        jq -e --argjson can "$1" --arg advice "$2" '.eros_kg | .can_run == $can and (.advice | contains($advice))'
}

@test 'it says whether eros-kg can run what fits' {
    run -0 fit --precision 4bit config.json
    [[ $output == *'eros-kg can run this with --bits 4.'* ]]
    for type in llama qwen2 qwen3 smollm3; do
        kg_says true 'can run this.' ".model_type = \"$type\"" --vram 24G
    done
    kg_says false 'model_type "phi3" is not supported' '.model_type = "phi3"' --vram 24G
    kg_says false 'rope_type "yarn"' '.rope_scaling = {type: "yarn"}' --vram 24G
    kg_says false 'only with LoRA' . --mode full --vram 200G
    kg_says false 'largest rank is 256' . --mode lora --rank 257 --vram 80G
    kg_says false 'at most 16384 tokens' . --tokens 16385 --vram 80G
    kg_says false 'on one card; with --bits 4 it can.' .
    kg_says false 'on one card.' . --vram 2G
    kg_says false 'keeps float32 weights' '.torch_dtype = "float32"' --vram 24G
    kg_says true 'can run this.' '.torch_dtype = "float32"' --vram 40G
}

@test 'more cards than layers are not called too few' {
    run -0 fit --cards 40 config.json
    [[ $output == *'cannot be shared out over 40 cards; a pipeline needs 2.'* ]]
}

@test 'without a link it gives memory, says why, and invents no time' {
    fit --json config.json | jq -e '(.link.source | test("missing.conf")) and
        (.layouts | map(has("pass_seconds")) == [true, false, false] and all(.bytes_per_card > 0))'
    run -1 fit --link hb5u,cmg-cv16 config.json
}

@test 'a link can be given as a rate and a round trip' {
    run -0 fit --link 12.5MB/s --latency 40ms config.json
    [[ $output == *'Link: 100 Mbit/s, 40 ms round trip'* ]]
    (($(wc -L <<<"$output") <= 80))
}

@test 'a file saved on Windows gives the same result' {
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' config.json; } >'saved 모델.json'
    [[ $(fit --link pcie 'saved 모델.json') == "$(fit --link pcie config.json)" ]]
}

@test 'a missing field has the value that transformers gives it' {
    jq 'del(.num_key_value_heads)' config.json >short.json
    [[ $(fit --json short.json) == "$(fit --json config.json)" ]]
    jq '.model_type = "gemma2"' short.json >gemma.json
    jq '. + {num_key_value_heads: 4, head_dim: 256, tie_word_embeddings: true}' gemma.json >full.json
    [[ $(fit --json gemma.json) == "$(fit --json full.json)" ]]
}

@test 'what it cannot compute is refused by name' {
    jq '.model_type = "mixtral"' config.json >experts.json
    run -1 fit experts.json
    [[ $output == *'experts.json: model_type is "mixtral"'* ]]
    jq 'del(.hidden_size)' config.json >short.json
    run -1 fit short.json
    [[ $output == *'short.json: hidden_size must be'* ]]
    jq '.num_hidden_layers = 4194305' config.json >deep.json
    run -1 fit deep.json
    [[ $output == *'num_hidden_layers must be a whole number from 1 to 4194304'* ]]
    run -1 fit /dev/zero
    [[ $output == *'larger than the limit of 1048576 bytes'* ]]
    run -1 fit --mode full --precision 4bit config.json
    [[ $output == *'cannot be trained'* ]]
    run -2 fit --tokens 0 config.json
    [[ $output == *"--tokens takes a whole number from 1 to 16777216, not '0'"* ]]
}
