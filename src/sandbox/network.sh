# shellcheck shell=bash
# Two networks: the VPN, which every host is on, and with --wake the nodes' home LAN.

readonly VPN=10.77.0 LAN=192.168.77

number_of() {
    local index
    for index in "${!HOSTS[@]}"; do
        [[ ${HOSTS[index]} != "$1" ]] || echo $((index + 1))
    done
}

address_of() {
    echo "$VPN.$(number_of "$1")"
}

mac_of() {
    printf '02:00:0a:4d:00:%02x\n' "$(number_of "$1")"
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
link add vpn up type bridge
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
    local peer
    {
        echo "link set lo up"
        add_card eth0 "$(mac_of "$1")" "$(address_of "$1")" "$1"
        for peer in "${HOSTS[@]}"; do
            [[ $peer == "$1" ]] ||
                echo "neighbour add $(address_of "$peer") lladdr $(mac_of "$peer") dev eth0"
        done
        if is_on_lan "$1"; then
            add_card eth1 "$(lan_mac_of "$1")" "$(lan_address_of "$1")" "$1-lan"
            echo "route add 255.255.255.255 dev eth1"
        else
            echo "route add 255.255.255.255 dev eth0"
        fi
    } | ip -batch -
    update_ports "$1"
}

# A port that is off the switch keeps its carrier, so neither end notices anything but silence.
update_ports() {
    local vpn='master vpn' lan='master lan'
    [[ ! -e $SANDBOX/$1/cut && ! -e $SANDBOX/$1/frozen ]] || vpn=nomaster lan=nomaster
    {
        echo "link set dev $1 up $vpn"
        ! is_on_lan "$1" || echo "link set dev $1-lan up $lan"
    } | on_switches
}

on_switches() {
    nsenter --net="/proc/$(init_of rack)/ns/net" ip -force -batch -
}

disconnect_host() {
    printf 'link delete dev %s\n' "$1" "$1-lan" | on_switches 2>/dev/null || true
}

command_cut() {
    touch "$SANDBOX/$1/cut"
    ! is_on "$1" || update_ports "$1"
}

command_mend() {
    rm -f "$SANDBOX/$1/cut"
    ! is_on "$1" || update_ports "$1"
}
