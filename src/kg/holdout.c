#include "kg/holdout.h"

#include <sys/param.h>

#include "kg/random.h"
#include "lib/base/cleanup.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

/* Unless the user chooses, validation and test get a tenth each. */
enum {
    HELD_OUT_PARTS = 10
};

static void sort(struct triples *all, int (*compare)(const void *, const void *))
{
    qsort(all->items, all->count, sizeof *all->items, compare);
}

static size_t held_out_count(const struct triples *all)
{
    return howmany(all->count, HELD_OUT_PARTS);
}

static void set_cuts(struct dataset *dataset, size_t valid, size_t test)
{
    dataset->splits[SPLIT_TRAIN].count = valid;
    dataset->splits[SPLIT_VALID].count = test - valid;
    dataset->splits[SPLIT_TEST].count = dataset->all.count - test;
}

static bool fills_all_splits(const struct dataset *dataset)
{
    const struct triples *splits = dataset->splits;
    return splits[SPLIT_TRAIN].count && splits[SPLIT_VALID].count && splits[SPLIT_TEST].count;
}

static size_t count_before(const struct triples *all, int64_t time)
{
    size_t count = 0;
    while (count < all->count && all->items[count].time < time)
        count++;
    return count;
}

/* The start of the last whole times before `end` that hold `wanted` triples, but past `floor`. */
static size_t cut_before(const struct triple *items, size_t floor, size_t end, size_t wanted)
{
    size_t cut = end;
    for (size_t i = end - 1; i > floor && end - cut < wanted; i--)
        if (items[i].time != items[i - 1].time)
            cut = i;
    return cut;
}

static void cut_tenths(struct dataset *dataset)
{
    const struct triples *all = &dataset->all;
    size_t second_time = count_before(all, all->items[0].time + 1LL);
    size_t test = cut_before(all->items, second_time, all->count, held_out_count(all));
    set_cuts(dataset, cut_before(all->items, 0, test, held_out_count(all)), test);
}

/* Among dates, a year stands for its first day. */
static int find_cut_off(const struct dataset *dataset, const char *option, const char *text,
                        size_t *cut, struct error *error)
{
    const struct triples *all = &dataset->all;
    enum time_form form = TIME_NONE;
    int32_t time = 0;
    struct error ignored;
    int status = time_parse(text, &form, &time, &ignored);
    if (form == TIME_NUMBER && dataset->time_form == TIME_DATE) {
        char month[32];
        TEXT_PUT(month, "%d-01", time);
        status = time_parse(month, &form, &time, &ignored);
    }
    *cut = count_before(all, time);
    if (status == 0 && form == dataset->time_form && *cut > 0 && *cut < all->count)
        return 0;
    return fail_usage(error, "%s takes a time after %s and up to %s, not '%s'", option,
                      time_show(dataset->time_form, all->items[0].time).text,
                      time_show(dataset->time_form, all->items[all->count - 1].time).text, text);
}

static int cut_as_chosen(struct dataset *dataset, const struct dataset_options *options,
                         struct error *error)
{
    const struct triples *all = &dataset->all;
    size_t valid = 0, test = 0;
    if ((options->valid_from &&
         find_cut_off(dataset, "--valid-from", options->valid_from, &valid, error) < 0) ||
        (options->test_from &&
         find_cut_off(dataset, "--test-from", options->test_from, &test, error) < 0))
        return -1;
    if (!options->valid_from)
        valid = cut_before(all->items, 0, test, held_out_count(all));
    if (!options->test_from)
        test = cut_before(all->items, valid, all->count, howmany(all->count - valid, 2));
    if (valid >= test || test == all->count)
        return fail_usage(error, "--valid-from and --test-from must leave training, validation "
                                 "and test a time each, in that order");
    set_cuts(dataset, valid, test);
    return 0;
}

static int split_by_time(struct dataset *dataset, const char *path,
                         const struct dataset_options *options, struct error *error)
{
    sort(&dataset->all, triple_compare);
    if (!options->valid_from && !options->test_from)
        cut_tenths(dataset);
    else if (cut_as_chosen(dataset, options, error) < 0)
        return -1;
    if (!fills_all_splits(dataset))
        return fail(error, "%s has fewer than three different times, so it cannot be split by time",
                    path);
    const struct triple *valid = dataset->all.items + dataset->splits[SPLIT_TRAIN].count;
    const struct triple *test = valid + dataset->splits[SPLIT_VALID].count;
    dataset->split_by_time = true;
    log_line("%s is split by time: validation from %s, test from %s", path,
             time_show(dataset->time_form, valid->time).text,
             time_show(dataset->time_form, test->time).text);
    return 0;
}

