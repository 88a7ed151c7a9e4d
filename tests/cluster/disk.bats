#!/usr/bin/env bats
# The scratch disk's reserve, and users' shares of the controller's store.
# Each disk has 100 MiB. Of a node's, 20 are the reserve and 5 its margin.

load helpers
load jobs

setup_file() {
    sandbox_up --off cmg-cv16 --disk 100
}

setup() {
    cluster_setup
    chmod 777 .
    wait_until 60 eros_sees hb5u on
}

teardown() {
    cluster_teardown
    [[ -z $(reason_to_skip) ]] || return 0
    as_root scancel --partition main
    sandbox free hb5u
    on_node hb5u sh -c 'rm -rf /tmp/go* /var/tmp/*'
}

# submit_as_user2 SBATCH_ARGUMENT...
submit_as_user2() {
    as_user user2 sbatch --parsable "$@"
}

# A job of user1's that commits new bytes all the time, and fails if one commit does. Sets `id`.
start_neighbour() {
    write_script neighbour.sh <<'EOF'
#EROS variant only
echo "attempt $EROS_ATTEMPT"
until [[ -e /tmp/go ]]; do
    echo $((++step)) 1<>"$EROS_CHECKPOINT_DIR/step"
    eros checkpoint || { echo 'a commit failed'; exit 1; }
    ((step > 1)) || echo committing
    sleep 0.1
done
EOF
    id=$(submit neighbour.sh)
    wait_until 60 grep -s committing "slurm-$id.out"
}

neighbour_completes_undisturbed() {
    on_node hb5u touch /tmp/go
    await_job "$id" COMPLETED
    prints $'attempt 1\ncommitting' cat "slurm-$id.out"
}

@test "the job that fills scratch is killed and told why, and its neighbour loses no try or commit" {
    start_neighbour
    write_script <<<$'#EROS variant only\necho kept >small; trap "" TERM; cat /dev/zero >filler; sleep 600'
    hog=$(submit_as_user2 --no-requeue job.sh)
    await_job "$hog" FAILED
    grep "hb5u: this job was stopped for filling the scratch disk: .* 21.* MB are kept .*'filler' was removed" \
        "slurm-$hog.out"
    prints kept cat small
    [[ ! -e filler ]]
    neighbour_completes_undisturbed
}

@test "a job that nears the reserve may save, and one that has written less runs on" {
    write_script <<'EOF'
#EROS output done
fallocate -l 25M data
echo "attempt $EROS_ATTEMPT"
until [[ -e /tmp/go ]]; do sleep 0.1; done
rm data && touch done
EOF
    id=$(submit job.sh)
    wait_until 60 grep -s attempt "slurm-$id.out"
    write_script <<'EOF'
#EROS output none
((EROS_ATTEMPT == 1)) || { cat "$EROS_CHECKPOINT_DIR/left"; touch none; exit; }
left() { df -m --output=avail . | tail -1; }
trap 'echo left $(left) >"$EROS_CHECKPOINT_DIR/left"; eros checkpoint; exit' TERM
for ((i = 0; ; i++)); do
    (($(left) < 24)) || fallocate -l 2M $i
    sleep 0.05
done
EOF
    hog=$(submit_as_user2 job.sh)
    await_job "$hog" COMPLETED
    grep -E '^left 2[1-5]$' "slurm-$hog.out"
    grep 'stopped for filling the scratch disk.*owner$' "slurm-$hog.out"
    on_node hb5u touch /tmp/go
    await_job "$id" COMPLETED
    prints 'attempt 1' cat "slurm-$id.out"
}

@test "a plain job that fills /var/tmp is ended, and only what it has made there is removed" {
    start_neighbour
    sandbox exec --node hb5u --user user2 sh -c 'head -c 2M /dev/zero >/var/tmp/older'
    sleep 1 # a job's start is known to the second
    # It ignores SIGTERM, since one that stops short of the reserve keeps its files.
    hog=$(submit_as_user2 -D /tmp -o /tmp/go.log \
        --wrap 'trap "" TERM; echo more >>/var/tmp/older; cat /dev/zero >/var/tmp/filler; sleep 600')
    wait_until 60 on_node hb5u grep "stopped for filling the scratch disk.*'filler' was removed" /tmp/go.log
    wait_until 60 prints '' as_root squeue -h -j "$hog"
    prints older on_node hb5u ls /var/tmp
    neighbour_completes_undisturbed
}

@test "a plain job that is stopped for the disk may save, and is not taken to have completed" {
    write_script <<'EOF'
trap 'rm /var/tmp/filler; echo saved; exit 0' TERM
fallocate -l $(($(df -m --output=avail /var/tmp | tail -1) - 23))M /var/tmp/filler
sleep 600 & wait
EOF
    hog=$(submit_as_user2 -D /tmp -o /tmp/go.log job.sh)
    await_job "$hog" CANCELLED
    on_node hb5u grep -x saved /tmp/go.log
    wait_until 60 on_node hb5u grep 'stopped for filling the scratch disk' /tmp/go.log
}

@test "a script that fails on a disk that the owner has filled runs again, and is not blamed" {
    write_script <<'EOF'
#EROS variant only
((EROS_ATTEMPT == 1)) || { echo again; exit; }
echo started
while head -c 100K /dev/zero >>trickle; do sleep 0.1; done
exit 1
EOF
    id=$(submit job.sh)
    wait_until 60 grep -s started "slurm-$id.out"
    sandbox fill hb5u
    wait_until 60 grep "job $id: stopping .*hb5u: the scratch disk is full$" "$EROS_SANDBOX/eros/log/erosd.log"
    wait_until 30 eros_sees hb5u disk_full
    sandbox free hb5u
    await_job "$id" COMPLETED
    grep -x again "slurm-$id.out"
    run ! grep 'stopped for filling' "slurm-$id.out"
}

@test "a commit that would reach into the reserve is refused" {
    write_script <<'EOF'
#EROS output none
touch none
head -c 45M /dev/urandom >"$EROS_CHECKPOINT_DIR/large"
! eros checkpoint
EOF
    id=$(submit job.sh)
    await_job "$id" COMPLETED
    grep 'large: no room for 45 MiB' "slurm-$id.out"
}

@test "one user's checkpoints and inputs leave room in the controller's store for another's" {
    write_script <<'EOF'
#EROS output none
head -c 25M /dev/urandom >"$EROS_CHECKPOINT_DIR/state"
eros checkpoint "$@"
[[ $1 ]] || sleep 600
exit 1
EOF
    for _ in 1 2; do
        await_job "$(submit_as_user2 job.sh --wait)" FAILED
    done
    third=$(submit_as_user2 job.sh)
    wait_until 60 grep -s 'checkpoint files: no room for 25 MiB .* your jobs have 50 MiB' "slurm-$third.out"
    as_root scancel "$third"
    wait_until 60 prints '' as_root squeue -h -j "$third"

    head -c 15M /dev/urandom >in
    write_script <<<$'#EROS input in\nstat -c %s in'
    fourth=$(submit_as_user2 job.sh)
    wait_until 60 grep -s 'cannot start yet: input: files: no room for 15 MiB' "slurm-$fourth.out"
    id=$(submit job.sh)
    await_job "$id" COMPLETED
    prints 15728640 cat "slurm-$id.out"
}
