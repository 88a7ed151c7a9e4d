#!/usr/bin/env bats

load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    ring 30 >ring.tsv
    kg complex train --data ring.tsv --out model --rank 16 --epochs 150 --batch 64 --lr 0.3
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -r "$BATS_FILE_TMPDIR"/{ring.tsv,model} .
}

@test "umls reaches a test MRR of 0.93 with the reference command" {
    need_data umls
    kg complex train --data "$EROS_TEST_DATA/umls" --out out --rank 100 --epochs 50 --batch 1000 \
        --lr 0.1 --reg 0.005 --seed 0 --threads 2
    holds out/metrics.json '.test.mrr >= 0.93 and .test.triples == 661 and .device == "cpu"'
    holds out/metrics.json '.valid | .hits_at_1 < .hits_at_3 and .hits_at_3 < .hits_at_10'
    [ "$(wc -l <out/entities.txt) $(wc -l <out/relations.txt)" = "135 46" ]
    grep -aq '"entity":{"dtype":"F32","shape":\[135,200\]' out/model.safetensors
    grep -aq '"relation":{"dtype":"F32","shape":\[92,200\]' out/model.safetensors
}

@test "sampled negatives learn umls too" {
    need_data umls
    kg complex train --data "$EROS_TEST_DATA/umls" --out out --epochs 30 --negatives 40
    holds out/metrics.json '.test.mrr >= 0.9'
}

@test "the emulated CUDA path follows the CPU's loss" {
    for negatives in 0 9; do
        settings=(--data ring.tsv --rank 20 --epochs 5 --batch 100 --negatives "$negatives")
        kg complex train "${settings[@]}" --out cpu
        kg_emulated complex train "${settings[@]}" --out cuda --precision fp32
        holds cuda/metrics.json '.device == "cuda" and .precision == "fp32"'
        losses_agree cpu cuda 1e-3
    done
}

@test "BF16 follows FP32's loss, by default on a card and on request on a CPU that has it" {
    settings=(--data ring.tsv --rank 9 --epochs 5 --batch 100)
    kg complex train "${settings[@]}" --out cpu
    kg_emulated complex train "${settings[@]}" --out cuda
    holds cpu/metrics.json '.precision == "fp32"'
    holds cuda/metrics.json '.precision == "bf16"'
    losses_agree cpu cuda 1e-2
    run ! losses_agree cpu cuda 1e-5
    kg complex train "${settings[@]}" --out rounded --precision BF16
    if processor_has_bf16; then
        holds rounded/metrics.json '.precision == "bf16"'
        losses_agree cpu rounded 1e-2
        run ! cmp cpu/model.safetensors rounded/model.safetensors
    else
        holds rounded/metrics.json '.precision == "fp32"'
        cmp cpu/model.safetensors rounded/model.safetensors
    fi
    run -2 kg complex train --data ring.tsv --out none --precision half
    [[ $output == *"--precision takes bf16 or fp32, not 'half'"* ]]
}

@test "eval gives the metrics of training, on either device" {
    holds model/metrics.json '.test.mrr > 0.8'
    for program in kg kg_emulated; do
        "$program" complex eval --model model --data ring.tsv --json >eval.json
        [ "$(jq -c '[.valid, .test]' eval.json)" = "$(jq -c '[.valid, .test]' model/metrics.json)" ]
    done
}

@test "pairs are scored and measured with the relations' prior, if the folder has one" {
    # Any pair may have any relation, and seven in ten have the same one.
    awk 'BEGIN { for (i = 0; i < 900; i++) print "e" i % 30, (i * 7 + int(i / 30) ^ 2) % 11 < 8 ? "r9" : "r" i % 7, "e" int(i / 30) }' >skewed.txt
    kg complex train --data skewed.txt --out out --rank 8 --epochs 2 --lr 0.01
    holds out/metrics.json '.test.ndcg > 0.75'
    best() {
        kg complex predict --model out --queries <(printf 'e%d\te0\n' {0..29}) --known mark --top 1 |
            cut -f 7 | grep -c r9
    }
    [ "$(best)" = 30 ]
    rm out/prior.safetensors
    [ "$(best)" -lt 25 ]
    kg complex eval --model out --data skewed.txt --json >eval.json
    holds eval.json '.test.ndcg < 0.7'
}

@test "eval names a label that the model lacks" {
    printf 'e1\tstep1\tstranger\n' >>ring.tsv
    run -1 kg complex eval --model model --data ring.tsv
    [[ $output == *"entity 'stranger'"* ]]
}

@test "eval refuses a file whose random split has changed since training" {
    printf 'e1\tstep1\te9\n' >>ring.tsv
    run -1 kg complex eval --model model --data ring.tsv
    [[ $output == *"would test on triples that were trained on"* ]]
}

@test "held-out triples that recur from training are counted and measured apart" {
    holds model/metrics.json '.test | .seen_in_training == 0 and .unseen_mrr == .mrr'
    mkdir data
    cp ring.tsv data/train.txt
    printf 'e1\tstep1\te20\n' >data/valid.txt
    cat data/valid.txt <(head -3 ring.tsv) >data/test.txt
    run -0 kg complex eval --model model --data data
    [[ $output == *"3 of the test triples are also training triples"* ]]
    kg complex eval --model model --data data --json >eval.json
    holds eval.json '.test.seen_in_training == 3 and .test.unseen_mrr == .valid.mrr and .test.mrr > .valid.mrr'
}

