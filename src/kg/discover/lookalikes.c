#include "kg/discover/lookalikes.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "kg/best.h"
#include "kg/memory.h"
#include "kg/random.h"
#include "kg/unicode.h"

enum {
    MOST_WORDS = 64, /* of a text */
    VOTERS = 10,
    MOST_VOTES = 1024, /* of a voter: its latest edges */
    TRIALS = 300,
    TRIAL_TOP = 20
};

struct mention {
    int32_t word, entity;
};

struct lookalikes {
    const struct search *search;
    const struct names *texts;
    struct vocabulary words;
    struct mention *mentions; /* by entities that have edges, sorted by word */
    size_t mention_count, *starts;
    float *norms, *likeness; /* by entity */
    float weights[TERMS];
};

void lookalikes_close(struct lookalikes *lookalikes)
{
    if (!lookalikes)
        return;
    vocabulary_free(&lookalikes->words);
    free(lookalikes->mentions);
    free(lookalikes->starts);
    free(lookalikes->norms);
    free(lookalikes->likeness);
    free(lookalikes);
}

static bool is_letter(char byte)
{
    return (unsigned char)byte >= 0x80 || isalnum((unsigned char)byte);
}

/* The number of the text's distinct words, or -1. Unless `learn` is set, new ones are left out. */
static int read_words(struct lookalikes *lookalikes, int32_t entity, bool learn,
                      int32_t words[MOST_WORDS], struct error *error)
{
    const char *text = names_text(lookalikes->texts, entity);
    AUTO_FREE char *folded =
        unicode_normalise(text, strlen(text), UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD, error);
    if (!folded)
        return -1;
    for (char *at = folded; *at; at++)
        if (!is_letter(*at))
            *at = ' ';
    int count = 0;
    char *rest;
    for (char *word = strtok_r(folded, " ", &rest); word && count < MOST_WORDS;
         word = strtok_r(NULL, " ", &rest)) {
        int id = vocabulary_find(&lookalikes->words, word), place = 0;
        if (learn && (id = vocabulary_add(&lookalikes->words, word, error)) < 0)
            return -1;
        while (place < count && words[place] != id)
            place++;
        if (id >= 0 && place == count)
            words[count++] = id;
    }
    return count;
}

static int compare_mentions(const void *left, const void *right)
{
    const struct mention *a = left, *b = right;
    return a->word != b->word ? a->word - b->word : a->entity - b->entity;
}

/* The square of its inverse document frequency. */
static float word_weight(const struct lookalikes *lookalikes, int32_t word)
{
    size_t mentions = lookalikes->starts[word + 1] - lookalikes->starts[word];
    float rarity = logf(1 + (float)lookalikes->search->structure.entities / (float)mentions);
    return rarity * rarity;
}

static bool can_vote(const struct lookalikes *lookalikes, int32_t entity)
{
    return lookalikes->search->structure.summaries[entity].partners &&
           names_text(lookalikes->texts, entity);
}

static int index_words(struct lookalikes *lookalikes, struct error *error)
{
    for (int32_t entity = 0; entity < lookalikes->search->structure.entities; entity++) {
        int32_t words[MOST_WORDS];
        int count =
            can_vote(lookalikes, entity) ? read_words(lookalikes, entity, true, words, error) : 0;
        if (count < 0)
            return -1;
        for (int i = 0; i < count; i++) {
            if (memory_make_room(&lookalikes->mentions, lookalikes->mention_count,
                                 sizeof(struct mention), error) < 0)
                return -1;
            lookalikes->mentions[lookalikes->mention_count++] = (struct mention){words[i], entity};
        }
    }
    struct mention *mentions = lookalikes->mentions;
    if (!mentions)
        return fail(error, "--entity-text has no text for any entity that has edges");
    if (!(lookalikes->starts = NEW(size_t, lookalikes->words.count + 1, error)))
        return -1;
    qsort(mentions, lookalikes->mention_count, sizeof *mentions, compare_mentions);
    for (size_t at = 0; at < lookalikes->mention_count; at++)
        lookalikes->starts[mentions[at].word + 1] = at + 1;
    for (size_t at = 0; at < lookalikes->mention_count; at++)
        lookalikes->norms[mentions[at].entity] += word_weight(lookalikes, mentions[at].word);
    return 0;
}

/* Fills `likeness` with the square of each text's cosine with this entity's. */
static int compare_texts(struct lookalikes *lookalikes, int32_t entity, struct error *error)
{
    int32_t words[MOST_WORDS];
    int count = read_words(lookalikes, entity, false, words, error);
    int entities = lookalikes->search->structure.entities;
    float norm = 0, *likeness = lookalikes->likeness;
    memset(likeness, 0, entities * sizeof *likeness);
    for (int i = 0; i < count; i++) {
        float weight = word_weight(lookalikes, words[i]);
        size_t first = lookalikes->starts[words[i]], end = lookalikes->starts[words[i] + 1];
        /* A word that only this entity has would be unknown if the entity were new. */
        if (end - first == 1 && lookalikes->mentions[first].entity == entity)
            continue;
        norm += weight;
        for (size_t at = first; at < end; at++)
            likeness[lookalikes->mentions[at].entity] += weight;
    }
    likeness[entity] = 0;
    for (int other = 0; other < entities; other++)
        if (likeness[other] > 0)
            likeness[other] *= likeness[other] / (norm * lookalikes->norms[other]);
    return count < 0 ? -1 : 0;
}

