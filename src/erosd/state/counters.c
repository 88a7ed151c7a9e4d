#include "erosd/state/counters.h"

#include <sys/param.h>

#include "lib/base/log.h"
#include "lib/base/text.h"

void counters_add(struct controller *controller, const char *name, const char *label,
                  int64_t amount)
{
    AUTO_JSON json_object *row = json_object_new_object();
    json_set_text(row, "name", name);
    json_set_text(row, "label", label);
    json_set_integer(row, "amount", amount);
    struct error error;
    if (amount > 0 &&
        store_change(controller->store,
                     "INSERT INTO counters VALUES (?1 ->> 'name', ?1 ->> 'label', ?1 ->> 'amount')"
                     " ON CONFLICT DO UPDATE SET value = value + excluded.value",
                     row, &error) < 0)
        log_line("%s", error.text);
}

json_object *counters_read(struct controller *controller, struct error *error)
{
    AUTO_JSON json_object *rows =
        store_query(controller->store,
                    "SELECT json_group_object(name, json(totals)) FROM (SELECT name,"
                    " json_group_object(label, value) AS totals FROM counters GROUP BY name)",
                    NULL, error);
    return json_object_get(json_at(rows, 0));
}

/* A checkpoint that is written after the signal keeps everything. */
static int64_t lost_seconds(const struct attempt *attempt)
{
    if (attempt->outcome != OUTCOME_INTERRUPTED)
        return 0;
    int64_t kept_until = MAX(attempt->started, attempt->checkpoint_time);
    return MAX(attempt->stopping_since - kept_until, 0) * attempt->member_count;
}

void counters_note_end(struct controller *controller, const struct attempt *attempt)
{
    counters_add(controller, COUNTER_ATTEMPTS_ENDED, outcome_name(attempt->outcome), 1);
    counters_add(controller, COUNTER_LOST_WORK, "", lost_seconds(attempt));
}
