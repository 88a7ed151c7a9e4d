/* The paths that support a hypothesis, on graphs that are built to have a right answer. */
#include "tests/unit/check.h"

#include <math.h>

#include "kg/discover/paths.h"
#include "kg/random.h"

enum relation {
    TREATS,
    BINDS,
    CAUSES,
    MENTIONS,
    RELATIONS
};

enum {
    DRUG,
    DISEASE,
    MOST_TRIPLES = 400000
};

static struct error error;
static struct triple triples[MOST_TRIPLES];
static int triple_count, entity_count;

static int start_graph(void **state UNUSED)
{
    triple_count = 0;
    entity_count = DISEASE + 1;
    return 0;
}

static void add(int subject, int relation, int object)
{
    triples[triple_count++] = (struct triple){subject, relation, object, 0};
}

/* Joins two entities through a new one, which it returns. */
static int join(int subject, int first, int second, int object)
{
    add(subject, first, entity_count);
    add(entity_count, second, object);
    return entity_count++;
}

/* Joins `pairs` new pairs so, of which `treated` have that relation too. */
static void add_examples(int first, int second, int treated, int pairs)
{
    for (int i = 0; i < pairs; i++) {
        int subject = entity_count++, object = entity_count++;
        join(subject, first, second, object);
        if (i < treated)
            add(subject, TREATS, object);
    }
}

static struct hypothesis explain_from(int known_triples)
{
    struct hypothesis hypothesis = {.subject = DRUG, .relation = TREATS, .object = DISEASE};
    struct timeline timeline = {.triples = triples,
                                .ends = {triple_count, triple_count, triple_count}};
    assert_int_equal(timeline_index(&timeline, entity_count, RELATIONS, &error), 0);
    struct past past = {.known.end = known_triples};
    assert_int_equal(paths_find(&timeline, past, &hypothesis, 1, &error), 0);
    timeline.triples = NULL;
    timeline_free(&timeline);
    return hypothesis;
}

TEST(the_kind_that_goes_with_the_relation_comes_first)
{
    add_examples(BINDS, CAUSES, 8, 10);
    add_examples(MENTIONS, MENTIONS, 2, 10);
    add_examples(CAUSES, MENTIONS, 0, 10);
    join(DRUG, CAUSES, MENTIONS, DISEASE);
    int paper = join(DRUG, MENTIONS, MENTIONS, DISEASE), gene = join(DRUG, BINDS, CAUSES, DISEASE);
    struct hypothesis hypothesis = explain_from(triple_count);
    const struct evidence_path *paths = hypothesis.paths;
    assert_int_equal(hypothesis.path_count, 2);
    assert_true(paths[0].steps[0].entity == gene && paths[1].steps[0].entity == paper);
    assert_true(paths[0].related == 8 && paths[0].pairs == 10);
    assert_true(paths[1].related == 2 && paths[1].pairs == 10);
    assert_float_equal(paths[0].weight, 8.0 / 20 * pow(2, -0.4), 1e-6);
}

TEST(a_path_through_a_hub_counts_for_less)
{
    add_examples(BINDS, CAUSES, 8, 10);
    add_examples(MENTIONS, MENTIONS, 4, 10);
    int hub = join(DRUG, BINDS, CAUSES, DISEASE), paper = join(DRUG, MENTIONS, MENTIONS, DISEASE);
    for (int i = 0; i < 100; i++)
        add(entity_count++, TREATS, hub);
    struct hypothesis hypothesis = explain_from(triple_count);
    assert_int_equal(hypothesis.paths[0].steps[0].entity, paper);
    assert_int_equal(hypothesis.paths[1].steps[0].entity, hub);
}

TEST(a_known_fact_is_no_evidence_for_itself)
{
    add(DRUG, TREATS, DISEASE);
    join(DRUG, BINDS, CAUSES, DISEASE);
    struct hypothesis hypothesis = explain_from(triple_count);
    assert_int_equal(hypothesis.path_count, 1);
    assert_true(hypothesis.paths[0].length == 2 && hypothesis.paths[0].related == 0);
}

