# shellcheck shell=bash
# For the tests of what a job's work outlasts. Load it after helpers and jobs.

# A line for a script, which then waits until the test calls open_gate.
# shellcheck disable=SC2016,SC2034
GATE='until [[ -e /var/tmp/gate-$SLURM_JOB_ID ]]; do sleep 0.1; done'

# open_gate NODE
open_gate() {
    touch "$EROS_SANDBOX/$1/var/tmp/gate-$id"
}

# start SBATCH_ARGUMENT...: sets $id.
start() {
    id=$(submit "$@")
}

# await_log PATTERN [SECONDS]
await_log() {
    wait_until "${2:-60}" grep -sE "$1" "slurm-$id.out"
}

# kept_shows JQ_FILTER TEXT
kept_shows() {
    prints "$2" jq -r "$1" <(as_user user1 eros fetch "$id" --list --json)
}

# await_holders LIST: of the newest checkpoint.
await_holders() {
    wait_until 60 kept_shows '.items[0].holders | sort | join(",")' "$1"
}

batch_host() {
    field "$id" batchhost
}

other_than() {
    printf '%s\n' hb5u cmg-cv16 | grep -vxF "$1"
}

# unplug NODE: and wait until erosd knows.
unplug() {
    sandbox off "$1"
    wait_until 60 has_feature "$1" power_off
}

teardown() {
    cluster_teardown
    cancel_jobs
}
