/* Variant choice, constraints, features and the snapshot. */
#include "tests/unit/check.h"

#include <utime.h>

#include "lib/base/file.h"
#include "lib/base/units.h"
#include "lib/config/features.h"
#include "lib/job/constraint.h"
#include "lib/job/directives.h"
#include "lib/planner/planner.h"

#define BY_COUNT "#EROS variant pair -N2 --gpus-per-node=1\n#EROS variant single -N1\n"
#define BY_CARD "#EROS variant large --vram=32G\n#EROS variant small --vram=8G\n"

static struct error error;
static struct snapshot_node nodes[3];
static struct snapshot_partition partitions[2];
static struct snapshot cluster;
static struct placement placement;
static struct plan plan;

static struct snapshot_node node(const char *name, int vram_mib, const char *features)
{
    return (struct snapshot_node){.name = name,
                                  .known = true,
                                  .usable = true,
                                  .state = "on",
                                  .cpus = 8,
                                  .memory_mib = 16384,
                                  .gpus = 1,
                                  .vram_mib = vram_mib,
                                  .gpu_types = "card",
                                  .features = features,
                                  .partitions = "main,short"};
}

static int reset(void **state __attribute__((unused)))
{
    nodes[0] = node("a", 32607, "rtx5090,vram_32g,home");
    nodes[1] = node("b", 8151, "rtx5060,vram_8g,home");
    nodes[2] = node("c", 8151, "rtx5060,vram_8g,lab");
    partitions[0] = (struct snapshot_partition){"main", true, INT_MAX, INT_MAX, 60, 512, true};
    partitions[1] = (struct snapshot_partition){"short", false, 1, 60, 60, 0, false};
    cluster = (struct snapshot){
        .nodes = nodes, .node_count = 3, .partitions = partitions, .partition_count = 2};
    placement = (struct placement){0};
    return 0;
}

static void switch_off(int index)
{
    nodes[index].usable = false;
    nodes[index].state = "off";
    nodes[index].away = true;
}

static struct variants *variants_for(const char *script, struct shape base)
{
    AUTO(directives_release) struct directives directives;
    assert_int_equal(directives_parse(&directives, script, &error), 0);
    struct variants *variants = directives.variants;
    directives.variants = NULL;
    variants_resolve(variants, &base);
    return variants;
}

static int choice_for(const char *script)
{
    AUTO_FREE struct variants *variants = variants_for(script, shape_unset());
    plan_job(&plan, variants, &placement, &cluster);
    return plan.chosen;
}

TEST(the_choice_follows_the_nodes_that_are_on)
{
    switch_off(0);
    assert_int_equal(choice_for(BY_COUNT), 0);
    switch_off(1);
    assert_int_equal(choice_for(BY_COUNT), 1);
    assert_string_equal(plan.reasons[0], "needs 2 nodes, 1 can take work (a and b are off)");
    switch_off(2);
    assert_int_equal(choice_for(BY_COUNT), NO_VARIANT);
    assert_int_equal(plan.fallback, 1);
    assert_false(plan.hopeless);
}

TEST(cards_count_to_the_nearest_gibibyte)
{
    assert_int_equal(choice_for(BY_CARD), 0);
    switch_off(0);
    assert_int_equal(choice_for(BY_CARD), 1);
    assert_int_equal(choice_for("#EROS variant more --vram=8.1G"), NO_VARIANT);
}

