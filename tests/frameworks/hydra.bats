#!/usr/bin/env bats

load recipe

setup_file() {
    sandbox_up --accounting
}

@test "a Hydra sweep fills each run's folder, and the run that lost its node goes on from its save" {
    run_sweep Hydra
    awk 1 multirun/*/*/[0-3]/result.txt | each_step_was_done_once
    grep -x -- '- seed=2' multirun/*/*/1/.hydra/overrides.yaml
}
