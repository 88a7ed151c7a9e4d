#!/usr/bin/env bats
# A subject's text is read once for its objects, and models with the earlier prompt still work.
#
# text-version-1/ was written by the last eros-kg whose prompt began with the graph's tokens, from
# make_text_inputs and `graph train --width 32 --slices 1 --epochs 1`. Never write it again.
# It holds a model trained with SETTINGS, that run's checkpoint after two steps, and the model's
# answers to few.tsv.

load helpers
load text_helpers

TEXT=(--base base --entity-text texts.tsv --graph old/graph)
SETTINGS=(--data graph.tsv --pairs 12 --batch 4 --eval-limit 4 --rank 2 --lr 0.03)

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    make_text_inputs
    awk 'NR <= 3 || NR % 97 == 0' queries.tsv >few.tsv
    cp -r "$BATS_TEST_DIRNAME/text-version-1" old
    chmod -R u+w old
    kg text train "${TEXT[@]}" "${SETTINGS[@]}" --out model
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -r "$BATS_FILE_TMPDIR"/{base,model,old,*.tsv} .
}

# same_scores TABLE TABLE [TOLERANCE]: they answer the same pairs, in any order, with the same scores.
same_scores() {
    awk -F '\t' -v most="${3:-0.001}" '
        FNR == 1 { next }
        NR == FNR { rows++; for (i = 9; i <= 11; i++) score[$2, $4, $7, i] = $i; next }
        {
            rows--
            for (i = 9; i <= 11; i++)
                if (!(($2, $4, $7, i) in score) || (score[$2, $4, $7, i] - $i) ^ 2 > most ^ 2) {
                    print "differs: " $0
                    wrong = 1
                }
        }
        END { exit wrong || rows || FNR < 2 }' "$1" "$2"
}

# set_version FILE KEY VERSION
set_version() {
    LC_ALL=C sed -i -E "0,/\"$2\":\"[0-9]\"/s//\"$2\":\"$3\"/" "$1"
}

@test "a model of version 1 gives the answers that it gave" {
    ask=(kg text predict "${TEXT[@]}" --model old/model --queries few.tsv --out table.tsv)
    "${ask[@]}"
    same_scores old/answers.tsv table.tsv
    set_version old/model/model.safetensors version 2
    "${ask[@]}"
    run -1 same_scores old/answers.tsv table.tsv 0.01
}

@test "a checkpoint of version 1 goes on with its own prompt, through further checkpoints" {
    saving=("${TEXT[@]}" "${SETTINGS[@]}" --out resumed --checkpoint-dir old/saved --checkpoint-every 0)
    run -143 kg text train "${saving[@]}" --checkpoint-command "$(stop_at 1)"
    [[ $output == *"at step 2 of 6"* ]]
    run -0 kg text train "${saving[@]}"
    [[ $output == *"at step 4 of 6"* ]]
    kg text predict "${TEXT[@]}" --model resumed --queries few.tsv --known mark --out table.tsv
    same_scores old/answers.tsv table.tsv 0.005
}

@test "new models and checkpoints have version 2, and a later one is refused" {
    saving=("${TEXT[@]}" "${SETTINGS[@]}" --out out --checkpoint-dir saved --checkpoint-every 0)
    kg text train "${saving[@]}"
    grep -qaF '"version":"2"' out/model.safetensors
    grep -qaF '"eros_checkpoint":"2"' saved/text.checkpoint
    set_version out/model.safetensors version 3
    run -1 kg text predict "${TEXT[@]}" --model out --queries few.tsv
    [[ $output == *"format version '3', and this eros-kg reads up to version 2"* ]]
    set_version saved/text.checkpoint eros_checkpoint 3
    run -1 kg text train "${saving[@]}"
    [[ $output == *"format version '3', and this eros-kg reads up to version 2"* ]]
}

@test "an answer does not depend on the queries that share its pass" {
    ask=(text predict "${TEXT[@]}" --model model)
    kg "${ask[@]}" --queries few.tsv --out together.tsv
    head -n 1 together.tsv >alone.tsv
    while IFS= read -r query; do
        echo "$query" >one.tsv
        kg "${ask[@]}" --queries one.tsv | tail -n +2 >>alone.tsv
    done <few.tsv
    same_scores alone.tsv together.tsv
    kg_emulated "${ask[@]}" --queries few.tsv --out emulated.tsv
    same_scores alone.tsv emulated.tsv 0.05
}

# passes MODEL QUERIES: prints their number, by the checkpoint that follows each.
passes() {
    rm -rf saved calls
    kg text predict "${TEXT[@]}" --model "$1" --queries "$2" --out table.tsv \
        --checkpoint-dir saved --checkpoint-every 0 --checkpoint-command 'echo >>calls'
    wc -l <calls
}

@test "a subject is read once in a pass, however the file is ordered" {
    awk '{ print $1 "\t" $1 " is the name of some " $2 }' texts.tsv >longer.tsv
    mv longer.tsv texts.tsv
    sort -s -k 2,2 queries.tsv >by-object.tsv
    whole=$(passes old/model queries.tsv)
    (($(passes model queries.tsv) * 16 <= whole * 10))
    (($(passes model by-object.tsv) * 16 <= whole * 10))
}

@test "queries that were scored out of order are answered in order, across blocks and a stop" {
    for _ in {1..8}; do sort -s -k 2,2 queries.tsv; done >mixed.tsv
    ask=(kg text predict "${TEXT[@]}" --model model)
    "${ask[@]}" --queries queries.tsv --out once.tsv
    { cat once.tsv && for _ in {2..8}; do tail -n +2 once.tsv; done; } >expected.tsv
    "${ask[@]}" --queries mixed.tsv --out whole.tsv
    saving=(--queries mixed.tsv --out resumed.tsv --checkpoint-dir saved)
    run -143 "${ask[@]}" "${saving[@]}" --checkpoint-every 0 --checkpoint-command "$(stop_at 4)"
    run -0 "${ask[@]}" "${saving[@]}"
    [[ $output =~ resuming\ after\ [1-9] ]]
    for table in whole.tsv resumed.tsv; do
        same_scores expected.tsv "$table"
        awk -F '\t' '$6 == 1 { print $2 "\t" $4 }' "$table" | cmp - mixed.tsv
    done
}
