#!/usr/bin/env bats
# The administration manual's way from plain Slurm to a rewritten job, and back. Each case goes on
# from the one before.
# shellcheck disable=SC2030,SC2031 # each case sets its own job

load helpers
load jobs
load counter

setup_file() {
    sandbox_up --stock --slurm-conf 'JobSubmitPlugins=require_timelimit  # the site'\''s own' \
        --slurm-conf 'ReturnToService=0'
    export CONF=$EROS_SANDBOX/etc/slurm STOCK=$BATS_FILE_TMPDIR/slurm.conf SBATCH_TIMELIMIT=10
    [[ -n $(reason_to_skip) ]] || cp "$CONF/slurm.conf" "$STOCK"
}

# A job is to outlast its case.
setup() {
    cluster_setup
}

restart() {
    sandbox stop "$@" && sandbox start "$@"
}

# apply start|stop: the steps that either command ends with. The hosts share their /etc/slurm.
apply() {
    local node
    restart eros slurmctld
    sandbox "$1" eros erosd
    for node in "${NODES[@]}"; do
        restart "$node" slurmd
        sandbox "$1" "$node" eros-agent
    done
}

nothing_changed() {
    cmp "$STOCK" "$CONF/slurm.conf" && [[ ! -e $CONF/eros.conf && ! -e $CONF/plugstack.conf ]]
}

# answer TEXT COMMAND: on a terminal.
answer() {
    as_root script -qec "$2" /dev/null <<<"$1"
}

@test "enable shows the change, and makes none without consent" {
    run -0 as_user user1 eros enable --dry-run hb5u 'cmg-cv[16]'
    [[ $output == *$'\n+JobSubmitPlugins=eros_first,require_timelimit,eros  # the site'* ]]
    [[ $output == *$'\n+[node cmg-cv16]'* ]]
    [[ $output == *$'+++ /etc/slurm/plugstack.conf\n'*$'\n+optional /'*/spank_eros.so* ]]
    run -1 as_root eros enable hb5u </dev/null
    [[ $output == *'give --yes'* ]]
    run -1 answer n 'eros enable hb5u'
    run -1 as_user user1 eros enable --yes hb5u
    [[ $output == *'run this as root'* ]]
    nothing_changed
}

@test "enable refuses a node or a controller that cannot be" {
    run -1 as_root eros enable --yes
    [[ $output == *'name the nodes'*hb5u,cmg-cv16 ]]
    run -1 as_root eros enable --yes hb5u 'node[1-4]'
    [[ $output == *'has no node node1'* ]]
    run -1 as_root eros enable --yes --controller $'eros\nGpuTest = reboot' hb5u
    [[ $output == *'is not a host name'* ]]
    run -0 as_root eros enable --dry-run --controller localhost hb5u
    [[ $output == *loopback* ]]
    nothing_changed
}

@test "the manual's steps lead to a rewritten job, and the site's plugin still acts" {
    (umask 077 && answer y 'eros enable hb5u')
    as_root eros enable --yes hb5u cmg-cv16
    prints 'slurm-eros is enabled already.' as_root eros enable
    prints $'644\n644' stat -c %a "$CONF"/{eros,plugstack}.conf
    apply start
    switch_on "${NODES[@]}"

    sed -n '/^cat >first.sbatch/,/^END/p' "$BATS_TEST_DIRNAME/../../doc/admin.md" | bash
    mkdir -m 777 results # as an earlier run leaves it
    job=$(submit --wait first.sbatch)
    marked "$job" variant=pair
    grep -x 'pair on .*' results/hello.txt
    run ! as_user user1 env -u SBATCH_TIMELIMIT sbatch first.sbatch
    [[ $output == *'Time limit specification required'* ]]
}

@test "a site that an earlier release enabled gains only the SPANK plugin" {
    rm "$CONF/plugstack.conf"
    run -1 as_root eros doctor
    run -0 as_root eros enable --yes
    prints '+++ /etc/slurm/plugstack.conf' grep '^+++' <<<"$output"
    wait_until 40 as_root eros doctor
}

@test "slurmd, sbatch and plain jobs outlast the loss of the SPANK plugin's file" {
    sed -i.whole 's|/spank_eros|/gone&|' "$CONF/plugstack.conf"
    restart hb5u slurmd
    submit --wait -w hb5u -D /tmp --wrap 'srun true'
    mv "$CONF/plugstack.conf"{.whole,}
}

@test "disable spares a running job, holds a waiting one, and releases only our nodes" {
    start_counter
    run -1 as_root eros disable --yes
    [[ $output == *"jobs are running ($job)"* ]]
    grep -q 'NodeFeaturesPlugins=eros' "$CONF/slurm.conf"

    as_root scontrol update NodeName=cmg-cv16 State=DRAIN Reason='new fan'
    on_node hb5u eros pause
    await_job "$job" PENDING
    wait_until 60 marked "$job" waiting
    array=$(submit --array=1-3 counter.sbatch)
    run -0 as_root eros disable --dry-run
    [[ $output == *'resumed: hb5u.'*'checkpoints: '*"$job"* ]]
    node_is hb5u drain

    as_root eros disable --yes
    cmp "$STOCK" "$CONF/slurm.conf"
    [[ ! -e $CONF/plugstack.conf ]]
    prints 'slurm-eros is not enabled.' as_root eros disable
    prints JobHeldAdmin field "$job" reason
    prints JobHeldAdmin field "$array" reason
    wait_until 60 is_idle hb5u
    prints 'new fan' as_root sinfo -h -n cmg-cv16 -o %E

    apply stop
    as_root scontrol update NodeName=cmg-cv16 State=RESUME
    submit --wait -N2 -D /tmp --wrap true
    job_is "$job" PENDING
    echo "$job $PWD" >"$BATS_FILE_TMPDIR/held"
}

@test "enabled again, the held job goes on from its checkpoint" {
    local folder
    read -r job folder <"$BATS_FILE_TMPDIR/held"
    cd "$folder"
    as_root eros enable --yes --power-save
    apply start
    on_node hb5u eros resume
    as_root scontrol release "$job"
    wait_until 60 log_has '^attempt [2-9]: .* from [1-9][0-9]{2,} of'
    as_root scontrol show config | grep 'ResumeProgram .*/eros-resume$'
}

has_reason() {
    as_root sinfo -h -n "$1" -o %E | grep -x "$2"
}

@test "a node that Slurm refuses to resume is named, and does not stop disable" {
    cancel_jobs
    wait_until 60 prints '' as_root squeue -h
    sandbox stop hb5u eros-agent
    wait_until 60 has_reason hb5u 'eros: off.*'
    sed -i /hb5u/d "$CONF/gres.conf"
    restart hb5u slurmd
    sandbox start hb5u eros-agent
    wait_until 60 has_reason hb5u 'eros: slurmd_invalid'
    run -0 as_root eros disable --yes
    [[ $output == *'rejects the registration of hb5u'* ]]
    cmp "$STOCK" "$CONF/slurm.conf"
}

@test "disable restores the file while slurmctld is down" {
    as_root eros enable --yes
    sandbox stop eros slurmctld
    run -0 as_root eros disable --yes
    [[ $output == *'does not answer'* ]]
    cmp "$STOCK" "$CONF/slurm.conf"
}
