#include "kg/names.h"

#include <string.h>

#include "kg/memory.h"
#include "kg/unicode.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define LABEL_NAMES "label,id,nodeid,entityid,relationid,entity,relation,node,*index,*idx"
#define SHORT_NAMES "name,nodename,entityname,relationname"
#define LONG_NAMES "description,definition,gloss"
#define DESCRIPTION_HEADINGS "text;" LONG_NAMES ";" SHORT_NAMES

enum {
    COLUMN_COUNT = 3
};

/* The label's role is 0 or 1, and the text's is the other. */
static int label_role(struct table_file file)
{
    return strcasestr(basename(file.path), "2id.") ? 1 : 0;
}

/* The table keeps `columns` and `option`. */
static struct table *open_texts(struct table_file file, const char *option, const char *headings,
                                struct column columns[COLUMN_COUNT], struct error *error)
{
    columns[label_role(file)] = (struct column){LABEL_NAMES, COLUMN_REQUIRED};
    columns[1 - label_role(file)] = (struct column){headings, COLUMN_TEXT};
    /* Not read, but a header that has it and no text must not be taken for a row. */
    columns[2] = (struct column){"domain;nodedomain;nodetype;kind", COLUMN_BY_HEADER};
    return table_open(file, option, columns, COLUMN_COUNT, error);
}

int names_list_others(struct vocabulary *others, struct table_file file,
                      const struct vocabulary *entities, struct error *error)
{
    struct column columns[COLUMN_COUNT];
    AUTO_TABLE struct table *table =
        open_texts(file, "--entity-columns", DESCRIPTION_HEADINGS, columns, error);
    if (!table)
        return -1;
    int status, label = label_role(file);
    for (const char *values[COLUMN_COUNT]; (status = table_next(table, values, error)) > 0;)
        if (values[1 - label][0] && vocabulary_find(entities, values[label]) < 0 &&
            vocabulary_add(others, values[label], error) < 0)
            return -1;
    return status;
}

static int load(struct names *names, struct table_file file, const char *kind,
                const struct vocabulary *labels, const char *headings, struct error *error)
{
    const char *path = file.path;
    if (!path)
        return 0;
    int label = label_role(file), text = 1 - label;
    struct column columns[COLUMN_COUNT];
    char option[32];
    TEXT_PUT(option, "--%s-columns", kind);
    AUTO_TABLE struct table *table = open_texts(file, option, headings, columns, error);
    if (!table)
        return -1;
    if (!(names->texts = NEW(char *, labels->count, error)))
        return -1;
    names->count = labels->count;

    int status, found = 0;
    char unknown[128] = "";
    for (const char *values[COUNT_OF(columns)]; (status = table_next(table, values, error)) > 0;) {
        int id = vocabulary_find(labels, values[label]);
        if (id < 0 && !unknown[0] && values[text][0])
            unicode_append_short(unknown, sizeof unknown, values[label], 100);
        if (id < 0 || names->texts[id] || !values[text][0])
            continue;
        if (!(names->texts[id] = strdup(values[text])))
            return fail_memory(error);
        found++;
    }
    if (status == 0 && found == 0)
        return fail(error,
                    "%s has text for none of the labels in column %d; name its columns with %s "
                    "label=A,text=B",
                    path, table_column(table, label), option);
    if (status == 0 && found < labels->count && unknown[0])
        log_line("warning: %s has no text for %d of %d labels, and has some for unknown ones, such "
                 "as '%s'",
                 path, labels->count - found, labels->count, unknown);
    return status;
}

int names_load(struct names *names, struct table_file file, const char *kind,
               const struct vocabulary *labels, struct error *error)
{
    return load(names, file, kind, labels, "text;" SHORT_NAMES ";" LONG_NAMES, error);
}

int descriptions_load(struct names *names, struct table_file file, const struct vocabulary *labels,
                      struct error *error)
{
    return load(names, file, "entity", labels, DESCRIPTION_HEADINGS, error);
}

void names_free(struct names *names)
{
    for (int i = 0; i < names->count; i++)
        free(names->texts[i]);
    free(names->texts);
    *names = (struct names){0};
}

const char *names_text(const struct names *names, int id)
{
    return id < names->count ? names->texts[id] : NULL;
}
