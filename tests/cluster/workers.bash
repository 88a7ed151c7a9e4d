# shellcheck shell=bash
# Workers of eros-kg split, started by hand on the sandbox's controller. Load it after helpers.
# $workers is what a leader takes as --workers.

forget_workers() {
    worker_jobs=() workers=
}

# worker_address N: where the case's Nth worker listens, from 0.
worker_address() {
    echo "127.0.0.1:$((21000 + 10 * BATS_TEST_NUMBER + $1))"
}

# spawn_worker NAME ARGUMENT...: logs to NAME.log, and leaves its pid in the sandbox in NAME.pid.
spawn_worker() {
    local address
    address=$(worker_address ${#worker_jobs[@]})
    # shellcheck disable=SC2016
    as_user user1 sh -c '"$@" & echo $! >"$0.pid"; wait $!' "$1" "${PROGRAM:-eros-kg}" split worker \
        --listen "$address" --threads 1 "${@:2}" 2>"$1.log" 3>&- &
    worker_jobs+=($!)
    workers+=${workers:+,}$address
}

# Fails if a worker has.
await_workers() {
    local job
    for job in "${worker_jobs[@]}"; do
        wait "$job"
    done
    forget_workers
}

# lead_without_room ARGUMENT...: starts a leader, as $leader, and returns once it has found that it
# cannot hold both branches. It alone sees ./meminfo, and gets its room back for the text branch.
lead_without_room() {
    echo 'MemAvailable: 100000 kB' >meminfo
    as_root unshare --mount sh -c 'mount --bind meminfo /proc/meminfo && exec "$@"' sh \
        runuser -u user1 -- eros-kg split "$@" 2>leader.log 3>&- &
    # shellcheck disable=SC2034
    leader=$!
    wait_until 30 grep 'cannot hold both branches' leader.log
    echo 'MemAvailable: 9000000 kB' >meminfo
}
