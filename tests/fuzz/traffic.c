/* Each line is a node's batch of traffic records or, if it has "since", a question about them. */
#include <assert.h>
#include <string.h>

#include "erosd/network/ledger.h"
#include "tests/fuzz/fuzz.h"

static json_object *report(struct ledger *ledger, json_object *question)
{
    struct error error;
    json_object *answers = json_object_new_array();
    json_append(answers, ledger_moves(ledger, question, &error));
    json_append(answers, ledger_nodes(ledger, question, &error));
    json_append(answers, ledger_fetchers(ledger, question, &error));
    return answers;
}

/* A batch that is refused leaves nothing behind, and one that comes again counts once. */
static void add_twice(struct ledger *ledger, json_object *batch)
{
    struct error error;
    json_set_text(batch, "node", "a"); /* as erosd does, from the route */
    AUTO_JSON json_object *all = json_tokener_parse("{'since':0,'by':['node','program']}");
    AUTO_JSON json_object *before = report(ledger, all);
    bool is_taken = ledger_add(ledger, batch, &error) == 0;
    AUTO_JSON json_object *once = report(ledger, all);
    assert(is_taken || json_object_equal(before, once));
    assert((ledger_add(ledger, batch, &error) == 0) == is_taken);
    AUTO_JSON json_object *twice = report(ledger, all);
    assert(json_object_equal(once, twice));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    struct ledger *ledger = ledger_open(":memory:", &error);
    AUTO_FREE char *text = fuzz_text(data, size);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        AUTO_JSON json_object *message = json_parse(line, strlen(line), &error);
        if (json_child(message, "since"))
            json_object_put(report(ledger, message));
        else if (json_child(message, "series"))
            add_twice(ledger, message);
    }
    assert(ledger_prune(ledger, 60, 2, &error) == 0);
    ledger_close(ledger);
    return 0;
}
