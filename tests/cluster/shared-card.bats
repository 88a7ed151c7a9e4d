#!/usr/bin/env bats
# A card that jobs share with a desktop. tests/unit/card_use.c counts the looks that each verdict takes.
# shellcheck disable=SC2154 # counter.bash sets $job

load helpers
load counter
load fake_card

setup_file() {
    sandbox_up --eros-conf '[node hb5u]' --eros-conf 'FreeAfter = 2s'
}

# Slurm prefers hb5u, whose desktop idles at 40%. Any process outside a job will do for a program.
setup() {
    cluster_setup
    [[ ! -e $EROS_SANDBOX/hb5u/var/tmp/gpu ]] || gpu_is
    restore_cluster
    as_root scontrol update nodename=cmg-cv16 weight=9
    desktop="draws $(<"$EROS_SANDBOX/hb5u/daemons/munged.pid")"
    program="draws $(<"$EROS_SANDBOX/hb5u/daemons/slurmd.pid")"
    [[ -e $EROS_SANDBOX/hb5u/var/tmp/gpu ]] || fit_fake_card "$desktop 600 40"
    gpu_is "$desktop 600 40"
    wait_until 30 taken_is 1050
}

# taken_is MIB: of hb5u's card, as the planner sees it.
taken_is() {
    prints "$1" jq '.nodes[] | select(.name == "hb5u").vram_taken_mib' \
        "$EROS_SANDBOX/eros/var/lib/eros/snapshot.json"
}

crowd_the_card() {
    gpu_is "$desktop 1400 40"
    wait_until 30 taken_is 1850
}

cause() {
    as_user user1 eros why --json "$job" | jq -r .cause
}

job_process() {
    on_node hb5u pgrep -o -u user1 -x script
}

@test "a desktop that idles at 40% is lent, also after a restart, and a game gets the card" {
    write_counter '#EROS variant single --vram=8G'
    start_counter
    prints hb5u batch_host
    ours="computes $(job_process) 6000 60"
    gpu_is "$desktop 600 40" "$ours"
    kill -HUP "$(sandbox pid hb5u eros-agent)"
    wait_until 30 taken_is 600 # it has restarted, and measures the driver's share between jobs
    stays 6 node_is hb5u mix
    gpu_is "$desktop 600 40" "$ours" "$program 400 0"
    wait_until 30 erosd_said "others need the GPU's memory"
    wait_until 60 attempt_runs 2 single
    [[ $(sed '/^attempt 2/q' "slurm-$job.out" | grep -c ^saved) == 2 ]]
    finishes_as single 2
}

@test "a film takes the node until it ends, and so does others' memory" {
    gpu_is "$desktop 600 40" "$program 200 2 4"
    wait_until 30 node_shows hb5u "owner_busy,.*\|eros: owner_busy, others use the GPU's video engines$"
    gpu_is "$desktop 600 40"
    wait_until 30 node_is hb5u idle
    gpu_is "$desktop 4000 0"
    wait_until 30 node_shows hb5u 'others use over 1536 MiB of the GPU$'

    # An owner who lends it all the same is heard at once, and jobs go by what is left.
    on_node hb5u eros lend --yield-to memory
    wait_until 30 taken_is 4450
    on_node hb5u eros lend --reset
}

@test "a job passes over a crowded card for another node or variant, or waits and says why" {
    crowd_the_card
    write_counter '#EROS variant large --vram=7G'
    start_counter
    prints cmg-cv16 batch_host
    finishes_as large 1

    submit_counter --nodelist=hb5u
    timed=$(as_user user1 sbatch --parsable --nodelist=hb5u --time=1 --deadline=now+1hour counter.sbatch)
    reason='hb5u is crowded, with 6.1 GiB of GPU memory free'
    wait_until 30 prints crowded cause
    as_user user1 eros why "$job" | tr -s "\n " " " | grep -F "$reason"
    waiting=$job

    write_counter '#SBATCH --nodelist=hb5u' '#EROS variant large --vram=7G' '#EROS variant small --vram=4G'
    as_user user1 eros plan counter.sbatch | tr -s "\n " " " | grep -F "$reason"
    start_counter
    finishes_as small 1
    for id in "$waiting" "$timed"; do
        prints 'PENDING 0' as_root squeue -h -j "$id" -O 'state: ,restartcnt:'
    done
    as_root scancel "$timed"

    gpu_is "$desktop 600 40"
    job=$waiting finishes_as large 1
}

@test "a card that a job fills is not crowded for the next, whatever the driver fails to tell" {
    write_counter '#SBATCH --nodelist=hb5u' '#EROS variant large --vram=7G' '#EROS variant small --vram=1G'
    start_counter
    first=$job
    scene=("$desktop 600 40" "computes $(job_process) 6900 99")
    gpu_is "${scene[@]}"
    submit_counter
    stays 2 taken_is 1050
    gpu_is "${scene[@]}" 'fails 999'
    stays 2 taken_is 1050
    gpu_is "${scene[@]}"
    job=$first finishes_as large 1
    finishes_as large 1
}

@test "an attempt that Slurm starts on a crowded card runs no script, and moves on" {
    write_counter '#EROS variant large --vram=7G'
    submit_counter --hold
    crowd_the_card
    sandbox stop eros erosd
    as_user user1 scontrol update "job=$job" excnodelist=
    as_user user1 scontrol release "$job"
    wait_until 60 prints hb5u batch_host
    sandbox start eros erosd
    wait_until 60 attempt_runs 2 large
    log_has "hb5u: others have left too little of the GPU's memory free"
    run ! log_has '^attempt 1'
    finishes_as large 2
}

@test "so does one whose card becomes crowded while its inputs travel" {
    head -c 30M /dev/urandom >data
    write_counter '#EROS variant large --vram=7G' '#EROS input data'
    sandbox shape hb5u 2mbit
    submit_counter
    wait_until 60 erosd_said "job $job: attempt 1 runs large on hb5u"
    crowd_the_card
    wait_until 60 attempt_runs 2 large
    sandbox shape hb5u none
    log_has "hb5u: others have left too little of the GPU's memory free"
    run ! log_has '^attempt 1'
    finishes_as large 2
}

@test "a plain job runs on through a fault of the card, and yields to a film" {
    job=$(as_user user1 sbatch --parsable -D / -o /var/tmp/plain -w hb5u --wrap 'echo began; sleep 600')
    wait_until 30 on_node hb5u grep began /var/tmp/plain
    gpu_is lost
    wait_until 30 node_shows hb5u '^drng.*gpu_fault'
    gpu_is "$desktop 600 40"
    wait_until 30 node_is hb5u mix
    prints began on_node hb5u cat /var/tmp/plain
    gpu_is "$desktop 600 40" "$program 100 0 9"
    wait_until 30 job_is "$job" PENDING
    on_node hb5u grep "taken back by its owner: others use the GPU's video" /var/tmp/plain
}
