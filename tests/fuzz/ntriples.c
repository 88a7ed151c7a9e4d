/* Reads the input as N-Triples. What it gives must read the same when it is written out again. */
#include <assert.h>
#include <string.h>

#include "kg/ntriples.h"
#include "kg/table.h"
#include "lib/base/text.h"
#include "tests/fuzz/fuzz.h"

static char *write_term(const char *label)
{
    assert(label[0] && !strpbrk(label, " \t\r\n"));
    return text_format(text_after(label, "_:") ? "%s" : "<%s>", label);
}

static void check_row(const char **row)
{
    struct error error;
    AUTO_FREE char *subject = write_term(row[0]), *object = write_term(row[2]);
    AUTO_FREE char *line = text_format("%s <%s> %s .", subject, row[1], object);
    AUTO(statement_free) struct statement again = {0};
    /* Composing may turn U+1FEF into a grave accent, which an IRI may not hold. */
    if (ntriples_parse(line, &again, &error) < 0) {
        assert(strchr(line, '`'));
        return;
    }
    assert(text_equal(again.subject, row[0]) && text_equal(again.predicate, row[1]) &&
           text_equal(again.object, row[2]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct column columns[] = {
        {"a", COLUMN_REQUIRED}, {"b", COLUMN_REQUIRED}, {"c", COLUMN_REQUIRED}};
    struct error error = {0};
    AUTO_FREE char *input = fuzz_text(data, size);
    /* The first statement tells the reader the format. */
    AUTO_FREE char *text = text_format("<x:s> <x:p> <x:o> .\n%s", input);
    struct table_file file = {.path = fuzz_file((const uint8_t *)text, strlen(text))};
    AUTO_TABLE struct table *table = table_open(file, "--columns", columns, 3, &error);
    assert(table);
    int status;
    for (const char *row[3]; (status = table_next(table, row, &error)) > 0;)
        check_row(row);
    assert(status == 0 || strstr(error.text, file.path));
    return 0;
}
