#!/usr/bin/env bats
# Jobs that know nothing of us: their saves are committed for them, and they get their own --signal.
# shellcheck disable=SC2154 # work.bash sets $id

load helpers
load jobs
load work

setup_file() {
    sandbox_up --eros-conf '[cluster]' --eros-conf 'LossTimeout = 5s' --eros-conf 'SettleTime = 2s' \
        --eros-conf 'StopTimeout = 12s'
}

# evict ATTEMPT: once that has said that it is ready, and until the next one has begun.
evict() {
    await_log "^ready $1"
    local node
    node=$(batch_host)
    on_node "$node" eros pause
    await_log "attempt $(($1 + 1)):"
    on_node "$node" eros resume
}

@test "a save that answers SIGTERM is committed, and one that it cuts short is not" {
    write_script <<'EOF'
#EROS variant only
cd "$EROS_CHECKPOINT_DIR"
echo "found $EROS_ATTEMPT:" $(cat a b 2>/dev/null)
case $EROS_ATTEMPT in
1) (trap 'echo one >a; sleep 0.5; echo one >b; exit 0' TERM; echo ready 1; sleep 600 & wait) & ;;
2) trap 'exit 0' TERM
   (trap '' TERM; sleep 600 & echo ready 2; while kill -0 $$ 2>/dev/null; do sleep 0.1; done; sleep 3; kill -9 $!) &
   (exec 3>b; echo two >a; echo half >&3; sleep 600) & ;;
esac
wait
EOF
    start job.sh
    evict 1
    evict 2
    await_job "$id" COMPLETED
    prints $'found 1:\nfound 2: one one\nfound 3: one one' grep ^found "slurm-$id.out"
}

@test "a program that the script warns may finish its save, and one that fails in it is not committed" {
    write_script <<'EOF'
#SBATCH --signal=B:USR1@90 --time=60
#EROS checkpoint out
mkdir -p out && cd out
echo "found $EROS_ATTEMPT:" $(cat a b 2>/dev/null)
((EROS_ATTEMPT < 3)) || exit 0
bash -c 'save() { echo $EROS_ATTEMPT >a; sleep 1; ((EROS_ATTEMPT == 1)) && echo 1 >b; exit; }
    trap save USR1; echo ready $EROS_ATTEMPT; while :; do sleep 0.1; done' &
trap 'kill -USR1 $!' USR1
wait
EOF
    start job.sh
    evict 1
    evict 2
    await_job "$id" COMPLETED
    prints $'found 1:\nfound 2: 1 1\nfound 3: 1 1' grep ^found "slurm-$id.out"
    prints 1 grep -c 'is not kept: the script or one of its programs failed' "slurm-$id.out"
}

@test "a job that is suspended in the middle of a save has not settled" {
    write_script <<'EOF'
#EROS checkpoint out
mkdir out
until [[ $1 == quick || -e /var/tmp/gate-$SLURM_JOB_ID ]]; do echo part >"out/part$((++n))" && echo saving; sleep 0.2; done
echo whole >out/whole && sleep 600
EOF
    start job.sh
    await_log ^saving
    as_root scontrol suspend "$id"
    # By the time that a later job's save has settled, so would this one's.
    quick=$(submit job.sh quick)
    wait_until 60 as_user user1 eros fetch "$quick" quick
    run -1 as_user user1 eros fetch "$id" early
    open_gate "$(batch_host)"
    as_root scontrol resume "$id"
    wait_until 60 as_user user1 eros fetch "$id" late
    prints whole cat late/project/out/whole
}

@test "a script that saves, requeues its job and exits goes on from that save" {
    write_script <<'EOF'
#EROS checkpoint state
((EROS_ATTEMPT == 1)) || { echo "found $(cat state)"; exit; }
echo "ready $$"
until [[ -e /var/tmp/gate-$SLURM_JOB_ID ]]; do sleep 0.1; done
echo saved >state
scontrol requeue "$SLURM_JOB_ID"
exit 0
EOF
    start -w hb5u job.sh
    await_log ^ready
    script=$(sed -n 's/^ready //p' "slurm-$id.out")
    slurmd=$(sandbox pid hb5u slurmd)
    kill -STOP "$slurmd" # so that Slurm's SIGTERM comes after the exit
    on_node hb5u touch "/var/tmp/gate-$id"
    wait_until 30 on_node hb5u test ! -e "/proc/$script"
    kill -CONT "$slurmd"
    await_job "$id" COMPLETED
    prints 'found saved' grep ^found "slurm-$id.out"
}

@test "tasks get the job's --signal before an eviction, and may requeue the job themselves" {
    write_script <<'EOF'
#SBATCH --signal=USR2@90 --time=60
#EROS checkpoint state
((EROS_ATTEMPT == 1)) || { echo "found $(cat state)"; exit; }
srun bash -c 'trap "" TERM; trap "echo saved >state; scontrol requeue $SLURM_JOB_ID; exit 255" USR2
    echo ready 1; while :; do sleep 0.1; done'
EOF
    start job.sh
    evict 1
    await_job "$id" COMPLETED
    prints 'found saved' grep ^found "slurm-$id.out"
    prints 1 field "$id" restartcnt
}

