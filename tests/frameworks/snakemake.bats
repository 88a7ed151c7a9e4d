#!/usr/bin/env bats

load recipe

setup_file() {
    sandbox_up --accounting
}

@test "a Snakemake pipeline outlasts the loss of a node, and is then up to date" {
    run_sweep Snakemake
    each_step_was_done_once <report.txt
    prints 5 grep -c 'has been submitted with SLURM jobid' "$PRINTED.errors"
    run -0 in_project "$(<"$BATS_FILE_TMPDIR/command")"
    [[ $output == *'Nothing to be done'* ]]
}
