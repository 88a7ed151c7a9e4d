#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "cli/ask.h"
#include "cli/forecast/report.h"
#include "cli/job_script.h"
#include "lib/base/text.h"
#include "lib/forecast/forecast.h"
#include "lib/net/client.h"
#include "lib/planner/match.h"

#define REPORT_VERSION 1
#define HOUR 3600

struct study {
    const struct forecast_request *request;
    struct job_script job_script;
    struct nodeset shown;
    struct trace *traces; /* one for each node of the snapshot */
    int64_t now;
    json_object *horizons;
};

static void study_release(struct study *study)
{
    job_script_release(&study->job_script);
    free(study->traces);
}

static int choose_nodes(struct study *study, struct error *error)
{
    const struct snapshot *snapshot = &study->job_script.snapshot;
    const char *names = study->request->nodes;
    for (int i = 0; !names && i < snapshot->node_count; i++)
        nodeset_put(&study->shown, i, true);
    while (names && *(names += strspn(names, ", "))) {
        char name[NODE_NAME_MAX + 1];
        size_t length = strcspn(names, ", ");
        TEXT_PUT(name, "%.*s", (int)length, names);
        const struct snapshot_node *node = snapshot_find(snapshot, name);
        if (!node)
            return fail(error, "there is no node '%s'; `eros status` lists them", name);
        nodeset_put(&study->shown, (int)(node - snapshot->nodes), true);
        names += length;
    }
    return nodeset_count(&study->shown) > 0 ? 0 : fail(error, "there is no node to show");
}

static void add_lane(json_object *timeline, const char *name, const json_object *spans)
{
    json_object *lane = json_append(json_child(timeline, "nodes"), json_object_new_object());
    json_set_text(lane, "name", name);
    json_object *recent = json_add_array(lane, "spans");
    JSON_FOREACH (span, spans)
        if (json_integer(span, "until") > json_integer(timeline, "since"))
            json_append(recent, json_object_get(span));
}

static int load_history(struct study *study, json_object *timeline, struct error *error)
{
    const struct snapshot *snapshot = &study->job_script.snapshot;
    char route[ROUTE_MAX];
    int64_t since = MAX(time(NULL) - study->request->since, 0);
    TEXT_PUT(route, "/v1/history/%lld", (long long)since);
    AUTO_JSON json_object *attempts = ask_erosd(route, NULL, error);
    if (!attempts)
        return -1;
    study->now = json_integer(attempts, "now");
    json_set_integer(timeline, "since", since);
    json_set_integer(timeline, "until", study->now);
    json_add_array(timeline, "nodes");
    json_set(timeline, "attempts", json_object_get(json_child(attempts, "attempts")));
    if (!(study->traces = calloc(snapshot->node_count, sizeof *study->traces)))
        return fail_memory(error);
    for (int i = 0; i < snapshot->node_count; i++) {
        bool shown = nodeset_has(&study->shown, i);
        if (!shown && !study->request->script)
            continue;
        TEXT_PUT(route, "/v1/nodes/%s/history/%lld", snapshot->nodes[i].name,
                 (long long)MIN(since, study->now - TRACE_SECONDS));
        AUTO_JSON json_object *reply = ask_erosd(route, NULL, error);
        if (!reply)
            return -1;
        const json_object *history = json_child(reply, "history");
        trace_from_json(&study->traces[i], study->now, history);
        if (shown)
            add_lane(timeline, snapshot->nodes[i].name, json_child(history, "spans"));
    }
    return 0;
}

static struct quorum quorum_for(struct candidate candidates[NODES_MAX], const struct study *study,
                                const struct need *need)
{
    struct quorum quorum = {.candidates = candidates, .count = need->count};
    NODESET_FOREACH (node, &need->pool)
        candidates[quorum.candidate_count++] =
            (struct candidate){&study->traces[node], nodeset_has(&need->required, node),
                               study->job_script.snapshot.nodes[node].usable};
    return quorum;
}

static json_object *chance_to_json(double chance)
{
    char text[16];
    TEXT_PUT(text, "%.3f", chance);
    return json_object_new_double_s(chance, text);
}

static json_object *describe_week(const struct study *study, const struct nodeset *nodes)
{
    struct candidate candidates[NODES_MAX];
    struct need all = {.count = nodeset_count(nodes), .pool = *nodes};
    struct quorum quorum = quorum_for(candidates, study, &all);
    struct week week;
    bool known = forecast_week(&week, &quorum);
    json_object *entry = json_object_new_object();
    json_object *names = json_add_array(entry, "nodes");
    NODESET_FOREACH (node, nodes)
        json_append(names, json_object_new_string(study->job_script.snapshot.nodes[node].name));
    json_set_integer(entry, "utc_offset", study->traces[nodeset_next(nodes, 0)].utc_offset);
    json_set_integer(entry, "hours_seen", week.hours_seen);
    json_object *chances = known ? json_add_array(entry, "chances") : NULL;
    for (int hour = 0; known && hour < WEEK_HOURS; hour++)
        json_append(chances, chance_to_json(week.chances[hour]));
    return entry;
}

static void add_weeks(json_object *weeks, const struct study *study)
{
    NODESET_FOREACH (node, &study->shown) {
        struct nodeset alone = {0};
        nodeset_put(&alone, node, true);
        json_append(weeks, describe_week(study, &alone));
    }
    if (nodeset_count(&study->shown) > 1)
        json_append(weeks, describe_week(study, &study->shown));
}

