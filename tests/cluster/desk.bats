#!/usr/bin/env bats
# What the owner sees. user2 sits at hb5u, with a real session bus and desktop.c for a desktop.
# shellcheck disable=SC2154 # counter.bash sets $job

load helpers
load counter
load fake_card
load seat

setup_file() {
    sandbox_up --eros-conf '[cluster]' --eros-conf 'StopTimeout = 5s' \
        --eros-conf '[node cmg-cv16]' --eros-conf 'Owners = user2'
}

setup() {
    cluster_setup
    TMP=$EROS_SANDBOX/hb5u/var/tmp
    OWNER=$(on_node hb5u id -u user2)
    install "$EROS_BUILD/tests/cluster/desktop" "$TMP/desktop"
    install "$TMP/desktop" "$TMP/gsd-power"
    on_node hb5u install -d -o user2 "/run/user/$OWNER" /var/tmp/desk /home/user2
    as_owner eros resume
    wait_until 90 node_is hb5u idle
}

teardown() {
    [[ ${BATS_TEST_COMPLETED-} || -n $(reason_to_skip) ]] || tail "$TMP"/desk/*.log
    cluster_teardown
    [[ -z $(reason_to_skip) ]] || return 0
    sandbox mend hb5u
    as_root scancel -u user1
    on_node hb5u sh -c 'rm -rf /run/systemd/seats; pkill -KILL -u user2; rm -rf /run/user /var/tmp/desk'
}

as_owner() {
    sandbox exec --node hb5u --user user2 "$@"
}

# start_bus [SOCKET]
start_bus() {
    BUS=unix:path=${1:-/run/user/$OWNER/bus}
    as_owner dbus-daemon --session --fork --address="$BUS" 3>&-
}

# start_desktop PROGRAM PART
start_desktop() {
    as_owner setsid -f sh -c "DBUS_SESSION_BUS_ADDRESS=$BUS \
        exec /var/tmp/$1 $2 /var/tmp/desk/idle >/var/tmp/desk/$2.log 2>&1" 3>&-
}

# last_said PART TEXT
last_said() {
    prints "$2" tail -n 1 "$TMP/desk/$1.log"
}

# idle_for SECONDS PRESENCE: 3 is a blank screen, and 0 one that is on.
idle_for() {
    echo "$@" >"$TMP/desk/idle"
}

titles() {
    grep -aE '^[0-9]+: ' "$TMP/desk/notifications.log"
}

# submit_plain NAME COMMAND [OPTION]...: sets $job.
submit_plain() {
    job=$(as_user user1 sbatch --parsable -D / -o /dev/null -w hb5u -J "$1" --wrap "$2" "${@:3}")
}

@test "a job is announced as text, by the user's own process, until it has gone" {
    start_bus
    sit_down hb5u user
    submit_plain $'<b>모델</b> & \xff\xe2\x80\xae$(id)' 'sleep 600'
    wait_until 30 on_node hb5u pgrep -u user2 -x eros-desk
    start_desktop desktop notifications
    wait_until 30 titles
    prints "$OWNER: show user1 has started a job here: \"<b>모델</b> & ??\$(id)\"" titles
    grep 'To stop it.*: eros pause$' "$TMP/desk/notifications.log"
    prints 1 grep -c '[<>&]' "$TMP/desk/notifications.log"

    write_counter '#EROS variant single --nodes=1'
    start_counter --nodelist=hb5u --job-name=ours
    wait_until 30 grep -a 'replace user1 has started a job here: "ours"$' "$TMP/desk/notifications.log"
    as_root scancel -u user1
    wait_until 30 prints '' as_root squeue -h
    as_owner eros pause
    wait_until 30 last_said notifications withdrawn
}

@test "an array is announced once, and nothing is after eros notify off" {
    start_bus
    start_desktop desktop notifications
    sit_down hb5u user
    submit_plain sweep 'sleep 2' --array=1-2%1
    wait_until 60 prints '' as_root squeue -h
    prints "$OWNER: show user1 has started a job here: \"sweep\"" titles
    prints 'user2 is not told when a job starts here' as_owner eros notify OFF
    submit_plain unheard 'sleep 4'
    wait_until 60 job_is "$job" COMPLETED
    prints 'user2 is told when a job starts here' as_owner eros notify on
    submit_plain heard 'sleep 600'
    wait_until 30 grep '"heard"' "$TMP/desk/notifications.log"
    run -1 grep unheard "$TMP/desk/notifications.log"
    run -2 as_owner eros notify sometimes
}

@test "a session bus that does not answer delays nothing" {
    start_bus
    as_owner pkill -STOP -u user2 -x dbus-daemon
    sit_down hb5u user
    submit_plain train 'sleep 600'
    wait_until 30 as_owner pkill -STOP -u user2 -x eros-desk
    start_bus /var/tmp/desk/bus
    start_desktop gsd-power gnome
    idle_for 300 3
    sit_down hb5u greeter
    wait_until 30 last_said gnome "$OWNER: inhibit 4"
}

# 4 is GNOME's flag for the suspend alone, and 1 is KDE's.
@test "GNOME's login screen stays awake once it has blanked, until somebody touches it" {
    start_bus
    start_desktop desktop notifications
    start_bus /var/tmp/desk/bus
    start_desktop gsd-power gnome
    sit_down hb5u greeter
    submit_plain train 'sleep 600'
    idle_for 600 0
    wait_until 30 test ! -e "$TMP/desk/idle"
    stays 2 last_said gnome 'may suspend'
    idle_for 600 3
    wait_until 30 last_said gnome "$OWNER: inhibit 4"
    stays 4 last_said gnome "$OWNER: inhibit 4"
    idle_for 0 3
    wait_until 10 last_said gnome 'may suspend'
    stays 2 last_said gnome 'may suspend'
    idle_for 880 0
    wait_until 30 last_said gnome "$OWNER: inhibit 4"
    run -1 titles
}

@test "KDE stays awake for a job and between two, and not once the owner has the machine" {
    start_bus
    start_desktop desktop kde
    sit_down hb5u user
    submit_plain train 'sleep 600'
    wait_until 30 last_said kde "$OWNER: inhibit 1"
    as_root scancel "$job"
    wait_until 30 prints '' as_root squeue -h
    stays 3 last_said kde "$OWNER: inhibit 1"
    submit_plain train 'sleep 600'
    wait_until 30 on_node hb5u pgrep -u user1 -x sleep
    sandbox cut hb5u # so its step stays
    as_owner eros pause
    wait_until 20 last_said kde 'may suspend'
    prints 1 grep -c inhibit "$TMP/desk/kde.log"
}

@test "a logind that restarts during a suspend does not leave the node off" {
    kill -USR1 "$(sandbox pid hb5u logind)"
    wait_until 30 node_shows hb5u 'off, suspended$'
    sandbox stop hb5u logind
    sandbox start hb5u logind
    wait_until 30 node_is hb5u idle
}

on_screen() {
    as_owner env LINES=24 COLUMNS=80 "$@"
}

@test "eros status shows the owner each job's use, the card and the week, with no controller" {
    local plain desktop
    fit_fake_card
    write_counter '#EROS variant single --nodes=1'
    sed -i '/^count=.(cat/i head -c 30M /dev/urandom >data' counter.sbatch
    start_counter --nodelist=hb5u --job-name=ours
    plain=$(as_user user1 sbatch --parsable -D / -o /dev/null -w hb5u -J $'a\e[2Jb' \
        --wrap 'dd if=/dev/zero bs=50M count=2 | sleep 600')
    wait_until 30 on_node hb5u pgrep -u user1 -x dd
    desktop=$(<"$EROS_SANDBOX/hb5u/daemons/munged.pid")
    gpu_is "draws $desktop 600 8" "computes $(on_node hb5u pgrep -u user1 -x dd) 4000 70"
    sandbox cut hb5u
    wait_until 30 eval 'on_screen eros status | grep "4000 MiB"'
    run -0 on_screen eros status
    [[ ${lines[0]} == 'hb5u is lent to the cluster.' ]]
    grep -E "^ +$job +user1 +[0-9]+s +[0-9.]+ +[0-9.]+ MB +- +31\.[0-9] MB +ours\$" <<<"$output"
    grep -E "^ +$plain +user1 .* 5[2-9]\.[0-9] MB +4000 MiB, 70% .* a.\[2Jb\$" <<<"$output"
    grep -E '^GPU +3101 of 8151 MiB free' <<<"$output"
    grep -E '^ +You use 600 MiB at 8% load' <<<"$output"
    grep -E '^ +Jobs leave when you use over 1536 MiB or 25%$' <<<"$output"
    grep -E '^ +For user1 \(' <<<"$output"
    [[ $output != *$'\e'* ]]
    run -0 --separate-stderr as_owner eros status
    [[ ${lines[0]} == 'hb5u is lent to the cluster.' && $stderr == *erosd* ]]
    gpu_is
}

week_has() {
    prints "$2" jq -r ".week | $1" <(as_owner eros status --here --json)
}

@test "the week counts a job and its taking back once, and outlasts a restart" {
    local before
    before=$(as_owner eros status --here --json | jq -r '.week | "\(.jobs + 1) \(.times_taken_back + 1)"')
    submit_plain busy 'while :; do :; done' --no-requeue
    wait_until 30 eval "as_owner eros status --here --json | jq -e '.jobs[0].cpus > 0'"
    wait_until 10 week_has .jobs "${before% *}"
    as_owner eros pause
    run -0 on_screen eros status
    [[ ${lines[0]} == 'hb5u takes no jobs now: paused by user2.' && ${lines[1]} == 'No job runs here.' ]]
    wait_until 30 prints "${before#* }" \
        on_node hb5u jq '[.days[].times_taken_back] | add' /var/spool/eros/week.json
    sandbox stop hb5u eros-agent
    sandbox start hb5u eros-agent
    wait_until 30 week_has '"\(.jobs) \(.times_taken_back)"' "$before"
}

@test "scripts and researchers on a node still get the cluster" {
    local option
    for option in --cluster --all; do
        run -0 on_screen eros status $option
        [[ ${lines[0]} == NODE* && $output == *cmg-cv16* && $output != *'This week'* ]]
    done
    run -0 as_owner eros status
    [[ ${lines[0]} == NODE* && $output == *cmg-cv16*'This week'* ]]
    prints 2 jq '.nodes | length' <(as_owner eros status --json)
    run -0 as_root eros status
    [[ $output != *'This week'* ]]
    run -1 as_root eros status --here
    run -2 as_owner eros status --here --all
    sandbox stop hb5u eros-agent
    run -0 --separate-stderr on_screen eros status
    sandbox start hb5u eros-agent
    [[ ${lines[0]} == NODE* && $stderr == *eros-agent* ]]
    wait_until 30 as_owner eros lend
}

@test "many jobs keep to the screen, and only owners see others' job names" {
    as_root sbatch -D / -o /dev/null -w cmg-cv16 -J secret --array=1-4 --uid=user2 --wrap 'sleep 600'
    wait_until 30 eval 'prints 4 grep -c secret <(on_node cmg-cv16 --user user2 eros status --here)'
    run -0 on_node cmg-cv16 --user user1 eros status --here
    [[ $output == *user2* && $output != *secret* && $output != *'For '* ]]
    run -0 --keep-empty-lines on_node cmg-cv16 env LINES=16 COLUMNS=80 eros status
    as_root scancel -u user2
    [[ $output == *'and 3 more'* ]]
    ((${#lines[@]} <= 16))
}

@test "each command on the owner's page works, without sudo or the controller" {
    local commands
    commands=$(grep '^eros ' "$BATS_TEST_DIRNAME/../../doc/owners.md")
    (($(wc -l <<<"$commands") > 5))
    sandbox cut hb5u
    run -0 on_screen bash -exc "$commands"
    as_owner eros lend --reset
}
