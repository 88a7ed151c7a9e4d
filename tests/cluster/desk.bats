#!/usr/bin/env bats
# What the owner sees. user2 sits at hb5u, with a real session bus and desktop.c for a desktop.
# shellcheck disable=SC2154 # counter.bash sets $job

load helpers
load counter

setup_file() {
    sandbox_up --eros-conf '[cluster]' --eros-conf 'StopTimeout = 5s'
}

setup() {
    cluster_setup
    TMP=$EROS_SANDBOX/hb5u/var/tmp
    OWNER=$(on_node hb5u id -u user2)
    install "$EROS_BUILD/tests/cluster/desktop" "$TMP/desktop"
    install "$TMP/desktop" "$TMP/gsd-power"
    on_node hb5u install -d -o user2 "/run/user/$OWNER" /var/tmp/desk /home/user2
    as_owner eros resume
    wait_until 60 node_is hb5u idle
}

teardown() {
    [[ ${BATS_TEST_COMPLETED-} || -n $(reason_to_skip) ]] || tail "$TMP"/desk/*.log
    cluster_teardown
    [[ -z $(reason_to_skip) ]] || return 0
    as_root scancel -u user1
    on_node hb5u sh -c 'rm -rf /run/systemd/seats; pkill -KILL -u user2; rm -rf /run/user /var/tmp/desk'
}

as_owner() {
    sandbox exec --node hb5u --user user2 "$@"
}

# sit_down CLASS: a new session on the screen, in the files that logind keeps for libsystemd.
sit_down() {
    on_node hb5u sh -c "mkdir -p /run/systemd/seats /run/systemd/sessions
        echo CLASS=$1 >/run/systemd/sessions/$BATS_TEST_NUMBER$1
        printf '%s\n' ACTIVE=$BATS_TEST_NUMBER$1 ACTIVE_UID=$OWNER >/run/systemd/seat
        mv /run/systemd/seat /run/systemd/seats/seat0"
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
    sit_down user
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
    sit_down user
    submit_plain sweep 'sleep 2' --array=1-3%1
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
    sit_down user
    submit_plain train 'sleep 600'
    wait_until 30 as_owner pkill -STOP -u user2 -x eros-desk
    start_bus /var/tmp/desk/bus
    start_desktop gsd-power gnome
    idle_for 300 3
    sit_down greeter
    wait_until 30 last_said gnome "$OWNER: inhibit 4"
}

# 4 is GNOME's flag for the suspend alone, and 1 is KDE's.
@test "GNOME's login screen stays awake once it has blanked, until somebody touches it" {
    start_bus
    start_desktop desktop notifications
    start_bus /var/tmp/desk/bus
    start_desktop gsd-power gnome
    sit_down greeter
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
    sit_down user
    submit_plain train 'sleep 600'
    wait_until 30 last_said kde "$OWNER: inhibit 1"
    as_root scancel "$job"
    wait_until 30 prints '' as_root squeue -h
    stays 3 last_said kde "$OWNER: inhibit 1"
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
