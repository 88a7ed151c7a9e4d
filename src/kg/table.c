#include "kg/table.h"

#include <string.h>
#include <sys/param.h>

#include "kg/memory.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum {
    MAX_TITLE_ROWS = 10
};

struct table {
    struct layout layout;
    struct heading headings[CELLS_MAX_COLUMNS];
    int width; /* that no row may pass */
    char unused[256];
    bool has_header, has_data, has_count;
    bool in_quote; /* the last full row ended in a field that opens a quote and leaves it open */
    long literals;
    struct cells row;
};

/* Rows are counted from 1, and 0 is none. */
struct first_rows {
    int header, widest, most_columns;
    bool has_count;
};

int table_blame(const struct table *table, struct error *error)
{
    return cells_blame(&table->row, error);
}

int table_refuse(const struct table *table, struct error *error)
{
    return layout_refuse(&table->layout, &table->row, error);
}

int table_column(const struct table *table, int role)
{
    return table->layout.places[role] + 1;
}

bool table_is_by_position(const struct table *table)
{
    return !table->has_header && !table->layout.is_chosen && !table->row.is_ntriples;
}

static bool has_openke_name(const struct table *table)
{
    return strcasestr(basename(table->row.path), "2id.");
}

bool table_is_like_openke(const struct table *table)
{
    return table->has_count || has_openke_name(table);
}

const char *table_unused(const struct table *table)
{
    return table->unused;
}

/* Further down, a row as wide as the others may have a label that begins with '#'. */
static bool is_comment(const struct table *table)
{
    const char *first = table->row.fields[0];
    return first[0] == '#' && (table->row.field_count < table->layout.required_count ||
                               (!table->has_data && (first[1] == ' ' || !first[1])));
}

/* NumPy writes "# head relation tail". */
static bool has_header_mark(const struct cells *row)
{
    return row->separator == ' ' && row->field_count > 1 && text_equal(row->fields[0], "#");
}

static void drop_header_mark(struct cells *row)
{
    if (has_header_mark(row))
        memmove(row->fields, row->fields + 1, --row->field_count * sizeof *row->fields);
}

static struct first_rows look_at_first_rows(struct table *table)
{
    const struct layout *layout = &table->layout;
    struct cells *row = &table->row;
    struct first_rows first = {0};
    struct error ignored;
    bool past_first = false, width_seen[CELLS_MAX_COLUMNS + 1] = {false};
    lines_preview(row->lines);
    for (int number = 1; number <= MAX_TITLE_ROWS + 1 && cells_next(row, &ignored) > 0; number++) {
        bool comment = is_comment(table);
        drop_header_mark(row);
        int width = row->field_count;
        /* Under a row of its own width, "head, tail" is data and the rows above are no title. */
        if ((!width_seen[width] || layout->has_chosen_headings) && layout_is_header(layout, row))
            return (struct first_rows){number, number, width, false};
        width_seen[width] = true;
        if (!past_first && width >= layout->required_count) {
            if (layout_resembles_header(layout, row) && !(comment && layout->is_chosen))
                first.header = number;
            past_first = first.header || !comment;
        }
        if (width > first.most_columns && !comment) {
            first.widest = number;
            first.most_columns = width;
        }
        if (number == 1)
            first.has_count = width == 1 && !row->fields[0][strspn(row->fields[0], "0123456789")];
    }
    return first;
}

static int go_to_row(struct table *table, int number, struct error *error)
{
    lines_restart(table->row.lines);
    for (int i = 0; i < number; i++)
        if (cells_next(&table->row, error) < 0)
            return -1;
    return 0;
}

static int read_header(struct table *table, int number, struct error *error)
{
    struct cells *row = &table->row;
    if (go_to_row(table, number, error) < 0)
        return -1;
    drop_header_mark(row);
    if (layout_place_by_header(&table->layout, row, error) < 0)
        return -1;
    table->has_header = true;
    table->width = row->field_count;
    for (int i = 0; i < row->field_count; i++)
        TEXT_PUT(table->headings[i].text, "%s", row->fields[i]);
    layout_list(&table->layout, row, true, table->unused, sizeof table->unused);
    return 0;
}

