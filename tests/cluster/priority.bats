#!/usr/bin/env bats
# Jobs come last for CPU, disk and memory, except while they are being stopped.

load helpers
load jobs

# Prints a process's CPU policy, disk class, score for being killed, and whether its cgroup is idle.
# shellcheck disable=SC2016
SHOW='show() { echo $(chrt -p $$ | grep -o "SCHED_.*") $(ionice -p $$ | cut -d: -f1) $(</proc/$$/oom_score_adj) \
    $(grep -qx $$ /sys/fs/cgroup/cpu/eros-jobs/cgroup.procs && cat /sys/fs/cgroup/cpu/eros-jobs/cpu.idle); }'
LAST='SCHED_IDLE idle 1000 1'
RAISED='SCHED_OTHER none 1000 0'

setup_file() {
    sandbox_up --eros-conf '[node cmg-cv16]' --eros-conf 'IdlePriority = no' \
        --eros-conf '[node hb5u]' --eros-conf 'YieldTo = gpu'
}

setup() {
    cluster_setup
    [[ -d $EROS_SANDBOX/hb5u/cpu ]] || skip 'the sandbox needs the cpu controller of cgroup v1'
    wait_until 60 is_idle hb5u
}

teardown() {
    cluster_teardown
    cancel_jobs
    [[ -d $EROS_SANDBOX/hb5u/cpu ]] || return 0
    on_node hb5u rm -f /tmp/busy
    on_node hb5u eros resume
}

# The owner's programs want every CPU until /tmp/busy is removed.
keep_owner_busy() {
    on_node hb5u touch /tmp/busy
    # shellcheck disable=SC2016
    sandbox exec --node hb5u --user user2 setsid --fork timeout 100 bash -c \
        'for ((i = 0; i < $(nproc); i++)); do while [[ -e /tmp/busy ]]; do :; done & done; wait' \
        &>/dev/null 3>&-
}

@test "every kind of job comes last, and cannot leave that place by its own calls" {
    write_script <<EOF
$SHOW
show
chrt --other -p 0 \$\$ 2>/dev/null || echo refused
setsid --wait bash -c '$SHOW; show'
srun bash -c '$SHOW; show'
EOF
    expected=$(printf '%s\n' "$LAST" refused "$LAST" "$LAST")
    submit --wait -w hb5u -D /tmp -o /tmp/plain job.sh
    prints "$expected" on_node hb5u cat /tmp/plain
    sed -i '1a#EROS variant only' job.sh
    submit --wait -w hb5u -o log job.sh
    prints "$expected" cat log
    prints "$LAST" as_user user1 srun -w hb5u -D /tmp bash -c "$SHOW; show"
}

@test "slurmstepd and the agent's threads keep their priority, and a job its own over a restart" {
    id=$(submit -w hb5u -D /tmp -o /tmp/started --wrap 'echo started; sleep 600')
    wait_until 60 on_node hb5u grep started /tmp/started
    prints TS eval 'on_node hb5u ps -L -o cls= -C slurmstepd,eros-agent | sort -u | xargs'
    sandbox stop hb5u eros-agent
    sandbox start hb5u eros-agent
    prints IDL eval 'on_node hb5u ps -L -o cls= -u user1 | sort -u | xargs'
}

@test "with IdlePriority off a job is as under plain Slurm" {
    prints 'SCHED_OTHER none 0' as_user user1 srun -w cmg-cv16 -D /tmp bash -c "$SHOW; show 2>/dev/null"
}

@test "a job that is cancelled gets its priority back to save, and its neighbour does not" {
    write_script <<EOF
#EROS variant only
$SHOW
trap 'until [[ \$(show) == "$RAISED" ]]; do sleep 0.1; done; ps -o cls= -C tail; exit' TERM
echo started
while :; do sleep 0.1; done
EOF
    submit -w hb5u -D /tmp -o /dev/null --wrap 'tail -f /dev/null'
    wait_until 60 on_node hb5u pgrep -x tail
    id=$(submit -w hb5u -o log job.sh)
    wait_until 60 grep -s started log
    as_root scancel "$id"
    wait_until 60 grep -x IDL log
    wait_until 60 prints 1 cat "$EROS_SANDBOX/hb5u/cpu/eros-jobs/cpu.idle"
}

@test "a job has a quota while the owner wants every CPU, and no longer" {
    quota=/sys/fs/cgroup/cpu/eros-jobs/cpu.cfs_quota_us
    submit -w hb5u -D /tmp -o /tmp/spinning --wrap 'echo started; while :; do :; done'
    wait_until 60 on_node hb5u grep started /tmp/spinning
    prints -1 on_node hb5u cat $quota
    # The node must get the CPUs that other tests want too. Its owner ends on seeing the quota.
    echo 50000 >"$EROS_SANDBOX/hb5u/cpu/cpu.shares"
    # shellcheck disable=SC2016
    run sandbox exec --node hb5u --user user2 timeout 30 bash -c \
        'for ((i = 0; i < $(nproc); i++)); do while read -r now <$0 && ((now < 0)); do :; done & done; wait' $quota
    echo 1024 >"$EROS_SANDBOX/hb5u/cpu/cpu.shares"
    ((status == 0))
    wait_until 60 prints -1 on_node hb5u cat $quota
    grep '^nr_periods [1-9]' "$EROS_SANDBOX/hb5u/cpu/eros-jobs/cpu.stat"
}

# Each save needs 0.3 s of a CPU, which at idle priority would take over a minute.
@test "when an owner who uses every CPU pauses, jobs of both kinds still save in time" {
    write_script <<'EOF'
save() {
    while read -ra stat </proc/$$/stat && ((stat[13] + stat[14] < 30)); do :; done
    touch "/tmp/saved-$SLURM_JOB_ID"
    exit
}
trap save TERM
touch "/tmp/started-$SLURM_JOB_ID"
while :; do sleep 0.1; done
EOF
    ids=("$(submit -w hb5u -D /tmp -o /dev/null job.sh)")
    sed -i '1a#EROS variant only' job.sh
    ids+=("$(submit -w hb5u job.sh)")
    wait_until 60 on_node hb5u ls "${ids[@]/#//tmp/started-}"
    keep_owner_busy
    on_node hb5u eros pause
    on_node hb5u ls "${ids[@]/#//tmp/saved-}"
}

# The other tests and the linters are outside the node, as this load is.
@test "what runs beside the sandbox does not starve its jobs" {
    local loads=() i
    for ((i = 0; i < $(nproc); i++)); do
        setsid timeout 60 bash -c 'while :; do :; done' 3>&- &
        loads+=($!)
    done
    # shellcheck disable=SC2016
    run as_user user1 timeout 50 srun -w hb5u -D /tmp bash -c \
        'while read -ra stat </proc/$$/stat && ((stat[13] + stat[14] < 30)); do :; done; echo done'
    kill "${loads[@]}"
    [[ ${lines[-1]} == 'done' ]]
}
