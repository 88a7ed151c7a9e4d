#!/usr/bin/env bats
# Counting and throttling. Jobs fetch for themselves from a server on the controller.

load helpers
load jobs

MB=1000000
EROS=10.77.0.1

setup_file() {
    local host
    [[ -z $(reason_to_skip) ]] || return 0
    sandbox_up --paths 2 --eros-conf '[node cmg-cv16]' --eros-conf 'CountSockets = yes' \
        --eros-conf '[node hb5u]' --eros-conf 'CountSockets = yes' --eros-conf 'Owners = user2' \
        --slurm-conf PrivateData=jobs
    cp "$EROS_SANDBOX/etc/slurm/eros.conf" "$BATS_FILE_TMPDIR"
    for host in hb5u cmg-cv16; do
        cp "$EROS_BUILD/tests/cluster/flow" "$EROS_SANDBOX/$host/var/tmp"
    done
    as_root setsid --fork "$EROS_BUILD/tests/cluster/flow" serve 0.0.0.0 &>/dev/null 3>&-
}

setup() {
    cluster_setup
    [[ -e $EROS_BUILD/src/lib/traffic/sockets.bpf.o ]] || skip 'built without libbpf'
}

teardown() {
    [[ ${BATS_TEST_COMPLETED-} ]] || as_root eros traffic || true
    cluster_teardown
    cancel_jobs
}

# configure [LINE]...: gives hb5u's agent these keys besides.
configure() {
    { cat "$BATS_FILE_TMPDIR/eros.conf" && printf '%s\n' "$@"; } >"$EROS_SANDBOX/etc/slurm/eros.conf"
    kill -KILL "$(sandbox pid hb5u eros-agent)" # the node's init starts it again
    wait_until 60 is_idle hb5u
}

# report QUERY [OPTION]...
report() {
    as_root eros traffic --json "${@:2}" | jq -r "$1"
}

# moved JOB PROGRAM DIRECTION [OPTION]...
moved() {
    report "[.rows[] | select(.program == \"$2\") | .$3] | add // 0" --job "$1" "${@:4}"
}

# within LEAST MOST COMMAND...: whether the command prints such a number.
within() {
    local actual
    actual=$("${@:3}")
    echo "expected $1 to $2, got $actual"
    (($1 <= actual && actual <= $2))
}

# near BYTES COMMAND...
near() {
    within $(($1 * 95 / 100)) $(($1 * 105 / 100)) "${@:2}"
}

# covers BYTES COMMAND...: on a busy machine TCP sends a few packets twice, and those count.
covers() {
    within "$1" $(($1 * 102 / 100 + MB / 2)) "${@:2}"
}

# interface rx|tx [NAME]: hb5u's counter for one interface, or for all but loopback.
interface() {
    on_node hb5u ip -s -j link show "${@:2}" |
        jq "map(select(.link_type == \"ether\") | .stats64.$1.bytes) | add"
}

# At most how many bytes hb5u has received twice since it booted. When a busy node is late to
# acknowledge, Multipath TCP takes the path for stale and sends all that is in flight again on the
# other. The kernel counts the packets that it then discards, and each holds up to 64 KiB.
received_twice() {
    on_node hb5u nstat -asz MPTcpExtDuplicateData TcpExtDelayedACKLost |
        awk '{ packets += $2 } END { print packets * 65536 }'
}

why_has() {
    as_user user1 eros why "$1" | tr -s ' \n' ' ' | grep "$2"
}

job_cgroups() {
    find "$EROS_SANDBOX"/{hb5u,cmg-cv16}/cgroup/ -mindepth 1 -type d
}

