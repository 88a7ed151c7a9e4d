# shellcheck shell=bash
# The commands for the cluster as a whole: up, down and exec.

require_node() {
    is_among "$1" "${NODES[@]}" || die "there is no node '$1'; there are ${NODES[*]}"
}

# Fills the variables that command_up declares.
read_up_options() {
    while (($#)); do
        case $1 in
        --stock) stock=yes && shift && continue ;;
        --accounting) accounting=yes && shift && continue ;;
        --wake) wake=yes && shift && continue ;;
        --wake-direct) wake=direct && shift && continue ;;
        --home) homes=together && shift && continue ;;
        --home=apart) homes=apart && shift && continue ;;
        --home=*) misuse "write --home or --home=apart, not '$1'" ;;
        --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
        --node | --off | --gpu | --disk | --paths | --slurm-conf | --eros-conf | --env)
            (($# > 1)) || misuse "$1 needs a value"
            ;;
        *) misuse "up has no option '$1'" ;;
        esac
        case $1 in
        --node)
            # It becomes part of the names of a folder and of network devices.
            if [[ ! $2 =~ ^[a-z][a-z0-9-]{0,8}$ ]] ||
                is_among "$2" "$CONTROLLER" "${NODES[@]}" "$RELAY" rack etc; then
                misuse "--node takes a new name of up to 9 small letters and digits, not '$2'"
            fi
            NODES+=("$2") more_nodes+=("$2") eros_lines+=("[node $2]")
            ;;
        --off) require_node "$2" && left_off+=("$2") ;;
        --gpu)
            [[ $2 =~ ^([^=]+)=(.+,[1-9][0-9]*)$ ]] ||
                misuse "write --gpu as in 'hb5u=NVIDIA GeForce RTX 5090,32607', not '$2'"
            require_node "${2%%=*}"
            cards[${2%%=*}]=${2#*=}
            ;;
        --disk)
            [[ $2 =~ ^[1-9][0-9]*$ ]] || misuse "--disk takes a number of MiB, not '$2'"
            disk_mib=$2
            ;;
        --paths)
            [[ $2 == [12] ]] || misuse "--paths takes 1 or 2, not '$2'"
            paths=$2
            ;;
        --slurm-conf) slurm_lines+=("$2") ;;
        --eros-conf) eros_lines+=("$2") ;;
        --env)
            [[ $2 =~ ^(slurmctld|slurmd|erosd|eros-agent):[[:alpha:]_][[:alnum:]_]*= ]] ||
                misuse "write --env as in 'slurmd:TZ=UTC', not '$2'"
            variables+=("$2")
            ;;
        esac
        shift 2
    done
}

require_programs() {
    local program
    for program in munged slurmctld slurmd sinfo dbus-daemon ip ss ps flock unshare \
        nsenter setpriv; do
        command -v "$program" >/dev/null ||
            die "$program is missing: install munge, slurmctld, slurmd, slurm-client," \
                "dbus-daemon, iproute2, procps and util-linux"
    done
    [[ -z $accounting ]] || require_accounting_programs
    [[ -z $homes || -c /dev/net/tun ]] || die "--home needs /dev/net/tun: run modprobe tun"
    for program in erosd eros-agent; do
        [[ $stock || -x $STAGE$SBINDIR/$program ]] || die "$STAGE$SBINDIR/$program is missing"
    done
}

# down removes the folder, so it must hold nothing but a sandbox.
claim_folder() {
    ! is_on rack || die "a sandbox is already up in $SANDBOX"
    [[ ! -e $MARKER ]] || remove_sandbox
    mkdir -p "$SANDBOX"
    [[ -z $(ls -A "$SANDBOX") ]] || die "$SANDBOX holds other files: choose a new folder"
    chown root: "$SANDBOX"
    chmod 755 "$SANDBOX"
    (set -o noclobber && echo 'format 1' >"$MARKER") || die "another up is using $SANDBOX"
}

