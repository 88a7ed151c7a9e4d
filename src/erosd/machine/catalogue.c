#include "erosd/machine/catalogue.h"

#include <string.h>

#include "lib/base/text.h"

/* A node may be one round ahead of the batch host, so two always meet. */
#define OPEN_ROUNDS_A_NODE 2

/* The place of the part, or where it would go. */
static int place_of(const struct catalogue *catalogue, const struct part *part)
{
    int low = 0;
    for (int high = catalogue->count; low < high;) {
        int middle = (low + high) / 2;
        if (part_compare(&catalogue->items[middle].part, part) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct listing *catalogue_find(const struct catalogue *catalogue, const struct part *part)
{
    int place = place_of(catalogue, part);
    if (place == catalogue->count || part_compare(&catalogue->items[place].part, part) != 0)
        return NULL;
    return &catalogue->items[place];
}

struct listing *catalogue_find_kind(const struct catalogue *catalogue, enum part_kind kind,
                                    int64_t attempt, int64_t rank)
{
    return catalogue_find(catalogue,
                          &(struct part){.kind = kind, .attempt = attempt, .rank = rank});
}

struct listing *catalogue_add(struct catalogue *catalogue, const struct part *part)
{
    if (catalogue->count == catalogue->capacity || catalogue->count == CATALOGUE_MAX)
        return NULL;
    int place = place_of(catalogue, part);
    struct listing *listing = &catalogue->items[place];
    memmove(listing + 1, listing, (size_t)(catalogue->count++ - place) * sizeof *listing);
    memset(listing, 0, sizeof *listing);
    listing->part = *part;
    return listing;
}

bool listing_is_held_by(const struct listing *listing, const char *node)
{
    for (int i = 0; i < HOLDERS_A_PART; i++)
        if (strcmp(listing->holders[i], node) == 0)
            return true;
    return false;
}

bool listing_is_held(const struct listing *listing)
{
    for (int i = 0; i < HOLDERS_A_PART; i++)
        if (*listing->holders[i])
            return true;
    return false;
}

void listing_add_holder(struct listing *listing, const char *node)
{
    if (listing_is_held_by(listing, node))
        return;
    int place = 0;
    while (place < HOLDERS_A_PART - 1 && *listing->holders[place])
        place++;
    if (!*listing->holders[place] || text_equal(node, listing->part.node))
        TEXT_PUT(listing->holders[place], "%s", node);
}

void listing_remove_holder(struct listing *listing, const char *node)
{
    for (int i = 0; i < HOLDERS_A_PART; i++)
        if (strcmp(listing->holders[i], node) == 0)
            memset(listing->holders[i], 0, sizeof listing->holders[i]);
}

bool listing_is_any(const struct listing *listing, const void *unused)
{
    (void)listing, (void)unused;
    return true;
}

bool listing_is_home(const struct listing *listing, const void *unused)
{
    (void)unused;
    return listing->is_home;
}

/* The newest round of which all parts are among the usable ones from `first` to `end`, or 0. */
static int64_t last_whole_round(const struct listing *items, const bool *usable, int first, int end)
{
    int64_t round = 0;
    int64_t lacking = 0;
    for (int i = first; i < end; i++) {
        const struct part *part = &items[i].part;
        if (!usable[i] || part->step > 0)
            continue;
        /* The batch host's part comes first in its round. */
        if (part->rank == 0) {
            round = part->round;
            lacking = part->siblings;
        }
        if (part->round == round && --lacking == 0)
            return round;
    }
    return 0;
}

/* Narrows one attempt's usable parts, from `first` to `end`, to those of its newest checkpoint. */
static void select_in_attempt(struct selection *checkpoint, const struct listing *items, int first,
                              int end)
{
    uint64_t ranks_taken[NODES_MAX / 64] = {0};
    checkpoint->round = last_whole_round(items, checkpoint->has, first, end);
    for (int i = first; i < end; i++) {
        const struct part *part = &items[i].part;
        uint64_t *word = &ranks_taken[part->rank / 64];
        uint64_t bit = UINT64_C(1) << part->rank % 64;
        bool fits =
            part->round == checkpoint->round || (part->step > 0 && part->round > checkpoint->round);
        bool is_of_round = part->round == checkpoint->round && part->step == 0;
        checkpoint->needs[i] = checkpoint->has[i] && fits && (is_of_round || !(*word & bit));
        checkpoint->has[i] = checkpoint->needs[i] && !(*word & bit);
        if (!checkpoint->has[i])
            continue;
        *word |= bit;
        if (!checkpoint->newest || part->time > checkpoint->newest->part.time)
            checkpoint->newest = &items[i];
    }
}

/* Narrows the usable parts, which the selection comes in with, to their newest checkpoint. */
static void narrow(struct selection *checkpoint, const struct catalogue *catalogue)
{
    const struct listing *items = catalogue->items;
    checkpoint->newest = NULL;
    checkpoint->round = 0;
    int end = 0;
    while (end < catalogue->count && items[end].part.kind == PART_CHECKPOINT &&
           !checkpoint->newest) {
        int first = end;
        while (end < catalogue->count && items[end].part.kind == PART_CHECKPOINT &&
               items[end].part.attempt == items[first].part.attempt)
            end++;
        select_in_attempt(checkpoint, items, first, end);
    }
    memset(checkpoint->has + end, false, (size_t)(catalogue->count - end));
    memset(checkpoint->needs + end, false, (size_t)(catalogue->count - end));
}

void catalogue_newest(struct selection *checkpoint, const struct catalogue *catalogue,
                      listing_test_t *test, const void *context)
{
    for (int i = 0; i < catalogue->count; i++)
        checkpoint->has[i] = test(&catalogue->items[i], context);
    narrow(checkpoint, catalogue);
}

void catalogue_start(struct selection *checkpoint, const struct catalogue *catalogue)
{
    checkpoint->newest = NULL;
    checkpoint->round = 0;
    for (int i = 0; i < catalogue->count; i++) {
        const struct listing *listing = &catalogue->items[i];
        checkpoint->has[i] = checkpoint->needs[i] = listing->is_start;
        if (!listing->is_start)
            continue;
        if (listing->part.step == 0)
            checkpoint->round = listing->part.round;
        if (!checkpoint->newest || listing->part.time > checkpoint->newest->part.time)
            checkpoint->newest = listing;
    }
    for (int i = 0; checkpoint->newest && i < catalogue->count; i++) {
        const struct part *part = &catalogue->items[i].part;
        checkpoint->needs[i] |= part->kind == PART_CHECKPOINT && part->step == 0 &&
                                part->attempt == checkpoint->newest->part.attempt &&
                                part->round == checkpoint->round;
    }
}

void catalogue_previous(struct selection *checkpoint, const struct catalogue *catalogue,
                        const struct selection *later, listing_test_t *test, const void *context)
{
    const struct listing *items = catalogue->items;
    bool has_steps = false;
    for (int i = 0; i < catalogue->count; i++)
        has_steps |= later->has[i] && items[i].part.step > 0;
    for (int i = 0; i < catalogue->count; i++) {
        /* Before steps come earlier steps, on the same round. */
        bool is_undone = later->has[i] && (!has_steps || items[i].part.step > 0);
        checkpoint->has[i] = later->newest && !is_undone && test(&items[i], context);
    }
    /* What `later` itself passed over as newer does not come before it. */
    for (int i = 0; i < catalogue->count && !later->has[i]; i++)
        checkpoint->has[i] = false;
    narrow(checkpoint, catalogue);
}

static int by_rank(const void *left, const void *right)
{
    return (int)((*(const struct part *const *)left)->rank -
                 (*(const struct part *const *)right)->rank);
}

int catalogue_parts_of(const struct part *parts[NODES_MAX], const struct catalogue *catalogue,
                       const struct selection *checkpoint)
{
    size_t count = 0;
    for (int i = 0; i < catalogue->count; i++)
        if (checkpoint->has[i])
            parts[count++] = &catalogue->items[i].part;
    qsort(parts, count, sizeof(const struct part *), by_rank);
    return (int)count;
}

void catalogue_keep_marked(struct catalogue *catalogue, const bool *is_kept)
{
    int kept = 0;
    for (int i = 0; i < catalogue->count; i++) {
        if (is_kept[i] && kept < i)
            memcpy(&catalogue->items[kept], &catalogue->items[i], sizeof catalogue->items[i]);
        kept += is_kept[i];
    }
    catalogue->count = kept;
}

void catalogue_keep_if(struct catalogue *catalogue, listing_test_t *test, const void *context)
{
    bool is_kept[CATALOGUE_MAX];
    for (int i = 0; i < catalogue->count; i++)
        is_kept[i] = test(&catalogue->items[i], context);
    catalogue_keep_marked(catalogue, is_kept);
}

static void mark(bool *is_kept, const struct catalogue *catalogue, const struct selection *selected)
{
    for (int i = 0; i < catalogue->count; i++)
        is_kept[i] |= selected->needs[i];
}

static void mark_last_two(bool *is_kept, const struct catalogue *catalogue, listing_test_t *test)
{
    struct selection newest;
    struct selection previous;
    catalogue_newest(&newest, catalogue, test, NULL);
    catalogue_previous(&previous, catalogue, &newest, test, NULL);
    mark(is_kept, catalogue, &newest);
    mark(is_kept, catalogue, &previous);
}

/*
 * A node drops its parts of rounds that failed, but its peer is not told. So the parts that only
 * peers hold are counted apart, or they could displace that of the last whole round.
 */
static void mark_open_rounds(bool *is_kept, const struct catalogue *catalogue)
{
    struct selection newest;
    catalogue_newest(&newest, catalogue, listing_is_any, NULL);
    unsigned char at_maker[NODES_MAX] = {0};
    unsigned char elsewhere[NODES_MAX] = {0};
    for (int i = 0; i < catalogue->count; i++) {
        const struct part *part = &catalogue->items[i].part;
        int64_t attempt = newest.newest ? newest.newest->part.attempt : -1;
        bool is_later =
            part->attempt > attempt || (part->attempt == attempt && part->round > newest.round);
        if (part->kind != PART_CHECKPOINT || part->step > 0 || !is_later)
            continue;
        unsigned char *open_rounds =
            listing_is_held_by(&catalogue->items[i], part->node) ? at_maker : elsewhere;
        if (open_rounds[part->rank] < OPEN_ROUNDS_A_NODE) {
            open_rounds[part->rank]++;
            is_kept[i] = true;
        }
    }
}

static bool has_left_its_node(const struct listing *listing, const void *unused)
{
    (void)unused;
    for (int i = 0; i < HOLDERS_A_PART; i++)
        if (*listing->holders[i] && strcmp(listing->holders[i], listing->part.node) != 0)
            return true;
    return listing->is_home;
}

void catalogue_prune(struct catalogue *catalogue, bool keeps_start, listing_test_t *is_in_reach,
                     const void *context)
{
    bool is_kept[CATALOGUE_MAX];
    for (int i = 0; i < catalogue->count; i++) {
        const struct listing *listing = &catalogue->items[i];
        is_kept[i] = listing->part.kind != PART_CHECKPOINT || listing->is_sending;
    }
    mark_last_two(is_kept, catalogue, listing_is_any);
    mark_last_two(is_kept, catalogue, listing_is_home);
    mark_open_rounds(is_kept, catalogue);
    struct selection checkpoint;
    if (keeps_start) {
        catalogue_start(&checkpoint, catalogue);
        mark(is_kept, catalogue, &checkpoint);
    }
    catalogue_newest(&checkpoint, catalogue, has_left_its_node, NULL);
    mark(is_kept, catalogue, &checkpoint);
    catalogue_newest(&checkpoint, catalogue, is_in_reach, context);
    mark(is_kept, catalogue, &checkpoint);
    catalogue_keep_marked(catalogue, is_kept);
}
