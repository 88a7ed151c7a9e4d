#!/usr/bin/env bats
# A job outlives its nodes.
# shellcheck disable=SC2154 # counter.bash sets $job

load helpers
load counter

setup_file() {
    sandbox_up --eros-conf '[cluster]' --eros-conf 'LossTimeout = 5s'
}

# bats test_tags=short
@test "the batch host's plug is pulled: the survivor resumes from the checkpoint" {
    start_counter
    lost=$(batch_host)
    sandbox off "$lost"
    wait_until 60 attempt_runs 2 single
    log_has '^attempt 2: single from 100 of pair$'
    node_shows "$lost" '\|power_off,rtx5060,vram_8g\|eros: silent$'
    finishes_as single 2
    record_has '[.attempts[] | "\(.variant) \(.nodes | length) \(.outcome) \(.reason)"] | join("; ")' \
        "pair 2 interrupted $lost fell silent; single 1 completed "
    prints 'attempt 1 attempt 2' bash -c "grep -o '^attempt [12]' slurm-$job.out | paste -sd ' '"
}

@test "the other node's plug is pulled" {
    start_counter
    survivor=$(batch_host)
    sandbox off "$(other_than "$survivor")"
    wait_until 60 attempt_runs 2 single
    prints "$survivor" batch_host
    finishes_as single 2
}

@test "a clean shutdown loses no work, and exit code 0 after SIGTERM is no completion" {
    start_counter
    sandbox halt "$(batch_host)"
    wait_until 60 attempt_runs 2 single
    last_saved=$(sed -n '/^attempt 2/q; s/^saved //p' "slurm-$job.out" | tail -n 1)
    [[ $(sed '/^attempt 2/q' "slurm-$job.out" | grep -c ^saved) == 2 ]]
    log_has "^attempt 2: single from $last_saved of pair$"
    finishes_as single 2
}

@test "a quick reboot of the second node restarts the job" {
    start_counter
    node=$(other_than "$(batch_host)")
    sandbox off "$node"
    sandbox on "$node"
    wait_until 60 attempt_runs 2 '.*'
    finishes_as "$(as_root squeue -h -j "$job" -o %D | sed 's/1/single/; s/2/pair/')" 2
}

@test "a thawed node's stale attempt is stopped and publishes nothing" {
    write_counter '#EROS variant single --nodes=1 --gpus-per-node=1'
    start_counter
    stale=$(batch_host)
    sandbox freeze "$stale"
    wait_until 60 attempt_runs 2 single
    touch "$EROS_SANDBOX/$stale/var/tmp/finish-$job"
    sandbox thaw "$stale"
    wait_until 60 node_is "$stale" idle
    wait_until 30 prints 0 counter_processes_on "$stale"
    [[ ! -e results ]]
    job_is "$job" RUNNING
    finishes_as single 2
    wait_until 30 prints '' find "$EROS_SANDBOX"/*/var/spool/eros -name "$job.*"
}

# bats test_tags=short
@test "a job that leaves its only node has the next node's GPU, and then frees it" {
    write_counter '#EROS variant single --nodes=1 --gpus-per-node=1'
    start_counter
    lost=$(batch_host)
    sandbox off "$lost"
    wait_until 60 attempt_runs 2 single
    as_root scontrol -d show job "$job" | grep -E ' Nodes=.* GRES=gpu'
    finishes_as single 2
    as_root timeout 30 srun -D / --gpus-per-node=1 true
}

@test "--no-requeue fails the job and says why" {
    start_counter --no-requeue
    sandbox halt "$(other_than "$(batch_host)")"
    wait_until 60 job_is "$job" FAILED
    run -0 as_root eros status --job "$job"
    [[ $output == 'attempt 1: pair on '*'failed: '*'the job may not be requeued' ]]
}
