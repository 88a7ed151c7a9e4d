/* Jobs that wait for room: what they settle for, which nodes they wake, and which are kept. */
#include "tests/unit/check.h"

#include "lib/job/directives.h"
#include "lib/planner/room.h"

#define MOST_NODES 4
#define PAIR_OR_SINGLE "#EROS variant pair -N2 --vram=1G\n#EROS variant single -N1 --vram=1G\n"

static struct snapshot_node nodes[MOST_NODES];
static struct snapshot_partition partition = {"all", true, INT_MAX, INT_MAX, 60, 0, false};
static struct snapshot cluster;
static enum prospect prospects[MOST_NODES];
static int64_t ends[MOST_NODES];

/*
 * Nodes are letters. Of those that are on, . is idle, c has a job without a GPU, and a digit has
 * one with it, which ends then. Of the others, - cannot be woken, w can, W is waking, and n has no
 * GPU. d, x and X are idle beside an ordinary desktop, a crowded one, and a full card.
 */
static void build(const char *letters)
{
    cluster = (struct snapshot){.nodes = nodes, .partitions = &partition, .partition_count = 1};
    for (int i = 0; letters[i]; i++, cluster.node_count++) {
        char letter = letters[i];
        bool uses_gpu = letter >= '1' && letter <= '9';
        nodes[i] = (struct snapshot_node){.name = (const char *[]){"a", "b", "c", "d"}[i],
                                          .known = true,
                                          .usable = !strchr("-wWn", letter),
                                          .state = "off",
                                          .cpus = 4,
                                          .memory_mib = 4096,
                                          .gpus = letter != 'n',
                                          .vram_mib = 8151,
                                          .gpu_types = "",
                                          .features = "",
                                          .partitions = "all",
                                          .used_cpus = uses_gpu || letter == 'c',
                                          .used_gpus = uses_gpu};
        const int taken_mib[] = {['d'] = 1050, ['x'] = 1850, ['X'] = 7900};
        nodes[i].vram_taken_mib = taken_mib[(int)letter];
        ends[i] = uses_gpu ? letter - '0' : 0;
        if (letter == 'W')
            prospects[i] = PROSPECT_WAKING;
        else
            prospects[i] = strchr("wn", letter) ? PROSPECT_WAKEABLE : PROSPECT_NONE;
    }
}

static struct shape gpus_on(int count)
{
    struct shape shape = shape_unset();
    shape.nodes = shape.max_nodes = count;
    shape.gpus_per_node = 1;
    return shape;
}

static struct plan plan;

static int choice(const char *script, const char *letters, struct placement placement)
{
    struct error error;
    AUTO(directives_release) struct directives directives = {0};
    struct shape base = shape_unset();
    assert_int_equal(directives_parse(&directives, script, &error), 0);
    variants_resolve(directives.variants, &base);
    build(letters);
    plan_job(&plan, directives.variants, &placement, &cluster);
    return plan.chosen;
}

#define LARGE_OR_SMALL "#EROS variant large --vram=7G\n#EROS variant small --vram=4G\n"

TEST(an_ordinary_desktop_crowds_out_no_job)
{
    assert_int_equal(choice("#EROS variant whole --vram=8G\n", "d", (struct placement){0}), 0);
    assert_int_equal(choice(LARGE_OR_SMALL, "d", (struct placement){0}), 0);
    assert_false(plan.meets_crowding);
}

TEST(a_crowded_card_is_passed_over)
{
    const struct placement any = {0};
    assert_int_equal(choice(LARGE_OR_SMALL, "xd", any), 0);
    assert_true(plan.meets_crowding);
    assert_int_equal(choice(LARGE_OR_SMALL, "x-", any), 1);
    assert_string_equal(plan.reasons[0],
                        "needs 1 node, 0 can take work (a is crowded, with 6.1 GiB "
                        "of GPU memory free; b is off)");
    assert_int_equal(choice(LARGE_OR_SMALL, "xd", (struct placement){.required_nodes = "a"}), 1);
    assert_int_equal(choice(LARGE_OR_SMALL, "x", (struct placement){.ignores_crowding = true}), 0);
    assert_int_equal(choice("#EROS variant just --vram=6301M\n", "x", any), 0);
    assert_int_equal(choice("#EROS variant over --vram=6302M\n", "x", any), NO_VARIANT);
}

TEST(a_job_waits_for_a_crowded_card_and_is_not_refused)
{
    assert_int_equal(choice(LARGE_OR_SMALL, "XX", (struct placement){0}), NO_VARIANT);
    assert_true(plan.meets_crowding && !plan.hopeless && plan.fallback == 1);
    assert_string_equal(plan.reasons[1], "needs 1 node, 0 can take work (a and b are crowded, with "
                                         "at most 0.2 GiB of GPU memory free)");
}

TEST(without_vram_a_job_needs_room_only_to_start_cuda)
{
    const char *script = "#EROS variant gpu --gpus-per-node=1\n#EROS variant cpu -N1\n";
    assert_int_equal(choice(script, "x", (struct placement){0}), 0);
    assert_int_equal(choice(script, "X", (struct placement){0}), 1);
}

