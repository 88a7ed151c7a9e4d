#!/usr/bin/env bats
# eros-kg split by hand. All its nodes run on the sandbox's controller, which has a munged.
# shellcheck disable=SC2154 # workers.bash sets them

load helpers
load workers
load ../kg/text_helpers

TEXT=(--base base --entity-text texts.tsv --device cpu --threads 1)
LEARN=(--data graph.tsv --epochs 2 --batch 8 --lr 0.01)
ASK=(--model model --queries queries.tsv)
# So few tokens make many passes to share.
SHARED=("${TEXT[@]}" --tokens 140)

setup_file() {
    sandbox_up --stock
    [[ -z $(reason_to_skip) ]] || return 0
    cd "$BATS_FILE_TMPDIR" || return
    make_text_inputs
    "$EROS_BUILD/eros-kg" graph train --data graph.tsv --out graph --epochs 1 --device cpu
    "$EROS_BUILD/eros-kg" text train "${TEXT[@]}" "${LEARN[@]}" --graph graph --out model
}

setup() {
    cluster_setup
    cp -r "$BATS_FILE_TMPDIR"/{base,graph,model,*.tsv} .
    AT=(--graph-at "127.0.0.1:$((20000 + BATS_TEST_NUMBER))")
    forget_workers
}

# The shell stays between, since nsenter stops with its child and would then never reap it.
# Its pid in the sandbox goes to graph.pid, and that of the command that waits for it to $server.
serve() {
    as_user user1 sh -c '"$@" & echo $! >graph.pid; wait $!' sh \
        "${SERVER:-eros-kg}" split graph --graph graph --device cpu --threads 1 "${AT[@]}" "$@" \
        2>graph.log 3>&- &
    server=$!
}

text_node() {
    as_user user1 eros-kg split "$@" "${TEXT[@]}" "${AT[@]}"
}

# start_worker NAME COMMAND [OPTION]...
start_worker() {
    spawn_worker "$1" --graph graph --device cpu -- "$2" "${SHARED[@]}" "${@:3}"
}

# lead COMMAND [OPTION]...: the tiny model would be done before a worker has loaded, so after its
# first pass the leader waits until each has, or has given up. $THEN runs after every pass.
lead() {
    rm -rf saved
    # shellcheck disable=SC2016
    as_user user1 eros-kg split "$@" "${SHARED[@]}" --graph graph --workers "$workers" \
        --checkpoint-dir saved --checkpoint-every 0 --checkpoint-command '
        for log in w?.log; do
            timeout 60 sh -c "until grep -Eq \"is ready|stops\" $log; do sleep 0.05; done" || exit
        done; '"${THEN:-true}" 2>leader.log
}

# alone COMMAND [OPTION]...: what one process gives, signed as the split signs it.
alone() {
    "$EROS_BUILD/eros-kg" "$@" "${SHARED[@]}" | sed 's/\ttext\t/\tsplit\t/'
}

# train_on_120_entities CONDITION: the graph has the ith of their pairs where awk finds that true.
train_on_120_entities() {
    local briefly=(--data graph.tsv --epochs 1 --eval-limit 1)
    awk "BEGIN { for (i = 0; i < 14400; i++) if ($1)"' print "e" int(i / 120), "r" i % 7, "e" i % 120 }' >graph.tsv
    "$EROS_BUILD/eros-kg" graph train "${briefly[@]}" --out graph --device cpu --threads 1
    "$EROS_BUILD/eros-kg" text train "${briefly[@]}" "${TEXT[@]}" --pairs 8 --graph graph --out model
}

@test "two and three nodes share the queries, and answer as one process does" {
    lengthen_queries queries.tsv
    alone text predict "${ASK[@]}" --graph graph >expected.tsv
    for count in 1 2; do
        for ((i = 1; i <= count; i++)); do start_worker "w$i" predict "${ASK[@]}"; done
        lead predict "${ASK[@]}" --out table.tsv
        cmp expected.tsv table.tsv
        grep -E 'workers scored [1-9][0-9]* of 1728 pairs' leader.log
        for ((i = 1; i <= count; i++)); do wait_until 30 grep 'no more, after [1-9]' "w$i.log"; done
        await_workers
        rm w?.log
    done
}

