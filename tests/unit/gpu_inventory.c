#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>
#undef fail

#include "lib/base/cleanup.h"
#include "lib/gpu/inventory.h"
#include "tests/unit/fake-nvml/fake.h"

static struct gpu_inventory inventory;
static struct error error;

static int reset(void **state)
{
    (void)state;
    fake_nvml = (struct fake_nvml){.cards = {
                                       {.name = "NVIDIA GeForce RTX 5090", .memory_mib = 32607},
                                       {.name = "NVIDIA GeForce RTX 5060", .memory_mib = 8151},
                                       {.name = "NVIDIA GeForce RTX 4070", .memory_mib = 12282},
                                   }};
    return unsetenv("EROS_PLACEHOLDER_GPU");
}

static void unlike_cards_report_the_smallest(void **state)
{
    (void)state;
    assert_int_equal(gpu_inventory_read(&inventory, &error), 0);
    assert_int_equal(inventory.count, 3);
    assert_string_equal(inventory.model, "NVIDIA GeForce RTX 5060");
    assert_int_equal(inventory.memory_mib, 8151);
    assert_false(inventory.placeholder);
    assert_int_equal(fake_nvml.open_sessions, 0);
}

static void a_missing_driver_is_an_error(void **state)
{
    (void)state;
    fake_nvml.driver_missing = true;
    assert_int_equal(gpu_inventory_read(&inventory, &error), -1);
    assert_string_equal(error.text, "NVML cannot start: Driver Not Loaded");
    assert_int_equal(fake_nvml.open_sessions, 0);
}

static void a_lost_card_is_an_error(void **state)
{
    (void)state;
    fake_nvml.cards[1].lost = true;
    assert_int_equal(gpu_inventory_read(&inventory, &error), -1);
    assert_string_equal(error.text, "NVML cannot read GPU 1: GPU is lost");
    assert_int_equal(inventory.count, 0);
    assert_int_equal(fake_nvml.open_sessions, 0);
}

static void a_placeholder_stands_in_for_the_cards(void **state)
{
    (void)state;
    setenv("EROS_PLACEHOLDER_GPU", "Acme, Inc. X1,4096", 1);
    assert_int_equal(gpu_inventory_read(&inventory, &error), 0);
    assert_int_equal(inventory.count, 1);
    assert_string_equal(inventory.model, "Acme, Inc. X1");
    assert_int_equal(inventory.memory_mib, 4096);
    assert_true(inventory.placeholder);
}

static void a_malformed_placeholder_is_an_error(void **state)
{
    (void)state;
    const char *texts[] = {"X1", "X1,", ",8151", "X1,8G", "X1,-1", "X1,99999999999"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        setenv("EROS_PLACEHOLDER_GPU", texts[i], 1);
        assert_int_equal(gpu_inventory_read(&inventory, &error), -1);
        assert_non_null(strstr(error.text, texts[i]));
    }
}

static void repeated_looks_share_one_session_and_see_a_card_go(void **state)
{
    (void)state;
    struct nvml *session = NULL;
    assert_int_equal(gpu_inventory_look(&inventory, &session, &error), 0);
    assert_int_equal(gpu_inventory_look(&inventory, &session, &error), 0);
    fake_nvml.cards[1].lost = true;
    assert_int_equal(gpu_inventory_look(&inventory, &session, &error), -1);
    assert_int_equal(fake_nvml.starts, 1);
    nvml_close(&session);
    assert_int_equal(fake_nvml.open_sessions, 0);
}

static void load_is_still_seen_after_the_clock_is_set_back(void **state)
{
    (void)state;
    AUTO(nvml_close) struct nvml *session = NULL;
    static struct nvml_usage usage;
    fake_nvml.cards[0].processes[0] = (struct fake_process){.pid = 7, .load = 60};
    assert_int_equal(nvml_open(&session, &error), 0);
    assert_int_equal(nvml_usage_read(session, 0, &usage, &error), 0);
    usage.sampled_until += 1000000ULL * 3600 * 9;
    assert_int_equal(nvml_usage_read(session, 0, &usage, &error), 0);
    assert_int_equal(usage.processes[0].load, 60);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(unlike_cards_report_the_smallest, reset),
        cmocka_unit_test_setup(a_missing_driver_is_an_error, reset),
        cmocka_unit_test_setup(a_lost_card_is_an_error, reset),
        cmocka_unit_test_setup(repeated_looks_share_one_session_and_see_a_card_go, reset),
        cmocka_unit_test_setup(load_is_still_seen_after_the_clock_is_set_back, reset),
        cmocka_unit_test_setup(a_placeholder_stands_in_for_the_cards, reset),
        cmocka_unit_test_setup(a_malformed_placeholder_is_an_error, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
