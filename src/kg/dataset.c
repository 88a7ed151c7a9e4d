#include "kg/dataset.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "kg/memory.h"
#include "kg/random.h"
#include "kg/triples_file.h"
#include "lib/base/cleanup.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

/* One file gives a tenth each to validation and test. */
enum {
    HELD_OUT_PARTS = 10
};

const char *const split_names[SPLIT_COUNT] = {"train", "valid", "test"};

/* Leaves `path` empty if the folder has no table whose stem matches. */
static int find_file(const char *folder, const char *stems, char path[PATH_MAX],
                     struct error *error)
{
    char pattern[128];
    TEXT_PUT(pattern, "@(%s).@(txt|tsv|csv)?(.gz)", stems);
    DIR *listing = opendir(folder);
    if (!listing)
        return fail_errno(error, "cannot read %s", folder);
    int status = 0;
    path[0] = '\0';
    for (struct dirent *entry; status == 0 && (entry = readdir(listing));) {
        if (fnmatch(pattern, entry->d_name, FNM_EXTMATCH | FNM_CASEFOLD) != 0)
            continue;
        if (path[0])
            status = fail(error, "%s holds both %s and %s; keep one", folder, basename(path),
                          entry->d_name);
        text_put(path, PATH_MAX, "%s/%s", folder, entry->d_name);
    }
    closedir(listing);
    return status;
}

static int read_splits(struct dataset *dataset, const char *folder, struct error *error)
{
    static const char *const stems[SPLIT_COUNT] = {"train", "valid|validation|val|dev", "test"};
    for (int split = 0; split < SPLIT_COUNT; split++) {
        char path[PATH_MAX];
        size_t before = dataset->all.count;
        if (find_file(folder, stems[split], path, error) < 0)
            return -1;
        if (!path[0])
            return fail(error, "%s has no %s.txt, .tsv or .csv; to have one file split, name it",
                        folder, split_names[split]);
        if (triples_file_read(dataset, path, error) < 0)
            return -1;
        dataset->splits[split].count = dataset->all.count - before;
    }
    return 0;
}

static void renumber(struct dataset *dataset, const int32_t *entities, const int32_t *relations)
{
    for (size_t i = 0; i < dataset->all.count; i++) {
        struct triple *triple = &dataset->all.items[i];
        *triple = (struct triple){entities[triple->subject], relations[triple->relation],
                                  entities[triple->object], triple->time};
    }
}

static int sort_labels(struct dataset *dataset, struct error *error)
{
    AUTO_FREE int32_t *entities = vocabulary_sort(&dataset->entities, error);
    AUTO_FREE int32_t *relations = vocabulary_sort(&dataset->relations, error);
    AUTO_FREE int32_t *domains = vocabulary_sort(&dataset->domains, error);
    AUTO_FREE int32_t *old_domains = dataset->entity_domains;
    dataset->entity_domains = NEW(int32_t, dataset->entities.count, error);
    if (!entities || !relations || !domains || !dataset->entity_domains)
        return -1;
    for (int i = 0; i < dataset->entities.count; i++)
        dataset->entity_domains[entities[i]] = domains[old_domains[i]];
    renumber(dataset, entities, relations);
    return 0;
}

