# shellcheck shell=bash
# The cgroups of a host's boot, which lie below the caller's. HOST/cgroup links to one of version 2:
# freeze stops it, and the agent's eBPF programs stay inside it. NODE/freezer links to one of
# version 1, which that node's slurmd takes for the whole hierarchy. NODE/cpu does the same for the
# node's agent. All of the node's processes are in it, so its jobs come last among those, and the
# node as a whole has its fair share of the machine.

readonly NODE_CGROUPS=/run/sandbox/cgroups

# create_cgroup_in HIERARCHY CONTROLLER: prints its folder.
create_cgroup_in() {
    local folder
    [[ $1 ]] &&
        folder=$(mktemp -d "$1$(sed -n "s/^[0-9]*:$2://p" /proc/self/cgroup)/eros-sandbox-XXXXXX") &&
        chmod 755 "$folder" && echo "$folder"
} 2>/dev/null

create_cgroup() {
    create_cgroup_in "$(findmnt -fno TARGET -t cgroup2)" ''
}

create_freezer() {
    create_cgroup_in "$(findmnt -fno TARGET -t cgroup -O freezer)" freezer
}

# As under systemd, the daemons are in system.slice, and the programs of the node's users are not.
create_cpu_cgroup() {
    local folder
    folder=$(create_cgroup_in "$(findmnt -fno TARGET -t cgroup -O cpu)" 'cpu\(,cpuacct\)\?') &&
        mkdir "$folder"/{system,user}.slice && echo "$folder"
}

can_divide_cpus() {
    local trial
    trial=$(create_cpu_cgroup) && remove_cgroup "$trial"
}

divides_cpus() {
    [[ -e $SANDBOX/cpu-cgroups ]]
}

# join_cpu_cgroup HOST SLICE
join_cpu_cgroup() {
    [[ ! -d $SANDBOX/$1/cpu ]] || echo 0 >"$SANDBOX/$1/cpu/$2.slice/cgroup.procs"
}

remove_cgroup() {
    [[ -z $1 ]] || find "$1" -depth -type d -delete 2>/dev/null || [[ ! -e $1 ]]
}

# For a host that is off.
release_cgroups() {
    local link cgroup
    for link in "$SANDBOX/$1"/{cgroup,freezer,cpu}; do
        cgroup=$(readlink "$link") || continue
        poll 10 remove_cgroup "$cgroup" || die "cannot remove $cgroup"
    done
    rm -f "$SANDBOX/$1"/{cgroup,freezer,cpu,frozen}
}

# thaw_jobs NODE...: what Slurm has frozen for `scontrol suspend` would outlast SIGKILL.
thaw_jobs() {
    local node state
    for node; do
        while read -r state; do
            echo THAWED >"$state" || true
        done < <(find "$SANDBOX/$node/freezer/" -name freezer.state)
    done
} 2>/dev/null

slurm_is_before_24() {
    local version
    version=$(slurmd -V)
    version=${version##* }
    ((${version%%.*} < 24))
}

# Slurm's plugin for version 2 asks systemd for a scope, and later releases are phasing out version 1.
can_track_by_cgroup() {
    local trial
    slurm_is_before_24 && trial=$(create_freezer) && remove_cgroup "$trial"
}

has_freezers() {
    [[ -e $SANDBOX/freezers ]]
}

default_proctrack() {
    has_freezers && echo proctrack/cgroup || echo proctrack/linuxproc
}

# slurmd must leave the machine's own cgroups alone. Releases before 24.05 cannot disable the
# plugin, but there cgroup/v1 does nothing until another plugin uses it.
write_cgroup_conf() {
    if slurm_is_before_24; then
        printf '%s\n' CgroupPlugin=cgroup/v1 "CgroupMountpoint=$NODE_CGROUPS"
    else
        echo CgroupPlugin=disabled
    fi
}
