#!/usr/bin/env bats
# What a node has had once does not cross again. Bytes are those of the node's interface.

load helpers
load jobs

SIZE=40000000
CHATTER=1500000 # Slurm's own traffic, heartbeats and headers
CACHE=/var/spool/eros/cache

setup_file() {
    sandbox_up --disk 640 --eros-conf '[node hb5u]' --eros-conf 'CacheSize = 90M'
}

teardown() {
    cluster_teardown
    cancel_jobs
}

# bytes_of NODE rx|tx
bytes_of() {
    on_node "$1" ip -s -j link show eth0 | jq ".[0].stats64.$2.bytes"
}

# erosd_has_done rchar|wchar
erosd_has_done() {
    grep -oP "^$1: \K.*" "/proc/$(sandbox pid eros erosd)/io"
}

# make_input NAME [SIZE]: and NAME.sh, which fails unless it gets just that.
make_input() {
    head -c "${2:-$SIZE}" /dev/urandom >"$1"
    write_script "$1.sh" <<<"#EROS input $1"$'\n'"sha256sum --check <<<'$(sha256sum "$1")'"
}

# run_job SBATCH_ARGUMENT...: sooner done than sbatch --wait. Sets `ran` to the id.
run_job() {
    ran=$(submit "$@") && await_job "$ran" COMPLETED
}

# crosses COPIES NAME: runs NAME.sh on hb5u.
crosses() {
    local before moved expected=$(($1 * $(stat -c %s "$2")))
    before=$(bytes_of hb5u rx)
    run_job -w hb5u "$2.sh"
    moved=$(($(bytes_of hb5u rx) - before))
    echo "$moved bytes for $2"
    ((moved >= expected && moved < expected + CHATTER))
}

@test "array tasks that start together move one copy to each node, and erosd makes one" {
    make_input in
    declare -A first
    for node in hb5u cmg-cv16; do
        first[$node]=$(bytes_of $node rx)
    done
    written=$(erosd_has_done wchar) read=$(erosd_has_done rchar)
    array=$(submit --array=1-8 --cpus-per-task=2 in.sh)
    for task in {1..8}; do
        await_job "${array}_$task" COMPLETED
    done
    for node in hb5u cmg-cv16; do
        moved=$(($(bytes_of $node rx) - ${first[$node]}))
        echo "$moved bytes to $node"
        ((moved > SIZE && moved < SIZE * 105 / 100))
    done
    # Each sending counts as a read and a write.
    (($(erosd_has_done wchar) - written < 4 * SIZE))
    [[ $(stat -fc %T .) != @(ext2/ext3|xfs|btrfs) ]] || (($(erosd_has_done rchar) - read < 5 * SIZE))
}

@test "a job cannot change the cached copy, and no user can see it" {
    make_input in 5000000
    chmod 600 in && as_root chown user1: in
    write_script <<EOF
#EROS input in
#EROS output none
echo spoilt | dd of=in conv=notrunc && ! ls $CACHE && ! cat $CACHE/$(as_root sha256sum in | cut -c-64)
EOF
    run_job -w hb5u job.sh
    crosses 0 in
    mkdir other && as_root chown user2: other && ln -s ../in other/in
    run -66 as_user user2 sbatch --wait -w hb5u -D other in.sh
}

@test "the cache outlasts the agent and a pulled plug, and what that damaged is fetched again" {
    make_input whole 5000000
    make_input torn 5000000
    crosses 1 whole
    crosses 1 torn
    on_node hb5u dd if=/dev/zero of="$CACHE/$(sha256sum torn | cut -c-64)" bs=4k count=1 conv=notrunc
    sandbox off hb5u
    sandbox on hb5u
    crosses 0 whole
    crosses 1 torn
    kill -KILL "$(sandbox pid hb5u eros-agent)"
    crosses 0 torn
}

@test "CacheSize evicts what was used longest ago, and a larger file goes past the cache" {
    for name in a b c; do
        make_input $name 35000000
    done
    make_input huge 100000000
    crosses 1 a
    crosses 1 b
    crosses 0 a
    crosses 1 c
    crosses 1 huge
    crosses 0 a
    crosses 1 b
    (($(on_node hb5u du -sk $CACHE | cut -f1) <= 90 * 1024))
}

@test "the cache gives way to a job that needs the disk" {
    cached=$(on_node hb5u du -sm $CACHE | cut -f1)
    free=$(on_node hb5u df -m --output=avail $CACHE | tail -1)
    ((cached > 60))
    kept=$((640 / 5 * 5 / 4)) # the reserve and its margin
    write_script <<EOF
#EROS variant only
for ((i = 0; i < ($free - $kept + 30) / 10; i++)); do
    until ((\$(df -m --output=avail . | tail -1) > $kept + 10)); do sleep 0.1; done
    fallocate -l 10M \$i || exit
done
EOF
    run_job -w hb5u -o log job.sh
    prints '' cat log
}

