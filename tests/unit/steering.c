/* Which nodes a job avoids for the sake of its data, and how its exclusions say so. */
#include "tests/unit/check.h"

#include "lib/job/directives.h"
#include "lib/planner/steering.h"
#include "lib/slurm/exclusions.h"

static struct snapshot_node nodes[4];
static struct snapshot_partition partition = {"main", true, INT_MAX, INT_MAX, 60, 0, false};
static const struct snapshot cluster = {
    .nodes = nodes, .node_count = COUNT_OF(nodes), .partitions = &partition, .partition_count = 1};
static struct placement placement;
static struct shape submitted;
static bool starts_later;

static int reset(void **state __attribute__((unused)))
{
    static const char *const names[] = {"a", "b", "c", "d"};
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        nodes[i] = (struct snapshot_node){.name = names[i],
                                          .known = true,
                                          .usable = true,
                                          .state = "on",
                                          .cpus = 4,
                                          .memory_mib = 8192,
                                          .gpus = 1,
                                          .vram_mib = 8151,
                                          .gpu_types = "card",
                                          .features = i < 2 ? "home" : "lab",
                                          .partitions = "main",
                                          .weight = 1};
    placement = (struct placement){0};
    submitted = shape_unset();
    starts_later = false;
    return 0;
}

/* The nodes that are left to a variant with these options, run together. */
static const char *left_for(const char *options, const char *work, const char *inputs)
{
    static char left[COUNT_OF(nodes) + 1];
    struct error error;
    AUTO_FREE char *script = text_format("#EROS variant only %s", options);
    AUTO(directives_release) struct directives directives;
    assert_int_equal(directives_parse(&directives, script, &error), 0);
    variants_resolve(directives.variants, &submitted);
    struct nodeset avoided =
        steering_nodes_to_avoid(&(struct steering){work, inputs, starts_later},
                                &directives.variants->items[0].shape, &placement, &cluster);
    *left = '\0';
    for (int i = 0; i < cluster.node_count; i++)
        if (!nodeset_has(&avoided, i))
            TEXT_APPEND(left, "%s", nodes[i].name);
    return left;
}

TEST(the_best_holder_of_the_checkpoint_outranks_all_holders_of_inputs)
{
    assert_string_equal(left_for("-N1", NULL, ""), "abcd");
    assert_string_equal(left_for("-N1", "gone", "lost"), "abcd");
    assert_string_equal(left_for("-N1", "", "d,b"), "bd");
    assert_string_equal(left_for("-N1", "c,a", "d,b"), "c");
    nodes[2].usable = false;
    assert_string_equal(left_for("-N1", "c,a", "d,b"), "a");
    assert_string_equal(left_for("-N1", "c", "d,b"), "bd");
}

TEST(a_holder_counts_only_while_it_has_room_for_the_variant)
{
    nodes[1].used_cpus = 2;
    nodes[1].used_memory_mib = 6144;
    nodes[1].used_gpus = 1;
    assert_string_equal(left_for("-c2 --mem=2G", "b", ""), "b");
    assert_string_equal(left_for("-c3", "b", ""), "abcd");
    assert_string_equal(left_for("--mem=3G", "b", ""), "abcd");
    assert_string_equal(left_for("--gpus-per-node=1", "b", "c"), "c");
    nodes[1].used_memory_mib = 8192;
    assert_string_equal(left_for("-c1", "b", ""), "abcd");
    starts_later = true;
    assert_string_equal(left_for("-c4", "b", ""), "b");
}

TEST(a_job_that_has_no_choice_is_not_steered)
{
    assert_string_equal(left_for("-N4", "b", ""), "abcd");
    assert_string_equal(left_for("-N1", "", "a,b,c,d"), "abcd");
    nodes[0].usable = false;
    nodes[2].used_cpus = nodes[3].used_cpus = 4;
    assert_string_equal(left_for("-N1", "b", ""), "abcd");
}

TEST(weights_outrank_inputs_but_not_a_checkpoint)
{
    nodes[1].weight = nodes[2].weight = nodes[3].weight = 5;
    assert_string_equal(left_for("-N1", "", "c"), "abcd");
    assert_string_equal(left_for("-N1", "c", ""), "c");
    assert_string_equal(left_for("-N2", "", "c"), "ac");
    assert_string_equal(left_for("-N2", "", "c,d"), "acd");
    nodes[0].used_cpus = 4;
    assert_string_equal(left_for("-N1", "", "c"), "c");
}

TEST(several_nodes_are_the_holders_and_then_the_lightest)
{
    assert_string_equal(left_for("-N2", "d,c,b", ""), "cd");
    assert_string_equal(left_for("-N2", "d", "b,c"), "bd");
    nodes[0].weight = 2;
    assert_string_equal(left_for("-N2", "d", ""), "bd");
    submitted.nodes = 1;
    submitted.max_nodes = 3;
    assert_string_equal(left_for("", "d", ""), "abcd");
}

TEST(the_wishes_of_the_user_come_first)
{
    assert_string_equal(left_for("-C home", "d,b", ""), "b");
    assert_string_equal(left_for("-N2 -C lab*2", "a", ""), "abcd");
    placement.excluded_nodes = "d";
    assert_string_equal(left_for("-N1", "d", ""), "abcd");
    placement.required_nodes = "a";
    assert_string_equal(left_for("-N1", "c", "b"), "abcd");
    assert_string_equal(left_for("-N2", "c", ""), "ac");
}

static void assert_own(const char *list, const char *expected)
{
    AUTO_FREE char *own = exclusions_without_steering(list);
    assert_string_equal(own, expected);
    assert_int_equal(exclusions_have_steering(list), !text_equal(list, expected));
}

TEST(exclusions_keep_ours_and_the_users_apart)
{
    static const char *const lists[] = {"", "b", "n[1-3,7],lab", "a,", ",a", "a,,b"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        assert_own(lists[i], lists[i]);
        AUTO_FREE char *steered = exclusions_with_steering(lists[i], "b,n[4,6]");
        assert_own(steered, lists[i]);
        AUTO_FREE char *unsteered = exclusions_with_steering(lists[i], NULL);
        assert_string_equal(unsteered, lists[i]);
    }
    assert_own(NULL, "");
    assert_own(",,b,,lab", "lab");
    assert_own("a,,b,,,lab", "a,lab");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_best_holder_of_the_checkpoint_outranks_all_holders_of_inputs,
                               reset),
        cmocka_unit_test_setup(a_holder_counts_only_while_it_has_room_for_the_variant, reset),
        cmocka_unit_test_setup(a_job_that_has_no_choice_is_not_steered, reset),
        cmocka_unit_test_setup(weights_outrank_inputs_but_not_a_checkpoint, reset),
        cmocka_unit_test_setup(several_nodes_are_the_holders_and_then_the_lightest, reset),
        cmocka_unit_test_setup(the_wishes_of_the_user_come_first, reset),
        cmocka_unit_test(exclusions_keep_ours_and_the_users_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
