/*
 * Reads the input as triples, as entity text and as queries. If it has form feeds, the values of
 * --columns, --valid-from and --test-from come first, each ended by one.
 */
#include <assert.h>
#include <string.h>

#include "kg/dataset.h"
#include "kg/pairs/queries.h"
#include "lib/base/cleanup.h"
#include "tests/fuzz/fuzz.h"

/* Models store labels one to a line, and tables hold them between tabs. */
static void check_labels(const struct vocabulary *labels)
{
    for (int id = 0; id < labels->count; id++) {
        assert(labels->labels[id][0] && !strpbrk(labels->labels[id], "\t\r\n"));
        assert(labels->labels[id][0] != ' ' && strchr(labels->labels[id], '\0')[-1] != ' ');
        assert(vocabulary_find(labels, labels->labels[id]) == id);
    }
}

static void check_splits(const struct dataset *dataset)
{
    size_t total = 0;
    for (int split = 0; split < SPLIT_COUNT; split++) {
        assert(dataset->splits[split].count > 0);
        total += dataset->splits[split].count;
    }
    assert(total == dataset->all.count);
    for (const struct triple *triple = dataset->all.items; total-- > 0; triple++)
        assert(triple->subject < dataset->entities.count &&
               triple->object < dataset->entities.count &&
               triple->relation < dataset->relations.count);
}

/* Messages give times in a form that --valid-from takes. */
static void check_times(const struct dataset *dataset)
{
    for (size_t i = 0; dataset->time_form != TIME_NONE && i < dataset->all.count; i++) {
        struct error error;
        enum time_form form;
        int32_t time = dataset->all.items[i].time, again;
        assert(time_parse(time_show(dataset->time_form, time).text, &form, &again, &error) == 0);
        assert(form == dataset->time_form && again == time);
    }
}

/* Takes the option off the input. An empty one is not given. */
static char *take_option(const uint8_t **data, size_t *size)
{
    const uint8_t *start = *data, *end = *size ? memchr(start, '\f', *size) : NULL;
    if (!end)
        return NULL;
    *data = end + 1;
    *size -= (size_t)(*data - start);
    return end > start ? fuzz_text(start, (size_t)(end - start)) : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error = {0};
    AUTO_FREE char *columns = take_option(&data, &size);
    AUTO_FREE char *valid_from = take_option(&data, &size);
    AUTO_FREE char *test_from = take_option(&data, &size);
    const char *path = fuzz_file(data, size);
    struct table_file file = {path, columns};
    struct dataset_options options = {path, columns, valid_from, test_from,
                                      .skip_undated = columns && size % 2};
    AUTO(dataset_free) struct dataset dataset = {0};
    if (dataset_load(&dataset, &options, &error) == 0) {
        check_labels(&dataset.entities);
        check_labels(&dataset.relations);
        check_splits(&dataset);
        check_times(&dataset);
    } else {
        assert(columns || valid_from || test_from || strstr(error.text, path));
    }

    if (vocabulary_add(&dataset.entities, "a", &error) < 0)
        abort();
    AUTO(lookup_free) struct lookup entities = {0};
    if (lookup_open(&entities, "entity", &dataset.entities, file, &error) < 0)
        assert(columns || strstr(error.text, path));
    for (int id = 0; id < entities.names.count; id++)
        assert(!strpbrk(lookup_name(&entities, id), "\t\r\n"));
    AUTO(queries_free) struct queries queries = {0};
    if (queries_read(&queries, file, &entities, &error) < 0)
        assert(columns || strstr(error.text, path));
    for (size_t i = 0; i < queries.count; i++)
        assert(queries.pairs[i].subject >= 0 && queries.pairs[i].object >= 0);
    return 0;
}
