#!/usr/bin/env bats

load helpers
load text_helpers

SMALL=(--epochs 1 --width 32 --fan-out 2 --slices 2)
CUTS=(--valid-from 41 --test-from 51)

# Each day, 30 drugs are tried on a disease at random. Six in ten of them treat it ten days later.
trials() {
    awk 'function draw(n) { state = state * 16807 % 2147483647; return state % n }
    BEGIN {
        state = 1
        print "subject\trelation\tobject\tday\tsubject_domain\tobject_domain"
        for (day = 1; day <= 60; day++)
            for (i = 0; i < 30; i++) {
                drug = "drug" draw(150); disease = "ill" draw(150)
                print drug "\ttried, once\t" disease "\t" day "\tDrug\tDisease"
                if (draw(10) < 6 && day <= 50)
                    print drug "\ttreats\t" disease "\t" day + 10 "\tDrug\tDisease"
                if (i < 2)
                    print drug "\tlike\tdrug" draw(150) "\t" day "\tDrug\tDrug"
            }
    }'
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    trials >trials.tsv
    kg graph train --data trials.tsv "${CUTS[@]}" "${SMALL[@]}" --out graph
    kg complex train --data trials.tsv "${CUTS[@]}" --rank 8 --epochs 2 --out complex
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -r "$BATS_FILE_TMPDIR"/{graph,complex,trials.tsv} .
}

# Prints the hypotheses as one JSON array.
discover() {
    kg discover --json --out lines.json "$@" && jq -s . lines.json
}

