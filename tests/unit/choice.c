/* Properties of the planner on seeded random clusters, against trying every set of nodes. */
#include "tests/unit/check.h"

#include "lib/planner/planner.h"
#include "tests/unit/random.h"

#define SEEDS 5000
#define NODES 6

static const char *const names[NODES] = {"a", "b", "c", "d", "e", "f"};
static struct snapshot_node nodes[NODES];
static struct snapshot_link links[NODES * NODES];
static struct snapshot_partition partition = {"main", true, INT_MAX, INT_MAX, 60, 0, false};
static struct snapshot cluster;
static struct placement placement;
static struct variants *variants;

static int maybe(double chance, int value)
{
    return happens(chance) ? value : UNSET;
}

static void make_cluster(void)
{
    cluster = (struct snapshot){.nodes = nodes,
                                .node_count = NODES,
                                .partitions = &partition,
                                .partition_count = 1,
                                .links = links};
    for (int i = 0; i < NODES; i++) {
        nodes[i] = (struct snapshot_node){
            .name = names[i], .known = true, .state = "off", .gpu_types = "", .partitions = "main"};
        nodes[i].usable = happens(0.7);
        nodes[i].cpus = 4 << one_of(2);
        nodes[i].memory_mib = 8192 << one_of(2);
        nodes[i].gpus = 1 + one_of(2);
        nodes[i].vram_mib = 8192 << one_of(2);
        nodes[i].features = happens(0.5) ? "lab" : "home";
        for (int peer = 0; peer < i; peer++) {
            int kbit = 1000 * one_of(8);
            if (happens(0.9))
                links[cluster.link_count++] =
                    (struct snapshot_link){{i, peer}, kbit, 100 * one_of(8)};
        }
    }
}

static struct shape make_shape(void)
{
    struct shape shape = shape_unset();
    shape.nodes = 1 + one_of(4);
    shape.cpus_per_task = maybe(0.15, 8);
    shape.memory_mib = maybe(0.15, 16384);
    shape.gpus_per_node = maybe(0.15, 2);
    shape.vram_mib = maybe(0.15, 16384);
    shape.min_bandwidth_kbit = maybe(0.4, 1000 + 1000 * one_of(5));
    shape.max_latency_us = maybe(0.3, 300 + 100 * one_of(5));
    TEXT_PUT(shape.constraint, "%s",
             (const char *[]){"", "", "", "lab", "lab*2", "[lab|home]"}[one_of(6)]);
    return shape;
}

static void make_case(int seed)
{
    seed_random(seed);
    make_cluster();
    variants->count = 1 + one_of(4);
    for (int i = 0; i < variants->count; i++)
        variants->items[i].shape = make_shape();
    struct shape base = shape_unset();
    variants_resolve(variants, &base);
    placement = (struct placement){0};
    placement.required_nodes = (const char *[]){NULL, NULL, NULL, NULL, "b", "c,e"}[one_of(6)];
    placement.excluded_nodes = happens(0.2) ? "a" : NULL;
}

static bool is_linked(const struct shape *shape, unsigned set)
{
    int good = 0;
    for (const struct snapshot_link *link = links; link < links + cluster.link_count; link++)
        good += set >> link->ends[0] & set >> link->ends[1] & 1 &&
                link->kbit >= shape->min_bandwidth_kbit &&
                (shape->max_latency_us == UNSET ||
                 (link->round_trip_us > 0 && link->round_trip_us <= shape->max_latency_us));
    return !shape_names_links(shape) || good == shape->nodes * (shape->nodes - 1) / 2;
}

/* Whether Slurm may give the variant these nodes. It knows nothing of links. */
static bool slurm_allows(const struct shape *shape, unsigned set)
{
    int in_lab = 0;
    for (int i = 0; i < NODES; i++) {
        const struct snapshot_node *node = &nodes[i];
        bool suits = node->usable && node->cpus >= shape->cpus_per_task &&
                     node->memory_mib >= shape->memory_mib && node->gpus >= shape->gpus_per_node &&
                     node->vram_mib >= shape->vram_mib &&
                     !text_equal(placement.excluded_nodes, node->name);
        if (set >> i & 1 ? !suits : text_list_has(placement.required_nodes, node->name))
            return false;
        in_lab += set >> i & 1 && text_equal(node->features, "lab");
    }
    const char *constraint = shape->constraint;
    if (__builtin_popcount(set) != shape->nodes)
        return false;
    if (text_equal(constraint, "lab"))
        return in_lab == shape->nodes;
    if (text_equal(constraint, "[lab|home]"))
        return in_lab == shape->nodes || in_lab == 0;
    return !text_equal(constraint, "lab*2") || in_lab >= 2;
}