TEST(later_triples_are_neither_steps_nor_counted)
{
    add_examples(BINDS, CAUSES, 3, 5);
    int unjoined = triple_count;
    join(DRUG, BINDS, CAUSES, DISEASE);
    int joined = triple_count;
    add_examples(BINDS, CAUSES, 5, 5);
    assert_int_equal(explain_from(unjoined).path_count, 0);
    assert_int_equal(explain_from(joined).paths[0].related, 3);
    assert_int_equal(explain_from(triple_count).paths[0].related, 8);
}

static bool is_fact(int subject, int relation, int object)
{
    for (const struct triple *at = triples; at < triples + triple_count; at++)
        if (at->subject == subject && at->relation == relation && at->object == object)
            return true;
    return false;
}

static void assert_is_path(const struct evidence_path *path)
{
    int from = DRUG;
    for (const struct path_step *step = path->steps; step < path->steps + path->length; step++) {
        assert_true(step->backward ? is_fact(step->entity, step->relation, from)
                                   : is_fact(from, step->relation, step->entity));
        assert_true(from != DISEASE && step->entity != DRUG && step->entity != from);
        from = step->entity;
    }
    assert_int_equal(from, DISEASE);
}

TEST(every_path_is_made_of_facts_in_their_direction)
{
    int lengths[EVIDENCE_MOST_STEPS + 1] = {0};
    for (int seed = 0; seed < 60; seed++) {
        struct random random = random_stream(seed, "graph", 0);
        triple_count = 0;
        entity_count = 20;
        while (triple_count < 40 + 2 * seed) {
            uint32_t bits = random_below(&random, 20 * 20 * RELATIONS);
            add((int)bits % 20, (int)bits / 400, (int)bits / 20 % 20);
        }
        struct hypothesis hypothesis = explain_from(triple_count);
        for (int i = 0; i < hypothesis.path_count; i++) {
            assert_is_path(&hypothesis.paths[i]);
            assert_true(i == 0 || hypothesis.paths[i].weight <= hypothesis.paths[i - 1].weight);
            lengths[hypothesis.paths[i].length]++;
        }
    }
    assert_true(lengths[1] && lengths[2] && lengths[3]);
}

TEST(the_one_path_to_a_hub_is_found_from_either_end)
{
    for (int hub = DRUG; hub <= DISEASE; hub++) {
        start_graph(NULL);
        for (int i = 0; i < 100000; i++)
            add(entity_count++, MENTIONS, hub);
        int pathway = entity_count++;
        join(DRUG, BINDS, BINDS, pathway);
        add(pathway, CAUSES, DISEASE);
        struct hypothesis hypothesis = explain_from(triple_count);
        assert_true(hypothesis.path_count == 1 && hypothesis.paths[0].length == 3);
        assert_is_path(&hypothesis.paths[0]);
    }
}

TEST(two_hubs_with_more_paths_than_are_tried_get_theirs)
{
    for (int i = 0, last = DRUG; i < 100000; i++) {
        int gene = join(DRUG, BINDS, CAUSES, DISEASE);
        add(last, TREATS, gene);
        last = gene;
    }
    struct hypothesis hypothesis = explain_from(triple_count);
    assert_true(hypothesis.path_count > 0);
    assert_is_path(&hypothesis.paths[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_kind_that_goes_with_the_relation_comes_first, start_graph),
        cmocka_unit_test_setup(a_path_through_a_hub_counts_for_less, start_graph),
        cmocka_unit_test_setup(a_known_fact_is_no_evidence_for_itself, start_graph),
        cmocka_unit_test_setup(later_triples_are_neither_steps_nor_counted, start_graph),
        cmocka_unit_test_setup(every_path_is_made_of_facts_in_their_direction, start_graph),
        cmocka_unit_test_setup(the_one_path_to_a_hub_is_found_from_either_end, start_graph),
        cmocka_unit_test_setup(two_hubs_with_more_paths_than_are_tried_get_theirs, start_graph),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
