#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>
#undef fail

#include "lib/base/cleanup.h"
#include "lib/job/directives.h"
#include "lib/planner/demand.h"

#define PAIR_OR_SINGLE "#EROS variant pair --nodes=2\n#EROS variant single --nodes=1\n"
#define NODE_COUNT 3

/*
 * Nodes are letters: O is on, and of those that are off, - cannot be woken, w can, and W is waking.
 * The last has the large card.
 */
static void assert_wakes(const char *script, const char *before, const char *after, int variant)
{
    static const char letters[] = {
        [PROSPECT_NONE] = '-', [PROSPECT_WAKEABLE] = 'w', [PROSPECT_WAKING] = 'W', '\0'};
    struct error error;
    AUTO(directives_release) struct directives directives = {0};
    struct shape base = shape_unset();
    assert_int_equal(directives_parse(&directives, script, &error), 0);
    variants_resolve(directives.variants, &base);

    struct snapshot_partition partition = {
        .name = "all", .is_default = true, .max_nodes = NODE_COUNT, .max_minutes = 60};
    struct snapshot_node nodes[NODE_COUNT];
    enum prospect prospects[NODE_COUNT];
    for (int i = 0; i < NODE_COUNT; i++) {
        nodes[i] = (struct snapshot_node){.name = (const char *[]){"a", "b", "c"}[i],
                                          .known = true,
                                          .usable = before[i] == 'O',
                                          .state = "off",
                                          .cpus = 4,
                                          .memory_mib = 4096,
                                          .gpus = 1,
                                          .vram_mib = i == NODE_COUNT - 1 ? 32607 : 8151,
                                          .gpu_types = "",
                                          .features = "power_on",
                                          .partitions = "all"};
        prospects[i] = nodes[i].usable ? PROSPECT_NONE : strchr(letters, before[i]) - letters;
    }
    struct snapshot snapshot = {
        .nodes = nodes, .node_count = NODE_COUNT, .partitions = &partition, .partition_count = 1};
    assert_int_equal(plan_wakes(directives.variants, &(struct placement){0}, &snapshot, prospects),
                     variant);
    for (int i = 0; i < NODE_COUNT; i++)
        assert_int_equal(nodes[i].usable ? 'O' : letters[prospects[i]], after[i]);
}

static void no_more_are_woken_than_the_best_variant_needs(void **state)
{
    (void)state;
    assert_wakes(PAIR_OR_SINGLE, "www", "WWw", 0);
    assert_wakes(PAIR_OR_SINGLE, "wwO", "WwO", 0);
    assert_wakes(PAIR_OR_SINGLE, "wWW", "wWW", 0);
}

static void a_lesser_variant_is_worth_a_wake(void **state)
{
    (void)state;
    assert_wakes(PAIR_OR_SINGLE, "-w-", "-W-", 1);
}

static void none_is_woken_in_vain(void **state)
{
    (void)state;
    assert_wakes("#EROS variant pair --nodes=2\n", "-w-", "-w-", NO_VARIANT);
}

static void the_node_with_the_right_card_is_woken(void **state)
{
    (void)state;
    assert_wakes("#EROS variant large --gpus-per-node=1 --vram=24G\n", "www", "wwW", 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_more_are_woken_than_the_best_variant_needs),
        cmocka_unit_test(a_lesser_variant_is_worth_a_wake),
        cmocka_unit_test(none_is_woken_in_vain),
        cmocka_unit_test(the_node_with_the_right_card_is_woken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
