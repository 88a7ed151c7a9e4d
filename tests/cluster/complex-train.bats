#!/usr/bin/env bats
# The shipped job script, unchanged, with the real workload.

load helpers

setup_file() {
    sandbox_up
}

# Eight groups of six; every member knows the rest of its group.
setup() {
    cluster_setup
    as_user user1 mkdir data
    awk 'BEGIN {
        for (a = 0; a < 48; a++)
            for (b = 0; b < 48; b++)
                if (a != b && a % 8 == b % 8) {
                    file = a > b || ++n % 5 ? "train" : n % 10 ? "valid" : "test"
                    print "e" a "\tknows\te" b >("data/" file ".tsv")
                }
    }'
}

submit() {
    as_user user1 sbatch --wait -o log -c 1 "$BATS_TEST_TMPDIR/complex-train.sbatch" "$@"
}

# train "REG REG": a penalty of 100 ruins the model.
train() {
    cp "$BATS_TEST_DIRNAME/../../jobscripts/complex-train.sbatch" .
    COMPLEX_REGS=$1 submit --rank 8 --epochs 30 --batch 50 "${@:2}"
}

kept_good_model() {
    jq -e '.settings.reg == 0.01 and .valid.mrr > 0.9' results/metrics.json
    prints user1 as_root stat -c %U results/model.safetensors
}

@test "two nodes train two settings, and keep the better from either node" {
    for regs in '0.01 100' '100 0.01'; do
        rm -rf log results
        train "$regs"
        grep -x 'variant pair, attempt 1' log
        grep -E '^0: reg .* on cmg-cv16$' log
        grep -E '^1: reg .* on hb5u$' log
        kept_good_model
    done
}

@test "a failed training fails the job, and its log says why" {
    run ! train '0.01 100' --rank 0
    grep -e --rank log
    [[ ! -e results/metrics.json ]]
}

@test "a commit that fails on one node fails the job, and its log says why" {
    # shellcheck disable=SC2016
    run -1 train '0.01 100' --checkpoint-every 0 --checkpoint-command '[ $SLURM_PROCID = 0 ]'
    grep '^1: .* is not committed$' log
    [[ ! -e results/metrics.json ]]
}

@test "one node trains the first setting" {
    sandbox halt cmg-cv16
    train '0.01 100'
    grep -x 'variant single, attempt 1' log
    run ! grep 'reg 100' log
    kept_good_model
}