static void add_terms(json_object *terms, const struct study *study)
{
    NODESET_FOREACH (node, &study->shown) {
        const struct lending *lending = &study->traces[node].lending;
        bool is_timed = lending->paused_until > study->now && lending->paused_until != FOR_EVER;
        if (!*lending->hours.text && !is_timed)
            continue;
        json_object *entry = json_append(terms, json_object_new_object());
        json_set_text(entry, "node", study->job_script.snapshot.nodes[node].name);
        json_set_text(entry, "lend_hours", lend_hours_text(&lending->hours));
        if (is_timed)
            json_set_integer(entry, "paused_until", lending->paused_until);
    }
}

/* Of several ways to the goal, the likeliest counts, as it does for `#EROS wait`. */
static void add_chances(json_object *goal, const struct study *study, const struct needs *needs)
{
    struct arrival arrivals[COUNT_OF(needs->items)];
    int known = 0;
    int likely_in = INT_MAX;
    for (int i = 0; i < needs->count; i++) {
        struct candidate candidates[NODES_MAX];
        struct quorum quorum = quorum_for(candidates, study, &needs->items[i]);
        if (!forecast_arrival(&arrivals[known], &quorum, study->now))
            continue;
        int seconds = arrival_likely_in(&arrivals[known++]);
        if (seconds >= 0)
            likely_in = MIN(likely_in, seconds);
    }
    if (known == 0) {
        json_set_text(goal, "state", needs->count ? "too_little_history" : "no_forecast");
        return;
    }
    json_set_text(goal, "state", "later");
    json_object *chances = json_add_array(goal, "chances");
    JSON_FOREACH (horizon, study->horizons) {
        double best = 0;
        for (int i = 0; i < known; i++)
            best = fmax(best, arrival_chance(&arrivals[i], json_object_get_int(horizon)));
        json_append(chances, chance_to_json(best));
    }
    if (likely_in != INT_MAX)
        json_set_integer(goal, "likely_in", likely_in);
}

static void add_variants(json_object *goals, const struct study *study)
{
    const struct variants *variants = study->job_script.directives.variants;
    struct placement placement = job_script_placement(&study->job_script);
    for (int i = 0; i < variants->count; i++) {
        json_object *goal = json_append(goals, json_object_new_object());
        json_set_text(goal, "variant", variants->items[i].name);
        struct needs needs = {0};
        struct finding finding = {.needs = &needs};
        enum verdict verdict = judge_variant(&finding, &variants->items[i].shape, &placement,
                                             &study->job_script.snapshot);
        if (verdict == LATER)
            add_chances(goal, study, &needs);
        else
            json_set_text(goal, "state", verdict == NOW ? "now" : "never");
        json_set_text(goal, "reason", verdict == NOW ? NULL : finding.reason);
    }
}

/* 1, 2, 4 and so on, and all. */
static void add_counts(json_object *goals, const struct study *study)
{
    int all = nodeset_count(&study->shown);
    int usable = 0;
    struct nodeset pool = {0};
    NODESET_FOREACH (place, &study->shown) {
        const struct snapshot_node *node = &study->job_script.snapshot.nodes[place];
        usable += node->usable;
        nodeset_put(&pool, place, snapshot_node_is_expected(node));
    }
    for (int count = 1; count <= all; count = count == all ? all + 1 : MIN(2 * count, all)) {
        json_object *goal = json_append(goals, json_object_new_object());
        json_set_integer(goal, "nodes", count);
        if (usable >= count)
            json_set_text(goal, "state", "now");
        else
            add_chances(
                goal, study,
                &(struct needs){nodeset_count(&pool) >= count, {{.count = count, .pool = pool}}});
    }
}

/* The usual times, or the one asked for; a script's wait comes last. */
static void add_horizons(json_object *horizons, const struct study *study)
{
    static const int usual[] = {HOUR, 4 * HOUR, 12 * HOUR, 24 * HOUR};
    const struct variants *variants = study->job_script.directives.variants;
    int own = study->request->within;
    if (!own && variants)
        own = variants->wait;
    for (size_t i = 0; i < COUNT_OF(usual) && !study->request->within; i++)
        if (usual[i] != own)
            json_append(horizons, json_object_new_int(usual[i]));
    if (own)
        json_append(horizons, json_object_new_int(own));
}

static int add_wakeable(json_object *names, const struct snapshot *snapshot, struct error *error)
{
    AUTO(config_release) struct config config = {0};
    if (config_load(&config, error) < 0)
        return -1;
    for (const struct snapshot_node *node = snapshot->nodes;
         node < snapshot->nodes + snapshot->node_count; node++) {
        const struct node_config *section = config_find_node(&config, node->name);
        if (!node->usable && section && section->wake.count > 0)
            json_append(names, json_object_new_string(node->name));
    }
    return 0;
}

json_object *forecast_report(const struct forecast_request *request, struct error *error)
{
    AUTO(study_release) struct study study = {.request = request};
    AUTO_JSON json_object *timeline = json_object_new_object();
    if (job_script_read(&study.job_script, request->script, error) < 0 ||
        choose_nodes(&study, error) < 0 || load_history(&study, timeline, error) < 0)
        return NULL;
    AUTO_JSON json_object *report = json_object_new_object();
    json_set_integer(report, "version", REPORT_VERSION);
    json_set_integer(report, "now", study.now);
    add_horizons(study.horizons = json_add_array(report, "within"), &study);
    (request->script ? add_variants : add_counts)(json_add_array(report, "goals"), &study);
    add_weeks(json_add_array(report, "weeks"), &study);
    add_terms(json_add_array(report, "terms"), &study);
    json_set(report, "timeline", json_object_get(timeline));
    if (add_wakeable(json_add_array(report, "wakeable"), &study.job_script.snapshot, error) < 0)
        return NULL;
    return json_object_get(report);
}
