#!/usr/bin/env bats

load helpers
load text_helpers

SMALL=(--width 32 --fan-out 3 --slices 3 --batch 32 --lr 0.01)

# Each year every pair moves on to the next of four relations. Counting cannot tell which comes
# next; only the order of the pair's history can.
cycles() {
    awk 'BEGIN {
        for (year = 2001; year <= 2010; year++)
            for (i = 0; i < 40; i++)
                printf "e%d\tr%d\te%d\t%d\n", i, (i + year) % 4, (i + 1) % 40, year
    }'
}

# Writes cycles as a folder of splits.
cycles_folder() {
    mkdir "$1"
    cycles | awk -v to="$1" '{ print >(to "/" ($4 < 2009 ? "train" : $4 < 2010 ? "valid" : "test") ".txt") }'
}

weights() {
    tail -c +$((9 + $(od -An -N8 -tu8 "$1/model.safetensors"))) "$1/model.safetensors"
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cycles >cycles.tsv
    kg graph train --data cycles.tsv --out model "${SMALL[@]}" --epochs 30
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -r "$BATS_FILE_TMPDIR"/{cycles.tsv,model} .
    printf 'e%d\te%d\n' 0 1 1 2 2 3 >queries.tsv
}

@test "the graph branch beats the counting baselines on ICEWS14" {
    need_data ICEWS14
    kg graph train --data "$EROS_TEST_DATA/ICEWS14" --out out --epochs 1
    holds out/metrics.json '.test | .pairs == 4120 and .ndcg > ([.baselines[].ndcg] | max) and .macro_f1 > 0.13'
    holds out/metrics.json '.test | .new_relations.ndcg > ([.baselines[].new_relations.ndcg] | max)'
    holds out/metrics.json '.test.baselines | map(.ndcg * 1000 | round)[:3] == [511, 591, 638]'
    holds out/metrics.json '[.valid, .test | [.threshold, .baselines[].threshold]] | .[0] == .[1]'
}

@test "the baselines on umls are no straw men" {
    need_data umls
    kg graph train --data "$EROS_TEST_DATA/umls" --out out "${SMALL[@]}" --epochs 1
    holds out/metrics.json '.test.baselines | .share_product.ndcg > 0.96 and .pair_history.ndcg == .frequency.ndcg'
}

@test "counting finds that a relation is the inverse of another" {
    mkdir data
    awk 'BEGIN { for (i = 0; i < 90; i++) for (k = 1; k <= 2; k++) {
        print "e" i, "to" k, "e" (i + k) % 90 >"data/train.txt"
        print "e" (i + k) % 90, "from" k, "e" i >("data/" (i % 9 > 1 ? "train" : i % 9 ? "valid" : "test") ".txt") } }'
    kg graph train --data data --out out "${SMALL[@]}" --epochs 1
    holds out/metrics.json '.test.baselines | .pair_rules.ndcg == 1 and .share_product.ndcg < 0.8'
}

@test "a small graph gets more epochs, unless they are given" {
    printf 'a\tr\tb\t%d\n' 1 2 3 4 >timed.tsv
    printf 'a\tr\t%s\n' b c d >plain.tsv
    for data in timed plain; do
        kg graph train --data $data.tsv --out $data "${SMALL[@]}"
    done
    [ "$(jq '.epoch_losses | length' {timed,plain,model}/metrics.json | xargs)" = "16 50 30" ]
    # A checkpoint keeps its own number.
    train=(graph train --data plain.tsv --out out "${SMALL[@]}" --checkpoint-dir saved)
    kg "${train[@]}" --epochs 4 --checkpoint-every 0
    run -0 kg "${train[@]}"
    [[ $output == *"resuming from the checkpoint at step 4 of 4"* ]]
}

@test "answers mix the network with counting, and favour rare relations" {
    mkdir data
    { printf 'a common b %d\n' {1..7} && echo 'a rare b 8'; } >data/train.txt
    echo 'c common d 9' >data/valid.txt
    echo 'c common d 10' >data/test.txt
    # The log-odds of the rare relation, given --counts-share and --rare-weight.
    odds() {
        kg graph train --data data --out out "${SMALL[@]}" --epochs 1 --counts-share "$1" --rare-weight "$2" >&2
        kg graph predict --model out --queries <(printf 'a\tb\n') --json |
            jq '.hypotheses | sort_by(.relation) | .[1].score - .[0].score'
    }
    { odds 0 0 && odds 1 0 && odds 0.5 0 && odds 0 1; } | jq -s . >odds.json
    holds odds.json 'def p: exp / (1 + exp); (.[2] | p) - ((.[0] | p) + (.[1] | p)) / 2 | fabs < 1e-3'
    holds odds.json '.[0] - .[1] | fabs > 0.05'
    # The pair has had 8 edges, and the smoothed frequencies are 2 and 10 in 12.
    holds odds.json 'def weight: 1 + (3 | sqrt) / (2 * . / 12 + 0.1) | log;
        .[3] - .[0] - (2 | weight) + (10 | weight) | fabs < 1e-3'
}

