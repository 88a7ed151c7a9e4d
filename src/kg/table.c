#include "kg/table.h"

#include <ctype.h>
#include <string.h>

#include "kg/cells.h"
#include "kg/memory.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum {
    MAX_TITLE_ROWS = 10
};

struct table {
    const struct column *columns;
    int column_count, required_count;
    int places[CELLS_MAX_COLUMNS];        /* of each column in a row, or -1 */
    char headings[CELLS_MAX_COLUMNS][64]; /* of the required columns, as the header has them */
    int width;                            /* of the header, or else of the first row */
    bool has_header, has_data;
    bool in_quote; /* the last full row ended in a field that opens a quote and leaves it open */
    struct cells row;
};

int table_blame(const struct table *table, struct error *error)
{
    return cells_blame(&table->row, error);
}

/* Where the row has one of the names, the earliest name first; or -1. */
static int find_heading(const struct table *table, const char *names)
{
    char list[512], *rest;
    TEXT_PUT(list, "%s", names);
    for (char *name = strtok_r(list, ",", &rest); name; name = strtok_r(NULL, ",", &rest))
        for (int i = 0; i < table->row.field_count; i++) {
            const char *field = table->row.fields[i], *wanted = name;
            for (; *(field += strspn(field, " _-#")) && tolower((unsigned char)*field) == *wanted;
                 field++)
                wanted++;
            if (!*field && !*wanted)
                return i;
        }
    return -1;
}

/* NumPy writes "# head relation tail". */
static bool has_header_mark(const struct cells *row)
{
    return row->separator == ' ' && text_equal(row->fields[0], "#");
}

static bool take_as_header(struct table *table)
{
    if (has_header_mark(&table->row))
        memmove(table->row.fields, table->row.fields + 1,
                --table->row.field_count * sizeof *table->row.fields);
    for (int i = 0; i < table->column_count; i++)
        if ((table->places[i] = find_heading(table, table->columns[i].names)) < 0 &&
            i < table->required_count)
            return false;
    for (int i = 0; i < table->required_count; i++)
        TEXT_PUT(table->headings[i], "%s", table->row.fields[table->places[i]]);
    table->width = table->row.field_count;
    return true;
}

/* A first row with two of the headings is a header that lacks a column, not data. */
static int take_by_position(struct table *table, struct error *error)
{
    struct error ignored;
    lines_preview(table->row.lines);
    int headings = 0, rows = cells_next(&table->row, &ignored);
    const char *missing = NULL;
    lines_restart(table->row.lines);
    for (int i = 0; i < table->column_count; i++) {
        table->places[i] = table->columns[i].need == COLUMN_BY_HEADER ? -1 : i;
        if (rows > 0 && find_heading(table, table->columns[i].names) >= 0)
            headings++;
        else if (!missing)
            missing = table->columns[i].names;
    }
    if (headings < 2 || !missing)
        return 0;
    error_set(error, 0, "the header has no column called %.*s", (int)strcspn(missing, ","),
              missing);
    return table_blame(table, error);
}

/* Leaves the table before its first row of data. */
static int find_header(struct table *table, struct error *error)
{
    struct error ignored;
    int rows = 0;
    bool found = false, width_seen[CELLS_MAX_COLUMNS + 1] = {false};
    lines_preview(table->row.lines);
    for (; !found && rows <= MAX_TITLE_ROWS && cells_next(&table->row, &ignored) > 0; rows++) {
        /* Under a row of its own width, "head, tail" is data and the rows above are no title. */
        int width = table->row.field_count;
        found = !width_seen[width] && take_as_header(table);
        width_seen[width] = true;
    }
    if (!found)
        return take_by_position(table, error);
    table->has_header = true;
    lines_restart(table->row.lines);
    for (int i = 0; i < rows; i++)
        if (cells_next(&table->row, error) < 0)
            return -1;
    return 0;
}