TEST(a_hopeless_job_is_explained_with_the_numbers)
{
    static const char *const cases[][2] = {
        {"-N4", "needs 4 nodes; the cluster has 3 that suit it"},
        {"-N2 --vram=32G", "needs 2 nodes; the cluster has 1 that suit it"},
        {"--gpus-per-node=2", "needs 2 GPUs a node; the most on any node is 1"},
        {"--gpus-per-node=h100:1", "needs a GPU of type h100; no node has one"},
        {"--vram=80G", "needs 80 GiB a card; the largest card has 32 GiB"},
        {"-c9", "needs 9 CPUs a node; the most on a suitable node is 8"},
        {"--mem=17G", "needs 17408 MiB a node; the most on a suitable node is 16384"},
        {"-C lab&rtx5090", "the nodes do not meet its constraint lab&rtx5090"},
        {"-N2 -C lab*2", "the nodes do not meet its constraint lab*2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *script = text_format("#EROS variant only %s", cases[i][0]);
        assert_int_equal(choice_for(script), NO_VARIANT);
        assert_true(plan.hopeless);
        assert_string_equal(plan.reasons[0], cases[i][1]);
    }
}

TEST(nothing_is_hopeless_while_a_node_is_unknown)
{
    nodes[2].known = false;
    assert_int_equal(choice_for("#EROS variant only --vram=80G"), NO_VARIANT);
    assert_false(plan.hopeless);
    cluster = (struct snapshot){0};
    assert_int_equal(choice_for(BY_COUNT), NO_VARIANT);
    assert_false(plan.hopeless);
}

TEST(the_least_shape_is_within_what_any_permitted_variant_is)
{
    AUTO_FREE struct variants *variants =
        variants_for("#EROS variant pair -N2 --gpus-per-node=2 -c2 --mem=0 -t30\n"
                     "#EROS variant single -N1 --gpus-per-node=1 -c4 --mem=8G -t90\n"
                     "#EROS variant cpu -N1 -c8 --mem=4G -t600\n"
                     "#EROS variant quick -N1 -c1 --mem=1G -t1\n",
                     shape_unset());
    TEXT_PUT(variants->items[3].refusal, "too quick");
    assert_int_equal(variants_refused(variants), 1U << 3);
    struct shape least = variants_least(variants);
    assert_int_equal(least.nodes, 1);
    assert_int_equal(least.max_nodes, 1);
    assert_int_equal(least.gpus_per_node, 1);
    assert_int_equal(least.cpus_per_task, 2);
    assert_int_equal(least.memory_mib, 4096);
    assert_int_equal(least.minutes, 30);
}

TEST(only_a_forbidden_variant_keeps_its_refusal_in_the_record)
{
    AUTO_FREE struct variants *variants = variants_for(BY_COUNT, shape_unset());
    TEXT_PUT(variants->items[0].refusal, "one node only");
    TEXT_PUT(variants->items[1].refusal, "over a limit");
    variants->items[0].is_forbidden = true;
    AUTO_JSON json_object *record = variants_to_json(variants);
    AUTO_FREE struct variants *read = variants_from_json(record, &error);
    placement.refused = variants_refused(read);
    plan_job(&plan, read, &placement, &cluster);
    assert_int_equal(plan.chosen, 1);
    assert_string_equal(plan.reasons[0], "one node only");
    struct allocation two = {"main", "a,b", 2, 16, 1, 0, MINUTES_UNLIMITED, 0, false, false};
    assert_int_equal(plan_allocation(read, &two, &cluster), NO_VARIANT);
    read->items[0].is_forbidden = false;
    assert_int_equal(plan_allocation(read, &two, &cluster), 0);
}

TEST(partitions_node_lists_and_refusals_limit_the_choice)
{
    placement = (struct placement){.partitions = "short"};
    assert_int_equal(choice_for(BY_COUNT), 1);
    assert_string_equal(plan.reasons[0], "needs 2 nodes; partition short allows 1");
    assert_int_equal(choice_for("#EROS variant long -t61"), NO_VARIANT);
    placement = (struct placement){.partitions = "short,main"};
    assert_int_equal(choice_for(BY_COUNT), 0);
    placement = (struct placement){.excluded_nodes = "a,b"};
    assert_int_equal(choice_for(BY_COUNT), 1);
    placement = (struct placement){.refused = 1};
    assert_int_equal(choice_for(BY_COUNT), 1);
    placement = (struct placement){.required_nodes = "b,z"};
    assert_int_equal(choice_for(BY_COUNT), NO_VARIANT);
    assert_string_equal(plan.reasons[0], "--nodelist has a node that slurm-eros does not manage");
    placement = (struct placement){.required_nodes = "b"};
    assert_int_equal(choice_for(BY_CARD), 1);
    switch_off(1);
    assert_int_equal(choice_for(BY_COUNT), NO_VARIANT);
    assert_contains(plan.reasons[0], "(b is off)");
}

TEST(tasks_spread_over_as_many_nodes_as_they_need)
{
    struct shape base = shape_unset();
    base.tasks = 20;
    AUTO_FREE struct variants *variants = variants_for("#EROS promote", base);
    plan_job(&plan, variants, &placement, &cluster);
    assert_int_equal(plan.chosen, 0);
    switch_off(0);
    plan_job(&plan, variants, &placement, &cluster);
    assert_int_equal(plan.chosen, NO_VARIANT);
    assert_false(plan.hopeless);
}

TEST(brackets_want_nodes_alike_and_counts_want_a_mixture)
{
    const char *alike = "#EROS variant only -N2 -C [home|lab]";
    const char *mixed = "#EROS variant only -N2 -C [home*1&lab*1]";
    switch_off(0);
    assert_int_equal(choice_for(alike), NO_VARIANT);
    assert_int_equal(choice_for(mixed), 0);
    reset(NULL);
    switch_off(2);
    assert_int_equal(choice_for(alike), 0);
    assert_int_equal(choice_for(mixed), NO_VARIANT);
}

static bool admits(const char *constraint, const char *features)
{
    struct match match;
    nodes[0].features = features;
    constraint_match(&match, constraint, &cluster);
    return nodeset_has(&match.admitted[0], 0);
}

TEST(constraints_read_from_left_to_right)
{
    assert_false(admits("a|b&c", "a"));
    assert_true(admits("a|(b&c)", "a"));
    assert_true(admits("a,b", "b,a"));
    assert_false(admits("a", "ab,ba"));
    static const char *const broken[] = {
        "", "a&", "a b", "(a", "((a))", "[a|b", "a*0", "a*", "[a|b|c|d|e|f|g|h|i|j|k|l|m|n|o|p|q]"};
    for (size_t i = 0; i < COUNT_OF(broken); i++)
        assert_false(constraint_is_valid(broken[i]));
}

TEST(the_constraint_for_slurm_adds_power_and_card_to_the_users)
{
    static const char *const cases[][2] = {
        {"--vram=8G", "power_on"},
        {"--vram=9G", "power_on&vram_32g"},
        {"-C home,lab", "power_on&home&lab"},
        {"--vram=9G -C home|lab", "power_on&vram_32g&(home|lab)"},
        {"-C (a&b)|c", "(a&b)|c&power_on"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char constraint[PLAN_CONSTRAINT_MAX];
        AUTO_FREE char *script = text_format("#EROS variant only %s", cases[i][0]);
        AUTO_FREE struct variants *variants = variants_for(script, shape_unset());
        plan_constraint(constraint, &variants->items[0].shape, &cluster);
        assert_string_equal(constraint, cases[i][1]);
    }
}

TEST(the_allocation_decides_what_runs)
{
    AUTO_FREE struct variants *variants = variants_for(
        "#EROS variant large --vram=32G -t120\n#EROS variant small --vram=8G -t60", shape_unset());
    struct allocation given = {"main", "a", 1, 1, 1, 1024, 120, 1, false, false};
    switch_off(0); /* Slurm knows better than the snapshot */
    assert_int_equal(plan_allocation(variants, &given, &cluster), 0);
    given.minutes = 60;
    assert_int_equal(plan_allocation(variants, &given, &cluster), 1);
    given.shaped_for = 0; /* its user has trimmed the time */
    assert_int_equal(plan_allocation(variants, &given, &cluster), 0);
    given.nodes = "b";
    assert_int_equal(plan_allocation(variants, &given, &cluster), 1);
    given.gpus_per_node = 0;
    assert_int_equal(plan_allocation(variants, &given, &cluster), NO_VARIANT);
}

#define BY_LINK                                                                                    \
    "#EROS variant pair -N2 --min-bandwidth=100Mbit --max-latency=5ms\n#EROS variant single -N1"

TEST(a_poor_or_unmeasured_link_is_named)
{
    cluster.links = (struct snapshot_link[]){
        {{0, 1}, 20000, 900}, {{0, 2}, 940000, 31000}, {{1, 2}, 100000, 5000}};
    cluster.link_count = 2;
    assert_int_equal(choice_for(BY_LINK), 1);
    assert_string_equal(plan.reasons[0], "the link from b to c has not been measured yet");
    assert_true(plan_wants_measurement(&plan));
    switch_off(2);
    assert_int_equal(choice_for(BY_LINK), 1);
    assert_string_equal(plan.reasons[0],
                        "needs 100 Mbit/s between its nodes; a to b has 20 Mbit/s");
    assert_false(plan_wants_measurement(&plan));
    nodes[2].usable = true;
    placement.excluded_nodes = "b";
    assert_int_equal(choice_for("#EROS variant only -N2 --max-latency=5ms"), NO_VARIANT);
    assert_string_equal(plan.reasons[0],
                        "needs a round trip of at most 5 ms between its nodes; a to c has 31 ms");
    assert_false(plan.hopeless);
    assert_true(plan.needs_erosd);

    placement.excluded_nodes = NULL;
    cluster.link_count = 3;
    AUTO_FREE struct variants *variants = variants_for(BY_LINK, shape_unset());
    assert_int_equal(variants_note_submission(variants, "x[1-2]", false, &error), 0);
    plan_job(&plan, variants, &placement, &cluster);
    AUTO_FREE char *excluded = plan_exclusions(&plan, variants, &cluster);
    assert_string_equal(excluded, "x[1-2],a");
}

TEST(a_job_holds_out_only_for_what_is_likely_or_waking)
{
    static const struct {
        int likely_in;
        const char *forecast;
    } cases[] = {
        {7200, "It holds out for pair, which is likely within 2h. In 2h at the latest it settles "
               "for single."},
        {7260, "It does not hold out: pair is not likely within 2h."},
        {NOT_LIKELY, "It does not hold out: pair is not likely within 2h."},
        {TOO_LITTLE_HISTORY, "It does not hold out: there is too little history to forecast pair."},
    };
    switch_off(0);
    switch_off(1);
    placement.patience = 7200;
    assert_int_equal(choice_for(BY_COUNT), NO_VARIANT);
    assert_contains(plan.holding_note, "if the forecast makes that likely");
    assert_true(plan.needs_erosd);
    cluster.forecasts = &(struct snapshot_forecast){.need = {2, nodeset_from_text("7"), {{0}}}};
    cluster.forecast_count = 1;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cluster.forecasts->likely_in = cases[i].likely_in;
        assert_int_equal(choice_for(BY_COUNT), i == 0 ? NO_VARIANT : 1);
        assert_string_equal(plan.holding_note, cases[i].forecast);
    }
    nodes[0].away = nodes[1].away = false;
    assert_int_equal(choice_for(BY_COUNT), 1);
    assert_contains(plan.holding_note, "there is no forecast for pair");
    nodes[1].waking = true;
    assert_int_equal(choice_for(BY_COUNT), NO_VARIANT);
    assert_int_equal(plan.awaited, 0);
    placement.refused = 1;
    assert_int_equal(choice_for(BY_COUNT), 1);
    placement = (struct placement){0};
    assert_int_equal(choice_for(BY_COUNT), 1);
}

TEST(links_and_forecasts_come_through_the_snapshot)
{
    struct snapshot_link links[] = {{{0, 2}, 94000, 0}, {{2, 1}, 1, 1200}};
    struct snapshot_forecast forecast = {.need.count = 2, .likely_in = NOT_LIKELY};
    nodeset_put(&forecast.need.pool, 1, true);
    nodeset_put(&forecast.need.pool, NODES_MAX - 1, true);
    nodeset_put(&forecast.need.required, 64, true);
    AUTO_JSON json_object *document = snapshot_document_create();
    switch_off(1);
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        snapshot_document_add_node(document, &nodes[i]);
    snapshot_document_set_links(document, links, COUNT_OF(links));
    snapshot_document_add_forecast(document, &forecast);
    assert_int_equal(snapshot_open(&cluster, document, &error), 0);
    assert_true(cluster.nodes[1].away);
    assert_memory_equal(cluster.links, links, sizeof links);
    assert_int_equal(snapshot_find_forecast(&cluster, &forecast.need)->likely_in, NOT_LIKELY);
    snapshot_release(&cluster);
    json_set_text(document, "links", "0 3 1 1");
    assert_fails(snapshot_open(&cluster, document, &error), error, "link 1 of the snapshot");
    snapshot_release(&cluster);
}

TEST(a_card_becomes_features_that_merge_with_the_power_state)
{
    char features[FEATURES_MAX];
    features_of_card(features, sizeof features, "NVIDIA GeForce RTX 5060 Ti", 16311);
    assert_string_equal(features, "rtx5060ti,vram_16g");
    features_of_card(features, sizeof features, "", 0);
    assert_string_equal(features, "");
    features_merge(features, sizeof features, "rtx5060", "power_off,lab,gone,rtx5060",
                   "lab,power_off");
    assert_string_equal(features, "power_off,lab,rtx5060");
    features_merge(features, sizeof features, "power_on,lab", "power_off,lab", "power_off,lab");
    assert_string_equal(features, "power_on,lab");
}

static void save_snapshot(const char *path, int version)
{
    AUTO_JSON json_object *document = snapshot_document_create();
    json_set_integer(document, "version", version);
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        snapshot_document_add_node(document, &nodes[i]);
    snapshot_document_add_partition(document, &partitions[0]);
    assert_int_equal(json_save(path, document, 0600, &error), 0);
}

TEST(a_stale_snapshot_keeps_the_hardware_and_a_broken_one_is_refused)
{
    char folder[] = "/tmp/eros-snapshot-XXXXXX";
    AUTO_FREE char *path = text_format("%s/" SNAPSHOT_FILE, mkdtemp(folder));
    assert_fails(snapshot_load(&cluster, folder, &error), error, "No such file");
    save_snapshot(path, 2);
    assert_fails(snapshot_load(&cluster, folder, &error), error, "not of version 1");
    assert_int_equal(truncate(path, 100), 0);
    assert_fails(snapshot_load(&cluster, folder, &error), error, "it ends early");

    save_snapshot(path, 1);
    assert_int_equal(snapshot_load(&cluster, folder, &error), 0);
    assert_int_equal(choice_for(BY_CARD), 0);
    snapshot_release(&cluster);
    assert_int_equal(utime(path, &(struct utimbuf){.modtime = time(NULL) - 11}), 0);
    assert_int_equal(snapshot_load(&cluster, folder, &error), 0);
    assert_true(cluster.stale);
    assert_int_equal(choice_for(BY_CARD), NO_VARIANT);
    assert_int_equal(plan.fallback, 1);
    snapshot_release(&cluster);
    assert_int_equal(folder_remove(folder, &error), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_choice_follows_the_nodes_that_are_on, reset),
        cmocka_unit_test_setup(cards_count_to_the_nearest_gibibyte, reset),
        cmocka_unit_test_setup(a_hopeless_job_is_explained_with_the_numbers, reset),
        cmocka_unit_test_setup(nothing_is_hopeless_while_a_node_is_unknown, reset),
        cmocka_unit_test_setup(the_least_shape_is_within_what_any_permitted_variant_is, reset),
        cmocka_unit_test_setup(only_a_forbidden_variant_keeps_its_refusal_in_the_record, reset),
        cmocka_unit_test_setup(partitions_node_lists_and_refusals_limit_the_choice, reset),
        cmocka_unit_test_setup(tasks_spread_over_as_many_nodes_as_they_need, reset),
        cmocka_unit_test_setup(brackets_want_nodes_alike_and_counts_want_a_mixture, reset),
        cmocka_unit_test_setup(constraints_read_from_left_to_right, reset),
        cmocka_unit_test_setup(the_constraint_for_slurm_adds_power_and_card_to_the_users, reset),
        cmocka_unit_test_setup(the_allocation_decides_what_runs, reset),
        cmocka_unit_test_setup(a_poor_or_unmeasured_link_is_named, reset),
        cmocka_unit_test_setup(a_job_holds_out_only_for_what_is_likely_or_waking, reset),
        cmocka_unit_test_setup(links_and_forecasts_come_through_the_snapshot, reset),
        cmocka_unit_test_setup(a_card_becomes_features_that_merge_with_the_power_state, reset),
        cmocka_unit_test_setup(a_stale_snapshot_keeps_the_hardware_and_a_broken_one_is_refused,
                               reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
