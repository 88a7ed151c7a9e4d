#!/usr/bin/env bats
# A site's submit plugins, limits, reservations, billing and mails, with accounting on.

load helpers
load jobs

setup_file() {
    [[ -z $(reason_to_skip) ]] || return 0
    export MAILS=$BATS_FILE_TMPDIR/mails
    install -m 666 /dev/null "$MAILS"
    # shellcheck disable=SC2016
    printf '#!/bin/sh\necho "$2" >>%s\n' "$MAILS" | install /dev/stdin "$MAILS.sh"
    sandbox_up --accounting --slurm-conf "MailProg=$MAILS.sh" \
        --slurm-conf 'PartitionName=other Nodes=ALL'
}

setup() {
    cluster_setup
    switch_on hb5u cmg-cv16
    write_script <<'EOF'
#EROS variant pair   --nodes=2 --gpus-per-node=1 --time=60
#EROS variant single --nodes=1 --gpus-per-node=1
echo "$EROS_VARIANT"
EOF
}

teardown() {
    cluster_teardown
    cancel_jobs
    [[ ${BATS_TEST_COMPLETED-} || -n $(reason_to_skip) ]] || lift_limits
}

# sacctmgr returns before slurmctld has applied a change. It applies them in order, so a second one
# that limits nothing shows when it has.
account() {
    local mark=$((1000 + $(date +%s%3N) % 100000000))
    as_root sacctmgr -i "$@" >/dev/null
    as_root sacctmgr -i modify qos normal set GrpJobs=$mark >/dev/null
    wait_until 30 as_root sh -c "scontrol show assoc_mgr flags=qos | grep -w GrpJobs=$mark"
}

# After a failure, which would otherwise fail the next cases too.
lift_limits() {
    as_root scontrol delete reservation=r || true
    account modify account lab set GrpTRES=node=-1 || true
    account modify qos normal set MaxTRESPerUser=gres/gpu=-1 MaxTRESPerJob=gres/gpu=-1 MaxWall=-1 \
        Flags-=DenyOnLimit || true
}

# use_plugins LIST: standard input is the body of Lua's slurm_job_submit(). Any update is permitted.
use_plugins() {
    local conf=$EROS_SANDBOX/etc/slurm
    printf '%s\n' 'function slurm_job_submit(job)' "$(cat)" 'return slurm.SUCCESS end' \
        'function slurm_job_modify() return slurm.SUCCESS end' >"$conf/job_submit.lua"
    echo "JobSubmitPlugins=$1" >>"$conf/slurm.conf"
    sandbox stop eros slurmctld
    sandbox start eros slurmctld
    wait_until 60 is_idle hb5u
    wait_until 60 is_idle cmg-cv16
}

# says ID PATTERN: eros why, on one line.
says() {
    as_user user1 eros why "$1" | tr -s '\n ' ' ' | tee /dev/stderr | grep -qE "$2"
}

# takes_single CAUSE [SBATCH_OPTION]...
takes_single() {
    local id
    id=$(submit --hold "${@:2}" job.sh)
    wait_until 30 marked "$id" variant=single
    says "$id" "pair passed over $1"
    as_user user1 scontrol release "$id"
    await_job "$id" COMPLETED
    prints single cat "slurm-$id.out"
    last=$id
}

# attempts ID FIELDS: the rows of sacct.
attempts() {
    as_root sacct -DXnP -j "$1" -o "$2"
}

@test "a variant over a limit of the QOS or the account is passed over, and eros why names it" {
    account modify qos normal set MaxTRESPerUser=gres/gpu=1
    takes_single 'needs gres/gpu=2; MaxTRESPerUser of QOS normal is 1'
    account modify qos normal set MaxTRESPerUser=gres/gpu=-1
    account modify account lab set GrpTRES=node=1
    takes_single 'needs node=2; GrpTRES of account lab is 1'

    id=$(EROS_VARIANTS=pair submit job.sh)
    wait_until 30 says "$id" "rules leave it no variant"
    account modify account lab set GrpTRES=node=-1
    await_job "$id" COMPLETED
}

@test "DenyOnLimit rejects no job that has a variant within the limit, and MaxWall is its time" {
    account modify qos normal set MaxTRESPerJob=gres/gpu=1 Flags=DenyOnLimit
    run -1 submit -N2 --gpus-per-node=1 --wrap true
    takes_single 'needs gres/gpu=2; MaxTRESPerJob of QOS normal is 1'
    account modify qos normal set MaxTRESPerJob=gres/gpu=-1 MaxWall=30
    takes_single 'needs more than the 30 minutes that MaxWall of QOS normal allows'
    prints 30:00 field "$last" timelimit
    account modify qos normal set MaxWall=-1 Flags-=DenyOnLimit
}

