#include "kg/known.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "kg/memory.h"
#include "lib/base/text.h"

enum {
    /* A few facts that were entered twice do not make a graph of events. */
    TRIPLES_FOR_EACH_REPEAT = 20,
};

const char *known_choice(const char *option)
{
    if (option && strcasecmp(option, "skip") == 0)
        return "skip";
    return option && strcasecmp(option, "mark") == 0 ? "mark" : "auto";
}

int known_check_option(const char *option, struct error *error)
{
    if (option && strcasecmp(option, known_choice(option)) != 0)
        return fail_usage(error, "--known takes skip, mark or auto, not '%s'", option);
    return 0;
}

bool known_skips(const struct known *known, const char *option)
{
    const char *choice = known_choice(option);
    return text_equal(choice, "auto") ? !known->recur : text_equal(choice, "skip");
}

static int compare_facts(const void *left, const void *right)
{
    const struct fact *a = left, *b = right;
    if (a->subject != b->subject)
        return a->subject - b->subject;
    return a->object != b->object ? a->object - b->object : a->relation - b->relation;
}

static struct fact fact_of(const struct triple *triple)
{
    return (struct fact){triple->subject, triple->object, triple->relation};
}

static int compare_by_fact_and_time(const void *left, const void *right)
{
    const struct triple *a = left, *b = right;
    struct fact first = fact_of(a), second = fact_of(b);
    int order = compare_facts(&first, &second);
    return order ? order : (a->time > b->time) - (a->time < b->time);
}

/* Dealing the triples out by subject leaves only short runs to sort. */
static struct triple *sort_triples(const struct triple *triples, size_t count, int entities,
                                   struct error *error)
{
    AUTO_FREE size_t *ends = NEW(size_t, entities + 1, error);
    struct triple *sorted = ends ? NEW(struct triple, count, error) : NULL;
    if (!sorted)
        return NULL;
    for (size_t i = 0; i < count; i++)
        ends[triples[i].subject + 1]++;
    for (int entity = 0; entity < entities; entity++)
        ends[entity + 1] += ends[entity];
    for (size_t i = 0; i < count; i++)
        sorted[ends[triples[i].subject]++] = triples[i];
    size_t first = 0;
    for (int entity = 0; entity < entities; first = ends[entity++])
        qsort(sorted + first, ends[entity] - first, sizeof *sorted, compare_by_fact_and_time);
    return sorted;
}

bool known_repeats_recur(size_t repeats, size_t triples)
{
    return repeats > 0 && repeats * TRIPLES_FOR_EACH_REPEAT >= triples;
}

int known_of_triples(struct known *known, const struct triple *triples, size_t count, int entities,
                     struct error *error)
{
    AUTO_FREE struct triple *sorted = sort_triples(triples, count, entities, error);
    if (!sorted || !(known->facts = NEW(struct fact, count, error)))
        return -1;
    size_t repeats = 0;
    known->count = 0;
    for (size_t i = 0; i < count; i++) {
        struct fact fact = fact_of(&sorted[i]);
        if (i == 0 || compare_facts(&fact, &known->facts[known->count - 1]) != 0)
            known->facts[known->count++] = fact;
        else
            repeats += sorted[i].time != sorted[i - 1].time;
    }
    known->recur = known_repeats_recur(repeats, count);
    return 0;
}

void known_free(struct known *known)
{
    free(known->facts);
    *known = (struct known){0};
}

static bool is_below(int32_t id, int count)
{
    return id >= 0 && id < count;
}

int known_read_stored(const struct safetensors *file, const struct model_labels *labels,
                      const char *folder, struct stored_facts *facts, struct error *error)
{
    struct triples *triples = &facts->triples;
    struct stored_tensor stored;
    if (safetensors_find(file, "triples", &stored, error) < 0)
        return -1;
    triples->count = stored.count / TRIPLE_FIELDS;
    if (!(triples->items =
              safetensors_integers(file, "triples", triples->count * TRIPLE_FIELDS, error)))
        return -1;
    for (size_t i = 0; i < triples->count; i++)
        if (!is_below(triples->items[i].subject, labels->entities.count) ||
            !is_below(triples->items[i].object, labels->entities.count) ||
            !is_below(triples->items[i].relation, labels->relations.count))
            return fail(error, "the model in %s has damaged triples, or another model's", folder);
    if (!safetensors_has(file, "recurred"))
        return 0;
    AUTO_FREE int32_t *recurred = safetensors_integers(file, "recurred", 1, error);
    if (!recurred)
        return -1;
    facts->recurred = *recurred;
    return 0;
}

int known_of_stored(struct known *known, const struct stored_facts *facts,
                    const struct model_labels *labels, struct error *error)
{
    if (known_of_triples(known, facts->triples.items, facts->triples.count, labels->entities.count,
                         error) < 0)
        return -1;
    known->recur |= facts->recurred;
    return 0;
}

int known_load(struct known *known, const struct model_labels *labels, const char *folder,
               struct error *error)
{
    AUTO_FREE char *path = text_format(GRAPH_FILE, folder);
    if (!path)
        return fail_memory(error);
    AUTO_SAFETENSORS struct safetensors *file = safetensors_open(path, error);
    if (!file)
        return error->code == ENOENT ? 0 : -1;
    struct stored_facts facts = {0};
    int status = known_read_stored(file, labels, folder, &facts, error);
    if (status == 0)
        status = known_of_stored(known, &facts, labels, error);
    free(facts.triples.items);
    return status;
}

static size_t count_before(const struct known *known, struct fact fact)
{
    size_t first = 0, end = known->count;
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (compare_facts(&known->facts[middle], &fact) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

bool known_has(const struct known *known, int32_t subject, int32_t relation, int32_t object)
{
    struct fact fact = {subject, object, relation};
    size_t at = count_before(known, fact);
    return at < known->count && compare_facts(&known->facts[at], &fact) == 0;
}

const struct fact *known_of_pair(const struct known *known, int32_t subject, int32_t object,
                                 size_t *count)
{
    size_t first = count_before(known, (struct fact){subject, object, 0});
    *count = count_before(known, (struct fact){subject, object + 1, 0}) - first;
    return *count ? known->facts + first : NULL;
}

int known_sink_relations(const struct known *known, int32_t subject, int32_t object, float *scores)
{
    size_t count;
    const struct fact *facts = known_of_pair(known, subject, object, &count);
    for (size_t i = 0; i < count; i++)
        scores[facts[i].relation] = -INFINITY;
    return (int)count;
}
