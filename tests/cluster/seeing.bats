#!/usr/bin/env bats
# eros why, eros status and eros metrics, as jobs meet each kind of wait.
# shellcheck disable=SC2154 # counter.bash sets $job

load helpers
load counter

setup_file() {
    sandbox_up --slurm-conf PrivateData=jobs --eros-conf '[cluster]' \
        --eros-conf 'WakeGrace = 0' --eros-conf 'WakeRetry = 1h' \
        --eros-conf '[node hb5u]' --eros-conf 'Wake = command' \
        --eros-conf 'WakeCommand = while [ ! -e /var/spool/give-up ]; do sleep 0.2; done; false' \
        --eros-conf '[node cmg-cv16]' --eros-conf 'Wake = command' \
        --eros-conf 'WakeCommand = true' \
        --eros-conf "QuietHours = $(date -d '-1 hour' +%R)-$(date -d '+2 hours' +%R)"
}

# tells JOB CAUSE PATTERN...: the patterns are matched against the screen as one line.
tells() {
    local screen pattern
    prints "$2" jq -r .cause < <(as_user user1 eros why "$1" --json) || return
    screen=$(as_user user1 eros why "$1")
    echo "$screen"
    (($(wc -L <<<"$screen") <= 80)) || return
    for pattern in "${@:3}"; do
        tr -s ' \n' ' ' <<<"$screen" | grep -qE "$pattern" || { echo "no '$pattern'" && return 1; }
    done
}

comes_to_tell() {
    wait_until 60 tells "$@"
}

metric() {
    as_user user1 eros metrics | awk -v series="$1" '$1 == series { print $2 }'
}

@test "holds, dependencies and begin times are told straight after sbatch, all at once" {
    submit_counter --hold --job-name=$'a\e[2Jb'
    held=$job
    tells "$held" held 'a\?\[2Jb' "scontrol release $held" 'pair chosen' 'single in reserve'
    submit_counter --dependency="afterok:$held" --begin=now+2hours
    tells "$job" dependency "afterok:$held" 'begin time has not come' 'may start in (1h5|2h)'
    as_user user1 scancel "$held"
    tells "$held" ended 'CANCELLED, without an attempt'
    comes_to_tell "$job" dependency 'can never be met'
}

@test "an unknown job and another user's are refused alike, and so is what is no id" {
    submit_counter --hold
    run -1 as_user user2 eros why "$job"
    [[ $output == *"no job $job is in Slurm's queue"* ]]
    run -1 as_user user1 eros why 999999
    [[ $output == *"no job 999999 is in Slurm's queue"* ]]
    run -2 as_user user1 eros why 1_2_3
    [[ $output == *"'1_2_3' is not a job id"* ]]
    run -2 as_user user1 eros why ../status
}

@test "busy nodes, for a job, an array's task and a job without #EROS lines" {
    start_counter
    tells "$job" running 'run as pair on' 'goes on from its checkpoint'
    submit_counter
    comes_to_tell "$job" slurm 'Other jobs are using the nodes.*(Resources|InvalidAccount)'
    submit_counter --array=1-9:2
    comes_to_tell "${job}_5" slurm "Job ${job}_5 " 'ahead of it'
    comes_to_tell "${job}_[1-9:2]" slurm "eros why ${job}_TASK"
    run -1 as_user user1 eros why "${job}_4"
    plain=$(as_user user1 sbatch --parsable -G 1 --wrap true)
    comes_to_tell "$plain" slurm 'no #EROS lines' 'ahead of it'
}

@test "status keeps to one screen, with the viewer's own jobs first" {
    submit_counter --hold
    for _ in {1..30}; do
        echo 'sbatch --quiet --hold counter.sbatch'
    done | as_root sh
    as_root eros why "$job"
    COLUMNS=80 LINES=24 run -0 as_root eros status
    (($(wc -l <<<"$output") < 24 && $(wc -L <<<"$output") <= 80))
    grep -x 'Not shown: [0-9]* held' <<<"$output"
    run ! grep "^$job " <<<"$output"
    prints 31 grep -c ' held ' < <(LINES=24 as_root eros status --all)
    prints 31 grep -c ' held ' < <(as_root eros status)
    as_root scancel --user root
}

