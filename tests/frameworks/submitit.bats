#!/usr/bin/env bats

load recipe

setup_file() {
    sandbox_up --accounting
}

@test "a submitit array returns every result, and the task that lost its node goes on from its save" {
    run_sweep submitit
    grep '^seed' "$PRINTED" | each_step_was_done_once
    # sbatch and srun are given the same log, which has the lines of both attempts once.
    prints 2 grep -c 'Starting with JobEnvironment' logs/*_1_0_log.out
    prints 1 grep -c 'Job completed successfully' logs/*_1_0_log.out
}
