#!/usr/bin/env bats

load helpers
load text_helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    ring 30 >ring.tsv
    kg complex train --data ring.tsv --out model --rank 16 --epochs 150 --batch 64 --lr 0.3
    kg graph train --data ring.tsv --out graph --width 32 --epochs 1
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    predict=(complex predict --model "$BATS_FILE_TMPDIR/model" --queries queries.tsv --top 2 --known mark)
    printf 'e4\te7\ne9\te10\n' >queries.tsv
    ln -s "$BATS_FILE_TMPDIR"/{model,graph,ring.tsv} .
}

@test "the table ranks each query's relations, with names, scores and the rung" {
    printf 'e4\tFour\ne7\t=1+1\n' >entities.txt
    printf 'three on\tstep3\n' >relation2id.txt
    kg "${predict[@]}" --entity-text entities.txt --relation-text relation2id.txt --out new/table.tsv
    mapfile -t rows < <(tr '\t' '|' <new/table.tsv)
    [ "${#rows[@]}" = 5 ]
    [ "${rows[0]}" = "query|subject|subject_name|object|object_name|rank|relation|relation_name|score|graph_score|text_score|complex_score|rung|known" ]
    [[ ${rows[1]} == "1|e4|Four|e7|'=1+1|1|step3|three on|"[0-9]*"|||"[0-9]*"|complex|yes" ]]
    [[ ${rows[2]} == *"|complex|no" ]]
    [[ ${rows[3]} == "2|e9|e9|e10|e10|1|step1|step1|"* ]]
    kg "${predict[@]}" --entity-text entities.txt --json | jq -s . >table.json
    holds table.json '.[0] | .object_name == "=1+1" and .rung == "complex" and .hypotheses[0].relation == "step3"'
}

@test "an interrupted run continues from the queries already done" {
    for _ in 1 2 3 4 5; do cut -f 1,3 "$BATS_FILE_TMPDIR/ring.tsv"; done >queries.tsv
    kg "${predict[@]}" --out whole.tsv
    run -143 kg "${predict[@]}" --out resumed.tsv --checkpoint-dir saved --checkpoint-every 0 \
        --checkpoint-command "$(stop_at 1)"
    [ ! -e resumed.tsv ]
    run -0 kg "${predict[@]}" --out resumed.tsv --checkpoint-dir saved
    [[ $output == *"resuming after 512 of 900 queries"* ]]
    cmp whole.tsv resumed.tsv
    run -1 kg "${predict[@]}" --checkpoint-dir saved --top 3
    [[ $output == *"--top 2, not 3"* ]]
    run -1 kg "${predict[@]}" --checkpoint-dir saved --known Skip
    [[ $output == *"--known mark, not skip"* ]]
    kg complex train --data "$BATS_FILE_TMPDIR/ring.tsv" --out retrained --epochs 1
    run -1 kg "${predict[@]}" --checkpoint-dir saved --model retrained
    [[ $output == *"holds the answers of another complex model"* ]]
    sed -i 1d queries.tsv
    run -1 kg "${predict[@]}" --checkpoint-dir saved
    [[ $output == *"other data"* ]]
}

@test "what the checkpoint command prints stays out of the table" {
    cmp <(kg "${predict[@]}") \
        <(kg "${predict[@]}" --checkpoint-dir saved --checkpoint-every 0 --checkpoint-command 'echo saved')
}

@test "users' text stays text in a spreadsheet" {
    printf '%s\t%s\n' e4 '@SUM(1)' e7 '"Open' e9 -2+3 e10 $'\xc2\xa0+1' >texts.tsv
    kg "${predict[@]}" --top 1 --entity-text texts.tsv | cut -f 3,5 | tail -n 2 >cells
    printf '%s\t%s\n' "'@SUM(1)" '"""Open"' "'-2+3" "'+1" | diff - cells
}

