/* What `eros forecast` learns from and draws. The command does the computing. */
#include <sys/param.h>

#include "erosd/reports/handlers.h"
#include "erosd/reports/throttle.h"
#include "erosd/state/attempt_row.h"
#include "erosd/state/attempts.h"
#include "erosd/state/history.h"
#include "lib/base/text.h"
#include "lib/forecast/trace.h"
#include "lib/stage/identity.h"

#define ATTEMPTS_MAX 2000

/* Until Slurm has said what is private, all is. */
static bool is_hidden(const struct controller *controller, uid_t viewer, int private_data)
{
    const slurm_conf_t *settings = controller->cluster.settings;
    return viewer != 0 && (!settings || settings->private_data & private_data);
}

static bool is_root_or_owner(const struct node_config *node, uid_t viewer)
{
    char name[IDENTITY_NAME_SIZE];
    return viewer == 0 || (node && text_list_has(node->owners, identity_name(name, viewer)));
}

/* A node's history tells when its owner sat at it, so others get only what a forecast needs. */
int handle_node_history(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    int64_t since;
    bool sees_all = is_root_or_owner(config_find_node(&controller->config, request->arguments[0]),
                                     request->sender);
    HOLD_THROTTLED(controller);
    if (is_hidden(controller, request->sender, PRIVATE_DATA_NODES | PRIVATE_DATA_EVENTS))
        return fail_code(error, EACCES,
                         "PrivateData in slurm.conf keeps the nodes' history to root");
    const struct node *node = node_find(controller, request->arguments[0]);
    if (!node)
        return fail_code(error, ENOENT, "eros.conf has no [node %s]", request->arguments[0]);
    if (route_number(request, 1, &since, error) < 0)
        return -1;
    if (!sees_all)
        since = MAX(since, time(NULL) - TRACE_SECONDS - SLOT_SECONDS);
    json_object *history = history_of(controller, node, since, error);
    if (!history)
        return -1;
    if (!sees_all)
        json_set(history, "spans", spans_without_owner(json_child(history, "spans")));
    json_set(request->reply, "history", history);
    return 0;
}

int handle_attempt_history(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    int64_t since;
    if (route_number(request, 0, &since, error) < 0)
        return -1;
    AUTO_JSON json_object *wanted = json_object_new_object();
    json_set_integer(wanted, "since", since);
    json_set_integer(wanted, "most", ATTEMPTS_MAX);
    HOLD_THROTTLED(controller);
    AUTO_JSON json_object *rows =
        store_query(controller->store,
                    "SELECT body FROM (SELECT rowid, body FROM attempts ORDER BY rowid DESC LIMIT "
                    "?1 ->> 'most')"
                    " WHERE body ->> 'ended' NOT BETWEEN 1 AND ?1 ->> 'since' ORDER BY rowid",
                    wanted, error);
    json_object *attempts = json_add_array(request->reply, "attempts");
    JSON_FOREACH (row, rows) {
        AUTO_ATTEMPT struct attempt *attempt = attempt_from_row(row);
        if (attempt && (attempt->uid == request->sender ||
                        !is_hidden(controller, request->sender, PRIVATE_DATA_JOBS)))
            json_set_integer(json_append(attempts, attempt_report(attempt)), "job_id",
                             attempt->job_id);
    }
    json_set_integer(request->reply, "now", time(NULL));
    return rows ? 0 : -1;
}
