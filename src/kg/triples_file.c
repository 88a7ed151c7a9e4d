#include "kg/triples_file.h"

#include "kg/memory.h"
#include "kg/table.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum {
    SUBJECT,
    RELATION,
    OBJECT,
    TIME,
    SUBJECT_DOMAIN,
    OBJECT_DOMAIN,
    COLUMN_COUNT
};

static const struct column columns[COLUMN_COUNT] = {
    [SUBJECT] = {SUBJECT_NAMES, COLUMN_REQUIRED},
    [RELATION] = {RELATION_NAMES, COLUMN_REQUIRED},
    [OBJECT] = {OBJECT_NAMES, COLUMN_REQUIRED},
    [TIME] = {"time,timestamp,date,day,year", COLUMN_OPTIONAL},
    [SUBJECT_DOMAIN] = {"subject_domain", COLUMN_BY_HEADER},
    [OBJECT_DOMAIN] = {"object_domain", COLUMN_BY_HEADER},
};

/* An entity keeps the domain of the row that first names it. */
static int add_entity(struct dataset *dataset, const char *label, const char *domain,
                      struct error *error)
{
    int next = dataset->entities.count, id = vocabulary_add(&dataset->entities, label, error);
    if (id != next)
        return id;
    if (memory_make_room(&dataset->entity_domains, id, sizeof(int32_t), error) < 0)
        return -1;
    dataset->entity_domains[id] =
        vocabulary_add(&dataset->domains, domain[0] ? domain : "-", error);
    return dataset->entity_domains[id] < 0 ? -1 : id;
}

static int add_triple(struct dataset *dataset, const char **row, int32_t time, struct error *error)
{
    struct triple triple = {.time = time};
    if (dataset->all.count == DATASET_MAX_TRIPLES)
        return fail(error, "more than the limit of %d triples", DATASET_MAX_TRIPLES);
    if ((triple.subject = add_entity(dataset, row[SUBJECT], row[SUBJECT_DOMAIN], error)) < 0 ||
        (triple.object = add_entity(dataset, row[OBJECT], row[OBJECT_DOMAIN], error)) < 0 ||
        (triple.relation = vocabulary_add(&dataset->relations, row[RELATION], error)) < 0 ||
        memory_make_room(&dataset->all.items, dataset->all.count, sizeof triple, error) < 0)
        return -1;
    dataset->all.items[dataset->all.count++] = triple;
    return 0;
}

static int check_form(struct dataset *dataset, enum time_form form, int column, struct error *error)
{
    static const char *const names[] = {"no time", "a number for its time", "a date"};
    if (dataset->all.count == 0)
        dataset->time_form = form;
    if (form == dataset->time_form)
        return 0;
    error_set(error, 0, "this triple has %s", names[form]);
    if (column)
        TEXT_APPEND(error->text, " in column %d", column);
    TEXT_APPEND(error->text, ", and the first has %s", names[dataset->time_form]);
    if (form == TIME_NONE || dataset->time_form == TIME_NONE)
        TEXT_APPEND(error->text, "; --skip-undated skips and counts the rows without one");
    return -1;
}

static void log_first_triple(const struct table *table, const char *path, const char **row,
                             enum time_form form, int32_t time)
{
    char more[512] = "";
    if (form != TIME_NONE)
        TEXT_APPEND(more, ", time %s", time_show(form, time).text);
    if (row[SUBJECT_DOMAIN][0] || row[OBJECT_DOMAIN][0])
        TEXT_APPEND(more, ", domains '%s' and '%s'", row[SUBJECT_DOMAIN], row[OBJECT_DOMAIN]);
    if (table_unused(table)[0])
        TEXT_APPEND(more, "; columns not read: %s", table_unused(table));
    log_line("%s begins with subject '%s', relation '%s', object '%s'%s", path, row[SUBJECT],
             row[RELATION], row[OBJECT], more);
}

static int read_rows(struct dataset *dataset, struct table *table, const char *path,
                     bool skip_undated, struct error *error)
{
    size_t before = dataset->all.count, undated = 0;
    int status;
    for (const char *row[COLUMN_COUNT]; (status = table_next(table, row, error)) > 0;) {
        enum time_form form;
        int32_t time;
        bool is_readable = time_parse(row[TIME], &form, &time, error) == 0;
        if (is_readable && form == TIME_NONE && skip_undated) {
            undated++;
            continue;
        }
        if (!is_readable || check_form(dataset, form, table_column(table, TIME), error) < 0)
            return table_is_by_position(table) ? table_refuse(table, error)
                                               : table_blame(table, error);
        if (dataset->all.count == before)
            log_first_triple(table, path, row, form, time);
        if (add_triple(dataset, row, time, error) < 0)
            return table_blame(table, error);
    }
    if (status == 0 && undated)
        log_line("%s: rows without a time are skipped: %zu", path, undated);
    if (status == 0 && dataset->all.count == before)
        return fail(error, "%s has no triples%s", path, undated ? " with a time" : "");
    return status;
}

int triples_file_read(struct dataset *dataset, const char *path,
                      const struct dataset_options *options, struct error *error)
{
    AUTO_TABLE struct table *table = table_open((struct table_file){path, options->columns},
                                                "--columns", columns, COLUMN_COUNT, error);
    if (!table)
        return -1;
    if (table_is_by_position(table) && table_is_like_openke(table))
        return fail(
            error,
            "%s looks like a file of OpenKE, whose order is subject, object, relation; if it "
            "is, pass --columns subject=1,object=2,relation=3",
            path);
    dataset->has_unnamed_columns |= table_is_by_position(table);
    return read_rows(dataset, table, path, options->skip_undated, error);
}
