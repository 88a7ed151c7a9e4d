#!/usr/bin/env bats
# Every kind of job leaves a node that its owner takes back.
# shellcheck disable=SC2016 # the jobs expand these

load helpers
load jobs

setup_file() {
    sandbox_up --eros-conf '[cluster]' --eros-conf 'StopTimeout = 5s' \
        --slurm-conf PreemptType=preempt/partition_prio --slurm-conf PreemptMode=SUSPEND,GANG \
        --slurm-conf 'PartitionName=urgent Nodes=ALL PriorityTier=2'
}

setup() {
    cluster_setup
    owned=hb5u
    wait_until 60 is_idle hb5u
    wait_until 60 is_idle cmg-cv16
}

teardown() {
    cluster_teardown
    [[ -z $(reason_to_skip) ]] || return 0
    sandbox mend hb5u
    sandbox start eros erosd
    cancel_jobs
    as_owner eros resume
}

as_owner() {
    sandbox exec --node "$owned" --user user2 "$@"
}

# On SIGTERM it saves in a child process, and then exits with 0.
SAVER='trap "sleep 0.5 && echo saved; exit 0" TERM; echo run ${SLURM_RESTART_COUNT:-0}; sleep 600 & wait'

# plain SBATCH_ARGUMENT...: prints the id of a job that logs to its node's /var/tmp.
plain() {
    submit -D / -o /var/tmp/job-%j --open-mode=append "$@"
}

# logs NODE ID PATTERN
logs() {
    grep -E "$3" "$EROS_SANDBOX/$1/var/tmp/job-$2"
}

# One of our jobs keeps its idle launcher, and what that has yet to reap, until it is requeued.
is_clear() {
    ! on_node "$owned" ps -u user1 -o stat=,args= | grep -vE 'eros-(launch|relay)'
}

pause_clears() {
    as_owner eros pause
    is_clear
    wait_until 10 eval 'as_owner eros status --here --json | jq -e ".jobs == []"'
}

# waits_again ID: each part of it has been requeued once, and is neither held nor delayed.
waits_again() {
    as_root env SLURM_TIME_FORMAT=%s squeue -h -r -t all -j "$1" \
        -O state,restartcnt,prioritylong,eligibletime | awk -v soon=$((EPOCHSECONDS + 2)) '
        { print; right += $1 == "PENDING" && $2 == 1 && $3 != 0 && $4 <= soon }
        END { exit NR == 0 || right < NR }'
}

# Slurm takes two seconds to freeze or stop a job's processes.
is_suspended() {
    grep -qx FROZEN "$EROS_SANDBOX"/hb5u/freezer/*/*/"job_$1"/step_batch/freezer.state ||
        on_node hb5u pgrep -r T -P "$(on_node hb5u pgrep -f "^slurmstepd: .$1.batch")"
}

@test "a plain job saves and exits with 0, and still runs again at once on the other node" {
    id=$(plain --gres=gpu:1 -x cmg-cv16 --wrap "$SAVER")
    after=$(plain --dependency="afterany:$id" --wrap true)
    wait_until 30 logs hb5u "$id" 'run 0'
    wait_until 10 prints 'plain running hb5u|plain pending' \
        status_of '[.jobs[] | [.kind, .state, .nodes[]?] | join(" ")] | join("|")'
    as_user user1 eros status | grep -E "^$id +user1 +running +\(plain\) +- +hb5u"
    pause_clears
    logs hb5u "$id" '^saved$'
    logs hb5u "$id" '^eros: hb5u is taken back by its owner: paused by user2; .* within 5 s$'
    wait_until 30 waits_again "$id"
    as_root scontrol update job="$id" ExcNodeList=
    wait_until 30 logs cmg-cv16 "$id" 'run 1'
    job_is "$after" PENDING
}

@test "an array's tasks and a heterogeneous job are requeued, a job with --no-requeue is cancelled, and a child may save" {
    array=$(plain -w hb5u --array=1-2 -o /var/tmp/job-%A_%a --wrap "$SAVER")
    once=$(plain -w hb5u --no-requeue --wrap "env -i sh -c '$SAVER'; echo went on")
    parts=$(plain -w cmg-cv16 : -w hb5u --wrap 'sleep 600')
    wait_until 60 job_is "$parts" $'RUNNING\nRUNNING'
    for id in "${array}_1" "${array}_2" "$once"; do
        wait_until 30 logs hb5u "$id" 'run 0'
    done
    pause_clears
    logs hb5u "$once" '^saved$'
    wait_until 30 waits_again "${array}_1"
    wait_until 30 waits_again "${array}_2"
    wait_until 60 waits_again "$parts"
    await_job "$once" CANCELLED
}

