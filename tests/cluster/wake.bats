#!/usr/bin/env bats
# Jobs wake nodes, over a LAN that the controller cannot reach.

load helpers
load counter
load waking

setup_file() {
    sandbox_up --wake
}

@test "with both nodes off, sbatch leads to ResumeProgram, magic packets and the best variant" {
    halt_both
    submit_counter
    wait_until 60 attempt_runs 1 pair
    for node in "${NODES[@]}"; do
        erosd_said "ResumeProgram asks for $node"
        power_log_has "magic packet for $node from relay: booting"
    done
    finishes_as pair 1
}

@test "a failed wake falls back and is retried later, and a late boot rejoins" {
    configure '[cluster]' 'WakeTimeout = 12s' 'WakeRetry = 1h'
    halt_both
    sandbox deaf hb5u
    submit_counter
    wait_until 30 node_shows hb5u '^down.*\|power_waking,.*\|eros: waking, relay$'
    wait_until 60 attempt_runs 1 single
    wait_until 10 node_shows hb5u '\|power_off,.*the wake failed: no answer 12 s after'
    finishes_as single 1
    run -1 as_user user1 eros wake hb5u
    [[ $output == *'its last wake came to nothing; try in 3'???' s' ]]
    sandbox on hb5u
    wait_until 30 node_is hb5u idle
}

@test "a plain -C power_on job wakes one node; held, later and other plain jobs wake none" {
    halt_both
    as_user user1 sbatch -D / -o /dev/null --wrap true
    submit_counter --hold
    submit_counter --begin=now+1hour
    submit_counter --dependency="afterok:$job"
    stays 4 nothing_was_woken
    job=$(as_user user1 sbatch --parsable -D / -o /dev/null -C power_on --wrap true)
    wait_until 60 job_is "$job" COMPLETED
    prints 1 grep -c booting "$EROS_SANDBOX/rack/power.log"
}

@test "a plain job that waits for a GPU wakes a node, whether the others are off or busy" {
    plain() { as_user user1 sbatch --parsable -D / -o /dev/null "$@"; }
    halt_both
    plain --gpus=1 --hold --wrap true
    plain --gpus=1 --begin=now+1hour --wrap true
    first=$(plain --gres=gpu:1 --wrap 'sleep 600')
    wait_until 60 job_is "$first" RUNNING
    prints 1 grep -c booting "$EROS_SANDBOX/rack/power.log"
    wait_until 60 job_is "$(plain --gpus=1 --wrap true)" COMPLETED
    job_is "$first" RUNNING
}

@test "methods are tried in order, and the node's name reaches the command" {
    # shellcheck disable=SC2016
    configure '[cluster]' 'WakeTimeout = 6s' '[node hb5u]' 'Wake = direct, command' \
        'WakeCommand = eros-sandbox request on "$EROS_NODE"'
    sandbox halt hb5u
    run -0 as_root eros wake --wait hb5u
    [[ $output == *'hb5u can take work' ]]
    [[ $(erosd_said 'waking hb5u: ' | grep -o '[a-z]*$' | paste -sd ' ') == 'direct command' ]]
    power_log_has 'eros asks: on hb5u'
}

@test "a suspended node is resumed through the other node, though its boot time is old" {
    configure '[cluster]' 'LossTimeout = 4s' '[node hb5u]' 'Relays = cmg-cv16'
    sandbox freeze hb5u
    wait_until 30 node_shows hb5u power_off
    as_root eros wake --wait hb5u
    power_log_has 'for hb5u from cmg-cv16: resuming'
    start_counter
    finishes_as pair 1
}