int triple_compare(const void *left, const void *right)
{
    const struct triple *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (a->subject != b->subject)
        return a->subject - b->subject;
    return a->relation != b->relation ? a->relation - b->relation : a->object - b->object;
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

struct shown_time {
    char text[32];
};

static struct shown_time show_time(const struct dataset *dataset, size_t position)
{
    struct shown_time shown;
    struct tm date;
    int32_t value = dataset->all.items[position].time;
    if (dataset->time_form == TIME_DATE)
        strftime(shown.text, sizeof shown.text, "%F", gmtime_r(&(time_t){value * 86400LL}, &date));
    else
        TEXT_PUT(shown.text, "%d", value);
    return shown;
}

static int split_by_time(struct dataset *dataset, size_t held_out, const char *path,
                         struct error *error)
{
    const struct triple *items = dataset->all.items;
    size_t count = dataset->all.count, second_time = 0;
    while (second_time < count && items[second_time].time == items[0].time)
        second_time++;
    size_t test = cut_before(items, second_time, count, held_out);
    if (test == count)
        return fail(error, "%s has fewer than three different times, so it cannot be split by time",
                    path);
    size_t valid = cut_before(items, 0, test, held_out);
    dataset->splits[SPLIT_TRAIN].count = valid;
    dataset->splits[SPLIT_VALID].count = test - valid;
    dataset->splits[SPLIT_TEST].count = count - test;
    log_line("%s is split by time: validation from %s, test from %s", path,
             show_time(dataset, valid).text, show_time(dataset, test).text);
    return 0;
}

/* A repeated triple is kept once, or it could be both trained on and tested. */
static void shuffle_distinct(struct triples *all, int seed)
{
    struct random random = random_stream(seed, "split", 0);
    size_t count = 0;
    struct triple previous = {.subject = -1};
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

static int split_one_file(struct dataset *dataset, const char *path, int seed, struct error *error)
{
    qsort(dataset->all.items, dataset->all.count, sizeof(struct triple), triple_compare);
    if (dataset->time_form == TIME_NONE)
        shuffle_distinct(&dataset->all, seed);
    size_t held_out = (dataset->all.count + HELD_OUT_PARTS - 1) / HELD_OUT_PARTS;
    if (dataset->all.count < SPLIT_COUNT)
        return fail(error, "%s has too few triples to split in three", path);
    if (dataset->time_form != TIME_NONE)
        return split_by_time(dataset, held_out, path, error);
    dataset->splits[SPLIT_TRAIN].count = dataset->all.count - 2 * held_out;
    dataset->splits[SPLIT_VALID].count = dataset->splits[SPLIT_TEST].count = held_out;
    dataset->split_at_random = true;
    log_line("%s is split at random, since it has no column called time, date or year", path);
    return 0;
}

static int take_digest(struct dataset *dataset, struct error *error)
{
    EVP_MD_CTX *digest = digest_start();
    for (int i = 0; i < dataset->entities.count; i++)
        digest_add_text(&digest, dataset->entities.labels[i]);
    for (int i = 0; i < dataset->relations.count; i++)
        digest_add_text(&digest, dataset->relations.labels[i]);
    for (int split = 0; split < SPLIT_COUNT; split++) {
        uint64_t count = dataset->splits[split].count;
        digest_add(&digest, &count, sizeof count);
        digest_add(&digest, dataset->splits[split].items, count * sizeof(struct triple));
    }
    digest_add(&digest, dataset->entity_domains, dataset->entities.count * sizeof(int32_t));
    return digest_finish(digest, dataset->digest, error);
}

/* Leaves `path` empty if `data` is a folder of splits. Hakken's folders hold just an edges file. */
static int find_one_file(const char *data, char path[PATH_MAX], struct error *error)
{
    struct stat status;
    if (stat(data, &status) < 0)
        return fail_errno(error, "cannot read %s", data);
    text_put(path, PATH_MAX, "%s", data);
    if (!S_ISDIR(status.st_mode))
        return 0;
    if (find_file(data, "train", path, error) < 0)
        return -1;
    if (!path[0])
        return find_file(data, "edges", path, error);
    path[0] = '\0';
    return 0;
}

int dataset_load(struct dataset *dataset, const struct dataset_options *options,
                 struct error *error)
{
    char one_file[PATH_MAX];
    if (find_one_file(options->path, one_file, error) < 0 ||
        (one_file[0] ? triples_file_read(dataset, one_file, error)
                     : read_splits(dataset, options->path, error)) < 0 ||
        sort_labels(dataset, error) < 0 ||
        (one_file[0] && split_one_file(dataset, one_file, options->split_seed, error) < 0))
        return -1;
    struct triple *next = dataset->all.items;
    for (int split = 0; split < SPLIT_COUNT; split++) {
        dataset->splits[split].items = next;
        next += dataset->splits[split].count;
    }
    return take_digest(dataset, error);
}

void dataset_free(struct dataset *dataset)
{
    vocabulary_free(&dataset->entities);
    vocabulary_free(&dataset->relations);
    vocabulary_free(&dataset->domains);
    free(dataset->entity_domains);
    free(dataset->all.items);
    *dataset = (struct dataset){0};
}

static int match_labels(const struct vocabulary *ours, const struct vocabulary *model,
                        const char *kind, int32_t *ids, struct error *error)
{
    for (int i = 0; i < ours->count; i++)
        if ((ids[i] = vocabulary_find(model, ours->labels[i])) < 0)
            return fail(error, "the data has the %s '%s', which the model does not know", kind,
                        ours->labels[i]);
    return 0;
}

int dataset_renumber(struct dataset *dataset, const struct vocabulary *entities,
                     const struct vocabulary *relations, struct error *error)
{
    AUTO_FREE int32_t *entity_ids = NEW(int32_t, dataset->entities.count, error);
    AUTO_FREE int32_t *relation_ids = NEW(int32_t, dataset->relations.count, error);
    if (!entity_ids || !relation_ids)
        return -1;
    if (match_labels(&dataset->entities, entities, "entity", entity_ids, error) < 0 ||
        match_labels(&dataset->relations, relations, "relation", relation_ids, error) < 0)
        return -1;
    renumber(dataset, entity_ids, relation_ids);
    return 0;
}
