#!/usr/bin/env bats

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    ring 30 >ring.tsv
    # Five steps an epoch.
    train=(complex train --data ring.tsv --rank 8 --epochs 6 --batch 64)
    saving=(--checkpoint-dir saved --checkpoint-every 0 --checkpoint-command)
}

@test "interrupted three times, ComplEx ends with the same bytes" {
    for negatives in 0 9; do
        rm -rf saved resumed
        kg "${train[@]}" --negatives "$negatives" --out whole
        # Within an epoch, at the end of one, and during the evaluation.
        for at in 2 6 20; do
            run -143 kg "${train[@]}" --negatives "$negatives" --out resumed "${saving[@]}" "$(stop_at "$at")"
            [ "$(wc -l <calls)" = $((at + 1)) ]
            [ ! -e resumed/metrics.json ]
        done
        run -0 kg "${train[@]}" --negatives "$negatives" --out resumed --checkpoint-dir saved
        [[ $output == *"resuming from the checkpoint at step 30 of 30"* ]]
        cmp whole/model.safetensors resumed/model.safetensors
        [ "$(jq -c .epoch_losses whole/metrics.json)" = "$(jq -c .epoch_losses resumed/metrics.json)" ]
    done
}

@test "SIGTERM saves a checkpoint before the timer is due" {
    "$EROS_BUILD/eros-kg" "${train[@]}" --epochs 100000 --device cpu --out out --checkpoint-dir saved \
        --checkpoint-command 'cp saved/complex.checkpoint copy' 2>log 3>&- &
    for _ in {1..500}; do
        grep -qs 'ComplEx on' log && break
        sleep 0.02
    done
    kill -TERM $!
    wait $! || code=$?
    [ "$code" = 143 ]
    cmp saved/complex.checkpoint copy
}

@test "a checkpoint from a card resumes on the CPU" {
    kg "${train[@]}" --out whole
    run -143 kg_emulated "${train[@]}" --out resumed --precision fp32 "${saving[@]}" "$(stop_at 7)"
    run -0 kg "${train[@]}" --out resumed --checkpoint-dir saved
    [[ $output == *"at step 8 of 30"* ]]
    losses_agree whole resumed 1e-3
}

@test "a checkpoint refuses other settings, data and versions" {
    run -143 kg "${train[@]}" --out out "${saving[@]}" "$(stop_at 1)"
    run -1 kg "${train[@]}" --out out --checkpoint-dir saved --lr 0.2
    [[ $output == *"was made with --lr 0.1, not 0.2"* ]]
    ring 31 >other.tsv
    run -1 kg "${train[@]}" --out out --checkpoint-dir saved --data other.tsv
    [[ $output == *"was made from other data"* ]]
    sed -i 's/"eros_checkpoint":"1"/"eros_checkpoint":"2"/' saved/complex.checkpoint
    run -1 kg "${train[@]}" --out out --checkpoint-dir saved
    [[ $output == *"format version '2'"* ]]
}

@test "a kill during a write leaves the previous checkpoint whole" {
    run -143 kg "${train[@]}" --out out "${saving[@]}" "$(stop_at 3)"
    cp saved/complex.checkpoint before
    killed_past_2_kib() (
        ulimit -c 0 -f 2
        kg "${train[@]}" --out out "${saving[@]}" true
    )
    run -153 killed_past_2_kib
    cmp before saved/complex.checkpoint
}

@test "a failing checkpoint command ends the run, which can go on from that checkpoint" {
    run -1 kg "${train[@]}" --out out "${saving[@]}" 'exit 7'
    [[ $output == *"command 'exit 7' ended with status 7, so the checkpoint in saved is not committed" ]]
    [ ! -e out/metrics.json ]
    run -0 kg "${train[@]}" --out out --checkpoint-dir saved
    [[ $output == *"at step 1 of 30"* ]]
}

@test "a commit that fails after SIGTERM is not reported as a clean stop" {
    # shellcheck disable=SC2016
    run -1 kg "${train[@]}" --out out "${saving[@]}" 'mkdir first && kill -TERM $PPID'
    [[ $output == *'is not committed' ]]
}

@test "a checkpoint command that the job's SIGTERM ends is run again" {
    # shellcheck disable=SC2016
    run -143 kg "${train[@]}" --out out "${saving[@]}" \
        '! mkdir first || kill -TERM $PPID $$; cp saved/complex.checkpoint copy'
    cmp saved/complex.checkpoint copy
}
