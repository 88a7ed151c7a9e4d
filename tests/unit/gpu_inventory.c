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

static struct nvml_usage usage;

static void read_usage(void)
{
    AUTO(nvml_close) struct nvml *session = NULL;
    assert_int_equal(nvml_open(&session, &error), 0);
    assert_int_equal(nvml_usage_read(session, 1, &usage, &error), 0);
}

static void every_engine_counts_as_load(void **state)
{
    (void)state;
    struct fake_process *processes = fake_nvml.cards[1].processes;
    processes[0] = (struct fake_process){.pid = 7, .memory_mib = 600, .load = 40, .draws = true};
    processes[1] = (struct fake_process){.pid = 8, .load = 3, .decoder = 9};
    processes[2] = (struct fake_process){.pid = 9, .encoder = 30};
    processes[3] = (struct fake_process){.pid = 10, .jpeg = 70};
    for (int is_old = 0; is_old < 2; is_old++) {
        fake_nvml.old_driver = is_old;
        read_usage();
        assert_true(usage.has_processes && usage.has_loads);
        assert_int_equal(usage.free_mib, 8151 - FAKE_RESERVED_MIB - 600);
        assert_int_equal(usage.count, 4);
        /* Those that compute come first. */
        const struct nvml_process *found = usage.processes;
        assert_true(found[0].load == 9 && found[0].video_load == 9 && !found[0].draws);
        assert_true(found[1].load == 30 && found[1].video_load == 30);
        assert_int_equal(found[2].load, is_old ? 0 : 70);
        assert_true(found[3].load == 40 && found[3].video_load == 0 && found[3].draws);
        assert_int_equal(found[3].memory_mib, 600);
    }
}

static void a_load_above_the_whole_is_not_believed(void **state)
{
    (void)state;
    fake_nvml.cards[1].processes[0] = (struct fake_process){.pid = 7, .load = 4000000};
    read_usage();
    assert_true(usage.count == 1 && usage.processes[0].load == 0);
}

static void no_failure_of_an_optional_query_is_a_fault(void **state)
{
    (void)state;
    fake_nvml.cards[1].processes[0] = (struct fake_process){.pid = 7, .load = 60};
    /* Not supported, no permission, too many, a time-out, no such function, unknown. */
    const int statuses[] = {3, 4, 7, 10, 13, 999};
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        fake_nvml.cards[1].optional_status = statuses[i];
        assert_int_equal(gpu_inventory_read(&inventory, &error), 0);
        assert_int_equal(inventory.count, 3);
        read_usage();
        assert_int_equal(usage.total_mib, 8151);
        assert_int_equal(usage.has_processes, statuses[i] == 3);
        assert_false(usage.has_loads);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(unlike_cards_report_the_smallest, reset),
        cmocka_unit_test_setup(a_missing_driver_is_an_error, reset),
        cmocka_unit_test_setup(a_lost_card_is_an_error, reset),
        cmocka_unit_test_setup(repeated_looks_share_one_session_and_see_a_card_go, reset),
        cmocka_unit_test_setup(every_engine_counts_as_load, reset),
        cmocka_unit_test_setup(a_load_above_the_whole_is_not_believed, reset),
        cmocka_unit_test_setup(no_failure_of_an_optional_query_is_a_fault, reset),
        cmocka_unit_test_setup(a_placeholder_stands_in_for_the_cards, reset),
        cmocka_unit_test_setup(a_malformed_placeholder_is_an_error, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
