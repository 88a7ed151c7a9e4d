#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2030,SC2031 # counter.bash sets $job
# Our packages on three hosts with real systemd, logind and WireGuard. Each case goes on from the
# one before. Run by make check-containers.

load site

setup_file() {
    start_site
}

@test "the manual's steps lead to a cluster that the doctor finds sound" {
    install_and_enable
    as_root eros doctor
}

@test "the manual's first job runs on both nodes, also a second time" {
    for _ in 1 2; do
        run -0 as_user user1 bash -e <<<"$(manual_block '^cat >first.sbatch')"
        [[ ${lines[-1]} == 'pair on '* ]]
    done
}

mounts_of_nodes() {
    local node
    for node in "${NODES[@]}"; do
        on "$node" findmnt --task 1 --raw --output target,source,propagation
    done
}

# systemd makes every mount shared, so one that a job made carelessly would show on the host.
@test "a job sees its project and not the owner's home, and the hosts see none of its mounts" {
    local before node
    for node in "${NODES[@]}"; do
        on "$node" sh -c 'useradd --create-home owner && chmod 755 ~owner && echo secret >~owner/diary'
        on "$node" setpriv --reuid=user1 cat /home/owner/diary
    done
    before=$(mounts_of_nodes)
    grep -x '/ .* shared' <<<"$before"
    as_user user1 bash -e <<'END'
mkdir -p project/venv && cd project && touch venv/pyvenv.cfg venv/file
printf '%s\n' 'variant pair --nodes=2' 'input .' >.eros
sbatch --parsable -o log >../id --wrap 'srun sh -c "test ! -e /home/owner/diary && ls \$PWD/venv/file"
    grep -c " - overlay " /proc/self/mountinfo; until test -e /var/tmp/finish-$SLURM_JOB_ID; do sleep 0.2; done'
END
    job=$(<id)
    wait_until 60 grep -Ex '[0-9]+' project/log
    grep -x '[1-9]' project/log
    prints 2 grep -cx /home/user1/project/venv/file project/log
    prints "$before" mounts_of_nodes
    ask_to_finish
    wait_until 60 job_is "$job" COMPLETED
    prints "$before" mounts_of_nodes
}

@test "systemctl poweroff keeps the last checkpoint of a job that needs 15 s to save" {
    local node
    write_counter
    sed -i 's/{ save;/{ sleep 15; count=123456; save;/' counter.sbatch
    start_counter
    node=$(batch_host)
    shut_down "$node"
    wait_until 60 log_has '^attempt 2: single from 123456 of pair'
    finishes_as single 2
    power_on "$node"
    nodes_are_on
}

suspends_of() {
    grep -c . "$HOSTS/$1/var/tmp/suspends" || true
}

# logind's timer may be 30 s late, unless a request wakes it.
has_suspended() {
    on "$1" loginctl list-seats && (($(suspends_of "$1") >= $2))
}

has_not_suspended() {
    on "$1" loginctl list-seats && prints 0 suspends_of "$1"
}

# set_idle_action HOST [ACTION]
set_idle_action() {
    printf '%s\n' '[Login]' "IdleAction=${2:-ignore}" IdleActionSec=8 |
        install -Dm644 /dev/stdin "$HOSTS/$1/etc/systemd/logind.conf.d/idle.conf"
    on "$1" systemctl restart systemd-logind
}

@test "logind's idle action leaves a running job alone, and systemctl suspend does not" {
    shut_down cmg-cv16
    wait_until 30 node_shows cmg-cv16 power_off
    fake_sleep hb5u
    write_counter
    sed -i 's/{ save;/{ count=123456; save;/' counter.sbatch
    start_counter
    set_idle_action hb5u suspend
    stays 20 has_not_suspended hb5u
    on hb5u systemd-inhibit --list | grep -E 'eros-agent .* idle .* block'

    on hb5u systemctl suspend
    wait_until 30 has_suspended hb5u 1
    wait_until 90 log_has '^attempt 2: single from 123456 '
    finishes_as single 2
    prints 1 suspends_of hb5u
    wait_until 90 has_suspended hb5u 2

    set_idle_action hb5u
    power_on cmg-cv16
    nodes_are_on
}

@test "five reboots of the controller requeue nothing, ours or plain" {
    local plain
    start_counter
    plain=$(as_user user1 sbatch --parsable --chdir=/ --output=/dev/null --wrap 'sleep 3600')
    wait_until 30 job_is "$plain" RUNNING
    for _ in 1 2 3 4 5; do
        shut_down eros
        power_on eros
        wait_until 120 as_root eros doctor
    done
    prints 'RUNNING 0' as_root sh -c "squeue -h -j $plain -O state,restartcnt | xargs"
    as_root scancel "$plain"
    finishes_as pair 1
}

@test "ten hard resets of a job's only node need no admin" {
    local attempt
    shut_down cmg-cv16
    wait_until 30 node_shows cmg-cv16 power_off
    start_counter
    for attempt in {2..11}; do
        pull_plug hb5u
        power_on hb5u
        wait_until 90 attempt_runs '[0-9]*' "single from $(((attempt - 1) * 100))"
    done
    ask_to_finish
    wait_until 60 job_is "$job" COMPLETED
    power_on cmg-cv16
    nodes_are_on
}

@test "a slurmd that gave up on a late device is restarted, and takes jobs" {
    on hb5u sed -i 's|File=.*|File=/var/lib/card0|' /etc/slurm/gres.conf
    on hb5u systemctl restart --no-block slurmd
    wait_until 60 on hb5u sh -c 'systemctl show -P NRestarts slurmd | grep -vx 0'
    on hb5u ln -s /dev/null /var/lib/card0
    wait_until 60 on hb5u scontrol show slurmd
    nodes_are_on
    start_counter
    finishes_as pair 1
}

@test "the manual's removal leaves plain Slurm, and nothing of ours" {
    follow_manual eros '^sudo eros disable$'
    copy_to_nodes
    follow_manual eros 'disable --now erosd .*# on the controller$'
    follow_manual_on_nodes 'disable --now eros-agent .*# on each node$'
    follow_manual eros '^sudo apt purge '
    follow_manual_on_nodes '^sudo apt purge '
    wait_until 60 prints idle as_root sinfo -ho %t
    prints $'cmg-cv16\nhb5u' as_user user1 sh -c 'srun -N2 --chdir=/ hostname | sort'
    run -1 grep eros "$HOSTS"/*/etc/slurm/plugstack.conf
    prints '' find "$HOSTS"/*/{etc/slurm,var/lib,var/spool} -name 'eros*'
}
