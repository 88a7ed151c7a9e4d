#!/bin/bash
# Trains tiny models on the inputs in /srv/job, and has a sandbox's two nodes answer with them.
set -euo pipefail

cd /srv/job
mkdir data models
mv graph.tsv data/edges.tsv
mv texts.tsv data/entity-text.tsv
mv queries.tsv data
mv base models
eros-kg graph train --data data --out models/graph --epochs 1
eros-kg text train --base models/base --graph models/graph --entity-text data/entity-text.tsv \
    --data data --epochs 1 --out models/text

eros-sandbox up
trap 'tail slurm-*.out; eros-sandbox down' EXIT
eros-sandbox exec chown -R user1: .
timeout 300 eros-sandbox exec --user user1 \
    sbatch --wait "$1/share/slurm-eros/jobscripts/hypotheses.sbatch"
(($(grep -c $'\tsplit\t' results/hypotheses.tsv) >= $(wc -l <data/queries.tsv)))
