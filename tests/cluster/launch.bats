#!/usr/bin/env bats
# Slurm may be wrong about a job: a launch of an earlier run is refused, a crash undoes what it did,
# or a node's resets count as the job's failures.
# shellcheck disable=SC2154,SC2016 # work.bash sets $id

load helpers
load jobs
load work

setup_file() {
    sandbox_up --slurm-conf BatchStartTimeout=1
}

@test "a job that Slurm fails while its script runs goes on from its checkpoint" {
    command -v python3 || skip 'calling libslurm needs python3'
    write_script <<'EOF'
#EROS variant only
cd "$EROS_CHECKPOINT_DIR"
[[ ! -e saved ]] || { echo resumed; exit; }
touch saved && eros checkpoint && echo saved
sleep 600
EOF
    start job.sh
    await_log ^saved
    complete_with_failure "$id"
    await_log '^resumed$'
    await_job "$id" COMPLETED
}

# set_state_aside, then put_state_back: as if slurmctld had crashed without saving in between.
set_state_aside() {
    sandbox stop eros slurmctld
    cp -a "$EROS_SANDBOX/eros/var/spool/slurmctld" saved
    sandbox start eros slurmctld
}

put_state_back() {
    sandbox stop eros slurmctld
    cp -a saved/. "$EROS_SANDBOX/eros/var/spool/slurmctld"
    sandbox start eros slurmctld
}

@test "jobs whose end a crashed slurmctld has forgotten end as their scripts did, and run once" {
    write_script <<EOF
#SBATCH --mem=100M
#EROS variant only
echo started
$GATE
exit "\$1"
EOF
    start -w hb5u job.sh 0
    completing=$id
    start -w cmg-cv16 --no-requeue job.sh 3
    await_log ^started
    wait_until 60 grep ^started "slurm-$completing.out"
    set_state_aside
    open_gate cmg-cv16
    id=$completing open_gate hb5u
    await_job "$completing" COMPLETED
    await_job "$id" FAILED
    put_state_back

    await_job "$completing" COMPLETED
    await_job "$id" FAILED
    prints 3:0 exit_code_of "$id"
    prints $'started\nstarted' grep -h ^started slurm-*.out
    prints 2 grep -c 'Slurm has missed its end' "$EROS_SANDBOX/eros/log/erosd.log"
}

@test "a job whose srun fails while slurmctld is away goes on from its checkpoint" {
    write_script <<EOF
#EROS variant only
cd "\$EROS_CHECKPOINT_DIR"
[[ ! -e saved ]] || exec srun echo resumed
touch saved && eros checkpoint && sleep 1 && echo saved
$GATE
srun true
EOF
    start -w hb5u job.sh
    await_log ^saved
    sandbox stop eros slurmctld
    open_gate hb5u
    await_log '^srun: error' 90
    sandbox start eros slurmctld
    await_log '^resumed$'
    await_job "$id" COMPLETED
}

@test "a job whose srun fails while its node is cut off goes on from its checkpoint" {
    write_script <<EOF
#EROS variant only
cd "\$EROS_CHECKPOINT_DIR"
[[ ! -e saved ]] || exec srun echo resumed
touch saved && eros checkpoint && echo saved
$GATE
srun true || { touch /var/tmp/srun-failed; exit 1; }
EOF
    start -w hb5u job.sh
    await_log ^saved
    sandbox cut hb5u
    open_gate hb5u
    wait_until 90 test -e "$EROS_SANDBOX/hb5u/var/tmp/srun-failed"
    wait_until 30 has_feature hb5u power_off
    sandbox mend hb5u
    await_log '^eros: the script failed as hb5u was cut off'
    await_log '^resumed$'
    await_job "$id" COMPLETED
}

is_past() {
    ((EPOCHSECONDS > $1))
}

@test "array tasks whose start a crashed slurmctld has forgotten keep their own work under new ids" {
    # Tasks 1 and 2 are cut short, and are requeued once more under their new ids.
    write_script <<'EOF'
#SBATCH --mem=100M
#EROS variant only
cd "$EROS_CHECKPOINT_DIR"
[[ ! -e again ]] || { echo "resumed $(cat task)"; exit; }
[[ ! -e task ]] || { touch again && eros checkpoint && scontrol requeue "$SLURM_JOB_ID"; exec sleep 600; }
echo "$SLURM_ARRAY_TASK_ID" >task && eros checkpoint --wait && echo "began $(cat task)"
trap 'exit 0' TERM
((SLURM_ARRAY_TASK_ID > 2)) || sleep 600
exit $((SLURM_ARRAY_TASK_ID - 3))
EOF
    start --hold --array=1-4 job.sh
    set_state_aside
    as_root scontrol release "$id"
    wait_until 60 prints $'began 1\nbegan 2' grep -sh ^began "slurm-${id}_"{1,2}.out
    await_job "${id}_3" COMPLETED
    await_job "${id}_4" FAILED
    put_state_back
    # This takes the first task's id, and each task but the last then gets that of the next.
    prints $((id + 1)) submit --hold --wrap true
    # erosd lets go of a forgotten job after ten seconds.
    wait_until 30 is_past $((EPOCHSECONDS + 13))
    as_root scontrol release "$id"

    for task in 1 2 3; do
        await_job "${id}_$task" COMPLETED
    done
    await_job "${id}_4" FAILED
    prints "$(printf '%s\n' {began,resumed}' 1' {began,resumed}' 2' 'began '{3,4})" \
        grep -hE '^(began|resumed)' "slurm-${id}_"{1..4}.out
}

