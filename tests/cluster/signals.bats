#!/usr/bin/env bats
# When Slurm ends a job, its script and the script's children get one SIGTERM, whatever the proctrack.
# shellcheck disable=SC2154 # work.bash sets $id

load helpers
load jobs
load work

setup_file() {
    sandbox_up --off cmg-cv16 --slurm-conf PreemptType=preempt/partition_prio \
        --slurm-conf PreemptMode=REQUEUE --slurm-conf 'PartitionName=urgent Nodes=ALL PriorityTier=2'
}

use_proctrack() {
    sandbox stop hb5u slurmd
    sed -i "s,^ProctrackType=.*,ProctrackType=proctrack/$1," "$EROS_SANDBOX/etc/slurm/slurm.conf"
    sandbox start hb5u slurmd
    wait_until 30 on_node hb5u scontrol show slurmd
    wait_until 60 is_idle hb5u
}

# A second signal would cut the saving short. With its output elsewhere, the script has no relay.
start_saver() {
    write_script <<'EOF'
#EROS variant only
cd "$EROS_CHECKPOINT_DIR"
[[ ! -e script ]] || { cat script child; exit; }
save() {
    trap "echo again >>$1" TERM
    sleep 1 && echo "$1 saved" >>"$1"
}
(trap 'save child; exit' TERM; touch ready; while :; do sleep 0.1; done) &>/dev/null &
trap 'save script; wait; eros checkpoint; cat script child >"/var/tmp/saved-$SLURM_JOB_ID"; exit' TERM
until [[ -e ready ]]; do sleep 0.1; done
echo started
exec &>/dev/null
sleep 600
EOF
    start job.sh
    await_log ^started
}

both_have_saved() {
    wait_until 60 prints $'script saved\nchild saved' cat "$EROS_SANDBOX/hb5u/var/tmp/saved-$id"
}

@test "a preempted job saves, and goes on from that" {
    start_saver
    submit -p urgent --exclusive -D / -o /dev/null --wrap true
    both_have_saved
    await_job "$id" COMPLETED
    prints $'script saved\nchild saved' grep saved "slurm-$id.out"
}

@test "a job saves at a requeue, and at its time limit" {
    start_saver
    as_user user1 scontrol requeue "$id"
    both_have_saved
    await_job "$id" COMPLETED

    start_saver
    as_root scontrol update "job=$id" EndTime=now
    await_job "$id" TIMEOUT
    both_have_saved
}

@test "a job under proctrack/cgroup is in its node's own subtree, and saves at scancel" {
    [[ -e $EROS_SANDBOX/freezers ]] || skip 'this sandbox cannot run proctrack/cgroup'
    start_saver
    grep . "$EROS_SANDBOX"/hb5u/freezer/slurm*/uid_*/"job_$id"/step_batch/cgroup.procs
    as_user user1 scancel "$id"
    both_have_saved
}

@test "a job saves at scancel under proctrack/linuxproc and proctrack/pgid" {
    for proctrack in linuxproc pgid; do
        use_proctrack $proctrack
        start_saver
        as_user user1 scancel "$id"
        both_have_saved
        await_job "$id" CANCELLED
    done
}

@test "a node whose job is suspended goes off, and leaves no cgroup" {
    [[ -e $EROS_SANDBOX/freezers ]] || skip 'this sandbox cannot run proctrack/cgroup'
    use_proctrack cgroup
    start_saver
    subtree=$(readlink "$EROS_SANDBOX/hb5u/freezer")
    as_root scontrol suspend "$id"
    wait_until 30 grep -rx FROZEN --include=freezer.state "$subtree"
    sandbox off hb5u
    [[ ! -e $subtree ]]
}
