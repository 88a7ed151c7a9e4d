#!/bin/bash
# Stock Slurm reads only the #SBATCH lines.
#SBATCH --nodes=1-2 --gpus-per-node=1 --chdir=/ --output=/dev/null
#EROS variant pair   --nodes=2
#EROS variant single --nodes=1
echo "$EPOCHREALTIME $SLURMD_NODENAME $SLURM_JOB_NUM_NODES" >>/run/sandbox/log/starts
srun sleep infinity
