#!/usr/bin/env bats
# The owner's own terms: hours, the uses that take a node back, and pauses with an end.
# What a node's /proc, /dev and /etc say is changed only in that node's own namespace.
# shellcheck disable=SC2154,SC2016 # counter.bash sets $job, and scripts run on the nodes

load helpers
load counter
load seat

setup_file() {
    sandbox_up --wake --eros-conf '[cluster]' --eros-conf 'StopTimeout = 5s' \
        --eros-conf '[node hb5u]' --eros-conf 'FreeAfter = 2s'
    [[ -n $(reason_to_skip) ]] || start_render
}

setup() {
    cluster_setup
    as_root scancel -u user1
    sandbox on hb5u
    wait_until 30 on_node hb5u eros lend --reset
    on_node hb5u eros resume
    wait_until 60 node_is hb5u idle
}

as_owner() {
    on_node hb5u --user user2 "$@"
}

start_on_hb5u() {
    write_counter '#EROS variant single --nodes=1'
    start_counter --nodelist=hb5u
}

# why_has PATTERN
why_has() {
    as_user user1 eros why "$job" | tr -s ' \n' ' ' | grep -E "$1"
}

# set_clock TIME: gives hb5u the time zone in which it is that time now.
set_clock() {
    local offset=$((($(date -ud "$1" +%s) - EPOCHSECONDS + 86400) % 86400))
    on_node hb5u sh -c "echo 'Zone localtime $(date -ud @$offset +%T) - TEST' >/tmp/zone &&
        /usr/sbin/zic -d /tmp /tmp/zone && cp /tmp/localtime /etc/new && mv /etc/new /etc/localtime"
}

# A process of cmg-cv16's owner whose children, by its /proc entry, keep eight CPUs busy.
# It must go on for a minute, so it runs beside the other cases.
start_render() {
    on_node cmg-cv16 setsid -f bash -c 'exec &>/dev/null
        setpriv --reuid user2 sleep 900 &
        until [[ $(</proc/$!/comm) == sleep ]]; do sleep 0.1; done
        read -ra fields </proc/$!/stat
        echo "${fields[*]}" >/tmp/stat
        mount --bind /tmp/stat /proc/$!/stat
        while sleep 1; do
            fields[15]=$((800 * SECONDS)) fields[18]=0
            echo "${fields[*]}" 1<>/tmp/stat
        done' 3>&-
}

@test "a job has saved and gone before the hours end, by the node's clock, and comes back with them" {
    set_clock 07:00
    run -0 as_owner eros lend --hours 6PM–8am
    [[ $output == *'6PM–8am (set by user2)'*'Mon  00:00-08:00, 18:00-24:00'*'gpu, memory, cpu' ]]
    plain=$(as_user user1 sbatch --parsable -D / -o /var/tmp/plain -w hb5u --wrap 'echo began; sleep 600')
    start_on_hb5u
    wait_until 30 on_node hb5u grep began /var/tmp/plain
    set_clock 07:59:49
    wait_until 30 node_shows hb5u 'power_on,owner_hours,.*\|eros: owner_hours, not lent until .* 18:00 TEST$'
    wait_until 30 job_is "$job" PENDING
    [[ $(log_has '^saved' | wc -l) == 2 ]]
    wait_until 30 job_is "$plain" PENDING
    on_node hb5u grep 'taken back by its owner: not lent until' /var/tmp/plain
    status_has 'hb5u *owner_hours'
    wait_until 30 why_has 'It returns in (9h5|10h).*when its LendHours \(6PM–8am\) begin'
    likely_in=$(as_user user1 eros forecast --json --nodes hb5u | jq '.goals[0].likely_in')
    ((likely_in > 9 * 3600 && likely_in <= 10 * 3600 + 60))
    set_clock 17:59:59
    wait_until 60 attempt_runs 2 single
    finishes_as single 2
}

@test "terms are set without the controller, outlast a reboot, and keep a node from being woken" {
    hours=$(date -d '2 hours' +%R)-$(date -d '4 hours' +%R)
    set_clock "$(date +%T)"
    sandbox cut hb5u
    run -0 as_owner eros lend --hours "$hours" --yield-to Keyboard, GPU and RAM CPUs
    [[ $output == 'hb5u takes no jobs now: not lent until '* ]]
    sandbox mend hb5u
    wait_until 30 node_shows hb5u owner_hours
    sandbox halt hb5u
    sandbox stop eros erosd
    sandbox start eros erosd
    write_counter '#EROS variant single --nodes=1'
    submit_counter --nodelist=hb5u
    wait_until 30 why_has 'not woken: it is outside its LendHours. It is lent again in (1h5|2h)'
    run -1 as_root eros wake hb5u
    [[ $output == *'it is outside its LendHours'* ]]
    as_user user1 eros forecast | grep -F "hb5u is lent: $hours."
    sandbox on hb5u
    wait_until 30 node_shows hb5u 'power_on,owner_hours'
    as_owner eros lend | grep -F 'gpu, memory, cpu, keyboard (set by user2)'
}

