#!/usr/bin/env bats
# Node features, and pending jobs that follow the nodes as they come and go.

load helpers
load jobs

setup_file() {
    sandbox_up --slurm-conf 'PartitionName=lean Nodes=ALL MaxMemPerNode=4096' \
        --slurm-conf 'PartitionName=short Nodes=ALL MaxTime=60'
}

setup() {
    cluster_setup
    switch_on hb5u cmg-cv16
    write_script <<'EOF'
#EROS variant pair   --nodes=2 --gpus-per-node=1 --cpus-per-task=2 --mem=6G --time=2:00:00
#EROS variant single --nodes=1 --gpus-per-node=1
echo "$EROS_VARIANT on $(srun hostname | sort | xargs)"
EOF
}

teardown() {
    cluster_teardown
    cancel_jobs
}

# Prints a node's available features, then its active ones, each sorted.
features_of() {
    local format
    for format in %f %b; do
        as_root sinfo -hN -p main -n "$1" -o $format | tr , '\n' | sort | paste -sd,
    done | xargs
}

# runs_as ID TEXT: releases a held job, and checks its log.
runs_as() {
    as_user user1 scontrol release "$1"
    await_job "$1" COMPLETED
    prints "$2" cat "slurm-$1.out"
}

@test "sinfo shows each node's power state and card, also after slurmctld restarts" {
    on='power_on,rtx5060,vram_8g power_on,rtx5060,vram_8g'
    off='power_off,power_on,rtx5060,vram_8g power_off,rtx5060,vram_8g'
    prints "$on" features_of hb5u
    switch_off hb5u
    prints "$off" features_of hb5u
    sandbox stop eros slurmctld
    sandbox start eros slurmctld
    wait_until 60 prints "$off" features_of hb5u
    wait_until 60 prints "$on" features_of cmg-cv16
    switch_on hb5u
    prints "$on" features_of hb5u
}

@test "one script runs on two nodes, on one, or waits for one, as does a plain -C power_on job" {
    id=$(submit job.sh)
    await_job "$id" COMPLETED
    prints 'pair on cmg-cv16 hb5u' cat "slurm-$id.out"

    switch_off hb5u
    id=$(submit job.sh)
    await_job "$id" COMPLETED
    prints 'single on cmg-cv16' cat "slurm-$id.out"

    switch_off cmg-cv16
    id=$(submit job.sh 2>notice)
    grep -A2 'eros: the job waits$' notice | grep 'single: needs 1 node, 0 can take work'
    plain=$(submit -C 'power_on&vram_8g' -D / -o /dev/null --wrap true)
    marked "$id" waiting
    job_is "$plain" PENDING
    sandbox on hb5u
    await_job "$id" COMPLETED
    prints 'single on hb5u' cat "slurm-$id.out"
    await_job "$plain" COMPLETED
}

# bats test_tags=short
@test "a pending job is reshaped each time a node goes or comes, and eros status says why" {
    shape() { as_root squeue -hj "$1" -o '%D %C %m %l'; }
    id=$(submit --hold job.sh)
    switch_off hb5u
    wait_until 30 marked "$id" variant=single
    prints '1 1 1G UNLIMITED' shape "$id"

    why='pair: needs 2 nodes, 1 can take work (hb5u is off)'
    wait_until 30 prints "$id held single $why" \
        status_of '.jobs[] | [.id, .state, .variant, .note] | join(" ")'
    run -0 as_user user1 eros status
    grep -E '^hb5u +off .* 1 x rtx5060,vram_8g' <<<"$output"
    grep -E '^cmg-cv16 +on ' <<<"$output"
    grep -E "^$id +user1 +held +single .*pair: needs 2 nodes" <<<"$output"
    run -0 as_user user1 eros plan job.sh
    [[ $output == *$'Now: single\n'"  $why" ]]

    switch_off cmg-cv16
    wait_until 30 marked "$id" waiting
    switch_on hb5u cmg-cv16
    wait_until 30 marked "$id" variant=pair
    prints '2 4 6G 2:00:00' shape "$id"
    prints JobHeldUser field "$id" reason
    runs_as "$id" 'pair on cmg-cv16 hb5u'
    prints 'attempt 1: pair on cmg-cv16,hb5u, completed' as_user user1 eros status --job "$id"
}