# start_saver SIZE: a job that saves "first" and "second", then "third", and then ends. Sets `id`.
start_saver() {
    write_script <<EOF
#EROS output result
cd "\$EROS_CHECKPOINT_DIR" || exit
gate() { until [[ -e /var/tmp/gate-\$1 ]]; do sleep 0.1; done; }
save() { eros checkpoint --wait && echo "saved \$1 \$(sha256sum <"\$1")"; }
case \$EROS_ATTEMPT in
1) head -c $1 /dev/urandom >first && save first && gate \$SLURM_JOB_ID &&
    { echo header && cat first; } >second && rm first && save second ;;
2) echo changed >>second && mv second third && save third ;;
3) sha256sum <third >"\$SLURM_SUBMIT_DIR/result"; exit ;;
esac
gate never
EOF
    id=$(submit -w hb5u job.sh)
    await_save first
}

await_save() {
    wait_until 60 grep -s "^saved $1" "slurm-$id.out"
}

save_second() {
    on_node hb5u touch "/var/tmp/gate-$id"
    await_save second
}

move_to() {
    as_user user1 scontrol requeuehold "$id"
    wait_until 60 as_user user1 scontrol update "job=$id" "ReqNodeList=$1"
    as_user user1 scontrol release "$id"
}

save_third() {
    move_to cmg-cv16
    await_save third
}

finish_saver() {
    move_to hb5u
    await_job "$id" COMPLETED
    grep -Fx "saved third $(<result)" "slurm-$id.out"
}

# moves_little NODE rx|tx COMMAND
moves_little() {
    local before
    before=$(bytes_of "$1" "$2")
    "$3"
    (($(bytes_of "$1" "$2") - before < SIZE / 8))
}

# damage HOST FOLDER NAME: that version of the checkpoint.
damage() {
    local file
    file=$2/$(grep -oP "^saved $3 \K\w+" "slurm-$id.out")
    on_node "$1" dd if=/dev/zero of="$file" bs=1M seek=3 count=1 conv=notrunc,nocreat
}

@test "of a checkpoint only the changed pieces cross, in both directions" {
    start_saver $SIZE
    moves_little hb5u tx save_second
    moves_little cmg-cv16 tx save_third
    moves_little hb5u rx finish_saver
}

@test "a damaged earlier checkpoint, at either end, does not spoil the next" {
    start_saver 8000000
    damage eros /var/lib/eros/private/blobs first
    save_second
    save_third
    damage hb5u $CACHE second
    finish_saver
}

@test "thousands of small files and a large one go there and back whole" {
    mkdir in && head -c 3000000 /dev/urandom | split -b 1000 -a 4 - in/
    touch in/empty && cp in/aaaa in/twin
    write_script <<EOF
#EROS input in
#EROS output out
mkdir out && cat in/* | split -b 999 -a 4 - out/
mkdir out/new && yes | head -c $SIZE >out/new/large && chmod 640 out/new/large
EOF
    run_job job.sh
    cmp <(cat in/*) <(cat out/a???)
    cmp out/new/large <(yes | head -c $SIZE)
    prints 'user1 640 1' as_root stat -c '%U %a %h' out/new/large
    prints '' find . -name '.eros-*'
}

# shellcheck disable=SC2016 # the job's shell expands these
@test "a pulled plug empties a ~/.cache that was being written, and a shutdown does not" {
    write_script <<'EOF'
#SBATCH --no-requeue
#EROS variant only
echo found $(ls ~/.cache)
touch ~/.cache/"$1"
echo written
sleep "$2"
EOF
    # goes_down off|halt NAME: while a job that has written NAME runs.
    goes_down() {
        id=$(submit -w hb5u job.sh "$2" 600)
        wait_until 60 grep -q ^written "slurm-$id.out"
        sandbox "$1" hb5u
        as_root scancel "$id"
        is_back() { sandbox on hb5u && is_idle hb5u; }
        wait_until 120 is_back
    }
    run_job -w hb5u job.sh finished 0
    goes_down halt stopped
    goes_down off torn
    grep -x 'found finished stopped' "slurm-$id.out"
    run_job -w hb5u job.sh next 0
    grep -x found "slurm-$ran.out"
}

# shellcheck disable=SC2016 # the job's shell expands these
@test "the log tells of a file that two nodes saved under one name" {
    write_script <<'EOF'
#EROS variant pair --nodes=2
((EROS_ATTEMPT == 1)) || exit 0
srun sh -c 'cd "$EROS_CHECKPOINT_DIR" && echo same >agreed && hostname >state'
eros checkpoint --wait && echo saved
sleep 600
EOF
    id=$(submit job.sh)
    wait_until 60 grep -q ^saved "slurm-$id.out"
    on_node hb5u eros pause
    on_node hb5u eros resume
    await_job "$id" COMPLETED
    prints 1 grep -c 'saved different versions of state in' "slurm-$id.out"
}
