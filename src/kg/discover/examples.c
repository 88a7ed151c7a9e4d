#include "kg/discover/examples.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "kg/checkpoint.h"
#include "kg/discover/reading.h"
#include "kg/memory.h"
#include "kg/random.h"

enum {
    /* A small graph gets more exercises: as many as make this many triples to count. */
    COUNTED_TRIPLES = 3000000,
    FEWEST_EXERCISES = 3,
    MOST_EXERCISES = 40,
    FEWEST_EXAMPLES = 5000,
    MOST_EXAMPLES = 500000, /* of all exercises, about */
    EXAMPLES_FOR_EACH_TRIPLE = 8,
    FAR_OBJECTS = 4,     /* unrelated ones for each subject, from those that were not proposed */
    MOST_PARTNERS = 400, /* a subject with more keeps only a share of its examples */
    FALSE_RELATIONS = 8, /* of a related pair, about */
    MOST_STEPS = 8000,
    TRIPLES_FOR_EACH_STEP = 8
};

/* Of the unrelated objects that were proposed. */
static const double LINKED_SHARE = 0.3, NEAR_SHARE = 0.05;

struct lesson {
    struct structure structure;
    struct object_order order;
    struct surroundings around;
    struct reading reading;
    struct past future;
    struct random random;
    int32_t *related_to; /* by entity: the last subject, plus one, that the future relates to it */
    bool *came_true;     /* by relation */
    double kept;         /* the share of this subject's examples */
    struct examples *examples;
};

static void lesson_free(struct lesson *lesson)
{
    reading_free(&lesson->reading);
    surroundings_free(&lesson->around);
    object_order_free(&lesson->order);
    structure_free(&lesson->structure);
    free(lesson->related_to);
    free(lesson->came_true);
}

static double unrelated_share(const struct lesson *lesson, int32_t object)
{
    const struct reach *reach = &lesson->around.reach[object];
    if (!reach->proposed)
        return (double)FAR_OBJECTS / lesson->structure.entities;
    return reach->by_steps[0] > 0 ? LINKED_SHARE : NEAR_SHARE;
}

static int add_relation(struct lesson *lesson, int relation, struct error *error)
{
    struct examples *examples = lesson->examples;
    const struct reading *reading = &lesson->reading;
    int relations = lesson->structure.relations;
    float share =
        FALSE_RELATIONS * (0.75f * expf(reading->counted[relation]) + 0.25f / (float)relations);
    if (share > 1 || reading->has_kind[relations + relation])
        share = 1;
    if (!lesson->came_true[relation] && random_uniform(&lesson->random) >= share)
        return 0;
    if (memory_make_room(&examples->relations, examples->relation_count,
                         sizeof *examples->relations, error) < 0)
        return -1;
    struct relation_example *example = &examples->relations[examples->relation_count++];
    *example = (struct relation_example){relation, .offset = -logf(share),
                                         .came_true = lesson->came_true[relation]};
    reading_features(reading, relation, example->features);
    return 0;
}

static int add_relations(struct lesson *lesson, struct pair pair, struct pair_example *example,
                         struct error *error)
{
    int relations = lesson->structure.relations;
    struct edges edges = edges_of_pair(lesson->structure.timeline, lesson->future, pair);
    for (int i = 0; i < edges.count; i++)
        if (edge_at(&edges, i)->kind < relations)
            lesson->came_true[edge_at(&edges, i)->kind] = true;
    reading_count(&lesson->reading, &(struct finding){.pair = pair});
    for (int relation = 0; relation < relations; relation++) {
        bool is_new = !lesson->reading.has_kind[relation];
        if (is_new && add_relation(lesson, relation, error) < 0)
            return -1;
        example->relations += (float)lesson->came_true[relation];
        example->new_relations += (float)(lesson->came_true[relation] && is_new);
        lesson->came_true[relation] = false;
    }
    example->relation_count = (int)(lesson->examples->relation_count - example->first_relation);
    return 0;
}

static int add_example(struct lesson *lesson, int32_t object, struct error *error)
{
    struct examples *examples = lesson->examples;
    struct pair pair = {lesson->around.subject, object};
    if (object == pair.subject || random_uniform(&lesson->random) >= lesson->kept)
        return 0;
    if (memory_make_room(&examples->pairs, examples->pair_count, sizeof *examples->pairs, error) <
        0)
        return -1;
    struct description description;
    surroundings_describe(&lesson->around, object, &description);
    struct pair_example *example = &examples->pairs[examples->pair_count++];
    *example = (struct pair_example){.offset = (float)-log(unrelated_share(lesson, object)),
                                     .first_kind = examples->kind_count,
                                     .first_relation = examples->relation_count,
                                     .kind_count = description.kind_count};
    memcpy(example->features, description.features, sizeof example->features);
    for (int i = 0; i < description.kind_count; i++) {
        if (memory_make_room(&examples->kinds, examples->kind_count, sizeof *examples->kinds,
                             error) < 0)
            return -1;
        examples->kinds[examples->kind_count++] = description.kinds[i];
    }
    return lesson->related_to[object] == pair.subject + 1
               ? add_relations(lesson, pair, example, error)
               : 0;
}

