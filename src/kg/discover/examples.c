#include "kg/discover/examples.h"

#include <math.h>
#include <sys/param.h>

#include "kg/checkpoint.h"
#include "kg/memory.h"
#include "kg/random.h"

enum {
    EXERCISES = 4,
    SUBJECTS = 3000,    /* of an exercise, at most */
    FAR_OBJECTS = 6,    /* unrelated ones for each subject, from those that were not proposed */
    MOST_PARTNERS = 400 /* a subject with more keeps only a share of its examples */
};

static const double NEAR_SHARE = 0.2; /* of the unrelated objects that were proposed */

struct examples {
    struct example *items;
    size_t count;
};

struct lesson {
    struct structure structure;
    struct object_order order;
    struct surroundings around;
    struct past future;
    struct random random;
    int32_t *related_to; /* by entity: the last subject, plus one, that the future relates to it */
    bool *had;           /* by relation */
    double kept;         /* the share of this subject's examples */
    struct examples *examples;
};

static void lesson_free(struct lesson *lesson)
{
    surroundings_free(&lesson->around);
    object_order_free(&lesson->order);
    structure_free(&lesson->structure);
    free(lesson->related_to);
    free(lesson->had);
}

/* Sets the mark of each outgoing relation, and returns how many that changed. */
static float mark_relations(struct lesson *lesson, struct past past, struct pair pair, bool mark)
{
    float changed = 0;
    struct edges edges = edges_of_pair(lesson->structure.timeline, past, pair);
    for (int i = 0; i < edges.count; i++) {
        int32_t kind = edge_at(&edges, i)->kind;
        if (kind < lesson->structure.relations && lesson->had[kind] != mark) {
            lesson->had[kind] = mark;
            changed++;
        }
    }
    return changed;
}

static double unrelated_share(const struct lesson *lesson, int32_t object)
{
    if (lesson->around.reach[object].proposed)
        return NEAR_SHARE;
    return (double)FAR_OBJECTS / lesson->structure.entities;
}

static int add_example(struct lesson *lesson, int32_t object, struct error *error)
{
    struct examples *examples = lesson->examples;
    struct pair pair = {lesson->around.subject, object};
    if (object == pair.subject || random_uniform(&lesson->random) >= lesson->kept)
        return 0;
    if (memory_make_room(&examples->items, examples->count, sizeof *examples->items, error) < 0)
        return -1;
    struct example *example = &examples->items[examples->count++];
    *example = (struct example){.offset = (float)-log(unrelated_share(lesson, object))};
    surroundings_describe(&lesson->around, object, example->features);
    if (lesson->related_to[object] != pair.subject + 1)
        return 0;
    example->relations = mark_relations(lesson, lesson->future, pair, true);
    mark_relations(lesson, lesson->structure.past, pair, false);
    example->new_relations = mark_relations(lesson, lesson->future, pair, false);
    return 0;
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
            random_uniform(&lesson->random) < NEAR_SHARE &&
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
static int add_lesson(struct examples *examples, const struct timeline *timeline,
                      const int32_t *domains, struct past past, struct stretch future,
                      struct error *error)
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
        !(lesson.related_to = NEW(int32_t, structure->entities, error)) ||
        !(lesson.had = NEW(bool, structure->relations, error)))
        return -1;
    double total = 0;
    for (int32_t entity = 0; entity < structure->entities; entity++)
        total += 0.3 + sqrtf(structure->summaries[entity].activity);
    for (int32_t entity = 0; entity < structure->entities; entity++) {
        double weight = 0.3 + sqrtf(structure->summaries[entity].activity);
        if (random_uniform(&lesson.random) * total < SUBJECTS * weight &&
            add_subject(&lesson, entity, error) < 0)
            return -1;
    }
    return checkpoint_stopping() ? fail_code(error, ERROR_STOPPED, "stopped by SIGTERM") : 0;
}

int examples_teach(struct perceptron *perceptron, const struct timeline *timeline,
                   const int32_t *domains, int32_t end, struct error *error)
{
    struct examples examples = {0};
    struct stretch future = {end, end};
    int status = 0;
    for (int i = 0; status == 0 && i < EXERCISES && future.first > end / 2; i++) {
        future.end = future.first;
        struct stretch moment =
            timeline_moment(timeline, MAX(future.end - structure_horizon(timeline), 0));
        future.first = moment.first ? moment.first : moment.end;
        if (future.first >= future.end)
            break;
        struct past past = {{0, end}, future};
        if (timeline_has_times(timeline))
            past = (struct past){.known = {0, future.first}};
        status = add_lesson(&examples, timeline, domains, past, future, error);
    }
    if (status == 0)
        perceptron_train(perceptron, examples.items, examples.count);
    free(examples.items);
    return status;
}