@test "staged and self-fetched bytes are each counted once, for the right job" {
    head -c $((20 * MB)) /dev/urandom >big
    write_script mixed.sh <<END
#EROS input big
#EROS output result
/var/tmp/flow get $EROS $((10 * MB))
head -c $((6 * MB)) /dev/urandom >result
head -c $((4 * MB)) /dev/urandom >"\$EROS_CHECKPOINT_DIR/state"
eros checkpoint --wait
END
    write_script own.sh <<END
#EROS variant only --nodes=1
cp /var/tmp/flow sender
/var/tmp/flow serve 127.0.0.1 &
./sender put $EROS $((8 * MB))
/var/tmp/flow get $EROS $((30 * MB))
until /var/tmp/flow get 127.0.0.1 $((50 * MB)); do sleep 0.1; done
kill \$!
END
    chmod 777 .
    down=$(interface rx) up=$(interface tx) twice=$(received_twice)
    mixed=$(submit -w hb5u mixed.sh)
    own=$(as_user user2 sbatch --parsable -w hb5u own.sh)
    await_job "$mixed" COMPLETED
    await_job "$own" COMPLETED
    down=$(($(interface rx) - down)) up=$(($(interface tx) - up)) twice=$(($(received_twice) - twice))

    wait_until 30 covers $((6 * MB)) moved "$mixed" outputs up
    wait_until 30 covers $((30 * MB)) moved "$own" flow down
    covers $((8 * MB)) moved "$own" sender up
    covers $((20 * MB)) moved "$mixed" inputs down
    covers $((10 * MB)) moved "$mixed" flow down
    covers $((4 * MB)) moved "$mixed" checkpoint up
    covers $((30 * MB)) report '.rows[0].down' --by user --user user1
    covers $((30 * MB)) report '.rows[0].down' --by user --user user2
    within $((down * 98 / 100 - twice)) "$down" report '.nodes[0].down.jobs'
    near "$up" report '.nodes[0].up.jobs'
    near "$down" report '.nodes[0].down.interfaces'
    prints 0 report '.missing | length'
    wait_until 30 prints '' job_cgroups
}

@test "the owner's traffic stays unexplained, and only root and the owner see how much it is" {
    write_script <<<$'#EROS variant only --nodes=1\necho started; sleep 600'
    id=$(submit -w hb5u job.sh)
    wait_until 30 grep started "slurm-$id.out"
    on_node hb5u --user user1 /var/tmp/flow get $EROS $((40 * MB))
    as_root scancel "$id"
    most=$((41 * MB + $(received_twice)))
    wait_until 30 within $((39 * MB)) "$most" report '.nodes[0].down.unexplained'
    prints 0 moved "$id" flow down

    seen() {
        as_user "$1" eros traffic --json | jq -c '[([.rows[].user] | unique), [.nodes[].node]]'
    }
    prints '[["user1"],[]]' seen user1
    prints '[["user2"],["hb5u"]]' seen user2
    run -1 as_user user1 eros traffic --user user2
    [[ $output == *PrivateData* ]]
}

@test "srun's tasks count on every node, from their first byte" {
    write_script <<END
#EROS variant pair --nodes=2
srun /var/tmp/flow get $EROS $((5 * MB))
srun --export=NONE /var/tmp/flow put $EROS $((3 * MB))
END
    id=$(submit job.sh)
    await_job "$id" COMPLETED
    for node in hb5u cmg-cv16; do
        wait_until 30 covers $((3 * MB)) moved "$id" flow up --node $node
        covers $((5 * MB)) moved "$id" flow down --node $node
    done
}

@test "a job's MPTCP connection counts once over both paths" {
    [[ -d /proc/sys/net/mptcp ]] || skip 'the kernel lacks MPTCP'
    sandbox shape hb5u 40mbit
    second=$(interface rx eth2) both=$(interface rx)
    write_script <<<$'#EROS variant only --nodes=1\n'"/var/tmp/flow get $EROS $((20 * MB)) mptcp"
    id=$(submit -w hb5u job.sh)
    await_job "$id" COMPLETED
    sandbox shape hb5u none
    (($(interface rx eth2) - second > 3 * MB))
    wait_until 30 near $(($(interface rx) - both)) moved "$id" flow down
}

