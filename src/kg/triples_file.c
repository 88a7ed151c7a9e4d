#include "kg/triples_file.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "kg/memory.h"
#include "kg/table.h"
#include "lib/base/log.h"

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
    {SUBJECT_NAMES, COLUMN_REQUIRED},
    {"relation,relationtype,relationid,relationship,predicate,rel,edge,type,r,p", COLUMN_REQUIRED},
    {OBJECT_NAMES, COLUMN_REQUIRED},
    {"time,timestamp,date,day,year", COLUMN_OPTIONAL},
    {"subjectdomain", COLUMN_BY_HEADER},
    {"objectdomain", COLUMN_BY_HEADER},
};

/* Only spellings that cannot be misread. A time of day may follow, and is dropped. */
static bool parse_date(const char *text, int32_t *day)
{
    static const char *const forms[] = {"%Y-%m-%d",  "%Y/%m/%d",     "%Y.%m.%d",
                                        "%Y.%m.%d.", "%Y년%m월%d일", "%d %b %Y",
                                        "%b %d, %Y", "%b %d %Y",     "%d-%b-%Y"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct tm date = {0};
        const char *rest = strptime(text, forms[i], &date);
        int day_of_month = date.tm_mday;
        if (!rest || !strchr("T ", *rest) || date.tm_year + 1900 < 1000)
            continue;
        *day = (int32_t)(timegm(&date) / 86400);
        return date.tm_mday == day_of_month;
    }
    return false;
}

static int parse_time(const char *text, enum time_form *form, int32_t *time, struct error *error)
{
    char *end;
    double number = strtod(text, &end);
    /* "2014.0" is how pandas writes a year, but "2.000" may be a thousands separator. */
    const char *point = strchr(text, '.');
    if (!*end && fabs(number) <= INT32_MAX && number == floor(number) &&
        (!point || end - point != 4)) {
        *form = text[0] ? TIME_NUMBER : TIME_NONE;
        *time = (int32_t)number;
        return 0;
    }
    if (!*end && fabs(number) > INT32_MAX)
        return fail(error, "the time '%s' is past the limit of %d; write it in a larger unit", text,
                    INT32_MAX);
    *form = TIME_DATE;
    if (parse_date(text, time))
        return 0;
    return fail(error, "cannot be sure of the time '%s'; write a whole number, or YYYY-MM-DD",
                text);
}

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

static int add_triple(struct dataset *dataset, const char **row, struct error *error)
{
    static const char *const form_names[] = {"no time", "a number for its time", "a date"};
    struct triple triple;
    enum time_form form;
    if (dataset->all.count == DATASET_MAX_TRIPLES)
        return fail(error, "more than the limit of %d triples", DATASET_MAX_TRIPLES);
    if (parse_time(row[TIME], &form, &triple.time, error) < 0)
        return -1;
    if (dataset->all.count == 0)
        dataset->time_form = form;
    if (form != dataset->time_form)
        return fail(error, "this triple has %s, and the first has %s", form_names[form],
                    form_names[dataset->time_form]);
    if ((triple.subject = add_entity(dataset, row[SUBJECT], row[SUBJECT_DOMAIN], error)) < 0 ||
        (triple.object = add_entity(dataset, row[OBJECT], row[OBJECT_DOMAIN], error)) < 0 ||
        (triple.relation = vocabulary_add(&dataset->relations, row[RELATION], error)) < 0 ||
        memory_make_room(&dataset->all.items, dataset->all.count, sizeof triple, error) < 0)
        return -1;
    dataset->all.items[dataset->all.count++] = triple;
    return 0;
}

/* A title, or a header in words that we do not know, shares no label with the data below it. */
static void doubt_first_triple(const struct dataset *dataset, const char *path)
{
    const struct triple *first = dataset->all.items;
    for (const struct triple *other = first + 1; other < first + dataset->all.count; other++)
        if (other->relation == first->relation || other->subject == first->subject ||
            other->subject == first->object || other->object == first->subject ||
            other->object == first->object)
            return;
    log_line("warning: %s: '%s', '%s', '%s' is read as a triple; if it is a title or a header, "
             "put '# ' before it",
             path, dataset->entities.labels[first->subject],
             dataset->relations.labels[first->relation], dataset->entities.labels[first->object]);
}

int triples_file_read(struct dataset *dataset, const char *path, struct error *error)
{
    AUTO_TABLE struct table *table = table_open(path, columns, COLUMN_COUNT, error);
    if (!table)
        return -1;
    size_t before = dataset->all.count;
    int status;
    for (const char *row[COLUMN_COUNT]; (status = table_next(table, row, error)) > 0;)
        if (add_triple(dataset, row, error) < 0)
            return table_blame(table, error);
    if (status == 0 && dataset->all.count == before)
        return fail(error, "%s has no triples", path);
    if (status == 0 && before == 0)
        doubt_first_triple(dataset, path);
    return status;
}
