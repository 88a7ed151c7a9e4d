#include "erosd/network/traffic.h"

#include <string.h>

#include "erosd/network/ledger.h"
#include "erosd/state/slurm_view.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/config/scratch.h"
#include "lib/stage/identity.h"
#include "lib/traffic/records.h"

#define PRUNE_SECONDS 600
#define RESTRAINT_SECONDS 10 /* a node repeats one far sooner */
#define NAME_BYTES_MAX 256

struct traffic {
    struct ledger *ledger;
    struct error fault; /* why there is none */
    char task_prolog[PATH_MAX];

    /* The controller's lock guards these. */
    double prune_at;
    json_object *restraints; /* by node: those of its last batch, and when that came */
};

int traffic_open(struct controller *controller, struct error *error)
{
    const struct config *config = &controller->config;
    struct traffic *traffic = controller->traffic = calloc(1, sizeof *traffic);
    if (!traffic || !(traffic->restraints = json_object_new_object()))
        return fail_memory(error);
    TEXT_PUT(traffic->task_prolog, "%.*s/" TASK_PROLOG_NAME,
             (int)(strrchr(config->launcher, '/') - config->launcher), config->launcher);
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/private/traffic.db", config->state_dir);
    if (!(traffic->ledger = ledger_open(path, &traffic->fault)))
        log_line("traffic is not recorded: %s", traffic->fault.text);
    return 0;
}

static int check_ledger(const struct traffic *traffic, struct error *error)
{
    return traffic->ledger
               ? 0
               : fail_code(error, EINVAL, "%s; remove that file and restart erosd to count afresh",
                           traffic->fault.text);
}

static int check_node(const struct controller *controller, const char *name, struct error *error)
{
    return config_find_node(&controller->config, name)
               ? 0
               : fail_code(error, ENOENT, "the controller's eros.conf has no [node %s]", name);
}

static void name_job(json_object *move, const struct controller *controller)
{
    const struct job *job = queue_find(&controller->queue, json_integer(move, "job_id"));
    if (!job || job->info->user_id != json_integer(move, "uid"))
        return;
    char id[JOB_NAME_MAX];
    job_name(id, job->info);
    json_set_text(move, "job", id);
    /* A cut could split a character. */
    json_set_text(move, "name",
                  job->info->name && strlen(job->info->name) <= NAME_BYTES_MAX ? job->info->name
                                                                               : "");
}

/* Returns whether it is time to prune. */
static bool note_batch(struct controller *controller, const json_object *batch)
{
    struct traffic *traffic = controller->traffic;
    json_object *moves = json_child(batch, "moves");
    json_object *copy = json_copy(json_child(batch, "restraints"));
    HOLD(&controller->lock);
    JSON_FOREACH (move, moves)
        name_job(move, controller);
    json_object *latest = json_child(traffic->restraints, json_text(batch, "node"));
    if (!latest)
        latest = json_add_object(traffic->restraints, json_text(batch, "node"));
    if (json_integer(latest, "number") != json_integer(batch, "number")) /* or it is old news */
        json_set_real(latest, "at", clock_seconds());
    json_set_integer(latest, "number", json_integer(batch, "number"));
    json_set(latest, "list", copy);
    bool due = clock_seconds() >= traffic->prune_at;
    if (due)
        traffic->prune_at = clock_seconds() + PRUNE_SECONDS;
    return due;
}

int handle_traffic_records(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    struct traffic *traffic = controller->traffic;
    json_object *batch = request->json;
    if (check_node(controller, request->arguments[0], error) < 0)
        return -1;
    if (json_integer(batch, "version") != RECORDS_VERSION)
        return fail_code(error, EINVAL, "erosd reads traffic records of version %d only",
                         RECORDS_VERSION);
    json_set_text(batch, "node", request->arguments[0]);
    bool prunes = note_batch(controller, batch);
    if (check_ledger(traffic, error) < 0 ||
        (prunes && ledger_prune(traffic->ledger, time(NULL) - LEDGER_DAYS * 86400L, LEDGER_ROWS_MAX,
                                error) < 0))
        return -1;
    return ledger_add(traffic->ledger, batch, error);
}

static int narrow_to_visible(struct controller *controller, uid_t viewer, json_object *question,
                             struct error *error)
{
    HOLD(&controller->lock);
    if (require_slurm_view(controller, error) < 0)
        return -1;
    bool names_user = json_child(question, "uid");
    if (may_see(controller, viewer, names_user ? json_integer(question, "uid") : -1))
        return 0;
    if (names_user)
        return fail_code(error, EACCES, "Slurm's PrivateData hides other users' jobs");
    json_set_integer(question, "uid", viewer);
    return 0;
}

