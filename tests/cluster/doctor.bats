#!/usr/bin/env bats
# Each case breaks what a check of eros doctor looks at, sees it named, and mends it.

load helpers

setup_file() {
    sandbox_up --wake
}

# doctor_on HOST: a line for each finding, as "LEVEL CHECK HOSTS: PROBLEM FIX".
doctor_on() {
    sandbox exec --node "$1" --user user1 eros doctor --json | jq -r '.checks[] | .check as $check |
        .findings[] | "\(.level) \($check) \(.hosts | join(",")): \(.problem) \(.fix)"'
}

# finds HOST PATTERN...: whether one run of the doctor there has a finding for each pattern.
finds() {
    local findings pattern
    findings=$(doctor_on "$1")
    for pattern in "${@:2}"; do
        grep -qE "^$pattern" <<<"$findings" || { echo "no '$pattern' in: $findings" && return 1; }
    done
}

names() {
    wait_until 30 finds eros "$@"
}

is_healthy() {
    wait_until 40 as_user user1 eros doctor
}

# replace HOST PATH: on that host alone the file has standard input, until restore HOST PATH.
replace() {
    local copy=/var/spool/replaced-${2##*/}
    cat >"$EROS_SANDBOX/$1$copy"
    on_node "$1" chmod --reference="$2" "$copy"
    on_node "$1" mount --bind "$copy" "$2"
}

restore() {
    on_node "$1" umount "$2"
}

# restart HOST DAEMON [VARIABLE=VALUE]...
restart() {
    rm -f "$EROS_SANDBOX/$1/environment/$2"
    (($# == 2)) || printf '%s\n' "${@:3}" >"$EROS_SANDBOX/$1/environment/$2"
    sandbox stop "$1" "$2"
    sandbox start "$1" "$2"
}

# restart_with_clock HOST DAEMON OFFSET
restart_with_clock() {
    local library=(/usr/lib/*/faketime/libfaketimeMT.so.1)
    [[ -e ${library[0]} ]] || skip 'a wrong clock needs libfaketime'
    restart "$1" "$2" "LD_PRELOAD=${library[0]}" "FAKETIME=$3" FAKETIME_DONT_FAKE_MONOTONIC=1
}

# with_eros_conf [LINE]...: erosd runs with the sandbox's file and these lines.
with_eros_conf() {
    local conf=$EROS_SANDBOX/etc/slurm/eros.conf
    [[ -e $conf.first ]] || cp "$conf" "$conf.first"
    { cat "$conf.first" && printf '%s\n' "$@"; } >"$conf"
    restart eros erosd
}

@test "a sound cluster has only warnings, from any host, within 80 columns" {
    run -0 as_user user1 eros doctor
    [[ $output == *'placeholder'*'0 failures'* ]]
    (($(wc -L <<<"$output") <= 80))
    run -0 sandbox exec --node hb5u --user user2 eros doctor --json
    prints 'eros.conf daemons install state plugins slurm.conf munge clocks users network desktop' \
        jq -r '[.checks[] | select(.result == "ok") | .check] | join(" ")' <<<"$output"
}

@test "plugins: one that is stale, one that is no plugin, and one that is missing or not listed" {
    plugins=$(as_root scontrol show config | grep -oP '^PluginDir.*:\K.*')
    replace eros "$plugins/job_submit_eros.so" <"$EROS_BUILD/tests/cluster/.libs/stale-plugin.so"
    echo text | replace hb5u "$plugins/node_features_eros.so"
    echo '# nothing' | replace hb5u /etc/slurm/plugstack.conf
    echo 'optional /gone/spank_eros.so' | replace cmg-cv16 /etc/slurm/plugstack.conf
    names 'fail plugins eros: .*job_submit_eros.so was built for Slurm .* is installed.*Rebuild' \
        'fail plugins hb5u: .*node_features_eros.so is not a Slurm plugin' \
        'fail plugins hb5u: /etc/slurm/plugstack.conf does not list spank_eros.so.*eros enable' \
        'fail plugins cmg-cv16: .*/gone/spank_eros.so, which is missing'
    run -1 as_user user1 eros doctor
    restore eros "$plugins/job_submit_eros.so"
    restore hb5u "$plugins/node_features_eros.so"
    restore hb5u /etc/slurm/plugstack.conf
    restore cmg-cv16 /etc/slurm/plugstack.conf
}

@test "slurm.conf: each setting that defeats us" {
    printf '%s\n' "$(<"$EROS_SANDBOX/etc/slurm/slurm.conf")" JobSubmitPlugins=lua \
        NodeFeaturesPlugins=helpers SelectType=select/linear GresTypes=mps returntoservice=2 \
        JobRequeue=0 SuspendTime=600 ResumeTimeout=10 SchedulerParameters=defer PluginDir=/tmp \
        SlurmctldHost=spare |
        replace eros /etc/slurm/slurm.conf
    names 'fail slurm.conf eros: '{JobSubmitPlugins=lua,NodeFeaturesPlugins,SelectType,GresTypes} \
        'fail slurm.conf eros: '{'ReturnToService=2.*Set ReturnToService=1',JobRequeue,SuspendTime} \
        'warn slurm.conf eros: '{ResumeTimeout,SchedulerParameters,'.*a backup controller'} \
        'fail plugins eros: .* in no folder of PluginDir'
    restore eros /etc/slurm/slurm.conf
}

@test "eros.conf and install: a copy that differs or is wrong, and a missing launcher" {
    launcher=$(as_root scontrol show config | grep -oP '^ResumeProgram *= \K.*/')eros-launch
    printf '[cluster]\nPort = many\n' | replace hb5u /etc/slurm/eros.conf
    on_node hb5u mount --bind /etc/hosts "$launcher"
    names 'warn eros.conf hb5u: Its eros.conf differs' 'fail install hb5u: It lacks .*eros-launch'
    finds hb5u 'fail eros.conf hb5u: /etc/slurm/eros.conf.*2.*Port'
    restore hb5u /etc/slurm/eros.conf
    restore hb5u "$launcher"
}

@test "install: a ScratchDir that users can write to" {
    on_node hb5u chmod 1777 /var/spool/eros
    names 'fail install hb5u: Our daemons do not start there, since users can write to /var/spool/eros'
    on_node hb5u chmod 755 /var/spool/eros
}

@test "state: databases that are garbled or missing, and a rotten blob" {
    private=/var/lib/eros/private
    sandbox stop eros erosd
    on_node eros sh -c "cd $private && rm -f ./*-wal && yes | head -c 8192 | tee state.db >traffic.db"
    sandbox start eros erosd
    names 'warn state eros: state.db was damaged .*state.db.[0-9]+.*started a new one.*Then empty' \
        "warn state eros: traffic.db was damaged .*$private/damaged"

    blob=$(printf '%064d' 7)
    sandbox stop eros erosd
    on_node eros sh -c "cd $private && rm state.db* damaged/* && touch blobs/$blob damaged/$blob"
    sandbox start eros erosd
    names 'warn state eros: state.db .*[0-9].missing' 'warn state eros: Stored files .*000000000000'
    on_node eros rm -r $private/damaged
    run -1 finds eros 'warn state'
    is_healthy
}

@test "users: another id, and no account" {
    sed -e '/^user1:/d' -e 's/^user2:.:[0-9]*/user2:x:4242/' "$EROS_SANDBOX/etc/passwd" |
        replace hb5u /etc/passwd
    names 'fail users hb5u: user2 has user id 4242 there.*usermod -u [0-9]+ user2' \
        'warn users hb5u: It has no account for user1 '
    restore hb5u /etc/passwd
}

@test "network: a port that is closed in either direction" {
    on_node hb5u ip rule add ipproto 6 sport 6818 blackhole
    on_node cmg-cv16 ip rule add ipproto 6 dport 6817 prohibit
    names 'fail network hb5u: The controller cannot reach its slurmd on port 6818' \
        'fail network cmg-cv16: It cannot reach slurmctld on port 6817'
    on_node hb5u ip rule delete ipproto 6 sport 6818 blackhole
    on_node cmg-cv16 ip rule delete ipproto 6 dport 6817 prohibit

    sandbox stop hb5u eros-agent
    on_node hb5u ip rule add ipproto 6 dport 290 prohibit
    names 'fail network hb5u: Its slurmd answers, but erosd does not hear its agent'
    finds hb5u 'fail network hb5u: It cannot reach erosd on port 290' \
        'fail daemons hb5u: eros-agent does not answer'
    on_node hb5u ip rule delete ipproto 6 dport 290 prohibit
    sandbox start hb5u eros-agent
    is_healthy
}

@test "munge and clocks: another key, and a clock that is off by little or by much" {
    restart_with_clock cmg-cv16 eros-agent +90s
    sandbox stop hb5u eros-agent
    head -c 128 /dev/urandom | replace hb5u /etc/munge/munge.key
    restart hb5u munged
    sandbox start hb5u eros-agent
    names 'fail munge hb5u: .*another munge key.*Copy /etc/munge/munge.key' \
        'fail clocks cmg-cv16: Its clock is (8.|9.) s ahead.*set-ntp'
    finds hb5u 'fail munge hb5u: .*another munge key'
    restart cmg-cv16 eros-agent

    sandbox stop hb5u munged
    finds hb5u 'fail munge hb5u: munged does not work'
    restore hb5u /etc/munge/munge.key
    restart_with_clock hb5u munged -10m
    names 'fail clocks hb5u: Its clock is so far behind'
    finds hb5u 'fail clocks hb5u: Its clock is so far behind'
    job=$(as_user user1 sbatch --parsable --hold -w hb5u <<<$'#!/bin/sh\n#EROS variant only\ntrue')
    why_names_clock() { as_user user1 eros why "$job" | tr -s ' \n' ' ' | grep 'clock is so far behind'; }
    wait_until 30 why_names_clock
    as_user user1 scancel "$job"
    restart hb5u munged
    is_healthy
}

@test "driver and self-test: an old driver, a lost card, a failed test" {
    disk=$EROS_SANDBOX/hb5u/var/tmp
    install "$EROS_BUILD/tests/unit/fake-nvml/.libs/libnvidia-ml.so.1" "$disk"
    install "$EROS_BUILD/tests/unit/fake-cuda/.libs/libcuda.so.1" "$disk"
    echo old >"$disk/gpu"
    on_node hb5u rm /run/eros/gpu-tested
    restart hb5u eros-agent LD_LIBRARY_PATH=/var/tmp EROS_PLACEHOLDER_GPU= FAKE_NVML_FILE=/var/tmp/gpu \
        FAKE_CUDA=asleep
    names 'fail self-test hb5u: .*exit code 1: .*CUDA_ERROR_UNKNOWN.*nvidia_uvm' \
        'warn driver hb5u: Its driver, 535.54.03, runs CUDA only up to 12.2'
    [[ ! -e $EROS_TEST_BINDIR/eros-kg || -e /dev/nvidiactl ]] ||
        names 'warn workloads hb5u: Jobs that run eros-kg on its GPU would fail'
    echo lost >"$disk/gpu"
    names 'fail driver hb5u: .*GPU is lost.*nvidia-smi'
    restart hb5u eros-agent
}

@test "slurm.conf: power saving that exempts only one of the desktops" {
    printf '%s\n' "$(<"$EROS_SANDBOX/etc/slurm/slurm.conf")" SuspendTime=86400 \
        'SuspendExcNodes=hb5u' | replace eros /etc/slurm/slurm.conf
    as_root scontrol reconfigure
    names 'fail slurm.conf cmg-cv16: SuspendTime=86400 applies to it'
    restore eros /etc/slurm/slurm.conf
    as_root scontrol reconfigure
}

@test "daemons: with erosd and slurmctld down, it still examines the host" {
    sandbox stop hb5u slurmd
    names 'fail daemons hb5u: slurmd is not running'
    sandbox start hb5u slurmd
    sandbox stop eros slurmctld
    names 'fail daemons : slurmctld is not running'
    sandbox stop eros erosd
    finds eros 'fail daemons : '{erosd,slurmctld}' is not running'
    finds hb5u 'fail daemons : '{erosd,slurmctld}' is not running' 'warn driver hb5u: .*placeholder'
    run -1 as_user user1 eros doctor
    grep -E '^plugins +ok' <<<"$output"
    grep -E '^clocks +skipped' <<<"$output"
    sandbox start eros slurmctld
    sandbox start eros erosd
}

@test "wake: a wrong Mac, a sender off the LAN, no relay, no program, a wake that failed" {
    with_eros_conf '[node hb5u]' 'Wake = direct, command' 'WakeCommand = /no/such/plug on' \
        '[node cmg-cv16]' 'Mac = 02:00:00:00:00:09' 'Relays = relay' '[node nowhere]'
    sandbox stop relay eros-agent
    names 'fail wake hb5u: .*the controller is not on its LAN' \
        'fail wake hb5u: Its WakeCommand runs /no/such/plug' \
        'fail wake cmg-cv16: None of its network cards has the Mac 02:00:00:00:00:09' \
        'fail wake cmg-cv16: None of its relays \(relay\) is on' \
        'warn wake nowhere: Waking is off' 'fail slurm.conf nowhere: eros.conf names it'
    with_eros_conf '[node hb5u]' 'Wake = command' 'WakeCommand = echo no plug && false'
    sandbox halt hb5u
    wait_until 30 as_root eros wake hb5u
    names 'fail wake hb5u: .*the wake failed: WakeCommand: exit code 1: no plug'
}