@test "counts of tasks, and an array's pending tasks, follow the variant down" {
    two=$(submit --hold -n2 job.sh)
    each=$(submit --hold --ntasks-per-node=2 job.sh)
    shared=$(submit --hold --overcommit -n12 job.sh)
    array=$(submit --hold --array=1-2 job.sh)
    switch_off cmg-cv16
    wait_until 30 marked "$array" variant=single
    as_user user1 scontrol release "$array"
    runs_as "$two" 'single on hb5u'
    runs_as "$each" 'single on hb5u hb5u'
    runs_as "$shared" 'single on hb5u hb5u hb5u hb5u hb5u hb5u'
    wait_until 60 prints $'single on hb5u\nsingle on hb5u' cat "slurm-${array}"_{1,2}.out
}

@test "counts of tasks, and a range of nodes, follow the variant up" {
    sed /variant/d job.sh | sed '1a#EROS promote' >range.sh
    switch_off cmg-cv16
    two=$(submit --hold -n2 job.sh)
    each=$(submit --hold --ntasks-per-node=2 job.sh)
    sed 's/--cpus-per-task=2//' job.sh >thin.sh
    spread=$(submit --hold -N1 -n2 thin.sh)
    switch_off hb5u
    range=$(submit --hold -N1-2 range.sh)
    switch_on hb5u cmg-cv16
    wait_until 30 marked "$each" variant=pair
    runs_as "$two" 'pair on cmg-cv16 hb5u'
    runs_as "$each" 'pair on cmg-cv16 cmg-cv16 hb5u hb5u'
    runs_as "$spread" 'pair on cmg-cv16 cmg-cv16 hb5u hb5u'
    wait_until 30 is_idle hb5u
    wait_until 30 is_idle cmg-cv16
    runs_as "$range" 'default on cmg-cv16 hb5u'
}

@test "a sweep's variants are read once, and never taken for those of another job or user" {
    scripts_read() { as_root sdiag | grep -oP 'REQUEST_BATCH_SCRIPT .* count:\K\d+' || echo 0; }
    before=$(scripts_read)
    sweep=("$(submit --hold job.sh 1)" "$(submit --hold job.sh 2)")
    narrowed=$(EROS_VARIANTS=pair submit --hold job.sh)
    sweep+=("$(submit --hold job.sh 3)" "$(as_user user2 sbatch --parsable --hold job.sh)")
    switch_off hb5u
    for id in "${sweep[@]}"; do
        wait_until 30 marked "$id" variant=single
    done
    wait_until 30 marked "$narrowed" waiting
    prints $((before + 3)) scripts_read
    as_root scancel --user user2
}

@test "a busy node does not make a job take a lesser variant" {
    blocker=$(submit -w hb5u --gpus=1 -D / -o /dev/null --wrap 'sleep 600')
    await_job "$blocker" RUNNING
    id=$(submit job.sh)
    wait_until 30 prints 'pending pair' status_of ".jobs[] | select(.id == \"$id\") | .state + \" \" + .variant"
    as_user user1 scancel "$blocker"
    await_job "$id" COMPLETED
    prints 'pair on cmg-cv16 hb5u' cat "slurm-$id.out"
}

@test "with promote a job starts in the best variant that is free" {
    blocker=$(submit -w hb5u --gpus=1 -D / -o /dev/null --wrap 'sleep 600')
    await_job "$blocker" RUNNING
    sed -i '1a#EROS promote' job.sh
    id=$(submit job.sh)
    await_job "$id" COMPLETED
    prints 'single on cmg-cv16' cat "slurm-$id.out"
}

reservations() {
    as_root scontrol -o show reservations | sed -nE 's/^ReservationName=(eros_job[0-9]+).*/\1/p' | sort -u
}

