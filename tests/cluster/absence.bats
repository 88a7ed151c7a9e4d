#!/usr/bin/env bats
# Work that is only on a node's disk when the node goes. The line is slow, and there is no peer.
# shellcheck disable=SC2154,SC2016 # work.bash sets $id

load helpers
load jobs
load work

setup_file() {
    sandbox_up --off cmg-cv16 --eros-conf '[cluster]' --eros-conf 'LossTimeout = 5s' \
        --eros-conf 'MeasureLinks = 0'
}

setup() {
    cluster_setup
    switch_on hb5u
    sandbox shape hb5u 100mbit/2mbit
}

come_back() {
    sandbox shape hb5u none
    sandbox on hb5u
}

# Commits step 1 with --wait, and then step 2 with more than the line can carry for minutes.
write_saver() {
    write_script <<'EOF'
#EROS variant only
cd "$EROS_CHECKPOINT_DIR"
((EROS_ATTEMPT == 1)) || { echo "resumed at $(cat step) on $(hostname)"; sleep "${1:-0}"; exit; }
echo 1 >step && eros checkpoint --wait && sleep 2
head -c 40M /dev/urandom >weights && echo 2 >step && eros checkpoint && echo committed
sleep 600
EOF
}

# Its results need minutes on the line.
write_finisher() {
    write_script <<'EOF'
#EROS output results
echo "run $EROS_ATTEMPT"
sleep "${1:-0}"
mkdir results && head -c 40M /dev/urandom >results/model && echo "$EROS_ATTEMPT" >results/attempt
EOF
}

results_are_flushed() {
    wait_until 60 prints true on_node hb5u sh -c "jq .is_flushed /var/spool/eros/$id.1.*/state.json"
}

status_has_note() {
    status_of ".jobs[] | select(.id == \"$id\") | .note" | grep -F "$1"
}

@test "a Power Off gives the job more than logind's five seconds, and its commit outlasts it" {
    write_script <<'EOF'
#EROS variant only
cd "$EROS_CHECKPOINT_DIR"
((EROS_ATTEMPT == 1)) || { echo "resumed at $(cat step)"; exit; }
trap 'sleep 8; head -c 40M /dev/urandom >weights; echo 7 >step; eros checkpoint; exit' TERM
echo ready
sleep 600 & wait
EOF
    start job.sh
    await_log ^ready
    sandbox halt hb5u
    kept_shows '.items[0] | "\(.holders) \(.is_home) \(.is_in_reach)"' '["hb5u"] false false'
    come_back
    await_log '^resumed at 7$'
}

@test "a commit that erosd never heard of is used when its node returns from a pulled plug" {
    write_script <<EOF
#EROS variant only
cd "\$EROS_CHECKPOINT_DIR"
((EROS_ATTEMPT == 1)) || { echo "resumed at \$(cat step)"; exit; }
echo ready
$GATE
for step in 1 2 3 4; do echo \$step >step && eros checkpoint || exit; done
echo 'said offline' && touch /var/tmp/committed-\$SLURM_JOB_ID
sleep 600
EOF
    start job.sh
    await_log ^ready
    sandbox cut hb5u
    open_gate hb5u
    wait_until 30 test -e "$EROS_SANDBOX/hb5u/var/tmp/committed-$id"
    prints 2 on_node hb5u sh -c "jq '.copies | length' /var/spool/eros/$id.1.*/state.json"
    unplug hb5u
    sandbox mend hb5u
    come_back
    await_log '^resumed at 4$'
    wait_until 30 sh -c "grep -x 'said offline' slurm-$id.out*"
}

@test "the results of a script that has ended wait on its node, and it does not run again" {
    for leave in halt off; do
        switch_on hb5u
        sandbox shape hb5u 100mbit/2mbit
        rm -rf results
        write_finisher
        start job.sh
        results_are_flushed
        sandbox $leave hb5u
        wait_until 60 status_has_note 'its results are on hb5u'
        as_user user1 eros why "$id" --json | grep 'results are still on hb5u'
        come_back
        await_job "$id" COMPLETED
        prints $'run 1\n1' grep -hE '^(run )?[0-9]$' "slurm-$id.out" results/attempt
        prints completed jq -r '.attempts[].outcome' "eros-$id.json"
    done
}

