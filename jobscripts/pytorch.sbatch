#!/bin/bash
# Runs a program of your own: here train.py, a data-parallel PyTorch program, on two nodes or one.
# All that it owes the cluster is to resume from $EROS_CHECKPOINT_DIR, and to save there and run
# 'eros checkpoint' now and then and on SIGTERM. If that command fails, the program should too.
#
#   [PYTHON=/opt/venv/bin/python] sbatch pytorch.sbatch [options of train.py]
#
#SBATCH --job-name=pytorch
#SBATCH --cpus-per-task=2
#SBATCH --mem=4G
#EROS variant pair   --nodes=2 --gpus-per-node=1
#EROS variant single --nodes=1 --gpus-per-node=1
#EROS input  train.py
#EROS output results
set -euo pipefail

# The nodes share no network but the one that leads to the controller.
run_rank() {
    local controller
    read -r controller _ < <(getent ahosts "$CONTROLLER")
    GLOO_SOCKET_IFNAME=$(ip -o route get "$controller" | sed -E 's/.* dev ([^ ]+).*/\1/')
    export GLOO_SOCKET_IFNAME RANK=$SLURM_PROCID WORLD_SIZE=$SLURM_NTASKS
    exec eros bind -- "${PYTHON:-python3}" train.py --device "$EROS_DEVICE" --out results "$@"
}

CONTROLLER=$(scontrol show config | sed -nE 's/^SlurmctldHost\[0\] *= (.*\()?([^()]+)\)?$/\2/p')
MASTER_ADDR=$(sinfo -h -n "$SLURMD_NODENAME" -o %o | sort -u)
export CONTROLLER MASTER_ADDR MASTER_PORT=$((20000 + SLURM_JOB_ID % 10000))

echo "variant $EROS_VARIANT, attempt $EROS_ATTEMPT"
srun --export=ALL --label --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 --kill-on-bad-exit=0 \
    bash -c "$(declare -f run_rank); run_rank \"\$@\"" pytorch "$@"
