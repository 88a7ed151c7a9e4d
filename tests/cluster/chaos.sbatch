#!/bin/bash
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

save() {
    echo "$step $digest" >"$state.new"
    mv "$state.new" "$state"
    eros checkpoint || true
}

work() {
    local state=$EROS_CHECKPOINT_DIR/$SLURM_PROCID step=0 digest stop=
    digest=$SLURM_JOB_NAME$(<salt)
    trap 'stop=yes' TERM
    [[ ! -e $state ]] || read -r step digest <"$state"
    echo "task $SLURM_PROCID of attempt $EROS_ATTEMPT begins at step $step on $SLURMD_NODENAME"
    while ((step < $1)); do
        digest=$(trap '' TERM && md5sum <<<"$digest" | head -c 32)
        step=$((step + 1))
        sleep 0.5 || true
        [[ -z $stop ]] || { save && exit 143; }
        ((step % 2)) || save
    done
    mkdir -p results
    echo "$digest" >"results/$SLURM_JOB_NAME.attempt-$EROS_ATTEMPT.task-$SLURM_PROCID"
}

echo "attempt $EROS_ATTEMPT runs $EROS_VARIANT"
srun --ntasks-per-node=1 --kill-on-bad-exit=0 bash -euc "$(declare -f save work); work $1"
echo "attempt $EROS_ATTEMPT is done"
