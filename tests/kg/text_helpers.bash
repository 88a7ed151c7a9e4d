# shellcheck shell=bash

# Writes a tiny random decoder to base/, and a graph in which a pair's relation follows from a word
# in each entity's text and from nothing in its label: graph.tsv, texts.tsv and queries.tsv.
make_text_inputs() {
    "$EROS_BUILD/tests/kg/tiny_model" base
    awk 'BEGIN {
        split("salt acid iron", words)
        for (i = 0; i < 24; i++) {
            kind[i] = (i * i + int(i / 5)) % 3
            printf "e%d\t%s\n", i, words[kind[i] + 1] >"texts.tsv"
        }
        for (i = 0; i < 24; i++)
            for (j = 0; j < 24; j++) {
                printf "e%d\tr%d\te%d\n", i, (kind[i] + kind[j]) % 3, j >"graph.tsv"
                printf "e%d\te%d\n", i, j >"queries.tsv"
            }
    }'
}

# The same inputs, in data/ and models/ as the job scripts expect them.
make_job_inputs() {
    make_text_inputs
    mkdir data models
    mv graph.tsv data/edges.tsv
    mv texts.tsv data/entity-text.tsv
    mv queries.tsv data
    mv base models
}

# lengthen_queries FILE: for a test of sharing, at --tokens 140. A leader reads up to 32 passes a node
# ahead, which takes the tiny model less time than a worker may wait for the CPU. This makes 120, so
# the worker also has all the time of the checkpoint commands between them.
lengthen_queries() {
    cat "$1" "$1" "$1" >longer.tsv && mv longer.tsv "$1"
}

# edit_json FILE FILTER
edit_json() {
    jq "$2" "$1" >edited.json && mv edited.json "$1"
}