# outcome FIRST_DAY <HYPOTHESES: adds to each whether it was known before that day, and came true.
outcome() {
    jq --rawfile data trials.tsv --argjson day "$1" '
        ($data | split("\n")[1:-1] | map(split("\t"))) as $rows
        | ($rows | map({key: (.[:3] | join("/")), value: (.[3] | tonumber)})
            | sort_by(-.value) | from_entries) as $first
        | map($first[[.subject, .relation, .object] | join("/")] as $at
            | . + {old: ($at != null and $at < $day), hit: (if ($at // 0) >= $day then 1 else 0 end)})'
}

@test "the whole graph's best are new, and come true about as often as is said" {
    for model in graph complex; do
        discover --model "$model" --without-test --top 250 2>log | outcome 51 >found.json
        grep 'within a time of 10 after' log
        holds found.json 'length == 250 and all(.old | not) and map(.rank) == [range(1; 251)]'
        holds found.json "all(.rung == \"$model\" and .${model}_score <= 0 and .pair_chance >= .chance)"
        holds found.json 'map(.chance) | . == (sort | reverse)'
        holds found.json '(map(.hit) | add / length) > 0.5 and (map(.chance - .hit) | add / length | fabs) < 0.1'
    done
    discover --model graph --top 250 | outcome 61 >found.json
    holds found.json 'all(.old | not)'
}

@test "nothing of the test triples reaches the chances or the answers, with times or without" {
    for columns in 1-4 1-3; do
        mkdir -p one two
        awk -F '\t' 'NR > 1 && $4 < 41' trials.tsv | cut -f "$columns" | tee one/train.txt >two/train.txt
        awk -F '\t' 'NR > 1 && $4 > 40 && $4 < 51' trials.tsv | cut -f "$columns" | tee one/valid.txt >two/valid.txt
        awk -F '\t' 'NR > 1 && $4 > 50' trials.tsv | cut -f "$columns" >one/test.txt
        awk -F '\t' -v OFS='\t' '{ kept = $1; $1 = $3; $3 = kept; print }' one/test.txt >two/test.txt
        for data in one two; do
            kg graph train --data "$data" "${SMALL[@]}" --out "$data/model"
            kg discover --model "$data/model" --without-test --top 20 --out "$data.tsv"
        done
        cmp one.tsv two.tsv
        kg discover --model two/model --top 20 --out all.tsv
        run ! cmp all.tsv two.tsv
    done
}

@test "without times, the missing half of a symmetric relation is found, at its true chance" {
    awk 'function draw(n) { state = state * 16807 % 2147483647; return state % n }
    BEGIN {
        state = 1
        for (i = 0; i < 3000; i++) {
            a = "e" draw(600); b = "e" draw(600)
            if (i % 2) rows[++count] = b "\tnear\t" a
            rows[++count] = a "\t" (i % 2 ? "near" : "above") "\t" b
        }
        for (i = 1; i <= count; i++) {
            part = draw(10)
            print rows[i] >(part == 0 ? "test.txt" : part == 1 ? "valid.txt" : "train.txt")
        }
    }'
    kg graph train --data . "${SMALL[@]}" --out model
    discover --model model --without-test 2>log >found.json
    grep "held out to calibrate: $(wc -l <valid.txt)" log
    holds found.json 'all(.relation == "near") and (map(.chance) | add / length > 0.8)'
    [ "$(jq -r '.[] | [.subject, .relation, .object] | @tsv' found.json | grep -cxFf test.txt)" -ge 95 ]
}

@test "of many relations, each is found from the one that goes with it" {
    awk 'function draw(n) { state = state * 16807 % 2147483647; return state % n }
    BEGIN {
        state = 1
        for (i = 0; i < 3000; i++) {
            a = "e" draw(600); b = "e" draw(600); kind = draw(40)
            print a "\thosts" kind "\t" b >"train.txt"
            part = draw(10)
            print b "\tvisits" kind "\t" a >(part == 0 ? "test.txt" : part == 1 ? "valid.txt" : "train.txt")
        }
    }'
    kg graph train --data . "${SMALL[@]}" --out model
    discover --model model --without-test >found.json
    [ "$(jq -r '.[] | [.subject, .relation, .object] | @tsv' found.json | grep -cxFf test.txt)" -ge 90 ]
}

@test "a graph with too many relations to count in twos is answered too" {
    awk 'BEGIN { for (i = 0; i < 1100; i++) print "e" i % 31 "\tr" i "\te" i % 37 }' >many.tsv
    kg graph train --data many.tsv "${SMALL[@]}" --out model
    discover --model model --entity e1 >found.json
    holds found.json 'length == 10 and all(.chance >= 0 and .chance < 0.1)'
}

@test "relations, domains and links narrow the search, and a wrong one is refused with the right" {
    discover --model graph --relation 'like,tried, once' --top 300 >found.json
    holds found.json 'length == 300 and (map(.relation) - ["like", "tried, once"] == [])'
    discover --model graph --relation 'tried, once' --top 5 >found.json
    holds found.json 'length == 5 and all(.relation == "tried, once")'
    discover --model graph --domain drug --subject-domain DISEASE --top 5 >found.json
    holds found.json 'length == 5 and all(.subject[:3] == "ill" and .object[:4] == "drug")'
    discover --model graph --entity drug7 --unlinked >found.json
    holds found.json 'length == 10 and all(.subject == "drug7")'
    run ! grep -P "^drug7\t.*\t($(jq -r 'map(.object) | join("|")' found.json))\t" trials.tsv
    run -1 kg discover --model graph --domain Gene
    [[ $output == *"'Gene' is not one of the domains: Disease, Drug"* ]]
    run -1 kg discover --model graph --relation treats,cures
    [[ $output == *"does not know the relation 'cures'"* ]]
    run -2 kg discover --model graph --entity drug7 --pairs pairs.tsv
}

@test "given triples and pairs get the chances that the search gives, and unknown ones are listed" {
    discover --model graph --top 5 >best.json
    jq -r '.[] | [.subject, .relation, .object] | @tsv' best.json | tac >asked.tsv
    cut -f 1,3 asked.tsv >pairs.tsv
    sed -n 2p trials.tsv | cut -f 1-3 >>asked.tsv
    printf 'drug1\ttreats\tflu\n' >>asked.tsv
    discover --model graph --triples asked.tsv 2>log >triples.json
    grep "skipped.*'flu'" log
    discover --model graph --pairs pairs.tsv --no-evidence >pairs.json
    holds pairs.json 'all(.evidence == [])'
    holds triples.json 'map(.known) == [false, false, false, false, false, true]'
    jq -s . best.json triples.json pairs.json >all.json
    holds all.json 'map(.[:5]) | transpose |
        all(map([.subject, .relation, .object]) | unique | length == 1) and
        all(map(.chance) | max - min < 0.001)'
}

@test "entities are asked for by name, and each has a list of its own" {
    printf 'drug3\tAspirin\n' >names.tsv
    printf 'aspirin\nnobody\ndrug4\n' >asked.txt
    discover --model graph --entities asked.txt --entity-text names.tsv --top 2 2>log >found.json
    holds found.json 'map([.subject, .rank]) == [["drug3", 1], ["drug3", 2], ["drug4", 1], ["drug4", 2]]'
    grep "skipped.*'nobody'" log
    run -1 kg discover --model graph --entity nobody
    printf 'node_id\tnode_domain\tnode_name\ndrug3\tDrug\tAspirin\ndrug4\tDrug\t\n' >nodes.tsv
    discover --model graph --entities nodes.tsv --entity-text nodes.tsv --top 2 | cmp - found.json
    tr '\t' , <nodes.tsv >commas.csv
    tr '\t' ';' <nodes.tsv >semicolons.csv
    printf 'name\n"aspirin"\ndrug4,\n' >list.csv
    for file in commas.csv semicolons.csv list.csv; do
        discover --model graph --entities $file --entity-text nodes.tsv --top 2 | cmp - found.json
    done
}

@test "a new entity is answered from its edges" {
    printf 'novel\ttried, once\till9\nnovel\tbinds\till8\n' >new.tsv
    for model in graph complex; do
        discover --model "$model" --entity novel --edges new.tsv 2>log >found.json
        holds found.json '.[0] | .relation == "treats" and .object == "ill9" and .evidence != []'
        grep 'does not know: binds' log
        grep 'new entities: novel$' log
    done
    printf 'y\tx\tkind\tpaper\tyear\nill9\tnovel\ttried, once\t1\t9\nill2\tnovel\ttreats\t2\t\n' >wide.tsv
    run -1 kg discover --model complex --entity novel --edges wide.tsv
    [[ $output == *"with --columns"* ]]
    discover --model complex --entity novel --edges wide.tsv --skip-undated \
        --columns subject=x,relation=kind,object=y,time=year | cmp - found.json
    run -2 kg discover --model graph --triples wide.tsv --columns subject=x,relation=kind,object=y
}

@test "a new entity is answered from its text" {
    awk 'BEGIN {
        split("salt acid iron", words)
        print "novel\tAn ACID, unheard of" >"texts.tsv"
        print "odd\tquite other words" >"texts.tsv"
        for (i = 0; i < 90; i++) {
            printf "e%d\t%s number %d\n", i, words[i % 3 + 1], i >"texts.tsv"
            printf "e%d\tis_a\tkind%d\ne%d\tnext\te%d\n", i, i % 3, i, i + 1
        }
    }' >kinds.tsv
    kg graph train --data kinds.tsv "${SMALL[@]}" --out model
    discover --model model --entity novel --entity-text texts.tsv >found.json
    holds found.json '.[0].object == "kind1" and .[0].chance > 0.9 and .[1].chance < 0.1'
    discover --model model --entity 'an acid, unheard of' --entity-text texts.tsv | cmp - found.json
    discover --model model --entity odd --entity-text texts.tsv 2>log >found.json
    holds found.json '. == []'
    grep 'suggest nothing' log
}

@test "options that could not be honoured are refused, lest known facts pass for new" {
    { cat trials.tsv && printf 'drug1\ttreats\till1\t60\tDrug\tDisease\n'; } >newer.tsv
    run -1 kg discover --model graph --data newer.tsv
    [[ $output == *"--edges adds newer triples"* ]]
    kg complex train --data trials.tsv --train-on-all --rank 2 --epochs 1 --out all
    run -1 kg discover --model all --without-test
    [[ $output == *"--train-on-all"* ]]
}

@test "a fact about an entity and itself is not its own evidence" {
    printf 'drug1\tlike\tdrug1\n' >self.tsv
    discover --model graph --edges self.tsv --triples self.tsv >found.json
    holds found.json '.[0] | .known and .evidence == []'
}

@test "an earlier release's models answer, or name the command that lets them" {
    kg discover --model graph --top 5 --out stored.tsv 2>log
    run ! grep fitting log
    edit_json graph/discover.json '.settings.seed = 1'
    kg discover --model graph --top 5 --out fitted.tsv 2>log
    grep fitting log
    rm graph/discover.json
    cmp stored.tsv fitted.tsv
    run -1 kg discover --model graph --domain Drug
    [[ $output == *"give the --data"* ]]
    kg discover --model graph --domain Drug --data trials.tsv --top 1

    kg discover --model complex --top 5 --out fitted.tsv
    rm complex/{discover.json,graph.safetensors}
    run -1 kg discover --model complex
    [[ $output == *"--data PATH --store"* ]]
    sed 2d trials.tsv >other.tsv
    run -1 kg discover --model complex --data other.tsv --store
    kg discover --model complex --data trials.tsv --store
    kg discover --model complex --top 5 --out stored.tsv 2>log
    run ! grep fitting log
    cmp stored.tsv fitted.tsv

    edit_json complex/discover.json '.forecaster.layers |= .[1:]'
    run -1 kg discover --model complex
    [[ $output == *"discover.json is damaged"* ]]
    edit_json complex/discover.json '.version = 1'
    kg discover --model complex --top 5 | cmp - fitted.tsv
    edit_json complex/discover.json '.version = 3'
    run -1 kg discover --model complex
    [[ $output == *"format version 3"* ]]
}

@test "a stopped search goes on to the same table, on any number of threads, or on another rung" {
    kg discover --model graph --out whole.tsv
    saving=(--checkpoint-dir saved --checkpoint-every 0)
    run -143 kg discover --model graph "${saving[@]}" --checkpoint-command "$(stop_at 1)" --out resumed.tsv
    [ ! -e resumed.tsv ]
    run -1 kg discover --model graph "${saving[@]}" --unlinked
    [[ $output == *"other data"* ]]
    kg discover --model graph "${saving[@]}" --out resumed.tsv --threads 3 2>log
    grep 'resuming after [1-9]' log
    cmp whole.tsv resumed.tsv

    rm -r saved
    printf 'drug%d\n' 1 2 3 4 >asked.txt
    saving+=(--entities asked.txt --top 1)
    run -143 kg discover --model graph "${saving[@]}" --checkpoint-command "$(stop_at 2)"
    discover --model complex "${saving[@]}" >found.json
    holds found.json 'map(.subject) == ["drug1", "drug2", "drug3", "drug4"] and
        .[0].rung == "graph" and .[3].rung == "complex"'
    truncate -s -1 saved/discover.checkpoint
    run -1 kg discover --model graph "${saving[@]}"
    [[ $output == *damaged* ]]
}

@test "the text branch re-ranks, and a stop among its passes changes nothing" {
    make_text_inputs
    awk 'NR % 5 < 3' graph.tsv >some.tsv
    kg graph train --data some.tsv "${SMALL[@]}" --lr 0 --entity-lr 0 --out blind
    # The text model remembers these columns for discover.
    paste <(cut -f 2 texts.tsv) <(cut -f 1 texts.tsv) >swapped.tsv
    kg text train --base base --entity-text swapped.tsv --entity-columns label=2,text=1 \
        --graph blind --data some.tsv \
        --targets all-linear --lr 0.003 --epochs 60 --batch 8 --out text
    asked=(--model blind --unlinked --top 40)
    discover "${asked[@]}" >alone.json
    asked+=(--text text --base base --entity-text swapped.tsv --tokens 160)
    discover "${asked[@]}" >fused.json
    holds fused.json 'all(.rung == "text" and .text_score <= 0 and .graph_score <= 0)'
    for list in alone fused; do
        jq -r '.[] | [.subject, .relation, .object] | @tsv' $list.json | grep -cxFf graph.tsv >$list.right
    done
    echo "right: $(cat alone.right) alone, $(cat fused.right) fused"
    [ "$(cat fused.right)" -gt "$(cat alone.right)" ]

    asked+=(--checkpoint-dir saved --checkpoint-every 0)
    run -143 kg discover "${asked[@]}" --checkpoint-command "$(stop_at 4)"
    head -n 1 saved/discover.checkpoint >header.json
    holds header.json '.reranked > 0 and .reranked < .drafts'
    discover "${asked[@]}" >resumed.json
    jq -s . fused.json resumed.json >both.json
    holds both.json 'map(map(.chance)) | transpose | all(.[0] - .[1] | fabs < 0.001)'
}

@test "the chances hold after the text branch, whether or not the counts have told the same" {
    make_text_inputs
    mkdir data
    awk 'BEGIN { state = 1 } $1 != $3 {
        state = state * 16807 % 2147483647
        part = state % 12
        if (part < 7) print >("data/" (part == 0 ? "test" : part == 1 ? "valid" : "train") ".txt")
    }' graph.tsv
    kg graph train --data data "${SMALL[@]}" --lr 0 --entity-lr 0 --out blind
    kg text train --base base --entity-text texts.tsv --graph blind --data data \
        --targets all-linear --lr 0.003 --epochs 60 --batch 8 --out text
    # One in six of the facts that it does not know is in the test file. A reverse edge gives a
    # pair's relation away. Without one, only the texts do.
    for only in '' --unlinked; do
        discover --model blind --text text --base base --entity-text texts.tsv --without-test \
            ${only:+"$only"} >found.json
        [ "$(jq -r '.[] | [.subject, .relation, .object] | @tsv' found.json | grep -cxFf graph.tsv)" -ge 95 ]
        holds found.json 'map(.chance) | add / length - 1 / 6 | fabs < 0.05'
    done
}
