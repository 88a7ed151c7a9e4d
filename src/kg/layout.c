#include "kg/layout.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

#include "kg/unicode.h"
#include "lib/base/cleanup.h"
#include "lib/base/options.h"
#include "lib/base/text.h"

enum {
    LISTED_CELL_BYTES = 40,
    LIST_BYTES = 560
};

/* The columns whose headings fit a role. */
struct fit {
    int count, place, other_place;
    char mark; /* of the name that fitted */
};

/* Headings match whatever their letter case and the marks between their words. */
static struct heading folded(const char *text)
{
    struct heading heading = {""};
    for (size_t used = 0; *text && used < sizeof heading.text - 1; text++)
        if (!strchr(" _-#", *text))
            heading.text[used++] = (char)tolower((unsigned char)*text);
    return heading;
}

static bool same_heading(const char *left, const char *right)
{
    return text_equal(folded(left).text, folded(right).text);
}

struct heading layout_role(const struct layout *layout, int role)
{
    struct heading name;
    const char *names = layout->columns[role].names;
    TEXT_PUT(name.text, "%.*s", (int)strcspn(names, ",;"), names);
    return name;
}

static struct heading show_form(const struct layout *layout)
{
    struct heading form = {""};
    for (int i = 0; i < layout->count; i++) {
        if (i < layout->required_count)
            TEXT_APPEND(form.text, "%s%s=%c", i ? "," : "", layout_role(layout, i).text, 'A' + i);
        else if (layout->columns[i].need == COLUMN_OPTIONAL)
            TEXT_APPEND(form.text, "[,%s=%c]", layout_role(layout, i).text, 'A' + i);
    }
    return form;
}

static bool has_choice(const struct layout *layout, int role)
{
    return layout->places[role] >= 0 || layout->chosen_headings[role].text[0];
}

static int choose_one(struct layout *layout, const char *name, const char *value,
                      struct error *error)
{
    if (same_heading(name, "header")) {
        layout->header = same_heading(value, "yes") ? HEADER_YES : HEADER_NO;
        if (layout->header == HEADER_NO && !same_heading(value, "no"))
            return fail(error, "header is yes or no");
        return 0;
    }
    int role = 0;
    while (role < layout->count && !same_heading(name, layout_role(layout, role).text))
        role++;
    if (role == layout->count)
        return fail(error, "'%s' is not a role", name);
    if (has_choice(layout, role))
        return fail(error, "'%s' is given twice", name);
    char *end;
    long number = strtol(value, &end, 10);
    if (*end) {
        TEXT_PUT(layout->chosen_headings[role].text, "%s", value);
        layout->has_chosen_headings = true;
    } else if (number >= 1 && number <= CELLS_MAX_COLUMNS) {
        layout->places[role] = (int)number - 1;
    } else {
        return fail(error, "'%s' needs a heading, or a number from 1 to %d", name,
                    CELLS_MAX_COLUMNS);
    }
    return 0;
}

static char *trim(char *text)
{
    const char *start = text;
    size_t length = unicode_trim(&start, strlen(text));
    text += start - text;
    text[length] = '\0';
    return text;
}

/* Two domains may share a column. */
static int check_distinct(const struct layout *layout, struct error *error)
{
    for (int i = 0; i < layout->count && layout->columns[i].need != COLUMN_BY_HEADER; i++)
        for (int other = 0; other < i; other++)
            if (layout->places[i] >= 0 && layout->places[i] == layout->places[other])
                return fail(error, "column %d cannot be both %s and %s", layout->places[i] + 1,
                            layout_role(layout, other).text, layout_role(layout, i).text);
    return 0;
}

static int choose(struct layout *layout, const char *choice, struct error *error)
{
    if (strlen(choice) > LAYOUT_MAX_CHOICE)
        return fail(error, "it is longer than the limit of %d bytes", LAYOUT_MAX_CHOICE);
    AUTO_FREE char *copy = unicode_normalise(choice, strlen(choice), UTF8PROC_COMPOSE, error);
    if (!copy)
        return -1;
    char *rest;
    for (char *item = strtok_r(copy, ",;", &rest); item; item = strtok_r(NULL, ",;", &rest)) {
        const char *name = trim(strsep(&item, "="));
        if (choose_one(layout, name, item ? trim(item) : "", error) < 0)
            return -1;
    }
    for (int i = 0; i < layout->required_count; i++)
        if (!has_choice(layout, i))
            return fail(error, "%s is missing", layout_role(layout, i).text);
    if (layout->has_chosen_headings && layout->header == HEADER_NO)
        return fail(error, "header=no goes with numbers only");
    return check_distinct(layout, error);
}

int layout_start(struct layout *layout, const char *choice, struct error *error)
{
    layout->is_chosen = choice != NULL;
    for (int i = 0; i < layout->count; i++) {
        layout->required_count += layout->columns[i].need <= COLUMN_TEXT;
        layout->places[i] = choice || layout->columns[i].need == COLUMN_BY_HEADER ? -1 : i;
    }
    if (!choice || choose(layout, choice, error) == 0)
        return 0;
    error->code = ERROR_USAGE;
    return fail_in(error, "%s takes %s", layout->option, show_form(layout).text);
}

int layout_width(const struct layout *layout)
{
    int width = 0;
    for (int i = 0; i < layout->count; i++)
        width = MAX(width, layout->places[i] + 1);
    return width;
}

static void add_fit(struct fit *fit, int place)
{
    if (fit->count++ == 0)
        fit->place = place;
    else
        fit->other_place = place;
}

