#!/usr/bin/env bats
# Jobs keep coming while faults strike, and no admin helps.
#
# A long run: EROS_CHAOS_FAULTS=200 EROS_CHAOS_SEED=7 make check TESTS=tests/cluster/chaos.bats
# EROS_CHAOS_HOME=yes, or apart, runs it on a home's lines; EROS_CHAOS_SIZE=500M sizes a checkpoint.
# After a failure, chaos-SEED/ in the build folder has the logs and the jobs' files.

load helpers
load chaos

SEED=${EROS_CHAOS_SEED:-6} # whose first fault is sure to strike the first job
STEPS=12
BACKLOG=2
LADDERS=('pair,single' pair single 'pair,single' shared)
BYTES=$(numfmt --from=si "${EROS_CHAOS_SIZE:-50K}")
PACE=$((1 + BYTES / 250000000)) # steps, saves and faults slow down for checkpoints that take seconds
OPTIONS=()
case ${EROS_CHAOS_HOME-} in
'') ;;
yes) OPTIONS+=(--home) ;;
*) OPTIONS+=(--home="$EROS_CHAOS_HOME") ;;
esac
# A disk that can be filled is in memory, so it has no room for large checkpoints.
((BYTES > 1000000)) || OPTIONS+=(--disk 64) FAULTS+=(fill)

setup_file() {
    sandbox_up "${OPTIONS[@]}" --slurm-conf MinJobAge=86400 \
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
            sbatch --parsable -J "chaos-$job-job" --comment "$ladder" chaos.sbatch \
            $STEPS "$((PACE * 500))e-3" "$BYTES" $((PACE * 2))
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

# Prints the number of the attempt that wrote each of the job's own lines in these files.
attempts_in() {
    grep -ahoP '^(task \d+ of )?attempt \K\d+' "$@"
}

# faults_of_log JOB LAST_ATTEMPT. The end of an attempt's log, if it came late, is in a file of its
# own, which the log names.
faults_of_log() {
    local late
    grep -qx "attempt $2 is done" "slurm-$1.out"* || echo 'has a log without its end'
    attempts_in "slurm-$1.out" | sort -Cn || echo 'has a log out of order'
    grep -ahE '^(task|attempt) ' "slurm-$1.out"* | sort | uniq -d | sed 's/^/has a line twice: /'
    grep -ah 'is damaged$' "slurm-$1.out"* || true
    for late in "slurm-$1.out".attempt-*; do
        [[ -e $late ]] || continue
        ! attempts_in "$late" | grep -qvx "${late##*-}" || echo "has wrong lines in $late"
        grep -aq "^eros: .* missing .*\.${late##*.}$" "slurm-$1.out" || echo "does not name $late"
    done
}

# Prints what is wrong with a job. Its results must be those of the last attempt that began the
# script, though they may have come after a requeue.
faults_of_job() {
    local state attempt variant task tasks=1 _
    state=$(as_root squeue -h -t all -j "$1" -o %T)
    [[ $state == COMPLETED ]] || { echo "is $state" && return; }
    read -r _ attempt _ variant < <(grep -ahP '^attempt \d+ runs' "slurm-$1.out"* | sort -rnk 2) ||
        { echo 'has no log' && return; }
    [[ $variant != pair ]] || tasks=2
    jq -e --argjson last "$attempt" '.attempts | map(select(.outcome != "interrupted"))
        | length == 1 and .[0].outcome == "completed" and .[0].attempt >= $last' "eros-$1.json" \
        >/dev/null || echo 'has a wrong record of attempts'
    diff <(grep -r '' results --include "chaos-$1-job.*" | sort) <(
        for ((task = 0; task < tasks; task++)); do
            echo "results/chaos-$1-job.attempt-$attempt.task-$task:$(expected_digest "$1")"
        done
    ) || echo 'has wrong results'
    faults_of_log "$1" "$attempt"
}

# Prints the processes and results of jobs that are still on a node.
stranded_on() {
    on_node "$1" sh -c 'pgrep -au user1; find /var -name "chaos-*-job.attempt-*" 2>/dev/null; :'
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
    plan_faults "$SEED" "${EROS_CHAOS_FAULTS:-${#FAULTS[@]}}" "$PACE" >plan
    play_faults keep_backlog <plan >faults
    wait_until $((300 * PACE)) prints '' jobs_in pending,running,completing || true

    for ((job = 1; job <= submitted; job++)); do
        faults_of_job $job | sed "s/^/job $job /"
    done >wrong
    prints '' cat wrong
    [[ ! -e early ]]
    prints '' damage
    for node in "${NODES[@]}"; do
        wait_until 30 node_is "$node" idle
        wait_until 60 prints '' stranded_on "$node"
    done
    attempts=$(jq -s 'map(.attempts | length) | add' eros-*.json)
    ((attempts > submitted))
    echo "# seed $SEED: $submitted jobs in $attempts attempts, $SECONDS s" >&3
}
