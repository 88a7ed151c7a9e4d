#!/usr/bin/env bats
# Two nodes in one room, whose lines take minutes for what their LAN carries in a second.
# shellcheck disable=SC2154,SC2016 # work.bash sets $id

load helpers
load jobs
load work

setup_file() {
    sandbox_up --home --eros-conf '[cluster]' --eros-conf 'LossTimeout = 5s' \
        --slurm-conf PreemptType=preempt/partition_prio --slurm-conf PreemptMode=REQUEUE \
        --slurm-conf 'PartitionName=urgent Nodes=ALL PriorityTier=100'
}

# A busy machine may make the LAN look slow for a moment.
is_well_linked() {
    as_root eros paths --measure hb5u cmg-cv16 >/dev/null &&
        as_root eros paths --json | jq -e '.links[0].bits_per_second >= 2e8'
}

setup() {
    cluster_setup
    switch_on hb5u cmg-cv16
    sandbox shape hb5u 100mbit/2mbit
    sandbox shape cmg-cv16 100mbit/2mbit
    wait_until 60 is_well_linked
}

write_saver() {
    write_script <<'EOF'
#EROS variant only --gpus-per-node=1
cd "$EROS_CHECKPOINT_DIR"
((EROS_ATTEMPT == 1)) || { sha256sum --check sum && echo "resumed at $(cat step)"; exit; }
save() { head -c 40M /dev/urandom >weights; sha256sum weights >sum; echo "$1" >step; eros checkpoint; }
trap 'save 2; exit' TERM
save 1 && echo committed
sleep 600 & wait
EOF
}

@test "after a pulled plug the peer goes on from a commit that never got home" {
    write_saver
    start job.sh
    await_log ^committed
    await_holders cmg-cv16,hb5u
    sandbox off "$(batch_host)"
    await_log '^resumed at 1$'
}

@test "a Power Off waits until the peer has the last commit" {
    write_saver
    start job.sh
    await_log ^committed
    sandbox halt "$(batch_host)"
    await_log '^resumed at 2$'
    run ! grep 'left behind' "slurm-$id.out"
}

@test "the peer carries a finished script's results and log home" {
    write_script <<<$'#EROS output model\nhead -c 30M /dev/urandom >model; seq 1000000; sha256sum model'
    start job.sh
    await_log '^1$'
    node=$(batch_host)
    sandbox halt "$node"
    sandbox shape "$(other_than "$node")" 100mbit/100mbit
    await_job "$id" COMPLETED
    cmp <(seq 1000000 && sha256sum model) "slurm-$id.out"
    prints completed jq -r '.attempts[].outcome' "eros-$id.json"
}

@test "the commits of two nodes get home, though each is overtaken before the slow one is sent" {
    sandbox shape cmg-cv16 100mbit/20mbit
    write_script <<'EOF'
#EROS variant pair --nodes=2
for ((step = 1; ; step++)); do
    srun sh -c "cd \$EROS_CHECKPOINT_DIR; (echo $step; head -c 1M /dev/urandom) >\$(hostname)"
    eros checkpoint || exit
    sleep 1
done
EOF
    start job.sh
    wait_until 90 kept_shows '[.items[] | select(.is_home)] | length >= 2' true
    as_user user1 eros fetch "$id" got
    [[ $(head -n 1 got/hb5u) == "$(head -n 1 got/cmg-cv16)" ]]
}

@test "a preempted job of two nodes commits both folders, though srun no longer works" {
    write_script <<'EOF'
#EROS variant pair --nodes=2 --gpus-per-node=1
cd "$EROS_CHECKPOINT_DIR"
((EROS_ATTEMPT == 1)) || { echo resumed with * "at $(cat step)"; exit; }
srun sh -c 'touch $(hostname)'
trap 'echo 9 >step; eros checkpoint; exit' TERM
echo ready
sleep 600 & wait
EOF
    start job.sh
    await_log ^ready
    as_user user1 sbatch -Q -p urgent -N2 --gpus-per-node=1 -D / -o /dev/null --wrap true
    await_log '^resumed with cmg-cv16 hb5u step at 9$' 90
}

@test "the tasks' own commits are joined, and a job of two nodes commits while erosd is away" {
    write_script <<EOF
#EROS variant pair --nodes=2
#EROS variant single --nodes=1
cd "\$EROS_CHECKPOINT_DIR"
((EROS_ATTEMPT == 1)) || { echo resumed with *; exit; }
echo ready
$GATE
touch round && eros checkpoint && srun sh -c 'touch \$(hostname) && eros checkpoint' &&
    touch /var/tmp/committed-\$SLURM_JOB_ID
sleep 600
EOF
    start job.sh
    await_log ^ready
    node=$(batch_host)
    sandbox stop eros erosd
    open_gate "$node"
    wait_until 30 test -e "$EROS_SANDBOX/$node/var/tmp/committed-$id"
    sandbox start eros erosd
    wait_until 30 kept_shows '.items[0].parts | length' 2
    sandbox halt "$node"
    await_log '^resumed with cmg-cv16 hb5u round$'
}