/* A repeated triple is kept once, or it could be both trained on and tested. */
static void shuffle_distinct(struct triples *all, int seed)
{
    struct random random = random_stream(seed, "split", 0);
    size_t count = 0;
    struct triple previous = {.subject = -1};
    sort(all, triple_compare);
    for (size_t i = 0; i < all->count; i++) {
        if (triple_compare(&all->items[i], &previous) == 0)
            continue;
        previous = all->items[i];
        size_t other = random_below(&random, count + 1);
        all->items[count++] = all->items[other];
        all->items[other] = previous;
    }
    all->count = count;
}

static int compare_ends(const struct triple *a, const struct triple *b)
{
    int lower = MIN(a->subject, a->object) - MIN(b->subject, b->object);
    return lower ? lower : MAX(a->subject, a->object) - MAX(b->subject, b->object);
}

static int compare_by_ends(const void *left, const void *right)
{
    const struct triple *a = left, *b = right;
    int order = compare_ends(a, b);
    if (order)
        return order;
    return a->subject != b->subject ? a->subject - b->subject : a->relation - b->relation;
}

void holdout_join_directions(struct triples *all)
{
    struct triple *items = all->items;
    sort(all, compare_by_ends);
    for (size_t first = 0, end = 0; first < all->count; first = end) {
        while (end < all->count && compare_ends(&items[first], &items[end]) == 0)
            end++;
        if (items[first].subject != items[end - 1].subject)
            for (size_t i = first; i < end; i++)
                items[i].time = items[first].time;
    }
    sort(all, triple_compare);
}

/* While they are cut, triples have their place in a random order for a time. */
static void cut_at_random(struct dataset *dataset, int seed, bool joins_directions)
{
    struct triples *all = &dataset->all;
    shuffle_distinct(all, seed);
    for (size_t i = 0; i < all->count; i++)
        all->items[i].time = (int32_t)i;
    if (joins_directions)
        holdout_join_directions(all);
    cut_tenths(dataset);
    for (size_t i = 0; i < all->count; i++)
        all->items[i].time = 0;
}

static bool has_digest(struct dataset *dataset, const char *digest)
{
    struct error ignored;
    return dataset_finish(dataset, &ignored) == 0 && text_equal(dataset->digest, digest);
}

/* The first release did not join directions. Its models are known by their split's digest. */
static int split_at_random(struct dataset *dataset, const char *path,
                           const struct dataset_options *options, struct error *error)
{
    cut_at_random(dataset, options->split_seed, true);
    if (!text_equal(options->trained_on, "") && !has_digest(dataset, options->trained_on)) {
        cut_at_random(dataset, options->split_seed, false);
        if (has_digest(dataset, options->trained_on))
            log_line("warning: %s keeps the split that training began with, which parts the two "
                     "directions of an edge and so flatters the measures; train anew for fair ones",
                     path);
        else
            cut_at_random(dataset, options->split_seed, true);
    }
    if (!fills_all_splits(dataset))
        return fail(error, "%s has too few triples to split in three; see --train-on-all", path);
    dataset->split_at_random = true;
    log_line("%s is split at random, since no times were read", path);
    return 0;
}

int holdout_choose(struct dataset *dataset, const char *path, const struct dataset_options *options,
                   struct error *error)
{
    bool has_times = dataset->time_form != TIME_NONE;
    if (!has_times && (options->valid_from || options->test_from))
        return fail_usage(error,
                          "%s has no times for --valid-from or --test-from to cut; name "
                          "their column with --columns",
                          path);
    if (!options->train_on_all)
        return has_times ? split_by_time(dataset, path, options, error)
                         : split_at_random(dataset, path, options, error);
    if (has_times)
        sort(&dataset->all, triple_compare);
    else
        shuffle_distinct(&dataset->all, options->split_seed);
    set_cuts(dataset, dataset->all.count, dataset->all.count);
    return 0;
}
