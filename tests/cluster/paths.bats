#!/usr/bin/env bats
# Hosts that two networks join. Slurm knows only the first.
# shellcheck disable=SC2154 # counter.bash sets $job

load helpers
load counter

SIZE=24000000

setup_file() {
    sandbox_up --paths 2 --eros-conf '[cluster]' --eros-conf 'LossTimeout = 5s' \
        --eros-conf '[relay overtaken]'
}

# path_of NODE PATH FIELD
path_of() {
    as_user user1 eros paths --json | jq -r \
        "[.paths[] | select(.node == \"$1\")][$2 - 1].$3"
}

# has_carried NODE PATH FIELD BYTES
has_carried() {
    (($(path_of "$1" "$2" "$3") > $4))
}

both_are_up() {
    prints up path_of "$1" 1 state && prints up path_of "$1" 2 state
}

# Starts a job on hb5u that takes in one large file and sends back another.
start_transfers() {
    wait_until 20 both_are_up hb5u
    sandbox shape hb5u 24mbit
    head -c $SIZE /dev/urandom >in
    write_counter '#EROS variant single --nodes=1 --gpus-per-node=1' '#EROS input in' \
        '#EROS output out'
    sed -i '/^count=..cat/i tr a b <in >out' counter.sbatch
    down=(0 "$(path_of hb5u 1 bytes_to_node)" "$(path_of hb5u 2 bytes_to_node)")
    up=(0 "$(path_of hb5u 1 bytes_from_node)" "$(path_of hb5u 2 bytes_from_node)")
    submit_counter --nodelist=hb5u
    for path in 1 2; do
        wait_until 60 has_carried hb5u $path bytes_to_node $((down[path] + SIZE / 10))
    done
}

bytes_sent_by() {
    on_node "$1" ip -s -j link | jq '[.[] | select(.ifname != "lo").stats64.tx.bytes] | add'
}

# Prints where hb5u waits for a measurement.
is_listening() {
    on_node hb5u ss -Hltn sport 6821 | grep -oP '\S+:6821'
}

link_field() {
    as_user user1 eros paths --json | jq -r ".links[].$1"
}

# heartbeat STATE SEQUENCE: as the host named overtaken.
heartbeat() {
    local route=/v1/nodes/overtaken/heartbeat credential
    local body="{\"protocol\":2,\"boot_id\":\"b\",\"state\":\"$1\",\"sequence\":$2}"
    credential=$(as_root munge --string="POST $route $(printf %s "$body" | sha256sum | cut -c-64)")
    as_root curl -fsS --noproxy '*' -m 20 --data-binary "$body" -H "Munge-Credential: $credential" \
        "http://eros:290$route"
}

@test "a transfer uses both paths, and outlives the second" {
    start_transfers
    sandbox cut hb5u 2
    wait_until 60 attempt_runs 1 single
    wait_until 20 prints 1 path_of hb5u 2 failovers
    prints silent path_of hb5u 2 state
    prints 0 path_of hb5u 1 failovers
    node_shows hb5u '^mix'
    sandbox mend hb5u 2
    sandbox shape hb5u none
    finishes_as single 1
    tr a b <in | cmp - out
    wait_until 20 both_are_up hb5u
    has_carried hb5u 2 retransmissions 0
}

@test "without Slurm's path a job runs on and delivers, but the node gets no new one" {
    start_transfers
    sandbox cut hb5u 1
    wait_until 60 attempt_runs 1 single
    wait_until 30 node_shows hb5u '^drng.*power_on.*eros: slurmd_silent, the path to its NodeAddr'
    ask_to_finish
    wait_until 60 test -e "results/$job" -a -e out
    has_carried hb5u 2 bytes_from_node $((up[2] + SIZE))
    run ! erosd_said 'hb5u is silent$'
    sandbox mend hb5u 1
    sandbox shape hb5u none
    finishes_as single 1
    tr a b <in | cmp - out
    wait_until 30 node_is hb5u idle
}