@test "hours that an admin gives a node while it is off keep it from being woken" {
    conf=$EROS_SANDBOX/etc/slurm/eros.conf
    before=$(<"$conf")
    sandbox halt hb5u
    wait_until 30 node_shows hb5u power_off
    printf '[node hb5u]\nLendHours = never\n' >>"$conf"
    sandbox stop eros erosd
    sandbox start eros erosd
    wait_until 30 as_root eros status
    echo "$before" >"$conf"
    is_refused() { as_root eros wake hb5u 2>&1 | grep 'it is outside its LendHours'; }
    wait_until 30 is_refused
}

@test "nobody loosens another's terms or pause, and a job loosens nothing" {
    sit_down hb5u user
    run -1 on_node hb5u --user user1 eros lend --yield-to none
    [[ $output == *"only the person at this machine's screen"* ]]
    as_owner eros lend --yield-to gpu,keyboard
    run -1 on_node hb5u --user user1 eros lend --hours weekends --yield-to gpu
    [[ $output == *'only user2, who has set YieldTo, may loosen it' ]]
    run -1 on_node hb5u --user user1 eros lend --reset
    [[ $output == *'Hours     always'*'what another has set stays'* ]]
    run -2 as_owner eros lend --hours 9-5
    [[ $output == *"--hours cannot be '9-5'"*'use am and pm'* ]]
    for user in user2 root; do
        run -1 as_user $user srun -D / -w hb5u env -u SLURM_JOB_ID eros lend --reset
        [[ $output == *"a job may not change a node's terms"* ]]
        run -1 as_user $user srun -D / -w hb5u eros resume
        [[ $output == *'a job may not resume a node'* ]]
    done
    if [[ -e $EROS_SANDBOX/freezers ]]; then # only its cgroup tells whose this one is
        as_user user2 srun -D / -w hb5u sh -c \
            'env -i PATH="$PATH" setsid -f sh -c "sleep 0.5; eros resume" 2>&1 | grep "a job may not"'
    fi
    on_node hb5u --user user1 eros pause 1h
    run -0 as_owner eros pause --until tomorrow 23:00
    [[ $output == 'hb5u: paused by user2 until '*' 23:00 '* ]]
    run -0 on_node hb5u --user user1 eros resume
    [[ $output == 'hb5u takes no jobs yet: paused by user2 until '* ]]
    run -1 as_owner eros pause --until 6
    [[ $output == *'add am or pm' ]]
}

@test "--after-job lets the running job finish and starts no other" {
    start_on_hb5u
    prints 'hb5u: paused by user2 for 2h, once the running jobs have ended' \
        as_owner eros pause --after-job 2h
    wait_until 30 node_shows hb5u '^drng\|power_on,owner_pausing'
    next=$(as_user user1 sbatch --parsable -D / -o /dev/null --nodelist=hb5u --wrap true)
    finishes_as single 1
    wait_until 30 node_shows hb5u 'owner_paused, paused by user2 until '
    job_is "$next" PENDING
}

@test "input at the seat takes the node back only where the owner has asked for that" {
    on_node hb5u sh -c 'mkdir /tmp/dev && cp -ax /dev/. /tmp/dev && rm -rf /tmp/dev/input &&
        mkdir /tmp/dev/input && mkfifo /tmp/dev/input/event0 &&
        mount --bind /dev/shm /tmp/dev/shm && mount --rbind /tmp/dev /dev'
    press_key_and() { on_node hb5u sh -c 'echo 1<>/dev/input/event0' && "$@"; }
    stays 2 press_key_and node_is hb5u idle
    as_owner eros lend --yield-to gpu,memory,cpu,keyboard
    wait_until 30 press_key_and node_shows hb5u 'owner_busy, its owner is at the keyboard$'
    wait_until 30 node_is hb5u idle
}

@test "when memory is short, the owner's growth takes the node back and a job's does not" {
    # Each round it takes 50 MB, and then gives them back.
    grow='while dd if=/dev/zero bs=50M count=1 2>/dev/null | sleep 0.7; test -e /tmp/meminfo; do :; done'
    on_node hb5u sh -c 'printf "MemTotal: 16000000 kB\nMemAvailable: 300000 kB\n" >/tmp/meminfo &&
        mount --bind /tmp/meminfo /proc/meminfo'
    job=$(as_user user1 sbatch --parsable -D / -o /dev/null --nodelist=hb5u --wrap "$grow")
    wait_until 30 job_is "$job" RUNNING
    stays 6 node_shows hb5u '^(mix|alloc)\|'
    as_root scancel "$job"
    as_owner setsid -f timeout 40 sh -c "exec >/dev/null 2>&1; $grow" 3>&-
    wait_until 30 node_shows hb5u 'owner_busy, its owner needs the memory$'
    on_node hb5u sh -c 'umount --lazy /proc/meminfo && rm /tmp/meminfo'
}

@test "a load that lasts takes the node back, until the owner no longer asks for that" {
    wait_until 90 node_shows cmg-cv16 'owner_busy, its owner uses the CPUs$'
    on_node cmg-cv16 eros lend --yield-to gpu
    wait_until 30 node_is cmg-cv16 idle
}