/* Leaves the table before its first row of data. */
static int find_columns(struct table *table, struct error *error)
{
    const struct layout *layout = &table->layout;
    struct first_rows first = look_at_first_rows(table);
    if (layout->is_chosen && first.widest && layout_width(layout) > first.most_columns) {
        if (go_to_row(table, first.widest, error) < 0)
            return -1;
        error_set(error, 0, "there is no column %d", layout_width(layout));
        return table_refuse(table, error);
    }
    /* Headings that no row has are missed in the row that is most like a header. */
    if (!first.header && layout->has_chosen_headings)
        first.header = first.widest;
    if (first.header)
        return read_header(table, first.header, error);
    table->has_count = first.has_count;
    bool skips_count = first.has_count && (layout->is_chosen || has_openke_name(table));
    return go_to_row(table, skips_count, error);
}

struct table *table_open(struct table_file file, const char *option, const struct column *columns,
                         int count, struct error *error)
{
    struct table *table = NEW(struct table, 1, error);
    if (!table)
        return NULL;
    table->layout = (struct layout){.option = option, .columns = columns, .count = count};
    if (layout_start(&table->layout, file.columns, error) == 0 &&
        cells_open(&table->row, file.path, table->layout.required_count, error) == 0 &&
        find_columns(table, error) == 0)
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

/* A row that is too wide may have a separator in a cell, which moves all cells after it. */
static int check_width(struct table *table, struct error *error)
{
    const struct layout *layout = &table->layout;
    const struct cells *row = &table->row;
    if (!table->width && layout->is_chosen) {
        table->width = MAX(layout_width(layout), row->written_count);
        layout_list(layout, row, true, table->unused, sizeof table->unused);
    } else if (!table->width) {
        table->width = layout_width(layout);
    }
    if (row->field_count <= table->width)
        return 0;
    error_set(error, 0, "the row has %d columns", row->field_count);
    if (table_is_by_position(table))
        TEXT_APPEND(error->text, ", and no header that is known says which to read");
    else
        TEXT_APPEND(error->text, ", and the first has %d", table->width);
    bool ends_in_text = layout->columns[layout->required_count - 1].need == COLUMN_TEXT;
    if (row->separator != '\t' && (ends_in_text || table->has_data || table->has_header))
        TEXT_APPEND(error->text, "; a cell that holds '%c' needs %s", row->separator,
                    row->separator == ' ' ? "tabs between the columns" : "quotes");
    return table_is_by_position(table) ? table_refuse(table, error) : table_blame(table, error);
}

static int pick_values(const struct table *table, const char **values, struct error *error)
{
    const struct layout *layout = &table->layout;
    for (int i = 0; i < layout->count; i++) {
        int place = layout->places[i];
        values[i] = place >= 0 && place < table->row.field_count ? table->row.fields[place] : "";
        if (layout->columns[i].need != COLUMN_REQUIRED || values[i][0])
            continue;
        error_set(error, 0, "the row has no %s in column %d", layout_role(layout, i).text,
                  place + 1);
        if (!table->has_data && !table->has_header)
            TEXT_APPEND(error->text, "; if it is a title, put '# ' before it");
        return -1;
    }
    return 0;
}

/* As in files that were joined with cat. */
static bool repeats_header(const struct table *table)
{
    int first = has_header_mark(&table->row);
    if (!table->has_header || table->row.field_count - first != table->width)
        return false;
    for (int i = 0; i < table->width; i++)
        if (!text_equal(table->row.fields[first + i], table->headings[i].text))
            return false;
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
    if (table->row.field_count >= table->layout.required_count)
        table->in_quote = last[0] == '"' && !ends_in_quote(last);
    return 0;
}

int table_next(struct table *table, const char **values, struct error *error)
{
    int status;
    while ((status = cells_next(&table->row, error)) > 0 &&
           (table->row.has_literal || is_comment(table) || repeats_header(table)))
        table->literals += table->row.has_literal;
    if (status == 0 && table->literals)
        log_line("%s: statements whose object is a literal, not an entity, are skipped: %ld",
                 table->row.path, table->literals);
    if (status <= 0)
        return status;
    if (check_quotes(table, error) < 0 || pick_values(table, values, error) < 0)
        return table_blame(table, error);
    if (check_width(table, error) < 0)
        return -1;
    table->has_data = true;
    return 1;
}
