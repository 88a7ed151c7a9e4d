#include "kg/pairs/queries.h"

#include "kg/memory.h"
#include "lib/base/log.h"

enum {
    SUBJECT,
    OBJECT,
    RELATION, /* not read, but no column of unknown use either */
    COLUMN_COUNT
};

void queries_free(struct queries *queries)
{
    free(queries->pairs);
    free(queries->numbers);
    *queries = (struct queries){0};
}

static int add_query(struct queries *queries, const struct table *table, const char **row,
                     struct lookup *entities, struct error *error)
{
    if (queries->rows++ == QUERIES_MOST)
        return fail(error, "more than the limit of %d queries", QUERIES_MOST);
    struct pair pair;
    if ((pair.subject = lookup_cell(entities, table, row[SUBJECT], error)) == -1 ||
        (pair.object = lookup_cell(entities, table, row[OBJECT], error)) == -1)
        return -1;
    if (pair.subject == LOOKUP_SKIPPED || pair.object == LOOKUP_SKIPPED)
        return 0;
    if (memory_make_room(&queries->pairs, queries->count, sizeof pair, error) < 0 ||
        memory_make_room(&queries->numbers, queries->count, sizeof(int32_t), error) < 0)
        return -1;
    queries->pairs[queries->count] = pair;
    queries->numbers[queries->count++] = (int32_t)queries->rows;
    return 0;
}

static int read_rows(struct queries *queries, struct table_file file, struct lookup *entities,
                     EVP_MD_CTX **digest, struct error *error)
{
    static const struct column columns[COLUMN_COUNT] = {{SUBJECT_NAMES, COLUMN_REQUIRED},
                                                        {OBJECT_NAMES, COLUMN_REQUIRED},
                                                        {"relation;predicate", COLUMN_BY_HEADER}};
    AUTO_TABLE struct table *table =
        table_open(file, "--query-columns", columns, COLUMN_COUNT, error);
    if (!table)
        return -1;
    int status;
    for (const char *row[COLUMN_COUNT]; (status = table_next(table, row, error)) > 0;) {
        if (add_query(queries, table, row, entities, error) < 0)
            return table_blame(table, error);
        digest_add_text(digest, row[SUBJECT]);
        digest_add_text(digest, row[OBJECT]);
    }
    return status;
}

int queries_read(struct queries *queries, struct table_file file, struct lookup *entities,
                 struct error *error)
{
    EVP_MD_CTX *digest = digest_start();
    int status = read_rows(queries, file, entities, &digest, error);
    if (digest_finish(digest, queries->digest, error) < 0 || status < 0)
        return -1;
    if (queries->rows == 0)
        return fail(error, "%s has no queries", file.path);
    if (queries->count == 0)
        return fail(error, "no query in %s has two entities that the model knows%s", file.path,
                    entities->names.count ? "" : "; to ask by name, give --entity-text");
    if (queries->count < queries->rows)
        log_line("skipped %zu of %zu queries; the others keep their numbers",
                 queries->rows - queries->count, queries->rows);
    return 0;
}