@test "training replaces only its own kind of model" {
    cp model/model.safetensors before
    run -1 kg graph train --data ring.tsv --out model
    [[ $output == *"model holds weights that 'graph train' did not write"* ]]
    cmp before model/model.safetensors
    mkdir sharded && touch sharded/model.safetensors.index.json
    run -1 kg complex train --data ring.tsv --out sharded
    kg complex train --data ring.tsv --out model --epochs 1
}

@test "predict completes any part of a triple" {
    printf 'e7\tSeven\n' >names.txt
    run -0 kg complex predict --model model --subject e4 --relation step3 --top 2 --entity-text names.txt --known mark
    [[ ${lines[3]} =~ ^\ +1\ .*\ e7\ +Seven\ +\(known\)$ ]]
    [ "${#lines[@]}" = 5 ]
    kg complex predict --model model --object e7 --relation step3 --known mark --json >subject.json
    holds subject.json '.predictions | length == 10 and .[0].subject == "e4" and .[0].probability > 0.5'
    kg_emulated complex predict --model model --subject e4 --object e7 --known mark --json >relation.json
    holds relation.json '.predictions | length == 6 and .[0].relation == "step3"'
}

@test "predict says what is wrong with a question" {
    run -1 kg complex predict --model model --subject E4 --relation step3
    [[ $output == *"entity 'E4'; it knows 'e4'"* ]]
    run -2 kg complex predict --model model --subject e4
    [[ $output == *"give two of"* ]]
}

@test "a model that is cut short is refused" {
    truncate -s -4 model/model.safetensors
    run -1 kg complex predict --model model --subject e4 --relation step3
    [[ $output == *"model/model.safetensors is cut short"* ]]
}

@test "best prints the folder with the highest validation MRR" {
    kg complex train --data ring.tsv --out weak --rank 1 --epochs 1
    [ "$("$EROS_BUILD/eros-kg" complex best weak model)" = model ]
    [ "$("$EROS_BUILD/eros-kg" complex best model weak)" = model ]
    kg complex train --data ring.tsv --out other --rank 1 --epochs 1 --split-seed 1
    run -1 "$EROS_BUILD/eros-kg" complex best model other
    [[ $output == *"different data"* ]]
}

@test "a run that diverges fails and writes no model" {
    run -1 kg complex train --data ring.tsv --out out --lr 1e30
    [[ $output == *diverged* && ! -e out/model.safetensors ]]
}

@test "--device cuda without a working card is an error" {
    CUDA_VISIBLE_DEVICES='' run -1 "$EROS_BUILD/eros-kg" complex train --data ring.tsv --out out --device cuda
    [[ $output == *"cannot use a GPU: "*"--device cpu"* && ! -e out ]]
}

@test "selftest --libraries names what a run on a GPU lacks" {
    [[ ! -e /dev/nvidiactl ]] || skip 'this host has a driver'
    run -1 "$EROS_BUILD/eros-kg" selftest --libraries
    grep -E 'cannot use a GPU: it (was built without CUDA|lacks libcublas|lacks an NVIDIA driver)' <<<"$output"
}

@test "threads come from OMP_NUM_THREADS, else from the affinity mask" {
    OMP_NUM_THREADS=3 run -0 kg selftest --quick
    [[ ${lines[-1]} == *"passed on CPU, 3 threads." ]]
    one_cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    run -0 env -u OMP_NUM_THREADS taskset -c "$one_cpu" "$EROS_BUILD/eros-kg" selftest --quick --device cpu
    [[ ${lines[-1]} == *"passed on CPU, 1 thread." ]]
}

@test "--steps ends training within an epoch" {
    local train=(complex train --data ring.tsv --rank 2 --batch 16)
    kg "${train[@]}" --out whole --epochs 1
    steps=$(jq '2 * .train_triples / 16 | ceil' whole/metrics.json)
    kg "${train[@]}" --out same --steps "$steps"
    cmp <(tail -c 100 whole/model.safetensors) <(tail -c 100 same/model.safetensors)
    run -0 kg "${train[@]}" --out longer --steps $((steps + 1))
    [[ $output == *"epoch 2 of 50"* ]]
    holds longer/metrics.json '.epoch_losses | length == 1'
}

@test "a wrong option is named" {
    run -2 kg complex train --data ring.tsv --out out --rank 1.5
    [[ $output == *"--rank takes a whole number"* ]]
    run -2 kg complex train --data ring.tsv --out out --ranks 2
    [[ $output == *"--ranks is not an option"* ]]
    run -2 kg complex train --data ring.tsv
    [[ $output == *"needs --out DIR"* ]]
}

@test "predict lines up the texts of Korean labels" {
    sed -i 's/^e7$/일곱/' model/entities.txt
    printf '일곱\tSeven\ne10\tTen\n' >names.txt
    run -0 kg complex predict --model model --subject e4 --relation step3 --top 30 --entity-text names.txt --known mark
    [[ $output == *"  일곱  Seven"* && $output == *"  e10   Ten"* ]]
}

@test "training that the host's memory cannot hold is refused before it is used" {
    # Two arrays of 64 KiB a negative, each of which Linux would grant.
    negatives=$(awk '/^MemTotal/ { print int(0.6 * $2 / 64) }' /proc/meminfo)
    ((negatives <= 1 << 20)) || skip "this machine has too much memory"
    ulimit -t 2
    run -1 kg complex train --data ring.tsv --out out --rank 8192 --negatives "$negatives"
    [[ $output == *"GB are free; lower --rank, --batch or --negatives" ]]
}