@test "control characters in labels and names reach no table, and JSON keeps them" {
    local odd=$'\e[2J\a\b\v\x7f\xc2\x85\xc2\x9bé' shown='?[2J????????é'
    sed "s/e7/e7$odd/g; s/step3/step3$odd/" ring.tsv >odd.tsv
    kg complex train --data odd.tsv --out odd-model --rank 2 --epochs 1
    kg graph train --data odd.tsv --out odd-graph --width 32 --epochs 1
    printf 'e4\t"%s\ne7%s\t=%s\n' "$odd" "$odd" "$odd" >texts.tsv
    printf 'e4\te7%s\n' "$odd" >queries.tsv
    printf 'e4\tstep3%s\te7%s\n' "$odd" "$odd" >triples.tsv
    printf '%s\t%s\t%s\n' "\"\"\"$shown\"" "e7$shown" "'=$shown" >expected

    asked=(--queries queries.tsv --entity-text texts.tsv --top 1 --known mark)
    kg complex predict --model odd-model "${asked[@]}" | tee tables | sed 1d | cut -f 3-5 | diff expected -
    kg graph predict --model odd-graph "${asked[@]}" | tee -a tables | sed 1d | cut -f 3-5 | diff expected -
    found=(discover --model odd-graph --triples triples.tsv --entity-text texts.tsv)
    kg "${found[@]}" | tee -a tables | sed 1d | cut -f 3,6,7 | diff expected -
    grep -F "]-> =$shown (" tables
    kg complex predict --model odd-model --subject e4 --relation "step3$odd" --entity-text texts.tsv \
        --top 30 --known mark >>tables
    LC_ALL=C run -1 grep -P '[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]' tables
    [ "$(kg "${found[@]}" --json | jq -r .object)" = "e7$odd" ]
}

@test "a model that stored a label with a no-break space still knows it" {
    cp -r "$BATS_FILE_TMPDIR/model" padded
    sed -i 's/^e7$/e7\xc2\xa0/; s/^e0$/\xc2\xa0e9/' padded/entities.txt
    cmp <(kg "${predict[@]}") <(kg "${predict[@]}" --model padded)
}

@test "a folder as --out is refused before the work" {
    mkdir results
    run -2 kg "${predict[@]}" --out results
    [[ $output == *"--out takes a plain file"* ]]
}

@test "a bad query is refused with its line" {
    printf 'e1\te2\te3\n' >queries.tsv
    run -1 kg "${predict[@]}"
    [[ $output == *"queries.tsv:1: the row has 3 columns"*"--query-columns"* ]]
}