# That plugin does not start on a hybrid hierarchy, so its layout is made by hand.
@test "in the layout of Slurm's cgroup/v2 plugin, the job's own cgroup is used" {
    home=$EROS_SANDBOX/hb5u/cgroup
    mkdir -p "$home/job_0/step_batch/"{slurm,user}
    sandbox pid hb5u slurmd >"$home/job_0/step_batch/slurm/cgroup.procs"
    chmod o+w "$home"/job_0/step_batch/{,user/}cgroup.procs
    write_script <<END
#EROS variant only --nodes=1
grep -x '0::.*/step_batch/slurm' /proc/self/cgroup || exit
echo 0 >$(realpath "$home")/job_0/step_batch/user/cgroup.procs || exit
/var/tmp/flow get $EROS $((2 * MB))
END
    id=$(submit -w hb5u job.sh)
    await_job "$id" COMPLETED
    sandbox pid hb5u slurmd >"$home/cgroup.procs"
    wait_until 30 covers $((2 * MB)) moved "$id" flow down
}

@test "a job name that keeps fetching is pointed out, and names stay text in 80 columns" {
    name=$'a "long\' name\e[31m; with %s and much more to say than any column holds'
    write_script <<END
#EROS variant only --nodes=1
cp /var/tmp/flow $'\e[1m"\xff'
./$'\e[1m"\xff' get $EROS $((2 * MB))
END
    id=$(submit --array 1-3 -J "$name" job.sh)
    wait_until 60 prints "$name 3" report '.fetchers[] | "\(.name) \(.runs)"' --job "$id"
    covers $((2 * MB)) moved "${id}_2" '?[1m\"?' down
    run -0 as_root eros traffic
    [[ $output == *'keeps fetching'* && $output != *$'\e'* ]]
    (($(wc -L <<<"$output") <= 80))
}

@test "what is counted while erosd is away outlasts the agent, and counts once" {
    unsent=$EROS_SANDBOX/hb5u/var/spool/eros/traffic.json
    reloads() { grep -c reloading "$EROS_SANDBOX/hb5u/log/eros-agent.log" || true; }
    write_script <<END
#EROS variant only --nodes=1
echo started
until [[ -e /var/tmp/go ]]; do sleep 0.1; done
/var/tmp/flow get $EROS $((3 * MB))
touch /var/tmp/fetched
END
    id=$(submit -w hb5u job.sh)
    wait_until 30 grep started "slurm-$id.out"
    sandbox stop eros erosd
    touch "$EROS_SANDBOX/hb5u/var/tmp/go"
    wait_until 30 test -e "$EROS_SANDBOX/hb5u/var/tmp/fetched"
    wait_until 30 test -e "$unsent"
    before=$(reloads)
    kill -HUP "$(sandbox pid hb5u eros-agent)"
    wait_until 30 prints $((before + 1)) reloads
    kill -KILL "$(sandbox pid hb5u eros-agent)"
    sandbox start eros erosd
    await_job "$id" COMPLETED
    wait_until 60 test ! -e "$unsent"
    covers $((3 * MB)) moved "$id" flow down
}

@test "bad options are refused by name" {
    run -2 as_root eros traffic --by user,colour
    [[ $output == *"not 'colour'"* ]]
    run -2 as_root eros traffic --since 10
    [[ $output == *'with its unit'* ]]
    run -2 as_root eros traffic --user nobody-at-all
    run -1 as_root eros traffic --node moon
    [[ $output == *'no [node moon]'* ]]
}

