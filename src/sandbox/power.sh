# shellcheck shell=bash
# A host's power switch.

# One change at a time, since magic packets come in bursts and at any moment.
# The turn lasts until the process ends.
take_turn() {
    exec 5<"$SANDBOX/$1"
    flock 5
}

# Only a host's init goes into its cgroup, so that those who wait for the host to end are never frozen.
start_boot() {
    local uptime _ cgroup freezer='' cpu=''
    release_cgroups "$1"
    disconnect_host "$1"
    rm -rf "${SANDBOX:?}/$1"/{daemons,init.pid}
    mkdir "$SANDBOX/$1/daemons"
    cgroup=$(create_cgroup) && ln -s "$cgroup" "$SANDBOX/$1/cgroup"
    if has_freezers && is_among "$1" "${NODES[@]}"; then
        freezer=$(create_freezer) || die "cannot create a cgroup for $1's jobs"
        ln -s "$freezer" "$SANDBOX/$1/freezer"
    fi
    if divides_cpus && is_among "$1" "${NODES[@]}"; then
        cpu=$(create_cpu_cgroup) || die "cannot create a cgroup for $1's CPUs"
        ln -s "$cpu" "$SANDBOX/$1/cpu"
    fi
    IFS=. read -r uptime _ </proc/uptime
    # shellcheck disable=SC2016
    detach "$SANDBOX/$1/log/init.log" \
        bash -c "$(declare -f poll remove_cgroup)"'
            "${@:3}"; for folder in "$0" "$1" "$2"; do poll 10 remove_cgroup "$folder"; done' \
        "$cgroup" "$freezer" "$cpu" \
        nsenter --target "$(init_of rack)" --pid --mount \
        unshare --net --mount --uts --ipc --pid --time --boottime "-$uptime" --fork --kill-child \
        bash -c '[[ -z $0 ]] || echo 0 >"$0/cgroup.procs"; exec "$@"' "$cgroup" \
        "$SELF" init-host "$1"
}

boot_has_ended() {
    [[ -e $SANDBOX/$1/daemons/booted ]] || ! is_on rack ||
        { [[ -s $SANDBOX/$1/init.pid ]] && ! is_on "$1"; }
}

await_boot() {
    poll 60 boot_has_ended "$1" && is_on "$1" && return
    die "$1 does not boot: $(tail -n 5 "$SANDBOX/$1/log/init.log")"
}

command_on() {
    take_turn "$1"
    is_on "$1" || start_boot "$1"
    await_boot "$1"
}

# The link goes first, so that no peer sees a connection close.
command_off() {
    take_turn "$1"
    disconnect_host "$1"
    thaw_jobs "$1"
    kill_init "$1"
    release_cgroups "$1"
}

# As a desktop's Power Off: logind announces it and waits for its delay locks. Then the units stop
# in reverse order, each within its TimeoutStopSec, and the network goes last.
command_halt() {
    is_on "$1" || return 0
    require_running "$1"
    local daemon
    [[ $1 == "$CONTROLLER" ]] || stop_daemon "$1" logind 10 PWR
    for daemon in $(daemons_of "$1" | tac); do
        case $daemon in
        dbus | logind) ;;
        eros-agent) stop_daemon "$1" "$daemon" 900 ;;
        *) stop_daemon "$1" "$daemon" 90 ;;
        esac
    done
    command_off "$1"
}

# A cgroup stops processes without their knowledge; SIGSTOP and SIGCONT would be seen.
command_freeze() {
    take_turn "$1"
    [[ ! -e $SANDBOX/$1/frozen ]] || return 0
    require_running "$1"
    [[ -d $SANDBOX/$1/cgroup ]] || die "freeze needs a cgroup2 hierarchy that root can write to"
    cp -P "$SANDBOX/$1/cgroup" "$SANDBOX/$1/frozen"
    update_ports "$1"
    echo 1 >"$SANDBOX/$1/cgroup/cgroup.freeze"
    poll 20 gather_frozen "$1" || die "$1 does not freeze"
}

# What `exec` has started is on the host but outside its cgroup.
# Succeeds once a pass finds everything frozen already, since a process may fork during one.
gather_frozen() {
    local cgroup=$SANDBOX/$1/cgroup pid status=0
    grep -qx 'frozen 1' "$cgroup/cgroup.events" || status=1
    for pid in $(processes_of "$1" |
        grep -vxFf <(find "$cgroup/" -name cgroup.procs -exec cat {} +)); do
        # A zombie is never listed in a cgroup.
        grep -qsP '^State:\t[^Z]' "/proc/$pid/status" || continue
        echo "$pid" 2>/dev/null >"$cgroup/cgroup.procs" || true
        status=1
    done
    return $status
}

command_thaw() {
    take_turn "$1"
    is_on "$1" || die "$1 is off"
    [[ -e $SANDBOX/$1/frozen ]] || return 0
    rm "$SANDBOX/$1/frozen"
    update_ports "$1"
    echo 0 >"$SANDBOX/$1/cgroup/cgroup.freeze"
}
