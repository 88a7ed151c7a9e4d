# shellcheck shell=bash
# The rack: namespaces that hold the switches, the small disks and, nested, every host's processes.
# Its operator stands outside and works the power switches for those who ask through a pipe.

readonly REQUESTS=$SANDBOX/rack/requests

# Ends, and every host with it, if the sandbox's folder is removed.
run_rack() {
    exec 3>"$REQUESTS"
    create_switches
    start_delays
    mount_small_disks
    if has_lan; then
        "$STAGE$LIBEXECDIR/sandbox/nic" lan >&3 &
    fi
    record_init rack
    while [[ -e $MARKER ]]; do
        sleep 1
    done
}

start_rack() {
    mkdir "$SANDBOX/rack"
    mkfifo -m 666 "$REQUESTS"
    detach "$SANDBOX/rack/init.log" unshare --net --mount --propagation slave --pid --fork \
        --kill-child "$SELF" init-rack
    detach "$SANDBOX/rack/init.log" "$SELF" init-operator
    poll 20 rack_has_answered || true
    is_on rack && return
    : <>"$REQUESTS" # or the operator would wait for the rack for good
    die "cannot create namespaces: $(<"$SANDBOX/rack/init.log")"
}

rack_has_answered() {
    [[ -s $SANDBOX/rack/init.pid || -s $SANDBOX/rack/init.log ]]
}

stop_rack() {
    kill_init rack
    [[ ! -e $SANDBOX/rack/power.log ]] || flock --timeout 5 "$SANDBOX/rack/power.log" true || true
}

in_rack() {
    nsenter --target "$(init_of rack)" --net --mount "$@"
}

# The pipe closes when the rack ends. The lock shows stop_rack that requests are still under way.
run_operator() {
    local action subject sender
    exec 4>>"$SANDBOX/rack/power.log"
    flock 4
    while read -r action subject sender; do
        serve_request "$action" "$subject" "$sender" 2>&1 | stamp_lines >&4 &
    done <"$REQUESTS"
}

serve_request() {
    case $1 in
    magic) hear_magic_packet "$2" "$3" ;;
    on | off | halt | freeze | thaw) echo "$3 asks: $1 $2" && "$SELF" "$1" "$2" ;;
    esac
}

# Runs on a host, which cannot reach the switches itself.
command_request() {
    is_among "${1-}" on off halt freeze thaw || misuse "request takes on, off, halt, freeze or thaw"
    [[ -p /run/sandbox/requests ]] || die "request works only on a host of the sandbox"
    is_among "${2:-$HOSTNAME}" "${NODES[@]}" || die "there is no node '${2:-$HOSTNAME}'"
    echo "$1 ${2:-$HOSTNAME} $HOSTNAME" >/run/sandbox/requests
}