@test "a job whose script is on the other node is requeued, with or without a step here" {
    idle=$(plain -N2 --wrap 'sleep 600')
    await_job "$idle" RUNNING
    host=$(field "$idle" batchhost)
    [[ $host != hb5u ]] || owned=cmg-cv16
    busy=$(plain -N2 --wrap "srun -N1 -n1 -w $owned -o /var/tmp/job-%j-%t sh -c '$SAVER'")
    wait_until 30 logs "$owned" "$busy-0" 'run 0'
    pause_clears
    wait_until 30 logs "$owned" "$busy-0" '^saved$'
    wait_until 60 waits_again "$busy"
    wait_until 30 logs "$host" "$idle" "is requeued, since $owned is taken back"
    wait_until 60 waits_again "$idle"
}

@test "a job whose script is here and whose tasks are on both nodes is requeued" {
    id=$(plain -N2 --wrap "srun sh -c '$SAVER'; true")
    await_job "$id" RUNNING
    owned=$(field "$id" batchhost)
    wait_until 30 prints $'run 0\nrun 0' logs "$owned" "$id" run
    pause_clears
    wait_until 60 waits_again "$id"
}

@test "--after-job waits for one of our jobs on a node where it has no step" {
    write_script <<<$'#EROS variant pair --nodes=2\necho ready; until test -e /var/tmp/go; do sleep 0.2; done'
    id=$(submit job.sh)
    wait_until 30 grep ready "slurm-$id.out"
    host=$(field "$id" batchhost)
    [[ $host != hb5u ]] || owned=cmg-cv16
    as_owner eros pause --after-job
    wait_until 30 has_feature "$owned" owner_pausing
    on_node "$host" touch /var/tmp/go
    await_job "$id" COMPLETED
    prints 0 field "$id" restartcnt
    wait_until 30 has_feature "$owned" owner_paused
}

@test "srun, a shell on a terminal and an idle salloc are warned and cancelled" {
    as_user user1 srun -J piped -w hb5u -D / sh -c "$SAVER" &>piped.out 3>&- &
    mkfifo keys
    as_user user1 script -qfc 'srun -J shell -w hb5u -D / --pty bash --norc' /dev/null \
        <>keys &>shell.out 3>&- &
    as_user user1 salloc -J idle -w hb5u --kill-command=TERM sleep 100 &>idle.out 3>&- &
    wait_until 30 grep 'run 0' piped.out
    echo 'echo at a $((1 + 1))nd prompt' 1<>keys
    wait_until 30 grep 'at a 2nd prompt' shell.out
    wait_until 30 grep Granted idle.out
    wait_until 10 prints interactive,interactive,interactive status_of '[.jobs[].kind] | join(",")'
    pause_clears
    for name in piped shell idle; do
        wait_until 30 prints CANCELLED as_root squeue -h -t all -n $name -o %T
        wait_until 30 grep 'hb5u is taken back by its owner: paused by user2' $name.out
    done
    wait_until 30 grep '^saved' piped.out
}

suspended_jobs_save() {
    write_script <<'EOF'
#EROS variant one --nodes=1
((EROS_ATTEMPT == 1)) || exec cat "$EROS_CHECKPOINT_DIR/state"
trap 'echo kept >"$EROS_CHECKPOINT_DIR/state"; eros checkpoint; exit' TERM
echo ready; sleep 600 & wait
EOF
    ours=$(submit -w hb5u job.sh)
    suspended=$(plain -w hb5u --wrap "(setsid sleep 600 &); $SAVER")
    stopped=$(plain -w hb5u --wrap "${SAVER/wait/kill -STOP \$\$; wait}")
    wait_until 30 grep ready "slurm-$ours.out"
    wait_until 30 logs hb5u "$suspended" 'run 0'
    wait_until 30 logs hb5u "$stopped" 'run 0'
    as_root scontrol suspend "$ours,$suspended"
    wait_until 30 is_suspended "$ours"
    wait_until 30 is_suspended "$suspended"
    sandbox stop eros erosd
    pause_clears
    sandbox start eros erosd
    for id in "$suspended" "$stopped"; do
        logs hb5u "$id" '^saved$'
        wait_until 30 waits_again "$id"
    done
    as_owner eros resume
    await_job "$ours" COMPLETED
    grep -x kept "slurm-$ours.out"
}

@test "suspended and stopped jobs get to save without erosd, and none is left held" {
    suspended_jobs_save
}