@test "a variant is passed over if the job's reservation, or another's, leaves it too few nodes" {
    as_root scontrol create reservation reservationname=r users=user1 nodes=hb5u start=now duration=60
    takes_single 'its reservation r has too few nodes' --reservation=r
    takes_single 'reservation r leaves too few nodes'
    as_root scontrol delete reservation=r
}

@test "each attempt is billed for what it had, and the mails tell of the job" {
    write_script <<'EOF'
#EROS variant pair   --nodes=2 --gpus-per-node=1 --cpus-per-task=2
#EROS variant single --nodes=1 --gpus-per-node=1
echo "attempt $EROS_ATTEMPT"
((EROS_ATTEMPT == 3)) || sleep 600
EOF
    id=$(submit --mail-type=ALL job.sh)
    wait_until 60 grep -x 'attempt 1' "slurm-$id.out"
    sandbox off "$(field "$id" batchhost)"
    wait_until 90 grep -x 'attempt 2' "slurm-$id.out"
    as_root scontrol requeue "$id"
    await_job "$id" COMPLETED
    billed() { attempts "$id" state,alloctres | sed 's/|.*billing=\([0-9]*\).*/ \1/'; }
    wait_until 30 prints $'REQUEUED 4\nREQUEUED 1\nCOMPLETED 1' billed
    mailed() { grep -oP "Job_id=$id Name=\S+ \K\w+" "$MAILS"; }
    wait_until 30 prints $'Began\nRequeued\nEnded' mailed
}

@test "a Lua rule of one node and ten minutes holds for every attempt" {
    use_plugins eros_first,lua,require_timelimit,eros <<'EOF'
if job.min_nodes ~= slurm.NO_VAL and job.min_nodes > 1 then
    slurm.log_user("one node only")
    return slurm.ERROR
end
if job.time_limit ~= slurm.NO_VAL and job.time_limit > 10 then job.time_limit = 10 end
job.comment = (job.comment or "") .. job.work_dir
EOF
    write_script <<'EOF'
#EROS variant pair    --nodes=2 --time=5
#EROS variant untimed --nodes=1
#EROS variant here    --nodes=1 --time=60 --cpus-per-task=2 --constraint=power_on
#EROS promote
echo "attempt $EROS_ATTEMPT ${SLURM_EROS_VARIANTS-}"
((EROS_ATTEMPT == 2)) || sleep 600
EOF
    EROS_VARIANTS=pair run -1 submit job.sh
    [[ $output == *'one node only'* ]]
    switch_off hb5u
    id=$(SLURM_EROS_VARIANTS=mine submit job.sh)
    wait_until 60 grep -x 'attempt 1 ' "slurm-$id.out"
    prints "$PWD" field "$id" comment
    sandbox on hb5u
    wait_until 60 is_idle hb5u
    as_root scontrol requeuehold "$id"
    wait_until 30 says "$id" "pair passed over the site's plugin lua refuses it: one node only"
    says "$id" "untimed passed over the site's plugin require_timelimit refuses it"
    as_root scontrol release "$id"
    await_job "$id" COMPLETED
    wait_until 30 prints $'1|2|10\n1|2|10' attempts "$id" nnodes,ncpus,timelimitraw
}

@test "plugins that follow ours judge each variant too, also for its partition" {
    use_plugins eros,lua <<'EOF'
if job.cpus_per_task == 4 then return slurm.ERROR end
if job.min_nodes == 2 then job.min_nodes = 1; job.max_nodes = 1 end
job.partition = job.cpus_per_task == 3 and "other" or "main"
EOF
    write_script <<'EOF'
#EROS variant wide  -c4
#EROS variant pair  -N2
#EROS variant three -c3
#EROS variant one   -c1
EOF
    id=$(submit --hold job.sh)
    wait_until 30 marked "$id" variant=three
    prints other field "$id" partition
    says "$id" "wide passed over the site's plugin lua refuses it .*pair passed over .* cut its nodes"
    says "$id" "one .* would change its partition to 'main'"
    EROS_VARIANTS=wide,pair run -0 submit --hold job.sh
    EROS_VARIANTS=wide run -1 submit job.sh
    [[ $output == *'no variant is permitted'* ]]
}