@test "a script that has ended in time does not time out while its results travel" {
    write_finisher
    start --time=10 job.sh
    results_are_flushed
    as_root scontrol update "job=$id" EndTime=now+6
    await_job "$id" PENDING
    sandbox shape hb5u none
    await_job "$id" COMPLETED
    prints $'run 1\n1' grep -hE '^(run )?[0-9]$' "slurm-$id.out" results/attempt
}

@test "the end of a log that its node took along arrives when it returns, and the log says so" {
    write_script <<<$'#EROS variant only\n((EROS_ATTEMPT > 1)) || { seq 3000000; exec sleep 600; }'
    start job.sh
    await_log '^1$'
    wait_until 30 prints 3000000 on_node hb5u sh -c "tail -n 1 /var/spool/eros/$id.1.*/job/stdout"
    sandbox halt hb5u
    sandbox on hb5u
    await_job "$id" COMPLETED
    grep -E "^eros: the last [0-9.]+ MB of attempt 1's log are missing here.*\.attempt-1$" \
        "slurm-$id.out"
    sandbox shape hb5u none
    wait_until 60 grep -qsx 3000000 "slurm-$id.out.attempt-1"
    # The line at the cut may be split between the two.
    cmp <(seq 3000000 | tr -d '\n') <(grep -hx '[0-9]*' "slurm-$id.out"{,.attempt-1} | tr -d '\n')
}

@test "a late log repeats nothing that erosd wrote just before it stopped" {
    write_script <<EOF
#EROS variant only
((EROS_ATTEMPT == 1)) || exit 0
sleep 3 && echo early
$GATE
echo late && touch /var/tmp/written && sleep 600
EOF
    start job.sh
    await_log ^early
    sandbox stop eros erosd
    open_gate hb5u
    wait_until 30 test -e "$EROS_SANDBOX/hb5u/var/tmp/written"
    sandbox off hb5u
    sandbox start eros erosd
    switch_on cmg-cv16
    await_job "$id" COMPLETED
    come_back
    wait_until 60 prints $'early\nlate' grep -shxE 'early|late' "slurm-$id.out"{,.attempt-1}
    grep -E "^eros: the end of attempt 1's log is missing above.*\.attempt-1$" "slurm-$id.out"
    switch_off cmg-cv16
}

@test "another node goes on from what is in reach, and the log says how much was left behind" {
    write_saver
    start job.sh 20
    await_log ^committed
    wait_until 30 kept_shows '.items | length' 2
    switch_on cmg-cv16
    unplug hb5u
    await_log '^resumed at 1 on cmg-cv16$'
    grep -E '^eros: the newest checkpoint is on hb5u, which is away; .* [0-9]+s of work is left' \
        "slurm-$id.out"
    come_back
    wait_until 60 prints '' find "$EROS_SANDBOX/hb5u/var/spool/eros/held" -size +1M
    switch_off cmg-cv16
}

@test "a checkpoint on a node that its owner has taken back is fetched from there" {
    write_saver
    start job.sh
    await_log ^committed
    switch_on cmg-cv16
    on_node hb5u eros pause
    await_log 'attempt 2: only on cmg-cv16$'
    sandbox shape hb5u none
    await_log '^resumed at 2 on cmg-cv16$'
    on_node hb5u eros resume
    switch_off cmg-cv16
}

@test "a script runs again once its results have been away for as long as it takes" {
    write_finisher
    start job.sh 12
    results_are_flushed
    switch_on cmg-cv16
    sandbox halt hb5u
    await_job "$id" COMPLETED
    prints 2 cat results/attempt
    prints true jq '.attempts | .[0].ended - .[0].started >= 24' "eros-$id.json"
    come_back
    wait_until 60 prints '' on_node hb5u find /var/spool/eros -name "$id.*"
    prints 2 cat results/attempt
    switch_off cmg-cv16
}
