#!/usr/bin/env bats
# Slurm may be wrong about a job: a launch of an earlier run is refused, or a crash undoes its end.
# shellcheck disable=SC2154,SC2016 # work.bash sets $id

load helpers
load jobs
load work

setup_file() {
    sandbox_up
}

# What slurmctld then does. The refusal itself needs one of two retries to win a race.
complete_with_failure() {
    as_root python3 -c "import ctypes, ctypes.util
slurm = ctypes.CDLL(ctypes.util.find_library('slurm'), ctypes.RTLD_GLOBAL)
slurm.slurm_init(None)
raise SystemExit(slurm.slurm_complete_job($id, 256))"
}

@test "a job that Slurm fails while its script runs goes on from its checkpoint" {
    command -v python3 || skip 'calling libslurm needs python3'
    write_script <<'EOF'
#EROS variant only
cd "$EROS_CHECKPOINT_DIR"
[[ ! -e saved ]] || { echo resumed; exit; }
touch saved && eros checkpoint && echo saved
sleep 600
EOF
    start job.sh
    await_log ^saved
    complete_with_failure
    await_log '^resumed$'
    await_job "$id" COMPLETED
}

@test "jobs whose end a crashed slurmctld has forgotten end as their scripts did, and run once" {
    write_script <<EOF
#SBATCH --mem=100M
#EROS variant only
echo started
$GATE
exit "\$1"
EOF
    start -w hb5u job.sh 0
    completing=$id
    start -w cmg-cv16 --no-requeue job.sh 3
    await_log ^started
    wait_until 60 grep ^started "slurm-$completing.out"
    state=$EROS_SANDBOX/eros/var/spool/slurmctld
    sandbox stop eros slurmctld
    cp -a "$state" saved
    sandbox start eros slurmctld
    open_gate cmg-cv16
    id=$completing open_gate hb5u
    await_job "$completing" COMPLETED
    await_job "$id" FAILED
    sandbox stop eros slurmctld
    cp -a saved/. "$state"
    sandbox start eros slurmctld

    await_job "$completing" COMPLETED
    await_job "$id" FAILED
    prints 3:0 exit_code_of "$id"
    prints $'started\nstarted' grep -h ^started slurm-*.out
    prints 2 grep -c 'Slurm has missed its end' "$EROS_SANDBOX/eros/log/erosd.log"
}
