# shellcheck shell=bash
# What a host keeps while it is off.

create_disks() {
    local host name
    for host in "${HOSTS[@]}"; do
        mkdir -p "$SANDBOX/$host"/{environment,log,root,var/{lib/eros,log,spool/slurmd,tmp}}
        chmod 1777 "$SANDBOX/$host/var/tmp"
        ln -s /run "$SANDBOX/$host/var/run"
    done
    owned_folder slurm 755 "$SANDBOX/$CONTROLLER/log"
    owned_folder slurm 700 "$SANDBOX/$CONTROLLER/var/spool/slurmctld"
    for name in "${USERS[@]}"; do
        owned_folder "$name" 700 "$SANDBOX/$CONTROLLER/home/$name"
    done
}

# On the controller it is only erosd's, since slurmctld loses jobs that it cannot save.
small_disk_of() {
    if [[ $1 == "$CONTROLLER" ]]; then
        echo "$SANDBOX/$1/var/lib/eros"
    else
        echo "$SANDBOX/$1/var"
    fi
}

# Runs in the rack, which outlives the hosts. The subshell's "." stays the folder underneath.
mount_small_disks() {
    local host disk
    [[ -e $SANDBOX/disk-mib ]] || return 0
    for host in "${HOSTS[@]}"; do
        disk=$(small_disk_of "$host")
        (cd "$disk" && mount -t tmpfs -o "size=$(<"$SANDBOX/disk-mib")m" disk "$disk" &&
            cp -a . "$disk")
    done
}

command_fill() {
    [[ -e $SANDBOX/disk-mib ]] || die "fill needs a sandbox that was started with --disk"
    in_rack dd if=/dev/zero of="$(small_disk_of "$1")/filler" bs=1M \
        count="$(<"$SANDBOX/disk-mib")" 2>/dev/null || true
}

command_free() {
    in_rack rm -f "$(small_disk_of "$1")/filler"
}
