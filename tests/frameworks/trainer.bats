#!/usr/bin/env bats

load recipe

setup_file() {
    sandbox_up
}

@test "Trainer under torchrun goes from two nodes to one, and ends with the undisturbed model" {
    cp "$BATS_TEST_DIRNAME/halfway.py" .
    cp "$BATS_TEST_DIRNAME/trainer_model.py" model.py
    make_project "Hugging Face's Trainer"
    start_recipe
    pull_plug_once_saved ls out/checkpoint-30/{trainer_state.json,rng_state_0.pth,rng_state_1.pth}
    finish_recipe
    diff <(grep '^attempt . of' train.log) \
        <(seq -f 'attempt 1 of 2 does step %g' 35 && seq -f 'attempt 2 of 1 does step %g' 31 60)
    diff <(jq '.log_history[].step' out/checkpoint-60/trainer_state.json) <(seq 60)

    in_project 'mkdir alone && cd alone && WORLD_SIZE=1 EROS_DEVICE=cpu python ../train.py'
    in_project 'python -' <<'END'
from safetensors.numpy import load_file
from numpy.testing import assert_allclose
ours, alone = load_file("final/model.safetensors"), load_file("alone/final/model.safetensors")
assert alone["steps"] == 60
for name in alone:
    assert_allclose(ours[name], alone[name], atol=1e-5, rtol=0)
END
}
