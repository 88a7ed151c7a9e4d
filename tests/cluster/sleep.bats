#!/usr/bin/env bats
# What keeps a node from being woken, and from being put back to sleep.
# shellcheck disable=SC2154 # counter.bash sets $job

load helpers
load counter
load waking

setup_file() {
    sandbox_up --wake
}

log_in() {
    on_node "$1" sh -c 'mkdir -p /run/systemd/sessions && echo CLASS=user >/run/systemd/sessions/7'
}

refuses_wake() {
    run -1 as_user user1 eros wake hb5u
    [[ $output == *"hb5u is not woken: $1"* ]]
}

@test "only the node that we woke is put back to sleep" {
    configure '[cluster]' 'SleepAfter = 3s' 'LossTimeout = 4s'
    sandbox halt hb5u
    start_counter --nodelist=hb5u --export=ALL,EROS_VARIANTS=single
    stays 5 job_is "$job" RUNNING
    finishes_as single 1
    wait_until 30 node_shows hb5u '\|power_off,.*\|eros: asleep$'
    power_log_has 'hb5u asks: halt'
    node_is cmg-cv16 idle
    as_root scontrol update nodename=cmg-cv16 state=power_down
    wait_until 30 erosd_said 'cmg-cv16 stays on: it was not woken by erosd'
    wait_until 30 node_is cmg-cv16 idle
    run ! power_log_has 'cmg-cv16 asks'
}

@test "SuspendProgram spares a machine with someone logged in" {
    sandbox halt hb5u
    as_root eros wake --wait hb5u
    log_in hb5u
    as_root scontrol update nodename=hb5u state=power_down
    wait_until 30 erosd_said 'hb5u stays on: someone is logged in'
    wait_until 30 node_is hb5u idle
    run ! power_log_has asks
    on_node hb5u rm /run/systemd/sessions/7
    wait_until 30 as_root eros hook suspend hb5u
    wait_until 30 power_log_has 'hb5u asks: halt'
    wait_until 30 node_shows hb5u asleep
}

@test "a drained node is never woken, and the drain outlasts a power cycle" {
    as_root scontrol update nodename=hb5u state=drain reason='new fan'
    halt_both
    start_counter
    finishes_as single 1
    run ! power_log_has 'for hb5u'
    refuses_wake 'an admin has taken it out of service'
    sandbox on hb5u
    wait_until 30 node_shows hb5u '^drain.*power_on.*\|new fan$'
    stays 3 node_shows hb5u '^drain.*\|new fan$'
    as_root scontrol update nodename=hb5u state=resume
}

@test "a node that an admin takes out while it is off stays out when it returns" {
    configure '[cluster]' 'LossTimeout = 4s'
    sandbox halt hb5u
    sandbox freeze cmg-cv16
    wait_until 30 node_shows hb5u '^down~'
    wait_until 30 node_shows cmg-cv16 '^down~'
    as_root scontrol update nodename=hb5u state=down reason='bad ram'
    as_root scontrol update nodename=cmg-cv16 state=drain reason='new fan'
    wait_until 10 status_has 'cmg-cv16 .*new fan'
    sandbox on hb5u
    sandbox thaw cmg-cv16
    wait_until 30 node_shows hb5u '^down\*?\|power_on.*\|bad ram$'
    wait_until 30 node_shows cmg-cv16 '^drain\*?\|power_on.*\|new fan$'
    stays 3 node_shows cmg-cv16 '^drain'
    node_shows hb5u '^down'
    as_root scontrol update nodename=hb5u,cmg-cv16 state=resume
}

@test "quiet hours, by the node's own clock, and its owner's choices keep a node off" {
    echo TZ=KST-9 >"$EROS_SANDBOX/hb5u/environment/eros-agent"
    sandbox halt hb5u
    sandbox on hb5u
    wait_until 30 node_is hb5u idle
    sandbox halt hb5u
    configure '[node hb5u]' "QuietHours = $(TZ=KST-9 date -d '-1 hour' +%R)-$(TZ=KST-9 date -d '1 hour' +%R)"
    refuses_wake 'these are its quiet hours'
    submit_counter --nodelist=hb5u
    stays 3 nothing_was_woken
    as_root scancel "$job"
    configure '[cluster]' 'WakeGrace = 10m'
    refuses_wake 'it has only just been switched off'
    configure '[node hb5u]' 'Wake = none'
    refuses_wake "its section of eros.conf has no 'Wake = ...'"
    run -1 as_user user1 eros hook resume hb5u
    [[ $output == *'only root and SlurmUser'* ]]
}

@test "a wake does not count while the GPU fails its test" {
    configure '[node hb5u]' 'GpuTest = test -e /var/tmp/mended || ! echo bad sums'
    sandbox halt hb5u
    run -1 as_root eros wake --wait hb5u
    [[ $output == *"the wake failed: the GPU's self-test failed: exit code 1: bad sums" ]]
    wait_until 10 node_shows hb5u '^down.*gpu_fault'
    touch "$EROS_SANDBOX/hb5u/var/tmp/mended"
    wait_until 30 node_is hb5u idle
}

@test "ResumeFailProgram ends a wake that outlasts Slurm's patience" {
    configure '[cluster]' 'WakeTimeout = 10m'
    echo ResumeTimeout=3 >>"$EROS_SANDBOX/etc/slurm/slurm.conf"
    as_root scontrol reconfigure
    sandbox halt hb5u
    sandbox deaf hb5u
    run -1 as_root eros wake --wait hb5u
    [[ $output == *"Slurm's ResumeTimeout ran out" ]]
    wait_until 10 node_shows hb5u '^down.*\|eros: off'
    sandbox on hb5u
    wait_until 30 node_is hb5u idle
}
