/* Every operation against its float64 reference, on the CPU and in the emulated CUDA path. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "kernels/check/check.h"

static void expect_agreement(const struct check_case *which, enum device_kind kind, bool large)
{
    struct device *device = device_open(kind, large ? 3 : 1);
    struct check_result result = check_run(which, device, large, 1);
    if (result.failure[0])
        fail_msg("%s on %s: %s", which->name, device_name(device), result.failure);
    assert_null(device_fault(device));
    assert_int_equal(device_bytes(device), 0);
    device_close(device);
}

static void agrees_with_reference(void **state)
{
    expect_agreement(*state, DEVICE_CPU, false);
    expect_agreement(*state, DEVICE_CPU, true);
    expect_agreement(*state, DEVICE_CUDA, false);
}

#define OP_TEST(name)                                                                              \
    {#name, agrees_with_reference, NULL, NULL, &(struct check_case){#name, check_##name}},

int main(void)
{
    struct CMUnitTest tests[] = {ALL_OPS(OP_TEST)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