write_resumable_script() {
    write_script <<EOF
#EROS variant only
cd "\$EROS_CHECKPOINT_DIR"
echo "\$EROS_ATTEMPT" >>attempts && eros checkpoint && echo attempts: \$(cat attempts)
$GATE
EOF
}

@test "a job whose requeue a crashed slurmctld has forgotten is requeued again" {
    write_resumable_script
    start -w hb5u job.sh
    await_log '^attempts: 1$'
    set_state_aside
    as_root scontrol requeue "$id"
    await_log '^attempts: 1 2$'
    put_state_back
    await_log '^attempts: 1 2 3$'
    grep 'no launcher claims it' "$EROS_SANDBOX/eros/log/erosd.log"
    open_gate hb5u
    await_job "$id" COMPLETED
}

has_run_for() {
    (($(date +%s) - $(date -d "$(field "$id" starttime)" +%s) > $1))
}

@test "a job that Slurm holds after five hard resets of its node is released" {
    write_resumable_script
    start -w hb5u job.sh
    for attempt in 1 2 3 4 5; do
        await_log "^attempts:.* $attempt\$"
        # Slurm counts a reset if it hears first, and BatchStartTimeout and 10 s have passed.
        wait_until 30 has_run_for 11
        sandbox stop eros erosd
        sandbox off hb5u
        sandbox on hb5u
        if ((attempt < 5)); then
            await_job "$id" PENDING
        else
            wait_until 60 prints 0 field "$id" prioritylong
        fi
        sandbox start eros erosd
    done
    await_log '^attempts: 1 2 3 4 5 6$'
}

open_requests_of_srun() {
    on_node hb5u ss -Htnp state established dport 6817 | grep -c srun || true
}

# As slurmctld does when a step has ended. Otherwise srun waits two minutes before it asks again.
wake_srun() {
    local port
    port=$(on_node hb5u ss -Htlnp | grep -oP ':\K\d+(?= .*"srun")')
    on_node hb5u bash -c ": >/dev/tcp/127.0.0.1/$port"
}

# In later releases srun gives up instead of asking again, or slurmctld discards the first request.
request_is_discarded() {
    grep '^srun: error: Unable to create step' "slurm-$id.out" ||
        grep 'discarding RPC REQUEST_JOB_STEP_CREATE' "$EROS_SANDBOX/eros/log/slurmctld.log"
}

request_is_dealt_with() {
    request_is_discarded ||
        prints "$id.1 $id.batch" as_root sh -c "squeue -hs -j $id -o %i | sort | xargs"
}

@test "a job whose srun waits behind a step that it never heard of is requeued" {
    local slurmctld srun
    write_script <<EOF
#EROS variant only
((EROS_ATTEMPT == 1)) || exec srun echo resumed
srun bash -c 'echo first; $GATE' &
until squeue -hs -j \$SLURM_JOB_ID -o %i | grep -q '\\.0\$'; do sleep 0.1; done
srun -J second echo never
EOF
    start -w hb5u job.sh
    wait_until 30 as_root sh -c "scontrol show step $id | grep PENDING"
    srun=$(on_node hb5u pgrep -of '^srun -J second')
    on_node hb5u kill -STOP "$srun"
    open_gate hb5u
    wait_until 30 prints "$id.batch" as_root squeue -hs -j "$id" -o %i
    slurmctld=$(sandbox pid eros slurmctld)
    kill -STOP "$slurmctld"
    on_node hb5u kill -CONT "$srun"
    wait_until 10 prints 1 open_requests_of_srun
    wait_until 30 prints 0 open_requests_of_srun
    kill -CONT "$slurmctld"
    wait_until 30 request_is_dealt_with
    ! request_is_discarded || skip 'no step is lost so on this Slurm'
    wake_srun
    await_log '^resumed$'
    await_log "^eros: Slurm's answer to srun was lost; attempt 2"
    await_job "$id" COMPLETED
}
