#!/usr/bin/env bats
# eros-gpu-test, with a stand-in for the driver. Its kernel is only assembled here, not run.

bats_require_minimum_version 1.5.0

gpu_test() {
    LD_LIBRARY_PATH=${EROS_BUILD:?run make check}/tests/unit/fake-cuda/.libs "$EROS_BUILD/eros-gpu-test"
}

@test "sound cards pass, with no library of the toolkit" {
    gpu_test
    run -0 ldd "$EROS_BUILD/eros-gpu-test"
    [[ $output != *libcu[db]* ]]
}

@test "a driver that does not start, and one wrong bit, are named" {
    FAKE_CUDA=asleep run -1 gpu_test
    [[ $output == *'cuInit gave CUDA_ERROR_UNKNOWN (999)' ]]
    FAKE_CUDA=wrong run -1 gpu_test
    [[ $output == *'card 1: its result is wrong at cell 77' ]]
}

@test "NVIDIA's assembler accepts the kernel" {
    PATH=$PATH:/usr/local/cuda/bin
    command -v ptxas || skip 'this needs the CUDA Toolkit'
    cd "$BATS_TEST_TMPDIR"
    grep -azoP '(?s)\.version 6.*' "$EROS_BUILD/eros-gpu-test" | tr -d '\0' >kernel.ptx
    ptxas --warning-as-error --gpu-name sm_75 kernel.ptx -o kernel.cubin
    grep -qa fill kernel.cubin
}