static int first_that_fits(void)
{
    for (int i = 0; i < variants->count; i++)
        for (unsigned set = 1; set < 1U << NODES; set++)
            if (slurm_allows(&variants->items[i].shape, set) &&
                is_linked(&variants->items[i].shape, set))
                return i;
    return NO_VARIANT;
}

static struct plan make_plan(void)
{
    struct plan plan;
    plan_job(&plan, variants, &placement, &cluster);
    return plan;
}

#define assert_for(seed, condition) assert_int_equal((condition) ? 0 : (seed), 0)

TEST(it_picks_the_first_variant_that_fits_and_explains_the_others)
{
    int outcomes[5] = {0};
    for (int seed = 1; seed <= SEEDS; seed++) {
        make_case(seed);
        struct plan plan = make_plan();
        assert_for(seed, plan.chosen == first_that_fits());
        for (int i = 0; i < plan_passed_over(&plan, variants); i++)
            assert_for(seed, *plan.reasons[i]);
        outcomes[plan.chosen + 1]++;
    }
    for (size_t i = 0; i < COUNT_OF(outcomes); i++)
        assert_in_range(outcomes[i], 20, SEEDS);
}

TEST(more_nodes_never_give_a_worse_variant)
{
    for (int seed = 1; seed <= SEEDS; seed++) {
        make_case(seed);
        struct plan before = make_plan();
        for (int i = 0; i < NODES; i++) {
            nodes[i].usable = true;
            struct plan after = make_plan();
            assert_for(seed, (unsigned)after.chosen <= (unsigned)before.chosen);
            assert_for(seed, after.hopeless == before.hopeless);
            before = after;
        }
    }
}

static int variant_on(unsigned set, int shaped_for)
{
    char list[2 * NODES + 1] = "";
    for (int i = 0; i < NODES; i++)
        TEXT_APPEND(list, set >> i & 1 ? "%s," : "", names[i]);
    struct allocation given = {"main", list, __builtin_popcount(set), 0, 2, 1, 0, shaped_for,
                               false,  false};
    return plan_allocation(variants, &given, &cluster);
}

TEST(whatever_slurm_picks_outside_the_exclusions_passes_the_launchers_check)
{
    for (int seed = 1; seed <= SEEDS; seed++) {
        make_case(seed);
        struct plan plan = make_plan();
        if (plan.chosen == NO_VARIANT)
            continue;
        const struct shape *shape = &variants->items[plan.chosen].shape;
        AUTO_FREE char *excluded = plan_exclusions(&plan, variants, &cluster);
        unsigned barred = 0;
        for (int i = 0; i < NODES; i++)
            barred |= (unsigned)text_list_has(excluded, names[i]) << i;
        int choices = 0;
        for (unsigned set = 1; set < 1U << NODES; set++) {
            if (!slurm_allows(shape, set))
                continue;
            choices += !(set & barred);
            assert_for(seed, set & barred || is_linked(shape, set));
            assert_for(seed, variant_on(set, plan.chosen) ==
                                 (is_linked(shape, set) ? plan.chosen : NO_VARIANT));
        }
        assert_for(seed, choices > 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_picks_the_first_variant_that_fits_and_explains_the_others),
        cmocka_unit_test(more_nodes_never_give_a_worse_variant),
        cmocka_unit_test(whatever_slurm_picks_outside_the_exclusions_passes_the_launchers_check),
    };
    AUTO_FREE struct variants *space = variants = variants_create(VARIANTS_MAX);
    return space ? cmocka_run_group_tests(tests, NULL, NULL) : EXIT_FAILURE;
}
