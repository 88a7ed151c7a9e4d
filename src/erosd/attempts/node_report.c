/* Takes a node's report on all its attempts, and replies with its orders. */
#include <string.h>

#include "erosd/attempts/handlers.h"
#include "erosd/attempts/node_orders.h"
#include "erosd/attempts/post.h"
#include "erosd/attempts/waiting_users.h"
#include "erosd/state/attempt_store.h"
#include "erosd/state/contact.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define WORTH_PREFERRING_BYTES (16 << 20)

struct report {
    struct controller *controller;
    struct node *node;
    json_object *reply;
    struct reported *attempts;
    bool *is_answered; /* for each of those */
    size_t count;
    struct part *parts;   /* of them all */
    struct part *scratch; /* as many again, for those of one job */
};

static void report_release(struct report *report)
{
    free(report->attempts);
    free(report->is_answered);
    free(report->parts);
    free(report->scratch);
}

static int read_attempt(struct reported *reported, const json_object *entry, struct part *room,
                        struct error *error)
{
    *reported = (struct reported){
        .key = json_text(entry, "key"), .report = local_report_from_json(entry), .parts = room};
    if (!attempt_key_parse(&reported->parsed, reported->key))
        return fail_code(error, EINVAL, "'%s' is not an attempt's key", reported->key);
    JSON_FOREACH (part, json_child(entry, "parts"))
        if (part_from_json(&reported->parts[reported->part_count++], part, error) < 0)
            return -1;
    return 0;
}

static int read_report(struct report *report, const json_object *entries, struct error *error)
{
    size_t part_count = 0;
    JSON_FOREACH (entry, entries)
        part_count += json_count(json_child(entry, "parts"));
    report->attempts = calloc(json_count(entries) + 1, sizeof *report->attempts);
    report->is_answered = calloc(json_count(entries) + 1, sizeof *report->is_answered);
    report->parts = calloc(part_count + 1, sizeof *report->parts);
    report->scratch = calloc(part_count + 1, sizeof *report->scratch);
    if (!report->attempts || !report->is_answered || !report->parts || !report->scratch)
        return fail_memory(error);
    struct part *room = report->parts;
    JSON_FOREACH (entry, entries) {
        struct reported *reported = &report->attempts[report->count++];
        if (read_attempt(reported, entry, room, error) < 0)
            return -1;
        room += reported->part_count;
    }
    return 0;
}

static bool is_of_job(const struct reported *reported, const struct attempt *attempt)
{
    return reported->parsed.job_id == attempt->job_id &&
           text_after(attempt->token, reported->parsed.token);
}

static void give_orders(struct report *report, const struct attempt *attempt, bool has_own)
{
    json_object *orders = json_child(report->reply, "orders");
    HOLD(&report->controller->lock);
    for (size_t i = 0; i < report->count; i++)
        if (is_of_job(&report->attempts[i], attempt))
            json_append(orders,
                        order_for(report->controller, attempt, report->node, &report->attempts[i]));
    struct reported invited = {.key = attempt->key, .parsed.number = attempt->number};
    if (!has_own && attempt_invites(attempt, report->node->name))
        json_append(orders, order_for(report->controller, attempt, report->node, &invited));
}

/* A part that could not be stored must get no wish, or the node would drop it. */
static void answer_for_job(struct report *report, struct attempt *attempt)
{
    struct event event = {
        .kind = EVENT_REPORT, .node = report->node->name, .parts = report->scratch};
    bool is_named = false;
    for (size_t i = 0; i < report->count; i++) {
        const struct reported *reported = &report->attempts[i];
        if (!is_of_job(reported, attempt))
            continue;
        is_named = report->is_answered[i] = true;
        memcpy(report->scratch + event.part_count, reported->parts,
               (size_t)reported->part_count * sizeof(struct part));
        event.part_count += reported->part_count;
        if (reported->parsed.number == attempt->number)
            event.report = &reported->report;
    }
    if (!is_named && !attempt_involves(attempt, event.node))
        return;
    struct error error;
    if (attempt_post(report->controller, attempt, &event, &error) < 0)
        json_set_text(report->reply, "failure", error.text);
    else
        give_orders(report, attempt, event.report);
}

