#!/usr/bin/env bats
# Slurm's launch of an earlier run may reach its node late, and be refused there.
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
