# shellcheck shell=bash
# For the tests of waking and sleeping. Each case starts with the sandbox's own eros.conf.

# configure [LINE]...
configure() {
    local conf=$EROS_SANDBOX/etc/slurm/eros.conf
    [[ -e $conf.first ]] || cp "$conf" "$conf.first"
    { cat "$conf.first" && printf '%s\n' "$@"; } >"$conf"
    sandbox stop eros erosd
    sandbox start eros erosd
    wait_until 30 as_root eros status
}

halt_both() {
    sandbox halt hb5u
    sandbox halt cmg-cv16
    wait_until 30 node_shows hb5u power_off
    wait_until 30 node_shows cmg-cv16 power_off
}

nothing_was_woken() {
    ! erosd_said 'ResumeProgram|waking' >&2
}

setup() {
    cluster_setup
    sandbox hear hb5u
    configure '[cluster]'
    restore_cluster
    # A job on each node ends any back-off.
    as_root srun -D / -N 2 true
    : >"$EROS_SANDBOX/rack/power.log"
}