static struct fit fit_known(const char *names, const struct cells *row)
{
    struct fit fit = {.place = -1};
    char list[512], *groups = list;
    TEXT_PUT(list, "%s", names);
    for (char *group; fit.count == 0 && (group = strsep(&groups, ";"));)
        for (const char *name; (name = strsep(&group, ",")) && name[0];) {
            size_t marks = strspn(name, "~!");
            struct heading pattern = folded(name + marks);
            for (int i = 0; i < row->field_count; i++)
                if (fnmatch(pattern.text, folded(row->fields[i]).text, 0) == 0) {
                    add_fit(&fit, i);
                    fit.mark = (char)(marks ? name[0] : '\0');
                }
        }
    return fit;
}

static struct fit fit_chosen(const char *heading, const struct cells *row)
{
    struct fit fit = {.place = -1};
    for (int i = 0; i < row->field_count; i++)
        if (row->fields[i][0] && same_heading(heading, row->fields[i]))
            add_fit(&fit, i);
    return fit;
}

bool layout_is_header(const struct layout *layout, const struct cells *row)
{
    for (int i = 0; i < layout->count; i++) {
        const char *chosen = layout->chosen_headings[i].text;
        if (chosen[0] && !fit_chosen(chosen, row).count)
            return false;
        if (!layout->has_chosen_headings && i < layout->required_count &&
            !fit_known(layout->columns[i].names, row).count)
            return false;
    }
    return layout->header != HEADER_NO;
}

/* pandas writes its index first, under no heading, and calls it this once it has read it back. */
static bool is_index(const struct cells *row, int place)
{
    const char *heading = row->fields[place];
    return place == 0 && (!heading[0] || text_equal(heading, "Unnamed: 0"));
}

/* ",0,1,2", above columns that pandas had no names for. */
static bool is_numbered(const struct cells *row)
{
    for (int i = 1; i < row->field_count; i++) {
        char number[16];
        TEXT_PUT(number, "%d", i - 1);
        if (!text_equal(row->fields[i], number))
            return false;
    }
    return is_index(row, 0);
}

/* Any one heading may also be a label. But a file that needs numbers is seldom a plain list. */
bool layout_resembles_header(const struct layout *layout, const struct cells *row)
{
    if (layout->header != HEADER_UNSAID)
        return layout->header == HEADER_YES;
    int roles = 0;
    for (int i = 0; i < layout->count; i++) {
        struct fit fit = fit_known(layout->columns[i].names, row);
        if (fit.count && !fit.mark && layout->is_chosen)
            return true;
        roles += fit.count > 0;
    }
    return roles >= 2 || is_numbered(row);
}

static bool is_unused(const struct layout *layout, const struct cells *row, int place)
{
    for (int i = 0; i < layout->count; i++)
        if (layout->places[i] == place)
            return false;
    return !is_index(row, place);
}

/* A column of unknown use may be the one that has the role. */
static int check_doubt(const struct layout *layout, const struct cells *row, int role,
                       struct error *error)
{
    char mark = fit_known(layout->columns[role].names, row).mark;
    int end = mark == '!' ? row->field_count : 0;
    for (int i = 0; i < layout->required_count && mark; i++)
        end = MAX(end, layout->places[i]);
    for (int place = 0; place < end; place++)
        if (row->fields[place][0] && is_unused(layout, row, place))
            return fail(error, "'%s' may be the %s, but column %d is left over",
                        row->fields[layout->places[role]], layout_role(layout, role).text,
                        place + 1);
    return 0;
}

static int place_role(struct layout *layout, const struct cells *row, int role, struct error *error)
{
    const char *chosen = layout->chosen_headings[role].text;
    if (layout->is_chosen && !chosen[0])
        return 0;
    struct heading name = layout_role(layout, role);
    struct fit fit =
        chosen[0] ? fit_chosen(chosen, row) : fit_known(layout->columns[role].names, row);
    layout->places[role] = fit.place;
    if (fit.count > 1)
        return fail(error, "columns %d and %d could both be the %s",
                    MIN(fit.place, fit.other_place) + 1, MAX(fit.place, fit.other_place) + 1,
                    name.text);
    if (fit.count == 0 && (chosen[0] || role < layout->required_count))
        return fail(error, "the header has no column called %s", chosen[0] ? chosen : name.text);
    return 0;
}

int layout_place_by_header(struct layout *layout, const struct cells *row, struct error *error)
{
    if (!layout->is_chosen && is_numbered(row) && row->field_count <= layout_width(layout) + 1) {
        for (int i = 0; i < layout->count; i++)
            layout->places[i] += layout->places[i] >= 0;
        return 0;
    }
    for (int i = 0; i < layout->count; i++)
        if (place_role(layout, row, i, error) < 0)
            return layout_refuse(layout, row, error);
    for (int i = 0; i < layout->count && !layout->is_chosen; i++)
        if (check_doubt(layout, row, i, error) < 0)
            return layout_refuse(layout, row, error);
    return check_distinct(layout, error) < 0 ? layout_refuse(layout, row, error) : 0;
}

void layout_list(const struct layout *layout, const struct cells *row, bool only_unused, char *list,
                 size_t size)
{
    for (int i = 0; i < row->field_count; i++) {
        if (only_unused && !is_unused(layout, row, i))
            continue;
        if (strlen(list) + LISTED_CELL_BYTES + 24 > size) {
            text_append(list, size, ", and more");
            return;
        }
        text_append(list, size, "%s%d '", list[0] ? ", " : "", i + 1);
        unicode_append_short(list, size, row->fields[i], LISTED_CELL_BYTES);
        text_append(list, size, "'");
    }
}

int layout_refuse(const struct layout *layout, const struct cells *row, struct error *error)
{
    char list[LIST_BYTES] = "";
    layout_list(layout, row, false, list, sizeof list);
    TEXT_APPEND(error->text, ". Its columns are %s. Name them, by heading or number, with %s %s",
                list, layout->option, show_form(layout).text);
    return cells_blame(row, error);
}
