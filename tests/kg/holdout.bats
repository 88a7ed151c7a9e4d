#!/usr/bin/env bats
# Which triples are held out for validation and test.
#
# split-version-1/ was written by the first release, whose random split parted the directions of an
# edge. Never write it again. It holds `complex train` with OLD on `ring 10`, and that run's
# checkpoint after two steps.

load helpers
load text_helpers

OLD=(--data ring.tsv --rank 1 --epochs 2 --batch 24)

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    ring 20 | awk '{ print $0 "\t" 2001 + NR % 10 }' >years.tsv
}

train() {
    kg complex train --out out --rank 2 --epochs 1 --data "$@"
}

sizes_are() {
    holds out/metrics.json "[.train_triples, .valid.triples, .test.triples] == [$1]"
}

@test "the way back, by the same relation or another, does not give a held-out edge away" {
    for back in forth back; do
        awk -v back=$back 'BEGIN {
            for (i = x = 1; i <= 600; i++) {
                a = (x = x * 16807 % 2147483647) % 150
                b = (x = x * 16807 % 2147483647) % 150
                printf "n%d\tforth\tn%d\nn%d\t%s\tn%d\n", a, b, b, back, a
            }
        }' >edges.tsv
        train edges.tsv --rank 32 --epochs 25 --batch 200
        holds out/metrics.json '[.valid, .test] | all(.mrr < 0.1 and .triples > 110 and .triples < 125)'
    done
}

@test "what the first release trained keeps its split" {
    ring 10 >ring.tsv
    cp -r "$BATS_TEST_DIRNAME/split-version-1" old
    chmod -R u+w old
    same() {
        jq -s '[.[] | [.data, (.valid.mrr, .test.mrr | . * 1e4 | round)]]' old/model/metrics.json "$1" >both.json
        holds both.json '.[0] == .[1]'
    }
    kg complex eval --model old/model --data ring.tsv --json >eval.json 2>log
    same eval.json
    grep 'warning: ring.tsv keeps the split that training began with' log
    run -0 kg complex train "${OLD[@]}" --out resumed --checkpoint-dir old/saved
    [[ $output == *"at step 2 of 8"* ]]
    kg complex eval --model resumed --data ring.tsv --json >eval.json
    same eval.json
    kg complex train "${OLD[@]}" --out new
    [ "$(jq .data new/metrics.json)" != "$(jq .data eval.json)" ]
    make_text_inputs
    run -0 kg graph eval --model "$BATS_TEST_DIRNAME/text-version-1/graph" --data graph.tsv
    [[ $output == *"keeps the split"* ]]
}

@test "the user chooses either cut-off or both, in a file or a folder" {
    train years.tsv --valid-from 2005 --test-from 2008
    sizes_are 48,36,36
    train years.tsv --test-from 2008
    sizes_are 72,12,36
    train years.tsv --valid-from 2007
    sizes_are 72,24,24
    mkdir folder
    awk '{ print $0 "-06-30" >("folder/" (NR % 3 ? NR % 3 == 1 ? "train" : "valid" : "test") ".tsv") }' years.tsv
    run -0 train folder --valid-from 2005 --test-from '1 July 2008'
    [[ $output == *"validation from 2005-06-30, test from 2009-06-30"* ]]
    sizes_are 48,48,24
}

@test "cut-offs that cannot be met are refused" {
    for time in 2001 2011 2005-01-01 soon; do
        run -2 train years.tsv --valid-from $time
        [[ $output == *"--valid-from takes a time after 2001 and up to 2010, not '$time'" ]]
    done
    for options in '--valid-from 2010' '--test-from 2002' '--valid-from 2008 --test-from 2005'; do
        # shellcheck disable=SC2086
        run -2 train years.tsv $options
        [[ $output == *"must leave training, validation and test a time each"* ]]
    done
    run -2 train <(ring 10) --test-from 2005
    [[ $output == *"has no times"* ]]
    run -2 train years.tsv --test-from 2005 --train-on-all
}

@test "eval measures only on times later than those trained on" {
    train years.tsv --valid-from 2005
    kg complex eval --model out --data years.tsv --valid-from 2009 --json >eval.json
    holds eval.json '.test.triples == 12'
    run -1 kg complex eval --model out --data years.tsv --valid-from 2004
    [[ $output == *"validation from 2004 may test on triples that were trained on"* ]]
}

@test "a model that is trained on everything answers, and says that there is nothing to measure" {
    printf 'e1\te2\n' >queries.tsv
    mkdir folder
    cut -f 1-3 years.tsv >folder/train.tsv
    for kind in complex graph; do
        for data in folder years.tsv; do
            run -0 kg $kind train --data $data --out $kind --epochs 1 --train-on-all
            [[ ${lines[-1]} == *"there is nothing to measure" ]]
            holds $kind/metrics.json '.train_triples == 120 and (has("valid") or has("test") | not)'
        done
        kg $kind predict --model $kind --queries queries.tsv
        run -1 kg $kind eval --model $kind --data years.tsv
        [[ $output == *"there is nothing to measure"* ]]
        printf 'e1\tstep1\te9\t%d\n' 2011 2012 | cat years.tsv - >newer.tsv
        kg $kind eval --model $kind --data newer.tsv --valid-from 2011
    done
    run -1 kg graph eval --model graph
    [[ $output == *"there is nothing to measure"* ]]
    run -1 "$EROS_BUILD/eros-kg" complex best complex
    [[ $output == *"complex was trained with --train-on-all"* ]]
}

@test "with nothing held out, the text branch follows the graph's data and weighs both alike" {
    make_text_inputs
    kg graph train --data graph.tsv --out graph --width 32 --epochs 1 --train-on-all
    text=(--base base --graph graph --entity-text texts.tsv)
    run -0 kg text train "${text[@]}" --data graph.tsv --out text --pairs 8 --epochs 1
    [[ $output == *"they count equally"*"nothing to measure" ]]
    run -1 kg text eval "${text[@]}" --data graph.tsv --model text
    [[ $output == *"there is nothing to measure"* ]]
    kg text predict "${text[@]}" --model text --queries <(head -n 1 queries.tsv) --known mark --json >row.json
    holds row.json '[.hypotheses[] | .score - (.graph_score + .text_score) / 2] | length == 3 and max - min < 1e-3'
}
