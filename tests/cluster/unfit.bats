#!/usr/bin/env bats
# A node that is on but cannot take work does not keep a job from its next variant.
# shellcheck disable=SC2154 # counter.bash sets $job

load helpers
load counter

setup_file() {
    sandbox_up
}

teardown() {
    cluster_teardown
    [[ -n $(reason_to_skip) ]] || as_root scontrol delete reservation=fans 2>/dev/null || true
}

falls_back() {
    start_counter
    finishes_as single 1
}

@test "a node that is reserved for maintenance" {
    as_root scontrol create reservation=fans start=now duration=10 flags=maint nodes=hb5u users=root
    # slurmctld notices a reservation's start only on its timer.
    wait_until 60 node_is hb5u maint
    wait_until 10 status_has 'hb5u *maintenance'
    falls_back
}

# fails_over_with_unwritable FOLDER
fails_over_with_unwritable() {
    on_node hb5u mount -t tmpfs -o ro broken "/var/spool/eros/$1"
    submit_counter
    ask_to_finish
    wait_until 60 job_is "$job" COMPLETED
    record_has '.attempts[-1].nodes | join(",")' cmg-cv16
    node_shows hb5u '^drain.*eros: launch_fault, .'
    status_has 'hb5u *launch_fault'
}

@test "a node on which Slurm cannot open a job's log, or the agent cannot stage one" {
    write_counter '#EROS variant single --nodes=1'
    as_root scontrol update nodename=cmg-cv16 weight=9
    fails_over_with_unwritable inboxes
    erosd_said 'launches fail on hb5u, so it takes no jobs for 30 s: .*before its launcher was heard'
    as_root scontrol update nodename=cmg-cv16 weight=1
    sandbox halt hb5u
    restore_cluster

    write_counter
    fails_over_with_unwritable held
    log_has 'hb5u: cannot stage the job'
    sandbox halt hb5u
}

@test "a job that waits for one whose launch has failed still runs after it" {
    write_counter '#EROS variant single --nodes=1'
    submit_counter --hold --nodelist=hb5u
    after=$(as_user user1 sbatch --parsable -d "afterok:$job" -D / -o /dev/null --wrap true)
    on_node hb5u mount -t tmpfs -o ro broken /var/spool/eros/inboxes
    erosd=$(sandbox pid eros erosd)
    # Slurm is to see the failure before erosd does.
    kill -STOP "$erosd"
    as_root scontrol release "$job"
    run wait_until 30 prints "afterok:$job(failed)" as_root squeue -h -j "$after" -o %E
    on_node hb5u umount /var/spool/eros/inboxes
    kill -CONT "$erosd"
    ((status == 0))
    wait_until 30 prints "afterok:$job(unfulfilled)" as_root squeue -h -j "$after" -o %E
    ask_to_finish
    wait_until 60 job_is "$after" COMPLETED
    [[ -s results/$job ]]
}

# Slurm 22.05 takes that for the job's completion, and later releases requeue it to the same node.
# bats test_tags=short
@test "a node whose slurmstepd cannot load a plugin" {
    write_counter '#EROS variant single --nodes=1'
    as_root scontrol update nodename=cmg-cv16 weight=9
    # shellcheck disable=SC2016
    on_node hb5u sh -c 'for plugin in /usr/lib/*/slurm*/proctrack_*.so; do
        mount --bind /dev/null "$plugin"
    done'
    submit_counter
    ask_to_finish
    wait_until 60 prints cmg-cv16 jq -r '.attempts[-1].nodes[0]' "eros-$job.json"
    wait_until 60 job_is "$job" COMPLETED
    [[ -s results/$job ]]
    grep 'cannot create proctrack context' "$EROS_SANDBOX/hb5u/log/slurmd.log"
    as_root scontrol update nodename=cmg-cv16 weight=1
    sandbox off hb5u
}

# bats test_tags=short
@test "a node that runs a job, but can start no slurmstepd for another" {
    write_counter '#EROS variant single --nodes=1'
    as_root scontrol update nodename=cmg-cv16 weight=9
    as_user user1 sbatch -Q -w hb5u --mem=100M -D / -o /dev/null --wrap 'touch /tmp/up; sleep 600'
    wait_until 30 on_node hb5u test -e /tmp/up
    # shellcheck disable=SC2016
    on_node hb5u sh -c 'mount --bind /dev/null "$(command -v slurmstepd)"'
    submit_counter --mem=100M
    ask_to_finish
    wait_until 60 job_is "$job" COMPLETED
    record_has '.attempts[-1].nodes | join(",")' cmg-cv16
    erosd_said 'launches fail on hb5u.*requeued before its launcher was heard'
    as_root scontrol update nodename=cmg-cv16 weight=1
    sandbox off hb5u
}

@test "a node whose driver is gone" {
    sandbox halt hb5u
    printf '%s\n' EROS_PLACEHOLDER_GPU= LD_LIBRARY_PATH=/var/tmp >"$EROS_SANDBOX/hb5u/environment/eros-agent"
    # An empty library hides the machine's own, if it has one.
    : >"$EROS_SANDBOX/hb5u/var/tmp/libnvidia-ml.so.1"
    sandbox on hb5u
    wait_until 30 node_shows hb5u 'gpu_fault,rtx5060.*fewer GPUs than slurm.conf'
    falls_back
    rm "$EROS_SANDBOX/hb5u/environment/eros-agent"
    sandbox halt hb5u
}

restart_slurmd() {
    sandbox stop hb5u slurmd
    sandbox start hb5u slurmd
}

@test "a node whose registration Slurm rejects" {
    gres=$EROS_SANDBOX/etc/slurm/gres.conf
    sandbox stop hb5u eros-agent
    wait_until 30 node_shows hb5u '^(down|drain).*eros: off'
    sed -i.whole /hb5u/d "$gres"
    restart_slurmd
    wait_until 30 node_shows hb5u '^inval'
    sandbox start hb5u eros-agent
    wait_until 30 node_shows hb5u 'eros: slurmd_invalid$'
    falls_back
    mv "$gres.whole" "$gres"
    restart_slurmd
    wait_until 30 node_is hb5u idle
}
