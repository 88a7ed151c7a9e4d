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

static __global__ void reverse_kernel(float *values, float mark, bool with_barrier)
{
    __shared__ float shared[BLOCK];
    shared[threadIdx.x] = mark;
    if (with_barrier)
        __syncthreads();
    values[threadIdx.x] = shared[BLOCK - 1 - threadIdx.x];
}

static __global__ void wide_kernel(const float *from, float4 *to)
{
    *to = *reinterpret_cast<const float4 *>(from);
}

static int open_card(void **state)
{
    *state = device_open(DEVICE_CUDA, 1);
    return 0;
}

static int close_card(void **state)
{
    device_close(static_cast<device *>(*state));
    return 0;
}

static void assert_fault(device *card, const char *text)
{
    device_wait(card);
    assert_non_null(device_fault(card));
    assert_non_null(strstr(device_fault(card), text));
}

static void assert_killed(const std::function<void()> &mistake)
{
    pid_t child = fork();
    if (child == 0) {
        rlimit no_core = {0, 0};
        setrlimit(RLIMIT_CORE, &no_core);
        for (int number : {SIGSEGV, SIGILL, SIGTRAP})
            signal(number, SIG_DFL);
        mistake();
        _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    assert_true(WIFSIGNALED(status));
}

static void exposes_a_missing_barrier(void **state)
{
    auto *card = static_cast<device *>(*state);
    float *values = DEVICE_NEW(card, float, BLOCK), mark = 0, first = 0;
    for (bool with_barrier : {true, false}) {
        launch(card, reverse_kernel, {1}, values, ++mark, with_barrier);
        device_download(card, &first, values, sizeof first);
        assert_int_equal(first == mark, with_barrier);
    }
}

static void exposes_a_stray_write(void **state)
{
    auto *card = static_cast<device *>(*state);
    launch(card, reverse_kernel, {1}, DEVICE_NEW(card, float, BLOCK - 1), 1.0f, true);
    assert_fault(card, "wrote outside its allocation");
}

static void exposes_a_misaligned_load(void **state)
{
    auto *card = static_cast<device *>(*state);
    auto load_from = [&](int offset) {
        launch(card, wide_kernel, {1, 1}, DEVICE_NEW(card, float, 8) + offset,
               DEVICE_NEW(card, float4, 1));
        device_wait(card);
    };
    load_from(4);
    assert_killed([&] { load_from(2); });
}

static void keeps_the_host_out_of_device_memory(void **state)
{
    assert_killed([&] { _exit(*DEVICE_NEW(static_cast<device *>(*state), volatile char, 1)); });
}

static void keeps_kernels_out_of_host_memory(void **state)
{
#if !__has_builtin(__builtin_clear_padding)
    skip();
#endif
    auto *card = static_cast<device *>(*state);
    int32_t row_on_host = 0;
    gather_rows op = {DEVICE_NEW(card, float, 1), &row_on_host, DEVICE_NEW(card, float, 1), 1, 1};
    op_gather_rows(card, &op);
    assert_fault(card, "given host memory");
}

static void refuses_a_product_that_overwrites_its_factor(void **state)
{
    auto *card = static_cast<device *>(*state);
    struct matmul op = {};
    op.a = op.c = DEVICE_NEW(card, float, 4);
    op.b = DEVICE_NEW(card, float, 4);
    op.m = op.n = op.k = 2;
    op_matmul(card, &op);
    assert_fault(card, "cuBLAS failed");
}

static void exposes_a_buffer_reused_during_its_copy(void **state)
{
    auto *card = static_cast<device *>(*state);
    int *on_card = DEVICE_NEW(card, int, 2), buffer = 1, arrived[2];
    device_upload(card, on_card, &buffer, sizeof buffer);
    buffer = 2;
    cudaMemcpyAsync(on_card + 1, &buffer, sizeof buffer, cudaMemcpyHostToDevice,
                    cuda_of(card)->stream);
    buffer = 3;
    device_download(card, arrived, on_card, sizeof arrived);
    assert_int_equal(arrived[0], 1);
    assert_int_equal(arrived[1], 3);
}

static void exposes_a_missing_wait_between_streams(void **state)
{
    auto *card = static_cast<device *>(*state);
    int *on_card = DEVICE_NEW(card, int, 1), arrived = 0;
    device_wait(card);
    cudaStream_t other = nullptr;
    cudaEvent_t written = nullptr;
    cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&written, cudaEventDisableTiming);
    cudaMemsetAsync(on_card, 0xff, sizeof *on_card, other);
    cudaEventRecord(written, other);
    device_download(card, &arrived, on_card, sizeof arrived);
    assert_int_equal(arrived, 0);
    cudaStreamWaitEvent(cuda_of(card)->stream, written);
    device_download(card, &arrived, on_card, sizeof arrived);
    assert_int_equal(arrived, -1);
    cudaEventDestroy(written);
    cudaStreamDestroy(other);
}

static void refuses_a_wait_in_a_replay(void **state)
{
    auto *card = static_cast<device *>(*state);
    replay step = {};
    for (int run = 0; run < 2; run++)
        device_replay(
            card, &step, [](void *waiting) { device_wait(static_cast<device *>(waiting)); }, card);
    assert_fault(card, "capturing");
}

#define CARD_TEST(name) cmocka_unit_test_setup_teardown(name, open_card, close_card)

int main()
{
    const CMUnitTest tests[] = {
        CARD_TEST(exposes_a_missing_barrier),
        CARD_TEST(exposes_a_stray_write),
        CARD_TEST(exposes_a_misaligned_load),
        CARD_TEST(keeps_the_host_out_of_device_memory),
        CARD_TEST(keeps_kernels_out_of_host_memory),
        CARD_TEST(refuses_a_product_that_overwrites_its_factor),
        CARD_TEST(exposes_a_buffer_reused_during_its_copy),
        CARD_TEST(exposes_a_missing_wait_between_streams),
        CARD_TEST(refuses_a_wait_in_a_replay),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
