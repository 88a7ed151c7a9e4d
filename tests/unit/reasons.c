/* Over generated clusters: a reason names each node that the job lacks, and its numbers agree. */
#include "tests/unit/check.h"

#include "lib/job/directives.h"
#include "lib/planner/match.h"

#define MOST_NODES 200

enum kind {
    ON,
    WORKING,
    OFF,
    PAUSED,
    OWNER_BUSY,
    DRAINED,
    UNHEARD,
    SMALL,
    SMALL_OFF,
    KIND_COUNT
};

static const char *const states[KIND_COUNT] = {
    "on", "on", "off", "owner_paused", "owner_busy", "drained", "unknown", "on", "off"};

struct example {
    int count;
    enum kind kinds[MOST_NODES];
    int wanted;
    bool requires_first;
    bool counts_jobs;
};

static char names[MOST_NODES][16];

static enum verdict judge(struct finding *finding, const struct example *example)
{
    static struct snapshot_node nodes[MOST_NODES];
    for (int i = 0; i < example->count; i++) {
        enum kind kind = example->kinds[i];
        TEXT_PUT(names[i], "desk-%03d", i);
        nodes[i] = (struct snapshot_node){.name = names[i],
                                          .known = kind != UNHEARD,
                                          .usable = text_equal(states[kind], "on"),
                                          .state = states[kind],
                                          .cpus = 4,
                                          .memory_mib = 4096,
                                          .gpus = kind < SMALL,
                                          .gpu_types = "",
                                          .features = "",
                                          .partitions = "all",
                                          .used_cpus = kind == WORKING,
                                          .used_gpus = kind == WORKING};
    }
    struct snapshot_partition partition = {"all", true, INT_MAX, INT_MAX, 60, 0, false};
    struct snapshot snapshot = {.nodes = nodes,
                                .node_count = example->count,
                                .partitions = &partition,
                                .partition_count = 1};
    struct shape shape = shape_unset();
    shape.nodes = shape.max_nodes = example->wanted;
    shape.gpus_per_node = 1;
    struct placement placement = {.required_nodes = example->requires_first ? names[0] : NULL,
                                  .counts_jobs = example->counts_jobs};
    return judge_variant(finding, &shape, &placement, &snapshot);
}

/* What a reason should say of a node, or NULL if the job can have it. */
static const char *word_for(const struct example *example, int node)
{
    enum kind kind = example->kinds[node];
    if (kind == ON || (kind == WORKING && !example->counts_jobs))
        return NULL;
    if (kind == WORKING)
        return "running other jobs";
    return kind >= SMALL ? "unsuitable" : states[kind];
}

/* Checks a clause such as "a, b and 3 more are off", and returns how many nodes it covers. */
static int check_clause(char *clause, const struct example *example)
{
    char *verb = strstr(clause, " are ") ? strstr(clause, " are ") : strstr(clause, " is ");
    assert_non_null(verb);
    const char *word = strchr(verb + 1, ' ') + 1;
    bool is_plural = verb[1] == 'a';
    *verb = '\0';
    int covered = 0;
    char *position;
    for (char *part = strtok_r(clause, ", ", &position); part;
         part = strtok_r(NULL, ", ", &position)) {
        const char *number = text_after(part, "desk-");
        if (number)
            assert_true(text_equal(word_for(example, (int)strtol(number, NULL, 10)), word));
        else if (example->count <= 3)
            assert_string_equal(part, "and");
        covered += number ? 1 : (int)strtol(part, NULL, 10);
    }
    int expected = 0;
    for (int i = 0; i < example->count; i++)
        expected += text_equal(word_for(example, i), word);
    assert_int_equal(covered, expected);
    assert_int_equal(is_plural, covered > 1);
    return covered;
}

static int check_clauses(char *reason, const struct example *example)
{
    char *list = strchr(reason, '(');
    if (!list)
        return 0;
    assert_int_equal(list[strlen(list) - 1], ')');
    list[strlen(list) - 1] = '\0';
    int covered = 0;
    char *position;
    for (char *clause = strtok_r(list + 1, ";", &position); clause;
         clause = strtok_r(NULL, ";", &position))
        covered += check_clause(clause, example);
    return covered;
}

static void check(const struct example *example)
{
    int ready = 0;
    int suitable = 0;
    int unheard = 0;
    for (int i = 0; i < example->count; i++) {
        ready += !word_for(example, i);
        suitable += example->kinds[i] < UNHEARD;
        unheard += example->kinds[i] == UNHEARD;
    }
    bool pins = example->requires_first;
    struct finding finding = {0};
    enum verdict verdict = judge(&finding, example);
    if (suitable < example->wanted || (pins && example->kinds[0] >= UNHEARD)) {
        assert_int_equal(verdict, NEVER);
        assert_null(strstr(finding.reason, "can take work"));
        assert_int_equal(check_clauses(finding.reason, example), unheard);
    } else if (ready < example->wanted || (pins && word_for(example, 0))) {
        assert_int_equal(verdict, LATER);
        char start[64] = "needs every node of its --nodelist (";
        if (ready < example->wanted)
            TEXT_PUT(start, "needs %d node%s, %d ", example->wanted,
                     example->wanted == 1 ? "" : "s", ready);
        assert_non_null(text_after(finding.reason, start));
        assert_int_equal(check_clauses(finding.reason, example), example->count - ready);
    } else {
        assert_int_equal(verdict, NOW);
    }
}

static void check_each_way(struct example *example)
{
    for (int way = 0; way < 4; way++) {
        example->requires_first = way & 1;
        example->counts_jobs = way & 2;
        check(example);
    }
}

TEST(every_mix_of_two_and_three_nodes_is_told_by_name)
{
    for (int count = 2; count <= 3; count++)
        for (int mix = 0; mix < KIND_COUNT * KIND_COUNT * KIND_COUNT; mix++) {
            struct example example = {.count = count,
                                      .kinds = {mix % KIND_COUNT, mix / KIND_COUNT % KIND_COUNT,
                                                mix / KIND_COUNT / KIND_COUNT}};
            for (example.wanted = 1; example.wanted <= count; example.wanted++)
                check_each_way(&example);
        }
}

TEST(of_200_nodes_those_that_are_not_named_are_counted)
{
    unsigned short seed[3] = {1, 2, 3};
    for (int round = 0; round < 500; round++) {
        struct example example = {.count = MOST_NODES,
                                  .wanted = 1 + (int)(nrand48(seed) % MOST_NODES)};
        long kinds = 1 + nrand48(seed) % KIND_COUNT;
        long percent_on = nrand48(seed) % 100;
        for (int i = 0; i < example.count; i++)
            example.kinds[i] = nrand48(seed) % 100 < percent_on ? ON : nrand48(seed) % kinds;
        check_each_way(&example);
    }
}

TEST(a_reason_reads_as_a_sentence)
{
    struct finding finding = {0};
    judge(&finding, &(struct example){5, {OFF, ON, DRAINED, OFF, SMALL}, 2, false, false});
    assert_string_equal(finding.reason, "needs 2 nodes, 1 can take work (desk-000 and desk-003 are "
                                        "off; desk-002 is drained; desk-004 is unsuitable)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_mix_of_two_and_three_nodes_is_told_by_name),
        cmocka_unit_test(of_200_nodes_those_that_are_not_named_are_counted),
        cmocka_unit_test(a_reason_reads_as_a_sentence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
