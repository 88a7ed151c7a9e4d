# shellcheck shell=bash
# Wake-on-LAN: the configuration for it, and what a magic packet does.

write_wake_conf() {
    local node
    cat <<EOF
[cluster]
WakeGrace = 0
WakeTimeout = 20s
WakeRetry = 20s
SleepAfter = 60s
[relay $RELAY]
EOF
    for node in "${NODES[@]}"; do
        cat <<EOF
[node $node]
Mac = $(lan_mac_of "$node")
Broadcast = $LAN.255
Wake = relay
Relays = $RELAY $(printf '%s\n' "${NODES[@]}" | grep -vxF "$node" | paste -sd ' ')
SleepCommand = $BINDIR/eros-sandbox request halt
EOF
    done
}

host_with_lan_address() {
    local host
    for host in "${HOSTS[@]}"; do
        [[ $1 != "$(lan_mac_of "$host")" && $1 != "$(lan_address_of "$host")" ]] || echo "$host"
    done
}

# hear_magic_packet MAC SENDER_ADDRESS
hear_magic_packet() {
    local host packet
    host=$(host_with_lan_address "$1")
    packet="magic packet for ${host:-$1} from $(host_with_lan_address "$2")"
    if [[ -z $host || -e $SANDBOX/$host/deaf || -e $SANDBOX/$host/cut ]]; then
        echo "$packet: ignored"
    elif [[ -e $SANDBOX/$host/frozen ]]; then
        echo "$packet: resuming" && command_thaw "$host"
    elif is_on "$host"; then
        echo "$packet: already on"
    else
        echo "$packet: booting" && command_on "$host"
    fi
}

command_deaf() {
    touch "$SANDBOX/$1/deaf"
}

command_hear() {
    rm -f "$SANDBOX/$1/deaf"
}
