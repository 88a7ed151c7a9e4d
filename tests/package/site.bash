# shellcheck shell=bash
# shellcheck disable=SC2154 # counter.bash sets $job
# The cluster of doc/admin.md: a controller and two desktops, joined by WireGuard. Its commands and
# files are read from that page, so a mistake there fails a test.

load hosts
load ../cluster/counter

MANUAL=$SOURCE/doc/admin.md
declare -gA VPN_ADDRESS=([eros]=10.8.0.1 [hb5u]=10.8.0.2 ['cmg-cv16']=10.8.0.3)

# manual_block PATTERN: from the first line that matches to the end of its block of code.
manual_block() {
    sed -n "/$1/,/^ *\`\`\`\$/p" "$MANUAL" | sed '/^ *```$/,$d' | grep .
}

# follow_manual HOST PATTERN: types the one line that matches at a terminal, and answers yes.
follow_manual() {
    prints 1 grep -cE "$2" "$MANUAL"
    on "$1" env -C /srv/deb script -qec "$(grep -E "$2" "$MANUAL")" /dev/null <<<y
}

# follow_manual_on_nodes PATTERN
follow_manual_on_nodes() {
    local node
    for node in "${NODES[@]}"; do
        follow_manual "$node" "$1"
    done
}

public_key() {
    on "$1" wg pubkey <"$HOSTS/$1.key"
}

# fill_in HOST PEER NODE: the manual's example, for the keys of HOST and PEER and NODE's address.
fill_in() {
    sed -e "s|^PrivateKey = .*|PrivateKey = $(<"$HOSTS/$1.key")|" \
        -e "s|^PublicKey = .*|PublicKey = $(public_key "$2")|" -e "s|10\.8\.0\.2/|${VPN_ADDRESS[$3]}/|"
}

join_by_wireguard() {
    local host hub=$HOSTS/eros/etc/wireguard/wg0.conf
    for host in eros "${NODES[@]}"; do
        on "$host" wg genkey >"$HOSTS/$host.key"
    done
    manual_block '^# On eros' | sed '/^\[Peer/,$d' | fill_in eros eros eros >"$hub"
    for host in "${NODES[@]}"; do
        manual_block '^# On eros' | sed -n '/^\[Peer/,$p' | fill_in eros "$host" "$host" >>"$hub"
        manual_block '^# On hb5u' | fill_in "$host" eros "$host" >"$HOSTS/$host/etc/wireguard/wg0.conf"
    done
    for host in eros "${NODES[@]}"; do
        on "$host" sh -exc "$(grep -om1 'systemctl enable --now wg-quick@wg0' "$MANUAL")"
    done
}

# The working Slurm cluster that the manual starts from. wireguard-go stands in for a kernel module.
start_site() {
    local host
    make_host_root iproute2 wireguard-go wireguard-tools "$@"
    write_slurm_conf 'SlurmctldHost=eros(10.8.0.1)' SelectTypeParameters=CR_CPU \
        SlurmdParameters=config_overrides DebugFlags=NO_CONF_HASH 'NodeName=DEFAULT CPUs=2 Gres=gpu:1' \
        'NodeName=hb5u NodeAddr=10.8.0.2' 'NodeName=cmg-cv16 NodeAddr=10.8.0.3'
    start_switch
    add_host eros 203.0.113.7 slurmctld
    add_host hb5u 203.0.113.20 slurmd
    add_host cmg-cv16 203.0.113.21 slurmd
    for host in eros "${NODES[@]}"; do
        power_on "$host"
    done
    join_by_wireguard
    wait_until 90 prints idle on eros sinfo -ho %t
}

copy_to_nodes() {
    local node
    for node in "${NODES[@]}"; do
        cp "$HOSTS"/eros/etc/slurm/*.conf "$HOSTS/$node/etc/slurm"
    done
}

install_and_enable() {
    local node
    follow_manual eros '^sudo apt install .*# controller$'
    follow_manual_on_nodes '^sudo apt install .*# each node$'
    for node in "${NODES[@]}"; do
        manual_block '^\[Unit\]' |
            install -Dm644 /dev/stdin "$HOSTS/$node/etc/systemd/system/eros-agent.service.d/override.conf"
        on "$node" systemctl daemon-reload
    done
    follow_manual eros '^sudo eros enable '
    copy_to_nodes
    follow_manual eros 'enable --now erosd .*# on the controller$'
    follow_manual_on_nodes 'enable --now eros-agent .*# on each node$'
    nodes_are_on
}

nodes_are_on() {
    local node
    for node in "${NODES[@]}"; do
        wait_until 180 node_shows "$node" '^idle\|.*power_on'
    done
}

# The cluster tests' helpers reach the hosts through these.
as_root() {
    on eros "$@"
}

as_user() {
    on eros setpriv --reuid="$1" --regid="$1" --init-groups env -C "/home/$1" "${@:2}"
}

ask_to_finish() {
    on "$(batch_host)" touch "/var/tmp/finish-$job"
}

show_nodes() {
    local node
    for node in "${NODES[@]}"; do
        show_journal "$node"
    done
}

setup() {
    [[ ! -e $BATS_FILE_TMPDIR/failed ]] || skip 'an earlier case has failed'
    cd "$HOSTS/eros/home/user1" && rm -rf counter.sbatch results
}

teardown() {
    [[ -z ${BATS_TEST_COMPLETED-} ]] || return 0
    touch "$BATS_FILE_TMPDIR/failed"
    as_root sh -c 'sinfo -N -o "%N %t %b %E"; squeue -t all; tail -n 30 /home/user1/slurm-*.out'
    show_journal eros
    show_nodes
}
