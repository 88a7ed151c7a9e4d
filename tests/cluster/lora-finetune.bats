#!/usr/bin/env bats
# Fine-tuning on several nodes: the shipped script, and then eros-kg by hand on the controller.
# shellcheck disable=SC2154 # workers.bash sets them

load helpers
load jobs
load workers
load ../kg/text_helpers

TEXT=(--base models/base --entity-text data/entity-text.tsv --device cpu --threads 1)
LEARN=(--epochs 8 --batch 8 --lr 0.003 --eval-limit 50)
SAVE=(--checkpoint-dir saved --checkpoint-every 0)

setup_file() {
    sandbox_up
    [[ -z $(reason_to_skip) ]] || return 0
    cd "$BATS_FILE_TMPDIR" || return
    make_job_inputs
    "$EROS_BUILD/eros-kg" text train "${TEXT[@]}" --data data "${LEARN[@]}" --out alone
}

setup() {
    cluster_setup
    cp -r "$BATS_FILE_TMPDIR"/{data,models,alone} "$BATS_TEST_DIRNAME/../../jobscripts/lora-finetune.sbatch" .
    TRAIN=("${TEXT[@]}" --data data "${LEARN[@]}" --out out) GRAPH=()
    STEPS=464
    forget_workers
}

teardown() {
    cancel_jobs
    cluster_teardown
}

# start_worker NAME [OPTION]...
start_worker() {
    spawn_worker "$1" "${GRAPH[@]}" -- train "${TRAIN[@]}" "${@:2}"
}

lead() {
    as_user user1 "${PROGRAM:-eros-kg}" split train "${TRAIN[@]}" "${GRAPH[@]}" --workers "$workers" \
        "$@" 2>leader.log
}

# at_checkpoint N COMMAND: a checkpoint command that runs COMMAND the Nth time.
at_checkpoint() {
    echo "echo >>calls; [ \$(wc -l <calls) -ne $1 ] || { $2; }"
}

# has_learnt FOLDER: guessing has a loss of 1.1, and one node ends near 0.05.
has_learnt() {
    jq -e '.valid.loss < 0.3 and (.epoch_losses | length == 8)' "$1/metrics.json"
}

# shared NODES STEPS: each node took some of the steps, and none was taken twice.
shared() {
    jq -e "[.parallel.nodes[].steps] | length == $1 and add == $2 and min > 0" out/metrics.json
}

@test "a leader that is told to stop has the time to save" {
    # The first checkpoint waits for SIGTERM. The next takes longer than a worker gets for ending.
    # shellcheck disable=SC2016
    job=$(EROS_VARIANTS='split' submit -o log -c 1 lora-finetune.sbatch --epochs 1 --eval-limit 50 \
        --peer-timeout 77 --checkpoint-every 0 --checkpoint-command '[ $EROS_ATTEMPT -gt 1 ] || {
        if mkdir first; then echo paused; sleep 600; elif mkdir next; then sleep 4; fi
        eros checkpoint; }')
    wait_until 60 grep -x paused log
    wait_until 30 on_node hb5u pgrep -f '^[^ ]*eros-kg split worker .*--peer-timeout 77 .*-- train'
    on_node cmg-cv16 eros pause
    on_node cmg-cv16 eros resume
    await_job "$job" COMPLETED
    grep 'stopped by SIGTERM; the checkpoint is in' log
    grep 'resuming from the checkpoint' log
}

@test "a pulled plug loses only the steps since the last commit" {
    # The first attempt commits at step 40, and goes on to step 52 without another commit.
    # shellcheck disable=SC2016
    job=$(submit -o log -c 1 lora-finetune.sbatch "${LEARN[@]}" --exchange-every 2 \
        --checkpoint-every 0 --checkpoint-command "[ \$EROS_ATTEMPT -gt 1 ] || { echo >>calls"'
        case $(wc -l <calls) in 10) eros checkpoint --wait ;; 13) echo paused; sleep 600 ;; esac; }')
    wait_until 60 grep -x paused log
    sandbox off cmg-cv16
    await_job "$job" COMPLETED
    grep -x 'variant split, attempt 1' log
    grep '2 nodes train together from step 0' log
    grep -x 'variant single, attempt 2' log
    grep "resuming from the checkpoint at step 40 of $STEPS" log
    has_learnt results/text
}

@test "two and three nodes take each step once, and learn what one does" {
    has_learnt alone
    for nodes in 2 3; do
        for ((i = 1; i < nodes; i++)); do start_worker "w$i" --exchange-every 1; done
        lead --exchange-every 1
        await_workers
        shared $nodes "$STEPS"
        has_learnt out
        run ! grep 'without it' leader.log
    done
}

@test "three nodes that go by the link take each step once too" {
    start_worker w1
    start_worker w2
    lead
    await_workers
    shared 3 "$STEPS"
}