@test "it learns an order in time that counting misses" {
    holds model/metrics.json '.test | [.ndcg, .macro_f1, .weighted_f1, .macro_recall] == [1, 1, 1, 1]'
    holds model/metrics.json '[.test.baselines[].ndcg] | length == 5 and max < 0.7'
}

@test "without times, it learns from neighbours alone" {
    # A pair's relation is the colour of its subject, which only the subject's other edges show.
    awk 'BEGIN { for (i = 0; i < 60; i++) for (k = 1; k <= 8; k++) printf "e%d\tr%d\te%d\n", i, i % 3, (i + k * k) % 60 }' >colours.tsv
    run -0 kg graph train --data colours.tsv --out out "${SMALL[@]}" --entity-lr 0 --epochs 4
    [[ $output == *"in 1 slice"* ]]
    holds out/metrics.json '.test | .ndcg > 0.99 and .baselines.pair_history.ndcg < 0.8'
}

@test "held-out triples change neither the weights nor the scores before them" {
    cycles_folder same
    cp -r same other_test && sed -i 's/r[0-2]/r3/' other_test/test.txt
    cp -r other_test other_valid && sed -i 's/r[0-2]/r3/' other_valid/valid.txt
    for data in same other_test other_valid; do
        kg graph train --data $data --out $data.out "${SMALL[@]}" --epochs 2
        cmp <(weights same.out) <(weights $data.out)
    done
    [ "$(jq -c .valid same.out/metrics.json)" = "$(jq -c .valid other_test.out/metrics.json)" ]
    [ "$(jq -c .test same.out/metrics.json)" != "$(jq -c .test other_test.out/metrics.json)" ]
}

@test "splits that overlap in time are one slice, with a warning" {
    cycles_folder data
    printf 'e0\tr0\te5\t2003\n' >>data/test.txt
    run -0 kg graph train --data data --out out "${SMALL[@]}" --epochs 1
    [[ $output == *"warning: the times in data are not used"*"in 1 slice"* ]]
    run -1 kg graph eval --model model --data data
    [[ $output == *"data is not split by time"* ]]
}

@test "the least graphs train" {
    printf 'a\tr\ta\nb\tr\ta\nb\ts\ta\n' >three.tsv
    paste three.tsv <(seq 3) >timed.tsv
    printf 'a\tr\tb\t%d\n' 1 2 3 4 >four.tsv
    for data in three.tsv timed.tsv four.tsv; do
        kg graph train --data $data --out out --epochs 4
        kg graph eval --model out
    done
}

@test "eval repeats the training's figures, from the model's own triples or the data" {
    for data in "" cycles.tsv; do
        kg graph eval --model model ${data:+--data "$data"} --json >eval.json
        [ "$(jq -c '.data, .valid, .test' eval.json)" = "$(jq -c '.data, .valid, .test' model/metrics.json)" ]
    done
}

@test "predict looks past all the triples, and past newer ones if it is given them" {
    [ "$(kg graph predict --model model --queries queries.tsv --top 1 | cut -f 7,13 | xargs)" = \
        "relation rung r3 graph r0 graph r1 graph" ]
    awk '{ print } $4 == 2007 { print $1 "\t" $2 "\t" $3 "\t2011" }' cycles.tsv >newer.tsv
    [ "$(kg graph predict --model model --data newer.tsv --queries queries.tsv --top 1 | cut -f 7 | xargs)" = \
        "relation r0 r1 r2" ]
}

@test "an entity that training never met keeps the stranger's embedding" {
    printf 'new\tr0\te1\t2010\n' >>cycles.tsv
    kg graph train --data cycles.tsv --out out "${SMALL[@]}" --epochs 1
    # Labels are sorted, so its row comes just before the stranger's.
    weights out | od -An -v -w128 -tf4 | sed -n 41,42p >rows
    [ "$(sort -u rows | wc -l)" = 1 ]
    grep -q '[1-9]' rows
}

@test "a pair's scores do not depend on the other queries" {
    kg graph predict --model model --queries <(cut -f 1,3 cycles.tsv | tac) --json | tail -1 >among.json
    kg graph predict --model model --queries queries.tsv --json | sed -n 1p >alone.json
    jq -s '[.[].hypotheses | map(.score)]' among.json alone.json >scores.json
    holds scores.json 'transpose | length == 4 and all(.[0] - .[1] | fabs < 2e-4)'
    holds scores.json '.[0] | map(exp) | add - 1 | fabs < 1e-3'
}

