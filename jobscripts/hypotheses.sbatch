#!/bin/bash
# Ranks the relations that each pair in data/queries.tsv may have, into results/hypotheses.tsv.
# Two nodes share the queries, and fuse the graph and the text branch. One uses the graph branch
# alone, or ComplEx if there is no graph model. Each rung goes on from the queries that are done, and
# signs its rows. For more nodes, raise --nodes in the first variant.
#
#   [BASE_MODEL=DIR] sbatch hypotheses.sbatch [--top N] [other options of 'predict']
#
# With --json the answers are in results/hypotheses.jsonl.
# models/ holds graph/, text/ and base/, or complex/. BASE_MODEL names a copy of base/ that is on
# the nodes already. data/ may hold entity-text.tsv and relation-text.tsv. Any of the three
# tables may be .csv or .txt instead.
#
#SBATCH --job-name=hypotheses
#SBATCH --cpus-per-task=2
#SBATCH --mem=4G
#EROS variant split --nodes=2 --gpus-per-node=1 --vram=7G
#EROS variant graph --nodes=1 --gpus-per-node=1
#EROS input  data models
#EROS output results
set -euo pipefail

# Prints the path of the table called $1 in data/, in any letter case and with any usual ending.
find_table() {
    for name in "${1/-/[-_ ]}".{tsv,csv,txt}{,.gz}; do
        find data/ -maxdepth 1 -iname "$name"
    done | sed -n 1p
}

answers=results/hypotheses.tsv
for option; do
    [[ $option != --json ]] || answers=results/hypotheses.jsonl
done
queries=$(find_table queries)
options=(--queries "${queries:-data/queries.tsv}" --out "$answers" --checkpoint-every 60
    --checkpoint-dir "$EROS_CHECKPOINT_DIR" --checkpoint-command 'eros checkpoint')
for texts in entity-text relation-text; do
    table=$(find_table "$texts")
    [[ -z $table ]] || options+=("--$texts" "$table")
done

rung=complex
[[ ! -d models/graph ]] || rung=graph
if [[ ! -d models/$rung ]]; then
    echo "models/ has neither graph/ nor complex/: see 'eros-kg graph train' or 'complex train'" >&2
    exit 1
fi

if [[ $EROS_VARIANT == split && $rung == graph && -d models/text ]]; then
    echo "attempt $EROS_ATTEMPT: the split rung answers"
    eros-split models/graph predict --model models/text --base "${BASE_MODEL:-models/base}" \
        "${options[@]}" "$@"
else
    echo "attempt $EROS_ATTEMPT: the $rung rung answers"
    # One node goes without the options that only the split takes.
    while (($#)); do
        case $1 in
        --bits | --precision | --tokens | --peer-timeout | --peer-wait) shift ;;
        --bits=* | --precision=* | --tokens=* | --peer-*=* | --fp8) ;;
        *) options+=("$1") ;;
        esac
        shift
    done
    srun --export=ALL --nodes=1 --ntasks=1 --cpus-per-task="$SLURM_CPUS_PER_TASK" eros bind -- \
        eros-kg "$rung" predict --model "models/$rung" --device "$EROS_DEVICE" "${options[@]}"
fi