@test "later jobs without --time do not pass one of two nodes, and a short one still does" {
    plain() { submit --gpus=1 -D / -o /dev/null "$@"; }
    blocker=$(plain -w hb5u --wrap 'sleep 600')
    await_job "$blocker" RUNNING
    sed -i 's/--time=2:00:00//' job.sh
    pair=$(submit job.sh)
    wait_until 30 prints "eros_job$pair" reservations
    others=("$(plain --wrap 'sleep 600')" "$(EROS_VARIANTS=single submit job.sh)")
    await_job "$(plain --time=60 --wrap true)" COMPLETED
    job_is "${others[0]}" PENDING
    job_is "${others[1]}" PENDING
    as_user user1 eros why --json "$pair" | grep 'keeps cmg-cv16,hb5u for it'

    as_user user1 scancel "$blocker"
    await_job "$pair" COMPLETED
    await_job "${others[1]}" COMPLETED
    prints '' reservations
}

@test "a job that cannot run is parked, not held, and lets the job behind it pass" {
    switch_off hb5u
    stuck=$(EROS_VARIANTS=pair submit job.sh)
    behind=$(submit job.sh)
    await_job "$behind" COMPLETED
    wait_until 30 prints BeginTime field "$stuck" reason
    marked "$stuck" waiting
    sandbox on hb5u
    await_job "$stuck" COMPLETED
    prints 'pair on cmg-cv16 hb5u' cat "slurm-$stuck.out"
}

@test "a re-plan is made as the submitter, and stays within the submitter's limits" {
    switch_off hb5u
    lean=$(submit --hold -p lean job.sh)
    short=$(submit --hold -p short job.sh)
    free=$(submit --hold job.sh)
    switch_on hb5u
    wait_until 30 marked "$free" variant=pair
    grep -E "update_job.* JobId=$free uid=$(as_user user1 id -u) " "$EROS_SANDBOX/eros/log/slurmctld.log"
    grep "passing over variant pair: cannot update job $lean:" "$EROS_SANDBOX/eros/log/erosd.log"
    for id in "$lean" "$short"; do
        marked "$id" variant=single
        prints '1 1 1G' as_root squeue -hj "$id" -o '%D %C %m'
        as_user user1 scontrol release "$id"
        await_job "$id" COMPLETED
        grep '^single on' "slurm-$id.out"
    done
}

@test "a job that the site's own plugin will not let change holds up no other" {
    conf=$EROS_SANDBOX/etc/slurm
    cat >"$conf/job_submit.lua" <<'EOF'
function slurm_job_submit() return slurm.SUCCESS end
function slurm_job_modify(_, job) return job.name == "fixed" and slurm.ERROR or slurm.SUCCESS end
EOF
    echo JobSubmitPlugins=eros,lua >>"$conf/slurm.conf"
    as_root scontrol reconfigure
    fixed=$(submit --hold -J fixed job.sh)
    behind=$(submit --hold job.sh)
    wait_until 30 marked "$behind" variant=pair
    switch_off hb5u
    wait_until 30 marked "$behind" variant=single
    grep "cannot update job $fixed:" "$EROS_SANDBOX/eros/log/erosd.log"
}

@test "a job submitted while erosd is away waits for it, then gets its best variant" {
    sandbox stop eros erosd
    as_root touch -d '1 minute ago' /var/lib/eros/snapshot.json
    stale=$(submit job.sh 2>notice)
    grep 'erosd is not running; the job waits for it' notice
    as_root rm /var/lib/eros/snapshot.json
    blind=$(submit job.sh)
    later=$(submit --begin=2090-01-02T03:04:05 job.sh)
    for id in "$stale" "$blind"; do
        marked "$id" waiting
        wait_until 30 prints BeginTime field "$id" reason
    done
    sandbox start eros erosd
    for id in "$stale" "$blind"; do
        await_job "$id" COMPLETED
        prints 'pair on cmg-cv16 hb5u' cat "slurm-$id.out"
    done
    marked "$later" variant=pair
    prints 2090-01-02T03:04:05 field "$later" starttime
}
