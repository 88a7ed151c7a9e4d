#!/usr/bin/env bats
# The shipped hypotheses.sbatch, discover.sbatch and lora-finetune.sbatch, unchanged, with a tiny language model.

load helpers
load jobs
load ../kg/text_helpers

TEXT=(--base models/base --graph models/graph --entity-text data/entity-text.tsv)
LEARN=(--epochs 2 --batch 8 --lr 0.01)
# In the first attempt, waits after the first checkpoint for whatever the test does to a node.
# shellcheck disable=SC2016
PAUSE=(--checkpoint-every 0 --checkpoint-command
    '[ $EROS_ATTEMPT -gt 1 ] || ! mkdir once || { eros checkpoint --wait; echo paused; sleep 600; }')

kg() {
    "$EROS_BUILD/eros-kg" "$@" --device cpu --threads 1
}

# fused_answers [OPTION]...: what one process gives, signed as the split signs it.
fused_answers() {
    kg text predict "${TEXT[@]}" --model models/text --queries data/queries.tsv "$@" |
        sed 's/\ttext\t/\tsplit\t/'
}

setup_file() {
    sandbox_up --paths 2
    [[ -z $(reason_to_skip) ]] || return 0
    cd "$BATS_FILE_TMPDIR" || return
    make_job_inputs
    kg graph train --data data --out models/graph --epochs 1
    kg complex train --data data --out models/complex --rank 4 --epochs 1
    kg text train "${TEXT[@]}" --data data "${LEARN[@]}" --out models/text
    fused_answers >fused.tsv
    kg graph predict --model models/graph --entity-text data/entity-text.tsv \
        --queries data/queries.tsv --out alone.tsv
}

