# shellcheck shell=bash
# Writes the configuration that all hosts share.

readonly USERS=(user1 user2)
readonly DEFAULT_CARD='NVIDIA GeForce RTX 5060,8151'

# slurmctld runs as its own user, as on a real cluster, if that user can reach the plugins.
slurm_user() {
    local folder=$PLUGINDIR
    until [[ -d $folder ]]; do
        folder=$(dirname "$folder")
    done
    if setpriv --reuid=65534 --regid=65534 --clear-groups test -x "$folder"; then
        echo slurm
    else
        say "only root can use this sandbox, since other users cannot enter $folder"
        echo root
    fi
}

# write_slurm_conf [LINE]...
write_slurm_conf() {
    local node
    cat <<EOF
ClusterName=sandbox
SlurmctldHost=$CONTROLLER
SlurmUser=$(slurm_user)
StateSaveLocation=/var/spool/slurmctld
SlurmdSpoolDir=/var/spool/slurmd
SlurmctldPidFile=/run/slurm/slurmctld.pid
SlurmdPidFile=/run/slurm/slurmd.pid
SlurmctldLogFile=/run/sandbox/log/slurmctld.log
SlurmdLogFile=/run/sandbox/log/slurmd.log
MailProg=/bin/true
MpiDefault=none
TaskPlugin=task/none
SlurmdParameters=config_overrides
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=1024
EOF
    [[ $* == *ProctrackType=* ]] || echo "ProctrackType=$(default_proctrack)"
    if is_stock; then
        printf '%s\n' SelectType=select/cons_tres GresTypes=gpu ReturnToService=1
    else
        echo "Include $DATADIR/examples/slurm.conf.eros"
        ! has_lan || [[ ! -e $STAGE$DATADIR/examples/slurm-wake.conf.eros ]] ||
            echo "Include $DATADIR/examples/slurm-wake.conf.eros"
    fi
    for node in "${NODES[@]}"; do
        echo "NodeName=$node Sockets=1 CoresPerSocket=4 RealMemory=16384 Gres=gpu:1"
    done
    printf '%s\n' 'PartitionName=main Nodes=ALL Default=YES' "$@"
}

# The nodes share the machine, whose own cgroups and free space are not theirs to go by.
write_machine_conf() {
    local node size free
    # The tests also run earlier releases in this sandbox, which would refuse these keys.
    grep -q IdlePriority "$STAGE$DATADIR/examples/eros.conf" || return 0
    read -r size free < <(df -m --output=size,avail "$SANDBOX" | tail -n 1)
    for node in "${NODES[@]}"; do
        divides_cpus || printf '%s\n' "[node $node]" 'IdlePriority = no'
        [[ -e $SANDBOX/disk-mib ]] || ((free > size / 10 + 10000)) ||
            printf '%s\n' "[node $node]" 'DiskReserve = 16M'
    done
}

# write_eros_conf [LINE]...
write_eros_conf() {
    cat "$STAGE$DATADIR/examples/eros.conf"
    write_machine_conf
    ! has_lan || write_wake_conf
    (($# == 0)) || printf '%s\n' "$@"
}

# Prints the device of the machine's first working GPU, which the nodes then share.
real_gpu() {
    local devices=(/dev/nvidia[0-9]*)
    nvidia-smi -L &>/dev/null && [[ -c ${devices[0]} ]] && echo "${devices[0]}"
}

# Gives a placeholder to each node that has none yet, unless there is a real card.
write_gres_conf() {
    local node device real
    real=$(real_gpu) || true
    for node in "${NODES[@]}"; do
        device=$real
        [[ $real || -e $SANDBOX/$node/placeholder ]] ||
            echo "$DEFAULT_CARD" >"$SANDBOX/$node/placeholder"
        if [[ -e $SANDBOX/$node/placeholder ]]; then
            device=/dev/null
            say "$node has a placeholder GPU ($(<"$SANDBOX/$node/placeholder") MiB);" \
                "its workloads use the CPU"
        fi
        echo "NodeName=$node Name=gpu File=$device"
    done
}

# The machine's accounts and ours. Each call gives ours the same ids, and writes in place,
# since the hosts have the two files mounted.
write_accounts() {
    local name id=61100 passwd group own=("${USERS[@]}")
    getent passwd slurm >/dev/null || own+=(slurm)
    passwd=$(getent passwd | grep -vE "^(${USERS[0]}|${USERS[1]}):")
    group=$(getent group | grep -vE "^(${USERS[0]}|${USERS[1]}):")
    for name in "${own[@]}"; do
        while ((++id)) && [[ $passwd$group == *:$id:* ]]; do :; done
        # With "x", su would look for a line in shadow. Slurm runs su for sbatch --export.
        passwd+=$'\n'"$name:*:$id:$id::/home/$name:/bin/bash"
        group+=$'\n'"$name:x:$id:"
    done
    echo "$passwd" >"$SANDBOX/etc/passwd"
    echo "$group" >"$SANDBOX/etc/group"
}

# Prints a sandbox account's line of passwd.
account_of() {
    awk -F: -v name="$1" '$1 == name { print; found = 1; exit } END { exit !found }' \
        "$SANDBOX/etc/passwd"
}

# owned_folder NAME MODE PATH
owned_folder() {
    local uid gid _
    IFS=: read -r _ _ uid gid _ < <(account_of "$1")
    install -d -o "$uid" -g "$gid" -m "$2" "$3"
}

write_system_files() {
    local host
    write_accounts
    printf '%s: files\n' passwd group shadow hosts services protocols >"$SANDBOX/etc/nsswitch.conf"
    {
        echo '127.0.0.1 localhost'
        for host in "${HOSTS[@]}"; do
            echo "$(address_of "$host") $host"
        done
    } >"$SANDBOX/etc/hosts"
    install -d -m 700 "$SANDBOX/etc/munge"
    head -c 128 /dev/urandom | install -m 600 /dev/stdin "$SANDBOX/etc/munge/munge.key"
}
