#include "cli/table.h"

#include <libsmartcols.h>
#include <time.h>

#include "base/text.h"

struct libscols_table *table_create(const char *const *headings)
{
    struct libscols_table *table = scols_new_table();
    scols_table_set_column_separator(table, "  ");
    for (; *headings; headings++)
        scols_table_new_column(table, *headings, 0, headings[1] ? 0 : SCOLS_FL_WRAP);
    return table;
}

void table_add(struct libscols_table *table, const char *const *cells)
{
    struct libscols_line *line = scols_table_new_line(table, NULL);
    for (size_t i = 0; line && cells[i]; i++)
        scols_line_set_data(line, i, cells[i]);
}

void table_print(struct libscols_table *table)
{
    scols_print_table(table);
    scols_unref_table(table);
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