@test "interrupted three times, it ends with the same bytes" {
    # Three threads draw batches ahead, across the interruptions.
    train=(graph train --data cycles.tsv "${SMALL[@]}" --epochs 2 --threads 3)
    kg "${train[@]}" --out whole
    # Within an epoch, at the end of one, and during the evaluation.
    for at in 2 6 10; do
        run -143 kg "${train[@]}" --out resumed --checkpoint-dir saved --checkpoint-every 0 \
            --checkpoint-command "$(stop_at "$at")"
    done
    run -0 kg "${train[@]}" --out resumed --checkpoint-dir saved
    [[ $output == *"resuming from the checkpoint at step 20 of 20"* ]]
    cmp whole/model.safetensors resumed/model.safetensors
}

@test "the emulated CUDA path follows the CPU's loss" {
    awk '$1 ~ /^e[01]$/ { $2 = $1; print }' cycles.tsv >few.tsv
    settings=(--data few.tsv "${SMALL[@]}" --slices 2 --batch 8 --epochs 5)
    kg graph train "${settings[@]}" --out cpu
    kg_emulated graph train "${settings[@]}" --out cuda --threads 3
    holds cuda/metrics.json '.device == "cuda"'
    losses_agree cpu cuda 1e-3
}

@test "the text commands, with a graph branch on the same emulated card, follow the CPU" {
    make_text_inputs
    head -n 3 queries.tsv >three.tsv
    kg graph train --data graph.tsv --out graph "${SMALL[@]}" --batch 4 --epochs 1
    both=(--base base --graph graph --entity-text texts.tsv)
    for program in kg kg_emulated; do
        "$program" text train "${both[@]}" --data graph.tsv --out "$program" --targets all-linear \
            --rank 1 --pairs 3 --batch 2 --epochs 1 --eval-limit 1 --lr 0.01
        "$program" text predict "${both[@]}" --model "$program" --queries three.tsv --known mark --json |
            jq -s '[.[].hypotheses | sort_by(.relation)[] | .text_score, .graph_score]' >>scores
    done
    jq -s transpose scores >scores.json
    holds scores.json 'length == 18 and all(.[0] - .[1] | fabs < 0.02)'
}

@test "wrong options and damaged models are refused by name" {
    run -2 kg graph train --data cycles.tsv --out out --width 48
    [[ $output == *"--width takes a multiple of 32"* ]]
    run -2 kg graph predict --model model
    [[ $output == *"needs --queries"* ]]
    run -1 kg complex eval --model model --data cycles.tsv
    [[ $output == *"holds a graph model"* ]]
    printf '\377\377\377\177' | dd of=model/graph.safetensors conv=notrunc bs=1 \
        seek=$(($(stat -c %s model/graph.safetensors) - 8))
    run -1 kg graph eval --model model
    [[ $output == *"has damaged triples"* ]]
}

@test "sizes that the host's memory or the sampler cannot hold are refused at once" {
    [[ -z ${EROS_TEST_ASAN-} ]] || skip "AddressSanitizer would pass the limit on CPU time"
    ulimit -t 5
    # As if the columns were swapped: each relation then takes 144 KiB.
    awk '/^MemTotal/ { for (i = 0; i < $2 / 140; i++) printf "a\tr%d\tb\n", i }' /proc/meminfo >swapped.tsv
    run -1 kg graph train --data swapped.tsv --out out --batch 4096 --width 1024
    [[ $output == *"GB are free; lower --batch or --width" ]]
    awk 'BEGIN { for (i = 0; i < 34000; i++) printf "a%d\tr\tb%d\t%d\n", i, i, i }' >wide.tsv
    run -1 kg graph train --data wide.tsv --out out --batch 4096 --fan-out 1024 --slices 16
    [[ $output == *"a batch could sample"*"lower --batch, --fan-out or --slices" ]]
    mkdir square
    printf 'a\tr0\tb\n' | tee square/train.txt >square/test.txt
    awk '/^MemTotal/ { for (i = 0; i * i < 256 * $2; i++) printf "a\tr%d\te%d\n", i, i }' /proc/meminfo >square/valid.txt
    run -1 kg graph train --data square --out out --width 32 --batch 1 --epochs 1 --eval-limit 1e9
    [[ $output == *"GB are free; lower --eval-limit" ]]
}

@test "a hub's edges are not counted anew for each pair, nor all of a busy pair's for each draw" {
    mkdir star
    seq -f $'hub\tr\te%g' 10 >star/train.txt
    seq -f $'hub\tr\te%g' 300000 >star/valid.txt
    seq -f $'hub\ts\te%g' 50000 >star/test.txt
    ulimit -t 20
    kg graph train --data star --out out "${SMALL[@]}" --epochs 1
    # A drawn triple of the rare direction lies past the edges that targets are read from.
    awk 'BEGIN { for (i = 1; i <= 16000; i++) print (i % 1500 ? "b r a" : "a s b"), i }' >busy.txt
    kg graph train --data busy.txt --out out "${SMALL[@]}" --epochs 1
    holds out/metrics.json '.test.ndcg == 1'
}
