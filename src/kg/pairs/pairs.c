#include "kg/pairs/pairs.h"

#include <string.h>

#include "kg/memory.h"
#include "kg/random.h"
#include "kg/table.h"

enum {
    SUBJECT,
    OBJECT,
    SURPLUS,
    COLUMN_COUNT
};

void pairs_free(struct pairs *pairs)
{
    free(pairs->items);
    free(pairs->starts);
    free(pairs->relations);
    *pairs = (struct pairs){0};
}

static int add_query(struct pairs *pairs, const char **row, const struct vocabulary *entities,
                     struct error *error)
{
    /* In a file of triples, the second column is not the object. */
    if (row[SURPLUS][0])
        return fail(error, "a query has two columns, unless a header names subject and object");
    struct pair pair = {vocabulary_find(entities, row[SUBJECT]),
                        vocabulary_find(entities, row[OBJECT])};
    if (pair.subject < 0 || pair.object < 0)
        return fail(error, "the model does not know the entity '%s'",
                    row[pair.subject < 0 ? SUBJECT : OBJECT]);
    if (pairs->count == PAIRS_MAX_QUERIES)
        return fail(error, "more than the limit of %d queries", PAIRS_MAX_QUERIES);
    if (memory_make_room(&pairs->items, pairs->count, sizeof pair, error) < 0)
        return -1;
    pairs->items[pairs->count++] = pair;
    return 0;
}

int pairs_read(struct pairs *pairs, const char *path, const struct vocabulary *entities,
               struct error *error)
{
    static const struct column columns[COLUMN_COUNT] = {
        {SUBJECT_NAMES, COLUMN_REQUIRED}, {OBJECT_NAMES, COLUMN_REQUIRED}, {"", COLUMN_OPTIONAL}};
    AUTO_TABLE struct table *table = table_open(path, columns, COLUMN_COUNT, error);
    if (!table)
        return -1;
    int status;
    for (const char *row[COLUMN_COUNT]; (status = table_next(table, row, error)) > 0;)
        if (add_query(pairs, row, entities, error) < 0)
            return table_blame(table, error);
    return status == 0 && pairs->count == 0 ? fail(error, "%s has no queries", path) : status;
}

static int compare_by_pair(const void *left, const void *right)
{
    const struct triple *a = left, *b = right;
    if (a->subject != b->subject)
        return a->subject - b->subject;
    return a->object != b->object ? a->object - b->object : a->relation - b->relation;
}

int pairs_of_triples(struct pairs *pairs, const struct triples *triples, struct error *error)
{
    AUTO_FREE struct triple *sorted = NEW(struct triple, triples->count, error);
    *pairs = (struct pairs){.items = NEW(struct pair, triples->count, error),
                            .starts = NEW(int32_t, triples->count + 1, error),
                            .relations = NEW(int32_t, triples->count, error)};
    if (!sorted || !pairs->items || !pairs->starts || !pairs->relations)
        return -1;
    memcpy(sorted, triples->items, triples->count * sizeof *sorted);
    qsort(sorted, triples->count, sizeof *sorted, compare_by_pair);
    int32_t used = 0;
    for (const struct triple *at = sorted; at < sorted + triples->count; at++) {
        if (at == sorted || at->subject != at[-1].subject || at->object != at[-1].object)
            pairs->items[pairs->count++] = (struct pair){at->subject, at->object};
        else if (at->relation == at[-1].relation)
            continue;
        pairs->relations[used++] = at->relation;
        pairs->starts[pairs->count] = used;
    }
    return 0;
}

void pairs_thin(struct pairs *pairs, size_t limit)
{
    struct random random = random_stream(0, "thin", 0);
    size_t kept = 0;
    for (size_t i = 0, begin = 0; i < pairs->count; i++) {
        size_t end = pairs->starts[i + 1];
        if (random_below(&random, pairs->count - i) < limit - kept) {
            memmove(pairs->relations + pairs->starts[kept], pairs->relations + begin,
                    (end - begin) * sizeof(int32_t));
            pairs->items[kept] = pairs->items[i];
            pairs->starts[kept + 1] = pairs->starts[kept] + (int32_t)(end - begin);
            kept++;
        }
        begin = end;
    }
    pairs->count = kept;
}
