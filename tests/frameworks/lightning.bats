#!/usr/bin/env bats

load recipe

setup_file() {
    sandbox_up
}

@test "Lightning goes on from its last save on another node, and ends with the undisturbed model" {
    cp "$BATS_TEST_DIRNAME/halfway.py" .
    cp "$BATS_TEST_DIRNAME/lightning_model.py" model.py
    make_project Lightning
    start_recipe
    pull_plug_once_saved ls checkpoints/epoch=2-step=30.ckpt
    finish_recipe
    diff <(grep '^attempt . of' train.log) \
        <(seq -f 'attempt 1 of 1 does step %g' 35 && seq -f 'attempt 2 of 1 does step %g' 31 60)

    in_project 'mkdir alone && cd alone && python ../train.py'
    in_project 'python -' <<'END'
import torch
ours, alone = (torch.load(f"{folder}/final.ckpt") for folder in (".", "alone"))
assert alone["global_step"] == 60
torch.testing.assert_close(ours["state_dict"], alone["state_dict"])
END
}
