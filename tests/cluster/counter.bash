# shellcheck shell=bash
# A job that counts until it is told to finish, for the tests of power events.

readonly NODES=(hb5u cmg-cv16)

# write_counter [DIRECTIVE]...: by default with two variants.
write_counter() {
    (($#)) || set -- '#EROS variant pair --nodes=2 --gpus-per-node=1' \
        '#EROS variant single --nodes=1 --gpus-per-node=1'
    printf '%s\n' '#!/bin/bash' "$@" '#EROS output results' >counter.sbatch
    cat >>counter.sbatch <<'SCRIPT'
count=$(cat "$EROS_CHECKPOINT_DIR/count" 2>/dev/null || echo 0)
echo "attempt $EROS_ATTEMPT: $EROS_VARIANT from $count of ${EROS_CHECKPOINT_VARIANT:-nothing}"
save() {
    echo "$count" >"$EROS_CHECKPOINT_DIR/count" && eros checkpoint "$@" && echo "saved $count"
}
trap '[[ $DEAF ]] || { save; exit 0; }' TERM
count=$((count + 100))
save --wait
((SLURM_JOB_NUM_NODES == 1)) || srun --overlap sleep 600 &
until [[ -e /var/tmp/finish-$SLURM_JOB_ID ]]; do
    sleep 0.2 &
    wait $!
    count=$((count + 1))
done
mkdir results
echo "$EROS_VARIANT in attempt $EROS_ATTEMPT" >"results/$SLURM_JOB_ID"
touch "/var/tmp/finished-$SLURM_JOB_ID"
SCRIPT
}

# submit_counter [OPTION]...: sets $job.
submit_counter() {
    [[ -e counter.sbatch ]] || write_counter
    job=$(as_user user1 sbatch --parsable "$@" counter.sbatch)
}

# log_has PATTERN
log_has() {
    grep -E "$1" "slurm-$job.out"
}

# attempt_runs NUMBER VARIANT: and has committed a checkpoint.
attempt_runs() {
    sed -n "/^attempt $1: $2 /,\$p" "slurm-$job.out" | grep '^saved'
}

start_counter() {
    submit_counter "$@"
    wait_until 60 attempt_runs 1 '.*'
}

ask_to_finish() {
    local node
    for node in "${NODES[@]}"; do
        touch "$EROS_SANDBOX/$node/var/tmp/finish-$job"
    done
}

# finishes_as VARIANT ATTEMPT
finishes_as() {
    ask_to_finish
    wait_until 60 job_is "$job" COMPLETED
    prints "$1 in attempt $2" cat "results/$job"
}

batch_host() {
    as_root squeue -h -j "$job" -o %B
}

other_than() {
    printf '%s\n' "${NODES[@]}" | grep -vxF "$1"
}

# record_has JQ_FILTER TEXT
record_has() {
    prints "$2" jq -r "$1" "eros-$job.json"
}

# node_shows NODE PATTERN, which is matched against "STATE|ACTIVE FEATURES|REASON".
node_shows() {
    local shown
    shown=$(as_root sinfo -hN -n "$1" -o '%t|%b|%E')
    [[ $shown =~ $2 ]] || { echo "$1 shows '$shown', not '$2'" >&2 && false; }
}

# erosd_said PATTERN
erosd_said() {
    grep -E "$1" "$EROS_SANDBOX/eros/log/erosd.log"
}

# status_has PATTERN
status_has() {
    as_root eros status | grep -E "$1"
}

# stays SECONDS COMMAND...: whether the command succeeds all that time.
stays() {
    local deadline=$((SECONDS + $1))
    while ((SECONDS <= deadline)); do
        "${@:2}" >/dev/null || return
        sleep 0.2
    done
}

counter_processes_on() {
    on_node "$1" pgrep -u user1 -c || true
}

# A node that was still shutting down at the last try is off by the next.
is_on_and_idle() {
    sandbox on "$1" && node_is "$1" idle
}

# Leaves both nodes idle, and the logs that a case searches empty.
restore_cluster() {
    local node
    sandbox on eros
    as_root scancel -u user1
    for node in "${NODES[@]}"; do
        [[ ! -e $EROS_SANDBOX/$node/frozen ]] || sandbox thaw "$node"
        sandbox mend "$node"
        sandbox on "$node"
    done
    for node in "${NODES[@]}"; do
        wait_until 90 is_on_and_idle "$node"
    done
    : >"$EROS_SANDBOX/eros/log/erosd.log"
}

setup() {
    cluster_setup
    restore_cluster
}
