#!/usr/bin/env bats

load helpers
load text_helpers

TEXT=(--base base --entity-text texts.tsv)
# At a rate of 0.01 training is unstable, and rounding decides whether it learns. At this one every seed does.
LEARN=(--data graph.tsv --targets all-linear --lr 0.003)
BRIEF=(--data graph.tsv --pairs 12 --batch 4 --eval-limit 4)

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    make_text_inputs
    kg text train "${TEXT[@]}" "${LEARN[@]}" --epochs 16 --out model
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -r "$BATS_FILE_TMPDIR"/{base,model,*.tsv} .
}

@test "adapters learn from the texts what the frozen model cannot" {
    kg text train "${TEXT[@]}" "${LEARN[@]}" --epochs 16 --rank 0 --out frozen
    holds model/metrics.json '.test.text.ndcg > 0.99 and .test.ndcg == .test.text.ndcg'
    holds model/metrics.json '.test.text.new_relations.ndcg > 0.99 and .test.threshold_macro_f1 > 0.9'
    holds frozen/metrics.json '.test.text.ndcg < 0.95'
    holds model/adapter_config.json '.r == 8 and (.target_modules | length) == 7'
    [ ! -e frozen/adapter_config.json ]
    kg text eval "${TEXT[@]}" --data graph.tsv --model frozen
}

@test "eval gives the metrics of training, and nearly those at 4 bits" {
    kg text eval "${TEXT[@]}" --data graph.tsv --model model --json >eval.json
    [ "$(jq -c '[.valid, .test]' eval.json)" = "$(jq -c '[.valid, .test]' model/metrics.json)" ]
    kg text eval "${TEXT[@]}" --data graph.tsv --model model --json --bits 4 >eval.json
    holds eval.json '.test.ndcg > 0.9'
}

@test "predict ranks the true relation first, with names and the text branch's score" {
    kg text predict "${TEXT[@]}" --model model --queries queries.tsv --top 1 --known mark --out table.tsv
    diff <(awk 'NR > 1 { print $2 "\t" $7 "\t" $4 }' table.tsv) graph.tsv
    [[ $(sed -n 2p table.tsv) =~ ^1.e0.salt.e0.salt.1.r0.r0.-?0\.[0-9]+..-?0\.[0-9]+..text.yes$ ]]
}

@test "the size of a pass does not change what is learnt" {
    kg text train "${TEXT[@]}" "${LEARN[@]}" --pairs 64 --epochs 16 --out whole
    kg text train "${TEXT[@]}" "${LEARN[@]}" --pairs 64 --epochs 16 --tokens 70 --entity-tokens 8 --out parts
    losses_agree whole parts 1e-3
}

@test "the emulated CUDA path follows the CPU's loss" {
    settings=("${TEXT[@]}" "${BRIEF[@]}" --pairs 4 --epochs 4 --lr 0.03 --bits 4)
    kg text train "${settings[@]}" --out cpu
    kg_emulated text train "${settings[@]}" --out cuda
    holds cuda/metrics.json '.device == "cuda"'
    losses_agree cpu cuda 3e-2

    kg_emulated text train "${settings[@]}" --out fp8 --fp8
    losses_agree cpu fp8 1e-1
    run ! losses_agree cuda fp8 1e-4
    run -1 kg text train "${settings[@]}" --out none --fp8
    [[ $output == *'--fp8 needs a card of the RTX 40 series or newer, not "CPU'* ]]
}

@test "--precision bf16 follows FP32's loss, and changes nothing on a processor without it" {
    settings=("${TEXT[@]}" "${BRIEF[@]}" --pairs 4 --epochs 4 --lr 0.03)
    kg text train "${settings[@]}" --out exact
    kg text train "${settings[@]}" --out rounded --precision bf16
    losses_agree exact rounded 3e-2
    if processor_has_bf16; then
        run ! cmp {exact,rounded}/adapter_model.safetensors
    else
        cmp {exact,rounded}/adapter_model.safetensors
    fi
    run -2 kg text train "${settings[@]}" --out none --precision half
    [[ $output == *"--precision takes bf16 or fp32, not 'half'"* ]]
}

@test "a run stopped by SIGTERM resumes to the same adapter" {
    kg text train "${TEXT[@]}" "${BRIEF[@]}" --out whole
    saving=("${TEXT[@]}" "${BRIEF[@]}" --out resumed --checkpoint-dir saved --checkpoint-every 0)
    run -143 kg text train "${saving[@]}" --checkpoint-command "$(stop_at 1)"
    run -1 kg text train "${saving[@]}" --rank 4
    [[ $output == *"--rank 8, not 4"* ]]
    run -0 kg text train "${saving[@]}"
    [[ $output == *"at step 2 of 6"* ]]
    cmp whole/adapter_model.safetensors resumed/adapter_model.safetensors
}

