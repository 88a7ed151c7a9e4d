# shellcheck shell=bash
# The rack: a namespace that holds the switch and, nested in it, every host's processes.

number_of() {
    local index
    for index in "${!HOSTS[@]}"; do
        [[ ${HOSTS[index]} != "$1" ]] || echo $((index + 1))
    done
}

address_of() {
    echo "10.77.0.$(number_of "$1")"
}

mac_of() {
    printf '02:00:0a:4d:00:%02x\n' "$(number_of "$1")"
}

# Ends, and every host with it, if the sandbox's folder is removed.
run_rack() {
    ip link add switch up type bridge
    record_init rack
    while [[ -e $MARKER ]]; do
        sleep 1
    done
}

start_rack() {
    mkdir "$SANDBOX/rack"
    detach "$SANDBOX/rack/init.log" unshare --net --pid --fork --kill-child "$SELF" init-rack
    poll 20 rack_has_answered || true
    is_on rack || die "cannot create namespaces: $(<"$SANDBOX/rack/init.log")"
}

rack_has_answered() {
    [[ -s $SANDBOX/rack/init.pid || -s $SANDBOX/rack/init.log ]]
}

in_rack() {
    nsenter --net="/proc/$(init_of rack)/ns/net" "$@"
}

# Runs in the new host. With fixed neighbours a dead peer is a black hole, as over a VPN;
# otherwise a failed ARP would report it at once.
connect_host() {
    local peer
    {
        echo "link set lo up"
        echo "link add eth0 address $(mac_of "$1") type veth" \
            "peer name $1 netns /proc/$(init_of rack)/ns/net"
        echo "address add $(address_of "$1")/24 dev eth0"
        echo "link set eth0 up"
        for peer in "${HOSTS[@]}"; do
            [[ $peer == "$1" ]] ||
                echo "neighbour add $(address_of "$peer") lladdr $(mac_of "$peer") dev eth0"
        done
    } | ip -batch -
    update_port "$1"
}

# A port that is off the switch keeps its carrier, so neither end notices anything but silence.
update_port() {
    if [[ -e $SANDBOX/$1/cut || -e $SANDBOX/$1/frozen ]]; then
        in_rack ip link set dev "$1" up nomaster
    else
        in_rack ip link set dev "$1" up master switch
    fi
}

disconnect_host() {
    in_rack ip link delete dev "$1" 2>/dev/null || true
}

command_cut() {
    touch "$SANDBOX/$1/cut"
    ! is_on "$1" || update_port "$1"
}

command_mend() {
    rm -f "$SANDBOX/$1/cut"
    ! is_on "$1" || update_port "$1"
}
