#!/usr/bin/env bats
# The owner wins.
# shellcheck disable=SC2154 # counter.bash sets $job

load helpers
load counter
load fake_card

setup_file() {
    sandbox_up --eros-conf '[cluster]' --eros-conf 'StopTimeout = 5s' \
        --eros-conf '[node hb5u]' --eros-conf 'FreeAfter = 2s' \
        --eros-conf '[node cmg-cv16]' --eros-conf 'Owners = user2'
}

as_owner() {
    sandbox exec --node hb5u --user user2 "$@"
}

start_on_hb5u() {
    write_counter '#EROS variant single --nodes=1 --gpus-per-node=1'
    as_root scontrol update nodename=cmg-cv16 state=drain reason=test
    wait_until 10 status_has 'cmg-cv16 *drained'
    start_counter "$@"
    as_root scontrol update nodename=cmg-cv16 state=resume
}

@test "pause needs neither sudo nor the controller, and the job moves with its work" {
    start_on_hb5u
    sandbox cut hb5u
    run -0 as_owner eros pause
    [[ $output == 'hb5u: paused by user2' ]]
    run ! on_node hb5u pgrep -u user1 -x script
    sandbox mend hb5u
    wait_until 60 attempt_runs 2 single
    node_shows hb5u '^drain\|power_on,owner_paused,.*\|eros: owner_paused, paused by user2$'
    finishes_as single 2
    sandbox halt hb5u
    sandbox on hb5u
    wait_until 30 node_shows hb5u 'power_on,owner_paused'
    run -1 sandbox exec --node hb5u --user user1 eros resume
    [[ $output == *'only user2, who paused hb5u, may end that pause' ]]
    prints 'hb5u takes jobs again' as_owner eros resume
    wait_until 30 node_is hb5u idle
}

@test "a job that ignores SIGTERM is killed, and a timed pause ends by itself" {
    start_on_hb5u --export=ALL,DEAF=1
    as_owner eros pause 8 seconds
    run ! on_node hb5u pgrep -u user1 -x script
    wait_until 60 attempt_runs 2 single
    log_has '^attempt 2: single from 100 '
    wait_until 30 node_shows hb5u '^(idle|mix)\|power_on,rtx5060'
    finishes_as single 2
}

@test "pause ends what a finished script has left running, and the result is kept" {
    write_counter '#EROS variant single --nodes=1'
    echo 'tail -f /dev/null &' >>counter.sbatch
    start_counter --nodelist=hb5u
    sandbox cut hb5u
    ask_to_finish
    wait_until 30 on_node hb5u sh -c "test -e /var/spool/eros/$job.*/job/exited"
    as_owner eros pause
    run ! on_node hb5u pgrep -u user1 -f '^tail -f'
    as_owner eros resume
    sandbox mend hb5u
    finishes_as single 1
    wait_until 30 node_is hb5u idle
}

@test "a user's set-user-id program does not pass for a job's step" {
    on_node hb5u cp /bin/sleep /var/tmp/slurmstepd
    on_node hb5u setsid -f setpriv --ruid user1 \
        bash -pc 'exec -a "slurmstepd: [999.0]" /var/tmp/slurmstepd 20 &>/dev/null' 3>&-
    wait_until 10 on_node hb5u pgrep -U user1 -u root -x slurmstepd
    as_owner eros pause
    as_owner eros resume
    on_node hb5u kill "$(on_node hb5u pgrep -U user1 -u root -x slurmstepd)"
    wait_until 30 node_is hb5u idle
}

@test "Owners limits who may pause, and a bad duration is named" {
    run -1 sandbox exec --node cmg-cv16 --user user1 eros pause
    [[ $output == *"only cmg-cv16's owners (user2) may do that" ]]
    run -1 as_owner eros pause soon
    [[ $output == *"'soon' is not a duration"* ]]
    node_is hb5u idle
}

@test "resuming undoes neither an admin's drain nor a user's hold" {
    submit_counter --hold
    as_owner eros pause
    wait_until 30 node_shows hb5u owner_paused
    as_root scontrol update nodename=hb5u state=drain reason='new fan'
    as_owner eros resume
    wait_until 30 node_shows hb5u '\|power_on,rtx5060'
    stays 3 node_shows hb5u '^drain\|.*\|new fan$'
    as_root scontrol update nodename=hb5u state=resume
    wait_until 30 node_is hb5u idle
    stays 2 prints JobHeldUser as_root squeue -h -j "$job" -o %r
}

@test "slurmd's drain for a full disk passes, unless it replaced an admin's" {
    as_root scontrol update nodename=hb5u state=drain reason='new fan'
    wait_until 10 status_has 'hb5u *drained'
    as_root scontrol update nodename=hb5u,cmg-cv16 state=drain reason='SlurmdSpoolDir is full'
    wait_until 30 node_is cmg-cv16 idle
    stays 2 node_shows hb5u '^drain.*new fan$'
    as_root scontrol update nodename=hb5u state=resume
}

@test "a card that vanishes takes the node out until it passes its test" {
    fit_fake_card
    start_on_hb5u
    gpu_is lost
    wait_until 30 node_shows hb5u 'gpu_fault,rtx5060.*GPU is lost$'
    wait_until 60 attempt_runs 2 single
    finishes_as single 2
    rm -f "$EROS_SANDBOX/hb5u/var/tmp/tests"
    gpu_is
    wait_until 30 node_is hb5u idle
    [[ -e $EROS_SANDBOX/hb5u/var/tmp/tests ]]
}

@test "an update of the driver is noticed, and the card is tested again" {
    fit_fake_card
    rm -f "$EROS_SANDBOX/hb5u/var/tmp/tests"
    cp "$EROS_SANDBOX/hb5u/var/tmp/libnvidia-ml.so.1"{,.new}
    mv "$EROS_SANDBOX/hb5u/var/tmp/libnvidia-ml.so.1"{.new,}
    wait_until 30 test -e "$EROS_SANDBOX/hb5u/var/tmp/tests"
    wait_until 30 node_is hb5u idle
    [ "$(wc -l <"$EROS_SANDBOX/hb5u/var/tmp/tests")" = 1 ]
}

holds_delay_lock() {
    tail -n 1 "$EROS_SANDBOX/hb5u/log/logind.log" | grep 'locked sleep:shutdown delay'
}

@test "a suspend waits on logind's delay lock for the checkpoint, and a resume tests the card" {
    logind_log=$EROS_SANDBOX/hb5u/log/logind.log
    logind=$(sandbox pid hb5u logind)
    fit_fake_card
    wait_until 30 holds_delay_lock
    start_on_hb5u
    kill -USR1 "$logind"
    wait_until 30 grep suspending "$logind_log"
    sandbox freeze hb5u
    wait_until 60 attempt_runs 2 single
    [[ $(sed '/^attempt 2/q' "slurm-$job.out" | grep -c ^saved) == 2 ]]
    node_shows hb5u '\|eros: off, suspended$'
    finishes_as single 2
    rm -f "$EROS_SANDBOX/hb5u/var/tmp/tests"
    sandbox thaw hb5u
    kill -USR2 "$logind"
    wait_until 30 node_is hb5u idle
    [[ -e $EROS_SANDBOX/hb5u/var/tmp/tests ]]
    wait_until 10 holds_delay_lock
}
