#!/bin/bash
# Fine-tunes the language model in models/base on the graph and the texts in data/, on top of the
# graph branch in models/graph, and leaves the adapter and its metrics in results/text.
# Each node trains on batches of its own, and they exchange gradients. Two cards that cannot hold
# both branches take one each. Either variant goes on from the other's checkpoint. For more nodes,
# raise --nodes in the first.
#
#   [BASE_MODEL=DIR] sbatch lora-finetune.sbatch [--bits 4] [other options of eros-kg text train]
#
# BASE_MODEL names a copy of models/base that is on the nodes already. Without models/graph it
# trains on the texts alone, and without data/entity-text.tsv (or .csv, .txt) on the entities' labels.
#
#SBATCH --job-name=lora-finetune
#SBATCH --cpus-per-task=2
#SBATCH --mem=4G
#EROS variant split  --nodes=2 --gpus-per-node=1 --vram=7G
#EROS variant single --nodes=1 --gpus-per-node=1 --vram=7G
#EROS input  data models
#EROS output results
set -euo pipefail

# Prints the path of the table called $1 in data/, in any letter case and with any usual ending.
find_table() {
    for name in "${1/-/[-_ ]}".{tsv,csv,txt}{,.gz}; do
        find data/ -maxdepth 1 -iname "$name"
    done | sed -n 1p
}

options=(--base "${BASE_MODEL:-models/base}" --data data --out results/text
    --checkpoint-dir "$EROS_CHECKPOINT_DIR" --checkpoint-command 'eros checkpoint')
texts=$(find_table entity-text)
[[ -z $texts ]] || options+=(--entity-text "$texts")
[[ -n $texts || $* == *--entity-text* ]] || echo "data/ has no entity-text.tsv, so labels are read"

echo "variant $EROS_VARIANT, attempt $EROS_ATTEMPT"
graph=
[[ ! -d models/graph ]] || graph=models/graph
[[ $EROS_VARIANT != split ]] || exec eros-split "$graph" train "${options[@]}" "$@"
[[ -z $graph ]] || options+=(--graph "$graph")
# One node goes without the options that only the split takes.
while (($#)); do
    case $1 in
    --peer-timeout | --peer-wait) shift ;;
    --peer-*=*) ;;
    *) options+=("$1") ;;
    esac
    shift
done
srun --export=ALL --nodes=1 --ntasks=1 --cpus-per-task="$SLURM_CPUS_PER_TASK" eros bind -- \
    eros-kg text train --device "$EROS_DEVICE" "${options[@]}"
