# shellcheck shell=bash
# The VPN, which every host is on; with --paths 2 a second one; with --wake the nodes' home LAN.

readonly VPNS=([1]=10.77.0 [2]=10.78.0) INTERFACES=([1]=eth0 [2]=eth2) LAN=192.168.77

number_of() {
    local index
    for index in "${!HOSTS[@]}"; do
        [[ ${HOSTS[index]} != "$1" ]] || echo $((index + 1))
    done
}

all_paths() {
    echo 1
    [[ ! -e $SANDBOX/second-path ]] || echo 2
}

require_path() {
    [[ -z $1 || $1 == 1 || ($1 == 2 && -e $SANDBOX/second-path) ]] ||
        die "there is no path '$1'; there is path 1, and 2 after up --paths 2"
}

# address_of HOST [PATH]
address_of() {
    echo "${VPNS[${2:-1}]}.$(number_of "$1")"
}

# mac_of HOST PATH
mac_of() {
    printf '02:00:0a:%02x:00:%02x\n' $((76 + $2)) "$(number_of "$1")"
}

# port_of HOST PATH: the switch's end of the host's cable.
port_of() {
    echo "$1-$2"
}

write_paths_conf() {
    local host
    for host in "$CONTROLLER" "${NODES[@]}"; do
        [[ $host == "$CONTROLLER" ]] && echo '[cluster]' || echo "[node $host]"
        echo "Addresses = $(address_of "$host" 1), $(address_of "$host" 2)"
        echo 'Multipath = yes'
    done
}

lan_address_of() {
    echo "$LAN.$(number_of "$1")"
}

lan_mac_of() {
    printf '02:00:c0:a8:4d:%02x\n' "$(number_of "$1")"
}

has_lan() {
    is_among "$RELAY" "${HOSTS[@]}"
}

is_on_lan() {
    has_lan && [[ $1 != "$CONTROLLER" || -e $SANDBOX/controller-on-lan ]]
}

# Runs in the rack, which needs an address on the LAN to receive its broadcasts.
create_switches() {
    ip -batch - <<EOF
link add vpn1 up type bridge
link add vpn2 up type bridge
link add lan up type bridge
address add $LAN.254/24 dev lan
EOF
}

# add_card NAME MAC ADDRESS PORT
add_card() {
    echo "link add $1 address $2 type veth peer name $4 netns /proc/$(init_of rack)/ns/net"
    echo "address add $3/24 dev $1"
    echo "link set $1 up"
}

# Runs in the new host. With fixed neighbours a dead peer is a black hole, as over a VPN;
# otherwise a failed ARP would report it at once.
connect_host() {
    local path peer
    {
        echo "link set lo up"
        for path in $(all_paths); do
            add_card "${INTERFACES[path]}" "$(mac_of "$1" "$path")" "$(address_of "$1" "$path")" \
                "$(port_of "$1" "$path")"
            for peer in "${HOSTS[@]}"; do
                [[ $peer == "$1" ]] || echo "neighbour add $(address_of "$peer" "$path")" \
                    "lladdr $(mac_of "$peer" "$path") dev ${INTERFACES[path]}"
            done
        done
        if is_on_lan "$1"; then
            add_card eth1 "$(lan_mac_of "$1")" "$(lan_address_of "$1")" "$(port_of "$1" lan)"
            echo "route add 255.255.255.255 dev eth1"
        else
            echo "route add 255.255.255.255 dev eth0"
        fi
    } | ip -batch -
    for path in $(all_paths); do
        lay_line "$1" "$path"
    done
    update_ports "$1"
}

# A port that is off the switch keeps its carrier, so neither end notices anything but silence.
update_ports() {
    local path
    {
        for path in $(all_paths); do
            plug "$1" "$path" "vpn$path"
        done
        ! is_on_lan "$1" || plug "$1" lan lan
    } | on_switches ip
}

# plug HOST PATH SWITCH
plug() {
    local state=$SANDBOX/$1 place="master $3"
    [[ ! -e $state/cut && ! -e $state/cut-$2 && ! -e $state/frozen ]] || place=nomaster
    echo "link set dev $(port_of "$1" "$2") up $place"
}

# on_switches ip|tc: runs the commands on standard input.
on_switches() {
    nsenter --net="/proc/$(init_of rack)/ns/net" "$1" -force -batch -
}

disconnect_host() {
    printf 'link delete dev %s\n' "$1"-{1,2,lan} | on_switches ip 2>/dev/null || true
}

# command_cut HOST [PATH]
command_cut() {
    require_path "${2-}"
    touch "$SANDBOX/$1/cut${2:+-$2}"
    ! is_on "$1" || update_ports "$1"
}

# command_mend HOST [PATH]
command_mend() {
    local state=$SANDBOX/$1
    require_path "${2-}"
    if [[ -z ${2-} ]]; then
        rm -f "$state"/cut-?
    else
        [[ ! -e $state/cut ]] || touch "$state"/cut-{1,2}
        rm -f "$state/cut-$2"
    fi
    rm -f "$state/cut"
    ! is_on "$1" || update_ports "$1"
}
