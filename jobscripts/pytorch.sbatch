#!/bin/bash
# Runs a program of your own: here train.py, a data-parallel PyTorch program, on two nodes or one.
# All that it owes the cluster is to resume from $EROS_CHECKPOINT_DIR, and to save there and run
# 'eros checkpoint' now and then and on SIGTERM. If that command fails, the program should too.
#
#   [PATH=/opt/venv/bin:$PATH] sbatch pytorch.sbatch [options of train.py]
#
#SBATCH --job-name=pytorch
#SBATCH --cpus-per-task=2
#SBATCH --mem=4G
#EROS variant pair   --nodes=2 --gpus-per-node=1
#EROS variant single --nodes=1 --gpus-per-node=1
#EROS input  train.py
#EROS output results

echo "variant $EROS_VARIANT, attempt $EROS_ATTEMPT"
srun --label eros bind -- torchrun train.py --device "$EROS_DEVICE" --out results "$@"