# refuses FILE FILTER MESSAGE: with that edit to the base model, training fails with the message.
refuses() {
    cp "$BATS_FILE_TMPDIR"/base/*.json base
    edit_json "base/$1" "$2"
    local status=0
    kg text train "${TEXT[@]}" "${BRIEF[@]}" --out out 2>complaint || status=$?
    cat complaint
    ((status == 1)) && grep -qF -- "$3" complaint
}

@test "what is not supported is refused by name" {
    refuses config.json '.model_type = "gemma2"' 'config.json: model_type "gemma2" is not supported'
    refuses config.json '.hidden_act = "gelu"' 'hidden_act "gelu"'
    refuses config.json '.attention_bias = true' attention_bias
    refuses config.json '.quantization_config = {}' quantization_config
    refuses config.json '.rope_scaling = {type: "yarn"}' 'rope_type "yarn"'
    refuses config.json '.rope_scaling = {type: "linear"}' 'factor is missing'
    refuses config.json '.rope_scaling = {type: "llama3", factor: 8}' 'low_freq_factor is missing'
    refuses config.json '.head_dim = 256' head_dim
    refuses config.json '.layer_types = []' 'layer_types is not supported for mistral'
    refuses config.json '.model_type = "qwen3" | .attention_bias = true' attention_bias
    refuses config.json '.model_type = "qwen3" | .rope_scaling = {rope_type: "yarn"}' '"yarn"'
    refuses config.json '.model_type = "qwen3" | .layer_types = ["linear_attention", null]' \
        '"linear_attention" in layer_types'
    refuses tokenizer.json '.model.type = "Unigram"' 'tokenizer.json: model "Unigram"'
    refuses tokenizer.json '.normalizer = {type: "Lowercase"}' '"Lowercase"'
    refuses tokenizer.json '.model.dropout = 0.1' dropout
    run -1 kg text train "${TEXT[@]}" "${BRIEF[@]}" --out out --targets q_proj,lm_head
    [[ $output == *'target "lm_head"'* ]]
}

@test "a folder at odds with itself is refused with the cause" {
    refuses config.json '.intermediate_size = 72' 'shape of layers.0.mlp.gate_proj.weight'
    refuses config.json '.num_hidden_layers = 3' 'no tensor model.layers.2.'
    refuses config.json '.model_type = "qwen2"' 'no tensor model.layers.0.self_attn.q_proj.bias'
    refuses config.json '.model_type = "qwen3" | .head_dim = 16' 'no tensor model.layers.0.self_attn.q_norm'
    refuses config.json '.model_type = "qwen2" | .layer_types = ["full_attention"]' 'each of 2 layers'
    refuses config.json '.model_type = "smollm3" | .no_rope_layers = [1]' 'each of 2 layers'
    refuses config.json '.model_type = "smollm3" | .layer_types = ["sliding_attention", "full_attention"]' \
        'needs use_sliding_window'
    refuses tokenizer.json '.model.vocab["<0x73>"] = 999' 'token 999'
    refuses tokenizer.json '.model.merges = ["a b"]' 'merge 1'
    rm base/model.safetensors
    echo '{"weight_map": {"x": "absent.safetensors"}}' >base/model.safetensors.index.json
    refuses config.json . base/absent.safetensors
}

@test "a base model with another layer left unrotated is another model" {
    edit_json base/config.json '.model_type = "smollm3" | .no_rope_layers = [1, 0]'
    kg text train "${TEXT[@]}" "${BRIEF[@]}" --out smollm3
    head -n 3 queries.tsv >few.tsv
    kg text predict "${TEXT[@]}" --model smollm3 --queries few.tsv
    edit_json base/config.json '.no_rope_layers = [0, 1]'
    run -1 kg text predict "${TEXT[@]}" --model smollm3 --queries few.tsv
    [[ $output == *'trained on other weights, config.json'* ]]
}

@test "a base model reads the same when saved on Windows, or with a stale index" {
    ask=(kg text predict "${TEXT[@]}" --model model --queries few.tsv)
    head -n 3 queries.tsv >few.tsv
    "${ask[@]}" >expected
    sed -i 's/$/\r/; 1s/^/\xef\xbb\xbf/' base/*.json model/adapter_config.json
    echo '{"weight_map": {"x": "absent.safetensors"}}' >base/model.safetensors.index.json
    "${ask[@]}" | cmp - expected
}

@test "weights that break their format's layout are refused" {
    whole=$BATS_FILE_TMPDIR/base/model.safetensors
    echo >>base/model.safetensors
    refuses config.json . 'has bytes after its last tensor'
    head -c -4 "$whole" >base/model.safetensors
    refuses config.json . 'is cut short: tensor'
    LC_ALL=C sed '1s/\[33024,33152]/[33020,33148]/' "$whole" >base/model.safetensors
    refuses config.json . "tensor 'model.norm.weight' does not follow the one before it"
    LC_ALL=C sed '1s/layers.1.mlp.up/layers.0.mlp.up/' "$whole" >base/model.safetensors
    refuses config.json . 'does not follow the one before it'
}

@test "a folder past a limit is refused in little memory" {
    awk 'BEGIN { printf "["; while (i++ < 4000000) printf "{}," }' >base/tokenizer.json
    run -1 confined kg text train "${TEXT[@]}" "${BRIEF[@]}" --out out
    [[ $output == *"tokenizer.json: its values would take more than the limit"* ]]
    for file in tokenizer.json config.json; do
        truncate -s 10G "base/$file"
        run -1 confined kg text train "${TEXT[@]}" "${BRIEF[@]}" --out out
        [[ $output == *"$file is larger than the limit"* ]]
    done
    for size in vocab_size num_hidden_layers hidden_size intermediate_size num_attention_heads; do
        confined refuses config.json ".$size = 2097152" "$size must be a whole number from 1 to"
    done
    printf '\0\0\0\1\0\0\0\0' >base/model.safetensors
    truncate -s 1G base/model.safetensors
    confined refuses config.json . 'header longer than the limit'
    rm base/model.safetensors
    printf '\2\0\0\0\0\0\0\0{}' >empty
    (cd base && seq 0 1024 | xargs -n 500 sh -c 'tee "$@" <../empty' tee >/dev/null)
    jq -n '{weight_map: [range(1025) | tostring | {(.): .}] | add}' >base/model.safetensors.index.json
    confined refuses config.json . 'limit of 1024 shards'
}

@test "a model that will not fit is refused with the numbers, before its layers are read" {
    edit_json base/config.json '.num_hidden_layers = 256 | .intermediate_size = 60000'
    run -1 kg_emulated text train "${TEXT[@]}" "${BRIEF[@]}" --out out --tokens 4096
    [[ $output =~ needs\ 1[0-9]\.[0-9]+\ GB.*4096\ tokens.*has\ 8\.54\ GB\ free\;\ with\ --bits\ 4\ it\ needs ]]
}

@test "a trained model is refused without what it was trained with" {
    run -2 kg text predict --base base --model model --queries queries.tsv
    [[ $output == *"needs --entity-text"* ]]
    run -2 kg text predict "${TEXT[@]}" --model model --queries queries.tsv --tokens 100
    [[ $output == *"more than --tokens 100"* ]]
    for edit in 'config.json .rope_theta=99' 'tokenizer.json .model.vocab["<0x73>"]=9'; do
        edit_json "base/${edit% *}" "${edit#* }"
        run -1 kg text predict "${TEXT[@]}" --model model --queries queries.tsv
        [[ $output == *"config.json or tokenizer.json than those in base"* ]]
        cp "$BATS_FILE_TMPDIR"/base/*.json base
    done
    "$EROS_BUILD/tests/kg/tiny_model" base 1
    run -1 kg text predict "${TEXT[@]}" --model model --queries queries.tsv
    [[ $output == *"other weights"* ]]
}

@test "training never writes over the base model" {
    run ! kg text train "${TEXT[@]}" "${BRIEF[@]}" --out base
    cmp base/model.safetensors "$BATS_FILE_TMPDIR/base/model.safetensors"
}

@test "eval refuses a file whose random split has changed since training" {
    sed -i 1d graph.tsv
    run -1 kg text eval "${TEXT[@]}" --data graph.tsv --model model
    [[ $output == *"has changed since training"* ]]
}

@test "with a graph model, all three scores are reported and shown" {
    kg graph train --data graph.tsv --out graph --epochs 1
    kg text train "${TEXT[@]}" "${LEARN[@]}" --epochs 24 --batch 8 --graph graph --out fused >table
    [ "$(grep -cE '^test +(graph|text|fused) ' table)" -eq 3 ]
    holds fused/metrics.json '.test | .ndcg == .fused.ndcg and .ndcg > 0.95 and .ndcg > .graph.ndcg'
    holds fused/metrics.json "(.test.graph.ndcg - $(jq .test.ndcg graph/metrics.json) | fabs) < 1e-6"
    kg text predict "${TEXT[@]}" --model fused --graph graph --queries queries.tsv --json >rows.json
    holds rows.json '.hypotheses[0] | has("graph_score") and has("text_score")'

    run -2 kg text predict "${TEXT[@]}" --model fused --queries queries.tsv
    [[ $output == *"needs --graph"* ]]
    run -1 kg text train "${TEXT[@]}" "${BRIEF[@]}" --graph graph --out out --split-seed 1
    [[ $output == *"trained on other --data"* ]]
}
