/*
 * What the plugins hear from erosd. Whatever snapshot opens, the planner must get through. The
 * input is also read as the HTTP reply to sbatch's question about a folder.
 */
#include <assert.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/job/directives.h"
#include "lib/job/folder_stamp.h"
#include "lib/planner/demand.h"
#include "plugins/spank/sharing.h"
#include "tests/fuzz/fuzz.h"

static const char script[] = "#EROS variant three -N3 --min-bandwidth=50Mbit -C x*2\n"
                             "#EROS variant pair -N2 --max-latency=5ms --vram=7G -C [x|y]\n"
                             "#EROS variant large --gpus-per-node=x:2 --mem=4G -t60\n"
                             "#EROS variant single\n";

static void plan_on(const struct snapshot *snapshot, const struct variants *variants,
                    const char *required)
{
    struct plan plan;
    char text[VARIANTS_MAX * PLAN_REASON_SIZE];
    plan_job(&plan, variants, &(struct placement){.required_nodes = required, .patience = 3600},
             snapshot);
    plan_explain(text, sizeof text, &plan, variants, "; ");
    assert(plan.available == NO_VARIANT || snapshot_any_usable(snapshot));
    assert(plan.awaited == NO_VARIANT || plan.awaited < plan.available);
    assert(!plan_wants_measurement(&plan) || plan.unmeasured[1] < snapshot->node_count);
    free(plan_exclusions(&plan, variants, snapshot));
    plan_constraint(text, &variants->items[1].shape, snapshot);
    plan_allocation(variants, &(struct allocation){"m", "a,b", 2, 8, 1, 4096, 60, 1, false, false},
                    snapshot);
    enum prospect prospects[NODES_MAX];
    for (int i = 0; i < snapshot->node_count; i++)
        prospects[i] = snapshot->nodes[i].away ? PROSPECT_WAKEABLE : PROSPECT_NONE;
    int woken =
        plan_wakes(variants, &(struct placement){.required_nodes = required}, snapshot, prospects);
    assert((unsigned)woken <= (unsigned)plan.available);
}

/* Only a success is believed, and the cause of a failure is fit for the user's terminal. */
static void read_as_reply(const char *reply)
{
    struct error error = {0};
    AUTO_JSON json_object *answer = sharing_parse_reply(reply, &error);
    if (folder_stamp_from_json(answer).exists)
        assert(memmem(reply, strcspn(reply, "\r\n"), " 200 ", strlen(" 200 ")));
    struct error printable = error;
    assert(answer || (*error.text && text_equal(text_printable(printable.text), error.text)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct directives directives;
    struct error error;
    if (!directives.variants && directives_parse(&directives, script, &error) == 0) {
        struct shape base = shape_unset();
        base.tasks = 6;
        variants_resolve(directives.variants, &base);
    }
    assert(directives.variants);
    AUTO_FREE char *text = fuzz_text(data, size);
    read_as_reply(text);
    AUTO_JSON json_object *document = json_parse(text, size, &error);
    AUTO(snapshot_release) struct snapshot snapshot = {0};
    if (!document || snapshot_open(&snapshot, document, &error) < 0)
        return 0;
    plan_on(&snapshot, directives.variants, NULL);
    plan_on(&snapshot, directives.variants, "b");
    return 0;
}