@test "a job that another has preempted saves too, and both are requeued" {
    low=$(plain -w hb5u -c 4 --wrap "$SAVER")
    wait_until 30 logs hb5u "$low" 'run 0'
    high=$(plain -w hb5u -c 4 -p urgent --wrap "$SAVER")
    wait_until 30 logs hb5u "$high" 'run 0'
    wait_until 30 is_suspended "$low"
    wait_until 10 prints suspended,running status_of '[.jobs[].state] | join(",")'
    pause_clears
    for id in "$low" "$high"; do
        logs hb5u "$id" '^saved$'
        wait_until 30 waits_again "$id"
    done
}

@test "a job that was stopped without the controller is requeued later, even after a crash of the agent" {
    id=$(plain -w hb5u --wrap "$SAVER")
    wait_until 30 logs hb5u "$id" 'run 0'
    sandbox cut hb5u
    pause_clears
    as_owner eros resume
    on_node hb5u kill -KILL "$(<"$EROS_SANDBOX/hb5u/daemons/eros-agent.pid")"
    sandbox stop hb5u eros-agent
    sandbox start hb5u eros-agent
    sandbox mend hb5u
    wait_until 60 logs hb5u "$id" 'run 1'
}

# The cancelled job's step takes 30 s to learn of that, so the deaf one is tried meanwhile.
@test "without erosd, a deaf job that starts in a pause is killed, and a cancelled one does not hang" {
    cancelled=$(plain -w hb5u --wrap "$SAVER")
    wait_until 30 logs hb5u "$cancelled" 'run 0'
    sandbox stop eros erosd
    pause_clears
    as_user user1 scancel "$cancelled"
    # Its step asks Slurm every 30 s whether to go on waiting, and until then nothing else starts.
    wait_until 80 job_is "$cancelled" CANCELLED
    id=$(plain -w hb5u --wrap 'trap "" TERM; sleep 600')
    wait_until 30 logs hb5u "$id" 'taken back'
    on_node hb5u kill -HUP "$(<"$EROS_SANDBOX/hb5u/daemons/eros-agent.pid")"
    wait_until 30 is_clear
    prints none as_root sinfo -hN -p main -n hb5u -o %E
    job_is "$id" RUNNING
    sandbox start eros erosd
    wait_until 60 waits_again "$id"
}

@test "a script that has finished, though Slurm has yet to hear of it, does not run again" {
    id=$(plain -w hb5u --wrap 'echo began; until test -e /var/tmp/end; do sleep 0.1; done')
    wait_until 30 logs hb5u "$id" began
    step=$(on_node hb5u pgrep -f "^slurmstepd: .$id.batch")
    on_node hb5u kill -STOP "$step"
    on_node hb5u touch /var/tmp/end
    wait_until 30 on_node hb5u pgrep -r Z -P "$step"
    as_owner eros pause
    wait_until 30 has_feature hb5u owner_paused
    on_node hb5u kill -CONT "$step"
    await_job "$id" COMPLETED
    prints 0 field "$id" restartcnt
}

@test "without spank/eros, a job that has ended at our signal is revived" {
    mv "$EROS_SANDBOX/etc/slurm/plugstack.conf"{,.off}
    id=$(plain -w hb5u --wrap "$SAVER")
    wait_until 30 logs hb5u "$id" 'run 0'
    mv "$EROS_SANDBOX/etc/slurm/plugstack.conf"{.off,}
    sandbox stop eros erosd
    pause_clears
    await_job "$id" COMPLETED
    sandbox start eros erosd
    wait_until 60 waits_again "$id"
}

@test "the agent's restart and a full disk end no plain job, but a shutdown does" {
    id=$(plain -w hb5u --wrap "$SAVER")
    wait_until 30 logs hb5u "$id" 'run 0'
    on_node hb5u mount -t tmpfs -o size=1m,mode=755 small /var/spool/eros
    sandbox stop hb5u eros-agent
    sandbox start hb5u eros-agent
    wait_until 30 has_feature hb5u disk_full
    run ! logs hb5u "$id" 'saved|taken back'
    sandbox halt hb5u
    logs hb5u "$id" '^saved$'
    wait_until 30 waits_again "$id"
    sandbox on hb5u
}

@test "suspended and stopped jobs get to save under proctrack/linuxproc too" {
    sandbox stop hb5u slurmd
    sed -i 's,^ProctrackType=.*,ProctrackType=proctrack/linuxproc,' "$EROS_SANDBOX/etc/slurm/slurm.conf"
    sandbox start hb5u slurmd
    wait_until 30 on_node hb5u scontrol show slurmd
    suspended_jobs_save
}
