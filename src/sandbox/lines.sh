# shellcheck shell=bash
# How fast and how long each host's line is. All of it is on the switch, at the host's port, so the
# host's own queues stay its own. Only what leaves a device can be queued, so frames take a turn:
#
#   from the host:  PORT -> PORT-up (an ifb, with the rate up) -> the switch
#   to the host:    the switch -> PORT-in (a tap, with the rate down and the delay) -> PORT
#
# Without --home there is no tap, and PORT has the rate down. With it, frames between hosts on the
# LAN take neither turn, and PORT has the LAN's rate.

readonly HOME_LINE=100mbit/20mbit HOME_LAN=1gbit HOME_ROUND_TRIP_MS=40

has_homes() {
    [[ -e $SANDBOX/home ]]
}

shares_home() {
    has_homes && [[ $(<"$SANDBOX/home") == together && $1 != "$CONTROLLER" ]]
}

# write_homes together|apart
write_homes() {
    local host
    echo "$1" >"$SANDBOX/home"
    for host in "${HOSTS[@]:1}"; do
        command_shape "$host" "$HOME_LINE"
    done
}

# Runs in the rack. A frame is delayed once, on its way to the host that it is for.
start_delays() {
    local host path tap
    has_homes || return 0
    for host in "${HOSTS[@]}"; do
        for path in $(all_paths); do
            tap=$(port_of "$host" "$path")-in
            printf '%s\n' "tuntap add $tap mode tap" "link set $tap up" | ip -batch -
            "$STAGE$LIBEXECDIR/sandbox/delay" "$tap" $((HOME_ROUND_TRIP_MS / 2)) &
        done
    done
}

# Prints a rate such as 100mbit in bits a second.
bits_of() {
    local -A units=([k]=1000 [m]=1000000 [g]=1000000000)
    [[ ${1,,} =~ ^([1-9][0-9]{0,5})([kmg])bit$ ]] ||
        misuse "a rate is as in 100mbit, as in 100mbit/20mbit (down/up), or none; not '$1'"
    echo $((BASH_REMATCH[1] * ${units[${BASH_REMATCH[2]}]}))
}

# limit_device DEVICE BITS: with a bucket for 5 ms and a queue for 50 ms.
limit_device() {
    echo "qdisc add dev $1 root tbf rate ${2}bit burst $(($2 / 1600 + 4000)) latency 50ms"
}

# on_line HOST PATH src|dst: a filter for the frames that cross the host's line.
on_line() {
    if shares_home "$1"; then
        echo "protocol ip u32 match ip $3 $(address_of "$CONTROLLER" "$2")"
    else
        echo 'u32 match u32 0 0'
    fi
}

# lay_line HOST PATH: for a port that is new.
lay_line() {
    local port redirect='action mirred egress redirect dev'
    port=$(port_of "$1" "$2")
    if has_homes; then
        echo "qdisc delete dev $port-in clsact" | on_switches tc 2>/dev/null || true
        {
            printf 'qdisc add dev %s clsact\n' "$port" "$port-in"
            echo "filter add dev $port egress prio 1 u32 match u32 0 0 indev $port-in flowid :1"
            echo "filter add dev $port egress prio 2 $(on_line "$1" "$2" src) $redirect $port-in"
            echo "filter add dev $port-in ingress u32 match u32 0 0 $redirect $port"
            ! shares_home "$1" || limit_device "$port" "$(bits_of $HOME_LAN)"
        } | on_switches tc
    fi
    if has_homes || [[ -e $SANDBOX/$1/rate-$2 ]]; then
        limit_line "$1" "$2"
    fi
}

# limit_line HOST PATH
limit_line() {
    local port inward down up
    port=$(port_of "$1" "$2") inward=$port
    ! has_homes || inward=$port-in
    printf '%s\n' "qdisc delete dev $inward root" "filter delete dev $port ingress" |
        on_switches tc 2>/dev/null || true
    echo "link delete dev $port-up" | on_switches ip 2>/dev/null || true
    [[ -e $SANDBOX/$1/rate-$2 ]] || return 0
    read -r down up <"$SANDBOX/$1/rate-$2"
    echo "link add $port-up up type ifb" | on_switches ip
    on_switches tc <<EOF
$(limit_device "$inward" "$down")
$(limit_device "$port-up" "$up")
qdisc replace dev $port clsact
filter add dev $port ingress $(on_line "$1" "$2" dst) action mirred egress redirect dev $port-up
EOF
}

# command_shape HOST RATE [PATH]
command_shape() {
    local path down up
    require_path "${3-}"
    if [[ $2 != none ]]; then
        down=$(bits_of "${2%%/*}")
        up=$(bits_of "${2#*/}")
    fi
    for path in ${3:-$(all_paths)}; do
        rm -f "$SANDBOX/$1/rate-$path"
        [[ $2 == none ]] || echo "$down $up" >"$SANDBOX/$1/rate-$path"
        ! is_on "$1" || limit_line "$1" "$path"
    done
}
