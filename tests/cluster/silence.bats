#!/usr/bin/env bats
# Silence may be the network's. LossTimeout has its default here.
# shellcheck disable=SC2154 # counter.bash sets $job

load helpers
load counter

setup_file() {
    sandbox_up --slurm-conf SlurmdTimeout=40
}

@test "a network cut of five seconds requeues nothing" {
    start_counter
    node=$(batch_host)
    sandbox cut "$node"
    stays 4 job_is "$job" RUNNING
    sandbox mend "$node"
    stays 8 job_is "$job" RUNNING
    finishes_as pair 1
}

@test "an outage of both nodes, which return a moment apart, requeues nothing" {
    write_counter '#EROS variant single --nodes=1 --gpus-per-node=1'
    start_counter
    node=$(batch_host)
    sandbox cut "$node"
    sandbox cut "$(other_than "$node")"
    wait_until 30 node_shows hb5u silent
    wait_until 30 node_shows cmg-cv16 silent
    sandbox mend "$(other_than "$node")"
    wait_until 30 erosd_said "$(other_than "$node") is on"
    sandbox mend "$node"
    finishes_as single 1
}

@test "a job leaves a silent node only when another has room for it" {
    write_counter '#EROS variant single --nodes=1 --gpus-per-node=1'
    start_counter
    blocker=$job
    start_counter
    sandbox cut "$(batch_host)"
    wait_until 30 erosd_said 'is silent'
    stays 2 job_is "$job" RUNNING
    as_root scancel "$blocker"
    wait_until 20 attempt_runs 2 single
    finishes_as single 2
}

@test "a job with nowhere to go runs on, and delivers when the network is back" {
    write_counter '#EROS variant single --nodes=1 --gpus-per-node=1'
    start_counter --nodelist=hb5u
    sandbox cut hb5u
    wait_until 30 node_shows hb5u '^drng.*power_off.*eros: silent$'
    ask_to_finish
    wait_until 10 test -e "$EROS_SANDBOX/hb5u/var/tmp/finished-$job"
    [[ ! -e results ]]
    sandbox mend hb5u
    finishes_as single 1
}

@test "once SlurmdTimeout has requeued the job, its late result still counts" {
    write_counter '#EROS variant single --nodes=1 --gpus-per-node=1'
    start_counter --nodelist=hb5u
    sandbox cut hb5u
    ask_to_finish
    wait_until 10 test -e "$EROS_SANDBOX/hb5u/var/tmp/finished-$job"
    wait_until 120 job_is "$job" PENDING
    sandbox mend hb5u
    finishes_as single 1
    prints 1 grep -c ^attempt "slurm-$job.out"
}
