# shellcheck shell=bash
# What a sandbox consists of, and how its processes are started and found.

SANDBOX=$(realpath -m "${EROS_SANDBOX:-/var/lib/eros-sandbox}")
readonly SANDBOX
readonly MARKER=$SANDBOX/eros-sandbox
readonly CONTROLLER=eros
NODES=(hb5u cmg-cv16)
readonly RELAY=relay
PATH=$PATH:/usr/sbin:/sbin

say() {
    echo "eros-sandbox: $*" >&2
}

die() {
    say "$@"
    exit 1
}

misuse() {
    say "$*; see eros-sandbox --help"
    exit 2
}

# is_among WORD LIST...
is_among() {
    local item
    for item in "${@:2}"; do
        [[ $item != "$1" ]] || return 0
    done
    return 1
}

# poll SECONDS COMMAND...
poll() {
    local deadline=$((SECONDS + $1))
    until "${@:2}"; do
        ((SECONDS <= deadline)) || return 1
        sleep 0.05
    done
}

is_gone() {
    [[ ! -e /proc/$1 ]]
}

find_hosts() {
    [[ ! -e $SANDBOX/more-nodes ]] || mapfile -t -O 2 NODES <"$SANDBOX/more-nodes"
    HOSTS=("$CONTROLLER" "${NODES[@]}")
    [[ ! -d $SANDBOX/$RELAY ]] || HOSTS+=("$RELAY")
}

is_stock() {
    [[ -e $SANDBOX/stock ]]
}

# detach LOG COMMAND...: starts a process that holds none of the caller's terminal, open files
# or environment.
detach() (
    local fd
    exec </dev/null >>"$1" 2>&1
    for fd in "/proc/$BASHPID/fd"/*; do
        fd=${fd##*/}
        ((fd <= 2)) || exec {fd}>&-
    done
    cd /
    exec setsid --fork env -i --default-signal PATH="$PATH" EROS_SANDBOX="$SANDBOX" "${@:2}"
)

# Called while /proc is still the machine's, so that the id is valid outside the namespace.
record_init() {
    local pid _
    read -r pid _ </proc/self/stat
    echo "$pid" >"$SANDBOX/$1/init.pid"
}

# Prints the id of the first process of a host or of the rack, or fails if there is none.
# The id may have been given to another process since, hence the look at its environment.
init_of() {
    local pid
    {
        read -r pid <"$SANDBOX/$1/init.pid" &&
            grep -qzxF "EROS_SANDBOX=$SANDBOX" "/proc/$pid/environ" &&
            grep -qzxE 'init-(rack|host)' "/proc/$pid/cmdline"
    } 2>/dev/null && echo "$pid"
}

is_on() {
    init_of "$1" >/dev/null
}

# The kernel ends every process of a namespace with its first.
kill_init() {
    local pid
    pid=$(init_of "$1") || return 0
    kill -KILL "$pid" 2>/dev/null || true
    poll 30 is_gone "$pid" || die "process $pid of $1 does not end"
    rm -f "$SANDBOX/$1/init.pid"
}

processes_of() {
    local pid namespace
    pid=$(init_of "$1") && namespace=$(stat -Lc %i "/proc/$pid/ns/pid") || return
    ps -eo pid=,pidns= | awk -v wanted="$namespace" '$2 == wanted { print $1 }'
}

require_host() {
    is_among "$1" "${HOSTS[@]}" || die "there is no host '$1'; there are ${HOSTS[*]}"
    is_on rack || die "no sandbox is up in $SANDBOX: run eros-sandbox up, or set EROS_SANDBOX"
}

require_running() {
    require_host "$1"
    is_on "$1" || die "$1 is off"
    [[ ! -e $SANDBOX/$1/frozen ]] || die "$1 is frozen"
}
