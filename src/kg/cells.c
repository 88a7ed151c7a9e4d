#include "kg/cells.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

#include "kg/ntriples.h"
#include "kg/unicode.h"
#include "lib/base/cleanup.h"

enum {
    PREVIEW_ROWS = 50
};

int cells_blame(const struct cells *cells, struct error *error)
{
    return fail_in(error, "%s:%ld", cells->path, cells->line_number);
}

static void add_field(void *data, size_t length, void *context)
{
    struct cells *cells = context;
    const char *text = data;
    length = unicode_trim(&text, length);
    if (cells->field_count == CELLS_MAX_COLUMNS ||
        cells->text_size + length >= sizeof cells->text) {
        cells->too_large |= length > 0;
        return;
    }
    char *field = cells->fields[cells->field_count++] = cells->text + cells->text_size;
    for (size_t i = 0; i < length; i++)
        field[i] = (char)(text[i] == '\n' || text[i] == '\t' ? ' ' : text[i]);
    field[length] = '\0';
    cells->text_size += length + 1;
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    ((struct cells *)context)->row_ended = true;
}

/* Between tabs a quote is plain text, unless a spreadsheet has quoted the whole field. */
static void unquote(char *field)
{
    size_t length = strlen(field);
    if (length < 2 || field[0] != '"' || field[length - 1] != '"')
        return;
    for (size_t i = 1; i < length - 1; i++)
        if (field[i] == '"' && (++i == length - 1 || field[i] != '"'))
            return;
    char *to = field;
    for (size_t i = 1; i < length - 1; i += 1 + (field[i] == '"'))
        *to++ = field[i];
    const char *text = field;
    length = unicode_trim(&text, to - field);
    memmove(field, text, length);
    field[length] = '\0';
}

static void start_row(struct cells *cells)
{
    cells->field_count = 0;
    cells->text_size = 0;
    cells->row_ended = cells->too_large = false;
}

static void split_plain(struct cells *cells, struct line line)
{
    start_row(cells);
    for (const char *at = line.text, *end = at + line.length; at <= end;) {
        const char *stop = memchr(at, cells->separator, end - at);
        stop = stop ? stop : end;
        if (stop > at || cells->separator != ' ')
            add_field((char *)at, stop - at, cells);
        at = stop + 1;
    }
    for (int i = 0; i < cells->field_count; i++)
        if (cells->fields[i][0] == '"')
            unquote(cells->fields[i]);
}

static void start_csv_row(struct cells *cells, unsigned char options)
{
    csv_fini(&cells->csv, NULL, NULL, NULL);
    csv_set_opts(&cells->csv, CSV_REPALL_NL | options);
    csv_set_delim(&cells->csv, cells->separator);
    start_row(cells);
}

static bool feed_csv(struct cells *cells, struct line line)
{
    size_t taken = csv_parse(&cells->csv, line.text, line.length, add_field, end_row, cells);
    return taken == line.length && csv_parse(&cells->csv, "\n", 1, add_field, end_row, cells) == 1;
}

/*
 * A quoted field may run over several lines. Such a row is read again strictly, or a stray quote
 * would swallow the rows down to the next one.
 */
static int split_csv(struct cells *cells, struct line line, struct error *error)
{
    start_csv_row(cells, 0);
    if (feed_csv(cells, line) && cells->row_ended)
        return 0;
    start_csv_row(cells, CSV_STRICT);
    for (size_t total = line.length; total <= LINES_MAX_BYTES && feed_csv(cells, line);
         total += line.length + 1) {
        if (cells->row_ended)
            return 0;
        int status = lines_next(cells->lines, &line, error);
        if (status < 0)
            return -1;
        if (status == 0)
            break;
    }
    if (csv_error(&cells->csv) == CSV_ENOMEM)
        return fail_memory(error);
    error_set(error, 0, "a quote is opened and never closed at the end of its cell");
    return cells_blame(cells, error);
}

