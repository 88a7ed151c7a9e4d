# shellcheck shell=bash
# A host's power switch.

# One change at a time, since magic packets come in bursts and at any moment.
# The turn lasts until the process ends.
take_turn() {
    exec 5<"$SANDBOX/$1"
    flock 5
}

start_boot() {
    local uptime _
    release_freezer "$1"
    disconnect_host "$1"
    rm -rf "${SANDBOX:?}/$1"/{daemons,init.pid}
    mkdir "$SANDBOX/$1/daemons"
    IFS=. read -r uptime _ </proc/uptime
    detach "$SANDBOX/$1/log/init.log" nsenter --target "$(init_of rack)" --pid --mount \
        unshare --net --mount --uts --ipc --pid --time --boottime "-$uptime" --fork --kill-child \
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
    kill_init "$1"
    release_freezer "$1"
}

command_halt() {
    is_on "$1" || return 0
    require_running "$1"
    local daemon
    for daemon in $(daemons_of "$1" | tac); do
        stop_daemon "$1" "$daemon" 45
    done
    command_off "$1"
}

# A cgroup stops processes without their knowledge; SIGSTOP and SIGCONT would be seen.
# It exists only while the host is frozen, and the link named frozen points to it.
command_freeze() {
    take_turn "$1"
    [[ ! -e $SANDBOX/$1/frozen ]] || return 0
    require_running "$1"
    local init hierarchy freezer
    init=$(init_of "$1")
    hierarchy=$(findmnt -fno TARGET -t cgroup2) || die "freeze needs a mounted cgroup2 hierarchy"
    freezer=$hierarchy$(sed -n 's/^0:://p' "/proc/$init/cgroup")/eros-sandbox-$init
    mkdir "$freezer"
    ln -s "$freezer" "$SANDBOX/$1/frozen"
    update_ports "$1"
    echo 1 >"$freezer/cgroup.freeze"
    poll 20 gather_frozen "$1" || die "$1 does not freeze"
}

# Succeeds once a pass finds everything frozen already, since a process may fork during one.
gather_frozen() {
    local freezer=$SANDBOX/$1/frozen pid status=0
    grep -qx 'frozen 1' "$freezer/cgroup.events" || status=1
    for pid in $(processes_of "$1" | grep -vxFf "$freezer/cgroup.procs"); do
        # A zombie is never listed in a cgroup.
        grep -qsP '^State:\t[^Z]' "/proc/$pid/status" || continue
        echo "$pid" 2>/dev/null >"$freezer/cgroup.procs" || true
        status=1
    done
    return $status
}

empty_freezer() {
    local pid
    while read -r pid; do
        echo "$pid" 2>/dev/null >"$1/../cgroup.procs" || true
    done <"$1/cgroup.procs"
    rmdir "$1" 2>/dev/null
}

# release_freezer HOST [COMMAND]...: the command runs just before the processes do.
release_freezer() {
    local freezer
    freezer=$(readlink "$SANDBOX/$1/frozen") || return 0
    rm "$SANDBOX/$1/frozen"
    "${@:2}"
    [[ -d $freezer ]] || return 0
    echo 0 >"$freezer/cgroup.freeze"
    poll 10 empty_freezer "$freezer" || die "cannot remove $freezer"
}

command_thaw() {
    take_turn "$1"
    is_on "$1" || die "$1 is off"
    release_freezer "$1" update_ports "$1"
}
