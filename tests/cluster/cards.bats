#!/usr/bin/env bats
# Variants that differ by card. The first case boots hb5u for the first time.

load helpers
load jobs

setup_file() {
    sandbox_up --off hb5u --gpu 'hb5u=NVIDIA GeForce RTX 5090,32607' \
        --gpu 'cmg-cv16=NVIDIA GeForce RTX 4070,12282'
}

setup() {
    cluster_setup
    write_script <<'EOF'
#EROS variant large --vram=32G
#EROS variant small --vram=12G
echo "$EROS_VARIANT on $SLURMD_NODENAME"
EOF
    write_script thigerllm.sh <<<$'#EROS variant full --nodes=2 --gpus-per-node=1 --vram=80G\ntrue'
}

teardown() {
    cluster_teardown
    cancel_jobs
}

@test "a job that no known card could run waits while some node's card is unknown" {
    hopeless=$(submit thigerllm.sh)
    id=$(EROS_VARIANTS=large submit job.sh)
    marked "$hopeless" waiting
    marked "$id" waiting
    sandbox on hb5u
    await_job "$id" COMPLETED
    prints 'large on hb5u' cat "slurm-$id.out"
    job_is "$hopeless" PENDING
    prints 'full: needs 80 GiB a card; the largest card has 32 GiB' status_of '.jobs[0].note'
}

@test "each node reports its own card" {
    switch_on hb5u
    for feature in rtx5090 vram_32g; do has_feature hb5u $feature; done
    for feature in rtx4070 vram_12g; do has_feature cmg-cv16 $feature; done
    run ! has_feature cmg-cv16 vram_32g
}

@test "the plugin in slurmd reports the card without erosd" {
    switch_on hb5u
    sandbox stop eros erosd
    sandbox stop eros slurmctld
    as_root sh -c 'rm /var/spool/slurmctld/node_state*'
    sandbox start eros slurmctld
    wait_until 60 has_feature hb5u rtx5090
    run ! has_feature hb5u power_on
    sandbox start eros erosd
    wait_until 60 has_feature hb5u power_on
    wait_until 60 has_feature cmg-cv16 power_on
}

@test "a job that prefers the RTX 5090 falls back to the RTX 4070" {
    switch_on hb5u
    id=$(submit job.sh)
    await_job "$id" COMPLETED
    prints 'large on hb5u' cat "slurm-$id.out"

    id=$(submit --hold job.sh)
    prints 'power_on&vram_32g' field "$id" feature
    switch_off hb5u
    wait_until 30 marked "$id" variant=small
    as_user user1 scontrol release "$id"
    await_job "$id" COMPLETED
    prints 'small on cmg-cv16' cat "slurm-$id.out"
}

@test "a job's nodes may meet different sides of an 'or', or a count, even if they were off" {
    write_script <<<$'#EROS variant pair --nodes=2\necho "$SLURM_JOB_NUM_NODES"'
    switch_on hb5u
    switch_off hb5u cmg-cv16
    either=$(submit -C 'rtx5090|rtx4070' job.sh)
    counted=$(submit -C 'rtx5090*1' job.sh)
    switch_on hb5u
    sandbox on cmg-cv16
    for id in "$either" "$counted"; do
        await_job "$id" COMPLETED
        prints 2 cat "slurm-$id.out"
    done
}

@test "once every card is known, even an off node's, a hopeless job is rejected with the numbers" {
    switch_on hb5u
    switch_off hb5u
    sandbox stop eros erosd
    as_root rm /var/lib/eros/snapshot.json
    sandbox start eros erosd
    wait_until 30 as_root test -e /var/lib/eros/snapshot.json
    run -1 submit thigerllm.sh
    [[ $output == *'no variant could ever run on this cluster'* ]]
    [[ $output == *'full: needs 80 GiB a card; the largest card has 32 GiB'* ]]
    run -1 as_user user1 eros plan thigerllm.sh
    [[ $output == 'sbatch would reject it'*'full: needs 80 GiB a card; the largest card has 32 GiB' ]]
}

@test "an allocation that fits no variant fails with a note, and the script does not run" {
    switch_on hb5u
    id=$(EROS_VARIANTS=large submit --hold job.sh)
    sandbox stop eros erosd
    as_user user1 scontrol update "job=$id" features=rtx4070
    as_user user1 scontrol release "$id"
    await_job "$id" RUNNING
    sandbox start eros erosd
    await_job "$id" FAILED
    prints 78:0 exit_code_of "$id"
    prints 'eros: no variant fits what Slurm allocated on cmg-cv16' cat "slurm-$id.out"
}

@test "an admin's drain outlasts a registration that Slurm rejects for a missing card" {
    gres=$EROS_SANDBOX/etc/slurm/gres.conf
    shown() { as_root sinfo -hN -n hb5u -o '%t %E'; }
    restart_slurmd() { sandbox stop hb5u slurmd && sandbox start hb5u slurmd; }
    switch_on hb5u
    as_root scontrol update nodename=hb5u state=drain reason='new fan'
    wait_until 30 prints drained jq -r '.nodes[] | select(.name == "hb5u").state' \
        "$EROS_SANDBOX/eros/var/lib/eros/snapshot.json"
    sed -i.whole /hb5u/d "$gres"
    restart_slurmd
    wait_until 30 prints 'inval new fan' shown
    mv "$gres.whole" "$gres"
    restart_slurmd
    wait_until 30 prints 'drain new fan' shown
    as_root scontrol update nodename=hb5u state=resume
}
