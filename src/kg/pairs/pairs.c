#include "kg/pairs/pairs.h"

#include <string.h>

#include "kg/memory.h"
#include "kg/random.h"

void pairs_free(struct pairs *pairs)
{
    free(pairs->items);
    free(pairs->starts);
    free(pairs->relations);
    *pairs = (struct pairs){0};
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
