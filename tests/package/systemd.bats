#!/usr/bin/env bats
# The manual's own commands and the hardened units under a real systemd, on a host that is both
# controller and node. Each case goes on from the one before.

load hosts

setup_file() {
    make_host_root
    in_root sh -c 'dpkg -i /srv/deb/*.deb' >/dev/null
    write_slurm_conf 'SlurmctldHost=desk(10.8.0.1)' 'NodeName=desk NodeAddr=10.8.0.1 Gres=gpu:1'
    start_switch
    add_host desk 10.8.0.1 slurmctld slurmd
    power_on desk
    wait_until 90 prints idle host sinfo -ho %t || { teardown && false; }
}

teardown() {
    [[ ${BATS_TEST_COMPLETED-} ]] || show_journal desk
}

host() {
    on desk "$@"
}

as_user() {
    host setpriv --reuid=user1 --regid=user1 --init-groups env -C "$@"
}

# property UNIT NAME
property() {
    host systemctl show --value -p "$2" "$1"
}

node_is_on() {
    host sh -c "sinfo -ho '%t %b' | grep -E '^idle .*power_on'"
}

counted_sockets() {
    host eros traffic --by program --json | tee /dev/stderr |
        jq -e '.rows | any(.source == "sockets" and .up > 0)'
}

@test "systemd accepts the units, and has started none" {
    prints '' host systemd-analyze verify --man=no erosd.service eros-agent.service \
        eros-metrics.timer
    host systemd-analyze security --threshold=50 erosd.service >/dev/null
    host systemd-analyze security --threshold=75 eros-agent.service >/dev/null
    prints inactive property erosd ActiveState
    prints disabled property eros-agent UnitFileState
}

# follow OUTPUT: runs the steps that enable or disable has printed.
follow() {
    host sh -exc "$(grep -oP '^ +\Ksystemctl .*' <<<"$1" | sed 's/ && /; /')"
}

@test "the steps that enable prints lead to results in a home and in /tmp" {
    local folder
    run -0 host eros enable --yes desk
    follow "$output"
    wait_until 60 node_is_on
    host eros doctor
    for folder in /home/user1 /tmp; do
        sed -n '/^cat >first.sbatch/,/^END/p' "$SOURCE/doc/admin.md" | as_user "$folder" bash
        as_user "$folder" sbatch --wait first.sbatch
        as_user "$folder" grep -x 'single on desk' results/hello.txt
        prints user1 host stat -c %U "$folder/results/hello.txt"
    done
}

@test "a reload and an upgrade keep the daemons' processes and a running job" {
    local job before
    as_user /home/user1 sh -c "sed '\$a until [ -e /tmp/go ]; do sleep 0.2; done' first.sbatch >long"
    job=$(as_user /home/user1 sbatch --parsable long)
    wait_until 60 prints RUNNING host squeue -hj "$job" -o %T
    before=$(property erosd MainPID && property eros-agent MainPID)

    echo 'Colour = red' >>"$HOSTS/desk/etc/slurm/eros.conf"
    run ! host systemctl reload erosd
    run ! host systemctl reload eros-agent
    sed -i 's/^Colour.*/CountSockets = yes/' "$HOSTS/desk/etc/slurm/eros.conf"
    host sh -c 'dpkg -i /srv/deb/slurm-eros-[cn]*.deb'
    wait_until 30 prints /usr/sbin/erosd host readlink "/proc/${before%$'\n'*}/exe"
    wait_until 30 prints /usr/sbin/eros-agent host readlink "/proc/${before#*$'\n'}/exe"

    host touch /tmp/go
    wait_until 60 prints 'COMPLETED 0' host sh -c "squeue -h -t all -j $job -O state,restartcnt | xargs"
    [[ $(property erosd MainPID && property eros-agent MainPID) == "$before" ]]
}

@test "the agent holds logind's lock, and counts a job's own sockets" {
    host systemd-inhibit --list | grep 'eros-agent.*delay'
    as_user /home/user1 sh -c \
        "sed '\$a echo hello >/dev/udp/10.8.0.9/9' first.sbatch >sender"
    as_user /home/user1 sbatch --wait sender
    wait_until 60 counted_sockets
}

@test "erosd may tune Multipath TCP" {
    local knob=/proc/sys/net/mptcp/stale_loss_cnt
    [[ -e $knob ]] || skip 'this kernel has no Multipath TCP'
    host nsenter --mount --target "$(property erosd MainPID)" sh -c "echo 1 >$knob"
    run ! host nsenter --mount --target "$(property erosd MainPID)" \
        sh -c 'echo 1 >/proc/sys/net/ipv4/tcp_sack'
}

@test "an admin's commands run, but cannot change the system" {
    local probe='! touch /etc/probe && ! touch /usr/bin/probe && touch /var/tmp/probe'
    printf '%s\n' "GpuTest = $probe-gpu" 'Wake = command' \
        "WakeCommand = $probe-wake && systemd-run --wait --pipe systemctl start eros-agent" \
        >>"$HOSTS/desk/etc/slurm/eros.conf"
    host sh -c 'systemctl reload erosd && systemctl stop eros-agent && rm /run/eros/gpu-tested'
    wait_until 60 host eros wake --wait desk
    ls "$HOSTS/desk"/var/tmp/probe-{gpu,wake}
}

@test "the watchdog restarts a daemon that hangs, and only that one" {
    local unit
    for unit in erosd eros-agent; do
        host mkdir "/run/systemd/system/$unit.service.d"
        host tee "/run/systemd/system/$unit.service.d/test.conf" <<<$'[Service]\nWatchdogSec=8'
    done
    host sh -c 'systemctl daemon-reload && systemctl restart eros-agent erosd'
    host systemctl kill --signal=STOP erosd
    wait_until 60 prints 1 property erosd NRestarts
    prints 0 property eros-agent NRestarts
    host systemctl kill --signal=STOP eros-agent
    wait_until 60 prints 1 property eros-agent NRestarts
    prints 1 property erosd NRestarts
    wait_until 60 node_is_on
}

@test "the timer's service writes the metrics" {
    host mkdir -p /var/lib/prometheus/node-exporter
    host systemctl start eros-metrics.service
    grep '^eros_' "$HOSTS/desk/var/lib/prometheus/node-exporter/eros.prom"
}

@test "after disable and a purge, Slurm is as it was and the results remain" {
    run -0 host eros disable --yes
    follow "$output"
    cmp "$ROOT/etc/slurm/slurm.conf" "$HOSTS/desk/etc/slurm/slurm.conf"
    host apt-get purge -qqy 'slurm-eros*'
    wait_until 60 prints idle host sinfo -ho %t
    as_user /home/user1 sbatch --wait --wrap true
    as_user /home/user1 test -s results/hello.txt
    prints '' find "$HOSTS/desk/etc" "$HOSTS/desk/var/lib" "$HOSTS/desk/var/spool" -name 'eros*'
}
