#!/usr/bin/env bats
# The shipped pytorch.sbatch and train.py, unchanged, with real PyTorch on the sandbox's nodes.

load ../cluster/helpers

# The nodes see none of the machine's user files, so each gets the packages on its own disk.
setup_file() {
    sandbox_up
    [[ -z $(reason_to_skip) ]] || return 0
    local node packages=("${REFERENCE_ENV:?run make check-reference}"/lib/python3*/site-packages)
    for node in hb5u cmg-cv16; do
        cp -al "${packages[0]}" "$EROS_SANDBOX/$node/var/packages" ||
            cp -a "${packages[0]}" "$EROS_SANDBOX/$node/var/packages"
        printf '#!/bin/sh\nexec /usr/bin/python3 -m torch.distributed.run "$@"\n' |
            install -D /dev/stdin "$EROS_SANDBOX/$node/var/bin/torchrun"
    done
}

sbatch_with_torch() {
    # shellcheck disable=SC2016
    as_user user1 sh -c 'PATH=/var/bin:$PATH PYTHONPATH=/var/packages sbatch --parsable -o log "$@"' - "$@"
}

submit() {
    sbatch_with_torch -c 1 pytorch.sbatch --steps 4000 "$@"
}

has_checkpoint() {
    as_root eros status --json | jq -e '.jobs[0].last_checkpoint > 0'
}

@test "a program that loses one of two nodes ends on the other with the undisturbed model" {
    cp "$BATS_TEST_DIRNAME"/../../jobscripts/{pytorch.sbatch,train.py} .
    job=$(submit --checkpoint-every 0.2)
    wait_until 120 has_checkpoint
    sandbox off hb5u
    wait_until 180 job_is "$job" COMPLETED
    grep -x 'variant pair, attempt 1' log
    grep -x '1: starting at step 0' log
    grep -x 'variant single, attempt 2' log
    grep -Ex '0: starting at step [1-9][0-9]*' log

    mv results/model.pt interrupted.pt
    job=$(submit)
    wait_until 120 job_is "$job" COMPLETED
    "$REFERENCE_ENV/bin/python" -c 'import torch
torch.testing.assert_close(torch.load("interrupted.pt"), torch.load("results/model.pt"), atol=1e-4, rtol=0)'
}

@test "torchrun's own options win over what the job exports" {
    [[ -n ${EROS_TEST_LONG-} ]] || skip 'starts PyTorch twenty times; set EROS_TEST_LONG'
    sandbox on hb5u
    cat >sum.py <<'END'
import sys, torch
torch.distributed.init_process_group("gloo")
total = torch.ones(1)
torch.distributed.all_reduce(total)
print(sys.argv[1], int(total))
torch.distributed.destroy_process_group()
END
    cat >job.sh <<'END'
#!/bin/bash -e
#EROS variant pair --nodes=2
#EROS input sum.py
torchrun --nproc_per_node=1 sum.py direct
srun torchrun --standalone sum.py standalone
srun torchrun --nnodes=1 sum.py alone
srun sh -c 'torchrun --nnodes=2 --master_addr=$MASTER_ADDR --node_rank=$SLURM_NODEID sum.py static'
srun torchrun --nnodes=2 --rdzv_backend=c10d --rdzv_endpoint="$MASTER_ADDR:29500" sum.py c10d
srun sh -c 'RANK=$SLURM_PROCID WORLD_SIZE=2 python3 sum.py env'
END
    job=$(sbatch_with_torch job.sh)
    wait_until 400 job_is "$job" COMPLETED
    diff <(grep -Ex '[a-z0-9]+ [0-9]' log) <(printf '%s\n' 'direct 1' 'standalone '{1,1} \
        'alone '{1,1} 'static '{2,2} 'c10d '{2,2} 'env '{2,2})
}

# train_alone COMMANDS: runs train.py here, with an `eros` that is these shell commands.
train_alone() {
    mkdir bin saved
    printf '#!/bin/sh\n%s\n' "$1" >bin/eros && chmod +x bin/eros
    PATH=$PWD/bin:$PATH EROS_CHECKPOINT_DIR=saved RANK=0 WORLD_SIZE=1 GLOO_SOCKET_IFNAME=lo \
        MASTER_ADDR=127.0.0.1 MASTER_PORT=0 timeout 120 "$REFERENCE_ENV/bin/python" \
        "$BATS_TEST_DIRNAME/../../jobscripts/train.py" --out results --checkpoint-every 0
}

@test "a commit that fails ends the program with an error" {
    run -1 train_alone 'echo >>calls; exit 7'
    [[ $output == *"train.py: 'eros checkpoint' failed with status 7"* && $output != *saved* ]]
    prints 1 grep -c '' calls
    [[ ! -e results ]]
}

@test "a commit that the job's SIGTERM ends is made again" {
    # shellcheck disable=SC2016
    run -143 train_alone '! mkdir first || kill -TERM $PPID $$; touch committed'
    [[ $output == *'saved step 1'* && -e committed ]]
}
