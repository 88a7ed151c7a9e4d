#!/usr/bin/env bats
# A job starts on a node that holds its data, if one has room for it.

load helpers
load jobs

NODES=(hb5u cmg-cv16)

setup_file() {
    sandbox_up
}

teardown() {
    cluster_teardown
    cancel_jobs
}

# What the plugin goes by: it is fresh, and has no job on any node.
snapshot_is_idle() {
    prints true as_root jq 'all(.nodes[]; .usable and .used_cpus == null)' /var/lib/eros/snapshot.json
}

# make_holder NODE: NODE.sh has an input that only this node holds.
make_holder() {
    head -c 17000000 /dev/urandom >"$1"
    printf '%s\n' "#EROS input $1" "sleep \${1:-0}" | write_script "$1.sh"
    await_job "$(submit -w "$1" "$1.sh")" COMPLETED
    wait_until 30 snapshot_is_idle
}

# ran_on ID NODE
ran_on() {
    await_job "$1" COMPLETED && prints "$2" field "$1" batchhost
}

# squeue would tidy the list.
exclusions_of() {
    as_root scontrol show job "$1" | sed -nE 's/\(null\)//g; s/.* ExcNodeList=//p'
}

# excludes ID LIST
excludes() {
    wait_until 30 prints "$2" exclusions_of "$1"
}

runs_everywhere() {
    (($(as_root squeue -h -t running -o %N | sort -u | wc -l) == ${#NODES[@]}))
}

# occupy NODE CPUS: sets `hog` to the job's id.
occupy() {
    hog=$(submit -w "$1" -c "$2" -D / -o /dev/null --wrap 'sleep 600')
    await_job "$hog" RUNNING
}

# bats test_tags=short
@test "a job goes to the node that holds its inputs, but does not wait for it" {
    for node in "${NODES[@]}"; do
        make_holder "$node"
    done
    for node in "${NODES[@]}"; do
        wait_until 30 snapshot_is_idle
        ran_on "$(submit "$node.sh")" "$node"
    done
    occupy hb5u 4
    id=$(submit --hold hb5u.sh)
    excludes "$id" ,,cmg-cv16,,
    as_user user1 scontrol release "$id"
    ran_on "$id" cmg-cv16
}

@test "a job that follows another goes to the holder, though that was busy until then" {
    for nodes in hb5u:cmg-cv16 cmg-cv16:hb5u; do
        node=${nodes%:*}
        make_holder "$node"
        occupy "$node" 4
        id=$(submit --dependency="afterany:$hog" "$node.sh")
        excludes "$id" ",,${nodes#*:},,"
        as_user user1 scancel "$hog"
        ran_on "$id" "$node"
    done
}

# bats test_tags=short
@test "the user's own nodes and exclusions are kept, and steering is not taken for them" {
    make_holder hb5u
    id=$(submit --hold hb5u.sh)
    excludes "$id" ,,cmg-cv16,,
    as_user user1 scontrol update job="$id" excnodelist=hb5u
    pinned=$(submit --hold hb5u.sh)
    excludes "$pinned" ,,cmg-cv16,,
    as_user user1 scontrol update job="$pinned" reqnodelist=cmg-cv16
    excludes "$pinned" ''
    # The very node that steering avoids, and still avoided when the holder is full.
    same=$(submit --hold hb5u.sh)
    excludes "$same" ,,cmg-cv16,,
    as_user user1 scontrol update job="$same" excnodelist=cmg-cv16
    occupy hb5u 4
    as_user user1 scontrol release "$id,$pinned,$same"
    ran_on "$id" cmg-cv16
    ran_on "$pinned" cmg-cv16
    excludes "$same" cmg-cv16
    job_is "$same" PENDING
}

@test "a steered job leaves a holder that goes off" {
    make_holder hb5u
    id=$(submit --hold hb5u.sh)
    excludes "$id" ,,cmg-cv16,,
    switch_off hb5u
    excludes "$id" ''
    marked "$id" variant=default
    as_user user1 scontrol release "$id"
    ran_on "$id" cmg-cv16
    switch_on hb5u
}

@test "a holder that has room but is reserved keeps a job for seconds only" {
    make_holder hb5u
    as_root scontrol create reservation=kept nodes=hb5u users=user2 start=now duration=10
    ran_on "$(submit hb5u.sh)" cmg-cv16
    as_root scontrol delete reservation=kept
}

@test "a heavier holder is passed over" {
    make_holder hb5u
    id=$(submit --hold hb5u.sh)
    excludes "$id" ,,cmg-cv16,,
    as_root scontrol update node=hb5u weight=9
    excludes "$id" ''
    as_root scontrol update node=hb5u weight=1
}

@test "an array and a sweep spread over all nodes" {
    make_holder hb5u
    submit -c4 --array=1-3 hb5u.sh 600
    wait_until 30 runs_everywhere
    cancel_jobs
    make_holder cmg-cv16
    for _ in 1 2 3; do
        submit -c4 cmg-cv16.sh 600
    done
    wait_until 30 runs_everywhere
}

@test "an erosd that starts afresh undoes the steering that it finds" {
    make_holder hb5u
    id=$(submit --hold hb5u.sh)
    excludes "$id" ,,cmg-cv16,,
    sandbox stop eros erosd
    occupy hb5u 4
    as_user user1 scontrol release "$id"
    sandbox start eros erosd
    ran_on "$id" cmg-cv16
}

@test "a job whose constraint names a feature that slurmctld has forgotten is mended" {
    write_script <<<$'#EROS variant only\ntrue'
    id=$(submit --hold job.sh)
    sandbox stop eros erosd
    as_root scontrol update node=hb5u {available,active}features=power_on,cache_hb5u
    as_root scontrol update job="$id" features='[cache_hb5u|power_on]|power_on'
    as_root scontrol update node=hb5u activefeatures=power_on
    as_root scontrol update node=hb5u availablefeatures=power_on
    sandbox stop eros slurmctld
    sandbox start eros slurmctld
    wait_until 30 as_user user1 scontrol release "$id"
    sandbox start eros erosd
    await_job "$id" COMPLETED
}
