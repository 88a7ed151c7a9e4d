# shellcheck shell=bash
# Writes, submits and inspects user1's jobs. Load it after helpers.

# A node lacks the caller's folder, and Slurm would say so in each log.
unset TMPDIR

# Saves standard input, behind an interpreter line, as job.sh or the named file.
write_script() {
    { echo '#!/bin/bash' && cat; } >"${1:-job.sh}"
}

# submit SBATCH_ARGUMENT...: prints the job's id.
submit() {
    as_user user1 sbatch --parsable "$@"
}

# await_job ID STATE
await_job() {
    wait_until 60 job_is "$1" "$2"
}

# field ID NAME: one of squeue's --Format fields.
field() {
    as_root squeue -h -t all -j "$1" -O "$2:"
}

# exit_code_of ID: as CODE:SIGNAL.
exit_code_of() {
    as_root scontrol show job "$1" | grep -oP '\bExitCode=\K\S+'
}

# marked ID MARK: whether the job's AdminComment is eros:MARK.
marked() {
    prints "eros:$2" field "$1" admin_comment
}

# eros_sees NODE STATE
eros_sees() {
    prints "$2" status_of ".nodes[] | select(.name == \"$1\") | .state"
}

# switch_off NODE...: returns once neither erosd nor Slurm would give them work.
switch_off() {
    local node
    for node; do
        sandbox halt "$node"
        wait_until 60 has_feature "$node" power_off
    done
}

# switch_on NODE...: does nothing to a node that is on.
switch_on() {
    local node
    for node; do
        sandbox on "$node"
    done
    for node; do
        wait_until 60 is_idle "$node"
        wait_until 60 eros_sees "$node" on
    done
}

# has_feature NODE FEATURE: among its active ones.
has_feature() {
    [[ ,$(as_root sinfo -hN -p main -n "$1" -o %b), == *,"$2",* ]]
}

# For a teardown, so that a failed case leaves no job in the next one's way.
cancel_jobs() {
    [[ -n $(reason_to_skip) ]] || as_root scancel --user user1
}

is_idle() {
    prints idle as_root sinfo -hN -p main -n "$1" -o %t
}

# status_of QUERY: picks from `eros status --json` with jq.
status_of() {
    as_user user1 eros status --json | jq -r "$1"
}

# complete_with_failure ID: what slurmctld does after a refused launch, or when a crash has undone
# a requeue. Each of those needs a race to be won.
complete_with_failure() {
    as_root python3 -c "import ctypes, ctypes.util
slurm = ctypes.CDLL(ctypes.util.find_library('slurm'), ctypes.RTLD_GLOBAL)
slurm.slurm_init(None)
raise SystemExit(slurm.slurm_complete_job($1, 256))"
}