/* Only what is known and of the right type goes on to the ledger. */
static json_object *read_question(const json_object *asked)
{
    json_object *question = json_object_new_object();
    int64_t since = json_integer(asked, "since");
    json_set_integer(question, "since", since - since % 60);
    json_set(question, "by", json_object_get(json_child(asked, "by")));
    if (json_child(asked, "uid"))
        json_set_integer(question, "uid", json_integer(asked, "uid"));
    if (*json_text(asked, "job"))
        json_set_text(question, "job", json_text(asked, "job"));
    if (*json_text(asked, "node"))
        json_set_text(question, "node", json_text(asked, "node"));
    return question;
}

/* A node's counters hold its owner's traffic too, which is nobody else's business. */
static void report_nodes(json_object *reply, const struct config *config, json_object *nodes,
                         uid_t viewer)
{
    struct identity user;
    identity_load(&user, viewer, viewer);
    json_object *shown = json_add_array(reply, "nodes");
    json_object *missing = json_add_array(reply, "missing");
    JSON_FOREACH (node, nodes) {
        const struct node_config *known = config_find_node(config, json_text(node, "node"));
        if (*json_text(node, "gap")) {
            json_object *gap = json_append(missing, json_object_new_object());
            json_set_text(gap, "node", json_text(node, "node"));
            json_set_text(gap, "reason", json_text(node, "gap"));
        }
        json_object_object_del(node, "gap");
        if (viewer == 0 || (known && text_list_has(known->owners, user.name)))
            json_append(shown, json_object_get(node));
    }
    json_set_integer(reply, "hidden_nodes", (int64_t)(json_count(nodes) - json_count(shown)));
}

int handle_traffic_report(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    struct ledger *ledger = controller->traffic->ledger;
    AUTO_JSON json_object *question = read_question(request->json);
    const char *node = json_text(question, "node");
    if (check_ledger(controller->traffic, error) < 0 ||
        (*node && check_node(controller, node, error) < 0) ||
        narrow_to_visible(controller, request->sender, question, error) < 0)
        return -1;
    AUTO_JSON json_object *rows = ledger_moves(ledger, question, error);
    AUTO_JSON json_object *nodes = rows ? ledger_nodes(ledger, question, error) : NULL;
    AUTO_JSON json_object *fetchers = nodes ? ledger_fetchers(ledger, question, error) : NULL;
    if (!fetchers)
        return -1;
    json_set_integer(request->reply, "since", json_integer(question, "since"));
    json_set(request->reply, "rows", json_object_get(rows));
    json_set_flag(request->reply, "truncated", json_count(rows) == REPORT_ROWS_MAX);
    report_nodes(request->reply, &controller->config, nodes, request->sender);
    json_set(request->reply, "fetchers", json_object_get(fetchers));
    return 0;
}

static void explain_restraint(char *text, size_t size, const json_object *restraint,
                              const char *node)
{
    char rate[QUANTITY_SIZE];
    rate_text(rate, 8.0 * (double)json_integer(restraint, "bytes_per_second"));
    text_append(text, size, "%sIts %s on %s are ", *text ? " " : "",
                json_flag(restraint, "up") ? "uploads" : "downloads", node);
    text_append(text, size,
                json_flag(restraint, "heavy")
                    ? "slowed to %s, since it is the heaviest job on a saturated link."
                    : "slowed by the node's RateLimit, %s for all jobs together.",
                rate);
}

bool traffic_explain(char *text, size_t size, const struct controller *controller,
                     const struct attempt *attempt)
{
    assert(thread_holds(&controller->lock));
    *text = '\0';
    for (int i = 0; i < attempt->member_count; i++) {
        const char *node = attempt->members[i].name;
        const json_object *latest = json_child(controller->traffic->restraints, node);
        const json_object *list = json_child(latest, "list");
        JSON_FOREACH (restraint, list)
            if (text_equal(json_text(restraint, "key"), attempt->key) &&
                clock_seconds() - json_real(latest, "at") < RESTRAINT_SECONDS)
                explain_restraint(text, size, restraint, node);
    }
    return *text;
}

const char *traffic_task_prolog(const struct controller *controller, const struct attempt *attempt)
{
    for (int i = 0; i < attempt->member_count; i++) {
        const struct node_config *node =
            config_find_node(&controller->config, attempt->members[i].name);
        if (node && node->count_sockets)
            return controller->traffic->task_prolog;
    }
    return NULL;
}
