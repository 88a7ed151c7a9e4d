#include "kg/dataset.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "kg/holdout.h"
#include "kg/memory.h"
#include "kg/triples_file.h"
#include "kg/unicode.h"
#include "lib/base/cleanup.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

const char *const split_names[SPLIT_COUNT] = {"train", "valid", "test"};

/* `path` starts empty, and stays so if no name matches. */
static int find_stem(const char *folder, const char *stems, const char *ending, char path[PATH_MAX],
                     struct error *error)
{
    char pattern[128];
    TEXT_PUT(pattern, "@(%s)%s?(.gz)", stems, ending);
    DIR *listing = opendir(folder);
    if (!listing)
        return fail_errno(error, "cannot read %s", folder);
    int status = 0;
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

/* Benchmarks often hold their triples in several forms, of which the plain table comes first. */
static int find_file(const char *folder, const char *stems, char path[PATH_MAX],
                     struct error *error)
{
    static const char *const endings[] = {".@(txt|tsv|csv)", ".nt", "2id.txt"};
    path[0] = '\0';
    for (size_t i = 0; i < COUNT_OF(endings) && !path[0]; i++)
        if (find_stem(folder, stems, endings[i], path, error) < 0)
            return -1;
    return 0;
}

static int read_splits(struct dataset *dataset, const struct dataset_options *options,
                       struct error *error)
{
    const char *folder = options->path;
    static const char *const stems[SPLIT_COUNT] = {"train", "valid|validation|val|dev", "test"};
    for (int split = 0; split < SPLIT_COUNT; split++) {
        char path[PATH_MAX];
        size_t before = dataset->all.count;
        if (find_file(folder, stems[split], path, error) < 0)
            return -1;
        if (!path[0] && split != SPLIT_TRAIN && options->train_on_all)
            continue;
        if (!path[0])
            return fail(error,
                        "%s has no %s.txt, .tsv, .csv or .nt; to have one file split, name it",
                        folder, split_names[split]);
        if (triples_file_read(dataset, path, options, error) < 0)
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

int dataset_finish(struct dataset *dataset, struct error *error)
{
    struct triple *next = dataset->all.items;
    for (int split = 0; split < SPLIT_COUNT; split++) {
        dataset->splits[split].items = next;
        next += dataset->splits[split].count;
    }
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

/* Benchmarks of triple classification put 1 after a true triple, and -1 or 0 after a false one. */
static int check_unnamed_times(const struct dataset *dataset, const char *path, struct error *error)
{
    if (!dataset->has_unnamed_columns || dataset->time_form != TIME_NUMBER)
        return 0;
    for (size_t i = 0; i < dataset->all.count; i++)
        if (abs(dataset->all.items[i].time) > 1)
            return 0;
    return fail(error,
                "%s: column 4 holds only 1, 0 or -1, so it may say which triples are true. Remove "
                "the false ones and pass --columns subject=1,relation=2,object=3, or add ,time=4 "
                "to that if these are times",
                path);
}

/* Labels are opaque, since Brca1 and BRCA1 are two genes. More often, though, one is a slip. */
static int warn_of_similar(const struct vocabulary *labels, const char *kind, struct error *error)
{
    AUTO(vocabulary_free) struct vocabulary folded = {0};
    for (int id = 0; id < labels->count; id++) {
        const char *label = labels->labels[id];
        AUTO_FREE char *text = unicode_normalise(
            label, strlen(label), UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD, error);
        if (!text)
            return -1;
        char *stop = strrchr(text, '.');
        if (stop && !stop[1])
            *stop = '\0';
        int first = vocabulary_add(&folded, text, error);
        if (first < 0)
            return -1;
        if (first != id) {
            log_line("warning: '%s' and '%s' are two %s, since labels are read as they are written",
                     labels->labels[first], label, kind);
            break;
        }
    }
    return 0;
}

int dataset_load(struct dataset *dataset, const struct dataset_options *options,
                 struct error *error)
{
    char one_file[PATH_MAX];
    bool has_cut_off = options->valid_from || options->test_from;
    if (has_cut_off && options->train_on_all)
        return fail_usage(error, "--train-on-all leaves nothing for --valid-from or --test-from");
    if (find_one_file(options->path, one_file, error) < 0)
        return -1;
    const char *path = one_file[0] ? one_file : options->path;
    int status = one_file[0] ? triples_file_read(dataset, path, options, error)
                             : read_splits(dataset, options, error);
    if (status < 0 || check_unnamed_times(dataset, path, error) < 0 ||
        sort_labels(dataset, error) < 0)
        return -1;
    if (warn_of_similar(&dataset->entities, "entities", error) < 0 ||
        warn_of_similar(&dataset->relations, "relations", error) < 0 ||
        warn_of_similar(&dataset->domains, "domains", error) < 0)
        return -1;
    if ((one_file[0] || has_cut_off || options->train_on_all) &&
        holdout_choose(dataset, path, options, error) < 0)
        return -1;
    return dataset_finish(dataset, error);
}

void dataset_describe(const struct dataset *dataset, const struct dataset_options *options,
                      json_object *settings)
{
    json_set_integer(settings, "split-seed", options->split_seed);
    json_set_text(settings, "data", dataset->digest);
    json_object *reading = json_add_object(settings, "reading");
    json_set_text(reading, "columns", options->columns);
    json_set_flag(reading, "skip-undated", options->skip_undated);
    json_set_text(reading, "valid-from", options->valid_from);
    json_set_text(reading, "test-from", options->test_from);
    json_set_flag(reading, "train-on-all", options->train_on_all);
    int32_t latest = INT32_MIN;
    for (size_t i = 0; i < dataset->splits[SPLIT_TRAIN].count; i++)
        latest = MAX(latest, dataset->all.items[i].time);
    if (dataset->time_form != TIME_NONE)
        json_set_integer(reading, "latest-trained", latest);
}

const char *dataset_recorded(const json_object *settings, const char *option)
{
    const char *text = json_text(json_child(settings, "reading"), option);
    return text[0] ? text : NULL;
}

bool dataset_was_all_trained_on(const json_object *settings)
{
    return json_flag(json_child(settings, "reading"), "train-on-all");
}

void dataset_options_inherit(struct dataset_options *options, const json_object *settings)
{
    options->trained_on = json_text(settings, "data");
    if (options->split_seed < 0)
        options->split_seed = (int)json_integer(settings, "split-seed");
    if (!options->columns)
        options->columns = dataset_recorded(settings, "columns");
    options->skip_undated |= json_flag(json_child(settings, "reading"), "skip-undated");
    if (options->valid_from || options->test_from || options->train_on_all)
        return;
    options->valid_from = dataset_recorded(settings, "valid-from");
    options->test_from = dataset_recorded(settings, "test-from");
    options->train_on_all = dataset_was_all_trained_on(settings);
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
