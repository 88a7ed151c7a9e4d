#!/usr/bin/env bats
# Damage in StateDir is set aside, and mended from the nodes' and the user's copies.
# shellcheck disable=SC2154,SC2016 # work.bash sets $id

load helpers
load jobs
load work

setup_file() {
    sandbox_up
}

setup() {
    cluster_setup
    PRIVATE=$EROS_SANDBOX/eros/var/lib/eros/private
    rm -rf "$PRIVATE/damaged"
    head -c 300000 /dev/urandom >in
    write_script <<EOF
#EROS input in
#EROS output out
cd "\$EROS_CHECKPOINT_DIR"
if [[ -e weights ]]; then
    sha256sum --check --quiet sum && echo "resumed with \$(sha256sum <"\$OLDPWD/in")"
else
    head -c 300000 /dev/urandom >weights && sha256sum weights | tee sum && eros checkpoint --wait
    echo saved
    $GATE
fi
echo "\$EROS_ATTEMPT" >"\$OLDPWD/out"
EOF
    start -w hb5u job.sh
    await_log ^saved
    weights=$(grep -oP '^\w+(?=  weights)' "slurm-$id.out")
}

# rot FILE
rot() {
    dd if=/dev/zero of="$1" bs=64 count=1 conv=notrunc,nocreat status=none
}

doctor_names() {
    run as_root eros doctor
    [[ $output == *"$1"* ]]
}

move_to() {
    as_user user1 scontrol requeuehold "$id"
    wait_until 60 as_user user1 scontrol update "job=$id" "ReqNodeList=$1"
    as_user user1 scontrol release "$id"
}

goes_on_undisturbed() {
    sandbox start eros erosd
    open_gate hb5u
    await_job "$id" COMPLETED
    prints 1 cat out
    doctor_names state.db
}

is_out_for_its_version() {
    as_root sinfo -hN -n "$1" -o %E | grep '^eros: wrong_version'
}

@test "a job runs on through the loss of the database" {
    sandbox stop eros erosd
    rm "$PRIVATE"/state.db*
    goes_on_undisturbed
}

@test "and through its corruption" {
    sandbox stop eros erosd
    sqlite3 "$PRIVATE/state.db" 'PRAGMA wal_checkpoint(TRUNCATE)'
    dd if=/dev/urandom of="$PRIVATE/state.db" bs=4096 seek=1 count=4 conv=notrunc status=none
    goes_on_undisturbed
}

@test "with all of the controller's state gone, a job restarts from its node's checkpoint" {
    sandbox stop eros erosd
    rm -r "$PRIVATE"
    sandbox start eros erosd
    await_job "$id" COMPLETED
    grep -Fx "resumed with $(sha256sum <in)" "slurm-$id.out"
    grep -x saved "slurm-$id.out"
}

@test "a store that vanishes while erosd runs is filled again" {
    rm -r "$PRIVATE/blobs"
    open_gate hb5u
    await_job "$id" COMPLETED
    prints 1 cat out
}

@test "a rotten checkpoint is set aside, and sent again by its node" {
    rot "$PRIVATE/blobs/$weights"
    as_user user1 eros fetch "$id" got
    prints "$weights  got/weights" sha256sum got/weights
    [[ -n $(find "$PRIVATE/damaged" -name "$weights*") ]]
    doctor_names private/damaged
}

@test "a rotten input is taken from the submit directory again, and a rotten record from Slurm" {
    rot "$PRIVATE/blobs/$(sha256sum in | cut -c-64)"
    rot "$PRIVATE/blobs/$(jq -r .record "$PRIVATE/attempts/$id".*)"
    move_to cmg-cv16
    await_job "$id" COMPLETED
    grep -Fx "resumed with $(sha256sum <in)" "slurm-$id.out"
    grep '^eros: .*inputs was damaged' "slurm-$id.out"
}

@test "a checkpoint that rots on its node is fetched from the controller" {
    rot "$EROS_SANDBOX/hb5u/var/spool/eros/held/$weights"
    move_to hb5u
    await_job "$id" COMPLETED
    grep '^resumed with' "slurm-$id.out"
}

@test "an agent of another version takes no jobs, gets no orders, and eros status says to upgrade it" {
    sandbox stop cmg-cv16 eros-agent
    route=/v1/nodes/cmg-cv16/heartbeat body='{"state":"on","boot_id":"old","orders_version":-1}'
    beat() {
        credential=$(printf 'POST %s %s' $route "$(printf %s "$body" | sha256sum | cut -c-64)" |
            as_root munge)
        as_root curl -s --noproxy '*' -H "Munge-Credential: $credential" -d "$body" \
            "http://eros:290$route" | grep '^{"error":"erosd speaks version 2; ' && "$@"
    }
    wait_until 30 beat is_out_for_its_version cmg-cv16
    as_user user1 eros status | grep 'upgrade its eros-agent'
    sandbox start cmg-cv16 eros-agent
    switch_on cmg-cv16
}