static int add_subject(struct lesson *lesson, int32_t subject, struct error *error)
{
    const struct structure *structure = &lesson->structure;
    struct surroundings *around = &lesson->around;
    int partners = structure->summaries[subject].partners;
    lesson->kept = MIN(1, MOST_PARTNERS / (partners + 1.0));
    surroundings_move(around, subject);
    surroundings_propose(around, &lesson->order, 8 + partners / 2);
    struct edges edges = edges_of_entity(structure->timeline, lesson->future, subject);
    for (int i = 0; i < edges.count; i++) {
        const struct edge *edge = edge_at(&edges, i);
        if (edge->kind >= structure->relations || lesson->related_to[edge->partner] == subject + 1)
            continue;
        lesson->related_to[edge->partner] = subject + 1;
        if (add_example(lesson, edge->partner, error) < 0)
            return -1;
    }
    for (int i = 0; i < around->object_count; i++)
        if (lesson->related_to[around->objects[i]] != subject + 1 &&
            random_uniform(&lesson->random) < unrelated_share(lesson, around->objects[i]) &&
            add_example(lesson, around->objects[i], error) < 0)
            return -1;
    for (int i = 0; i < FAR_OBJECTS; i++) {
        int32_t object = (int32_t)random_below(&lesson->random, structure->entities);
        if (lesson->related_to[object] != subject + 1 && !around->reach[object].proposed &&
            add_example(lesson, object, error) < 0)
            return -1;
    }
    return 0;
}

/* Which subjects are taken depends only on their past, so it leaves the odds as they are. */
static double subject_share(const struct entity_summary *summary, double rate)
{
    return MIN(rate * (0.3 + sqrtf(summary->activity)), 1);
}

static double choose_rate(const struct structure *structure, double wanted_examples)
{
    for (double rate = 4;;) {
        double examples = 0;
        for (int32_t entity = 0; entity < structure->entities; entity++) {
            const struct entity_summary *summary = &structure->summaries[entity];
            examples += subject_share(summary, rate) *
                        (FAR_OBJECTS + 0.5 * MIN(summary->partners, MOST_PARTNERS));
        }
        if (examples <= 1.1 * wanted_examples)
            return rate;
        rate *= wanted_examples / examples;
    }
}

static int add_lesson(struct examples *examples, const struct timeline *timeline,
                      const int32_t *domains, struct past past, struct stretch future,
                      double wanted_examples, struct error *error)
{
    static const struct narrowing all;
    AUTO(lesson_free)
    struct lesson lesson = {.future.known = future,
                            .random = random_stream(0, "examples", future.first),
                            .examples = examples};
    const struct structure *structure = &lesson.structure;
    if (structure_count(&lesson.structure, timeline, domains, past, error) < 0 ||
        object_order_make(&lesson.order, structure, &all, error) < 0 ||
        surroundings_start(&lesson.around, structure, error) < 0 ||
        reading_start(&lesson.reading, structure, error) < 0 ||
        !(lesson.related_to = NEW(int32_t, structure->entities, error)) ||
        !(lesson.came_true = NEW(bool, structure->relations, error)))
        return -1;
    double rate = choose_rate(structure, wanted_examples);
    for (int32_t entity = 0; entity < structure->entities; entity++)
        if (random_uniform(&lesson.random) < subject_share(&structure->summaries[entity], rate) &&
            add_subject(&lesson, entity, error) < 0)
            return -1;
    return checkpoint_check_stop(error);
}

static void examples_free(struct examples *examples)
{
    free(examples->pairs);
    free(examples->kinds);
    free(examples->relations);
}

/* With times, the earliest triples have too little past to be like those that will be asked about.
 */
static struct stretch choose_future(const struct timeline *timeline, int32_t end, int exercise,
                                    int exercises)
{
    int32_t horizon = structure_horizon(timeline), latest = MAX(end - horizon, 0);
    int32_t earliest = timeline_has_times(timeline) ? latest / 6 : 0;
    int32_t cut = latest - (int32_t)((int64_t)(latest - earliest) * exercise / exercises);
    struct stretch moment = timeline_moment(timeline, cut);
    cut = moment.first ? moment.first : moment.end;
    return (struct stretch){cut, timeline_moment(timeline, MIN(cut + horizon, end) - 1).end};
}

int examples_teach(struct perceptron *perceptron, const struct timeline *timeline,
                   const int32_t *domains, int32_t end, struct error *error)
{
    AUTO(examples_free) struct examples examples = {0};
    int exercises = MIN(MAX(COUNTED_TRIPLES / end, FEWEST_EXERCISES), MOST_EXERCISES);
    if (!timeline_has_times(timeline))
        exercises = MIN(exercises, MAX(end / structure_horizon(timeline), 1));
    double wanted = MIN(FEWEST_EXAMPLES + EXAMPLES_FOR_EACH_TRIPLE * (double)end, MOST_EXAMPLES);
    for (int32_t i = 0, last_cut = end; i < exercises; i++) {
        struct stretch future = choose_future(timeline, end, i, exercises);
        if (future.first >= last_cut)
            continue;
        last_cut = future.first;
        struct past past = {{0, end}, future};
        if (timeline_has_times(timeline))
            past = (struct past){.known = {0, future.first}};
        if (add_lesson(&examples, timeline, domains, past, future, wanted / exercises, error) < 0)
            return -1;
    }
    if (perceptron_start(perceptron, timeline->relations, error) < 0)
        return -1;
    return perceptron_train(perceptron, &examples, MIN(end / TRIPLES_FOR_EACH_STEP, MOST_STEPS),
                            error);
}
