#!/usr/bin/env bats
# Changes under running daemons: SIGHUP, and new addresses.

load helpers

setup_file() {
    sandbox_up
}

conf() {
    echo "$EROS_SANDBOX/etc/slurm/eros.conf"
}

# hang_up HOST DAEMON TEXT: waits for one more line with the text in the daemon's log.
hang_up() {
    local log=$EROS_SANDBOX/$1/log/$2.log before
    before=$(grep -c "$3" "$log" || true)
    kill -HUP "$(sandbox pid "$1" "$2")"
    wait_until 20 prints $((before + 1)) grep -c "$3" "$log"
}

@test 'a reload takes up a change, and a running job goes on in its first attempt' {
    # shellcheck disable=SC2016
    printf '%s\n' '#!/bin/bash' '#EROS output attempt' 'echo started' \
        'until [[ -e /tmp/go ]]; do sleep 0.2; done; echo $EROS_ATTEMPT >attempt' >job.sh
    id=$(as_user user1 sbatch --parsable -w hb5u -o log job.sh)
    wait_until 60 grep -q started log
    agent=$(sandbox pid hb5u eros-agent)
    printf '[node added]\n[node hb5u]\nOwners = user1\n' >>"$(conf)"
    hang_up eros erosd 'listening on'
    hang_up hb5u eros-agent reloading
    as_root eros status --json | jq -e 'any(.nodes[]; .name == "added")'
    is_refused() { on_node hb5u --user user2 eros resume 2>&1 | grep -i owner; }
    wait_until 20 is_refused
    on_node hb5u touch /tmp/go
    wait_until 60 job_is "$id" COMPLETED
    prints 1 cat attempt
    prints "$agent" sandbox pid hb5u eros-agent
}

@test 'a mistake in eros.conf is named, and the daemons go on as they were' {
    cp "$(conf)" good.conf
    erosd=$(sandbox pid eros erosd)
    printf '[cluster]\nLossTimeout = soon\n' >>"$(conf)"
    line=$(wc -l <"$(conf)")
    run -1 as_root erosd --check
    [[ $output == *"eros.conf:$line: LossTimeout cannot be 'soon'"* ]]
    hang_up eros erosd "not reloaded: .*eros.conf:$line:"
    hang_up hb5u eros-agent "not reloaded: .*eros.conf:$line:"
    { cat good.conf && printf '[cluster]\nScratchDir = /var/elsewhere\n'; } >"$(conf)"
    hang_up hb5u eros-agent 'not reloaded: running jobs rely'
    cat good.conf >"$(conf)"
    as_root erosd --check
    as_root eros status
    prints "$erosd" sandbox pid eros erosd
}

# move NODE OLD NEW: the last numbers of its addresses.
move() {
    on_node "$1" sh -ec "ip address del 10.77.0.$2/24 dev eth0; ip address add 10.77.0.$3/24 dev eth0
        ip neighbour flush dev eth0 nud all"
}

@test "nodes that come back with each other's address get their own jobs" {
    as_user user1 srun -N2 -D / true # slurmctld has looked both up
    for node in hb5u cmg-cv16; do
        sandbox stop $node eros-agent
        sandbox stop $node slurmd
    done
    move hb5u 2 3
    move cmg-cv16 3 2
    as_root ip neighbour flush dev eth0 nud all
    printf '%s\n' '127.0.0.1 localhost' '10.77.0.'{'1 eros','3 hb5u','2 cmg-cv16'} >"$EROS_SANDBOX/etc/hosts"
    printf '%s\n' '#!/bin/bash' '#EROS variant only' hostname >job.sh
    for node in hb5u cmg-cv16; do
        as_user user1 sbatch -w $node -o $node.out job.sh
        sandbox start $node slurmd
        sandbox start $node eros-agent
    done
    for node in hb5u cmg-cv16; do
        wait_until 60 prints $node cat $node.out
        prints $node as_root sinfo -hN -n $node -o %o
    done
}
