/* Reads the input as triples, as entity text and as queries. */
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error = {0};
    const char *path = fuzz_file(data, size);
    struct table_file file = {.path = path};
    AUTO(dataset_free) struct dataset dataset = {0};
    if (dataset_load(&dataset, &(struct dataset_options){.path = path}, &error) == 0) {
        check_labels(&dataset.entities);
        check_labels(&dataset.relations);
        check_splits(&dataset);
    } else {
        assert(strstr(error.text, path));
    }

    const char *choices[] = {"subject=3,relation=1,object=2",
                             "subject=head,relation=2,object=tail,time=date"};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        AUTO(dataset_free) struct dataset chosen = {0};
        if (dataset_load(&chosen,
                         &(struct dataset_options){
                             .path = path, .columns = choices[i], .skip_undated = i == 1},
                         &error) == 0)
            check_splits(&chosen);
    }

    if (vocabulary_add(&dataset.entities, "a", &error) < 0)
        abort();
    AUTO(lookup_free) struct lookup entities = {0};
    if (lookup_open(&entities, "entity", &dataset.entities, file, &error) < 0)
        assert(strstr(error.text, path));
    for (int id = 0; id < entities.names.count; id++)
        assert(!strpbrk(lookup_name(&entities, id), "\t\r\n"));
    AUTO(queries_free) struct queries queries = {0};
    if (queries_read(&queries, file, &entities, &error) < 0)
        assert(strstr(error.text, path));
    for (size_t i = 0; i < queries.count; i++)
        assert(queries.pairs[i].subject >= 0 && queries.pairs[i].object >= 0);
    return 0;
}