@test "a job that began with one network delivers over another that came later" {
    on_node hb5u ip route delete 10.78.0.0/24
    write_counter '#EROS variant single --nodes=1 --gpus-per-node=1'
    start_counter --nodelist=hb5u
    on_node hb5u ip route add 10.78.0.0/24 dev eth2
    on_node hb5u ip route delete 10.77.0.0/24
    ask_to_finish
    wait_until 90 test -e "results/$job"
    on_node hb5u ip route add 10.77.0.0/24 dev eth0
    finishes_as single 1
}

@test "a node is lost once all its paths are silent, which is no failover" {
    wait_until 20 both_are_up cmg-cv16
    sandbox cut cmg-cv16
    wait_until 30 node_shows cmg-cv16 'power_off.*eros: silent$'
    sandbox mend cmg-cv16
    wait_until 20 both_are_up cmg-cv16
    prints 0 path_of cmg-cv16 1 failovers
    prints 0 path_of cmg-cv16 2 failovers
}

announced_by() {
    on_node "$1" ip mptcp endpoint show | grep signal | cut -d' ' -f1 | sort | xargs
}

@test "an address is announced though a connection has used it before the agent started" {
    sandbox stop hb5u eros-agent
    on_node hb5u ip mptcp endpoint flush
    # shellcheck disable=SC2016
    on_node hb5u timeout 30 perl -MSocket -e '
        socket my $multipath, PF_INET, SOCK_STREAM, 262 or die;
        connect $multipath, sockaddr_in(290, inet_aton("10.77.0.1")) or die;
        syswrite $multipath, "GET";
        select undef, undef, undef, 0.1 until `ip mptcp endpoint show`'
    sandbox start hb5u eros-agent
    wait_until 30 prints '10.77.0.2 10.78.0.2' announced_by hb5u
}

@test "a heartbeat that another has overtaken is ignored" {
    heartbeat leaving 20
    heartbeat owner_busy 10
    heartbeat off 30
    prints $'leaving\noff' grep -oP 'overtaken is \K.*' "$EROS_SANDBOX/eros/log/erosd.log"
}

@test "a link is measured in its slower direction, with few bytes, and remembered" {
    sandbox shape hb5u 1gbit
    sent=$(bytes_sent_by cmg-cv16)
    as_root eros paths --measure hb5u cmg-cv16
    (($(bytes_sent_by cmg-cv16) - sent < 10000000))
    # Load can only slow it, so just the shaper's limit is certain.
    sandbox shape hb5u 1gbit/4mbit
    as_root eros paths --measure cmg-cv16 hb5u
    rate=$(link_field bits_per_second)
    ((rate > 0 && rate < 9000000))
    sandbox shape hb5u none
    run ! is_listening

    sandbox stop eros erosd
    sandbox start eros erosd
    wait_until 20 prints "$rate" link_field bits_per_second
    wait_until 20 both_are_up hb5u
    run -0 as_user user1 eros paths
    [[ $output == *'10.77.0.2*'*'10.78.0.2 '*'Mbit/s'* ]]
    (($(wc -L <<<"$output") <= 80))
}

@test "only root may have a link measured, and not on a machine that its owner has" {
    run -1 as_user user1 eros paths --measure hb5u cmg-cv16
    [[ $output == *'only root'* ]]
    run -1 as_root eros paths --measure hb5u $'no\nsuch'
    [[ $output == *'no?such: eros.conf has no such node' ]]
    on_node hb5u eros pause
    wait_until 20 node_shows hb5u owner_paused
    run -1 as_root eros paths --measure cmg-cv16 hb5u
    [[ $output == *'hb5u: its owner has it' ]]
    on_node hb5u eros resume
}

@test "a node that waits to be measured gives a stranger nothing, and stops for its owner" {
    wait_until 20 both_are_up cmg-cv16
    sandbox cut cmg-cv16
    as_root eros paths --measure cmg-cv16 hb5u 2>failure 3>&- &
    wait_until 10 is_listening
    prints 10.77.0.2:6821 is_listening
    # shellcheck disable=SC2016
    prints 0 as_user user1 bash -c \
        'exec 3<>/dev/tcp/hb5u/6821 && printf %-512s "$(munge -s probe)" >&3 && wc -c <&3'
    on_node hb5u eros pause
    wait $! || true
    grep 'hb5u: the node is no longer free' failure
    run ! is_listening
    on_node hb5u eros resume
}