@test "with --signal=B:TERM a warning reaches the script alone, which may requeue or end the job" {
    write_script <<'EOF'
#SBATCH --signal=B:TERM@60 --time=60
#EROS checkpoint state
sleep 600 &
warned() {
    sleep 0.2 && kill -0 $! || exit 9
    ((EROS_ATTEMPT == 1)) || exit "$(cat state)"
    echo 3 >state && scontrol requeue "$SLURM_JOB_ID" && exit 0
}
trap warned TERM
echo "ready $EROS_ATTEMPT"
wait
EOF
    start job.sh
    for attempt in 1 2; do
        await_log "^ready $attempt"
        as_user user1 sh -c "scancel --batch --signal=CONT $id && scancel --batch --signal=TERM $id"
    done
    await_job "$id" FAILED
    prints 3:0 exit_code_of "$id"
}

@test "a framework's folder on two nodes outlasts a pulled plug, without the save that was under way" {
    mkdir -p out/checkpoint-0 && echo stale >out/checkpoint-0/model
    write_script <<'EOF'
#EROS variant pair --nodes=2
#EROS variant single --nodes=1
#EROS input out
#EROS output out
#EROS checkpoint out
((EROS_ATTEMPT == 1)) || { echo found $(find out -type f | sort) "$(stat -c %Y out/*/model)"; exit; }
while sleep 0.2; do echo event; done >out/events.out.tfevents.1 &
srun sh -c 'sleep $SLURM_PROCID; mkdir out/checkpoint-1; echo rng >out/checkpoint-1/rng-$SLURM_PROCID'
echo trained >out/checkpoint-1/model && touch -d @5 out/checkpoint-1/model
rm -r out/checkpoint-0
until [[ -e /var/tmp/gate-$SLURM_JOB_ID ]]; do sleep 0.1; done
srun -r1 -N1 -n1 sh -c 'mkdir out/checkpoint-2; exec 3>out/checkpoint-2/rng-1; echo open; sleep 600' |
    { read -r && mkdir out/checkpoint-2 && echo half >out/checkpoint-2/model && sleep 4 && echo writing && cat; }
EOF
    chown -R "$(as_root id -u user1)" out
    wait_until 60 is_idle hb5u
    wait_until 60 is_idle cmg-cv16
    start job.sh
    wait_until 60 as_user user1 sh -c "rm -rf fetched; eros fetch $id fetched && cd fetched/project/out &&
        test -e checkpoint-1/model -a ! -e checkpoint-0"
    host=$(batch_host)
    open_gate "$host"
    await_log ^writing
    unplug "$(other_than "$host")"
    await_job "$id" COMPLETED
    saved=(out/checkpoint-1/{model,rng-0,rng-1} out/events.out.tfevents.1)
    prints "found ${saved[*]} 5" grep ^found "slurm-$id.out"
    prints trained cat out/checkpoint-1/model
}

@test "live files come home from every node while the job runs, and keep an earlier attempt's lines" {
    write_script <<'EOF'
#EROS variant pair --nodes=2
#EROS output none
#EROS live runs
#EROS checkpoint runs/events.out.tfevents.1
mkdir -p runs && cd runs
echo "attempt $EROS_ATTEMPT" >metrics.csv
if ((EROS_ATTEMPT == 2)); then
    srun -r1 -N1 -n1 sh -c 'hostname >both'
    until [[ -e /var/tmp/gate-$SLURM_JOB_ID ]]; do sleep 0.1; done
    hostname >both && echo "found $(cat events.*)"
    exit
fi
echo early >events.out.tfevents.1 && eros checkpoint
srun sh -c 'mkdir -p $SLURM_SUBMIT_DIR/runs; hostname >$SLURM_SUBMIT_DIR/runs/rank-$SLURM_PROCID'
trap 'echo late >>events.out.tfevents.1; exit 1' TERM
echo ready 1
sleep 600
EOF
    switch_on hb5u cmg-cv16
    start job.sh
    wait_until 30 prints $'cmg-cv16\nhb5u' sort runs/rank-0 runs/rank-1
    wait_until 30 prints early cat runs/events.out.tfevents.1
    inode=$(stat -c %i runs/events.out.tfevents.1)
    as_user user1 scontrol requeue "$id"
    wait_until 60 test -e runs/both
    host=$(batch_host)
    open_gate "$host"
    await_job "$id" COMPLETED
    await_log '^found early$'
    prints $'early\nlate' cat runs/events.out.tfevents.1
    prints "$inode $(as_root id -u user1)" stat -c '%i %u' runs/events.out.tfevents.1
    prints $'attempt 1\nattempt 2' cat runs/metrics.csv.attempt-1 runs/metrics.csv
    run -0 ls runs
    names=(both "both.$(other_than "$host")" events.out.tfevents.1 metrics.csv{,.attempt-1} rank-{0,1})
    [[ ${lines[*]} == "${names[*]}" ]]
    prints "$host" cat runs/both
}