@test "unknown labels are listed once and skipped, and the other queries keep their numbers" {
    printf '%s\t%s\n' e4 e7 e1 nobody E2 nobody e9 e10 '?' e1 >queries.tsv
    kg "${predict[@]}" --top 1 >table.tsv 2>log
    [ "$(tail -n +2 table.tsv | cut -f 1,2,4 | xargs)" = "1 e4 e7 4 e9 e10" ]
    [ "$(grep -o "queries.tsv:.*" log)" = "queries.tsv:2: the model does not know the entity 'nobody'
queries.tsv:3: the model does not know the entity 'E2'
queries.tsv:5: the model does not know the entity '?'" ]
    grep 'skipped 3 of 5 queries' log
    sed -i '1d; 4d' queries.tsv
    run -1 kg "${predict[@]}"
    [[ $output == *"no query in queries.tsv has two entities that the model knows"* ]]
}

@test "a rung that knows other entities continues at the right query" {
    grep -vw e5 ring.tsv >fewer.tsv
    kg complex train --data fewer.tsv --out fewer --rank 2 --epochs 1
    for _ in 1 2 3 4 5; do cut -f 1,3 ring.tsv; done >queries.tsv
    ask=(predict --queries queries.tsv --top 1)
    run -143 kg complex "${ask[@]}" --model fewer --checkpoint-dir saved --checkpoint-every 0 \
        --checkpoint-command "$(stop_at 1)"
    last=$(tail -n 1 saved/hypotheses.checkpoint | cut -f 1)
    ((last > 512 && last < 900))
    kg graph "${ask[@]}" --model graph --checkpoint-dir saved >table.tsv
    diff <(awk -v last="$last" 'NR > last || $1 != "e5" && $2 != "e5" { print NR "\t" $0 }' queries.tsv) \
        <(tail -n +2 table.tsv | cut -f 1,2,4)
}

@test "entities and relations are found by name, as people type them" {
    printf '%s\t%s\n' e4 'Vitamin_B-12' e7 서울 e9 CD4 e10 CD4- e11 e4 e12 Mercury e13 mercury >names.tsv
    printf 'step3\tThree on\n' >relations.tsv
    printf '%s\t%s\n' 'VITAMIN  b 12' $'\xe1\x84\x89\xe1\x85\xa5\xe1\x84\x8b\xe1\x85\xae\xe1\x86\xaf' \
        cd4 cd4- e4 mercury e4 MERCURY >queries.tsv
    kg "${predict[@]}" --top 1 --entity-text names.tsv >table.tsv 2>log
    [ "$(tail -n +2 table.tsv | cut -f 1,2,4 | xargs)" = "1 e4 e7 2 e9 e10 3 e4 e13" ]
    grep -F "queries.tsv:4: more than one entity is called 'MERCURY'; give one of the labels 'e12' (Mercury), 'e13' (mercury)" log
    ask=(kg complex predict --model model --entity-text names.tsv --relation-text relations.tsv)
    "${ask[@]}" --subject ' vitamin b-12 ' --relation three_on --json >answer.json
    holds answer.json '.subject == "e4" and .relation == "step3"'
    run -1 "${ask[@]}" --subject MERCURY --relation step3
    [[ $output == *"'e12' (Mercury), 'e13' (mercury)" ]]
    run -1 "${ask[@]}" --subject 'b 12' --relation step3
    [[ $output == *"does not know the entity 'b 12'; it knows 'e4' (Vitamin_B-12)" ]]
}

@test "the one fact that a table lacks comes first, in both directions" {
    awk 'BEGIN {
        for (drug = 0; drug < 20; drug++)
            for (illness = drug % 2; illness < 12; illness += 2)
                if (drug != 3 || illness != 7)
                    printf "d%d\tcures\ti%d\n", drug, illness
    }' >cures.tsv
    kg complex train --data cures.tsv --out cures --rank 16 --reg 0.05
    kg complex predict --model cures --subject d3 --relation cures --top 100 --json >new.json
    holds new.json '.predictions | .[0].object == "i7" and length == 32 - 5 and all(.known == false)'
    holds new.json '.predictions | map(.probability) | add - 1 | fabs < 1e-4'
    kg complex predict --model cures --object i7 --relation cures --json >new.json
    holds new.json '.predictions[0].subject == "d3"'
    kg complex predict --model cures --subject d3 --relation cures --top 100 --known mark --json >all.json
    holds all.json '[.predictions[] | select(.known).object] | sort == ["i1", "i11", "i3", "i5", "i9"]'
    kg complex predict --model cures --subject d3 --object i1 --json >none.json
    holds none.json '.predictions == []'
    run -2 kg complex predict --model cures --subject d3 --object i1 --known hide
    [[ $output == *"--known takes skip, mark or auto, not 'hide'"* ]]
}

# known_rows COMMAND...: prints the number of rows, then the relations that are marked as known.
known_rows() {
    "$@" --queries queries.tsv | awk -F '\t' '$14 == "yes" { known = known " " $7 } END { print NR - 1 known }'
}