@test "an owner's pause stops a job, whose fallback and lost work are counted" {
    fallbacks=$(metric eros_fallbacks_total)
    write_counter
    sed -i "s/^trap .*/trap 'exit 0' TERM/" counter.sbatch
    start_counter
    comes_to_tell "$job" running 'checkpoint of [2-9]s ago'
    on_node hb5u eros pause 2h
    wait_until 60 attempt_runs 2 single
    tells "$job" running 'pair passed over at its start: .*hb5u is owner_paused' \
        'attempt 1: pair .* interrupted' 'EROS promote'
    prints $((fallbacks + 1)) metric eros_fallbacks_total
    prints 1 metric 'eros_node_state{node="hb5u",state="owner_paused"}'
    (($(metric eros_lost_work_seconds_total) >= 4))
    EROS_VARIANTS=pair submit_counter
    tells "$job" no_nodes 'hb5u owner_paused .* returns in (1h5|2h)'
    on_node hb5u eros resume
}

@test "inputs on a slow link, and a link that is too poor for the only variant" {
    sandbox shape hb5u 2mbit
    head -c 20M /dev/urandom >data
    write_counter '#EROS variant pair --nodes=2' '#EROS input data'
    submit_counter
    comes_to_tell "$job" staging 'on their way to hb5u;'
    as_user user1 scancel "$job"
    sandbox shape hb5u none
    write_counter '#EROS variant pair --nodes=2 --min-bandwidth=900Gbit'
    submit_counter
    comes_to_tell "$job" links 'eros paths'
}

@test "results that cannot be delivered are told and counted until they are" {
    as_root mkdir -m 555 results
    start_counter
    ask_to_finish
    comes_to_tell "$job" undelivered 'cannot be delivered: .*Permission denied' 'next try is in'
    prints 1 metric 'eros_undelivered_results{cause="unwritable"}'
    as_root chown user1 results
    as_root chmod 755 results
    comes_to_tell "$job" ended "as 'completed'"
    prints 0 metric 'eros_undelivered_results{cause="unwritable"}'
}

@test "nodes that are off: a wake under way, a wake that failed, quiet hours" {
    sandbox halt hb5u
    sandbox halt cmg-cv16
    submit_counter
    comes_to_tell "$job" waking 'hb5u waking .* is being woken' 'cmg-cv16 off .* quiet hours, which end in'
    status_has '^hb5u +waking'
    as_root touch /var/spool/give-up
    comes_to_tell "$job" no_nodes 'single passed over needs 1 node, 0 can take work' \
        'the wake failed: WakeCommand.* came to nothing'
    prints 1 metric 'eros_jobs{state="waiting"}'
    prints 1 metric 'eros_wake_failures_total{node="hb5u"}'
    plain=$(as_user user1 sbatch --parsable --wrap true)
    as_root scontrol update nodename=cmg-cv16 state=drain reason=fans
    comes_to_tell "$plain" no_nodes 'a job wakes no node' 'also drained \(fans\)'
    as_root scontrol update nodename=cmg-cv16 state=resume
}

@test "the totals outlast erosd, and while it is down the file says so" {
    totals() { as_user user1 eros metrics | grep '^eros_.*_total'; }
    before=$(totals)
    grep -x 'eros_wakes_total{node="hb5u"} 1' <<<"$before"
    sandbox stop eros erosd
    run -1 as_user user1 eros metrics --output eros.prom
    prints 'eros_up 0' grep -v '^#' eros.prom
    run -1 as_user user1 eros why 1
    [[ $output == *"'eros doctor'"* ]]
    sandbox start eros erosd
    wait_until 30 prints "$before" totals
}

@test "promtool accepts the metrics" {
    command -v promtool || skip 'promtool is not installed'
    wait_until 30 prints 1 metric eros_slurmctld_up
    as_user user1 eros metrics --output eros.prom
    grep '^eros_node_usable{node="hb5u"} 1$' eros.prom
    promtool check metrics <eros.prom
}