static void answer_without_job(struct report *report, const struct reported *reported)
{
    struct error error;
    AUTO_ATTEMPT struct attempt *retired = attempt_load(report->controller, reported->key, &error);
    if (!retired && error.code != ENOENT) {
        json_set_text(report->reply, "failure", error.text);
        return;
    }
    HOLD(&report->controller->lock);
    if (!retired)
        attempts_note_lost(report->controller, &reported->parsed);
    json_append(json_child(report->reply, "orders"),
                order_without_job(report->controller, reported, !retired));
}

/* A report that has timed out may still arrive, after the one that was sent in its place. */
static int admit(struct report *report, const struct request *request, struct error *error)
{
    HOLD(&report->controller->lock);
    struct node *node = report->node = node_find(report->controller, request->arguments[0]);
    if (!node)
        return fail_code(error, ENOENT, "the controller's eros.conf has no [node %s]",
                         request->arguments[0]);
    if (json_integer(request->json, "protocol") != PROTOCOL_VERSION)
        return fail_code(error, EINVAL, "erosd speaks version %d", PROTOCOL_VERSION);
    const char *boot_id = json_text(request->json, "boot_id");
    int64_t sequence = json_integer(request->json, "sequence");
    if (text_equal(boot_id, node->contact->report_boot_id) &&
        sequence <= node->contact->report_sequence)
        return fail_code(error, EAGAIN, "a later report has overtaken this one");
    TEXT_PUT(node->contact->report_boot_id, "%s", boot_id);
    node->contact->report_sequence = sequence;
    /* What changes from here on must be told again, so the version is taken first. */
    node->has_attempts = true;
    json_set_integer(request->reply, "orders_version", node->orders_version);
    json_set_text(request->reply, "address", node->contact->slurm_address);
    name_waiting_users(request->reply, report->controller);
    return 0;
}

/* The node's word on its cache, once for each staging, steers the next job with those inputs. */
static void note_holding(struct controller *controller, const char *node, const json_object *entry)
{
    const json_object *cache = json_child(entry, "cache");
    char key[HOLDERS_KEY_SIZE] = "";
    struct holding holding = {node, key, json_integer(cache, "began"),
                              json_integer(cache, "horizon")};
    struct error error;
    if (json_integer(cache, "kept_bytes") >= WORTH_PREFERRING_BYTES) {
        HOLD(&controller->lock);
        const struct attempt *attempt = attempt_find(controller, json_text(entry, "key"), &error);
        if (attempt)
            TEXT_PUT(key, "%s", attempt->inputs_key);
    }
    if ((*key || holding.horizon > 0) &&
        holders_note(controller->config.state_dir, &holding, &error) < 0)
        log_line("%s", error.text);
}

static int answer(struct report *report, const struct request *request, struct error *error)
{
    struct controller *controller = report->controller;
    HOLD(&controller->posting);
    if (admit(report, request, error) < 0)
        return -1;
    json_object *orders = json_add_array(report->reply, "orders");
    LIST_FOREACH (attempt, controller->attempts)
        if (attempt_is_live(attempt))
            answer_for_job(report, attempt);
    for (size_t i = 0; i < report->count; i++)
        if (!report->is_answered[i])
            answer_without_job(report, &report->attempts[i]);
    HOLD(&controller->lock);
    report->node->has_attempts = report->count > 0 || json_count(orders) > 0;
    return 0;
}

int handle_report(void *context, struct request *request, struct error *error)
{
    struct report report = {.controller = context, .reply = request->reply};
    const json_object *entries = json_child(request->json, "attempts");
    int status = read_report(&report, entries, error) < 0 ? -1 : answer(&report, request, error);
    report_release(&report);
    if (status < 0)
        return -1;
    JSON_FOREACH (entry, entries)
        if (json_child(entry, "cache"))
            note_holding(context, report.node->name, entry);
    return 0;
}