struct table *table_open(const char *path, const struct column *columns, int count,
                         struct error *error)
{
    struct table *table = NEW(struct table, 1, error);
    if (!table)
        return NULL;
    table->columns = columns;
    table->column_count = count;
    for (int i = 0; i < count; i++)
        table->required_count += columns[i].need <= COLUMN_TEXT;
    if (cells_open(&table->row, path, table->required_count, error) == 0 &&
        find_header(table, error) == 0)
        return table;
    release_table(&table);
    return NULL;
}

void release_table(struct table **table)
{
    if (!*table)
        return;
    cells_close(&(*table)->row);
    free(*table);
    *table = NULL;
}

/* Without a header, columns past the last that is read may be pieces of that one. */
static int check_unnamed_columns(const struct table *table, struct error *error)
{
    int used = 0;
    while (used < table->column_count && table->places[used] >= 0)
        used++;
    if (table->row.field_count <= used)
        return 0;
    if (table->row.separator != '\t' && table->columns[used - 1].need == COLUMN_TEXT)
        return fail(error,
                    "the row has %d columns, since its text holds '%c'; put a tab before each "
                    "text, or add a header that names the columns",
                    table->row.field_count, table->row.separator);
    if (table->width == 0)
        log_line("warning: %s has no header that is known, so only the first %d of its %d columns "
                 "are read",
                 table->row.path, used, table->row.field_count);
    return 0;
}

static int pick_values(struct table *table, const char **values, struct error *error)
{
    for (int i = 0; i < table->column_count; i++) {
        int place = table->places[i];
        const char *names = table->columns[i].names;
        values[i] = place >= 0 && place < table->row.field_count ? table->row.fields[place] : "";
        if (table->columns[i].need == COLUMN_REQUIRED && !values[i][0])
            return fail(error, "the row has no %.*s in column %d%s", (int)strcspn(names, ","),
                        names, place + 1,
                        table->width ? "" : "; if it is a title, put '# ' before it");
    }
    if (!table->has_header && check_unnamed_columns(table, error) < 0)
        return -1;
    if (table->width == 0 && table->row.field_count >= table->required_count)
        table->width = table->row.field_count;
    if (table->width && table->row.field_count > table->width)
        return fail(error, "the row has %d columns, and the first has %d", table->row.field_count,
                    table->width);
    return 0;
}

/* Further down, a row as wide as the others may have a label that begins with '#'. */
static bool is_comment(const struct table *table)
{
    const char *first = table->row.fields[0];
    return first[0] == '#' && (table->row.field_count < table->required_count ||
                               (!table->has_data && (first[1] == ' ' || !first[1])));
}

/* As in files that were joined with cat. */
static bool repeats_header(const struct table *table)
{
    for (int i = 0; i < table->required_count; i++) {
        int place = table->places[i] + has_header_mark(&table->row);
        if (place >= table->row.field_count ||
            !text_equal(table->row.fields[place], table->headings[i]))
            return false;
    }
    return true;
}

static bool ends_in_quote(const char *field)
{
    const char *quote = strrchr(field, '"');
    return quote && !quote[1];
}

/* Between tabs a quote is plain text, so a spreadsheet's cell of several lines would be cut. */
static int check_quotes(struct table *table, struct error *error)
{
    const char *first = table->row.fields[0], *last = table->row.fields[table->row.field_count - 1];
    if (table->row.separator != '\t')
        return 0;
    if (table->in_quote && first[0] != '"' && ends_in_quote(first))
        return fail(error, "a quoted cell runs over several lines; remove its line breaks, or save "
                           "the file as CSV");
    if (table->row.field_count >= table->required_count)
        table->in_quote = last[0] == '"' && !ends_in_quote(last);
    return 0;
}

int table_next(struct table *table, const char **values, struct error *error)
{
    int status;
    do
        status = cells_next(&table->row, error);
    while (status > 0 && (is_comment(table) || (table->has_header && repeats_header(table))));
    table->has_data = true;
    if (status > 0 && (check_quotes(table, error) < 0 || pick_values(table, values, error) < 0))
        return table_blame(table, error);
    return status;
}
