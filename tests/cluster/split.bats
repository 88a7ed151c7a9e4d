#!/usr/bin/env bats
# eros-kg split by hand. Both sides run on the sandbox's controller, which has a munged.

load helpers
load ../kg/text_helpers

TEXT=(--base base --entity-text texts.tsv --device cpu --threads 1)
LEARN=(--data graph.tsv --epochs 2 --batch 8 --lr 0.01)
ASK=(--model model --queries queries.tsv)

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
}

# The shell stays between, since nsenter stops with its child and would then never reap it.
# Its pid in the sandbox goes to graph.pid, and that of the command that waits for it to $server.
serve() {
    as_user user1 sh -c '"$@" & echo $! >graph.pid; wait $!' sh \
        "${KG:-eros-kg}" split graph --graph graph --device cpu --threads 1 "${AT[@]}" "$@" \
        2>graph.log 3>&- &
    server=$!
}

text_node() {
    as_user user1 eros-kg split "$@" "${TEXT[@]}" "${AT[@]}"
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
    KG=./eros-kg-emulated serve --device cuda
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
