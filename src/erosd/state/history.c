#include "erosd/state/history.h"

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/forecast/span.h"

/* What erosd has seen since it last wrote is lost if it is killed, and then counts as unseen. */
#define WRITE_SECONDS 60
/* Rounds further apart than this mean that erosd was stopped, or could not reach Slurm. */
#define GAP_SECONDS 15
#define PRUNE_SECONDS 86400
#define KEPT_SECONDS (400L * 86400)
#define KEPT_SPANS 20000 /* of one node */

struct history {
    int64_t written_at;
    int64_t pruned_at;
    struct span open[]; /* one for each node; without a state while it is unseen */
};

static const char *state_of(const struct controller *controller, const struct node *node)
{
    /* Until then its state is the one from before erosd started. */
    bool is_current =
        node->heard || clock_seconds() - node->heard_at >= controller->config.loss_timeout;
    if (!is_current || node->config->relay_only || node_is(node, STATE_UNKNOWN))
        return NULL;
    if (node_is_absent(node) || node_is(node, PRESENCE_LEAVING))
        return SPAN_OFF;
    if (node_is_with_owner(node))
        return SPAN_OWNER;
    if (node_is(node, PRESENCE_HOURS))
        return node->wake.ours ? SPAN_WOKEN : SPAN_HOURS;
    if (!node_is(node, PRESENCE_ON) && !node_is(node, PRESENCE_TESTING))
        return SPAN_UNFIT;
    return node->wake.ours ? SPAN_WOKEN : SPAN_ON;
}

static void add_row(json_object *rows, const struct node *node, const struct span *span)
{
    if (span->state && span->until > span->since)
        json_set_text(json_append(rows, span_to_json(span)), "node", node->name);
}

static void observe(json_object *rows, struct span *span, const struct node *node,
                    const char *state, int64_t now)
{
    int64_t utc_offset = zone_offset_at(&node->lending.zone, now);
    bool unbroken = now >= span->until && now - span->until <= GAP_SECONDS;
    if (unbroken)
        span->until = now;
    if (unbroken && text_equal(span->state, state) && span->utc_offset == utc_offset)
        return;
    add_row(rows, node, span);
    *span = (struct span){now, now, state, utc_offset};
}

static int prune(struct controller *controller, int64_t now, struct error *error)
{
    AUTO_JSON json_object *limits = json_object_new_object();
    json_set_integer(limits, "before", now - KEPT_SECONDS);
    json_set_integer(limits, "spans", KEPT_SPANS);
    int status = store_change(controller->store,
                              "DELETE FROM history WHERE until < ?1 ->> 'before'", limits, error);
    for (int i = 0; status == 0 && i < controller->config.node_count; i++) {
        json_set_text(limits, "node", controller->nodes[i].name);
        status = store_change(controller->store,
                              "DELETE FROM history WHERE node = ?1 ->> 'node' AND since <="
                              " (SELECT since FROM history WHERE node = ?1 ->> 'node'"
                              "  ORDER BY since DESC LIMIT 1 OFFSET ?1 ->> 'spans')",
                              limits, error);
    }
    return status;
}

static bool is_due(int64_t *last, int64_t now, int seconds)
{
    bool due = llabs(now - *last) >= seconds;
    *last = due ? now : *last;
    return due;
}

int record_history(struct controller *controller, struct error *error)
{
    HOLD(&controller->lock);
    int count = controller->config.node_count;
    if (!controller->history)
        controller->history = calloc(1, sizeof(struct history) + count * sizeof(struct span));
    struct history *history = controller->history;
    AUTO_JSON json_object *rows = json_object_new_array();
    if (!history || !rows)
        return fail_memory(error);
    int64_t now = time(NULL);
    bool writes_all = is_due(&history->written_at, now, WRITE_SECONDS);
    for (int i = 0; i < count; i++) {
        const struct node *node = &controller->nodes[i];
        observe(rows, &history->open[i], node, state_of(controller, node), now);
        if (writes_all)
            add_row(rows, node, &history->open[i]);
    }
    if (json_count(rows) > 0 &&
        store_change(controller->store,
                     "REPLACE INTO history SELECT value ->> 'node', value ->> 'since',"
                     " value ->> 'until', value ->> 'state', value ->> 'utc_offset'"
                     " FROM json_each(?1)",
                     rows, error) < 0)
        return -1;
    return is_due(&history->pruned_at, now, PRUNE_SECONDS) ? prune(controller, now, error) : 0;
}

json_object *history_of(struct controller *controller, const struct node *node, int64_t since,
                        struct error *error)
{
    assert(thread_holds(&controller->lock));
    const struct span *open =
        controller->history ? &controller->history->open[node - controller->nodes] : NULL;
    AUTO_JSON json_object *wanted = json_object_new_object();
    json_set_text(wanted, "node", node->name);
    json_set_integer(wanted, "since", since);
    json_set_integer(wanted, "before", open ? open->since : time(NULL));
    json_object *spans =
        store_query(controller->store,
                    "SELECT json_object('since', since, 'until', until, 'state', state, "
                    "'utc_offset', utc_offset)"
                    " FROM history WHERE node = ?1 ->> 'node' AND since < ?1 ->> 'before'"
                    " AND until > ?1 ->> 'since' ORDER BY since",
                    wanted, error);
    if (!spans)
        return NULL;
    if (open && open->state)
        json_append(spans, span_to_json(open));
    json_object *history = json_object_new_object();
    lending_to_json(history, &node->lending);
    json_set_flag(history, "awaits_terms", node_awaits_terms(node));
    json_set(history, "spans", spans);
    return history;
}