@test "a worker shares an evaluation, and the measures are those of one process" {
    # This gives hundreds of passes. The leader would do a few before the first answer came.
    train_on_120_entities 1
    asked=(eval --model model --data graph.tsv --json)
    start_worker w1 "${asked[@]}"
    # The leader has called its worker when it opens the data, and it stays there until that is ready.
    mkfifo slow.tsv
    as_user user1 eros-kg split "${asked[@]}" "${SHARED[@]}" --graph graph --workers "$workers" \
        --data slow.tsv >split.json 2>leader.log 3>&- &
    wait_until 30 grep 'is ready' w1.log
    timeout 30 cp graph.tsv slow.tsv
    wait $!
    await_workers
    grep 'workers scored [1-9]' leader.log
    prints "$(alone text "${asked[@]}" --graph graph | jq -c '[.valid, .test]')" \
        jq -c '[.valid, .test]' split.json
}

@test "a worker shares the re-ranking of many entities, each of which is less than a pass" {
    train_on_120_entities 'i % 31 == 0'
    seq -f e%g 0 119 >subjects.txt
    asked=(discover --model graph --text model --entities subjects.txt --top 2)
    start_worker w1 "${asked[@]}"
    lead "${asked[@]}" --out table.tsv
    await_workers
    alone "${asked[@]}" | cmp - table.tsv
    prints 240 grep -c $'\tsplit\t' table.tsv
    grep 'workers scored [1-9]' leader.log
}

@test "the passes of a worker that freezes or dies are done by the others" {
    alone text predict "${ASK[@]}" --graph graph >expected.tsv
    for name in w1 w2 w3; do start_worker $name predict "${ASK[@]}"; done
    # Both are frozen before they are given passes, and so they hold some when one is killed.
    # shellcheck disable=SC2016
    THEN='echo >>passes; case $(wc -l <passes) in
        1) sleep 0.2; kill -STOP $(cat w1.pid w2.pid) ;;
        5) kill -KILL $(cat w1.pid) ;; esac' lead predict "${ASK[@]}" --peer-timeout 600 --out table.tsv
    as_root kill -KILL "$(cat w2.pid)"
    cmp expected.tsv table.tsv
    prints 3 grep -c 'takes a share' leader.log
    prints 1 grep -c 'lost the worker at .*; going on without it' leader.log
}

@test "workers with another model, without the files or absent leave the answers as they are" {
    "$EROS_BUILD/eros-kg" text train "${TEXT[@]}" --data graph.tsv --epochs 1 --graph graph --out other
    sed s/salt/iron/ texts.tsv >other.tsv
    start_worker w1 predict "${ASK[@]}" --model other
    start_worker w2 predict "${ASK[@]}" --entity-text other.tsv
    start_worker w3 predict "${ASK[@]}" --base missing
    workers+=,${AT[1]}
    lead predict "${ASK[@]}" --out table.tsv
    alone text predict "${ASK[@]}" --graph graph | cmp - table.tsv
    grep 'differs from this node in its text model' leader.log
    grep 'differs from this node in its texts' leader.log
    grep 'this worker stops: .*missing' w3.log
    grep 'workers scored 0 of' leader.log
}

@test "a leader without room for both branches gives one to a worker, and shares with the next" {
    lengthen_queries queries.tsv
    lead_without_room predict "${ASK[@]}" "${SHARED[@]}" --graph graph --out table.tsv \
        --workers "$(worker_address 0),$(worker_address 1)" --checkpoint-dir saved \
        --checkpoint-every 0 --checkpoint-command 'until grep -q "is ready" w2.log; do sleep 0.05; done'
    start_worker w1 predict "${ASK[@]}"
    start_worker w2 predict "${ASK[@]}"
    wait "$leader"
    wait_until 30 grep 'the text node is done, after 1728 pairs' w1.log
    await_workers
    grep 'workers scored [1-9]' leader.log
    alone text predict "${ASK[@]}" --graph graph | cmp - table.tsv
}

@test "a leader names a wrong list of workers" {
    for list in host 'host:1,' "$(seq -s, -f 'host:%g' 256)"; do
        run -2 "$EROS_BUILD/eros-kg" split predict "${ASK[@]}" "${TEXT[@]}" --graph graph --workers "$list"
        [[ $output == *"--workers takes"* ]]
    done
}

@test "training and evaluating on two nodes give what one process gives" {
    serve
    text_node train "${LEARN[@]}" --out remote
    wait "$server"
    cmp model/adapter_model.safetensors remote/adapter_model.safetensors
    cmp model/model.safetensors remote/model.safetensors
    serve
    text_node eval --model model --data graph.tsv --json >eval.json
    wait "$server"
    prints "$(jq -c '[.valid, .test]' model/metrics.json)" jq -c '[.valid, .test]' eval.json
}

