/* The allocator, and that the comparison with a reference can fail. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "kernels/check/check.h"

static void counts_bytes_and_their_peak(void **state)
{
    (void)state;
    for (enum device_kind kind = DEVICE_CPU; kind <= DEVICE_PLAN; kind++) {
        struct device *device = device_open(kind, 1);
        float *first = DEVICE_NEW(device, float, 1000);
        assert_non_null(DEVICE_NEW(device, int32_t, 10));
        device_free(device, first);
        assert_int_equal(device_bytes(device), 40);
        assert_int_equal(device_peak_bytes(device), 4040);
        assert_null(device_fault(device));
        device_close(device);
    }
}

static void keeps_its_first_fault(void **state)
{
    (void)state;
    struct device *device = device_open(DEVICE_CUDA, 1);
    assert_null(device_alloc(device, 1000000, 1000000));
    op_matmul(device, &(struct matmul){.m = 1, .n = 1, .k = 1});
    assert_null(device_alloc(device, 1, 1));
    assert_non_null(strstr(device_fault(device), "1000000 MB more are needed"));
    device_close(device);
}

static void leave_unwritten(struct check *check)
{
    check_compare(check, "out", check_output(check, 3), INFINITY);
}

static void miss_one_element(struct check *check)
{
    struct floats array = check_input(check, 1000, 1, 2);
    array.expected[777] += 1e-3;
    check_compare(check, "out", array, CHECK_FP32);
}

static void compare_nothing(struct check *check)
{
    (void)check;
}

static void wrong_results_never_pass(void **state)
{
    (void)state;
    static const struct check_case cases[] = {{"out[0] is nan", leave_unwritten},
                                              {"out[777] is", miss_one_element},
                                              {"nothing was compared", compare_nothing}};
    struct device *device = device_open(DEVICE_CPU, 1);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct check_result result = check_run(&cases[i], device, false, 0);
        assert_non_null(strstr(result.failure, cases[i].name));
    }
    device_close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_bytes_and_their_peak),
        cmocka_unit_test(keeps_its_first_fault),
        cmocka_unit_test(wrong_results_never_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