write_sandbox() {
    local host node variable conf=$SANDBOX/etc/slurm
    mkdir -p "$conf"
    pwd -P >"$SANDBOX/origin"
    [[ -z $stock ]] || touch "$SANDBOX/stock"
    [[ -z $wake ]] || mkdir "$SANDBOX/$RELAY"
    [[ $wake != direct ]] || touch "$SANDBOX/controller-on-lan"
    [[ -z $disk_mib ]] || echo "$disk_mib" >"$SANDBOX/disk-mib"
    ((${#more_nodes[@]} == 0)) || printf '%s\n' "${more_nodes[@]}" >"$SANDBOX/more-nodes"
    find_hosts
    if ((paths == 2)); then
        touch "$SANDBOX/second-path"
        eros_lines=("$(write_paths_conf)" "${eros_lines[@]}")
    fi
    ! can_track_by_cgroup || touch "$SANDBOX/freezers"
    ! can_divide_cpus || touch "$SANDBOX/cpu-cgroups"
    write_system_files
    create_disks
    [[ -z $homes ]] || write_homes "$homes"
    for host in "${HOSTS[@]}"; do
        for variable in "${variables[@]}"; do
            echo "${variable#*:}" >>"$SANDBOX/$host/environment/${variable%%:*}.up"
        done
    done
    for node in "${!cards[@]}"; do
        echo "${cards[$node]}" >"$SANDBOX/$node/placeholder"
    done
    [[ -z $accounting ]] || slurm_lines=("$(write_accounting)" "${slurm_lines[@]}")
    write_slurm_conf "${slurm_lines[@]}" >"$conf/slurm.conf"
    [[ $stock ]] || echo "optional $PLUGINDIR/spank_eros.so" >"$conf/plugstack.conf"
    write_gres_conf >"$conf/gres.conf"
    write_cgroup_conf >"$conf/cgroup.conf"
    [[ $stock && -z $wake && ${#eros_lines[@]} == 0 ]] ||
        write_eros_conf "${eros_lines[@]}" >"$conf/eros.conf"
}

# Nothing has cause to end during the first boot, so there is no use in waiting on.
require_no_exits() {
    local logs
    mapfile -t logs < <(grep -sl '] init: .* ended' "$SANDBOX"/*/log/*.log)
    ((${#logs[@]})) || return 0
    show_logs "${logs[0]%.log}".*
    die "$(basename "${logs[0]}" .log) does not start"
}

# is_ready HOST...
is_ready() {
    local report node wanted='(.*,)?power_on(,.*)?'
    require_no_exits
    report=$(command_exec --node "$CONTROLLER" timeout 5 sinfo -hN -o '%N %t %b' 2>&1) || return 1
    if is_stock; then
        wanted='.*'
    else
        [[ $(command_exec --node "$CONTROLLER" ss -Hltnp) == *'"erosd"'* ]] || return 1
    fi
    for node; do
        [[ $node == "$RELAY" ]] || grep -qxE "$node idle $wanted" <<<"$report" || return 1
    done
}

# measure_links HOST...: as an admin would, so that erosd knows which nodes are well linked.
measure_links() {
    local first second report
    for first; do
        shift
        for second; do
            ! is_among "$RELAY" "$first" "$second" || continue
            report=$(poll 30 measure_link "$first" "$second" 2>&1) ||
                die "the link between $first and $second is not measured: ${report##*$'\n'}"
        done
    done
}

measure_link() (
    command_exec --node "$CONTROLLER" timeout 30 eros paths --measure "$1" "$2"
)

show_logs() {
    tail -n 15 "$@" >&2 || true
}

command_up() {
    local stock='' wake='' disk_mib='' left_off=() slurm_lines=() eros_lines=() booted=() host
    local accounting='' homes='' paths=1 more_nodes=() variables=()
    local -A cards=()
    read_up_options "$@"
    require_programs
    claim_folder
    trap 'trap "" INT TERM HUP; remove_sandbox' EXIT
    trap 'exit 130' INT
    trap 'exit 143' TERM HUP
    write_sandbox
    start_rack
    for host in "${HOSTS[@]}"; do
        is_among "$host" "${left_off[@]}" || booted+=("$host")
    done
    for host in "${booted[@]}"; do
        (command_on "$host")
    done
    if ! poll 60 is_ready "${booted[@]:1}"; then
        show_logs "$SANDBOX"/*/log/*.log
        die "the cluster is not ready after 60 s"
    fi
    [[ -z $homes || $stock ]] || measure_links "${booted[@]:1}"
    trap - EXIT
    say "up in $SANDBOX; try: ${SUDO_USER:+sudo }$0 exec sinfo"
}

command_down() {
    (($# == 0)) || misuse "down takes no arguments"
    [[ ! -e $MARKER ]] || remove_sandbox
}

remove_sandbox() {
    local host
    thaw_jobs "${NODES[@]}"
    stop_rack
    for host in "${HOSTS[@]}"; do
        release_cgroups "$host"
    done
    rm -rf --one-file-system "$SANDBOX"
}

# Sets `become` to the words that run a command as this user.
switch_user() {
    local uid gid home _
    account_of "$1" >/dev/null || write_accounts
    IFS=: read -r _ _ uid gid _ home _ < <(account_of "$1") || die "there is no user '$1'"
    become=(HOME="$home" USER="$1" LOGNAME="$1"
        setpriv --reuid="$uid" --regid="$gid" --init-groups --)
}

command_exec() {
    local target=$CONTROLLER account='' directory=$PWD become=()
    while [[ ${1-} == -* ]]; do
        case $1 in
        --) shift && break ;;
        --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
        --node) target=${2-} ;;
        --user) account=${2-} ;;
        *) misuse "exec has no option '$1'" ;;
        esac
        [[ ${2-} ]] || misuse "$1 needs a value"
        shift 2
    done
    (($#)) || misuse "exec needs a command"
    require_running "$target"
    [[ -z $account ]] || switch_user "$account"
    [[ $target == "$CONTROLLER" ]] || directory=/
    join_cpu_cgroup "$target" user
    exec nsenter --target "$(init_of "$target")" --mount --uts --ipc --net --pid --time \
        env -C "$directory" PWD="$directory" PATH="$BINDIR:$SBINDIR:$PATH" \
        SLURM_CONF=/etc/slurm/slurm.conf "${become[@]}" "$@"
}