@test "another user and a stray client are turned away, and the owner is still served" {
    serve
    run -1 as_user user2 eros-kg split predict "${ASK[@]}" "${TEXT[@]}" "${AT[@]}"
    [[ $output == *"may not join a job of user"* ]]
    run ! as_user user1 curl -sS --noproxy '*' "http://${AT[1]}/"
    text_node predict "${ASK[@]}" --out table.tsv
    wait "$server"
    grep 'does not speak the protocol' graph.log
}

@test "discovery on two nodes gives what one process gives" {
    asked=(--model graph --text model --entity e1 --top 5)
    serve
    text_node discover "${asked[@]}" --out split.tsv
    wait "$server"
    "$EROS_BUILD/eros-kg" discover "${asked[@]}" "${TEXT[@]}" --out here.tsv
    [ "$(grep -c $'\tsplit\t' split.tsv)" = 5 ]
    sed 's/\tsplit\t/\ttext\t/' split.tsv | cmp - here.tsv
}

@test "callers that say nothing delay the owner, and no more" {
    serve --peer-timeout 2
    wait_until 30 grep -q waiting graph.log
    # shellcheck disable=SC2016
    as_user user2 bash -c 'exec 4<>"$0" 5<>"$0" && echo held && cat <&5 >/dev/null' \
        "/dev/tcp/${AT[1]/://}" >held 3>&- &
    wait_until 30 grep -q held held
    text_node predict "${ASK[@]}" --peer-timeout 2 --out table.tsv
    wait "$server"
    [ "$(grep -c 'silent for 2 s' graph.log)" = 2 ]
}

@test "two emulated cards give the CPU's scores" {
    install "$EROS_BUILD/tests/kg/eros-kg-emulated" .
    head -n 3 queries.tsv >three.tsv
    ask=(--model model --queries three.tsv --known mark --json)
    SERVER=./eros-kg-emulated serve --device cuda
    as_user user1 ./eros-kg-emulated split predict "${ask[@]}" "${TEXT[@]}" "${AT[@]}" --device cuda >cuda.json
    wait "$server"
    "$EROS_BUILD/eros-kg" text predict "${ask[@]}" "${TEXT[@]}" --graph graph >cpu.json
    jq -es '[.[].hypotheses | sort_by(.relation)[].score | exp] | [.[:9], .[9:]] | transpose |
        length == 9 and all(.[0] - .[1] | fabs < 0.02)' cpu.json cuda.json
}

@test "a text node whose graph node dies or falls silent saves its answers and ends" {
    for signal in KILL STOP; do
        serve
        run -1 text_node predict "${ASK[@]}" --peer-timeout 3 --checkpoint-dir "$signal" \
            --checkpoint-every 0 --checkpoint-command \
            "[ -e $signal.sent ] || { touch $signal.sent; kill -$signal \$(cat graph.pid); sleep 4; }"
        [[ $output == *"lost the graph node at ${AT[1]}"* ]]
        head -n 1 "$signal/hypotheses.checkpoint" | jq -e '.done > 0 and .done < 576'
    done
    [[ $output == *"silent for 3 s"* ]]
    as_root kill -KILL "$(cat graph.pid)"
}

@test "a graph node whose text node dies ends" {
    serve
    # shellcheck disable=SC2016
    run ! text_node predict "${ASK[@]}" --checkpoint-dir saved --checkpoint-every 0 \
        --checkpoint-command 'kill -KILL $PPID'
    status=0
    wait "$server" || status=$?
    ((status == 1))
    grep 'lost the text node' graph.log
}

@test "a side that waits in vain, or meets another graph model, says so" {
    run -1 text_node predict "${ASK[@]}" --peer-wait 0
    [[ $output == *"cannot reach the graph node at ${AT[1]} within 0 s"* ]]
    run -1 as_user user1 eros-kg split graph --graph graph "${AT[@]}" --peer-wait 0
    [[ $output == *"no text node came"* ]]
    "$EROS_BUILD/eros-kg" graph train --data graph.tsv --out graph --epochs 1 --seed 1 --device cpu
    serve
    run -1 text_node predict "${ASK[@]}"
    [[ $output == *"trained with another graph model"* ]]
}
