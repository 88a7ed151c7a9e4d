# shellcheck shell=bash
# The story of eros-demo --hypotheses: fine-tune on two nodes, then lose one while answering.

readonly MODEL=HuggingFaceTB/SmolLM2-135M-Instruct
readonly FINE_TUNING=(--entity-tokens 12 --pairs 320 --batch 8 --epochs 1 --lr 0.001 --eval-limit 100)

# fetch_model DIR: leaves alone the files that are there.
fetch_model() {
    local file
    heading "The language model: $MODEL"
    mkdir -p "$1"
    for file in config.json tokenizer.json model.safetensors; do
        [[ ! -e $1/$file ]] || continue
        curl --fail --location --no-progress-meter --retry 3 --output "$1/$file.part" \
            "${HF_ENDPOINT:-https://huggingface.co}/$MODEL/resolve/main/$file" ||
            die "cannot download $file of $MODEL; put it in $1 yourself"
        mv "$1/$file.part" "$1/$file"
    done
    echo "It is in $1."
}

# prepare_models BASE_DIR
prepare_models() {
    heading "WordNet's words for food and places, with their definitions"
    sandbox exec --user user1 mkdir -p "$WORK"/{data,models/base}
    tar -ch -C "$1" config.json tokenizer.json model.safetensors | quietly tar -x -C models/base
    quietly cp "$DATADIR"/jobscripts/{hypotheses,lora-finetune}.sbatch .
    quietly awk -v out=data -f "$DATADIR/demo/glosses.awk" "$NOUNS" "$NOUNS"
    show wc -l data/{train,valid,test,held-back,queries}.tsv
    show grep -Ew 'marzipan|Seoul' data/train.tsv data/entity-text.tsv

    heading "The graph branch is small enough to train by hand"
    show eros-kg graph train --data data --out models/graph --epochs 3

    heading "Both nodes fine-tune the text branch on top of it"
    submit_script lora-finetune.sbatch "${FINE_TUNING[@]}"
    await_end
    show grep -Ev '%|^$' "slurm-$job.out"
    show mv results/text models
}

has_checkpoint() {
    job_is_not 'PENDING|RUNNING' && die "job $job ended as $(job_state) before it saved anything"
    quietly eros status --json | grep -Eq '"last_checkpoint": *[1-9]'
}

answer_with_a_pulled_plug() {
    heading "Both nodes answer the queries, until one loses power"
    show grep '^#EROS' hypotheses.sbatch
    submit_script hypotheses.sbatch --top 1 --checkpoint-every 0 \
        --checkpoint-command 'eros checkpoint --wait'
    await "the first answers" has_checkpoint
    show eros status
    power off hb5u
    await_end
    show grep -Ev '%|^$' "slurm-$job.out"
}

show_hypotheses() {
    heading "The first answers of each rung, for pairs whose link the models have never seen"
    # shellcheck disable=SC2016
    quietly awk -F '\t' 'BEGIN { row = "%-24s %-24s %-12s %-12s %-11s %-11s %s\n" }
        NR == FNR { truth[$1, $3] = $2; next }
        FNR == 1 { truth[$2, $4] = "in WordNet" }
        shown[$13]++ < 8 { printf row, $2, $4, $7, truth[$2, $4], $10, $11, $13 }' \
        data/held-back.tsv results/hypotheses.tsv
}

# tell_hypotheses DIR
tell_hypotheses() {
    local base=$1/${MODEL#*/}
    patience=900
    fetch_model "$base"
    start_cluster
    prepare_models "$base"
    answer_with_a_pulled_plug
    show_hypotheses
    mkdir -p "$1/hypotheses"
    quietly tar -c --exclude=models/base . | tar -x --no-same-owner -C "$1/hypotheses"
    hand_over "$base" "$1/hypotheses"
    heading "Done in $SECONDS s"
    echo "The data, models, logs and results/hypotheses.tsv are in $1/hypotheses."
    echo "The first 600 queries are the facts held back; the rest pair words at random."
    echo
    quietly eros status --job "$job" | sed 's/, .*//'
}