@test "every rung skips known facts, unless facts recur or it is told otherwise" {
    "$EROS_BUILD/tests/kg/tiny_model" base
    awk '{ print $0 "\t" 2000 + NR % 10 }' ring.tsv >timed.tsv
    # The same rows again are no sign that facts recur, nor are a few that come back.
    { cat timed.tsv timed.tsv && head -n 3 ring.tsv | sed 's/$/\t2009/'; } >once.tsv
    { cat timed.tsv && awk '{ print $0 "\t" 2000 + (NR + 5) % 10 }' ring.tsv; } >events.tsv
    # Splits that overlap in time lose their times, but not what those said.
    for data in once events; do
        mkdir mixed-$data
        awk -v to=mixed-$data 'BEGIN { split("valid test", names) }
            { print >(to "/" (NR % 23 in names ? names[NR % 23] : "train") ".txt") }' $data.tsv
    done
    for data in once.tsv events.tsv mixed-once mixed-events; do
        out=${data%.tsv}
        kg complex train --data $data --out "$out/complex" --rank 2 --epochs 1
        kg graph train --data $data --out "$out/graph" --width 32 --epochs 1
        kg text train --data $data --out "$out/text" --base base --pairs 2 --epochs 1 --eval-limit 1
    done
    for rung in complex graph text; do
        ask=(known_rows kg "$rung" predict)
        [[ $rung != text ]] || ask+=(--base base)
        [ "$("${ask[@]}" --model "once/$rung")" = 10 ]
        [ "$("${ask[@]}" --model "once/$rung" --known mark)" = "12 step3 step1" ]
        [ "$("${ask[@]}" --model "events/$rung")" = "12 step3 step1" ]
        [ "$("${ask[@]}" --model "events/$rung" --known SKIP)" = 10 ]
        [ "$("${ask[@]}" --model "mixed-once/$rung")" = 10 ]
        [ "$("${ask[@]}" --model "mixed-events/$rung")" = "12 step3 step1" ]
    done
}

@test "a model that was stored without its facts answers, says so, and takes them from --data" {
    cp -rL model older
    rm older/graph.safetensors
    kg complex predict --model older --queries queries.tsv --top 1 >table.tsv 2>log
    grep 'older was stored without its facts' log
    [ "$(tail -n +2 table.tsv | cut -f 7,14 | tr '\t\n' '| ')" = "step3| step1| " ]
    kg complex predict --model older --subject e4 --relation step3 --json >answer.json
    holds answer.json '.predictions[0] | .object == "e7" and (has("known") | not)'
    cmp <(kg complex predict --model older --queries queries.tsv --data ring.tsv) \
        <(kg complex predict --model model --queries queries.tsv)
}

@test "the facts of another model are refused" {
    ring 20 >small.tsv
    kg complex train --data small.tsv --out small --rank 2 --epochs 1
    cp model/graph.safetensors small
    run -1 kg "${predict[@]}" --model small
    [[ $output == *"small has damaged triples, or another model's"* ]]
}

# The first release's text rung wrote it, with the model beside it. Never write it again.
@test "a checkpoint of version 1 is continued by its own rung and by another" {
    old=$BATS_TEST_DIRNAME/text-version-1
    mkdir inputs && cd inputs && make_text_inputs
    awk 'NR % 19 == 0' queries.tsv >few.tsv
    for rung in graph text; do
        ask=(kg graph predict --model "$old/graph")
        [[ $rung == graph ]] || ask=(kg text predict --model "$old/model" --graph "$old/graph" --base base)
        mkdir "$rung" && cat "$old/hypotheses.checkpoint" >"$rung/hypotheses.checkpoint"
        "${ask[@]}" --entity-text texts.tsv --queries few.tsv --top 1 --checkpoint-dir "$rung" >table.tsv
        saved=$(($(wc -l <"$old/hypotheses.checkpoint") - 1))
        ((saved > 1 && saved < 31))
        diff <(tail -n +2 "$old/hypotheses.checkpoint") <(head -n "$saved" table.tsv | cut -f -13)
        diff few.tsv <(tail -n +2 table.tsv | cut -f 2,4)
        [ "$(awk -F '\t' '{ print NF }' table.tsv | sort -u)" = 14 ]
        [ "$(tail -n 1 table.tsv | cut -f 13)" = "$rung" ]
    done
}
