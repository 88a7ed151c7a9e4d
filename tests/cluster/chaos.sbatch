#!/bin/bash
# chaos.sbatch STEPS STEP_SECONDS CHECKPOINT_BYTES STEPS_BETWEEN_SAVES
# Each node digests the job's name and its input, over and over. A step that is lost or done twice
# changes the result, and so does each attempt that delivers one.
#SBATCH --mem=100M
#EROS variant pair   --nodes=2 --gpus-per-node=1
#EROS variant single --nodes=1 --gpus-per-node=1
#EROS variant shared --nodes=1
#EROS promote
#EROS input  salt
#EROS output results
set -euo pipefail

# Prints a task's checkpoint. The first task's is padded with noise that follows from its digest,
# so it is all new at each save, and the next attempt can check every byte.
contents() (
    trap '' TERM
    echo "$step $digest"
    ((SLURM_PROCID == 0)) || exit 0
    truncate -s "$bytes" /tmp/zeros
    openssl enc -aes-128-ctr -bufsize 1048576 -in /tmp/zeros -K "$digest" -iv "$digest"
)

is_whole() (
    trap '' TERM
    contents | cmp -s - "$state"
)

save() {
    contents >"$state.new"
    (trap '' TERM && mv "$state.new" "$state")
    eros checkpoint || true
}

work() {
    local state=$EROS_CHECKPOINT_DIR/$SLURM_PROCID bytes=$3 step=0 digest stop=
    digest=$SLURM_JOB_NAME$(<salt)
    trap 'stop=yes' TERM
    if [[ -e $state ]]; then
        read -r step digest <"$state"
        is_whole || echo "task $SLURM_PROCID of attempt $EROS_ATTEMPT has a state that is damaged"
    fi
    echo "task $SLURM_PROCID of attempt $EROS_ATTEMPT begins at step $step on $SLURMD_NODENAME"
    while ((step < $1)); do
        digest=$(trap '' TERM && md5sum <<<"$digest" | head -c 32)
        step=$((step + 1))
        sleep "$2" || true
        [[ -z $stop ]] || { save && exit 143; }
        ((step % $4)) || save
    done
    mkdir -p results
    echo "$digest" >"results/$SLURM_JOB_NAME.attempt-$EROS_ATTEMPT.task-$SLURM_PROCID"
}

echo "attempt $EROS_ATTEMPT runs $EROS_VARIANT"
srun --ntasks-per-node=1 --kill-on-bad-exit=0 \
    bash -euc "$(declare -f contents is_whole save work); work $*"
echo "attempt $EROS_ATTEMPT is done"
