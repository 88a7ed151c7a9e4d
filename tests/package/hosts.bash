# shellcheck shell=bash
# Hosts with a real systemd, as containers on a switch that has no way out. Each begins as a copy of
# $ROOT, a Debian system with Slurm, and has its files in $HOSTS/NAME.

load root

HOSTS=$ROOT.hosts

# make_host_root [PACKAGE]...: our packages lie in /srv/deb, and what they need is installed.
make_host_root() {
    make_root
    copy_packages
    apt_install systemd systemd-sysv dbus procps sudo slurmctld slurmd slurm-client "$@"
    in_root sh -c 'apt-get install -qqy --no-install-recommends /srv/deb/*.deb' >/dev/null
    in_root apt-get purge -qqy 'slurm-eros*' >/dev/null
    in_root useradd --create-home user1
    in_root systemctl --quiet enable systemd-networkd
    in_root systemctl --quiet disable slurmctld slurmd
    echo 'Name=gpu File=/dev/null' >"$ROOT/etc/slurm/gres.conf"
    echo CgroupPlugin=cgroup/v1 >"$ROOT/etc/slurm/cgroup.conf"
    echo 'EROS_PLACEHOLDER_GPU="NVIDIA GeForce RTX 5060,8151"' |
        tee "$ROOT"/etc/default/{slurmd,eros-agent} >/dev/null
}

# write_slurm_conf LINE...: Slurm refuses a container's cgroup2 where the machine also has version 1.
write_slurm_conf() {
    printf '%s\n' ClusterName=site SlurmUser=slurm MailProg=/bin/true \
        StateSaveLocation=/var/lib/slurm/slurmctld SlurmdSpoolDir=/var/lib/slurm/slurmd \
        SlurmctldPidFile=/run/slurmctld.pid SlurmdPidFile=/run/slurmd.pid \
        ProctrackType=proctrack/linuxproc SelectType=select/cons_tres GresTypes=gpu "$@" \
        'PartitionName=main Nodes=ALL Default=YES' >"$ROOT/etc/slurm/slurm.conf"
}

# start_in_cgroup NAME COMMAND...: in the background, until end_cgroup.
start_in_cgroup() {
    mkdir "$CGROUP/$1"
    (echo $BASHPID >"$CGROUP/$1/cgroup.procs" && exec "${@:2}") &>>"$HOSTS/$1.log" 3>&- &
    disown
}

# end_cgroup FOLDER
end_cgroup() {
    [[ -d $1 ]] || return 0
    echo 1 >"$1/cgroup.kill"
    wait_until 30 find "$1" -depth -type d -delete
}

on_switch() {
    nsenter --net="$SWITCH" "$@"
}

start_switch() {
    CGROUP=$(findmnt -fno TARGET -t cgroup2)$(sed -n 's/^0:://p' /proc/self/cgroup)/eros-test-$$
    rm -rf --one-file-system "$HOSTS"
    mkdir "$CGROUP" "$HOSTS"
    start_in_cgroup switch unshare --net sleep infinity
    export CGROUP SWITCH=/proc/$!/ns/net
    wait_until 10 grep -x sleep "/proc/$!/comm"
    on_switch ip link add switch up type bridge
}

# add_host NAME ADDRESS UNIT...
add_host() {
    local host_root=$HOSTS/$1
    cp -a "$ROOT" "$host_root"
    echo "$1" >"$host_root/etc/hostname"
    tr -d - </proc/sys/kernel/random/uuid >"$host_root/etc/machine-id"
    printf '%s\n' '[Match]' Name=eth0 '[Network]' "Address=$2/24" LinkLocalAddressing=no \
        >"$host_root/etc/systemd/network/eth0.network"
    "$SOURCE/tests/matrix/debian-root" enter "$host_root" systemctl --quiet enable "${@:3}"
    printf '%s\n' '127.0.0.1 localhost' "127.0.1.1 $1" >"$host_root/etc/hosts"
    rm "$host_root/usr/sbin/policy-rc.d"
}

# The process id of a host's systemd, as the machine sees it.
init_of() {
    pgrep -x systemd | grep -sxFf - "$CGROUP/$1/init.scope/cgroup.procs"
}

# on HOST COMMAND...
on() {
    local init
    init=$(init_of "$1") &&
        timeout 150 nsenter --target "$init" --all env -i PATH=/usr/sbin:/usr/bin "${@:2}"
}

has_booted() {
    on "$1" systemctl is-active multi-user.target
}

is_off() {
    ! grep -qsx 'populated 1' "$CGROUP/$1/cgroup.events"
}

# Its peers see silence, not closed connections.
pull_plug() {
    on_switch ip link delete "$1" 2>/dev/null || true
    end_cgroup "$CGROUP/$1"
}

power_on() {
    pull_plug "$1"
    "$BATS_TEST_DIRNAME/boot" "$HOSTS/$1" "$CGROUP/$1" "$SWITCH" &>>"$HOSTS/$1.log" 3>&- &
    disown
    wait_until 60 has_booted "$1"
}

# shut_down HOST: it may be gone before systemctl can answer.
shut_down() {
    on "$1" systemctl poweroff || true
    wait_until 120 is_off "$1"
}

# fake_sleep HOST: until its next boot, logind there can suspend. That takes 2 s, and only adds a
# line to /var/tmp/suspends. The machine's /sys/power stays read-only, and is hidden too.
fake_sleep() {
    on "$1" sh -e <<'END'
mount -t tmpfs power /sys/power
echo mem >/sys/power/state
: >/var/tmp/suspends
mkdir /run/systemd/system/systemd-suspend.service.d
printf '%s\n' '[Service]' ExecStart= 'ExecStart=sh -c "date >>/var/tmp/suspends; sleep 2"' \
    >/run/systemd/system/systemd-suspend.service.d/fake.conf
rm /etc/systemd/system/sleep.target /etc/systemd/system/suspend.target
systemctl daemon-reload
END
}

# show_journal HOST
show_journal() {
    echo "--- $1"
    on "$1" journalctl -n 40 --no-pager -o short-precise -u 'eros*' -u 'slurm*' -u 'wg-quick*' \
        -u systemd-logind ||
        tail "$HOSTS/$1.log"
}

teardown_file() {
    end_cgroup "${CGROUP-}"
    rm -rf --one-file-system "$HOSTS"
    remove_root
}
