#!/usr/bin/env bats
# Checkpoints follow the job, down the ladder and up again.
# shellcheck disable=SC2154 # counter.bash sets $job

load helpers
load counter

setup_file() {
    sandbox_up --eros-conf '[cluster]' --eros-conf 'LossTimeout = 5s' --eros-conf 'PromoteAfter = 8s'
}

@test "the parts that two nodes commit are joined for the next attempt" {
    cat >counter.sbatch <<'SCRIPT'
#!/bin/bash
#EROS variant pair --nodes=2
#EROS variant single --nodes=1
echo "attempt $EROS_ATTEMPT: $EROS_VARIANT has" $(cd "$EROS_CHECKPOINT_DIR" && cat -- */part | sort)
srun sh -c 'cd "$EROS_CHECKPOINT_DIR" && mkdir -p $SLURM_PROCID && hostname >$SLURM_PROCID/part'
eros checkpoint --wait && echo saved
sleep 600
SCRIPT
    start_counter
    sandbox halt hb5u
    wait_until 60 log_has '^attempt 2: single has cmg-cv16 hb5u$'
}

@test "a plug pulled during an upload or a write leaves the previous checkpoint whole" {
    cat >counter.sbatch <<'SCRIPT'
#!/bin/bash
#EROS variant single --nodes=1
cd "$EROS_CHECKPOINT_DIR"
echo "attempt $EROS_ATTEMPT: single has" $(ls) $(cat step)
((EROS_ATTEMPT == 1)) || exit 0
echo first >step
eros checkpoint --wait && echo saved
until [[ -e /var/tmp/finish-$SLURM_JOB_ID ]]; do sleep 0.1; done
echo second >step
head -c 20M /dev/urandom >weights
eros checkpoint && echo 'training goes on'
echo third >step
sleep 600
SCRIPT
    start_counter
    node=$(batch_host)
    link=$(on_node "$node" ip -j route | jq -r '.[0].dev')
    on_node "$node" tc qdisc add dev "$link" root tbf rate 2mbit burst 32k latency 50ms
    ask_to_finish
    wait_until 30 log_has '^training goes on$'
    wait_until 30 bash -c "find '$EROS_SANDBOX/eros/var/lib/eros/private/blobs' -size +256k | grep ."
    sandbox off "$node"
    wait_until 60 log_has '^attempt 2: single has step first$'
}

@test "with promote a job moves up once a node has stayed on, and not while it flaps" {
    write_counter '#EROS variant pair --nodes=2' '#EROS variant single --nodes=1' '#EROS promote'
    sandbox halt hb5u
    start_counter
    for _ in 1 2 3; do
        sandbox on hb5u
        wait_until 30 node_is hb5u idle
        sandbox halt hb5u
        stays 2 job_is "$job" RUNNING
    done
    run ! log_has '^attempt 2'
    sandbox on hb5u
    wait_until 60 attempt_runs 2 pair
    log_has '^attempt 2: pair from [0-9]+ of single$'
    finishes_as pair 2
    record_has '.attempts[0].reason' 'moving up to variant pair'
}

@test "without promote a job stays where it is" {
    sandbox halt hb5u
    start_counter
    sandbox on hb5u
    wait_until 30 node_is hb5u idle
    stays 11 job_is "$job" RUNNING
    finishes_as single 1
}

@test "a job that cannot be launched stops after five tries and says why" {
    write_counter '#EROS variant single --nodes=1' '#EROS input big'
    head -c 30M /dev/urandom >big
    sandbox stop hb5u eros-agent
    # The reserve and its margin take 20 MiB of this.
    on_node hb5u mount -t tmpfs -o size=40M,mode=755 small /var/spool/eros
    sandbox start hb5u eros-agent
    submit_counter --nodelist=hb5u
    wait_until 90 job_is "$job" FAILED
    run -0 as_root eros status --job "$job"
    [[ ${lines[4]} =~ ^attempt\ 5:.*(space|full).*giving\ up\ after\ 5\ tries$ ]]
    log_has 'giving up after 5 tries'
    sandbox halt hb5u
}
