#!/usr/bin/env bats
# Jobs keep coming while faults strike, and no admin helps.
#
# A long run: EROS_CHAOS_FAULTS=200 EROS_CHAOS_SEED=7 make check TESTS=tests/cluster/chaos.bats
# After a failure, chaos-SEED/ in the build folder has the logs and the jobs' files.

load helpers
load chaos

SEED=${EROS_CHAOS_SEED:-12} # whose first fault is sure to strike the first job
STEPS=12
BACKLOG=2
LADDERS=('pair,single' pair single 'pair,single' shared)

setup_file() {
    sandbox_up --disk 64 --slurm-conf MinJobAge=86400 \
        --eros-conf '[cluster]' --eros-conf 'LossTimeout = 4s' --eros-conf 'PromoteAfter = 2s'
}

teardown() {
    cluster_teardown
    [[ -z ${BATS_TEST_COMPLETED-}${BATS_TEST_SKIPPED-} ]] || return 0
    local kept=$EROS_BUILD/chaos-$SEED
    rm -rf "$kept"
    cp -r "$BATS_TEST_TMPDIR" "$kept"
    (cd "$EROS_SANDBOX" && cp -r --parents ./*/log "$kept")
    as_root scontrol show job >"$kept/jobs"
    as_root scontrol show node >"$kept/nodes"
}

jobs_in() {
    as_root squeue -h -t "$1" -o %i
}

# Jobs that need both nodes may wait for long, and would leave the faults nothing to strike.
count_backlog() {
    as_root squeue -h -t pending,running -o %k | grep -cvx pair
}

# Whoever sees COMPLETED must find the results.
keep_backlog() {
    local job waiting ladder
    for job in $(jobs_in completed); do
        [[ -e eros-$job.json ]] || echo "job $job was COMPLETED before its results came" >>early
    done
    for ((waiting = $(count_backlog || true); waiting < BACKLOG; waiting++)); do
        job=$((submitted + 1))
        ladder=${LADDERS[job % ${#LADDERS[@]}]}
        EROS_VARIANTS=$ladder prints $job as_user user1 \
            sbatch --parsable -J "chaos-$job-job" --comment "$ladder" chaos.sbatch $STEPS
        submitted=$job
    done
}

slurm_has_saved_every_job() {
    as_root grep -q "chaos-$submitted-job" /var/spool/slurmctld/job_state
}

expected_digest() {
    local digest step
    digest=chaos-$1-job$(<salt)
    for ((step = 0; step < STEPS; step++)); do
        digest=$(md5sum <<<"$digest" | head -c 32)
    done
    echo "$digest"
}

# Prints what is wrong with a job. Only its last attempt may have completed or delivered anything.
faults_of_job() {
    local state attempt nodes task
    state=$(as_root squeue -h -t all -j "$1" -o %T)
    [[ $state == COMPLETED ]] || { echo "is $state" && return; }
    read -r attempt nodes < <(jq -r '.attempts
        | select(map(.outcome) | .[-1] == "completed" and all(.[:-1][]; . == "interrupted"))
        | "\(length) \(if .[-1].variant == "pair" then 2 else 1 end)"' "eros-$1.json") ||
        { echo 'has a wrong record of attempts' && return; }
    diff <(grep -r '' results --include "chaos-$1-job.*" | sort) <(
        for ((task = 0; task < nodes; task++)); do
            echo "results/chaos-$1-job.attempt-$attempt.task-$task:$(expected_digest "$1")"
        done
    ) || echo 'has wrong results'
    [[ $(grep -cx "attempt $attempt is done" "slurm-$1.out") == 1 ]] || echo 'has a wrong log'
    grep -oP '^attempt \K\d+(?= runs)' "slurm-$1.out" | sort -Cnu || echo 'has a log out of order'
}

# Daemons that neither stopped nor were killed, and GPUs that Slurm has lost count of.
damage() {
    cat "$EROS_SANDBOX"/*/log/*.log |
        grep -aP 'init: \S+ ended with status (?!0$|137$)|bad node_offset' || true
}

@test "every job completes exactly once" {
    submitted=0
    cp "$BATS_TEST_DIRNAME/chaos.sbatch" .
    echo "seed $SEED" >salt
    keep_backlog
    wait_until 60 grep -q 'begins at step' slurm-1.out
    play_faults keep_backlog < <(plan_faults "$SEED" "${EROS_CHAOS_FAULTS:-${#FAULTS[@]}}") >faults
    wait_until 300 prints '' jobs_in pending,running,completing || true

    for ((job = 1; job <= submitted; job++)); do
        faults_of_job $job | sed "s/^/job $job /"
    done >wrong
    prints '' cat wrong
    [[ ! -e early ]]
    prints '' damage
    wait_until 30 node_is hb5u idle
    wait_until 30 node_is cmg-cv16 idle
    attempts=$(jq -s 'map(.attempts | length) | add' eros-*.json)
    ((attempts > submitted))
    echo "# seed $SEED: $submitted jobs in $attempts attempts, $SECONDS s" >&3
}
