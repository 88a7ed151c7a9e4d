#include "kg/discover/findings.h"

#include <math.h>

#include "kg/memory.h"

const char *const rung_names[RUNG_COUNT] = {"complex", "graph", "text", "split"};

struct finding finding_of_pair(struct pair pair)
{
    return (struct finding){.pair = pair,
                            .relation = ANY,
                            .pair_chance = NAN,
                            .graph_score = NAN,
                            .text_score = NAN,
                            .complex_score = NAN};
}

int findings_add(struct findings *findings, const struct finding *finding, struct error *error)
{
    if (memory_make_room(&findings->items, findings->count, sizeof *finding, error) < 0)
        return -1;
    findings->items[findings->count++] = *finding;
    return 0;
}

void findings_free(struct findings *findings)
{
    free(findings->items);
    *findings = (struct findings){0};
}

static int compare_ids(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    if (a->pair.subject != b->pair.subject)
        return a->pair.subject - b->pair.subject;
    if (a->pair.object != b->pair.object)
        return a->pair.object - b->pair.object;
    return a->relation != b->relation ? a->relation - b->relation : a->question - b->question;
}

static int compare_merits(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    if (a->question != b->question)
        return a->question - b->question;
    if (a->merit != b->merit)
        return a->merit > b->merit ? -1 : 1;
    return compare_ids(a, b);
}

void findings_rank(struct findings *findings, size_t most)
{
    if (findings->count == 0)
        return;
    qsort(findings->items, findings->count, sizeof *findings->items, compare_merits);
    size_t kept = 0;
    for (size_t i = 0; i < findings->count; i++)
        if (kept < most || findings->items[kept - most].question != findings->items[i].question)
            findings->items[kept++] = findings->items[i];
    findings->count = kept;
}

void findings_group(struct findings *findings)
{
    if (findings->count)
        qsort(findings->items, findings->count, sizeof *findings->items, compare_ids);
}

struct leaders leaders_start(struct findings *findings, size_t most)
{
    return (struct leaders){findings, most, -INFINITY};
}

int leaders_offer(struct leaders *leaders, const struct finding *finding, struct error *error)
{
    if (finding->merit < leaders->bar)
        return 0;
    if (findings_add(leaders->findings, finding, error) < 0)
        return -1;
    if (leaders->findings->count >= 2 * leaders->most) {
        findings_rank(leaders->findings, leaders->most);
        leaders->bar = leaders->findings->items[leaders->most - 1].merit;
    }
    return 0;
}