@test "a fixed interval gives the same adapter each time, with a graph branch too" {
    "$EROS_BUILD/eros-kg" graph train --data data --out models/graph --epochs 1 --device cpu
    GRAPH=(--graph models/graph)
    for out in first second; do
        start_worker w1 --epochs 2 --exchange-every 3
        start_worker w2 --epochs 2 --exchange-every 3
        lead --epochs 2 --exchange-every 3 --out $out
        await_workers
    done
    jq -e '.parallel | .rounds == ([.nodes[].steps] | add / 9 | ceil)' first/metrics.json
    cmp first/adapter_model.safetensors second/adapter_model.safetensors
}

@test "one node and several resume each other's checkpoints" {
    # shellcheck disable=SC2016
    stop='kill -TERM $PPID'
    start_worker w1
    run -143 lead "${SAVE[@]}" --exchange-every 4 --checkpoint-command "$(at_checkpoint 5 "$stop")"
    wait "${worker_jobs[0]}" || grep 'lost the leader' w1.log
    forget_workers
    run -143 as_user user1 eros-kg text train "${TRAIN[@]}" "${SAVE[@]}" \
        --checkpoint-command "$(at_checkpoint 15 "$stop")"
    [[ $output == *"at step 40 of $STEPS"* ]]
    start_worker w1
    start_worker w2
    lead --checkpoint-dir saved --exchange-every 1
    await_workers
    grep '3 nodes train together from step 50' leader.log
    shared 3 $((STEPS - 50))
    has_learnt out
}

@test "two nodes resume a checkpoint of version 1" {
    cp -r "$BATS_TEST_DIRNAME/../kg/text-version-1" old
    as_root chown -R user1: old
    TRAIN=("${TEXT[@]}" --data data/edges.tsv --pairs 12 --batch 4 --eval-limit 4 --rank 2 --lr 0.03 --out out)
    GRAPH=(--graph old/graph)
    start_worker w1
    lead --checkpoint-dir old/saved --exchange-every 1
    await_workers
    grep '2 nodes train together from step 2' leader.log
    shared 2 4
    grep -qaF '"version":"1"' out/model.safetensors
}

@test "the others take the steps of a worker that dies or freezes" {
    for name in w1 w2 w3; do start_worker $name; done
    # shellcheck disable=SC2016
    lead "${SAVE[@]}" --exchange-every 1 --peer-timeout 3 \
        --checkpoint-command "$(at_checkpoint 5 'kill -KILL $(cat w1.pid); kill -STOP $(cat w2.pid)')"
    as_root kill -KILL "$(cat w2.pid)"
    prints 2 grep -c 'lost the worker at .*; going on without it' leader.log
    shared 4 "$STEPS"
    has_learnt out
}

@test "a worker with other settings is sent away, and the leader trains as one node does" {
    start_worker w1 --lr 0.02
    lead --exchange-every 1
    await_workers
    grep 'differs from this node in its lr' leader.log
    cmp alone/adapter_model.safetensors out/adapter_model.safetensors
}

@test "a leader without room for both branches keeps the plain split" {
    "$EROS_BUILD/eros-kg" graph train --data data --out models/graph --epochs 1 --device cpu
    GRAPH=(--graph models/graph)
    TRAIN=("${TEXT[@]}" --data data --epochs 1 --out out)
    lead_without_room train "${TRAIN[@]}" "${GRAPH[@]}" --workers "$(worker_address 0)"
    start_worker w1
    wait "$leader"
    await_workers
    "$EROS_BUILD/eros-kg" text train "${TRAIN[@]}" "${GRAPH[@]}" --out here
    cmp here/adapter_model.safetensors out/adapter_model.safetensors
}

@test "a worker that is late is sent the state of a leader that began alone" {
    # shellcheck disable=SC2016
    hold='echo paused >&2; timeout 60 sh -c "until grep -qs \"is ready\" w1.log; do sleep 0.05; done"'
    workers=$(worker_address 0) \
        lead "${SAVE[@]}" --checkpoint-command "$(at_checkpoint 3 "$hold")" 3>&- &
    leader=$!
    wait_until 60 grep -x paused leader.log
    start_worker w1
    wait "$leader"
    await_workers
    first=$(grep -oP '2 nodes train together from step \K\d+' leader.log)
    ((first >= 3))
    shared 2 $((STEPS - first))
}

@test "two emulated cards train as two processors do" {
    install "$EROS_BUILD/tests/kg/eros-kg-emulated" .
    for device in cpu cuda; do
        TRAIN=("${TEXT[@]}" --data data --pairs 8 --epochs 1 --batch 1 --lr 0.01 --eval-limit 2
            --exchange-every 2 --device "$device" --out "$device")
        PROGRAM=./eros-kg-emulated start_worker w1
        PROGRAM=./eros-kg-emulated lead
        await_workers
    done
    jq -es '.[1].parallel.rounds == 2 and (map(.valid.loss) | .[0] - .[1] | fabs < 0.02)' {cpu,cuda}/metrics.json
}
