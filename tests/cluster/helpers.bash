# shellcheck shell=bash
# Loaded by every cluster test. A file calls sandbox_up in its setup_file and has that sandbox
# to itself. Each case starts in an empty folder that user1 owns.
#
# To run one file: make check TESTS=tests/cluster/sandbox.bats

bats_require_minimum_version 1.5.0

# Prints why cluster tests cannot run here, or nothing.
reason_to_skip() {
    if [[ ${EROS_TEST_CLUSTER-} == no ]]; then
        echo 'EROS_TEST_CLUSTER is no'
    elif ((EUID != 0)); then
        echo 'the sandbox needs root'
    fi
}

# Daemons may not answer, so every call has a time limit.
sandbox() {
    timeout "${SANDBOX_TIMEOUT:-120}" "${EROS_TEST_BINDIR:?run make check}/eros-sandbox" "$@"
}

# sandbox_up [OPTION]...
sandbox_up() {
    [[ -z $(reason_to_skip) ]] || return 0
    export EROS_SANDBOX=$BATS_FILE_TMPDIR/sandbox
    chmod 755 "$BATS_RUN_TMPDIR"
    [[ ${EROS_TEST_ACCOUNTING-} != yes ]] || set -- --accounting "$@"
    if [[ ${EROS_TEST_ASAN-} ]]; then
        sanitized_sandbox_up "$@"
    else
        sandbox up "$@"
    fi
}

# slurmctld gets the sanitizer's heap. slurmd does not, since slurmstepd can hang with it.
# Slurm's leaks are not ours to judge, and make check-leaks tells ours from them.
sanitized_sandbox_up() {
    local options=handle_sigill=1:detect_leaks=0:log_path=/run/sandbox/log/sanitizer
    sandbox up --env "slurmctld:LD_PRELOAD=$EROS_TEST_ASAN" --env "slurmctld:ASAN_OPTIONS=$options" \
        --env "slurmd:ASAN_OPTIONS=$options:verify_asan_link_order=0" "$@"
    chmod 1777 "$EROS_SANDBOX"/*/log
}

# Ours look for leaks as they stop. Then any report of a sanitizer is a failure.
no_sanitizer_reports() {
    local host
    sandbox stop eros erosd || true
    for host in hb5u cmg-cv16; do
        sandbox stop $host eros-agent || true
    done
    ! grep -sv 'WARNING: .*swapcontext' "$EROS_SANDBOX"/*/log/sanitizer.* | grep .
}

sandbox_down() {
    local status=0
    [[ -z $(reason_to_skip) ]] || return 0
    [[ -z ${EROS_TEST_ASAN-} ]] || no_sanitizer_reports || status=1
    sandbox down && return $status
}

as_root() {
    sandbox exec "$@"
}

# as_user NAME COMMAND...
as_user() {
    sandbox exec --user "$@"
}

# on_node NODE COMMAND...
on_node() {
    sandbox exec --node "$@"
}

# wait_until SECONDS COMMAND...
wait_until() {
    local deadline=$((SECONDS + $1)) tries=0 last
    until last=$("${@:2}" 2>&1); do
        if ((SECONDS > deadline)); then
            echo "still false after $1 s: ${*:2}${last:+$'\n'$last}" >&2
            return 1
        fi
        # Polling is most of what the suite costs, so a long wait polls less.
        sleep 0.$((++tries < 10 ? 2 : 6))
    done
}

# prints TEXT COMMAND...: whether the command succeeds with just this output.
prints() {
    local actual
    actual=$("${@:2}") && [[ $actual == "$1" ]] && return
    echo "expected '$1', got '$actual'" >&2
    return 1
}

# node_is NODE STATE, with the state as sinfo's %t has it.
node_is() {
    prints "$2" as_root sinfo -hN -n "$1" -o %t
}

# job_is ID STATE, with the state as squeue's %T has it.
job_is() {
    prints "$2" as_root squeue -h -t all -j "$1" -o %T
}

# power_log_has PATTERN: the log of magic packets and of requests.
power_log_has() {
    grep -E "$1" "$EROS_SANDBOX/rack/power.log"
}

show_daemon_logs() {
    as_root timeout 5 sinfo -N -o '%N %t %b %E' || true
    as_root timeout 5 squeue -t all || true
    tail -n 25 "$EROS_SANDBOX"/*/log/{slurm*,eros*}.log "$EROS_SANDBOX/rack/power.log" \
        2>/dev/null || true
}

# A file with a setup or teardown of its own calls these from it.
cluster_setup() {
    [[ -z $(reason_to_skip) ]] || skip "$(reason_to_skip)"
    as_root chown user1: "$BATS_TEST_TMPDIR"
    cd "$BATS_TEST_TMPDIR" || return
}

cluster_teardown() {
    cd /
    [[ ${BATS_TEST_COMPLETED-} || -n $(reason_to_skip) ]] || show_daemon_logs
}

setup() {
    cluster_setup
}

teardown() {
    cluster_teardown
}

teardown_file() {
    sandbox_down
}
