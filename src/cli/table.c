#include "cli/table.h"

#include <libsmartcols.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"

#define SEPARATOR "  "
#define LAST_COLUMN_LEAST 16
#define CUT_COLUMN_LEAST 8
#define COLUMNS_MAX 32

struct libscols_table *table_create(const char *const *headings)
{
    struct libscols_table *table = scols_new_table();
    scols_table_set_column_separator(table, SEPARATOR);
    /* The library would break a line inside a word, so the cells reach it ready to print. */
    scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
    scols_table_enable_noencoding(table, true);
    for (; *headings; headings++) {
        struct libscols_column *column =
            scols_table_new_column(table, *headings, 0, headings[1] ? 0 : SCOLS_FL_WRAP);
        if (!headings[1])
            scols_column_set_wrapfunc(column, scols_wrapnl_chunksize, scols_wrapnl_nextchunk, NULL);
    }
    return table;
}

void table_add(struct libscols_table *table, const char *const *cells)
{
    struct libscols_line *line = scols_table_new_line(table, NULL);
    for (size_t i = 0; line && cells[i]; i++)
        scols_line_set_data(line, i, cells[i]);
}

/* Rows are a linked list, so to ask for each by its number would take quadratic time. */
#define AUTO_ROWS AUTO(release_rows)

static void release_rows(struct libscols_iter **rows)
{
    scols_free_iter(*rows);
}

static const char *text_of(const struct libscols_cell *cell)
{
    return scols_cell_get_data(cell) ? scols_cell_get_data(cell) : "";
}

static int heading_width(struct libscols_table *table, size_t column)
{
    return text_columns(text_of(scols_column_get_header(scols_table_get_column(table, column))));
}

static int natural_width(struct libscols_table *table, size_t column)
{
    int width = heading_width(table, column);
    AUTO_ROWS struct libscols_iter *rows = scols_new_iter(SCOLS_ITER_FORWARD);
    for (struct libscols_line *row; scols_table_next_line(table, rows, &row) == 0;)
        width = MAX(width, text_columns(text_of(scols_line_get_cell(row, column))));
    return width;
}

/* The last column gets what the others leave. If that is too little, the widest gives way. */
static void share_width(struct libscols_table *table, int *widths, size_t last)
{
    int left = screen_columns();
    for (size_t column = 0; column < last; column++) {
        widths[column] = natural_width(table, column);
        left -= widths[column] + (int)strlen(SEPARATOR);
    }
    int least = MAX(MIN(natural_width(table, last), LAST_COLUMN_LEAST), heading_width(table, last));
    for (; last > 0 && left < least; left++) {
        size_t widest = 0;
        for (size_t column = 1; column < last; column++)
            widest = widths[column] > widths[widest] ? column : widest;
        if (widths[widest] <= MAX(CUT_COLUMN_LEAST, heading_width(table, widest)))
            break;
        widths[widest]--;
    }
    widths[last] = MAX(left, least);
}

/* Returns the lines that the cell now takes. */
static int fit_cell(struct libscols_cell *cell, int width, int lines)
{
    AUTO_FREE char *fitted = text_wrap(text_of(cell), width, lines);
    scols_cell_set_data(cell, fitted);
    int taken = 1;
    for (const char *at = fitted; at && *at; at++)
        taken += *at == '\n';
    return taken;
}

int table_print_within(struct libscols_table *table, int lines)
{
    int widths[COLUMNS_MAX];
    size_t last = MIN(scols_table_get_ncols(table), COLUMNS_MAX) - 1;
    int rows_left = (int)scols_table_get_nlines(table);
    int printed = rows_left > 0;
    share_width(table, widths, last);
    AUTO_ROWS struct libscols_iter *rows = scols_new_iter(SCOLS_ITER_FORWARD);
    for (struct libscols_line *row; scols_table_next_line(table, rows, &row) == 0; rows_left--) {
        for (size_t column = 0; column < last; column++)
            fit_cell(scols_line_get_cell(row, column), widths[column], 1);
        int spare = lines - printed - rows_left;
        printed += fit_cell(scols_line_get_cell(row, last), widths[last], 1 + MAX(spare, 0));
    }
    scols_print_table(table);
    scols_unref_table(table);
    return printed;
}

void table_print(struct libscols_table *table)
{
    table_print_within(table, INT_MAX);
}

const char *age_of(char text[AGE_SIZE], int64_t when)
{
    long long age = time(NULL) > when ? time(NULL) - when : 0;
    if (when == 0)
        text_put(text, AGE_SIZE, "-");
    else if (age < 120)
        text_put(text, AGE_SIZE, "%llds", age);
    else if (age < 2LL * 3600)
        text_put(text, AGE_SIZE, "%lldm", age / 60);
    else if (age < 2LL * 86400)
        text_put(text, AGE_SIZE, "%lldh", age / 3600);
    else
        text_put(text, AGE_SIZE, "%lldd", age / 86400);
    return text;
}
