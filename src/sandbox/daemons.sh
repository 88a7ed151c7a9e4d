# shellcheck shell=bash
# A host's init, which keeps its daemons running, and the commands that steer it.
# They meet in the host's daemons folder: NAME.pid while it runs, NAME.stopped to keep it down.

readonly MUNGE_SOCKET=/run/munge/munge.socket.2 BUS_SOCKET=/run/dbus/system_bus_socket
readonly LOGIND_READY=/run/sandbox/logind-ready
# What each daemon needs of those before it. The agent would look for logind again only after 10 s.
declare -rA NEEDS=([slurmctld]=$MUNGE_SOCKET [slurmd]=$MUNGE_SOCKET [logind]=$BUS_SOCKET
    [slurmdbd]=$MUNGE_SOCKET [eros-agent]="$MUNGE_SOCKET $LOGIND_READY")

# In the order in which they start.
daemons_of() {
    case $1 in
    "$CONTROLLER")
        echo munged
        ! has_accounting || printf '%s\n' mariadbd slurmdbd
        printf '%s\n' slurmctld erosd
        ;;
    "$RELAY") printf '%s\n' dbus munged logind eros-agent ;;
    *) printf '%s\n' dbus munged logind slurmd eros-agent ;;
    esac
}

# In a stock sandbox ours start at boot only once they have been started by hand.
starts_at_boot() {
    ! is_stock || [[ $2 != eros* || -e $SANDBOX/$1/$2.enabled ]]
}

# Slurm's daemons write their own logs, and repeat them on standard error.
exec_daemon() {
    local file variables=()
    for file in /run/sandbox/environment/"$1"{.up,}; do
        [[ ! -e $file ]] || mapfile -t -O ${#variables[@]} variables <"$file"
    done
    [[ $1 != slurmdbd ]] || variables+=("MYSQL_UNIX_PORT=$DATABASE_SOCKET")
    case $1 in
    munged) set -- munged --foreground --seed-file=/run/munge/seed ;;
    dbus) set -- dbus-daemon --nofork --config-file="$LIBEXECDIR/sandbox/bus.conf" ;;
    logind) set -- "$LIBEXECDIR/sandbox/logind" "$LOGIND_READY" ;;
    mariadbd) exec_database ;;
    slurmctld | slurmd | slurmdbd) exec &>"/run/sandbox/log/$1.stderr" && set -- "$1" -D ;;
    *) set -- "$SBINDIR/$1" ;;
    esac
    exec env --default-signal "${variables[@]}" "$@"
}

stamp_lines() {
    local line now
    while IFS= read -r line; do
        now=$EPOCHREALTIME
        printf '[%(%FT%T)T.%.3s] %s\n' "${now%.*}" "${now#*.}" "$line" || true
    done
}

supervise() {
    local control=/run/sandbox/daemons/$1 status
    set +e
    exec &> >(stamp_lines >>"/run/sandbox/log/$1.log")
    while true; do
        if [[ ! -e $control.stopped ]]; then
            exec_daemon "$1" &
            echo $! >"$control.pid"
            wait $! 2>/dev/null
            status=$?
            rm -f "$control.pid"
            echo "init: $1 ended with status $status"
        fi
        sleep 0.2
    done
}

# A socket's file appears before it takes connections. The flags are those of one that listens.
is_usable() {
    [[ -f $1 ]] || grep -q " 00010000 .* $1\$" /proc/net/unix
}

run_host() {
    local daemons daemon file
    join_cpu_cgroup "$1" system
    record_init "$1"
    mapfile -t daemons < <(daemons_of "$1")
    for daemon in "${daemons[@]}"; do
        starts_at_boot "$1" "$daemon" || touch "$SANDBOX/$1/daemons/$daemon.stopped"
    done
    if [[ -e $SANDBOX/$1/placeholder ]]; then
        EROS_PLACEHOLDER_GPU=$(<"$SANDBOX/$1/placeholder")
        export EROS_PLACEHOLDER_GPU
    fi
    echo "$1" >/proc/sys/kernel/hostname
    connect_host "$1"
    enter_root "$1"
    hash -r
    export SLURM_CONF=/etc/slurm/slurm.conf PATH=$BINDIR:$SBINDIR:$PATH

    for daemon in "${daemons[@]}"; do
        for file in ${NEEDS[$daemon]-}; do
            poll 20 is_usable "$file" || die "$daemon cannot start, since $file does not appear"
        done
        ! is_among slurmdbd "${daemons[@]}" || prepare_accounting_for "$daemon"
        supervise "$daemon" &
    done
    touch /run/sandbox/daemons/booted
    wait
}

require_daemon() {
    local daemons
    require_host "$1"
    mapfile -t daemons < <(daemons_of "$1")
    is_among "$2" "${daemons[@]}" || die "$1 has no daemon '$2'; it has ${daemons[*]}"
    is_on "$1" || die "$1 is off"
}

# Translates the id that a daemon has on its host to the one that it has on the machine.
pid_of() {
    local inner pid
    read -r inner 2>/dev/null <"$SANDBOX/$1/daemons/$2.pid" || return 1
    for pid in $(processes_of "$1"); do
        if grep -qsP "^NSpid:.*\t$inner\$" "/proc/$pid/status"; then
            echo "$pid"
            return
        fi
    done
    return 1
}

# stop_daemon HOST DAEMON SECONDS [SIGNAL]
stop_daemon() {
    local pid
    touch "$SANDBOX/$1/daemons/$2.stopped"
    pid=$(pid_of "$1" "$2") || return 0
    kill -"${4:-TERM}" "$pid" 2>/dev/null || true
    poll "$3" is_gone "$pid" && return
    say "$2 on $1 did not stop within $3 s, and is killed"
    kill -KILL "$pid" 2>/dev/null || true
    poll 10 is_gone "$pid"
}

command_pid() {
    pid_of "$1" "$2" || die "$2 is not running on $1"
}

command_stop() {
    require_running "$1"
    rm -f "$SANDBOX/$1/$2.enabled"
    stop_daemon "$1" "$2" 45
}

command_start() {
    require_running "$1"
    touch "$SANDBOX/$1/$2.enabled"
    rm -f "$SANDBOX/$1/daemons/$2.stopped"
    poll 10 pid_of "$1" "$2" >/dev/null || die "$2 does not start: see $SANDBOX/$1/log"
}