/* A vote has its voter in place of a question. */
static int add_votes(const struct lookalikes *lookalikes, int32_t entity, int32_t voter,
                     struct findings *votes, struct error *error)
{
    const struct structure *structure = &lookalikes->search->structure;
    struct edges edges = edges_of_entity(structure->timeline, structure->past, voter);
    for (int i = MAX(edges.count - MOST_VOTES, 0); i < edges.count; i++) {
        const struct edge *edge = edge_at(&edges, i);
        struct finding vote = {
            voter, {entity, edge->partner}, edge->kind, .merit = lookalikes->likeness[voter]};
        if (edge->kind < structure->relations && edge->partner != entity &&
            findings_add(votes, &vote, error) < 0)
            return -1;
    }
    return 0;
}

/* Each hypothesis gets the log of its share of the votes, and `*total` is that of all voters. */
static int vote(struct lookalikes *lookalikes, int32_t entity, struct findings *votes, float *total,
                struct error *error)
{
    int32_t voters[VOTERS];
    int entities = lookalikes->search->structure.entities, count = MIN(VOTERS, entities);
    if (compare_texts(lookalikes, entity, error) < 0)
        return -1;
    best_scores(lookalikes->likeness, entities, voters, count);
    *total = 0;
    for (int i = 0; i < count && lookalikes->likeness[voters[i]] > 0; i++) {
        *total += lookalikes->likeness[voters[i]];
        if (add_votes(lookalikes, entity, voters[i], votes, error) < 0)
            return -1;
    }
    findings_group(votes);
    size_t kept = 0;
    for (size_t i = 0; i < votes->count; i++) {
        struct finding next = votes->items[i], *last = &votes->items[kept ? kept - 1 : 0];
        if (!kept || last->pair.object != next.pair.object || last->relation != next.relation)
            votes->items[kept++] = next;
        else if (last->question != next.question)
            *last = (struct finding){next.question, next.pair, next.relation,
                                     .merit = last->merit + next.merit};
    }
    votes->count = kept;
    for (size_t i = 0; i < kept; i++) {
        votes->items[i].question = 0;
        votes->items[i].merit = logf(votes->items[i].merit / *total);
    }
    return 0;
}

static struct observation describe(const struct finding *voted, float total)
{
    return (struct observation){.terms = {1, voted->merit, expf(voted->merit), logf(total)}};
}

static bool is_fact(const struct structure *structure, const struct finding *finding)
{
    struct edges edges = edges_of_pair(structure->timeline, structure->past, finding->pair);
    for (int i = 0; i < edges.count; i++)
        if (edge_at(&edges, i)->kind == finding->relation)
            return true;
    return false;
}

static int calibrate(struct lookalikes *lookalikes, struct error *error)
{
    AUTO(observations_free) struct observations observations = {0};
    struct random random = random_stream(0, "lookalikes", 0);
    const struct structure *structure = &lookalikes->search->structure;
    int left = 0, wanted = TRIALS;
    for (int32_t entity = 0; entity < structure->entities; entity++)
        left += can_vote(lookalikes, entity);
    for (int32_t entity = 0; entity < structure->entities; entity++) {
        if (!can_vote(lookalikes, entity) || (int)random_below(&random, left--) >= wanted)
            continue;
        wanted--;
        AUTO(findings_free) struct findings votes = {0};
        float total;
        if (vote(lookalikes, entity, &votes, &total, error) < 0)
            return -1;
        findings_rank(&votes, TRIAL_TOP);
        for (size_t i = 0; i < votes.count; i++) {
            struct observation seen = describe(&votes.items[i], total);
            seen.came_true = is_fact(structure, &votes.items[i]);
            if (observations_add(&observations, &seen, error) < 0)
                return -1;
        }
    }
    regression_fit(lookalikes->weights, &observations, (struct outcomes){0});
    return 0;
}

struct lookalikes *lookalikes_open(const struct search *search, const struct names *texts,
                                   struct error *error)
{
    struct lookalikes *lookalikes = NEW(struct lookalikes, 1, error);
    if (!lookalikes)
        return NULL;
    lookalikes->search = search;
    lookalikes->texts = texts;
    if ((lookalikes->norms = NEW(float, search->structure.entities, error)) &&
        (lookalikes->likeness = NEW(float, search->structure.entities, error)) &&
        index_words(lookalikes, error) == 0 && calibrate(lookalikes, error) == 0)
        return lookalikes;
    lookalikes_close(lookalikes);
    return NULL;
}

int lookalikes_answer(struct lookalikes *lookalikes, int32_t entity, struct findings *found,
                      struct error *error)
{
    const struct narrowing *narrowing = lookalikes->search->narrowing;
    float total;
    if (vote(lookalikes, entity, found, &total, error) < 0)
        return -1;
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++) {
        struct finding finding = found->items[i];
        if ((narrowing->relations && !narrowing->relations[finding.relation]) ||
            !narrowing_allows_object(narrowing, &lookalikes->search->structure,
                                     finding.pair.object))
            continue;
        struct observation seen = describe(&finding, total);
        finding.merit = regression_log_odds(lookalikes->weights, seen.terms);
        finding.pair_chance = finding.graph_score = finding.text_score = finding.complex_score =
            NAN;
        found->items[kept++] = finding;
    }
    found->count = kept;
    return 0;
}
