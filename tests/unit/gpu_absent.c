/* A program of its own, since the other GPU tests have the fake NVML linked in. */
#include <dlfcn.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>
#undef fail

#include "lib/gpu/inventory.h"

static void a_host_without_nvml_has_no_cards(void **state)
{
    (void)state;
    if (dlopen("libnvidia-ml.so.1", RTLD_LAZY)) {
        print_message("this host has NVML\n");
        skip();
    }
    unsetenv("EROS_PLACEHOLDER_GPU");
    struct gpu_inventory inventory = {.count = 7};
    struct error error;
    assert_int_equal(gpu_inventory_read(&inventory, &error), 0);
    assert_int_equal(inventory.count, 0);
    assert_string_equal(inventory.model, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_host_without_nvml_has_no_cards)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
