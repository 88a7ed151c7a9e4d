#!/bin/bash
# Trains ComplEx on the graph in data/, and leaves the model and its metrics in results/.
# With two nodes on, each tries one weight of the penalty, and the better on validation is kept.
#
#   [COMPLEX_REGS="0.005 0.05"] sbatch complex-train.sbatch [options of eros-kg complex train]
#
#SBATCH --job-name=complex-train
#SBATCH --cpus-per-task=2
#SBATCH --mem=4G
#EROS variant pair   --nodes=2 --gpus-per-node=1
#EROS variant single --nodes=1 --gpus-per-node=1
#EROS input  data
#EROS output results
set -euo pipefail

# Runs on each node. Checkpoints go by weight, so either variant resumes the other's work.
train() {
    local regs
    read -ra regs <<<"${COMPLEX_REGS:-0.005 0.05}"
    local reg=${regs[SLURM_PROCID]:?COMPLEX_REGS needs two weights}
    echo "reg $reg on $SLURMD_NODENAME"
    exec eros bind -- eros-kg complex train --data data --out candidate --reg "$reg" \
        --device "$EROS_DEVICE" --checkpoint-dir "$EROS_CHECKPOINT_DIR/reg-$reg" \
        --checkpoint-command 'eros checkpoint' "$@"
}

# The nodes share no files, so each one reports its score. With --train-on-all none has one, and
# the first weight is kept.
report_score() {
    awk -v node="$SLURMD_NODENAME" '/"valid"/ { valid = 1 }
        valid && /"mrr"/ { mrr = $2 + 0; exit }
        END { print valid ? mrr : "none", node }' candidate/metrics.json
}

# on_each_node FUNCTION [ARGUMENT]...
on_each_node() {
    srun --export=ALL --label --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 \
        --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit=0 \
        bash -c "$(declare -f "$1"); \"\$@\"" complex-train "$@"
}

echo "variant $EROS_VARIANT, attempt $EROS_ATTEMPT"
on_each_node train "$@"
scores=$(on_each_node report_score | LC_ALL=C sort -k2,2gr -k1,1n)
read -r _ mrr node <<<"$scores"
echo "keeping the model of $node: validation MRR $mrr"
srun --nodes=1 --ntasks=1 --nodelist="$node" sh -c 'mkdir -p results && mv candidate/* results'
