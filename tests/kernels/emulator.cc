/* The emulator is worth trusting only if it catches these planted mistakes. */
#include "kernels/cuda/backend.cuh"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

extern "C" {
#include <cmocka.h>
}

static __global__ void reverse_kernel(float *values, bool with_barrier)
{
    float *shared = dynamic_shared();
    shared[threadIdx.x] = static_cast<float>(threadIdx.x);
    if (with_barrier)
        __syncthreads();
    values[threadIdx.x] = shared[BLOCK - 1 - threadIdx.x];
}

static void exposes_a_missing_barrier(void **)
{
    struct device *device = device_open(DEVICE_CUDA, 1);
    float *values = DEVICE_NEW(device, float, BLOCK), first = 0;
    for (bool with_barrier : {true, false}) {
        launch(device, reverse_kernel, {1, BLOCK, BLOCK * sizeof(float)}, values, with_barrier);
        device_download(device, &first, values, sizeof first);
        assert_true(with_barrier ? first == BLOCK - 1 : isnan(first));
    }
    device_close(device);
}

static void exposes_a_stray_write(void **)
{
    struct device *device = device_open(DEVICE_CUDA, 1);
    launch(device, reverse_kernel, {1, BLOCK, BLOCK * sizeof(float)},
           DEVICE_NEW(device, float, BLOCK - 1), true);
    device_wait(device);
    assert_non_null(strstr(device_fault(device), "wrote outside its allocation"));
    device_close(device);
}

static void keeps_the_host_out_of_device_memory(void **)
{
    pid_t child = fork();
    if (child == 0) {
        rlimit no_core = {0, 0};
        setrlimit(RLIMIT_CORE, &no_core);
        signal(SIGSEGV, SIG_DFL);
        _exit(*DEVICE_NEW(device_open(DEVICE_CUDA, 1), volatile char, 1));
    }
    int status = 0;
    waitpid(child, &status, 0);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(exposes_a_missing_barrier),
        cmocka_unit_test(exposes_a_stray_write),
        cmocka_unit_test(keeps_the_host_out_of_device_memory),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