setup() {
    cluster_setup
    switch_on hb5u cmg-cv16
    cp -r "$BATS_FILE_TMPDIR"/{data,models,*.tsv} "$BATS_TEST_DIRNAME"/../../jobscripts/*.sbatch .
}

teardown() {
    cancel_jobs
    cluster_teardown
    [[ -n $(reason_to_skip) ]] || sandbox mend hb5u
}

@test "two nodes share the queries, and give the table of one process" {
    lengthen_queries data/queries.tsv
    # The tiny model would be done before the other node has loaded it.
    submit -o log -c 1 --wait hypotheses.sbatch --tokens 140 --checkpoint-every 0 \
        --checkpoint-command 'until [ -e /var/tmp/ready ]; do sleep 0.1; done' 3>&- &
    wait_until 60 grep 'this worker is ready' log
    on_node cmg-cv16 touch /var/tmp/ready
    wait $!
    fused_answers --tokens 140 | diff - results/hypotheses.tsv
    grep 'workers scored [1-9]' log
}

@test "a commit that fails ends either script, in either variant, with an error" {
    for job in split:hypotheses graph:hypotheses split:lora-finetune single:lora-finetune; do
        rm -f log
        EROS_VARIANTS=${job%:*} run -1 submit -o log -c 1 --wait "${job#*:}.sbatch" \
            --checkpoint-every 0 --checkpoint-command false
        grep "the checkpoint command 'false' ended with status 1, .* is not committed" log
    done
}

@test "tables saved by a spreadsheet, under paths with spaces, give the same models and answers" {
    as_user user1 mkdir '내 연구'
    mv data models ./*.sbatch '내 연구'
    cd '내 연구'
    mv models/base 'models/my base'
    for table in entity-text:Entity_Text queries:Queries edges:edges; do
        sed 's/\t/;/g; s/$/\r/; 1s/^/\xef\xbb\xbf/' "data/${table%:*}.tsv" >"data/${table#*:}.csv"
    done
    rm data/*.tsv
    export BASE_MODEL='models/my base'
    EROS_VARIANTS=single submit -o log -c 1 --wait lora-finetune.sbatch "${LEARN[@]}"
    cmp models/text/adapter_model.safetensors results/text/adapter_model.safetensors
    submit -o log -c 1 --wait hypotheses.sbatch
    diff ../fused.tsv results/hypotheses.tsv
}

@test "one node leaves out the options that only the split takes" {
    link=(--peer-timeout 30 --peer-wait=60)
    text=(--bits 4 --tokens=512 --fp8 --precision fp32)
    EROS_VARIANTS=graph submit -o log -c 1 --wait hypotheses.sbatch "${link[@]}" "${text[@]}" --top 1
    diff <(awk -F '\t' 'NR == 1 || $6 == 1' alone.tsv) results/hypotheses.tsv
    EROS_VARIANTS=graph submit -o log -c 1 --wait discover.sbatch "${link[@]}" "${text[@]}" --entity e1 --top 3
    prints 4 grep -c '' results/discover.tsv
    EROS_VARIANTS=single submit -o log -c 1 --wait lora-finetune.sbatch "${link[@]}" "${LEARN[@]}"
    cmp models/text/adapter_model.safetensors results/text/adapter_model.safetensors
}

@test "JSON answers get a name of their own" {
    submit -o log -c 1 --wait hypotheses.sbatch --json
    prints "$(wc -l <data/queries.tsv)" jq -s length results/hypotheses.jsonl
    [ ! -e results/hypotheses.tsv ]
}

@test "the split outlives the path that it began on" {
    job=$(submit -o log -c 1 hypotheses.sbatch --peer-timeout 3 --checkpoint-every 0 \
        --checkpoint-command 'echo paused; until [ -e /var/tmp/go ]; do sleep 0.2; done')
    wait_until 60 grep -x paused log
    wait_until 30 on_node hb5u sh -c 'ss -Htnp src 10.78.0.2 | grep eros-kg'
    sandbox cut hb5u 1
    sleep 4 # longer than the peer may be silent
    on_node cmg-cv16 touch /var/tmp/go
    wait_until 60 grep 'query 576 of 576' log
    sandbox mend hb5u 1
    await_job "$job" COMPLETED
    diff fused.tsv results/hypotheses.tsv
}

@test "a failure of either branch fails the job at once, and its log says why" {
    run ! submit -o log -c 1 --wait hypotheses.sbatch --top 0
    grep -e --top log
    rm models/graph/model.safetensors
    run ! submit -o log -c 1 --wait hypotheses.sbatch
    grep models/graph/model.safetensors log
}

@test "without a text model the graph branch answers, and without a graph model ComplEx" {
    rm -r models/text
    submit -o log -c 1 --wait hypotheses.sbatch
    diff alone.tsv results/hypotheses.tsv
    rm -r models/graph
    submit -o log -c 1 --wait hypotheses.sbatch
    diff <(head -n 1 alone.tsv) <(head -n 1 results/hypotheses.tsv)
    prints "$(($(wc -l <alone.tsv) - 1))" grep -c $'\tcomplex\tno$' results/hypotheses.tsv
}

@test "after a pulled plug the graph branch answers just the queries that are left" {
    job=$(submit -o log -c 1 hypotheses.sbatch "${PAUSE[@]}")
    wait_until 60 grep -x paused log
    sandbox off hb5u
    await_job "$job" COMPLETED
    grep -x 'attempt 2: the graph rung answers' log
    rows=$(grep -c $'\tsplit\tno$' results/hypotheses.tsv)
    ((rows > 0 && rows < $(wc -l <fused.tsv) - 1))
    diff <(head -n $((rows + 1)) fused.tsv) <(head -n $((rows + 1)) results/hypotheses.tsv)
    # The graph branch's last digit depends on a query's place in its batch.
    answered=$(sed -n "$((rows + 1))p" fused.tsv | cut -f 1)
    tail -n +$((answered + 1)) data/queries.tsv >left.tsv
    kg graph predict --model models/graph --entity-text data/entity-text.tsv --queries left.tsv |
        awk -F '\t' -v OFS='\t' -v before="$answered" 'NR > 1 { $1 += before; print }' |
        diff - <(tail -n +$((rows + 2)) results/hypotheses.tsv)
}

@test "discovery on two nodes gives what one process gives, and goes on after a pulled plug" {
    ask=(--entity e1 --top 40)
    kg discover --model models/graph --text models/text --base models/base "${ask[@]}" \
        --entity-text data/entity-text.tsv | sed 's/\ttext\t/\tsplit\t/' >expected.tsv
    submit -o log -c 1 --wait discover.sbatch "${ask[@]}"
    diff expected.tsv results/discover.tsv
    prints 40 grep -c '<article>' results/discover.html
    submit -o log -c 1 --wait discover.sbatch --entity e1 --no-evidence
    prints 11 grep -c '' results/discover.tsv

    cut -f 1 data/entity-text.tsv >data/subjects.txt
    job=$(submit -o log -c 1 discover.sbatch --entities data/subjects.txt --top 2 "${PAUSE[@]}")
    wait_until 60 grep -x paused log
    sandbox off hb5u
    await_job "$job" COMPLETED
    grep -x 'attempt 2: the graph rung answers' log
    grep resuming log
    diff data/subjects.txt <(awk '$1 == 1 { print $2 }' results/discover.tsv)
    prints 48 grep -c '<article>' results/discover.html
}