static int split_statement(struct cells *cells, struct line line, struct error *error)
{
    AUTO(statement_free) struct statement statement = {0};
    start_row(cells);
    if (ntriples_parse(line.text, &statement, error) < 0) {
        error_prefix(error, "this is not N-Triples");
        return cells_blame(cells, error);
    }
    char *labels[] = {statement.subject, statement.predicate, statement.object};
    for (size_t i = 0; i < COUNT_OF(labels) && labels[i]; i++)
        add_field(labels[i], strlen(labels[i]), cells);
    cells->has_literal = !statement.object;
    return 0;
}

static int split(struct cells *cells, struct line line, struct error *error)
{
    if (cells->is_ntriples)
        return split_statement(cells, line, error);
    if (cells->separator != '\t' && cells->separator != ' ')
        return split_csv(cells, line, error);
    split_plain(cells, line);
    return 0;
}

int cells_next(struct cells *cells, struct error *error)
{
    do {
        struct line line;
        int status = lines_next(cells->lines, &line, error);
        if (status <= 0)
            return status;
        cells->line_number = line.number;
        if (split(cells, line, error) < 0)
            return -1;
        cells->written_count = cells->field_count;
        while (cells->field_count > 0 && !cells->fields[cells->field_count - 1][0])
            cells->field_count--;
    } while (cells->field_count == 0);
    if (!cells->too_large)
        return 1;
    error_set(error, 0, "the row has more than the limit of %d columns", CELLS_MAX_COLUMNS);
    return cells_blame(cells, error);
}

/* How many of the first rows share their commonest width, among widths that would do. */
static int regular_rows(struct cells *cells, char separator, int least_width, int *rows)
{
    struct error ignored;
    int with_width[CELLS_MAX_COLUMNS + 1] = {0}, most = 0;
    cells->separator = separator;
    lines_preview(cells->lines);
    for (*rows = 0; *rows < PREVIEW_ROWS && cells_next(cells, &ignored) > 0; ++*rows)
        if (cells->field_count >= least_width) {
            with_width[cells->field_count]++;
            most = MAX(most, with_width[cells->field_count]);
        }
    return most;
}

/* Labels and text often hold spaces, and may hold commas, but seldom hold tabs. */
static char choose_separator(struct cells *cells, int least_width)
{
    int rows, most = regular_rows(cells, '\t', least_width, &rows);
    char best = '\t';
    if (2 * most > rows)
        return best;
    for (const char *separator = ";,|"; *separator; separator++) {
        int regular = regular_rows(cells, *separator, least_width, &rows);
        if (regular > most) {
            most = regular;
            best = *separator;
        }
    }
    int with_spaces = regular_rows(cells, ' ', least_width, &rows);
    if (with_spaces > 2 * most && (most == 0 || best != '\t'))
        return ' ';
    return best;
}

/* A list has one cell to a line, whatever that holds, unless its name says that it is CSV. */
static char choose_list_separator(struct cells *cells)
{
    if (fnmatch("*.csv?(.gz)", cells->path, FNM_EXTMATCH | FNM_CASEFOLD) != 0)
        return '\t';
    char separator = choose_separator(cells, 2);
    int rows, regular = regular_rows(cells, separator, 2, &rows);
    if (strchr("\t;", separator) && 2 * regular > rows)
        return separator;
    return ',';
}

/* By its name or, since a pipe has none, by its first statement. */
static bool is_ntriples(struct cells *cells)
{
    if (fnmatch("*.nt?(.gz)", cells->path, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
        return true;
    struct error ignored;
    int status = 0;
    lines_preview(cells->lines);
    for (struct line line; status == 0 && lines_next(cells->lines, &line, &ignored) > 0;) {
        AUTO(statement_free) struct statement statement = {0};
        status = ntriples_parse(line.text, &statement, &ignored);
    }
    return status > 0;
}

int cells_open(struct cells *cells, const char *path, int least_width, struct error *error)
{
    cells->path = path;
    csv_init(&cells->csv, 0);
    if (!(cells->lines = lines_open(path, error)))
        return -1;
    cells->is_ntriples = is_ntriples(cells);
    if (!cells->is_ntriples && least_width == 1)
        cells->separator = choose_list_separator(cells);
    else if (!cells->is_ntriples)
        cells->separator = choose_separator(cells, least_width);
    lines_restart(cells->lines);
    return 0;
}

void cells_close(struct cells *cells)
{
    lines_close(cells->lines);
    csv_free(&cells->csv);
}
