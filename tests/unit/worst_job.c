/* The costliest jobs on the largest cluster, under caps on CPU time and stack. */
#include "tests/unit/check.h"

#include <pthread.h>
#include <sys/resource.h>

#include "lib/job/directives.h"
#include "lib/planner/demand.h"

#define CPU_SECONDS 20
#define STACK_BYTES (256 << 10) /* a thread of slurmctld has four times this */
#define PEERS 8
#define CHOICES "[x|x|x|x|x|x|x|x|x|x|x|x|x|x|x|x]"

static char names[NODES_MAX][16];
static char half_of_the_names[NODES_MAX * 16];
static struct snapshot_node nodes[NODES_MAX];
static struct snapshot_link links[NODES_MAX * PEERS];
static struct snapshot_partition partition = {"main", true, INT_MAX, INT_MAX, 60, 0, false};
static struct snapshot cluster;
static struct placement placement;
static struct plan plan;

/* No three nodes are all linked to each other, which only a whole search can tell. */
static int reset(void **state __attribute__((unused)))
{
    *half_of_the_names = '\0';
    for (int i = 0; i < NODES_MAX; i++) {
        TEXT_PUT(names[i], "desktop-%04d", i);
        nodes[i] = (struct snapshot_node){.name = names[i],
                                          .known = true,
                                          .usable = true,
                                          .state = "on",
                                          .cpus = 256,
                                          .gpu_types = "",
                                          .features = "power_on,rtx5060,vram_8g,lab,x",
                                          .partitions = "main"};
        for (int peer = 0; peer < PEERS; peer++)
            links[i * PEERS + peer] =
                (struct snapshot_link){{i, (i + 2 * peer + 1) % NODES_MAX}, 1000, 100};
        if (i >= NODES_MAX / 2)
            TEXT_APPEND(half_of_the_names, "%s%s", *half_of_the_names ? "," : "", names[i]);
    }
    cluster = (struct snapshot){.nodes = nodes,
                                .node_count = NODES_MAX,
                                .partitions = &partition,
                                .partition_count = 1,
                                .links = links,
                                .link_count = COUNT_OF(links)};
    placement = (struct placement){.excluded_nodes = half_of_the_names, .patience = 3600};
    return 0;
}

/* Fifteen variants with these options and the longest constraint, then one that can run. */
static struct variants *variants_of(const char *options, const char *term, int tasks)
{
    char constraint[CONSTRAINT_MAX] = CHOICES;
    while (strlen(constraint) + strlen(term) < CONSTRAINT_MAX)
        TEXT_APPEND(constraint, "%s", term);
    char script[VARIANTS_MAX * 2 * CONSTRAINT_MAX] = "";
    for (int i = 1; i < VARIANTS_MAX; i++)
        TEXT_APPEND(script, "#EROS variant v%d %s -C %s\n", i, options, constraint);
    TEXT_APPEND(script, "#EROS variant last");
    struct error error;
    AUTO(directives_release) struct directives directives;
    assert_int_equal(directives_parse(&directives, script, &error), 0);
    struct variants *variants = directives.variants;
    directives.variants = NULL;
    struct shape base = shape_unset();
    base.tasks = tasks;
    variants_resolve(variants, &base);
    return variants;
}

static void *make_plan(void *variants)
{
    plan_job(&plan, variants, &placement, &cluster);
    return variants;
}

static void assert_last_variant_runs(const char *options, const char *term, int tasks,
                                     const char *reason)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    AUTO_FREE struct variants *variants = variants_of(options, term, tasks);
    assert_int_equal(pthread_create(&thread, &attributes, make_plan, variants), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    assert_int_equal(plan.chosen, VARIANTS_MAX - 1);
    assert_contains(plan.reasons[0], reason);
}

TEST(the_longest_constraints_are_judged)
{
    assert_last_variant_runs("-N1", "&y", UNSET, "do not meet its constraint");
    assert_last_variant_runs("-N1", "&y*1", UNSET, "do not meet its constraint");
}

TEST(a_variant_with_too_many_layouts_is_passed_over)
{
    assert_last_variant_runs("", "&y", 60000, "can be laid out in over 256 ways; give it --nodes");
    assert_last_variant_runs("", "&y*1", 60000, "over 256 ways");
}

TEST(the_search_for_linked_nodes_ends)
{
    assert_last_variant_runs("-N3 --min-bandwidth=1Mbit", "&x", UNSET, "not been measured");
    assert_last_variant_runs("--min-bandwidth=1Mbit", "&x*1", 600, "not been measured");
    placement.excluded_nodes = NULL;
    cluster.link_count = 0;
    assert_last_variant_runs("-N1024 --min-bandwidth=1Mbit", "&x", UNSET, "no 1024 nodes");
}

TEST(the_nodes_to_wake_are_found_among_all)
{
    static enum prospect prospects[NODES_MAX];
    for (int i = 0; i < NODES_MAX; i++) {
        nodes[i].usable = false;
        prospects[i] = PROSPECT_WAKEABLE;
    }
    AUTO_FREE struct variants *variants = variants_of("-N1", "&y", UNSET);
    assert_int_equal(plan_wakes(variants, &placement, &cluster, prospects), VARIANTS_MAX - 1);
    for (int i = 0; i < NODES_MAX; i++)
        assert_int_equal(prospects[i], i == 0 ? PROSPECT_WAKING : PROSPECT_WAKEABLE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_longest_constraints_are_judged, reset),
        cmocka_unit_test_setup(a_variant_with_too_many_layouts_is_passed_over, reset),
        cmocka_unit_test_setup(the_search_for_linked_nodes_ends, reset),
        cmocka_unit_test_setup(the_nodes_to_wake_are_found_among_all, reset),
    };
    setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS});
    return cmocka_run_group_tests(tests, NULL, NULL);
}