TEST(a_node_is_woken_in_place_of_a_crowded_one)
{
    struct shape shape = gpus_on(1);
    shape.vram_mib = 7168;
    build("xw");
    assert_int_equal(room_wake(&shape, &(struct placement){0}, &cluster, prospects), ROOM_WAKING);
    build("dw");
    assert_int_equal(room_wake(&shape, &(struct placement){0}, &cluster, prospects), ROOM_NOW);
}

TEST(with_promote_a_job_takes_the_best_variant_that_is_free)
{
    const char *script = PAIR_OR_SINGLE "#EROS promote\n";
    struct placement due = {.is_due = true};
    assert_int_equal(choice(script, "1.", due), 1);
    assert_string_equal(plan.reasons[0], "needs 2 nodes, 1 is free (a is running other jobs)");
    assert_int_equal(choice(script, "c.", due), 0);
    assert_int_equal(choice(script, "c.", (struct placement){.is_due = true, .is_exclusive = true}),
                     1);
    assert_int_equal(choice(script, "1.", (struct placement){0}), 0);
    assert_int_equal(choice(script, "1.", (struct placement){.is_due = true, .patience = 9}), 0);
    assert_int_equal(choice(PAIR_OR_SINGLE, "1.", due), 0);
}

TEST(while_nothing_is_free_it_keeps_its_variant)
{
    const char *script = PAIR_OR_SINGLE "#EROS promote\n";
    struct placement single = {.is_due = true, .shaped_for = "single"};
    assert_int_equal(choice(script, "11", (struct placement){.is_due = true}), 0);
    assert_int_equal(choice(script, "11", single), 1);
    assert_int_equal(choice(script, "..", single), 0);
}

/* `jobs` has the number of nodes of each waiting job. */
static void assert_wakes(const char *before, const char *jobs, const char *after)
{
    build(before);
    for (const char *job = jobs; *job; job++) {
        struct shape shape = gpus_on(*job - '0');
        room_wake(&shape, &(struct placement){0}, &cluster, prospects);
    }
    for (int i = 0; before[i]; i++)
        assert_int_equal(prospects[i] == PROSPECT_WAKING ? 'W' : before[i], after[i]);
}

TEST(each_waiting_job_wakes_only_what_gives_it_room)
{
    assert_wakes("1ww", "1", "1Ww");
    assert_wakes("1www", "11", "1WWw");
    assert_wakes("1wW", "1", "1wW");
    assert_wakes("cww", "1", "cww");
    assert_wakes(".ww", "11", ".Ww");
    assert_wakes("1.ww", "2", "1.Ww");
    assert_wakes("11w", "2", "11w");
    assert_wakes("-nw", "1", "-nW");
}

static void assert_keeps(const char *letters, const char *jobs, const char *required,
                         const char *expected)
{
    build(letters);
    struct nodeset kept = {0};
    struct nodeset claimed = {0};
    bool keeps = false;
    for (const char *job = jobs; *job && !keeps; job++) {
        struct shape shape = gpus_on(*job - '0');
        struct placement placement = {.required_nodes = job[1] ? NULL : required};
        keeps = room_keep(&kept, &claimed, &shape, &placement, &cluster, ends);
    }
    char text[MOST_NODES + 1] = "";
    NODESET_FOREACH (node, &kept)
        TEXT_APPEND(text, "%s", keeps ? nodes[node].name : "");
    assert_string_equal(text, expected);
}

TEST(the_nodes_that_are_free_soonest_are_kept)
{
    assert_keeps("1.", "2", NULL, "ab");
    assert_keeps("32.1", "2", NULL, "cd");
    assert_keeps("32.1", "2", "a", "ac");
    assert_keeps("1.-", "32", NULL, "ab");
}

TEST(none_is_kept_in_vain_or_from_a_job_that_is_ahead)
{
    assert_keeps("c.", "2", NULL, "");
    assert_keeps("1-", "2", NULL, "");
    assert_keeps("11", "1", NULL, "");
    assert_keeps("1.", "12", NULL, "");
}

TEST(none_is_kept_for_tasks_that_fit_unevenly)
{
    for (int tasks = 7; tasks <= 8; tasks++) {
        build("c.");
        struct shape shape = gpus_on(2);
        struct nodeset kept = {0};
        shape.tasks = tasks;
        assert_int_equal(
            room_keep(&kept, &(struct nodeset){0}, &shape, &(struct placement){0}, &cluster, ends),
            tasks == 8);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ordinary_desktop_crowds_out_no_job),
        cmocka_unit_test(a_crowded_card_is_passed_over),
        cmocka_unit_test(a_job_waits_for_a_crowded_card_and_is_not_refused),
        cmocka_unit_test(without_vram_a_job_needs_room_only_to_start_cuda),
        cmocka_unit_test(a_node_is_woken_in_place_of_a_crowded_one),
        cmocka_unit_test(with_promote_a_job_takes_the_best_variant_that_is_free),
        cmocka_unit_test(while_nothing_is_free_it_keeps_its_variant),
        cmocka_unit_test(each_waiting_job_wakes_only_what_gives_it_room),
        cmocka_unit_test(the_nodes_that_are_free_soonest_are_kept),
        cmocka_unit_test(none_is_kept_in_vain_or_from_a_job_that_is_ahead),
        cmocka_unit_test(none_is_kept_for_tasks_that_fit_unevenly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