@test "the heaviest job on a saturated link is slowed, until the agent dies" {
    configure 'AutoThrottle = yes' 'LinkRate = 20Mbit'
    sandbox shape hb5u 20mbit
    write_script <<END
#EROS variant only --nodes=1
for _ in 1 2 3 4; do /var/tmp/flow get $EROS $((1000 * MB)) & done; wait
END
    heavy=$(submit -w hb5u job.sh)
    wait_until 60 why_has "$heavy" 'downloads on hb5u are slowed to .* heaviest'
    head -c $((3 * MB)) /dev/urandom >small
    write_script <<<$'#EROS input small\ntrue'
    await_job "$(submit -w hb5u job.sh)" COMPLETED
    job_is "$heavy" RUNNING
    prints 1 status_of '.jobs[0].attempt'

    # At the job's allowance, this would take over a minute.
    touch "$EROS_SANDBOX/hb5u/daemons/eros-agent.stopped"
    kill -KILL "$(sandbox pid hb5u eros-agent)"
    sandbox shape hb5u none
    before=$(interface rx)
    has_flowed() { (($(interface rx) - before > 200 * MB)); }
    wait_until 30 has_flowed
    sandbox start hb5u eros-agent
}

@test "a limit binds staging and sockets in its hours, and never the owner" {
    configure "RateLimit = 100kbit $(date -d '2 hours' +%H:%M)-$(date -d '3 hours' +%H:%M)" \
        "RateLimit = 8Mbit $(date -d '-1 hour' +%H:%M)-$(date -d '1 hour' +%H:%M)"
    head -c $((100 * MB)) /dev/urandom >big
    write_script staged.sh <<<$'#EROS input big\ntrue'
    write_script <<<$'#EROS variant only --nodes=1\n'"/var/tmp/flow put $EROS $((1000 * MB))"
    SECONDS=0
    down=$(interface rx) up=$(interface tx)
    staged=$(submit -w hb5u staged.sh)
    own=$(submit -w hb5u job.sh)
    wait_until 60 why_has "$staged" "downloads on hb5u are slowed by the node's RateLimit, 8"
    wait_until 60 why_has "$own" "uploads on hb5u are slowed by the node's RateLimit, 8"
    # A socket's buffer fills before any pacing of its reader is felt.
    (($(interface rx) - down < (SECONDS + 8) * MB && $(interface tx) - up < (SECONDS + 2) * MB))
    on_node hb5u timeout 30 /var/tmp/flow put $EROS $((200 * MB))
}

@test "a checkpoint goes before the job's other uploads" {
    configure 'RateLimit = 8Mbit up'
    kill -HUP "$(sandbox pid eros erosd)" # which then gives the node no peer
    wait_until 20 grep reloading "$EROS_SANDBOX/eros/log/erosd.log"
    write_script <<END
#EROS variant only --nodes=1
sent() { ip -s -j link | jq 'map(select(.link_type == "ether") | .stats64.tx.bytes) | add'; }
head -c $((8 * MB)) /dev/urandom >"\$EROS_CHECKPOINT_DIR/state"
/var/tmp/flow put $EROS $((1000 * MB)) &
eros checkpoint
before=\$(sent)
eros checkpoint --wait
echo \$((\$(sent) - before))
kill \$!
END
    id=$(submit -w hb5u job.sh)
    await_job "$id" COMPLETED
    # Shared evenly, the limit would carry 16 MB meanwhile.
    within 0 $((12 * MB)) cat "slurm-$id.out"
}

@test "without eBPF the report says what is missing, and staging is still counted" {
    configure 'CountSockets = no'
    head -c $((2 * MB)) /dev/urandom >small
    write_script <<<$'#EROS input small\n'"/var/tmp/flow get $EROS $MB; cat /proc/self/cgroup"
    id=$(submit -w hb5u job.sh)
    await_job "$id" COMPLETED
    wait_until 30 covers $((2 * MB)) moved "$id" inputs down
    prints 0 moved "$id" flow down
    run ! grep eros-attempt "slurm-$id.out"
    as_root eros traffic | tr '\n' ' ' | grep 'Missing: .* on hb5u (CountSockets is off)'
}
